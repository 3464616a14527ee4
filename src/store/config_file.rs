//! `config.json` as a whole: all its values, and edits that keep its comments.

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObjectProp, CstRootNode};
use serde_json::{Map, Value, json};
use similar::{DiffOp, DiffTag};

use super::{config::Config, home::Home, preferences::Preferences};
use crate::{cache, error::problem, repo::resolved};

/// Every setting, defaults included.
pub fn values(home: &Home) -> Result<Map<String, Value>> {
    let parts = [json!(Config::load(home)?), json!(Preferences::load(home)?)];
    Ok(parts.iter().filter_map(Value::as_object).flat_map(Map::clone).collect())
}

/// Sets keys, or with `None` returns them to their defaults: all of them, or none.
pub fn change<'a>(home: &Home, changes: impl IntoIterator<Item = (&'a str, Option<Value>)>) -> Result<()> {
    let file = Config::path(home);
    let broken =
        || problem!("{} is not a JSON object", file.display(); "correct the file, or delete it to get the defaults");
    let root = CstRootNode::parse(&Config::source(home)?, &Default::default()).with_context(broken)?;
    let object = root.object_value_or_create().with_context(broken)?;
    for (key, value) in changes {
        let mut properties = object.properties().into_iter();
        let existing =
            properties.find(|property| property.decoded_name().is_some_and(|name| name.eq_ignore_ascii_case(key)));
        match (existing, value) {
            (Some(property), Some(value)) => set(&property, value),
            (Some(property), None) => property.remove(),
            (None, Some(value)) => drop(object.append(key, input(value))),
            (None, None) => {}
        }
    }
    let source = root.to_string();
    Config::parse(&source).and(Preferences::parse(&source)).context("nothing was changed")?;
    home.folder("")?;
    Ok(cache::replace(&resolved(&file), source.as_bytes())?)
}

/// Changes only the parts of a list or object that differ, so that the comments on the others stay.
fn set(property: &CstObjectProp, value: Value) {
    match (property.array_value(), property.object_value(), value) {
        (Some(list), _, Value::Array(values)) => set_elements(&list, values),
        (_, Some(object), Value::Object(mut values)) => {
            for inner in object.properties() {
                match inner.decoded_name().and_then(|name| values.remove(&name)) {
                    Some(value) => set(&inner, value),
                    None => inner.remove(),
                }
            }
            values.into_iter().for_each(|(key, value)| drop(object.append(&key, input(value))));
        }
        (_, _, value) => property.set_value(input(value)),
    }
}

fn set_elements(list: &CstArray, values: Vec<Value>) {
    let spelled = |element: &CstNode| element.to_serde_value().unwrap_or_default().to_string();
    let old: Vec<String> = list.elements().iter().map(spelled).collect();
    let new: Vec<String> = values.iter().map(Value::to_string).collect();
    let elements = list.elements();
    let edits = similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new);
    for (_, removed, added) in edits.iter().map(DiffOp::as_tag_tuple).filter(|edit| edit.0 != DiffTag::Equal) {
        elements[removed].iter().cloned().for_each(CstNode::remove);
        added.for_each(|index| drop(list.insert(index, input(values[index].clone()))));
    }
}

fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(values) => CstInputValue::Array(values.into_iter().map(input).collect()),
        Value::Object(map) => CstInputValue::Object(map.into_iter().map(|(key, value)| (key, input(value))).collect()),
    }
}
