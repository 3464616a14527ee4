//! Finding the session inside which one of our own commands runs.

use jiff::Timestamp;

use crate::{
    agents,
    repo::{Location, files_in},
    store::journal::{self, Journal},
};

/// How many of the latest journals are searched for the command that started this process.
const RECENT_SESSIONS: usize = 8;

/// The recorded session that this process runs inside. Some agents do not name it, but their hook saw the command,
/// whose line holds `words`.
pub fn enclosing_session(location: &Location, words: &[&str]) -> Option<String> {
    if let Some(session) = agents::session_in_environment() {
        return Some(session).filter(|session| journal::path(location, &journal::name(session)).exists());
    }
    let files = files_in(&journal::dir(location));
    let mut files: Vec<_> = files.filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file))).collect();
    files.sort_unstable();
    files.iter().rev().take(RECENT_SESSIONS).find_map(|(_, file)| {
        let journal = Journal::read(file).ok()??;
        let running = super::running(&journal, Timestamp::now());
        let is_ours = |line: &str| line.contains("foreman") && words.iter().all(|word| line.contains(word));
        Some(journal.start().filter(|_| running.iter().any(|call| is_ours(&call.command.line)))?.0.to_owned())
    })
}
