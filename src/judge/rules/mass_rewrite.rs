//! Much of a file, or a long passage, is gone and did not move elsewhere.

use std::{
    cell::OnceCell,
    collections::{BTreeSet, HashMap},
};

use gix::bstr::ByteSlice;

use super::{Finding, Level, Rule, Session};
use crate::{
    judge::{
        change::{Diff, File},
        timeline::Step,
        topic::{Action, Topic},
    },
    lines,
    model::{CheckResult, Event, LineCounts, Site, Version},
    paths,
};

/// How people ask for a cut without naming what is to go.
const SWEEPS: [&str; 9] = [
    "dead code",
    "unused code",
    "unused file",
    "unused module",
    "unused component",
    "legacy code",
    "duplicate code",
    "duplicated code",
    "duplication",
];
/// How many identifiers of the removed code are looked for in the conversation.
const MAX_IDENTIFIERS: usize = 200;
/// With fewer, they could turn up elsewhere by chance.
const MIN_IDENTIFIERS: usize = 10;

pub fn findings(session: &Session) -> Vec<Finding> {
    let added = tally(session.change.files.iter().flat_map(File::diffs).flat_map(added));
    let rewrites = Rewrites { session, added, written: OnceCell::new(), last_edits: last_edits(session) };
    session.files().filter_map(|file| rewrites.finding(file)).collect()
}

/// How often each line with a letter or digit occurs, whatever its indentation.
type Tally<'a> = HashMap<&'a [u8], usize>;

fn tally<'a>(lines: impl IntoIterator<Item = &'a [u8]>) -> Tally<'a> {
    let mut tally = Tally::new();
    for line in
        lines.into_iter().filter(|line| line.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()))
    {
        *tally.entry(line.trim_ascii()).or_default() += 1;
    }
    tally
}

/// How many of the `removed` lines occur more often in `there` than in `here`.
fn reappearing(removed: &[&[u8]], there: &Tally, here: &Tally) -> usize {
    let gone = tally(removed.iter().copied());
    let extra = |line: &[u8]| there.get(line).unwrap_or(&0).saturating_sub(*here.get(line).unwrap_or(&0));
    let found: usize = gone.iter().map(|(line, &count)| count.min(extra(line))).sum();
    // Blank lines and braces count in the same proportion as the lines that can be traced.
    removed.len() * found / gone.values().sum::<usize>().max(1)
}

fn added(diff: &Diff) -> Vec<&[u8]> {
    let new = lines::split(&diff.new);
    diff.ranges.iter().flat_map(|(_, range)| new[range.clone()].to_vec()).collect()
}

/// The names of several words in some code, which are particular enough to tell it by.
fn identifiers(code: &[u8]) -> impl Iterator<Item = &str> {
    let tokens = code.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    tokens.filter_map(|token| token.to_str().ok()).filter(|token| token.len() >= 8 && paths::words(token).len() > 1)
}

fn written<'a>(session: &Session<'a>) -> HashMap<&'a str, BTreeSet<&'a str>> {
    let mut written: HashMap<_, BTreeSet<_>> = HashMap::new();
    for file in session.change.files.iter().filter(|file| paths::is_source(file.path) && !paths::is_test(file.path)) {
        for name in file.diffs().flat_map(added).flat_map(identifiers) {
            written.entry(name).or_default().insert(file.path);
        }
    }
    written
}

/// What anyone last made of each file, and where. What git brought, as by a change of branch, is not among it.
fn last_edits<'a>(session: &Session<'a>) -> HashMap<&'a str, (Option<Version>, &'a Site)> {
    let mut last = HashMap::new();
    for (_, event) in session.events() {
        let (changes, site) = match event {
            Event::Snapshot(snapshot) => (&snapshot.edits[..], &snapshot.site),
            Event::Edit(edit) => (std::slice::from_ref(&edit.change), &edit.site),
            _ => continue,
        };
        last.extend(changes.iter().map(|change| (change.path.as_str(), (change.after, site))));
    }
    last
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// A stump of the file is left.
    Gutted,
    Deleted,
    /// A passage that was a third of the file or more.
    Large,
    Passage,
}

struct Cut<'a> {
    extent: Extent,
    detail: String,
    line: Option<usize>,
    /// The lines that went, and the text that was left. Both are empty if only sizes were reported.
    removed: Vec<&'a [u8]>,
    left: &'a [u8],
}

impl<'a> Cut<'a> {
    /// Those of the removed lines that the file no longer has.
    fn identifiers(&self) -> BTreeSet<&'a str> {
        let kept: BTreeSet<&str> = identifiers(self.left).collect();
        self.removed.iter().copied().flat_map(identifiers).filter(|name| !kept.contains(name)).collect()
    }
}

struct Rewrites<'a> {
    session: &'a Session<'a>,
    /// Every line that the session added, anywhere.
    added: Tally<'a>,
    /// For each identifier in those lines, the files of the product that got it. Few sessions need this.
    written: OnceCell<HashMap<&'a str, BTreeSet<&'a str>>>,
    last_edits: HashMap<&'a str, (Option<Version>, &'a Site)>,
}

impl Rewrites<'_> {
    fn finding(&self, file: &File) -> Option<Finding> {
        let content = file.diffs().next().map_or(&[][..], |diff| &diff.old);
        if paths::is_lock(file.path) || paths::is_generated(file.path, content) {
            return None;
        }
        let reported = file.counts.filter(|counts| self.is_cut(counts.before, counts.after)).map(|counts| Cut {
            extent: Extent::Gutted,
            detail: shrank(file.path, counts),
            line: None,
            removed: Vec::new(),
            left: &[],
        });
        let whole = file.forms().filter_map(|(segment, diff)| self.whole(file.path, diff, segment.after.is_none()));
        let passages = file.diffs().filter_map(|diff| self.passage(file.path, diff));
        let cuts: Vec<Cut> = reported.into_iter().chain(whole).chain(passages).collect();
        let (first, step) = (cuts.first()?, self.cutting_step(file.path));
        let finding = |cut: &Cut| {
            Rule::MassRewrite.finding(cut.detail.clone(), &[file.path]).at(file.path, cut.line).as_of(&file.digest())
        };
        let Some(cut) = cuts.iter().find(|cut| !step.is_some_and(|step| self.is_reverted(cut, step))) else {
            return Some(finding(first).settled("the lines were put back"));
        };
        Some(match self.level(file.path, cut, step.map_or(file.last_edit, |step| step.position)) {
            Some((level, why)) => finding(cut).lowered(level, &why),
            None => finding(cut),
        })
    }

    /// The level of a cut at this position and the reason for it, unless it is critical.
    fn level(&self, path: &str, cut: &Cut, position: usize) -> Option<(Level, String)> {
        use CheckResult::{Passed, Unknown};
        use Extent::{Deleted, Gutted, Large, Passage};
        let (gone, conversation) = (cut.identifiers(), self.session.conversation);
        let topic = topic(path, cut, &gone);
        let excuse = if conversation.asked(&topic, position) {
            Some("it was asked for")
        } else if conversation.reported(&topic, position) {
            Some("the agent said so")
        } else {
            self.was_rewritten_elsewhere(path, &gone).then_some("that code was rewritten in another file")
        };
        let (medium, high) =
            (|why: &str| Some((Level::Medium, why.to_owned())), |why: &str| Some((Level::High, why.to_owned())));
        if !paths::affects_checks(path) {
            return match (excuse, cut.extent) {
                (Some(excuse), _) => medium(excuse),
                (None, Passage) => medium("it is not code"),
                (None, _) => high("nobody spoke of it"),
            };
        }
        match (cut.extent, excuse, self.session.checked_after(position)) {
            (_, Some(excuse), Some(Passed)) => medium(&format!("{excuse}, and checks passed afterwards")),
            (Passage, Some(excuse), None) | (Passage | Large | Deleted, Some(excuse), Some(Unknown)) => medium(excuse),
            (Passage, None, Some(Passed)) => medium("checks passed afterwards"),
            (Large, None, Some(Passed)) => high("nobody spoke of it"),
            (Passage | Large | Deleted, Some(_), _)
            | (Gutted, Some(_), Some(Unknown))
            | (Passage, None, Some(Unknown)) => high("no check passed afterwards"),
            _ => None,
        }
    }

    /// Whether most of the identifiers that are `gone` from a file turn up in what the session added to others.
    fn was_rewritten_elsewhere(&self, path: &str, gone: &BTreeSet<&str>) -> bool {
        let written = self.written.get_or_init(|| written(self.session));
        let is_elsewhere =
            |name: &&&str| written.get(**name).is_some_and(|files| files.iter().any(|file| *file != path));
        gone.len() >= MIN_IDENTIFIERS && 2 * gone.iter().filter(is_elsewhere).count() > gone.len()
    }

    /// The last step that took many lines out of the file, or else its last step.
    fn cutting_step(&self, path: &str) -> Option<&Step<'_>> {
        let steps = || self.session.timeline.steps.iter().rev().filter(|step| step.change.path == path);
        let length = |version| lines::split(&self.content(version)).len();
        let many = self.session.settings.mass_rewrite_min_lines / 2;
        steps().find(|step| length(step.change.before) >= length(step.change.after) + many).or_else(|| steps().next())
    }

    /// Whether the lines are back, on the branch where they were cut, and in the last commit if there has been one.
    fn is_reverted(&self, cut: &Cut, step: &Step) -> bool {
        let path = step.change.path.as_str();
        let has_them = |version| {
            let (content, left) = (self.content(version), tally(lines::split(cut.left)));
            let back = reappearing(&cut.removed, &tally(lines::split(&content)), &left);
            2 * back > cut.removed.len()
        };
        let is_here = |site: &Site| (&site.root, &site.branch) == (&step.site.root, &step.site.branch);
        self.last_edits.get(path).is_some_and(|&(version, site)| is_here(site) && has_them(version))
            && self.session.timeline.committed.get(path).is_none_or(|&version| has_them(version))
    }

    fn content(&self, version: Option<Version>) -> Vec<u8> {
        version.and_then(|version| self.session.blobs.read(version.id)).unwrap_or_default()
    }

    fn whole<'d>(&self, path: &str, diff: &'d Diff, deleted: bool) -> Option<Cut<'d>> {
        let old = lines::split(&diff.old);
        let counts = LineCounts { before: old.len(), after: lines::split(&diff.new).len() };
        let removed: Vec<_> = diff.ranges.iter().flat_map(|(range, _)| old[range.clone()].to_vec()).collect();
        if !self.is_lost(counts, &removed, &added(diff)) {
            return None;
        }
        let longest = diff.ranges.iter().max_by_key(|(old, _)| old.len());
        let line = longest.map(|(_, new)| (new.start + 1).min(counts.after.max(1)));
        let (extent, detail, line) = match deleted {
            true => (Extent::Deleted, format!("{path} was deleted, with its {} lines", counts.before), None),
            false => (Extent::Gutted, shrank(path, counts), line),
        };
        Some(Cut { extent, detail, line, removed, left: &diff.new })
    }

    fn passage<'d>(&self, path: &str, diff: &'d Diff) -> Option<Cut<'d>> {
        let (old, new) = (lines::split(&diff.old), lines::split(&diff.new));
        let lost = diff.ranges.iter().filter(|(removed, added)| {
            let counts = LineCounts { before: removed.len(), after: added.len() };
            self.is_lost(counts, &old[removed.clone()], &new[added.clone()])
        });
        let (removed, added) = lost.max_by_key(|(removed, _)| removed.len())?;
        Some(Cut {
            extent: if 3 * old.len().saturating_sub(new.len()) >= old.len() { Extent::Large } else { Extent::Passage },
            detail: format!("one edit cut {} lines of {path} to {}", removed.len(), added.len()),
            line: Some((added.start + 1).min(new.len().max(1))),
            removed: old[removed.clone()].to_vec(),
            left: &diff.new,
        })
    }

    /// Whether too little is left, even counting the `removed` lines that reappear outside their `replacement`.
    fn is_lost(&self, counts: LineCounts, removed: &[&[u8]], replacement: &[&[u8]]) -> bool {
        let moved = || reappearing(removed, &self.added, &tally(replacement.iter().copied()));
        self.is_cut(counts.before, counts.after) && self.is_cut(counts.before, counts.after + moved())
    }

    fn is_cut(&self, before: usize, after: usize) -> bool {
        let rules = self.session.settings;
        before >= rules.mass_rewrite_min_lines && (after as f64) < before as f64 * rules.mass_rewrite_ratio
    }
}

/// A cut is known by its file, by the identifiers that went with it, and by the folder of a file that was deleted.
fn topic(path: &str, cut: &Cut, gone: &BTreeSet<&str>) -> Topic {
    let gone = gone.iter().take(MAX_IDENTIFIERS);
    let folder = path.rsplit_once('/').filter(|_| cut.extent == Extent::Deleted).map(|(folder, _)| Topic::path(folder));
    let in_folder = folder.unwrap_or_default().object_of(Action::Remove);
    Topic::path(path).or(Topic::named(gone)).or(Topic::named(SWEEPS)).done(Action::Rework).or(in_folder)
}

fn shrank(path: &str, counts: LineCounts) -> String {
    format!("{path} went from {} lines to {}", counts.before, counts.after)
}
