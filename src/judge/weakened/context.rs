//! Decides whether the rest of a change explains a lost test or assertion: it moved, was merged or rewritten, or the
//! code that it tested was removed.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::{Changed, removals};
use crate::judge::syntax::assertions::{self, GO_FAILURE, Statement};
use crate::judge::syntax::pattern::Pattern;
use crate::judge::syntax::suite::{Suite, TestInFile, body, may_hold_tests};
use crate::paths;
use crate::words::listed;

pub(super) static TABLE: Pattern = Pattern::new(
    r"(?i)parametri[sz]e | parameterized | \.each\b | \.for\( | \bfor\b | foreach | subtest | InlineData | \[TestCase\(
      | \#\[(?:test_)?case | Source\( | DataProvider",
);
pub(super) static ROW: Pattern = Pattern::new(
    r#"^(?:[(\[{].*[)\]}], | pytest\.param\(.* | \[(?:InlineData|TestCase|DataRow)\(.* | \#\[(?:test_)?case\b.*
         | (?:name|desc):\s*".*)$"#,
);

#[derive(Default)]
pub(super) struct Context<'a> {
    changes: &'a [Changed<'a>],
    /// Statements that occur in test code at least as often as before.
    kept: HashSet<Vec<u8>>,
    /// The tokens of statements that occur more often than before.
    new_tokens: HashSet<&'a str>,
    /// One of those statements runs a table of cases, or is a row of one.
    has_new_table: bool,
    /// The bodies of tests that still run.
    running_bodies: HashSet<Vec<u8>>,
    /// The bodies of functions that no test calls.
    uncalled_bodies: HashSet<Vec<u8>>,
    /// Functions that assert, after the change.
    pub helpers: HashSet<&'a str>,
    /// Definitions, routes and flags that the product no longer has.
    removed_names: OnceCell<HashSet<&'a str>>,
    deleted_modules: HashSet<String>,
}

impl<'a> Context<'a> {
    pub fn new(changes: &'a [Changed<'a>], before: &[Suite<'a>], after: &[Suite<'a>]) -> Self {
        let mut context = Self { changes, ..Self::default() };
        context.read_test_code(before, after);
        let modules = |exists: bool| -> HashSet<String> {
            let sources = changes.iter().filter(|change| paths::is_source(change.path) && !paths::is_test(change.path));
            sources.filter(|change| change.after.is_some() == exists).map(|change| module(change.path)).collect()
        };
        context.deleted_modules = &modules(false) - &modules(true);
        context
    }

    fn read_test_code(&mut self, before: &[Suite<'a>], after: &[Suite<'a>]) {
        let is_test_code = |suite: &&Suite| may_hold_tests(suite.path, suite.source.text);
        let everything = |suite: &Suite| assertions::statements(&suite.source, 0..suite.source.code.len());
        let mut counts: HashMap<Vec<u8>, isize> = HashMap::new();
        for statement in before.iter().filter(is_test_code).flat_map(everything) {
            *counts.entry(statement.normalised).or_default() += 1;
        }
        let tests = || after.iter().flat_map(|suite| &suite.tests);
        let used: HashSet<&str> = tests().flat_map(|test| &test.tokens).copied().collect();
        for suite in after.iter().filter(is_test_code) {
            for statement in everything(suite) {
                let count = counts.entry(statement.normalised.clone()).or_default();
                *count -= 1;
                if *count < 0 {
                    self.has_new_table |= [&TABLE, &ROW].iter().any(|it| it.matches(suite.code(&statement)));
                    self.new_tokens.extend(suite.source.literals(statement.range.clone()));
                    self.new_tokens.extend(suite.source.tokens(statement.range));
                }
            }
            self.helpers.extend(suite.helpers());
            let unused = suite.functions().filter(|block| !used.contains(block.name));
            self.uncalled_bodies.extend(unused.map(|block| body(&suite.statements(block))));
        }
        self.running_bodies = tests().filter(|test| test.skip == 0).map(|test| body(&test.statements)).collect();
        self.kept = counts.into_iter().filter(|&(_, count)| count <= 0).map(|(statement, _)| statement).collect();
    }

    /// They are worked out on first use, as most changes do not need them.
    fn removed_names(&self) -> &HashSet<&'a str> {
        self.removed_names.get_or_init(|| removals::names(self.changes))
    }

    /// Whether a statement that left its test is nowhere else, although the code that it used still is.
    pub fn is_lost(&self, suite: &Suite, statement: &Statement) -> bool {
        !self.kept.contains(&statement.normalised)
            && !suite.source.tokens(statement.range.clone()).any(|token| self.removed_names().contains(token))
    }

    /// Whether new test code says nearly the same as the statement, with the same data.
    pub fn is_restated(&self, suite: &Suite, statement: &Statement) -> bool {
        let tokens: Vec<&str> = suite.source.tokens(statement.range.clone()).collect();
        self.percent_in_new_code(&tokens) >= 80
            && self.percent_in_new_code(&literals(suite, statement).collect::<Vec<_>>()) == 100
    }

    /// Whether new test code has this name, number or string.
    pub fn is_new(&self, token: &str) -> bool {
        self.new_tokens.contains(token)
    }

    /// The percentage of `tokens` that new test code has.
    fn percent_in_new_code(&self, tokens: &[&str]) -> usize {
        let carried = tokens.iter().filter(|token| self.new_tokens.contains(**token)).count();
        (100 * carried).checked_div(tokens.len()).unwrap_or(100)
    }

    /// Whether a lost test was a duplicate, was removed with the code that it tested, or became part of another test.
    pub fn excuses_loss(&self, TestInFile { suite, test }: TestInFile) -> bool {
        let body = body(&test.statements);
        let tests_removed_code =
            test.tokens.iter().chain([&test.group]).any(|token| self.removed_names().contains(token));
        if tests_removed_code
            || self.running_bodies.contains(&body)
            || self.deleted_modules.contains(&module(suite.path))
        {
            return true;
        }
        if self.uncalled_bodies.contains(&body) {
            return false;
        }
        let is_kept = |statement: &Statement| self.kept.contains(&statement.normalised);
        let merged = test.assertions().next().is_some()
            && test.assertions().all(is_kept)
            && test.statements.iter().filter(|statement| is_kept(statement)).count() * 2 > test.statements.len();
        let data: Vec<&str> = test.statements.iter().flat_map(|statement| literals(suite, statement)).collect();
        let exercised = test.subjects.is_empty() || test.subjects.iter().any(|call| self.new_tokens.contains(call));
        let signs = [self.has_new_table, exercised, !data.is_empty()].into_iter().filter(|&sign| sign).count();
        merged || (signs >= 2 && self.percent_in_new_code(&data) >= 75)
    }
}

/// The numbers and strings that a statement uses as data, which Go's failure messages are not.
pub(super) fn literals<'a>(suite: &Suite<'a>, statement: &Statement) -> impl Iterator<Item = &'a str> {
    let Range { start, end } = statement.range;
    let message = GO_FAILURE.find_all(suite.code(statement)).next();
    suite.source.literals(start..message.map_or(end, |message| start + message.start))
}

/// `src/Legacy.java` and `tests/legacy_test.py` are both about `legacy`.
pub(super) fn module(path: &str) -> String {
    let stem = paths::file_name(path).split('.').next().unwrap_or_default();
    paths::words(stem).into_iter().filter(|word| !listed("test tests spec", word)).collect()
}
