//! The session's change: the agent's edits joined into one diff per file, or several where others edited in between.

use std::{
    collections::{BTreeMap, HashSet},
    ops::Range,
};

use super::{
    Blobs, renames,
    timeline::{Step, Timeline},
    weakened::Changed,
};
use crate::{
    lines,
    model::{self, FileChange, FileKind, Finding, LineCounts, Segment, Version, id_of},
    parallel, passages,
    store::packs,
    text,
};

/// How many versions in the middle of a segment are remembered.
const MAX_VIA: usize = 16;
/// Past this many files, the rest are recognised in commits by blob id alone.
const MAX_FINGERPRINTED: usize = 2_000;

/// Two texts, and how they differ.
pub struct Diff {
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    pub ranges: Vec<(Range<usize>, Range<usize>)>,
}

impl Diff {
    fn new(old: Vec<u8>, new: Vec<u8>) -> Self {
        Self { ranges: lines::differences(&lines::split(&old), &lines::split(&new)), old, new }
    }
}

#[derive(Default)]
pub struct File<'a> {
    pub path: &'a str,
    pub segments: Vec<(Segment, Diff)>,
    /// The change as it was last committed, if that is not where it ended.
    committed: Option<(Segment, Diff)>,
    /// What was reported of edits whose contents we never saw.
    pub counts: Option<LineCounts>,
    pub passages: Vec<Diff>,
    /// The positions of edits whose contents we never saw. They still change the digest.
    unseen: Vec<usize>,
    /// A snapshot of it is missing from the store.
    pub lost: bool,
    pub last_edit: usize,
    restored: bool,
    nested: bool,
    /// Some of it may be a person's work, or another agent's.
    pub unsure: bool,
}

pub struct Change<'a> {
    pub files: Vec<File<'a>>,
}

impl<'a> Change<'a> {
    pub fn new(timeline: &'a Timeline, blobs: &dyn Blobs) -> Self {
        let mut by_path: BTreeMap<&str, Vec<&Step>> = BTreeMap::new();
        let steps = timeline.steps.iter().filter(|step| !packs::is_well_named(&step.change.path));
        steps.for_each(|step| by_path.entry(&step.change.path).or_default().push(step));
        let files = by_path.into_iter().map(|(path, steps)| File::new(path, &steps, timeline, blobs));
        Self { files: files.filter(|file| file.forms().next().is_some() || !file.unseen.is_empty()).collect() }
    }

    /// The difference between two trees, as if one step had made it.
    pub fn between(changes: &'a [model::Change], blobs: &dyn Blobs) -> Self {
        let file = |change: &'a model::Change| {
            let (mut file, before, after) =
                (File { path: &change.path, ..File::default() }, change.before, change.after);
            let segment = Segment { before, after, via: vec![], lines: (0, 0), at: Default::default(), hunks: vec![] };
            file.segments = vec![file.compared(segment, blobs)];
            file
        };
        Self { files: changes.iter().map(file).collect() }
    }

    pub fn digest(&self) -> String {
        text::short_digest(self.files.iter().map(File::digest))
    }

    /// The text files, as the rules on tests read them.
    pub fn texts(&self) -> Vec<Changed<'_>> {
        fn read(present: bool, content: &[u8]) -> Option<&str> {
            present.then(|| str::from_utf8(content).unwrap_or_default())
        }
        let texts = self.files.iter().flat_map(|file| {
            let whole = file.shown().map(|(segment, diff)| (segment.before.is_some(), segment.after.is_some(), diff));
            whole.chain(file.passages.iter().map(|diff| (true, true, diff))).map(|(had, has, diff)| Changed {
                path: file.path,
                before: read(had, &diff.old),
                after: read(has, &diff.new),
            })
        });
        texts.collect()
    }

    /// The files as a record lists them. If there are too many to fingerprint, those with `findings` go first and new
    /// ones last, as a mass of new files is usually generated.
    pub fn into_files(self, findings: &[Finding], blobs: &dyn Blobs) -> Vec<FileChange> {
        let risky: HashSet<&str> = findings.iter().filter_map(|finding| finding.path.as_deref()).collect();
        let is_new = |file: &File| file.forms().all(|(segment, _)| segment.before.is_none());
        let mut ranked: Vec<_> =
            self.files.iter().map(|file| (!risky.contains(file.path), is_new(file), file.path)).collect();
        ranked.sort_unstable();
        let chosen: HashSet<&str> = ranked.into_iter().take(MAX_FINGERPRINTED).map(|(.., path)| path).collect();
        let mut files = parallel::map(&self.files, parallel::FEW_FILES, |file| file.summary(&chosen));
        renames::note(&mut files, blobs);
        files
    }
}

impl<'a> File<'a> {
    fn new(path: &'a str, steps: &[&Step], timeline: &Timeline, blobs: &dyn Blobs) -> Self {
        let mut file = Self { path, unsure: steps.iter().any(|step| step.unsure), ..Self::default() };
        let mut segments: Vec<Segment> = Vec::new();
        for step in steps {
            (file.last_edit, file.nested) = (step.position, step.nested);
            let (before, after) = (step.change.before, step.change.after);
            if let Some(edit) = step.edit.filter(|edit| edit.late) {
                if let Some(counts) = edit.counts {
                    file.counts = Some(LineCounts { before: file.counts.unwrap_or(counts).before, ..counts });
                }
                let text = |id| blobs.read(id).unwrap_or_default();
                file.passages.extend(edit.passages.iter().map(|&(old, new)| Diff::new(text(old), text(new))));
                if before == after || edit.counts.is_some() {
                    file.unseen.push(step.position);
                }
            }
            // The journal's order holds, even if the clock went back.
            let at = segments.last().map_or(step.at, |last| last.at.max(step.at));
            match segments.last_mut() {
                _ if before == after => {}
                Some(last) if id_of(last.after) == id_of(before) => {
                    last.via.extend(before.map(|version| version.id.short()));
                    last.via.drain(..last.via.len().saturating_sub(MAX_VIA));
                    (last.after, last.at) = (after, at);
                }
                _ => segments.push(Segment { before, after, via: vec![], lines: (0, 0), at, hunks: vec![] }),
            }
        }
        let committed = timeline.committed.get(path).and_then(|&version| {
            let is_an_end =
                segments.iter().any(|segment| [segment.before, segment.after].map(id_of).contains(&id_of(version)));
            let step = steps.iter().rfind(|step| id_of(step.change.after) == id_of(version)).filter(|_| !is_an_end)?;
            Some(Segment { after: version, via: Vec::new(), at: step.at, ..segments.first()?.clone() })
        });
        file.restored = segments.first().is_some_and(|first| timeline.restored.get(path) == Some(&id_of(first.before)));
        file.committed = committed.map(|segment| file.compared(segment, blobs));
        segments.retain(|segment| segment.before != segment.after);
        file.segments = segments.into_iter().map(|segment| file.compared(segment, blobs)).collect();
        file
    }

    fn compared(&mut self, segment: Segment, blobs: &dyn Blobs) -> (Segment, Diff) {
        let blob = |version: Option<Version>| {
            version.filter(|version| version.kind != FileKind::Submodule).map(|version| version.id)
        };
        let ids = [blob(segment.before), blob(segment.after)];
        let diff = match ids.map(|id| id.map_or(Some(Vec::new()), |id| blobs.read(id))) {
            [Some(old), Some(new)] => Diff::new(old, new),
            _ => {
                self.lost |= ids.into_iter().flatten().any(|id| blobs.is_lost(id));
                Diff::new(Vec::new(), Vec::new())
            }
        };
        (segment, diff)
    }

    pub fn forms(&self) -> impl Iterator<Item = &(Segment, Diff)> {
        self.segments.iter().chain(&self.committed)
    }

    /// The net change. If the agent undid all of it without committing that, the change that it did commit.
    fn shown(&self) -> impl Iterator<Item = &(Segment, Diff)> {
        self.forms().take(self.segments.len().max(1))
    }

    pub fn digest(&self) -> String {
        let version = |version: Option<Version>| version.map(String::from).unwrap_or_default();
        let segments = self.segments.iter().flat_map(|(segment, _)| [version(segment.before), version(segment.after)]);
        text::short_digest(
            [self.path.to_owned()].into_iter().chain(segments).chain(self.unseen.iter().map(usize::to_string)),
        )
    }

    pub fn diffs(&self) -> impl Iterator<Item = &Diff> {
        self.forms().map(|(_, diff)| diff).chain(&self.passages)
    }

    /// The file as a record lists it. It has fingerprints only if its path is among the `chosen`.
    fn summary(&self, chosen: &HashSet<&str>) -> FileChange {
        let ranges = || self.shown().map(|(_, diff)| diff).chain(&self.passages).flat_map(|diff| &diff.ranges);
        let (added, removed) = match self.counts {
            Some(LineCounts { before, after }) => (after.saturating_sub(before), before.saturating_sub(after)),
            None => (ranges().map(|(_, new)| new.len()).sum(), ranges().map(|(old, _)| old.len()).sum()),
        };
        let fingerprinted = |(segment, diff): &(Segment, Diff)| {
            let Diff { old, new, ranges } = diff;
            let hunks = chosen.get(self.path).map(|path| passages::hunks(path, old, new, ranges)).unwrap_or_default();
            Segment { lines: (lines::split(old).len(), lines::split(new).len()), hunks, ..segment.clone() }
        };
        let (segments, committed) =
            (self.segments.iter().map(fingerprinted).collect(), self.committed.as_ref().map(fingerprinted));
        let Self { path, restored, nested, unsure, .. } = *self;
        FileChange {
            path: path.to_owned(),
            from: None,
            added,
            removed,
            segments,
            committed,
            stints: Vec::new(),
            restored,
            nested,
            unsure,
        }
    }
}
