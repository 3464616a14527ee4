//! Codex. Its hooks report a failed command just as they do a passing one: only its transcript has the exit code.

use std::{
    env,
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    Adapter, HookInput, RUN_SESSION, Source, at_start_or_prompt, claude,
    memory::Notes,
    payload::{Lossy, command_activity, file_activities, may_write, part, patched_files, tail, tool_ended},
};
use crate::{
    agents::{Activity, Call, Ended},
    model::{Ending, Observed},
};

pub const ADAPTER: Adapter =
    Adapter { name: "codex", read, write: claude::write, takes_context: at_start_or_prompt, runs_git_hooks: true };

/// How much of the transcript is searched from its end: first, and at most. A command's row holds all of its output.
const NEAR: u64 = 256 << 10;
const FAR: u64 = 16 << 20;

/// What is known of a command that no hook has reported the end of.
const ANNOUNCED: &str = "announced";
const IN_BACKGROUND: &str = "in the background";

#[derive(Deserialize)]
struct Payload<'a> {
    session_id: String,
    hook_event_name: String,
    cwd: Option<PathBuf>,
    transcript_path: Option<PathBuf>,
    agent_id: Option<String>,
    prompt: Option<Lossy>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    last_assistant_message: Option<Lossy>,
    stop_hook_active: Option<bool>,
}

#[derive(Deserialize)]
struct Input {
    command: Lossy,
}

/// What the `notify` program is given.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Notice {
    #[serde(rename = "type")]
    kind: String,
    thread_id: String,
    cwd: Option<PathBuf>,
    #[serde(default)]
    input_messages: Vec<Lossy>,
    last_assistant_message: Option<Lossy>,
}

/// A line of the transcript.
#[derive(Deserialize)]
struct Row {
    payload: Fields,
}

#[derive(Deserialize)]
struct Fields {
    cwd: Option<PathBuf>,
    item: Option<Execution>,
    call_id: Option<String>,
    output: Option<Lossy>,
}

#[derive(Deserialize)]
struct Execution {
    id: String,
    status: Option<String>,
    exit_code: Option<i32>,
    aggregated_output: Option<Lossy>,
}

fn read(json: &str, _: Option<&str>) -> Option<HookInput> {
    let Ok(mut payload) = serde_json::from_str::<Payload>(json) else { return notice(json) };
    let mut source = Source::new(&ADAPTER, payload.session_id.clone(), payload.cwd.take())?;
    source.project = payload.transcript_path.as_deref().and_then(project);
    let mut activities = match (payload.hook_event_name.as_str(), &payload.agent_id) {
        ("PreToolUse" | "PostToolUse", _) => tool(&payload)?,
        (_, Some(subagent)) => {
            source.memory_of(subagent).root = Some(source.session.clone());
            return None;
        }
        ("SessionStart", _) => vec![Activity::Start],
        ("UserPromptSubmit", _) => vec![Activity::Prompt(payload.prompt.take()?.0)],
        ("Stop", _) => vec![Activity::TurnEnd {
            message: payload.last_assistant_message.take().unwrap_or_default().0,
            retry: payload.stop_hook_active == Some(true),
        }],
        ("SessionEnd", _) => vec![Activity::End],
        _ => return None,
    };
    let mut memory = source.memory();
    let echo = memory.is_echo(activities.last()?);
    if let Some(transcript) = payload.transcript_path.as_deref().filter(|_| !echo) {
        let earlier = unreported(&mut memory, activities.last()?, transcript);
        activities.insert(0, Activity::Finished(earlier));
    }
    Some(source.tells(activities, echo))
}

/// `notify` tells only of a turn's prompt and last message, which the hooks tell as well where they run.
fn notice(json: &str) -> Option<HookInput> {
    let mut notice = serde_json::from_str::<Notice>(json).ok().filter(|notice| notice.kind == "agent-turn-complete")?;
    let source = Source::new(&ADAPTER, notice.thread_id, notice.cwd)?;
    let memory = source.memory();
    if memory.has_heard_hooks() || memory.root.is_some() {
        return None;
    }
    let prompt = notice.input_messages.pop().map(|prompt| Activity::Prompt(prompt.0));
    let end = Activity::TurnEnd { message: notice.last_assistant_message.unwrap_or_default().0, retry: true };
    // `run` sees the edits, and says so itself.
    let way = env::var_os(RUN_SESSION).is_none().then_some(Activity::Observed(Observed::Notify));
    Some(source.tells(way.into_iter().chain(prompt).chain([end]), false))
}

fn tool(payload: &Payload) -> Option<Vec<Activity>> {
    #[derive(Deserialize)]
    struct McpResult {
        #[serde(rename = "isError")]
        failed: bool,
    }
    let (name, before) = (payload.tool_name.as_deref()?, payload.hook_event_name == "PreToolUse");
    let id = payload.tool_use_id.clone().unwrap_or_else(|| Call::id_from(payload.tool_input.map(RawValue::get)));
    let call = Call { id: id.clone(), actor: payload.agent_id.clone(), ..Call::default() };
    let command = || part::<Input>(payload.tool_input).map(|input| input.command.0);
    Some(match name {
        "apply_patch" => file_activities(&id, patched_files(&command()?), before),
        "Bash" => vec![command_activity(Call { line: command()?, powershell: cfg!(windows), ..call }, before, || {
            let recorded = |max| state_of(&id, &tail(payload.transcript_path.as_deref()?, max)?.0);
            let ended = |max| recorded(max).filter(|ended| ended.ending != Ending::Background);
            let ended = ended(NEAR).or_else(|| ended(FAR)).unwrap_or(Ended::new(Ending::Unknown, ""));
            match part::<Lossy>(payload.tool_response).filter(|_| ended.output.is_empty()) {
                Some(output) => Ended { cut: output.0.contains(" truncated…"), output: output.0, ..ended },
                None => ended,
            }
        })],
        _ if name.starts_with("mcp__") && may_write(name) => {
            let failed = || part::<McpResult>(payload.tool_response).is_some_and(|result| result.failed);
            vec![command_activity(Call { line: name.to_owned(), tool: true, ..call }, before, || tool_ended(failed()))]
        }
        _ => return None,
    })
}

/// What has become of earlier commands. One that the model does not poll to its end gets no second hook.
fn unreported(notes: &mut Notes, activity: &Activity, transcript: &Path) -> Vec<(String, Ended)> {
    if let Activity::AfterCommand(call, _) = activity {
        notes.awaited.remove(&call.id);
    }
    let rows = (!notes.awaited.is_empty()).then(|| tail(transcript, NEAR)).flatten().unwrap_or_default().0;
    let mut news = Vec::new();
    notes.awaited.retain(|id, known| {
        let Some(ended) = state_of(id, &rows) else {
            // By the next prompt, one that never ran has been declined.
            return known == IN_BACKGROUND || !matches!(activity, Activity::Prompt(_));
        };
        let running = ended.ending == Ending::Background;
        if !running || std::mem::replace(known, IN_BACKGROUND.to_owned()) == ANNOUNCED {
            news.push((id.clone(), ended));
        }
        running
    });
    if let Activity::BeforeCommand(call @ Call { tool: false, .. }) = activity {
        notes.awaited.insert(call.id.clone(), ANNOUNCED.to_owned());
    }
    news
}

/// What rows of the transcript say of a command that ran.
fn state_of(id: &str, rows: &str) -> Option<Ended> {
    let mut state = None;
    let about = rows.lines().filter(|row| row.contains(id)).filter_map(|row| serde_json::from_str::<Row>(row).ok());
    for Row { payload } in about {
        if let Some(item) = payload.item.filter(|item| item.id == id && item.status.as_deref() != Some("declined"))
            && let Some(code) = item.exit_code
        {
            return Some(Ended::new(Ending::Exit(code), &item.aggregated_output.unwrap_or_default().0));
        }
        let header = payload.output.as_ref().and_then(|output| output.0.split("\nOutput:").next());
        if payload.call_id.as_deref() == Some(id) && header.is_some_and(|header| header.contains("Process running")) {
            state = Some(Ended::new(Ending::Background, ""));
        }
    }
    state
}

/// Where the session was started. A payload has only the directory of its own command.
fn project(transcript: &Path) -> Option<PathBuf> {
    let file = transcript.is_file().then(|| File::open(transcript))?.ok()?;
    let first = BufReader::new(file.take(NEAR)).lines().next()?.ok()?;
    serde_json::from_str::<Row>(&first).ok()?.payload.cwd
}
