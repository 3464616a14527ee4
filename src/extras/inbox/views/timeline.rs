//! A session's steps in order: prompts, commands with the output of checks, edits with their diffs, and what it said.

use anyhow::{Context, Result};
use askama::Template;
use jiff::{Timestamp, tz::TimeZone};
use serde::Deserialize;

use super::{diff, link};
use crate::{
    extras::inbox::{
        Inbox,
        reply::{Routes, Shown, html},
    },
    judge::timeline::{Call, Timeline},
    model::{Change, Ending, Event},
    text,
};

/// How many steps are sent at once.
const PART: usize = 100;

pub fn routes() -> Routes {
    Routes::new().route("/timeline", html(part))
}

#[derive(Deserialize)]
struct Params {
    repo: String,
    session: String,
    /// The position of the journal that the card showed.
    until: usize,
    #[serde(default)]
    from: usize,
}

enum Step<'a> {
    Prompt(&'a str),
    Ran(&'a Call<'a>),
    Edit(&'a Change),
    Said(&'a str),
    /// Something that the agent did not do itself, or that is only known of.
    Note(String),
}

#[derive(Template)]
#[template(path = "inbox/timeline.html")]
struct Part<'a> {
    repo: &'a str,
    steps: &'a [(usize, Timestamp, Step<'a>)],
    next: Option<String>,
}

pub fn clock(at: &Timestamp) -> String {
    TimeZone::system().to_datetime(*at).strftime("%H:%M:%S").to_string()
}

fn status(call: &Call) -> String {
    let code = call.outcome.and_then(|outcome| Ending::code(outcome.ending)).filter(|&code| code != 0);
    code.map_or_else(|| call.status().to_owned(), |code| format!("exit {code}"))
}

fn output(call: &Call) -> String {
    call.outcome
        .map(|outcome| anstream::adapter::strip_str(outcome.output.trim_end()).to_string().shown())
        .unwrap_or_default()
}

fn part(inbox: &Inbox, asked: Params) -> Result<String> {
    let workspace = inbox.workspace(&asked.repo)?;
    let journal =
        workspace.journal(&asked.session)?.context("its steps are on the machine that recorded it")?.until(asked.until);
    let timeline = Timeline::new(&journal, &workspace.repo.objects);
    let told = journal.entries.iter().filter_map(|(position, entry)| {
        let step = match &entry.event {
            Event::Prompt { text, .. } => Step::Prompt(text),
            Event::Said { text, .. } if !text.is_empty() => Step::Said(text),
            Event::Said { report, .. } if !report.is_empty() => Step::Said(report),
            Event::Said { .. } => Step::Note("The turn ended without a claim".to_owned()),
            Event::UnversionedWrite { path, .. } => Step::Note(format!("Wrote {path}, which git would not commit")),
            Event::Briefed { flags } if !flags.is_empty() => {
                Step::Note(format!("Was told of {}", text::count(flags.len(), "flag")))
            }
            Event::Calls(calls) => {
                let each = calls.receipts.iter().map(|it| format!("{}/{} ({})", it.server, it.tool, it.outcome));
                Step::Note(format!("Called {}", text::some_of(&each.collect::<Vec<_>>())))
            }
            Event::Drift(drift) => Step::Note(drift.detail.clone()),
            Event::Gap { cause } => Step::Note(format!("Not recorded: {cause}")),
            Event::ReviewAttempt { command } => Step::Note(format!("Tried to run git foreman {command}")),
            Event::Restored { changes } => {
                Step::Note(format!("A person restored {}", text::count(changes.len(), "file")))
            }
            _ => return None,
        };
        Some((*position, entry.at, step))
    });
    let ran = timeline.calls.iter().map(|call| (call.position, call.at, Step::Ran(call)));
    let edited = timeline.steps.iter().map(|step| (step.position, step.at, Step::Edit(&step.change)));
    let mut steps: Vec<_> = told.chain(ran).chain(edited).collect();
    steps.sort_by_key(|step| step.0);
    let end = steps.len().min(asked.from.saturating_add(PART));
    let (until, from) = (asked.until.to_string(), end.to_string());
    let next =
        link("timeline", [("repo", &*asked.repo), ("session", &asked.session), ("until", &until), ("from", &from)]);
    let steps_here = steps.get(asked.from..end).unwrap_or_default();
    Ok(Part { repo: &asked.repo, steps: steps_here, next: (end < steps.len()).then_some(next) }.render()?)
}
