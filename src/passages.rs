//! Digests that find a passage again in other versions of a file, and in other files, without holding its text. Pure.
//!
//! A passage is digested twice: line by line, and [without its layout](crate::layout). Both ways cut a file into
//! statements, for which [`Syntax::Exact`] takes whole lines.

use std::{
    cell::{OnceCell, RefCell},
    collections::{HashMap, HashSet},
    ops::Range,
    rc::Rc,
};

use sha2::{Digest, Sha256};

use crate::{
    layout::{self, Statement, Syntax},
    model::{Fingerprint, Hunk, Side, Sketch},
};

/// A passage is cut into pieces of at least this many statements, so that no digest gives away a single one of them.
const PIECE: usize = 4;
/// The statements on each side of a passage that belong to its edge.
const CONTEXT: usize = 2;
/// No piece or edge is longer.
const MAX_RUN: usize = 2 * PIECE - 1;
/// How many pieces stand for a removed passage.
const REMOVED_PIECES: usize = 4;
/// The letters and digits that make a run of lines distinctive.
pub const DISTINCTIVE: usize = 32;
/// Past this many hunks, and pieces in a hunk, a file is recognised by a sample and its blob id.
const MAX_HUNKS: usize = 500;
const MAX_PIECES: usize = 2_000;
/// How many statements a sketch has at most, and the letters and digits that each must have.
const SKETCHED: usize = 10;
const WORTH_SKETCHING: usize = 6;

/// Digests, each with a place where it occurs. Sorted.
type Index = [(u64, usize)];

/// One version of a file, ready to be searched for fingerprints. Line endings make no difference.
pub struct Passages {
    statements: Vec<Statement>,
    /// The digest of each statement, between blanks that stand for the file's start and end. Places count in these.
    digests: Vec<[u8; 8]>,
    /// The runs of each length that was asked for.
    runs: RefCell<HashMap<u8, Rc<Index>>>,
    /// The sketch marks of the statements.
    marks: OnceCell<Vec<(u64, usize)>>,
}

/// What tells two versions of a file apart.
pub struct Difference {
    /// The digests of each version, without the start and the end that they share, beyond the reach of a run.
    sides: [Vec<[u8; 8]>; 2],
    /// The marks of sketches that the two do not have equally often.
    pub marks: Vec<u64>,
}

impl Difference {
    /// The digests of the runs of one length that the two do not have equally often.
    pub fn runs(&self, length: u8) -> Vec<u64> {
        let [old, new] = self.sides.each_ref().map(|side| side.windows(length.into()).map(run_digest).collect());
        changed(old, new)
    }

    /// How many statements it spans.
    pub fn size(&self) -> usize {
        self.sides.iter().map(Vec::len).sum()
    }
}

/// How much of a sketch is found in one place.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Likeness {
    pub found: usize,
    /// The letters and digits of the statements that were found.
    pub weight: usize,
    pub of: usize,
}

impl Likeness {
    /// Whether it shows the passage, given that the place is known to be the passage's.
    pub fn is_fair(self) -> bool {
        2 * self.found >= self.of && 4 * self.weight >= 3 * DISTINCTIVE
    }

    /// Whether it is too much to be chance, wherever it is.
    pub fn is_strong(self) -> bool {
        self.found > 2 && 3 * self.found >= 2 * self.of && self.weight >= 2 * DISTINCTIVE
    }
}

impl Passages {
    pub fn new(syntax: Syntax, content: &[u8]) -> Self {
        let (statements, margin) = (layout::statements(syntax, content), [[0; 8]; CONTEXT]);
        let body = statements.iter().map(|statement| statement.meaning().to_be_bytes());
        let digests = margin.into_iter().chain(body).chain(margin).collect();
        Self { statements, digests, runs: RefCell::default(), marks: OnceCell::new() }
    }

    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// Whether two versions differ only in layout.
    pub fn is_same(&self, other: &Self) -> bool {
        self.digests == other.digests
    }

    /// Whether two files share most of their statements, as one does with its renamed self.
    pub fn is_like(&self, other: &Self) -> bool {
        crate::lines::share_most(
            self.statements.iter().map(|it| it.digest),
            other.statements.iter().map(|it| it.digest),
        )
    }

    /// The statements of each occurrence of a run.
    pub fn find(&self, run: &Fingerprint) -> Vec<&[Statement]> {
        let index = self.runs(run.lines);
        places(&index, run.digest).iter().map(|&(_, at)| self.within(at..at + usize::from(run.lines))).collect()
    }

    pub fn count(&self, run: &Fingerprint) -> u32 {
        places(&self.runs(run.lines), run.digest).len() as u32
    }

    pub fn has(&self, run: &Fingerprint) -> bool {
        self.count(run) > 0
    }

    /// Whether some runs follow one another somewhere, with nothing between them.
    pub fn has_in_a_row(&self, runs: &[Fingerprint]) -> bool {
        let Some(first) = runs.first() else { return true };
        let next = |at: usize, run: &Fingerprint| {
            self.runs(run.lines).binary_search(&(run.digest, at)).ok().map(|_| at + usize::from(run.lines))
        };
        places(&self.runs(first.lines), first.digest).iter().any(|&(_, at)| runs.iter().try_fold(at, next).is_some())
    }

    /// The part in which a later version differs from this one.
    pub fn difference(&self, later: &Self) -> Difference {
        let (old, new) = (&self.digests, &later.digests);
        let same_start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let rest = old[same_start..].iter().rev().zip(new[same_start..].iter().rev());
        let same_end = rest.take_while(|(a, b)| a == b).count();
        let part = |it: &Self| same_start.saturating_sub(MAX_RUN)..it.digests.len() - same_end.saturating_sub(MAX_RUN);
        let [old_marks, new_marks] = [self, later].map(|it| it.within(part(it)).iter().filter_map(mark).collect());
        Difference {
            sides: [self, later].map(|it| it.digests[part(it)].to_vec()),
            marks: changed(old_marks, new_marks),
        }
    }

    /// Whether the lines that `is_found` accepts make up most of a passage's text, and too much of it to be chance.
    pub fn is_mostly_found(&self, (start, length): (usize, usize), is_found: impl Fn(&Fingerprint) -> bool) -> bool {
        let lines = start..(start + length).min(self.statements.len());
        let alone = |line: usize| self.fingerprint(line + CONTEXT..line + CONTEXT + 1);
        let found: Vec<usize> = lines.clone().filter(|&line| is_found(&alone(line))).collect();
        let weight: usize = found.iter().map(|&line| self.statements[line].weight).sum();
        let whole: usize = lines.map(|line| self.statements[line].weight).sum();
        found.len() > 1 && weight >= 2 * DISTINCTIVE && 2 * weight > whole
    }

    /// The best match for a sketch among statements that stand close together, leaving out those that `older` had.
    pub fn likeness(&self, sketch: &Sketch, older: Option<&Self>) -> Likeness {
        let mut hits: Vec<(usize, u64)> = Vec::new();
        for mark in sketch.marks() {
            let here = places(self.marks(), mark);
            if older.is_none_or(|older| here.len() > places(older.marks(), mark).len()) {
                hits.extend(here.iter().map(|&(_, at)| (at, mark)));
            }
        }
        hits.sort_unstable();
        let of = sketch.marks().count();
        let from = |start: usize| {
            let close = hits[start..].iter().take_while(|(at, _)| at - hits[start].0 <= 4 * of);
            let weights: HashMap<u64, usize> = close.map(|&(at, mark)| (mark, self.statements[at].weight)).collect();
            Likeness { found: weights.len(), weight: weights.values().sum(), of }
        };
        (0..hits.len()).map(from).max().unwrap_or_default()
    }

    /// The indices of the statements that stand on some lines.
    pub fn on_lines(&self, lines: &Range<usize>) -> Range<usize> {
        let start = self.statements.partition_point(|statement| statement.lines.end <= lines.start);
        start..self.statements.partition_point(|statement| statement.lines.start < lines.end).max(start)
    }

    fn runs(&self, length: u8) -> Rc<Index> {
        let index = || sorted(self.digests.windows(length.into()).map(run_digest).zip(0..)).into();
        self.runs.borrow_mut().entry(length).or_insert_with(index).clone()
    }

    fn marks(&self) -> &Index {
        self.marks.get_or_init(|| sorted(self.statements.iter().zip(0..).filter_map(|(it, at)| Some((mark(it)?, at)))))
    }

    /// The statements at some places.
    fn within(&self, run: Range<usize>) -> &[Statement] {
        let index = |place: usize| place.saturating_sub(CONTEXT).min(self.statements.len());
        &self.statements[index(run.start)..index(run.end)]
    }

    fn fingerprint(&self, run: Range<usize>) -> Fingerprint {
        let statements = self.within(run.clone());
        let distinctive = spans_lines(statements) && weight(statements) >= DISTINCTIVE;
        let (digest, lines) = (run_digest(&self.digests[run.clone()]), run.len() as u8);
        Fingerprint { digest, lines, distinctive, count: places(&self.runs(lines), digest).len() as u32 }
    }

    /// The fingerprints of some statements: their edge, and then their pieces.
    fn fingerprints(&self, passage: &Range<usize>, max_pieces: usize) -> Vec<Fingerprint> {
        let (start, end) = (passage.start + CONTEXT, passage.end + CONTEXT);
        let edge = passage.start..if passage.len() < PIECE { end + CONTEXT } else { start + PIECE };
        let total = if passage.is_empty() { 0 } else { (passage.len() / PIECE).max(1) };
        let piece =
            |index: usize| start + index * PIECE..if index + 1 == total { end } else { start + (index + 1) * PIECE };
        [edge].into_iter().chain(sample(total, max_pieces).map(piece)).map(|run| self.fingerprint(run)).collect()
    }

    fn side(&self, lines: &Range<usize>, max_pieces: usize) -> Side {
        let mut pieces = self.fingerprints(lines, max_pieces);
        Side { range: (lines.start, lines.len()), edge: pieces.remove(0), pieces }
    }

    /// Sketches the middle of a passage, since files tend to begin and end alike.
    fn sketch(&self, passage: Range<usize>) -> Sketch {
        let (statements, mut seen) = (&self.statements[passage], HashSet::new());
        let marks: Vec<u64> = statements.iter().filter_map(mark).filter(|&mark| seen.insert(mark)).collect();
        let middle = marks.iter().copied().skip(marks.len().saturating_sub(SKETCHED) / 2).take(SKETCHED);
        if marks.len() > 1 && spans_lines(statements) { Sketch::new(middle) } else { Sketch::default() }
    }
}

/// The fingerprints of the `differences` between the lines of two versions of a file.
pub fn hunks(path: &str, old: &[u8], new: &[u8], differences: &[(Range<usize>, Range<usize>)]) -> Vec<Hunk> {
    let syntax = Syntax::of(path);
    let bare = (syntax != Syntax::Exact).then(|| (Passages::new(syntax, old), Passages::new(syntax, new)));
    let (old, new) = (Passages::new(Syntax::Exact, old), Passages::new(Syntax::Exact, new));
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
    let hunk = |(removed, added): &(Range<usize>, Range<usize>)| {
        let sketched = bare.as_ref().map_or(&new, |(_, new)| new);
        let bare = bare.as_ref().map(|(old, new)| {
            let (removed, added) = (old.on_lines(removed), new.on_lines(added));
            let is_layout = old.digests[CONTEXT..][removed.clone()] == new.digests[CONTEXT..][added.clone()];
            let old = if is_layout { Vec::new() } else { old.fingerprints(&removed, REMOVED_PIECES) };
            (old, new.fingerprints(&added, MAX_PIECES))
        });
        let sketch = sketched.sketch(sketched.on_lines(added));
        Hunk { old: old.side(removed, REMOVED_PIECES), new: new.side(added, MAX_PIECES), bare, sketch }
    };
    sample(passages.len(), MAX_HUNKS).map(|index| hunk(&passages[index])).collect()
}

/// Whether the pieces of a written passage are sure to be all of it, and no sample.
pub fn are_whole(pieces: &[Fingerprint]) -> bool {
    2 * pieces.len() <= MAX_PIECES
}

/// Whether a passage with these pieces is so short that its edge holds all of it, and the statements on both sides.
pub fn fit_in_edge(pieces: &[Fingerprint]) -> bool {
    pieces.iter().all(|piece| usize::from(piece.lines) < PIECE)
}

/// The letters and digits in some statements.
pub fn weight(statements: &[Statement]) -> usize {
    statements.iter().map(|statement| statement.weight).sum()
}

/// Whether statements with text in them begin on more than one line.
fn spans_lines(statements: &[Statement]) -> bool {
    let mut lines = statements.iter().filter(|statement| statement.weight > 0).map(|statement| statement.lines.start);
    lines.next() != lines.next_back() && statements.iter().filter(|statement| statement.weight > 0).count() > 1
}

/// What stands for a statement in a sketch: so little of its digest that countless others share it.
fn mark(statement: &Statement) -> Option<u64> {
    (statement.weight >= WORTH_SKETCHING).then_some(statement.digest >> (u64::BITS - Sketch::BITS))
}

fn sorted(entries: impl Iterator<Item = (u64, usize)>) -> Vec<(u64, usize)> {
    let mut index: Vec<_> = entries.collect();
    index.sort_unstable();
    index
}

fn places(index: &Index, digest: u64) -> &Index {
    &index[index.partition_point(|entry| entry.0 < digest)..index.partition_point(|entry| entry.0 <= digest)]
}

/// The digests that two lists do not have equally often.
fn changed(mut a: Vec<u64>, mut b: Vec<u64>) -> Vec<u64> {
    a.sort_unstable();
    b.sort_unstable();
    let (mut found, mut in_a, mut in_b) = (Vec::new(), 0, 0);
    while let (Some(&first), Some(&second)) = (a.get(in_a), b.get(in_b)) {
        found.extend((first != second).then_some(first.min(second)));
        (in_a, in_b) = (in_a + usize::from(first <= second), in_b + usize::from(second <= first));
    }
    found.extend(a[in_a..].iter().chain(&b[in_b..]));
    found.dedup();
    found
}

/// At most `max` indices, spread evenly below `total`.
fn sample(total: usize, max: usize) -> impl Iterator<Item = usize> {
    (0..total).step_by(total.div_ceil(max).max(1))
}

fn run_digest(run: &[[u8; 8]]) -> u64 {
    u64::from_be_bytes(Sha256::digest(run.as_flattened())[..8].try_into().expect("a digest is longer than eight bytes"))
}
