//! The commands that give a flow its revisions, and the server behind the agents' tools.

use std::{
    io,
    path::{Path, PathBuf},
    sync::atomic::Ordering,
};

use anyhow::{Context as _, Result};
use serde_json::{Value, json};

use super::{interrupt, own_workspace, parse_json, workspace};
use crate::{
    cli::{
        Answer,
        output::{self, Output},
    },
    extras::flow::{
        context,
        journal::Journal,
        lead,
        lead_tools::LeadTools,
        node_tools::NodeTools,
        revise::{self, Changes, Revised, Source},
        revision::Revision,
        script::{self, Cli},
        server,
    },
    repo::{Location, resolved},
    review::Workspace,
};

#[derive(clap::Args)]
struct Choice {
    /// A TypeScript file in the repository
    file: Option<PathBuf>,
    /// A built-in template, in place of a file
    #[arg(long, value_name = "ID", conflicts_with = "file")]
    template: Option<String>,
}

#[derive(clap::Args)]
struct Arguments {
    /// The arguments of the script's `run` [default: those of the previous revision, or {}]
    #[arg(long, value_name = "JSON", value_parser = parse_json)]
    args: Option<Value>,
}

#[derive(clap::Args)]
struct Settings {
    #[command(flatten)]
    arguments: Arguments,
    /// The agent, claude or codex, of one node, or without ID of all others
    #[arg(long, value_name = "[ID=]CLI", value_parser = assignment)]
    cli: Vec<(Option<String>, Cli)>,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("source").args(["file", "template"]).required(true))]
pub struct Add {
    #[command(flatten)]
    choice: Choice,
    /// The flow's name [default: the script's meta.name]
    #[arg(long)]
    flow: Option<String>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(clap::Args)]
pub struct Set {
    flow: String,
    #[command(flatten)]
    settings: Settings,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("change").args(["file", "template", "args", "goal", "scope"]).required(true).multiple(true))]
pub struct Propose {
    flow: String,
    /// The latest revision; 0 makes the flow
    #[arg(long, value_name = "N")]
    base: usize,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    arguments: Arguments,
    /// What the flow is to achieve
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    goal: Option<String>,
    /// Its boundaries, its risks, and who does what
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    scope: Option<String>,
}

#[derive(clap::Args)]
pub struct Draft {
    /// The flow to make or revise [default: a new one]
    #[arg(long)]
    flow: Option<String>,
    /// claude or codex [default: the flow's lead, or the first that is installed]
    #[arg(long, value_name = "CLI")]
    lead: Option<Cli>,
    /// What the flow should do, or do differently
    #[arg(required = true)]
    text: Vec<String>,
}

#[derive(clap::Args)]
pub struct Context {
    flow: String,
    /// A run, by its number
    #[arg(long, value_name = "R")]
    run: Option<usize>,
    /// One of its attempts; each resume begins another [default: the latest]
    #[arg(long, value_name = "N")]
    attempt: Option<usize>,
}

#[derive(clap::Args)]
pub struct Adopt {
    flow: String,
    /// A new .ts file in the repository
    path: PathBuf,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("role").args(["token", "drafting", "summarizing"]).required(true))]
pub struct Serve {
    flow: String,
    #[arg(long)]
    root: PathBuf,
    #[arg(long)]
    token: Option<String>,
    #[arg(long)]
    drafting: bool,
    #[arg(long)]
    summarizing: bool,
}

fn assignment(typed: &str) -> Result<(Option<String>, Cli)> {
    let (id, cli) = typed.rsplit_once('=').map_or((None, typed), |(id, cli)| (Some(id.to_owned()), cli));
    Ok((id, cli.parse().map_err(anyhow::Error::msg)?))
}

impl Choice {
    fn source(self, location: &Location) -> Result<Option<Source>> {
        let read = |file: &Path| {
            let text = script::read_source(&location.root, file)?;
            let path =
                location.relative(&resolved(&std::path::absolute(file)?)).context("it is outside the repository")?;
            anyhow::Ok(Source::File { path, text })
        };
        Ok(self.file.as_deref().map(read).transpose()?.or(self.template.map(Source::Template)))
    }
}

impl Settings {
    fn changes(self) -> Changes {
        Changes { args: self.arguments.args, clis: self.cli, ..Changes::default() }
    }
}

impl Add {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let workspace = own_workspace("add")?;
        let changes = Changes { source: self.choice.source(&workspace.repo.location)?, ..self.settings.changes() };
        report(revise::add(&workspace, self.flow.as_deref(), changes)?, out)
    }
}

impl Set {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        report(revise::set(&own_workspace("set")?, &self.flow, &self.settings.changes())?, out)
    }
}

impl Propose {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let (workspace, Self { flow, base, choice, arguments, goal, scope }) = (workspace()?, self);
        let changes = Changes {
            source: choice.source(&workspace.repo.location)?,
            goal,
            scope,
            args: arguments.args,
            clis: vec![],
        };
        report(revise::propose(&workspace, &flow, base, &changes)?, out)
    }
}

impl Adopt {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        report(revise::adopt(&own_workspace("adopt")?, &self.flow, &self.path)?, out)
    }
}

fn report(Revised { revision, is_new, warnings }: Revised, out: &mut Output) -> Result<Answer> {
    warnings.iter().for_each(output::note);
    if out.json {
        let Revision { flow, number, .. } = &revision;
        return out.data(&json!({"flow": flow, "revision": number, "hash": revision.hash(), "new": is_new}));
    }
    if !is_new {
        out.say(format!("Nothing differs from revision {} of {}.", revision.number, revision.flow));
        return Ok(Answer::Yes);
    }
    announce(&revision, out);
    Ok(Answer::Yes)
}

fn announce(Revision { flow, number, plan, .. }: &Revision, out: &mut Output) {
    out.say(format!("Stored revision {number} of {flow} ({}).", plan.origin));
    if !plan.unassigned().is_empty() {
        out.suggest(format!("git foreman flow set {flow} --cli claude"), "or codex");
    }
    out.suggest(format!("git foreman flow approve {flow}"), "");
}

pub fn drop(flow: &str, out: &mut Output) -> Result<Answer> {
    revise::drop_candidate(&own_workspace("drop")?, flow)?;
    if out.json {
        return out.data(&json!({"flow": flow, "dropped": true}));
    }
    out.say(format!("Dropped the source of {flow}."));
    Ok(Answer::Yes)
}

impl Draft {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let (workspace, interrupt) = (own_workspace("draft")?, interrupt()?);
        output::note("The lead is drafting.");
        let drafted = lead::draft(&workspace, self.flow.as_deref(), self.lead, &self.text.join(" "), &interrupt);
        if interrupt.load(Ordering::Relaxed) {
            return Ok(Answer::Interrupted);
        }
        let lead::Drafted { flow, session, said, revision } = drafted?;
        if out.json {
            let number = revision.map(|revision| revision.number);
            return out.data(&json!({"flow": flow, "revision": number, "session": session, "message": said}));
        }
        said.lines().chain([""]).for_each(|line| out.say(line));
        match &revision {
            Some(revision) => announce(revision, out),
            None => out.say(format!("The lead has proposed no new revision of {flow}.")),
        }
        out.suggest(format!("git foreman flow draft --flow {flow} TEXT"), "reply to the lead");
        Ok(Answer::Yes)
    }
}

impl Context {
    /// The reader is an agent, so the output is JSON with or without `--json`.
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let workspace = workspace()?;
        Journal::open(&workspace.repo.location, &self.flow)?;
        out.data(&context::read(&workspace, &self.flow, self.run, self.attempt)?)
    }
}

impl Serve {
    pub fn run(self) -> Result<Answer> {
        let location =
            Location::find(&self.root).with_context(|| format!("{} is no work tree", self.root.display()))?;
        let mut tools: Box<dyn server::Tools> = match self.token {
            Some(token) => Box::new(NodeTools { journal: Journal::open(&location, &self.flow)?, token }),
            None => Box::new(LeadTools {
                workspace: Workspace::open(location)?,
                flow: self.flow,
                may_propose: self.drafting,
            }),
        };
        server::serve(&mut *tools, io::stdin().lock(), io::stdout().lock()).map(|()| Answer::Yes)
    }
}
