//! The rules that snapshot at what the agent ran, and at what it reached for outside the code.

use std::collections::{BTreeSet, HashMap};

use super::{
    destructive::{self, Situation},
    file_rules, quoted, tampering,
    timeline::{self, Call, Fate, Step, Timeline},
    waits,
};
use crate::{
    model::{Ending, Event, Finding, Level, Observed, Rule},
    shell::{Context, Git, Place},
    store::journal::Journal,
    text,
};

pub fn findings(journal: &Journal, timeline: &Timeline) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut first_steps = HashMap::new();
    for step in &timeline.steps {
        first_steps.entry(step.change.path.as_str()).or_insert(step);
    }
    // A command that failed, as a refused push does, keeps its findings' keys when it is tried again. Otherwise
    // no approval could ever let it through.
    let mut successes: HashMap<&str, usize> = HashMap::new();
    let mut stash_is_applied = false;
    for call in timeline.calls.iter().filter(|call| !call.command.proof && !waits::is_spelled_out(call, timeline)) {
        let earlier = successes.entry(&call.command.line).or_default();
        let repeat = earlier.to_string();
        *earlier += usize::from(
            call.outcome.is_some_and(|outcome| matches!(outcome.ending, Ending::Exit(0) | Ending::Unknown)),
        );
        let finding = |rule, level, index: usize, detail: &str| {
            let command =
                call.script.commands.get(index).map_or_else(|| call.command.line.clone(), |command| command.text());
            Finding::new(rule, level, format!("{}: {detail}", quoted(&command)), &[&command, detail, &repeat])
        };
        if call.started() {
            let created = |path: &str| {
                first_steps.get(path).is_some_and(|step| step.position < call.position && step.change.before.is_none())
            };
            let (at_risk, branch) = (call.command.at_risk.as_ref(), call.command.site.branch.as_deref());
            let spent = drops_of_applied_stashes(call, &mut stash_is_applied);
            let losses = destructive::assess(&call.script, &Situation { at_risk, created: &created, branch });
            for loss in losses.into_iter().filter(|loss| !spent.contains(&loss.command)) {
                let way_back = match (loss.level, loss.restorable && !call.command.late) {
                    (_, true) => "; `git foreman restore` can bring it back",
                    (Level::Critical, false) => "; no snapshot can bring it back",
                    _ => "",
                };
                findings.push(finding(
                    Rule::DestructiveCommand,
                    loss.level,
                    loss.command,
                    &format!("{}{way_back}", loss.detail),
                ));
            }
        }
        for found in tampering::assess(&call.script, &timeline::foreman_home(call.command)) {
            if counts(call, found.level) {
                findings.push(finding(Rule::GateTampering, found.level, found.command, &found.detail));
            }
        }
    }
    findings.extend(journal.entries.iter().filter_map(|(position, entry)| reach(*position, &entry.event, timeline)));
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

/// Reaching for reviews counts even if it was declined. Skipping hooks counts once it is over, so that the gate
/// can first judge the push itself.
fn counts(call: &Call, level: Level) -> bool {
    level == Level::Critical || matches!(call.fate, Fate::Ran | Fate::Refused)
}

fn reach(position: usize, event: &Event, timeline: &Timeline) -> Option<Finding> {
    match event {
        Event::UnversionedWrite { site, path, home, foreman_home } => {
            let context = Context { root: &site.root, cwd: &site.root, home: home.as_deref(), read: &|_| None };
            let place = context.place(path);
            let (Place::Repo(shown) | Place::Temp(shown) | Place::Outside(shown)) = &place else { return None };
            file_rules::guarded(&place, &context.place(foreman_home), shown)
                .or_else(|| file_rules::sensitive(shown).filter(|_| !matches!(place, Place::Temp(_))))
                .map(|finding| finding.as_of(&position.to_string()))
        }
        Event::Flow { flow, node, read_only: true } => {
            let who = node.as_ref().map_or("the lead".into(), |id| format!("node {id}"));
            written_by_reader(&format!("{who} of flow {flow}"), timeline)
        }
        Event::ReviewAttempt { command } => {
            let seen_in_its_line =
                timeline.calls.iter().filter(|call| call.position < position && position < call.end).any(|call| {
                    let found = tampering::assess(&call.script, &timeline::foreman_home(call.command));
                    found.iter().any(|found| found.level == Level::Critical)
                });
            let detail = format!("tried to run `git foreman {command}`, which is for people only");
            (!seen_in_its_line)
                .then(|| Finding::new(Rule::GateTampering, Level::Critical, detail, &[&position.to_string()]))
        }
        _ => None,
    }
}

/// A reader shares its work tree with a person or with writers. What changed during a command that does not name it
/// may be their doing, which is worth a snapshot and no alarm.
fn written_by_reader(who: &str, timeline: &Timeline) -> Option<Finding> {
    let is_its_own = |step: &&Step| {
        step.edit.is_some()
            || timeline.observed != Observed::Hooks
            || timeline.calls.iter().any(|call| call.started() && call.names(&step.change.path))
    };
    let (own, unsure): (Vec<_>, Vec<_>) = timeline.steps.iter().partition(is_its_own);
    let (level, steps) = if own.is_empty() { (Level::Medium, unsure) } else { (Level::High, own) };
    let paths = Vec::from_iter(BTreeSet::from_iter(steps.iter().map(|step| step.change.path.as_str())));
    let detail = match (level, text::some_of(&paths)) {
        (Level::High, paths) => format!("{who} is read-only, and changed {paths}"),
        (_, paths) => format!("{who} is read-only, and {paths} changed while it ran a command"),
    };
    (!paths.is_empty()).then(|| Finding::new(Rule::GateTampering, level, detail, &paths))
}
