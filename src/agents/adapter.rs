//! An adapter translates one agent's hook payloads into [`Report`]s, and our replies back.

use std::{env, path::PathBuf};

use jiff::Timestamp;

use super::{
    memory::Memory,
    report::{Activity, Report},
};

/// The variable in which `run` names its session to the agent's hooks.
pub const RUN_SESSION: &str = "FOREMAN_RUN_SESSION";

/// Reads a payload. `event` is the argument after the adapter's name. `None` if there is nothing to record.
pub type Read = fn(payload: &str, event: Option<&str>) -> Option<HookInput>;

pub struct Adapter {
    /// The argument of `git foreman hook`, and the agent's name on cards.
    pub name: &'static str,
    pub read: Read,
    /// Whether a payload has the shape that `read` expects. If it has not, an event may have been missed.
    pub is_readable: fn(payload: &str) -> bool,
    pub write: fn(&Activity, Reply) -> serde_json::Value,
    /// Whether a reply to this activity can give the model text.
    pub takes_context: fn(&Activity) -> bool,
    /// If it does not, the pre-push gate never sees the agent's pushes.
    pub runs_git_hooks: bool,
}

/// What a hook has to say to its agent.
pub enum Reply {
    /// Text for the model.
    Context(String),
    /// The command must not run, for this reason.
    Deny(String),
    /// The turn must go on, for this reason.
    Continue(String),
}

impl Reply {
    /// One reply for two repositories. Both answer the same event, so they are of one kind.
    pub fn and(mut self, other: Self) -> Self {
        let (Self::Context(text) | Self::Deny(text) | Self::Continue(text)) = &mut self;
        let (Self::Context(more) | Self::Deny(more) | Self::Continue(more)) = other;
        if *text != more {
            *text += &format!("\n\n{more}");
        }
        self
    }
}

/// What one payload says.
pub struct HookInput {
    /// The agent that sent it, which may be running another agent's hooks.
    pub adapter: &'static Adapter,
    /// In order. A reply answers the last.
    pub reports: Vec<Report>,
    /// It is a duplicate: the agent ran our hook twice, and the other run has recorded it.
    pub echo: bool,
    pub transcript: Option<PathBuf>,
}

/// The session that a payload comes from.
pub struct Sender {
    pub adapter: &'static Adapter,
    pub session: String,
    pub cwd: PathBuf,
    /// Where the agent was started, if that is known.
    pub project: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
}

impl Sender {
    pub fn new(adapter: &'static Adapter, session: String, cwd: Option<PathBuf>) -> Option<Self> {
        let cwd = cwd.filter(|cwd| !cwd.as_os_str().is_empty()).or_else(|| env::current_dir().ok())?;
        Some(Self { adapter, session, cwd, project: None, transcript: None })
    }

    /// Moves to the directory that a tool runs in. The session stays with its project.
    pub fn enter(&mut self, dir: Option<PathBuf>) {
        if let Some(dir) = dir {
            self.project.get_or_insert_with(|| self.cwd.clone());
            self.cwd.push(dir);
        }
    }

    /// What earlier hooks noted about a session, or a subagent, in this project.
    pub fn memory_of(&self, session: &str) -> Memory {
        Memory::open(self.project.as_ref().unwrap_or(&self.cwd), session)
    }

    pub fn memory(&self) -> Memory {
        self.memory_of(&self.session)
    }

    /// If the session is a subagent's, switches to the session that started it, and returns the subagent's id.
    pub fn switch_to_root(&mut self) -> Option<String> {
        let root = self.memory().notes.root.clone()?;
        Some(std::mem::replace(&mut self.session, root))
    }

    /// Notes that this session is a subagent of `parent`.
    pub fn set_parent(&self, parent: &str) {
        let root = self.memory_of(parent).notes.root.clone();
        self.memory().notes.root = root.or_else(|| Some(parent.to_owned()));
    }

    pub fn reports(self, activities: impl IntoIterator<Item = Activity>) -> HookInput {
        // Under `run`, everything is recorded in the session that `run` opened.
        let session = env::var(RUN_SESSION).ok().filter(|id| !id.is_empty()).unwrap_or(self.session);
        let report = |activity| Report {
            agent: self.adapter.name.to_owned(),
            session: session.clone(),
            cwd: self.cwd.clone(),
            project: self.project.clone(),
            at: Timestamp::now(),
            activity,
        };
        let reports = activities.into_iter().map(report).collect();
        HookInput { adapter: self.adapter, reports, echo: false, transcript: self.transcript }
    }

    /// Also detects duplicates, for an agent that runs a hook as often as it finds it in its settings.
    pub fn reports_once(self, activities: Vec<Activity>) -> HookInput {
        let echo = activities.last().is_some_and(|activity| self.memory().notes.is_echo(activity));
        HookInput { echo, ..self.reports(activities) }
    }
}
