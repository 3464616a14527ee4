//! `meta`, the literal in which a module describes itself.

use std::collections::HashSet;

use oxc::{
    ast::ast::Expression,
    span::{GetSpan, Span},
};
use serde_json::Value;

use super::literal;
use crate::extras::flow::script::{Meta, diagnostic::Findings, schema};

const KEYS: [&str; 5] = ["name", "description", "phases", "inputSchema", "exampleArgs"];

#[derive(Default)]
pub struct Declared {
    pub meta: Option<Meta>,
    /// Known even if other fields are wrong, so that `phase()` calls are checked in the same pass.
    pub phases: Option<Vec<String>>,
}

pub fn check(expression: &Expression, findings: &mut Findings) -> Declared {
    let Expression::ObjectExpression(object) = expression.get_inner_expression() else {
        findings.error(expression, "`meta` must be a plain object literal");
        return Declared::default();
    };
    let (mut flaws, mut entries) = (Vec::new(), Vec::new());
    for (key, property) in literal::properties(object, &mut flaws) {
        if !KEYS.contains(&key.as_str()) {
            findings.warn(property, format!("`meta.{key}` is ignored; the keys are {}", KEYS.join(", ")));
        }
        let value = literal::json(&property.value).map_err(|found| flaws.extend(found)).ok();
        entries.push((key, property.value.span(), value));
    }
    for (span, what) in flaws {
        findings.error(&span, format!("`meta` must be a plain literal, and cannot hold {what}"));
    }

    let mut fields = Fields { whole: object.span, entries, findings };
    let name = fields.required("name", name);
    let description = fields.required("description", description);
    let phases = fields.required("phases", phases);
    let input_schema = fields.required("inputSchema", input_schema);
    let example_args = fields.example_args(input_schema.as_ref());
    let meta = name.zip(description).zip(phases.clone().zip(input_schema)).map(
        |((name, description), (phases, input_schema))| Meta { name, description, phases, input_schema, example_args },
    );
    Declared { meta, phases }
}

/// Completes a sentence about a field.
type Read<T> = Result<T, String>;

struct Fields<'f> {
    whole: Span,
    /// A value that is no literal has been reported already.
    entries: Vec<(String, Span, Option<Value>)>,
    findings: &'f mut Findings,
}

impl Fields<'_> {
    fn find(&self, key: &str) -> Option<(Span, Option<Value>)> {
        self.entries.iter().find(|entry| entry.0 == key).map(|(_, span, value)| (*span, value.clone()))
    }

    /// A missing field is read as `null`, so that the message says what it should be.
    fn required<T>(&mut self, key: &str, read: fn(Value) -> Read<T>) -> Option<T> {
        let (span, value, lack) = match self.find(key) {
            Some((span, value)) => (span, value?, ""),
            None => (self.whole, Value::Null, "is missing; it "),
        };
        read(value).map_err(|why| self.findings.error(&span, format!("`meta.{key}` {lack}{why}"))).ok()
    }

    fn example_args(&mut self, input_schema: Option<&Value>) -> Option<Value> {
        let (span, example) = self.find("exampleArgs")?;
        let example = example?;
        if !example.is_object() {
            self.findings.error(&span, "`meta.exampleArgs` must be an object");
        } else if let Err(errors) = schema::validate(input_schema?, &example) {
            self.findings.warn(&span, format!("`meta.exampleArgs` breaks `inputSchema`: {}", errors.join("; ")));
        }
        Some(example)
    }
}

fn name(value: Value) -> Read<String> {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    let is_name = |name: &&str| name.starts_with(|c: char| c.is_ascii_lowercase()) && name.split('-').all(is_word);
    let name = value.as_str().filter(is_name).map(str::to_owned);
    name.ok_or_else(|| "must be lower-case words joined by hyphens (kebab-case), such as \"doc-drift\"".to_owned())
}

fn description(value: Value) -> Read<String> {
    let is_line = |text: &&str| !text.trim().is_empty() && !text.contains(['\n', '\r', '\u{2028}', '\u{2029}']);
    value.as_str().filter(is_line).map(str::to_owned).ok_or_else(|| "must be one line that is not blank".to_owned())
}

fn phases(value: Value) -> Read<Vec<String>> {
    let title =
        |phase: &Value| Some(phase.as_object().filter(|only| only.len() == 1)?.get("title")?.as_str()?.to_owned());
    let titles: Option<Vec<String>> = value.as_array().and_then(|phases| phases.iter().map(title).collect());
    let titles = titles.filter(|titles| !titles.is_empty()).ok_or("must be a non-empty list of `{ title: \"…\" }`")?;
    if titles.iter().any(|title| title.trim().is_empty()) {
        return Err("has a blank title".to_owned());
    }
    let mut seen = HashSet::new();
    match titles.iter().find(|&title| !seen.insert(title)) {
        Some(title) => Err(format!("has the title {title:?} twice; titles must be distinct")),
        None => Ok(titles),
    }
}

fn input_schema(value: Value) -> Read<Value> {
    if value["type"] != "object" {
        return Err("must be a JSON Schema with `type: \"object\"`".to_owned());
    }
    schema::compiles(&value).map(|()| value)
}
