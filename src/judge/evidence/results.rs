//! The checks that count as evidence, which of their results stand, and what has changed since each.

use std::{cell::RefCell, collections::HashMap};

use gix::bstr::ByteSlice;

use super::{
    suite::{Cover, Suite},
    tested::Tested,
};
use crate::{
    judge::{Blobs, checks::Check, code::Difference, runs::Run, timeline::Timeline},
    layout,
    model::{CheckKind, CheckResult, Oid, Version},
    paths::{self, Parts},
    runners, text,
    words::listed,
};

/// Languages in which a file is used only where it is named, unlike those that compile a whole folder.
const SCRIPTS: &str = "py js mjs cjs jsx ts mts tsx rb php sh";

/// A check with a known result, and the code that it ran on.
pub struct CheckRun<'a> {
    pub run: &'a Run<'a>,
    pub suite: Suite<'a>,
    pub position: usize,
    /// What changed while it ran. If anything did, it saw no one state of the code.
    meanwhile: Vec<Difference<'a>>,
}

/// How the code has changed since a check, from the least change to the greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Changed {
    Nothing,
    /// Only source that git ignores. The code may load it, but no push carries it.
    Ignored,
    /// Only layout or comments.
    Layout,
    /// A script or test of the session's own, which nothing else names, was removed.
    Scratch,
    /// Files that the check does not read, and perhaps layout.
    OutOfReach,
    Logic,
}

/// A check, seen from a later or earlier state of the code.
pub struct Seen<'a, 'b> {
    pub check: &'b CheckRun<'a>,
    pub changed: Changed,
    /// The files that changed in that way.
    pub paths: Vec<&'a str>,
}

pub struct Results<'a> {
    pub timeline: &'a Timeline<'a>,
    /// In the order in which they ended.
    pub checks: Vec<CheckRun<'a>>,
    blobs: &'a dyn Blobs,
    /// Whether two versions of a file differ in layout and comments only.
    compared: RefCell<HashMap<(&'a str, Oid, Oid), bool>>,
}

impl<'a> Results<'a> {
    pub fn new(timeline: &'a Timeline<'a>, runs: &'a [Run<'a>], blobs: &'a dyn Blobs) -> Self {
        let mut checks = Vec::new();
        for line in runs.chunk_by(|a, b| a.call.position == b.call.position) {
            let all: Vec<Check> = line.iter().map(|run| run.check.clone()).collect();
            for run in line.iter().filter(|run| run.why_no_evidence().is_none()) {
                let Ok(position) = run.ran_on else { continue };
                let tested = Tested { call: run.call, check: &run.check, all: &all, timeline };
                let root = timeline.moves.final_root(tested.root().unwrap_or(&run.call.command.site.root));
                let suite = Suite::of(run, root, tested.package());
                checks.push(CheckRun { run, suite, position, meanwhile: tested.changed_meanwhile(position) });
            }
        }
        Self { timeline, checks, blobs, compared: RefCell::default() }
    }

    /// Those of `checks` whose results stand at a position, in order. A check of that very code counts even if it ran
    /// later, and only another check of that code replaces it.
    pub fn standing<'b>(&self, checks: &[&'b CheckRun<'a>], at: usize) -> Vec<Seen<'a, 'b>> {
        let (current, others): (Vec<&CheckRun>, Vec<&CheckRun>) =
            checks.iter().copied().partition(|check| self.is_current(check, at));
        let earlier = others.into_iter().filter(|check| check.position < at);
        let mut standing: Vec<&'b CheckRun<'a>> = Vec::new();
        for check in earlier.chain(current).rev() {
            if !standing.iter().any(|kept| kept.suite.covers(&check.suite) == Cover::Whole) {
                standing.push(check);
            }
        }
        standing.reverse();
        standing.sort_by_key(|check| check.run.call.end);
        standing.into_iter().map(|check| self.seen_from(check, at)).collect()
    }

    pub fn is_current(&self, check: &CheckRun, at: usize) -> bool {
        check.meanwhile.is_empty()
            && self.timeline.code.is_same(check.position, at)
            && self.ignored_since(check, at).next().is_none()
    }

    /// The ignored files within a check's reach that changed since its command line began.
    fn ignored_since(&self, check: &CheckRun, at: usize) -> impl Iterator<Item = &'a str> {
        let start = check.position.min(check.run.call.position);
        self.timeline.ignored_between(start, at).filter(|path| check.reaches(path))
    }

    pub fn seen_from<'b>(&self, check: &'b CheckRun<'a>, at: usize) -> Seen<'a, 'b> {
        if self.is_current(check, at) {
            return Seen { check, changed: Changed::Nothing, paths: Vec::new() };
        }
        let differences = self.timeline.code.differences(check.position, at);
        let tracked = differences.iter().chain(&check.meanwhile).map(|it| (self.weigh(check, it), it.path));
        let ignored = self.ignored_since(check, at).map(|path| (Changed::Ignored, path));
        let weighed: Vec<(Changed, &str)> = tracked.chain(ignored).collect();
        let changed = weighed.iter().map(|(changed, _)| *changed).max().unwrap_or(Changed::Logic);
        let mut paths: Vec<&str> = weighed.into_iter().filter(|it| it.0 == changed).map(|(_, path)| path).collect();
        paths.sort_unstable();
        paths.dedup();
        Seen { check, changed, paths }
    }

    fn weigh(&self, check: &CheckRun, difference: &Difference<'a>) -> Changed {
        let elsewhere =
            !difference.root.is_empty() && self.timeline.moves.final_root(difference.root) != check.suite.root;
        if elsewhere || !check.reaches(difference.path) {
            Changed::OutOfReach
        } else if self.is_layout(difference) {
            Changed::Layout
        } else if self.is_removed_scratch(difference) {
            Changed::Scratch
        } else {
            Changed::Logic
        }
    }

    /// Whether a file was made by the session and removed again, and nothing is likely to have needed it. Only a file
    /// that changed during the session can have come to name it.
    fn is_removed_scratch(&self, &Difference { path, versions, .. }: &Difference<'a>) -> bool {
        let (Timeline { code, end, .. }, parts) = (self.timeline, Parts::of(path));
        let stands_alone = listed(SCRIPTS, parts.extension())
            && (!path.contains('/') || paths::is_test(paths::file_name(path)))
            && runners::configured_by(parts.name()).next().is_none();
        if !(matches!(versions, Some([Some(_), None])) && stands_alone && code.is_new(path)) {
            return false;
        }
        let at_the_end: HashMap<&str, Option<Version>> =
            code.between(0, *end).iter().map(|it| (it.change.path.as_str(), it.change.after)).collect();
        let mut contents = at_the_end.values().flatten().filter_map(|version| self.blobs.read(version.id));
        at_the_end.get(path) == Some(&None) && !contents.any(|it| it.to_ascii_lowercase().contains_str(parts.stem()))
    }

    fn is_layout(&self, &Difference { path, versions, .. }: &Difference<'a>) -> bool {
        let Some([Some(old), Some(new)]) = versions else { return false };
        let compare = || {
            let contents = self.blobs.read(old.id).zip(self.blobs.read(new.id));
            contents.is_some_and(|(old, new)| layout::same_code(path, &old, &new))
        };
        // A test may compare its fixtures byte for byte.
        old.kind == new.kind
            && !paths::is_fixture(path)
            && *self.compared.borrow_mut().entry((path, old.id, new.id)).or_insert_with(compare)
    }
}

impl CheckRun<'_> {
    pub fn passed(&self) -> bool {
        self.run.check.result == CheckResult::Passed
    }

    pub fn kind(&self) -> CheckKind {
        self.run.check.kind
    }

    /// Whether a file can bear on its result. Any file can, unless it is known to be another tool's.
    pub fn reaches(&self, path: &str) -> bool {
        let (parts, lints) = (Parts::of(path), self.kind() == CheckKind::Lint);
        let mut configured = runners::configured_by(parts.name()).peekable();
        let configures_linters = configured.peek().is_some() && configured.all(|runner| runner.kind == CheckKind::Lint);
        match self.suite.sources {
            _ if paths::is_prose(path) => false,
            _ if !lints && (paths::is_ci(path) || configures_linters) => false,
            None => true,
            Some(sources) if listed(sources, parts.extension()) => true,
            // A linter reads its language and its settings. Tests and builds also read templates, queries and data.
            Some(_) if lints => {
                !parts.is_source()
                    && (paths::is_code(path) || parts.name().starts_with('.') || parts.extension().is_empty())
            }
            Some(_) => !paths::is_standalone_source(path),
        }
    }
}

impl Seen<'_, '_> {
    /// "a.py changed after `pytest` passed".
    pub fn described(&self) -> String {
        let (paths, run) = (text::some_of(&self.paths), self.check.run.described());
        let disturbed = self.check.meanwhile.iter().any(|difference| self.paths.contains(&difference.path));
        let when = if disturbed { "during the run in which" } else { "after" };
        match self.changed {
            Changed::Nothing => run,
            Changed::Ignored => format!("only {paths}, which git ignores, changed {when} {run}"),
            Changed::Layout => format!("only layout or comments in {paths} changed {when} {run}"),
            Changed::Scratch => format!("only {paths}, which the session had made, was removed {when} {run}"),
            Changed::OutOfReach => format!("only {paths}, outside that check's reach, changed {when} {run}"),
            Changed::Logic => format!("{paths} changed {when} {run}"),
        }
    }

    /// Whether its result is as good as one on this code. A change of layout can mend what a linter found, and one
    /// that seemed out of reach may have been the very mend.
    pub fn still_applies(&self) -> bool {
        match self.changed {
            Changed::Nothing | Changed::Ignored => true,
            Changed::Layout => self.check.passed() || self.check.kind() == CheckKind::Tests,
            Changed::Scratch | Changed::OutOfReach => self.check.passed(),
            Changed::Logic => false,
        }
    }

    /// Whether a later pass among `others` may have been the same check, spelled differently.
    pub fn is_perhaps_superseded(&self, others: &[Seen]) -> bool {
        others.iter().any(|other| {
            other.check.passed()
                && other.check.run.call.end > self.check.run.call.end
                && other.check.suite.covers(&self.check.suite) >= Cover::Perhaps
        })
    }
}
