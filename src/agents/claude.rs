//! Claude Code. A command's exit status shows only in which event reports it, and a background command's in a prompt.

use std::{
    collections::HashMap,
    env,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use super::{
    AGENTS, Activity, Adapter, Agent, Call, Earlier, Ended, HookInput, Hooks, Sender, UserFolder, Written,
    payload::{Lossy, part, stated_exit_code, string, tail, tool_ended},
    standard::{self, Payload, Tools},
    transcript::{Act, Header, Reader, Source, Step, Transcripts, mentions, row_with, text_of},
};
use crate::model::Ending;

pub const AGENT: Agent = Agent {
    name: "claude",
    title: "Claude Code",
    adapter: Adapter {
        takes_context: |activity| matches!(activity, Activity::Start | Activity::Prompt(_) | Activity::Finished(_)),
        ..standard::adapter("claude-code", read, is_readable)
    },
    resume: Some("claude --resume"),
    programs: &["claude"],
    traces: &[".claude", "CLAUDE.md"],
    user: UserFolder { variable: Some("CLAUDE_CONFIG_DIR"), default: ".claude", below: "" },
    hooks: Hooks::Settings { events: &standard::events(Some(MATCHER)), entry: standard::entry, versioned: false },
    project_hooks: ".claude/settings.json",
    // Started in a subdirectory or a linked worktree, it reads only this one. An entry in both runs once.
    local_hooks: Some(".claude/settings.local.json"),
    skills_in: Some(".claude"),
    // Its extensions for editors set `CLAUDECODE` in a person's terminal too.
    markers: &["CLAUDE_CODE_CHILD_SESSION"],
    session_variables: &["CLAUDE_CODE_SESSION_ID"],
    settings_files: &[".claude/settings*.json", ".claude.json", ".mcp.json"],
    settings_folders: &[".claude/hooks"],
    addresses: &["noreply@anthropic.com"],
    accounts: &["claude[bot]"],
    author_names: &["claude code", "claude opus", "claude sonnet", "claude haiku"],
    project_mcp: &[".mcp.json"],
    mcp_state: Some(".claude.json"),
    mcp_session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    transcripts: Some(Transcripts {
        source: Source::Files { folder: "projects", header },
        reader: || Box::<Transcript>::default(),
    }),
    ..Agent::DEFAULTS
};

const MATCHER: &str = "Bash|PowerShell|Write|Edit|MultiEdit|NotebookEdit|mcp__.*";
const TOOLS: Tools = Tools {
    shells: &["Bash", "PowerShell"],
    editors: &["Write", "Edit", "MultiEdit", "NotebookEdit"],
    ended,
    earlier,
    ..Tools::DEFAULTS
};

/// How much of a background command's output file is read, from its end.
const MAX_OUTPUT: u64 = 256 << 10;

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
    #[serde(alias = "originalFileContents")]
    original_file: Option<Lossy>,
    #[serde(rename = "type")]
    kind: Option<String>,
}

fn is_readable(json: &str) -> bool {
    serde_json::from_str::<Payload>(json).is_ok_and(|payload| {
        let other = AGENTS.iter().find(|agent| (agent.sends_through_claude)(&payload));
        other.map_or_else(|| payload.is_complete(&TOOLS), |other| (other.adapter.is_readable)(json))
    })
}

fn read(json: &str, _: Option<&str>) -> Option<HookInput> {
    let payload: Payload = serde_json::from_str(json).ok()?;
    if let Some(other) = AGENTS.iter().find(|agent| (agent.sends_through_claude)(&payload)) {
        return (other.adapter.read)(json, None);
    }
    let activity = match payload.activity(&TOOLS)? {
        Activity::Prompt(text) => finished_commands(&text).map_or(Activity::Prompt(text), Activity::Finished),
        activity => activity,
    };
    let project = env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
    Some(Sender { project, ..payload.sender(&AGENT.adapter)? }.reports([activity]))
}

fn earlier(payload: &Payload) -> Earlier {
    let response: Response = part(payload.tool_response).unwrap_or_default();
    match response.original_file {
        Some(content) => Earlier::Content(content.0),
        None if response.kind.as_deref() == Some("create") => Earlier::Absent,
        None => Earlier::Unknown,
    }
}

fn ended(payload: &Payload) -> Ended {
    if payload.hook_event_name != "PostToolUseFailure" {
        return success(payload.tool_response);
    }
    let interrupted = payload.is_interrupt == Some(true);
    // Only a shell's error states an exit code.
    let is_shell = payload.is_one_of(TOOLS.shells);
    if is_shell || interrupted { failure(&string(payload.error), interrupted) } else { tool_ended(true) }
}

fn shortened(output: &str) -> bool {
    output.contains(" truncated]")
}

fn failure(error: &str, interrupted: bool) -> Ended {
    let (first, output) = error.split_once('\n').unwrap_or((error, ""));
    let code = first.strip_prefix("Exit code ").and_then(|code| code.trim().parse().ok());
    let ending = code.filter(|_| !interrupted).map_or(Ending::Cancelled, Ending::Exit);
    Ended { ending, output: output.to_owned(), cut: shortened(output) }
}

fn success(response: Option<&RawValue>) -> Ended {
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

/// The outcomes of background commands, by call id, which arrive as a prompt. `None` for a prompt of the user's.
fn finished_commands(prompt: &str) -> Option<Vec<(String, Ended)>> {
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
    let is_notice = prompt.trim_start().starts_with("<task-notification>");
    is_notice.then(|| prompt.split("<task-notification>").filter_map(finished).collect())
}

// Transcripts. A tool's input and its result are separate rows, and each subagent has a file of its own.

pub(super) const UUID_LENGTH: usize = 36;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    timestamp: Option<Timestamp>,
    session_id: Option<&'a str>,
    cwd: Option<PathBuf>,
    git_branch: Option<String>,
    #[serde(default)]
    is_sidechain: bool,
    /// Claude Code wrote this message, and not the user.
    #[serde(default, alias = "isCompactSummary")]
    is_meta: bool,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    #[serde(borrow)]
    tool_use_result: Option<&'a RawValue>,
    /// Only these tell a declined call from an interrupted one.
    #[serde(default)]
    tool_denial_before_run: bool,
    tool_call_ended: Option<&'a str>,
    #[serde(borrow)]
    attachment: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Message<'a> {
    id: Option<&'a str>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(alias = "tool_use_id")]
    id: Option<String>,
    name: Option<&'a str>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    is_error: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    command: Lossy,
    #[serde(alias = "notebook_path")]
    file_path: PathBuf,
    content: Option<Lossy>,
    old_string: Option<Lossy>,
    new_string: Lossy,
    edits: Vec<Input>,
}

#[derive(Deserialize)]
struct Queued {
    prompt: Lossy,
}

fn header(file: &Path, row: &str) -> Option<Header> {
    let row: Row = row_with(row, "\"cwd\"")?;
    let name = file.file_stem()?.to_str()?;
    let actor = name.strip_prefix("agent-").map(str::to_owned);
    // A session that continues another begins with that one's rows.
    let session = if actor.is_none() && name.len() == UUID_LENGTH { name } else { row.session_id? };
    Some(Header { session: session.to_owned(), actor, cwd: row.cwd?, branch: row.git_branch, at: row.timestamp? })
}

struct Pending {
    tool: String,
    input: Input,
    /// Where the command started. The row of its result has the folder that it ended in.
    cwd: Option<PathBuf>,
}

#[derive(Default)]
struct Transcript {
    pending: HashMap<String, Pending>,
    /// The latest message's id and text. Each of its blocks is a row.
    message: (String, String),
}

impl Reader for Transcript {
    fn read(&mut self, row: &str) -> serde_json::Result<Vec<Step>> {
        let wanted = match mentions(row, &["\"tool_result\""]) {
            true => self.pending.keys().any(|id| mentions(row, &[id])),
            false => mentions(row, &["\"assistant\"", "\"user\"", "\"queued_command\""]),
        };
        if !wanted {
            return Ok(Vec::new());
        }
        let row: Row = serde_json::from_str(row)?;
        let at = row.timestamp.unwrap_or_default();
        let content = row.message.as_ref().and_then(|message| message.content);
        let mut acts: Vec<(Act, Option<PathBuf>)> = Vec::new();
        match row.kind {
            "assistant" => acts.extend(self.assistant(&row, content).map(|act| (act, None))),
            "user" => {
                acts.extend(blocks(content).into_iter().filter_map(|block| self.result(block, &row)));
                let prompt = text(content).filter(|text| !row.is_meta && !text.starts_with("[Request interrupted"));
                acts.extend(prompt.into_iter().flat_map(prompted).map(|act| (act, None)));
            }
            "attachment" => {
                let queued = part(row.attachment).into_iter().flat_map(|queued: Queued| prompted(queued.prompt.0));
                acts.extend(queued.filter(|act| matches!(act, Act::Finished(..))).map(|act| (act, None)));
            }
            _ => {}
        }
        let actor = || row.is_sidechain.then(|| "subagent".to_owned());
        let step = |(act, cwd)| Step { at, cwd, branch: row.git_branch.clone(), actor: actor(), act };
        Ok(acts.into_iter().map(step).collect())
    }
}

impl Transcript {
    fn assistant(&mut self, row: &Row, content: Option<&RawValue>) -> Option<Act> {
        for block in blocks(content) {
            if let (Some(id), Some(tool)) = (block.id, block.name)
                && (TOOLS.shells.contains(&tool) || TOOLS.editors.contains(&tool))
                && let Some(input) = part(block.input)
            {
                self.pending.insert(id, Pending { tool: tool.to_owned(), input, cwd: row.cwd.clone() });
            }
        }
        let (words, id) = (text(content)?, row.message.as_ref()?.id.unwrap_or_default());
        let same = !id.is_empty() && id == self.message.0;
        self.message = (id.to_owned(), if same { format!("{}\n\n{words}", self.message.1) } else { words });
        Some(Act::Text(self.message.1.clone()))
    }

    fn result(&mut self, block: Block, row: &Row) -> Option<(Act, Option<PathBuf>)> {
        let (id, Pending { tool, input, cwd }) = self.pending.remove_entry(block.id.as_ref()?)?;
        let (failed, details) = (block.is_error == Some(true), row.tool_use_result);
        if TOOLS.editors.contains(&tool.as_str()) {
            let Response { original_file, .. } = part(details).unwrap_or_default();
            let Input { file_path, content, old_string, new_string, edits, .. } = input;
            let pairs =
                edits.into_iter().map(|edit| (edit.old_string, edit.new_string)).chain([(old_string, new_string)]);
            let written = Written {
                earlier: original_file.map_or(Earlier::Unknown, |content| Earlier::Content(content.0)),
                content: content.map(|content| content.0),
                edits: pairs.filter_map(|(old, new)| Some((old?.0, new.0))).collect(),
                ..Written::default()
            };
            return (!failed).then_some((Act::Wrote(file_path, written), cwd));
        }
        if row.tool_denial_before_run {
            return Some((Act::Declined(id), cwd));
        }
        let said = || text(block.content).unwrap_or_default();
        let mut ended = if failed { failure(&said(), false) } else { success(details) };
        // Only the main transcript is sure to have the details.
        if !failed && details.is_none() {
            ended.output = said();
            if ended.output.starts_with("Command running in background") {
                ended.ending = Ending::Background;
            }
        }
        // Any other error is a refusal, by the user or a hook.
        let started = !failed
            || ended.ending != Ending::Cancelled
            || row.tool_call_ended == Some("stopped_during_run")
            || ["interrupted", "timed out"].iter().any(|how| said().contains(how));
        let call = Call { id, line: input.command.0, powershell: tool == "PowerShell", ..Call::default() };
        started.then_some((Act::Ran(call, ended), cwd))
    }
}

fn blocks(content: Option<&RawValue>) -> Vec<Block<'_>> {
    part(content).unwrap_or_default()
}

fn text(content: Option<&RawValue>) -> Option<String> {
    text_of(content, "\n\n")
}

fn prompted(text: String) -> Vec<Act> {
    match finished_commands(&text) {
        Some(calls) => calls.into_iter().map(|(call, ended)| Act::Finished(call, ended)).collect(),
        None => vec![Act::Prompt(text)],
    }
}
