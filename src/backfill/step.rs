//! What every agent's transcript is translated onto.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::agents::{Call, Ended, Written};

pub struct Header {
    pub session: String,
    /// The subagent whose transcript it is.
    pub actor: Option<String>,
    pub cwd: PathBuf,
    pub branch: Option<String>,
    pub at: Timestamp,
}

pub struct Step {
    pub at: Timestamp,
    /// Given where they may differ from the header's.
    pub cwd: Option<PathBuf>,
    pub branch: Option<String>,
    pub actor: Option<String>,
    pub act: Act,
}

pub enum Act {
    Prompt(String),
    /// It closes the turn if nothing else follows in it.
    Text(String),
    Ran(Call, Ended),
    /// A background command ended, by call id.
    Finished(String, Ended),
    Wrote(PathBuf, Written),
    /// With the content that it had, if that is told.
    Deleted(PathBuf, Option<String>),
    /// A row that may have mattered is damaged or too long.
    Unreadable,
}

impl Act {
    pub fn at(self, at: Timestamp) -> Step {
        Step { at, cwd: None, branch: None, actor: None, act: self }
    }
}

pub trait Reader {
    /// Most rows hold nothing for a card, and are passed over without being parsed.
    fn read(&mut self, row: &str) -> serde_json::Result<Vec<Step>>;
}

/// Whether a row has `quoted` as a key or a whole string. Inside other text, its closing quote would be escaped.
pub fn mentions(row: &str, quoted: &str) -> bool {
    memchr::memmem::find(row.as_bytes(), quoted.as_bytes()).is_some()
}

/// Each hunk of a unified diff as its old and new text.
pub fn passages(diff: &str) -> Vec<(String, String)> {
    let mut hunks: Vec<(String, String)> = Vec::new();
    for line in diff.split_inclusive('\n') {
        match (line.split_at_checked(1), hunks.last_mut()) {
            (Some(("@", _)), _) => hunks.push(Default::default()),
            (Some((sign @ (" " | "-" | "+"), text)), Some((old, new))) => {
                old.push_str(if sign == "+" { "" } else { text });
                new.push_str(if sign == "-" { "" } else { text });
            }
            _ => {}
        }
    }
    hunks
}
