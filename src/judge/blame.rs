//! Whether the edits that a snapshot found are a call's doing. A person, or another agent, may have been at work too.

use std::cell::LazyCell;

use jiff::{SignedDuration, Timestamp};

use super::{
    call::{Call, CallState, matcher},
    checks,
};
use crate::{
    model::{Change, Ending, Snapshot},
    paths,
    shell::{Command, Effect, Git, Place},
    words::{any_case, listed},
};

/// A command that has been open for longer is taken to have died with its agent, and is not blamed for later changes.
pub const ABANDONED: SignedDuration = SignedDuration::from_hours(1);

/// Programs that delete what they are given, and so explain no new or altered file.
const REMOVERS: &str = "rm rmdir unlink rimraf trash del erase rd remove-item";
/// Words in the name of a program or script which suggest that it serves until it is stopped.
const SERVER_WORDS: &str = "server serve app dev daemon worker watch";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blame {
    No,
    /// It may be the call's doing, or someone else's.
    Unsure,
    Sure,
}

/// The positions at which the agent last did each thing, or 0.
#[derive(Default, Clone, Copy)]
pub struct Latest {
    pub prompt: usize,
    pub turn_end: usize,
    pub command: usize,
}

/// A snapshot, with its place in the session.
pub struct Found<'a> {
    pub snapshot: &'a Snapshot,
    pub position: usize,
    pub at: Timestamp,
    /// The position of the previous snapshot of its work tree. Without one, its edits are measured from `HEAD`.
    pub previous: Option<usize>,
    pub latest: Latest,
}

impl Found<'_> {
    /// Whether the agent waited for a prompt at some time since the previous snapshot.
    fn agent_waited(&self) -> bool {
        let Latest { prompt, turn_end, command } = self.latest;
        turn_end > prompt.max(command) || self.previous < Some(prompt.max(turn_end))
    }
}

/// What a call's line says about one edit.
#[derive(Clone, Copy)]
struct Fit {
    /// The line names the file, or a folder or pattern that holds it, as something that it writes.
    named: bool,
    /// The line runs something other than a check or a server, which could write anywhere.
    anywhere: bool,
    /// The line makes commits, and one made meanwhile holds the file.
    committed: bool,
}

/// How far a call is to blame for each of a snapshot's edits.
pub fn of(call: &Call, found: &Found) -> Vec<Blame> {
    let commands = &call.script.commands;
    let written = |command: &Command| if let Effect::Edits(places) = command.effect() { places } else { Vec::new() };
    let places: Vec<(Place, bool)> = commands
        .iter()
        .flat_map(|command| written(command).into_iter().map(|place| (place, listed(REMOVERS, &command.program))))
        .collect();
    // The line's paths are relative to the work tree in which it began, so they say nothing about files of another.
    let is_here = found.snapshot.site.root == call.command.site.root;
    let targets = places.iter().filter(|_| is_here).filter_map(|(place, removes)| match place {
        Place::Repo(target) => Some((matcher(target), *removes)),
        _ => None,
    });
    let targets: Vec<_> = targets.collect();
    let anywhere = may_write_anywhere(call) || !(is_here || places.is_empty());
    let makes_commits = |git: Git| listed("commit merge rebase cherry-pick pull", git.subcommand);
    let commits = commands.iter().filter_map(Git::of).any(makes_commits);
    // A call may have stopped well before its end was reported, or have waited long for permission to begin.
    let lingered = call.outcome.is_some_and(|outcome| outcome.ending == Ending::Cancelled)
        || found.latest.prompt.max(found.latest.turn_end) > call.position
        || found.at.duration_since(call.at) >= ABANDONED;

    // A person may well edit while they review, and the agent does nothing but wait for them.
    let edits_nothing = |command: &Command| command.talks_to_reviewer() || command.effect() == Effect::ReadOnly;
    let only_talks = commands.iter().any(Command::talks_to_reviewer)
        && commands.iter().all(edits_nothing)
        && !anywhere
        && places.is_empty();

    let blame = |edit: &Change| {
        let named = targets.iter().any(|(matches, removes)| matches(&edit.path) && (edit.after.is_none() || !removes));
        let fit = Fit { named, anywhere, committed: commits && found.snapshot.committed.contains_key(&edit.path) };
        match call.state {
            CallState::Refused => Blame::No,
            CallState::Declined if call.outcome.is_some() => Blame::No,
            _ if only_talks => Blame::No,
            _ if call.command.late && (named || (anywhere && found.previous.is_some())) => Blame::Sure,
            _ if call.command.late || found.previous.is_none() => Blame::No,
            CallState::Running | CallState::Declined => unreported(call, found, edit, fit),
            _ if call.backgrounded.is_some_and(|since| since < found.position) => in_background(call, found, fit),
            _ if named => Blame::Sure,
            _ if lingered => Blame::Unsure,
            // Builds and tests keep lock files up to date. Whatever else changes during them may be a person's work.
            _ if anywhere || fit.committed || paths::is_lock(&edit.path) => Blame::Sure,
            _ => Blame::Unsure,
        }
    };
    found.snapshot.edits.iter().map(blame).collect()
}

/// A call with no outcome may have been declined, may have run until it was interrupted, or may be running still.
fn unreported(call: &Call, found: &Found, edit: &Change, fit: Fit) -> Blame {
    let written = found.snapshot.written.get(&edit.path).copied();
    let in_time = |at: Timestamp| at.duration_since(call.at) < ABANDONED;
    // Only a subagent's call stays open past the end of its turn, or past a prompt.
    let before_prompt = found.position < call.end && found.latest.prompt < call.position;
    let in_its_turn = before_prompt && found.latest.turn_end < call.position;
    let is_first_since = found.previous < Some(call.position);

    let by_name = fit.named && (before_prompt || is_first_since) && written.is_none_or(in_time);
    let by_time = (fit.anywhere && in_its_turn) || (fit.committed && call.state == CallState::Running);
    if by_name || (by_time && in_time(written.unwrap_or(found.at))) { Blame::Unsure } else { Blame::No }
}

fn in_background(call: &Call, found: &Found, fit: Fit) -> Blame {
    let finished =
        call.outcome.is_some_and(|outcome| !matches!(outcome.ending, Ending::Background | Ending::Cancelled));
    let waited = found.agent_waited();
    // A person who has sent a prompt since was at the keyboard, and is the likelier author.
    let person_was_here = found.previous < Some(found.latest.prompt) && call.end != found.position + 1;
    let serves = || !finished && call.script.commands.iter().any(is_named_like_a_server);
    match fit {
        Fit { named: false, anywhere: false, .. } => Blame::No,
        _ if finished && !waited => Blame::Sure,
        Fit { named: false, .. } if waited && (person_was_here || serves()) => Blame::No,
        _ => Blame::Unsure,
    }
}

fn is_named_like_a_server(command: &Command) -> bool {
    let script = command.args.iter().find(|word| !word.text.starts_with('-'));
    let names = [&command.invoked].into_iter().chain(script).map(|word| paths::file_name(&word.text));
    names.flat_map(|name| name.split(|c: char| !c.is_alphanumeric())).any(|word| any_case::listed(SERVER_WORDS, word))
}

fn may_write_anywhere(call: &Call) -> bool {
    let checks = LazyCell::new(|| checks::read(&call.script, &checks::Run { exit: None, output: "", cut: false }, &[]));
    let is_unclear = |(index, command): (usize, &Command)| match command.effect() {
        Effect::Unknown => !checks.iter().any(|check| check.command == index),
        Effect::Edits(places) => places.contains(&Place::Unknown),
        _ => false,
    };
    call.command.tool || !call.script.understood || call.script.commands.iter().enumerate().any(is_unclear)
}
