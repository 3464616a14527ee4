//! Whether approved lines are still as they were approved, but for their layout and the file that they are in. Pure.

use std::{collections::HashMap, ops::RangeInclusive};

use super::{
    link::{self, Contents, Edit, Evidence, Link, Linker},
    ruling::Refusal,
};
use crate::{
    layout::Syntax,
    model::{FileChange, Fingerprint, Hunk, Oid, Prints, Review, Segment, Version, content_key, id_of},
    passages::{self, Likeness, Passages},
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

/// Checks approved cards against the commits of one range.
pub struct Guard<'a> {
    linker: &'a Linker<'a>,
    contents: &'a Contents<'a>,
    /// The recorded edits of each file.
    recorded: HashMap<&'a str, Vec<&'a Segment>>,
    /// The first and the last commit that holds part of a segment, counting from 1.
    landed: HashMap<[Option<Oid>; 2], RangeInclusive<usize>>,
}

/// A file that the commits change.
struct Committed<'a> {
    path: &'a str,
    /// The versions that led to it, from the one before the range.
    earlier: Vec<Option<Version>>,
    now: Option<Version>,
}

impl<'a> Guard<'a> {
    pub fn new<'l>(
        linker: &'a Linker<'a>,
        contents: &'a Contents<'a>,
        cards: &'a [Card],
        links: impl Iterator<Item = &'l Link<'l>>,
    ) -> Self {
        let mut guard = Self { linker, contents, recorded: HashMap::new(), landed: HashMap::new() };
        for file in cards.iter().filter(|card| card.accounts_for_its_work()).flat_map(|card| &card.assessment.files) {
            guard.recorded.entry(&file.path).or_default().extend(&file.segments);
        }
        let sure = links.flat_map(|link| link.found.values().flatten()).filter(|found| found.2 >= Evidence::Repeats);
        for (segment, commit) in sure.map(|&(edit, segment, _)| (segment, edit.commit + 1)) {
            let span = guard.landed.entry(ends(segment)).or_insert(commit..=commit);
            *span = commit.min(*span.start())..=commit.max(*span.end());
        }
        guard
    }

    /// A refusal for each file of a card that the commits alter since its approval, where no recorded edit explains it.
    pub fn refusals(&self, card: &Card, approval: Option<&Review>, link: &Link, range: &str) -> Vec<Refusal> {
        let (unguarded, seen) = approval.map_or((&[][..], &[][..]), |it| (&it.altered, &it.content));
        let refusal = |file: &FileChange| {
            let (place, found) = self.unexplained(file, link, unguarded)?;
            // The session may have edited on since this version was approved.
            if place.0 == file.path && seen.contains(&content_key(place.0, place.1)) {
                return None;
            }
            let (session, line) = (card.assessment.session.clone(), found.hunk.map(|hunk| hunk.new.range.0 + 1));
            let key = text::short_digest([&session, place.0, &place.1.map(String::from).unwrap_or_default()]);
            Some(Refusal::Altered { session, path: place.0.to_owned(), line, key, range: range.to_owned() })
        };
        card.assessment.files.iter().filter_map(refusal).collect()
    }

    fn committed(&self, path: &str) -> Option<Committed<'a>> {
        let edits: Vec<Edit<'a>> = self.linker.edits_of(path);
        let last = edits.last()?;
        let earlier = edits.iter().map(|edit| edit.before).collect();
        Some(Committed { path: last.path, earlier, now: self.linker.at_tip(last) })
    }

    /// The first alteration of a file's change that nothing accounts for, with the file and version that has it.
    fn unexplained<'f>(
        &self,
        file: &'f FileChange,
        link: &Link,
        unguarded: &[String],
    ) -> Option<((&'a str, Option<Version>), Alteration<'f>)> {
        let (path, contents) = (file.path.as_str(), self.contents);
        let own = self.committed(path).or_else(|| self.committed(link.paths.get(path)?));
        let others: Vec<Committed> =
            link.moved.get(path).into_iter().flatten().filter_map(|to| self.committed(to)).collect();
        let mut found: Vec<(&Committed, Alteration)> = Vec::new();
        if let Some(own) = &own {
            let altered = alterations(file, &own.earlier, own.now, contents).into_iter();
            let is_elsewhere = |hunk: &Hunk| self.new_home(path, hunk, &others).is_some();
            found.extend(altered.filter(|it| !it.hunk.is_some_and(is_elsewhere)).map(|it| (own, it)));
        }
        for segment in file.segments.iter().filter(|_| !others.is_empty()) {
            for hunk in &segment.hunks {
                let is_in = |place: &Committed| is_kept(path, hunk, place.now, contents);
                if let Some(home) = self.new_home(path, hunk, &others).filter(|_| !own.iter().chain(&others).any(is_in))
                {
                    found.push((home, Alteration { segment, hunk: Some(hunk), key: hunk.key(path) }));
                }
            }
        }
        let (place, found) = found
            .into_iter()
            .find(|(place, it)| !unguarded.contains(&it.key) && !self.is_explained(path, it, place))?;
        Some(((place.path, place.now), found))
    }

    /// Of some other files that together hold most of a hunk, the first to hold any of it.
    fn new_home<'c>(&self, path: &str, hunk: &Hunk, others: &'c [Committed<'a>]) -> Option<&'c Committed<'a>> {
        let (way, [_, new]) = link::best_prints(hunk, path);
        let mut runs: Vec<&Fingerprint> = new.pieces.iter().filter(|piece| piece.distinctive).collect();
        runs.extend((runs.is_empty() && new.edge.distinctive).then_some(new.edge));
        let texts: Vec<_> = others.iter().map(|other| (other, self.contents.of(way, other.now))).collect();
        let home_of = |run: &&Fingerprint| Some(texts.iter().find(|(_, text)| text.has(run))?.0);
        let homes: Vec<&Committed> = runs.iter().filter_map(home_of).collect();
        let is_like = |likeness: Likeness| likeness.found > 1 && likeness.is_fair();
        let sketched = || Some(texts.iter().find(|(_, text)| is_like(text.likeness(&hunk.sketch, None)))?.0);
        homes.first().copied().filter(|_| 2 * homes.len() > runs.len()).or_else(sketched)
    }

    /// Whether recorded edits account for an alteration of the file at `path`, which has become `place`.
    fn is_explained(&self, path: &str, found: &Alteration, place: &Committed) -> bool {
        let (segment, contents) = (found.segment, self.contents);
        let names = [path].into_iter().chain((place.path != path).then_some(place.path));
        let all: Vec<&Segment> = names.filter_map(|name| self.recorded.get(name)).flatten().copied().collect();
        let order = Order { guard: self, path, base: place.earlier[0] };
        // An edit that stayed on another branch explains nothing here.
        let is_elsewhere = |later: &Segment| {
            let is_missing = |hunk: &Hunk| {
                let (way, [_, new]) = link::best_prints(hunk, path);
                let now = contents.of(way, place.now);
                !new.pieces.is_empty() && !new.pieces.iter().any(|piece| now.has(piece))
            };
            !later.hunks.is_empty()
                && later.hunks.iter().all(is_missing)
                && !self.landed.contains_key(&ends(later))
                && !all.iter().any(|other| order.is_later(other, later))
        };
        let Some(hunk) = found.hunk else {
            return all.iter().any(|other| order.is_later(other, segment) && !is_elsewhere(other));
        };
        if all.iter().any(|earlier| reworks_absent_lines(path, segment, hunk, earlier, place.now, contents)) {
            return true;
        }
        let mut edits = all.clone();
        edits.sort_by_cached_key(|other| other.hunks.iter().map(|it| it.old.range.0.abs_diff(hunk.new.range.0)).min());
        let (way, [old, new]) = link::best_prints(hunk, path);
        // If this clone has the file before and after an edit, they show what it did. Otherwise its line numbers decide,
        // unless it began from a version without these lines, as an edit on a branch that was rebased later does.
        let some_edit = |breaks: &dyn Fn(&Passages, &Passages) -> bool| {
            edits.iter().any(|&other| {
                let did_it = match contents.has(other.before) && contents.has(other.after) {
                    true => {
                        order.by_content(other, segment) != Some(false)
                            && breaks(&contents.of(way, other.before), &contents.of(way, other.after))
                    }
                    false => {
                        let could_break = || breaks(&contents.of(way, other.before), &contents.of(way, None));
                        id_of(other.before) != id_of(segment.before)
                            && order.is_later(other, segment)
                            && (new.pieces.is_empty() || !contents.has(other.before) || could_break())
                            && is_near(other, segment, hunk, &all, &order)
                    }
                };
                did_it && !is_elsewhere(other)
            })
        };
        let now = contents.of(way, place.now);
        let missing: Vec<&Fingerprint> = new.pieces.iter().filter(|piece| now.count(piece) < piece.count).collect();
        let is_parted = |pair: &&[Fingerprint]| pair.iter().all(|piece| now.has(piece)) && !now.has_in_a_row(pair);
        let parted: Vec<_> =
            new.pieces.windows(2).filter(|_| passages::are_whole(new.pieces)).filter(is_parted).collect();
        if missing.is_empty() && parted.is_empty() {
            return some_edit(&|before, after| is_intact([old, new], before) && !is_intact([old, new], after));
        }
        missing.iter().all(|piece| some_edit(&|before, after| after.count(piece) < before.count(piece)))
            && parted
                .iter()
                .all(|pair| some_edit(&|before, after| before.has_in_a_row(pair) && !after.has_in_a_row(pair)))
    }
}

/// The order of the recorded edits of one file. Clocks can be wrong, so they decide only what content cannot.
struct Order<'a, 'g> {
    guard: &'g Guard<'a>,
    path: &'g str,
    /// The file before the range.
    base: Option<Version>,
}

impl Order<'_, '_> {
    fn is_later(&self, other: &Segment, than: &Segment) -> bool {
        self.by_content(other, than).unwrap_or(other.at >= than.at)
    }

    /// Whether one edit came after another, as far as their versions and the commits that hold them show.
    fn by_content(&self, other: &Segment, than: &Segment) -> Option<bool> {
        let (follows, precedes) = (id_of(other.before) == id_of(than.after), id_of(other.after) == id_of(than.before));
        if std::ptr::eq(other, than) || follows || precedes {
            return Some(follows && !std::ptr::eq(other, than));
        }
        let (other, than) = (self.commits_with(other)?, self.commits_with(than)?);
        (other.start() > than.end() || other.end() < than.start()).then(|| other.start() > than.end())
    }

    /// The first and the last commit that holds part of an edit. 0 stands for all those before the range.
    fn commits_with(&self, segment: &Segment) -> Option<RangeInclusive<usize>> {
        let is_in_base = |hunk: &Hunk| {
            let (way, [old, new]) = link::best_prints(hunk, self.path);
            let base = self.guard.contents.of(way, self.base);
            new.edge.distinctive && base.has(new.edge) && !base.has(old.edge)
        };
        let shipped =
            (self.base.is_some() && id_of(segment.after) == id_of(self.base)) || segment.hunks.iter().any(is_in_base);
        match self.guard.landed.get(&ends(segment)) {
            Some(span) => Some(if shipped { 0..=*span.end() } else { span.clone() }),
            None => shipped.then_some(0..=0),
        }
    }
}

fn ends(segment: &Segment) -> [Option<Oid>; 2] {
    [segment.before, segment.after].map(id_of)
}

/// What `version` alters of a session's change. `earlier` are the versions that led to it.
pub fn alterations<'a>(
    file: &'a FileChange,
    earlier: &[Option<Version>],
    version: Option<Version>,
    contents: &Contents,
) -> Vec<Alteration<'a>> {
    if file.forms().any(|segment| ends(segment).contains(&id_of(version))) {
        return Vec::new();
    }
    let (path, mut found) = (file.path.as_str(), Vec::new());
    for segment in &file.segments {
        if segment.hunks.is_empty() && id_of(segment.before) != id_of(segment.after) {
            found.push(Alteration { segment, hunk: None, key: version.map(String::from).unwrap_or_default() });
        }
        let is_altered = |hunk: &&Hunk| {
            !is_kept(path, hunk, version, contents) && !is_absent(path, hunk, earlier, version, contents)
        };
        let altered = segment.hunks.iter().filter(is_altered);
        found.extend(altered.map(|hunk| Alteration { segment, hunk: Some(hunk), key: hunk.key(path) }));
    }
    found
}

/// Whether a version has all that a session wrote in a file.
pub(super) fn stands(file: &FileChange, version: Option<Version>, contents: &Contents) -> bool {
    file.segments.iter().all(|segment| {
        let is_kept = |hunk| is_kept(&file.path, hunk, version, contents);
        id_of(segment.after) == id_of(version) || (!segment.hunks.is_empty() && segment.hunks.iter().all(is_kept))
    })
}

/// What a version has of a session's change to a file.
#[derive(PartialEq)]
pub enum Trace {
    Absent,
    /// Something else stands in its place.
    Altered,
    Present,
}

pub fn trace(file: &FileChange, version: Option<Version>, contents: &Contents) -> Trace {
    let is_its =
        |form: &Segment| form.after == version || version.is_some_and(|version| form.via.contains(&version.id.short()));
    let mut hunks = file.forms().flat_map(|form| &form.hunks);
    match () {
        () if file.forms().any(is_its) => Trace::Present,
        () if version.is_none() || file.forms().next().is_some_and(|first| first.before == version) => Trace::Absent,
        () if hunks.any(|hunk| is_kept(&file.path, hunk, version, contents)) => Trace::Present,
        () if alterations(file, &[file.forms().next().and_then(|it| it.before)], version, contents).is_empty() => {
            Trace::Absent
        }
        () => Trace::Altered,
    }
}

/// Whether a version has a hunk of the file at `path`, line for line or in another layout.
pub(super) fn is_kept(path: &str, hunk: &Hunk, version: Option<Version>, contents: &Contents) -> bool {
    let ways = [Syntax::Exact, Syntax::of(path)];
    ways.into_iter()
        .any(|way| link::prints(hunk, way).is_some_and(|prints| is_intact(prints, &contents.of(way, version))))
}

/// Whether a hunk is still as the session left it: none of its pieces is missing, and nothing has come between them.
/// A person may have edited the lines around it, or another copy of the same lines.
fn is_intact([old, new]: [Prints; 2], now: &Passages) -> bool {
    match new.pieces {
        [] => now.has(new.edge) || old.pieces.iter().all(|piece| now.count(piece) < piece.count),
        [piece] if now.has(new.edge) => now.has(piece),
        pieces => {
            pieces.iter().all(|piece| now.count(piece) >= piece.count)
                && (!passages::are_whole(pieces) || now.has_in_a_row(pieces))
        }
    }
}

/// Whether a hunk was never committed, or was taken out whole. If the commits edited its place, that takes a
/// distinctive passage which is still as the session found it.
pub(super) fn is_absent(
    path: &str,
    hunk: &Hunk,
    earlier: &[Option<Version>],
    version: Option<Version>,
    contents: &Contents,
) -> bool {
    let is_as_found = |[old, new]: [Prints; 2], now: &Passages| {
        old.pieces.iter().all(|piece| now.count(piece) >= piece.count)
            && !new.pieces.iter().any(|piece| piece.distinctive && now.count(piece) >= piece.count)
    };
    let lines = contents.of(Syntax::Exact, version);
    if hunk.old.edge.distinctive && lines.has(&hunk.old.edge) && is_as_found(hunk.by_lines(), &lines) {
        return true;
    }
    let (way, [old, new]) = link::best_prints(hunk, path);
    let now = contents.of(way, version);
    let is_disturbed = || !now.has(old.edge) && earlier.iter().any(|&before| contents.of(way, before).has(old.edge));
    let is_touched_up = || {
        let base = contents.of(way, earlier.first().copied().flatten());
        !now.has(old.edge) && now.likeness(&hunk.sketch, Some(&base)).is_fair()
    };
    is_as_found([old, new], &now)
        && (old.pieces.iter().any(|piece| piece.distinctive) || !(is_disturbed() || is_touched_up()))
}

/// Whether a hunk of `segment` only replaces lines that an `earlier` edit wrote, while `version` is still as that edit
/// found it. Then both stayed on another branch, or were taken out whole.
fn reworks_absent_lines(
    path: &str,
    segment: &Segment,
    hunk: &Hunk,
    earlier: &Segment,
    version: Option<Version>,
    contents: &Contents,
) -> bool {
    let is_as_found = |other: &Hunk| {
        let (way, [old, _]) = link::best_prints(other, path);
        old.edge.distinctive
            && contents.of(way, version).has(old.edge)
            && is_absent(path, other, &[], version, contents)
    };
    let replaces_whole = |other: &Hunk| {
        let ((_, [old, _]), (_, [_, new])) = (link::best_prints(hunk, path), link::best_prints(other, path));
        old.edge == new.edge && old.pieces == new.pieces
    };
    let lies_within = || {
        let (written, (start, length)) = (link::written_lines(path, earlier, segment.before, contents), hunk.old.range);
        length > 0 && (start..start + length).all(|line| written.iter().any(|lines| lines.contains(&line)))
    };
    earlier.hunks.iter().any(|other| replaces_whole(other) && is_as_found(other))
        || (earlier.hunks.iter().all(|other| !other.is_layout() && is_as_found(other)) && lies_within())
}

/// Whether a recorded edit, `later`, changed the place of a hunk of `segment`.
fn is_near(later: &Segment, segment: &Segment, hunk: &Hunk, all: &[&Segment], order: &Order) -> bool {
    // An edit did not change the hunk's statements if it changed only layout, or only lines that were there before them.
    let is_harmless = |other: &Hunk| {
        let (way, [old, _]) = link::best_prints(other, order.path);
        let is_older = || order.guard.contents.of(way, segment.before).has(old.edge);
        (other.is_layout() && hunk.bare.is_some())
            || (old.edge.distinctive && passages::fit_in_edge(old.pieces) && is_older())
    };
    let is_within = |slack: usize| {
        let (start, length) = hunk.new.range;
        later.hunks.iter().any(|other| {
            let (from, count) = other.old.range;
            from <= start + length + slack && start <= from + count + slack && !is_harmless(other)
        })
    };
    // Line numbers carry over exactly from one version to the next, and only roughly across versions in between.
    let drift = || {
        let between = all.iter().filter(|other| order.is_later(other, segment) && order.is_later(later, other));
        let recorded: usize =
            between.flat_map(|other| &other.hunks).map(|hunk| hunk.old.range.1.abs_diff(hunk.new.range.1)).sum();
        DRIFT + recorded + later.lines.0.abs_diff(segment.lines.1)
    };
    later.hunks.is_empty() || is_within(0) || (id_of(later.before) != id_of(segment.after) && is_within(drift()))
}
