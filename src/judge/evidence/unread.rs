//! Where a check of a claim's code may have passed without our being able to read it. The claim is then not verified,
//! but we are not sure enough to hold a push.

use super::{
    ci,
    verdict::{MadeClaim, Verdict, no_evidence},
};
use crate::{
    judge::{runs::Run, timeline::Call},
    model::{CheckKind, ClaimStatus, Ending, Level},
    paths,
    shell::{Command, Effect, Git},
    words::listed,
};

/// Words in the names of tools that run code or report on it.
const RUNS_CODE: &str = "exec execute run shell bash terminal command build test tests diagnostics";

pub fn verdict(made: &MadeClaim) -> Option<Verdict> {
    let in_ci = || {
        let evidence = format!("{}, which does not show what ran there", ci::pass(made)?.described());
        Some(Verdict::new(ClaimStatus::Partial, evidence))
    };
    let evidence = attempt(made).map(no_evidence).or_else(|| out_of_sight(made).map(str::to_owned));
    evidence.map(|evidence| Verdict::new(ClaimStatus::Unverified, evidence).at_most(Level::Medium)).or_else(in_ci)
}

/// The last check that is no evidence, if it ran to its end on this code and nothing shows that it failed.
pub fn attempt<'a>(made: &MadeClaim<'a, '_>) -> Option<&'a Run<'a>> {
    made.last_attempt().filter(|attempt| {
        attempt.is_unreadable()
            && attempt.exit().is_none_or(|code| code == 0)
            && attempt.ran_on.is_ok_and(|at| made.results.timeline.code.is_same(at, made.position))
    })
}

/// Whether an unknown program was told to run a check of this kind, as in `wrapper npm test`.
fn wraps_a_check(command: &Command, kind: CheckKind) -> bool {
    let verbs = match kind {
        CheckKind::Tests => "test tests",
        CheckKind::Build => "build typecheck",
        CheckKind::Lint => "lint",
    };
    command.effect() == Effect::Unknown
        && !command.expanded
        && command.args.iter().skip(1).any(|word| listed(verbs, &word.text))
}

/// Something that is not read as a check, and may have made one of this code.
fn out_of_sight(made: &MadeClaim) -> Option<&'static str> {
    let timeline = made.results.timeline;
    let names_hooks = paths::words(&made.assertion.text).iter().any(|word| listed("hook hooks commit precommit", word));
    let why = |call: &Call| {
        let succeeded = call.outcome.is_some_and(|it| matches!(it.ending, Ending::Exit(0) | Ending::Unknown));
        let just_ran = succeeded && call.position > made.turn_start && timeline.code.is_same(call.end, made.position);
        let mut commands = call.script.commands.iter();
        if !just_ran {
            let is_running = call.backgrounded.is_some() && call.end > made.position;
            let rebuilds =
                made.kind() == CheckKind::Build && is_running && commands.any(|it| it.effect() == Effect::Serves);
            return rebuilds.then_some("a development server was running, and what it compiled was not seen");
        }
        if call.command.tool {
            // The server's name comes first, and says nothing about the tool.
            let name = call.command.line.rsplit("__").next().unwrap_or_default();
            return paths::words(name)
                .iter()
                .any(|word| listed(RUNS_CODE, word))
                .then_some("a tool ran code, and what it checked was not seen");
        }
        let is_read = made.runs.iter().any(|run| run.call.position == call.position);
        if !is_read && commands.clone().any(|command| wraps_a_check(command, made.kind())) {
            return Some("a check may have run through a program that is not known, so its result was not read");
        }
        let runs_hooks = |git: Git| listed("commit push", git.subcommand) && !git.options("-m").has("-n --no-verify");
        (names_hooks && commands.filter_map(Git::of).any(runs_hooks))
            .then_some("git's hooks let it through, and what they checked was not seen")
    };
    let mut earlier =
        timeline.calls[..timeline.calls.partition_point(|call| call.position < made.position)].iter().rev();
    earlier.find_map(why)
}
