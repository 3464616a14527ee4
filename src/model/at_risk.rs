//! What a risky command's targets held just before it ran.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What each target held. A target is a path or glob from the work tree's root, and the empty string is the root.
pub type AtRisk = BTreeMap<String, TargetContents>;

/// The files at or below one target. All is empty if nothing was there.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TargetContents {
    /// How many are in `HEAD`, edited or not.
    pub tracked: usize,
    /// In `HEAD` or the index, and different from `HEAD` in the work tree. The snapshot has these.
    pub edited: Vec<String>,
    /// Neither tracked nor ignored. The snapshot has these.
    pub untracked: Vec<String>,
    /// A directory that is ignored whole is listed once, with a trailing slash. No snapshot has these.
    pub ignored: Vec<String>,
    /// A list was cut at [`TargetContents::MAX_LISTED`].
    pub cut: bool,
}

impl TargetContents {
    pub const MAX_LISTED: usize = 500;
}
