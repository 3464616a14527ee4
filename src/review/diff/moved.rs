//! Finding blocks of lines that a change removes in one place and adds in another.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    ops::Range,
};

use gix::bstr::ByteSlice;

use crate::lines::{self, Difference};

/// A block has at least this many lines with letters or digits, and this many of those in all.
const MIN_LINES: usize = 3;
const MIN_WEIGHT: usize = 40;
/// How many places are tried for a line that was removed in many.
const TRIED: usize = 16;

/// A removed or added line.
struct Line {
    file: usize,
    /// Which of the file's differences it is in.
    difference: usize,
    index: usize,
    /// Of its text without the white space around it.
    digest: u64,
    /// `None` if it is blank.
    indent: Option<usize>,
    weight: usize,
}

pub struct Move {
    /// The index of a file, and its lines from 0.
    pub from: (usize, Range<usize>),
    pub to: (usize, Range<usize>),
    pub is_reindented: bool,
}

/// The changed lines of all files.
#[derive(Default)]
pub struct Moves {
    removed: Vec<Line>,
    added: Vec<Line>,
}

impl Moves {
    pub fn add_file(&mut self, file: usize, old: &[u8], new: &[u8], differences: &[Difference]) {
        let (old, new) = (lines::split(old), lines::split(new));
        for (difference, (removed, added)) in differences.iter().enumerate() {
            let line = |index: usize, text: &[u8]| {
                let mut hasher = DefaultHasher::new();
                text.trim().hash(&mut hasher);
                let indent = text.iter().position(|byte| !byte.is_ascii_whitespace());
                let weight = text.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).count();
                Line { file, difference, index, digest: hasher.finish(), indent, weight }
            };
            self.removed.extend(removed.clone().map(|index| line(index, old[index])));
            self.added.extend(added.clone().map(|index| line(index, new[index])));
        }
    }

    /// Each line is in one move at most, so a second copy of a block counts as written.
    pub fn find(&self) -> Vec<Move> {
        let mut starts: HashMap<u64, Vec<usize>> = HashMap::new();
        for (at, line) in self.removed.iter().enumerate().filter(|(_, line)| line.weight > 0) {
            starts.entry(line.digest).or_default().push(at);
        }
        let (mut moves, mut used, mut at) = (Vec::new(), vec![false; self.removed.len()], 0);
        while let Some(first) = self.added.get(at) {
            let candidates = starts.get(&first.digest).into_iter().flatten().take(TRIED);
            let best = candidates.map(|&start| (self.run(start, at, &used), start)).max();
            let Some((length, start)) = best.filter(|&(length, _)| is_block(&self.added[at..at + length])) else {
                at += 1;
                continue;
            };
            used[start..start + length].fill(true);
            let place = |line: &Line| (line.file, line.index..line.index + length);
            let origin = &self.removed[start];
            moves.push(Move { from: place(origin), to: place(first), is_reindented: origin.indent != first.indent });
            at += length;
        }
        moves
    }

    /// How many lines are the same from a removed line and an added one on, and are all indented by the same step.
    fn run(&self, removed: usize, added: usize, used: &[bool]) -> usize {
        let (from, to) = (&self.removed[removed], &self.added[added]);
        if (from.file, from.difference) == (to.file, to.difference) {
            return 0;
        }
        let shift = |old: &Line, new: &Line| Some(new.indent?.wrapping_sub(old.indent?));
        let follows = |line: &Line, first: &Line, n: usize| (line.file, line.index) == (first.file, first.index + n);
        let pairs = self.removed[removed..].iter().zip(&self.added[added..]).enumerate();
        let same = pairs.take_while(|&(n, (old, new))| {
            (old.digest == new.digest && !used[removed + n] && follows(old, from, n) && follows(new, to, n))
                && shift(old, new).is_none_or(|step| Some(step) == shift(from, to))
        });
        same.count()
    }
}

fn is_block(lines: &[Line]) -> bool {
    lines.iter().filter(|line| line.weight > 0).count() >= MIN_LINES
        && lines.iter().map(|line| line.weight).sum::<usize>() >= MIN_WEIGHT
}
