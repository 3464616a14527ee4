//! A journal put in order: which commands ran, which edits were the agent's, and when the code changed.

use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

pub use super::call::{
    Call, absolute, consulted, context, foreman_home, is_within, matcher, parse, unparsed_calls, written,
};
use super::{
    Blobs,
    call::{CallState, SnapshotContext},
    code::{Code, CodeChange},
};
use crate::{
    model::{Calls, Change, Drift, Edit, Event, Observed, Oid, Site, Snapshot, Version, id_of},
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
    snapshots: HashMap<usize, &'a Site>,
    pub code: Code<'a>,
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
        let mut last_prompt = 0;
        let (mut open, mut next_call) = (Vec::new(), 0);
        // The edits of file tools stand in for a snapshot until there is one.
        let (mut code_changes, mut unseen) = (Vec::new(), Vec::<CodeChange>::new());
        for &(position, ref entry) in &journal.entries {
            match &entry.event {
                Event::Prompt { .. } => last_prompt = position,
                Event::Observed(way) => timeline.supervised = matches!(way, Observed::Run | Observed::Watch),
                Event::Unseen(change) => {
                    code_changes.push(CodeChange { position, root: "", change, by_snapshot: false })
                }
                Event::Restored { changes } => {
                    timeline.restored.extend(changes.iter().map(|change| (change.path.as_str(), id_of(change.after))))
                }
                Event::Said { text, .. } => timeline.said.push((position, text)),
                Event::Command(command) => {
                    timeline.sites.push(&command.site);
                    open.push(next_call);
                    next_call += 1;
                }
                Event::UnversionedWrite { site, .. }
                | Event::Calls(Calls { site, .. })
                | Event::Drift(Drift { site, .. }) => timeline.sites.push(site),
                Event::Edit(edit) => {
                    timeline.sites.push(&edit.site);
                    let root = edit.site.root.as_str();
                    let (at, site, change, nested) = (entry.at, &edit.site, &edit.change, edit.nested);
                    timeline.steps.push(Step {
                        position,
                        at,
                        site,
                        root,
                        change: change.clone(),
                        edit: Some(edit),
                        nested,
                    });
                    let list = if edit.late { &mut code_changes } else { &mut unseen };
                    list.push(CodeChange { position, root, change, by_snapshot: false });
                }
                Event::Snapshot(snapshot) => {
                    let root = snapshot.site.root.as_str();
                    let previous = last_snapshots.insert(root, position);
                    let around = SnapshotContext {
                        position,
                        first: previous.is_none(),
                        after_prompt: previous < Some(last_prompt),
                    };
                    // A call that looks declined may have run, so it stays open for the first snapshot after it.
                    open.retain(|&index| {
                        let call: &Call = &timeline.calls[index];
                        call.end > position || (call.state == CallState::Declined && previous < Some(call.position))
                    });
                    timeline.attribute(snapshot, entry.at, &around, &open);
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
                    code_changes
                        .extend(unseen.extract_if(.., |code_change| code_change.root == root).filter(|_| around.first));
                }
                _ => {}
            }
        }
        code_changes.append(&mut unseen);
        timeline.code = Code::new(code_changes);
        timeline
    }

    /// Adds the edits that a snapshot found to the steps, if one of the `open` calls explains them.
    fn attribute(&mut self, snapshot: &'a Snapshot, at: Timestamp, around: &SnapshotContext, open: &[usize]) {
        let root = snapshot.site.root.as_str();
        for edit in &snapshot.edits {
            let mut calls =
                open.iter().map(|&index| &self.calls[index]).filter(|call| call.command.late || !around.first);
            let supervised = self.supervised && !around.first;
            if !supervised && !calls.any(|call| call.explains(&edit.path, around)) {
                continue;
            }
            let mut change = edit.clone();
            if around.first
                && let Some(earlier) = self.steps.iter().rfind(|step| step.change.path == edit.path)
            {
                change.before = earlier.change.after;
            }
            if change.before != change.after {
                let (position, nested) = (around.position, snapshot.is_nested(&change.path));
                self.steps.push(Step { position, at, site: &snapshot.site, root, change, edit: None, nested });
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

    /// The work trees that the session was seen in.
    pub fn roots(&self) -> BTreeSet<&'a str> {
        self.sites.iter().map(|site| site.root.as_str()).collect()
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
