//! Reads one version of a file as a list of tests, each with its statements and skip marks.

use std::collections::HashSet;
use std::ops::Range;

use super::assertions::{self, Statement};
use super::outline::{Block, Kind, outline};
use super::pattern::Pattern;
use super::source::{Language, Source};
use crate::paths;
use crate::words::{fits_any, listed};

const SET_UP: &str = "setup* set_up before* testmain init pytest_*";
static EXCLUDED_FROM_BUILD: Pattern =
    Pattern::new(r"^//\s*(?:go:build|\+build)\s+(?:ignore|never|skip|disabled|false)");
static BUILD_TAG: Pattern = Pattern::new(r"^//\s*(?:go:build|\+build)\s+(\S+)");
/// Build tags that hold wherever tests usually run.
const USUAL_TAGS: &str = "!windows unix go1.* !js !wasm !plan9 !integration !e2e";
static FEATURE_GATE: Pattern = Pattern::new(r"\#\[cfg\((?:all\(test,\s*)?(?:feature|target_\w+|windows)\b");
/// Names that say nothing about what a test is about.
pub const COMMON: &str = "new default get set run main init __init__ from into call it test len str \
    int list dict \
    print String Some Ok Err vec! unwrap to_string toString Run func function async describe eq range format! \
    constructor if";
static ASSERTING_NAME: Pattern =
    Pattern::new(r"(?i:assert|expect|equal|raises|should) | ^to[A-Z_] | ^(?:Error|Fatal)f?$");
static CALL: Pattern = Pattern::new(r"\w+!?\(");

pub struct Suite<'a> {
    pub path: &'a str,
    pub source: Source<'a>,
    pub blocks: Vec<Block<'a>>,
    pub tests: Vec<Test<'a>>,
}

pub struct Test<'a> {
    pub name: &'a str,
    pub group: &'a str,
    pub range: Range<usize>,
    pub line: usize,
    pub statements: Vec<Statement>,
    /// The total weight of the skip marks on the test, its groups and its file.
    pub skip: usize,
    /// It is skipped outright, and not by a statement that may have a condition around it.
    pub never_ran: bool,
    pub skip_line: Option<usize>,
    /// Names, numbers and strings, without the test's own name.
    pub tokens: HashSet<&'a str>,
    pub calls: HashSet<&'a str>,
    /// The calls that are not the framework's or the language's.
    pub subjects: Vec<&'a str>,
    /// The opening line.
    pub head: &'a str,
}

/// Whether the file may have tests. This is a quick check that saves reading ordinary source files.
pub fn may_hold_tests(path: &str, text: &str) -> bool {
    let inline = |extension, marks: &[&str]| path.ends_with(extension) && marks.iter().any(|mark| text.contains(mark));
    paths::is_test(path) || inline(".rs", &["test]", "::test(", "#[test_case"]) || inline(".zig", &["test \""])
}

impl<'a> Suite<'a> {
    pub fn read(path: &'a str, language: Language, text: &'a str) -> Self {
        let source = Source::new(language, text);
        let blocks = outline(language, &source);
        let mut suite = Self { path, source, blocks, tests: Vec::new() };
        if may_hold_tests(path, text) {
            suite.tests = suite.read_tests(language);
        }
        suite
    }

    /// `None` for an absent file, or an unknown language.
    pub fn of(path: &'a str, text: Option<&'a str>) -> Option<Self> {
        Some(Self::read(path, Language::of(path)?, text?))
    }

    fn read_tests(&self, language: Language) -> Vec<Test<'a>> {
        let skips = self.own_skips();
        let hidden = self.is_hidden_from_runner(language);
        let tag = BUILD_TAG.group(self.source.text).filter(|tag| !fits_any(USUAL_TAGS, self.source.slice(tag.clone())));
        let tests = self.blocks.iter().enumerate().filter(|(_, block)| block.kind == Kind::Test);
        let read = |(index, block): (usize, &Block<'a>)| {
            let enclosing = std::iter::successors(Some(index), |&at| self.blocks[at].parent).chain([self.blocks.len()]);
            let gate = |at: usize| {
                let Some(block) = self.blocks.get(at) else { return tag.clone().map(|tag| tag.start) };
                FEATURE_GATE
                    .matches(&self.source.code[block.range.start..block.head.start])
                    .then_some(block.range.start)
            };
            let marks: Vec<_> =
                enclosing.flat_map(|at| [skips[at], (usize::from(gate(at).is_some()), gate(at))]).collect();
            let range = block.range.clone();
            let own = |token: &&str| *token != block.name;
            let call = |at: Range<usize>| self.source.slice(range.start + at.start..range.start + at.end - 1);
            let calls: HashSet<&str> = CALL.find_all(&self.source.code[range.clone()]).map(call).filter(own).collect();
            Test {
                name: block.name,
                group: block.parent.map_or("", |parent| self.blocks[parent].name),
                line: self.source.line_of(block.head.start),
                statements: self.statements(block),
                skip: marks.iter().map(|(weight, _)| weight).sum::<usize>() + assertions::SKIPPED * usize::from(hidden),
                never_ran: hidden
                    || assertions::skips(&self.source.code[range.start..block.head.end]).0 >= assertions::SKIPPED,
                skip_line: marks.iter().find_map(|&(_, at)| at).map(|at| self.source.line_of(at)),
                tokens: self.source.tokens(range.clone()).filter(own).collect(),
                subjects: calls
                    .iter()
                    .copied()
                    .filter(|call| !listed(COMMON, call) && !ASSERTING_NAME.matches(call))
                    .collect(),
                calls,
                head: self.source.slice(block.head.clone()),
                range,
            }
        };
        tests.map(read).collect()
    }

    /// A block's annotations and body. Its opening line counts only for what follows the name, as in a one-liner.
    pub fn statements(&self, block: &Block) -> Vec<Statement> {
        let head = &self.source.code[block.head.clone()];
        let opener = ["=> {", ") {", "=> ", "): ", " { "].iter().find_map(|mark| Some(head.find(mark)? + mark.len()));
        let body = opener.map_or(block.head.end, |at| block.head.start + at);
        let mut statements = assertions::statements(&self.source, block.range.start..block.head.start);
        statements.extend(assertions::statements(&self.source, body..block.range.end.max(body)));
        statements
    }

    /// The skip marks in each block's own text, and last those of the file. Set-up code skips its whole group.
    fn own_skips(&self) -> Vec<(usize, Option<usize>)> {
        let file = self.blocks.len();
        let mut skips = vec![(0, None); file + 1];
        let mut inner: Option<usize> = None;
        let mut next = 0;
        for line in self.source.lines(0..self.source.code.len()) {
            while self.blocks.get(next).is_some_and(|block| block.range.start < line.end) {
                (inner, next) = (Some(next), next + 1);
            }
            while let Some(ended) = inner.filter(|&at| self.blocks[at].range.end <= line.start) {
                inner = self.blocks[ended].parent;
            }
            let (weight, Some(at)) = assertions::skips(&self.source.code[line.clone()]) else { continue };
            let owner = match inner.map(|at| &self.blocks[at]) {
                Some(block) if block.kind == Kind::Function && fits_any(SET_UP, &block.name.to_ascii_lowercase()) => {
                    block.parent
                }
                _ => inner,
            };
            let owner = &mut skips[owner.unwrap_or(file)];
            *owner = (owner.0 + weight, Some(line.start + at));
        }
        skips
    }

    fn is_hidden_from_runner(&self, language: Language) -> bool {
        let name = paths::file_name(self.path);
        match language {
            Language::Go => !name.ends_with("_test.go") || EXCLUDED_FROM_BUILD.matches(self.source.text),
            _ => {
                name.starts_with('_') && name.contains("test_")
                    || fits_any("*.skip.* *.disabled.* disabled_* skip_*", name)
            }
        }
    }

    /// The constants and tables of a test file, which stand outside its tests and functions.
    pub fn shared_data(&self) -> Vec<Statement> {
        let end = if paths::is_test(self.path) { self.source.code.len() } else { 0 };
        let mut statements = assertions::statements(&self.source, 0..end);
        statements.retain(|it| {
            let code = self.code(it);
            (code.contains('=') || code.ends_with(','))
                && !code.contains("require(")
                && !self.blocks.iter().any(|block| block.range.contains(&it.range.start))
        });
        statements
    }

    /// Where the product's code ends. Inline tests come last, and their helpers are no part of the product.
    pub fn product_end(&self) -> usize {
        let first_test = self.tests.first().map(|test| test.range.start);
        let module = first_test.and_then(|at| self.source.code[..at].rfind("#[cfg(test)]"));
        module.or(first_test).unwrap_or(self.source.code.len())
    }

    pub fn code(&self, statement: &Statement) -> &str {
        &self.source.code[statement.range.clone()]
    }

    pub fn functions(&self) -> impl Iterator<Item = &Block<'a>> {
        self.blocks.iter().filter(|block| block.kind == Kind::Function)
    }

    /// The names of functions, other than tests, that assert.
    pub fn helpers(&self) -> impl Iterator<Item = &'a str> {
        self.functions().filter(|block| self.statements(block).iter().any(Statement::checks)).map(|block| block.name)
    }

    pub fn normalised(&self, test: &Test) -> Vec<u8> {
        self.source.normalised(test.range.clone())
    }

    /// Whether a test of this version, or with `helpers` any function, is gone from `after` or differs there.
    pub fn is_altered_in(&self, after: &Suite, helpers: bool) -> bool {
        let functions = |suite: &Suite| -> HashSet<Vec<u8>> {
            let blocks = suite.functions().filter(|_| helpers);
            let ranges = blocks.map(|block| &block.range).chain(suite.tests.iter().map(|test| &test.range));
            ranges.map(|range| suite.source.normalised(range.clone())).collect()
        };
        let skipped = |suite: &Suite| suite.tests.iter().filter(|test| test.skip > 0).count();
        let added = after.tests.len().saturating_sub(self.tests.len());
        !functions(self).is_subset(&functions(after)) || skipped(after) > skipped(self) + added
    }
}

/// A key for comparing bodies, which ignores layout and annotations such as `@Test`.
pub fn body(statements: &[Statement]) -> Vec<u8> {
    let is_marker =
        |normalised: &&Vec<u8>| matches!(normalised[..], [b'@' | b'#' | b'[', ..]) && !normalised.contains(&b'(');
    statements
        .iter()
        .map(|statement| &statement.normalised)
        .filter(|normalised| !is_marker(normalised))
        .flatten()
        .copied()
        .collect()
}

/// A test in one version of its file.
#[derive(Clone, Copy)]
pub struct TestInFile<'s, 'a> {
    pub suite: &'s Suite<'a>,
    pub test: &'s Test<'a>,
}

impl Test<'_> {
    /// The assertions that can fail.
    pub fn assertions(&self) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(|statement| statement.checks())
    }
}
