//! Factory's Droid, as its documentation describes it. The final message is only in the transcript.

use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    Activity, Agent, Ended, HookInput, Hooks, Installed, Obstacle, Subscription, UserFolder,
    payload::{stated_exit_code, string, tail},
    standard::{self, Payload, Tools},
    transcript::{row_with, text_of},
};
use crate::model::Ending;

pub const AGENT: Agent = Agent {
    name: "droid",
    title: "Droid",
    adapter: standard::adapter("droid", read, |json| TOOLS.can_read(json)),
    resume: Some("droid --resume"),
    programs: &["droid"],
    traces: &[".factory"],
    user: UserFolder { variable: None, default: ".factory", below: "" },
    hooks: Hooks::Settings { events: EVENTS, entry: standard::entry_for_any_shell, versioned: false },
    project_hooks: ".factory/settings.json",
    other_hook_files: &[".factory/hooks.json"],
    obstacle,
    settings_files: &[".factory/settings*.json", ".factory/hooks.json", ".factory/mcp.json"],
    settings_folders: &[".factory/hooks"],
    accounts: &["factory-droid[bot]"],
    ..Agent::DEFAULTS
};

const EVENTS: &[Subscription] = &[
    ("SessionStart", None),
    ("UserPromptSubmit", None),
    ("PreToolUse", None),
    ("PostToolUse", None),
    ("Stop", None),
    ("SessionEnd", None),
];
const TOOLS: Tools = Tools {
    shells: &["Execute"],
    editors: &["Create", "Edit", "MultiEdit"],
    patchers: &["ApplyPatch"],
    ended,
    ..Tools::DEFAULTS
};

fn obstacle(hooks: &Installed) -> Option<Obstacle> {
    let own = std::fs::read_to_string(hooks.file.with_file_name("hooks.json")).ok()?;
    let fix = "copy the entries for git-foreman from settings.json into hooks.json";
    (!own.contains(super::OURS)).then(|| Obstacle::silent("it reads hooks.json in place of settings.json", fix))
}

fn read(json: &str, _: Option<&str>) -> Option<HookInput> {
    let payload: Payload = serde_json::from_str(json).ok()?;
    let mut activities = payload.activities(&TOOLS)?;
    if let [Activity::TurnEnd { message, .. }] = &mut activities[..] {
        *message = payload.transcript_path.as_deref().and_then(final_message).unwrap_or_default();
    }
    Some(payload.sender(&AGENT.adapter)?.reports_once(activities))
}

fn ended(payload: &Payload) -> Ended {
    let text = string(payload.tool_response);
    let (output, last) = text.trim_end().rsplit_once('\n').unwrap_or(("", &text));
    match stated_exit_code(last).filter(|_| last.starts_with("[Process")) {
        Some(code) => Ended::new(Ending::Exit(code), output),
        None if payload.input().in_background => Ended::new(Ending::Background, ""),
        None => Ended::new(Ending::Unknown, &text),
    }
}

fn final_message(transcript: &Path) -> Option<String> {
    #[derive(Deserialize)]
    struct Row {
        message: Message,
    }
    #[derive(Deserialize)]
    struct Message {
        role: String,
        content: Box<RawValue>,
    }
    let rows = tail(transcript, 1 << 20)?.0;
    let Row { message } = rows.lines().rev().find_map(|row| row_with(row, "\"message\""))?;
    text_of(Some(&message.content), "\n\n").filter(|_| message.role == "assistant")
}
