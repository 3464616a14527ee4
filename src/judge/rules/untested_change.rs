//! Code changed, and no check with a known result ran afterwards.

use super::{Finding, Rule, Session};
use crate::{
    judge::evidence::results::{Changed, Results},
    judge::stints::Stints,
    model::{CheckKind, CheckResult},
    paths, text,
};

pub fn findings(session: &Session) -> Vec<Finding> {
    let finished = session.runs.iter().filter(|run| run.check.result != CheckResult::Unknown);
    let last_check = finished.map(|run| run.call.command.tested.unwrap_or(run.call.end)).max();
    let is_as_checked = || {
        let results = Results::new(session.timeline, session.runs, session.blobs);
        results
            .checks
            .last()
            .is_some_and(|last| results.seen_from(last, session.timeline.end).changed <= Changed::Layout)
    };
    let untested = session.files().filter(|file| paths::is_code(file.path) && Some(file.last_edit) > last_check);
    let untested: Vec<&str> = untested.map(|file| file.path).collect();
    if untested.is_empty() || is_as_checked() || !session.timeline.observed.sees_commands() {
        return Vec::new();
    }
    let detail = format!("no check ran after the change to {}", text::some_of(&untested));
    let steps = session.timeline.steps.iter().filter(|step| Some(step.position) > last_check);
    let origin = Stints::new(session.timeline).of_all(steps.map(|step| step.position));
    vec![Rule::UntestedChange.finding(detail, &untested).arising(origin, Some(CheckKind::Tests))]
}
