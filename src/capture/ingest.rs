//! Events from any program, as one JSON object, an array or JSON Lines.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use gix::bstr::ByteSlice;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::{
    agents::{Activity, Call, Earlier, Ended, Lossy, Report, Written},
    model::Ending,
    store::journal,
    text,
};

pub const MAX_BYTES: u64 = 256 << 20;
/// An error quotes what it found, which can be of any length.
const MAX_MESSAGE: usize = 300;

#[derive(Deserialize)]
struct Given {
    agent: Option<String>,
    session: Option<Value>,
    kind: Option<String>,
    cwd: Option<PathBuf>,
    ts: Option<Value>,
    command: Option<Lossy>,
    ok: Option<bool>,
    exit: Option<Whole>,
    output: Option<Lossy>,
    file: Option<PathBuf>,
    lines_before: Option<Whole>,
    lines_after: Option<Whole>,
    content_before: Option<Lossy>,
    content: Option<Lossy>,
    edits: Option<Vec<Replacement>>,
    message: Option<Lossy>,
}

/// Programs that pass through tables or shells write 869 as `869.0` or `"869"`.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct Whole(i64);

impl TryFrom<Value> for Whole {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let number =
            value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.fract() == 0.0);
        number.map(|number| Self(number as i64)).ok_or_else(|| format!("{value} is not a whole number"))
    }
}

#[derive(Deserialize)]
struct Replacement {
    #[serde(default)]
    old: Lossy,
    #[serde(default)]
    new: Lossy,
}

/// Each event with the line that it starts on. A bad one does not keep those after it from being read.
pub fn read<'a>(input: &'a str, cwd: &'a Path) -> impl Iterator<Item = (usize, Result<Report>)> + 'a {
    let (mut counted, mut line) = (0, 1);
    Values { input, offset: 0, in_array: false, budget: 4 * input.len() + (1 << 20) }.map(move |(offset, json)| {
        line += input.as_bytes()[counted..offset].find_iter("\n").count();
        counted = offset;
        let shortened = |error| anyhow!(text::clip(&format!("{error:#}"), MAX_MESSAGE));
        (line, json.and_then(|json| report(json, cwd)).map_err(shortened))
    })
}

/// The top-level values of the input, and the members of top-level arrays, with their offsets.
struct Values<'a> {
    input: &'a str,
    offset: usize,
    in_array: bool,
    /// How many more bytes may be spent on broken events. Without a limit, each unclosed one is read to the input's end.
    budget: usize,
}

impl<'a> Iterator for Values<'a> {
    type Item = (usize, Result<&'a str>);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let rest = self.input[self.offset..]
                .trim_start_matches(|c: char| c.is_whitespace() || matches!(c, ',' | '\u{feff}' | '\u{1a}'));
            let start = self.input.len() - rest.len();
            let line_end = || start + rest.find(['\n', '\r']).unwrap_or(rest.len());
            self.offset = start;
            if rest.is_empty() {
                return std::mem::take(&mut self.in_array)
                    .then(|| (start, Err(anyhow!("the array is not closed, so the input may be cut short"))));
            } else if rest.starts_with('#') || rest.starts_with("//") {
                self.offset = line_end();
            } else if rest.starts_with(if self.in_array { ']' } else { '[' }) {
                (self.offset, self.in_array) = (start + 1, !self.in_array);
            } else {
                let mut values = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>();
                let value = values.next()?.map(RawValue::get);
                self.offset = start + values.byte_offset();
                return Some((start, value.map_err(|error| self.pass_over(start, line_end(), &error))));
            }
        }
    }
}

impl Values<'_> {
    fn pass_over(&mut self, start: usize, line_end: usize, error: &serde_json::Error) -> anyhow::Error {
        let lines = self.input[start..].split_inclusive('\n').take(error.line().saturating_sub(1));
        self.budget = self.budget.saturating_sub(lines.map(str::len).sum::<usize>() + error.column());
        if self.budget == 0 {
            (self.offset, self.in_array) = (self.input.len(), false);
            return anyhow!("so much of the input is not JSON that the rest was not read");
        }
        self.offset = self.next_event(start, line_end);
        anyhow!("it is not JSON: {}", cause(error))
    }

    /// After a broken event: the next line that opens an object and is indented no deeper.
    fn next_event(&self, start: usize, line_end: usize) -> usize {
        let indent = start - self.input[..start].rfind(['\n', '\r']).map_or(0, |newline| newline + 1);
        let mut offset = line_end;
        for line in self.input[line_end..].split_inclusive(['\n', '\r']) {
            let text = line.trim_start();
            if text.starts_with(['{', ']']) && line.len() - text.len() <= indent {
                break;
            }
            offset += line.len();
        }
        offset
    }
}

/// The parser's message, without a position that counts from the event's start.
fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause).to_owned()
}

fn report(json: &str, cwd: &Path) -> Result<Report> {
    ensure!(json.starts_with('{'), "an event must be a JSON object");
    let given: Given = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json))
        .map_err(|error| anyhow!("`{}`: {}", error.path(), cause(error.inner())))?;
    let text = |field: Option<Lossy>| field.map(|field| field.0);
    let lines = |count: Option<Whole>| {
        count.map(|count| usize::try_from(count.0).ok().context("a number of lines is negative")).transpose()
    };
    let activity = match given.kind.context("`kind` is missing")?.trim().to_lowercase().as_str() {
        "command" => {
            let exit = given.exit.map(|code| i32::try_from(code.0).unwrap_or(1));
            let ending = match (exit, given.ok) {
                (Some(0) | None, Some(false)) => Ending::Exit(1),
                (Some(code), _) => Ending::Exit(code),
                (None, Some(true)) => Ending::Exit(0),
                (None, None) => Ending::Unknown,
            };
            let call =
                Call { line: text(given.command).context("a command event needs `command`")?, ..Call::default() };
            Activity::AfterCommand(call, Ended { ending, output: text(given.output).unwrap_or_default(), cut: false })
        }
        "file" => Activity::AfterFile {
            call: None,
            path: given.file.filter(|file| !file.as_os_str().is_empty()).context("a file event needs `file`")?,
            written: Written {
                earlier: text(given.content_before).map_or(Earlier::Unknown, Earlier::Content),
                content: text(given.content),
                edits: given.edits.into_iter().flatten().map(|edit| (edit.old.0, edit.new.0)).collect(),
                lines_before: lines(given.lines_before)?,
                lines_after: lines(given.lines_after)?,
            },
        },
        "end" => Activity::TurnEnd { message: text(given.message).unwrap_or_default(), retry: true },
        other => bail!("`kind` is `{other}`, and must be command, file or end"),
    };
    let session = match given.session.context("`session` is missing")? {
        Value::String(id) => id,
        Value::Number(id) => id.to_string(),
        _ => bail!("`session` must be a string"),
    };
    let agent =
        given.agent.as_deref().map(str::trim).filter(|agent| !agent.is_empty()).context("`agent` is missing")?;
    ensure!(journal::is_valid_id(agent), "`agent` is too long, or has control characters");
    if let Activity::AfterFile { path, .. } = &activity {
        let garbled = path.to_string_lossy().contains(char::REPLACEMENT_CHARACTER);
        ensure!(!garbled, "`file` is not UTF-8, so send the input as that");
    }
    Ok(Report {
        agent: agent.to_owned(),
        session,
        cwd: given.cwd.map_or_else(|| cwd.to_owned(), |dir| cwd.join(dir)),
        project: None,
        at: given.ts.map_or_else(|| Ok(Timestamp::now()), |ts| time(&ts))?,
        activity,
    })
}

/// RFC 3339, with local time if it has no offset; or seconds or milliseconds since 1970.
fn time(ts: &Value) -> Result<Timestamp> {
    /// As seconds this is in the year 5138, and as milliseconds in 1973.
    const MILLISECONDS_FROM: f64 = 1e11;
    let local = |text: &str| {
        text.parse::<jiff::civil::DateTime>()?
            .to_zoned_datetime(jiff::tz::TimeZone::system())
            .map(|time| time.timestamp())
    };
    let read = match (ts.as_str(), ts.as_f64()) {
        (Some(text), _) => text.parse().or_else(|_| local(text)).ok(),
        (_, Some(number)) => {
            Timestamp::from_millisecond(if number < MILLISECONDS_FROM { number * 1e3 } else { number } as i64).ok()
        }
        _ => None,
    };
    read.with_context(|| format!("`ts` is {ts}, and must be a time such as \"2027-01-02T09:30:00Z\""))
}
