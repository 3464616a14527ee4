//! Gemini CLI. It gives calls no ids, tells an exit code only in the text for its model, and switches git's hooks off.

use std::path::PathBuf;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json, value::RawValue};

use super::{
    Adapter, HookInput, Reply, Source, at_start_or_prompt,
    payload::{Lossy, command_activity, may_write, part, tool_ended},
};
use crate::{
    agents::{Activity, Call, Earlier, Ended, Written},
    model::Ending,
    secrets,
};

pub const ADAPTER: Adapter =
    Adapter { name: "gemini", read, write, takes_context: at_start_or_prompt, runs_git_hooks: false };

#[derive(Deserialize)]
struct Payload<'a> {
    session_id: String,
    hook_event_name: String,
    cwd: Option<PathBuf>,
    prompt: Option<Lossy>,
    prompt_response: Option<Lossy>,
    stop_hook_active: Option<bool>,
    tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    mcp_context: Option<Mcp>,
}

#[derive(Deserialize)]
struct Mcp {
    tool_name: String,
}

#[derive(Default, Deserialize)]
struct Input {
    command: Option<Lossy>,
    dir_path: Option<PathBuf>,
    file_path: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    #[serde(borrow)]
    llm_content: Option<&'a RawValue>,
    #[serde(borrow)]
    return_display: Option<&'a RawValue>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileDisplay {
    original_content: Option<Lossy>,
    is_new_file: Option<bool>,
}

fn read(json: &str, _: Option<&str>) -> Option<HookInput> {
    let mut payload: Payload = serde_json::from_str(json).ok()?;
    let mut source = Source::new(&ADAPTER, payload.session_id.clone(), payload.cwd.take())?;
    let activity = match payload.hook_event_name.as_str() {
        "SessionStart" => Activity::Start,
        // In a headless run, what hooks injected comes first.
        "BeforeAgent" => Activity::Prompt(payload.prompt?.0.rsplit("</hook_context>").next()?.trim_start().to_owned()),
        "BeforeTool" | "AfterTool" => tool(&payload, &mut source)?,
        "AfterAgent" => {
            let answers = secrets::mask(&payload.prompt_response.unwrap_or_default().0).into_owned();
            let earlier = std::mem::replace(&mut source.memory().said, answers.clone());
            // After a blocked stop, the earlier answers are repeated.
            let retry = payload.stop_hook_active == Some(true);
            let message = answers.strip_prefix(&earlier).filter(|_| retry).unwrap_or(&answers).to_owned();
            Activity::TurnEnd { message, retry }
        }
        "SessionEnd" => Activity::End,
        _ => return None,
    };
    Some(source.tells([activity], false))
}

fn tool(payload: &Payload, source: &mut Source) -> Option<Activity> {
    let (name, before) = (payload.tool_name.as_deref()?, payload.hook_event_name == "BeforeTool");
    let input: Input = part(payload.tool_input).unwrap_or_default();
    let response: Response = part(payload.tool_response).unwrap_or_default();
    let id = Call::id_from([name, payload.tool_input.map_or("", RawValue::get)]);
    match name {
        "run_shell_command" => {
            source.enter(input.dir_path);
            let call = Call { id, line: input.command?.0, powershell: cfg!(windows), ..Call::default() };
            Some(command_activity(call, before, || ended(&response)))
        }
        "write_file" | "replace" if before => Some(Activity::BeforeFile { call: id, path: input.file_path? }),
        "write_file" | "replace" if response.error.is_none() => {
            let earlier = match part(response.return_display) {
                Some(FileDisplay { is_new_file: Some(true), .. }) => Earlier::Absent,
                Some(FileDisplay { original_content: Some(content), .. }) => Earlier::Content(content.0),
                _ => Earlier::Unknown,
            };
            let written = Written { earlier, ..Written::default() };
            Some(Activity::AfterFile { call: Some(id), path: input.file_path?, written })
        }
        _ if may_write(&payload.mcp_context.as_ref()?.tool_name) => {
            let call = Call { id, line: name.to_owned(), tool: true, ..Call::default() };
            Some(command_activity(call, before, || tool_ended(response.error.is_some())))
        }
        _ => None,
    }
}

fn ended(response: &Response) -> Ended {
    let text = |field| part::<Lossy>(field).unwrap_or_default().0;
    shell_result(&text(response.llm_content), &text(response.return_display), response.error.is_some())
}

/// The model is given the output and then lines of status, of which `Exit Code` is left out if it is 0.
pub fn shell_result(content: &str, shown: &str, failed: bool) -> Ended {
    const STATUS: [&str; 4] = ["Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: "];
    let content = content.trim_start_matches("<untrusted_context>").trim_end_matches("</untrusted_context>").trim();
    let Some(body) = content.strip_prefix("Output: ") else {
        let ending = match content {
            _ if content.starts_with("Command moved to background") => Ending::Background,
            _ if content.starts_with("Command was ") || failed => Ending::Cancelled,
            _ => Ending::Unknown,
        };
        return Ended::new(ending, shown);
    };
    // A command can print such lines itself. What the user is shown has the output alone, and so tells where it ends.
    let own = if body.starts_with(shown.trim_end()) { shown.trim_end().len() } else { 0 };
    let status: Vec<&str> =
        body[own..].rsplit('\n').take_while(|line| STATUS.iter().any(|label| line.starts_with(label))).collect();
    let field = |label| status.iter().find_map(|line| line.strip_prefix(label));
    let end = body.len().saturating_sub(status.iter().map(|line| line.len() + 1).sum());
    let end = body.floor_char_boundary(end);
    // An error comes between the output and the status. Where the output's end is not known, only the last line can be one.
    let is_delimited = own > 0 || body.starts_with("(empty)\n");
    let after_output = if is_delimited { own.min(end) } else { body[..end].rfind('\n').unwrap_or(end) };
    let broke = body[after_output..end].contains("\nError: ");
    let ending = match field("Exit Code: ") {
        _ if field("Signal: ").is_some() => Ending::Cancelled,
        None | Some("0") if broke => Ending::Cancelled,
        Some(code) => code.trim().parse().map_or(Ending::Unknown, Ending::Exit),
        None if failed => Ending::Cancelled,
        None => Ending::Exit(0),
    };
    Ended::new(ending, Some(&body[..end]).filter(|&output| output != "(empty)").unwrap_or(""))
}

fn write(activity: &Activity, reply: Reply) -> Value {
    match reply {
        Reply::Context(context) => {
            let event = if matches!(activity, Activity::Start) { "SessionStart" } else { "BeforeAgent" };
            json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}})
        }
        Reply::Deny(reason) => json!({"decision": "deny", "reason": reason}),
        Reply::Continue(reason) => json!({"decision": "block", "reason": reason}),
    }
}
