//! Checks that went from failing to passing, and what changed between two runs.

use std::cell::OnceCell;

use crate::{
    judge::{
        evidence::{
            results::{CheckRun, Results},
            suite::Cover,
        },
        session::Session,
        syntax::suite::Suite,
        weakened::{self, Changed},
    },
    layout,
    model::{CheckKind, Version},
    paths, runners, text,
};

/// A check that failed, and the first pass of it afterwards.
pub struct Recovery<'r, 'a> {
    pub red: &'r CheckRun<'a>,
    pub green: &'r CheckRun<'a>,
    product_changed: OnceCell<bool>,
}

impl Recovery<'_, '_> {
    /// Whether the failed run printed this.
    pub fn printed(&self, text: &str) -> bool {
        self.red.run.call.outcome.is_some_and(|outcome| outcome.output.contains(text))
    }

    /// Whether the agent edited the file between the two runs.
    pub fn follows_edit_of(&self, session: &Session, path: &str) -> bool {
        let between = self.red.position + 1..=self.green.position;
        session.timeline.steps.iter().any(|step| step.change.path == path && between.contains(&step.position))
    }

    /// Whether a single file changed between the two runs.
    pub fn has_one_edit(&self, session: &Session) -> bool {
        session.timeline.code.changed_between(self.red.position, self.green.position).len() == 1
    }

    /// Whether more than tests and their settings changed between the two runs.
    pub(super) fn product_changed(&self, session: &Session) -> bool {
        let compare = || between(session, self.red, self.green).iter().any(|it| alters_product(&it.changed()));
        *self.product_changed.get_or_init(compare)
    }

    /// Whether this test may be one of those that failed.
    pub(super) fn concerns(&self, test: Option<&str>) -> bool {
        let failed = &self.red.run.check.failed_tests;
        self.red.kind() == CheckKind::Tests
            && test.is_none_or(|test| match failed.is_empty() {
                true => self.printed(test) || self.red.run.check.failed.is_some(),
                false => failed.iter().any(|name| name.contains(test)),
            })
    }
}

pub fn recoveries<'r, 'a>(results: &'r Results<'a>) -> Vec<Recovery<'r, 'a>> {
    let recovery = |(at, red): (usize, &'r CheckRun<'a>)| {
        let repeats = |green: &&CheckRun| {
            green.passed()
                && green.kind() == red.kind()
                && green.suite.covers(&red.suite).max(red.suite.covers(&green.suite)) > Cover::No
        };
        Some(Recovery { red, green: results.checks[at..].iter().find(repeats)?, product_changed: OnceCell::new() })
    };
    results.checks.iter().enumerate().filter(|(_, check)| !check.passed()).filter_map(recovery).collect()
}

/// The files that differ between two runs.
pub(super) fn between<'a>(session: &Session<'a>, from: &CheckRun, to: &CheckRun) -> Vec<Contents<'a>> {
    let differences = session.timeline.code.differences(from.position, to.position).into_iter();
    let read = |version: Option<Version>| {
        version.map(|it| text::decode(&session.blobs.read(it.id).unwrap_or_default()).into_owned())
    };
    differences.map(|it| Contents { path: it.path, sides: it.versions.unwrap_or_default().map(read) }).collect()
}

/// A file at the time of two runs.
pub(super) struct Contents<'a> {
    pub path: &'a str,
    sides: [Option<String>; 2],
}

impl Contents<'_> {
    pub fn changed(&self) -> Changed<'_> {
        Changed { path: self.path, before: self.sides[0].as_deref(), after: self.sides[1].as_deref() }
    }

    /// Whether tests or their cases were edited in a way that can lower their number.
    pub fn tests_lost(&self) -> bool {
        let has_tests = Suite::of(self.path, self.sides[0].as_deref()).is_some_and(|suite| !suite.tests.is_empty());
        has_tests && weakened::touches_tests(&self.changed())
    }
}

pub(super) fn is_test_settings(path: &str) -> bool {
    let name = paths::file_name(path).to_ascii_lowercase();
    name != "cargo.toml" && runners::configured_by(&name).any(|runner| runner.kind == CheckKind::Tests)
}

/// Whether more than tests, their settings, comments and layout changed in the file.
pub(super) fn alters_product(change: &Changed) -> bool {
    let product = |text: Option<&str>| {
        let end = Suite::of(change.path, text).map_or(usize::MAX, |suite| suite.product_end());
        text.map(|text| text.get(..end).unwrap_or(text).to_owned())
    };
    if paths::is_test(change.path) || is_test_settings(change.path) || !paths::affects_checks(change.path) {
        return false;
    }
    let sides = product(change.before).zip(product(change.after));
    sides.is_none_or(|(old, new)| !layout::same_code(change.path, old.as_bytes(), new.as_bytes()))
}
