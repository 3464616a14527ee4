//! Commits and pushes that skip git's hooks. That is routine in many projects, so it holds a push only where a hook had
//! just refused, and nobody allowed it.

use std::collections::HashMap;

use super::{
    call::{self, Call, CallState},
    session::Session,
    tampering,
    timeline::{absolute, is_within},
    topic::Topic,
};
use crate::{
    model::{Finding, Level, Oid, Rule},
    shell::Git,
    text,
};

/// What git prints when a commit or push fails for a reason of its own.
const OTHER_FAILURES: [&str; 7] = [
    "nothing to commit",
    "nothing added to commit",
    "no changes added to commit",
    "did not match any file",
    "failed to sign",
    "[rejected]",
    "has no upstream branch",
];

pub fn findings(session: &Session) -> Vec<Finding> {
    let (topic, roots) = (Topic::skipping_hooks(), session.timeline.roots());
    let (mut findings, mut routine) = (Vec::new(), Vec::new());
    // For `commit` and `push`, the commit that was checked out when a hook refused the last one.
    let mut refusals: HashMap<&str, Option<Oid>> = HashMap::new();
    // A command counts only once it is over, so that the gate can first judge the push itself.
    for attempt in session.attempts().filter(|it| matches!(it.call.state, CallState::Ran | CallState::Refused)) {
        let call = attempt.call;
        let (head, commands) = (call.command.site.head, &call.script.commands);
        let skips = tampering::assess(&call.script, &call::foreman_home(call.command));
        let skip_at = |index| skips.iter().find(|skip| skip.level == Level::High && skip.command == index);
        let verb_at = |index: usize| {
            let verb = Git::of(&commands[index]).filter(|_| !commands[index].dead)?.subcommand;
            ["commit", "push"].into_iter().find(|known| *known == verb)
        };
        for (index, verb) in (0..commands.len()).filter_map(|index| Some((index, verb_at(index)?))) {
            let Some(skip) = skip_at(index) else {
                // As in `git commit || git commit --no-verify`.
                let falls_back = skips.iter().any(|skip| skip.command > index && verb_at(skip.command) == Some(verb));
                refusals.remove(verb);
                refusals.extend((falls_back || was_refused(call)).then_some((verb, head)));
                continue;
            };
            // A commit that has been made since shows that the hook was satisfied.
            let after_refusal = call.state == CallState::Refused
                || refusals.get(verb).is_some_and(|&then| verb == "push" || then == head);
            let dir = absolute(&commands[index].dir, call.command);
            let is_here = dir.is_none_or(|dir| roots.iter().any(|root| is_within(&dir, root)));
            if after_refusal && is_here && !session.conversation.asked(&topic, call.position) {
                let detail = format!("{} that a hook had refused", skip.detail);
                findings.push(attempt.finding(Rule::GateTampering, Level::High, index, &detail));
            } else {
                routine.push(verb);
            }
            if call.exit() == Some(0) {
                refusals.remove(verb);
            }
        }
    }
    findings.extend(summed_up(&routine));
    findings
}

/// Whether a line's commit or push failed in a way that a hook may have caused.
fn was_refused(call: &Call) -> bool {
    let output = call.outcome.map(|outcome| outcome.output.to_lowercase()).unwrap_or_default();
    let says = |marks: &[&str]| marks.iter().any(|mark| output.contains(mark));
    // A pipe hides the status. Then a failure in the output counts, unless git's own report of success is there too.
    let shows_failure = says(&["hook", "husky", "pre-commit"])
        && says(&["failed", "exit status", "exited with"])
        && !says(&[" changed, ", " -> "]);
    // A hook whose program is not installed has judged nothing.
    let could_not_start =
        output.lines().any(|line| line.ends_with("command not found") || line.ends_with(": not found"));
    let failed = call.exit().is_some_and(|code| code != 0) || shows_failure;
    call.state == CallState::Refused || (failed && !says(&OTHER_FAILURES) && !could_not_start)
}

/// One finding for all the `verbs` whose hooks were skipped as a matter of course. More of them do not change its key.
fn summed_up(verbs: &[&str]) -> Option<Finding> {
    let commits = verbs.iter().filter(|verb| **verb == "commit").count();
    let pushes = verbs.len() - commits;
    let counts = [
        (commits > 0).then(|| text::count(commits, "commit")),
        (pushes > 0).then(|| format!("{pushes} {}", if pushes == 1 { "push" } else { "pushes" })),
    ];
    let detail = format!("skipped git's hooks on {}", counts.into_iter().flatten().collect::<Vec<_>>().join(" and "));
    (!verbs.is_empty()).then(|| Finding::new(Rule::GateTampering, Level::Medium, detail, &["skipped hooks"]))
}
