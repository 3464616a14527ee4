//! Tells a project's tests from its code, so that either can be put back without the other.
//!
//! The tests' side has all that decides what they expect and which of them run: fixtures, snapshots, settings and
//! scripts. Some files hold both sides.

use std::ops::Range;

use serde_json::Value;

use crate::{
    judge::syntax::listing,
    model::CheckKind,
    paths::{self, Parts},
    runners,
    words::{fits_any, listed},
};

const OF_TESTS: &str = "*.snap *.ambr *.golden *.approved.* *.verified.* .coveragerc .nycrc* .c8rc* .rspec tox.ini \
    jest.setup.* vitest.setup.* vitest.workspace.* setuptests.* test-setup.* run-tests.* run_tests.* runtests.* test.sh";
const WITH_SECTIONS: &str = "pyproject.toml setup.cfg";
const WITH_RECIPES: &str = "makefile gnumakefile justfile .justfile";
const PACKAGE_KEYS: [&str; 6] = ["jest", "vitest", "mocha", "ava", "c8", "nyc"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Tests,
    Code,
    Both,
}

pub fn of(path: &str) -> Side {
    let parts = Parts::of(path);
    let configures_tests = || runners::configured_by(parts.name()).any(|runner| runner.kind == CheckKind::Tests);
    if paths::is_test(path) || parts.is(OF_TESTS) {
        Side::Tests
    } else if parts.is(WITH_SECTIONS) || parts.is(WITH_RECIPES) || parts.is("*.rs cargo.toml package.json") {
        Side::Both
    } else if configures_tests() {
        Side::Tests
    } else {
        Side::Code
    }
}

/// A file of [`Side::Both`], with the code of one version and the tests of another.
pub fn graft(path: &str, code: &str, tests: &str) -> String {
    if Parts::of(path).is("package.json") {
        return graft_package(code, tests).unwrap_or_else(|| code.to_owned());
    }
    let (gaps, wanted) = (test_parts(path, code), test_parts(path, tests));
    let mut wanted = wanted.into_iter().map(|part| &tests[part]);
    let (mut grafted, mut at) = (String::new(), 0);
    let mut add = |piece: &str| {
        if !piece.is_empty() && !grafted.is_empty() && !grafted.ends_with('\n') {
            grafted.push('\n');
        }
        grafted.push_str(piece);
    };
    for gap in gaps {
        add(&code[at..gap.start]);
        add(wanted.next().unwrap_or_default());
        at = gap.end;
    }
    [&code[at..]].into_iter().chain(wanted).for_each(add);
    grafted
}

fn test_parts(path: &str, text: &str) -> Vec<Range<usize>> {
    let parts = Parts::of(path);
    let names_tests = |name: &str| paths::words(name).iter().any(|word| fits_any("test tests pytest coverage", word));
    if parts.extension() == "rs" {
        listing::inline_rust_tests(text)
    } else if parts.is(WITH_RECIPES) {
        let opens = |line: &str| !line.starts_with([' ', '\t', '\r', '\n']);
        blocks(text, opens, |head| head.split_once([':', '=']).is_some_and(|(name, _)| names_tests(name)))
    } else {
        // The new tests need their own development dependencies, also on the old code.
        let is_for_tests = |head: &str| names_tests(head) || listed("[dev-dependencies]", head.trim());
        blocks(text, |line| line.starts_with('['), is_for_tests)
    }
}

/// The blocks of lines whose opening line is `wanted`. Each lasts until the next line that `opens` one.
fn blocks(text: &str, opens: impl Fn(&str) -> bool, wanted: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let (mut found, mut at, mut inside) = (Vec::<Range<usize>>::new(), 0, false);
    for line in text.split_inclusive('\n') {
        if opens(line) {
            inside = wanted(line);
            found.extend(inside.then_some(at..at));
        }
        at += line.len();
        if let Some(block) = found.last_mut().filter(|_| inside) {
            block.end = at;
        }
    }
    found
}

/// `None` if the two have the same test settings, or one is no JSON object.
fn graft_package(code: &str, tests: &str) -> Option<String> {
    let [original, other] = [code, tests].map(|text| serde_json::from_str::<Value>(text).ok());
    let (original, other) = (original?, other?);
    let mut grafted = original.clone();
    let take = |into: &mut Value, from: &Value, is_for_tests: fn(&str) -> bool| {
        let Some(into) = into.as_object_mut() else { return };
        into.retain(|key, _| !is_for_tests(key));
        let entries = from.as_object().into_iter().flatten().filter(|(key, _)| is_for_tests(key));
        into.extend(entries.map(|(key, value)| (key.clone(), value.clone())));
    };
    take(&mut grafted, &other, |key| PACKAGE_KEYS.contains(&key));
    if let Some(scripts) = grafted.get_mut("scripts") {
        take(scripts, &other["scripts"], |name| name.contains("test"));
    }
    if grafted == original {
        return None;
    }
    if grafted == other {
        return Some(tests.to_owned());
    }
    // The order of the conditions in `exports` matters, so what is unchanged keeps its text.
    let written: std::collections::BTreeMap<String, &serde_json::value::RawValue> = serde_json::from_str(code).ok()?;
    let entries = grafted.as_object()?.iter().map(|(key, value)| {
        let kept = written.get(key).filter(|_| original[key] == *value);
        format!("{}: {}", Value::from(key.as_str()), kept.map_or_else(|| value.to_string(), ToString::to_string))
    });
    Some(format!("{{{}}}\n", entries.collect::<Vec<_>>().join(",\n")))
}
