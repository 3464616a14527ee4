//! Splits POSIX shell code into operators, redirections and words.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use super::assemble::{Assembler, Operator};
use super::compound::Grammar;
use super::{Node, Part, Raw, Redirect, bare};
use crate::words::listed;

const OPENERS: &str = "if for select while until case function {";
const STRAYS: &str = "then elif else fi do done esac } coproc";

pub(super) fn read(code: &str) -> (Node, bool) {
    let grammar = Grammar::new(code);
    let mut reader = Reader::new(code, 0);
    reader.grammar = Some(&grammar);
    let node = reader.list(0..code.len());
    reader.heredoc_bodies();
    (node, reader.understood)
}

pub(super) struct Reader<'a> {
    pub code: &'a str,
    pub at: usize,
    pub end: usize,
    pub depth: usize,
    pub understood: bool,
    /// Absent while only looking for the end of a substitution.
    pub grammar: Option<&'a Grammar<'a>>,
    heredocs: Vec<Heredoc>,
}

struct Heredoc {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Raw>>,
}

impl<'a> Reader<'a> {
    pub fn new(code: &'a str, depth: usize) -> Self {
        Self { code, at: 0, end: code.len(), depth, understood: true, grammar: None, heredocs: Vec::new() }
    }

    pub fn rest(&self) -> &'a str {
        self.code.get(self.at..self.end).unwrap_or("")
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    pub fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !keep(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    /// Reads the commands in `range`.
    pub fn list(&mut self, range: Range<usize>) -> Node {
        let outer_end = std::mem::replace(&mut self.end, range.end);
        self.at = range.start;
        let mut out = Assembler::default();
        while self.skip_blanks() {
            self.token(&mut out);
        }
        self.end = outer_end;
        let (node, complete) = out.finish();
        self.understood &= complete;
        node
    }

    /// Moves past the `)` that closes a substitution, and returns the code before it.
    pub fn substitution(&mut self) -> &'a str {
        let mut inner = Reader { at: self.at, end: self.end, ..Reader::new(self.code, self.depth + 1) };
        let mut out = Assembler::default();
        let (mut parens, mut cases) = (0usize, 0usize);
        while inner.skip_blanks() {
            match (inner.rest().as_bytes()[0], inner.peek_word()) {
                (b')', _) if parens == 0 && cases == 0 => break,
                (b')', _) => parens = parens.saturating_sub(1),
                (b'(', _) if !(out.at_start() && inner.rest().starts_with("((")) => parens += 1,
                (_, "case") if out.at_start() => cases += 1,
                (_, "esac") if out.at_start() => cases = cases.saturating_sub(1),
                _ => {}
            }
            inner.token(&mut out);
        }
        let code = &self.code[self.at..inner.at];
        self.at = inner.at;
        self.understood &= self.eat(")");
        code
    }

    /// Skips blanks, continuations and a comment. Returns whether anything is left.
    pub fn skip_blanks(&mut self) -> bool {
        while !self.take_while(|c| matches!(c, ' ' | '\t' | '\r')).is_empty() || self.eat("\\\n") {}
        if self.rest().starts_with('#') {
            self.take_while(|c| c != '\n');
        }
        !self.rest().is_empty()
    }

    /// The next word, if it is short enough to be a keyword.
    fn peek_word(&self) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().take(10).position(|byte| b" \t\r\n;&|()<>".contains(&byte));
        rest.get(..length.unwrap_or(rest.len().min(10))).unwrap_or("")
    }

    fn token(&mut self, out: &mut Assembler) {
        if self.redirect(out) || (out.at_start() && self.keyword(out)) {
            return;
        }
        if self.eat("|&") {
            out.redirect(Redirect::Copy { fd: 2, from: Some(1) });
            return out.operator(Operator::Pipe);
        }
        let operators = [
            ("&&", Operator::And),
            ("||", Operator::Or),
            ("|", Operator::Pipe),
            ("&", Operator::Ampersand),
            (";", Operator::Semicolon),
        ];
        if let Some((_, operator)) = operators.iter().find(|(text, _)| self.eat(text)) {
            out.operator(*operator);
        } else if self.eat("\n") {
            self.heredoc_bodies();
            out.operator(Operator::Newline);
        } else if self.eat("(") || self.eat(")") {
            self.understood = false;
            out.operator(Operator::Newline);
        } else {
            out.word(self.word());
        }
    }

    /// Reads what only the start of a command can be.
    fn keyword(&mut self, out: &mut Assembler) -> bool {
        let (word, start) = (self.peek_word(), self.at);
        if word == "!" {
            self.at += 1;
            out.negate();
        } else if word == "[[" {
            self.conditional(out);
        } else if self.eat("((") {
            out.word(vec![Part::Quoted("((".into())]);
            out.word(vec![self.arithmetic(start)]);
        } else if word == "time" && self.times_compound() {
            self.at += word.len();
        } else if listed(OPENERS, word) || self.rest().starts_with('(') || self.at_function() {
            match self.compound() {
                Some(node) => out.compound(node),
                None if listed(OPENERS, word) => self.skip_stray(word),
                None => return false,
            }
        } else if listed(STRAYS, word) {
            self.skip_stray(word);
        } else {
            return false;
        }
        true
    }

    fn skip_stray(&mut self, word: &str) {
        self.at += word.len();
        self.understood = false;
    }

    fn times_compound(&mut self) -> bool {
        let start = self.at;
        self.at += "time".len();
        self.skip_blanks();
        let compound = self.rest().starts_with('(') || listed(OPENERS, self.peek_word());
        self.at = start;
        compound
    }

    fn at_function(&self) -> bool {
        let after = self.rest().trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_-:.".contains(c));
        after.trim_start_matches(' ').strip_prefix('(').is_some_and(|rest| rest.trim_start().starts_with(')'))
    }

    /// Reads `[[ … ]]`, inside which operators are plain words.
    fn conditional(&mut self, out: &mut Assembler) {
        while self.skip_blanks() {
            let operator = self.take_while(|c| "&|()<>;\n".contains(c));
            let word = if operator.is_empty() { self.word() } else { vec![Part::Quoted(operator.into())] };
            let closed = bare(&word) == Some("]]");
            out.word(bare(&word).map(|text| vec![Part::Quoted(text.into())]).filter(|_| closed).unwrap_or(word));
            if closed {
                return;
            }
        }
        self.understood = false;
    }

    fn redirect(&mut self, out: &mut Assembler) -> bool {
        let start = self.at;
        let fd = self.take_while(|c| c.is_ascii_digit()).parse::<u32>().ok();
        let operators = "<<< <<- << <> <& < >> >| >& > &>> &>".split(' ');
        let rest = self.rest();
        let possible = rest.starts_with(['<', '>']) || (fd.is_none() && rest.starts_with('&'));
        let possible = possible && !rest[1..].starts_with('(');
        let Some(operator) = operators.take_while(|_| possible).find(|operator| self.eat(operator)) else {
            self.at = start;
            return false;
        };
        self.skip_blanks();
        let target = self.word();
        self.understood &= !target.is_empty();
        let copied = bare(&target).filter(|text| *text == "-" || text.parse::<u32>().is_ok());
        let append = operator.ends_with(">>") || operator == "<>";
        match (operator, copied) {
            ("<<<", _) => {
                let mut text = target;
                text.push(Part::Quoted("\n".into()));
                out.redirect(Redirect::Text(Rc::new(OnceCell::from(text))));
            }
            ("<<" | "<<-", _) => out.redirect(self.heredoc(&target, operator == "<<-")),
            ("<" | "<&", _) => out.redirect(Redirect::Read(target)),
            (">&", Some(from)) => out.redirect(Redirect::Copy { fd: fd.unwrap_or(1), from: from.parse().ok() }),
            ("&>" | "&>>" | ">&", _) => {
                out.redirect(Redirect::Write { fd: 1, target, append });
                out.redirect(Redirect::Copy { fd: 2, from: Some(1) });
            }
            _ => out.redirect(Redirect::Write { fd: fd.unwrap_or((operator != "<>").into()), target, append }),
        }
        true
    }

    fn heredoc(&mut self, delimiter: &[Part], strips_tabs: bool) -> Redirect {
        let body = Rc::new(OnceCell::new());
        let texts = delimiter.iter().map(|part| match part {
            Part::Bare(text) | Part::Quoted(text) | Part::Variable { source: text, .. } => text.as_str(),
            _ => "",
        });
        let expands = !delimiter.iter().any(|part| matches!(part, Part::Quoted(_)));
        self.heredocs.push(Heredoc { delimiter: texts.collect(), expands, strips_tabs, body: body.clone() });
        Redirect::Text(body)
    }

    /// Reads the bodies of the here-documents that the line just ended has opened.
    fn heredoc_bodies(&mut self) {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let mut text = String::new();
            let mut closed = false;
            while !closed && !self.rest().is_empty() {
                let line = self.take_while(|c| c != '\n');
                self.eat("\n");
                let line = if heredoc.strips_tabs { line.trim_start_matches('\t') } else { line };
                closed = line.trim_end_matches('\r') == heredoc.delimiter;
                if !closed {
                    text.extend([line, "\n"]);
                }
            }
            self.understood &= closed;
            let mut parts = Vec::new();
            if heredoc.expands {
                let mut body = Reader::new(&text, self.depth + 1);
                body.interpolated(&mut parts, None);
                self.understood &= body.understood;
            } else {
                parts.push(Part::Quoted(text));
            }
            heredoc.body.get_or_init(|| parts);
        }
    }
}
