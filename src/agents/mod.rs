//! The coding agents that we support. Each is one [`Agent`], defined in one file of this folder.
//!
//! Hooks, `init`, `doctor`, `backfill`, `wire` and the rules take all that they know of an agent from [`AGENTS`].

mod claude;
mod cline;
pub mod codex;
mod copilot;
mod cursor;
mod droid;
mod gemini;
mod opencode;
mod pi;
mod qwen;
mod vscode;

mod adapter;
mod definition;
mod mcp_shell;
mod memory;
mod patch;
mod payload;
pub mod plugin;
mod report;
pub mod shells;
mod standard;
pub mod transcript;
pub mod usage;

use std::env;

use adapter::Sender;
pub use adapter::{Adapter, HookInput, RUN_SESSION, Reply};
use definition::UserFolder;
pub use definition::{Agent, Hooks, Installed, McpFormat, OURS, Obstacle, Subscription};
pub use payload::{Lossy, read_settings};
pub use report::{Activity, Call, Earlier, Ended, Report, Written};
pub use standard::Entry;

/// In the order in which they are shown. `init` falls back on the first.
pub const AGENTS: &[Agent] = &[
    claude::AGENT,
    cursor::AGENT,
    gemini::AGENT,
    opencode::AGENT,
    codex::AGENT,
    copilot::AGENT,
    qwen::AGENT,
    pi::AGENT,
    cline::AGENT,
    droid::AGENT,
];

pub fn adapters() -> impl Iterator<Item = &'static Adapter> {
    AGENTS.iter().map(|agent| &agent.adapter)
}

/// The entries of one list, such as `markers`, from every agent.
pub fn all(list: fn(&Agent) -> &'static [&'static str]) -> impl Iterator<Item = &'static str> {
    AGENTS.iter().flat_map(list).copied()
}

/// Every variable that an agent sets for its commands. `AI_AGENT` is a convention that several follow.
fn markers() -> impl Iterator<Item = &'static str> {
    all(|agent| agent.markers).chain(["AI_AGENT"]).chain(session_variables())
}

fn session_variables() -> impl Iterator<Item = &'static str> {
    [RUN_SESSION].into_iter().chain(all(|agent| agent.session_variables))
}

/// What a program must not inherit if it is to be a session of its own.
pub fn inherited() -> impl Iterator<Item = &'static str> {
    markers().chain(["CLAUDECODE", "CLAUDE_PROJECT_DIR"])
}

/// The variable that shows this process to be running inside an agent.
pub fn marker_in_environment() -> Option<&'static str> {
    markers().find(|name| env::var_os(name).is_some_and(|value| !value.is_empty()))
}

/// The session that this process is running inside, if its agent says.
pub fn session_in_environment() -> Option<String> {
    session_variables().find_map(|name| env::var(name).ok().filter(|id| !id.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::AGENTS;

    #[test]
    fn every_agent_fills_in_the_fields_that_have_no_useful_default() {
        for agent in AGENTS {
            let folder = [agent.user.default, agent.user.below].concat();
            let required = [agent.name, agent.title, agent.adapter.name, agent.project_hooks, &folder];
            assert!(!required.contains(&""), "{required:?}");
            let namesakes = AGENTS.iter().filter(|it| it.name == agent.name || it.adapter.name == agent.adapter.name);
            assert_eq!(namesakes.count(), 1, "{}", agent.name);
        }
    }
}
