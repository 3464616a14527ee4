//! Claude Code. It runs a hook once however many of its settings name it, so ours are simply added.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Driver, Launch, SERVER, StreamEvent, TurnSetup, strings, text_at};
use crate::{error::problem, repo::slashed};

pub struct Claude;

impl Driver for Claude {
    fn usage(&self) -> (&'static [&'static str], &'static [&'static str]) {
        (&["--help"], &["--mcp-config", "--permission-prompts", "--permission-mode", "--session-id"])
    }

    fn arguments(&self, launch: &Launch, setup: &TurnSetup) -> Result<Vec<String>> {
        let saved = |name: &str, content: &Value| {
            let file = setup.scratch.join(name);
            fs::write(&file, content.to_string()).map(|()| file.to_string_lossy().into_owned())
        };
        // Unless they are always loaded, the model has to search for the tools.
        let servers =
            json!({"mcpServers": {SERVER: {"command": setup.program, "args": launch.server, "alwaysLoad": true}}});
        let mut arguments = Vec::from(strings(["-p", "--output-format", "stream-json", "--verbose"]));
        arguments.extend(strings(["--mcp-config", &saved("mcp.json", &servers)?]));
        arguments.extend(strings(["--settings", &saved("settings.json", &setup.hooks)?, "--allowedTools"]));
        arguments.extend(launch.tools.iter().map(|tool| format!("mcp__{SERVER}__{tool}")));
        // `--add-dir` would let a writer edit them.
        for folder in launch.skills.iter().filter_map(|skill| skill.path.parent()) {
            let folder = slashed(folder);
            ensure!(
                !folder.contains(['(', ')', '[', ']', '*', '?']),
                problem!(
                    "Claude Code cannot be allowed to read the skill in {folder}";
                    "keep skills under a path without brackets"
                )
            );
            arguments.push(format!("Read(//{}/**)", rule_path(&folder)));
        }
        let mode = if launch.writes { "acceptEdits" } else { "dontAsk" };
        arguments.extend(strings(["--permission-prompts", "none", "--permission-mode", mode]));
        arguments.extend(launch.model.into_iter().flat_map(|model| strings(["--model", model])));
        arguments.extend(strings(launch.resume.map_or(["--session-id", setup.new_session], |id| ["--resume", id])));
        Ok(arguments)
    }

    fn parse_event(&self, event: &Value) -> Option<StreamEvent> {
        Some(match (event["type"].as_str()?, event["subtype"].as_str()) {
            ("system", Some("compact_boundary")) => StreamEvent::Compacted,
            ("system", Some("init" | "hook_started")) => StreamEvent::Session(text_at(event, "/session_id")?),
            ("assistant" | "user", _) => StreamEvent::Activity,
            ("result", kind) if event["is_error"] == true => {
                let cause = text_at(event, "/result").or_else(|| text_at(event, "/errors/0"));
                StreamEvent::Failed(cause.unwrap_or_else(|| kind.unwrap_or("error").to_owned()))
            }
            ("result", _) => StreamEvent::Said(text_at(event, "/result")?),
            _ => return None,
        })
    }
}

/// An absolute path as a permission rule has it after `//`, where `C:/Users` is `c/Users`.
fn rule_path(path: &str) -> String {
    match path.split_once(":/").filter(|_| cfg!(windows)) {
        Some((drive, rest)) => format!("{}/{rest}", drive.to_lowercase()),
        None => path.trim_start_matches('/').to_owned(),
    }
}
