//! Checks that are asked for by name: tasks, the project's scripts and the commands that it declares.

use super::candidate::{Basis, Candidate, RUNS_NO_CHECK};
use super::commands::{base_name, given, is_chore, is_within, lineage};
use super::invocation::{self, Invocation};
use super::names::{self, Promise};
use crate::model::CheckKind;
use crate::runners::{self, INFORMATIVE};
use crate::shell::{Command, Host, Place, Script, Task, Word};
use crate::words::fits_any;

/// Runners that the shell does not resolve, whose operands name tasks, and the task they run by default.
const TASK_RUNNERS: &[(&str, &str)] =
    &[("tox nox", "test"), ("rake", "ci"), ("moon rush invoke inv mage gulp grunt melos fastlane", "")];
/// Variables by which a makefile or rakefile is usually told which tests to run.
const NARROWING_VARIABLES: &str = "TEST=* TESTS=* T=* K=* ARGS=* *_ARGS=* FILTER=* RUN=* PKG=* FILE=* SPEC=*";

/// One of a project's own check commands, matched as a prefix of a command's words.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Declared {
    pub kind: CheckKind,
    pub command: String,
}

/// A command that asks for something by name.
#[derive(Default)]
pub struct Request {
    task: Task,
    runner: String,
    promises: Vec<Promise>,
    /// A file that is run, rather than a target of a task runner.
    is_script: bool,
}

/// The words beyond the declared ones, if the command starts with those.
pub fn declared_args<'a>(command: &'a Command, entry: &Declared) -> Option<&'a [Word]> {
    let is_program = |word: &str| {
        word.trim_start_matches("./") == command.invoked.text.trim_start_matches("./") || word == command.program
    };
    let words = || entry.command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    // The declaration may start with prefixes that the shell drops, such as `uv run`.
    let is_wrapped = words()
        .next()
        .is_some_and(|first| command.wrappers.iter().any(|wrapper| wrapper.split(' ').next() == Some(first)));
    let start = words().position(is_program).filter(|start| *start == 0 || is_wrapped)?;
    let mut args = command.args.iter();
    words().skip(start + 1).all(|word| args.next().is_some_and(|arg| arg.text == word)).then_some(args.as_slice())
}

/// Adds the candidate for a command that the project declares to be a check.
pub fn of_declared(script: &Script, index: usize, entry: &Declared, args: &[Word], found: &mut Vec<Candidate>) {
    let invocation = Invocation::unseen(args);
    if !invocation.is_check() {
        return;
    }
    let own = Candidate::new(index, &entry.command, entry.kind, Basis::Name, &invocation);
    let promise = Promise { kind: Some(entry.kind), plain: true, watches: false };
    // Known runners inside it remain checks of their own. The declaration replaces every other candidate there.
    found.retain(|inner| inner.basis == Basis::Runner || !is_within(script, inner.command, index));
    if !hand_down(script, &own, promise, found) {
        found.push(Candidate { whole: own.selection.is_empty(), ..own });
    }
}

/// Hands a task's narrowing down to the checks in its definition. Returns whether one is of the promised kind.
fn hand_down(script: &Script, task: &Candidate, promise: Promise, found: &mut [Candidate]) -> bool {
    let mut kept = false;
    for inner in
        found.iter_mut().filter(|inner| inner.command != task.command && is_within(script, inner.command, task.command))
    {
        let promised = promise.kind == Some(inner.kind);
        kept |= inner.basis != Basis::Summary && (promised || promise.kind.is_none());
        if promised && inner.basis == Basis::Vague {
            inner.basis = Basis::Name;
        }
        if promise.plain && promised {
            inner.whole = task.selection.is_empty();
            inner.selection.clone_from(&task.selection);
        } else if inner.selection.is_empty() {
            inner.selection.clone_from(&task.selection);
        }
    }
    kept
}

/// What the command asks for, if it runs a task, a script of the project or a container.
pub fn request(command: &Command) -> Option<Request> {
    if let Some(file) = script_file(command).filter(|_| command.task.is_none()) {
        let args = invocation::interpreted(command).map_or(&command.args[..], |(_, args)| args);
        let name = base_name(&file.text);
        // As in `./scripts/dev.sh test`.
        let verb = args
            .first()
            .filter(|word| !word.text.starts_with('-'))
            .and_then(|word| names::of_task(&word.text))
            .filter(|promise| promise.plain);
        let promise = names::of_script(name).filter(|promise| promise.kind.is_some() || verb.is_none()).or(verb);
        let args = args.iter().skip(usize::from(verb.is_some())).map(|word| word.text.clone()).collect();
        let task = Task { names: vec![name.to_owned()], args, ..Task::default() };
        return Some(Request { task, runner: name.to_owned(), promises: Vec::from_iter(promise), is_script: true });
    }
    if starts_container(command) {
        return Some(Request { runner: command.program.clone(), ..Request::default() });
    }
    let task = command.task.clone().or_else(|| unresolved_task(command))?;
    let is_make = fits_any("make gmake", &command.program);
    let promise = |name: &String| match name.as_str() {
        "check" if is_make => names::of_task("test"),
        "all" if is_make => names::of_task("build"),
        name => names::of_task(name),
    };
    let mut promises: Vec<_> = task.names.iter().filter_map(promise).collect();
    if task.names.is_empty() {
        promises.extend(names::of_task(if is_make { "build" } else { default_task(command).unwrap_or("") }));
    }
    promises.sort_by_key(|promise| promise.kind);
    promises.dedup_by_key(|promise| promise.kind);
    let runner = std::iter::once(&command.program).chain(&task.names).cloned().collect::<Vec<_>>().join(" ");
    Some(Request { task, runner, promises, is_script: false })
}

/// Whether it waits for an image's own command, which may well be the tests.
fn starts_container(command: &Command) -> bool {
    let has = |list| given(list, &command.args).is_some();
    fits_any("docker docker-compose podman", &command.program)
        && !command.expanded
        && has("run up")
        && !has("-d --detach")
}

/// The project's own file that this command runs.
fn script_file(command: &Command) -> Option<&Word> {
    let is_path = |word: &&Word| word.text.contains(['/', '\\']) && !word.text.contains("node_modules");
    let is_runner = || invocation::is_runner_program(&command.program) || default_task(command).is_some();
    let file = match invocation::interpreted(command) {
        Some((file, _)) => Some(file)
            .filter(|file| file.text.contains(['.', '/']) && !invocation::is_runner_program(base_name(&file.text))),
        None => Some(&command.invoked).filter(is_path).filter(|word| !word.text.contains("venv/") && !is_runner()),
    }?;
    let is_ours = match file.place {
        Place::Repo(_) => true,
        Place::Unknown => !file.text.starts_with('/'),
        Place::Temp(_) | Place::Outside(_) => command.host != Host::Local,
    };
    is_ours.then_some(file)
}

/// The default task of the command's program, if that is one of [`TASK_RUNNERS`].
fn default_task(command: &Command) -> Option<&'static str> {
    TASK_RUNNERS.iter().find(|(runners, _)| fits_any(runners, &command.program)).map(|(_, name)| *name)
}

fn unresolved_task(command: &Command) -> Option<Task> {
    default_task(command)?;
    const NAMING: &str = "-e -s --session";
    const FILTERING: &str = "--scope --to --only";
    let args = command.options(&format!("{NAMING} {FILTERING} -c -f -p"));
    let operands = args.before_separator().iter().map(|word| word.text.as_str());
    let words = args.values(NAMING).flat_map(|names| names.split(',')).chain(operands);
    Some(Task {
        names: words.filter(|word| !fits_any("run *=*", word)).map(str::to_owned).collect(),
        args: args.after_separator().iter().map(|word| word.text.clone()).collect(),
        filtered: args.has(FILTERING),
        dry_run: args.has("--notest -l --listenvs -T --tasks"),
    })
}

fn inside(script: &Script, outer: usize) -> impl DoubleEndedIterator<Item = usize> + '_ {
    (outer + 1..script.commands.len()).filter(move |at| is_within(script, *at, outer))
}

fn holds_checks(script: &Script, outer: usize, found: &[Candidate]) -> bool {
    found.iter().any(|inner| inner.basis != Basis::Summary && is_within(script, inner.command, outer))
}

/// The last command of a definition that is neither a chore nor a known runner, and so must be the promised check.
fn work_of(script: &Script, outer: usize, found: &[Candidate]) -> Option<usize> {
    inside(script, outer).rfind(|at| {
        let inner = &script.commands[*at];
        let is_known = invocation::is_runner_program(&inner.program) && given("run", &inner.args).is_none();
        let is_taken = found.iter().any(|other| other.basis != Basis::Summary && is_within(script, *at, other.command));
        !inner.expanded && !is_chore(inner) && !is_known && !is_taken
    })
}

/// Whether a command of a definition that has no runner can make it fail, as in a suite of `grep`s.
pub fn asserts(command: &Command) -> bool {
    let gives_up = command.program == "exit" && command.args.first().is_some_and(|status| status.text != "0");
    gives_up || command.fails_line && fits_any("false test [ [[ grep egrep rg", &command.program)
}

impl Request {
    /// Adds the checks that the name promises, unless `found` has them from the definition.
    pub fn add(&self, script: &Script, index: usize, found: &mut Vec<Candidate>) {
        let command = &script.commands[index];
        let args: Vec<Word> = self.task.args.iter().map(Word::literal).collect();
        let invocation = Invocation::unseen(&args);
        if self.task.dry_run || !invocation.is_check() || given(INFORMATIVE, &command.args).is_some() {
            return;
        }
        let candidate = |kind| self.candidate(command, index, kind, &invocation);
        let is_opaque =
            self.is_script || !command.expanded && (command.task.is_some() || inside(script, index).next().is_none());
        if self.promises.is_empty() && is_opaque && !holds_checks(script, index, found) {
            found.retain(|inner| !is_within(script, inner.command, index));
            found.push(Candidate { basis: Basis::Summary, ..candidate(CheckKind::Tests) });
        }
        for &promise in &self.promises {
            let mut own = candidate(promise.kind.unwrap_or(CheckKind::Tests));
            own.watches |= promise.watches;
            if !promise.plain {
                own.selection.insert(0, self.task.names.join(" "));
            }
            own.whole = own.selection.is_empty();
            if hand_down(script, &own, promise, found)
                || command.expanded && !self.fit_to_definition(script, &mut own, found)
            {
                continue;
            }
            found.retain(|inner| inner.basis != Basis::Summary || !is_within(script, inner.command, own.command));
            let vague = |&kind| Candidate {
                kind,
                basis: if own.basis == Basis::Summary { own.basis } else { Basis::Vague },
                formats: runners::formats_of(kind),
                compiles: kind == CheckKind::Build,
                ..own.clone()
            };
            match promise.kind {
                Some(_) => found.push(own),
                None => found.extend(CheckKind::ALL.iter().map(vague)),
            }
        }
    }

    /// Adjusts a task's own candidate when its definition holds no known check of the kind that its name promises.
    /// Returns false if the candidate should be dropped.
    fn fit_to_definition(&self, script: &Script, own: &mut Candidate, found: &[Candidate]) -> bool {
        let index = own.command;
        match work_of(script, index, found) {
            Some(work) => {
                // A script's exit status stands for all that it does, unless it ignores how its work ended.
                let is_script = |at: &usize| *at > index && found.iter().any(|other| other.command == *at);
                if !self.is_script {
                    own.command = lineage(script, work).filter(is_script).last().unwrap_or(work);
                }
                own.lenient |=
                    script.commands[own.command].proven_by_success && !script.commands[work].proven_by_success;
            }
            None if found.iter().any(|inner| is_within(script, inner.command, index)) => return false,
            None if inside(script, index).any(|at| asserts(&script.commands[at])) => {}
            None if self.is_script => own.basis = Basis::Summary,
            None => own.no_evidence = Some(RUNS_NO_CHECK),
        }
        true
    }

    /// The candidate for the request itself, taken as a check of this kind.
    fn candidate(&self, command: &Command, index: usize, kind: CheckKind, invocation: &Invocation) -> Candidate {
        let mut candidate = Candidate::new(index, &self.runner, kind, Basis::Name, invocation);
        // Of a makefile's variables, only a few pick tests.
        candidate.selection.retain(|word| word.starts_with('-') || !word.contains('='));
        candidate.selection.extend(given(NARROWING_VARIABLES, &command.args).map(str::to_owned));
        if self.task.filtered {
            let is_filter = |word: &&Word| {
                !self.task.names.contains(&word.text)
                    && !self.task.args.contains(&word.text)
                    && !fits_any("run --", &word.text)
            };
            let words: Vec<String> = command.args.iter().filter(is_filter).map(Word::quoted).collect();
            candidate.selection.push(if words.is_empty() { self.runner.clone() } else { words.join(" ") });
        }
        let lenient = if command.program == "make" { "-i --ignore-errors" } else { "--if-present" };
        candidate.lenient |= given(lenient, &command.args).is_some();
        candidate
    }
}
