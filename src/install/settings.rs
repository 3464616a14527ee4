//! Our entries in an agent's JSON settings, whose comments and formatting stay as they are.

use anyhow::{Context, Result};
use jsonc_parser::{
    ParseOptions,
    cst::{CstInputValue, CstNode, CstRootNode},
    json,
};

use crate::agents::{Entry, OURS, Subscription, shells};

/// In seconds. The hook's own limit is lower, so that it can still mark a gap.
const TIMEOUT: u32 = 60;

/// `settings` with an entry of ours for each event. The arguments are those of [`crate::agents::Hooks::Settings`].
pub fn add_to(
    settings: &str,
    adapter: &str,
    events: &[Subscription],
    entry: fn(Entry) -> CstInputValue,
    versioned: bool,
) -> Result<String> {
    let command = shells::for_posix(adapter);
    let (bom, root) = parse(settings)?;
    let top = root.object_value_or_create().context("it is not a JSON object")?;
    if versioned && top.get("version").is_none() {
        top.append("version", json!(1));
    }
    let hooks = top.object_value_or_create("hooks").context("its `hooks` is not an object")?;
    for &(event, matcher) in events {
        let groups =
            hooks.array_value_or_create(event).with_context(|| format!("its `hooks.{event}` is not a list"))?;
        let wanted = entry(Entry { event, matcher, command: command.clone(), timeout: TIMEOUT });
        // An entry that is there stays as it is, unless it cannot run on this system.
        let needs_any_shell = cfg!(windows) && shells::suits_any(&format!("{wanted:?}"));
        let outdated = |group: &CstNode| needs_any_shell && !shells::suits_any(&group.to_string());
        groups.elements().into_iter().filter(outdated).for_each(prune);
        if !groups.elements().iter().any(is_ours) {
            groups.ensure_multiline();
            groups.append(wanted);
        }
    }
    Ok(format!("{bom}{root}"))
}

pub fn parse(settings: &str) -> Result<(&str, CstRootNode)> {
    let json = settings.trim_start_matches('\u{feff}');
    // No agent reads these, so hooks in such a file would never run.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..Default::default()
    };
    let root = CstRootNode::parse(json, &options).context("it is not valid JSON");
    Ok((&settings[..settings.len() - json.len()], root?))
}

fn is_ours(node: &CstNode) -> bool {
    node.to_serde_value().is_some_and(|value| value.to_string().contains(OURS))
}

/// Takes out our hooks, and whatever held nothing else.
pub fn remove_from(settings: &str) -> Result<Option<String>> {
    if !settings.contains(OURS) {
        return Ok(Some(settings.to_owned()));
    }
    let (bom, root) = parse(settings)?;
    if let Some(hooks) = root.object_value().and_then(|top| top.get("hooks")) {
        prune(hooks.into());
    }
    let is_bare = |rest: &str| matches!(&*rest.split_whitespace().collect::<String>(), "{}" | r#"{"version":1}"#);
    Ok(Some(format!("{bom}{root}")).filter(|rest| !is_bare(rest)))
}

/// Removes our hooks at or below `node`, and `node` itself if it held no other.
fn prune(node: CstNode) {
    fn commands(value: &serde_json::Value) -> Vec<String> {
        match value {
            serde_json::Value::Object(hook) if hook.contains_key("type") || hook.contains_key("command") => {
                vec![value.to_string()]
            }
            serde_json::Value::Object(map) => map.values().flat_map(commands).collect(),
            serde_json::Value::Array(list) => list.iter().flat_map(commands).collect(),
            _ => Vec::new(),
        }
    }
    let value = node.as_object_prop().map_or(Some(node.clone()), |property| property.value());
    let Some(value) = value.filter(is_ours) else { return };
    if value.to_serde_value().is_some_and(|value| commands(&value).iter().all(|command| command.contains(OURS))) {
        node.remove();
    } else {
        value.children_exclude_trivia_and_tokens().into_iter().for_each(prune);
    }
}
