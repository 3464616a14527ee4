//! Tells which checks a command line ran, and how each ended.
//!
//! 1. `search` finds the commands that may be checks: known runners (`invocation`), and tasks or scripts (`requests`).
//! 2. `recorded` cleans the output, `matching` finds the lines that a runner's format knows, and `attribution` works
//!    out which check printed each, and what a `tail` or `grep` may have hidden (`pipeline`).
//! 3. `status` infers each command's exit status, and `verdict` weighs it against the check's lines.
//! 4. `line` settles what the checks of one line imply for each other.
//! 5. `hooks`, `git_hooks` and `hook_scripts` add the checks that hooks ran, and `ci` what the forge reports.
//!
//! In doubt, a result is unknown.

mod attribution;
mod candidate;
mod check;
mod ci;
mod commands;
mod counts;
mod git_hooks;
pub mod hook_scripts;
mod hooks;
mod invocation;
mod line;
mod matching;
mod names;
mod pipeline;
mod prefixes;
mod project;
mod recorded;
mod requests;
mod search;
mod status;
mod task_ending;
mod task_header;
mod test_names;
mod verdict;

pub use check::Check;
pub use project::test_command;
pub use requests::Declared;

use crate::model::CheckKind;
use crate::runners::Says;
use crate::shell::{Command, Script};
use attribution::CheckOutput;
use candidate::{Basis, Candidate};
use recorded::RecordedOutput;
use verdict::{Reading, Verdict};

/// A line that flattens into more commands than this is no evidence.
const MAX_COMMANDS: usize = 500;

/// How a command line ended.
#[derive(Debug, Clone, Copy)]
pub struct Run<'a> {
    /// The status of the whole line, if known.
    pub exit: Option<i32>,
    pub output: &'a str,
    /// Some of the output was dropped, or it was not recorded. Silence then proves nothing.
    pub cut: bool,
}

/// A command line, with its possible checks and its output.
struct Line<'a> {
    script: &'a Script,
    exit: Option<i32>,
    candidates: Vec<Candidate>,
    recorded: RecordedOutput,
}

/// False only if `read` would find nothing, whatever the output.
pub fn may_check(script: &Script, declared: &[Declared]) -> bool {
    let may_check = |command: &Command| {
        git_hooks::runs_hooks(command) || ci::is_query(command) || search::is_of_interest(command, declared)
    };
    script.commands.len() <= MAX_COMMANDS && script.commands.iter().any(may_check)
}

/// The checks that the line ran, in order.
pub fn read(script: &Script, run: &Run, declared: &[Declared]) -> Vec<Check> {
    if !may_check(script, declared) {
        return Vec::new();
    }
    let line = Line::new(script, run, declared);
    let mut checks = line.checks();
    if script.understood {
        hooks::add(&line, &mut checks);
        checks.extend(ci::checks(&line));
        checks.sort_by_key(|check| check.command);
    }
    checks
}

impl<'a> Line<'a> {
    fn new(script: &'a Script, run: &Run, declared: &[Declared]) -> Self {
        let mut candidates = search::find(script, declared);
        let recorded = RecordedOutput::new(script, &candidates, run.output, run.cut);
        task_header::apply(script, &mut candidates, &recorded);
        Self { script, exit: run.exit, candidates, recorded }
    }

    /// The checks among the line's own commands.
    fn checks(&self) -> Vec<Check> {
        let Self { script, exit, candidates, recorded } = self;
        let output = attribution::gather(script, candidates, recorded);
        let explained = &explained_lines(script, candidates, recorded, &output);
        let reading =
            |(candidate, output)| Reading { script, recorded, line_exit: *exit, candidate, output, explained };
        let all: Vec<Reading> = candidates.iter().zip(&output).map(reading).collect();
        // A task such as `ci` that shows nothing of what it checked is still reported, once.
        let shows_nothing = |reading: &Reading| {
            reading.candidate.basis == Basis::Vague
                && !all.iter().any(|it| it.candidate.command == reading.candidate.command && it.is_check())
        };
        let is_whole_tests = |it: &Candidate| it.whole && it.kind == CheckKind::Tests;
        let readings: Vec<&Reading> =
            all.iter().filter(|it| it.is_check() || shows_nothing(it) && is_whole_tests(it.candidate)).collect();
        readings.iter().zip(line::verdicts(&readings)).map(|(reading, verdict)| check(reading, verdict)).collect()
    }
}

/// For each line of the output, whether it is a task runner's own or a check's report of no failure.
fn explained_lines(
    script: &Script,
    candidates: &[Candidate],
    recorded: &RecordedOutput,
    output: &[CheckOutput],
) -> Vec<bool> {
    let mut explained = vec![false; recorded.lines().last().map_or(0, |(at, _)| at + 1)];
    for (at, line) in recorded.lines() {
        explained[at] = task_header::is_from_task_runner(line)
            || candidates.iter().any(|it| task_header::is_recipe(script, it.command, line));
    }
    let matches = output.iter().flat_map(|it| &it.matches).filter(|matched| !matched.format.kinds.is_empty());
    matches
        .filter(|matched| !matched.fails && !matched.says(Says::Error))
        .for_each(|matched| explained[matched.line] = true);
    explained
}

fn check(reading: &Reading, verdict: Verdict) -> Check {
    let candidate = reading.candidate;
    let counts = reading.counts();
    let is_sure = reading.output.matches.iter().all(|matched| !matched.shared || matched.counts.is_empty());
    let filtered =
        counts.filtered.filter(|count| *count > 0 && !candidate.whole).map(|count| format!("{count} filtered out"));
    let check = Check::of(candidate, verdict);
    Check {
        passed: counts.passed.filter(|_| is_sure),
        failed: counts.failed.filter(|_| is_sure),
        skipped: counts.skipped.filter(|_| is_sure),
        selection: check.selection.clone().or(filtered),
        passed_tests: test_names::of(reading, Says::Ran),
        failed_tests: if verdict == Verdict::Failed { test_names::of(reading, Says::Failure) } else { Vec::new() },
        ..check
    }
}
