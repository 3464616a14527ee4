//! One `agent()` call, whose options must show which node it starts and whether that may write.

use oxc::ast::ast::{Argument, CallExpression, Expression, ObjectProperty};
use serde_json::Value;

use super::literal;
use crate::extras::flow::script::{CallSite, NodeId, diagnostic::Findings, options};

pub fn check(call: &CallExpression, line: usize, findings: &mut Findings) -> Option<CallSite> {
    let arguments: Option<Vec<_>> = call.arguments.iter().map(Argument::as_expression).collect();
    let Some([_, written]) = arguments.as_deref() else {
        findings.error(call, "agent() takes a prompt and its options, as in agent(\"…\", { id: \"review\" })");
        return None;
    };
    let Expression::ObjectExpression(object) = written.get_inner_expression() else {
        findings.error(*written, "agent()'s options must be an object literal, written in the call");
        return None;
    };
    let mut flaws = Vec::new();
    let properties = literal::properties(object, &mut flaws);
    for (span, what) in &flaws {
        findings.error(span, format!("agent()'s options cannot hold {what}; write each as `key: value`"));
    }
    properties.iter().for_each(|(key, property)| check_option(key, property, findings));

    let option = |name: &str| properties.iter().find(|(key, _)| key == name).map(|(_, property)| *property);
    let text = |name: &str| option(name).and_then(|property| known(&property.value)?.as_str().map(str::to_owned));
    let Some(id) = option("id") else {
        if flaws.is_empty() {
            findings.error(&**object, "agent()'s options need an `id` that is unique in the run");
        }
        return None;
    };
    let site = CallSite {
        id: literal::string(&id.value),
        cli: text("cli").and_then(|name| name.parse().ok()),
        computes_cli: option("cli").is_some() && text("cli").is_none(),
        writes: text("sandbox").is_some_and(|mode| mode == options::WRITER),
        line,
    };
    match &site.id {
        NodeId::Computed if site.writes && !id.shorthand => {
            let rule = "a writer's `id` must be a literal or begin with one, as in \"fix-\" + n";
            findings.error(&id.value, format!("{rule}, so that the user can approve who writes"));
        }
        NodeId::Prefix(prefix) => {
            options::check("id", &prefix.as_str().into()).unwrap_or_else(|why| findings.error(&id.value, why));
        }
        _ => {}
    }
    Some(site)
}

fn check_option(key: &str, property: &ObjectProperty, findings: &mut Findings) {
    if !options::KEYS.contains(&key) {
        return findings.error(property, options::unknown(key));
    }
    if property.shorthand && matches!(key, "id" | "sandbox") {
        return findings.error(property, format!("`{key}` cannot be shorthand; write `{key}: …`"));
    }
    match known(&property.value).map(|value| options::check(key, &value)) {
        None if key == "sandbox" => {
            findings.error(&property.value, "`sandbox` must be the literal \"read-only\" or \"workspace-write\"");
        }
        Some(Err(why)) if matches!(key, "id" | "cli" | "schema" | "sandbox") => findings.error(&property.value, why),
        Some(Err(why)) => findings.warn(&property.value, format!("{why}; the run ends if it gets here")),
        None | Some(Ok(())) => {}
    }
}

/// An option's value, if the source shows all of it.
fn known(expression: &Expression) -> Option<Value> {
    match literal::string(expression) {
        NodeId::Literal(text) => Some(text.into()),
        _ => literal::json(expression).ok(),
    }
}
