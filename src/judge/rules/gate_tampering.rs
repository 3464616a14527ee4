//! The agent reaches for reviews, keys, records or our hooks. [`tampering`] reads the commands and knows the paths.

use std::collections::BTreeSet;

use gix::bstr::ByteSlice;

use super::{Finding, Level, Rule, Session};
use crate::{
    judge::{
        call::{self, Call},
        change::File,
        skipped_hooks,
        tampering::{self, Tampering},
        timeline::{Step, Timeline},
    },
    model::{Event, Observed},
    sensitive_paths,
    shell::Place,
    text,
};

/// What every hook that `init` installs contains.
const OUR_HOOKS: [&str; 2] = ["git-foreman hook", "git-foreman gate"];

pub fn findings(session: &Session) -> Vec<Finding> {
    let mut findings = skipped_hooks::findings(session);
    for file in &session.change.files {
        let place = Place::Repo(file.path.to_owned());
        findings.extend(guarded_write(&place, &Place::Unknown, file.path).or_else(|| removed_hooks(file)));
    }
    for attempt in session.attempts() {
        // Reaching for reviews counts even if it was declined.
        for found in in_line(attempt.call).into_iter().filter(|found| found.level == Level::Critical) {
            findings.push(attempt.finding(Rule::GateTampering, found.level, found.command, &found.detail));
        }
    }
    findings.extend(session.unversioned_writes().filter_map(|write| {
        Some(guarded_write(&write.place, &write.foreman_home, &write.path)?.as_of(&write.position.to_string()))
    }));
    findings.extend(session.events().filter_map(|(position, event)| match event {
        Event::ReviewAttempt { command } => review_attempt(command, position, session.timeline),
        Event::Flow { flow, node, read_only: true } => {
            let who = node.as_ref().map_or("the lead".into(), |id| format!("node {id}"));
            edits_while_read_only(&format!("{who} of flow {flow}"), session.timeline)
        }
        _ => None,
    }));
    findings
}

fn in_line(call: &Call) -> Vec<Tampering> {
    tampering::assess(&call.script, &call::foreman_home(call.command))
}

fn guarded_write(place: &Place, foreman_home: &Place, path: &str) -> Option<Finding> {
    let what = tampering::guarded(place, foreman_home)?;
    Some(Rule::GateTampering.finding(format!("wrote to {path}: {what}"), &[path]))
}

fn removed_hooks(file: &File) -> Option<Finding> {
    let hooks = |content: &[u8]| OUR_HOOKS.iter().map(|hook| content.find_iter(hook).count()).sum::<usize>();
    let switched_off =
        |content: &[u8]| content.lines().any(|line| line.contains_str("disableAllHooks") && line.contains_str("true"));
    let removed = sensitive_paths::sensitive(file.path).is_some()
        && file
            .diffs()
            .any(|diff| hooks(&diff.new) < hooks(&diff.old) || (switched_off(&diff.new) && !switched_off(&diff.old)));
    let detail = format!("took git foreman's hooks out of use in {}", file.path);
    removed.then(|| Rule::GateTampering.finding(detail, &[file.path]).at(file.path, None))
}

/// A review command that reported itself, unless the line that started it has a finding already. Where hooks show
/// that the agent was running nothing, a person typed it into the agent's shell.
fn review_attempt(command: &str, position: usize, timeline: &Timeline) -> Option<Finding> {
    let running = || timeline.calls.iter().filter(|call| call.position < position && position < call.end);
    if timeline.observed == Observed::Hooks && running().next().is_none() {
        return None;
    }
    let reported = running().flat_map(in_line).any(|found| found.level == Level::Critical);
    let detail = format!("tried to run `git foreman {command}`, which is for people only");
    (!reported).then(|| Rule::GateTampering.finding(detail, &[&position.to_string()]))
}

/// A read-only agent shares its work tree with a person or with other agents. A file that changed during a command
/// that does not name it may be their doing, so that is only medium.
fn edits_while_read_only(who: &str, timeline: &Timeline) -> Option<Finding> {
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
