//! The rules for `agent()`'s options, which hold alike for literals in the source and for values at run time.

use serde_json::Value;

use super::{Cli, schema};
use crate::text;

pub const KEYS: [&str; 8] = ["id", "cli", "label", "model", "cwd", "schema", "input", "sandbox"];
pub const WRITER: &str = "workspace-write";
const READER: &str = "read-only";
const MAX_ID: usize = 120;

pub fn unknown(key: &str) -> String {
    format!("agent() has no option `{key}`; its options are {}", KEYS.join(", "))
}

pub fn check(key: &str, value: &Value) -> Result<(), String> {
    let text = value.as_str().unwrap_or_default();
    let is_id_character = |c: char| c.is_ascii_alphanumeric() || "._:/-".contains(c);
    let (is_valid, expected) = match key {
        "id" => (
            (1..=MAX_ID).contains(&text.len()) && text.chars().all(is_id_character),
            "1 to 120 characters of A-Z a-z 0-9 . _ : / -",
        ),
        "cli" => (text.parse::<Cli>().is_ok(), "\"claude\" or \"codex\""),
        "sandbox" => (text == READER || text == WRITER, "\"read-only\" or \"workspace-write\""),
        "label" | "cwd" => (!text.trim().is_empty() && !text.contains('\0'), "a string that is not blank"),
        // It becomes an argument of the agent's command, where it must not read as a flag.
        "model" => {
            (!text.trim().is_empty() && !text.starts_with('-') && !text.contains(char::is_control), "a model's name")
        }
        "input" => (value.is_object(), "an object"),
        "schema" if value.is_object() && value.get("type").is_none_or(|root| root == "object") => {
            return schema::compiles(value).map_err(|why| format!("`schema` {why}"));
        }
        "schema" => (false, "a JSON Schema with `type: \"object\"` at its root"),
        _ => return Err(unknown(key)),
    };
    if is_valid {
        Ok(())
    } else {
        Err(format!("`{key}` must be {expected}, not {}", text::clip(&value.to_string(), 60)))
    }
}
