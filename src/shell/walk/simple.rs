//! Turns one simple command into a `Command`, and decides what its status can be.

use std::mem::take;

use super::Walker;
use super::conditions::{self, Condition, status_of};
use super::expand::Certainty;
use super::flow::{Flow, Status};
use crate::shell::launch::{self, Prefixed};
use crate::shell::plan::{Env, Plan};
use crate::shell::syntax::{Assignment, Part, RawWord, Redirect, Simple, bare};
use crate::shell::text::program_name;
use crate::shell::{Command, Dialect, Output, Word};
use crate::words::listed;

/// What listing a command costs from the budget, besides its text.
const COMMAND_COST: usize = 16;
const MAX_PREFIXES: usize = 32;
/// A command keeps this many words, and its last one.
const MAX_WORDS: usize = 4096;

impl Walker<'_> {
    pub(super) fn simple(&mut self, simple: &Simple) {
        let substitutions = self.substitutions;
        let (words, doubtful) = self.words(&simple.words);
        let certainty = self.certainty;
        let mut env = Env::new();
        for assignment in &simple.assignments {
            if words.is_empty() {
                self.assignment(assignment);
            } else {
                env.push((assignment.name.clone(), Some(self.string(&assignment.value))));
            }
        }
        let outer = self.scope.streams.clone();
        let opened = self.redirect(&simple.redirects);
        let may_not_open = !opened.is_empty() || simple.redirects.iter().any(|r| matches!(r, Redirect::Read(_)));
        let first = self.commands.len();
        let keeps_streams = matches!(&words[..], [only] if only.text == "exec");
        let function = words.first().and_then(|name| self.scope.functions.get(&name.text)).cloned();
        self.certainty = certainty;
        if function.is_none() && !words.is_empty() {
            self.run(words, env, Some(AsWritten { words: &simple.words, may_not_open }));
        } else {
            let mut unopened = if may_not_open { self.flow.clone() } else { Flow::default() };
            match function {
                Some(body) => self.call(&body, words, &env),
                None if self.substitutions == substitutions => self.flow.set(&Status::Known(true)),
                // Assignments alone have the status of their last substitution.
                None if simple.redirects.is_empty() && simple.words.is_empty() => {}
                None => self.flow.set(&Status::Unknown),
            }
            unopened.set(&Status::Known(false));
            self.flow.join(unopened);
        }
        if doubtful {
            self.unprovable.extend(first..self.commands.len());
            self.allow_failures(first);
        }
        if !keeps_streams {
            self.scope.streams = outer;
        }
        self.list_unwritten_files(opened, first);
    }

    /// The expanded words, and whether the program's name comes from an assignment that may not have run.
    fn words(&mut self, raw: &[RawWord]) -> (Vec<Word>, bool) {
        self.certainty = Certainty::Sure;
        let program = raw.first().and_then(|word| bare(word));
        if let Some(program @ ("export" | "local" | "declare" | "typeset" | "readonly")) = program {
            return (self.declare(program, &raw[1..]), false);
        }
        let (mut words, mut doubtful) = (Vec::new(), false);
        self.understood &= raw.len() <= MAX_WORDS + 1;
        for word in raw.iter().take(MAX_WORDS).chain(raw.iter().skip(MAX_WORDS).next_back()) {
            self.spend(word.iter().map(Part::size).sum());
            let names_program = words.is_empty();
            words.extend(self.fields(word));
            doubtful |= names_program && self.certainty == Certainty::Doubtful;
        }
        (words, doubtful)
    }

    /// Makes an assignment, and returns its value.
    pub(super) fn assignment(&mut self, assignment: &Assignment) -> Word {
        self.certainty = Certainty::Sure;
        let is_list = self.scope.dialect != Dialect::Posix || matches!(assignment.value[..], [Part::Array(_)]);
        let values = match is_list {
            true => self.fields(&assignment.value),
            false => vec![Word { glob: false, ..self.string(&assignment.value) }],
        };
        let value = Word::joined(&values, " ");
        match assignment.name.split_once(['+', '[']) {
            Some((name, _)) => self.assign_unknown(name, value.fed_by),
            None => self.assign(&assignment.name, Some(values), &status_of(&assignment.value)),
        }
        value
    }

    /// A command with `words`, of which there is at least one, as it would start here.
    pub(super) fn command(&mut self, mut words: Vec<Word>) -> Command {
        self.spend(COMMAND_COST);
        let invoked = words.remove(0);
        let streams = self.streams();
        Command {
            program: launch::resolve_alias(self.scope.dialect, program_name(&invoked.text), &words),
            invoked,
            args: words,
            env: self.exported(),
            dir: self.place("."),
            host: self.scope.host,
            dialect: self.scope.dialect,
            parent: self.scope.parent,
            stdin: streams.stdin,
            input: streams.text,
            stdout: streams.stdout,
            stderr: streams.stderr,
            needs: self.flow.needs(),
            fails_line: !self.flow.is_dead(),
            dead: self.flow.is_dead(),
            background: self.scope.background,
            ..Command::default()
        }
    }

    /// Lists the command that `words` start, and all that it runs.
    pub(super) fn run(&mut self, words: Vec<Word>, env: Env, written: Option<AsWritten>) {
        if self.is_full() {
            return;
        }
        let (cwd, sure) = (self.scope.cwd.clone(), self.certainty == Certainty::Sure);
        let mut command = Box::new(self.command(words));
        for (name, value) in env {
            command.set_variable(name, value);
        }
        let (hides_status, may_skip) = self.drop_prefixes(&mut command);
        let in_shell = command.wrappers.iter().all(|wrapper| listed("command builtin time", wrapper));
        let written = written.filter(|_| in_shell && !command.invoked.text.contains('/'));
        let replaces_shell = command.wrappers.first().is_some_and(|wrapper| wrapper == "exec");
        let index = self.commands.len();
        let plan = self.plan(&mut command, index);
        let moved = self.scope.cwd != cwd;
        let raw = written.map(|written| written.words.get(1 + command.wrappers.len()..).unwrap_or_default());
        let condition = match written.zip(raw) {
            Some((written, raw)) if !written.may_not_open => conditions::of(&command, raw, sure),
            _ => Condition::Fixed(None),
        };
        if written.is_some() && plan.is_none() {
            self.builtin(&command);
        }
        self.commands.push(*command);
        if hides_status {
            self.ignoring_status(|walker| walker.record_status(index, plan, &condition));
            self.flow.set(&Status::Unknown);
        } else if !raw.is_some_and(|raw| self.jump(index, raw)) {
            self.record_status(index, plan, &condition);
        }
        self.commands[index].fails_line &= !hides_status;
        if may_skip {
            self.unprovable.extend(index..self.commands.len());
        }
        if replaces_shell {
            self.jumps.exits.join(take(&mut self.flow));
        }
        if moved {
            self.scope.cwd = cwd;
        }
    }

    fn record_status(&mut self, index: usize, plan: Option<Box<Plan>>, condition: &Condition) {
        match plan {
            Some(plan) => self.follow(index, &plan),
            None => self.flow.decide(|path| condition.on(path)),
        }
        self.flow.record(index);
    }

    /// Removes prefixes such as `sudo`, and follows `-C`. Returns whether a prefix hides the exit status, and
    /// whether one may succeed without starting the command.
    fn drop_prefixes(&mut self, command: &mut Command) -> (bool, bool) {
        let (mut hides_status, mut skips) = (false, false);
        loop {
            for dir in launch::directories(command) {
                self.change_dir(&self.locate(dir));
                command.dir = self.place(".");
                self.spend(command.args.len());
                command.args = take(&mut command.args).into_iter().map(|word| self.locate(word)).collect();
            }
            let Some(Prefixed { program, mut words, env, detaches, hides, may_skip, report }) =
                launch::prefix(command, self)
            else {
                return (hides_status, skips);
            };
            if command.wrappers.len() >= MAX_PREFIXES {
                self.understood = false;
                return (true, true);
            }
            if let Some(target) = report {
                self.list_unwritten_files(vec![Output::File { target, append: false }], self.commands.len());
            }
            env.into_iter().for_each(|(name, value)| command.set_variable(name, value));
            command.wrappers.push(std::mem::replace(&mut command.program, program));
            command.invoked = words.remove(0);
            command.args = words;
            command.background |= detaches;
            hides_status |= detaches || hides;
            skips |= may_skip;
        }
    }
}

/// How a command that the shell itself starts was written.
#[derive(Clone, Copy)]
pub(super) struct AsWritten<'a> {
    words: &'a [RawWord],
    /// It has a redirection that can fail.
    may_not_open: bool,
}

impl Command {
    fn set_variable(&mut self, name: String, value: Option<Word>) {
        if self.env.len() < super::scope::MAX_VARIABLES {
            self.env.retain(|(known, _)| *known != name);
        }
        self.env.push((name, value));
    }
}
