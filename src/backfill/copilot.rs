//! Copilot CLI. A tool's start and its end are rows of their own, and `success` says nothing of a command's status.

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
    agents::{
        Call, Earlier, Ended, Lossy, Written,
        copilot::{shell_id, split_notice},
        part, stated_exit_code,
    },
    model::Ending,
};

pub(super) const FORMAT: Format = Format {
    agent: "copilot",
    variable: "COPILOT_HOME",
    moved: "session-state",
    folder: ".copilot/session-state",
    header,
    reader: || Box::<Copilot>::default(),
};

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
    result: Option<Told>,
    shell_execution: Option<Execution>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Told {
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
    let row: Row<Start> = serde_json::from_str(mentions(row, "\"session.start\"").then_some(row)?).ok()?;
    let Start { session_id, context: Context { cwd, branch } } = row.data;
    Some(Header { session: session_id, actor: None, cwd, branch, at: row.timestamp })
}

#[derive(Default)]
struct Copilot {
    /// Tools that have started, by call id.
    pending: HashMap<String, (String, Arguments)>,
    /// The call that each background shell is running.
    shells: HashMap<String, String>,
}

impl Reader for Copilot {
    fn read(&mut self, row: &str) -> serde_json::Result<Vec<Step>> {
        let wanted = match mentions(row, "\"tool.execution_complete\"") {
            true => self.pending.keys().any(|id| mentions(row, id)),
            false => KINDS.iter().any(|kind| mentions(row, kind)),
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

impl Copilot {
    fn complete(&mut self, data: Data) -> Option<Act> {
        let (tool, arguments) = self.pending.remove(&data.tool_call_id)?;
        let exit = data.shell_execution.and_then(|execution| execution.exit_code);
        if !data.success && exit.is_none() {
            return None;
        }
        let told = data.result.unwrap_or_default().content.0;
        let (output, notice) = split_notice(&told);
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
