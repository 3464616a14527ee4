//! How a record describes a changed passage: by digests, never by its text.

use serde::{Deserialize, Serialize};

use super::is_default;
use crate::text;

/// Enough to recognise one changed passage in other versions of its file, without its text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hunk {
    pub old: Side,
    pub new: Side,
    /// The same passage without its layout, before and after: each time the edge, and then the pieces. The first list
    /// is empty if only layout changed. `None` in older records, and for kinds of file whose layout is not known.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bare: Option<(Vec<Fingerprint>, Vec<Fingerprint>)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sketch: Sketch,
}

impl Hunk {
    pub fn key(&self, path: &str) -> String {
        text::short_digest([path.to_owned(), self.old.edge.into(), self.new.edge.into()])
    }

    /// The fingerprints of its lines, before and after.
    pub fn by_lines(&self) -> [Prints<'_>; 2] {
        [&self.old, &self.new].map(|side| Prints { edge: &side.edge, pieces: &side.pieces })
    }

    /// The fingerprints of its statements, before and after.
    pub fn without_layout(&self) -> Option<[Prints<'_>; 2]> {
        let (old, new) = self.bare.as_ref()?;
        let [old, new] = [old, new].map(|runs| runs.split_first().map(|(edge, pieces)| Prints { edge, pieces }));
        Some([old.or(new)?, new?])
    }

    /// Whether it is known to change nothing but layout.
    pub fn is_layout(&self) -> bool {
        self.bare.as_ref().is_some_and(|(old, _)| old.is_empty())
    }
}

/// The fingerprints of one side of a hunk, as in [`Side`].
#[derive(Clone, Copy)]
pub struct Prints<'a> {
    pub edge: &'a Fingerprint,
    pub pieces: &'a [Fingerprint],
}

/// A few bits of the digests of some written statements, in hex. They find a passage in which some lines were altered.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sketch(String);

impl Sketch {
    pub const BITS: u32 = 16;
    const DIGITS: usize = Self::BITS as usize / 4;

    pub fn new(marks: impl Iterator<Item = u64>) -> Self {
        Self(marks.map(|mark| format!("{mark:0digits$x}", digits = Self::DIGITS)).collect::<Vec<_>>().concat())
    }

    pub fn marks(&self) -> impl Iterator<Item = u64> {
        self.0.as_bytes().chunks(Self::DIGITS).filter_map(|hex| u64::from_str_radix(str::from_utf8(hex).ok()?, 16).ok())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Side {
    /// The index of the first line, from 0, and the number of lines.
    pub range: (usize, usize),
    /// Where the passage begins, with the lines around it.
    pub edge: Fingerprint,
    /// The passage itself, in runs of several lines.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pieces: Vec<Fingerprint>,
}

/// A run of consecutive lines: their digest, how many they are, and how often the run occurs in its file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Fingerprint {
    pub digest: u64,
    pub lines: u8,
    pub count: u32,
    /// It holds enough text that nobody would write it again by chance.
    pub distinctive: bool,
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> Self {
        let Fingerprint { digest, lines, count, distinctive } = fingerprint;
        format!("{digest:016x}:{lines}:{count}{}", if distinctive { "!" } else { "" })
    }
}

impl TryFrom<String> for Fingerprint {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let mut parts = text.trim_end_matches('!').splitn(3, ':');
        let mut read = || {
            Some(Self {
                digest: u64::from_str_radix(parts.next()?, 16).ok()?,
                lines: parts.next()?.parse().ok().filter(|&lines| lines > 0)?,
                count: parts.next()?.parse().ok()?,
                distinctive: text.ends_with('!'),
            })
        };
        read().ok_or("malformed fingerprint")
    }
}
