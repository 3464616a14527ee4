//! Gemini CLI. A row is written again each time that it grows, and the project is named in a file of its own.

use std::{
    collections::HashSet,
    fs,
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
    agents::{Call, Earlier, Ended, Lossy, Written, gemini, part},
    model::Ending,
    text,
};

pub(super) const FORMAT: Format = Format {
    agent: "gemini",
    variable: "GEMINI_CLI_HOME",
    moved: ".gemini/tmp",
    folder: ".gemini/tmp",
    header,
    reader: || Box::<Gemini>::default(),
};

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

#[derive(Default, Deserialize)]
#[serde(default)]
struct Args {
    command: Lossy,
    #[serde(alias = "directory")]
    dir_path: Option<PathBuf>,
    file_path: PathBuf,
    content: Option<Lossy>,
    old_string: Option<Lossy>,
    new_string: Lossy,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Display {
    original_content: Option<Lossy>,
    new_content: Option<Lossy>,
    is_new_file: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Piece {
    text: Option<Lossy>,
    function_response: Option<Answer>,
}

#[derive(Deserialize)]
struct Answer {
    response: Response,
}

#[derive(Deserialize)]
struct Response {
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
struct Gemini {
    /// The prompts and calls that have been given.
    given: HashSet<String>,
}

impl Reader for Gemini {
    fn read(&mut self, row: &str) -> serde_json::Result<Vec<Step>> {
        let wanted = match mentions(row, "\"toolCalls\"") {
            true => ["\"run_shell_command\"", "\"write_file\"", "\"replace\"", "[]"].iter().any(|it| mentions(row, it)),
            false => mentions(row, "\"content\"") && !mentions(row, "\"functionResponse\""),
        };
        if !wanted {
            return Ok(Vec::new());
        }
        let row: Row = serde_json::from_str(row)?;
        let (Some(id), Some(at)) = (row.id, row.timestamp) else { return Ok(Vec::new()) };
        let words = words(row.content).filter(|words| !words.is_empty());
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
        let calls = done.filter(|call| self.given.insert(call.id.clone())).filter_map(|call| tool(call, at));
        Ok(said.map(|act| act.at(at)).into_iter().chain(calls).collect())
    }
}

fn words(content: Option<&RawValue>) -> Option<String> {
    if content?.get().starts_with('"') {
        return part(content).map(|text: Lossy| text.0);
    }
    Some(part::<Vec<Piece>>(content)?.into_iter().filter_map(|piece| Some(piece.text?.0)).collect())
}

fn tool(call: ToolCall, at: Timestamp) -> Option<Step> {
    let args: Args = part(call.args)?;
    let act = match call.name {
        "run_shell_command" => {
            let told = part::<Vec<Piece>>(call.result)
                .and_then(|pieces| pieces.into_iter().next()?.function_response?.response.output);
            let shown = part::<Lossy>(call.result_display).unwrap_or_default().0;
            let ended = match told {
                Some(told) => gemini::shell_result(&told.0, &shown, call.status == "error"),
                None if call.status == "error" => return None,
                None => Ended { ending: Ending::Unknown, output: shown, cut: false },
            };
            Act::Ran(Call { id: call.id, line: args.command.0, powershell: cfg!(windows), ..Call::default() }, ended)
        }
        "write_file" | "replace" => {
            let display: Display = part(call.result_display).unwrap_or_default();
            let earlier = match display.original_content {
                _ if display.is_new_file => Earlier::Absent,
                Some(content) => Earlier::Content(content.0),
                None => Earlier::Unknown,
            };
            let content = display.new_content.or(args.content).map(|content| content.0);
            let edits = args.old_string.map(|old| (old.0, args.new_string.0)).into_iter().collect();
            Act::Wrote(args.file_path, Written { earlier, content, edits, ..Written::default() })
        }
        _ => return None,
    };
    Some(Step { cwd: args.dir_path, ..act.at(call.timestamp.unwrap_or(at)) })
}
