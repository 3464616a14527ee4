//! Finds a recorded change in other files than its own, where a person has moved it.
//!
//! Many files share a header or an idiom. So one piece of a change is not enough here: most of it must arrive.

use std::collections::{BTreeMap, HashSet};

use super::{
    Contents, Edit,
    evidence::best_prints,
    lookup::{End, Lookup, short_id},
};
use crate::{
    layout::Syntax,
    model::{FileChange, Fingerprint, Hunk, Version, id_of},
    passages::{self, DISTINCTIVE},
};

/// A part of a change that can be recognised in any file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    /// The whole file, as the session left it.
    Blob,
    /// The sketch of the hunk with this index.
    Sketch(usize),
    /// The indices of a hunk and of one of its runs.
    Run(usize, usize),
}

/// Parts, each with its letters and digits.
#[derive(Default)]
pub struct Parts(BTreeMap<Part, usize>);

impl Parts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(self.0.iter().filter(|(part, _)| !other.0.contains_key(part)).map(|(&part, &size)| (part, size)).collect())
    }
}

/// A file's change, ready to be looked for anywhere.
pub struct Traces<'a> {
    file: &'a FileChange,
    /// Each hunk with the way to read files for it, and the runs that are distinctive enough to stand for it.
    hunks: Vec<(&'a Hunk, Syntax, Vec<&'a Fingerprint>)>,
}

impl<'a> Traces<'a> {
    pub fn new(file: &'a FileChange) -> Self {
        let real = || file.forms().flat_map(|segment| &segment.hunks).filter(|hunk| !hunk.is_layout());
        let traced = |hunk: &'a Hunk, by_edge: bool| {
            let (way, [_, new]) = best_prints(hunk, &file.path);
            let runs = if by_edge { std::slice::from_ref(new.edge) } else { new.pieces };
            (hunk, way, runs.iter().filter(|run| run.distinctive).collect::<Vec<_>>())
        };
        // Small edits can be recognised only with the lines around them.
        let by_edges = real().all(|hunk| traced(hunk, false).2.is_empty());
        Self { file, hunks: real().map(|hunk| traced(hunk, by_edges)).collect() }
    }

    pub(super) fn look_for(&self, lookup: &mut Lookup, seeker: usize) {
        for segment in self.file.forms().filter(|segment| segment.after.is_some()) {
            [End::Before, End::After].into_iter().for_each(|end| lookup.add_blob(seeker, end, short_id(segment.after)));
        }
        for (hunk, way, runs) in &self.hunks {
            lookup.add_sketch(seeker, *way, &hunk.sketch);
            runs.iter().for_each(|run| lookup.add_run(seeker, *way, run));
        }
    }

    /// The parts that a version of some file has.
    pub fn in_version(&self, version: Option<Version>, contents: &Contents) -> Parts {
        let mut parts = BTreeMap::new();
        if version.is_some() && self.file.forms().any(|segment| id_of(segment.after) == id_of(version)) {
            parts
                .insert(Part::Blob, contents.bytes(version).iter().filter(|byte| byte.is_ascii_alphanumeric()).count());
        }
        for (index, (hunk, way, runs)) in self.hunks.iter().enumerate() {
            let text = contents.of(*way, version);
            let found = |(at, run)| Some((Part::Run(index, at), passages::weight(text.find(run).first()?)));
            parts.extend(runs.iter().copied().enumerate().filter_map(found));
            let likeness = text.likeness(&hunk.sketch, None);
            parts.extend(likeness.is_strong().then_some((Part::Sketch(index), likeness.weight)));
        }
        Parts(parts)
    }

    /// Whether some parts show that the change is there. If its file is `expected` to have moved, less text will do.
    pub fn are_enough(&self, parts: &Parts, expected: bool) -> bool {
        let runs_of = |hunk: usize| parts.0.range(Part::Run(hunk, 0)..Part::Run(hunk + 1, 0)).map(|(_, size)| *size);
        let is_most = |found: Vec<usize>, of: usize| {
            2 * found.len() > of && (expected || found.iter().sum::<usize>() >= 2 * DISTINCTIVE)
        };
        let holds_hunk = |(index, (.., runs)): (usize, &(_, _, Vec<_>))| {
            parts.0.contains_key(&Part::Sketch(index))
                || (runs.len() > 1 && is_most(runs_of(index).collect(), runs.len()))
        };
        let least = if expected { DISTINCTIVE / 2 } else { DISTINCTIVE };
        parts.0.get(&Part::Blob).is_some_and(|&size| size >= least)
            || self.hunks.iter().enumerate().any(holds_hunk)
            || is_most((0..self.hunks.len()).flat_map(runs_of).collect(), self.hunks.iter().map(|it| it.2.len()).sum())
    }
}

/// What one edit does to the parts of a change.
pub(super) struct Sighting<'a> {
    pub edit: Edit<'a>,
    /// What another file than the change's own gains.
    pub gained: Parts,
}

/// For each of some changes, the edits that add or remove parts of it, in order. Each edit is read once.
pub(super) fn sightings<'a>(
    changes: &[Traces],
    edits: impl Iterator<Item = Edit<'a>>,
    contents: &Contents,
) -> Vec<Vec<Sighting<'a>>> {
    let (mut lookup, mut found) = (Lookup::default(), Vec::from_iter(changes.iter().map(|_| Vec::new())));
    changes.iter().enumerate().for_each(|(seeker, traces)| traces.look_for(&mut lookup, seeker));
    let kinds: HashSet<Syntax> = changes.iter().map(|traces| Syntax::of(&traces.file.path)).collect();
    for edit in edits {
        // Lines move between files of one language, but a file that is renamed can get any name.
        let (own, is_whole) = (Syntax::of(edit.path), edit.before.is_none() || edit.after.is_none());
        let reads = |way| is_whole || way == own || (way == Syntax::Exact && kinds.contains(&own));
        for seeker in lookup.concerned(&edit, contents, reads) {
            let parts = |version| changes[seeker].in_version(version, contents);
            let is_at_home = edit.path == changes[seeker].file.path;
            let gained = if is_at_home { Parts::default() } else { parts(edit.after).without(&parts(edit.before)) };
            found[seeker].push(Sighting { edit, gained });
        }
    }
    found
}
