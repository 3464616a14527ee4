//! What an agent reports, in the one form into which all hooks and `ingest` are translated.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::{
    model::{Ending, Observed},
    store::journal,
    text,
};

pub struct Report {
    pub agent: String,
    pub session: String,
    pub cwd: PathBuf,
    /// Where the agent was started, if it says.
    pub project: Option<PathBuf>,
    pub at: Timestamp,
    pub activity: Activity,
}

impl Report {
    pub fn has_valid_session(&self) -> bool {
        journal::is_valid_id(&self.session)
    }
}

#[derive(Debug)]
pub enum Activity {
    Start,
    /// The session is recorded in this way from here on, which sees less than hooks do.
    Observed(Observed),
    Prompt(String),
    BeforeCommand(Call),
    /// Without a matching `BeforeCommand`, the earlier state counts as unknown.
    AfterCommand(Call, Ended),
    /// Background commands ended, by call id.
    Finished(Vec<(String, Ended)>),
    BeforeFile {
        call: String,
        path: PathBuf,
    },
    AfterFile {
        call: Option<String>,
        path: PathBuf,
        written: Written,
    },
    /// `retry` is set if the turn already went on once because a hook asked it to.
    TurnEnd {
        message: String,
        retry: bool,
    },
    /// The agent waits for a prompt, and its last message came earlier as a `TurnEnd`.
    Idle {
        retry: bool,
    },
    End,
}

#[derive(Debug, Default)]
pub struct Call {
    /// Empty if the command is reported only afterwards.
    pub id: String,
    pub actor: Option<String>,
    /// A command line, or with `tool` the name of a tool that may change files.
    pub line: String,
    pub tool: bool,
    pub powershell: bool,
    /// The SQL that a tool is given.
    pub statement: Option<String>,
}

impl Call {
    const DERIVED: &str = "input-";

    /// An id for an agent that gives none. The input is the same before and after the call.
    pub fn id_from(input: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        format!("{}{}", Self::DERIVED, text::short_digest(input))
    }

    /// Whether a later call with the same input gets this id too.
    pub fn id_recurs(id: &str) -> bool {
        id.starts_with(Self::DERIVED)
    }
}

#[derive(Debug)]
pub struct Ended {
    pub ending: Ending,
    pub output: String,
    /// The agent dropped part of the output.
    pub cut: bool,
}

impl Ended {
    pub fn new(ending: Ending, output: &str) -> Self {
        Self { ending, output: output.to_owned(), cut: false }
    }
}

/// What the agent says about a file that it wrote, beyond what the work tree shows.
#[derive(Debug, Default)]
pub struct Written {
    pub earlier: Earlier,
    pub content: Option<String>,
    /// Old and new passages.
    pub edits: Vec<(String, String)>,
    pub lines_before: Option<usize>,
    pub lines_after: Option<usize>,
}

/// What the file held before.
#[derive(Debug, Default)]
pub enum Earlier {
    #[default]
    Unknown,
    Absent,
    Content(String),
}
