//! The driver for Codex. Codex runs a hook only if given its hash, so we pass our hooks' hashes, for this process only.
//! That trusts no hook of the project. If the user has installed ours too, the adapter drops the duplicates.

use std::fs;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::{Driver, Launch, SERVER, StreamEvent, TurnSetup, strings, text_at};
use crate::{backfill, paths, text};

/// The file under which Codex lists what comes from `-c`.
const FLAGS_FILE: &str = if cfg!(windows) { r"C:\<session-flags>\config.toml" } else { "/<session-flags>/config.toml" };
/// The variables that our server needs. Codex passes on few by itself.
const VARIABLES: [&str; 3] = ["FOREMAN_HOME", "XDG_CONFIG_HOME", "APPDATA"];

pub struct Codex;

impl Driver for Codex {
    fn usage(&self) -> (&'static [&'static str], &'static [&'static str]) {
        // `-c` is deprecated. Once it is gone, this fails.
        (&["exec", "-c", "features.hooks=true", "--help"], &["--json", "--sandbox"])
    }

    fn arguments(&self, launch: &Launch, setup: &TurnSetup) -> Result<Vec<String>> {
        let sandbox = if launch.writes { "workspace-write" } else { "read-only" };
        let mut arguments =
            Vec::from(strings(["exec", "--json", "--sandbox", sandbox, "--cd", &launch.dir.to_string_lossy()]));
        let server = [
            ("command", json!(setup.program)),
            ("args", json!(launch.server)),
            ("env_vars", json!(VARIABLES)),
            ("required", json!(true)),
            // Nobody is there to approve a call, and the model should not have to search for the tools.
            ("default_tools_approval_mode", json!("approve")),
            ("omit_tools_from", json!(["deferred"])),
        ];
        let settings = server.iter().map(|(key, value)| format!("mcp_servers.{SERVER}.{key}={}", toml(value)));
        for setting in settings.chain([format!("hooks={}", toml(&with_trust(&setup.hooks["hooks"])))]) {
            arguments.extend(["-c".to_owned(), setting]);
        }
        arguments.extend(launch.model.into_iter().flat_map(|model| strings(["--model", model])));
        arguments.extend(launch.resume.into_iter().flat_map(|id| strings(["resume", id])));
        arguments.push("-".to_owned());
        Ok(arguments)
    }

    fn parse_event(&self, event: &Value) -> Option<StreamEvent> {
        Some(match (event["type"].as_str()?, event["item"]["type"].as_str()) {
            ("thread.started", _) => StreamEvent::Session(text_at(event, "/thread_id")?),
            ("turn.failed", _) => StreamEvent::Failed(text_at(event, "/error/message").unwrap_or_default()),
            ("item.completed", Some("agent_message")) => StreamEvent::Said(text_at(event, "/item/text")?),
            (_, Some(kind)) if kind != "error" => StreamEvent::Activity,
            _ => return None,
        })
    }

    fn was_compacted(&self, session: &str) -> bool {
        backfill::codex_transcript(session).and_then(|file| fs::read(file).ok()).is_some_and(|rows| {
            let rows = text::decode(&rows);
            rows.rfind(r#""type":"compacted""#) > rows.rfind(r#""type":"task_started""#)
        })
    }
}

/// Hooks by event, with the `state` that lets each run. A hash is that of the hook's JSON with its keys in order.
fn with_trust(hooks: &Value) -> Value {
    let mut state = Map::new();
    for (event, groups) in hooks.as_object().into_iter().flatten() {
        let (event, hook) = (paths::words(event).join("_"), &groups[0]["hooks"][0]);
        let hook = json!({"async": false, "command": hook["command"], "timeout": hook["timeout"], "type": "command"});
        let hash = text::digest(json!({"event_name": event, "hooks": [hook]}).to_string().as_bytes());
        state.insert(format!("{FLAGS_FILE}:{event}:0:0"), json!({"trusted_hash": format!("sha256:{hash}")}));
    }
    let mut hooks = hooks.clone();
    hooks["state"] = state.into();
    hooks
}

/// A value as inline TOML, which differs from JSON only in its tables.
fn toml(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(toml).collect::<Vec<_>>().join(",")),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, value)| format!("{}={}", json!(key), toml(value)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(","))
        }
        _ => value.to_string(),
    }
}
