//! Tells which of many recorded changes an edit could concern, so that not every pair of them has to be compared.

use std::collections::{BTreeSet, HashMap};

use super::{Contents, Edit};
use crate::{
    layout::Syntax,
    model::{Fingerprint, Sketch, Version},
};

/// The digests that are looked for, each with the numbers of those who look for it.
#[derive(Default)]
pub(super) struct Lookup {
    /// By how the text is read, and by the length of the run. `None` stands for the marks of sketches.
    digests: HashMap<(Syntax, Option<u8>), HashMap<u64, Vec<usize>>>,
    /// By abbreviated id. `None` stands for no file.
    blobs: HashMap<Option<String>, Vec<usize>>,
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

    pub fn add_blob(&mut self, seeker: usize, short_id: Option<String>) {
        self.blobs.entry(short_id).or_default().push(seeker);
    }

    /// Those who look for something that an edit adds or removes. It is read only in the ways that `reads` accepts.
    pub fn concerned(&self, edit: &Edit, contents: &Contents, reads: impl Fn(Syntax) -> bool) -> BTreeSet<usize> {
        let by_blob = [edit.before, edit.after].into_iter().filter_map(|version| self.blobs.get(&short_id(version)));
        let mut seekers: BTreeSet<usize> = by_blob.flatten().copied().collect();
        for (&(syntax, length), wanted) in self.digests.iter().filter(|((syntax, _), _)| reads(*syntax)) {
            let (old, new) = (contents.of(syntax, edit.before), contents.of(syntax, edit.after));
            let changed = length.map_or_else(|| new.changed_marks(&old), |length| new.changed_runs(&old, length));
            seekers.extend(changed.iter().filter_map(|digest| wanted.get(digest)).flatten());
        }
        seekers
    }
}

pub(super) fn short_id(version: Option<Version>) -> Option<String> {
    version.map(|version| version.id.short())
}
