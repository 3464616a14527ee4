//! The rules that a running script must keep. Breaking one ends the run.

use std::collections::HashSet;

use serde_json::Value;

use super::{Limits, Request};
use crate::{
    extras::flow::script::{NodeId, Program, options},
    text,
};

pub struct Contract<'p> {
    phases: &'p [String],
    write_set: Vec<NodeId>,
    limits: Limits,
    phase: Option<String>,
    phase_calls: usize,
    ids: HashSet<String>,
}

impl<'p> Contract<'p> {
    pub fn new(program: &'p Program, limits: Limits) -> Self {
        let (phases, write_set) = (program.meta.phases.as_slice(), program.write_set());
        Self { phases, write_set, limits, phase: None, phase_calls: 0, ids: HashSet::new() }
    }

    pub fn enter(&mut self, title: &str) -> Result<(), String> {
        if !self.phases.iter().any(|declared| declared == title) {
            return Err(undeclared_phase(title, self.phases));
        }
        self.phase_calls += 1;
        within(self.phase_calls, self.limits.phases, "phase()")?;
        self.phase = Some(title.to_owned());
        Ok(())
    }

    /// The node that an `agent()` call asks for.
    pub fn admit(&mut self, prompt: String, given: Value) -> Result<Request, String> {
        if prompt.trim().is_empty() {
            return Err("agent()'s prompt is empty".to_owned());
        }
        options::check("id", &given["id"])?;
        given.as_object().into_iter().flatten().try_for_each(|(key, value)| options::check(key, value))?;
        let text = |key: &str| given[key].as_str().map(str::to_owned);
        let request = Request {
            id: text("id").unwrap_or_default(),
            prompt,
            phase: self.phase.clone().ok_or("agent() was called before any phase(); enter a phase first")?,
            cli: text("cli").and_then(|name| name.parse().ok()),
            label: text("label"),
            model: text("model"),
            cwd: text("cwd"),
            schema: given.get("schema").cloned(),
            input: given.get("input").cloned(),
            writes: given["sandbox"] == options::WRITER,
        };
        let id = &request.id;
        if request.writes && !self.write_set.iter().any(|approved| approved.matches(id)) {
            return Err(format!("the writer {id:?} is outside the approved write set"));
        }
        if !self.ids.insert(id.clone()) {
            return Err(format!("the id {id:?} is repeated; each agent() call in a run needs a unique one"));
        }
        within(self.ids.len(), self.limits.agents, "agent()")?;
        Ok(request)
    }
}

fn within(calls: usize, limit: Option<usize>, function: &str) -> Result<(), String> {
    match limit {
        Some(limit) if calls > limit => Err(format!("the limit of {limit} {function} calls in a run is exceeded")),
        _ => Ok(()),
    }
}

pub fn undeclared_phase(title: &str, declared: &[String]) -> String {
    format!("the phase {title:?} is not declared in `meta.phases`, which has {}", text::some_of(declared))
}
