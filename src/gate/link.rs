//! Links sessions to commits by content, so that no rewrite of history can lose the link. Pure.
//!
//! [`Evidence`] lists what can link them. Single lines are shared by too many commits to count. So a commit that only
//! edits the same place is linked only on a branch where the session ran, or if it keeps most of the lines written there.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap, HashSet},
    rc::Rc,
};

use serde::Serialize;

use super::range::Range;
use crate::{
    judge::{Blobs, timeline::is_within},
    lines::{self, Passages},
    model::{Assessment, Change, FileChange, FileKind, Fingerprint, Hunk, Oid, Segment, Version, id_of},
    paths::file_name,
    repo::history::Commit,
    review::Card,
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
    /// The only evidence is that the commits edit places that the session edited.
    pub weak: bool,
}

/// One commit's change to a file, which may rename it.
#[derive(Clone, Copy)]
pub struct Edit<'a> {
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
    by_path: HashMap<&'a str, Vec<Edit<'a>>>,
    by_name: HashMap<&'a str, Vec<Edit<'a>>>,
    added: Vec<Edit<'a>>,
    /// The first added file with each commit and content.
    added_as: HashMap<(usize, Option<Oid>), Edit<'a>>,
    by_id: HashMap<Oid, usize>,
}

/// How well a commit's change to a file matches one segment, weakest first.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
enum Evidence {
    None,
    /// It edits a place that the segment changed.
    Touches,
    /// It also adds most of the lines that were written there, which only a clone with the snapshot can see.
    Resembles,
    /// It makes all of the segment's edits, none of which is distinctive.
    Repeats,
    /// It adds a distinctive run of lines that the segment wrote, or removes a long passage that the segment removed.
    Holds,
    /// It leaves the file just as the segment did.
    SameBlob,
}

impl<'a> Linker<'a> {
    pub fn new(commits: &'a [Commit], contents: &'a Contents<'a>) -> Self {
        let (by_path, by_name, added_as, by_id) = Default::default();
        let mut linker = Self { commits, contents, by_path, by_name, added: Vec::new(), added_as, by_id };
        for (index, commit) in commits.iter().enumerate() {
            linker.by_id.insert(commit.id, index);
            for change in &commit.changes {
                let edit = Edit { commit: index, path: &change.path, before: change.before, after: change.after };
                linker.by_path.entry(edit.path).or_default().push(edit);
                let modified = edit.before.and(edit.after).map(|_| edit);
                linker.by_name.entry(file_name(edit.path)).or_default().extend(modified);
                linker.added.extend((edit.before.is_none() && !commit.parents.is_empty()).then_some(edit));
            }
        }
        linker.added_as = linker.added.iter().rev().map(|edit| ((edit.commit, id_of(edit.after)), *edit)).collect();
        linker
    }

    /// What the commits do to a file, following it through renames. A rename comes as a deletion and then as a move.
    pub fn edits_of(&self, path: &str) -> Vec<Edit<'a>> {
        let mut edits = self.by_path.get(path).cloned().unwrap_or_default();
        while let Some(moved) = edits.last().filter(|last| last.after.is_none()).and_then(|last| self.renamed(last)) {
            edits.push(moved);
            edits.extend(self.by_path[moved.path].iter().filter(|edit| edit.commit > moved.commit));
        }
        edits
    }

    /// The file that the same commit adds with most of the lines of a deleted one.
    fn renamed(&self, deleted: &Edit) -> Option<Edit<'a>> {
        let added = || self.added.iter().filter(|edit| edit.commit == deleted.commit);
        let same_name = |edit: &&Edit| file_name(edit.path) == file_name(deleted.path);
        let old = self.contents.bytes(deleted.before);
        let similar = |edit: &&Edit| lines::are_alike(&old, &self.contents.bytes(edit.after));
        let found = self.added_as.get(&(deleted.commit, id_of(deleted.before)));
        let found =
            found.or_else(|| added().filter(same_name).chain(added()).take(MAX_RENAME_CANDIDATES).find(similar))?;
        Some(Edit { before: deleted.before, ..*found })
    }

    /// The edits that hold a session's change to one file. If the commits never change that path, the file may have
    /// been moved before they were made, so new files and files of the same name are searched.
    fn find(&self, file: &FileChange, on_branch: bool, earlier: &HashSet<usize>) -> Vec<(Edit<'a>, Evidence)> {
        let weighed = |edit: &Edit<'a>| {
            let evidence = file.forms().map(|segment| self.evidence(segment, edit)).max()?;
            // After `restore`, another edit in the same place is someone's new work.
            let too_weak = if file.restored { Evidence::Resembles } else { Evidence::None };
            (evidence > too_weak && !earlier.contains(&edit.commit)).then_some((*edit, evidence))
        };
        let edits = self.edits_of(&file.path);
        if !edits.is_empty() {
            // The deletion that is half of a rename does not count as an edit.
            let is_moved = |edit: &Edit| {
                edits.iter().any(|next| next.commit == edit.commit && next.path != edit.path) && edit.after.is_none()
            };
            return edits
                .iter()
                .filter_map(weighed)
                .filter(|(edit, evidence)| *evidence == Evidence::SameBlob || !is_moved(edit))
                .collect();
        }
        if file.forms().any(|segment| segment.before.is_none()) {
            let can_be_found = on_branch && file.segments.iter().any(|segment| !segment.hunks.is_empty());
            let added = if can_be_found { &self.added[..] } else { &[] };
            return added.iter().filter(|edit| self.is_renamed(file, edit)).filter_map(weighed).collect();
        }
        let same_name = self.by_name.get(file_name(&file.path)).into_iter().flatten();
        same_name.filter_map(weighed).filter(|(_, evidence)| *evidence >= Evidence::Repeats).collect()
    }

    /// Finds a session's change. `on_branch` says that the commits are on a branch where the session ran.
    pub fn link(&self, assessment: &'a Assessment, on_branch: bool) -> Option<Link<'a>> {
        let earlier = self.history_of(assessment.head);
        let in_file = |file: &'a FileChange| {
            self.find(file, on_branch, &earlier).into_iter().map(move |(edit, evidence)| (file, edit, evidence))
        };
        let found: Vec<(&FileChange, Edit, Evidence)> = assessment.files.iter().flat_map(in_file).collect();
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
        for (file, edit, evidence) in found.into_iter().filter(|found| found.2 >= needed) {
            let quality = if evidence == Evidence::SameBlob { Match::Exact } else { Match::Partial };
            link.commits.entry(edit.commit).and_modify(|known| *known = quality.min(*known)).or_insert(quality);
            link.paths.insert(&file.path, edit.path);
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
    fn is_renamed(&self, file: &FileChange, change: &Edit) -> bool {
        let committed = self.contents.of(change.after);
        let hunks = || file.segments.iter().flat_map(|segment| &segment.hunks);
        let pieces = || hunks().flat_map(|hunk| &hunk.new.pieces).filter(|piece| piece.distinctive);
        2 * pieces().filter(|piece| committed.has(piece)).count() > pieces().count()
    }

    fn evidence(&self, segment: &Segment, change: &Edit) -> Evidence {
        let mode_only = id_of(segment.before) == id_of(segment.after);
        if id_of(change.after) == id_of(segment.after) && (!mode_only || change.after == segment.after) {
            return Evidence::SameBlob;
        }
        if change.after.is_some_and(|version| segment.via.contains(&version.id.short())) {
            return Evidence::Holds;
        }
        if segment.hunks.is_empty() {
            let same_start = !mode_only && id_of(change.before) == id_of(segment.before);
            return if same_start { Evidence::Touches } else { Evidence::None };
        }
        let (old, new) = (self.contents.of(change.before), self.contents.of(change.after));
        let arrives = |run: &Fingerprint| new.has(run) && !old.has(run);
        let leaves = |run: &Fingerprint| old.count(run) > new.count(run);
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
        let resembles = |hunk: &Hunk| self.contents.of(segment.after).is_mostly_found(hunk.new.range, arrives);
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

/// The sessions whose changes a range holds, each with the index of a commit and how well that matches.
pub fn links<'a>(
    range: &Range,
    cards: impl Iterator<Item = &'a Card>,
    blobs: &dyn Blobs,
) -> Vec<(&'a Card, usize, Match)> {
    let (contents, mut links) = (Contents::new(blobs), Vec::new());
    let linker = Linker::new(&range.commits, &contents);
    for card in cards {
        let link = linker.link(&card.assessment, range.is_on(&card.assessment.branches)).unwrap_or_default();
        links.extend(link.commits.into_iter().map(|(index, found)| (card, index, found)));
    }
    links
}

/// Pairs of a commit and a session's head, where the commit is that head or an ancestor of it.
pub type Ancestry = HashSet<(Oid, Oid)>;

/// Whether a commit that is newer than a session changes one of its files whose contents were not recorded.
pub fn may_hold_untraceable(commits: &[Commit], assessment: &Assessment, ancestry: &Ancestry) -> bool {
    let is_newer = |commit: &Commit| assessment.head.is_none_or(|head| !ancestry.contains(&(commit.id, head)));
    changing_untraceable(commits, assessment).into_iter().any(is_newer)
}

pub(super) fn changing_untraceable<'a>(commits: &'a [Commit], assessment: &Assessment) -> Vec<&'a Commit> {
    let paths: HashSet<&String> =
        assessment.files.iter().filter(|file| !file.is_traceable()).map(|file| &file.path).collect();
    if paths.is_empty() {
        return Vec::new();
    }
    let changes_one = |change: &Change| {
        paths.contains(&change.path)
            || (moves_submodule(change) && paths.iter().any(|path| is_within(path, &change.path)))
    };
    commits.iter().filter(|commit| commit.changes.iter().any(changes_one)).collect()
}

/// Whether a change points a submodule at another commit, which may hold any work done inside it.
pub(super) fn moves_submodule(change: &Change) -> bool {
    change.after.is_some_and(|version| version.kind == FileKind::Submodule)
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
