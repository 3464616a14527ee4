//! Reads POSIX shell code: lists of commands, their operators and redirections. `words` and `compound` read the rest.

use std::cell::OnceCell;
use std::rc::Rc;

use super::assemble::{Assembler, Operator};
use super::{Node, Part, RawWord, Redirect, bare};
use crate::words::listed;

/// The keywords that end a list of commands.
const CLOSERS: &str = "then elif else fi do done esac }";

pub(super) fn read(code: &str) -> (Node, bool) {
    let mut reader = Reader::new(code, 0);
    let mut lists = vec![reader.list()];
    while !reader.rest().is_empty() {
        reader.skip_stray();
        lists.push(reader.list());
    }
    reader.heredoc_bodies();
    (if lists.len() == 1 { lists.remove(0) } else { Node::List(lists) }, reader.understood)
}

/// A position in some code.
pub(super) struct Reader<'a> {
    pub code: &'a str,
    pub at: usize,
    pub end: usize,
    /// How many compound commands and substitutions are open.
    pub depth: usize,
    pub understood: bool,
    /// The here-documents whose bodies start after the current line.
    heredocs: Vec<Heredoc>,
}

struct Heredoc {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<RawWord>>,
}

impl<'a> Reader<'a> {
    pub fn new(code: &'a str, depth: usize) -> Self {
        Self { code, at: 0, end: code.len(), depth, understood: true, heredocs: Vec::new() }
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

    /// Reads commands up to the end of the code, or to the keyword or operator that closes a compound command.
    pub fn list(&mut self) -> Node {
        let mut out = Assembler::default();
        while self.skip_blanks()
            && ![")", ";;", ";&"].iter().any(|closer| self.rest().starts_with(closer))
            && !(out.is_between_commands() && listed(CLOSERS, self.peek_word()))
        {
            self.token(&mut out);
        }
        let (node, complete) = out.finish();
        self.understood &= complete;
        node
    }

    /// Moves past the `)` that closes a substitution, and returns the code before it.
    pub fn substitution(&mut self) -> &'a str {
        let mut inner = Reader { at: self.at, end: self.end, ..Reader::new(self.code, self.depth + 1) };
        inner.list();
        while !inner.rest().is_empty() && !inner.rest().starts_with(')') {
            inner.skip_stray();
            inner.list();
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

    /// Like `skip_blanks`, but also skips line breaks.
    pub fn skip_lines(&mut self) -> bool {
        while self.skip_blanks() && self.eat("\n") {
            self.heredoc_bodies();
        }
        !self.rest().is_empty()
    }

    /// Skips a word or operator that cannot stand here, so that the commands after it are still read.
    pub fn skip_stray(&mut self) {
        if self.take_while(|c| c.is_ascii_alphabetic()).is_empty() {
            self.next_char();
        }
        self.understood = false;
    }

    /// The next word, if it is short enough to be a keyword.
    pub fn peek_word(&self) -> &'a str {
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
        } else if self.rest().starts_with('(') {
            // A parenthesis in the middle of a command is an error. What it holds is read as a subshell.
            self.understood = false;
            out.operator(Operator::Newline);
        } else {
            let start = self.at;
            match self.word() {
                _ if self.at == start => self.skip_stray(),
                word => out.word(word),
            }
        }
    }

    /// Reads what can only stand at the start of a command. Returns whether there was any such thing.
    fn keyword(&mut self, out: &mut Assembler) -> bool {
        match self.peek_word() {
            "!" => {
                self.at += 1;
                out.negate();
            }
            "time" if self.times_compound() => self.at += "time".len(),
            "coproc" | "in" => self.skip_stray(),
            _ if self.at_compound() || self.at_function() => {
                self.compound().into_iter().for_each(|node| out.compound(node));
            }
            _ => return false,
        }
        true
    }

    /// Whether the `time` here comes before a compound command. Before a simple one, it is read as a prefix.
    fn times_compound(&mut self) -> bool {
        let start = self.at;
        self.at += "time".len();
        let compound = self.skip_blanks() && self.at_compound();
        self.at = start;
        compound
    }

    /// Reads a redirection, if one starts here.
    pub fn redirect(&mut self, out: &mut Assembler) -> bool {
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
        // In `> 2> file`, the number belongs to the next redirection, so this one has no target.
        self.understood &= copied.is_none() || operator.ends_with('&') || !self.rest().starts_with(['<', '>']);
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
