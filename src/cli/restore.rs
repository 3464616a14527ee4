//! `restore`.

use std::path::PathBuf;

use anyhow::Result;

use super::{
    Answer, Here,
    output::{Output, PLAIN, YELLOW, line, note},
    repo_path,
};
use crate::{gate::session_argument, judge::timeline::is_within, text};

#[derive(clap::Args)]
pub struct Restore {
    id: String,
    /// Only these files or folders
    paths: Vec<PathBuf>,
    /// Take back this session's last restore
    #[arg(long, conflicts_with = "paths")]
    undo: bool,
}

impl Restore {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let here = Here::open()?;
        let (card, workspace) = (here.card(&self.id)?, &here.workspace);
        let paths =
            self.paths.iter().map(|path| repo_path(&workspace.repo.location, path)).collect::<Result<Vec<_>>>()?;
        let restored = if self.undo { workspace.undo_restore(&card)? } else { workspace.restore(&card, &paths)? };
        let is_asked = |path: &str| paths.is_empty() || paths.iter().any(|dir| is_within(path, dir));
        for change in workspace.changes(&card, None)?.iter().filter(|change| !self.undo && is_asked(&change.path)) {
            if workspace.is_too_large(change) {
                note(format!("warning: {} is left as it is: no snapshot holds a file over 100 MiB", change.path));
            }
        }
        if out.json {
            return out.data(&restored);
        }
        for file in &restored {
            let verb = if file.change.after.is_some() { "Restored" } else { "Removed" };
            let clash = if file.overwrote { ", overwriting later edits to the same lines" } else { "" };
            out.put(line(PLAIN, format!("{verb} {}", file.change.path)).then(YELLOW, clash));
        }
        if restored.is_empty() {
            out.say("Nothing to restore: the work tree holds none of those edits.");
            if let Some(root) = workspace.other_work_tree(&card)? {
                out.suggest(format!("cd {}", text::shell_word(&root.to_string_lossy())), "where the session worked");
            }
        } else {
            out.say("Only the work tree changed; commits and the index are as they were.");
            let id = session_argument(&here.index.abbreviator()(&card.assessment.session));
            out.suggest(format!("git foreman restore --undo {id}"), "take this back");
        }
        Ok(Answer::Yes)
    }
}
