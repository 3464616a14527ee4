//! Codex. Its hooks report a failed command just as they do a passing one: only its transcript has the exit code.

mod calls;
mod transcript;

use std::{
    env,
    fs::{self, File},
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use jsonc_parser::{cst::CstInputValue, json};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Activity, Agent, Call, Ended, HookInput, Hooks, Installed, McpFormat, OURS, Obstacle, RUN_SESSION, Sender,
    Subscription, UserFolder,
    memory::Notes,
    payload::{Lossy, part, read_settings, tail, tool_ended},
    shells,
    standard::{self, Entry, Payload, Tools},
    transcript::{Source, Transcripts},
};
use crate::model::{Ending, Observed};

pub const AGENT: Agent = Agent {
    name: "codex",
    title: "Codex",
    adapter: standard::adapter("codex", read, is_readable),
    resume: Some("codex resume"),
    programs: &["codex"],
    traces: &[".codex"],
    user: UserFolder { variable: Some("CODEX_HOME"), default: ".codex", below: "" },
    hooks: Hooks::Settings { events: EVENTS, entry, versioned: false },
    project_hooks: ".codex/hooks.json",
    user_hooks: "hooks.json",
    project_to_do: Some(APPROVE),
    user_to_do: Some(APPROVE),
    obstacle,
    markers: &["CODEX_CI"],
    session_variables: &["CODEX_SESSION_ID", "CODEX_THREAD_ID"],
    settings_folders: &[".codex"],
    addresses: &["noreply@openai.com", "codex@openai.com"],
    accounts: &["chatgpt-codex-connector[bot]"],
    author_names: &["openai codex"],
    project_mcp: &[".codex/config.toml"],
    user_mcp: &["config.toml"],
    mcp_format: McpFormat::Toml,
    transcripts: Some(Transcripts {
        source: Source::Files { folder: "sessions", header: transcript::header },
        reader: || Box::<transcript::Transcript>::default(),
    }),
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
const APPROVE: &str =
    "Codex skips hooks until you approve them: start it, trust the folder, and approve them under /hooks.";
const TOOLS: Tools = Tools { shells: &["Bash"], patchers: &["apply_patch"], ended, ..Tools::DEFAULTS };

fn entry(Entry { event, matcher, command, timeout }: Entry) -> CstInputValue {
    let (windows, timeout) = (shells::for_any(&command), if event == "SessionEnd" { 3 } else { timeout });
    let hooks = json!([{"type": "command", "command": command, "commandWindows": windows, "timeout": timeout}]);
    standard::group(matcher, hooks)
}

/// Codex keeps a hash of each hook that the user approved. We can tell that there is one, but not whether it matches.
fn obstacle(hooks: &Installed) -> Option<Obstacle> {
    let source = fs::read_to_string(hooks.user_folder.join("config.toml")).unwrap_or_default();
    let config: Value = toml::from_str(&source).unwrap_or_default();
    let trusts = |root: &Path| config["projects"][root.to_string_lossy().as_ref()]["trust_level"] == "trusted";
    if hooks.is_in_project() && !trusts(&hooks.location.root) && !hooks.location.common_dir.parent().is_some_and(trusts)
    {
        let fix = "start `codex` here, trust the folder, and approve the hooks under /hooks";
        return Some(Obstacle::silent("this folder is not trusted, so its hooks are skipped", fix));
    }
    let settings = read_settings(hooks.file);
    let approved = |&(event, _): &Subscription| {
        let (group, place) = position(&settings, event).unwrap_or_default();
        let key = format!("{}:{}:{group}:{place}", hooks.file.display(), snake_case(event));
        let state = &config["hooks"]["state"][key];
        state["trusted_hash"].is_string() && state["enabled"] != false
    };
    let fix = "start `codex`, and approve them under /hooks";
    (!EVENTS.iter().all(approved)).then(|| Obstacle::silent("its hooks are not approved, so they are skipped", fix))
}

/// Where our entry stands among an event's: its group, and its place in that.
fn position(settings: &Value, event: &str) -> Option<(usize, usize)> {
    let within = |group: &Value| group["hooks"].as_array()?.iter().position(|hook| hook.to_string().contains(OURS));
    (0..).zip(settings["hooks"][event].as_array()?).find_map(|(index, group)| Some((index, within(group)?)))
}

fn snake_case(event: &str) -> String {
    let words = event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    words.skip(1).collect()
}

/// How much of the transcript is searched from its end: first, and at most. A command's row holds all of its output.
const NEAR: u64 = 256 << 10;
const FAR: u64 = 16 << 20;

/// What is known of a command that no hook has reported the end of.
const ANNOUNCED: &str = "announced";
const IN_BACKGROUND: &str = "in the background";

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

/// The little that a hook reads from a row of the transcript.
#[derive(Deserialize)]
struct HookRow {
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
    let Ok(payload) = serde_json::from_str::<Payload>(json) else { return notice(json) };
    let project = payload.transcript_path.as_deref().and_then(project);
    let sender = Sender { project, ..payload.sender(&AGENT.adapter)? };
    let is_tool = matches!(payload.hook_event_name.as_str(), "PreToolUse" | "PostToolUse");
    if let Some(subagent) = payload.agent_id.as_ref().filter(|_| !is_tool) {
        sender.memory_of(subagent).notes.root = Some(sender.session.clone());
        return None;
    }
    let mut activities = payload.activities(&TOOLS)?;
    if let Activity::BeforeCommand(call) | Activity::AfterCommand(call, _) = activities.last_mut()? {
        call.powershell = cfg!(windows) && !call.tool;
    }
    let mut memory = sender.memory();
    let echo = memory.notes.is_echo(activities.last()?);
    if let Some(transcript) = payload.transcript_path.as_deref().filter(|_| !echo) {
        let earlier = unreported(&mut memory.notes, activities.last()?, transcript);
        activities.insert(0, Activity::Finished(earlier));
    }
    Some(HookInput { echo, ..sender.reports(activities) })
}

fn is_readable(json: &str) -> bool {
    TOOLS.can_read(json) || serde_json::from_str::<Notice>(json).is_ok()
}

/// Reads what `notify` passes: a turn's prompt and last message. It is ignored where the hooks run, as they report both.
fn notice(json: &str) -> Option<HookInput> {
    let mut notice = serde_json::from_str::<Notice>(json).ok().filter(|notice| notice.kind == "agent-turn-complete")?;
    let sender = Sender::new(&AGENT.adapter, notice.thread_id, notice.cwd)?;
    let memory = sender.memory();
    if memory.notes.has_seen_hooks() || memory.notes.root.is_some() {
        return None;
    }
    let prompt = notice.input_messages.pop().map(|prompt| Activity::Prompt(prompt.0));
    let end = Activity::TurnEnd { message: notice.last_assistant_message.unwrap_or_default().0, retry: true };
    // Under `run` the edits are recorded too, so the session is not marked as seen by `notify` alone.
    let way = env::var_os(RUN_SESSION).is_none().then_some(Activity::Observed(Observed::Notify));
    Some(sender.reports(way.into_iter().chain(prompt).chain([end])))
}

fn ended(payload: &Payload) -> Ended {
    #[derive(Deserialize)]
    struct McpResult {
        #[serde(rename = "isError")]
        failed: bool,
    }
    if payload.tool_name.as_deref() != Some("Bash") {
        return tool_ended(part::<McpResult>(payload.tool_response).is_some_and(|result| result.failed));
    }
    let recorded = |max| state_of(&payload.call_id(), &tail(payload.transcript_path.as_deref()?, max)?.0);
    let ended = |max| recorded(max).filter(|ended| ended.ending != Ending::Background);
    let ended = ended(NEAR).or_else(|| ended(FAR)).unwrap_or(Ended::new(Ending::Unknown, ""));
    match part::<Lossy>(payload.tool_response).filter(|_| ended.output.is_empty()) {
        Some(output) => Ended { cut: output.0.contains(" truncated…"), output: output.0, ..ended },
        None => ended,
    }
}

/// Finds in the transcript how earlier commands ended. No hook reports that unless the model polls them to their end.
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

/// What rows of the transcript say of a command.
fn state_of(id: &str, rows: &str) -> Option<Ended> {
    let mut state = None;
    let about = rows.lines().filter(|row| row.contains(id)).filter_map(|row| serde_json::from_str::<HookRow>(row).ok());
    for HookRow { payload } in about {
        if let Some(item) = payload.item.filter(|item| item.id == id)
            && let declined = (item.status.as_deref() == Some("declined")).then_some(Ending::Declined)
            && let Some(ending) = declined.or(item.exit_code.map(Ending::Exit))
        {
            return Some(Ended::new(ending, &item.aggregated_output.unwrap_or_default().0));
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
    serde_json::from_str::<HookRow>(&first).ok()?.payload.cwd
}
