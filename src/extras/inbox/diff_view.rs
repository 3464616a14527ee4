//! A file's diff laid out in rows, which the page asks for a part at a time.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::{Arc, Mutex},
};

use similar::DiffTag;

use super::{
    highlight::{self, Span},
    lock,
};
use crate::{
    model::Change,
    review::{
        Workspace,
        diff::{CONTEXT, Comparison, is_minified},
    },
    text,
};

/// How many rows are sent at once.
pub const PART: usize = 120;
/// A change of layout is folded if it takes at least this many rows.
const FOLDED_FORMATTING: usize = 6;
/// How many characters of a minified line show before it is unfolded.
const MINIFIED_START: usize = 120;
/// How far above a change its heading is looked for.
const HEADING_REACH: usize = 1_000;
/// How many files are remembered.
const RECENT: usize = 4;

/// The latest comparisons, as scrolling through a file asks for the same one again and again.
#[derive(Default)]
pub struct Recent(Mutex<VecDeque<(Change, Arc<Comparison>)>>);

impl Recent {
    pub fn get(&self, workspace: &Workspace, change: &Change) -> Result<Arc<Comparison>, &'static str> {
        if let Some((_, known)) = lock(&self.0).iter().find(|known| known.0 == *change) {
            return Ok(known.clone());
        }
        let comparison = Arc::new(workspace.compare(change)?);
        let mut recent = lock(&self.0);
        recent.truncate(RECENT - 1);
        recent.push_front((change.clone(), comparison.clone()));
        Ok(comparison)
    }
}

/// The indexes of an old line and a new one: either the same line, or a line and its replacement.
#[derive(Clone, Copy)]
struct Place {
    old: Option<usize>,
    new: Option<usize>,
    shows: Shows,
}

#[derive(Clone, Copy, PartialEq)]
enum Shows {
    Same,
    Old,
    New,
    Both,
}

pub struct DiffView<'a> {
    path: &'a str,
    comparison: &'a Comparison,
    /// Every line of both versions, changed or not.
    places: Vec<Place>,
}

/// Consecutive rows, near a change or else folded away.
pub struct Stretch {
    pub rows: Range<usize>,
    /// What is folded away, in words.
    pub folded: Option<String>,
}

pub struct Row {
    pub old: Option<Line>,
    pub new: Option<Line>,
    pub changed: bool,
}

pub struct Line {
    pub number: usize,
    pub spans: Vec<Span>,
    /// The folded part of a minified line.
    pub rest: Option<String>,
    /// How it ends, where that is part of the change and would not show.
    pub ending: Option<&'static str>,
}

impl<'a> DiffView<'a> {
    pub fn new(path: &'a str, comparison: &'a Comparison, split: bool) -> Self {
        let mut places = Vec::new();
        for (tag, old, new) in comparison.ops.iter().map(|op| op.as_tag_tuple()) {
            let nth = |lines: &Range<usize>, n| lines.clone().nth(n);
            let mut add = |count: usize, shows| {
                places.extend((0..count).map(|n| Place { old: nth(&old, n), new: nth(&new, n), shows }))
            };
            if tag == DiffTag::Equal {
                add(old.len(), Shows::Same);
            } else if split {
                add(old.len().max(new.len()), Shows::Both);
            } else {
                add(old.len(), Shows::Old);
                add(new.len(), Shows::New);
            }
        }
        Self { path, comparison, places }
    }

    /// All rows, in stretches. Those that are not folded have at most [`PART`] rows. The new lines with the numbers in
    /// `kept` are not folded.
    pub fn stretches(&self, kept: &[usize]) -> Vec<Stretch> {
        let formatting = self.formatting();
        let mut near = vec![false; self.places.len()];
        for (row, place) in self.places.iter().enumerate() {
            let is_kept = place.new.is_some_and(|new| kept.contains(&(new + 1)));
            if is_kept || (place.shows != Shows::Same && !formatting[row]) {
                near[row.saturating_sub(CONTEXT)..self.places.len().min(row + CONTEXT + 1)].fill(true);
            }
        }
        let (mut stretches, mut start) = (Vec::new(), 0);
        for run in near.chunk_by(|a, b| a == b) {
            let rows = start..start + run.len();
            start = rows.end;
            // A fold takes as much room as a line or two.
            if run[0] || run.len() <= 2 {
                stretches.extend(self.unfolded(rows));
                continue;
            }
            let what = match formatting[rows.clone()].contains(&true) {
                true => format!("{} in which only formatting changed", text::count(rows.len(), "line")),
                false => text::count(rows.len(), "unchanged line"),
            };
            stretches.push(Stretch { rows, folded: Some(what) });
        }
        stretches
    }

    /// For each row, whether it is part of a change of layout that is long enough to fold.
    fn formatting(&self) -> Vec<bool> {
        let (mut old, mut new) = (vec![false; self.comparison.old.len()], vec![false; self.comparison.new.len()]);
        for (removed, added) in &self.comparison.formatting {
            let is_long = removed.len() + added.len() >= FOLDED_FORMATTING;
            old[removed.clone()].fill(is_long);
            new[added.clone()].fill(is_long);
        }
        let is_in = |place: &Place| place.old.is_some_and(|at| old[at]) || place.new.is_some_and(|at| new[at]);
        self.places.iter().map(is_in).collect()
    }

    /// The line that opens the definition in which a stretch ends, as git finds it: the last that is not indented.
    pub fn heading(&self, rows: &Range<usize>) -> Option<String> {
        let above = &self.comparison.new[..self.places.get(rows.end)?.new?];
        let opens = |line: &&String| line.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$');
        let heading = above.iter().rev().take(HEADING_REACH).find(opens)?;
        Some(text::printable(&text::clip(heading, 80)).into_owned())
    }

    /// Some rows, in stretches of at most [`PART`].
    pub fn unfolded(&self, rows: Range<usize>) -> Vec<Stretch> {
        let end = rows.end.min(self.places.len());
        (rows.start..end)
            .step_by(PART)
            .map(|start| Stretch { rows: start..end.min(start + PART), folded: None })
            .collect()
    }

    /// The rows around a line of the new version.
    pub fn around(&self, line: usize) -> Range<usize> {
        let row = self
            .places
            .iter()
            .position(|place| place.shows != Shows::Old && place.new.map(|new| new + 1) == Some(line));
        row.map_or(0..0, |row| row.saturating_sub(CONTEXT)..self.places.len().min(row + CONTEXT + 1))
    }

    pub fn rows(&self, rows: Range<usize>) -> Vec<Row> {
        let places = self.places.get(rows).unwrap_or_default();
        let (old, new) = (&self.comparison.old, &self.comparison.new);
        let old_lines = self.side(
            old,
            new,
            places.iter().map(|place| (place.old.filter(|_| place.shows != Shows::New), place.new, place.shows)),
        );
        let new_lines = self.side(
            new,
            old,
            places.iter().map(|place| (place.new.filter(|_| place.shows != Shows::Old), place.old, place.shows)),
        );
        let lines = old_lines.into_iter().zip(new_lines).zip(places);
        lines.map(|((old, new), place)| Row { old, new, changed: place.shows != Shows::Same }).collect()
    }

    /// One version's lines, each given by its index and that of its twin in the `other` version.
    fn side(
        &self,
        lines: &[String],
        other: &[String],
        wanted: impl Iterator<Item = (Option<usize>, Option<usize>, Shows)> + Clone,
    ) -> Vec<Option<Line>> {
        let indexes = wanted.clone().filter_map(|wanted| wanted.0);
        let first = indexes.clone().min().unwrap_or(0);
        let tokens = highlight::tokens(self.path, lines, first..indexes.max().map_or(0, |last| last + 1));
        let line = |(index, twin, shows): (Option<usize>, Option<usize>, Shows)| {
            let (index, changed) = (index?, shows != Shows::Same);
            let (line, twin) = (&lines[index], twin.filter(|_| changed).map(|twin| &other[twin]));
            let body = highlight::body(line);
            if is_minified(body.as_bytes()) {
                let (start, rest) = body.split_at(MINIFIED_START);
                let (spans, rest) = (highlight::spans(start, &[], &[]), Some(text::printable(rest).into_owned()));
                return Some(Line { number: index + 1, spans, rest, ending: None });
            }
            let touched = twin.map(|twin| highlight::touched(body, highlight::body(twin))).unwrap_or_default();
            let ending = match line.ends_with("\r\n") {
                true if twin.is_some_and(|twin| !twin.ends_with("\r\n")) => Some("CRLF"),
                _ => (changed && !line.ends_with('\n')).then_some("no newline"),
            };
            let spans = highlight::spans(body, tokens.get(index - first).map_or(&[], Vec::as_slice), &touched);
            Some(Line { number: index + 1, spans, rest: None, ending })
        };
        wanted.map(line).collect()
    }
}
