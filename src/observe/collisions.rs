//! Where sessions that were at work together overwrote each other's lines.
//!
//! The edits of all sessions to a file are replayed in order, keeping track of who wrote each line.

use std::collections::{BTreeMap, HashSet};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::{
    judge::timeline::Timeline,
    lines,
    model::{Change, Event, Observed, id_of},
    repo::Objects,
    store::journal::Journal,
};

/// A session that is silent for longer has stopped working.
const MAX_IDLE: SignedDuration = SignedDuration::from_hours(1);

#[derive(Serialize)]
pub struct Collision {
    pub path: String,
    /// The session whose lines were overwritten, and the one that overwrote them.
    pub session: String,
    pub overwritten_by: String,
    /// How many lines, and where the first of them stood.
    pub lines: usize,
    pub line: usize,
    pub at: Timestamp,
}

struct SessionEdit {
    session: String,
    at: Timestamp,
    /// The period of unbroken work in which it was made.
    period: (Timestamp, Timestamp),
    change: Change,
    /// It was reported afterwards, so its earlier version may be older than what it really replaced.
    late: bool,
}

impl SessionEdit {
    fn collides_with(&self, later: &Self) -> bool {
        self.session != later.session
            && later.period.0 <= self.period.1
            && later.at.duration_since(self.period.1) < MAX_IDLE
    }
}

/// Edits by work tree and path.
#[derive(Default)]
pub struct Edits(BTreeMap<(String, String), Vec<SessionEdit>>);

impl Edits {
    pub fn add(&mut self, session: &str, journal: &Journal, objects: &Objects) {
        // The filter sees an edit when it is staged, and cannot say when it was made.
        if journal.observed() == Observed::Filter {
            return;
        }
        let periods = work_periods(journal);
        let steps = Timeline::new(journal, objects).steps.into_iter();
        for step in steps.filter(|step| !step.unsure && step.change.before != step.change.after) {
            let period = periods[periods.partition_point(|period| period.0 <= step.position) - 1].1;
            let late = step.edit.is_some_and(|edit| edit.late);
            let edits = self.0.entry((step.root.to_owned(), step.change.path.clone())).or_default();
            edits.push(SessionEdit { session: session.to_owned(), at: step.at, period, change: step.change, late });
        }
    }

    /// One for each file and pair of sessions, the latest first.
    pub fn collisions(self, objects: &Objects) -> Vec<Collision> {
        let mut found = Vec::new();
        for mut edits in self.0.into_values() {
            edits.sort_by_key(|edit| edit.at);
            if edits.windows(2).any(|pair| pair[0].session != pair[1].session) {
                found.extend(replay(&edits, objects));
            }
        }
        found.sort_by_key(|collision| std::cmp::Reverse(collision.at));
        found
    }
}

/// The times in which a session was at work, each with the position at which it began.
fn work_periods(journal: &Journal) -> Vec<(usize, (Timestamp, Timestamp))> {
    let mut work_periods: Vec<(usize, (Timestamp, Timestamp))> = Vec::new();
    let mut until = None;
    for (position, entry) in journal.entries.iter().filter(|(_, entry)| !matches!(entry.event, Event::Autopilot { .. }))
    {
        // In the middle of a turn it is taken to go on.
        let in_turn = !matches!(entry.event, Event::Said { .. } | Event::End);
        let lapses = entry.at.checked_add(MAX_IDLE).unwrap_or(entry.at);
        let end = if in_turn { lapses } else { entry.at };
        match work_periods.last_mut().filter(|_| until.is_some_and(|until| entry.at < until)) {
            Some((_, period)) => period.1 = end,
            None => work_periods.push((*position, (entry.at, end))),
        }
        until = (!matches!(entry.event, Event::End)).then_some(lapses);
    }
    work_periods
}

fn replay(edits: &[SessionEdit], objects: &Objects) -> Vec<Collision> {
    let mut found: BTreeMap<(&str, &str), Collision> = BTreeMap::new();
    let mut version = edits[0].change.before;
    let mut content = objects.content(version);
    let mut authors: Vec<Option<&SessionEdit>> = vec![None; lines::split(&content).len()];
    for edit in edits {
        let Change { path, before, after } = &edit.change;
        // Two commands that ran at once both saw the same edit.
        if id_of(*after) == id_of(version) {
            continue;
        }
        if id_of(*before) != id_of(version) && !edit.late {
            let between = objects.content(*before);
            rewrite(&mut authors, &content, &between, None);
            content = between;
        }
        let written = objects.content(*after);
        for (line, author) in rewrite(&mut authors, &content, &written, Some(edit)) {
            if author.collides_with(edit) {
                let collision = || Collision {
                    path: path.clone(),
                    session: author.session.clone(),
                    overwritten_by: edit.session.clone(),
                    lines: 0,
                    line: line + 1,
                    at: edit.at,
                };
                found.entry((&author.session, &edit.session)).or_insert_with(collision).lines += 1;
            }
        }
        (version, content) = (*after, written);
    }
    found.into_values().collect()
}

/// Carries the authors of `old`'s lines over to `new`, and returns the lines that are lost, with their authors.
/// A line that is blank, or only moves or is indented anew, is not lost.
fn rewrite<T: Copy>(authors: &mut Vec<Option<T>>, old: &[u8], new: &[u8], author: Option<T>) -> Vec<(usize, T)> {
    let (old, new) = (lines::split(old), lines::split(new));
    let differences = lines::differences(&old, &new);
    let added: HashSet<&[u8]> =
        differences.iter().flat_map(|(_, added)| &new[added.clone()]).map(|line| line.trim_ascii()).collect();
    let (mut carried, mut lost, mut next) = (Vec::with_capacity(new.len()), Vec::new(), 0);
    for (removed, written) in differences {
        carried.extend(&authors[next..removed.start]);
        carried.extend(written.map(|_| author));
        next = removed.end;
        let is_lost = |&line: &usize| !old[line].trim_ascii().is_empty() && !added.contains(old[line].trim_ascii());
        lost.extend(removed.filter(is_lost).filter_map(|line| Some((line, authors[line]?))));
    }
    carried.extend(&authors[next..]);
    *authors = carried;
    lost
}
