//! Copilot in VS Code. It loads the hooks of Copilot CLI and Claude Code, sends them payloads in the standard shape,
//! and has tools of its own.

use serde_json::{Value, json};

use super::{
    Activity, Adapter, Ended, HookInput, Reply, copilot,
    payload::{stated_exit_code, string},
    standard::{self, Payload, Tools},
};
use crate::model::Ending;

/// Its sessions are Copilot's on cards.
const ADAPTER: Adapter = Adapter { write, ..standard::adapter("copilot", read, is_readable) };

const TOOLS: Tools = Tools {
    shells: &["run_in_terminal"],
    editors: &["create_file", "replace_string_in_file", "insert_edit_into_file", "edit_notebook_file"],
    patchers: &["apply_patch"],
    ended,
    ..Tools::DEFAULTS
};

/// Copilot CLI gives calls no ids, and names no event but a notification in what it sends to its own hooks.
pub fn is_sender(json: &str, through_copilots_hooks: bool) -> bool {
    serde_json::from_str::<Payload>(json).is_ok_and(|payload| {
        let transcript = payload.transcript_path.unwrap_or_default().to_string_lossy().to_lowercase();
        through_copilots_hooks && payload.hook_event_name != "Notification"
            || payload.tool_use_id.is_some()
            || transcript.contains("copilot-chat")
    })
}

pub fn is_readable(json: &str) -> bool {
    TOOLS.can_read(json)
}

pub fn read(json: &str, _: Option<&str>) -> Option<HookInput> {
    let payload: Payload = serde_json::from_str(json).ok()?;
    let mut activities = payload.activities(&TOOLS)?;
    if let [Activity::TurnEnd { message, .. }] = &mut activities[..] {
        let said = payload.transcript_path.as_deref().and_then(|file| copilot::final_message(file, None));
        *message = said.unwrap_or_default();
    }
    Some(payload.sender(&ADAPTER)?.reports_once(activities))
}

/// Only a failure's status is stated. A command that outlives its call names the terminal in which it goes on.
fn ended(payload: &Payload) -> Ended {
    let text = string(payload.tool_response);
    let stated = text.lines().rfind(|line| line.starts_with("Command exited with code "));
    let runs_on = ["terminal with ID=", "terminal ID ", "to the background"].iter().any(|sign| text.contains(sign));
    let ending = match stated.and_then(stated_exit_code) {
        _ if runs_on || payload.input().in_background => Ending::Background,
        code => code.filter(|&code| code != 0).map_or(Ending::Unknown, Ending::Exit),
    };
    Ended { cut: text.contains("TRUNCATED"), ..Ended::new(ending, &text) }
}

fn write(activity: &Activity, reply: Reply) -> Value {
    match reply {
        Reply::Continue(reason) => {
            json!({"hookSpecificOutput": {"hookEventName": "Stop", "decision": "block", "reason": reason}})
        }
        reply => standard::write(activity, reply),
    }
}
