//! A journaled command: what it means, and what became of it.

use std::collections::HashMap;

use jiff::Timestamp;

use super::Blobs;
use crate::{
    model::{Command, Ending, Event, Outcome},
    shell::{self, Context, Dialect, Effect, Place, Script},
    store::journal::Journal,
    text,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallState {
    Ran,
    /// It has not ended, and the agent has not moved on.
    Running,
    /// The user declined it. With no outcome, the agent just moved on, so it may also have been interrupted.
    Declined,
    /// The gate kept it from starting.
    Refused,
}

pub struct Call<'a> {
    pub position: usize,
    pub at: Timestamp,
    pub command: &'a Command,
    pub script: Script,
    pub state: CallState,
    /// Its last outcome.
    pub outcome: Option<&'a Outcome>,
    /// The position at which it went to the background.
    pub backgrounded: Option<usize>,
    /// The position at which it ended, or `usize::MAX` while it may be running.
    pub end: usize,
}

impl Call<'_> {
    /// What became of it, in a word.
    pub fn status(&self) -> &'static str {
        match (self.state, self.outcome.map(|outcome| outcome.ending)) {
            (CallState::Declined, _) => "declined",
            (CallState::Refused, _) => "refused",
            (_, Some(Ending::Exit(0))) => "ok",
            (_, Some(Ending::Exit(_))) => "failed",
            (_, Some(Ending::Cancelled)) => "cancelled",
            _ if self.is_open() => "running",
            _ => "unknown",
        }
    }

    pub fn exit(&self) -> Option<i32> {
        self.outcome?.ending.code()
    }

    /// Whether it may still be running, in the foreground or the background.
    pub fn is_open(&self) -> bool {
        self.end == usize::MAX
    }
}

/// Reads a journaled command as it was read when it ran.
pub fn parse(command: &Command, read: &dyn Fn(&str) -> Option<String>) -> Script {
    let context = context(command, read);
    match command {
        Command { tool: true, .. } => Script::default(),
        Command { powershell: true, .. } => shell::parse_as(Dialect::PowerShell, &command.line, &context),
        _ => shell::parse(&command.line, &context),
    }
}

pub fn context<'a>(command: &'a Command, read: &'a dyn Fn(&str) -> Option<String>) -> Context<'a> {
    Context { root: &command.site.root, cwd: &command.cwd, home: command.home.as_deref(), read }
}

/// Where the user's keys lie, seen from a command.
pub fn foreman_home(command: &Command) -> Place {
    context(command, &|_| None).place(&command.foreman_home)
}

/// The absolute path of a place.
pub fn absolute(place: &Place, command: &Command) -> Option<String> {
    context(command, &|_| None).absolute(place)
}

/// The text of a task file or script, as it was when the command ran.
pub fn consulted(command: &Command, blobs: &dyn Blobs, path: &str) -> Option<String> {
    Some(text::decode(&blobs.read(*command.consulted.get(path)?)?).into_owned())
}

/// The places that a line is known to write.
pub fn written(script: &Script) -> impl Iterator<Item = Place> {
    script.commands.iter().flat_map(|command| match command.effect() {
        Effect::Edits(places) => places,
        _ => Vec::new(),
    })
}

/// Whether `path` is `dir` or lies below it. The empty string is the root.
pub fn is_within(path: &str, dir: &str) -> bool {
    dir.is_empty() || path.strip_prefix(dir).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Call<'_> {
    pub fn started(&self) -> bool {
        matches!(self.state, CallState::Ran | CallState::Running)
    }

    pub(super) fn names(&self, path: &str) -> bool {
        written(&self.script).any(|place| matches!(place, Place::Repo(target) if matcher(&target)(path)))
    }
}

/// Tests paths against a command's target, which may be a file, a directory or a glob.
pub fn matcher(target: &str) -> impl Fn(&str) -> bool + use<'_> {
    let build = || {
        globset::GlobBuilder::new(&format!("{target}{{,/**}}")).literal_separator(true).empty_alternates(true).build()
    };
    let glob = target.contains(['*', '?', '[']).then(build).and_then(Result::ok).map(|glob| glob.compile_matcher());
    move |path| is_within(path, target) || glob.as_ref().is_some_and(|glob| glob.is_match(path))
}

/// The journal's commands with what became of them, without parsing any.
pub fn unparsed_calls(journal: &Journal) -> Vec<Call<'_>> {
    let mut calls: Vec<Call> = Vec::new();
    let mut by_id: HashMap<&str, usize> = HashMap::new();
    let mut waiting: Vec<usize> = Vec::new();
    for &(position, ref entry) in &journal.entries {
        let moved_on = |call: &Call| match &entry.event {
            Event::Command(next) => next.actor == call.command.actor && !next.proof && !next.late,
            Event::Prompt { .. } | Event::Said { .. } => call.command.actor.is_none(),
            Event::End => true,
            _ => false,
        };
        waiting.retain(|&index| {
            let call = &mut calls[index];
            let in_background = call.backgrounded.is_some();
            if call.is_open() && if in_background { matches!(entry.event, Event::End) } else { moved_on(call) } {
                (call.state, call.end) = (if in_background { CallState::Ran } else { CallState::Declined }, position);
            }
            call.is_open()
        });
        match &entry.event {
            Event::Command(command) => {
                by_id.insert(&command.call, calls.len());
                waiting.push(calls.len());
                let (script, state, end) = (Script::default(), CallState::Running, usize::MAX);
                calls.push(Call {
                    position,
                    at: entry.at,
                    command,
                    script,
                    state,
                    outcome: None,
                    backgrounded: None,
                    end,
                });
            }
            Event::Outcome(outcome) => {
                let Some(&index) = by_id.get(outcome.call.as_str()) else { continue };
                let call = &mut calls[index];
                call.state = match outcome.ending {
                    Ending::Refused => CallState::Refused,
                    Ending::Declined => CallState::Declined,
                    // An agent may report a refusal back as a call that broke off.
                    Ending::Cancelled if call.state == CallState::Refused => continue,
                    _ => CallState::Ran,
                };
                call.outcome = Some(outcome);
                call.end = position;
                if outcome.ending == Ending::Background {
                    (call.backgrounded, call.end) = (Some(position), usize::MAX);
                    waiting.push(index);
                }
            }
            _ => {}
        }
    }
    calls
}
