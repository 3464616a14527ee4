//! How well one commit's change to a file matches one recorded change to it.

use std::collections::HashSet;

use super::{
    Contents, Edit,
    lookup::{End, Lookup, short_id},
};
use crate::{
    layout::Syntax,
    model::{FileChange, Fingerprint, Hunk, Prints, Segment, id_of},
};

/// Weakest first.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy, Default)]
pub enum Evidence {
    #[default]
    None,
    /// It edits a place that the segment changed.
    Touches,
    /// It adds most of the statements that the segment wrote in one place.
    Resembles,
    /// It makes all of the segment's edits, none of which is distinctive.
    Repeats,
    /// It adds a distinctive run of lines that the segment wrote, or removes a long passage that the segment removed.
    Holds,
    /// It leaves the file just as the segment did.
    SameBlob,
}

/// A hunk's fingerprints before and after, for a text that is read in this way. `None` if its record has none.
pub fn prints(hunk: &Hunk, syntax: Syntax) -> Option<[Prints<'_>; 2]> {
    if syntax == Syntax::Exact { Some(hunk.by_lines()) } else { hunk.without_layout() }
}

/// The way to read a file so that layout matters as little as its record allows, and the hunk's fingerprints for it.
pub fn best_prints<'a>(hunk: &'a Hunk, path: &str) -> (Syntax, [Prints<'a>; 2]) {
    let syntax = Syntax::of(path);
    prints(hunk, syntax).map_or((Syntax::Exact, hunk.by_lines()), |prints| (syntax, prints))
}

/// Notes all that an edit can add or remove to be any evidence of a file's change.
pub(super) fn look_for(lookup: &mut Lookup, seeker: usize, file: &FileChange) {
    let syntax = Syntax::of(&file.path);
    for segment in file.forms() {
        let results = segment.via.iter().cloned().map(Some).chain([short_id(segment.after)]);
        results.for_each(|id| lookup.add_blob(seeker, End::After, id));
        if segment.hunks.is_empty() {
            lookup.add_blob(seeker, End::Before, short_id(segment.before));
        }
        for hunk in &segment.hunks {
            lookup.add_sketch(seeker, syntax, &hunk.sketch);
            for way in [Syntax::Exact, syntax] {
                let sides = prints(hunk, way).into_iter().flatten();
                let runs = sides.flat_map(|side| side.pieces.iter().chain([side.edge]));
                runs.for_each(|run| lookup.add_run(seeker, way, run));
            }
        }
    }
}

/// Weighs an edit against a segment of the file at `path`.
pub(super) fn weigh(path: &str, segment: &Segment, edit: &Edit, contents: &Contents) -> Evidence {
    let mode_only = id_of(segment.before) == id_of(segment.after);
    if id_of(edit.after) == id_of(segment.after) && (!mode_only || edit.after == segment.after) {
        return if only_restores_layout(path, segment, edit, contents) { Evidence::None } else { Evidence::SameBlob };
    }
    if edit.after.is_some_and(|version| segment.via.contains(&version.id.short())) {
        return Evidence::Holds;
    }
    if segment.hunks.is_empty() {
        let same_start = !mode_only && id_of(edit.before) == id_of(segment.before);
        return if same_start { Evidence::Touches } else { Evidence::None };
    }
    // Anyone who runs the same formatter makes the same changes of layout, so those count only where there are no others.
    let (syntax, real) = (Syntax::of(path), segment.hunks.iter().filter(|hunk| !hunk.is_layout()).collect::<Vec<_>>());
    let by = |way, hunks: &[&Hunk]| weigh_as(way, syntax, hunks, segment, edit, contents);
    match real.first() {
        None => by(Syntax::Exact, &Vec::from_iter(&segment.hunks)),
        Some(hunk) if hunk.bare.is_none() => by(Syntax::Exact, &real),
        Some(_) if contents.of(syntax, edit.before).is_same(&contents.of(syntax, edit.after)) => Evidence::None,
        Some(_) => by(Syntax::Exact, &real).max(by(syntax, &real)),
    }
}

/// Whether an edit only reformats work that was already committed, from a layout that the session never gave it.
fn only_restores_layout(path: &str, segment: &Segment, edit: &Edit, contents: &Contents) -> bool {
    let is_foreign = edit.before.is_some_and(|before| {
        ![segment.before, segment.after].map(id_of).contains(&Some(before.id))
            && !segment.via.contains(&before.id.short())
    });
    is_foreign && segment.hunks.iter().any(|hunk| hunk.bare.is_some() && !hunk.is_layout()) && {
        let [before, after] = [edit.before, edit.after].map(|version| contents.of(Syntax::of(path), version));
        !before.statements().is_empty() && before.is_same(&after)
    }
}

/// Whether the statements that a hunk found in its place are there both before and after an edit.
fn leaves_standing(hunk: &Hunk, syntax: Syntax, edit: &Edit, contents: &Contents) -> bool {
    hunk.without_layout().is_some_and(|[old, _]| {
        let (before, after) = (contents.of(syntax, edit.before), contents.of(syntax, edit.after));
        old.pieces.iter().chain([old.edge]).all(|run| before.has(run) && after.count(run) >= before.count(run))
    })
}

/// Weighs an edit against some hunks, reading the file in one `way`. Their sketches are of its own `syntax`.
fn weigh_as(
    way: Syntax,
    syntax: Syntax,
    hunks: &[&Hunk],
    segment: &Segment,
    edit: &Edit,
    contents: &Contents,
) -> Evidence {
    let (before, after) = (contents.of(way, edit.before), contents.of(way, edit.after));
    let hunks: Vec<(&Hunk, [Prints; 2])> = hunks.iter().filter_map(|&hunk| Some((hunk, prints(hunk, way)?))).collect();
    let arrives = |run: &Fingerprint| after.has(run) && !before.has(run);
    // Lines that are only laid out anew have not left, though the same commit may edit others.
    let standing = hunks.iter().filter(|(hunk, _)| way != syntax && leaves_standing(hunk, syntax, edit, contents));
    let standing: HashSet<&Fingerprint> =
        standing.flat_map(|(_, [old, _])| old.pieces.iter().chain([old.edge])).collect();
    let leaves = |run: &Fingerprint| before.count(run) > after.count(run) && !standing.contains(run);
    let holds = |[old, new]: [Prints; 2]| {
        let written = new.pieces.iter().any(|piece| piece.distinctive && arrives(piece));
        let cut = old.pieces.len() > 1 && old.pieces.iter().all(leaves) && edit.after.is_some();
        written || cut || (new.edge.distinctive && arrives(new.edge) && leaves(old.edge))
    };
    let repeats = |[old, new]: [Prints; 2]| {
        let made =
            new.pieces.iter().all(|piece| after.count(piece) > before.count(piece)) && old.pieces.iter().all(leaves);
        made || (arrives(new.edge) && leaves(old.edge))
    };
    let touches = |[old, new]: [Prints; 2]| {
        let replaced = !old.pieces.is_empty() && !new.pieces.is_empty() && repeats([old, new]);
        replaced || (leaves(old.edge) && !after.has(old.edge))
    };
    let resembles = |&(hunk, prints): &(&Hunk, [Prints; 2])| {
        let likeness = if way == syntax { after.likeness(&hunk.sketch, Some(&before)) } else { Default::default() };
        let by_snapshot =
            || way == Syntax::Exact && contents.of(way, segment.after).is_mostly_found(hunk.new.range, arrives);
        likeness.is_strong() || (touches(prints) && (likeness.is_fair() || by_snapshot()))
    };
    let all = || hunks.iter().map(|&(_, prints)| prints);
    let is_in_place = || all().next().is_some_and(|[old, _]| before.has(old.edge));
    match () {
        () if hunks.is_empty() => Evidence::None,
        () if all().any(holds) => Evidence::Holds,
        () if all().all(repeats) && (is_in_place() || !all().any(|[_, new]| before.has(new.edge))) => Evidence::Repeats,
        () if hunks.iter().any(resembles) => Evidence::Resembles,
        () if all().any(touches) => Evidence::Touches,
        () => Evidence::None,
    }
}
