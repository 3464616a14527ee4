//! Tells code from comments and strings, well enough to outline a file in any mainstream language.

use std::ops::Range;

use super::pattern::Pattern;
use crate::words::listed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    Rust,
    Go,
    /// Java, C#, C, C++, Dart and others that write a type before a function's name.
    CLike,
    /// Kotlin, Scala, Swift, Groovy and Zig.
    Keyworded,
    Php,
    /// Also Elixir, Crystal, R, Julia and Perl.
    Ruby,
    Shell,
    /// Lua and Haskell.
    Dashed,
    Lisp,
}

const EXTENSIONS: &[(Language, &str)] = &[
    (Language::Python, "py"),
    (Language::JavaScript, "js jsx mjs cjs ts tsx mts cts vue svelte"),
    (Language::Rust, "rs"),
    (Language::Go, "go"),
    (Language::CLike, "java cs c h cc cpp cxx hpp m mm dart cu"),
    (Language::Keyworded, "kt kts scala swift groovy zig sol"),
    (Language::Php, "php"),
    (Language::Ruby, "rb ex exs cr r jl pl t"),
    (Language::Shell, "sh bash bats ps1"),
    (Language::Dashed, "lua hs"),
    (Language::Lisp, "clj cljs cljc el"),
];

impl Language {
    pub fn of(path: &str) -> Option<Self> {
        let extension = path.rsplit_once('.')?.1.to_ascii_lowercase();
        EXTENSIONS.iter().find(|(_, extensions)| listed(extensions, &extension)).map(|&(language, _)| language)
    }

    /// Where the comment at `at` ends, if one starts there.
    fn comment_end(self, text: &[u8], at: usize) -> Option<usize> {
        let until = |closing: &[u8]| memchr::memmem::find(&text[at + 1..], closing).map(|found| at + 1 + found);
        let line = || Some(until(b"\n").unwrap_or(text.len()));
        let block = |closing: &[u8]| Some(until(closing).map_or(text.len(), |found| found + closing.len()));
        let previous = if at == 0 { b'\n' } else { text[at - 1] };
        match (self, &text[at..]) {
            (Self::Ruby, [b'=', b'b', b'e', b'g', b'i', b'n', ..]) if previous == b'\n' => block(b"\n=end"),
            (Self::Php, [b'#', b'[', ..]) => None,
            (Self::Python | Self::Php, [b'#', ..]) | (Self::Dashed, [b'-', b'-', ..]) | (Self::Lisp, [b';', ..]) => {
                line()
            }
            (Self::Ruby | Self::Shell, [b'#', ..]) if previous.is_ascii_whitespace() => line(),
            (Self::Python | Self::Ruby | Self::Shell | Self::Dashed | Self::Lisp, _) => None,
            (Self::CLike, rest @ [b'#', ..]) if rest.starts_with(b"#if 0") || rest.starts_with(b"#if false") => {
                block(b"#e")
            }
            (_, [b'/', b'/', ..]) => line(),
            (_, [b'/', b'*', ..]) => block(b"*/"),
            _ => None,
        }
    }

    /// The literal that opens at `at`, if one does.
    fn literal(self, text: &[u8], at: usize) -> Option<Literal> {
        let rest = &text[at..];
        let quoted = |closing: &[u8], multiline, escapes| {
            Some(Literal { opening: closing.len(), closing: closing.to_vec(), multiline, escapes })
        };
        match (self, rest) {
            (Self::Rust, [b'"', ..]) => {
                let hashes = text[..at].iter().rev().take_while(|&&b| b == b'#').count();
                let raw = text[..at - hashes].ends_with(b"r");
                let closing = [b"\"", &text[at - hashes..at]].concat();
                Some(Literal { opening: 1, closing, multiline: true, escapes: !raw })
            }
            // Any other apostrophe starts a lifetime.
            (Self::Rust, [b'\'', b'\\', ..] | [b'\'', _, b'\'', ..]) => quoted(b"'", false, true),
            (Self::Rust | Self::Lisp, [b'\'', ..]) => None,
            (Self::CLike, [b'"', b'(', ..]) if text[..at].ends_with(b"R") => quoted(b")\"", true, false),
            (Self::CLike, [b'"', ..]) if text[..at].ends_with(b"@") => quoted(b"\"", true, false),
            (_, [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..]) => quoted(&rest[..3], true, true),
            (_, [b'"' | b'\'', ..]) => quoted(&rest[..1], false, true),
            (Self::JavaScript | Self::Go, [b'`', ..]) => quoted(b"`", true, self != Self::Go),
            (Self::Keyworded, [b'`', ..]) => quoted(b"`", false, false),
            // A slash where a value is due starts a regular expression.
            (Self::JavaScript | Self::Ruby, [b'/', ..]) => {
                let last = text[..at].iter().rev().take(4).find(|&&b| b != b' ')?;
                b"(,=:[!&|~".contains(last).then(|| quoted(b"/", false, true))?
            }
            _ => None,
        }
    }
}

struct Literal {
    opening: usize,
    closing: Vec<u8>,
    multiline: bool,
    escapes: bool,
}

impl Literal {
    /// Where the contents end, and where the closing quote does. An unclosed string ends with its line.
    fn end(&self, text: &[u8], mut at: usize) -> (usize, usize) {
        while at < text.len() && (self.multiline || text[at] != b'\n') {
            if text[at..].starts_with(&self.closing) {
                return (at, at + self.closing.len());
            }
            at += if self.escapes && text[at] == b'\\' { 2 } else { 1 };
        }
        (at.min(text.len()), at.min(text.len()))
    }
}

/// Stands for the contents of strings in [`Source::code`].
pub const IN_STRING: u8 = b'~';

pub struct Source<'a> {
    pub text: &'a str,
    /// ASCII of the same length as `text`: comments are spaces, and strings (line breaks too) are [`IN_STRING`].
    pub code: String,
    /// The contents of each string, in order.
    strings: Vec<Range<usize>>,
    line_starts: Vec<usize>,
}

impl<'a> Source<'a> {
    pub fn new(language: Language, text: &'a str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let bytes = text.as_bytes();
        let mut code: Vec<u8> = bytes.iter().map(|&b| if b.is_ascii() { b } else { b'_' }).collect();
        let (mut strings, mut at) = (Vec::new(), 0);
        while at < bytes.len() {
            if bytes[at].is_ascii_alphanumeric() || bytes[at] == b' ' {
                at += 1;
            } else if let Some(end) = language.comment_end(bytes, at) {
                code[at..end].iter_mut().filter(|b| **b != b'\n').for_each(|b| *b = b' ');
                at = end;
            } else if let Some(literal) = language.literal(bytes, at) {
                let start = at + literal.opening;
                let (end, closed) = literal.end(bytes, start);
                code[start..end].fill(IN_STRING);
                if literal.closing.starts_with(b")") {
                    code[at + 1..closed.max(at + 2) - 1].fill(IN_STRING);
                }
                strings.push(start..end);
                at = closed;
            } else {
                at += 1;
            }
        }
        let line_starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', bytes).map(|at| at + 1)).collect();
        Self { text, code: code.into_iter().map(char::from).collect(), strings, line_starts }
    }

    /// The matches that start in code. They may run on into strings.
    pub fn find_all(&self, pattern: &Pattern) -> impl Iterator<Item = Range<usize>> {
        pattern.find_all(self.text).filter(|found| ![IN_STRING, b' '].contains(&self.code.as_bytes()[found.start]))
    }

    /// The line, from 1, that holds the byte at `at`.
    pub fn line_of(&self, at: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= at)
    }

    /// How many blanks come just before `at`.
    pub fn indent_before(&self, at: usize) -> usize {
        self.code[..at].bytes().rev().take_while(|b| b" \t".contains(b)).count()
    }

    pub fn slice(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or_default()
    }

    /// The contents of the strings that start in `range`.
    pub fn strings(&self, range: Range<usize>) -> impl Iterator<Item = &'a str> {
        let first = self.strings.partition_point(|string| string.start < range.start);
        let inside = self.strings[first..].iter().take_while(move |string| string.start < range.end);
        inside.map(|string| self.slice(string.clone()))
    }

    /// The names, numbers and strings in `range`.
    pub fn tokens(&self, range: Range<usize>) -> impl Iterator<Item = &'a str> {
        let code = &self.code[range.clone()];
        let words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        let words = words.map(|word| {
            let start = word.as_ptr().addr() - self.code.as_ptr().addr();
            self.slice(start..start + word.len())
        });
        words.chain(self.strings(range))
    }

    /// The numbers in `range`, and then the contents of its strings.
    pub fn literals(&self, range: Range<usize>) -> impl Iterator<Item = &'a str> {
        static NUMBER: Pattern = Pattern::new(r"\b\d\w*(?:\.\d+)?");
        let start = range.start;
        let numbers =
            NUMBER.find_all(&self.code[range.clone()]).map(move |at| self.slice(start + at.start..start + at.end));
        numbers.chain(self.strings(range))
    }

    /// The code in `range` without what a formatter changes: layout, comments, kinds of quote and separators.
    pub fn normalised(&self, range: Range<usize>) -> Vec<u8> {
        let pairs = self.code[range.clone()].bytes().zip(&self.text.as_bytes()[range]);
        pairs.filter(|(code, _)| !b" \t\r\n\"'`,;".contains(code)).map(|(_, &byte)| byte).collect()
    }

    /// The lines of code in `range` that are not blank, trimmed. A string never ends a line.
    pub fn lines(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut at = range.start;
        self.code[range].split_inclusive('\n').filter_map(move |line| {
            let start = at + line.len() - line.trim_start().len();
            at += line.len();
            (start < at).then(|| start..start + line.trim().len())
        })
    }
}

/// How many more brackets `code` opens than it closes.
pub fn nesting(code: &str) -> isize {
    code.bytes().map(|b| isize::from(b"([{".contains(&b)) - isize::from(b")]}".contains(&b))).sum()
}
