//! Copilot CLI, through its own hooks or Claude Code's, which get the same fields in snake case. Its own payloads
//! name no event, calls have no ids, and the final message is only in the transcript.

use std::{
    collections::HashMap,
    env,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use jiff::Timestamp;
use jsonc_parser::cst::CstInputValue;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json, value::RawValue};

use super::{
    Activity, Adapter, Agent, Call, Earlier, Ended, HookInput, Hooks, Installed, OURS, Obstacle, Reply, Sender,
    Subscription, UserFolder, Written, patch,
    payload::{
        Lossy, command_activity, file_activities, may_act, may_write, part, read_settings, stated_exit_code, statement,
        tail, tool_ended, unquoted,
    },
    standard::{self, Entry},
    transcript::{Act, Header, Reader, Source, Step, Transcripts, mentions, row_with},
    vscode,
};
use crate::model::Ending;

pub const AGENT: Agent = Agent {
    name: "copilot",
    title: "Copilot CLI",
    adapter: Adapter { write, ..standard::adapter("copilot", read, is_readable) },
    sends_through_claude,
    resume: Some("copilot --resume"),
    programs: &["copilot"],
    traces: &[".github/hooks", ".github/copilot"],
    user: UserFolder { variable: Some("COPILOT_HOME"), default: ".copilot", below: "" },
    hooks: Hooks::Settings { events: EVENTS, entry, versioned: true },
    project_hooks: ".github/hooks/git-foreman.json",
    user_hooks: "hooks/git-foreman.json",
    other_hook_files: &[".github/copilot/settings.json", ".github/copilot/settings.local.json"],
    project_to_do: Some("Copilot CLI skips a project's hooks until you trust this folder, which it asks on starting."),
    obstacle,
    markers: &["COPILOT_CLI"],
    session_variables: &["COPILOT_AGENT_SESSION_ID"],
    settings_folders: &[".copilot", ".github/hooks"],
    addresses: &["copilot@github.com"],
    accounts: &["copilot", "copilot-swe-agent[bot]"],
    author_names: &["github copilot"],
    project_mcp: &[".mcp.json", ".github/mcp.json"],
    user_mcp: &["mcp-config.json"],
    mcp_session_variable: Some("COPILOT_AGENT_SESSION_ID"),
    transcripts: Some(Transcripts {
        source: Source::Files { folder: "session-state", header },
        reader: || Box::<Transcript>::default(),
    }),
    ..Agent::DEFAULTS
};

const EVENTS: &[Subscription] = &[
    ("sessionStart", None),
    ("userPromptSubmitted", None),
    ("preToolUse", None),
    ("postToolUse", None),
    ("postToolUseFailure", None),
    ("notification", None),
    ("agentStop", None),
    ("sessionEnd", None),
];

fn entry(Entry { event, command, timeout, .. }: Entry) -> CstInputValue {
    let bash = format!("{command} {event}");
    let powershell = format!("if (Get-Command git-foreman -ErrorAction Ignore) {{ {OURS} copilot {event} }}; exit 0");
    jsonc_parser::json!({"type": "command", "bash": bash, "powershell": powershell, "timeoutSec": timeout})
}

fn obstacle(hooks: &Installed) -> Option<Obstacle> {
    let config = read_settings(&hooks.user_folder.join("config.json"));
    let mut trusted = config["trustedFolders"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let fix = "start `copilot` here, and trust the folder";
    (hooks.is_in_project() && !trusted.any(|folder| hooks.is_within(folder)))
        .then(|| Obstacle::silent("this folder is not trusted, so its hooks are skipped", fix))
}

// Hooks

/// The environment alone cannot tell, as Claude Code may have been started from Copilot's shell.
fn sends_through_claude(payload: &standard::Payload) -> bool {
    (payload.timestamp.is_some() || (payload.tool_use_id.is_none() && env::var_os("COPILOT_CLI").is_some()))
        && env::var("CLAUDE_CODE_SESSION_ID").ok() != payload.session_id
}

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

/// The little that a hook reads from a row of the transcript.
#[derive(Deserialize)]
struct HookRow {
    #[serde(rename = "type")]
    kind: String,
    timestamp: Option<Timestamp>,
    data: HookRowData,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct HookRowData {
    content: Lossy,
    tool_requests: Vec<IgnoredAny>,
    hook_type: String,
}

impl HookRow {
    fn advances_turn(&self) -> bool {
        match self.kind.as_str() {
            "hook.end" => self.data.hook_type == "agentStop",
            "user.message" | "assistant.turn_start" | "assistant.message" | "tool.execution_complete" => true,
            _ => false,
        }
    }
}

impl Payload<'_> {
    /// When it was sent. Copilot gives its own hooks milliseconds, and Claude Code's hooks a date.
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

fn is_readable(json: &str) -> bool {
    if vscode::is_sender(json, false) {
        return vscode::is_readable(json);
    }
    let wrapped = serde_json::from_str::<Wrapped>(json).ok();
    serde_json::from_str::<Payload>(wrapped.as_ref().map_or(json, |line| line.payload.get())).is_ok()
}

fn read(json: &str, event: Option<&str>) -> Option<HookInput> {
    if vscode::is_sender(json, event.is_some()) {
        return vscode::read(json, event);
    }
    let wrapped = serde_json::from_str::<Wrapped>(json).ok();
    let payload: Payload = serde_json::from_str(wrapped.as_ref().map_or(json, |line| line.payload.get())).ok()?;
    let named = event.or(wrapped.as_ref().map(|line| line.hook.as_str())).or(payload.hook_name.as_deref());
    let event = named.or_else(|| payload.inferred_event())?.to_lowercase();
    let mut sender = Sender::new(&AGENT.adapter, payload.session_id.clone(), payload.cwd.clone())?;
    sender.project = env::var_os("COPILOT_PROJECT_DIR").map(PathBuf::from);
    if let Some(parent) = payload.parent_agent_id.as_ref().filter(|parent| **parent != sender.session) {
        sender.set_parent(parent);
    }
    let actor = sender.switch_to_root();
    let activities = match event.as_str() {
        "pretooluse" => tool(&payload, &sender, actor, true)?,
        "posttooluse" | "posttoolusefailure" => tool(&payload, &sender, actor, false)?,
        "notification" => vec![finished(&sender, &payload.session_id, &payload.message?.0, "")?],
        _ if actor.is_some() => return None,
        "sessionstart" => vec![Activity::Start],
        "userpromptsubmitted" | "userpromptsubmit" => vec![Activity::Prompt(payload.prompt?.0)],
        "agentstop" | "stop" => {
            let message = payload.transcript_path.as_deref().and_then(|file| final_message(file, payload.sent()));
            vec![Activity::TurnEnd { message: message.unwrap_or_default(), retry: payload.retry == Some(true) }]
        }
        "sessionend" => vec![Activity::End],
        _ => return None,
    };
    Some(sender.reports_once(activities))
}

fn tool(payload: &Payload, sender: &Sender, actor: Option<String>, before: bool) -> Option<Vec<Activity>> {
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
            let mut memory = sender.memory();
            memory.notes.awaited.retain(|_, awaited| *awaited != call.id);
            let shell = shell_id(notice).filter(|_| ending == Ending::Background);
            memory
                .notes
                .awaited
                .extend(shell.map(|shell| (format!("{} {shell}", payload.session_id), call.id.clone())));
            vec![command_activity(call, before, || Ended::new(ending, output))]
        }
        "stop_bash" | "stop_powershell" | "write_bash" | "write_powershell" | "sql" => return None,
        "read_bash" | "read_powershell" => vec![finished(sender, &payload.session_id, notice, output)?],
        _ if input.command.is_some_and(|command| command.0 == "view") => return None,
        "create" | "write" | "edit" | "str_replace_editor" | "apply_patch" if !failed => {
            let patch = || patch::files(input.patch.as_ref().map_or(&args, |patch| &patch.0));
            file_activities(&file_id(), input.path.clone().map_or_else(patch, |path| vec![path]), before)
        }
        // A server's tool is named `server-tool`.
        _ if name.rsplit_once('-').map_or_else(|| !failed && may_act(name), |(_, tool)| may_write(tool)) => {
            let call = Call { tool: true, statement: statement(name, &args), ..call(name.to_owned()) };
            vec![command_activity(call, before, || tool_ended(failed))]
        }
        _ => return None,
    })
}

/// A shell's output, and the notice in angle brackets that Copilot puts after it.
fn split_notice(text: &str) -> (&str, &str) {
    let text = text.trim_end();
    let (output, last) = text.rsplit_once('\n').unwrap_or(("", text));
    if last.starts_with('<') && last.ends_with('>') { (output, last) } else { (text, "") }
}

fn shell_id(notice: &str) -> Option<&str> {
    notice.rsplit_once("shellId: ")?.1.split([' ', ')', '>', ',']).next()
}

/// The end of a background command, if the notice tells of one. Each subagent numbers its shells afresh.
fn finished(sender: &Sender, owner: &str, notice: &str, output: &str) -> Option<Activity> {
    let ending = Ending::Exit(stated_exit_code(notice)?);
    let call = sender.memory().notes.awaited.remove(&format!("{owner} {}", shell_id(notice)?))?;
    Some(Activity::Finished(vec![(call, Ended::new(ending, output))]))
}

/// The turn's closing message. The transcript lags: at first it may be missing, or end with the turn before.
pub fn final_message(transcript: &Path, stopped: Option<Timestamp>) -> Option<String> {
    transcript.parent().filter(|folder| folder.is_dir())?;
    let mut message = None;
    for _ in 0..POLLS {
        let rows = tail(transcript, TRANSCRIPT_END).unwrap_or_default().0;
        let mut rows = rows.lines().rev().filter_map(|row| serde_json::from_str::<HookRow>(row).ok()).peekable();
        let caught_up = rows.peek().and_then(|row| row.timestamp).is_none_or(|written| Some(written) >= stopped);
        let closing = |row: &HookRow| row.kind == "assistant.message" && row.data.tool_requests.is_empty();
        message = rows.find(HookRow::advances_turn).filter(closing).map(|row| row.data.content.0);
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

// Transcripts. A tool's start and its end are separate rows, and `success` says nothing of a command's status.

const KINDS: [&str; 3] = ["\"user.message\"", "\"assistant.message\"", "\"tool.execution_start\""];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a, T> {
    #[serde(rename = "type")]
    kind: &'a str,
    timestamp: Timestamp,
    agent_id: Option<String>,
    data: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Start {
    session_id: String,
    context: Context,
}

#[derive(Deserialize)]
struct Context {
    cwd: PathBuf,
    branch: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data<'a> {
    content: Option<Lossy>,
    tool_call_id: String,
    parent_tool_call_id: Option<String>,
    tool_name: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    success: bool,
    result: Option<RowResult>,
    shell_execution: Option<Execution>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RowResult {
    content: Lossy,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Execution {
    exit_code: Option<i32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    command: Lossy,
    #[serde(rename = "shellId")]
    shell: String,
    path: PathBuf,
    file_text: Lossy,
    old_str: Lossy,
    new_str: Lossy,
}

fn header(_: &Path, row: &str) -> Option<Header> {
    let row: Row<Start> = row_with(row, "\"session.start\"")?;
    let Start { session_id, context: Context { cwd, branch } } = row.data;
    Some(Header { session: session_id, actor: None, cwd, branch, at: row.timestamp })
}

#[derive(Default)]
struct Transcript {
    /// Tools that have started, by call id.
    pending: HashMap<String, (String, Arguments)>,
    /// The call that each background shell is running.
    shells: HashMap<String, String>,
}

impl Reader for Transcript {
    fn read(&mut self, row: &str) -> serde_json::Result<Vec<Step>> {
        let wanted = match mentions(row, &["\"tool.execution_complete\""]) {
            true => self.pending.keys().any(|id| mentions(row, &[id])),
            false => mentions(row, &KINDS),
        };
        if !wanted {
            return Ok(Vec::new());
        }
        let Row::<Data> { kind, timestamp, agent_id, mut data } = serde_json::from_str(row)?;
        let actor = agent_id.or(data.parent_tool_call_id.take());
        let words = data.content.take().map(|words| words.0).filter(|words| !words.is_empty());
        let act = match kind {
            "user.message" => words.map(Act::Prompt),
            "assistant.message" => words.map(Act::Text),
            "tool.execution_start" => {
                let tool = data.tool_name.trim_start_matches("read_");
                if matches!(tool, "bash" | "powershell" | "create" | "edit") {
                    self.pending.extend(part(data.arguments).map(|it| (data.tool_call_id, (data.tool_name, it))));
                }
                None
            }
            "tool.execution_complete" => self.complete(data),
            _ => None,
        };
        Ok(act.map(|act| Step { actor, ..act.at(timestamp) }).into_iter().collect())
    }
}

impl Transcript {
    fn complete(&mut self, data: Data) -> Option<Act> {
        let (tool, arguments) = self.pending.remove(&data.tool_call_id)?;
        let exit = data.shell_execution.and_then(|execution| execution.exit_code);
        if !data.success && exit.is_none() {
            return None;
        }
        let text = data.result.unwrap_or_default().content.0;
        let (output, notice) = split_notice(&text);
        let shell = shell_id(notice);
        let unfinished = if shell.is_some() { Ending::Background } else { Ending::Unknown };
        let ending = exit.or_else(|| stated_exit_code(notice)).map_or(unfinished, Ending::Exit);
        let ended = Ended { ending, output: output.to_owned(), cut: output.starts_with("Output too large") };
        let written = match tool.as_str() {
            "create" => {
                Written { earlier: Earlier::Absent, content: Some(arguments.file_text.0), ..Written::default() }
            }
            "edit" => Written { edits: vec![(arguments.old_str.0, arguments.new_str.0)], ..Written::default() },
            "bash" | "powershell" => {
                let id = data.tool_call_id;
                let shell = shell.filter(|_| ending == Ending::Background);
                self.shells.extend(shell.map(|shell| (shell.to_owned(), id.clone())));
                let call = Call { id, line: arguments.command.0, powershell: tool == "powershell", ..Call::default() };
                return Some(Act::Ran(call, ended));
            }
            _ => return Some(Act::Finished(ending.code().and_then(|_| self.shells.remove(&arguments.shell))?, ended)),
        };
        Some(Act::Wrote(arguments.path, written))
    }
}
