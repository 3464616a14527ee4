//! OpenCode's past sessions, which it keeps in SQLite: a session has messages, and a message has parts.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags};
use serde::Deserialize;

use crate::{
    agents::{
        Call, Earlier, Ended, UserFolder, Written, patch,
        payload::Lossy,
        transcript::{Act, Database, Header, Reader, Source, Step, Transcripts},
    },
    model::Ending,
};

pub const TRANSCRIPTS: Transcripts = Transcripts {
    source: Source::Database(Database {
        file: UserFolder { variable: Some("XDG_DATA_HOME"), default: ".local/share", below: "opencode/opencode.db" },
        sessions,
        rows,
    }),
    reader: || Box::new(Transcript),
};

/// Each session, with the one at the top of those that started it.
const SESSIONS: &str = "
    WITH RECURSIVE line(id, root) AS (
        SELECT id, id FROM session WHERE parent_id IS NULL OR parent_id NOT IN (SELECT id FROM session)
        UNION SELECT session.id, root FROM session JOIN line ON session.parent_id = line.id)
    SELECT id, root, directory, time_created, coalesce(bytes, 0) FROM line JOIN session USING (id)
    LEFT JOIN (SELECT session_id AS id, sum(octet_length(data)) AS bytes FROM part GROUP BY 1) USING (id)";

const PARTS: &str = "
    SELECT json_object('role', message.data ->> 'role', 'at', coalesce(message.data ->> '$.time.created', 0),
        'part', json(part.data))
    FROM part JOIN message ON message.id = part.message_id
    WHERE part.session_id = ?1 AND (part.data ->> 'type' = 'text'
        OR part.data ->> 'tool' IN ('bash', 'write', 'edit', 'multiedit', 'apply_patch', 'patch'))
    ORDER BY message.time_created, message.id, part.id";

fn open(file: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

fn sessions(file: &Path) -> Result<Vec<(Header, u64)>> {
    let database = open(file)?;
    let mut query = database.prepare(SESSIONS)?;
    let found = query.query_and_then([], |row| {
        let (id, session, cwd, at, bytes): (String, String, String, i64, i64) = row.try_into()?;
        let (actor, at) = (Some(id).filter(|id| *id != session), Timestamp::from_millisecond(at)?);
        Ok((Header { session, actor, cwd: cwd.into(), branch: None, at }, bytes.try_into()?))
    })?;
    found.collect()
}

fn rows(file: &Path, header: &Header) -> Result<Vec<u8>> {
    let (database, mut lines) = (open(file)?, Vec::new());
    let id = header.actor.as_ref().unwrap_or(&header.session);
    for row in database.prepare(PARTS)?.query_map([id], |row| row.get::<_, String>(0))? {
        writeln!(lines, "{}", row?)?;
    }
    Ok(lines)
}

#[derive(Deserialize)]
struct Row {
    role: String,
    at: i64,
    part: Part,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    text: Option<Lossy>,
    synthetic: bool,
    time: Time,
    tool: String,
    #[serde(rename = "callID")]
    call: String,
    state: State,
}

#[derive(Default, Deserialize)]
struct Time {
    end: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State {
    status: String,
    input: Input,
    output: Lossy,
    error: Lossy,
    metadata: Metadata,
    time: Time,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Input {
    command: Lossy,
    workdir: Option<PathBuf>,
    file_path: PathBuf,
    content: Option<Lossy>,
    old_string: Option<Lossy>,
    new_string: Lossy,
    edits: Vec<Input>,
    patch_text: Lossy,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    exit: Option<i32>,
    truncated: bool,
    files: Vec<Patched>,
}

/// Some versions give each patched file whole.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Patched {
    file_path: PathBuf,
    #[serde(rename = "type")]
    kind: String,
    before: Option<Lossy>,
    after: Option<Lossy>,
}

struct Transcript;

impl Reader for Transcript {
    fn read(&mut self, row: &str) -> serde_json::Result<Vec<Step>> {
        let Row { role, at, mut part } = serde_json::from_str(row)?;
        let at = Timestamp::from_millisecond(part.state.time.end.or(part.time.end).unwrap_or(at)).unwrap_or_default();
        let cwd = part.state.input.workdir.take();
        let acts = match part.text.take() {
            Some(_) if part.synthetic => Vec::new(),
            Some(text) => vec![if role == "user" { Act::Prompt(text.0) } else { Act::Text(text.0) }],
            None => tool(part),
        };
        Ok(acts.into_iter().map(|act| Step { cwd: cwd.clone(), ..act.at(at) }).collect())
    }
}

fn tool(Part { tool, call, state: State { status, input, output, error, metadata, .. }, .. }: Part) -> Vec<Act> {
    match (tool.as_str(), status == "completed") {
        // A command that was declined ends in an error too, and never ran.
        ("bash", completed) if completed || error.0.contains("abort") => {
            let ending = metadata.exit.map_or(Ending::Cancelled, Ending::Exit);
            let call = Call { id: call, line: input.command.0, ..Call::default() };
            vec![Act::Ran(call, Ended { ending, output: output.0, cut: metadata.truncated })]
        }
        (_, false) => Vec::new(),
        ("apply_patch" | "patch", _) => {
            let whole: Option<Vec<Act>> = metadata.files.into_iter().map(patched).collect();
            whole.filter(|acts| !acts.is_empty()).unwrap_or_else(|| patch::acts(&input.patch_text.0))
        }
        _ => {
            let pairs = input.edits.into_iter().map(|edit| (edit.old_string, edit.new_string));
            let pairs = pairs.chain([(input.old_string, input.new_string)]);
            let edits = pairs.filter_map(|(old, new)| Some((old?.0, new.0))).collect();
            let content = input.content.map(|content| content.0);
            vec![Act::Wrote(input.file_path, Written { content, edits, ..Written::default() })]
        }
    }
}

fn patched(Patched { file_path, kind, before, after }: Patched) -> Option<Act> {
    let earlier = match kind.as_str() {
        "delete" => return Some(Act::Deleted(file_path, before.map(|content| content.0))),
        "add" => Earlier::Absent,
        "update" => Earlier::Content(before?.0),
        _ => return None,
    };
    Some(Act::Wrote(file_path, Written { earlier, content: Some(after?.0), ..Written::default() }))
}
