//! What adapters share in reading payloads: tolerant JSON, the ends of files, and the tools that several agents have.

use std::{
    fmt,
    fs::{self, File},
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use jsonc_parser::{ParseOptions, cst::CstRootNode};
use serde::{Deserialize, Deserializer, de::Visitor};
use serde_json::{Value, value::RawValue};

use super::report::{Activity, Call, Ended, Written};
use crate::{
    model::Ending,
    text,
    words::{any_case::fits_any, listed},
};

/// A JSON string that may hold half a surrogate pair, as JavaScript leaves when it shortens text.
#[derive(Default)]
pub struct Lossy(pub String);

impl<'de> Deserialize<'de> for Lossy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;

        impl Visitor<'_> for Bytes {
            type Value = Lossy;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Lossy, E> {
                Ok(Lossy(String::from_utf8_lossy(bytes).into_owned()))
            }
        }

        deserializer.deserialize_bytes(Bytes)
    }
}

/// A field whose shape depends on the tool. `None` if it is missing or has another shape.
pub fn part<'a, T: Deserialize<'a>>(json: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(json?.get()).ok()
}

/// A field that should be a string. Empty if it is not.
pub fn string(json: Option<&RawValue>) -> String {
    part::<Lossy>(json).unwrap_or_default().0
}

/// The JSON of a field that may come inside a string.
pub fn unquoted(json: Option<&RawValue>) -> String {
    part::<Lossy>(json.filter(|json| json.get().starts_with('"')))
        .map_or_else(|| json.map_or("", RawValue::get).to_owned(), |inner| inner.0)
}

/// A JSON file that may have comments. `Null` if it cannot be read.
pub fn read_settings(file: &Path) -> Value {
    let bytes = fs::read(file).unwrap_or_default();
    let root = CstRootNode::parse(&text::decode(&bytes), &ParseOptions::default());
    root.ok().and_then(|root| root.to_serde_value()).unwrap_or_default()
}

/// The last `max` bytes of a file, and whether there was more.
pub fn tail(path: &Path, max: u64) -> Option<(String, bool)> {
    let start = path.metadata().ok().filter(|found| found.is_file())?.len().saturating_sub(max);
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(start)).ok()?;
    file.take(max).read_to_end(&mut bytes).ok()?;
    Some((text::decode(&bytes).into_owned(), start > 0))
}

/// Whether a tool of an MCP server may change files. One whose name starts with a verb of reading is spared the snapshots.
pub fn may_write(tool: &str) -> bool {
    const READING: [&str; 10] =
        ["get", "list", "read", "search", "find", "fetch", "query", "describe", "view", "resolve"];
    // Snapshots around a flow's own tools would blame a node for what its neighbours wrote meanwhile.
    if matches!(tool.strip_prefix("mcp__foreman__"), Some("complete" | "block" | "context" | "propose")) {
        return false;
    }
    let name = tool.rsplit("__").next().unwrap_or(tool).to_lowercase();
    !READING.iter().any(|verb| name.starts_with(verb)) || name.contains("replace")
}

/// Whether an agent's tool that we do not read may change files, by the words of its name. Snapshots are taken round
/// such a tool, so a new one is never missed. They are not taken round one that waits for a person or a subagent.
pub fn may_act(tool: &str) -> bool {
    const WAITING: &str = "agent agents subagent task team ask question questions todo todos plan skill wait await \
        sleep memory intent spec";
    const WRITING: &str = "write edit replace create delete remove rename move patch insert apply run exec";
    const READING: &str = "get list ls read search find fetch view grep glob usages errors web webfetch websearch \
        codesearch todowrite todoread lsp report think";
    let parts = tool.chars().flat_map(|c| [c.is_uppercase().then_some('_'), Some(c)]).flatten();
    let name = if tool.contains(char::is_lowercase) { parts.collect() } else { tool.to_owned() }.to_lowercase();
    let has = |words| name.split(|c: char| !c.is_alphanumeric()).any(|word| listed(words, word));
    has("run") && has("task") && !has("team") || !has(WAITING) && (has(WRITING) || !has(READING))
}

/// The SQL in the input of an MCP server's tool, unless it only reads.
pub fn statement(tool: &str, input: &str) -> Option<String> {
    const DATABASES: &str =
        "*sql* *postgres* *db_* *db-* *database* *supabase* *neon* *bigquery* *snowflake* *clickhouse*";
    let input: Value = serde_json::from_str(input).ok()?;
    // Other servers call a search term a query.
    let field = ["sql", "query", "statement"].into_iter().filter(|field| *field == "sql" || fits_any(DATABASES, tool));
    let sql = field.filter_map(|field| input[field].as_str()).next()?;
    fits_any("*drop* *truncate* *delete* *update* *replace*", sql).then(|| sql.to_owned())
}

/// The number that follows the last "exit code " or "exited with code " in a notice.
pub fn stated_exit_code(notice: &str) -> Option<i32> {
    let after = |lead| Some(notice.rsplit_once(lead)?.1);
    let rest = ["exit code ", "exited with code "].into_iter().filter_map(after).min_by_key(|rest| rest.len())?;
    rest.split(|c: char| c != '-' && !c.is_ascii_digit()).next()?.parse().ok()
}

/// A file tool is about to write these files, or has written them.
pub fn file_activities(call: &str, paths: impl IntoIterator<Item = PathBuf>, before: bool) -> Vec<Activity> {
    let activity = |path| match before {
        true => Activity::BeforeFile { call: call.to_owned(), path },
        false => Activity::AfterFile { call: Some(call.to_owned()), path, written: Written::default() },
    };
    paths.into_iter().map(activity).collect()
}

/// A command is about to run, or has ended.
pub fn command_activity(call: Call, before: bool, ended: impl FnOnce() -> Ended) -> Activity {
    if before { Activity::BeforeCommand(call) } else { Activity::AfterCommand(call, ended()) }
}

/// The end of a tool that reports only whether it failed.
pub fn tool_ended(failed: bool) -> Ended {
    Ended::new(Ending::Exit(failed.into()), "")
}
