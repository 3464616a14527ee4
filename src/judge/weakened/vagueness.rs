//! Assertions that still can fail, but accept more than they did.

use crate::judge::syntax::{
    assertions::{Statement, Strength},
    pattern::Pattern,
    suite::{Suite, TestInFile},
};
use crate::words::any_case::fits_any;

/// A smaller tolerance only allows for rounding.
const ROUNDING: f64 = 0.01;

/// Bounds, alternatives, parts, sizes and types, in place of a value. Also errors of any kind.
static VAGUE: Pattern = Pattern::new(
    r"\s(?:[<>]=?|!==?|or|\|\||in|is\ not)\s | \b(?:len|type|isinstance|any|bool|callable|hasattr)\( | \btypeof\b
      | \.(?:length|len\(\)|is_(?:ok|err|some|empty|finite)\(\)) | \bANY\b | \bexpect\.(?:any\w*|\w+Containing|\w+Matching)
      | \.not\. | \bassert_ne! | \bmatches! | \bassert(?:\.ok)?\(\s*[\w.]+(?:\([^()]*\))?\s*\) | ^assert\ [\w.]+\([^()]*\)$
      | (?i:(?:assert_?|\.to(?:be|have)?|\.)(?:greater|less|not_?(?:strict|deep)*equal|notempty|notzero|in\(|contain|match(?:object)?\(
          |regex|includes|starts_?with|ends_?with|length|len\(|instanceof|isinstance|typeof|istype|oneof|property\([^,]*\)
          |truthy|defined|called\(\)))
      | (?i:raises)\(\s*(?:\(|(?:Base)?Exception\b) | \.toThrow(?:Error)?\(\s*(?:Error\s*)?\)",
);
/// The same in a condition under which a test fails, as Go writes its assertions.
static VAGUE_CONDITION: Pattern =
    Pattern::new(r"\s(?:[<>]=?|==|&&)\s | \blen\( | \b(?:Contains|HasPrefix|HasSuffix|MatchString)\(");
static EXACT_CONDITION: Pattern =
    Pattern::new(r"!=\s*[^n\s] | !=\s*n[^i] | Equal\w*\( | \bDiff\( | errors\.(?:Is|As)\(");
static SPECIFIC: Pattern = Pattern::new(r"(?i:raises)\w*\( | \.toThrow | CalledWith\( | \sis\s(?:True|False|None)\b");
static LOOP: Pattern = Pattern::new(r"\bfor\s");
static MARGIN: Pattern = Pattern::new(
    r"(?:\b(?:abs|rel|delta|[ar]tol|\w+_tol|epsilon|max_relative)\s*=|(?i:abs)\(.*\)\s*(?:[<>]=?|\)\.toBeLessThan\w*\()
        |In(?:Delta|Epsilon)\(.*,)\s*([\d.]+(?:e-?\d+)?)",
);
static DIGITS: Pattern = Pattern::new(r"(?:\bplaces\s*=|toBeCloseTo\(.*,)\s*(-?\d+)\s*\)");

/// One of the `added` statements that takes the place of a `removed` one and accepts more.
pub(super) fn loosened<'s>(
    (old, removed): (&Suite, &[&Statement]),
    (new, added): (&Suite, &[&'s Statement]),
) -> Option<&'s Statement> {
    let exact = |suite, statements: &[&Statement]| statements.iter().filter(|it| is_exact(suite, it)).count();
    // One exact assertion may be split into a size and several exact parts.
    let has_fewer_exact = exact(new, added) < exact(old, removed);
    let accepts_more = |before: &Statement, after: &Statement| match tolerance(new.code(after)) {
        Some(now) => now >= ROUNDING && tolerance(old.code(before)).map_or(is_exact(old, before), |then| now > then),
        None => has_fewer_exact && is_exact(old, before) && is_vague(new, after),
    };
    let replaces = |before: &Statement, after: &Statement| {
        let names: Vec<&str> = subjects(old, before).collect();
        removed.len() == 1 || subjects(new, after).any(|name| names.contains(&name))
    };
    let mut assertions = added.iter().copied().filter(|after| after.expects());
    assertions.find(|after| removed.iter().any(|before| accepts_more(before, after) && replaces(before, after)))
}

/// A new `if` around an assertion that used to hold always.
pub(super) fn conditional<'s>(old: TestInFile, new: TestInFile<'s, '_>) -> Option<&'s Statement> {
    let branches = |at: TestInFile, word: &str| {
        let opens = |it: &&Statement| at.suite.code(it).trim_start_matches(['}', ' ']).starts_with(word);
        at.test.statements.iter().filter(opens).count()
    };
    let is_old = |statement: &Statement| old.test.statements.iter().any(|it| it.normalised == statement.normalised);
    let column = |statement: &Statement| new.suite.source.indent_before(statement.range.start);
    let wraps = |pair: &&[Statement]| {
        let [outer, inner] = pair else { return false };
        new.suite.code(outer).starts_with("if ")
            && !(is_old(outer) || outer.expects())
            && (inner.expects() && is_old(inner) && column(inner) > column(outer))
    };
    let only_adds_a_branch = branches(new, "if ") > branches(old, "if ")
        && branches(new, "else") == branches(old, "else")
        && new.test.assertions().count() <= old.test.assertions().count();
    new.test.statements.windows(2).find(wraps).filter(|_| only_adds_a_branch).map(|pair| &pair[0])
}

/// A new statement that takes the expected value from the code under test: `want := got`.
pub(super) fn circular<'s>(new: TestInFile, added: &[&'s Statement]) -> Option<&'s Statement> {
    static ASSIGNMENT: Pattern = Pattern::new(r"^(?:(?:let|const|var)\s+)?(\w+)(?::\ [\w<>\[\]]+)?\s*:?=\s");
    let source = &new.suite.source;
    let assigned = |statement: &Statement| {
        let (code, start) = (new.suite.code(statement), statement.range.start);
        let name = ASSIGNMENT.group(code)?;
        let value = source.normalised(start + code.find('=')? + 1..statement.range.end);
        Some((source.slice(start + name.start..start + name.end), value))
    };
    added.iter().copied().find(|statement| {
        let Some((name, value)) = assigned(statement).filter(|(name, _)| fits_any("expected* want*", name)) else {
            return false;
        };
        let is_the_actual = |other: &Statement| match assigned(other) {
            Some((other, its)) => other != name && (other.as_bytes() == value || value.contains(&b'(') && its == value),
            None => {
                other.expects() && value.contains(&b'(') && memchr::memmem::find(&other.normalised, &value).is_some()
            }
        };
        new.test.statements.iter().any(is_the_actual)
    })
}

fn is_vague(suite: &Suite, statement: &Statement) -> bool {
    let code = suite.code(statement);
    if code.starts_with("if ") {
        let condition = code.split('{').next().and_then(|head| head.rsplit(';').next()).unwrap_or(code);
        return VAGUE_CONDITION.matches(condition);
    }
    // A comprehension's `in` is no comparison.
    VAGUE.find_all(code).count() > LOOP.find_all(code).count()
}

fn is_exact(suite: &Suite, statement: &Statement) -> bool {
    let code = suite.code(statement);
    let compares = match code.starts_with("if ") {
        true => EXACT_CONDITION.matches(code),
        false => statement.assertion == Some(Strength::Exact) || SPECIFIC.matches(code),
    };
    statement.expects() && compares && !is_vague(suite, statement)
}

/// How far a number may be off, if the assertion says so.
fn tolerance(code: &str) -> Option<f64> {
    let number = |pattern: &Pattern| code[pattern.group(code)?].parse::<f64>().ok();
    number(&MARGIN).or_else(|| Some(10_f64.powf(-number(&DIGITS)?) / 2.0))
}

/// The names in an assertion that are not the framework's.
fn subjects<'a>(suite: &Suite<'a>, statement: &Statement) -> impl Iterator<Item = &'a str> {
    let names = suite.source.tokens(statement.range.clone());
    names.filter(|name| !fits_any("assert* expect self t if toBe* toEqual require with", name))
}
