//! Reads what `gh pr checks`, `gh run view` and `gh run watch` report about the forge's CI.

use std::collections::BTreeMap;

use super::commands::{given, may_repeat};
use super::pipeline;
use super::status::{Exit, Statuses};
use super::verdict::{FILTERED, Verdict};
use super::{Check, Line};
use crate::model::CheckKind;
use crate::shell::Command;
use crate::words::listed;

const PENDING: &str = "CI had not finished";
/// Options with which `gh` prints something other than its usual report.
const OTHER_REPORTS: &str = "--json --jq -q --template -t --web -w --log --log-failed --job -j --help -h";

#[derive(Clone, Copy, PartialEq)]
enum Query {
    /// Every job of a pull request.
    Jobs,
    /// One run of one workflow.
    Workflow,
}

pub fn is_query(command: &Command) -> bool {
    query(command).is_some()
}

fn query(command: &Command) -> Option<Query> {
    if command.program != "gh" || given(OTHER_REPORTS, &command.args).is_some() {
        return None;
    }
    let args = command.options("-R --repo");
    match (args.operand(0)?, args.operand(1)?) {
        ("pr", "checks") => Some(Query::Jobs),
        ("run", "view" | "watch") => Some(Query::Workflow),
        _ => None,
    }
}

/// A check for each query whose answer is shown and can be told from that of the others.
pub fn checks(line: &Line) -> Vec<Check> {
    let Line { script, recorded, .. } = line;
    let queries: Vec<(usize, Query)> =
        script.commands.iter().enumerate().filter_map(|(at, command)| Some((at, query(command)?))).collect();
    let check = |&(at, query): &(usize, Query)| {
        let is_twin = |other: &(usize, Query)| other.1 == query && recorded.window(other.0) == recorded.window(at);
        if may_repeat(script, at) || queries.iter().filter(|other| is_twin(other)).count() > 1 {
            return None;
        }
        let mut lines = recorded.lines_of(at).map(|(_, text)| text).filter(|text| !recorded.is_quoted(text));
        let (verdict, selection) = match query {
            Query::Jobs => (of_jobs(line, at, &mut lines)?, None),
            Query::Workflow => lines.filter_map(of_workflow).last().map(|(verdict, name)| (verdict, Some(name)))?,
        };
        let selection = selection.map(|name| format!("the workflow {name}"));
        Some(Check { selection, in_ci: true, ..Check::new(at, "CI", CheckKind::Tests, verdict) })
    };
    queries.iter().filter_map(check).collect()
}

/// Reads rows of a job's name, state, duration and link.
fn of_jobs(line: &Line, at: usize, rows: &mut dyn Iterator<Item = &str>) -> Option<Verdict> {
    let command = &line.script.commands[at];
    let watches = given("--watch", &command.args).is_some();
    let mut jobs = BTreeMap::new();
    for (number, row) in rows.enumerate() {
        if let [name, state, _, ref rest @ ..] = row.split('\t').collect::<Vec<_>>()[..]
            && listed("pass fail pending skipping cancel", state)
        {
            // While it watches, it prints the table again and again, and a job's last row counts.
            jobs.insert((name, rest.first().copied(), if watches { 0 } else { number }), state);
        }
    }
    let any = |states: &str| jobs.values().any(|state| listed(states, state));
    let exit = Statuses::reported(line.script, line.exit, &line.recorded).of(at);
    let filters = pipeline::follow(line.script, at, &command.stdout);
    let shows_all = filters.is_some_and(|filters| filters.shows_all(&line.recorded)) && line.exit.is_some();
    match exit {
        _ if any("fail cancel") => Some(Verdict::Failed),
        Some(Exit::Succeeded) if jobs.is_empty() || any("pass") => Some(Verdict::Passed),
        _ if any("pending") => Some(Verdict::Unknown(PENDING)),
        _ if !any("pass") => None,
        None if shows_all => Some(Verdict::Passed),
        _ => Some(Verdict::Unknown(FILTERED)),
    }
}

/// Reads "✓ main Tests · 123" or "Run Tests (123) completed with 'success'", and gives the workflow's name too.
fn of_workflow(text: &str) -> Option<(Verdict, &str)> {
    if let Some((start, conclusion)) = text.split_once(" completed with ") {
        let (name, _) = start.split_once("Run ")?.1.rsplit_once(" (")?;
        return Some((if conclusion == "'success'" { Verdict::Passed } else { Verdict::Failed }, name));
    }
    let (title, _) = text.rsplit_once(" · ").filter(|(_, id)| id.parse::<u64>().is_ok())?;
    let (mark, branch_and_name) = title.split_once(' ')?;
    let verdict = match mark {
        "✓" => Verdict::Passed,
        "X" => Verdict::Failed,
        "*" => Verdict::Unknown(PENDING),
        _ => return None,
    };
    Some((verdict, branch_and_name.split_once(' ')?.1))
}
