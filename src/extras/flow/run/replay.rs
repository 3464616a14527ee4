//! Handing a resumed script the results that its nodes have already delivered.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Setup;
use crate::{
    extras::flow::{
        node::Node,
        node_tools::check_result,
        script::{self, Host, Request, Stop},
        state::Run,
    },
    text,
};

/// A node's id, with its result or why its call throws.
pub type Settled = (String, Result<Value, String>);

/// The result is validated again, since another process wrote it.
pub fn settled(node: &Node) -> Settled {
    let outcome = match &node.result {
        Some(result) => check_result(node, result).map(|()| result.clone()),
        None => Err(node.cause.clone().unwrap_or_default()),
    };
    (node.id.clone(), outcome)
}

/// The digest of a call's prompt and options.
pub fn request_hash(request: &Request) -> String {
    let Request { id, prompt, cli, label, model, cwd, schema, input, writes, .. } = request;
    text::digest(json!([id, prompt, cli, label, model, cwd, schema, input, writes]).to_string().as_bytes())
}

/// Saved results that the script has asked for again. They go out in the order in which they first came.
#[derive(Default)]
pub struct Saved(BTreeMap<usize, Settled>);

impl Saved {
    /// Whether the node has completed before. It is an error if it was then asked for something else.
    pub fn recall(&mut self, run: &Run, request: &Request) -> Result<bool, String> {
        let Some(node) = run.node(&request.id).filter(|node| node.result.is_some()) else {
            return Ok(false);
        };
        if node.task.request != request_hash(request) {
            return Err(format!("the script now gives the completed node {} another prompt or other options", node.id));
        }
        self.0.insert(node.completion, settled(node));
        Ok(true)
    }

    pub fn next(&mut self) -> Option<Settled> {
        self.0.pop_first().map(|(_, settled)| settled)
    }
}

/// Replays the script on its saved results, starting and journaling nothing. Returns why the run cannot resume, if so.
pub fn divergence(run: &Run, setup: &Setup) -> Option<String> {
    let mut dry_run = DryRun { run, saved: Saved::default(), divergence: None };
    script::run(&setup.program, &setup.plan.args, setup.plan.limits, &mut dry_run);
    dry_run.divergence
}

struct DryRun<'a> {
    run: &'a Run,
    saved: Saved,
    divergence: Option<String>,
}

impl Host for DryRun<'_> {
    fn phase(&mut self, _: &str) -> Result<(), Stop> {
        Ok(())
    }

    fn log(&mut self, _: &str) -> Result<(), Stop> {
        Ok(())
    }

    fn start(&mut self, request: Request) -> Result<(), Stop> {
        self.divergence = self.saved.recall(self.run, &request).err();
        if self.divergence.is_some() { Err(Stop::Halt) } else { Ok(()) }
    }

    fn next(&mut self) -> Result<Settled, Stop> {
        self.saved.next().ok_or(Stop::Halt)
    }
}
