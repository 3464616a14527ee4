//! `flow`: its commands, and the exit statuses that they share.

mod check;
mod drafting;
mod library;
mod revision;
mod running;
mod status;
mod watcher;

use std::sync::atomic::Ordering;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{
    cli::{
        Answer,
        output::{self, Output},
    },
    error::is_refusal,
    extras::flow::{Rejected, run::Interrupt, script::Unfit},
    process::supervise,
    repo::Location,
    review::Workspace,
    service::person::require_person,
};

pub const AFTER_HELP: &str = "Exit status: 0 completed, 1 check errors, failed, interrupted or stopped, 2 usage, 3 refused, \
    4 waiting for a person, 130 Ctrl-C.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check a module without running it
    Check(check::Check),
    /// List the built-in templates, or print one
    Templates(library::Templates),
    /// List, add or remove the skills that every session of a flow is told about
    Skills(library::Skills),
    /// Make a script or a template the next revision of a flow
    Add(drafting::Add),
    /// Have a lead agent draft a flow, or give it feedback
    Draft(drafting::Draft),
    /// Print what an agent may know of a flow or of one of its runs
    Context(drafting::Context),
    /// Submit a revision as an agent, for a person to approve
    Propose(drafting::Propose),
    /// Change a flow's arguments or agents, as a new revision
    Set(drafting::Set),
    /// Save a flow's source as a file of the project
    Adopt(drafting::Adopt),
    /// Abandon the source of a flow that has not run
    Drop(Named),
    /// Show a revision
    Show(revision::Show),
    /// Show the latest revision, and sign it for one run
    Approve(revision::Approve),
    /// Run the approved revision
    Run(running::Run),
    /// Go on with the latest run, keeping the results of finished nodes
    Resume(running::Run),
    /// List the flows, or show the nodes of one
    Status(status::Status),
    /// Answer a node's question
    Answer(running::Reply),
    /// Give a paused node another try
    Retry(running::Retry),
    /// End the latest run and its agents
    Stop(Named),
    /// Show the summary of the latest run, and have it written if it is due
    Summary(running::Summary),
    /// Remove a flow's worktree
    Clean(running::Clean),
    /// Serve the tools of one turn; a run starts this for each agent
    #[command(hide = true)]
    Serve(drafting::Serve),
}

#[derive(clap::Args)]
pub struct Named {
    flow: String,
}

impl Command {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        self.dispatch(out).or_else(|error| {
            if let Some(Rejected(lines)) = error.downcast_ref() {
                lines.iter().flat_map(|line| line.lines()).for_each(output::note);
                return Ok(Answer::No);
            }
            let answer = match &error {
                error if is_refusal(error) => Answer::Halted,
                error if error.is::<Unfit>() => Answer::No,
                _ => Answer::Broken,
            };
            output::complain(&error);
            Ok(answer)
        })
    }

    fn dispatch(self, out: &mut Output) -> Result<Answer> {
        match self {
            Self::Check(command) => command.run(out),
            Self::Templates(command) => command.run(out),
            Self::Skills(command) => command.run(out),
            Self::Add(command) => command.run(out),
            Self::Draft(command) => command.run(out),
            Self::Context(command) => command.run(out),
            Self::Propose(command) => command.run(out),
            Self::Set(command) => command.run(out),
            Self::Adopt(command) => command.run(out),
            Self::Drop(Named { flow }) => drafting::drop(&flow, out),
            Self::Show(command) => command.run(out),
            Self::Approve(command) => command.run(out),
            Self::Run(command) => command.start(out),
            Self::Resume(command) => command.resume(out),
            Self::Status(command) => command.run(out),
            Self::Answer(command) => command.run(out),
            Self::Retry(command) => command.run(out),
            Self::Stop(Named { flow }) => running::stop(&flow, out),
            Self::Summary(command) => command.run(out),
            Self::Clean(command) => command.run(out),
            Self::Serve(command) => command.run(),
        }
    }
}

fn workspace() -> Result<Workspace> {
    Workspace::open(Location::here()?)
}

/// Opens the workspace for a command that only a person may run.
fn own_workspace(command: &str) -> Result<Workspace> {
    require_person(&format!("flow {command}"))?;
    workspace()
}

/// Catches Ctrl-C and `kill` from here on, so that the run can end its agents and close its journal first.
fn interrupt() -> Result<Interrupt> {
    let flag = Interrupt::default();
    supervise::flag_interrupts(&flag)?;
    Ok(flag)
}

/// Turns the answer into `Interrupted` after Ctrl-C, even if only the summary was cut short, so a calling script stops.
fn unless_interrupted(interrupt: &Interrupt, answer: Answer) -> Answer {
    if interrupt.load(Ordering::Relaxed) { Answer::Interrupted } else { answer }
}

fn parse_json(typed: &str) -> Result<Value> {
    serde_json::from_str(typed.trim_start_matches('\u{feff}')).context("it is not JSON")
}

/// A label and its value, on as many lines as that has.
fn field(out: &mut Output, label: &str, value: impl ToString) {
    for (number, text) in value.to_string().lines().enumerate() {
        out.put(output::line(output::DIM, format!("{:<10} ", if number == 0 { label } else { "" })).and(text));
    }
}
