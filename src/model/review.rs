//! What a reviewer decided.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Comment, Remark, Scope, is_default};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    Flag,
    /// Withdraws the verdicts that it supersedes.
    #[default]
    Unflag,
    Dismiss,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// Absent from the approval of a range, which excuses findings that belong to no session.
    pub session: Option<String>,
    pub verdict: Verdict,
    pub reviewer: String,
    pub at: Timestamp,
    /// The journal position and digest, and the digest of the change, that the reviewer saw.
    pub position: usize,
    pub journal: String,
    pub change: String,
    /// The keys of the findings that it accepts or dismisses.
    #[serde(default, skip_serializing_if = "is_default")]
    pub findings: Vec<String>,
    /// The keys of the findings that the reviewer's settings hid, which an approval therefore does not accept. Absent
    /// from an approval whose `findings` do not tell the two apart.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: Option<Vec<String>>,
    /// The keys of the versions of files that it saw. Commits of those stay approved when the session moves on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub content: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub scope: Option<Scope>,
    /// It only takes the card out of the queue, for as long as it has this change and no keys but these: those of its
    /// findings, and the ids of its flags. Its verdict is a dismissal of nothing, which any version can read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub closes: Option<Vec<String>>,
    /// The keys of hunks that a person had already altered, and which an approval therefore does not guard.
    #[serde(default, skip_serializing_if = "is_default")]
    pub altered: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<String>,
    /// A flag's comments on lines. Its note ends with them too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub comments: Vec<Comment>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub remark: Option<Remark>,
    /// The ids of the reviews that it replaces. Merging loses order and clocks lie, so this is the only order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub supersedes: Vec<String>,
    /// The id of a flag by the same person that counts as never made, so that what it replaced stands again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undoes: Option<String>,
}

impl Review {
    /// Whether it approves a whole session, and not only what a branch holds of it.
    pub fn approves_session(&self) -> bool {
        self.verdict == Verdict::Approve && self.scope.is_none()
    }
}
