//! What the way in which the proxy was started says about its client.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::Result;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::{
    agents::{AGENTS, RUN_SESSION},
    store::{home::Home, journal},
};

/// Between an agent and us there can be git, a shell and a launcher or two.
const MAX_ANCESTORS: usize = 6;

#[derive(Default)]
pub struct Launch {
    /// Sessions, each with its agent.
    pub(super) sessions: Vec<(String, &'static str)>,
    pub(super) folders: Vec<PathBuf>,
    /// Nearest first.
    ancestors: Vec<u32>,
    /// The agent's `FOREMAN_HOME`, if it kept that from us.
    home: Option<PathBuf>,
}

fn process(system: &mut Option<System>, id: Pid, details: ProcessRefreshKind) -> Option<&Process> {
    let system = system.as_mut()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, details.without_tasks());
    system.process(id)
}

fn variable(process: &Process, name: &str) -> Option<OsString> {
    let value = |entry: &OsString| Some(entry.to_str()?.strip_prefix(name)?.strip_prefix('=')?.into());
    process.environ().iter().find_map(value)
}

impl Launch {
    /// For a relay that a person starts, and any number of clients use.
    pub fn by_person() -> Self {
        Self { folders: env::current_dir().into_iter().collect(), ..Self::default() }
    }

    /// For a proxy that its client starts. Codex strips the environment, and a server can be given any directory, so
    /// the processes above us are asked for ours, as far as they are the same user's by their `HOME`.
    pub fn by_client() -> Self {
        let mut launch = Self::by_person();
        launch.folders.splice(0..0, env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from));
        let mut run_session = None;
        let details = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always).with_environ(UpdateKind::Always);
        let (mut system, mut same_user) = (System::new().ok(), true);
        let mut next = process(&mut system, Pid::from_u32(std::process::id()), details).and_then(Process::parent);
        while let Some(id) = next.filter(|_| launch.ancestors.len() < MAX_ANCESTORS) {
            launch.ancestors.push(id.as_u32());
            let Some(ancestor) = process(&mut system, id, details) else { break };
            same_user &= variable(ancestor, "HOME") == env::var_os("HOME");
            if same_user {
                launch.folders.extend(ancestor.cwd().map(Path::to_owned));
                launch.home = launch.home.or_else(|| Some(ancestor.cwd()?.join(variable(ancestor, "FOREMAN_HOME")?)));
                run_session = run_session.or_else(|| variable(ancestor, RUN_SESSION));
            }
            next = ancestor.parent();
        }
        let session = |(name, agent)| {
            let id = env::var_os(name).or_else(|| run_session.clone().filter(|_| name == RUN_SESSION))?;
            Some((id.into_string().ok().filter(|id| journal::is_valid_id(id))?, agent))
        };
        let variables = AGENTS.iter().filter_map(|agent| Some((agent.mcp_session_variable?, agent.adapter.name)));
        launch.sessions = [(RUN_SESSION, "run")].into_iter().chain(variables).filter_map(session).collect();
        launch
    }

    pub fn home(&self) -> Result<Home> {
        let inherited = self.home.clone().filter(|_| env::var_os("FOREMAN_HOME").is_none());
        inherited.map_or_else(Home::locate, |dir| Ok(Home { dir }))
    }

    /// How far above us a process is.
    pub(super) fn distance(&self, id: Option<u32>) -> Option<usize> {
        self.ancestors.iter().position(|&ancestor| Some(ancestor) == id)
    }

    /// Whether a process that did not start us is alive, and so has servers of its own.
    pub(super) fn is_stranger(&self, id: Option<u32>) -> bool {
        let lives = |id| process(&mut System::new().ok(), Pid::from_u32(id), ProcessRefreshKind::nothing()).is_some();
        !self.ancestors.is_empty() && id.is_some_and(lives)
    }
}
