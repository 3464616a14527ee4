//! Links sessions to commits by content, so that no rewrite of history can lose the link. Pure.
//!
//! [`Evidence`] lists what can link them. Single lines are shared by too many commits to count. So a commit that only
//! edits the same place is linked only on a branch where the session ran, or if it keeps most of the lines written there.

mod contents;
mod edits;
mod evidence;
mod lookup;
mod moves;
mod untraceable;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    ops::Range as Lines,
};

use serde::Serialize;

pub use self::{
    contents::Contents,
    edits::Edit,
    evidence::{Evidence, best_prints, prints},
    moves::Traces,
    untraceable::{Ancestry, changing_untraceable, may_hold_untraceable, moves_submodule},
};
use self::{
    edits::Edits,
    lookup::Lookup,
    moves::{Parts, Sighting},
};
use super::range::Range;
use crate::{
    layout::{Statement, Syntax},
    model::{Assessment, FileChange, Fingerprint, Oid, Segment, Version, id_of},
    paths::file_name,
    repo::{Objects, history::Commit},
    review::Card,
};

/// Up to this many changes to one file are each compared with every edit of it. More are looked up.
const FEW: usize = 4;
/// How many commits that sessions began from are followed back, to find the history that they share.
const MAX_HEADS: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Match {
    /// The commits hold some of the session's change, or hold it mixed with other edits.
    Partial,
    /// Each of its files is committed just as the session left it.
    Exact,
}

impl std::fmt::Display for Match {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(if *self == Self::Exact { "exact" } else { "partial" })
    }
}

/// Where a session's change is found.
#[derive(Default)]
pub struct Link<'a> {
    /// By the index of each commit that holds part of it.
    pub commits: BTreeMap<usize, Match>,
    /// The session's paths that those commits change, each with the path under which it was committed.
    pub paths: BTreeMap<&'a str, &'a str>,
    /// The session's paths, each with the other files that gain lines which were written there.
    pub moved: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// By the session's path, each edit that links one of its segments.
    pub found: BTreeMap<&'a str, Vec<(Edit<'a>, &'a Segment, Evidence)>>,
    /// Every file of the session is in some commit just as the session left it.
    pub exact: bool,
    /// The best evidence that any commit gives.
    pub evidence: Evidence,
}

impl Link<'_> {
    /// Whether no commit holds a passage just as the session wrote it.
    pub fn is_weak(&self) -> bool {
        self.evidence <= Evidence::Resembles
    }
}

/// Commits, arranged for linking many sessions to them.
pub struct Linker<'a> {
    commits: &'a [Commit],
    contents: &'a Contents<'a>,
    edits: Edits<'a>,
    by_id: HashMap<Oid, usize>,
}

/// One file of a session, and what is found of its change.
struct Search<'a> {
    /// The index of the session.
    session: usize,
    file: &'a FileChange,
    /// The commits are on a branch where the session ran.
    on_branch: bool,
    found: Vec<(Edit<'a>, &'a Segment, Evidence)>,
    moved_to: BTreeSet<&'a str>,
}

impl Search<'_> {
    fn best(&self) -> Evidence {
        self.found.iter().map(|found| found.2).max().unwrap_or_default()
    }
}

impl<'a> Linker<'a> {
    pub fn new(commits: &'a [Commit], contents: &'a Contents<'a>) -> Self {
        let by_id = commits.iter().enumerate().map(|(index, commit)| (commit.id, index)).collect();
        Self { commits, contents, edits: Edits::new(commits), by_id }
    }

    /// What the commits do to a file, following it through renames. A rename comes as a deletion and then as a move.
    pub fn edits_of(&self, path: &str) -> Vec<Edit<'a>> {
        self.edits.of(path, self.contents)
    }

    /// The file of an edit as the last commit has it. A merge may have kept another version than the last edit's.
    pub fn at_tip(&self, last: &Edit) -> Option<Version> {
        self.commits.last().and_then(|tip| self.contents.in_commit(tip.id, last.path)).unwrap_or(last.after)
    }

    /// Finds a session's change. `on_branch` says that the commits are on a branch where the session ran.
    pub fn link(&self, assessment: &'a Assessment, on_branch: bool) -> Option<Link<'a>> {
        self.link_all(&[(assessment, on_branch)]).pop().flatten()
    }

    /// Finds the changes of many sessions, reading each version of a file only once or twice.
    pub fn link_all(&self, sessions: &[(&'a Assessment, bool)]) -> Vec<Option<Link<'a>>> {
        let mut searches = Vec::new();
        for (session, &(assessment, on_branch)) in sessions.iter().enumerate() {
            let search = |file| Search { session, file, on_branch, found: Vec::new(), moved_to: BTreeSet::new() };
            searches.extend(assessment.files.iter().map(search));
        }
        searches.sort_by_key(|search| search.file.path.as_str());
        searches.chunk_by_mut(|a, b| a.file.path == b.file.path).for_each(|same| self.search_own_file(same));
        self.search_other_files(&mut searches, sessions);
        searches.iter_mut().for_each(|search| self.search_merges(sessions[search.session].0.head, search));

        let mut by_session = Vec::from_iter(sessions.iter().map(|_| Vec::new()));
        searches.into_iter().for_each(|search| by_session[search.session].push(search));
        sessions.iter().zip(by_session).map(|((assessment, _), files)| self.conclude(assessment, files)).collect()
    }

    /// Weighs the edits of one file against each change to it. If the commits never change that path, a new base may
    /// have moved the file, so files of the same name are searched.
    fn search_own_file(&self, searches: &mut [Search<'a>]) {
        let path = searches[0].file.path.as_str();
        let own = self.edits_of(path);
        let (by_name, mut lookup) = (own.is_empty(), Lookup::default());
        let edits = if by_name { self.edits.of_namesakes(path) } else { own };
        if searches.len() > FEW && !edits.is_empty() {
            searches.iter().enumerate().for_each(|(at, search)| evidence::look_for(&mut lookup, at, search.file));
        }
        for (at, edit) in edits.iter().enumerate() {
            let is_half_of_a_rename =
                edit.after.is_none() && edits.get(at + 1).is_some_and(|next| next.commit == edit.commit);
            let concerned = match searches.len() {
                few @ ..=FEW => (0..few).collect(),
                _ => lookup.concerned(edit, self.contents, |_| true),
            };
            for at in concerned {
                let Search { file, found, .. } = &mut searches[at];
                let file: &'a FileChange = file;
                let least = match () {
                    () if by_name && file.forms().any(|segment| segment.before.is_none()) => continue,
                    () if is_half_of_a_rename => Evidence::SameBlob,
                    // After `restore`, another edit in the same place is someone's new work.
                    () if by_name || file.restored => Evidence::Repeats,
                    () => Evidence::Touches,
                };
                let weighed = file.forms().map(|form| (*edit, form, evidence::weigh(path, form, edit, self.contents)));
                found.extend(weighed.filter(|weighed| weighed.2 >= least));
            }
        }
    }

    /// Looks in all files for each change whose own file does not end as the session left it.
    fn search_other_files(&self, searches: &mut [Search<'a>], sessions: &[(&Assessment, bool)]) {
        let is_in_place = |search: &Search| {
            let kept = search.found.last().filter(|found| found.2 == Evidence::SameBlob);
            kept.is_some_and(|(edit, ..)| self.edits.is_last(edit))
        };
        let open: Vec<&mut Search> = searches.iter_mut().filter(|search| !is_in_place(search)).collect();
        let traces: Vec<Traces> = open.iter().map(|search| Traces::new(search.file)).collect();
        let earlier = self.history_of_all(open.iter().map(|search| sessions[search.session].0.head).collect());
        let edits = self.edits.all.iter().filter(|edit| !earlier.contains(&edit.commit));
        let sightings = moves::sightings(&traces, edits.copied(), self.contents);
        for ((search, traces), sightings) in open.into_iter().zip(&traces).zip(sightings) {
            self.follow_moves(search, traces, &sightings);
        }
    }

    /// Looks for a merge in which a session, which began at `head`, took one side of a file. The session that first wrote
    /// that side left the same blob, but it began before either side's version existed.
    fn search_merges(&self, head: Option<Oid>, search: &mut Search<'a>) {
        let file = search.file;
        for edit in self.edits.taking_a_side(&file.path) {
            let Some(segment) = file.forms().find(|segment| id_of(segment.after) == id_of(edit.after)) else {
                continue;
            };
            let at_start = head.and_then(|head| self.contents.in_commit(head, &file.path));
            if at_start.is_some_and(|version| [edit.before, edit.after].contains(&version)) {
                search.found.push((edit, segment, Evidence::SameBlob));
            }
        }
    }

    /// Notes the other files that gain parts of a change. They link it, unless it is found in its own file, or those
    /// parts were committed earlier and are only moved or copied now.
    fn follow_moves(&self, search: &mut Search<'a>, traces: &Traces, sightings: &[Sighting<'a>]) {
        let (file, mut brought, mut bringing) = (search.file, Parts::default(), Vec::new());
        let is_gain = |sighting: &&Sighting| !sighting.gained.is_empty();
        search.moved_to = sightings.iter().filter(is_gain).map(|sighting| sighting.edit.path).collect();
        if search.moved_to.is_empty() || search.best() >= Evidence::Holds {
            return;
        }
        let mut expected = search.on_branch && file.forms().any(|segment| segment.before.is_none());
        for together in sightings.chunk_by(|a, b| a.edit.commit == b.edit.commit) {
            let commit = &self.commits[together[0].edit.commit];
            let at_home = commit.parents.first().and_then(|&parent| self.contents.in_commit(parent, &file.path));
            let mut older = traces.in_version(at_home.flatten(), self.contents);
            together.iter().for_each(|sighting| older.add(&traces.in_version(sighting.edit.before, self.contents)));
            for Sighting { edit, gained } in together.iter().filter(is_gain) {
                let new = gained.without(&older);
                if !new.is_empty() {
                    expected |= (edit.before.is_none() && file_name(edit.path) == file_name(&file.path))
                        || self.edits.deletes(edit.commit, &file.path);
                    brought.add(&new);
                    bringing.push(*edit);
                }
            }
        }
        if traces.are_enough(&brought, expected) {
            for edit in bringing {
                let same = file.forms().find(|segment| id_of(segment.after) == id_of(edit.after));
                let evidence = if same.is_some() { Evidence::SameBlob } else { Evidence::Holds };
                search.found.extend(same.or(file.forms().last()).map(|segment| (edit, segment, evidence)));
            }
        }
    }

    /// Decides from what was found of each file whether the commits hold a session's change.
    fn conclude(&self, assessment: &Assessment, mut files: Vec<Search<'a>>) -> Option<Link<'a>> {
        let first = files.iter().flat_map(|file| &file.found).map(|found| found.0.commit).min()?;
        let earlier = self.history_of(assessment.head, first);
        files.iter_mut().for_each(|file| file.found.retain(|found| !earlier.contains(&found.0.commit)));
        let (best, worst) = (files.iter().map(Search::best).max()?, files.iter().map(Search::best).min()?);
        let resembles = || files.iter().flat_map(|file| &file.found).any(|found| found.2 == Evidence::Resembles);
        let needed = match () {
            () if files[0].on_branch || best >= Evidence::Holds => Evidence::Touches,
            () if worst >= Evidence::Repeats => Evidence::Repeats,
            () if resembles() => Evidence::Touches,
            () => return None,
        };
        let mut link = Link { exact: worst == Evidence::SameBlob, evidence: best, ..Link::default() };
        for Search { file, found, moved_to, .. } in files {
            // Where a commit surely holds a segment, another that only edits the same place is someone else's.
            let is_sure =
                |segment: &Segment| found.iter().any(|it| std::ptr::eq(it.1, segment) && it.2 >= Evidence::Repeats);
            let counts =
                |it: &&(Edit, &'a Segment, Evidence)| it.2 >= needed && (it.2 > Evidence::Touches || !is_sure(it.1));
            let mut by_commit: BTreeMap<usize, Evidence> = BTreeMap::new();
            for &(edit, segment, evidence) in found.iter().filter(counts) {
                by_commit.entry(edit.commit).and_modify(|best| *best = evidence.max(*best)).or_insert(evidence);
                link.found.entry(&file.path).or_default().push((edit, segment, evidence));
                link.paths.insert(&file.path, edit.path);
            }
            for (commit, evidence) in by_commit {
                let quality = if evidence == Evidence::SameBlob { Match::Exact } else { Match::Partial };
                link.commits.entry(commit).and_modify(|known| *known = quality.min(*known)).or_insert(quality);
            }
            link.moved.insert(&file.path, moved_to);
        }
        (!link.commits.is_empty()).then_some(link)
    }

    /// Commits that were there before each of some sessions, such as a large import, and so need not be read. For many
    /// sessions, finding them would cost more than it saves.
    fn history_of_all(&self, heads: HashSet<Option<Oid>>) -> HashSet<usize> {
        let histories = heads.iter().filter(|_| heads.len() <= MAX_HEADS).map(|head| self.history_of(*head, 0));
        histories.reduce(|common, history| &common & &history).unwrap_or_default()
    }

    /// The indices of `head` and its ancestors, from `first` on. They were there before the session, so they cannot
    /// hold its work.
    fn history_of(&self, head: Option<Oid>, first: usize) -> HashSet<usize> {
        let (mut history, mut next) = (HashSet::new(), Vec::from_iter(head));
        while let Some(id) = next.pop() {
            if let Some(&index) = self.by_id.get(&id).filter(|&&index| index >= first && history.insert(index)) {
                next.extend(&self.commits[index].parents);
            }
        }
        history
    }
}

/// The sessions whose changes a range holds, each with the index of a commit and how well that matches.
pub fn links<'a>(
    range: &Range,
    cards: impl Iterator<Item = &'a Card>,
    objects: &Objects,
) -> Vec<(&'a Card, usize, Match)> {
    let (contents, cards, mut links) = (Contents::with_trees(objects), Vec::from_iter(cards), Vec::new());
    let sessions: Vec<_> =
        cards.iter().map(|card| (&card.assessment, range.is_on(&card.assessment.branches))).collect();
    for (card, link) in cards.iter().zip(Linker::new(&range.commits, &contents).link_all(&sessions)) {
        links.extend(link.unwrap_or_default().commits.into_iter().map(|(index, found)| (*card, index, found)));
    }
    links
}

/// The lines of a version, from 0, that a segment of the file at `path` wrote.
pub fn written_lines(
    path: &str,
    segment: &Segment,
    version: Option<Version>,
    contents: &Contents,
) -> Vec<Lines<usize>> {
    if id_of(version) == id_of(segment.after) {
        return segment.hunks.iter().map(|hunk| hunk.new.range.0..hunk.new.range.0 + hunk.new.range.1).collect();
    }
    let lines_of = |way, pieces: &[Fingerprint]| {
        let text = contents.of(way, version);
        let span = |run: &[Statement]| Some(run.first()?.lines.start..run.last()?.lines.end);
        pieces.iter().flat_map(|piece| text.find(piece)).filter_map(span).collect::<Vec<_>>()
    };
    let mut written = Vec::new();
    for hunk in &segment.hunks {
        written.extend(lines_of(Syntax::Exact, &hunk.new.pieces));
        // A statement can reach beyond the lines that were written, so statements count only where those have changed.
        if !contents.of(Syntax::Exact, version).has_in_a_row(&hunk.new.pieces) {
            let (way, [_, new]) = best_prints(hunk, path);
            written.extend(lines_of(way, new.pieces));
        }
    }
    written
}
