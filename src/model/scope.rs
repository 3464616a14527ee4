//! What a review says beyond its verdict, when it is about a branch or only closes a card.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Assessment, FileChange, Version, id_of, is_default, vocabulary::vocabulary};
use crate::text;

/// The branch on whose card a verdict was given. The verdict counts only where that content is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    pub branch: String,
    /// The digest of the session's change, or in a review of no session, of the branch's.
    pub change: String,
    /// The keys of the session's hunks that stood at the tip.
    #[serde(skip_serializing_if = "is_default")]
    pub hunks: Vec<String>,
    /// If the branch held all of the session's work, the keys of all its findings then.
    #[serde(skip_serializing_if = "is_default")]
    pub complete: Option<Vec<String>>,
    /// The ids of the flags that an approval settles, wherever the branch's change, `repair`, stands.
    #[serde(skip_serializing_if = "is_default")]
    pub settles: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub repair: Vec<FileChange>,
    /// In a review of no session, each file of the branch by the digest of its path.
    #[serde(skip_serializing_if = "is_default")]
    pub seen: BTreeMap<String, SeenFile>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SeenFile {
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// The digest of its removed and added lines.
    pub patch: String,
}

vocabulary! {
    /// Why a card that is not approved has left the queue.
    Closed {
        ByHand = "by_hand",
        Restored = "restored",
        /// All its work was on a branch that was approved.
        BranchApproved = "branch_approved",
        /// Later work replaced it, or settled its findings.
        Superseded = "superseded",
        /// No branch, stash or work tree has its work any more.
        Abandoned = "abandoned",
    }
}

impl Closed {
    pub fn words(self) -> &'static str {
        match self {
            Self::ByHand => "closed",
            Self::BranchApproved => "reviewed with its branch",
            other => other.as_str(),
        }
    }
}

/// How a review names one version of a file.
pub fn content_key(path: &str, version: Option<Version>) -> String {
    text::short_digest([path.to_owned(), id_of(version).map(String::from).unwrap_or_default()])
}

impl Assessment {
    /// The id under which the unrecorded commits of a flagged branch are recorded.
    pub fn stand_in_id(branch: &str, change: &str) -> String {
        format!("branch-{}", &text::short_digest([branch, change])[..12])
    }

    /// Whether it stands for such commits. Its id must say so too, so that no later record turns a session into one.
    pub fn is_stand_in(&self) -> bool {
        self.unrecorded && self.branches.first().is_some_and(|it| self.session == Self::stand_in_id(it, &self.change))
    }

    /// The keys of the versions that the session left or committed.
    pub fn content(&self) -> Vec<String> {
        self.files.iter().flat_map(|file| file.forms().map(|form| content_key(&file.path, form.after))).collect()
    }
}
