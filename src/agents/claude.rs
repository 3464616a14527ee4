//! Claude Code. A command's exit status shows only in which event reports it, and a background command's in a prompt.

use std::{
    env,
    path::{Path, PathBuf},
};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json, value::RawValue};

use super::{
    Adapter, HookInput, Reply, Source, copilot, cursor,
    payload::{Lossy, command_activity, may_write, part, stated_exit_code, tail},
};
use crate::{
    agents::{Activity, Call, Earlier, Ended, Written},
    model::Ending,
};

pub const ADAPTER: Adapter = Adapter {
    name: "claude-code",
    read,
    write,
    takes_context: |activity| matches!(activity, Activity::Start | Activity::Prompt(_) | Activity::Finished(_)),
    runs_git_hooks: true,
};

/// How much of a background command's output file is read, from its end.
const MAX_OUTPUT: u64 = 256 << 10;

#[derive(Deserialize)]
struct Payload<'a> {
    session_id: Option<String>,
    hook_event_name: String,
    cwd: Option<PathBuf>,
    agent_id: Option<String>,
    prompt: Option<Lossy>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    error: Option<Lossy>,
    is_interrupt: Option<bool>,
    last_assistant_message: Option<Lossy>,
    stop_hook_active: Option<bool>,
    cursor_version: Option<IgnoredAny>,
    conversation_id: Option<IgnoredAny>,
    timestamp: Option<IgnoredAny>,
}

impl Payload<'_> {
    /// Cursor and Copilot run Claude Code's hooks too, with payloads of their own. The environment alone cannot tell:
    /// Claude Code may have been started from either's shell.
    fn other_sender(&self) -> Option<&'static Adapter> {
        if self.cursor_version.is_some() || self.conversation_id.is_some() {
            return Some(&cursor::ADAPTER);
        }
        let like_copilot =
            self.tool_use_id.is_none() && (self.timestamp.is_some() || env::var_os("COPILOT_CLI").is_some());
        (like_copilot && env::var("CLAUDE_CODE_SESSION_ID").ok() != self.session_id).then_some(&copilot::ADAPTER)
    }
}

#[derive(Default, Deserialize)]
struct Input {
    command: Option<Lossy>,
    #[serde(alias = "notebook_path")]
    file_path: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Response {
    stdout: Lossy,
    stderr: Lossy,
    interrupted: bool,
    background_task_id: Option<IgnoredAny>,
    /// Present where a failing status was taken as an answer, as with `grep` finding nothing.
    return_code_interpretation: Option<IgnoredAny>,
    persisted_output_path: Option<PathBuf>,
    original_file: Option<Lossy>,
    #[serde(rename = "type")]
    kind: Option<String>,
}

fn read(json: &str, _: Option<&str>) -> Option<HookInput> {
    let mut payload: Payload = serde_json::from_str(json).ok()?;
    if let Some(sender) = payload.other_sender() {
        return (sender.read)(json, None);
    }
    let activity = match payload.hook_event_name.as_str() {
        "SessionStart" => Activity::Start,
        "UserPromptSubmit" => prompt(payload.prompt.take()?.0),
        "PreToolUse" | "PostToolUse" | "PostToolUseFailure" => tool(&payload)?,
        "Stop" => Activity::TurnEnd {
            message: payload.last_assistant_message.take().unwrap_or_default().0,
            retry: payload.stop_hook_active == Some(true),
        },
        "SessionEnd" => Activity::End,
        _ => return None,
    };
    let source = Source::new(&ADAPTER, payload.session_id?, payload.cwd)?;
    Some(Source { project: env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from), ..source }.tells([activity], false))
}

fn tool(payload: &Payload) -> Option<Activity> {
    let (name, before) = (payload.tool_name.as_deref()?, payload.hook_event_name == "PreToolUse");
    let input = || part::<Input>(payload.tool_input).unwrap_or_default();
    // Programs that imitate these hooks may leave the id out. The input is the same before and after.
    let id = payload.tool_use_id.clone().unwrap_or_else(|| Call::id_from(payload.tool_input.map(RawValue::get)));
    let mut call = Call { id, actor: payload.agent_id.clone(), powershell: name == "PowerShell", ..Call::default() };
    match name {
        "Bash" | "PowerShell" => call.line = input().command?.0,
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => return file(payload, call.id, input().file_path?),
        _ if name.starts_with("mcp__") && may_write(name) => (call.line, call.tool) = (name.to_owned(), true),
        _ => return None,
    }
    Some(command_activity(call, before, || ended(payload)))
}

fn file(payload: &Payload, call: String, path: PathBuf) -> Option<Activity> {
    let response: Response = match payload.hook_event_name.as_str() {
        "PreToolUse" => return Some(Activity::BeforeFile { call, path }),
        "PostToolUse" => part(payload.tool_response).unwrap_or_default(),
        _ => return None,
    };
    let earlier = match response.original_file {
        Some(content) => Earlier::Content(content.0),
        None if response.kind.as_deref() == Some("create") => Earlier::Absent,
        None => Earlier::Unknown,
    };
    Some(Activity::AfterFile { call: Some(call), path, written: Written { earlier, ..Written::default() } })
}

fn ended(payload: &Payload) -> Ended {
    if payload.hook_event_name != "PostToolUseFailure" {
        return succeeded(payload.tool_response);
    }
    failed(payload.error.as_ref().map_or("", |error| &error.0), payload.is_interrupt == Some(true))
}

fn shortened(output: &str) -> bool {
    output.contains(" truncated]")
}

pub fn failed(error: &str, interrupted: bool) -> Ended {
    let (first, output) = error.split_once('\n').unwrap_or((error, ""));
    let code = first.strip_prefix("Exit code ").and_then(|code| code.trim().parse().ok());
    let ending = code.filter(|_| !interrupted).map_or(Ending::Cancelled, Ending::Exit);
    Ended { ending, output: output.to_owned(), cut: shortened(output) }
}

pub fn succeeded(response: Option<&RawValue>) -> Ended {
    let response: Response = part(response).unwrap_or_default();
    let ending = match &response {
        Response { background_task_id: Some(_), .. } => Ending::Background,
        Response { interrupted: true, .. } => Ending::Cancelled,
        Response { return_code_interpretation: Some(_), .. } => Ending::Exit(1),
        _ => Ending::Exit(0),
    };
    let (output, cut) =
        response.persisted_output_path.as_deref().and_then(|file| tail(file, MAX_OUTPUT)).unwrap_or_else(|| {
            let output = [response.stdout.0, response.stderr.0].join("\n").trim_end().to_owned();
            let cut = shortened(&output);
            (output, cut)
        });
    Ended { ending, output, cut }
}

/// The outcome of a background command arrives as a prompt.
pub fn prompt(prompt: String) -> Activity {
    if !prompt.trim_start().starts_with("<task-notification>") {
        return Activity::Prompt(prompt);
    }
    let finished = |notice: &str| {
        let field = |tag: &str| Some(notice.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0);
        let code = field("summary").and_then(stated_exit_code);
        let ending = match field("status")? {
            "completed" => code.map_or(Ending::Unknown, Ending::Exit),
            "failed" => Ending::Exit(code.filter(|&code| code != 0).unwrap_or(1)),
            _ => Ending::Cancelled,
        };
        let (output, cut) = field("output-file").and_then(|file| tail(Path::new(file), MAX_OUTPUT)).unwrap_or_default();
        Some((field("tool-use-id")?.to_owned(), Ended { ending, output, cut }))
    };
    Activity::Finished(prompt.split("<task-notification>").filter_map(finished).collect())
}

pub(super) fn write(activity: &Activity, reply: Reply) -> Value {
    match reply {
        Reply::Context(context) => {
            let event = if matches!(activity, Activity::Start) { "SessionStart" } else { "UserPromptSubmit" };
            json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}})
        }
        Reply::Deny(reason) => json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
        }}),
        Reply::Continue(reason) => json!({"decision": "block", "reason": reason}),
    }
}
