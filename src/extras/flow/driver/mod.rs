//! Drivers: how each agent's CLI is started for one turn, and how its stream of events is read.

mod claude;
mod codex;

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{script::Cli, skills::Skill};
use crate::{
    agents::{AGENTS, Agent},
    install::on_path,
    text,
};

/// The name under which agents know our MCP server.
pub const SERVER: &str = "foreman";

/// One turn to start.
pub struct Launch<'a> {
    pub cli: Cli,
    pub dir: &'a Path,
    pub writes: bool,
    pub model: Option<&'a str>,
    /// The session to go on with.
    pub resume: Option<&'a str>,
    /// The arguments with which this program serves the turn's tools, and their names.
    pub server: Vec<String>,
    pub tools: &'a [&'a str],
    pub skills: &'a [Skill],
}

/// What a driver needs besides the [`Launch`].
pub struct TurnSetup<'a> {
    /// This program.
    pub program: &'a str,
    /// A private folder that lasts as long as the turn.
    pub scratch: &'a Path,
    /// The id for a new session, if the agent lets us choose.
    pub new_session: &'a str,
    /// Our recording hooks, as `init` would write them.
    pub hooks: Value,
}

/// What one event of an agent's stream means to us.
pub enum StreamEvent {
    Session(String),
    /// Text, a tool or a plan.
    Activity,
    /// The latest message of the turn.
    Said(String),
    Compacted,
    Failed(String),
}

pub trait Driver: Sync {
    /// The arguments that print its usage, and the options that must be listed there.
    fn usage(&self) -> (&'static [&'static str], &'static [&'static str]);

    /// The arguments that start a turn. The prompt goes to standard input. None may bypass the agent's permissions.
    fn arguments(&self, launch: &Launch, setup: &TurnSetup) -> Result<Vec<String>>;

    fn parse_event(&self, event: &Value) -> Option<StreamEvent>;

    /// Whether the last turn was compacted, for an agent whose stream does not tell.
    fn was_compacted(&self, _session: &str) -> bool {
        false
    }
}

pub fn of(cli: Cli) -> &'static dyn Driver {
    match cli {
        Cli::Claude => &claude::Claude,
        Cli::Codex => &codex::Codex,
    }
}

pub fn agent(cli: Cli) -> &'static Agent {
    AGENTS.iter().find(|agent| agent.name == cli.to_string()).expect("`init` knows every agent that a flow can use")
}

pub fn program(cli: Cli) -> Result<PathBuf> {
    // PATH can hold relative folders, and an agent is started elsewhere.
    Ok(std::path::absolute(on_path(&cli.to_string()).with_context(|| format!("there is no `{cli}` on PATH"))?)?)
}

/// The first agent that is installed.
pub fn any_installed() -> Option<Cli> {
    [Cli::Claude, Cli::Codex].into_iter().find(|&cli| program(cli).is_ok())
}

/// Fails unless the agent starts, and takes the options that we need. It calls no model.
pub fn probe(cli: Cli) -> Result<()> {
    let (arguments, needed) = of(cli).usage();
    let output = Command::new(program(cli)?).args(arguments).stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("cannot start `{cli}`"))?;
    let complaint = text::clip(&crate::secrets::mask(&text::decode(&output.stderr)), 200);
    ensure!(output.status.success(), "`{cli} {}` failed: {complaint}", arguments.join(" "));
    // A wrapper may print no list of options, and then only a turn can tell.
    let usage = text::decode(&output.stdout);
    let missing: Vec<_> =
        needed.iter().filter(|option| usage.contains("Options:") && !usage.contains(*option)).collect();
    ensure!(missing.is_empty(), "this version of `{cli}` lacks {}", text::some_of(&missing));
    Ok(())
}

fn strings<const N: usize>(words: [&str; N]) -> [String; N] {
    words.map(str::to_owned)
}

fn text_at(event: &Value, pointer: &str) -> Option<String> {
    event.pointer(pointer)?.as_str().map(str::to_owned)
}
