//! A node's two tools. They write to the flow's journal before they answer, so an accepted result survives a crash.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    event::{Event, Question, Step},
    journal::Journal,
    node::{Node, NodeState},
    redact, script,
    server::Tools,
    state::Flow,
};
use crate::{secrets, text};

pub const NAMES: [&str; 2] = ["complete", "block"];

pub struct NodeTools {
    pub journal: Journal,
    /// Only this turn's agent was given it. The journal has its digest.
    pub token: String,
}

#[derive(Deserialize)]
struct Completion {
    summary: String,
    result: Value,
}

/// The key under which the journal knows a turn.
pub fn key(token: &str) -> String {
    text::digest(token.as_bytes())
}

fn node<'a>(flow: &'a Flow, token: &str) -> Result<&'a Node> {
    let (mut nodes, key) = (flow.run().into_iter().flat_map(|run| &run.nodes), key(token));
    nodes.find(|node| node.turn.as_ref().is_some_and(|turn| turn.key == key)).context("This turn is over. Stop here.")
}

impl Tools for NodeTools {
    fn list(&mut self) -> Result<Value> {
        self.journal.refresh()?;
        let result = node(&self.journal.flow, &self.token)?.task.schema.clone().unwrap_or(json!({"type": "object"}));
        let mut input = json!({
            "type": "object",
            "properties": {
                "summary": {"type": "string", "description": "What you did and found, in a few sentences"},
                "result": result,
            },
            "required": ["summary", "result"],
        });
        // References count from the root of a schema, which is now the tool's.
        for place in ["$defs", "definitions"].into_iter().filter(|place| result.get(place).is_some()) {
            input[place] = result[place].clone();
        }
        Ok(json!([
            {
                "name": "complete",
                "description": "Deliver the result of your task. Call it once, when the work is done, and then end your turn.",
                "inputSchema": input,
            },
            {
                "name": "block",
                "description": "Ask the user a question that you cannot go on without, and then end your turn.",
                "inputSchema": {
                    "type": "object",
                    "properties": {
                        "question": {"type": "string", "description": "All that the user needs to know to decide"},
                        "answerSchema": {"type": "object", "description": "A JSON Schema that the answer must fit"},
                    },
                    "required": ["question"],
                },
            },
        ]))
    }

    fn call(&mut self, name: &str, arguments: Value) -> Result<String> {
        let (step, reply): (fn(&Node, Value) -> Result<Step>, _) = match name {
            "complete" => (complete, "The result is accepted. End your turn now."),
            "block" => (block, "The user has been asked. End your turn now: the answer will be your next message."),
            _ => bail!("There is no tool {name}."),
        };
        self.journal.update(|flow| {
            let node = node(flow, &self.token)?;
            match node.state {
                NodeState::Running => Ok(Some(Event::Node { id: node.id.clone(), step: step(node, arguments)? })),
                NodeState::Blocked | NodeState::Queued => {
                    bail!("Your question is still open. End your turn, and wait for the answer.")
                }
                NodeState::Completed => bail!("Your result was already accepted. End your turn now."),
                NodeState::Paused | NodeState::Interrupted => bail!("The run has ended. Stop here."),
            }
        })?;
        Ok(reply.to_owned())
    }
}

fn complete(node: &Node, arguments: Value) -> Result<Step> {
    let Completion { summary, result } = serde_json::from_value(arguments).context("The arguments are invalid")?;
    ensure!(!summary.trim().is_empty(), "`summary` is empty. Say what you did, and call `complete` again.");
    check_result(node, &result)
        .map_err(|faults| anyhow!("The result is invalid: {faults}. Correct it, and call `complete` again."))?;
    let result = redact::json(&result);
    check_result(node, &result)
        .ok()
        .context("The result holds a secret. Leave that out, and call `complete` again.")?;
    Ok(Step::Completed { summary: secrets::mask(&summary).into_owned(), result })
}

pub fn check_result(node: &Node, result: &Value) -> Result<(), String> {
    if !result.is_object() {
        return Err("`result` must be a JSON object".to_owned());
    }
    node.task
        .schema
        .as_ref()
        .map_or(Ok(()), |schema| script::validate(schema, result))
        .map_err(|faults| faults.join("; "))
}

fn block(_: &Node, arguments: Value) -> Result<Step> {
    let Question { question, answer_schema } =
        serde_json::from_value(arguments).context("The arguments are invalid")?;
    ensure!(!question.trim().is_empty(), "`question` is empty.");
    let answer_schema = answer_schema.as_ref().map(redact::json);
    if let Some(schema) = &answer_schema {
        script::compiles(schema).map_err(|fault| anyhow!("`answerSchema` {fault}"))?;
    }
    Ok(Step::Blocked(Question { question: secrets::mask(&question).into_owned(), answer_schema }))
}
