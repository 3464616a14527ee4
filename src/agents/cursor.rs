//! Cursor, through its own hooks or Claude Code's, as its documentation describes them.
//!
//! A command can be reported both as a tool and as a shell execution, which has no id. So ids come from the line.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::{
    Activity, Adapter, Agent, Call, Ended, Entry, HookInput, Hooks, Reply, Sender, Subscription, UserFolder, Written,
    patch,
    payload::{
        Lossy, command_activity, file_activities, may_act, may_write, stated_exit_code, statement, tool_ended, unquoted,
    },
    shells,
};
use crate::model::Ending;

pub const AGENT: Agent = Agent {
    name: "cursor",
    title: "Cursor",
    adapter: Adapter {
        name: "cursor",
        read,
        is_readable: |json| serde_json::from_str::<Payload>(json).is_ok(),
        write,
        takes_context,
        runs_git_hooks: true,
    },
    sends_through_claude: |payload| payload.cursor_version.is_some() || payload.conversation_id.is_some(),
    resume: Some("cursor-agent --resume"),
    programs: &["cursor", "cursor-agent"],
    traces: &[".cursor", ".cursorrules"],
    user: UserFolder { variable: None, default: ".cursor", below: "" },
    hooks: Hooks::Settings {
        events: EVENTS,
        entry: |Entry { command, timeout, .. }| {
            let command = shells::for_any(&command);
            jsonc_parser::json!({"command": command, "timeout": timeout})
        },
        versioned: true,
    },
    project_hooks: ".cursor/hooks.json",
    user_hooks: "hooks.json",
    project_to_do: Some("Cursor runs a project's hooks only in a trusted workspace."),
    markers: &["CURSOR_AGENT"],
    settings_folders: &[".cursor"],
    instruction_folders: &[".cursor/rules"],
    addresses: &["cursoragent@cursor.com"],
    accounts: &["cursor[bot]"],
    author_names: &["cursor agent"],
    project_mcp: &[".cursor/mcp.json"],
    user_mcp: &["mcp.json"],
    ..Agent::DEFAULTS
};

const EVENTS: &[Subscription] = &[
    ("sessionStart", None),
    ("beforeSubmitPrompt", None),
    ("preToolUse", None),
    ("postToolUse", None),
    ("postToolUseFailure", None),
    ("afterFileEdit", None),
    ("subagentStart", None),
    ("afterAgentResponse", None),
    ("stop", None),
    ("sessionEnd", None),
];

/// Which report of a command's end came first.
const AS_TOOL: &str = "as a tool";
const AS_SHELL: &str = "as a shell execution";

#[derive(Deserialize)]
struct Payload<'a> {
    conversation_id: Option<String>,
    session_id: Option<String>,
    hook_event_name: String,
    #[serde(default)]
    workspace_roots: Vec<PathBuf>,
    cwd: Option<PathBuf>,
    subagent_id: Option<String>,
    parent_conversation_id: Option<String>,
    /// The call that starts a subagent, and in that subagent's own conversation the same call.
    tool_call_id: Option<String>,
    parent_tool_call_id: Option<String>,
    /// In milliseconds.
    duration: Option<f64>,
    prompt: Option<Lossy>,
    tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_output: Option<&'a RawValue>,
    error_message: Option<Lossy>,
    failure_type: Option<String>,
    is_interrupt: Option<bool>,
    command: Option<Lossy>,
    output: Option<Lossy>,
    file_path: Option<PathBuf>,
    #[serde(default)]
    edits: Vec<Replacement>,
    text: Option<Lossy>,
    status: Option<String>,
    loop_count: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Replacement {
    old_string: Lossy,
    new_string: Lossy,
}

#[derive(Default, Deserialize)]
struct Input {
    command: Option<Lossy>,
    #[serde(alias = "cwd")]
    working_directory: Option<PathBuf>,
    #[serde(alias = "path")]
    file_path: Option<PathBuf>,
    #[serde(alias = "input")]
    patch: Option<Lossy>,
    /// After this many milliseconds a command goes on in the background.
    #[serde(alias = "block_until_ms")]
    timeout: Option<f64>,
    #[serde(default)]
    is_background: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Output {
    exit_code: Option<i32>,
    output: Option<Lossy>,
    stdout: Option<Lossy>,
    stderr: Option<Lossy>,
}

fn read(json: &str, _: Option<&str>) -> Option<HookInput> {
    let mut payload: Payload = serde_json::from_str(json).ok()?;
    let session = payload.conversation_id.take().or(payload.session_id.take())?;
    payload.workspace_roots = payload.workspace_roots.drain(..).map(native).collect();
    let mut sender = Sender::new(&AGENT.adapter, session, workspace(&payload))?;
    sender.project = folder_above(&payload.workspace_roots);
    sender.enter(payload.cwd.take());
    let event = payload.hook_event_name.to_lowercase();
    if event == "subagentstart" {
        let parent = payload.parent_conversation_id.unwrap_or(sender.session.clone());
        for id in [payload.subagent_id, payload.tool_call_id].into_iter().flatten() {
            sender.session = id;
            sender.set_parent(&parent);
        }
        return None;
    }
    let started_by = payload.parent_tool_call_id.as_ref().and_then(|call| sender.memory_of(call).notes.root.clone());
    if let Some(parent) = started_by.filter(|parent| *parent != sender.session) {
        sender.set_parent(&parent);
    }
    let actor = sender.switch_to_root();
    let shell_call = |line| shell_call(line, actor.clone());
    let activity = match event.as_str() {
        "pretooluse" | "posttooluse" if payload.tool_name.as_deref() == Some("ApplyPatch") => {
            let args = unquoted(payload.tool_input);
            let input: Input = serde_json::from_str(&args).unwrap_or_default();
            let mut files = patch::files(input.patch.as_ref().map_or(&args, |patch| &patch.0));
            files.extend(input.file_path.filter(|_| files.is_empty()));
            let steps = file_activities(&Call::id_from([&args]), files, event == "pretooluse");
            let steps = steps.into_iter().filter_map(|step| merged(step, &sender, AS_TOOL)).collect();
            return Some(sender.reports_once(steps));
        }
        "pretooluse" | "posttooluse" | "posttoolusefailure" => {
            tool(&payload, &mut sender, actor, event == "pretooluse")?
        }
        "beforeshellexecution" => Activity::BeforeCommand(shell_call(payload.command?.0)),
        "aftershellexecution" => Activity::AfterCommand(
            shell_call(payload.command?.0),
            Ended::new(Ending::Unknown, &payload.output.unwrap_or_default().0),
        ),
        "afterfileedit" => {
            let edits: Vec<_> = payload.edits.into_iter().map(|edit| (edit.old_string.0, edit.new_string.0)).collect();
            let call = Some(Call::id_from(edits.iter().flat_map(|(old, new)| [old, new])));
            Activity::AfterFile { call, path: payload.file_path?, written: Written { edits, ..Written::default() } }
        }
        _ if actor.is_some() => return None,
        "sessionstart" => Activity::Start,
        "beforesubmitprompt" | "userpromptsubmit" => Activity::Prompt(payload.prompt?.0),
        "afteragentresponse" => Activity::TurnEnd { message: payload.text?.0, retry: true },
        "stop" => Activity::Idle {
            retry: payload.loop_count > Some(0) || payload.status.is_some_and(|status| status != "completed"),
        },
        "sessionend" => Activity::End,
        _ => return None,
    };
    let activity = merged(activity, &sender, if event == "aftershellexecution" { AS_SHELL } else { AS_TOOL })?;
    Some(sender.reports_once(vec![activity]))
}

/// The root that the event is about. The hook's own directory tells nothing: a global one starts in `~/.cursor`.
fn workspace(payload: &Payload) -> Option<PathBuf> {
    let about =
        |root: &&PathBuf| [&payload.cwd, &payload.file_path].into_iter().flatten().any(|at| at.starts_with(root));
    payload.workspace_roots.iter().find(about).or(payload.workspace_roots.first()).or(payload.cwd.as_ref()).cloned()
}

/// On Windows a root comes as `/c:/folder`.
fn native(root: PathBuf) -> PathBuf {
    let drive = root.to_str().and_then(|root| root.strip_prefix('/')).filter(|rest| rest.get(1..2) == Some(":"));
    drive.filter(|_| cfg!(windows)).map(PathBuf::from).unwrap_or(root)
}

/// A workspace with several roots is recorded as if the agent had been started above them.
fn folder_above(roots: &[PathBuf]) -> Option<PathBuf> {
    let [first, _, ..] = roots else { return None };
    first.ancestors().find(|folder| roots.iter().all(|root| root.starts_with(folder))).map(Path::to_owned)
}

fn shell_call(line: String, actor: Option<String>) -> Call {
    let id = Call::id_from(actor.iter().chain([&line]));
    Call { id, actor, line, powershell: cfg!(windows), ..Call::default() }
}

fn tool(payload: &Payload, sender: &mut Sender, actor: Option<String>, before: bool) -> Option<Activity> {
    let (name, args) = (payload.tool_name.as_deref()?, unquoted(payload.tool_input));
    let input: Input = serde_json::from_str(&args).unwrap_or_default();
    let failure = payload.failure_type.as_deref().or(payload.error_message.as_ref().map(|_| "error"));
    match name {
        _ if failure == Some("permission_denied") => None,
        "Shell" | "Bash" => {
            sender.enter(input.working_directory);
            // It reports such a command as having exited with 0.
            let outlived = input.timeout.zip(payload.duration).is_some_and(|(limit, took)| took >= limit);
            let runs_on = failure.is_none() && (input.is_background || outlived);
            let ended = || if runs_on { Ended::new(Ending::Background, "") } else { ended(payload, failure) };
            Some(command_activity(shell_call(input.command?.0, actor), before, ended))
        }
        "Write" | "Edit" | "StrReplace" | "Delete" if failure.is_none() => {
            file_activities(&Call::id_from([&args]), input.file_path, before).pop()
        }
        "Write" | "Edit" | "StrReplace" | "Delete" | "ApplyPatch" => None,
        _ if name.strip_prefix("MCP:").map_or_else(|| may_act(name), may_write) => {
            let call = Call { tool: true, statement: statement(name, &args), ..shell_call(name.to_owned(), actor) };
            Some(command_activity(call, before, || tool_ended(failure.is_some())))
        }
        _ => None,
    }
}

fn ended(payload: &Payload, failure: Option<&str>) -> Ended {
    let error = payload.error_message.as_ref().map_or("", |error| &error.0);
    match failure {
        Some("error") if payload.is_interrupt != Some(true) => {
            Ended::new(Ending::Exit(stated_exit_code(error).filter(|&code| code != 0).unwrap_or(1)), error)
        }
        Some(_) => Ended::new(Ending::Cancelled, error),
        None => {
            let result: Output = serde_json::from_str(&unquoted(payload.tool_output)).unwrap_or_default();
            let streams = [result.output.or(result.stdout), result.stderr].into_iter().flatten();
            let output = streams.map(|stream| stream.0).collect::<Vec<_>>().join("\n");
            Ended::new(result.exit_code.map_or(Ending::Unknown, Ending::Exit), &output)
        }
    }
}

/// Merges the two reports of a command's or an edit's end, which come in either order. Only the tool's report has the
/// exit code.
fn merged(activity: Activity, sender: &Sender, way: &str) -> Option<Activity> {
    let awaited = &mut sender.memory().notes.awaited;
    if !matches!(activity, Activity::AfterCommand(..)) {
        awaited.retain(|_, known| known != AS_TOOL && known != AS_SHELL);
    }
    let file = |path: &Path| sender.cwd.join(path).to_string_lossy().into_owned();
    match activity {
        Activity::AfterCommand(call, ended) => {
            match awaited.entry(call.id.clone()).or_insert(way.to_owned()).as_str() {
                first if first == way => Some(Activity::AfterCommand(call, ended)),
                AS_SHELL => Some(Activity::Finished(vec![(call.id, ended)])),
                _ => None,
            }
        }
        Activity::BeforeFile { call, path } => {
            awaited.insert(file(&path), call.clone());
            Some(Activity::BeforeFile { call, path })
        }
        // Both reports get the id of the tool's start. That finds the file's earlier version, and shows up the duplicate.
        Activity::AfterFile { call, path, written } => {
            Some(Activity::AfterFile { call: awaited.get(&file(&path)).cloned().or(call), path, written })
        }
        activity => {
            awaited.clear();
            Some(activity)
        }
    }
}

/// The reply to a prompt cannot hold text for the model, so a running session is told after its next command.
fn takes_context(activity: &Activity) -> bool {
    matches!(activity, Activity::Start | Activity::AfterCommand(_, Ended { ending: Ending::Exit(0), .. }))
}

fn write(_: &Activity, reply: Reply) -> Value {
    match reply {
        Reply::Context(context) => json!({"additional_context": context}),
        Reply::Deny(reason) => json!({"permission": "deny", "user_message": reason, "agent_message": reason}),
        Reply::Continue(reason) => json!({"followup_message": reason}),
    }
}
