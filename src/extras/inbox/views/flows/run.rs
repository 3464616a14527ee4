//! One flow's page: its latest run as it goes, and what waits for a person.

use anyhow::{Context, Result, ensure};
use askama::Template;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Found,
    form::{Field, Form, Kind},
    tone,
};
use crate::error;
use crate::extras::{
    flow::{
        event::RunState,
        facts::Facts,
        journal::Journal,
        node::{Node, NodeState},
        run::{halt, obstacle},
        state::{Flow, Progress, Run, Speaker},
    },
    inbox::{
        Inbox,
        reply::{Done, Routes, Shown, action, html},
        views::{Frame, card_link, timeline::clock},
    },
};

/// The page is drawn again every second.
const LOG_LINES: usize = 200;

pub fn routes() -> Routes {
    Routes::new().route("/flow", html(page)).route("/flow-stop", action(stop))
}

/// The nodes that wait for a person's reply. Those of a superseded revision are left out, as they can never resume.
pub fn waiting(flow: &Flow) -> impl Iterator<Item = &Node> {
    let run = flow.run().filter(|run| flow.run_is_current() || run.state == RunState::Running);
    run.into_iter()
        .flat_map(|run| &run.nodes)
        .filter(|node| matches!(node.state, NodeState::Blocked | NodeState::Paused))
}

#[derive(Deserialize)]
struct Params {
    repo: String,
    flow: String,
    /// The latest if there is none.
    run: Option<usize>,
}

#[derive(Template)]
#[template(path = "inbox/flows/run.html")]
struct Page<'a> {
    frame: Frame,
    found: &'a Found,
    /// Each with the form for its question, unless it is paused.
    waiting: Vec<(&'a Node, Option<Form>)>,
    facts: Option<Facts<'a>>,
    phases: Vec<Phase<'a>>,
    log: &'a [Progress],
    commands: Vec<String>,
    /// Why it can neither run nor resume, although it would be due to.
    obstacle: Option<String>,
}

struct Phase<'a> {
    title: &'a str,
    nodes: Vec<&'a Node>,
    /// Said of one that has no nodes, or is under way.
    remark: &'static str,
}

fn page(inbox: &Inbox, asked: Params) -> Result<String> {
    let found = Found::load(inbox, &asked.repo, &asked.flow)?;
    let flow = &found.flow;
    let numbered = |number: usize| flow.runs.get(number.wrapping_sub(1)).context("there is no such run");
    let run = asked.run.map(numbered).transpose()?.or(flow.run());
    let is_live = Journal::open(&found.repository.location, &flow.name)?.is_live();
    let log = run.map_or(&[][..], |run| &run.log[run.log.len().saturating_sub(LOG_LINES)..]);
    let mut commands = Vec::new();
    if !is_live && flow.run().is_some_and(Run::needs_summary) {
        commands.push(format!("git foreman flow summary {} --retry", flow.name));
    }
    let verb = next_verb(flow).filter(|_| !is_live);
    let refusal = verb.map(|_| obstacle(&found.workspace()?, &flow.name)).transpose()?.flatten();
    commands.extend(verb.filter(|_| refusal.is_none()).map(|verb| format!("git foreman flow {verb} {}", flow.name)));
    let page = Page {
        frame: Frame::new(inbox, "flows"),
        found: &found,
        waiting: waiting(flow).map(|node| (node, node.question.as_ref().map(Form::of))).collect(),
        facts: run.map(|run| Facts::of(flow, run, run.attempts.len())).transpose()?,
        phases: run.map(|run| phases(flow, run)).transpose()?.unwrap_or_default(),
        log,
        commands,
        obstacle: refusal.map(|refusal| error::cause(&refusal)),
    };
    Ok(page.render()?)
}

fn phases<'a>(flow: &'a Flow, run: &'a Run) -> Result<Vec<Phase<'a>>> {
    let phase = |title: &'a String| {
        let was_entered = run.log.iter().any(|line| line.from == Speaker::Phase && line.text == *title);
        let remark = match (was_entered, run.state) {
            (true, RunState::Running | RunState::Waiting) if run.phase.as_ref() == Some(title) => "current",
            (true, _) => "",
            (false, RunState::Running | RunState::Waiting) => "not yet reached",
            (false, _) => "not reached",
        };
        Phase { title, nodes: run.nodes.iter().filter(|node| node.task.phase == *title).collect(), remark }
    };
    Ok(flow.revision(run.opening.revision)?.plan.phases.iter().map(phase).collect())
}

/// How the flow goes on. The page starts no agents: a terminal has the user's environment.
fn next_verb(flow: &Flow) -> Option<&'static str> {
    let state = flow.run().filter(|_| flow.run_is_current()).map(|run| run.state);
    match state {
        _ if flow.is_approved() => Some("run"),
        None | Some(RunState::Running | RunState::Completed) => None,
        Some(_) => Some("resume"),
    }
}

#[derive(Deserialize)]
struct Stopping {
    repo: String,
    flow: String,
    /// The number of the run that the page showed.
    run: String,
}

fn stop(inbox: &Inbox, Stopping { repo, flow, run }: Stopping) -> Result<Done> {
    let was_live = inbox.act(&repo, |service| {
        let found = Found::load(inbox, &repo, &flow)?;
        let latest = found.flow.require_run()?;
        ensure!(latest.number.to_string() == run && !latest.state.is_final(), "that run has ended already");
        halt(&service.workspace, &flow)
    })?;
    Ok(Done::saying(if was_live { "The run has been told to stop." } else { "Stopped the run." }))
}

impl Page<'_> {
    fn card(&self, session: &str) -> String {
        card_link(&self.found.repository.id, session)
    }
}

/// A result's members by name, its texts first, so that a report reads as one. Anything else is one nameless part.
fn parts(result: &Value) -> Vec<(&str, &Value)> {
    let Some(members) = result.as_object().filter(|members| !members.is_empty()) else { return vec![("", result)] };
    let mut parts: Vec<_> = members.iter().map(|(name, value)| (name.as_str(), value)).collect();
    parts.sort_by_key(|(_, value)| !value.is_string());
    parts
}

fn pretty(value: &Value) -> String {
    format!("{value:#}").shown()
}

fn label(field: &Field) -> String {
    format!("{}{}", field.label.shown(), if field.required { "" } else { " (optional)" })
}
