//! The command that takes up a session which has ended.

use jiff::Timestamp;

use super::autopilot;
use crate::{
    agents::AGENTS,
    model::{Event, Observed},
    store::journal::Journal,
    text,
};

/// `None` while the session is at work, or if its agent does not know it by this id.
pub fn command(journal: &Journal) -> Option<String> {
    let (session, name) = journal.start()?;
    let resume = AGENTS.iter().find(|agent| agent.adapter.name == name)?.resume?;
    let is_agents_id = matches!(journal.observed(), Observed::Hooks | Observed::Backfill | Observed::Notify);
    if !is_agents_id || session.starts_with('-') || !autopilot::is_finished(journal, Timestamp::now()) {
        return None;
    }
    // Agents keep their sessions by folder.
    let folder = journal.events().find_map(|event| match event {
        Event::Command(command) => Some(&command.cwd),
        Event::Edit(edit) => Some(&edit.site.root),
        _ => None,
    });
    let go_there = folder.map(|folder| format!("cd {} && ", text::shell_word(folder))).unwrap_or_default();
    Some(format!("{go_there}{resume} {}", text::shell_word(session)))
}
