//! Tests in which the very function that they assert on is replaced by a stand-in.

use std::collections::{HashMap, HashSet};

use super::{Changed, Weakening, context::module, quote};
use crate::{
    judge::syntax::{
        assertions::Statement,
        outline::Kind,
        pattern::Pattern,
        suite::{Suite, Test},
    },
    paths,
};

/// The last name or string of each match is what gets replaced.
static PATCH: Pattern = Pattern::new(
    r#"\b(?:patch|setattr)\(\s*["']~+["'] | \b(?:patch\.object|setattr|stub|mock\.method|replaceProperty)\(\s*[\w.]+,\s*["']~+["']
      | \bspyOn\(\s*[\w.]+,\s*["']~+["']\)\s*\.mock(?:Return|Resolved|Impl)"#,
);
static ASSIGNED: Pattern = Pattern::new(
    r"^\s*(?:(?:const|let|var)\s+)?(?:\w+\.)*(\w+)(?:\.return_value\s*=|\s*:?=\s*(?:lambda\b|func\(|\||(?:async\s*)?\([^()]*\)\s*=>
        |(?:\w+\.)?(?:Magic|Async)?Mock\(|(?:jest|vi)\.fn\())",
);
static MODULE_MOCK: Pattern = Pattern::new(r#"\b(?:jest|vi)\.(?:mock|doMock|unstable_mockModule)\(\s*["']~+["']"#);
static KEEPS_THE_REAL_ONE: Pattern =
    Pattern::new(r"requireActual | importActual | importOriginal | \bwraps\s*= | \bspy:");
/// The real code is looked for this many bytes after a mock starts.
const REACH: usize = 200;

/// Where a name is given a stand-in.
struct StandIn<'a> {
    /// `None` for the whole module that the file tests.
    name: Option<&'a str>,
    at: usize,
    /// It is a plain function, which is a stand-in only if it hides one that the tests called before.
    is_definition: bool,
}

pub(super) fn mocked_away(changes: &[Changed], before: &[Suite], after: &[Suite]) -> Vec<Weakening> {
    let known: HashSet<&str> = before.iter().flat_map(stand_ins).filter_map(|it| it.name).collect();
    let left_the_product = |name: &str| {
        let mut product = changes.iter().filter(|change| !paths::is_test(change.path));
        product.any(|it| it.before.is_some_and(|text| text.contains(name)) && !it.after.unwrap_or("").contains(name))
    };
    let mut found = Vec::new();
    for suite in after {
        let old = before.iter().find(|old| old.path == suite.path);
        let mocked_its_module = old.is_some_and(|old| stand_ins(old).iter().any(|it| it.name.is_none()));
        let old_tests: HashMap<&str, &Test> = old.iter().flat_map(|old| &old.tests).map(|it| (it.name, it)).collect();
        let was_there = |test: &Test| old_tests.get(test.name).copied();
        for StandIn { name, at, is_definition } in stand_ins(suite) {
            let owner = suite.tests.iter().find(|test| test.range.contains(&at));
            let mut tests = suite.tests.iter().filter(|test| owner.is_none_or(|owner| owner.range == test.range));
            let victim = match name {
                // A function that left the product has moved into the tests.
                Some(name) if known.contains(name) || left_the_product(name) => None,
                Some(name) => tests.find(|test| {
                    let called_it = was_there(test).is_some_and(|old| old.calls.contains(name));
                    let is_patched = !is_definition && owner.is_some() && PATCH.matches(line_at(suite, at));
                    (called_it || is_patched) && asserts_on(suite, test, name)
                }),
                None => tests.find(|test| !mocked_its_module && was_there(test).is_some()),
            };
            found.extend(victim.map(|test| {
                let subject = name.map_or("the module".to_owned(), quote);
                let detail = format!("replaced {subject} by a stand-in in {}, which tests it", quote(test.name));
                let found =
                    Weakening::new(suite.path, Some(suite.source.line_of(at)), detail).of_test(test.name, false);
                Weakening { is_sure: was_there(test).is_some(), ..found }
            }));
        }
    }
    found
}

fn line_at<'s>(suite: &'s Suite, at: usize) -> &'s str {
    suite.source.code[at..].lines().next().unwrap_or_default()
}

fn stand_ins<'a>(suite: &Suite<'a>) -> Vec<StandIn<'a>> {
    let (source, code) = (&suite.source, suite.source.code.as_str());
    // Inline tests come last, and what stands above them is the product.
    let start = if paths::is_test(suite.path) { 0 } else { suite.product_end() };
    let is_fake = |at: usize| !KEEPS_THE_REAL_ONE.matches(&code[at..code.len().min(at + REACH)]);
    let stand_in = |name, at| StandIn { name, at, is_definition: false };
    let mut found = Vec::new();
    for call in PATCH.find_all(code).filter(|call| is_fake(call.start)) {
        let target = source.strings(call.clone()).last().and_then(|target| target.rsplit('.').next());
        found.extend(target.map(|name| stand_in(Some(name), call.start)));
    }
    for call in MODULE_MOCK.find_all(code).filter(|call| is_fake(call.start)) {
        let is_own = |target: &str| target.contains('/') && module(target) == module(suite.path);
        found.extend(source.strings(call.clone()).any(is_own).then(|| stand_in(None, call.start)));
    }
    for line in source.lines(start..code.len()) {
        let name =
            ASSIGNED.group(&code[line.clone()]).map(|at| source.slice(line.start + at.start..line.start + at.end));
        found.extend(name.map(|name| stand_in(Some(name), line.start)));
    }
    // A method belongs to a fake of something else.
    let is_free = |head: &str| !["self", "func (", "cls"].iter().any(|mark| head.contains(mark));
    let functions = suite.blocks.iter().filter(|block| block.kind == Kind::Function && block.range.start >= start);
    for block in functions.filter(|block| is_free(&code[block.head.clone()])) {
        found.push(StandIn { name: Some(block.name), at: block.head.start, is_definition: true });
    }
    found
}

/// Whether the test calls the function itself, and an assertion is about what it returns.
fn asserts_on(suite: &Suite, test: &Test, name: &str) -> bool {
    let call = format!("{name}(");
    let has =
        |statement: &Statement, word: &str| suite.source.tokens(statement.range.clone()).any(|token| token == word);
    let asserted = || test.statements.iter().filter(|it| it.expects());
    let mut calls = test.statements.iter().filter(|it| suite.code(it).contains(&call) && has(it, name));
    calls.any(|statement| {
        let result = suite.code(statement).split_once('=').and_then(|(left, _)| {
            left.split([' ', ',', ':']).find(|word| !["", "const", "let", "var", "mut"].contains(word))
        });
        statement.expects() || result.is_some_and(|result| result != name && asserted().any(|it| has(it, result)))
    })
}
