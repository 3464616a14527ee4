//! Groups tokens into statements. A line's end divides them only where the language gives it a meaning.

use std::ops::Range;

use super::{
    Blocks, Statement,
    Syntax::{self, C, Css, Go, JavaScript, Python, Ruby, Rust, Shell, Toml},
    tokens::{Kind, Token},
};

/// The words that begin a Python block, whose body may follow on the same line.
const BLOCK_WORDS: &str = "if elif else for while try except finally with def class async match case";
/// The words whose statement ends with their line, even if a value follows on the next.
const JUMPS: &str = "return break continue yield";

pub(super) fn group(syntax: Syntax, tokens: &[Token]) -> Vec<Statement> {
    let (found, text, lines, open, blocks) = Default::default();
    let mut grouper =
        Grouper { syntax, found, text, lines, open, blocks, depth: 0, has_marks: false, is_header: false };
    let mut previous = None;
    for token in tokens {
        if token.kind == Kind::Comment {
            grouper.finish();
            grouper.found.push(Statement::new(&token.text, 0, token.line..token.line + 1));
        } else {
            grouper.add(previous.replace(token), token);
        }
    }
    grouper.finish();
    grouper.found
}

struct Grouper {
    syntax: Syntax,
    found: Vec<Statement>,
    /// The tokens of the statement so far, and their lines.
    text: Vec<u8>,
    lines: Range<usize>,
    has_marks: bool,
    /// The brackets that are open.
    open: Vec<u8>,
    blocks: Blocks,
    depth: usize,
    /// The line begins a Python block, or is a directive of C's preprocessor.
    is_header: bool,
}

impl Grouper {
    fn add(&mut self, previous: Option<&Token>, token: &Token) {
        let syntax = self.syntax;
        if previous.is_some_and(|previous| self.divides(previous, token)) {
            self.finish();
        }
        if let Some(indent) = token.gap.indent {
            self.is_header = (syntax == Python && token.is(BLOCK_WORDS)) || (syntax == C && token.is("#"));
            self.depth = if syntax == Python { self.blocks.enter(indent) } else { 0 };
        }
        if token.opens() {
            self.open.push(token.text[0]);
        } else if token.closes() {
            self.open.pop();
        } else if syntax != Shell && token.is(",") && matches!(self.open.last(), Some(b'[' | b'{')) {
            return self.finish();
        }
        if self.text.is_empty() {
            self.lines.start = token.line;
        } else {
            let space_counts = token.gap.space && previous.is_some_and(|previous| self.space_counts(previous, token));
            self.text.push(u8::from(space_counts));
        }
        self.text.extend(&*token.text);
        self.lines.end = token.line + 1;
        self.has_marks |= token.kind != Kind::Word;
        if syntax == Python && self.is_header && self.open.is_empty() && token.is(":") {
            self.finish();
            (self.is_header, self.depth) = (false, self.depth + 1);
        }
    }

    fn finish(&mut self) {
        if !self.text.is_empty() {
            self.found.push(Statement::new(&self.text, self.depth, self.lines.clone()));
        }
        self.text.clear();
        self.has_marks = false;
    }

    /// Whether a new statement begins between two tokens.
    fn divides(&self, previous: &Token, token: &Token) -> bool {
        let (newline, semicolon) = (token.gap.indent.is_some(), token.gap.semicolon);
        let in_block = matches!(self.open.last(), None | Some(b'{'));
        let is_word = token.kind == Kind::Word;
        match self.syntax {
            _ if previous.kind == Kind::Text && previous.text.ends_with(b"\n") => true,
            Shell => newline,
            _ if previous.is("{") || token.is("}") || (in_block && previous.is(";")) => true,
            Python | Toml | Ruby => newline || semicolon,
            JavaScript | Go => {
                let after_value = previous.ends_a_value() || previous.is("++ --");
                // Before these, only a semicolon or a line's end tells a new statement from the rest of the last.
                let could_go_on = token.is("( [ + - * & < ++ --") || token.kind == Kind::Text;
                let line_ends = newline && after_value && in_block && (self.syntax == Go || token.is("++ --"));
                let is_quoted = token.kind == Kind::Text && token.text.starts_with(b"\"");
                (is_word && in_block && after_value && (self.has_marks || previous.kind != Kind::Word))
                    || (is_quoted && in_block && after_value && previous.kind != Kind::Word)
                    || (could_go_on && (semicolon || line_ends))
                    || (previous.is(JUMPS) && (newline || semicolon))
            }
            C if newline && (self.is_header || token.is("#")) => true,
            Rust if previous.is("}") => true,
            _ => previous.is("}") || (is_word && in_block && previous.is("]")),
        }
    }

    /// Whether white space between two tokens changes their meaning.
    fn space_counts(&self, previous: &Token, token: &Token) -> bool {
        match self.syntax {
            Shell => !previous.is("| ; && ||") && !token.is("| ; && ||"),
            Css => (previous.ends_a_value() || previous.is("& *")) && token.is(". # [ : ( -"),
            C => self.is_header && token.is("("),
            Ruby => previous.kind == Kind::Word && token.is("( ["),
            _ => false,
        }
    }
}
