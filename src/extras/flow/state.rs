//! The state of a flow, built from its journal: revisions, runs and their attempts.

use std::collections::HashMap;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::{
    event::{Ending, Event, Lead, Opening, RunState, Step, Summary},
    node::Node,
    revision::Revision,
    worktree::{self, Observation, Worktree},
};
use crate::error::problem;

#[derive(Debug, Clone, Default)]
pub struct Flow {
    pub name: String,
    pub updated: Timestamp,
    pub revisions: Vec<Revision>,
    /// The latest revision was abandoned.
    pub dropped: bool,
    /// The id of the latest revision's approval, which is yet to be verified.
    pub(super) approval: Option<String>,
    pub lead: Option<Lead>,
    pub worktree: Option<Worktree>,
    pub runs: Vec<Run>,
    /// A line at which the journal was altered since the latest revision.
    pub altered: Option<usize>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Run {
    /// From 1.
    #[serde(rename = "run")]
    pub number: usize,
    pub state: RunState,
    #[serde(flatten)]
    pub opening: Opening,
    pub phase: Option<String>,
    /// In the order in which the script asked for them.
    pub nodes: Vec<Node>,
    /// The first, and one for each resume.
    #[serde(skip)]
    pub attempts: Vec<Attempt>,
    pub log: Vec<Progress>,
    #[serde(skip)]
    pub(super) stop_requested: bool,
    #[serde(skip)]
    places: HashMap<String, usize>,
}

/// A line for whoever watches a run.
#[derive(Debug, Clone, Serialize)]
pub struct Progress {
    pub at: Timestamp,
    pub from: Speaker,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    Phase,
    Script,
    Runner,
}

#[derive(Debug, Clone, Default)]
pub struct Attempt {
    pub ending: Option<Ending>,
    /// The nodes as it left them.
    pub nodes: Vec<Node>,
    pub summary: Option<Summary>,
    /// Why the last try at a summary failed.
    pub summary_error: Option<String>,
    pub observations: Vec<Observation>,
}

impl Flow {
    /// The managed worktree, unless someone has deleted it.
    pub fn live_worktree(&self) -> Option<&Worktree> {
        self.worktree.as_ref().filter(|worktree| worktree.path.join(".git").exists())
    }

    /// The latest run's work tree as it is now. A worktree's changes count from its base, since revisions share it.
    pub(super) fn observe(&self) -> Result<Observation> {
        let opening = &self.require_run()?.opening;
        match self.worktree.as_ref().filter(|_| opening.managed) {
            Some(worktree) => worktree.observe(),
            None => Observation::of(&worktree::open(&opening.root)?, opening.found.files),
        }
    }

    /// The revision that can be approved.
    pub fn current(&self) -> Option<&Revision> {
        self.revisions.last().filter(|_| !self.dropped)
    }

    pub fn require_current(&self) -> Result<&Revision> {
        let name = &self.name;
        self.current().ok_or_else(|| {
            super::refusal(
                format!("flow {name} has no source"),
                format!("give it one with `git foreman flow add FILE --flow {name}`, or with `flow draft`"),
            )
        })
    }

    pub fn revision(&self, number: usize) -> Result<&Revision> {
        self.revisions.get(number.wrapping_sub(1)).with_context(
            || problem!("flow {} has no revision {number}", self.name; "its latest is {}", self.revisions.len()),
        )
    }

    pub fn run(&self) -> Option<&Run> {
        self.runs.last()
    }

    pub fn require_run(&self) -> Result<&Run> {
        let name = &self.name;
        self.run().ok_or_else(|| {
            super::refusal(
                format!("flow {name} has not run yet"),
                format!("approve it, then `git foreman flow run {name}`"),
            )
        })
    }

    /// Whether the latest run belongs to the current revision.
    pub fn run_is_current(&self) -> bool {
        self.run().zip(self.current()).is_some_and(|(run, revision)| run.opening.revision == revision.number)
    }

    /// Whether the current revision has an approval that no run has used. Only starting a run verifies it.
    pub fn is_approved(&self) -> bool {
        self.approval.as_ref().is_some_and(|id| self.runs.iter().all(|run| run.opening.approval != *id))
    }

    /// Whether the current revision has never been approved.
    pub fn awaits_approval(&self) -> bool {
        self.current().is_some() && self.approval.is_none()
    }

    /// In a word: the state of its run, or what it lacks for one.
    pub fn standing(&self) -> String {
        match self.run() {
            Some(run) if run.state == RunState::Running => run.state.to_string(),
            _ if self.is_approved() => "approved".to_owned(),
            Some(run) if self.run_is_current() => run.state.to_string(),
            _ if self.current().is_some() => "unapproved".to_owned(),
            _ => "drafting".to_owned(),
        }
    }

    pub(super) fn apply(&mut self, at: Timestamp, event: Event) {
        self.updated = at;
        match event {
            Event::Start { .. } => {}
            Event::Revised(revision) => {
                self.revisions.push(*revision);
                (self.dropped, self.approval, self.altered) = (false, None, None);
            }
            Event::Dropped => (self.dropped, self.approval) = (true, None),
            Event::Lead(lead) => self.lead = Some(lead),
            Event::Approved { id } => self.approval = Some(id),
            Event::Worktree(worktree) => self.worktree = worktree,
            Event::Began(opening) => self.runs.push(Run::new(self.runs.len() + 1, opening)),
            event => {
                let Some(run) = self.runs.last_mut() else { return };
                let told = run.apply(event);
                run.log.extend(told.map(|(from, text)| Progress { at, from, text }));
            }
        }
    }
}

impl Run {
    fn new(number: usize, opening: Opening) -> Self {
        Self {
            number,
            state: RunState::Running,
            opening,
            phase: None,
            nodes: Vec::new(),
            attempts: vec![Attempt::default()],
            log: Vec::new(),
            stop_requested: false,
            places: HashMap::new(),
        }
    }

    pub fn node(&self, id: &str) -> Option<&Node> {
        self.places.get(id).map(|&place| &self.nodes[place])
    }

    /// The latest attempt.
    pub fn attempt(&self) -> &Attempt {
        self.attempts.last().expect("a run begins with an attempt")
    }

    /// What the script returned, or else null.
    pub fn result(&self) -> &Value {
        self.attempt().ending.as_ref().map_or(&Value::Null, |ending| &ending.result)
    }

    pub fn needs_summary(&self) -> bool {
        self.state.is_final() && self.attempt().summary.is_none()
    }

    fn apply(&mut self, event: Event) -> Option<(Speaker, String)> {
        let attempt = self.attempts.last_mut()?;
        match event {
            Event::Resumed => {
                self.attempts.push(Attempt::default());
                (self.state, self.stop_requested) = (RunState::Running, false);
            }
            Event::Phase { title } => {
                self.phase = Some(title.clone());
                return Some((Speaker::Phase, title));
            }
            Event::Log { text } => return Some((Speaker::Script, text)),
            Event::Node { id, step } => return self.step(id, step).map(|told| (Speaker::Runner, told)),
            Event::StopRequested => self.stop_requested = true,
            Event::Ended(ending) => {
                self.state = ending.state;
                if ending.state.is_final() {
                    self.nodes.iter_mut().for_each(Node::interrupt);
                }
                (attempt.ending, attempt.nodes) = (Some(ending), self.nodes.clone());
            }
            Event::Observed(observation) => attempt.observations.push(observation),
            Event::Summarized(summary) => (attempt.summary, attempt.summary_error) = (Some(summary), None),
            Event::SummaryFailed { cause } => attempt.summary_error = Some(cause),
            _ => {}
        }
        None
    }

    fn step(&mut self, id: String, step: Step) -> Option<String> {
        if let (Step::Requested(task), None) = (&step, self.node(&id)) {
            self.places.insert(id.clone(), self.nodes.len());
            self.nodes.push(Node::new(id.clone(), task.clone()));
        }
        let node = &mut self.nodes[*self.places.get(&id)?];
        if matches!(step, Step::Completed { .. }) {
            node.completion = self.log.len();
        }
        node.take(step).map(|told| format!("{id} {told}"))
    }
}
