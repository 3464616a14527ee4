//! A journal put in order: which commands ran, which edits were the agent's, and when the code changed.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

pub use super::blame::ABANDONED;
pub use super::call::{
    Call, absolute, consulted, context, foreman_home, is_within, matcher, parse, unparsed_calls, written,
};
pub use super::runs::{Run, read as runs};
use super::{
    Blobs,
    blame::{self, Blame, Found, Latest},
    call::CallState,
    code::{Code, CodeChange, Moves},
};
use crate::{
    model::{Calls, Change, Drift, Edit, Event, Observed, Oid, Site, Snapshot, Version, id_of},
    paths,
    store::journal::Journal,
};

/// One of the agent's edits.
pub struct Step<'a> {
    pub position: usize,
    pub at: Timestamp,
    pub site: &'a Site,
    pub root: &'a str,
    pub change: Change,
    /// The event, if a file tool made it.
    pub edit: Option<&'a Edit>,
    /// The file belongs to a repository inside the work tree.
    pub nested: bool,
    /// It may be a person's or another agent's, or its content may be a person's file that the agent only moved here.
    pub unsure: bool,
}

#[derive(Default)]
pub struct Timeline<'a> {
    pub calls: Vec<Call<'a>>,
    pub steps: Vec<Step<'a>>,
    /// Closing messages, by position.
    pub said: Vec<(usize, &'a str)>,
    pub end: usize,
    pub observed: Observed,
    /// `run` or `watch` records it, so every edit in the work tree is the session's.
    supervised: bool,
    sites: Vec<&'a Site>,
    roots: BTreeSet<&'a str>,
    snapshots: HashMap<usize, &'a Site>,
    pub code: Code<'a>,
    /// The ignored source files that the session wrote or lost, by position. No snapshot shows them.
    ignored_sources: Vec<(usize, &'a str)>,
    pub moves: Moves<'a>,
    /// The version in which each path was last committed during the session.
    pub committed: HashMap<&'a str, Option<Version>>,
    /// The version to which `restore` last set each path.
    pub restored: HashMap<&'a str, Option<Oid>>,
}

impl<'a> Timeline<'a> {
    pub fn new(journal: &'a Journal, blobs: &dyn Blobs) -> Self {
        let mut calls = unparsed_calls(journal);
        for call in &mut calls {
            call.script = parse(call.command, &|path| consulted(call.command, blobs, path));
        }
        let mut timeline =
            Self { calls, end: journal.links.len() + 1, observed: journal.observed(), ..Self::default() };
        let mut last_snapshots: HashMap<&str, usize> = HashMap::new();
        let mut latest = Latest::default();
        let (mut open, mut next_call) = (Vec::new(), 0);
        // The edits of file tools stand in for a snapshot until there is one.
        let (mut code_changes, mut unseen) = (Vec::new(), Vec::<CodeChange>::new());
        for &(position, ref entry) in &journal.entries {
            match &entry.event {
                Event::Prompt { .. } => latest.prompt = position,
                Event::Observed(way) => timeline.supervised = matches!(way, Observed::Run | Observed::Watch),
                Event::Unseen(change) => {
                    code_changes.push(CodeChange { position, root: "", change, by_snapshot: false })
                }
                Event::Restored { changes } => {
                    timeline.restored.extend(changes.iter().map(|change| (change.path.as_str(), id_of(change.after))))
                }
                Event::Said { text, .. } => {
                    latest.turn_end = position;
                    timeline.said.push((position, text));
                }
                Event::Command(command) => {
                    timeline.sites.push(&command.site);
                    latest.command = position;
                    open.push(next_call);
                    next_call += 1;
                }
                Event::UnversionedWrite { site, path, .. } => {
                    timeline.sites.push(site);
                    let inside = path.strip_prefix(&site.root).and_then(|rest| rest.strip_prefix('/'));
                    timeline.ignored_sources.extend(inside.map(|path| (position, path)));
                }
                Event::Lost(lost) => {
                    timeline.ignored_sources.extend(lost.ignored.iter().map(|file| (position, file.path.as_str())))
                }
                Event::Calls(Calls { site, .. }) | Event::Drift(Drift { site, .. }) => timeline.sites.push(site),
                Event::Edit(edit) => {
                    timeline.sites.push(&edit.site);
                    let root = edit.site.root.as_str();
                    let (at, site, change) = (entry.at, &edit.site, &edit.change);
                    let Edit { nested, unsure, .. } = *edit;
                    timeline.steps.push(Step {
                        position,
                        at,
                        site,
                        root,
                        change: change.clone(),
                        edit: Some(edit),
                        nested,
                        unsure,
                    });
                    let list = if edit.late { &mut code_changes } else { &mut unseen };
                    list.push(CodeChange { position, root, change, by_snapshot: false });
                }
                Event::Snapshot(snapshot) => {
                    let root = snapshot.site.root.as_str();
                    let previous = last_snapshots.insert(root, position);
                    // A call that looks declined may have run, so it stays open for the first snapshot after it.
                    open.retain(|&index| {
                        let call: &Call = &timeline.calls[index];
                        call.end > position || (call.state == CallState::Declined && previous < Some(call.position))
                    });
                    timeline.attribute(&Found { snapshot, position, at: entry.at, previous, latest }, &open);
                    timeline.sites.push(&snapshot.site);
                    timeline.snapshots.insert(position, &snapshot.site);
                    timeline
                        .committed
                        .extend(snapshot.committed.iter().map(|(path, version)| (path.as_str(), *version)));
                    code_changes.extend(snapshot.changes.iter().map(|change| CodeChange {
                        position,
                        root,
                        change,
                        by_snapshot: true,
                    }));
                    code_changes.extend(
                        unseen.extract_if(.., |code_change| code_change.root == root).filter(|_| previous.is_none()),
                    );
                }
                _ => {}
            }
        }
        code_changes.append(&mut unseen);
        timeline.ignored_sources.retain(|(_, path)| paths::is_source(path));
        timeline.moves = Moves::find(journal);
        code_changes.extend(timeline.moves.changes());
        timeline.code = Code::new(code_changes);
        timeline.roots = timeline.sites.iter().map(|site| site.root.as_str()).collect();
        timeline
    }

    /// Adds the edits that a snapshot found to the steps, as far as one of the `open` calls is to blame for them.
    fn attribute(&mut self, found: &Found<'a>, open: &[usize]) {
        let Found { snapshot, position, at, previous, .. } = *found;
        let least = if self.supervised && previous.is_some() { Blame::Sure } else { Blame::No };
        let mut blames = vec![least; snapshot.edits.len()];
        for &index in open.iter().filter(|_| !snapshot.edits.is_empty()) {
            let of_call = blame::of(&self.calls[index], found);
            blames.iter_mut().zip(of_call).for_each(|(blame, other)| *blame = other.max(*blame));
        }
        for (edit, blame) in snapshot.edits.iter().zip(blames).filter(|(_, blame)| *blame != Blame::No) {
            let mut earlier = self.steps.iter().rev().map(|step| &step.change).filter(|it| it.path == edit.path);
            let mut change = edit.clone();
            if previous.is_none()
                && let Some(last) = earlier.next()
            {
                change.before = last.after;
            }
            // An old copy that the agent moves back into place holds nothing that the session has not seen.
            let is_known = |other: &Change| [other.before, other.after].map(id_of).contains(&id_of(edit.after));
            let is_older = snapshot.older.contains(&edit.path) && (edit.before.is_none() || !earlier.any(is_known));
            if change.before != change.after {
                let (site, nested, unsure) =
                    (&snapshot.site, snapshot.is_nested(&edit.path), is_older || blame == Blame::Unsure);
                self.steps.push(Step { position, at, site, root: &site.root, change, edit: None, nested, unsure });
            }
        }
    }

    /// Whether the edits that the agent made up to position `until` were missing from the work tree at position `at`,
    /// because they were stashed or left on another branch. A check of that code says nothing about the session.
    pub fn lacks_edits(&self, until: usize, at: usize) -> bool {
        let steps = &self.steps[..self.steps.partition_point(|step| step.position <= until)];
        let mut steps = steps.iter().rev().filter(|step| self.code.affects_checks(&step.change.path)).peekable();
        let Some(branch) = steps.peek().map(|step| &step.site.branch) else { return false };
        let mut seen = HashSet::new();
        let mut latest = steps.filter(|step| seen.insert(&step.change.path) && step.site.branch == *branch);
        latest.all(|step| {
            let Some((position, version)) = self.code.last_seen(step.root, &step.change.path, step.position, at) else {
                return false;
            };
            // What the agent itself did to the file later is no loss.
            let own = |other: &&Step| other.change.path == step.change.path;
            let taken_back = || self.steps.iter().filter(own).any(|other| id_of(other.change.before) == version);
            let moved_away = || self.snapshots.get(&position).is_some_and(|site| site.branch != *branch);
            let rewritten = || {
                self.steps
                    .iter()
                    .filter(own)
                    .any(|other| other.position > step.position && id_of(other.change.after) == version)
            };
            version != id_of(step.change.after) && (taken_back() || moved_away()) && !rewritten()
        })
    }

    /// The ignored source files that changed between two positions, in either order.
    pub fn ignored_between(&self, a: usize, b: usize) -> impl Iterator<Item = &'a str> {
        let until = |position: usize| self.ignored_sources.partition_point(|(at, _)| *at <= position);
        self.ignored_sources[until(a.min(b))..until(a.max(b))].iter().map(|(_, path)| *path)
    }

    /// The work trees that the session was seen in.
    pub fn roots(&self) -> &BTreeSet<&'a str> {
        &self.roots
    }

    pub fn branches(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        self.sites.iter().filter_map(|site| site.branch.clone()).filter(|branch| seen.insert(branch.clone())).collect()
    }
}

/// The commit that was checked out when the session first did something.
pub fn first_head(journal: &Journal) -> Option<Oid> {
    journal.events().find_map(|event| match event {
        Event::Snapshot(Snapshot { site, .. }) | Event::Edit(Edit { site, .. }) => Some(site.head),
        _ => None,
    })?
}
