//! Follows the syntax tree as a shell would, and lists the commands that it meets.

mod braces;
mod builtins;
mod conditions;
mod control;
mod expand;
mod flow;
mod nested;
mod printed;
mod scope;
mod simple;
mod streams;

use std::collections::BTreeSet;
use std::mem::{replace, take};

use super::syntax::{self, Node};
use super::{Command, Context, Dialect, Script};
use expand::Certainty;
use flow::{Flow, Status};
use scope::Scope;

/// Text past this many bytes is not read.
const MAX_LINE: usize = 4 << 20;
/// How deep the walk may recurse, counting functions, substitutions and nested shells together.
const MAX_DEPTH: usize = 100;
/// Past this many commands, statuses are no longer followed.
const MAX_FOLLOWED: usize = 4096;
/// Past this many commands, the rest of the line is not walked.
const MAX_COMMANDS: usize = 20_000;
/// Loops, variables, functions and tasks can make a short line stand for a great deal of text. They are followed
/// until the walk has handled this many bytes, plus `BUDGET_PER_BYTE` for each byte of the line.
const BUDGET: usize = 512 << 10;
const BUDGET_PER_BYTE: usize = 16;

/// Whether a failure ends a shell that has `set -e`.
#[derive(Clone, Copy, PartialEq)]
enum Errexit {
    Applies,
    /// The status is being tested.
    Ignored,
    /// Shells differ here.
    Maybe,
}

/// The paths that have jumped out of the code being walked.
#[derive(Default)]
struct Jumps {
    exits: Flow,
    /// Present inside a function or sourced file.
    returns: Option<Flow>,
    /// `break` and `continue`, present inside a loop.
    in_loop: Option<(Flow, Flow)>,
}

struct Walker<'a> {
    context: &'a Context<'a>,
    commands: Vec<Command>,
    understood: bool,
    scope: Scope,
    flow: Flow,
    jumps: Jumps,
    errexit: Errexit,
    /// The weakest certainty among the values expanded since it was last reset.
    certainty: Certainty,
    /// How many substitutions have been walked.
    substitutions: usize,
    /// The last number that was given to an assignment or a pipe to tell it from the others.
    marks: usize,
    /// Commands that are never proven, because they may not have started or may be another program.
    unprovable: BTreeSet<usize>,
    depth: usize,
    budget: usize,
}

pub(super) fn script(dialect: Dialect, line: &str, context: &Context) -> Script {
    let code = &line[..line.floor_char_boundary(MAX_LINE)];
    let mut walker = Walker {
        context,
        commands: Vec::new(),
        understood: code.len() == line.len(),
        scope: Scope::new(context, dialect),
        flow: Flow::start(),
        jumps: Jumps::default(),
        errexit: Errexit::Applies,
        certainty: Certainty::Sure,
        substitutions: 0,
        marks: 0,
        unprovable: BTreeSet::new(),
        depth: 0,
        budget: BUDGET + BUDGET_PER_BYTE * code.len(),
    };
    walker.subshell(|walker| walker.code(code));
    walker.finish()
}

impl Walker<'_> {
    fn finish(mut self) -> Script {
        let trusted = self.understood && !self.flow.is_lost();
        let success = self.flow.take(true).facts(|_| true);
        let is_provable = |index: &usize| trusted && !self.unprovable.contains(index);
        for (index, command) in self.commands.iter_mut().enumerate() {
            command.proven_by_success =
                is_provable(&index) && success.as_ref().is_some_and(|facts| facts.succeeded.has(index));
            command.proves.retain(is_provable);
            command.fails_line &= trusted && success.as_ref().is_none_or(|facts| facts.excludes_failure_of(index));
        }
        Script { commands: self.commands, understood: self.understood }
    }

    /// Takes `bytes` from the budget, if that many are left.
    fn spend(&mut self, bytes: usize) -> bool {
        let affordable = bytes < self.budget;
        self.budget = self.budget.saturating_sub(bytes);
        self.understood &= affordable;
        affordable
    }

    /// Whether the limit of commands is reached. If so, the line is marked as not understood.
    fn is_full(&mut self) -> bool {
        let full = self.commands.len() >= MAX_COMMANDS;
        self.understood &= !full;
        full
    }

    fn next_mark(&mut self) -> usize {
        self.marks += 1;
        self.marks
    }

    fn code(&mut self, code: &str) {
        if !self.is_full() && self.spend(code.len()) {
            let (node, understood) = syntax::read(self.scope.dialect, code);
            self.understood &= understood;
            self.node(&node);
        }
    }

    fn node(&mut self, node: &Node) {
        if self.is_full() || self.depth >= MAX_DEPTH {
            self.understood = false;
            return;
        }
        self.depth += 1;
        self.spend(1);
        // A line that is not understood proves nothing, so its statuses are not worth following.
        if self.commands.len() > MAX_FOLLOWED || !self.understood {
            self.flow.lose_track();
        }
        match node {
            Node::Simple(simple) => self.simple(simple),
            Node::List(nodes) => nodes.iter().for_each(|node| self.node(node)),
            Node::Chain(first, rest) => self.chain(first, rest),
            Node::Pipeline(stages) => self.pipeline(stages),
            Node::Not(node) => self.not(node),
            Node::Background(node) => self.background(node),
            Node::Subshell(node) => self.subshell(|walker| walker.node(node)),
            Node::Redirected(node, redirects) => self.redirected(node, redirects),
            Node::If(arms, otherwise) => self.branches(arms, otherwise),
            Node::While(wanted, condition, body) => self.repeat(Some((*wanted, condition)), |walker| walker.node(body)),
            Node::For(name, words, body) => self.for_each(name, words, body),
            Node::Case(subject, arms) => self.case(subject, arms),
            Node::Repeat(body) => self.block(body),
            Node::Function(name, body) => self.define(name, body),
        }
        if matches!(node, Node::Simple(_) | Node::Pipeline(_) | Node::Subshell(_)) {
            self.apply_errexit();
        }
        self.depth -= 1;
    }

    fn apply_errexit(&mut self) {
        match self.errexit {
            Errexit::Applies => self.jumps.exits.join(self.flow.take_errexit()),
            Errexit::Maybe => self.jumps.exits.join(self.flow.clone().take_errexit()),
            Errexit::Ignored => {}
        }
    }

    fn with_errexit(&mut self, errexit: Errexit, walk: impl FnOnce(&mut Self)) {
        let outer = replace(&mut self.errexit, errexit);
        walk(self);
        self.errexit = outer;
    }

    /// Walks code in a process of its own, whose changes to the shell's state end with it.
    fn subshell(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer_scope = Box::new(self.scope.clone());
        let outer_jumps = take(&mut self.jumps);
        self.scope.traps = Default::default();
        self.flow.enter_subshell();
        walk(self);
        self.flow.join(take(&mut self.jumps.exits));
        self.run_traps();
        self.flow.leave_subshell();
        self.jumps = outer_jumps;
        self.scope = *outer_scope;
    }

    /// Walks code in a subshell whose exit status has no effect on the line.
    fn ignoring_status(&mut self, walk: impl FnOnce(&mut Self)) {
        let (flow, first) = (self.flow.clone(), self.commands.len());
        self.subshell(walk);
        self.allow_failures(first);
        self.flow = flow;
    }

    /// Notes that the commands from `first` on may fail without failing the line.
    fn allow_failures(&mut self, first: usize) {
        self.commands[first..].iter_mut().for_each(|command| command.fails_line = false);
    }

    fn background(&mut self, node: &Node) {
        self.ignoring_status(|walker| {
            walker.scope.background = true;
            walker.node(node);
        });
        self.flow.set(&Status::Known(true));
    }
}
