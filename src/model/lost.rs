//! What a command or a file tool took away that no snapshot of the work tree shows.

use serde::{Deserialize, Serialize};

use super::{Change, Oid};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Lost {
    pub call: String,
    pub ignored: Vec<LostFile>,
    pub dropped: Vec<Dropped>,
}

/// An ignored file that the session did not make. Only its size is ever read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LostFile {
    pub path: String,
    /// Its size. `None` if it lay in a stash that was dropped.
    pub before: Option<u64>,
    /// `None` if it was deleted.
    pub after: Option<u64>,
}

/// Work that only a branch, a stash or another work tree held, and that it no longer holds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Dropped {
    pub holder: Holder,
    /// The files that hold the work, before it and with it.
    pub changes: Vec<Change>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holder {
    Branch {
        name: String,
        tip: Oid,
        /// It had a counterpart on a remote that has since been deleted, as hosts do after a merge.
        upstream_gone: bool,
    },
    Stash(Oid),
    /// The name of its folder.
    WorkTree(String),
}
