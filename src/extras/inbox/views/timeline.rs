//! A session's turns: each prompt with the steps that followed it, and what they changed in all.

use std::{collections::HashMap, ops::Range};

use anyhow::{Context, Result};
use askama::Template;
use jiff::{Timestamp, tz::TimeZone};
use serde::Deserialize;

use super::{changes::File, diff, image, link};
use crate::{
    extras::inbox::{
        Inbox,
        reply::{Routes, Shown, html},
    },
    judge::timeline::{Call, Run, Timeline, runs},
    model::{Change, Event, Observed},
    review::{
        Workspace,
        diff::{net_changes, riskiest_first},
        turns::{Ended, Turn, turns},
    },
    store::journal::Journal,
    text,
};

/// How many steps or files are sent at once.
const PART: usize = 100;
/// A turn's diff starts unfolded if it has no more rows than this.
const SHORT_DIFF: usize = 60;
/// The list of a turn's files starts folded if it is longer, so that it does not bury the next turn.
const FEW_FILES: usize = 8;
/// A longer prompt does not fit in its turn's heading.
const SHORT_PROMPT: usize = 160;

pub fn routes() -> Routes {
    Routes::new().route("/timeline", html(all_turns)).route("/steps", html(steps)).route("/files", html(files))
}

#[derive(Deserialize)]
struct Params {
    repo: String,
    session: String,
    /// The position of the journal that the card showed.
    until: usize,
    /// Only what lies between these positions.
    #[serde(default)]
    from: usize,
    #[serde(default)]
    to: usize,
    /// How many of the steps or files there have been sent already.
    #[serde(default)]
    skip: usize,
}

impl Params {
    fn open(&self, inbox: &Inbox) -> Result<(Workspace, Journal)> {
        let workspace = inbox.workspace(&self.repo)?;
        let journal = workspace.journal(&self.session)?.context("its steps are on the machine that recorded it")?;
        Ok((workspace, journal.until(self.until)))
    }

    fn address(&self, route: &str, positions: &Range<usize>, skip: usize) -> String {
        let numbers = [("until", self.until), ("from", positions.start), ("to", positions.end), ("skip", skip)];
        let numbers = numbers.map(|(name, number)| (name, number.to_string()));
        let numbers = numbers.iter().map(|(name, number)| (*name, &**number));
        link(route, [("repo", &*self.repo), ("session", &self.session)].into_iter().chain(numbers))
    }

    /// The part of a list that is asked for, and the address of the next.
    fn part<'a, T>(&self, route: &str, all: &'a [T]) -> (&'a [T], Option<String>) {
        let end = all.len().min(self.skip.saturating_add(PART));
        let next = (end < all.len()).then(|| self.address(route, &(self.from..self.to), end));
        (all.get(self.skip..end).unwrap_or_default(), next)
    }
}

enum Act<'a> {
    Ran(&'a Call<'a>, Ended),
    Edit(&'a Change),
    /// One command changed this many files, whose diffs are at this address.
    Edits(usize, String),
    Said(&'a str),
    /// Something that the agent did not do itself, or that is only known of.
    Note(String),
}

struct Step<'a> {
    position: usize,
    at: Timestamp,
    act: Act<'a>,
}

fn told(event: &Event) -> Option<Act<'_>> {
    Some(Act::Note(match event {
        Event::Said { text, .. } if !text.is_empty() => return Some(Act::Said(text)),
        Event::Said { report, .. } if !report.is_empty() => return Some(Act::Said(report)),
        Event::Said { .. } => "The turn ended without a claim".to_owned(),
        Event::UnversionedWrite { path, .. } => format!("Wrote {path}, which git would not commit"),
        Event::Briefed { flags } if !flags.is_empty() => format!("Was told of {}", text::count(flags.len(), "flag")),
        Event::Calls(calls) => {
            let each = calls.receipts.iter().map(|it| format!("{}/{} ({})", it.server, it.tool, it.outcome));
            format!("Called {}", text::some_of(&each.collect::<Vec<_>>()))
        }
        Event::Drift(drift) => drift.detail.clone(),
        Event::Gap { cause } => format!("Not recorded: {cause}"),
        Event::ReviewAttempt { command } => format!("Tried to run git foreman {command}"),
        Event::Restored { changes } => format!("A person restored {}", text::count(changes.len(), "file")),
        _ => return None,
    }))
}

fn all_steps<'a>(asked: &Params, workspace: &Workspace, journal: &'a Journal, timeline: &'a Timeline) -> Vec<Step<'a>> {
    let runs = runs(timeline, &workspace.repo.objects, &workspace.config.rules);
    let mut checks: HashMap<usize, Vec<&Run>> = HashMap::new();
    for run in runs.iter().filter(|run| !run.check.never_ran()) {
        checks.entry(run.call.position).or_default().push(run);
    }
    let told = journal.entries.iter().filter_map(|(at, entry)| Some((*at, entry.at, told(&entry.event)?)));
    let ran = timeline.calls.iter().map(|call| {
        let ended = Ended::of(call, checks.get(&call.position).map_or(&[], Vec::as_slice));
        (call.position, call.at, Act::Ran(call, ended))
    });
    let edited = timeline.steps.chunk_by(|a, b| a.position == b.position).map(|edits| {
        let position = edits[0].position;
        let act = match edits {
            [edit] => Act::Edit(&edit.change),
            _ => Act::Edits(edits.len(), asked.address("files", &(position..position + 1), 0)),
        };
        (position, edits[0].at, act)
    });
    let mut steps: Vec<_> =
        told.chain(ran).chain(edited).map(|(position, at, act)| Step { position, at, act }).collect();
    steps.sort_by_key(|step| step.position);
    steps
}

/// Of some things in the journal's order, those at these positions.
fn between<'a, T>(all: &'a [T], positions: &Range<usize>, position: fn(&T) -> usize) -> &'a [T] {
    let all = &all[all.partition_point(|item| position(item) < positions.start)..];
    &all[..all.partition_point(|item| position(item) < positions.end)]
}

pub fn clock(at: &Timestamp) -> String {
    TimeZone::system().to_datetime(*at).strftime("%H:%M:%S").to_string()
}

fn output(call: &Call) -> String {
    call.outcome
        .map(|outcome| anstream::adapter::strip_str(outcome.output.trim_end()).to_string().shown())
        .unwrap_or_default()
}

struct TurnView<'a> {
    turn: &'a Turn<'a>,
    steps: usize,
    steps_address: String,
    failures: usize,
    /// How many files it left changed.
    files: usize,
    files_address: String,
    /// It or a later turn edited something.
    can_go_back: bool,
}

impl TurnView<'_> {
    fn heading(&self) -> String {
        text::clip(&self.turn.prompt.unwrap_or_default().shown(), SHORT_PROMPT)
    }

    fn failures_in_words(&self) -> String {
        text::count(self.failures, "failed command")
    }

    /// A step or a folded file is about as high as two rows of code.
    fn steps_rows(&self) -> usize {
        2 * self.steps.min(PART)
    }

    fn files_rows(&self) -> usize {
        2 * self.files.min(PART)
    }
}

#[derive(Template)]
#[template(path = "inbox/timeline.html")]
struct Turns<'a> {
    turns: Vec<TurnView<'a>>,
}

fn all_turns(inbox: &Inbox, asked: Params) -> Result<String> {
    let (workspace, journal) = asked.open(inbox)?;
    let (timeline, turns) = (Timeline::new(&journal, &workspace.repo.objects), turns(&journal));
    let steps = all_steps(&asked, &workspace, &journal, &timeline);
    let last_edit = timeline.steps.last().map(|step| step.position).filter(|_| timeline.observed != Observed::Backfill);
    let views = turns.iter().map(|turn| {
        let steps = between(&steps, &turn.positions, |step| step.position);
        let changes = net_changes(between(&timeline.steps, &turn.positions, |step| step.position));
        TurnView {
            turn,
            steps: steps.len(),
            steps_address: asked.address("steps", &turn.positions, 0),
            failures: steps.iter().filter(|step| matches!(&step.act, Act::Ran(_, ended) if ended.has_failed())).count(),
            files: changes.chunk_by(|a, b| a.path == b.path).count(),
            files_address: asked.address("files", &turn.positions, 0),
            can_go_back: turn.number > 0 && last_edit > Some(turn.positions.start),
        }
    });
    Ok(Turns { turns: views.filter(|view| view.turn.number > 0 || view.steps > 0).collect() }.render()?)
}

#[derive(Template)]
#[template(path = "inbox/steps.html")]
struct Steps<'a> {
    repo: &'a str,
    steps: &'a [Step<'a>],
    next: Option<String>,
}

fn steps(inbox: &Inbox, asked: Params) -> Result<String> {
    let (workspace, journal) = asked.open(inbox)?;
    let timeline = Timeline::new(&journal, &workspace.repo.objects);
    let all = all_steps(&asked, &workspace, &journal, &timeline);
    let (steps, next) = asked.part("steps", between(&all, &(asked.from..asked.to), |step| step.position));
    Ok(Steps { repo: &asked.repo, steps, next }.render()?)
}

#[derive(Template)]
#[template(path = "inbox/turn_files.html")]
struct Files<'a> {
    /// Tells these files from the same ones of another turn or step.
    from: usize,
    files: &'a [File],
    is_short: bool,
    next: Option<String>,
}

fn files(inbox: &Inbox, asked: Params) -> Result<String> {
    let (workspace, journal) = asked.open(inbox)?;
    let timeline = Timeline::new(&journal, &workspace.repo.objects);
    let edits = between(&timeline.steps, &(asked.from..asked.to), |step| step.position);
    let mut changed = workspace.outline(net_changes(edits), &[]);
    riskiest_first(&mut changed);
    let all: Vec<File> = changed.into_iter().map(|changed| File::new(&asked.repo, changed)).collect();
    let is_short = all.iter().map(File::rows).sum::<usize>() <= SHORT_DIFF;
    let (files, next) = asked.part("files", &all);
    Ok(Files { from: asked.from, files, is_short, next }.render()?)
}
