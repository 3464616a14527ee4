//! `restore`.

use std::path::PathBuf;

use anyhow::Result;

use super::{
    Answer, here,
    output::{Output, PLAIN, YELLOW, line, note},
    repo_path,
};
use crate::{gate::session_argument, service::Restoration, text};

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
        let service = here()?;
        let (card, location) = (service.card(&self.id)?, &service.workspace.repo.location);
        let paths = self.paths.iter().map(|path| repo_path(location, path)).collect::<Result<Vec<_>>>()?;
        let Restoration { files: restored, too_large, elsewhere } = match self.undo {
            true => service.undo_restore(&card.assessment.session)?,
            false => service.restore(&(&card).into(), &paths)?,
        };
        for path in too_large {
            note(format!("warning: {path} is left as it is: no snapshot holds a file over 100 MiB"));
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
            if let Some(root) = elsewhere {
                out.suggest(format!("cd {}", text::shell_word(&root.to_string_lossy())), "where the session worked");
            }
        } else {
            out.say("Only the work tree changed; commits and the index are as they were.");
            let id = session_argument(&service.index.abbreviator()(&card.assessment.session));
            out.suggest(format!("git foreman restore --undo {id}"), "take this back");
        }
        Ok(Answer::Yes)
    }
}
