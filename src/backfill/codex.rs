//! Codex. Its completed items say all that is needed, whether the model called tools directly or from code.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::Deserialize;

use super::{
    Format,
    step::{Act, Header, Reader, Step, mentions, passages},
};
use crate::{
    agents::{Call, Ended, Lossy, Written},
    model::Ending,
    text,
};

pub(super) const FORMAT: Format = Format {
    agent: "codex",
    variable: "CODEX_HOME",
    moved: "sessions",
    folder: ".codex/sessions",
    header,
    reader: || Box::new(Codex),
};

const ITEMS: [&str; 4] = ["\"UserMessage\"", "\"AgentMessage\"", "\"CommandExecution\"", "\"FileChange\""];

#[derive(Deserialize)]
struct Row<T> {
    timestamp: Timestamp,
    payload: T,
}

#[derive(Deserialize)]
struct Meta {
    id: String,
    /// For a subagent, its parent's id.
    session_id: Option<String>,
    cwd: PathBuf,
    git: Option<Git>,
}

#[derive(Deserialize)]
struct Git {
    branch: Option<String>,
}

#[derive(Deserialize)]
struct Completed {
    item: Item,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    #[serde(rename = "type")]
    kind: String,
    id: String,
    status: String,
    content: Vec<Passage>,
    command: Vec<String>,
    cwd: Option<String>,
    aggregated_output: Option<Lossy>,
    exit_code: Option<i32>,
    changes: BTreeMap<PathBuf, FileChange>,
}

#[derive(Deserialize)]
struct Passage {
    text: Option<Lossy>,
}

#[derive(Deserialize)]
struct FileChange {
    #[serde(rename = "type")]
    kind: String,
    content: Option<String>,
    unified_diff: Option<String>,
    move_path: Option<PathBuf>,
}

fn header(_: &Path, row: &str) -> Option<Header> {
    let Row::<Meta> { timestamp, payload } =
        serde_json::from_str(mentions(row, "\"session_meta\"").then_some(row)?).ok()?;
    let session = payload.session_id.unwrap_or_else(|| payload.id.clone());
    let actor = Some(payload.id).filter(|id| *id != session);
    Some(Header { session, actor, cwd: payload.cwd, branch: payload.git.and_then(|git| git.branch), at: timestamp })
}

struct Codex;

impl Reader for Codex {
    fn read(&mut self, row: &str) -> serde_json::Result<Vec<Step>> {
        if !mentions(row, "\"item_completed\"") || !ITEMS.iter().any(|kind| mentions(row, kind)) {
            return Ok(Vec::new());
        }
        let Row { timestamp, payload: Completed { item } } = serde_json::from_str(row)?;
        let words = item.content.into_iter().filter_map(|passage| Some(passage.text?.0)).collect::<Vec<_>>().join("\n");
        let acts = match item.kind.as_str() {
            "UserMessage" => vec![Act::Prompt(words)],
            "AgentMessage" => vec![Act::Text(words)],
            "CommandExecution" if item.status != "declined" => {
                let output = item.aggregated_output.unwrap_or_default().0;
                let cut = output.contains(" truncated…") || output.contains(" truncated]");
                let ended = Ended { ending: item.exit_code.map_or(Ending::Unknown, Ending::Exit), output, cut };
                vec![Act::Ran(call(item.id, &item.command), ended)]
            }
            "FileChange" if item.status == "completed" => item.changes.into_iter().flat_map(changed).collect(),
            _ => Vec::new(),
        };
        let cwd = item.cwd.as_deref().and_then(folder);
        Ok(acts.into_iter().map(|act| Step { cwd: cwd.clone(), ..act.at(timestamp) }).collect())
    }
}

/// The line as the model wrote it, without the shell that Codex wraps it in.
fn call(id: String, words: &[String]) -> Call {
    let (line, powershell) = match words {
        [_, flag, line] if matches!(flag.as_str(), "-c" | "-lc") && words[0].ends_with("sh") => (line.clone(), false),
        [_, .., flag, line] if flag == "-Command" => (line.clone(), true),
        _ => (words.iter().map(|word| text::shell_word(word)).collect::<Vec<_>>().join(" "), false),
    };
    Call { id, line, powershell, ..Call::default() }
}

/// A path, or a `file:` URL.
fn folder(cwd: &str) -> Option<PathBuf> {
    let Some(encoded) = cwd.strip_prefix("file://") else { return Some(cwd.into()) };
    let path = percent_encoding::percent_decode_str(encoded).decode_utf8().ok()?;
    Some(path.strip_prefix('/').filter(|_| cfg!(windows)).unwrap_or(&path).into())
}

fn changed((path, change): (PathBuf, FileChange)) -> Vec<Act> {
    if change.kind == "delete" {
        return vec![Act::Deleted(path, change.content)];
    }
    let edits = change.unified_diff.as_deref().map(passages).unwrap_or_default();
    let written = Written { content: change.content, edits, ..Written::default() };
    match change.move_path {
        Some(target) => vec![Act::Deleted(path, None), Act::Wrote(target, written)],
        None => vec![Act::Wrote(path, written)],
    }
}
