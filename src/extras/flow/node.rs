//! The state of a node, built from its journaled steps, and the turn that it needs next.

use serde::Serialize;
use serde_json::Value;

use super::event::{Answer, Question, Step, Task};
use crate::{process::Process, text};

/// How often a session that called neither tool is prompted before its node is paused.
const RECOVERY_TURNS: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeState {
    /// It needs a turn, and waits for a slot or a resume.
    Queued,
    Running,
    Blocked,
    Paused,
    Completed,
    Interrupted,
}

impl std::fmt::Display for NodeState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What a turn is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It begins a new attempt, in a new session.
    Task,
    Answer,
    Recovery,
    Retry,
}

#[derive(Debug, Clone, Serialize)]
pub struct Node {
    pub id: String,
    pub state: NodeState,
    #[serde(flatten)]
    pub task: Task,
    /// How many times it has begun.
    pub attempt: usize,
    /// The session, and so the card, of this attempt.
    pub session: Option<String>,
    /// Those of every attempt.
    pub sessions: Vec<String>,
    /// The open question.
    #[serde(flatten)]
    pub question: Option<Question>,
    pub dismissed: bool,
    pub summary: Option<String>,
    pub result: Option<Value>,
    /// Why it was interrupted.
    pub cause: Option<String>,
    /// An answer that the agent has not acted on yet.
    #[serde(skip)]
    pub(super) answer: Option<Answer>,
    #[serde(skip)]
    pub(super) purpose: Purpose,
    #[serde(skip)]
    recoveries: usize,
    /// Its context was compacted since its last turn began.
    #[serde(skip)]
    pub(super) compacted: bool,
    /// A turn whose process is not known to be gone.
    #[serde(skip)]
    pub(super) turn: Option<OpenTurn>,
    /// Orders completions, so that a replay hands results over as they first came.
    #[serde(skip)]
    pub(super) completion: usize,
}

#[derive(Debug, Clone)]
pub(super) struct OpenTurn {
    pub key: String,
    pub process: Option<Process>,
}

impl Node {
    pub(super) fn new(id: String, task: Task) -> Self {
        Self {
            id,
            state: NodeState::Queued,
            task,
            attempt: 0,
            session: None,
            sessions: Vec::new(),
            question: None,
            dismissed: false,
            summary: None,
            result: None,
            cause: None,
            answer: None,
            purpose: Purpose::Task,
            recoveries: 0,
            compacted: false,
            turn: None,
            completion: 0,
        }
    }

    /// Whether a turn can begin.
    pub(super) fn is_due(&self) -> bool {
        self.state == NodeState::Queued && self.turn.is_none()
    }

    /// Whether its question is to be put to the user.
    pub fn is_asking(&self) -> bool {
        self.question.is_some() && !self.dismissed
    }

    /// Applies a step, and returns the line of progress to show for it.
    pub(super) fn take(&mut self, step: Step) -> Option<String> {
        match step {
            Step::Requested(task) => {
                self.task = task;
                self.start_over();
                return None;
            }
            Step::TurnBegan { key } => return Some(self.begin_turn(key)),
            Step::Spawned(process) => self.turn.as_mut()?.process = Some(process),
            Step::Session(session) => {
                self.sessions.push(session.clone());
                self.session = Some(session);
            }
            Step::Completed { summary, result } => {
                let told = format!("completed: {}", text::clip(&summary, 200));
                (self.state, self.summary, self.result) = (NodeState::Completed, Some(summary), Some(result));
                return Some(told);
            }
            Step::Blocked(question) => {
                let told = format!("blocked: {}", text::clip(&question.question, 500));
                (self.state, self.question, self.answer, self.recoveries) =
                    (NodeState::Blocked, Some(question), None, 0);
                return Some(told);
            }
            Step::Answered(answer) => {
                (self.question, self.dismissed, self.answer) = (None, false, Some(answer));
                self.queue(Purpose::Answer);
                return Some("answered".to_owned());
            }
            Step::Dismissed => self.dismissed = true,
            Step::Reopened => self.dismissed = false,
            Step::Compacted => self.compacted = true,
            Step::Stalled => return Some("stalled: it has shown no activity for a long time".to_owned()),
            Step::Failed { cause } => {
                let told = format!("interrupted: {cause}");
                (self.state, self.cause) = (NodeState::Interrupted, Some(cause));
                return Some(told);
            }
            Step::TurnEnded => return self.end_turn(),
            Step::Retried { fresh: true } => self.start_over(),
            Step::Retried { fresh: false } => {
                self.recoveries = 0;
                self.queue(Purpose::Retry);
            }
        }
        None
    }

    /// Marks the node as cut off by the end of the run. A session that was between turns can be resumed later.
    pub(super) fn interrupt(&mut self) {
        if self.state == NodeState::Running || (self.state, self.purpose) == (NodeState::Queued, Purpose::Task) {
            (self.state, self.cause) = (NodeState::Interrupted, Some("the run ended first".to_owned()));
        }
    }

    fn queue(&mut self, purpose: Purpose) {
        (self.state, self.purpose) = (NodeState::Queued, purpose);
    }

    fn start_over(&mut self) {
        let fresh = Self::new(self.id.clone(), self.task.clone());
        *self = Self {
            attempt: self.attempt,
            sessions: std::mem::take(&mut self.sessions),
            turn: self.turn.take(),
            ..fresh
        };
    }

    fn begin_turn(&mut self, key: String) -> String {
        (self.state, self.compacted, self.turn) = (NodeState::Running, false, Some(OpenTurn { key, process: None }));
        self.attempt += usize::from(self.purpose == Purpose::Task);
        self.recoveries += usize::from(self.purpose == Purpose::Recovery);
        match self.purpose {
            Purpose::Task if self.attempt == 1 => format!("started on {}", self.task.cli),
            Purpose::Task => format!("started on {}, attempt {}", self.task.cli, self.attempt),
            Purpose::Answer => "goes on with the answer".to_owned(),
            Purpose::Recovery => "ended its turn without a result, and is asked for one".to_owned(),
            Purpose::Retry => "tries again".to_owned(),
        }
    }

    fn end_turn(&mut self) -> Option<String> {
        self.turn = None;
        match self.state {
            NodeState::Running if self.recoveries < RECOVERY_TURNS => self.queue(Purpose::Recovery),
            NodeState::Running => {
                self.state = NodeState::Paused;
                return Some("paused: it neither delivers a result nor asks a question".to_owned());
            }
            _ => {}
        }
        None
    }
}
