//! The transcripts of Codex before it wrote completed items: a row for each call of a tool, and one for its output.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::transcript::{FileChange, Row, call, changed, is_shortened};
use crate::{
    agents::{
        Call, Ended, patch,
        payload::{Lossy, unquoted},
        transcript::{Act, Reader, Step, mentions, text_of},
    },
    model::Ending,
};

const STARTS: [&str; 4] = ["\"user_message\"", "\"agent_message\"", "\"function_call\"", "\"custom_tool_call\""];
const ENDS: [&str; 3] = ["\"function_call_output\"", "\"custom_tool_call_output\"", "\"patch_apply_end\""];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    call_id: String,
    name: &'a str,
    #[serde(borrow, alias = "input")]
    arguments: Option<&'a RawValue>,
    #[serde(borrow, alias = "message")]
    output: Option<&'a RawValue>,
    phase: Option<&'a str>,
    success: bool,
    changes: BTreeMap<PathBuf, FileChange>,
}

#[derive(Default, Deserialize)]
struct Arguments {
    #[serde(alias = "cmd")]
    command: Option<Line>,
    workdir: Option<PathBuf>,
    session_id: Option<u64>,
    input: Option<Lossy>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Typed(String),
    Words(Vec<String>),
}

enum Pending {
    Command(Call, Option<PathBuf>),
    /// It reads on from the process with this number.
    Poll(u64),
    Patch(String),
}

#[derive(Default)]
pub struct Calls {
    pending: HashMap<String, Pending>,
    /// For each process that outlived its call, that call's id and the output so far.
    running: HashMap<u64, (String, String)>,
}

impl Reader for Calls {
    fn read(&mut self, row: &str) -> serde_json::Result<Vec<Step>> {
        let is_awaited = || mentions(row, &ENDS) && self.pending.keys().any(|id| mentions(row, &[id]));
        if !mentions(row, &STARTS) && !is_awaited() || mentions(row, &["\"replacement_history\""]) {
            return Ok(Vec::new());
        }
        let Row::<Payload> { timestamp, payload } = serde_json::from_str(row)?;
        let words = || text_of(payload.output, "\n").unwrap_or_default();
        let (acts, cwd) = match (payload.kind, self.pending.remove(&payload.call_id)) {
            ("user_message", _) => (vec![Act::Prompt(words())], None),
            ("agent_message", _) if payload.phase != Some("commentary") => (vec![Act::Text(words())], None),
            ("function_call" | "custom_tool_call", _) => (Vec::from_iter(self.begin(payload)), None),
            ("patch_apply_end", _) if payload.success => {
                (payload.changes.into_iter().flat_map(changed).collect(), None)
            }
            (_, Some(Pending::Patch(text))) if words().contains("Success. Updated") => (patch::acts(&text), None),
            (_, Some(Pending::Command(call, cwd))) => (Vec::from_iter(self.ran(call, &words())), cwd),
            (_, Some(Pending::Poll(process))) => (Vec::from_iter(self.polled(process, &words())), None),
            _ => return Ok(Vec::new()),
        };
        Ok(acts.into_iter().map(|act| Step { cwd: cwd.clone(), ..act.at(timestamp) }).collect())
    }
}

impl Calls {
    fn begin(&mut self, payload: Payload) -> Option<Act> {
        let (id, json) = (payload.call_id, unquoted(payload.arguments));
        let arguments: Arguments = serde_json::from_str(&json).unwrap_or_default();
        let pending = match (payload.name, arguments.command) {
            ("exec_command" | "shell_command" | "shell", Some(Line::Typed(line))) => {
                Pending::Command(Call { id: id.clone(), line, ..Call::default() }, arguments.workdir)
            }
            ("shell", Some(Line::Words(words))) if words.first().is_some_and(|program| program == "apply_patch") => {
                Pending::Patch(words.last()?.clone())
            }
            ("shell", Some(Line::Words(words))) => Pending::Command(call(id.clone(), &words), arguments.workdir),
            ("write_stdin", _) => Pending::Poll(arguments.session_id?),
            ("apply_patch", _) => Pending::Patch(arguments.input.map_or(json, |patch| patch.0)),
            // `exec` runs code that calls tools, of which only completed items tell.
            ("exec_command" | "shell_command" | "shell" | "exec", _) => return Some(Act::Unreadable),
            _ => return None,
        };
        self.pending.insert(id, pending);
        None
    }

    fn ran(&mut self, call: Call, text: &str) -> Option<Act> {
        let (ended, process) = result(text)?;
        self.running.extend(process.map(|process| (process, (call.id.clone(), ended.output.clone()))));
        Some(Act::Ran(call, ended))
    }

    fn polled(&mut self, process: u64, text: &str) -> Option<Act> {
        let (ended, _) = result(text)?;
        self.running.get_mut(&process)?.1 += &ended.output;
        let (call, output) = ended.ending.code().and_then(|_| self.running.remove(&process))?;
        Some(Act::Finished(call, Ended { cut: is_shortened(&output), output, ..ended }))
    }
}

/// What a tool's output says of its command, and the number of its process if that runs on. `None` if it never ran.
fn result(text: &str) -> Option<(Ended, Option<u64>)> {
    #[derive(Deserialize)]
    struct Structured {
        output: Lossy,
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        exit_code: i32,
    }
    let ended = |ending, output: &str| Ended { cut: is_shortened(output), ..Ended::new(ending, output) };
    if let Ok(Structured { output, metadata }) = serde_json::from_str(text) {
        return Some((ended(Ending::Exit(metadata.exit_code), &output.0), None));
    }
    let Some((header, output)) = text.split_once("\nOutput:\n") else {
        return text.starts_with("aborted").then(|| (ended(Ending::Cancelled, ""), None));
    };
    let after = |lead: &str| header.lines().find_map(|line| line.strip_prefix(lead));
    let code = after("Process exited with code ").or_else(|| after("Exit code: ")).and_then(|code| code.parse().ok());
    let process = after("Process running with session ID ").and_then(|number| number.parse().ok());
    let unfinished = if process.is_some() { Ending::Background } else { Ending::Unknown };
    Some((ended(code.map_or(unfinished, Ending::Exit), output), process))
}
