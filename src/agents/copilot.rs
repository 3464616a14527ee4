//! Copilot CLI, through its own hooks or Claude Code's, which get the same fields in snake case. Its own payloads
//! name no event, calls have no ids, and the final message is only in the transcript.

use std::{
    env,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use jiff::Timestamp;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json, value::RawValue};

use super::{
    Adapter, HookInput, Reply, Source, at_start_or_prompt,
    payload::{
        Lossy, command_activity, file_activities, may_write, part, patched_files, stated_exit_code, tail, tool_ended,
        unquoted,
    },
};
use crate::{
    agents::{Activity, Call, Ended},
    model::Ending,
};

pub const ADAPTER: Adapter =
    Adapter { name: "copilot", read, write, takes_context: at_start_or_prompt, runs_git_hooks: true };

/// The final message reaches the transcript about 0.1 s after the stop hook starts.
const POLL: Duration = Duration::from_millis(25);
const POLLS: usize = 80;
const TRANSCRIPT_END: u64 = 1 << 20;

#[derive(Deserialize)]
struct Wrapped<'a> {
    hook: String,
    #[serde(borrow)]
    payload: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload<'a> {
    #[serde(alias = "session_id")]
    session_id: String,
    #[serde(alias = "hook_event_name")]
    hook_name: Option<String>,
    cwd: Option<PathBuf>,
    #[serde(alias = "parent_agent_id")]
    parent_agent_id: Option<String>,
    prompt: Option<Lossy>,
    #[serde(alias = "tool_name")]
    tool_name: Option<String>,
    #[serde(borrow, alias = "tool_input")]
    tool_args: Option<&'a RawValue>,
    #[serde(alias = "tool_result")]
    tool_result: Option<ToolResult>,
    error: Option<IgnoredAny>,
    message: Option<Lossy>,
    #[serde(alias = "transcript_path")]
    transcript_path: Option<PathBuf>,
    #[serde(rename = "stop_hook_active")]
    retry: Option<bool>,
    #[serde(borrow)]
    timestamp: Option<&'a RawValue>,
    agent_name: Option<IgnoredAny>,
    source: Option<IgnoredAny>,
    stop_reason: Option<IgnoredAny>,
    reason: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolResult {
    #[serde(alias = "result_type")]
    result_type: Option<String>,
    #[serde(default, alias = "text_result_for_llm")]
    text_result_for_llm: Lossy,
}

#[derive(Default, Deserialize)]
struct Input {
    command: Option<Lossy>,
    path: Option<PathBuf>,
    #[serde(alias = "input")]
    patch: Option<Lossy>,
}

/// A line of the transcript.
#[derive(Deserialize)]
struct Row {
    #[serde(rename = "type")]
    kind: String,
    timestamp: Option<Timestamp>,
    data: RowData,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RowData {
    content: Lossy,
    tool_requests: Vec<IgnoredAny>,
    hook_type: String,
}

impl Row {
    fn moves_turn(&self) -> bool {
        match self.kind.as_str() {
            "hook.end" => self.data.hook_type == "agentStop",
            "user.message" | "assistant.turn_start" | "assistant.message" | "tool.execution_complete" => true,
            _ => false,
        }
    }
}

impl Payload<'_> {
    /// Its own hooks are given milliseconds, and Claude Code's a date.
    fn sent(&self) -> Option<Timestamp> {
        part(self.timestamp).or_else(|| Timestamp::from_millisecond(part(self.timestamp)?).ok())
    }

    /// The event, by the fields that only it has.
    fn inferred_event(&self) -> Option<&'static str> {
        Some(match self {
            Self { agent_name: Some(_), .. } => return None,
            Self { tool_name: Some(_), tool_result: None, error: None, .. } => "preToolUse",
            Self { tool_name: Some(_), .. } => "postToolUse",
            Self { prompt: Some(_), .. } => "userPromptSubmitted",
            Self { stop_reason: Some(_), .. } => "agentStop",
            Self { source: Some(_), .. } => "sessionStart",
            Self { reason: Some(_), .. } => "sessionEnd",
            _ => return None,
        })
    }
}

fn read(json: &str, event: Option<&str>) -> Option<HookInput> {
    let wrapped = serde_json::from_str::<Wrapped>(json).ok();
    let payload: Payload = serde_json::from_str(wrapped.as_ref().map_or(json, |line| line.payload.get())).ok()?;
    let named = event.or(wrapped.as_ref().map(|line| line.hook.as_str())).or(payload.hook_name.as_deref());
    let event = named.or_else(|| payload.inferred_event())?.to_lowercase();
    let mut source = Source::new(&ADAPTER, payload.session_id.clone(), payload.cwd.clone())?;
    source.project = env::var_os("COPILOT_PROJECT_DIR").map(PathBuf::from);
    if let Some(parent) = payload.parent_agent_id.as_ref().filter(|parent| **parent != source.session) {
        source.descends_from(parent);
    }
    let actor = source.climb();
    let activities = match event.as_str() {
        "pretooluse" => tool(&payload, &source, actor, true)?,
        "posttooluse" | "posttoolusefailure" => tool(&payload, &source, actor, false)?,
        "notification" => vec![finished(&source, &payload.session_id, &payload.message?.0, "")?],
        _ if actor.is_some() => return None,
        "sessionstart" => vec![Activity::Start],
        "userpromptsubmitted" | "userpromptsubmit" => vec![Activity::Prompt(payload.prompt?.0)],
        "agentstop" | "stop" => vec![Activity::TurnEnd {
            message: payload
                .transcript_path
                .as_deref()
                .and_then(|file| final_message(file, payload.sent()))
                .unwrap_or_default(),
            retry: payload.retry == Some(true),
        }],
        "sessionend" => vec![Activity::End],
        _ => return None,
    };
    Some(source.tells_once(activities))
}

fn tool(payload: &Payload, source: &Source, actor: Option<String>, before: bool) -> Option<Vec<Activity>> {
    let (name, args) = (payload.tool_name.as_deref()?, unquoted(payload.tool_args));
    let input: Input = serde_json::from_str(&args).unwrap_or_default();
    let result = payload.tool_result.as_ref();
    let (output, notice) = split_notice(result.map_or("", |result| &result.text_result_for_llm.0));
    let outcome = result.and_then(|result| result.result_type.as_deref()).unwrap_or("success");
    let failed = payload.error.is_some() || outcome != "success";
    if matches!(outcome, "denied" | "rejected") {
        return None;
    }
    let call = |line: String| Call { id: Call::id_from([&payload.session_id, &line]), line, actor, ..Call::default() };
    let file_id = || Call::id_from([&payload.session_id, &args]);
    Some(match name.to_lowercase().as_str() {
        shell @ ("bash" | "powershell") => {
            let call = Call { powershell: shell == "powershell", ..call(input.command?.0) };
            let ending = match (stated_exit_code(notice), shell_id(notice)) {
                (Some(code), _) => Ending::Exit(code),
                _ if failed => Ending::Cancelled,
                (None, Some(_)) => Ending::Background,
                (None, None) => Ending::Unknown,
            };
            // Runs of one line share an id, so the end of an earlier one must not be taken for this one's.
            let mut memory = source.memory();
            memory.awaited.retain(|_, awaited| *awaited != call.id);
            let shell = shell_id(notice).filter(|_| ending == Ending::Background);
            memory.awaited.extend(shell.map(|shell| (format!("{} {shell}", payload.session_id), call.id.clone())));
            vec![command_activity(call, before, || Ended::new(ending, output))]
        }
        "read_bash" | "read_powershell" => vec![finished(source, &payload.session_id, notice, output)?],
        _ if input.command.is_some_and(|command| command.0 == "view") => return None,
        "create" | "write" | "edit" | "str_replace_editor" | "apply_patch" if !failed => {
            let patch = || patched_files(input.patch.as_ref().map_or(&args, |patch| &patch.0));
            file_activities(&file_id(), input.path.clone().map_or_else(patch, |path| vec![path]), before)
        }
        // A server's tool is named `server-tool`.
        _ if may_write(name.rsplit_once('-')?.1) => {
            vec![command_activity(Call { tool: true, ..call(name.to_owned()) }, before, || tool_ended(failed))]
        }
        _ => return None,
    })
}

/// A shell's output, and the notice in angle brackets that Copilot puts after it.
pub fn split_notice(text: &str) -> (&str, &str) {
    let text = text.trim_end();
    let (output, last) = text.rsplit_once('\n').unwrap_or(("", text));
    if last.starts_with('<') && last.ends_with('>') { (output, last) } else { (text, "") }
}

pub fn shell_id(notice: &str) -> Option<&str> {
    notice.rsplit_once("shellId: ")?.1.split([' ', ')', '>', ',']).next()
}

/// The end of a background command, if the notice tells of one. Each subagent numbers its shells afresh.
fn finished(source: &Source, owner: &str, notice: &str, output: &str) -> Option<Activity> {
    let ending = Ending::Exit(stated_exit_code(notice)?);
    let call = source.memory().awaited.remove(&format!("{owner} {}", shell_id(notice)?))?;
    Some(Activity::Finished(vec![(call, Ended::new(ending, output))]))
}

/// The turn's closing message. The transcript lags: at first it may be missing, or end with the turn before.
fn final_message(transcript: &Path, stopped: Option<Timestamp>) -> Option<String> {
    transcript.parent().filter(|folder| folder.is_dir())?;
    let mut message = None;
    for _ in 0..POLLS {
        let rows = tail(transcript, TRANSCRIPT_END).unwrap_or_default().0;
        let mut rows = rows.lines().rev().filter_map(|row| serde_json::from_str::<Row>(row).ok()).peekable();
        let caught_up = rows.peek().and_then(|row| row.timestamp).is_none_or(|written| Some(written) >= stopped);
        let closing = |row: &Row| row.kind == "assistant.message" && row.data.tool_requests.is_empty();
        message = rows.find(Row::moves_turn).filter(closing).map(|row| row.data.content.0);
        if caught_up && message.is_some() {
            break;
        }
        thread::sleep(POLL);
    }
    message
}

fn write(_: &Activity, reply: Reply) -> Value {
    match reply {
        Reply::Context(context) => json!({"additionalContext": context}),
        Reply::Deny(reason) => json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
        Reply::Continue(reason) => json!({"decision": "block", "reason": reason}),
    }
}
