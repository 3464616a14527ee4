//! Streaming a session's files as one run of steps in order of time, with one row of each in memory.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, BufRead, BufReader, Cursor, Read},
    path::Path,
    sync::atomic::{AtomicU64, Ordering},
};

use jiff::Timestamp;
use serde::de::IgnoredAny;

use super::{Part, Session};
use crate::{
    agents::transcript::{Act, Header, ReadHeader, Reader, Source, Step, Transcripts},
    text,
};

/// A longer row is passed over.
const MAX_ROW: usize = 32 << 20;
/// A transcript says whose it is within this many rows.
const MAX_PREAMBLE: usize = 200;

struct Rows {
    file: Box<dyn BufRead>,
    row: Vec<u8>,
}

impl Rows {
    fn open(file: &Path) -> io::Result<Self> {
        Ok(Self { file: Box::new(BufReader::with_capacity(64 << 10, File::open(file)?)), row: Vec::new() })
    }

    fn of(Part { file, header, .. }: &Part, source: &Source) -> io::Result<Self> {
        let Source::Database(database) = source else { return Self::open(file) };
        let rows = (database.rows)(file, header).map_err(io::Error::other)?;
        Ok(Self { file: Box::new(Cursor::new(rows)), row: Vec::new() })
    }

    /// Moves to the next row, and returns its length: 0 at the end.
    fn advance(&mut self) -> io::Result<usize> {
        self.row.clear();
        let kept = self.file.by_ref().take(MAX_ROW as u64).read_until(b'\n', &mut self.row)?;
        Ok(kept + if kept == MAX_ROW && !self.row.ends_with(b"\n") { self.file.skip_until(b'\n')? } else { 0 })
    }
}

pub fn header(file: &Path, read: ReadHeader) -> Option<Header> {
    let mut rows = Rows::open(file).ok()?;
    for _ in 0..MAX_PREAMBLE {
        rows.advance().ok().filter(|&length| length > 0)?;
        if let Some(header) = read(file, &text::decode(&rows.row)) {
            return Some(header);
        }
    }
    None
}

/// What is wrong with a file's first row, if it is no row that an agent writes or is still writing.
pub fn damage(file: &Path) -> Option<&'static str> {
    let mut rows = Rows::open(file).ok()?;
    let (length, row) = (rows.advance().ok()?, text::decode(&rows.row));
    let is_whole = length >= MAX_ROW || rows.row.ends_with(b"\n");
    let causes = [
        (rows.row.starts_with(b"\xff\xfe") || rows.row.starts_with(b"\xfe\xff"), "it is UTF-16; save it as UTF-8"),
        (row.contains("}\r{"), "its lines end in carriage returns; save it with newlines"),
        (row.trim_start().starts_with('['), "it is a JSON array; save it with one object on each line"),
        (
            is_whole && !row.trim().is_empty() && serde_json::from_str::<IgnoredAny>(&row).is_err(),
            "its first line, which says whose session it is, is damaged",
        ),
    ];
    causes.into_iter().find(|cause| cause.0).map(|cause| cause.1)
}

struct Stream<'a> {
    header: &'a Header,
    rows: Rows,
    reader: Box<dyn Reader>,
    ready: VecDeque<Step>,
    at: Timestamp,
}

impl Stream<'_> {
    /// Reads on until a step is ready or the file ends.
    fn fill(&mut self, read: &AtomicU64, rows: &mut usize) -> io::Result<()> {
        while self.ready.is_empty() {
            let length = self.rows.advance()?;
            if length == 0 {
                break;
            }
            read.fetch_add(length as u64, Ordering::Relaxed);
            *rows += 1;
            match self.reader.read(&text::decode(&self.rows.row)) {
                Ok(steps) if length <= MAX_ROW => self.ready.extend(steps),
                // The agent is still writing it.
                Err(_) if length < MAX_ROW && !self.rows.row.ends_with(b"\n") => {}
                _ => self.ready.push_back(Act::Unreadable.at(self.at)),
            }
        }
        self.at = self.ready.front().map_or(self.at, |step| step.at);
        Ok(())
    }
}

pub struct Steps<'a> {
    format: &'a Transcripts,
    /// A file is opened only when its time has come, as a session can have hundreds.
    waiting: &'a [Part],
    open: Vec<Stream<'a>>,
    read: &'a AtomicU64,
    /// How many rows have been read.
    pub rows: usize,
}

impl<'a> Steps<'a> {
    pub fn new(session: &'a Session, read: &'a AtomicU64) -> Self {
        Self { format: session.format, waiting: &session.parts, open: Vec::new(), read, rows: 0 }
    }

    /// The next step, with the header of its file.
    pub fn take(&mut self) -> io::Result<Option<(Step, &'a Header)>> {
        loop {
            self.open.iter_mut().try_for_each(|stream| stream.fill(self.read, &mut self.rows))?;
            self.open.retain(|stream| !stream.ready.is_empty());
            let earliest = self.open.iter_mut().min_by_key(|stream| stream.at);
            match self.waiting.split_first() {
                Some((part @ Part { header, .. }, rest))
                    if earliest.as_ref().is_none_or(|stream| header.at <= stream.at) =>
                {
                    let (rows, reader) = (Rows::of(part, &self.format.source)?, (self.format.reader)());
                    self.open.push(Stream { header, rows, reader, ready: VecDeque::new(), at: header.at });
                    self.waiting = rest;
                }
                _ => return Ok(earliest.and_then(|stream| Some((stream.ready.pop_front()?, stream.header)))),
            }
        }
    }
}
