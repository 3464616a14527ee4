//! Gemini CLI. It gives calls no ids, tells an exit code only in the text for its model, and switches git's hooks off.

use std::{
    collections::HashSet,
    env, fs,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json, value::RawValue};

use super::{
    Activity, Adapter, Agent, Call, Earlier, Ended, HookInput, Hooks, Installed, Obstacle, Reply, Sender, Subscription,
    UserFolder, Written,
    payload::{Lossy, command_activity, may_write, part, statement, string, tool_ended},
    standard::{self, Entry},
    transcript::{Act, Header, Reader, Source, Step, Transcripts, mentions, text_of},
};
use crate::{model::Ending, secrets, text};

pub const AGENT: Agent = Agent {
    name: "gemini",
    title: "Gemini CLI",
    adapter: Adapter {
        write,
        runs_git_hooks: false,
        ..standard::adapter("gemini", read, |json| serde_json::from_str::<Payload>(json).is_ok())
    },
    resume: Some("gemini --resume"),
    programs: &["gemini"],
    traces: &[".gemini", "GEMINI.md"],
    user: UserFolder { variable: Some("GEMINI_CLI_HOME"), default: "", below: ".gemini" },
    hooks: Hooks::Settings {
        events: EVENTS,
        // Its timeouts are in milliseconds.
        entry: |entry| standard::entry_for_any_shell(Entry { timeout: entry.timeout * 1000, ..entry }),
        versioned: false,
    },
    project_hooks: ".gemini/settings.json",
    project_to_do: Some(
        "Gemini CLI runs these hooks only if you trust this folder and start it at the top. \
         `git foreman init --global` covers subfolders.",
    ),
    obstacle,
    markers: &["GEMINI_CLI"],
    settings_folders: &[".gemini"],
    addresses: &["gemini-cli@google.com"],
    accounts: &["gemini-cli", "gemini-code-assist[bot]"],
    author_names: &["gemini cli"],
    project_mcp: &[".gemini/settings.json"],
    user_mcp: &["settings.json"],
    transcripts: Some(Transcripts {
        source: Source::Files { folder: "tmp", header },
        reader: || Box::<Transcript>::default(),
    }),
    ..Agent::DEFAULTS
};

const MATCHER: Option<&str> = Some("run_shell_command|write_file|replace|mcp_.*");
const EVENTS: &[Subscription] = &[
    ("SessionStart", None),
    ("BeforeAgent", None),
    ("BeforeTool", MATCHER),
    ("AfterTool", MATCHER),
    ("AfterAgent", None),
    ("SessionEnd", None),
];

fn obstacle(hooks: &Installed) -> Option<Obstacle> {
    let trusted =
        env::var_os("GEMINI_CLI_TRUST_WORKSPACE").is_some_and(|trust| trust == "true") || hooks.is_in_trusted_folder();
    let (cause, fix) = ("this folder is not trusted yet".into(), "start `gemini` here, and trust the folder".into());
    (hooks.is_in_project() && !trusted).then_some(Obstacle { cause, fix, silent: false })
}

// Hooks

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
#[serde(default)]
struct Input {
    command: Option<Lossy>,
    #[serde(alias = "directory")]
    dir_path: Option<PathBuf>,
    file_path: Option<PathBuf>,
    content: Option<Lossy>,
    old_string: Option<Lossy>,
    new_string: Lossy,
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

/// What the user is shown of an edit.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileDisplay {
    original_content: Option<Lossy>,
    new_content: Option<Lossy>,
    is_new_file: Option<bool>,
}

impl FileDisplay {
    fn earlier(&mut self) -> Earlier {
        match self.original_content.take() {
            _ if self.is_new_file == Some(true) => Earlier::Absent,
            content => content.map_or(Earlier::Unknown, |content| Earlier::Content(content.0)),
        }
    }
}

fn read(json: &str, _: Option<&str>) -> Option<HookInput> {
    let mut payload: Payload = serde_json::from_str(json).ok()?;
    let mut sender = Sender::new(&AGENT.adapter, payload.session_id.clone(), payload.cwd.take())?;
    let activity = match payload.hook_event_name.as_str() {
        "SessionStart" => Activity::Start,
        // In a headless run, what hooks injected comes first.
        "BeforeAgent" => Activity::Prompt(payload.prompt?.0.rsplit("</hook_context>").next()?.trim_start().to_owned()),
        "BeforeTool" | "AfterTool" => tool(&payload, &mut sender)?,
        "AfterAgent" => {
            let answers = secrets::mask(&payload.prompt_response.unwrap_or_default().0).into_owned();
            let earlier = std::mem::replace(&mut sender.memory().notes.said, answers.clone());
            // After a blocked stop, the earlier answers are repeated.
            let retry = payload.stop_hook_active == Some(true);
            let message = answers.strip_prefix(&earlier).filter(|_| retry).unwrap_or(&answers).to_owned();
            Activity::TurnEnd { message, retry }
        }
        "SessionEnd" => Activity::End,
        _ => return None,
    };
    Some(sender.reports([activity]))
}

fn tool(payload: &Payload, sender: &mut Sender) -> Option<Activity> {
    let (name, before) = (payload.tool_name.as_deref()?, payload.hook_event_name == "BeforeTool");
    let input: Input = part(payload.tool_input).unwrap_or_default();
    let response: Response = part(payload.tool_response).unwrap_or_default();
    let id = Call::id_from([name, payload.tool_input.map_or("", RawValue::get)]);
    match name {
        "run_shell_command" => {
            sender.enter(input.dir_path);
            let call = Call { id, line: input.command?.0, powershell: cfg!(windows), ..Call::default() };
            Some(command_activity(call, before, || ended(&response)))
        }
        "write_file" | "replace" if before => Some(Activity::BeforeFile { call: id, path: input.file_path? }),
        "write_file" | "replace" if response.error.is_none() => {
            let earlier = part::<FileDisplay>(response.return_display).unwrap_or_default().earlier();
            let written = Written { earlier, ..Written::default() };
            Some(Activity::AfterFile { call: Some(id), path: input.file_path?, written })
        }
        _ if may_write(&payload.mcp_context.as_ref()?.tool_name) => {
            let statement = statement(name, payload.tool_input.map_or("", RawValue::get));
            let call = Call { id, line: name.to_owned(), tool: true, statement, ..Call::default() };
            Some(command_activity(call, before, || tool_ended(response.error.is_some())))
        }
        _ => None,
    }
}

fn ended(response: &Response) -> Ended {
    shell_result(&string(response.llm_content), &string(response.return_display), response.error.is_some())
}

/// The model is given the output and then lines of status, of which `Exit Code` is left out if it is 0.
fn shell_result(content: &str, shown: &str, failed: bool) -> Ended {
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

// Transcripts. A row is written again each time that it grows, and the project is named in a separate file.

/// The row in which Gemini tells the model of its surroundings has a digest for an id, and not a UUID.
const DIGEST_LENGTH: usize = 32;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Start {
    session_id: String,
    start_time: Timestamp,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    id: Option<String>,
    timestamp: Option<Timestamp>,
    #[serde(rename = "type")]
    kind: Option<&'a str>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(default, borrow)]
    tool_calls: Vec<ToolCall<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolCall<'a> {
    id: String,
    name: &'a str,
    status: &'a str,
    timestamp: Option<Timestamp>,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    result_display: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Piece {
    function_response: Option<Answer>,
}

#[derive(Deserialize)]
struct Answer {
    response: AnswerText,
}

#[derive(Deserialize)]
struct AnswerText {
    output: Option<Lossy>,
}

fn header(file: &Path, row: &str) -> Option<Header> {
    let Start { session_id, start_time } = serde_json::from_str(row).ok()?;
    let chats = file.ancestors().find(|dir| dir.ends_with("chats"))?;
    let root = fs::read(chats.with_file_name(".project_root")).ok()?;
    // A subagent's transcript lies in a folder that is named for its parent.
    let (session, actor) = match file.parent().filter(|dir| *dir != chats) {
        Some(dir) => (dir.file_name()?.to_str()?.to_owned(), Some(session_id)),
        None => (session_id, None),
    };
    Some(Header { session, actor, cwd: text::decode(&root).trim().into(), branch: None, at: start_time })
}

#[derive(Default)]
struct Transcript {
    /// The ids of the prompts and calls that have been read already.
    given: HashSet<String>,
}

impl Reader for Transcript {
    fn read(&mut self, row: &str) -> serde_json::Result<Vec<Step>> {
        let wanted = match mentions(row, &["\"toolCalls\""]) {
            true => mentions(row, &["\"run_shell_command\"", "\"write_file\"", "\"replace\"", "[]"]),
            false => mentions(row, &["\"content\""]) && !mentions(row, &["\"functionResponse\""]),
        };
        if !wanted {
            return Ok(Vec::new());
        }
        let row: Row = serde_json::from_str(row)?;
        let (Some(id), Some(at)) = (row.id, row.timestamp) else { return Ok(Vec::new()) };
        let words = text_of(row.content, "").filter(|words| !words.is_empty());
        let said = match row.kind {
            Some("user") if id.len() != DIGEST_LENGTH && self.given.insert(id) => words.map(Act::Prompt),
            Some("gemini") if row.tool_calls.is_empty() => words.map(Act::Text),
            _ => None,
        };
        // A cancelled call was declined as a rule, and one that failed changed nothing.
        let done = row
            .tool_calls
            .into_iter()
            .filter(|call| call.status == "success" || (call.status == "error" && call.name == "run_shell_command"));
        let calls = done.filter(|call| self.given.insert(call.id.clone())).filter_map(|call| tool_step(call, at));
        Ok(said.map(|act| act.at(at)).into_iter().chain(calls).collect())
    }
}

fn tool_step(call: ToolCall, at: Timestamp) -> Option<Step> {
    let args: Input = part(call.args)?;
    let act = match call.name {
        "run_shell_command" => {
            let for_model = part::<Vec<Piece>>(call.result)
                .and_then(|pieces| pieces.into_iter().next()?.function_response?.response.output);
            let shown = string(call.result_display);
            let ended = match for_model {
                Some(for_model) => shell_result(&for_model.0, &shown, call.status == "error"),
                None if call.status == "error" => return None,
                None => Ended { ending: Ending::Unknown, output: shown, cut: false },
            };
            Act::Ran(Call { id: call.id, line: args.command?.0, powershell: cfg!(windows), ..Call::default() }, ended)
        }
        "write_file" | "replace" => {
            let mut display: FileDisplay = part(call.result_display).unwrap_or_default();
            let earlier = display.earlier();
            let content = display.new_content.or(args.content).map(|content| content.0);
            let edits = args.old_string.map(|old| (old.0, args.new_string.0)).into_iter().collect();
            Act::Wrote(args.file_path?, Written { earlier, content, edits, ..Written::default() })
        }
        _ => return None,
    };
    Some(Step { cwd: args.dir_path, ..act.at(call.timestamp.unwrap_or(at)) })
}
