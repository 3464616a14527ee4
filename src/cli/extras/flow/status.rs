//! `flow status`: where flows and their nodes stand, and what a person can do next.

use std::thread;

use anyhow::Result;
use serde_json::{Value, json};

use super::{field, watcher};
use crate::{
    cli::{
        Answer,
        output::{self, BOLD, DIM, GREEN, Output, PLAIN, RED, YELLOW, line},
    },
    extras::flow::{
        event::RunState,
        facts::Facts,
        journal::{self, Journal, TICK},
        node::{Node, NodeState},
        state::Flow,
    },
    repo::Location,
    text,
};

#[derive(clap::Args)]
pub struct Status {
    flow: Option<String>,
    /// Print its progress until the run ends or waits [default flow: the latest to change]
    #[arg(long, short)]
    follow: bool,
}

impl Status {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let location = Location::here()?;
        let flows = if self.flow.is_some() { Vec::new() } else { journal::list(&location)? };
        let name = self.flow.or_else(|| flows.first().filter(|_| self.follow).map(|latest| latest.name.clone()));
        let Some(name) = name else { return list(&flows, out) };
        let mut journal = Journal::open(&location, &name)?;
        if self.follow {
            follow(&mut journal)?;
        }
        let flow = journal.view()?;
        if out.json {
            return out.data(&describe(&flow)?);
        }
        if !flow.run_is_current() {
            out.put(line(BOLD, format!("{}: {}", flow.name, flow.standing())).then(DIM, revision(&flow)));
        }
        if flow.run().is_some() {
            print_run(&Facts::latest(&flow)?, out);
        }
        suggest(&flow, out);
        Ok(Answer::Yes)
    }
}

fn follow(journal: &mut Journal) -> Result<()> {
    let (mut number, mut told) = (0, 0);
    loop {
        let is_live = journal.is_live();
        journal.refresh()?;
        if let Some(run) = journal.flow.run() {
            run.log[if run.number == number { told } else { 0 }..].iter().for_each(watcher::print);
            (number, told) = (run.number, run.log.len());
        }
        if !is_live {
            return Ok(());
        }
        thread::sleep(10 * TICK);
    }
}

/// The facts of the latest run, if there is one, with the flow's own.
fn describe(flow: &Flow) -> Result<Value> {
    let mut all = flow.run().map_or(Ok(json!({"nodes": []})), |_| Facts::latest(flow).map(|facts| json!(facts)))?;
    all["flow"] = json!(flow.name);
    all["state"] = flow.run().map_or_else(|| json!(flow.standing()), |run| json!(run.state));
    all["latest_revision"] = json!(flow.revisions.len());
    all["approved"] = json!(flow.is_approved());
    all["worktree"] = json!(flow.live_worktree().map(|worktree| &worktree.path));
    all["phase"] = json!(flow.run().and_then(|run| run.phase.as_ref()));
    all["log"] = json!(flow.run().map_or(&[][..], |run| &run.log));
    Ok(all)
}

fn revision(flow: &Flow) -> String {
    flow.current().map(|revision| format!("  revision {}", revision.number)).unwrap_or_default()
}

fn list(flows: &[Flow], out: &mut Output) -> Result<Answer> {
    if out.json {
        return out.data(&flows.iter().map(describe).collect::<Result<Vec<_>>>()?);
    }
    if flows.is_empty() {
        out.say("There are no flows.");
        out.suggest("git foreman flow templates", "ready-made ones");
        out.suggest("git foreman flow draft TEXT", "have an agent write one");
    }
    let width = flows.iter().map(|flow| flow.name.len()).max().unwrap_or(0);
    for flow in flows {
        let goal = flow.current().map(|revision| text::clip(&revision.plan.goal, 80)).unwrap_or_default();
        let row = line(BOLD, format!("{:width$}", flow.name)).and(format!("  {:<11}", flow.standing()));
        out.put(
            row.then(DIM, format!("{}  {}  ", revision(flow), output::age(flow.updated))).and(goal).within(out.width()),
        );
    }
    Ok(Answer::Yes)
}

pub fn print_run(facts: &Facts, out: &mut Output) {
    let which = format!("  run {}, attempt {}, revision {}", facts.run, facts.attempt, facts.revision);
    out.put(line(BOLD, format!("{}: {}", facts.flow, facts.state)).then(DIM, which));
    field(out, "Cause", facts.cause.unwrap_or_default());
    let width = facts.nodes.iter().map(|node| node.id.len()).max().unwrap_or(0);
    for nodes in facts.nodes.chunk_by(|a, b| a.task.phase == b.task.phase) {
        out.put(line(BOLD, &nodes[0].task.phase));
        nodes.iter().for_each(|node| print_node(node, width, out));
    }
    field(out, "Base", facts.base);
    field(out, "Worktree", facts.worktree.map(|path| path.display().to_string()).unwrap_or_default());
    field(out, "Writers", facts.writers.join(", "));
    if let Some(left) = facts.left {
        field(out, "Changed", left.changed_files.join("\n"));
        field(out, "Left at", left.fingerprint);
    }
    facts.observations.iter().for_each(|later| field(out, "Seen later", later.fingerprint));
}

fn print_node(node: &Node, width: usize, out: &mut Output) {
    let style = match node.state {
        NodeState::Completed => GREEN,
        NodeState::Blocked | NodeState::Paused => YELLOW,
        NodeState::Interrupted => RED,
        NodeState::Queued | NodeState::Running => PLAIN,
    };
    let row = line(PLAIN, format!("  {:width$}  ", node.id)).then(style, format!("{:<11}", node.state));
    let cards = node.sessions.iter().map(|session| format!("  card {session}"));
    let label = node.task.label.iter().map(|label| format!("  {label}"));
    out.put(row.then(DIM, format!("  {:<6}", node.task.cli.to_string())).and(cards.chain(label).collect::<String>()));
    let question = node.question.iter().flat_map(watcher::question_lines);
    let dismissed = node.dismissed.then(|| "(dismissed)".to_owned());
    question.chain(dismissed).chain(node.cause.clone()).for_each(|text| out.say(format!("    {text}")));
}

pub fn suggest(flow: &Flow, out: &mut Output) {
    let mut offer =
        |verb: &str, rest: &str, purpose| out.suggest(format!("git foreman flow {verb} {}{rest}", flow.name), purpose);
    let run = flow.run().filter(|_| flow.run_is_current());
    if flow.run().is_some_and(|run| run.needs_summary()) {
        offer("summary", " --retry", "it is due before the flow goes on");
    }
    if flow.is_approved() {
        return offer("run", "", "");
    }
    let Some(run) = run else {
        return flow.current().into_iter().for_each(|_| offer("approve", "", ""));
    };
    for node in &run.nodes {
        match node.state {
            NodeState::Blocked if node.dismissed => offer("answer", &format!(" {} --reopen", node.id), ""),
            NodeState::Blocked => offer("answer", &format!(" {} JSON", node.id), ""),
            NodeState::Paused => offer("retry", &format!(" {}", node.id), "--fresh begins a new session"),
            _ => {}
        }
    }
    if !matches!(run.state, RunState::Running | RunState::Completed) {
        offer("resume", "", "");
    }
}
