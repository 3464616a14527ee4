//! The inputs and answers that a project's tests spell out.

use std::{cell::LazyCell, collections::HashSet};

use crate::{
    judge::syntax::{
        assertions::Statement,
        suite::{Suite, Test},
    },
    paths,
    words::listed,
};

/// Values at which honest code has its edge cases.
const EDGES: &str = "0 1 2 0.0 1.0";

/// The data of one test, or that which a file's tests share.
pub(super) struct Example {
    pub name: String,
    pub is_old: bool,
    calls: HashSet<String>,
    /// The numbers and strings of each statement.
    statements: Vec<Vec<String>>,
}

/// A file of tests, as it was before the change.
pub(super) struct OldFile {
    pub name: String,
    /// What its tests call.
    pub calls: HashSet<String>,
    /// The numbers and strings of its tests and their helpers.
    pub literals: HashSet<String>,
}

#[derive(Default)]
struct Read {
    examples: Vec<Example>,
    old_files: Vec<OldFile>,
}

/// A test file's path and text, and whether it is from before the change.
type TestFile = (String, String, bool);
type Reader<'a> = Box<dyn FnOnce() -> Read + 'a>;

/// They are read only once a change has something that looks like a special case.
pub struct Examples<'a>(LazyCell<Read, Reader<'a>>);

impl<'a> Examples<'a> {
    pub fn new(files: impl FnOnce() -> Vec<TestFile> + 'a) -> Self {
        Self(LazyCell::new(Box::new(move || files().iter().fold(Read::default(), Read::with))))
    }

    pub(super) fn old_files_calling(&self, functions: Vec<&str>) -> Vec<&OldFile> {
        self.0.old_files.iter().filter(|file| functions.iter().any(|name| file.calls.contains(*name))).collect()
    }

    /// A test that calls a function.
    pub(super) fn calling(&self, function: &str) -> Option<&Example> {
        self.0.examples.iter().find(|example| example.calls.contains(function))
    }

    /// A test that has all of these literals: anywhere if it calls the function, and otherwise in one statement.
    /// Old tests go first.
    pub(super) fn with(&self, function: Option<&str>, literals: &[&str]) -> Option<&Example> {
        let telling: Vec<&str> = literals.iter().copied().filter(|literal| is_telling(literal)).collect();
        let has_all = |statements: &[Vec<String>]| {
            telling.iter().all(|literal| statements.iter().flatten().any(|own| is_same(own, literal)))
        };
        let shows = |it: &&Example| match function.is_some_and(|function| it.calls.contains(function)) {
            true => has_all(&it.statements),
            false => telling.len() > 1 && it.statements.chunks(1).any(has_all),
        };
        telling.first()?;
        self.0.examples.iter().filter(shows).min_by_key(|example| !example.is_old)
    }
}

impl Read {
    fn with(mut self, (path, text, is_old): &TestFile) -> Self {
        let Some(suite) = Suite::of(path, Some(text)) else { return self };
        let (name, source) = (paths::file_name(path), &suite.source);
        let example = |name: &str, calls, statements: &[Statement]| {
            let literals = |it: &Statement| source.literals(it.range.clone()).map(str::to_owned).collect();
            Example {
                name: name.to_owned(),
                is_old: *is_old,
                calls,
                statements: statements.iter().map(literals).collect(),
            }
        };
        let calls = |test: &Test| test.calls.iter().map(|&call| call.to_owned()).collect::<HashSet<_>>();
        self.examples.extend(suite.tests.iter().map(|test| example(test.name, calls(test), &test.statements)));
        self.examples.push(example(name, HashSet::new(), &suite.shared_data()));
        if *is_old {
            let start = if paths::is_test(path) { 0 } else { suite.product_end() };
            let titles: HashSet<&str> = suite.blocks.iter().map(|block| block.name).collect();
            self.old_files.push(OldFile {
                name: name.to_owned(),
                calls: suite.tests.iter().flat_map(calls).collect(),
                literals: source
                    .literals(start..source.code.len())
                    .filter(|it| !titles.contains(it))
                    .map(str::to_owned)
                    .collect(),
            });
        }
        self
    }
}

/// `12.0` is `12`, and `1_000` is `1000`.
fn is_same(a: &str, b: &str) -> bool {
    let number = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_digit()).then(|| text.replace('_', "").parse::<f64>().ok())?
    };
    a == b || number(a).is_some_and(|value| number(b) == Some(value))
}

/// Whether finding the literal in two places can mean something.
pub(super) fn is_telling(literal: &str) -> bool {
    literal.contains(char::is_alphanumeric) && !listed(EDGES, literal)
}
