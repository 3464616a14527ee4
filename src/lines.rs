//! Files as lines: the differences between two versions, and digests that find a passage again.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    ops::Range,
};

use gix::bstr::ByteSlice;
use sha2::{Digest, Sha256};
use similar::{Algorithm, DiffTag};

use crate::model::{Fingerprint, Hunk, Side};

/// Patience anchors on lines that occur once. Myers pairs up blank lines and braces, and so calls untouched lines changed.
pub const ALGORITHM: Algorithm = Algorithm::Patience;
/// A passage is cut into pieces of at least this many lines, so that no digest gives away a single line of it.
const PIECE: usize = 4;
/// The lines on each side of a passage that belong to its edge.
const CONTEXT: usize = 2;
/// How many pieces stand for a removed passage.
const REMOVED_PIECES: usize = 4;
/// The letters and digits that make a run of lines distinctive.
const DISTINCTIVE: usize = 32;
/// Past this many hunks, and pieces in a hunk, a file is recognised by a sample and its blob id.
const MAX_HUNKS: usize = 500;
const MAX_PIECES: usize = 2_000;

/// Git's own test: a NUL near the start.
pub fn is_binary(content: &[u8]) -> bool {
    content[..content.len().min(8000)].contains(&0)
}

/// The lines of a text file, with their endings. A binary file has none.
pub fn split(content: &[u8]) -> Vec<&[u8]> {
    if is_binary(content) { Vec::new() } else { content.lines_with_terminator().collect() }
}

/// The ranges of old and new lines that differ.
pub fn differences(old: &[&[u8]], new: &[&[u8]]) -> Vec<(Range<usize>, Range<usize>)> {
    let mut ranges: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    for op in similar::capture_diff_slices(ALGORITHM, old, new) {
        let (old_end, new_end) = (old_at + op.old_range().len(), new_at + op.new_range().len());
        if op.tag() != DiffTag::Equal {
            match ranges.last_mut() {
                Some((old, new)) if old.end == old_at && new.end == new_at => (old.end, new.end) = (old_end, new_end),
                _ => ranges.push((old_at..old_end, new_at..new_end)),
            }
        }
        (old_at, new_at) = (old_end, new_end);
    }
    ranges
}

/// Whether two changes remove and add the same lines, wherever in their files.
pub fn same_edit(first: (&[u8], &[u8]), second: (&[u8], &[u8])) -> bool {
    fn balance<'a>((old, new): (&'a [u8], &'a [u8])) -> HashSet<(&'a [u8], isize)> {
        let mut counts = HashMap::new();
        for (content, step) in [(old, -1), (new, 1)] {
            content.lines().for_each(|line| *counts.entry(line).or_insert(0) += step);
        }
        counts.into_iter().filter(|&(_, count)| count != 0).collect()
    }
    let edit = balance(first);
    !edit.is_empty() && edit == balance(second)
}

/// Whether two files share most of their lines, as one does with its renamed self.
pub fn are_alike(a: &[u8], b: &[u8]) -> bool {
    let (a, b): (HashSet<&[u8]>, HashSet<&[u8]>) = (a.lines().collect(), b.lines().collect());
    2 * a.intersection(&b).count() >= a.len().max(b.len()).max(1)
}

/// One version of a file, ready to be searched for fingerprints. Line endings make no difference.
pub struct Passages {
    /// The digest of each line, between blanks that stand for the file's start and end.
    digests: Vec<[u8; 8]>,
    /// How many letters and digits each line has.
    weights: Vec<usize>,
    /// For each length that was asked for, where each run of that length starts.
    runs: RefCell<HashMap<u8, HashMap<u64, Vec<u32>>>>,
}

impl Passages {
    pub fn new(lines: &[&[u8]]) -> Self {
        let lines = lines.iter().map(|line| line.trim_end_with(|c| c == '\n' || c == '\r'));
        let margin = [([0; 8], 0); CONTEXT];
        let body =
            lines.map(|line| (hash(line), line.iter().filter(|b| b.is_ascii_alphanumeric() || !b.is_ascii()).count()));
        let (digests, weights) = margin.into_iter().chain(body).chain(margin).unzip();
        Self { digests, weights, runs: RefCell::default() }
    }

    /// The index of the first line of each occurrence of `fingerprint`.
    pub fn find(&self, fingerprint: &Fingerprint) -> Vec<usize> {
        self.with_starts(fingerprint.digest, fingerprint.lines, |starts| {
            starts.iter().map(|&start| (start as usize).saturating_sub(CONTEXT)).collect()
        })
    }

    pub fn count(&self, fingerprint: &Fingerprint) -> u32 {
        self.with_starts(fingerprint.digest, fingerprint.lines, |starts| starts.len() as u32)
    }

    pub fn has(&self, fingerprint: &Fingerprint) -> bool {
        self.count(fingerprint) > 0
    }

    /// Whether the lines that `is_found` accepts make up most of a passage's text, and too much of it to be chance.
    pub fn is_mostly_found(&self, (start, length): (usize, usize), is_found: impl Fn(&Fingerprint) -> bool) -> bool {
        let lines = start + CONTEXT..(start + length + CONTEXT).min(self.digests.len());
        let found: Vec<usize> = lines.clone().filter(|&line| is_found(&self.fingerprint(line..line + 1))).collect();
        let weight: usize = found.iter().map(|&line| self.weights[line]).sum();
        found.len() > 1 && weight >= 2 * DISTINCTIVE && 2 * weight > lines.map(|line| self.weights[line]).sum::<usize>()
    }

    fn with_starts<T>(&self, digest: u64, length: u8, read: impl FnOnce(&[u32]) -> T) -> T {
        let mut runs = self.runs.borrow_mut();
        let starts = runs.entry(length).or_insert_with(|| {
            let mut starts: HashMap<u64, Vec<u32>> = HashMap::new();
            for (start, run) in (0..).zip(self.digests.windows(length.into())) {
                starts.entry(run_digest(run)).or_default().push(start);
            }
            starts
        });
        read(starts.get(&digest).map_or(&[], Vec::as_slice))
    }

    /// The indices in `run` include the blanks before the first line.
    fn fingerprint(&self, run: Range<usize>) -> Fingerprint {
        let weights = &self.weights[run.clone()];
        let distinctive =
            weights.iter().filter(|&&weight| weight > 0).count() > 1 && weights.iter().sum::<usize>() >= DISTINCTIVE;
        let (digest, lines) = (run_digest(&self.digests[run.clone()]), run.len() as u8);
        Fingerprint { digest, lines, distinctive, count: self.with_starts(digest, lines, <[u32]>::len) as u32 }
    }

    fn side(&self, lines: &Range<usize>, max_pieces: usize) -> Side {
        let (start, end) = (lines.start + CONTEXT, lines.end + CONTEXT);
        let edge_end = if lines.len() < PIECE { end + CONTEXT } else { start + PIECE };
        let total = if lines.is_empty() { 0 } else { (lines.len() / PIECE).max(1) };
        let piece =
            |index: usize| start + index * PIECE..if index + 1 == total { end } else { start + (index + 1) * PIECE };
        Side {
            range: (lines.start, lines.len()),
            edge: self.fingerprint(lines.start..edge_end),
            pieces: sample(total, max_pieces).map(|index| self.fingerprint(piece(index))).collect(),
        }
    }
}

/// The fingerprints of the `differences` between `old` and `new`.
pub fn hunks(old: &[&[u8]], new: &[&[u8]], differences: &[(Range<usize>, Range<usize>)]) -> Vec<Hunk> {
    let (old, new) = (Passages::new(old), Passages::new(new));
    // A diff splits one passage wherever a blank line or a brace happens to pair up, and the fragments recur all over
    // the file. So differences that only such common lines separate are joined again.
    let is_filler = |line: usize| {
        [&old, &new].iter().any(|file| file.count(&old.fingerprint(line + CONTEXT..line + CONTEXT + 1)) > 1)
    };
    let mut passages: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for (removed, added) in differences {
        match passages.last_mut() {
            Some(last) if removed.start - last.0.end < PIECE && (last.0.end..removed.start).all(is_filler) => {
                (last.0.end, last.1.end) = (removed.end, added.end);
            }
            _ => passages.push((removed.clone(), added.clone())),
        }
    }
    sample(passages.len(), MAX_HUNKS)
        .map(|index| &passages[index])
        .map(|(removed, added)| Hunk { old: old.side(removed, REMOVED_PIECES), new: new.side(added, MAX_PIECES) })
        .collect()
}

/// At most `max` indices, spread evenly below `total`.
fn sample(total: usize, max: usize) -> impl Iterator<Item = usize> {
    (0..total).step_by(total.div_ceil(max).max(1))
}

fn hash(bytes: &[u8]) -> [u8; 8] {
    Sha256::digest(bytes)[..8].try_into().expect("a digest is longer than eight bytes")
}

fn run_digest(run: &[[u8; 8]]) -> u64 {
    u64::from_be_bytes(hash(run.as_flattened()))
}
