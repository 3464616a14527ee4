//! Adapters: each translates one agent's hook payloads onto [`Report`], and our replies back.

pub mod catalog;
pub mod claude;
mod codex;
pub mod copilot;
mod cursor;
pub mod gemini;
mod memory;
mod opencode;
mod payload;
mod report;

use std::{env, path::PathBuf};

use jiff::Timestamp;
pub use payload::{Lossy, may_write, part, patched_files, stated_exit_code};

use self::memory::Memory;
pub use catalog::{AGENTS, Agent};
pub use report::{Activity, Call, Earlier, Ended, Report, Written};

/// What a hook has to say to its agent.
pub enum Reply {
    /// Text for the model.
    Context(String),
    /// The command must not run, for this reason.
    Deny(String),
    /// The turn must go on, for this reason.
    Continue(String),
}

pub struct Adapter {
    /// The argument of `git foreman hook`.
    pub name: &'static str,
    /// `event` is the argument after that. `None` for a payload that holds nothing to record.
    pub read: fn(payload: &str, event: Option<&str>) -> Option<HookInput>,
    pub write: fn(&Activity, Reply) -> serde_json::Value,
    /// Whether a reply to this activity can give the model text.
    pub takes_context: fn(&Activity) -> bool,
    /// If not, no push of the agent's meets the pre-push gate.
    pub runs_git_hooks: bool,
}

const ADAPTERS: &[Adapter] =
    &[claude::ADAPTER, cursor::ADAPTER, gemini::ADAPTER, opencode::ADAPTER, codex::ADAPTER, copilot::ADAPTER];

pub fn adapters() -> impl Iterator<Item = &'static Adapter> {
    ADAPTERS.iter()
}

fn at_start_or_prompt(activity: &Activity) -> bool {
    matches!(activity, Activity::Start | Activity::Prompt(_))
}

/// What one payload says.
pub struct HookInput {
    /// The agent that sent it, which may be running another agent's hooks.
    pub adapter: &'static Adapter,
    /// In order. A reply answers the last.
    pub reports: Vec<Report>,
    /// Another copy of the hook has recorded it.
    pub echo: bool,
}

/// Whom a payload comes from.
struct Source {
    adapter: &'static Adapter,
    session: String,
    cwd: PathBuf,
    project: Option<PathBuf>,
}

impl Source {
    fn new(adapter: &'static Adapter, session: String, cwd: Option<PathBuf>) -> Option<Self> {
        let cwd = cwd.filter(|cwd| !cwd.as_os_str().is_empty()).or_else(|| env::current_dir().ok())?;
        Some(Self { adapter, session, cwd, project: None })
    }

    /// A tool names the directory that it runs in. The session stays with its project.
    fn enter(&mut self, dir: Option<PathBuf>) {
        if let Some(dir) = dir {
            self.project.get_or_insert_with(|| self.cwd.clone());
            self.cwd.push(dir);
        }
    }

    /// What earlier hooks noted about a session, or a subagent, in this project.
    fn memory_of(&self, session: &str) -> Memory {
        Memory::open(self.project.iter().chain([&self.cwd]), session)
    }

    fn memory(&self) -> Memory {
        self.memory_of(&self.session)
    }

    /// Moves from a subagent that has a session id of its own to the session that started it. Returns the subagent.
    fn climb(&mut self) -> Option<String> {
        let root = self.memory().root.clone()?;
        Some(std::mem::replace(&mut self.session, root))
    }

    /// Notes that this session is a subagent of `parent`.
    fn descends_from(&self, parent: &str) {
        let root = self.memory_of(parent).root.clone();
        self.memory().root = root.or_else(|| Some(parent.to_owned()));
    }

    fn tells(self, activities: impl IntoIterator<Item = Activity>, echo: bool) -> HookInput {
        // Under `run`, that session has the card.
        let session = env::var(RUN_SESSION).ok().filter(|id| !id.is_empty()).unwrap_or(self.session);
        let report = |activity| Report {
            agent: self.adapter.name.to_owned(),
            session: session.clone(),
            cwd: self.cwd.clone(),
            project: self.project.clone(),
            at: Timestamp::now(),
            activity,
        };
        HookInput { adapter: self.adapter, reports: activities.into_iter().map(report).collect(), echo }
    }

    /// For an agent that runs a hook as often as it finds it in its settings.
    fn tells_once(self, activities: Vec<Activity>) -> HookInput {
        let echo = activities.last().is_some_and(|activity| self.memory().is_echo(activity));
        self.tells(activities, echo)
    }
}

/// The variable in which `run` names its session to the agent's hooks.
pub const RUN_SESSION: &str = "FOREMAN_RUN_SESSION";

/// Variables that agents set for their commands, and those among them that hold the session's id.
const MARKERS: [&str; 7] =
    ["CLAUDECODE", "AI_AGENT", "CODEX_CI", "GEMINI_CLI", "COPILOT_CLI", "OPENCODE", "CURSOR_AGENT"];
const SESSION_MARKERS: [&str; 6] = [
    RUN_SESSION,
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "COPILOT_AGENT_SESSION_ID",
    "OPENCODE_SESSION_ID",
];

pub fn markers() -> impl Iterator<Item = &'static str> {
    MARKERS.into_iter().chain(SESSION_MARKERS)
}

/// The variable that shows this process to be running inside an agent.
pub fn marker_in_environment() -> Option<&'static str> {
    markers().find(|name| env::var_os(name).is_some_and(|value| !value.is_empty()))
}

/// The session that this process is running inside, if its agent says.
pub fn session_in_environment() -> Option<String> {
    SESSION_MARKERS.iter().find_map(|name| env::var(name).ok().filter(|id| !id.is_empty()))
}
