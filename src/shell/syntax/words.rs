//! Reads one POSIX word: its quotes, escapes and expansions.

use super::posix::Reader;
use super::{MAX_NESTING, Part, RawWord};

pub(in crate::shell) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_char)
}

pub(super) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Adds text to a word, joining it to a last part of the same kind.
pub(super) fn push_text(parts: &mut RawWord, text: &str, quoted: bool) {
    match (parts.last_mut(), quoted) {
        (Some(Part::Quoted(last)), true) | (Some(Part::Bare(last)), false) => last.push_str(text),
        (_, true) => parts.push(Part::Quoted(text.to_owned())),
        (_, false) => parts.push(Part::Bare(text.to_owned())),
    }
}

impl<'a> Reader<'a> {
    pub fn word(&mut self) -> RawWord {
        self.parts(" \t\r\n;&|()<>")
    }

    pub fn next_char(&mut self) -> &'a str {
        let rest = self.rest();
        let length = rest.chars().next().map_or(0, char::len_utf8);
        self.at += length;
        &rest[..length]
    }

    /// Reads up to an unquoted character of `stops`.
    fn parts(&mut self, stops: &str) -> RawWord {
        let mut parts = Vec::new();
        loop {
            let plain = self.take_while(|c| !stops.contains(c) && !matches!(c, '\\' | '\'' | '"' | '$' | '`'));
            if !plain.is_empty() {
                push_text(&mut parts, plain, false);
            }
            if self.eat("\\") {
                match self.next_char() {
                    "\n" => {}
                    escaped => push_text(&mut parts, escaped, true),
                }
            } else if self.eat("'") {
                self.single_quoted(&mut parts);
            } else if self.eat("$'") {
                self.ansi_quoted(&mut parts);
            } else if self.eat("\"") || self.eat("$\"") {
                self.double_quoted(&mut parts);
            } else if self.rest().starts_with(['$', '`']) {
                self.expansion(&mut parts, false);
            } else if self.depth >= MAX_NESTING || !stops.contains('(') || !self.parenthesis(&mut parts) {
                return parts;
            }
        }
    }

    /// Reads the parentheses that belong to a word: a process substitution, an array or an extended glob.
    fn parenthesis(&mut self, parts: &mut RawWord) -> bool {
        let before = match parts.last() {
            Some(Part::Bare(text)) => text.chars().next_back(),
            _ => None,
        };
        if self.eat("<(") || self.eat(">(") {
            parts.push(Part::Process(self.substitution().to_owned()));
        } else if before == Some('=') && self.eat("(") {
            let mut elements = Vec::new();
            while self.skip_blanks() && !self.rest().starts_with(')') {
                // Without `(` among the stops, arrays cannot nest.
                match self.parts(" \t\r\n;&|)<>") {
                    element if element.is_empty() => self.understood &= self.next_char() == "\n",
                    element => elements.push(element),
                }
            }
            self.understood &= self.eat(")");
            parts.push(Part::Array(elements));
        } else if before.is_some_and(|c| "!@*+?".contains(c)) && self.rest().starts_with('(') {
            let start = self.at;
            self.take_while(|c| !") \n$`".contains(c));
            self.understood &= self.eat(")");
            parts.push(Part::Opaque { source: self.code[start..self.at].to_owned(), inner: Vec::new() });
        } else {
            return false;
        }
        true
    }

    /// A quote that is never closed is dropped, so that the commands after it are still seen.
    fn single_quoted(&mut self, parts: &mut RawWord) {
        match self.rest().split_once('\'') {
            Some((text, _)) => {
                self.at += text.len() + 1;
                push_text(parts, text, true);
            }
            None => self.understood = false,
        }
    }

    fn double_quoted(&mut self, parts: &mut RawWord) {
        if !self.rest().contains('"') {
            self.understood = false;
            return;
        }
        if self.rest().starts_with('"') {
            push_text(parts, "", true);
        }
        self.interpolated(parts, Some('"'));
        self.understood &= self.eat("\"");
    }

    fn ansi_quoted(&mut self, parts: &mut RawWord) {
        let start = self.at;
        while !self.rest().is_empty() && !self.rest().starts_with('\'') {
            self.eat("\\");
            self.next_char();
        }
        push_text(parts, &crate::shell::text::unescape(&self.code[start..self.at]), true);
        self.understood &= self.eat("'");
    }

    /// Reads text in which only expansions and a few escapes are special, up to `closer` or the end.
    pub fn interpolated(&mut self, parts: &mut RawWord, closer: Option<char>) {
        loop {
            let plain = self.take_while(|c| Some(c) != closer && !matches!(c, '\\' | '$' | '`'));
            if !plain.is_empty() {
                push_text(parts, plain, true);
            }
            if self.eat("\\") {
                if self.rest().starts_with(|c| Some(c) == closer || matches!(c, '\\' | '$' | '`')) {
                    push_text(parts, self.next_char(), true);
                } else if !self.eat("\n") {
                    push_text(parts, "\\", true);
                }
            } else if self.rest().starts_with(['$', '`']) {
                self.expansion(parts, true);
            } else {
                return;
            }
        }
    }

    fn expansion(&mut self, parts: &mut RawWord, quoted: bool) {
        let start = self.at;
        if self.depth >= MAX_NESTING {
            self.understood = false;
            return push_text(parts, self.next_char(), quoted);
        }
        let part = if self.eat("`") {
            Part::Output { code: self.backquoted(), quoted }
        } else if self.eat("$((") {
            self.arithmetic(start)
        } else if self.eat("$(") {
            Part::Output { code: self.substitution().to_owned(), quoted }
        } else if self.eat("${") {
            self.braced(start, quoted)
        } else {
            self.at += 1;
            let special = self.rest().starts_with(|c: char| c.is_ascii_digit() || "?$!#@*-".contains(c));
            let name = if special { self.next_char() } else { self.take_while(is_name_char) }.to_owned();
            if name.is_empty() {
                return push_text(parts, "$", quoted);
            }
            Part::Variable { source: format!("${name}"), name, operator: String::new(), operand: Vec::new(), quoted }
        };
        parts.push(part);
    }

    fn backquoted(&mut self) -> String {
        let mut code = String::new();
        while !self.rest().is_empty() && !self.rest().starts_with('`') {
            if self.eat("\\") && !self.rest().starts_with(['`', '$', '\\']) {
                code.push('\\');
            }
            code.push_str(self.next_char());
        }
        self.understood &= self.eat("`");
        code
    }

    fn braced(&mut self, start: usize, quoted: bool) -> Part {
        let name_start = self.at;
        if self.take_while(is_name_char).is_empty() && self.rest().starts_with(['?', '$', '!', '#', '@', '*']) {
            self.at += 1;
            self.take_while(is_name_char);
        }
        let before_index = self.at;
        if self.eat("[") {
            self.take_while(|c| is_name_char(c) || "@*-".contains(c));
            if !self.eat("]") {
                self.at = before_index;
            }
        }
        let name = self.code[name_start..self.at].to_owned();
        let operator = ":- := :? :+ - = ? + ## # %% %".split(' ').find(|operator| self.eat(operator));
        self.depth += 1;
        let operand = self.parts("}");
        self.depth -= 1;
        self.understood &= self.eat("}");
        let source = self.code[start..self.at].to_owned();
        if operator.is_none() && !operand.is_empty() {
            return Part::Opaque { source, inner: operand };
        }
        Part::Variable { name, operator: operator.unwrap_or("").to_owned(), operand, source, quoted }
    }

    /// Reads to the `))` that closes the arithmetic opened at `start`.
    pub fn arithmetic(&mut self, start: usize) -> Part {
        let mut inner = Vec::new();
        let mut open = 2usize;
        self.depth += 1;
        while open > 0 && !self.rest().is_empty() {
            if self.rest().starts_with(['$', '`']) {
                self.expansion(&mut inner, true);
                continue;
            }
            match self.next_char() {
                "(" => open += 1,
                ")" => {
                    open -= 1;
                    // Parentheses that close apart were two subshells after all.
                    self.understood &= open != 1 || self.rest().starts_with(')');
                }
                _ => {}
            }
        }
        self.depth -= 1;
        self.understood &= open == 0;
        Part::Opaque { source: self.code[start..self.at].to_owned(), inner }
    }
}
