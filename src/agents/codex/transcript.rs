//! Codex's transcripts. Completed items say all that is needed, whether the model called tools directly or from code.
//! Versions that write none are read by [`Calls`].

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::calls::Calls;
use crate::{
    agents::{
        Call, Ended, Written,
        patch::passages,
        payload::Lossy,
        transcript::{Act, Header, Reader, Step, mentions, row_with, text_of},
    },
    model::Ending,
    text,
};

const ITEMS: [&str; 4] = ["\"UserMessage\"", "\"AgentMessage\"", "\"CommandExecution\"", "\"FileChange\""];

#[derive(Deserialize)]
pub struct Row<T> {
    pub timestamp: Timestamp,
    pub payload: T,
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
    content: Option<Box<RawValue>>,
    command: Vec<String>,
    cwd: Option<String>,
    aggregated_output: Option<Lossy>,
    exit_code: Option<i32>,
    changes: BTreeMap<PathBuf, FileChange>,
}

#[derive(Deserialize)]
pub struct FileChange {
    #[serde(rename = "type")]
    kind: String,
    content: Option<String>,
    unified_diff: Option<String>,
    move_path: Option<PathBuf>,
}

pub fn header(_: &Path, row: &str) -> Option<Header> {
    let Row::<Meta> { timestamp, payload } = row_with(row, "\"session_meta\"")?;
    let session = payload.session_id.unwrap_or_else(|| payload.id.clone());
    let actor = Some(payload.id).filter(|id| *id != session);
    Some(Header { session, actor, cwd: payload.cwd, branch: payload.git.and_then(|git| git.branch), at: timestamp })
}

#[derive(Default)]
pub struct Transcript {
    has_items: bool,
    calls: Calls,
}

impl Reader for Transcript {
    fn read(&mut self, row: &str) -> serde_json::Result<Vec<Step>> {
        if !mentions(row, &["\"item_completed\""]) || !mentions(row, &ITEMS) {
            return if self.has_items { Ok(Vec::new()) } else { self.calls.read(row) };
        }
        self.has_items = true;
        let Row { timestamp, payload: Completed { item } } = serde_json::from_str(row)?;
        let words = text_of(item.content.as_deref(), "\n").unwrap_or_default();
        let acts = match item.kind.as_str() {
            "UserMessage" => vec![Act::Prompt(words)],
            "AgentMessage" => vec![Act::Text(words)],
            "CommandExecution" if item.status != "declined" => {
                let output = item.aggregated_output.unwrap_or_default().0;
                let cut = is_shortened(&output);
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
pub fn call(id: String, words: &[String]) -> Call {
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

pub fn changed((path, change): (PathBuf, FileChange)) -> Vec<Act> {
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

pub fn is_shortened(output: &str) -> bool {
    output.contains(" truncated…") || output.contains(" truncated]")
}
