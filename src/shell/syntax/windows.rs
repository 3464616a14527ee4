//! Reads PowerShell and cmd: pipelines, lists, redirections, variables and blocks.
//!
//! Expressions are not evaluated. A block becomes code that may run any number of times.

use super::assemble::{Assembler, Operator};
use super::posix::Reader;
use super::words::{is_name_char, push_text};
use super::{Assignment, MAX_NESTING, Node, Part, RawWord, Redirect, Simple, bare};
use crate::shell::Dialect;
use crate::words::listed;

const BLOCK_KEYWORDS: &str = "if elseif else foreach for while do until try catch finally switch param";

pub(super) fn read(dialect: Dialect, code: &str) -> (Node, bool) {
    let mut reader = Windows { text: Reader::new(code, 0), powershell: dialect == Dialect::PowerShell };
    let node = reader.list(None);
    (node, reader.text.understood)
}

struct Windows<'a> {
    text: Reader<'a>,
    powershell: bool,
}

pub(super) fn is_delete(word: &str) -> bool {
    let calls = "[io.directory]::delete [io.file]::delete";
    word.starts_with('[') && listed(calls, &word.to_ascii_lowercase().replace("system.", ""))
}

fn variable(name: &str, source: &str) -> Part {
    let name = name.to_ascii_uppercase();
    let name = match name.strip_prefix("ENV:").unwrap_or(&name) {
        "LASTEXITCODE" | "ERRORLEVEL" => "?",
        "USERPROFILE" => "HOME",
        "CD" => "PWD",
        "PSITEM" => "_",
        other => other,
    };
    let (operator, operand) = Default::default();
    Part::Variable { name: name.to_owned(), operator, operand, source: source.to_owned(), quoted: true }
}

fn assign(name: &str, value: RawWord) -> Node {
    let assignments = vec![Assignment { name: name.to_ascii_uppercase(), value }];
    Node::Simple(Simple { assignments, ..Simple::default() })
}

fn export(name: &str, value: RawWord) -> Node {
    let setting = std::iter::once(Part::Bare(format!("{}=", name.to_ascii_uppercase()))).chain(value).collect();
    Node::Simple(Simple { words: vec![vec![Part::Bare("export".into())], setting], ..Simple::default() })
}

impl<'a> Windows<'a> {
    fn list(&mut self, closer: Option<&str>) -> Node {
        let mut out = Assembler::default();
        let mut closed = closer.is_none();
        while self.skip_blanks() {
            if closer.is_some_and(|closer| self.text.eat(closer)) {
                closed = true;
                break;
            }
            self.token(&mut out);
        }
        let (node, complete) = out.finish();
        self.text.understood &= complete && closed;
        node
    }

    fn skip_blanks(&mut self) -> bool {
        let escape = if self.powershell { ["`\n", "`\r\n"] } else { ["^\n", "^\r\n"] };
        let text = &mut self.text;
        while !text.take_while(|c| matches!(c, ' ' | '\t' | '\r')).is_empty() || escape.iter().any(|e| text.eat(e)) {}
        if self.powershell && text.eat("<#") {
            text.at += text.rest().find("#>").map_or(text.rest().len(), |end| end + 2);
        } else if text.rest().starts_with(if self.powershell { "#" } else { "::" }) {
            text.take_while(|c| c != '\n');
        }
        !text.rest().is_empty()
    }

    fn token(&mut self, out: &mut Assembler) {
        let operators = [("&&", Operator::And), ("||", Operator::Or), ("|", Operator::Pipe), ("\n", Operator::Newline)];
        if let Some((_, operator)) = operators.iter().find(|(text, _)| self.text.eat(text)) {
            out.operator(*operator);
        } else if self.text.eat("&") {
            // At the start of a command this is PowerShell's call operator.
            if out.at_start() && self.skip_blanks() {
                Some(self.word()).filter(|word| !word.is_empty()).into_iter().for_each(|word| out.word(word));
            } else {
                out.operator(if self.powershell { Operator::Ampersand } else { Operator::Newline });
            }
        } else if self.powershell && self.text.eat(";") {
            out.operator(Operator::Newline);
        } else if self.text.eat(if self.powershell { "{" } else { "(" }) {
            self.block(out);
        } else if self.text.eat(")") || (self.powershell && self.text.eat("}")) {
            self.text.understood = false;
        } else if !(self.text.eat(",") || self.redirect(out) || (out.at_start() && self.statement(out))) {
            let start = self.text.at;
            match self.word() {
                _ if self.text.at == start => drop(self.text.next_char()),
                word => {
                    // A value on its own is written to the pipeline.
                    let is_text = |part: &Part| matches!(part, Part::Quoted(_) | Part::Variable { .. });
                    let is_value = word.iter().all(is_text) || matches!(word[..], [Part::Output { .. }]);
                    if self.powershell && out.at_start() && is_value {
                        out.word(vec![Part::Bare("write-output".into())]);
                    }
                    out.word(word);
                }
            }
        }
    }

    fn nested(&mut self, closer: Option<&str>) -> Node {
        if self.text.depth >= MAX_NESTING {
            self.text.understood = false;
            return Node::List(Vec::new());
        }
        self.text.depth += 1;
        let node = self.list(closer);
        self.text.depth -= 1;
        node
    }

    /// A block given to a command, as in `ForEach-Object { … }`, reads that command's output.
    fn block(&mut self, out: &mut Assembler) {
        let body = self.nested(Some(if self.powershell { "}" } else { ")" }));
        if !out.at_start() {
            out.operator(Operator::Pipe);
        }
        out.compound(Node::Repeat(Box::new(body)));
        self.skip_blanks();
        if self.text.rest().starts_with(|c: char| c.is_ascii_alphabetic() || c == '-') {
            out.operator(Operator::Newline);
        }
    }

    /// Reads an assignment, or a statement that starts with a keyword.
    fn statement(&mut self, out: &mut Assembler) -> bool {
        let start = self.text.at;
        if !self.powershell {
            self.text.eat("@");
        }
        if self.powershell && self.dotnet_delete(out) {
            return true;
        }
        let head = self.text.take_while(|c| is_name_char(c) || "$:-".contains(c)).to_ascii_lowercase();
        let ends = !self.text.rest().starts_with(['.', '\\', '/']);
        self.skip_blanks();
        let found = match head.as_str() {
            _ if !ends => false,
            _ if self.powershell => self.powershell_statement(&head, out),
            _ => self.cmd_statement(&head, out),
        };
        if !found {
            self.text.at = start + usize::from(!self.powershell && self.text.code[start..].starts_with('@'));
        }
        found
    }

    /// Reads `[IO.Directory]::Delete(path, …)` as the cmdlet that does the same.
    fn dotnet_delete(&mut self, out: &mut Assembler) -> bool {
        let start = self.text.at;
        if !(is_delete(self.text.take_while(|c| is_name_char(c) || "[].:".contains(c))) && self.text.eat("(")) {
            self.text.at = start;
            return false;
        }
        self.skip_blanks();
        let path = self.word();
        let recursive = self.balanced(")").contains("$true").then_some("-Recurse");
        self.text.understood &= self.text.eat(")");
        ["remove-item"].into_iter().chain(recursive).for_each(|text| out.word(vec![Part::Bare(text.into())]));
        out.word(path);
        true
    }

    fn powershell_statement(&mut self, head: &str, out: &mut Assembler) -> bool {
        if let Some(name) = head.strip_prefix('$').filter(|_| self.text.eat("=")) {
            self.skip_blanks();
            let value = if self.text.rest().starts_with(|c: char| c.is_ascii_digit() || "'\"$@(".contains(c)) {
                self.values()
            } else {
                vec![Part::Output { code: self.balanced(";\n}").to_owned(), quoted: true }]
            };
            let exported = name.strip_prefix("env:");
            out.compound(if let Some(name) = exported { export(name, value) } else { assign(name, value) });
            return true;
        }
        if !listed(BLOCK_KEYWORDS, head) || (head == "foreach" && !self.text.rest().starts_with('(')) {
            return false;
        }
        if self.text.eat("(") {
            let code = self.balanced(")");
            self.text.understood &= self.text.eat(")");
            let output = |code: &str| vec![Part::Output { code: code.to_owned(), quoted: true }];
            out.compound(match code.split_once(" in ").filter(|_| head == "foreach") {
                Some((name, items)) => assign(name.trim().trim_start_matches('$'), output(items)),
                None => assign("_CONDITION", output(code)),
            });
            out.operator(Operator::Newline);
        }
        true
    }

    /// One value, or a comma list of them.
    fn values(&mut self) -> RawWord {
        let mut values = vec![self.word()];
        while self.skip_blanks() && self.text.eat(",") && self.skip_blanks() {
            values.push(self.word());
        }
        if values.len() == 1 { values.remove(0) } else { vec![Part::Array(values)] }
    }

    fn cmd_statement(&mut self, head: &str, out: &mut Assembler) -> bool {
        match head {
            "rem" => drop(self.text.take_while(|c| c != '\n')),
            "call" | "else" => {}
            "set" => {
                let setting = self.text.take_while(|c| !"&|\n".contains(c)).trim().trim_matches('"');
                let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
                let mut parts = Vec::new();
                Windows { text: Reader::new(value, 0), powershell: false }.double_quoted(&mut parts);
                out.compound(export(name, parts));
            }
            "if" | "for" => {
                let header = if head == "if" { self.skip_condition() } else { self.loop_header() };
                let line = self.text.rest().find('\n').filter(|_| !self.text.rest().starts_with('('));
                let end = line.map_or(self.text.end, |length| self.text.at + length);
                let outer_end = std::mem::replace(&mut self.text.end, end);
                let closer = self.text.eat("(").then_some(")");
                let body = self.nested(closer);
                self.text.end = outer_end;
                out.compound(Node::Repeat(Box::new(Node::List(header.into_iter().chain([body]).collect()))));
                out.operator(Operator::Newline);
            }
            _ => return false,
        }
        true
    }

    fn skip_condition(&mut self) -> Option<Node> {
        loop {
            let word = self.word();
            self.skip_blanks();
            match bare(&word).map(str::to_ascii_lowercase).as_deref() {
                Some("not" | "/i" | "exist" | "defined" | "errorlevel") => {}
                _ => return None,
            }
        }
    }

    /// Reads `/r %f in (set) do`, and gives the variable its set.
    fn loop_header(&mut self) -> Option<Node> {
        let name = self.text.take_while(|c| c != '(' && c != '\n').rsplit('%').next()?.get(..1)?;
        self.text.eat("(");
        let set = self.text.take_while(|c| c != ')' && c != '\n');
        self.text.eat(")");
        self.skip_blanks();
        self.word();
        self.skip_blanks();
        let items = set.split([' ', ',']).filter(|item| !item.is_empty()).map(|item| vec![Part::Bare(item.into())]);
        Some(assign(name, vec![Part::Array(items.collect())]))
    }

    fn redirect(&mut self, out: &mut Assembler) -> bool {
        let start = self.text.at;
        let stream = self.text.take_while(|c| c.is_ascii_digit() || c == '*');
        let Some(operator) = [">&", ">>", ">", "<"].into_iter().find(|operator| self.text.eat(operator)) else {
            self.text.at = start;
            return false;
        };
        let fd = stream.parse().unwrap_or(1);
        self.skip_blanks();
        let target = self.word();
        out.redirect(match operator {
            "<" => Redirect::Read(target),
            ">&" => Redirect::Copy { fd, from: bare(&target).and_then(|from| from.parse().ok()) },
            _ => Redirect::Write { fd, target, append: operator == ">>" },
        });
        if stream == "*" {
            out.redirect(Redirect::Copy { fd: 2, from: Some(1) });
        }
        true
    }

    fn word(&mut self) -> RawWord {
        let special = if self.powershell { " \t\r\n;&|<>,(){}'\"$`@" } else { " \t\r\n&|<>,()\"%^" };
        let (mut parts, is_string) = (Vec::new(), self.powershell && self.text.rest().starts_with('"'));
        loop {
            let plain = self.text.take_while(|c| !special.contains(c));
            if !plain.is_empty() {
                push_text(&mut parts, plain, false);
            }
            if self.text.eat("\"") {
                self.double_quoted(&mut parts);
                self.text.understood &= self.text.eat("\"");
                // In PowerShell an argument that opens with a quote ends where that closes. A backslash escapes nothing.
                if is_string && !self.text.rest().starts_with(['"', '.', '[']) {
                    return parts;
                }
            } else if !(self.expansion(&mut parts) || (self.powershell && self.powershell_literal(&mut parts))) {
                return parts;
            }
        }
    }

    fn powershell_literal(&mut self, parts: &mut RawWord) -> bool {
        if let Some((_, closer)) = [("@'", "\n'@"), ("@\"", "\n\"@")].iter().find(|(opener, _)| self.text.eat(opener)) {
            let rest = self.text.rest();
            let body = rest.split(closer).next().unwrap_or(rest);
            self.text.at += body.len();
            self.text.understood &= self.text.eat(closer) && (*closer == "\n'@" || !body.contains("$("));
            push_text(parts, body.trim_start_matches(['\r', '\n']), true);
        } else if self.text.eat("'") {
            push_text(parts, self.text.take_while(|c| c != '\''), true);
            self.text.understood &= self.text.eat("'");
            if self.text.rest().starts_with('\'') {
                push_text(parts, "'", true);
            }
        } else if self.text.eat("@(") || self.text.eat("(") {
            self.subexpression(parts);
        } else if self.text.eat("@") {
            push_text(parts, "@", false);
        } else {
            return false;
        }
        true
    }

    fn double_quoted(&mut self, parts: &mut RawWord) {
        let special = if self.powershell { "\"$`" } else { "\"%" };
        loop {
            let plain = self.text.take_while(|c| !special.contains(c));
            if !plain.is_empty() || !self.text.rest().starts_with(['$', '%']) {
                push_text(parts, plain, true);
            }
            if !self.expansion(parts) {
                return;
            }
        }
    }

    /// Reads an escape, a variable or a subexpression.
    fn expansion(&mut self, parts: &mut RawWord) -> bool {
        let start = self.text.at;
        let text = &mut self.text;
        if text.eat(if self.powershell { "`" } else { "^" }) {
            push_text(parts, text.next_char(), true);
        } else if self.powershell && text.eat("$(") {
            self.subexpression(parts);
        } else if text.eat(if self.powershell { "$" } else { "%" }) {
            let (opener, closer) = if self.powershell { ("{", "}") } else { ("%", "%") };
            let opened = text.eat(opener);
            let name = text.take_while(|c| is_name_char(c) || (self.powershell && c == ':'));
            if opened == self.powershell {
                text.eat(closer);
            }
            if name == "_" && text.eat(".") {
                text.take_while(is_name_char);
            }
            let source = &text.code[start..text.at];
            match name.to_ascii_lowercase().as_str() {
                "" | "true" | "false" | "null" => push_text(parts, source, true),
                _ => parts.push(variable(name, source)),
            }
        } else {
            return false;
        }
        true
    }

    fn subexpression(&mut self, parts: &mut RawWord) {
        parts.push(Part::Output { code: self.balanced(")").to_owned(), quoted: true });
        self.text.understood &= self.text.eat(")");
    }

    /// The text up to a character of `stops` that is outside quotes and brackets.
    fn balanced(&mut self, stops: &str) -> &'a str {
        let start = self.text.at;
        let mut open = 0usize;
        while !self.text.rest().is_empty() && (open > 0 || !self.text.rest().starts_with(|c| stops.contains(c))) {
            match self.text.next_char() {
                "(" | "{" => open += 1,
                ")" | "}" => open = open.saturating_sub(1),
                quote @ ("'" | "\"") => {
                    self.text.take_while(|c| !quote.starts_with(c));
                    self.text.next_char();
                }
                _ => {}
            }
        }
        &self.text.code[start..self.text.at]
    }
}
