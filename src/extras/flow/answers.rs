//! A person's replies to a waiting node. A live run acts on them at once, and any other run when it resumes.

use anyhow::{Context, Result};
use serde_json::Value;

use super::{
    Rejected,
    event::{Answer, Event, Step},
    journal::Journal,
    node::{Node, NodeState},
    redact, refusal, script,
};
use crate::{error::problem, repo::Location, secrets, text};

pub enum Reply {
    Answer {
        answer: Value,
        note: Option<String>,
    },
    /// Not an answer: the node waits, and is not asked again.
    Dismiss,
    Reopen,
    /// For a paused node: another turn of its session, or a new attempt.
    Retry {
        fresh: bool,
    },
}

/// What became of a reply.
pub struct Replied {
    /// A run is live, and needs no `resume`.
    pub live: bool,
    /// A secret in it was masked, so the agent will not see that.
    pub redacted: bool,
}

/// Journals a reply to a node. The caller must have checked that it comes from a person.
pub fn reply(location: &Location, name: &str, id: &str, reply: Reply) -> Result<Replied> {
    let (mut journal, mut redacted) = (Journal::open(location, name)?, false);
    journal.update(|flow| {
        let run = flow.require_run()?;
        let ids = || text::some_of(&run.nodes.iter().map(|node| &node.id).collect::<Vec<_>>());
        let node = run.node(id).with_context(|| problem!("the run has no node {id}"; "it has {}", ids()))?;
        let (needed, lacks) = match reply {
            Reply::Retry { .. } => (NodeState::Paused, "is not paused"),
            _ => (NodeState::Blocked, "has no open question"),
        };
        if node.state != needed {
            let hint = format!("`git foreman flow status {name}` shows what waits for you");
            return Err(refusal(format!("node {id} {lacks}: it is {}", node.state), hint));
        }
        let step = match reply {
            Reply::Answer { answer, note } => {
                let user_note = note.as_deref().map(|note| secrets::mask(note).into_owned());
                let masked = Answer { answer: redact::json(&answer), user_note };
                redacted = masked.answer != answer || masked.user_note != note;
                validate(node, &answer)?;
                Step::Answered(masked)
            }
            Reply::Dismiss => Step::Dismissed,
            Reply::Reopen => Step::Reopened,
            Reply::Retry { fresh } => Step::Retried { fresh },
        };
        Ok(Some(Event::Node { id: id.to_owned(), step }))
    })?;
    Ok(Replied { live: journal.is_live(), redacted })
}

fn validate(node: &Node, answer: &Value) -> Result<()> {
    let Some(schema) = node.question.as_ref().and_then(|question| question.answer_schema.as_ref()) else {
        return Ok(());
    };
    script::validate(schema, answer).map_err(|faults| {
        let faults = faults.iter().map(|fault| format!("error: the answer does not fit: {fault}"));
        Rejected(faults.chain([format!("hint: its schema is {schema}")]).collect()).into()
    })
}
