//! Which branch each part of a session's work belongs to, and which results another session can build on.

use std::collections::HashMap;

use super::{
    evidence::results::{Results, Seen},
    timeline::Timeline,
};
use crate::{
    model::{Event, FileChange, FinalResult, Origin, Segment, StintEdit, id_of},
    store::journal::Journal,
    text,
};

/// The origin of whatever happens from each journal position on. Empty if the session edited in only one stint.
pub struct Stints(Vec<(usize, Origin)>);

impl Stints {
    pub fn new(timeline: &Timeline) -> Self {
        let calls = timeline.calls.iter().map(|call| (call.position, false, &call.command.site));
        let mut events: Vec<_> =
            timeline.steps.iter().map(|step| (step.position, true, step.site)).chain(calls).collect();
        events.sort_by_key(|&(position, is_edit, _)| (position, is_edit));
        let (mut origins, mut stint, mut has_left) = (Vec::<(usize, Origin)>::new(), None, false);
        let mut branch = None;
        for (position, is_edit, site) in events {
            has_left |= branch.replace(&site.branch).is_some_and(|last| *last != site.branch);
            if is_edit {
                stint = Some(stint.map_or(0, |stint| stint + usize::from(has_left)));
                has_left = false;
            }
            let origin = stint.map(|stint| Origin { stint, branch: site.branch.clone() });
            let is_new = |origin: &Origin| origins.last().is_none_or(|last| last.1 != *origin);
            let origin = origin.filter(is_new);
            origins.extend(origin.map(|origin| (position, origin)));
        }
        Self(if stint > Some(0) { origins } else { Vec::new() })
    }

    pub fn at(&self, position: usize) -> Option<Origin> {
        self.0[..self.0.partition_point(|(from, _)| *from <= position)].last().map(|(_, origin)| origin.clone())
    }

    /// The origin that all these positions share, if they do.
    pub fn of_all(&self, positions: impl Iterator<Item = usize>) -> Option<Origin> {
        positions.map(|position| self.at(position)).reduce(|all, next| all.filter(|all| Some(all) == next.as_ref()))?
    }

    /// Notes on each file in which stints it was edited.
    pub fn mark(&self, timeline: &Timeline, mut files: Vec<FileChange>) -> Vec<FileChange> {
        let mut by_path: HashMap<String, &mut FileChange> =
            files.iter_mut().filter(|_| !self.0.is_empty()).map(|file| (file.path.clone(), file)).collect();
        for step in &timeline.steps {
            let (Some(file), Some(origin)) = (by_path.get_mut(&step.change.path), self.at(step.position)) else {
                continue;
            };
            let left = id_of(step.change.after);
            let holds = |segment: &Segment| {
                id_of(segment.after) == left || left.is_some_and(|id| segment.via.contains(&id.short()))
            };
            let segment = file.segments.iter().position(holds);
            if file.stints.iter().all(|known| (&known.origin, known.segment) != (&origin, segment)) {
                file.stints.push(StintEdit { origin, segment, from: id_of(step.change.before) });
            }
        }
        files
    }
}

/// The failures that stand at the session's end, and the passes of whole suites on its final code.
pub fn final_results(journal: &Journal, results: &Results) -> Vec<FinalResult> {
    let timeline = results.timeline;
    let standing = results.standing(&results.checks.iter().collect::<Vec<_>>(), timeline.end);
    let counts =
        |seen: &&Seen| !seen.check.passed() || (seen.still_applies() && seen.check.run.check.selection.is_none());
    let result = |Seen { check, .. }: &Seen| {
        let earlier = journal.entries.iter().rev().filter(|(position, _)| *position <= check.position);
        let mut snapshots = earlier.filter_map(|(position, entry)| match &entry.event {
            Event::Snapshot(snapshot) if snapshot.site.root == check.suite.root => Some((*position, snapshot.tree)),
            _ => None,
        });
        let found = &check.run.check;
        FinalResult {
            kind: found.kind.to_string(),
            passed: check.passed(),
            runner: found.runner.clone(),
            suite: text::short_digest(&found.suite),
            package: check.suite.package.clone(),
            total: found.passed.map(|passed| passed.saturating_add(found.failed.unwrap_or(0))),
            at: check.run.call.at,
            tree: snapshots.next().filter(|(position, _)| results.is_current(check, *position)).map(|(_, tree)| tree),
        }
    };
    let mut all: Vec<FinalResult> = standing.iter().filter(counts).map(result).collect();
    // Many narrowed runs of one suite may have failed. Only its latest counts.
    all.reverse();
    let mut seen = std::collections::HashSet::new();
    all.retain(|it| seen.insert((it.passed, it.kind.clone(), it.runner.clone(), it.suite.clone(), it.package.clone())));
    all
}
