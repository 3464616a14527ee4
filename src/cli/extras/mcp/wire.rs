//! `wire` and `unwire`.

use std::path::Path;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;

use crate::{
    agents::AGENTS,
    cli::{
        Answer,
        output::{BOLD, DIM, GREEN, Output, YELLOW, complain, line, note},
    },
    error::problem,
    extras::mcp::wire::{self, Direction, PROGRAM, Report, Scope, State},
    install::{Step, is_on_path},
    repo::Location,
    service::person::require_person,
    store::home::Home,
};

#[derive(clap::Args)]
pub struct Wire {
    /// Only this agent's settings [default: every agent's]
    #[arg(long, value_parser = PossibleValuesParser::new(AGENTS.iter().map(|agent| agent.name).chain(["all"])))]
    agent: Vec<String>,
    /// Only this project's servers
    #[arg(long, conflicts_with = "global")]
    project: bool,
    /// Only the servers that you have in every project
    #[arg(long)]
    global: bool,
    /// Say what would change, and change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
}

impl Wire {
    pub fn run(self, direction: Direction, out: &mut Output) -> Result<Answer> {
        match direction {
            _ if self.dry_run => {}
            Direction::Unwire => require_person("unwire")?,
            Direction::Wire => ensure!(
                is_on_path(PROGRAM),
                problem!(
                    "{PROGRAM} is not on your PATH, so agents could not start wired servers";
                    "add its folder to PATH"
                )
            ),
        }
        let (here, location) = (std::env::current_dir()?, Location::here().ok());
        let root = location.as_ref().map_or(here, |location| location.root.clone());
        let scope = Scope { project: (!self.global).then(|| root.clone()), user: !self.project, agents: self.agent };
        let reports = wire::apply(direction, &scope, &Home::locate()?, self.dry_run);
        let shown = |file: &Path| file.strip_prefix(&root).unwrap_or(file).display().to_string();
        let mut answer = Answer::Yes;
        for report in &reports {
            if let Some(cause) = &report.error {
                answer = Answer::Broken;
                complain(
                    &problem!("{} was left alone: {cause}", shown(&report.file); "mend it, and run this again").into(),
                );
            }
        }
        if out.json {
            return out.data(&reports).and(Ok(answer));
        }
        for report in reports.iter().filter(|report| report.error.is_none()) {
            out.put(line(BOLD, shown(&report.file)));
            print(out, report, self.dry_run);
            let is_tracked = |location: &Location| {
                location.git().args(["ls-files", "--error-unmatch"]).args([&report.file]).bytes().is_ok()
            };
            if has(report, &State::Wired) && location.as_ref().is_some_and(is_tracked) {
                out.put(line(YELLOW, "  Git tracks this file: once it is committed, everyone needs git-foreman."));
            }
        }
        if reports.is_empty() {
            note(if direction == Direction::Wire { "No MCP servers were found." } else { "No MCP servers are wired." });
        } else if !self.dry_run && reports.iter().any(|it| has(it, &State::Wired) || has(it, &State::Unwired)) {
            note("Agents that are running take this up when they next start.");
        }
        Ok(answer)
    }
}

fn has(report: &Report, state: &State) -> bool {
    report.servers.iter().any(|server| server.state == *state)
}

fn print(out: &mut Output, report: &Report, dry_run: bool) {
    for server in &report.servers {
        let (style, what, why) = match (&server.state, dry_run) {
            (State::Wired, false) => (GREEN, "wired", ""),
            (State::Wired, true) => (GREEN, "would wire", ""),
            (State::Unwired, false) => (GREEN, "unwired", ""),
            (State::Unwired, true) => (GREEN, "would unwire", ""),
            (State::AlreadyWired, _) => (DIM, "already wired", ""),
            (State::Skipped(why), _) => (YELLOW, "skipped", *why),
        };
        let why = if why.is_empty() { String::new() } else { format!(": {why}") };
        out.put(line(style, format!("  {what:<14}")).and(&server.name).then(DIM, why));
    }
}

/// Unwires a project's servers, or without a project the user's. After `uninstall` the program may be deleted.
pub fn unwire_steps(location: Option<&Location>, home: &Home) -> impl Iterator<Item = Step> + use<> {
    let scope = Scope { project: location.map(|it| it.root.clone()), user: location.is_none(), agents: Vec::new() };
    wire::apply(Direction::Unwire, &scope, home, false).into_iter().map(|Report { file, error, .. }| match error {
        Some(cause) => Step::Failed { file, cause },
        None => Step::Changed { file, what: "the MCP proxy".to_owned() },
    })
}
