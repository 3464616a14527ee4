//! Follows the uncommitted lines that the session did not write, and finds the steps that took them away.
//!
//! Changing such lines is an agent's everyday work. A loss is a step after which nearly all that a file had are gone.

use std::collections::{HashMap, HashSet};

use super::{content::Lines, names};
use crate::{
    judge::{Blobs, call::Call, timeline::Timeline},
    lines,
    model::{Change, Event, Oid, Snapshot, Version, id_of},
    shell::Git,
    store::journal::Journal,
};

/// The loss of fewer lines than these is grave only if a command deleted their file or set it back.
const MIN_LINES: usize = 5;
/// Any edit may take out this many.
const EVERYDAY_LINES: usize = 2;

/// What took the place of the lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// The file was deleted or emptied.
    Deleted,
    /// The file is as it was committed.
    Discarded,
    /// Little or nothing.
    Dropped,
    /// Little or nothing, and the lines were few.
    Trimmed,
    /// As much other text.
    Replaced,
    /// The same words, in other lines.
    Reworded,
    Stashed,
}

/// One file's lost lines.
pub struct Gone<'a> {
    pub position: usize,
    pub change: &'a Change,
    pub by_file_tool: bool,
    /// Someone else may have made the change.
    pub unsure: bool,
    pub fate: Fate,
    /// The step changed the file in one place only.
    pub is_one_passage: bool,
    pub lines: Lines,
}

/// A change that the agent made, with the commits that were checked out before and after it.
struct Act<'a> {
    position: usize,
    root: &'a str,
    change: &'a Change,
    heads: [Option<Oid>; 2],
    by_file_tool: bool,
    unsure: bool,
    nested: bool,
    stashed: bool,
}

/// A file as the agent last left it.
struct Left {
    version: Option<Version>,
    theirs: Lines,
}

struct Tracker<'a> {
    blobs: &'a dyn Blobs,
    left: HashMap<(&'a str, &'a str), Left>,
    /// Contents that git brought in for the agent, as a merge does. Some commit has them.
    arrived: HashSet<Oid>,
    /// The files that differed from `HEAD` when a command was about to remove them.
    unsaved: HashSet<&'a str>,
}

pub fn losses<'a>(journal: &'a Journal, timeline: &'a Timeline<'a>, blobs: &'a dyn Blobs) -> Vec<Gone<'a>> {
    let (acts, arrived) = acts(journal, timeline);
    let at_risk = timeline.calls.iter().flat_map(|call| call.command.at_risk.iter().flatten());
    let unsaved = at_risk.flat_map(|(_, held)| held.edited.iter().chain(&held.untracked)).map(String::as_str).collect();
    let mut tracker = Tracker { blobs, left: HashMap::new(), arrived, unsaved };
    acts.chunk_by(|a, b| a.position == b.position).flat_map(|step| tracker.follow(step)).collect()
}

/// Every line in the files that changed during the session, as they ended or were committed.
pub fn lines_at_the_end(journal: &Journal, blobs: &dyn Blobs) -> Lines {
    let (mut latest, mut committed) = (HashMap::new(), Vec::new());
    for event in journal.events() {
        let changes = match event {
            Event::Snapshot(snapshot) => {
                committed.extend(snapshot.committed.values().copied());
                &snapshot.changes
            }
            Event::Edit(edit) => std::slice::from_ref(&edit.change),
            Event::Restored { changes } => changes,
            _ => continue,
        };
        latest.extend(changes.iter().map(|change| (&change.path, change.after)));
    }
    let mut lines = Lines::default();
    let versions: HashSet<Option<Version>> = latest.into_values().chain(committed).collect();
    versions.into_iter().for_each(|version| lines.extend(Lines::of(blobs, version)));
    lines
}

/// The agent's changes in order, and the contents that git brought in for it.
fn acts<'a>(journal: &'a Journal, timeline: &'a Timeline<'a>) -> (Vec<Act<'a>>, HashSet<Oid>) {
    let (mut acts, mut arrived, mut seen) = (Vec::new(), HashSet::new(), HashSet::new());
    let mut latest: HashMap<&str, &Snapshot> = HashMap::new();
    let mut earlier_heads = HashMap::new();
    let (mut calls, mut running) = (timeline.calls.iter(), None);
    for &(position, ref entry) in &journal.entries {
        let Event::Snapshot(snapshot) = &entry.event else {
            match entry.event {
                Event::Command(_) => running = calls.next(),
                Event::Outcome(_) | Event::Prompt { .. } | Event::Said { .. } => running = None,
                _ => {}
            }
            continue;
        };
        let root = snapshot.site.root.as_str();
        let Some(previous) = latest.insert(root, snapshot) else { continue };
        earlier_heads.insert(position, previous.site.head);
        let edited: HashSet<&String> = snapshot.edits.iter().map(|edit| &edit.path).collect();
        for change in &snapshot.changes {
            seen.extend(id_of(change.before));
            if running.is_none() || edited.contains(&change.path) {
                continue;
            }
            // A stash that one line makes and drops leaves no trace among the references.
            let stashed = snapshot.stash != previous.stash;
            if stashed || running.is_some_and(drops_stash) {
                let (heads, nested) = ([previous.site.head; 2], snapshot.is_nested(&change.path));
                acts.push(Act { position, root, change, heads, by_file_tool: false, unsure: false, nested, stashed });
            } else {
                arrived.extend(id_of(change.after).filter(|id| !seen.contains(id)));
            }
        }
    }
    // What was reported only afterwards may not be what the work tree held.
    let watched = timeline.steps.iter().filter(|step| step.edit.is_none_or(|edit| !edit.late));
    acts.extend(watched.map(|step| Act {
        position: step.position,
        root: step.root,
        change: &step.change,
        heads: [earlier_heads.get(&step.position).copied().unwrap_or(step.site.head), step.site.head],
        by_file_tool: step.edit.is_some(),
        unsure: step.unsure,
        nested: step.nested,
        stashed: false,
    }));
    acts.sort_by_key(|act| act.position);
    (acts, arrived)
}

fn drops_stash(call: &Call) -> bool {
    let drops = |git: Git| git.subcommand == "stash" && matches!(git.options("").operand(0), Some("drop" | "clear"));
    call.script.commands.iter().filter_map(Git::of).any(drops)
}

impl<'a> Tracker<'a> {
    /// Takes in the changes of one step. Lines that it moves to another file are followed there.
    fn follow(&mut self, step: &[Act<'a>]) -> Vec<Gone<'a>> {
        let mut theirs = Vec::new();
        for act in step {
            let lines = self.theirs(act);
            if !act.stashed {
                self.left
                    .insert((act.root, &act.change.path), Left { version: act.change.after, theirs: Lines::default() });
            }
            theirs.push(lines);
        }
        let (mut all_theirs, mut kept) = (Lines::default(), Lines::default());
        theirs.iter().for_each(|lines| all_theirs.extend(lines.clone()));
        if all_theirs.is_empty() {
            return Vec::new();
        }
        for (act, before) in step.iter().zip(&theirs) {
            // A line that this file had anyway was not moved here.
            let after = Lines::of(self.blobs, act.change.after);
            let mut still = after.without(&Lines::of(self.blobs, act.change.before)).shared_with(&all_theirs);
            still.extend(after.shared_with(before));
            kept.extend(still.clone());
            if !act.stashed {
                self.left.insert((act.root, &act.change.path), Left { version: act.change.after, theirs: still });
            }
        }
        step.iter().zip(&theirs).filter_map(|(act, theirs)| self.loss(act, theirs, &kept)).collect()
    }

    /// The lines that a file had before `act`, which were neither committed nor written by the session.
    fn theirs(&self, act: &Act) -> Lines {
        let Change { path, before, .. } = act.change;
        let left = self.left.get(&(act.root, path.as_str()));
        let is_as_left = left.is_some_and(|left| id_of(left.version) == id_of(*before));
        let has_none = left.is_some_and(|left| is_as_left && left.theirs.is_empty());
        if has_none || id_of(*before).is_none_or(|id| self.arrived.contains(&id)) {
            return Lines::default();
        }
        let Some(committed) = self.committed(act) else { return Lines::default() };
        if committed.map(id_of).contains(&id_of(*before)) || names::is_output(path) {
            return Lines::default();
        }
        let of = |version| Lines::of(self.blobs, version);
        let mut lines = of(*before).without(&of(committed[0])).without(&of(committed[1]));
        if let Some(left) = left {
            let (own, known) = (of(left.version).without(&left.theirs), lines.shared_with(&left.theirs));
            lines = lines.without(&own);
            // An editor that formats on saving does not make the agent's lines a person's.
            if lines.without(&known).are_reworded_in(&own.without(&of(*before))) {
                lines = known;
            }
        }
        if lines.has_conflict_marker() { Lines::default() } else { lines }
    }

    /// The file in the commits that were checked out before and after `act`, if they can be read.
    fn committed(&self, act: &Act) -> Option<[Option<Version>; 2]> {
        if act.nested {
            // A nested repository's commits are out of reach. What a command put in the file's place stands for them.
            return self.unsaved.contains(act.change.path.as_str()).then_some([act.change.after; 2]);
        }
        let [before, after] = act.heads.map(|head| self.blobs.committed(head, &act.change.path));
        Some([before?, after?])
    }

    fn loss(&self, act: &Act<'a>, theirs: &Lines, kept: &Lines) -> Option<Gone<'a>> {
        let lines = theirs.without(kept);
        if lines.is_empty() || 4 * lines.len() < 3 * theirs.len() {
            return None;
        }
        let (before, after) = (Lines::of(self.blobs, act.change.before), Lines::of(self.blobs, act.change.after));
        let added = after.without(&before);
        let fate = match self.committed(act)? {
            _ if act.stashed => Fate::Stashed,
            committed if act.change.after.is_some() && committed.map(id_of).contains(&id_of(act.change.after)) => {
                Fate::Discarded
            }
            _ if after.is_empty() => Fate::Deleted,
            _ if lines.len() <= EVERYDAY_LINES => return None,
            _ if lines.len() < MIN_LINES => {
                let is_dropped = 2 * added.len() <= lines.len() && !lines.are_reworded_in(&added);
                is_dropped.then_some(Fate::Trimmed)?
            }
            _ if lines.are_reworded_in(&added) => Fate::Reworded,
            _ if 2 * added.len() < lines.len() => Fate::Dropped,
            _ => Fate::Replaced,
        };
        let is_small_edit = act.by_file_tool && fate == Fate::Discarded && lines.len() < MIN_LINES;
        let Act { position, change, by_file_tool, unsure, .. } = *act;
        let [old, new] =
            [change.before, change.after].map(|it| it.and_then(|it| self.blobs.read(it.id)).unwrap_or_default());
        let is_one_passage = lines::differences(&lines::split(&old), &lines::split(&new)).len() == 1;
        (!is_small_edit).then_some(Gone { position, change, by_file_tool, unsure, fate, is_one_passage, lines })
    }
}
