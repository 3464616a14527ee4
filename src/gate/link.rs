//! Links sessions to commits by content, so that no rewrite of history can lose the link. Pure.
//!
//! The evidence, strongest first: a blob id; a run of several lines that the session wrote and the commit adds; the
//! session's whole change, however small. Single lines are shared by too many commits to count, so a commit that only
//! disturbs the same place is linked just on a branch where the session ran, or if it
//! keeps most of the lines written there.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap, HashSet},
    rc::Rc,
};

use serde::Serialize;

use crate::{
    judge::Blobs,
    lines::{self, Passages},
    model::{Assessment, FileChange, Fingerprint, Hunk, Oid, Segment, Version, id_of},
    paths::file_name,
    repo::history::Commit,
};

/// How many of a commit's new files are compared with one that it deletes.
const MAX_RENAME_CANDIDATES: usize = 100;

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

/// Versions of files, each prepared for searching once.
pub struct Contents<'a> {
    pub blobs: &'a dyn Blobs,
    prepared: RefCell<HashMap<Option<Oid>, Rc<Passages>>>,
}

impl<'a> Contents<'a> {
    pub fn new(blobs: &'a dyn Blobs) -> Self {
        Self { blobs, prepared: RefCell::default() }
    }

    pub fn bytes(&self, version: Option<Version>) -> Vec<u8> {
        version.and_then(|version| self.blobs.read(version.id)).unwrap_or_default()
    }

    /// Whether this clone knows what a version holds.
    pub fn has(&self, version: Option<Version>) -> bool {
        version.is_none_or(|version| !self.blobs.is_lost(version.id))
    }

    pub fn of(&self, version: Option<Version>) -> Rc<Passages> {
        let prepare = || Rc::new(Passages::new(&lines::split(&self.bytes(version))));
        self.prepared.borrow_mut().entry(id_of(version)).or_insert_with(prepare).clone()
    }
}

/// Where a session's change is found.
#[derive(Default)]
pub struct Link<'a> {
    /// By the index of each commit that holds part of it.
    pub commits: BTreeMap<usize, Match>,
    /// The session's paths that those commits change, each with the path under which it was committed.
    pub paths: BTreeMap<&'a str, &'a str>,
    /// Every file of the session is in some commit just as the session left it.
    pub exact: bool,
    /// The commits only disturb places that the session changed.
    pub weak: bool,
}

/// One commit's change to a file, which may rename it.
#[derive(Clone, Copy)]
pub struct Hop<'a> {
    commit: usize,
    /// Its name afterwards.
    pub path: &'a str,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

/// Commits, arranged for linking many sessions to them.
pub struct Linker<'a> {
    commits: &'a [Commit],
    contents: &'a Contents<'a>,
    by_path: HashMap<&'a str, Vec<Hop<'a>>>,
    by_name: HashMap<&'a str, Vec<Hop<'a>>>,
    added: Vec<Hop<'a>>,
    /// The first of those with each commit and content.
    added_as: HashMap<(usize, Option<Oid>), Hop<'a>>,
    by_id: HashMap<Oid, usize>,
}

/// How a commit's change to a file bears on one segment.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
enum Evidence {
    None,
    /// It disturbs a place that the segment changed.
    Touches,
    /// It also adds most of the lines that were written there, which only a clone with the snapshot can see.
    Resembles,
    /// It makes all of the segment's edits, none of which is distinctive.
    Repeats,
    Holds,
    SameBlob,
}

impl<'a> Linker<'a> {
    pub fn new(commits: &'a [Commit], contents: &'a Contents<'a>) -> Self {
        let (by_path, by_name, added_as, by_id) = Default::default();
        let mut linker = Self { commits, contents, by_path, by_name, added: Vec::new(), added_as, by_id };
        for (index, commit) in commits.iter().enumerate() {
            linker.by_id.insert(commit.id, index);
            for change in &commit.changes {
                let hop = Hop { commit: index, path: &change.path, before: change.before, after: change.after };
                linker.by_path.entry(hop.path).or_default().push(hop);
                linker.by_name.entry(file_name(hop.path)).or_default().extend(hop.before.and(hop.after).map(|_| hop));
                linker.added.extend((hop.before.is_none() && !commit.parents.is_empty()).then_some(hop));
            }
        }
        linker.added_as = linker.added.iter().rev().map(|hop| ((hop.commit, id_of(hop.after)), *hop)).collect();
        linker
    }

    /// What the commits do to a file, following it through renames. A rename comes as a deletion and then as a move.
    pub fn trail(&self, path: &str) -> Vec<Hop<'a>> {
        let mut trail = self.by_path.get(path).cloned().unwrap_or_default();
        while let Some(moved) = trail.last().filter(|last| last.after.is_none()).and_then(|last| self.renamed(last)) {
            trail.push(moved);
            trail.extend(self.by_path[moved.path].iter().filter(|hop| hop.commit > moved.commit));
        }
        trail
    }

    /// The file that the same commit adds with most of the lines of a deleted one.
    fn renamed(&self, deleted: &Hop) -> Option<Hop<'a>> {
        let added = || self.added.iter().filter(|hop| hop.commit == deleted.commit);
        let namesake = |hop: &&Hop| file_name(hop.path) == file_name(deleted.path);
        let old = self.contents.bytes(deleted.before);
        let similar = |hop: &&Hop| lines::are_alike(&old, &self.contents.bytes(hop.after));
        let found = self.added_as.get(&(deleted.commit, id_of(deleted.before)));
        let found =
            found.or_else(|| added().filter(namesake).chain(added()).take(MAX_RENAME_CANDIDATES).find(similar))?;
        Some(Hop { before: deleted.before, ..*found })
    }

    /// Where the commits hold one file of a session: on its trail, or else under a path that it was moved to before
    /// they were made.
    fn find(&self, file: &FileChange, on_branch: bool, earlier: &HashSet<usize>) -> Vec<(Hop<'a>, Evidence)> {
        let weighed = |hop: &Hop<'a>| {
            let evidence = file
                .forms()
                .map(|segment| self.evidence(segment, hop))
                .max()
                .filter(|_| !earlier.contains(&hop.commit))?;
            // Once a person has taken an edit back, the next edit in that place is not its remains.
            (evidence > if file.restored { Evidence::Resembles } else { Evidence::None }).then_some((*hop, evidence))
        };
        let trail = self.trail(&file.path);
        if !trail.is_empty() {
            // A rename disturbs nothing.
            let is_moved = |hop: &Hop| {
                trail.iter().any(|next| next.commit == hop.commit && next.path != hop.path) && hop.after.is_none()
            };
            return trail
                .iter()
                .filter_map(weighed)
                .filter(|(hop, evidence)| *evidence == Evidence::SameBlob || !is_moved(hop))
                .collect();
        }
        if file.forms().any(|segment| segment.before.is_none()) {
            let can_be_found = on_branch && file.segments.iter().any(|segment| !segment.hunks.is_empty());
            let added = if can_be_found { &self.added[..] } else { &[] };
            return added.iter().filter(|hop| self.is_renamed(file, hop)).filter_map(weighed).collect();
        }
        let namesakes = self.by_name.get(file_name(&file.path)).into_iter().flatten();
        namesakes.filter_map(weighed).filter(|(_, evidence)| *evidence >= Evidence::Repeats).collect()
    }

    /// `on_branch` says that the commits are on a branch where the session ran.
    pub fn link(&self, assessment: &'a Assessment, on_branch: bool) -> Option<Link<'a>> {
        let earlier = self.history_of(assessment.head);
        let in_file = |file: &'a FileChange| {
            self.find(file, on_branch, &earlier).into_iter().map(move |(hop, evidence)| (file, hop, evidence))
        };
        let found: Vec<(&FileChange, Hop, Evidence)> = assessment.files.iter().flat_map(in_file).collect();
        let each_file = |least: Evidence| {
            let reached: HashSet<&str> =
                found.iter().filter(|found| found.2 >= least).map(|found| found.0.path.as_str()).collect();
            reached.len() == assessment.files.len()
        };
        let needed = match () {
            () if on_branch => Evidence::Touches,
            () if found.iter().any(|found| found.2 >= Evidence::Holds) => Evidence::Touches,
            () if each_file(Evidence::Repeats) => Evidence::Repeats,
            () if found.iter().any(|found| found.2 == Evidence::Resembles) => Evidence::Touches,
            () => return None,
        };
        let weak = found.iter().all(|found| found.2 <= Evidence::Resembles);
        let mut link = Link { exact: each_file(Evidence::SameBlob), weak, ..Link::default() };
        for (file, hop, evidence) in found.into_iter().filter(|found| found.2 >= needed) {
            let quality = if evidence == Evidence::SameBlob { Match::Exact } else { Match::Partial };
            link.commits.entry(hop.commit).and_modify(|known| *known = quality.min(*known)).or_insert(quality);
            link.paths.insert(&file.path, hop.path);
        }
        (!link.commits.is_empty()).then_some(link)
    }

    /// The indices of `head` and its ancestors: they were there before the session, so they cannot hold its work.
    fn history_of(&self, head: Option<Oid>) -> HashSet<usize> {
        let (mut history, mut next) = (HashSet::new(), Vec::from_iter(head));
        while let Some(id) = next.pop() {
            if let Some(&index) = self.by_id.get(&id).filter(|&&index| history.insert(index)) {
                next.extend(&self.commits[index].parents);
            }
        }
        history
    }

    /// Whether most of a new file of the session is in a file that a commit adds under another name.
    fn is_renamed(&self, file: &FileChange, change: &Hop) -> bool {
        let committed = self.contents.of(change.after);
        let pieces = || {
            file.segments
                .iter()
                .flat_map(|segment| &segment.hunks)
                .flat_map(|hunk| &hunk.new.pieces)
                .filter(|piece| piece.distinctive)
        };
        2 * pieces().filter(|piece| committed.has(piece)).count() > pieces().count()
    }

    fn evidence(&self, segment: &Segment, change: &Hop) -> Evidence {
        let mode_only = id_of(segment.before) == id_of(segment.after);
        if id_of(change.after) == id_of(segment.after) && (!mode_only || change.after == segment.after) {
            return Evidence::SameBlob;
        }
        if change.after.is_some_and(|version| segment.via.contains(&version.id.short())) {
            return Evidence::Holds;
        }
        if segment.hunks.is_empty() {
            return if !mode_only && id_of(change.before) == id_of(segment.before) {
                Evidence::Touches
            } else {
                Evidence::None
            };
        }
        let (old, new) = (self.contents.of(change.before), self.contents.of(change.after));
        let arrives = |mark: &Fingerprint| new.has(mark) && !old.has(mark);
        let leaves = |mark: &Fingerprint| old.count(mark) > new.count(mark);
        let holds = |hunk: &Hunk| {
            let written = hunk.new.pieces.iter().any(|piece| piece.distinctive && arrives(piece));
            let cut = hunk.old.pieces.len() > 1 && hunk.old.pieces.iter().all(leaves) && change.after.is_some();
            written || cut || (hunk.new.edge.distinctive && arrives(&hunk.new.edge) && leaves(&hunk.old.edge))
        };
        let repeats = |hunk: &Hunk| {
            let made = hunk.new.pieces.iter().all(|piece| new.count(piece) > old.count(piece))
                && hunk.old.pieces.iter().all(leaves);
            made || (arrives(&hunk.new.edge) && leaves(&hunk.old.edge))
        };
        let touches = |hunk: &Hunk| {
            let replaced = !hunk.old.pieces.is_empty() && !hunk.new.pieces.is_empty() && repeats(hunk);
            replaced || (leaves(&hunk.old.edge) && !new.has(&hunk.old.edge))
        };
        let resembles = |hunk: &Hunk| self.contents.of(segment.after).mostly(hunk.new.range, arrives);
        let hunks = || segment.hunks.iter();
        match () {
            () if hunks().any(holds) => Evidence::Holds,
            () if hunks().all(repeats)
                && (old.has(&segment.hunks[0].old.edge) || !hunks().any(|hunk| old.has(&hunk.new.edge))) =>
            {
                Evidence::Repeats
            }
            () if hunks().any(|hunk| touches(hunk) && resembles(hunk)) => Evidence::Resembles,
            () if hunks().any(touches) => Evidence::Touches,
            () => Evidence::None,
        }
    }
}

/// The lines of a version, from 0, that a segment wrote.
pub fn written_lines(segment: &Segment, version: Option<Version>, contents: &Contents) -> Vec<std::ops::Range<usize>> {
    if id_of(version) == id_of(segment.after) {
        return segment.hunks.iter().map(|hunk| hunk.new.range.0..hunk.new.range.0 + hunk.new.range.1).collect();
    }
    let passages = contents.of(version);
    let pieces = segment.hunks.iter().flat_map(|hunk| &hunk.new.pieces);
    pieces
        .flat_map(|piece| passages.find(piece).into_iter().map(|start| start..start + usize::from(piece.lines)))
        .collect()
}
