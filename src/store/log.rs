//! Append-only JSON Lines in which each line holds the digest of the line before.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    marker::PhantomData,
    ops::ControlFlow,
    path::Path,
};

use anyhow::{Context, Result, bail};
use gix::bstr::ByteSlice;
use jiff::Timestamp;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::field_of;
use crate::{model::Entry, text};

/// How many lines can lie between a tool's start and its end, written by subagents meanwhile.
const RECENT: usize = 400;

/// The events of one kind of log, the first of which states the format.
pub trait Versioned: Clone + Serialize + DeserializeOwned {
    const VERSION: u32;

    /// The format that this event states, if it does.
    fn version(&self) -> Option<u32>;
}

/// The digest by which the next line refers to this one.
pub fn link(line: &[u8]) -> String {
    text::digest(line)[..32].to_owned()
}

/// A whole journal. An entry's position is the number of its line, from 1.
pub struct Log<E> {
    pub entries: Vec<(usize, Entry<E>)>,
    /// The digest of each line, damaged ones too.
    pub links: Vec<String>,
    pub damage: Vec<String>,
}

impl<E> Default for Log<E> {
    fn default() -> Self {
        Self { entries: Vec::new(), links: Vec::new(), damage: Vec::new() }
    }
}

impl<E: Versioned> Log<E> {
    /// `None` if there is no such journal.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let read = || {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            file.lock_shared()?;
            file.read_to_end(&mut bytes).map(|_| bytes)
        };
        match read() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            bytes => Self::parse(&bytes.with_context(|| format!("cannot read {}", path.display()))?).map(Some),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut journal = Self::default();
        for (position, line) in (1..).zip(bytes.lines()) {
            match serde_json::from_slice::<Entry<E>>(line) {
                Ok(entry) => {
                    Self::require_known(entry.event.version().map(u64::from))?;
                    if entry.prev != journal.tip() {
                        journal.damage.push(format!("the journal was altered just before line {position}"));
                    }
                    journal.entries.push((position, entry));
                }
                Err(_) => {
                    let whole = serde_json::from_slice::<Entry<Value>>(line).ok();
                    let fault = match whole.filter(|entry| entry.prev == journal.tip()) {
                        Some(entry) => {
                            Self::require_known(field_of(&entry.event, "version").and_then(Value::as_u64))?;
                            "has an event that this version cannot read; a newer git foreman may have written it"
                        }
                        None => "is torn or unreadable",
                    };
                    journal.damage.push(format!("line {position} of the journal {fault}"));
                }
            }
            journal.links.push(link(line));
        }
        Ok(journal)
    }

    fn require_known(format: Option<u64>) -> Result<()> {
        match format.filter(|&format| format > u64::from(E::VERSION)) {
            Some(format) => bail!("a journal {}", super::written_by_newer(&format!("in format {format}"))),
            None => Ok(()),
        }
    }

    /// The digest of the last line.
    pub fn tip(&self) -> &str {
        self.links.last().map_or("", String::as_str)
    }

    pub fn events(&self) -> impl DoubleEndedIterator<Item = &E> {
        self.entries.iter().map(|(_, entry)| &entry.event)
    }

    /// The journal as it stood at an earlier position.
    pub fn until(&self, position: usize) -> Self {
        Self {
            entries: self.entries.iter().filter(|(at, _)| *at <= position).cloned().collect(),
            links: self.links.iter().take(position).cloned().collect(),
            damage: Vec::new(),
        }
    }
}

/// A journal that is locked for appending. What it costs does not depend on the journal's length.
pub struct Writer<E> {
    file: File,
    prev: String,
    /// The last line was never finished.
    torn: bool,
    at: Timestamp,
    events: PhantomData<E>,
}

impl<E: Versioned> Writer<E> {
    /// Takes a file that is open for reading and appending, and that the caller has locked. Events will be dated `at`.
    pub fn new(file: File, at: Timestamp) -> Result<Self> {
        let mut writer = Self { file, prev: String::new(), torn: false, at, events: PhantomData };
        let last = |line: &[u8]| ControlFlow::Break((link(line.trim_end_with(|c| c == '\n')), !line.ends_with(b"\n")));
        (writer.prev, writer.torn) = writer.scan(last)?.unwrap_or_default();
        Ok(writer)
    }

    pub fn is_empty(&self) -> bool {
        self.prev.is_empty()
    }

    pub fn append(&mut self, event: E) -> Result<()> {
        self.append_as(event, Ok)
    }

    /// The same, with the line made from the entry's JSON by `spell`.
    pub fn append_as(&mut self, event: E, spell: impl FnOnce(Vec<u8>) -> Result<Vec<u8>>) -> Result<()> {
        let line = spell(serde_json::to_vec(&Entry { prev: self.prev.clone(), at: self.at, event })?)?;
        // One write, so that a kill tears at most this line. A torn one is closed and left as evidence.
        let start: &[u8] = if self.torn { b"\n" } else { b"" };
        self.file.write_all(&[start, &line, b"\n"].concat()).context("cannot write to the journal")?;
        (self.prev, self.torn) = (link(&line), false);
        Ok(())
    }

    /// Returns once what was appended would survive a power cut.
    pub fn sync(&self) -> Result<()> {
        self.file.sync_data().context("cannot write to the journal")
    }

    /// Makes the next line refer to the line with this digest, even if the file has lost that line.
    pub fn follow(&mut self, link: String) {
        self.prev = link;
    }

    /// Dates the events that follow.
    pub fn date(&mut self, at: Timestamp) {
        self.at = at;
    }

    /// An id that no other event of this journal has.
    pub fn unique_id(&self) -> String {
        self.prev.clone()
    }

    /// The latest event that `pick` takes. Only lines that hold `hint` are parsed.
    pub fn latest<T>(&mut self, hint: &str, pick: impl FnMut(E) -> Option<T>) -> Result<Option<T>> {
        self.search(usize::MAX, hint, pick)
    }

    /// The same among the last lines only, for an event that often does not exist.
    pub fn recent<T>(&mut self, hint: &str, pick: impl FnMut(E) -> Option<T>) -> Result<Option<T>> {
        self.search(RECENT, hint, pick)
    }

    fn search<T>(&mut self, mut lines: usize, hint: &str, mut pick: impl FnMut(E) -> Option<T>) -> Result<Option<T>> {
        let finder = memchr::memmem::Finder::new(hint);
        let found = self.scan(|line| {
            let entry = finder.find(line).and_then(|_| serde_json::from_slice::<Entry<E>>(line).ok());
            let found = entry.and_then(|entry| pick(entry.event));
            lines -= 1;
            if found.is_some() || lines == 0 { ControlFlow::Break(found) } else { ControlFlow::Continue(()) }
        });
        Ok(found?.flatten())
    }

    /// The entries after the latest event that `ends` takes.
    pub fn since(&mut self, ends: impl Fn(&E) -> bool) -> Result<Vec<Entry<E>>> {
        let mut entries = Vec::new();
        self.scan(|line| match serde_json::from_slice::<Entry<E>>(line) {
            Ok(entry) if ends(&entry.event) => ControlFlow::Break(()),
            entry => {
                entries.extend(entry);
                ControlFlow::Continue(())
            }
        })?;
        entries.reverse();
        Ok(entries)
    }

    /// The strings that follow some piece of JSON, such as `"key":`, without parsing whole lines.
    pub fn strings_after(&mut self, leads: &[&str]) -> Result<BTreeSet<String>> {
        let (finders, mut found) = (leads.iter().map(memchr::memmem::Finder::new).collect::<Vec<_>>(), BTreeSet::new());
        self.scan(|line| {
            let rest = finders.iter().find_map(|lead| Some(&line[lead.find(line)? + lead.needle().len()..]));
            found.extend(
                rest.and_then(|rest| serde_json::Deserializer::from_slice(rest).into_iter::<String>().next()?.ok()),
            );
            ControlFlow::<()>::Continue(())
        })?;
        Ok(found)
    }

    pub fn journal(&mut self) -> Result<Log<E>> {
        let mut bytes = Vec::new();
        self.file.rewind()?;
        self.file.read_to_end(&mut bytes)?;
        Log::parse(&bytes)
    }

    /// Visits lines with their endings, from the last.
    fn scan<T>(&mut self, mut visit: impl FnMut(&[u8]) -> ControlFlow<T>) -> Result<Option<T>> {
        let (mut end, mut window) = (self.file.metadata()?.len(), 4096);
        while end > 0 {
            let start = end.saturating_sub(window);
            let mut bytes = vec![0; (end - start) as usize];
            self.file.seek(SeekFrom::Start(start))?;
            self.file.read_exact(&mut bytes)?;
            let whole = if start == 0 { 0 } else { bytes.find_byte(b'\n').map_or(bytes.len(), |newline| newline + 1) };
            if let ControlFlow::Break(found) = bytes[whole..].lines_with_terminator().rev().try_for_each(&mut visit) {
                return Ok(Some(found));
            }
            (end, window) = (start + whole as u64, window * 2);
        }
        Ok(None)
    }
}
