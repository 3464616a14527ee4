//! How an agent's transcripts are found and read, for `backfill`. Each row is translated into [`Step`]s.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    UserFolder,
    payload::{Lossy, part, tail},
    report::{Call, Ended, Written},
};
use crate::model::Ending;

pub struct Transcripts {
    pub source: Source,
    /// Makes the reader for one transcript.
    pub reader: fn() -> Box<dyn Reader>,
}

pub enum Source {
    /// `.jsonl` files in a folder below the user's.
    Files {
        folder: &'static str,
        header: ReadHeader,
    },
    Database(Database),
}

/// Whose transcript a file is, if this row tells.
pub type ReadHeader = fn(file: &Path, row: &str) -> Option<Header>;

pub struct Database {
    pub file: UserFolder,
    /// The transcripts in it.
    pub sessions: fn(file: &Path) -> Result<Vec<Listed>>,
    /// One of them, as JSON Lines.
    pub rows: fn(file: &Path, &Header) -> Result<Vec<u8>>,
}

/// A transcript and its size.
pub type Listed = (Header, u64);

pub struct Header {
    pub session: String,
    /// The subagent whose transcript it is.
    pub actor: Option<String>,
    pub cwd: PathBuf,
    pub branch: Option<String>,
    pub at: Timestamp,
}

pub struct Step {
    pub at: Timestamp,
    /// Given where they may differ from the header's.
    pub cwd: Option<PathBuf>,
    pub branch: Option<String>,
    pub actor: Option<String>,
    pub act: Act,
}

pub enum Act {
    Prompt(String),
    /// A message of the agent's. It is the turn's closing message if nothing else follows in that turn.
    Text(String),
    Ran(Call, Ended),
    /// A background command ended, by call id.
    Finished(String, Ended),
    /// The user did not let this command start.
    Declined(String),
    Wrote(PathBuf, Written),
    /// With the content that it had, if the transcript has it.
    Deleted(PathBuf, Option<String>),
    /// A row that may have mattered is damaged or too long.
    Unreadable,
}

impl Act {
    pub fn at(self, at: Timestamp) -> Step {
        Step { at, cwd: None, branch: None, actor: None, act: self }
    }
}

impl Transcripts {
    /// How some calls ended, if the end of a transcript says so.
    pub fn endings(&self, file: &Path, calls: &[String]) -> Vec<(String, Ended)> {
        let (rows, mut reader) = (tail(file, 4 << 20).unwrap_or_default().0, (self.reader)());
        let about = rows.lines().filter(|row| calls.iter().any(|call| mentions(row, &[call])));
        let endings = about.flat_map(|row| reader.read(row).unwrap_or_default()).filter_map(|step| match step.act {
            Act::Ran(call, ended) if matches!(ended.ending, Ending::Exit(_) | Ending::Cancelled) => {
                Some((call.id, ended))
            }
            Act::Declined(call) => Some((call, Ended::new(Ending::Declined, ""))),
            _ => None,
        });
        endings.filter(|(call, _)| calls.contains(call)).collect()
    }
}

pub trait Reader {
    /// Most rows hold nothing for a card, and are passed over without being parsed.
    fn read(&mut self, row: &str) -> serde_json::Result<Vec<Step>>;
}

/// Whether a row has any of `quoted` as a key or a whole string. Inside other text, its closing quote would be escaped.
pub fn mentions(row: &str, quoted: &[&str]) -> bool {
    quoted.iter().any(|quoted| memchr::memmem::find(row.as_bytes(), quoted.as_bytes()).is_some())
}

/// Parses a row only if it [`mentions`] `quoted`.
pub fn row_with<'a, T: Deserialize<'a>>(row: &'a str, quoted: &str) -> Option<T> {
    serde_json::from_str(mentions(row, &[quoted]).then_some(row)?).ok()
}

/// The text of a message's content, which is a string or a list of blocks of which some have a `text`.
pub fn text_of(content: Option<&RawValue>, separator: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Block {
        text: Option<Lossy>,
    }
    if content?.get().starts_with('"') {
        return part(content).map(|text: Lossy| text.0);
    }
    let texts: Vec<_> = part::<Vec<Block>>(content)?.into_iter().filter_map(|block| Some(block.text?.0)).collect();
    (!texts.is_empty()).then(|| texts.join(separator))
}
