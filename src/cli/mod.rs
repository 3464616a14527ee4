//! The command line. Each command resolves its arguments, asks the library and prints.

mod agents;
mod branch;
mod brief;
mod card;
mod config;
mod demo;
mod diff;
mod extras;
mod gate;
mod gc;
pub mod help;
mod ingest;
mod install;
mod list;
mod observe;
mod output;
mod prove;
mod report;
mod request_review;
mod restore;
mod review;
mod show;
mod team;
mod threads;

use std::{path::Path, process::ExitCode};

use anyhow::{Context as _, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, builder::PossibleValuesParser};

use self::output::{ColorWhen, Output};
use crate::{
    agents::adapters,
    error::is_refusal,
    extras::open_workspace,
    repo::{Location, resolved},
    service::{Service, person::require_person},
};

/// Records what coding agents really did, checks their claims against evidence, and gates risky pushes.
#[derive(Parser)]
#[command(name = "git-foreman", bin_name = "git foreman", version, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print JSON
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
    /// When to use colour [default: git's color.foreman or color.ui, unless NO_COLOR is set]
    #[arg(long, global = true, value_name = "WHEN", num_args = 0..=1, require_equals = true, default_missing_value = "always", help_heading = "Output")]
    color: Option<ColorWhen>,
    /// Do not use git's pager
    #[arg(long, global = true, help_heading = "Output")]
    no_pager: bool,
}

const AFTER_HELP: &str = "ID is a session's id, or any unique start of it.\nExit status: 0 yes, 1 no (refused or failed), 2 usage or broken.";

#[derive(Subcommand)]
enum Command {
    /// Start recording agents in this repository, and gate its pushes
    Init(install::Init),
    /// Take out what `init` put in; records and snapshots stay
    Uninstall(install::Uninstall),
    /// Show what needs your attention (the default)
    Status,
    /// List the cards that wait for review, riskiest first
    List(list::List),
    /// Show a card: what the agent said beside what happened
    Show(show::Show),
    /// Show the code that a session or a branch changed
    Diff(diff::Diff),
    /// Approve sessions or a branch as they stand, or what the gate found outside them
    Approve(review::Approve),
    /// Block a session's or a branch's work, with a note that agents will read
    Flag(review::Flag),
    /// Take cards out of the queue; this approves nothing
    Close(review::Close),
    /// Withdraw a flag
    Unflag(review::Unflag),
    /// Set a session's findings of one rule aside
    Dismiss(review::Dismiss),
    /// Take a session's edits back out of the work tree
    Restore(restore::Restore),
    /// Run the tests on a session's code, and try whether they mean anything
    Prove(prove::Prove),
    /// Print what agents are told about flagged work
    Brief(brief::Brief),
    /// Answer a reviewer's comment, or as a person resolve it
    Reply(threads::Reply),
    /// For agents: ask for a review, and wait for its verdict and comments
    RequestReview(request_review::RequestReview),
    /// Refuse if risky or flagged work is not approved
    Gate(gate::Gate),
    /// Write the cards as a report to share
    Report(report::Report),
    /// Show or change your settings
    Config(config::Config),
    /// Remove old snapshots of approved sessions; records and journals stay
    Gc(gc::Gc),
    #[command(flatten)]
    Team(team::Command),
    #[command(flatten)]
    Agents(agents::Command),
    #[command(flatten)]
    Observe(observe::Command),
    #[command(flatten)]
    Extras(extras::Command),
    #[command(flatten)]
    Help(help::Command),
    /// Play a few sessions in a throwaway repository
    Demo(demo::Demo),
    /// Record events given as JSON on standard input
    Ingest,
    /// Record one event of an agent; `init` sets this up
    Hook {
        #[arg(value_parser = PossibleValuesParser::new(adapters().map(|adapter| adapter.name)))]
        agent: String,
        /// The event's name, or the JSON that Codex passes to `notify`
        event: Option<String>,
    },
}

/// What a command that worked has to say.
#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Yes = 0,
    No = 1,
    /// Part of the input was bad, and has been reported.
    Broken = 2,
    /// It came to an end without an answer, or a flow refused to go on.
    Halted = 3,
    NeedsPerson = 4,
    NotYet = 5,
    Interrupted = 130,
}

pub fn run() -> ExitCode {
    let matches = help::grouped(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let mut out = Output::new(cli.json, cli.color, !cli.no_pager);
    let answer = dispatch(cli.command.unwrap_or(Command::Status), &mut out);
    out.finish();
    ExitCode::from(answer.unwrap_or_else(|error| {
        output::complain(&error);
        if is_refusal(&error) { Answer::No } else { Answer::Broken }
    }) as u8)
}

fn dispatch(command: Command, out: &mut Output) -> Result<Answer> {
    match command {
        Command::Init(command) => command.run(out),
        Command::Uninstall(command) => command.run(out),
        Command::Status => list::status(out),
        Command::List(command) => command.run(out),
        Command::Show(command) => command.run(out),
        Command::Diff(command) => command.run(out),
        Command::Approve(command) => command.run(out),
        Command::Flag(command) => command.run(out),
        Command::Close(command) => command.run(out),
        Command::Unflag(command) => command.run(out),
        Command::Dismiss(command) => command.run(out),
        Command::Restore(command) => command.run(out),
        Command::Prove(command) => command.run(out),
        Command::Brief(command) => command.run(out),
        Command::Reply(command) => command.run(out),
        Command::RequestReview(command) => command.run(out),
        Command::Gate(command) => command.run(out),
        Command::Report(command) => command.run(out),
        Command::Config(command) => command.run(out),
        Command::Gc(command) => command.run(out),
        Command::Team(command) => command.run(out),
        Command::Agents(command) => command.run(out),
        Command::Observe(command) => command.run(out),
        Command::Extras(command) => command.run(out),
        Command::Help(command) => command.run(out),
        Command::Demo(command) => command.run(out),
        Command::Ingest => ingest::run(out),
        Command::Hook { agent, event } => {
            adapters()
                .filter(|adapter| adapter.name == agent)
                .for_each(|adapter| crate::hook::run(adapter, event.as_deref()));
            Ok(Answer::Yes)
        }
    }
}

/// The service for the repository that the user is in.
fn here() -> Result<&'static mut Service> {
    service_at(Location::here()?)
}

/// The same, for a command that only a person may run.
fn here_for_reviewer(command: &str) -> Result<&'static mut Service> {
    require_person(command)?;
    let service = here()?;
    service.require_no_tampering()?;
    Ok(service)
}

/// The service is never freed: the process is about to end, and freeing a long history would only delay that.
fn service_at(location: Location) -> Result<&'static mut Service> {
    let workspace = open_workspace(location)?;
    if let Some(error) = &workspace.unreadable_team {
        output::explain("warning: the team's settings are not applied", error);
    }
    let (mut service, rejected) = Service::update_with_packs(workspace)?;
    service.workspace.attended = true;
    crate::hook::jobs::collect_if_due(&service.workspace);
    team::warn_unfetched(&service.workspace);
    rejected.iter().for_each(|rejected| output::note(format!("warning: {rejected}")));
    Ok(Box::leak(service.into()))
}

/// A path that the user typed, from the work tree's root.
fn repo_path(location: &Location, typed: &Path) -> Result<String> {
    let full = std::path::absolute(typed)?;
    // The last part is not followed: a link is a file of its own.
    let full =
        full.file_name().zip(full.parent()).map_or_else(|| resolved(&full), |(name, dir)| resolved(dir).join(name));
    location.relative(&full).with_context(|| format!("{} is outside the repository", typed.display()))
}
