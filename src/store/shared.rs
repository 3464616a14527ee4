//! The notes that a team shares at its remote, as this clone last saw them.
//!
//! They are laid out like the records, but have a history of their own, which holds only what was pushed. A note on a
//! commit has a line for each session that came with it and that its content alone would not bring before the gate.

use std::collections::HashSet;

use anyhow::Result;

use super::records;
use crate::{
    model::Oid,
    repo::{Repo, notes::Notes},
};

/// Their name at the remote. It is not that of the records, so that fetching `refs/notes/*` overwrites none of ours.
pub const REF: &str = "refs/notes/foreman/shared";
/// How far this clone has taken them in.
pub const SEEN: &str = "refs/foreman/shared";
const BRINGS: &str = "brings ";

pub fn notes(repo: &Repo) -> Notes<'_> {
    Notes::new(repo, SEEN)
}

/// The line that says a commit came with a session.
pub fn brings(session: &str) -> Vec<u8> {
    format!("{BRINGS}{}", serde_json::Value::from(session)).into_bytes()
}

/// The session that such a line names.
pub fn brought(line: &[u8]) -> Option<String> {
    serde_json::from_slice(line.strip_prefix(BRINGS.as_bytes())?).ok()
}

/// The sessions that came with some commits. Nobody signs that, as it can only add to what the gate looks at.
pub fn sessions_with(repo: &Repo, commits: impl Iterator<Item = Oid>) -> Result<HashSet<String>> {
    let (notes, mut sessions) = (notes(repo), HashSet::new());
    let Some(tip) = notes.tip()? else { return Ok(sessions) };
    for commit in commits {
        sessions.extend(records::lines(&notes.read(notes.find(Some(tip), commit)?)?).filter_map(brought));
    }
    Ok(sessions)
}
