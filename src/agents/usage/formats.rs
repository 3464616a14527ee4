//! Where each agent writes what a message took, and where it keeps the transcripts of its subagents.

use std::path::{Path, PathBuf};

use jiff::{Timestamp, tz::TimeZone};
use serde::Deserialize;

use super::{Message, Source, Tokens};
use crate::{
    agents::{
        claude, codex, copilot, gemini, opencode,
        transcript::{mentions, row_with},
    },
    repo::files_in,
};

pub struct Format {
    /// Counts a row of the transcript at a path. `None` if it holds nothing to count.
    pub read: fn(row: &str, path: &Path, source: &mut Source) -> Option<()>,
    /// The transcripts that may be those of a session's subagents.
    pub subagents: fn(main: &Path) -> Vec<PathBuf>,
}

static FORMATS: [(&str, Format); 5] = [
    (claude::AGENT.adapter.name, Format { read: claude_row, subagents: claude_subagents }),
    (codex::AGENT.adapter.name, Format { read: codex_row, subagents: codex_subagents }),
    (copilot::AGENT.adapter.name, Format { read: copilot_row, subagents: |_| Vec::new() }),
    (gemini::AGENT.adapter.name, Format { read: gemini_row, subagents: gemini_subagents }),
    (opencode::AGENT.adapter.name, Format { read: opencode_row, subagents: |_| Vec::new() }),
];

impl Format {
    pub fn of(agent: &str) -> Option<&'static Self> {
        FORMATS.iter().find(|format| format.0 == agent).map(|format| &format.1)
    }
}

/// The figures of any of the agents. Those that one does not give are 0.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Figures {
    #[serde(alias = "input_tokens", alias = "inputTokens")]
    input: Option<u64>,
    /// A part of `input`.
    #[serde(alias = "cached_input_tokens", alias = "cacheReadTokens")]
    cached: Option<u64>,
    /// Beside `input`.
    cache_read_input_tokens: Option<u64>,
    #[serde(alias = "tool")]
    cache_creation_input_tokens: Option<u64>,
    #[serde(alias = "output_tokens", alias = "outputTokens")]
    output: Option<u64>,
    /// Beside `output`.
    #[serde(alias = "reasoning")]
    thoughts: Option<u64>,
    /// Beside `input`.
    cache: Cache,
    total_tokens: Option<u64>,
    model: Option<String>,
    #[serde(rename = "apiCallId")]
    call: Option<String>,
}

#[derive(Default, Deserialize)]
struct Cache {
    read: Option<u64>,
    write: Option<u64>,
}

impl Figures {
    fn tokens(&self) -> Tokens {
        let sum = |parts: &[Option<u64>]| parts.iter().flatten().fold(0, |sum: u64, part| sum.saturating_add(*part));
        let sent = sum(&[self.input, self.cache_creation_input_tokens, self.cache.write]);
        Tokens {
            input: sent.saturating_sub(sum(&[self.cached])),
            cached: sum(&[self.cached, self.cache_read_input_tokens, self.cache.read]),
            output: sum(&[self.output, self.thoughts]),
        }
    }
}

/// A message with its figures, as Claude Code, Gemini and OpenCode write it.
#[derive(Deserialize)]
struct Answer {
    id: String,
    #[serde(alias = "modelID")]
    model: String,
    timestamp: Option<Timestamp>,
    #[serde(alias = "tokens")]
    usage: Figures,
}

impl From<Answer> for Message {
    fn from(Answer { id, model, timestamp, usage }: Answer) -> Self {
        Self { id, model, at: timestamp, tokens: usage.tokens() }
    }
}

fn transcripts_in(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files_in(dir).filter(|file| file.extension().is_some_and(|ending| ending == "jsonl"))
}

/// Each block of a message is a row.
fn claude_row(row: &str, _: &Path, source: &mut Source) -> Option<()> {
    #[derive(Deserialize)]
    struct Row {
        #[serde(rename = "sessionId")]
        session: Option<String>,
        timestamp: Option<Timestamp>,
        message: Answer,
    }
    let Row { session, timestamp, message } = row_with(row, "\"usage\"")?;
    // A session that continues another begins with that one's rows.
    let is_named_by_id = source.session.len() == claude::UUID_LENGTH;
    let is_its_own = !is_named_by_id || session.is_none_or(|session| session == source.session);
    is_its_own.then(|| source.count(Answer { timestamp, ..message }.into()))
}

fn claude_subagents(main: &Path) -> Vec<PathBuf> {
    transcripts_in(&main.with_extension("").join("subagents")).collect()
}

fn codex_row(row: &str, path: &Path, source: &mut Source) -> Option<()> {
    #[derive(Deserialize)]
    struct Row<'a> {
        #[serde(rename = "type")]
        kind: &'a str,
        timestamp: Option<Timestamp>,
        payload: Payload,
    }
    #[derive(Deserialize)]
    struct Payload {
        session_id: Option<String>,
        thread_id: Option<String>,
        response_id: Option<String>,
        model: Option<String>,
        usage: Option<Figures>,
        info: Option<Totals>,
    }
    #[derive(Deserialize)]
    struct Totals {
        total_token_usage: Figures,
        last_token_usage: Figures,
    }
    let kinds = ["\"session_meta\"", "\"turn_context\"", "\"token_usage_record\"", "\"token_count\""];
    let Row { kind, timestamp: at, payload } = serde_json::from_str(mentions(row, &kinds).then_some(row)?).ok()?;
    let name = path.file_stem()?.to_str()?;
    source.model = payload.model.unwrap_or_else(|| source.model.clone());
    let (id, figures) = match kind {
        "session_meta" => {
            let is_a_subagents = payload.session_id.is_some_and(|root| source.session.ends_with(&root));
            source.is_foreign = name != source.session && !is_a_subagents;
            return None;
        }
        "token_usage_record" => {
            source.has_messages = true;
            // A thread that is forked from another begins with that one's rows.
            (payload.response_id?, payload.usage.filter(|_| payload.thread_id.is_none_or(|id| name.ends_with(&id)))?)
        }
        // Older versions write only these. One may be repeated, and then has the same total.
        _ => {
            let totals = payload.info.filter(|_| !source.has_messages)?;
            (totals.total_token_usage.total_tokens?.to_string(), totals.last_token_usage)
        }
    };
    source.count(Message { id, model: source.model.clone(), at, tokens: figures.tokens() });
    Some(())
}

/// Transcripts lie in a folder for each day, and their names begin with their time. The first row of each says whose it is.
fn codex_subagents(main: &Path) -> Vec<PathBuf> {
    let last_day = || {
        let written = Timestamp::try_from(main.metadata().ok()?.modified().ok()?).ok()?;
        Some(main.ancestors().nth(4)?.join(TimeZone::system().to_datetime(written).strftime("%Y/%m/%d").to_string()))
    };
    let days = main.parent().map(Path::to_owned).into_iter().chain(last_day());
    let started =
        |file: &Path| Some(file.file_name()?.to_str()?.get(.."rollout-2000-01-01T00-00-00".len())?.to_owned());
    days.flat_map(|day| transcripts_in(&day)).filter(|file| started(file) >= started(main)).collect()
}

/// The subagents' rows are in the same file.
fn copilot_row(row: &str, _: &Path, source: &mut Source) -> Option<()> {
    #[derive(Deserialize)]
    struct Row {
        id: String,
        data: Data,
    }
    #[derive(Deserialize)]
    struct Data {
        usage: Figures,
    }
    let Row { id, data: Data { usage } } = row_with(row, "\"session.usage_record\"")?;
    source.count(Message { tokens: usage.tokens(), id: usage.call.unwrap_or(id), model: usage.model?, at: None });
    Some(())
}

/// A message is written again as each of its tool calls moves on.
fn gemini_row(row: &str, _: &Path, source: &mut Source) -> Option<()> {
    row_with::<Answer>(row, "\"tokens\"").map(|answer| source.count(answer.into()))
}

/// They lie in a folder that is named by the session's id, with the start of which the main file's name ends.
fn gemini_subagents(main: &Path) -> Vec<PathBuf> {
    let name = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let own = name(main);
    let start = own.rsplit('-').next().unwrap_or(&own);
    let folders = main.parent().into_iter().flat_map(files_in).filter(|folder| name(folder).starts_with(start));
    folders.flat_map(|folder| transcripts_in(&folder)).collect()
}

/// Our plugin sends each finished message at the end of the turn.
fn opencode_row(row: &str, _: &Path, source: &mut Source) -> Option<()> {
    serde_json::from_str::<Answer>(row).ok().map(|answer| source.count(answer.into()))
}
