//! The lines of a wait's journal.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Contract;
use crate::{
    model::{Attachment, Oid, Site},
    store::log::Versioned,
    text,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// Begins a wait. An earlier one of the same name is over.
    Start(Box<Start>),
    /// Another session took the wait up, and gets its outcome too.
    Joined {
        session: String,
    },
    Wake(Wake),
    Approved(Approval),
    /// The action is about to run. Once this line is written, the action must be assumed to have possibly run.
    Acting,
    Acted(Ran),
    Verified(Ran),
    Held(Hold),
    Done(Reason),
}

impl Versioned for Event {
    const VERSION: u32 = 1;

    fn version(&self) -> Option<u32> {
        if let Self::Start(start) = self { Some(start.version) } else { None }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Start {
    pub version: u32,
    /// Tells it from other waits with the same name and contract.
    pub id: String,
    /// With secrets masked.
    pub contract: Contract,
    /// The digest of the contract as it was given.
    pub given: String,
    pub dir: String,
    pub session: Option<String>,
    pub by_agent: bool,
    pub site: Site,
    pub tree: Oid,
    /// The work tree held no code that `HEAD` lacks.
    pub committed: bool,
    pub deadline: Option<Timestamp>,
}

impl Start {
    /// What an approval signs. It is computed from the fields that a person is shown, and never stored beside them.
    pub fn contract_hash(&self) -> String {
        let parts = serde_json::json!([self.contract, self.given, self.dir, self.deadline]);
        text::digest(parts.to_string().as_bytes())
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Wake {
    /// When the check began.
    pub time: Timestamp,
    /// Masked, and cut short.
    pub value: String,
    pub exit: Option<i32>,
    /// The digest of the whole value, or `None` after an error.
    pub digest: Option<String>,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// `None` if no wake is to follow.
    pub next: Option<Timestamp>,
    /// Its process did only this wake, and left the next to whoever schedules it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stepped: bool,
    /// At a trigger: all that the check printed, if it may be a test run or the like.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<(String, bool)>,
    /// At a trigger: some of the code that has changed since the wait began.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attachment: Option<Attachment>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    NotYet,
    Good,
    Bad,
    /// The trigger still holds, and has been dealt with.
    Handled,
    Error,
}

/// How the action or its verification ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ran {
    pub exit: Option<i32>,
    /// Why it has no exit status, or else the start of what it printed.
    pub output: String,
}

impl Ran {
    pub fn passed(&self) -> bool {
        self.exit == Some(0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hold {
    NeedsApproval,
    ActionFailed,
    /// An irreversible action ran, and its effect did not show.
    ActionUnverified,
    ActionInterrupted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Met,
    Failed,
    Deadline,
    WakesUsed,
    Stopped,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Approval {
    /// The signed bytes.
    pub statement: String,
    pub signature: String,
}
