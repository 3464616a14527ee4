//! Walks the commands that another command runs, and derives its exit status from theirs.

use std::mem::{replace, take};
use std::rc::Rc;

use super::control::MAX_CALLS;
use super::flow::{Flow, Shell, Status};
use super::{Errexit, Walker};
use crate::shell::launch;
use crate::shell::place::below;
use crate::shell::plan::{Body, Plan, PlanStatus, Sources, Step};
use crate::shell::{Command, Effect, Host, Input, Output, Place, Word};

/// Larger scripts and task files are not read.
const MAX_FILE: usize = 512 << 10;
/// How many earlier commands are searched for one that wrote the file being read.
const MAX_LOOK_BACK: usize = 256;
/// What looking for a file costs from the budget.
const READ_COST: usize = 512;

impl Sources for Walker<'_> {
    fn written(&mut self, place: &Place) -> Option<Word> {
        let index = self.last_writer(place)?;
        let command = &self.commands[index];
        let replaces = matches!(&command.stdout, Output::File { target, append: false } if target.place == *place);
        let text = self.prints(index).filter(|_| replaces && command.host == self.scope.host)?;
        self.spend(text.text.len()).then_some(text)
    }

    fn read(&mut self, place: &Place) -> Option<String> {
        // Once the line has changed a file, what is on disk is not what will run.
        if self.last_writer(place).is_some() {
            return self.written(place).map(|text| text.text);
        }
        let Place::Repo(path) = place else { return None };
        let installed = ["node_modules", ".venv", "venv", "vendor", "target"];
        if path.is_empty() || installed.iter().any(|dir| below(path, dir).is_some()) || !self.spend(READ_COST) {
            return None;
        }
        (self.context.read)(path).filter(|text| text.len() <= MAX_FILE && self.spend(text.len() / 32))
    }

    fn input(&mut self, command: &Command) -> Option<Word> {
        let file = match (&command.input, &command.stdin) {
            (Some(text), _) => return Some(text.clone()),
            (None, Input::File(file)) => file,
            (None, Input::Pipe(writer)) => match &self.commands[*writer] {
                Command { program, args, .. } if program == "cat" && args.len() == 1 => &args[0],
                _ => return None,
            },
            (None, _) => return None,
        };
        self.read(&file.place.clone()).map(Word::literal)
    }

    fn place_of(&self, path: &str) -> Place {
        self.place(path)
    }
}

impl Walker<'_> {
    /// The latest command that is known to write to `place`.
    fn last_writer(&mut self, place: &Place) -> Option<usize> {
        let recent = self.commands.len().saturating_sub(MAX_LOOK_BACK)..self.commands.len();
        let cost = self.commands[recent.clone()].iter().map(|command| command.args.len() + 8).sum();
        if *place == Place::Unknown || !self.spend(cost) {
            return None;
        }
        let writes = |command: &Command| matches!(command.effect(), Effect::Edits(places) if places.contains(place));
        recent.rev().find(|index| writes(&self.commands[*index]))
    }

    /// What `command`, which will have `index`, runs.
    pub(super) fn plan(&mut self, command: &mut Command, index: usize) -> Option<Box<Plan>> {
        let plan = launch::plan(command, index, self).filter(|plan| !plan.steps.is_empty())?;
        if self.scope.calls >= MAX_CALLS || !self.spend(1) {
            self.understood = false;
            return None;
        }
        command.expanded = plan.complete;
        Some(Box::new(plan))
    }

    pub(super) fn follow(&mut self, index: usize, plan: &Plan) {
        if plan.status == PlanStatus::SameShell {
            return self.in_same_shell(index, plan);
        }
        let (mut start, understood) = (self.flow.clone(), replace(&mut self.understood, true));
        self.subshell(|walker| walker.steps(index, plan));
        let followed = self.understood && !self.flow.is_lost();
        if plan.status == PlanStatus::Independent || !followed {
            self.allow_failures(index + 1);
            self.flow = start;
            self.flow.set(&Status::Unknown);
        } else {
            let success = self.flow.clone().take(true).facts(|_| true).unwrap_or_default();
            self.commands[index].proves = success.succeeded.latest().take_while(|inner| *inner > index).collect();
            // The command can also fail for reasons of its own, before or after what it runs.
            start.join(self.flow.clone());
            start.set(&Status::Known(false));
            self.flow.join(start);
        }
        self.commands[index].expanded &= self.understood;
        // A script file that is not understood counts as an unknown program, and the line is still understood.
        self.understood = understood && (self.understood || (plan.from_file && self.budget > 0));
    }

    fn in_same_shell(&mut self, index: usize, plan: &Plan) {
        let (parent, exits) = (self.scope.parent.replace(index), take(&mut self.jumps.exits));
        self.scope.calls += 1;
        for step in &plan.steps {
            let Body::Code { code, positional, .. } = &step.body else { continue };
            if positional.is_empty() {
                self.code(code);
            } else {
                let outer = self.scope.positional.take();
                self.scope.positional = (positional.len() > 1).then(|| positional[..].into());
                self.returning(|walker| walker.code(code));
                self.scope.positional = outer;
            }
        }
        self.scope.calls -= 1;
        self.scope.parent = parent;
        let mut inner_exits = replace(&mut self.jumps.exits, exits);
        inner_exits.record(index);
        self.jumps.exits.join(inner_exits);
    }

    /// Sets up the new process, and walks the steps until one fails.
    fn steps(&mut self, index: usize, plan: &Plan) {
        let scope = &mut self.scope;
        (scope.variables, scope.functions, scope.shifted, scope.in_trap) = Default::default();
        scope.parent = Some(index);
        scope.calls += 1;
        scope.background = self.commands[index].background || plan.background;
        scope.unsure |= self.certainty != super::Certainty::Sure;
        if let Some((text, source)) = &plan.placeholder {
            scope.placeholder = Some((text.as_str().into(), *source));
        }
        match plan.host {
            Some(host) => {
                // A container started on another machine mounts that machine's files.
                scope.host = if scope.host == Host::Remote { Host::Remote } else { host };
                (scope.cwd, scope.mounts) = (None, plan.mounts[..].into());
            }
            None => self.import(&self.commands[index].env.clone()),
        }
        self.import(&plan.env);
        if plan.consumes_input {
            self.scope.streams = Rc::new(super::streams::Streams { stdin: Input::None, text: None, ..self.streams() });
        }
        self.flow.configure(|shell| *shell = Shell::default());
        self.flow.set(&Status::Known(true));
        let mut failed = Flow::default();
        for step in &plan.steps {
            let skipped = if step.optional { self.flow.clone() } else { Flow::default() };
            self.with_errexit(Errexit::Applies, |walker| walker.subshell(|walker| walker.step(step)));
            if step.failure_ignored {
                self.flow.set(&Status::Known(true));
            }
            let failures = self.flow.take(false);
            if plan.keeps_going {
                // Later steps still run, though the end is a failure whatever they do.
                let mut going = failures.clone();
                going.set(&Status::Known(true));
                going.save(FAILED, &Status::Known(false));
                self.flow.join(going);
            }
            failed.join(failures);
            self.flow.join(skipped);
        }
        self.flow.decide(|path| Some(path.is_zero(&Status::Saved(FAILED.to_owned())) != Some(false)));
        self.flow.join(failed);
    }

    fn step(&mut self, step: &Step) {
        if let Some(dir) = &step.dir {
            self.change_dir(&self.locate(dir.clone()));
        }
        match &step.body {
            Body::Code { dialect, code, positional, options } => {
                self.scope.dialect = *dialect;
                self.set(options);
                self.scope.positional = (!positional.is_empty()).then(|| positional[..].into());
                self.code(code);
            }
            Body::Words(words) if self.depth < super::MAX_DEPTH && !words.is_empty() => {
                self.spend(words.iter().map(|word| word.text.len()).sum());
                let words = words.iter().map(|word| self.locate(word.clone())).collect();
                self.run(words, Vec::new(), None);
            }
            Body::Words(_) => self.understood = false,
        }
    }
}

/// The hidden variable that notes a failed step.
const FAILED: &str = "step failed";
