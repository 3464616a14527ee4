//! Which of a session's edits a range holds, and what has become of them at its tip. Pure.

use std::collections::HashSet;

use crate::{
    gate::{
        lapse,
        link::{Contents, Evidence, Link, Linker},
        range::Range,
    },
    model::{FileChange, Origin, Segment, StintEdit, Version, content_key, id_of},
    review::Card,
    text,
};

/// The code that a range leaves.
pub(super) struct Tip<'a> {
    pub range: &'a Range,
    pub linker: &'a Linker<'a>,
    pub contents: &'a Contents<'a>,
}

impl Tip<'_> {
    /// A file, under whatever name it has by now. `None` if that is not known.
    pub fn version(&self, path: &str) -> Option<Option<Version>> {
        let edited = self.linker.edits_of(path).last().map(|last| self.linker.at_tip(last));
        edited.or_else(|| self.contents.in_commit(self.range.tip, path))
    }
}

/// A session that counts for a range.
pub(super) struct Held<'a> {
    pub card: &'a Card,
    /// The indices of the commits that hold its work.
    pub commits: Vec<usize>,
    /// By path. It lacks the files of which the range holds nothing.
    pub files: Vec<HeldFile<'a>>,
}

pub(super) struct HeldFile<'a> {
    pub file: &'a FileChange,
    /// The forms of its change that the commits hold. Empty if content cannot show where its change is.
    segments: Vec<&'a Segment>,
    /// The file before the range, as each commit that holds the change leaves it, and at the tip.
    pub before: Option<Version>,
    pub committed: Vec<Option<Version>>,
    pub now: Option<Version>,
    /// Other files gain some of its lines.
    pub moved: bool,
}

impl<'a> Held<'a> {
    pub fn new(card: &'a Card, link: Option<&Link<'a>>, tip: &Tip) -> Self {
        let mut files: Vec<_> =
            card.assessment.files.iter().filter_map(|file| HeldFile::new(file, link, tip)).collect();
        files.sort_by_key(|held| &held.file.path);
        Self { card, commits: link.iter().flat_map(|link| link.commits.keys().copied()).collect(), files }
    }

    pub fn file(&self, path: &str) -> Option<&HeldFile<'a>> {
        self.files.binary_search_by(|held| held.file.path.as_str().cmp(path)).ok().map(|at| &self.files[at])
    }

    /// Whether the range holds all of the session's work.
    pub fn is_complete(&self) -> bool {
        let has_all = |held: &HeldFile| held.is_opaque() || held.file.segments.iter().all(|it| held.holds(it));
        self.files.len() == self.card.assessment.files.len()
            && self.files.iter().all(|held| has_all(held) && !held.lacks_a_stint())
    }

    /// Whether something that arose there concerns the range. It does unless the work of that stint is elsewhere.
    pub fn has_origin(&self, origin: &Origin, tip: &Tip) -> bool {
        let is_its = |edit: &&StintEdit| edit.origin.stint == origin.stint || edit.origin.branch == origin.branch;
        let mut all = self.card.assessment.files.iter().flat_map(|file| &file.stints);
        tip.range.is_on(origin.branch.as_slice())
            || !all.any(|edit| edit.origin.stint == origin.stint)
            || self.files.iter().any(|held| held.file.stints.iter().filter(is_its).any(|edit| held.has_stint(edit)))
    }

    /// The keys of its hunks that stand at the tip.
    pub fn hunks(&self, contents: &Contents) -> Vec<String> {
        self.files.iter().flat_map(|held| held.hunks_in(held.now, contents)).collect()
    }
}

impl<'a> HeldFile<'a> {
    /// `None` if the range surely holds nothing of it.
    fn new(file: &'a FileChange, link: Option<&Link<'a>>, tip: &Tip) -> Option<Self> {
        let opaque = Self { file, segments: Vec::new(), before: None, committed: Vec::new(), now: None, moved: false };
        let (Some(link), true) = (link, file.is_traceable()) else { return Some(opaque) };
        let path = file.path.as_str();
        let moved = link.moved.get(path).is_some_and(|to| !to.is_empty());
        let Some(found) = link.found.get(path) else { return moved.then_some(opaque) };
        // A commit that leaves the file just as one form did holds no other merely by editing the same place.
        let is_exact = |commit| found.iter().any(|it| it.0.commit == commit && it.2 == Evidence::SameBlob);
        let sure = found.iter().filter(|(edit, _, evidence)| *evidence >= Evidence::Repeats || !is_exact(edit.commit));
        let segments = file.forms().filter(|form| sure.clone().any(|it| std::ptr::eq(it.1, *form))).collect();
        let edits = tip.linker.edits_of(link.paths[path]);
        let (first, last) = (edits.first().unwrap_or(&found[0].0), edits.last().unwrap_or(&found[0].0));
        let committed = found.iter().map(|it| it.0.after).collect();
        Some(Self { file, segments, before: first.before, committed, now: tip.linker.at_tip(last), moved })
    }

    pub fn is_opaque(&self) -> bool {
        self.segments.is_empty()
    }

    fn holds(&self, segment: &Segment) -> bool {
        self.segments.iter().any(|held| std::ptr::eq(*held, segment))
    }

    /// Whether the edits of a stint are here. They are not if the file ends as that stint found it, on top of another.
    fn has_stint(&self, edit: &StintEdit) -> bool {
        let Some(segment) = edit.segment.and_then(|at| self.file.segments.get(at)).filter(|_| !self.is_opaque()) else {
            return true;
        };
        let continues = edit.from != id_of(segment.before);
        let is_committed_form = |held: &&Segment| held.before == segment.before && self.file.segments.len() == 1;
        (self.holds(segment) || self.segments.iter().any(is_committed_form))
            && !(continues && edit.from == id_of(self.now))
    }

    pub fn lacks_a_stint(&self) -> bool {
        self.file.stints.iter().any(|edit| !self.has_stint(edit))
    }

    pub fn last_edit(&self) -> Option<jiff::Timestamp> {
        self.segments.iter().map(|segment| segment.at).max()
    }

    /// The key that stands for the file, whatever it holds.
    fn place(&self) -> String {
        text::short_digest([&self.file.path])
    }

    /// The keys by which a review names what the range holds of the file.
    pub fn content(&self) -> Vec<String> {
        let versions = self.segments.iter().map(|segment| segment.after).chain((!self.is_opaque()).then_some(self.now));
        versions.map(|version| content_key(&self.file.path, version)).chain([self.place()]).collect()
    }

    /// Whether a flag on a branch, which names this `content`, is about the file. It is about later edits of it too,
    /// but not about those of other branches.
    pub fn is_flagged(&self, content: &[String], branch: &str) -> bool {
        let mut here = self.file.stints.iter().filter(|edit| self.has_stint(edit));
        let is_apart = self.lacks_a_stint()
            && !here.any(|edit| edit.origin.branch.as_deref() == Some(branch))
            && self.segments.iter().all(|it| !content.contains(&content_key(&self.file.path, it.after)));
        content.contains(&self.place()) && !is_apart
    }

    /// Whether the file ends as a version that a review saw.
    pub fn ends_among(&self, seen: &HashSet<&String>) -> bool {
        !self.is_opaque() && seen.contains(&content_key(&self.file.path, self.now))
    }

    /// Whether a review saw that, or else every form of the change that is here.
    pub fn is_among(&self, seen: &HashSet<&String>) -> bool {
        self.ends_among(seen) || self.segments.iter().all(|it| seen.contains(&content_key(&self.file.path, it.after)))
    }

    /// The keys of the hunks that a version has. A change without hunks, as of a binary file, counts as one.
    pub fn hunks_in(&self, version: Option<Version>, contents: &Contents) -> Vec<String> {
        let (path, mut keys) = (self.file.path.as_str(), Vec::new());
        for segment in &self.segments {
            let is_left = id_of(segment.after) == id_of(version);
            let kept = segment.hunks.iter().filter(|hunk| is_left || lapse::is_kept(path, hunk, version, contents));
            keys.extend(kept.map(|hunk| hunk.key(path)));
            keys.extend((is_left && segment.hunks.is_empty()).then(|| content_key(path, version)));
        }
        keys
    }

    /// Whether all that the session wrote in the file stands at the tip.
    pub fn is_intact(&self, contents: &Contents) -> bool {
        self.is_opaque() || lapse::stands(self.file, self.now, contents)
    }

    pub fn is_exact(&self) -> bool {
        let passed = |form: &Segment| self.now.is_some_and(|now| form.via.contains(&now.id.short()));
        self.segments.iter().any(|form| id_of(form.after) == id_of(self.now) || passed(form))
    }

    /// The keys of the hunks that the tip holds neither as the session left them nor as it found them.
    pub fn altered(&self, contents: &Contents) -> Vec<String> {
        let earlier: Vec<_> = [self.before].into_iter().chain(self.committed.iter().copied()).collect();
        let found = (!self.is_opaque()).then(|| lapse::alterations(self.file, &earlier, self.now, contents));
        found.into_iter().flatten().map(|alteration| alteration.key).collect()
    }
}
