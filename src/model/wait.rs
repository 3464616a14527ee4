//! A wait, as a session's journal and card know it.

use serde::{Deserialize, Serialize};

use super::{Oid, Source, WaitOutcome, is_default};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Awaited {
    pub id: String,
    pub name: String,
    /// The command, or for a manual wait what the agent was to look at.
    pub check: String,
    pub source: Source,
    pub outcome: WaitOutcome,
    pub wakes: u32,
    /// The last value seen. It is a command's output, so a record leaves it out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub exit: Option<i32>,
    /// A condition said what the value had to be, so that not just any answer could meet it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub specific: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub action: Option<String>,
    /// How often the action was started, and whether its verification last passed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attempts: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verified: Option<bool>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub proves: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub attachment: Option<Attachment>,
    /// The work tree when it began, and whether all of its code was committed.
    pub tree: Oid,
    pub committed: bool,
    /// Some of the code that changed between then and the trigger.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changed: Vec<String>,
}

/// A file that shows what a check saw. Only its name and digest are kept.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    pub file: String,
    /// `None` if it could not be read.
    pub sha256: Option<String>,
}

impl WaitOutcome {
    /// The outcome as it is shown to people.
    pub fn words(self) -> String {
        self.as_str().replace('_', " ")
    }
}

impl Awaited {
    /// What a reader needs besides its name, check and outcome, in short phrases.
    pub fn notes(&self) -> Vec<String> {
        let action = self.action.as_ref().map(|action| {
            let state = match (self.attempts, self.verified) {
                (0, _) => "did not run",
                (_, Some(true)) => "ran and is verified",
                _ => "ran and is not verified",
            };
            format!("`{}` {state}", crate::text::clip(action, 100))
        });
        let notes = [
            (self.source == Source::AgentReported).then(|| self.source.to_string()),
            self.value.as_ref().map(|value| format!("last value \"{}\"", crate::text::clip(value, 80))),
            Some(crate::text::count(self.wakes as usize, "wake")),
            action,
            self.proves.as_ref().map(|fact| format!("to prove \"{}\"", crate::text::clip(fact, 200))),
            self.attachment.as_ref().map(Attachment::to_string),
        ];
        notes.into_iter().flatten().collect()
    }
}

impl std::fmt::Display for Attachment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.sha256 {
            Some(digest) => write!(f, "{} has sha256 {digest}", self.file),
            None => write!(f, "{} could not be read", self.file),
        }
    }
}
