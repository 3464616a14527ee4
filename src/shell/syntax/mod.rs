//! Reads a line of any dialect into one small syntax tree.
//!
//! The parser is written by hand because of what a hook needs from it: linear time, bounded nesting, and the commands
//! of a line even where the line has a syntax error. It also has to be exact, since it decides what counts as evidence,
//! and tree-sitter-bash rejects valid forms such as `for x do` and `cat <<EOF; next`.

mod assemble;
mod compound;
mod detect;
mod posix;
mod windows;
mod words;

use std::cell::OnceCell;
use std::rc::Rc;

pub(super) use detect::{dialect_of, is_cmdlet};
pub(super) use words::is_name;

use super::Dialect;

/// Compound commands and substitutions may nest this deep. Deeper ones are read as flat lists.
const MAX_NESTING: usize = 32;

/// The tree for `code`, and whether all of it was understood.
pub(super) fn read(dialect: Dialect, code: &str) -> (Node, bool) {
    match dialect {
        Dialect::Posix => posix::read(code),
        Dialect::PowerShell | Dialect::Cmd => windows::read(dialect, code),
    }
}

#[derive(Debug)]
pub(super) enum Node {
    Simple(Simple),
    List(Vec<Node>),
    /// Commands joined by `&&` (true) and `||` (false).
    Chain(Box<Node>, Vec<(bool, Node)>),
    Pipeline(Vec<Node>),
    Not(Box<Node>),
    Background(Box<Node>),
    Subshell(Box<Node>),
    Redirected(Box<Node>, Vec<Redirect>),
    /// Conditions with their bodies, and the `else` body.
    If(Vec<(Node, Node)>, Box<Node>),
    /// The body runs while the condition's success equals the flag.
    While(bool, Box<Node>, Box<Node>),
    For(String, Vec<RawWord>, Box<Node>),
    Case(RawWord, Vec<(Vec<RawWord>, Node)>),
    /// A block that runs any number of times, for reasons that are not modelled.
    Repeat(Box<Node>),
    Function(String, Rc<Node>),
}

#[derive(Debug, Default)]
pub(super) struct Simple {
    pub assignments: Vec<Assignment>,
    pub words: Vec<RawWord>,
    pub redirects: Vec<Redirect>,
}

#[derive(Debug)]
pub(super) struct Assignment {
    /// Ends in `+` where the value is appended.
    pub name: String,
    pub value: RawWord,
}

#[derive(Debug)]
pub(super) enum Redirect {
    Read(RawWord),
    Write {
        fd: u32,
        target: RawWord,
        append: bool,
    },
    /// `2>&1`. Without a source, the descriptor is closed.
    Copy {
        fd: u32,
        from: Option<u32>,
    },
    /// A here-string or here-document. A document's body comes later in the line than its operator.
    Text(Rc<OnceCell<RawWord>>),
}

/// A word before expansion.
pub(super) type RawWord = Vec<Part>;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Part {
    /// Unquoted text, in which globs, braces and `~` are expanded.
    Bare(String),
    Quoted(String),
    /// `$name`, or `${name<operator><operand>}`.
    Variable {
        name: String,
        operator: String,
        operand: RawWord,
        source: String,
        quoted: bool,
    },
    /// `$(code)` or backquotes. The code is read when it is walked.
    Output {
        code: String,
        quoted: bool,
    },
    /// `<(code)` or `>(code)`.
    Process(String),
    /// Arithmetic and other expansions whose value is never worked out, with the expansions inside them.
    Opaque {
        source: String,
        inner: RawWord,
    },
    /// The elements in `name=(…)`.
    Array(Vec<RawWord>),
}

/// The text of a word that is wholly unquoted and has no expansions.
pub(super) fn bare(word: &[Part]) -> Option<&str> {
    match word {
        [Part::Bare(text)] => Some(text),
        _ => None,
    }
}

/// Splits `NAME=value` into its name and value.
pub(super) fn assignment(word: &[Part]) -> Option<Assignment> {
    let (Part::Bare(first), rest) = word.split_first()? else { return None };
    let (name, value) = first.split_once('=')?;
    let base = name.strip_suffix('+').unwrap_or(name);
    let variable = base.split_once('[').filter(|_| base.ends_with(']')).map_or(base, |(array, _)| array);
    let head = (!value.is_empty()).then(|| Part::Bare(value.to_owned()));
    let value = || head.into_iter().chain(rest.iter().cloned()).collect();
    is_name(variable).then(|| Assignment { name: name.to_owned(), value: value() })
}

impl Part {
    /// About as many bytes as the part was written with.
    pub fn size(&self) -> usize {
        match self {
            Part::Bare(text) | Part::Quoted(text) | Part::Process(text) | Part::Output { code: text, .. } => text.len(),
            Part::Variable { source, .. } | Part::Opaque { source, .. } => source.len(),
            Part::Array(elements) => elements.iter().flatten().map(Part::size).sum(),
        }
    }
}
