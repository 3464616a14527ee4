//! The models that a session used and the tokens that they took, as its agent reports them.
//!
//! A tally in the private folder remembers how far each transcript has been read. A hook reads on from there, and only
//! so much, so its cost does not grow with the transcript. Whoever shows the figures reads the rest. They are in no
//! record, and decide nothing.

mod formats;

use std::{
    collections::{BTreeMap, VecDeque},
    fs::{self, File},
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use self::formats::Format;
use super::{Activity, Report};
use crate::{cache, repo::Location, store::journal, text};

/// How many bytes of transcripts a hook reads at most. A longer row is passed over.
const PORTION: u64 = 4 << 20;
/// How many of the latest messages are remembered, as their rows may come again with higher figures.
const RECENT: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Tokens {
    /// Sent to the model, and not read from its cache.
    pub input: u64,
    /// Read from its cache.
    pub cached: u64,
    /// Written by it, reasoning included.
    pub output: u64,
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.cached = self.cached.saturating_add(more.cached);
        self.output = self.output.saturating_add(more.output);
    }
}

/// "12.3k in, 1.2M cached, 950 out".
impl std::fmt::Display for Tokens {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let cached = if self.cached > 0 { format!(", {} cached", text::rounded(self.cached)) } else { String::new() };
        write!(f, "{} in{cached}, {} out", text::rounded(self.input), text::rounded(self.output))
    }
}

/// By model.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Usage(pub BTreeMap<String, Tokens>);

/// "claude-sonnet-4-5; tokens: 12.3k in, 950 out".
impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}; tokens: {}", text::some_of(&self.models()), self.total())
    }
}

impl Usage {
    /// `None` if the agent reported none, or the session was recorded on another machine.
    pub fn of(location: &Location, session: &str) -> Option<Self> {
        let mut tally = Tally::load(location, session)?;
        if tally.is_behind() {
            while tally.read_on() {}
            tally.save(location, session);
        }
        let mut usage = Self::default();
        for source in tally.sources.values() {
            usage.add_all(&source.earlier);
            source.recent.iter().for_each(|message| usage.add(&message.model, message.tokens));
        }
        Some(usage).filter(|usage| !usage.0.is_empty())
    }

    pub fn total(&self) -> Tokens {
        let mut total = Tokens::default();
        self.0.values().for_each(|tokens| total += *tokens);
        total
    }

    /// The one that wrote most comes first.
    fn models(&self) -> Vec<&str> {
        let mut models: Vec<&str> = self.0.keys().map(String::as_str).collect();
        models.sort_by_key(|model| std::cmp::Reverse(self.0[*model].output));
        models
    }

    pub fn add_all(&mut self, other: &Self) {
        other.0.iter().for_each(|(model, tokens)| self.add(model, *tokens));
    }

    fn add(&mut self, model: &str, tokens: Tokens) {
        *self.0.entry(model.to_owned()).or_default() += tokens;
    }
}

/// Where the payload at the end of a turn or session says that the figures are.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Pointer {
    #[serde(alias = "transcriptPath")]
    transcript_path: Option<PathBuf>,
    /// The rows themselves, from an agent that keeps no file of them.
    usage: Vec<Box<RawValue>>,
    /// Some agents' payloads come wrapped.
    payload: Option<Box<Pointer>>,
}

impl Pointer {
    pub fn read(report: &Report, payload: &str) -> Option<Self> {
        matches!(report.activity, Activity::TurnEnd { .. } | Activity::End).then_some(())?;
        let outer: Self = serde_json::from_str(payload).ok()?;
        Some(if let Some(inner) = outer.payload { *inner } else { outer })
    }

    /// Brings the session's tally up to date, by one portion.
    pub fn follow(&self, location: &Location, report: &Report) {
        let mut tally = Tally::open(location, &report.session, &report.agent, self.transcript_path.clone());
        if let Some(format) = Format::of(&tally.agent).filter(|_| !self.usage.is_empty()) {
            let source = tally.sources.entry(PathBuf::new()).or_default();
            for row in &self.usage {
                (format.read)(row.get(), Path::new(""), source);
            }
        }
        tally.read_on();
        tally.save(location, &report.session);
    }
}

/// Counts all that an imported transcript and those of its subagents report.
pub fn import(location: &Location, session: &str, agent: &str, transcript: &Path) {
    let mut tally = Tally::open(location, session, agent, Some(transcript.to_owned()));
    while tally.read_on() {}
    tally.save(location, session);
}

#[derive(Default, Serialize, Deserialize)]
struct Tally {
    agent: String,
    /// The latest transcript of the session itself.
    main: PathBuf,
    sources: BTreeMap<PathBuf, Source>,
    /// The last portion was not enough.
    has_more: bool,
}

/// What one transcript has reported so far.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Source {
    offset: u64,
    /// The name of the transcript of the session that it is counted for, without its ending.
    session: String,
    /// It turned out to be another session's.
    is_foreign: bool,
    /// The model of the current turn, where the rows with tokens name none.
    model: String,
    /// It has rows for each message, so its running totals are passed over.
    has_messages: bool,
    recent: VecDeque<Message>,
    /// The sum of the messages before those, and the time of the last of them.
    earlier: Usage,
    earlier_until: Option<Timestamp>,
}

/// One answer of the model.
#[derive(Serialize, Deserialize)]
struct Message {
    id: String,
    model: String,
    at: Option<Timestamp>,
    tokens: Tokens,
}

impl Source {
    /// Counts a message once, by its last row. A row that is older than all recent ones repeats the history.
    fn count(&mut self, message: Message) {
        let message = Message { model: text::clip(&message.model, 60), ..message };
        if let Some(known) = self.recent.iter_mut().find(|known| known.id == message.id) {
            known.tokens = message.tokens;
        } else if message.tokens != Tokens::default() && message.at.is_none_or(|at| Some(at) > self.earlier_until) {
            self.recent.push_back(message);
        }
        if self.recent.len() > RECENT
            && let Some(oldest) = self.recent.pop_front()
        {
            self.earlier.add(&oldest.model, oldest.tokens);
            let has_its_own_time = self.recent.back().is_some_and(|latest| latest.at > oldest.at);
            self.earlier_until = self.earlier_until.max(oldest.at.filter(|_| has_its_own_time));
        }
    }

    /// Reads whole rows, up to `limit` bytes. Returns how many bytes that took, or `None` if there is nothing to read.
    fn read_on(&mut self, path: &Path, format: &Format, limit: u64) -> Option<u64> {
        let length = length(path).filter(|&length| length != self.offset && !self.is_foreign)?;
        if length < self.offset {
            *self = Self { session: std::mem::take(&mut self.session), ..Self::default() };
        }
        let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
        file.seek(SeekFrom::Start(self.offset)).ok()?;
        let taken = file.take(limit).read_to_end(&mut bytes).ok()? as u64;
        let whole = memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1);
        for row in bytes[..whole].split(|&byte| byte == b'\n').filter_map(|row| str::from_utf8(row).ok()) {
            if !self.is_foreign {
                (format.read)(row, path, self);
            }
        }
        let read = if whole == 0 && taken == PORTION { taken } else { whole as u64 };
        self.offset += read;
        // A last row that is still being written takes nothing from the others' share.
        Some(if taken == limit { taken } else { read })
    }
}

/// `None` unless it is a plain file. Opening a pipe could wait for ever.
fn length(path: &Path) -> Option<u64> {
    path.metadata().ok().filter(fs::Metadata::is_file).map(|file| file.len())
}

impl Tally {
    fn path(location: &Location, session: &str) -> PathBuf {
        location.private_dir().join("usage").join(journal::name(session))
    }

    fn load(location: &Location, session: &str) -> Option<Self> {
        serde_json::from_slice(&fs::read(Self::path(location, session)).ok()?).ok()
    }

    fn open(location: &Location, session: &str, agent: &str, transcript: Option<PathBuf>) -> Self {
        let known = Self::load(location, session).unwrap_or_default();
        Self { agent: agent.to_owned(), main: transcript.unwrap_or(known.main), ..known }
    }

    /// A tally that is lost or overwritten is made up for by the next reading, so a failure here stops nothing.
    fn save(&self, location: &Location, session: &str) {
        let path = Self::path(location, session);
        if let Some(json) = serde_json::to_vec(self).ok().filter(|_| !self.sources.is_empty()) {
            path.parent().map(fs::create_dir);
            cache::replace(&path, &json).ok();
        }
    }

    fn is_behind(&self) -> bool {
        let offset = self.sources.get(&self.main).map(|main| main.offset);
        self.has_more || length(&self.main).is_some_and(|length| Some(length) != offset)
    }

    /// Reads one portion, and says whether there is more.
    fn read_on(&mut self) -> bool {
        let (Some(format), Some(session)) = (Format::of(&self.agent), self.main.file_stem()) else { return false };
        for path in (format.subagents)(&self.main).into_iter().chain([self.main.clone()]) {
            let fresh = || Source { session: session.to_string_lossy().into_owned(), ..Source::default() };
            self.sources.entry(path).or_insert_with(fresh);
        }
        let mut left = PORTION;
        for (path, source) in &mut self.sources {
            if left > 0 {
                left -= source.read_on(path, format, left).unwrap_or(0);
            }
        }
        self.has_more = left == 0;
        self.has_more
    }
}
