//! Walks chains, branches, loops, functions and traps.

use std::mem::{replace, take};
use std::rc::Rc;

use super::expand::Certainty;
use super::flow::{Flow, Status};
use super::{Errexit, Walker};
use crate::shell::plan::Env;
use crate::shell::syntax::{Node, RawWord};
use crate::shell::{Command, Input, Word};
use crate::words::fits_glob;

/// A `for` over more words than this is walked once, with its variable unknown.
const MAX_UNROLLED: usize = 64;
const MAX_FUNCTIONS: usize = 256;
/// How deep functions, scripts, tasks and other shells may call each other.
pub(super) const MAX_CALLS: usize = 10;

/// Where the alternatives of a choice end.
#[derive(Default)]
struct Ends {
    flow: Flow,
    cwd: Option<Rc<str>>,
}

impl Walker<'_> {
    /// Walks one alternative from `start`, and adds its end to `ends`.
    fn alternative(&mut self, start: Flow, ends: &mut Ends, walk: impl FnOnce(&mut Self)) {
        let (others, cwd) = (replace(&mut self.flow, start), self.scope.cwd.clone());
        walk(self);
        let (flow, cwd) = (replace(&mut self.flow, others), replace(&mut self.scope.cwd, cwd));
        if !flow.is_dead() {
            ends.cwd = cwd.filter(|cwd| ends.flow.is_dead() || ends.cwd.as_ref() == Some(cwd));
            ends.flow.join(flow);
        }
    }

    /// Goes on from `ends`, together with the paths that took no alternative.
    fn rejoin(&mut self, mut ends: Ends) {
        let rest = take(&mut self.flow);
        self.alternative(rest, &mut ends, |_| {});
        if !ends.flow.is_dead() {
            self.scope.cwd = ends.cwd;
        }
        self.flow = ends.flow;
    }

    /// Walks code whose status is being tested, so that `set -e` does not apply to it.
    fn tested(&mut self, node: &Node) {
        self.with_errexit(Errexit::Ignored, |walker| walker.node(node));
    }

    pub(super) fn not(&mut self, node: &Node) {
        // Bash heeds a `set -e` that is switched on inside a negated compound command.
        let plain = matches!(node, Node::Simple(_)) && self.scope.functions.is_empty();
        self.with_errexit(if plain { Errexit::Ignored } else { Errexit::Maybe }, |walker| walker.node(node));
        self.flow.negate();
    }

    pub(super) fn chain(&mut self, first: &Node, rest: &[(bool, Node)]) {
        self.tested(first);
        for (index, (on_success, node)) in rest.iter().enumerate() {
            let walk = |walker: &mut Self| if index + 1 < rest.len() { walker.tested(node) } else { walker.node(node) };
            if *on_success {
                // A `cd` after `&&` is taken to have happened, as its author expects.
                let skipped = self.flow.take(false);
                walk(self);
                self.flow.join(skipped);
            } else {
                let (start, mut ends) = (self.flow.take(false), Ends::default());
                self.alternative(start, &mut ends, walk);
                self.rejoin(ends);
            }
        }
    }

    pub(super) fn branches(&mut self, arms: &[(Node, Node)], otherwise: &Node) {
        let mut ends = Ends::default();
        for (condition, body) in arms {
            if self.is_ruled_out(&self.flow) {
                break;
            }
            self.tested(condition);
            let start = self.flow.take(true);
            if !self.is_ruled_out(&start) {
                self.alternative(start, &mut ends, |walker| walker.node(body));
            }
        }
        let start = take(&mut self.flow);
        if !self.is_ruled_out(&start) {
            self.alternative(start, &mut ends, |walker| match otherwise {
                Node::List(nodes) if nodes.is_empty() => walker.flow.set(&Status::Known(true)),
                _ => walker.node(otherwise),
            });
        }
        self.rejoin(ends);
    }

    /// Whether a branch is left out because the arguments of its script or function rule it out. On the line itself,
    /// even a branch that cannot run is listed.
    fn is_ruled_out(&self, flow: &Flow) -> bool {
        flow.is_dead() && self.scope.calls > 0 && self.understood
    }

    pub(super) fn case(&mut self, subject: &RawWord, arms: &[(Vec<RawWord>, Node)]) {
        self.certainty = Certainty::Sure;
        let subject = self.string(subject);
        let certainty = self.certainty;
        let mut ends = Ends::default();
        for (patterns, body) in arms {
            self.certainty = certainty;
            let patterns: Vec<Word> = patterns.iter().map(|pattern| self.string(pattern)).collect();
            let decidable = subject.known && !subject.glob && self.certainty == Certainty::Sure;
            let decidable = decidable && patterns.iter().all(|word| word.known && !word.text.contains('['));
            let decidable =
                decidable && self.spend(subject.text.len() * patterns.iter().map(|p| p.text.len()).sum::<usize>());
            let matches =
                |word: &Word| if word.glob { fits_glob(&word.text, &subject.text) } else { word.text == subject.text };
            if decidable && !patterns.iter().any(matches) {
                continue;
            }
            let certain = decidable || patterns.iter().any(|word| word.glob && word.text == "*");
            let start = if certain { take(&mut self.flow) } else { self.flow.clone() };
            self.alternative(start, &mut ends, |walker| match body {
                Node::List(nodes) if nodes.is_empty() => walker.flow.set(&Status::Known(true)),
                _ => walker.node(body),
            });
            if certain {
                break;
            }
        }
        self.flow.set(&Status::Known(true));
        self.rejoin(ends);
    }

    /// Walks one round of a loop, and returns the paths that left it by `break`.
    fn round(&mut self, walk: impl FnOnce(&mut Self)) -> Flow {
        let outer = self.jumps.in_loop.replace(Default::default());
        walk(self);
        let (breaks, continues) = replace(&mut self.jumps.in_loop, outer).unwrap_or_default();
        self.flow.join(continues);
        breaks
    }

    /// Walks a loop whose number of rounds is unknown, once, from a state that stands for any round.
    pub(super) fn repeat(&mut self, condition: Option<(bool, &Node)>, body: impl FnOnce(&mut Self)) {
        let (first, cwd) = (self.commands.len(), self.scope.cwd.clone());
        let unsure = replace(&mut self.scope.unsure, true);
        self.flow.forget_saved();
        self.flow.set(&Status::Unknown);
        let start = self.flow.clone();
        let mut done = Flow::default();
        let breaks = self.round(|walker| {
            done = match condition {
                Some((wanted, condition)) => {
                    walker.tested(condition);
                    walker.flow.take(!wanted)
                }
                None => walker.flow.clone(),
            };
            body(walker);
        });
        self.commands[first..].iter_mut().for_each(|command| command.looped = true);
        let mut again = take(&mut self.flow);
        // A later round may end well after a failure in this one.
        if let Some(facts) = again.facts(|_| true) {
            for index in (first..self.commands.len()).filter(|index| !facts.excludes_failure_of(*index)) {
                self.commands[index].fails_line = false;
            }
            if facts.lost || again.has_new_options(&start) {
                again.lose_track();
                done.join(again);
            }
        }
        done.set(&Status::Unknown);
        done.join(breaks);
        done.forget_saved();
        self.flow = done;
        self.scope.unsure = unsure;
        self.scope.cwd.take_if(|now| Some(&*now) != cwd.as_ref());
    }

    pub(super) fn for_each(&mut self, name: &str, words: &[RawWord], body: &Node) {
        self.certainty = Certainty::Sure;
        let mut items: Vec<Word> = words.iter().flat_map(|word| self.fields(word)).collect();
        let certainty = self.certainty;
        if items.len() > MAX_UNROLLED {
            items = vec![Word::unknown(format!("${name}"))];
        }
        if items.is_empty() {
            self.flow.set(&Status::Known(true));
        }
        let mut breaks = Flow::default();
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 && !self.spend(1) {
                break;
            }
            let once = item.known && !item.glob && certainty != Certainty::Doubtful;
            let walk = |walker: &mut Self| {
                walker.certainty = if once { certainty } else { Certainty::Assumed };
                walker.assign(name, Some(vec![item]), &Status::Unknown);
                walker.node(body);
            };
            if once { breaks.join(self.round(walk)) } else { self.repeat_items(walk, &mut breaks) }
        }
        self.flow.join(breaks);
    }

    /// Walks the rounds that one glob or unknown word stands for. A `break` among them skips the later words too.
    fn repeat_items(&mut self, walk: impl FnOnce(&mut Self), breaks: &mut Flow) {
        self.repeat(None, |walker| {
            walk(walker);
            breaks.join(walker.jumps.in_loop.as_ref().map(|(breaks, _)| breaks.clone()).unwrap_or_default());
        });
    }

    /// Walks a PowerShell or cmd block, in which `$_` stands for what is piped in.
    pub(super) fn block(&mut self, body: &Node) {
        if let Input::Pipe(source) = self.scope.streams.stdin {
            let source = match &self.commands[source] {
                Command { program, stdin: Input::Pipe(items), .. } if program == "foreach-object" => *items,
                _ => source,
            };
            self.assign_unknown("_", Some(source));
        }
        self.repeat(None, |walker| walker.node(body));
    }

    pub(super) fn define(&mut self, name: &str, body: &Rc<Node>) {
        if self.scope.functions.len() < MAX_FUNCTIONS {
            let old = Rc::make_mut(&mut self.scope.functions).insert(name.to_owned(), body.clone());
            // Which of two definitions holds may depend on the path.
            if old.is_some_and(|old| !Rc::ptr_eq(&old, body)) {
                self.flow.lose_track();
            }
        } else {
            self.understood = false;
        }
        self.flow.set(&Status::Known(true));
    }

    /// Walks a function's body in place of its call, so that its name is never taken for a program's.
    pub(super) fn call(&mut self, body: &Node, mut words: Vec<Word>, env: &Env) {
        if self.scope.calls >= MAX_CALLS || !self.spend(1) {
            self.understood = false;
            return;
        }
        if let Some(script) = self.scope.positional.as_ref().and_then(|words| words.first()) {
            words[0] = script.clone();
        }
        let sure = self.certainty == Certainty::Sure;
        let unsure = self.scope.unsure;
        self.scope.unsure |= !sure;
        let positional = self.scope.positional.replace(words.into());
        let (locals, shifted) = (take(&mut self.scope.locals), self.scope.shifted.take());
        env.iter().for_each(|(name, _)| self.make_local(name));
        self.import(env);
        self.scope.calls += 1;
        self.returning(|walker| walker.node(body));
        self.scope.calls -= 1;
        for (name, hidden) in replace(&mut self.scope.locals, locals).into_iter().rev() {
            self.flow.save(&name, &Status::Unknown);
            let variables = Rc::make_mut(&mut self.scope.variables);
            match hidden {
                Some(variable) => variables.insert(name, variable),
                None => variables.remove(&name),
            };
        }
        (self.scope.positional, self.scope.shifted) = (positional, shifted);
        self.scope.unsure = unsure;
    }

    /// Walks code that `return` ends.
    pub(super) fn returning(&mut self, walk: impl FnOnce(&mut Self)) {
        let (returns, in_loop) = (self.jumps.returns.replace(Flow::default()), self.jumps.in_loop.take());
        walk(self);
        self.flow.join(replace(&mut self.jumps.returns, returns).unwrap_or_default());
        self.jumps.in_loop = in_loop;
    }

    /// Walks the traps of a shell that is ending. A trap changes the status only by calling `exit`.
    pub(super) fn run_traps(&mut self) {
        for trap in take(&mut self.scope.traps) {
            let (ends, first) = (self.flow.clone(), self.commands.len());
            if !trap.on_exit {
                self.flow = trap.flow.clone();
                self.flow.forget_saved();
                self.flow.set(&Status::Unknown);
            }
            // A bare `exit` in a trap keeps the status that the trap started with.
            self.flow.save(super::builtins::BEFORE_TRAP, &Status::Last);
            self.scope.in_trap = true;
            self.with_errexit(Errexit::Maybe, |walker| walker.code(&trap.code));
            self.flow = ends;
            let exits = take(&mut self.jumps.exits);
            let masks = !trap.on_exit && !exits.clone().take(true).is_dead();
            self.allow_failures(if masks { trap.first } else { first });
            self.flow.join(exits);
        }
    }
}
