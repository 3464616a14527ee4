//! Masking the secrets in JSON, so that it stays JSON of the same shape.

use serde_json::{Value, json};

use crate::secrets::{self, Allowlist};

pub fn json(value: &Value) -> Value {
    match value {
        Value::String(text) => secrets::mask(text).into(),
        Value::Array(items) => items.iter().map(json).collect(),
        Value::Object(fields) => fields.iter().map(|(name, value)| (secrets::mask(name), field(name, value))).collect(),
        _ => value.clone(),
    }
}

/// A password shows only by the name of its field. The script computes with these values, so that name alone is not
/// enough: the pair must be one that would be reported in code.
fn field(name: &str, value: &Value) -> Value {
    let masked = json(value);
    let reported =
        || secrets::added("data.json", b"", json!({name: masked}).to_string().as_bytes(), &Allowlist::default());
    if masked.is_string() && masked == *value && !reported().is_empty() { "REDACTED".into() } else { masked }
}
