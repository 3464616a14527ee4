//! Existing tests and snapshots that expect something else than before. Whether that is right, the diff cannot tell.

use std::collections::HashSet;

use super::{
    Changed,
    compare::{all_tests, only_in, suites},
    context::{Context, literals},
    pairing::pair,
    quote, touches_tests,
};
use crate::{
    judge::syntax::{
        assertions::Statement,
        pattern::Pattern,
        suite::{Suite, TestInFile},
    },
    paths,
    words::{any_case, fits_any},
};

const DOCSTRING: &str = r#"""""#;
const SNAPSHOTS: &str = "*.snap *.ambr *.golden *.approved.* *expected*";
/// Words that are values, or that turn an assertion round.
const VERDICTS: &str = "true false none nil null undefined not some ok err is_ok is_err is_some is_none raises toThrow \
    toBeNull toBeUndefined toBeTruthy toBeFalsy assertTrue assertFalse assertRaises assertIsNone rejects";

/// A row of a table of cases, or a value that is named as the expected one.
static EXPECTED: Pattern =
    Pattern::new(r"(?i)^[(\[{].*[)\]}],$ | \b(?:want|expected)\w*\s*[:=] | parametrize | \.each\b");

pub struct Expectation {
    pub path: String,
    pub line: Option<usize>,
    /// `None` for a snapshot, or for data that several tests share.
    pub test: Option<String>,
    pub detail: String,
    /// The numbers and strings that it has gained.
    pub values: Vec<String>,
    /// An assertion itself changed, and not only what the test sets up.
    pub is_asserted: bool,
    /// A number or a string is gone, and not only a word such as `Some` that follows from a type.
    pub is_data: bool,
}

pub fn changed(changes: &[Changed]) -> Vec<Expectation> {
    let changes = super::net(changes);
    let mut found: Vec<Expectation> = changes.iter().filter_map(snapshot).collect();
    let changes = super::handwritten(changes);
    let (before, after) = suites(&changes);
    let context = Context::new(&changes, &before, &after);
    let (old, new) = (all_tests(&before), all_tests(&after));
    for (&old, successor) in old.iter().zip(pair(&old, &new)) {
        found.extend(successor.and_then(|at| of_test(&context, old, new[at])));
    }
    for old in before.iter().filter(|old| !old.tests.is_empty()) {
        let Some(new) = after.iter().find(|new| new.path == old.path) else { continue };
        let [removed, added] = [old, new].map(Suite::shared_data);
        let differing = |own: &[Statement], other: &[Statement]| -> Vec<usize> {
            let known: HashSet<&[u8]> = other.iter().map(|it| it.normalised.as_slice()).collect();
            (0..own.len()).filter(|&at| !known.contains(own[at].normalised.as_slice())).collect()
        };
        let (gone, come) = (differing(&removed, &added), differing(&added, &removed));
        let gone: Vec<&Statement> = gone.into_iter().map(|at| &removed[at]).collect();
        let come: Vec<&Statement> = come.into_iter().map(|at| &added[at]).collect();
        found.extend(difference(&context, None, (old, gone), (new, come)));
    }
    found
}

fn snapshot(change: &Changed) -> Option<Expectation> {
    let name = paths::file_name(change.path);
    let is_snapshot = paths::is_fixture(change.path) || paths::is_test(change.path) && fits_any(SNAPSHOTS, name);
    (is_snapshot && !paths::is_source(change.path) && touches_tests(change)).then(|| Expectation {
        path: change.path.to_owned(),
        line: None,
        test: None,
        detail: format!("{} what tests compare with", if change.after.is_some() { "rewrote" } else { "deleted" }),
        values: Vec::new(),
        is_asserted: true,
        is_data: true,
    })
}

fn of_test(context: &Context, old: TestInFile, new: TestInFile) -> Option<Expectation> {
    let (removed, added) = (only_in(old.test, new.test), only_in(new.test, old.test));
    difference(context, Some(old.test.name), (old.suite, removed), (new.suite, added))
}

/// The first `removed` statement with a value that the `added` ones lack, beside the one most like it.
fn difference(
    context: &Context,
    test: Option<&str>,
    (old, mut removed): (&Suite, Vec<&Statement>),
    (new, mut added): (&Suite, Vec<&Statement>),
) -> Option<Expectation> {
    for (suite, statements) in [(old, &mut removed), (new, &mut added)] {
        statements.retain(|it| !suite.code(it).starts_with(DOCSTRING));
    }
    let had: HashSet<&str> = removed.iter().flat_map(|it| values(old, it)).collect();
    let has: HashSet<&str> = added.iter().flat_map(|it| values(new, it)).collect();
    let is_turned = |before: &Statement| before.expects() && has.contains("not") && !had.contains("not");
    let differs = |before: &Statement| is_turned(before) || values(old, before).any(|value| !has.contains(value));
    // Values that became named constants, or rows of a table, are still expected.
    let has_moved = |it: &Statement| {
        let mut lost = values(old, it).filter(|value| !has.contains(value)).peekable();
        lost.peek().is_some() && lost.all(|value| context.is_new(value)) && has.is_subset(&had)
    };
    let is_lost =
        |it: &&&Statement| differs(it) && context.is_lost(old, it) && !context.is_restated(old, it) && !has_moved(it);
    let is_asserted = |it: &Statement| it.expects() || EXPECTED.matches(old.code(it));
    let before = removed.iter().filter(is_lost).min_by_key(|it| !is_asserted(it))?;
    let words: HashSet<&str> = old.source.tokens(before.range.clone()).collect();
    let shared = |it: &&&Statement| new.source.tokens(it.range.clone()).filter(|word| words.contains(word)).count();
    let after = added.iter().rev().max_by_key(shared)?;
    let shown = |suite: &Suite, it: &Statement| {
        quote(&suite.source.slice(it.range.clone()).split_whitespace().collect::<Vec<_>>().join(" "))
    };
    let subject = test.map_or("the tests' data".to_owned(), quote);
    Some(Expectation {
        path: new.path.to_owned(),
        line: Some(new.source.line_of(after.range.start)),
        test: test.map(str::to_owned),
        detail: format!("changed {subject} from `{}` to `{}`", shown(old, before), shown(new, after)),
        values: literals(new, after).filter(|value| !had.contains(value)).map(str::to_owned).collect(),
        is_asserted: is_asserted(before),
        is_data: literals(old, before).any(|value| !has.contains(value)),
    })
}

fn values<'a>(suite: &Suite<'a>, statement: &Statement) -> impl Iterator<Item = &'a str> {
    let is_verdict =
        |word: &&str| any_case::listed(VERDICTS, word) || word.len() > 5 && fits_any("*Error *Exception", word);
    literals(suite, statement).chain(suite.source.tokens(statement.range.clone()).filter(is_verdict))
}
