//! The tests in a file, as the experiments need them: by name, and apart from the code around them.

use std::ops::Range;

use super::{
    assertions::Strength,
    pattern::Pattern,
    source::{Language, Source, nesting},
    suite::Suite,
};

/// One test in one version of a file.
pub struct Listed {
    pub name: String,
    pub line: usize,
    /// Its assertions as written, and then its other statements.
    pub statements: Vec<String>,
    /// How many of its assertions can fail, and how many of those compare exactly.
    pub checks: (usize, usize),
    pub is_skipped: bool,
    /// Its numbers and strings.
    pub values: Vec<String>,
}

pub fn tests(path: &str, text: &str) -> Vec<Listed> {
    let Some(suite) = Suite::of(path, Some(text)) else { return Vec::new() };
    let listed = suite.tests.iter().map(|test| {
        let mut statements: Vec<_> = test.statements.iter().collect();
        statements.sort_by_key(|statement| statement.assertion.is_none());
        let checks = statements.iter().filter(|statement| statement.checks());
        Listed {
            name: test.name.to_owned(),
            line: test.line,
            checks: (checks.clone().count(), checks.filter(|it| it.assertion == Some(Strength::Exact)).count()),
            statements: statements.iter().map(|it| suite.source.slice(it.range.clone()).to_owned()).collect(),
            is_skipped: test.skip > 0,
            values: suite.source.literals(test.range.clone()).map(str::to_owned).collect(),
        }
    });
    listed.collect()
}

static FOR_TESTS: Pattern = Pattern::new(
    r"\A(?:\s*\#\[[^\]]*\])*?\s*(?: \#\[(?: cfg\((?:all\((?:.*,\s*)?)?test\b | (?:\w+::)*(?:test|rstest|test_case)\b )
                                 | (?:pub\ )?mod\ tests?\b )",
);

/// The top-level items of a Rust file that are there for tests, with their attributes, as whole lines.
pub fn inline_rust_tests(text: &str) -> Vec<Range<usize>> {
    let source = Source::new(Language::Rust, text);
    let mark = text.len() - source.text.len();
    let (mut items, mut start, mut depth) = (Vec::new(), None, 0);
    for line in source.lines(0..source.code.len()) {
        let code = &source.code[line.clone()];
        let from = *start.get_or_insert(line.start - source.indent_before(line.start));
        depth += nesting(code);
        if depth <= 0 && (code.ends_with([';', '}']) || code.starts_with("#!")) {
            let to = source.code[line.end..].find('\n').map_or(source.code.len(), |at| line.end + at + 1);
            if FOR_TESTS.matches(&source.code[from..to]) {
                items.push(mark + from..mark + to);
            }
            (start, depth) = (None, 0);
        }
    }
    items.retain(|item| text.is_char_boundary(item.start));
    items
}
