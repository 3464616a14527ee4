//! JSON Schema, for arguments, results and answers. No reference is ever fetched.

use jsonschema::{Draft, ValidationError, Validator, error::ValidationErrorKind};
use serde_json::Value;

use super::{MAX_SOURCE_BYTES, contain::contained};
use crate::text;

const MAX_ERRORS: usize = 20;
const MAX_QUOTED: usize = 60;

/// Every way in which `instance` breaks `schema`, each after the JSON Pointer of its place.
pub fn validate(schema: &Value, instance: &Value) -> Result<(), Vec<String>> {
    let instance = instance.clone();
    let broken = move |validator: Validator| -> Vec<String> {
        validator.iter_errors(&instance).take(MAX_ERRORS).map(|error| describe(&error)).collect()
    };
    let errors = with_validator(schema, broken).map_err(|why| vec![format!("the schema {why}")])?;
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// Whether `schema` can be used. The error completes a sentence about it.
pub fn compiles(schema: &Value) -> Result<(), String> {
    with_validator(schema, drop)
}

fn with_validator<T: Send + 'static>(
    schema: &Value,
    work: impl FnOnce(Validator) -> T + Send + 'static,
) -> Result<T, String> {
    let (bytes, schema) = (schema.to_string().len(), schema.clone());
    if bytes > MAX_SOURCE_BYTES {
        return Err(format!("is larger than {MAX_SOURCE_BYTES} bytes"));
    }
    contained(bytes, move || compile(&schema).map(work))?
}

/// A schema that names no draft may be written for 2020-12 or, as Wave Flow's are, for draft 7.
fn compile(schema: &Value) -> Result<Validator, String> {
    let options = || jsonschema::options().offline().should_validate_formats(false);
    options().build(schema).or_else(|error| {
        let older = schema.get("$schema").is_none().then(|| options().with_draft(Draft::Draft7).build(schema).ok());
        older.flatten().ok_or_else(|| match error.kind() {
            ValidationErrorKind::Referencing(_) => {
                format!("has a reference that does not resolve within it (remote ones are not fetched): {error}")
            }
            _ => format!("is not a valid JSON Schema: {}", describe(&error)),
        })
    })
}

fn describe(error: &ValidationError) -> String {
    let message = error.masked_with(text::clip(&error.instance().to_string(), MAX_QUOTED));
    match error.instance_path().as_str() {
        "" => message.to_string(),
        path => format!("{path}: {message}"),
    }
}
