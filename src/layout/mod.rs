//! Code without its layout: what is left of a file when all that a formatter may change is taken out. Pure.
//!
//! Layout is white space, wrapping, the style of quotes, and punctuation that means nothing, such as a trailing comma.
//! The contents of strings and the block structure of Python and YAML are not layout. In a kind of file that is not
//! known here, only line endings are.
//!
//! Records hold digests of statements. A change to how files are cut up leaves older records only their digests of lines.

mod optional;
mod statements;
mod tokens;
mod yaml;

use std::ops::Range;

use gix::bstr::ByteSlice;
use sha2::{Digest, Sha256};

use crate::{
    lines,
    paths::Parts,
    words::{entries, listed},
};

/// What marks a comment that a compiler, linter or test runner reads.
const DIRECTIVES: &str = "@ #! noqa nosec nolint nosonar nocov type: pragma pylint pyright mypy ruff flake8 fmt: isort coding \
    eslint biome- prettier- istanbul c8 v8 deno- tslint stylelint global webpack <reference go: +build lint: rubocop \
    frozen_string_literal shellcheck yamllint phpcs phpstan swiftlint clang- fallthrough safety: /*! /*+";

/// The families of languages, by what counts as layout in them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Syntax {
    Python,
    Yaml,
    Toml,
    Ruby,
    Shell,
    JavaScript,
    /// Languages in which a line's end stands for a semicolon.
    Go,
    Rust,
    /// Other languages with braces and semicolons.
    C,
    Php,
    Css,
    Sql,
    /// Prose and markup, where the words of each line count.
    Words,
    /// Every byte of a line counts.
    Exact,
}

const EXTENSIONS: [(Syntax, &str); 13] = [
    (Syntax::Python, "py pyi pyx bzl bazel"),
    (Syntax::Yaml, "yml yaml"),
    (Syntax::Toml, "toml tf hcl"),
    (Syntax::Ruby, "rb rake gemspec"),
    (Syntax::Shell, "sh bash zsh bats"),
    (Syntax::JavaScript, "js jsx mjs cjs ts tsx mts cts vue svelte astro"),
    (Syntax::Go, "go kt kts swift groovy gradle"),
    (Syntax::Rust, "rs"),
    (Syntax::C, "c h cc cpp cxx hh hpp hxx cu m mm cs java dart sol proto json jsonc"),
    (Syntax::Php, "php"),
    (Syntax::Css, "css scss less"),
    (Syntax::Sql, "sql"),
    (Syntax::Words, "md markdown html htm xml"),
];

impl Syntax {
    pub fn of(path: &str) -> Self {
        let parts = Parts::of(path);
        EXTENSIONS.iter().find(|(_, known)| listed(known, parts.extension())).map_or(Self::Exact, |found| found.0)
    }
}

/// A statement, a clause, an item of a list or a line of a comment. No change of layout moves its bounds.
#[derive(Debug, Clone)]
pub struct Statement {
    pub digest: u64,
    /// How many blocks are open around it, where indentation says so.
    pub depth: usize,
    /// How many letters and digits it has.
    pub weight: usize,
    /// The lines that it stands on, from 0.
    pub lines: Range<usize>,
}

impl Statement {
    fn new(text: &[u8], depth: usize, lines: Range<usize>) -> Self {
        let digest = Sha256::digest(text)[..8].try_into().expect("a digest is longer than eight bytes");
        let weight = text.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).count();
        Self { digest: u64::from_be_bytes(digest), depth, weight, lines }
    }

    /// A digest of its text and its depth.
    pub fn meaning(&self) -> u64 {
        self.digest.wrapping_add(self.depth as u64)
    }
}

/// Cuts a text into statements, comments included. A binary file has none.
pub fn statements(syntax: Syntax, content: &[u8]) -> Vec<Statement> {
    if lines::is_binary(content) { Vec::new() } else { read(syntax, content, &|_| true) }
}

/// Whether two versions of a file differ only in layout, and in comments that no tool reads.
pub fn same_code(path: &str, old: &[u8], new: &[u8]) -> bool {
    let syntax = Syntax::of(path);
    if old == new || lines::is_binary(old) || lines::is_binary(new) {
        return old == new;
    }
    // White space in markup can be what a test looks at.
    if matches!(syntax, Syntax::Words | Syntax::Exact) {
        return old.replace("\r\n", "\n") == new.replace("\r\n", "\n");
    }
    let code = |content: &[u8]| {
        let comments_run = match syntax {
            Syntax::Rust => content.contains_str("```"),
            Syntax::Go => content.contains_str("// Output:") || content.contains_str("import \"C\""),
            _ => false,
        };
        let counts = |comment: &[u8]| {
            let comment = comment.to_ascii_lowercase();
            comments_run || entries(DIRECTIVES).any(|mark| comment.contains_str(mark))
        };
        read(syntax, content, &counts).iter().map(Statement::meaning).collect::<Vec<_>>()
    };
    code(old) == code(new)
}

/// The statements of a text, with the comments that `keeps` accepts.
fn read(syntax: Syntax, content: &[u8], keeps: &dyn Fn(&[u8]) -> bool) -> Vec<Statement> {
    let text = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content).replace("\r\n", "\n");
    match syntax {
        Syntax::Exact => (content.lines().enumerate())
            .map(|(at, line)| Statement::new(line.trim_end_with(|c| c == '\r'), 0, at..at + 1))
            .collect(),
        Syntax::Words => (text.lines().enumerate())
            .map(|(at, line)| Statement::new(&line.fields().collect::<Vec<_>>().join(&b' '), 0, at..at + 1))
            .filter(|line| line.weight > 0)
            .collect(),
        Syntax::Yaml => yaml::statements(&text, keeps),
        _ => {
            let mut tokens = tokens::read(syntax, &text);
            tokens.retain(|token| token.kind != tokens::Kind::Comment || keeps(&token.text));
            optional::remove(syntax, &mut tokens);
            statements::group(syntax, &tokens)
        }
    }
}

/// The indentation of each block that is open.
#[derive(Default)]
struct Blocks(Vec<usize>);

impl Blocks {
    /// Moves on to a line with this indentation, and gives its depth.
    fn enter(&mut self, indent: usize) -> usize {
        self.0.truncate(self.0.partition_point(|&open| open < indent));
        self.0.extend((indent > 0).then_some(indent));
        self.0.len()
    }
}
