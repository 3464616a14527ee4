//! Cuts source into words, marks, strings and comments. It knows just enough of each language to tell them apart.

use std::borrow::Cow;

use gix::bstr::ByteSlice;

use super::Syntax::{self, C, Css, Go, JavaScript, Php, Python, Ruby, Rust, Shell, Sql, Toml, Yaml};
use crate::words::entries;

/// The operators that mean something else with a space inside, longest first.
const OPERATORS: &str = "=== !== == != <= >= => := ++ -- && ||";
/// The words after which a value begins, so that a bracket there is no call and a slash no division.
const KEYWORDS: &str = "return yield await throw case in of and or not is if elif else while for assert lambda typeof";
const TAB: usize = 8;
const MAX_REGEX: usize = 1_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Word,
    Mark,
    /// A string with its opening quote, or one line of it. A line that is not its last ends in a newline.
    Text,
    /// One line of a comment, without its white space.
    Comment,
}

/// What stands between a token and the code before it.
#[derive(Clone, Copy, Default)]
pub(super) struct Gap {
    pub space: bool,
    /// The indentation of the line that it begins. `None` if that line only continues the one before.
    pub indent: Option<usize>,
    /// A semicolon that was taken out as optional.
    pub semicolon: bool,
}

pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: Cow<'a, [u8]>,
    pub line: usize,
    pub gap: Gap,
}

impl Token<'_> {
    /// Whether it is one of the words and marks of a list.
    #[inline]
    pub fn is(&self, list: &str) -> bool {
        // Inlined, this loop over a constant list becomes a few comparisons, which a search for the byte does not.
        let has_initial = || list.bytes().fold(false, |found, byte| found | (byte == self.text[0]));
        matches!(self.kind, Kind::Word | Kind::Mark)
            && has_initial()
            && entries(list).any(|entry| entry.as_bytes() == &*self.text)
    }

    pub fn opens(&self) -> bool {
        self.kind == Kind::Mark && matches!(self.text[0], b'(' | b'[' | b'{')
    }

    pub fn closes(&self) -> bool {
        self.kind == Kind::Mark && matches!(self.text[0], b')' | b']' | b'}')
    }

    /// Whether a value can end with it.
    pub fn ends_a_value(&self) -> bool {
        self.kind == Kind::Text || self.closes() || (self.kind == Kind::Word && !self.is(KEYWORDS))
    }
}

pub(super) fn read(syntax: Syntax, text: &[u8]) -> Vec<Token<'_>> {
    let mut reader = Reader { syntax, rest: text, line: 0, open: 0, gap: Gap::default(), heredoc: None, found: vec![] };
    reader.begin_line();
    while let Some(&byte) = reader.rest.first() {
        reader.next(byte);
    }
    reader.found
}

pub(super) fn squeezed(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}

pub(super) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

struct Reader<'a> {
    syntax: Syntax,
    rest: &'a [u8],
    line: usize,
    /// How many brackets are open that let a statement go on in the next line.
    open: usize,
    gap: Gap,
    /// The word that ends the text which starts on the next line.
    heredoc: Option<&'a [u8]>,
    found: Vec<Token<'a>>,
}

impl<'a> Reader<'a> {
    fn next(&mut self, byte: u8) {
        if byte == b'\n' {
            self.take(1);
            self.line += 1;
            self.read_heredoc();
            self.begin_line();
        } else if self.rest.starts_with(b"\\\n") {
            self.take(2);
            self.line += 1;
        } else if byte.is_ascii_whitespace() {
            self.take(1);
            self.gap.space = true;
        } else if let Some(length) = self.comment() {
            self.read_comment(length);
        } else if let Some((quote, length)) = self.string(byte) {
            self.read_string(quote, length);
        } else if is_word(byte) {
            let word = self.take(self.rest.iter().take_while(|&&byte| is_word(byte)).count());
            self.push(Kind::Word, word.into());
        } else if let Some(length) = self.regex() {
            let regex = self.take(length);
            self.push(Kind::Text, regex.into());
        } else {
            self.read_mark(byte);
        }
    }

    fn take(&mut self, length: usize) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(length.min(self.rest.len()));
        taken
    }

    fn push(&mut self, kind: Kind, text: Cow<'a, [u8]>) {
        self.found.push(Token { kind, text, line: self.line, gap: std::mem::take(&mut self.gap) });
    }

    fn begin_line(&mut self) {
        let margin = self.take(self.rest.iter().take_while(|byte| b" \t".contains(byte)).count());
        let width = margin.iter().fold(0, |at, &byte| if byte == b'\t' { (at / TAB + 1) * TAB } else { at + 1 });
        self.gap = Gap { space: true, indent: (self.open == 0).then_some(width), semicolon: false };
    }

    fn rest_of_line(&self) -> usize {
        self.rest.find_byte(b'\n').unwrap_or(self.rest.len())
    }

    /// The length of the comment that starts here.
    fn comment(&self) -> Option<usize> {
        let starts = |mark: &str| self.rest.starts_with(mark.as_bytes());
        let in_url = || !self.gap.space && self.found.last().is_some_and(|last| last.is(":"));
        let to_line_end = match self.syntax {
            Python | Toml | Ruby => starts("#"),
            Shell | Yaml => starts("#") && self.gap.space,
            _ if starts("/*") => return Some(self.rest[2..].find("*/").map_or(self.rest.len(), |end| end + 4)),
            Sql => starts("--"),
            Php if starts("# ") => true,
            Css => starts("//") && self.gap.space,
            _ => starts("//") && !in_url(),
        };
        to_line_end.then(|| self.rest_of_line())
    }

    fn read_comment(&mut self, length: usize) {
        let gap = self.gap;
        for (index, line) in self.take(length).split_str("\n").enumerate() {
            self.line += usize::from(index > 0);
            if !line.trim_ascii().is_empty() {
                self.push(Kind::Comment, squeezed(line).into());
            }
        }
        self.gap = gap;
    }

    /// The length of the opening quote of the string that starts here, and the length of all of it.
    fn string(&self, byte: u8) -> Option<(usize, usize)> {
        let (syntax, rest) = (self.syntax, self.rest);
        if !matches!(byte, b'"' | b'\'' | b'`' | b'#') {
            return None;
        }
        let prefix = self.found.last().filter(|last| last.kind == Kind::Word && !self.gap.space);
        let until =
            |quote: usize, end: &[u8]| (quote, rest[quote..].find(end).map_or(rest.len(), |at| quote + at + end.len()));
        match (byte, syntax) {
            (b'"' | b'#', Rust) if prefix.is_some_and(|word| word.is("r br cr")) => {
                let hashes = rest.iter().take_while(|&&byte| byte == b'#').count();
                let end = [&b"\""[..], &rest[..hashes]].concat();
                return (rest.get(hashes) == Some(&b'"')).then(|| until(hashes + 1, &end));
            }
            (b'#', _) => return None,
            (b'`', Go) | (b'\'', Shell | Sql) => return Some(until(1, &[byte])),
            // A lifetime, and an apostrophe in the text of JSX.
            (b'\'', Rust) if rest.get(1).is_some_and(u8::is_ascii_alphabetic) && rest.get(2) != Some(&byte) => {
                return None;
            }
            (b'\'', JavaScript) if prefix.is_some_and(|word| word.ends_a_value() && !word.is("from import")) => {
                return None;
            }
            _ => {}
        }
        let quote = if matches!(syntax, Python | Toml | Go | C) && rest.starts_with(&[byte; 3]) { 3 } else { 1 };
        let spans_lines = quote == 3
            || matches!((byte, syntax), (b'`', JavaScript) | (b'"', Rust) | (_, Ruby | Shell | Php | Sql))
            || (syntax == C && self.found.last().is_some_and(|last| last.is("@ R")));
        let (mut at, mut nested) = (quote, 0);
        while let Some(&next) = rest.get(at) {
            match next {
                b'\\' => at += 1,
                b'\n' if !spans_lines => return None,
                b'{' if byte == b'`' && (nested > 0 || rest[at - 1] == b'$') => nested += 1,
                b'}' if nested > 0 => nested -= 1,
                _ if nested == 0 && rest[at..].starts_with(&rest[..quote]) => return Some((quote, at + quote)),
                _ => {}
            }
            at += 1;
        }
        spans_lines.then_some((quote, rest.len()))
    }

    fn read_string(&mut self, quote: usize, length: usize) {
        let (opening, rest) = self.take(length).split_at(quote);
        let body = &rest[..rest.len().saturating_sub(quote)];
        let is_raw = !self.gap.space && self.found.last().is_some_and(|last| last.is("r R br rb fr rf"));
        let text = match self.syntax {
            Python | JavaScript | Css if opening != b"`" => {
                [b"\"", &*if is_raw { body.to_vec() } else { without_escaped_quotes(body) }].concat()
            }
            // Here the two quotes mean the same only around text with nothing to escape or expand.
            Toml | Ruby | Shell | Php | Yaml if opening != b"`" && body.find_byteset("\\$#`'\"").is_none() => {
                [b"\"", body].concat()
            }
            _ => [opening, rest].concat(),
        };
        // Formatters indent a docstring along with its code.
        let is_docstring = self.syntax == Python
            && quote == 3
            && self.gap.indent.is_some()
            && self.rest[..self.rest_of_line()].trim_ascii().is_empty();
        for (index, line) in text.split_inclusive(|&byte| byte == b'\n').enumerate() {
            let words = line[usize::from(index == 0)..].trim_ascii();
            if !is_docstring {
                self.push(Kind::Text, line.to_vec().into());
            } else if !words.is_empty() {
                self.push(Kind::Text, [b"\"", words, b"\n"].concat().into());
            }
            self.line += usize::from(line.ends_with(b"\n"));
        }
    }

    /// The length of the regular expression that starts here.
    fn regex(&self) -> Option<usize> {
        if !matches!((self.syntax, self.rest), (JavaScript | Ruby, [b'/', next, ..]) if *next != b'>')
            || self.found.last().is_some_and(|last| last.ends_a_value() || last.is("< ++ --"))
        {
            return None;
        }
        let (mut at, mut in_class) = (1, false);
        while at < MAX_REGEX {
            match *self.rest.get(at)? {
                b'\n' => break,
                b'\\' if self.rest.get(at + 1) != Some(&b'\n') => at += 1,
                b'/' if !in_class => return Some(at + 1),
                bracket @ (b'[' | b']') => in_class = bracket == b'[',
                _ => {}
            }
            at += 1;
        }
        None
    }

    fn read_mark(&mut self, byte: u8) {
        match (self.syntax, byte) {
            (Python | Toml | Ruby, b'(' | b'[') | (Python, b'{') => self.open += 1,
            (Python | Toml | Ruby, b')' | b']') | (Python, b'}') => self.open = self.open.saturating_sub(1),
            (Shell | Ruby | Php | Toml, b'<') => self.heredoc = self.heredoc.or_else(|| self.heredoc_end()),
            _ => {}
        }
        let length = match self.rest {
            [b'\\', next, ..] if self.syntax == Shell && *next != b'\n' => 2,
            [_, b'=' | b'>' | b'+' | b'-' | b'&' | b'|', ..] => {
                entries(OPERATORS).find(|known| self.rest.starts_with(known.as_bytes())).map_or(1, str::len)
            }
            _ => 1,
        };
        let mark = self.take(length);
        self.push(Kind::Mark, mark.into());
    }

    /// The word that ends the here-document which is announced here.
    fn heredoc_end(&self) -> Option<&'a [u8]> {
        let rest = self.rest.strip_prefix(b"<<")?;
        let marks: &[u8] = if self.syntax == Shell { b"-'\"\\ " } else { b"-~'\"" };
        let rest = &rest[rest.iter().take_while(|byte| marks.contains(byte)).count()..];
        let word = &rest[..rest.iter().take_while(|&&byte| is_word(byte)).count()];
        word.first().filter(|first| first.is_ascii_alphabetic() || **first == b'_').map(|_| word)
    }

    fn read_heredoc(&mut self) {
        let Some(end) = self.heredoc.take() else { return };
        let is_end = |line: &[u8]| line.trim_ascii().trim_end_with(|c| ";,)".contains(c)) == end;
        while !self.rest.is_empty() && !is_end(&self.rest[..self.rest_of_line()]) {
            let line = self.take(self.rest_of_line() + 1);
            self.push(Kind::Text, line.into());
            self.line += 1;
        }
    }
}

/// A string's text as it would be if neither kind of quote needed a backslash.
fn without_escaped_quotes(body: &[u8]) -> Vec<u8> {
    let (mut plain, mut bytes) = (Vec::new(), body.iter().copied());
    while let Some(byte) = bytes.next() {
        match (byte == b'\\').then(|| bytes.next()).flatten() {
            Some(quote @ (b'"' | b'\'')) => plain.push(quote),
            escaped => plain.extend([byte].into_iter().chain(escaped)),
        }
    }
    plain
}
