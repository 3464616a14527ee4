//! Putting a wait on the cards of its sessions: its outcome, and the commands that it really ran.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;

use super::{Probe, Slot, Verdict, Wait, WaitStore};
use crate::{
    agents::{self, Call},
    capture::{self, Recorder},
    model::{Awaited, Command, Ending, Event, Outcome},
    repo::Location,
    store::{home::Home, journal, outbox},
};

/// The recorded session that this wait runs inside.
pub fn current_session(location: &Location) -> Option<String> {
    agents::marker_in_environment().and_then(|_| capture::enclosing_session(location, &["await"]))
}

/// Imports all that our commands wrote inside a sandbox. What cannot be imported now is tried again next time.
pub fn catch_up(location: &Location, home: &Home) {
    outbox::take_in(location);
    let store = WaitStore::of(location.clone());
    for slot in store.spooled().filter(Slot::is_ahead) {
        publish(&slot, home).ok();
    }
}

/// Puts a wait on its cards. In a sandbox that cannot write to the repository, the agent's next hook does so instead.
pub fn publish(slot: &Slot, home: &Home) -> Result<()> {
    if slot.read()?.is_some_and(|wait| wait.done.is_some()) {
        slot.forget_secret();
    }
    if !slot.store.is_writable() {
        return Ok(());
    }
    slot.mirror(|wait| {
        let own = &slot.store.location;
        let location = Location::find(Path::new(&wait.start.dir)).filter(|found| found.common_dir == own.common_dir);
        let location = location.unwrap_or_else(|| own.clone());
        let mut sessions = wait.sessions.iter().filter(|id| journal::path(own, &journal::name(id)).exists());
        sessions.try_for_each(|id| tell(&Recorder::new(location.clone(), home, id, "", Timestamp::now()), wait))
    })
}

fn tell(recorder: &Recorder, wait: &Wait) -> Result<()> {
    let (report, mut journal) = (wait.report(), recorder.journal()?);
    let told = journal.latest(&report.id, |event| match event {
        Event::Wait(told) if told.id == report.id => Some(*told),
        _ => None,
    })?;
    if told.as_ref() == Some(&report) {
        return Ok(());
    }
    let tested = journal.journal()?.entries.iter().rev().find_map(|(position, entry)| {
        matches!(&entry.event, Event::Snapshot(snapshot) if snapshot.tree == report.tree).then_some(*position)
    });
    for (line, ending, output) in ran_since(wait, told.as_ref(), tested.is_some()) {
        let call = journal.unique_id();
        let asked = Call { id: call.clone(), line: line.to_owned(), ..Call::default() };
        let command = recorder.understand(&asked, Path::new(&wait.start.dir))?.command;
        // Only a check's output is kept, and a command whose output is missing must not pass by its silence.
        let (tested, (output, cut)) = (tested.filter(|_| output.is_some()), output.unwrap_or((String::new(), true)));
        journal.append(Event::Command(Command { late: true, awaited: true, tested, ..command }))?;
        journal.append(Event::Outcome(Outcome { call, ending, output, cut }))?;
    }
    journal.append(Event::Wait(Box::new(report)))
}

/// A command line, how it last ended, and its output if that is evidence, with whether that was cut.
type Ran<'a> = (&'a str, Ending, Option<(String, bool)>);

/// The commands that have run since the last report, each once.
fn ran_since<'a>(wait: &'a Wait, told: Option<&Awaited>, seen: bool) -> Vec<Ran<'a>> {
    let failure = |exit: Option<i32>| exit.filter(|&code| code != 0).map_or(Ending::Unknown, Ending::Exit);
    let mut ran = Vec::new();
    if let (Probe::Check(line), Some(wake)) = (&wait.contract().probe, &wait.last)
        && told.is_none_or(|told| told.wakes < wait.wakes)
    {
        // A pass counts only for a good trigger, on code that the session is known to have had.
        let counts = seen && wake.verdict == Verdict::Good && wake.changed.is_empty();
        let ending = wake.exit.filter(|_| counts).map_or(failure(wake.exit), Ending::Exit);
        ran.push((line.as_str(), ending, wake.output.clone().filter(|_| counts)));
    }
    if let Some(action) = &wait.contract().action
        && wait.attempts > told.map_or(0, |told| told.attempts)
    {
        let lines = [(&action.then, &wait.acted), (&action.verify, &wait.verified)];
        ran.extend(lines.map(|(line, ran)| (line.as_str(), failure(ran.as_ref().and_then(|ran| ran.exit)), None)));
    }
    ran
}
