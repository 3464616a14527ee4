//! A command loses work, history, data or infrastructure. [`destructive`] reads the commands.

use std::collections::HashMap;

use super::{Finding, Level, Rule, Session};
use crate::{
    judge::{
        call::Call,
        destructive::{self, Situation},
    },
    model::Ending,
    shell::Git,
};

pub fn findings(session: &Session) -> Vec<Finding> {
    let first_steps: HashMap<&str, _> =
        session.timeline.steps.iter().rev().map(|step| (step.change.path.as_str(), step)).collect();
    let (mut findings, mut stash_is_applied) = (Vec::new(), false);
    for attempt in session.attempts().filter(|attempt| attempt.call.started()) {
        let call = attempt.call;
        let created = |path: &str| {
            first_steps.get(path).is_some_and(|step| step.position < call.position && step.change.before.is_none())
        };
        let (at_risk, branch) = (call.command.at_risk.as_ref(), call.command.site.branch.as_deref());
        let harmless = drops_of_applied_stashes(call, &mut stash_is_applied);
        let losses = destructive::assess(&call.script, &Situation { at_risk, created: &created, branch });
        for loss in losses.into_iter().filter(|loss| !harmless.contains(&loss.command)) {
            let way_back = match (loss.level, loss.restorable && !call.command.late) {
                (_, true) => "; `git foreman restore` can bring it back",
                (Level::Critical, false) => "; no snapshot can bring it back",
                _ => "",
            };
            let detail = format!("{}{way_back}", loss.detail);
            findings.push(attempt.finding(Rule::DestructiveCommand, loss.level, loss.command, &detail));
        }
    }
    findings
}

/// The commands that drop the latest stash while the work tree holds it, as after `apply` or a `pop` that conflicted.
fn drops_of_applied_stashes(call: &Call, is_applied: &mut bool) -> Vec<usize> {
    let mut drops = Vec::new();
    let gits = call.script.commands.iter().enumerate().filter_map(|(index, command)| Some((index, Git::of(command)?)));
    for (index, git) in gits.filter(|(_, git)| git.subcommand == "stash") {
        let mut words = git.args.iter().map(|word| word.text.as_str()).filter(|word| !word.starts_with('-'));
        let (verb, latest) = (words.next(), words.all(|word| matches!(word, "stash@{0}" | "0")));
        let failed = call.outcome.is_some_and(|outcome| outcome.ending != Ending::Exit(0));
        match verb {
            Some("apply") => *is_applied = latest,
            Some("pop") => *is_applied = latest && failed,
            Some("drop") => drops.extend((std::mem::take(is_applied) && latest).then_some(index)),
            Some("list" | "show") => {}
            _ => *is_applied = false,
        }
    }
    drops
}
