//! Gathers words and operators into simple commands, pipelines, chains and lists, without recursion.

use std::mem::take;

use super::{Node, RawWord, Redirect, Simple, assignment};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Pipe,
    And,
    Or,
    Semicolon,
    Newline,
    Ampersand,
}

#[derive(Default)]
pub(super) struct Assembler {
    simple: Simple,
    compound: Option<Node>,
    negated: bool,
    stages: Vec<Node>,
    links: Vec<(bool, Node)>,
    /// The `&&` (true) or `||` before the pipeline being read.
    connector: Option<bool>,
    list: Vec<Node>,
    broken: bool,
}

impl Assembler {
    /// Whether the next word is the first of a command, and so may be a keyword.
    pub fn at_start(&self) -> bool {
        self.compound.is_none() && self.is_between_commands()
    }

    /// Whether no simple command is being read, so that a keyword may end the list.
    pub fn is_between_commands(&self) -> bool {
        self.simple.words.is_empty() && self.simple.assignments.is_empty() && self.simple.redirects.is_empty()
    }

    pub fn word(&mut self, word: RawWord) {
        if self.compound.is_some() {
            self.broken = true;
            self.operator(Operator::Newline);
        }
        match self.simple.words.is_empty().then(|| assignment(&word)).flatten() {
            Some(assignment) => self.simple.assignments.push(assignment),
            None => self.simple.words.push(word),
        }
    }

    pub fn redirect(&mut self, redirect: Redirect) {
        self.simple.redirects.push(redirect);
    }

    pub fn compound(&mut self, node: Node) {
        if !self.at_start() {
            self.operator(Operator::Newline);
        }
        self.compound = Some(node);
    }

    pub fn negate(&mut self) {
        self.broken |= !self.stages.is_empty();
        self.negated = !self.negated;
    }

    pub fn operator(&mut self, operator: Operator) {
        if self.at_start() {
            self.broken |= operator != Operator::Newline || self.negated;
            return;
        }
        let simple = take(&mut self.simple);
        self.stages.push(match self.compound.take() {
            Some(node) if simple.redirects.is_empty() => node,
            Some(node) => Node::Redirected(Box::new(node), simple.redirects),
            None => Node::Simple(simple),
        });
        if operator != Operator::Pipe {
            self.end_pipeline();
        }
        match operator {
            Operator::Pipe => {}
            Operator::And | Operator::Or => self.connector = Some(operator == Operator::And),
            _ => self.end_chain(operator == Operator::Ampersand),
        }
    }

    /// The list, and whether its operators all had their operands.
    pub fn finish(mut self) -> (Node, bool) {
        self.operator(Operator::Newline);
        let complete = !self.broken && self.stages.is_empty() && self.connector.is_none();
        self.end_pipeline();
        self.end_chain(false);
        (if self.list.len() == 1 { self.list.remove(0) } else { Node::List(self.list) }, complete)
    }

    fn end_pipeline(&mut self) {
        let node = match self.stages.len() {
            0 => return,
            1 => self.stages.remove(0),
            _ => Node::Pipeline(take(&mut self.stages)),
        };
        let node = if take(&mut self.negated) { Node::Not(Box::new(node)) } else { node };
        self.links.push((self.connector.take().unwrap_or(true), node));
    }

    fn end_chain(&mut self, background: bool) {
        if self.links.is_empty() {
            return;
        }
        let (_, first) = self.links.remove(0);
        let node = if self.links.is_empty() { first } else { Node::Chain(Box::new(first), take(&mut self.links)) };
        self.list.push(if background { Node::Background(Box::new(node)) } else { node });
    }
}
