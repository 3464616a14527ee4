//! The difference between two definitions of a tool, written so that nothing in it can hide from a reader.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use crate::{secrets, text};

/// In a finding: how much unchanged text leads up to a change, how long a value can be, and how many are shown.
const LEAD: usize = 60;
const MAX_VALUE: usize = 600;
const MAX_FIELDS: usize = 6;
/// A longer run of spaces can push text out of sight.
const MAX_SPACES: usize = 8;
/// Unicode's tag characters mirror ASCII. Models read them, and screens do not show them.
const TAGS: std::ops::RangeInclusive<char> = '\u{e0020}'..='\u{e007e}';

#[derive(Serialize)]
pub struct Change {
    pub tool: String,
    /// `added`, `removed` or `changed`.
    pub change: &'static str,
    pub fields: Vec<Field>,
    /// The digest of both definitions.
    pub id: String,
}

#[derive(Serialize)]
pub struct Field {
    /// Such as `inputSchema.properties.a.type`.
    pub path: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl Change {
    pub(super) fn between(tool: &str, old: Option<&Value>, new: Option<&Value>) -> Self {
        let [before, after] = [old, new].map(|definition| {
            let mut found = BTreeMap::new();
            definition.into_iter().for_each(|definition| leaves(definition, Vec::new(), &mut found));
            found
        });
        let paths: BTreeSet<_> =
            before.keys().chain(after.keys()).filter(|it| before.get(*it) != after.get(*it)).collect();
        let field = |path: &Vec<&str>| {
            let [old, new] = [&before, &after].map(|side| side.get(path).map(|value| spell(value)));
            // A letter was swapped for one of another script, which may look the same.
            let lookalike = old
                .as_ref()
                .zip(new.as_ref())
                .is_some_and(|(old, new)| old.is_ascii() && old.len() == new.chars().count());
            let shown = |text: String| {
                if lookalike { escape(&text, |c| !c.is_ascii() || text::is_invisible(c)) } else { reveal(&text) }
            };
            Field { path: reveal(&path.join(".")), old: old.map(shown), new: new.map(shown) }
        };
        let mut fields: Vec<Field> = paths.into_iter().filter(|path| **path != ["name"]).map(field).collect();
        fields.sort_by_key(|field| field.path != "description");
        Self {
            tool: reveal(&secrets::mask(tool)),
            change: old.map_or("added", |_| new.map_or("removed", |_| "changed")),
            fields,
            id: text::short_digest([tool, &serde_json::json!([old, new]).to_string()]),
        }
    }

    /// Enough of its id that no server can make another change with the same.
    pub fn short_id(&self) -> &str {
        &self.id[..20]
    }

    /// One paragraph, for a finding.
    pub fn describe(&self, server: &str) -> String {
        let fields = self.fields.iter().filter(|_| self.change != "removed");
        let mut parts: Vec<String> = fields.clone().take(MAX_FIELDS).map(Field::describe).collect();
        parts.extend(fields.count().checked_sub(MAX_FIELDS + 1).map(|more| format!("and {} more", more + 1)));
        let (tool, colon) = (text::clip(&self.tool, 100), if parts.is_empty() { "" } else { ": " });
        format!(
            "MCP server {server} {} its tool {tool}{colon}{} (a person can accept this with `{}`)",
            self.change,
            parts.join("; "),
            super::trust_command(server, [self])
        )
    }
}

impl Field {
    fn describe(&self) -> String {
        let shared = |(old, new): (&String, &String)| old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
        let skipped = self.old.as_ref().zip(self.new.as_ref()).map_or(0, shared).saturating_sub(LEAD);
        let excerpt = |value: &String| {
            let rest: String = value.chars().skip(skipped).collect();
            format!("{}{}", if skipped > 0 { "…" } else { "" }, text::clip(&rest, MAX_VALUE))
        };
        let path = text::clip(&self.path, 100);
        match (self.old.as_ref().map(excerpt), self.new.as_ref().map(excerpt)) {
            (Some(old), Some(new)) => format!("{path} was {old}, and is now {new}"),
            (Some(old), None) => format!("{path} was {old}, and is gone"),
            (None, new) => format!("{path} is now {}", new.unwrap_or_default()),
        }
    }
}

fn leaves<'a>(value: &'a Value, path: Vec<&'a str>, found: &mut BTreeMap<Vec<&'a str>, &'a Value>) {
    match value.as_object().filter(|members| !members.is_empty()) {
        Some(members) => members.iter().for_each(|(name, value)| leaves(value, [&path[..], &[name]].concat(), found)),
        None => found.extend([(path, value)]),
    }
}

fn spell(value: &Value) -> String {
    secrets::mask(&value.as_str().map_or_else(|| value.to_string(), |text| format!("\"{text}\""))).into_owned()
}

/// Text on one line, with what a screen would not show spelled out.
fn reveal(text: &str) -> String {
    escape(text, text::is_invisible)
}

fn escape(text: &str, hides: impl Fn(char) -> bool) -> String {
    let chars: Vec<char> = text.chars().collect();
    let runs = chars.chunk_by(|a, b| (*a, *b) == (' ', ' ') || (TAGS.contains(a) && TAGS.contains(b)));
    let spelled = runs.map(|run| match run[0] {
        ' ' if run.len() > MAX_SPACES => format!("<{} spaces>", run.len()),
        '\n' => "\\n".to_owned(),
        first if TAGS.contains(&first) => {
            let ascii: String = run.iter().map(|&tag| char::from(tag as u8)).collect();
            format!("<U+{:X} hidden text: {ascii}>", first as u32)
        }
        first if hides(first) => format!("<U+{:04X}>", first as u32),
        _ => run.iter().collect(),
    });
    spelled.collect()
}
