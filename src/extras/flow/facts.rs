//! The facts of one attempt of a run: the part of its summary that no agent wrote.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Value;

use super::{
    event::{RunState, Summary},
    node::Node,
    state::{Flow, Run},
    worktree::Observation,
};
use crate::{error::problem, model::Oid, text};

#[derive(Serialize)]
pub struct Facts<'a> {
    pub flow: &'a str,
    pub revision: usize,
    pub run: usize,
    pub attempt: usize,
    pub state: RunState,
    pub cause: Option<&'a str>,
    pub result: &'a Value,
    pub nodes: &'a [Node],
    /// The sessions of every attempt of every node.
    pub cards: Vec<&'a str>,
    pub base: Oid,
    pub worktree: Option<&'a Path>,
    pub writers: Vec<&'a str>,
    /// The work tree as the attempt left it.
    #[serde(flatten)]
    pub left: Option<&'a Observation>,
    pub observations: &'a [Observation],
    pub summary: Option<&'a Summary>,
    pub summary_error: Option<&'a str>,
}

impl<'a> Facts<'a> {
    pub fn of(flow: &'a Flow, run: &'a Run, number: usize) -> Result<Self> {
        let attempt = run.attempts.get(number.wrapping_sub(1)).with_context(|| {
            problem!(
                "run {} has no attempt {number}", run.number;
                "it has {}", text::count(run.attempts.len(), "attempt")
            )
        })?;
        let ending = attempt.ending.as_ref();
        let nodes = if number == run.attempts.len() { &run.nodes } else { &attempt.nodes };
        Ok(Self {
            flow: &flow.name,
            revision: run.opening.revision,
            run: run.number,
            attempt: number,
            state: ending.map_or(RunState::Running, |ending| ending.state),
            cause: ending.and_then(|ending| ending.cause.as_deref()),
            result: ending.map_or(&Value::Null, |ending| &ending.result),
            nodes,
            cards: nodes.iter().flat_map(|node| &node.sessions).map(String::as_str).collect(),
            base: run.opening.base,
            worktree: run.opening.managed.then_some(&run.opening.root),
            writers: nodes
                .iter()
                .filter(|node| node.task.writes && node.attempt > 0)
                .map(|node| node.id.as_str())
                .collect(),
            left: ending.and_then(|ending| ending.left.as_ref()),
            observations: &attempt.observations,
            summary: attempt.summary.as_ref(),
            summary_error: attempt.summary_error.as_deref(),
        })
    }

    /// Of the latest attempt of the latest run.
    pub fn latest(flow: &'a Flow) -> Result<Self> {
        let run = flow.require_run()?;
        Self::of(flow, run, run.attempts.len())
    }
}
