//! The stored parts of a review's conversation. A person's words are in reviews, and an agent's in its assessment.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Oid, Review};

/// What a flag says about one line.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub id: String,
    pub text: String,
    pub anchor: LineAnchor,
}

/// The line that a comment was written on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LineAnchor {
    pub path: String,
    pub line: usize,
    /// The session removed the line, so `version` is the file from before the session.
    pub removed: bool,
    /// The blob that has the line.
    pub version: Option<Oid>,
    /// The file as the session had left it when it was reviewed.
    pub reviewed: Option<Oid>,
    /// The digest of the line, which finds it on a machine that lacks `version`.
    pub digest: String,
}

/// Makes a review a person's step in a thread. The review's note is what they said.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub comment: String,
    /// It resolves the thread. Any other remark opens it again, by superseding those that did.
    pub resolves: bool,
}

/// An agent's answer to a comment, which may be on another session.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub comment: String,
    pub at: Timestamp,
    pub text: String,
}

/// An agent's request for a review of its session.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReviewRequest {
    pub at: Timestamp,
    /// The ids of the reviews that the session had then. Only another can answer it.
    pub after: Vec<String>,
}

impl Comment {
    /// Its line in the flag's note, by which it reaches reports and issues.
    pub fn in_note(&self) -> String {
        let LineAnchor { path, line, removed, .. } = &self.anchor;
        format!("{path}:{line}{}: {}", if *removed { " (removed line)" } else { "" }, self.text)
    }
}

impl Review {
    /// Its note without the line comments, which come last in it.
    pub fn general_note(&self) -> &str {
        let note = self.note.as_deref().unwrap_or_default();
        let without =
            |note: &'_ str, comment: &Comment| note.strip_suffix(&comment.in_note()).map(|rest| rest.trim_end().len());
        self.comments.iter().rev().fold(note, |note, comment| &note[..without(note, comment).unwrap_or(note.len())])
    }

    /// Whether it is a person's reply that leaves its thread open.
    pub fn is_reply(&self) -> bool {
        self.remark.as_ref().is_some_and(|remark| !remark.resolves)
    }
}
