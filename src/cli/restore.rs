//! `restore`.

use std::path::PathBuf;

use anyhow::Result;

use super::{
    Answer, here,
    output::{Output, PLAIN, YELLOW, line, note},
    repo_path,
};
use crate::{
    gate::session_argument,
    review::restore::{self, Plan, Selection, WhyLeft},
    text,
};

#[derive(clap::Args)]
pub struct Restore {
    id: String,
    /// Only these files or folders. A file that you name is restored even if it may hold a person's work
    paths: Vec<PathBuf>,
    /// Only the edits of this turn and those after it; the first prompt begins turn 1
    #[arg(long, value_name = "N")]
    from_turn: Option<usize>,
    /// List what would be overwritten or deleted, and change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Take back this session's last restore; repeat it for earlier ones
    #[arg(long, conflicts_with_all = ["paths", "from_turn", "dry_run"])]
    undo: bool,
}

impl Restore {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let service = here()?;
        let (card, location) = (service.card(&self.id)?, &service.workspace.repo.location);
        let paths = self.paths.iter().map(|path| repo_path(location, path)).collect::<Result<Vec<_>>>()?;
        let selection = Selection { paths: &paths, from_turn: self.from_turn };
        let Plan { files, left } = match (self.undo, self.dry_run) {
            (true, _) => service.undo_restore(&card.assessment.session)?,
            (_, true) => service.plan_restore(&(&card).into(), &selection)?,
            _ => service.restore(&(&card).into(), &selection)?,
        };
        left.iter().for_each(|left| note(format!("warning: {left}")));
        if let Some(warning) = restore::other_branch(&service.workspace, &card).filter(|_| !self.undo) {
            note(format!("warning: {warning}"));
        }
        if out.json {
            return out.data(&files);
        }
        for file in &files {
            let verb = match (file.change.after.is_some(), self.dry_run) {
                (true, false) => "Restored",
                (false, false) => "Removed",
                (true, true) => "Would restore",
                (false, true) => "Would remove",
            };
            let clash = if file.overwrote { ", overwriting later edits to the same lines" } else { "" };
            out.put(line(PLAIN, format!("{verb} {}", file.change.path)).then(YELLOW, clash));
        }
        let id = session_argument(&service.index.abbreviator()(&card.assessment.session));
        if files.is_empty() {
            out.say(match left.is_empty() {
                true => "Nothing to restore: the work tree holds none of those edits.",
                false => "No file was changed.",
            });
            if let Some(root) = restore::other_work_tree(&service.workspace, &card)? {
                out.suggest(format!("cd {}", text::shell_word(&root.to_string_lossy())), "where the session worked");
            }
        } else if !self.dry_run && !self.undo {
            out.say("Only the work tree changed; commits and the index are as they were.");
            out.suggest(format!("git foreman restore --undo {id}"), "take this back");
        }
        if !self.undo && left.iter().any(|left| matches!(left.why, WhyLeft::EditedSince | WhyLeft::MayBeAPersons)) {
            out.suggest(format!("git foreman restore {id} FILE"), "restore such a file all the same");
        }
        Ok(Answer::Yes)
    }
}
