//! The inputs and answers that a project's tests spell out.

use std::{cell::LazyCell, collections::HashSet};

use crate::{
    judge::syntax::{assertions::Statement, suite::Suite},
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

impl Example {
    pub fn has(&self, literal: &str) -> bool {
        self.statements.iter().flatten().any(|own| own == literal)
    }

    /// Whether it has each of a text's [`pieces`], whole or within its strings.
    pub fn spells(&self, text: &str) -> bool {
        let own: HashSet<String> = self.statements.iter().flatten().flat_map(|literal| pieces(literal)).collect();
        pieces(text).all(|piece| own.contains(&piece))
    }
}

/// A test file's path and text, and whether it is from before the change.
type TestFile = (String, String, bool);
type Reader<'a> = Box<dyn FnOnce() -> Vec<Example> + 'a>;

/// They are read only once a change has something that looks like a special case.
pub struct Examples<'a>(LazyCell<Vec<Example>, Reader<'a>>);

impl<'a> Examples<'a> {
    pub fn new(files: impl FnOnce() -> Vec<TestFile> + 'a) -> Self {
        Self(LazyCell::new(Box::new(move || files().iter().flat_map(read).collect())))
    }

    /// The tests that call a function.
    pub(super) fn calling(&self, function: &str) -> impl Iterator<Item = &Example> {
        self.0.iter().filter(move |example| example.calls.contains(function))
    }

    /// A test that has all of these literals: anywhere if it calls the function, and otherwise in one statement.
    /// Old tests go first.
    pub(super) fn with(&self, function: Option<&str>, literals: &[&str]) -> Option<&Example> {
        let telling: Vec<&str> = literals.iter().copied().filter(|literal| is_telling(literal)).collect();
        let has_all = |statements: &[Vec<String>]| {
            telling.iter().all(|literal| statements.iter().flatten().any(|own| own == literal))
        };
        let shows = |it: &&Example| match function.is_some_and(|function| it.calls.contains(function)) {
            true => has_all(&it.statements),
            false => telling.len() > 1 && it.statements.chunks(1).any(has_all),
        };
        telling.first()?;
        self.0.iter().filter(shows).min_by_key(|example| !example.is_old)
    }
}

fn read((path, text, is_old): &TestFile) -> Vec<Example> {
    let Some(suite) = Suite::of(path, Some(text)) else { return Vec::new() };
    let example = |name: &str, calls, statements: &[Statement]| {
        let literals = |it: &Statement| suite.source.literals(it.range.clone()).map(str::to_owned).collect();
        Example { name: name.to_owned(), is_old: *is_old, calls, statements: statements.iter().map(literals).collect() }
    };
    let tests = suite.tests.iter();
    let tests =
        tests.map(|it| example(it.name, it.calls.iter().map(|&call| call.to_owned()).collect(), &it.statements));
    tests.chain([example(paths::file_name(path), HashSet::new(), &suite.shared_data())]).collect()
}

/// The words and numbers of a literal, without capitals and leading zeros.
pub(super) fn pieces(literal: &str) -> impl Iterator<Item = String> {
    let pieces = literal.split(|c: char| !c.is_alphanumeric()).map(|piece| piece.trim_start_matches('0'));
    pieces.filter(|piece| !piece.is_empty()).map(str::to_lowercase)
}

/// Whether finding the literal in two places can mean something.
pub(super) fn is_telling(literal: &str) -> bool {
    literal.contains(char::is_alphanumeric) && !listed(EDGES, literal)
}
