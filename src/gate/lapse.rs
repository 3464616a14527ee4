//! Whether approved lines are still as they were approved. Pure.

use std::collections::HashMap;

use super::{
    link::{Contents, Link, Linker},
    ruling::Refusal,
};
use crate::{
    lines::Passages,
    model::{FileChange, Hunk, Segment, Version, id_of},
    review::Card,
    text,
};

/// How far a hunk may have drifted, beyond what its file's length explains, and still be the same place.
const DRIFT: usize = 2;

/// A hunk that a version of its file holds neither as the session left it nor as it found it. A segment with no
/// hunks, such as a binary file's, is altered as a whole.
pub struct Alteration<'a> {
    segment: &'a Segment,
    hunk: Option<&'a Hunk>,
    /// The key by which an approval says that it was already altered.
    pub key: String,
}

/// A refusal for each file of an approved card that the commits alter, where no recorded edit of `cards` explains it.
pub fn refusals(
    card: &Card,
    link: &Link,
    linker: &Linker,
    cards: &[Card],
    contents: &Contents,
    range: &str,
) -> Vec<Refusal> {
    let unguarded = card.verdict.as_ref().map_or(&[][..], |approval| &approval.altered);
    let mut recorded: HashMap<&str, Vec<&Segment>> = HashMap::new();
    for file in cards.iter().filter(|other| other.trusted).flat_map(|other| &other.assessment.files) {
        recorded.entry(&file.path).or_default().extend(&file.segments);
    }
    let refusal = |file: &FileChange| {
        let own = linker.edits_of(&file.path);
        let edits = if own.is_empty() { linker.edits_of(link.paths.get(file.path.as_str())?) } else { own };
        let (last, earlier) = (edits.last()?, edits.iter().map(|edit| edit.before).collect::<Vec<_>>());
        let names = [file.path.as_str()].into_iter().chain((last.path != file.path).then_some(last.path));
        let others: Vec<&Segment> = names.filter_map(|path| recorded.get(path)).flatten().copied().collect();
        let unexplained = alterations(file, &earlier, last.after, contents).into_iter().find(|found| {
            !unguarded.contains(&found.key) && !is_explained(found, &others, &contents.of(last.after), contents)
        })?;
        let (session, line) = (card.assessment.session.clone(), unexplained.hunk.map(|hunk| hunk.new.range.0 + 1));
        let key = text::short_digest([&session, last.path, &last.after.map(String::from).unwrap_or_default()]);
        Some(Refusal::Altered { session, path: last.path.to_owned(), line, key, range: range.to_owned() })
    };
    card.assessment.files.iter().filter_map(refusal).collect()
}

/// What `version` alters of a session's change. `earlier` are the versions that led to it.
pub fn alterations<'a>(
    file: &'a FileChange,
    earlier: &[Option<Version>],
    version: Option<Version>,
    contents: &Contents,
) -> Vec<Alteration<'a>> {
    if file.forms().any(|segment| [segment.before, segment.after].map(id_of).contains(&id_of(version))) {
        return Vec::new();
    }
    let (now, mut found) = (contents.of(version), Vec::new());
    for segment in &file.segments {
        if segment.hunks.is_empty() && id_of(segment.before) != id_of(segment.after) {
            found.push(Alteration { segment, hunk: None, key: version.map(String::from).unwrap_or_default() });
        }
        let disturbed = |hunk: &Hunk| {
            !now.has(&hunk.old.edge) && earlier.iter().any(|&before| contents.of(before).has(&hunk.old.edge))
        };
        let altered =
            segment.hunks.iter().filter(|hunk| !is_intact(hunk, &now) && !is_absent(hunk, &now, disturbed(hunk)));
        found.extend(altered.map(|hunk| Alteration { segment, hunk: Some(hunk), key: hunk.key(&file.path) }));
    }
    found
}

/// Whether a hunk is still as the session left it: it is in its place, or none of its pieces is missing. A person may
/// have edited the lines around it, or another copy of the same lines.
fn is_intact(hunk: &Hunk, now: &Passages) -> bool {
    if hunk.new.pieces.is_empty() {
        return now.has(&hunk.new.edge) || hunk.old.pieces.iter().all(|piece| now.count(piece) < piece.count);
    }
    let in_place = now.has(&hunk.new.edge);
    hunk.new
        .pieces
        .iter()
        .all(|piece| now.count(piece) >= if in_place && hunk.new.pieces.len() == 1 { 1 } else { piece.count })
}

/// Whether a hunk was never committed, or was taken out whole. If the commits edited its place (`disturbed`), that
/// takes a distinctive passage which is still as the session found it.
fn is_absent(hunk: &Hunk, now: &Passages, disturbed: bool) -> bool {
    let as_found = hunk.old.pieces.iter().all(|piece| now.count(piece) >= piece.count);
    let none_written = !hunk.new.pieces.iter().any(|piece| piece.distinctive && now.count(piece) >= piece.count);
    as_found && none_written && (!disturbed || hunk.old.pieces.iter().any(|piece| piece.distinctive))
}

/// Whether recorded edits of its file, `all`, account for an alteration.
fn is_explained(found: &Alteration, all: &[&Segment], now: &Passages, contents: &Contents) -> bool {
    let segment = found.segment;
    let is_later = |other: &Segment, than: &Segment| {
        !std::ptr::eq(other, than) && (id_of(other.before) == id_of(than.after) || other.at >= than.at)
    };
    // An edit that stayed on another branch explains nothing here.
    let is_elsewhere = |later: &Segment| {
        let is_missing =
            |hunk: &Hunk| !hunk.new.pieces.is_empty() && !hunk.new.pieces.iter().any(|piece| now.has(piece));
        !later.hunks.is_empty() && later.hunks.iter().all(is_missing) && !all.iter().any(|other| is_later(other, later))
    };
    let edits: Vec<&Segment> =
        all.iter().copied().filter(|later| is_later(later, segment) && !is_elsewhere(later)).collect();
    let Some(hunk) = found.hunk else { return !edits.is_empty() };
    // If this clone has the file before and after an edit, they show what it did. Otherwise its line numbers decide.
    let some_edit = |breaks: &dyn Fn(&Passages, &Passages) -> bool| {
        edits.iter().any(|later| match contents.has(later.before) && contents.has(later.after) {
            true => breaks(&contents.of(later.before), &contents.of(later.after)),
            false => later.hunks.is_empty() || is_near(later, segment, hunk, all),
        })
    };
    if hunk.new.pieces.is_empty() {
        return some_edit(&|before, after| is_intact(hunk, before) && !is_intact(hunk, after));
    }
    let mut missing = hunk.new.pieces.iter().filter(|piece| now.count(piece) < piece.count);
    missing.all(|piece| some_edit(&|before, after| after.count(piece) < before.count(piece)))
}

/// Whether a recorded edit, `later`, changed the place of a hunk of `segment`.
fn is_near(later: &Segment, segment: &Segment, hunk: &Hunk, all: &[&Segment]) -> bool {
    let follows = id_of(later.before) == id_of(segment.after);
    // Line numbers carry over exactly from one version to the next, and only roughly across versions in between.
    let between = all.iter().filter(|other| {
        other.at >= segment.at
            && other.at <= later.at
            && !std::ptr::eq(**other, segment)
            && !std::ptr::eq(**other, later)
    });
    let recorded: usize =
        between.flat_map(|other| &other.hunks).map(|hunk| hunk.old.range.1.abs_diff(hunk.new.range.1)).sum();
    let slack = if follows { 0 } else { DRIFT + recorded + later.lines.0.abs_diff(segment.lines.1) };
    let (start, length) = hunk.new.range;
    later.hunks.iter().any(|other| {
        other.old.range.0 <= start + length + slack && start <= other.old.range.0 + other.old.range.1 + slack
    })
}
