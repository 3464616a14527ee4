//! A node's question as a form made from its schema, and the answer that was entered into it.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use crate::{
    error::problem,
    extras::flow::{event::Question, script},
    text,
};

pub struct Form {
    /// Stands for the question, so that a reply never reaches a later one.
    pub asked: String,
    pub question: String,
    pub schema: Option<Value>,
    /// One for each member of an object, or else one for the whole answer.
    pub fields: Vec<Field>,
}

pub struct Field {
    member: Option<String>,
    pub label: String,
    pub help: String,
    pub required: bool,
    pub kind: Kind,
    schema: Value,
}

/// Values, and their labels.
type Choices = Vec<(Value, String)>;

pub enum Kind {
    /// The page sends the position of one.
    Choice(Choices),
    /// A list of any of them. The page sends whether each is ticked.
    Several(Choices),
    Text,
    /// A list of strings, one on each line.
    Lines,
    Number,
    /// Text as it was typed if the schema takes that, and otherwise JSON.
    Any,
}

impl Form {
    pub fn of(question: &Question) -> Self {
        let root = question.answer_schema.as_ref().unwrap_or(&Value::Null);
        let schema = &resolved(root, root);
        let is_required = |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
        let members = schema["properties"].as_object().into_iter().flatten();
        let mut fields: Vec<_> =
            members.map(|(name, member)| Field::of(Some(name), member, root, is_required(name))).collect();
        fields.sort_by_key(|field| !field.required);
        let required = fields.iter().filter(|field| field.required).count();
        if fields.is_empty() || schema["required"].as_array().is_some_and(|all| all.len() > required) {
            fields = vec![Field::of(None, schema, root, true)];
        }
        Self {
            asked: text::short_digest([json!(question).to_string()]),
            question: question.question.clone(),
            schema: question.answer_schema.clone(),
            fields,
        }
    }

    /// The answer that was entered into the inputs `field-0`, `field-1` and so on.
    pub fn answer(&self, entered: &HashMap<String, Value>) -> Result<Value> {
        let mut object = Map::new();
        for (position, field) in self.fields.iter().enumerate() {
            let value = field.read(&format!("field-{position}"), entered);
            let empty = || problem!("`{}` is empty", field.label; "fill it in, or dismiss the question for now");
            let Some(member) = &field.member else { return value.with_context(empty) };
            ensure!(value.is_some() || !field.required, empty());
            object.extend(value.map(|value| (member.clone(), value)));
        }
        Ok(object.into())
    }
}

impl Field {
    fn of(member: Option<&String>, schema: &Value, root: &Value, required: bool) -> Self {
        let schema = resolved(schema, root);
        let items = resolved(&schema["items"], root);
        let kind = match (choices(&schema), schema["type"].as_str()) {
            (Some(choices), _) => Kind::Choice(choices),
            (_, Some("boolean")) => Kind::Choice(vec![(true.into(), "Yes".into()), (false.into(), "No".into())]),
            (_, Some("string")) => Kind::Text,
            (_, Some("number" | "integer")) => Kind::Number,
            (_, Some("array")) => match choices(&items) {
                Some(choices) => Kind::Several(choices),
                None if items["type"] == "string" => Kind::Lines,
                None => Kind::Any,
            },
            _ => Kind::Any,
        };
        let label = schema["title"].as_str().or(member.map(String::as_str)).unwrap_or("Answer").to_owned();
        let help = schema["description"].as_str().unwrap_or_default().to_owned();
        Self { member: member.cloned(), label, help, required, kind, schema }
    }

    /// The schema's default, as it would be typed.
    pub fn default_text(&self) -> String {
        match (&self.kind, self.schema.get("default")) {
            (Kind::Lines, Some(Value::Array(lines))) => lines.iter().map(spelled).collect::<Vec<_>>().join("\n"),
            (_, default) => default.filter(|default| !default.is_null()).map(spelled).unwrap_or_default(),
        }
    }

    /// Whether the schema's default is, or holds, this choice.
    pub fn is_default(&self, choice: &Value) -> bool {
        let default = self.schema.get("default");
        default == Some(choice) || default.and_then(Value::as_array).is_some_and(|all| all.contains(choice))
    }

    /// Whether it cannot be left blank. A list may be, if its schema says that it can be empty.
    pub fn needs_input(&self) -> bool {
        self.required && self.schema["minItems"] != 0 && self.schema["default"] != json!([])
    }

    /// `None` if it was left empty, and that is no value.
    fn read(&self, name: &str, entered: &HashMap<String, Value>) -> Option<Value> {
        let typed = entered.get(name).and_then(Value::as_str).unwrap_or_default().trim();
        match &self.kind {
            Kind::Several(choices) => {
                let is_ticked = |index: &usize| entered.get(&format!("{name}-{index}")) == Some(&Value::Bool(true));
                let ticked: Vec<Value> =
                    (0..choices.len()).filter(is_ticked).map(|index| choices[index].0.clone()).collect();
                (self.required || !ticked.is_empty()).then(|| ticked.into())
            }
            Kind::Lines if !typed.is_empty() || (self.required && !self.needs_input()) => {
                Some(typed.lines().map(str::trim).filter(|line| !line.is_empty()).collect())
            }
            _ if typed.is_empty() => None,
            Kind::Choice(choices) => Some(choices.get(typed.parse::<usize>().ok()?)?.0.clone()),
            Kind::Any if self.takes_as_text(typed) => Some(typed.into()),
            Kind::Text | Kind::Lines => Some(typed.into()),
            Kind::Number | Kind::Any => Some(serde_json::from_str(typed).unwrap_or_else(|_| typed.into())),
        }
    }

    fn takes_as_text(&self, typed: &str) -> bool {
        // A schema with members and no type would take any text, though it means an object.
        let means_object = self.schema.get("properties").is_some() || self.schema.get("required").is_some();
        !means_object && (self.schema.is_null() || script::validate(&self.schema, &typed.into()).is_ok())
    }
}

/// A schema with the members of the one that its `$ref` points to, within `root`.
fn resolved(schema: &Value, root: &Value) -> Value {
    let target = schema["$ref"].as_str().and_then(|pointer| root.pointer(pointer.strip_prefix('#')?)?.as_object());
    let (Some(target), Some(own)) = (target, schema.as_object()) else { return schema.clone() };
    target.clone().into_iter().chain(own.clone().into_iter().filter(|(name, _)| name != "$ref")).collect()
}

/// The values that a schema allows, if it lists them: in `enum`, or as alternatives that are each a `const`.
fn choices(schema: &Value) -> Option<Choices> {
    let labelled =
        |value: &Value, title: &Value| (value.clone(), title.as_str().map_or_else(|| spelled(value), str::to_owned));
    if let Some(values) = schema["enum"].as_array() {
        return Some(
            values.iter().enumerate().map(|(index, value)| labelled(value, &schema["enumNames"][index])).collect(),
        );
    }
    let alternatives = schema["oneOf"].as_array().or(schema["anyOf"].as_array())?;
    alternatives.iter().map(|alternative| Some(labelled(alternative.get("const")?, &alternative["title"]))).collect()
}

fn spelled(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
