//! Chooses, from summaries alone, the sessions whose records are worth reading for a range. Pure.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{decide, link::moves_submodule, range::Range};
use crate::{
    judge::timeline::is_within,
    model::{Level, ReviewState},
    paths::file_name,
    review::{CardSummary, Footprint},
    store::config::Rules,
};

/// How many of the latest sessions that only ran checks are read.
const MAX_WITNESSES: usize = 10;

/// How many sessions to read. Most packed ones are merged and can stop nothing, and a busy file has thousands.
#[derive(Clone, Copy, PartialEq)]
pub enum Search {
    /// Leaves those out, unless the range holds a file just as one of them left it.
    Likely,
    /// Includes them, since one may account for something that would otherwise be refused.
    All,
}

pub struct Selection<'a> {
    pub sessions: BTreeSet<&'a str>,
    /// Risky sessions, each with a path of its own. If the range's tip lacks that path, the file may have been renamed
    /// before it was committed, or moved by a new base, so the session must be read too.
    pub if_missing: Vec<(&'a str, &'a str)>,
}

/// What a row of the index, or a pack, says of a session.
struct Known<'a> {
    paths: &'a [String],
    branches: &'a [String],
    bound_to_branch: bool,
    hazard: Option<Level>,
    /// It is read whichever files the range changes, since a person may have moved its work to any of them.
    any_file: bool,
    /// Its packs, if they are up to date.
    pack: Option<&'a Footprint>,
}

pub struct Selector<'a> {
    range: &'a Range,
    level: Level,
    /// The rules raise some findings to `level`, so any session may be risky, whatever its records say.
    raises_findings: bool,
    added_sessions: &'a HashSet<String>,
    /// The paths that the range changes, and those of them that are submodules.
    paths: HashSet<&'a str>,
    submodules: HashSet<&'a str>,
}

impl<'a> Selector<'a> {
    pub fn new(range: &'a Range, level: Level, added_sessions: &'a HashSet<String>) -> Self {
        let sides_taken = range.commits.iter().flat_map(|commit| &commit.sides_taken);
        let paths = range.changes().chain(sides_taken).map(|change| change.path.as_str()).collect();
        let submodules = range.changes().filter(|change| moves_submodule(change)).map(|change| change.path.as_str());
        Self { range, level, raises_findings: false, added_sessions, paths, submodules: submodules.collect() }
    }

    pub fn under(self, rules: &Rules) -> Self {
        Self { raises_findings: rules.levels.values().any(|&least| least >= self.level), ..self }
    }

    /// Chooses among the sessions in the notes, `rows`, and those in packs.
    pub fn select(
        &self,
        rows: impl Iterator<Item = &'a CardSummary>,
        packed: &HashMap<&'a str, &'a Footprint>,
        search: Search,
    ) -> Selection<'a> {
        let names: HashSet<&str> = self.paths.iter().map(|path| file_name(path)).collect();
        let adds_files = self.range.changes().any(|change| change.before.is_none());
        let blobs: HashSet<String> = self.range.changes().filter_map(|change| Some(change.after?.id.short())).collect();
        let mut sessions: BTreeSet<&str> = self.added_sessions.iter().map(String::as_str).collect();
        let mut if_missing = Vec::new();
        let mut consider = |session: &'a str, known: Known<'a>| {
            let Known { paths, branches, bound_to_branch, hazard, any_file, pack } = known;
            let risky = self.raises_findings || hazard >= Some(self.level);
            let is_merged = || pack.is_some_and(|pack| !pack.results.iter().any(|id| blobs.contains(id)));
            let on_branch = branches.is_empty() || self.range.is_on(branches);
            if any_file
                || (self.changes_any(paths) && (risky || search == Search::All || !is_merged()))
                || (risky && on_branch && bound_to_branch)
            {
                sessions.insert(session);
            } else if risky {
                let movable = paths.iter().filter(|path| (on_branch && adds_files) || names.contains(file_name(path)));
                if_missing.extend(movable.map(|path| (session, path.as_str())));
            }
        };
        let parents: HashSet<_> = self.range.commits.iter().flat_map(|commit| &commit.parents).collect();
        let (mut listed, mut witnesses) = (HashSet::new(), Vec::new());
        for row in rows {
            let (session, pack) = (row.session.as_str(), packed.get(row.session.as_str()).copied());
            let (paths, branches, bound_to_branch) = (&row.paths[..], &row.branches[..], row.bound_to_branch);
            let hazard = row.hazard.max(pack.and_then(|pack| pack.hazard));
            let began_here = row.level >= self.level && row.head.is_some_and(|head| parents.contains(&head));
            let any_file = (began_here || decide::on_session(row, self.level).is_some()) && !self.paths.is_empty();
            let pack = pack.filter(|pack| row.updated <= pack.updated);
            consider(session, Known { paths, branches, bound_to_branch, hazard, any_file, pack });
            listed.insert(session);
            witnesses.extend((search == Search::All && self.is_witness(row)).then_some((row.updated, session)));
        }
        for (&session, &pack) in packed {
            let Footprint { paths, branches, bound_to_branch, hazard, .. } = pack;
            let any_file = *hazard == Some(Level::Critical) && !listed.contains(session);
            let (bound_to_branch, hazard) = (*bound_to_branch, *hazard);
            consider(session, Known { paths, branches, bound_to_branch, hazard, any_file, pack: Some(pack) });
        }
        witnesses.sort_unstable();
        sessions.extend(witnesses.into_iter().rev().take(MAX_WITNESSES).map(|(_, session)| session));
        Selection { sessions, if_missing }
    }

    /// Whether a session only ran checks on this branch, and saw them pass. That may settle an earlier failure.
    fn is_witness(&self, row: &CardSummary) -> bool {
        row.passed && row.paths.is_empty() && self.range.is_on(&row.branches)
    }

    /// Whether a selected session still matters once its records are verified. `is_own` says that the user recorded it.
    pub fn keeps(&self, row: &CardSummary, is_own: bool) -> bool {
        let counts = row.trusted || is_own || row.review == ReviewState::Flagged;
        let matters =
            self.changes_any(&row.paths) || row.level >= self.level || decide::on_session(row, self.level).is_some();
        self.added_sessions.contains(&row.session) || (counts && (matters || self.is_witness(row)))
    }

    fn changes_any(&self, paths: &[String]) -> bool {
        let in_submodule = |path| self.submodules.iter().any(|dir| is_within(path, dir));
        paths.iter().any(|path| self.paths.contains(path.as_str()) || in_submodule(path))
    }
}
