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

/// Masks one field. Only its name shows that a value is a password, but the script computes with these values. So it
/// is masked only if the pair of name and value would be reported as a secret in code.
fn field(name: &str, value: &Value) -> Value {
    let masked = json(value);
    let reported =
        || secrets::added("data.json", b"", json!({name: masked}).to_string().as_bytes(), &Allowlist::default());
    if masked.is_string() && masked == *value && !reported().is_empty() { "REDACTED".into() } else { masked }
}
