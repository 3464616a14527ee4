//! Whether a claim speaks of a run: by its tool, by the part that it names, or by its number of tests.

use crate::{
    judge::{
        claims::{Assertion, Scope},
        runs::Run,
    },
    paths, runners,
    words::listed,
};

/// Words of claims and paths that name no part of a project.
const GENERAL: &str = "the all and now new are pass passes passed passing fail fails failed error errors with for \
    src lib run file files";

/// Whether a run is of the tool that a claim names, or was started through it.
pub fn is_of(run: &Run, tool: &str) -> bool {
    let commands = &run.call.script.commands;
    let started_by =
        std::iter::successors(Some(&commands[run.check.command]), |command| Some(&commands[command.parent?]));
    let mut programs = started_by.flat_map(|command| command.wrappers.iter().chain([&command.program]));
    let runner = run.check.runner.to_lowercase();
    let is_called = |program: &str| runners::of_program(program).any(|row| listed(row.called, tool));
    let hook = run.check.hook.as_deref().unwrap_or_default().to_lowercase();
    runner.replace(' ', "-") == tool
        || runner
            .split([' ', ':', '/'])
            .any(|word| word == tool || word.strip_suffix(tool).is_some_and(|rest| rest.ends_with('-')))
        || hook.split([' ', ':', '/']).any(|word| word == tool)
        || runners::all().any(|row| row.name == runner && listed(row.called, tool))
        || programs.any(|program| program.split(' ').next() == Some(tool) || is_called(program))
}

/// A task or script whose definition is unseen may run any tool.
pub fn hides_its_tool(run: &Run) -> bool {
    !runners::is_known(&run.check.runner)
}

/// Whether a claim gives the very number of tests that passed in a run.
pub fn counts(run: &Run, assertion: &Assertion) -> bool {
    assertion.count.is_some() && assertion.count == run.check.passed
}

/// Whether a narrowed run is of the part that a claim speaks of.
pub fn is_about(run: &Run, assertion: &Assertion) -> bool {
    let is_named = |selection: &String| assertion.scope == Scope::Part && names(assertion, selection);
    run.check.selection.as_ref().is_some_and(|selection| counts(run, assertion) || is_named(selection))
}

/// Whether a run's failure may lie outside the part that a claim speaks of: it was narrowed to another part, or some
/// of its tests passed and no test that failed is named after that part.
pub fn may_fail_elsewhere(run: &Run, assertion: &Assertion) -> bool {
    assertion.scope == Scope::Part
        && !is_about(run, assertion)
        && (run.check.selection.is_some() || run.check.passed.is_some_and(|passed| passed > 0))
        && !run.check.failed_tests.iter().any(|test| names(assertion, test))
}

/// Whether a claim and a text share a word that names a part.
fn names(assertion: &Assertion, text: &str) -> bool {
    let parts = |text| {
        let mut words = paths::words(text);
        words.retain(|word| {
            word.len() > 2 && !word.starts_with("test") && !word.starts_with("spec") && !listed(GENERAL, word)
        });
        words
    };
    let said = parts(&assertion.text);
    parts(text).iter().any(|word| said.contains(word))
}
