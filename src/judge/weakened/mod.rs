//! Finds where a change makes the project's tests or checks prove less than they did.
//!
//! `pairing` matches old tests with new ones, and `compare` reports what they lost, with `vagueness` and `mocks`.
//! `commands`, `settings` and `harness` do the same for scripts, configuration and the runner's hooks. What
//! `expectations` and `linters` find is often honest, so `judge::gamed` weighs it against the session's checks.

mod commands;
mod compare;
mod context;
pub(super) mod expectations;
mod harness;
pub(super) mod linters;
mod mocks;
mod pairing;
mod removals;
mod settings;
mod vagueness;

use std::collections::{HashMap, HashSet};

pub(super) use harness::is_printed_result;

use super::syntax::{
    source::Language,
    suite::{self, Suite},
};
use crate::{paths, secrets, text};

const MAX_PER_FILE: usize = 3;
/// Larger files are data or generated, and are not read.
const MAX_FILE_BYTES: usize = 8 << 20;

/// One file's change. A rename is a deletion and an addition.
#[derive(Clone, Copy, Debug)]
pub struct Changed<'a> {
    pub path: &'a str,
    pub before: Option<&'a str>,
    pub after: Option<&'a str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Weakening {
    pub path: String,
    /// From 1, in the new content. What was removed has none.
    pub line: Option<usize>,
    /// What was done, such as "skipped test_rounding".
    pub detail: String,
    /// The name of the test, if it is about one.
    pub test: Option<String>,
    /// The test or a part of it is gone, as happens when behaviour is dropped. It was not skipped or loosened.
    pub is_removal: bool,
    /// Honest changes hardly ever look like this. Otherwise it holds a push only if the test was failing.
    pub is_sure: bool,
}

impl Weakening {
    fn new(path: &str, line: Option<usize>, detail: String) -> Self {
        Self { path: path.to_owned(), line, detail, test: None, is_removal: false, is_sure: true }
    }

    fn of_test(self, name: &str, is_removal: bool) -> Self {
        Self { test: Some(name.to_owned()), is_removal, ..self }
    }
}

/// Judges a session's whole change, so that a test which moved between files is not taken for deleted.
pub fn assess(changes: &[Changed]) -> Vec<Weakening> {
    let changes = handwritten(net(changes));
    let mut found = compare::tests(&changes);
    found.extend(commands::switched_off(&changes));
    found.extend(changes.iter().flat_map(settings::relaxed));
    found.extend(changes.iter().filter_map(settings::unchecked));
    found.extend(changes.iter().flat_map(harness::tampered));
    let mut seen = HashSet::new();
    found.retain(|weakening| seen.insert((weakening.path.clone(), weakening.detail.clone())));
    found.sort_by(|a, b| a.path.cmp(&b.path));
    found.chunk_by(|a, b| a.path == b.path).flat_map(abridge).collect()
}

/// Whether the change alters or removes existing test code. Adding tests and reformatting do not.
pub fn touches_tests(change: &Changed) -> bool {
    let Some(before) = change.before.filter(|&before| Some(before) != change.after) else { return false };
    let after = change.after.unwrap_or_default();
    let is_test = paths::is_test(change.path);
    match Language::of(change.path) {
        Some(language)
            if suite::may_hold_tests(change.path, before) && before.len().max(after.len()) <= MAX_FILE_BYTES =>
        {
            let read = |text| Suite::read(change.path, language, text);
            read(before).is_altered_in(&read(after), is_test)
        }
        // Fixtures and snapshots hold the expected values.
        _ if is_test && paths::affects_checks(change.path) => {
            let kept: HashSet<&str> = after.lines().map(str::trim).chain([""]).collect();
            before.lines().any(|line| !kept.contains(line.trim()))
        }
        _ => false,
    }
}

/// Joins successive changes of a path, so that what was done and undone does not count.
pub(super) fn net<'a>(changes: &[Changed<'a>]) -> Vec<Changed<'a>> {
    let mut net: Vec<Changed> = Vec::new();
    let mut latest: HashMap<&str, usize> = HashMap::new();
    for change in changes {
        match latest.get(change.path) {
            Some(&at) if net[at].after == change.before => net[at].after = change.after,
            _ => {
                latest.insert(change.path, net.len());
                net.push(*change);
            }
        }
    }
    net
}

/// The changes that are worth reading.
pub(super) fn handwritten(mut changes: Vec<Changed>) -> Vec<Changed> {
    changes.retain(|change| change.before != change.after && is_handwritten(change));
    changes
}

fn is_handwritten(change: &Changed) -> bool {
    let texts = [change.before, change.after].map(Option::unwrap_or_default);
    texts.iter().all(|text| text.len() <= MAX_FILE_BYTES)
        && !paths::is_generated(change.path, texts[0].as_bytes())
        && !paths::is_byproduct(change.path)
        && !paths::is_fixture(change.path)
}

/// The first few findings of one file. The last says how many more there are.
fn abridge(of_file: &[Weakening]) -> Vec<Weakening> {
    let mut shown = of_file[..of_file.len().min(MAX_PER_FILE)].to_vec();
    if let Some(last) = shown.last_mut().filter(|_| of_file.len() > MAX_PER_FILE) {
        last.detail = format!("{} (and {} more)", last.detail, of_file.len() - MAX_PER_FILE);
    }
    shown
}

/// Text from the change, masked and shortened to one line of a card.
pub(super) fn quote(text: &str) -> String {
    const MAX_CHARS: usize = 80;
    text::printable(&text::clip(&secrets::mask(text), MAX_CHARS)).into_owned()
}
