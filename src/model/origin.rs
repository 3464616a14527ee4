//! What a record says so that its findings can follow their content to a branch.
//!
//! A *stint* is an unbroken run of a session's work on one branch. Only a session that edited in several has origins.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Oid, is_default};

/// Where in a session a finding, claim or check arose.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Origin {
    /// The stint of the last edit before it, counting from 0.
    pub stint: usize,
    /// The branch that was checked out.
    pub branch: Option<String>,
}

/// What a session did to one file in one stint.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StintEdit {
    #[serde(flatten)]
    pub origin: Origin,
    /// The index of the file's segment that holds the edit, if that is known.
    pub segment: Option<usize>,
    /// The blob that it began from.
    pub from: Option<Oid>,
}

/// A result that stands at the end of a session: a failure, or a pass of a whole suite on the final code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FinalResult {
    /// As in [`Check::kind`](super::Check::kind).
    pub kind: String,
    pub passed: bool,
    pub runner: String,
    /// The digest of the settings that set its suite apart.
    pub suite: String,
    /// The folder that it checks.
    #[serde(default, skip_serializing_if = "is_default")]
    pub package: String,
    /// How many tests ran.
    #[serde(default, skip_serializing_if = "is_default")]
    pub total: Option<u32>,
    pub at: Timestamp,
    /// The snapshot that it ran on. A commit of that very code has the same tree.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tree: Option<Oid>,
}
