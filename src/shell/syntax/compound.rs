//! Reads compound commands: groups, branches, loops and function definitions.
//!
//! Nothing is read twice. Where a keyword is missing, the command ends there and the code is not understood.

use std::mem::replace;
use std::rc::Rc;

use super::assemble::Assembler;
use super::posix::Reader;
use super::words::is_name_char;
use super::{MAX_NESTING, Node, Part, RawWord, Simple, bare};
use crate::words::listed;

const OPENERS: &str = "{ if while until for select case [[";

impl Reader<'_> {
    /// Whether a compound command other than a function definition starts here.
    pub fn at_compound(&self) -> bool {
        self.rest().starts_with('(') || listed(OPENERS, self.peek_word())
    }

    /// Whether `function` or `name ()` starts here.
    pub fn at_function(&self) -> bool {
        let after = self.rest().trim_start_matches(is_function_name_char).trim_start_matches([' ', '\t']);
        self.peek_word() == "function" || after.strip_prefix('(').is_some_and(|rest| rest.trim_start().starts_with(')'))
    }

    /// Reads the compound command that starts here. Past the limit of nesting, it only skips the opening word.
    pub fn compound(&mut self) -> Option<Node> {
        if self.depth >= MAX_NESTING {
            self.skip_stray();
            return None;
        }
        let start = self.at;
        self.depth += 1;
        let node = if self.eat("((") {
            simple(vec![vec![Part::Quoted("((".into())], vec![self.arithmetic(start)]])
        } else if self.eat("(") {
            Node::Subshell(Box::new(self.list_before(")")))
        } else if self.eat_keyword("{") {
            self.list_before("}")
        } else if self.eat_keyword("if") {
            self.branches()
        } else if self.eat_keyword("while") || self.eat_keyword("until") {
            let on_success = self.code[start..].starts_with("while");
            Node::While(on_success, Box::new(self.list_before("do")), Box::new(self.list_before("done")))
        } else if self.eat_keyword("for") || self.eat_keyword("select") {
            self.for_loop(self.code[start..].starts_with("select"))
        } else if self.eat_keyword("case") {
            self.case()
        } else if self.peek_word() == "[[" {
            self.conditional()
        } else {
            self.function()
        };
        self.depth -= 1;
        Some(node)
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        (keyword == ")" || self.peek_word() == keyword) && self.eat(keyword)
    }

    /// Reads a list that must hold a command.
    fn body(&mut self) -> Node {
        let body = self.list();
        self.understood &= !matches!(&body, Node::List(nodes) if nodes.is_empty());
        body
    }

    /// Reads a list, and the keyword that must end it.
    fn list_before(&mut self, closer: &str) -> Node {
        let body = self.body();
        self.understood &= self.eat_keyword(closer);
        body
    }

    fn branches(&mut self) -> Node {
        let mut arms = vec![(self.list_before("then"), self.body())];
        while self.eat_keyword("elif") {
            arms.push((self.list_before("then"), self.body()));
        }
        let otherwise = if self.eat_keyword("else") { self.body() } else { Node::List(Vec::new()) };
        self.understood &= self.eat_keyword("fi");
        Node::If(arms, Box::new(otherwise))
    }

    /// Reads a `for` or `select` loop. Only `for name in words` has known rounds; the others get one unknown word.
    fn for_loop(&mut self, is_select: bool) -> Node {
        self.skip_blanks();
        let (start, name) = (self.at, self.take_while(is_name_char));
        let unknown = |inner| vec![vec![Part::Opaque { source: format!("${name}"), inner }]];
        let counts = name.is_empty() && self.eat("((");
        self.understood &= counts || !name.is_empty();
        let words = if counts {
            unknown(vec![self.arithmetic(start)])
        } else if self.skip_lines() && self.eat_keyword("in") {
            let words = self.words();
            if is_select { unknown(words.concat()) } else { words }
        } else {
            unknown(Vec::new())
        };
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        let body = if self.eat_keyword("{") {
            self.list_before("}")
        } else {
            self.understood &= self.eat_keyword("do");
            self.list_before("done")
        };
        Node::For(name.to_owned(), words, Box::new(body))
    }

    /// The words up to the next operator or the end of the line.
    fn words(&mut self) -> Vec<RawWord> {
        std::iter::from_fn(|| self.skip_blanks().then(|| self.word()).filter(|word| !word.is_empty())).collect()
    }

    fn case(&mut self) -> Node {
        self.skip_blanks();
        let subject = self.word();
        self.understood &= !subject.is_empty() && self.skip_lines() && self.eat_keyword("in");
        let mut arms = Vec::new();
        while self.skip_lines() && self.peek_word() != "esac" {
            self.eat("(");
            let mut choices = vec![self.words()];
            while self.eat("|") {
                choices.push(self.words());
            }
            self.understood &= self.eat(")") && choices.iter().all(|words| words.len() == 1);
            arms.push((choices.concat(), self.list()));
            if self.eat(";;&") || self.eat(";&") {
                // Falling through to the next arm is not modelled.
                self.understood = false;
            } else if !self.eat(";;") {
                break;
            }
        }
        self.understood &= self.eat_keyword("esac");
        // With an unknown subject no arm is ruled out, so the commands of a misread arm are still listed.
        let subject =
            if self.understood { subject } else { vec![Part::Opaque { source: String::new(), inner: subject }] };
        Node::Case(subject, arms)
    }

    /// Reads `[[ … ]]` as a simple command. Inside it, operators are plain words.
    fn conditional(&mut self) -> Node {
        let mut words = Vec::new();
        while self.skip_blanks() {
            let operator = self.take_while(|c| "&|()<>;\n".contains(c));
            let word = if operator.is_empty() { self.word() } else { vec![Part::Quoted(operator.into())] };
            if bare(&word) == Some("]]") {
                words.push(vec![Part::Quoted("]]".into())]);
                return simple(words);
            }
            words.push(word);
        }
        self.understood = false;
        simple(words)
    }

    /// Reads a function's definition. A body that is not understood may have taken in the commands that follow it,
    /// so it is returned in place of the definition, to be listed even if nothing calls it.
    fn function(&mut self) -> Node {
        if self.eat_keyword("function") {
            self.skip_blanks();
        }
        let name = self.take_while(is_function_name_char);
        if self.skip_blanks() && self.at_function() && self.eat("(") {
            self.skip_lines();
            self.eat(")");
        }
        let outer = replace(&mut self.understood, !name.is_empty());
        let mut out = Assembler::default();
        match (self.skip_lines() && self.at_compound()).then(|| self.compound()).flatten() {
            Some(body) => out.compound(body),
            None => self.understood = false,
        }
        while self.skip_blanks() && self.redirect(&mut out) {}
        // Not even a keyword may follow a redirection.
        self.understood &= out.is_between_commands() || self.peek_word().is_empty();
        let (body, _) = out.finish();
        let node = if self.understood { Node::Function(name.to_owned(), Rc::new(body)) } else { body };
        self.understood &= outer;
        node
    }
}

fn simple(words: Vec<RawWord>) -> Node {
    Node::Simple(Simple { words, ..Simple::default() })
}

fn is_function_name_char(c: char) -> bool {
    c.is_alphanumeric() || "_-:./@".contains(c)
}
