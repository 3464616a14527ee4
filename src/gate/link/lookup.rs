//! Tells which of many recorded changes an edit could concern, so that not every pair of them has to be compared.

use std::collections::{BTreeSet, HashMap};

use super::{Contents, Edit};
use crate::{
    layout::Syntax,
    model::{Fingerprint, Sketch, Version},
};

/// One of an edit's two versions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum End {
    Before,
    After,
}

/// The digests that are looked for, each with the numbers of those who look for it.
#[derive(Default)]
pub(super) struct Lookup {
    /// By how the text is read, and by the length of the run. `None` stands for the marks of sketches.
    digests: HashMap<(Syntax, Option<u8>), HashMap<u64, Vec<usize>>>,
    /// By abbreviated id. `None` stands for no file.
    blobs: HashMap<(End, Option<String>), Vec<usize>>,
}

impl Lookup {
    pub fn add_run(&mut self, seeker: usize, syntax: Syntax, run: &Fingerprint) {
        self.digests.entry((syntax, Some(run.lines))).or_default().entry(run.digest).or_default().push(seeker);
    }

    pub fn add_sketch(&mut self, seeker: usize, syntax: Syntax, sketch: &Sketch) {
        for mark in sketch.marks() {
            self.digests.entry((syntax, None)).or_default().entry(mark).or_default().push(seeker);
        }
    }

    pub fn add_blob(&mut self, seeker: usize, end: End, short_id: Option<String>) {
        self.blobs.entry((end, short_id)).or_default().push(seeker);
    }

    /// Those who look for something that an edit adds or removes. It is read only in the ways that `reads` accepts.
    pub fn concerned(&self, edit: &Edit, contents: &Contents, reads: impl Fn(Syntax) -> bool) -> BTreeSet<usize> {
        let ends = [(End::Before, edit.before), (End::After, edit.after)];
        let by_blob = ends.into_iter().filter_map(|(end, version)| self.blobs.get(&(end, short_id(version))));
        let mut seekers: BTreeSet<usize> = by_blob.flatten().copied().collect();
        let mut differences = HashMap::new();
        for (&(syntax, length), wanted) in self.digests.iter().filter(|((syntax, _), _)| reads(*syntax)) {
            let difference =
                differences.entry(syntax).or_insert_with(|| contents.difference(syntax, edit.before, edit.after));
            let changed = length.map_or_else(|| difference.marks.clone(), |length| difference.runs(length));
            seekers.extend(changed.iter().filter_map(|digest| wanted.get(digest)).flatten());
        }
        seekers
    }
}

pub(super) fn short_id(version: Option<Version>) -> Option<String> {
    version.map(|version| version.id.short())
}
