//! What a person replies to a node that waits for them.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::form::Form;
use crate::{
    extras::{
        flow::{
            answers::{self, Reply},
            journal,
        },
        inbox::{
            Inbox,
            reply::{Done, Routes, action},
        },
    },
    service::Service,
};

pub fn routes() -> Routes {
    Routes::new().route("/flow-reply", action(reply))
}

#[derive(Deserialize)]
struct Sent {
    repo: String,
    flow: String,
    node: String,
    /// A form that is sent by the keyboard names none.
    #[serde(default)]
    verb: Verb,
    #[serde(default)]
    asked: String,
    #[serde(default)]
    note: String,
    #[serde(flatten)]
    entered: HashMap<String, Value>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Verb {
    #[default]
    Answer,
    Dismiss,
    Reopen,
    Retry,
    Fresh,
}

fn reply(inbox: &Inbox, sent: Sent) -> Result<Done> {
    inbox.act(&sent.repo, |Service { workspace, .. }| {
        let (location, name) = (&workspace.repo.location, &sent.flow);
        let flow = journal::load(location, name)?;
        let question = flow.run().and_then(|run| run.node(&sent.node)?.question.as_ref());
        let form = question.map(Form::of).filter(|form| form.asked == sent.asked);
        let is_retry = matches!(sent.verb, Verb::Retry | Verb::Fresh);
        ensure!(is_retry || form.is_some(), "that question is no longer open");
        let (reply, done) = match (sent.verb, form) {
            (Verb::Answer, Some(form)) => {
                let note = Some(sent.note.trim().to_owned()).filter(|note| !note.is_empty());
                (Reply::Answer { answer: form.answer(&sent.entered)?, note }, "Answered.")
            }
            (Verb::Dismiss, _) => (Reply::Dismiss, "Dismissed. The node waits until you reopen its question."),
            (Verb::Reopen, _) => (Reply::Reopen, "Reopened."),
            (verb, _) => (Reply::Retry { fresh: matches!(verb, Verb::Fresh) }, "It will be tried again."),
        };
        let replied = answers::reply(location, name, &sent.node, reply)?;
        let mut message = done.to_owned();
        if !replied.live && !matches!(sent.verb, Verb::Dismiss | Verb::Reopen) {
            message += &format!(" The run goes on with `git foreman flow resume {name}`.");
        }
        if replied.redacted {
            message += " A secret in the answer was masked, so the agent will not see it.";
        }
        Ok(Done { warning: replied.redacted, ..Done::saying(message) })
    })
}
