//! Claude Code. A tool's input and its result are rows of their own, and a subagent has a file of its own.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    Format,
    step::{Act, Header, Reader, Step, mentions},
};
use crate::{
    agents::{Activity, Call, Earlier, Lossy, Written, claude, part},
    model::Ending,
};

pub(super) const FORMAT: Format = Format {
    agent: "claude-code",
    variable: "CLAUDE_CONFIG_DIR",
    moved: "projects",
    folder: ".claude/projects",
    header,
    reader: || Box::<Claude>::default(),
};

const UUID_LENGTH: usize = 36;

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
    /// Claude Code wrote it, and not the user.
    #[serde(default, alias = "isCompactSummary")]
    is_meta: bool,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    #[serde(borrow)]
    tool_use_result: Option<&'a RawValue>,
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
    text: Option<Lossy>,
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

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Found {
    #[serde(alias = "originalFileContents")]
    original_file: Option<Lossy>,
}

#[derive(Deserialize)]
struct Queued {
    prompt: Lossy,
}

fn header(file: &Path, row: &str) -> Option<Header> {
    let row: Row = serde_json::from_str(mentions(row, "\"cwd\"").then_some(row)?).ok()?;
    let name = file.file_stem()?.to_str()?;
    let actor = name.strip_prefix("agent-").map(str::to_owned);
    // A session that continues another begins with that one's rows.
    let session = if actor.is_none() && name.len() == UUID_LENGTH { name } else { row.session_id? };
    Some(Header { session: session.to_owned(), actor, cwd: row.cwd?, branch: row.git_branch, at: row.timestamp? })
}

struct Pending {
    tool: String,
    input: Input,
    /// A result's row has the folder that its command ended in.
    cwd: Option<PathBuf>,
}

#[derive(Default)]
struct Claude {
    pending: HashMap<String, Pending>,
    /// The latest message's id and text. Each of its blocks is a row.
    message: (String, String),
}

impl Reader for Claude {
    fn read(&mut self, row: &str) -> serde_json::Result<Vec<Step>> {
        let wanted = match mentions(row, "\"tool_result\"") {
            true => self.pending.keys().any(|id| mentions(row, id)),
            false => ["\"assistant\"", "\"user\"", "\"queued_command\""].iter().any(|kind| mentions(row, kind)),
        };
        if !wanted {
            return Ok(Vec::new());
        }
        let row: Row = serde_json::from_str(row)?;
        let Some(at) = row.timestamp else { return Ok(Vec::new()) };
        let content = row.message.as_ref().and_then(|message| message.content);
        let mut acts: Vec<(Act, Option<PathBuf>)> = Vec::new();
        match row.kind {
            "assistant" => acts.extend(self.assistant(&row, content).map(|act| (act, None))),
            "user" => {
                acts.extend(blocks(content).into_iter().filter_map(|block| self.result(block, row.tool_use_result)));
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

impl Claude {
    fn assistant(&mut self, row: &Row, content: Option<&RawValue>) -> Option<Act> {
        for block in blocks(content) {
            if let (Some(id), Some(tool @ ("Bash" | "PowerShell" | "Write" | "Edit" | "MultiEdit" | "NotebookEdit"))) =
                (block.id, block.name)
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

    fn result(&mut self, block: Block, details: Option<&RawValue>) -> Option<(Act, Option<PathBuf>)> {
        let (id, Pending { tool, input, cwd }) = self.pending.remove_entry(block.id.as_ref()?)?;
        let failed = block.is_error == Some(true);
        if !matches!(tool.as_str(), "Bash" | "PowerShell") {
            let Found { original_file } = part(details).unwrap_or_default();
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
        let said = || text(block.content).unwrap_or_default();
        let mut ended = if failed { claude::failed(&said(), false) } else { claude::succeeded(details) };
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
            || ["interrupted", "timed out"].iter().any(|how| said().contains(how));
        let call = Call { id, line: input.command.0, powershell: tool == "PowerShell", ..Call::default() };
        started.then_some((Act::Ran(call, ended), cwd))
    }
}

fn blocks(content: Option<&RawValue>) -> Vec<Block<'_>> {
    part(content).unwrap_or_default()
}

/// Content is a string, or blocks of which some are text.
fn text(content: Option<&RawValue>) -> Option<String> {
    if content?.get().starts_with('"') {
        return part(content).map(|text: Lossy| text.0);
    }
    let texts: Vec<String> = blocks(content).into_iter().filter_map(|block| Some(block.text?.0)).collect();
    (!texts.is_empty()).then(|| texts.join("\n\n"))
}

fn prompted(text: String) -> Vec<Act> {
    match claude::prompt(text) {
        Activity::Finished(calls) => calls.into_iter().map(|(call, ended)| Act::Finished(call, ended)).collect(),
        Activity::Prompt(text) => vec![Act::Prompt(text)],
        _ => Vec::new(),
    }
}
