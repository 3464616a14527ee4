//! A node's question as a form made from its schema, and what a person replies.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    error::problem,
    extras::{
        flow::{
            answers::{self, Reply},
            event::Question,
            journal,
        },
        inbox::{
            Inbox,
            reply::{Done, Routes, action},
        },
    },
    service::Service,
    text,
};

pub fn routes() -> Routes {
    Routes::new().route("/flow-reply", action(reply))
}

pub struct Form {
    /// Stands for the question, so that a reply never reaches a later one.
    pub asked: String,
    pub question: String,
    pub schema: Option<Value>,
    /// One for each member of an object, or else one for the whole answer.
    pub fields: Vec<Field>,
}

pub struct Field {
    pub member: Option<String>,
    pub help: String,
    pub required: bool,
    pub kind: Kind,
}

pub enum Kind {
    /// Values, and their labels. The page sends the position of one.
    Choice(Vec<(Value, String)>),
    Text,
    /// A list of strings, one on each line.
    Lines,
    Number,
    /// JSON if it is that, and otherwise text.
    Any,
}

impl Form {
    pub fn of(question: &Question) -> Self {
        let schema = question.answer_schema.as_ref().unwrap_or(&Value::Null);
        let is_required = |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
        let members = schema["properties"].as_object().into_iter().flatten();
        let mut fields: Vec<_> =
            members.map(|(name, member)| Field::of(Some(name), member, is_required(name))).collect();
        fields.sort_by_key(|field| !field.required);
        let required = fields.iter().filter(|field| field.required).count();
        if fields.is_empty() || schema["required"].as_array().is_some_and(|all| all.len() > required) {
            fields = vec![Field::of(None, schema, true)];
        }
        Self {
            asked: text::short_digest([json!(question).to_string()]),
            question: question.question.clone(),
            schema: question.answer_schema.clone(),
            fields,
        }
    }

    /// The answer that was entered into the inputs `field-0`, `field-1` and so on.
    fn answer(&self, entered: &HashMap<String, String>) -> Result<Value> {
        let mut object = Map::new();
        for (position, field) in self.fields.iter().enumerate() {
            let value = field.read(entered.get(&format!("field-{position}")).map_or("", |typed| typed.trim()));
            match &field.member {
                Some(member) => object.extend(value.map(|value| (member.clone(), value))),
                None => {
                    return value.with_context(
                        || problem!("the answer is empty"; "dismiss the question to leave it for later"),
                    );
                }
            }
        }
        Ok(object.into())
    }
}

impl Field {
    fn of(member: Option<&String>, schema: &Value, required: bool) -> Self {
        let labelled = |value: &Value| (value.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        let kind = match (schema["enum"].as_array(), schema["type"].as_str()) {
            (Some(values), _) => Kind::Choice(values.iter().map(labelled).collect()),
            (_, Some("boolean")) => Kind::Choice(vec![(true.into(), "Yes".into()), (false.into(), "No".into())]),
            (_, Some("string")) => Kind::Text,
            (_, Some("array")) if schema["items"]["type"] == "string" => Kind::Lines,
            (_, Some("number" | "integer")) => Kind::Number,
            _ => Kind::Any,
        };
        let help = schema["description"].as_str().unwrap_or_default().to_owned();
        Self { member: member.cloned(), help, required, kind }
    }

    /// `None` if it was left empty, and that is no value.
    fn read(&self, typed: &str) -> Option<Value> {
        match &self.kind {
            Kind::Text if self.required && self.member.is_some() => Some(typed.into()),
            Kind::Lines if self.required || !typed.is_empty() => {
                Some(typed.lines().map(str::trim).filter(|line| !line.is_empty()).collect())
            }
            _ if typed.is_empty() => None,
            Kind::Choice(choices) => Some(choices.get(typed.parse::<usize>().ok()?)?.0.clone()),
            Kind::Text | Kind::Lines => Some(typed.into()),
            Kind::Number | Kind::Any => Some(serde_json::from_str(typed).unwrap_or_else(|_| typed.into())),
        }
    }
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
    entered: HashMap<String, String>,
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
