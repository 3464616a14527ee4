//! Tools that were announced and never reported back: they failed or were declined, or the hook after them was killed.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use jiff::Timestamp;

use super::{Recorder, origin::CLOCK_MARGIN};
use crate::{
    model::{Change, Edit, Entry, Event, Version},
    repo::{StoredFile, last_written, slashed},
    store::{file_log, journal::Writer},
};

/// A file that a tool was about to write.
pub struct Opened {
    version: Option<Version>,
    at: Timestamp,
    /// When the next command began, which is the likelier author of anything later.
    until: Option<Timestamp>,
}

impl Recorder<'_> {
    /// Records what was written by this turn's file tools that never reported back.
    pub(super) fn finish_file_tools(&self, writer: &mut Writer) -> Result<()> {
        let root = slashed(&self.location.root);
        let turn = this_turn(writer)?;
        for (path, opened) in unfinished_edits(&turn) {
            let full = self.location.absolute(path)?;
            let written = last_written(&full).and_then(|written| Timestamp::try_from(written).ok());
            let in_time = |at: Timestamp| {
                at >= opened.at - CLOCK_MARGIN && opened.until.is_none_or(|until| at < until - CLOCK_MARGIN)
            };
            if !written.is_some_and(in_time) {
                continue;
            }
            let StoredFile::File(after) = self.repo()?.store_file(path)? else { continue };
            let by_another = |edit: &Change| edit.path == path && edit.after == after;
            if after != opened.version && !file_log::since(&self.location, &root, 0).iter().any(by_another) {
                let change = Change { path: path.to_owned(), before: opened.version, after };
                let edit = Edit { unsure: true, ..Edit::seen(self.repo()?.site()?, change) };
                self.append_edit(writer, edit, self.is_nested(&full))?;
            }
        }
        Ok(())
    }
}

pub(super) fn this_turn(writer: &mut Writer) -> Result<Vec<Entry>> {
    writer.since(|event| matches!(event, Event::Prompt { .. } | Event::Said { .. } | Event::End))
}

/// The ids of the turn's commands that have no outcome.
pub(super) fn open_commands(turn: &[Entry]) -> impl Iterator<Item = &str> {
    let mut ended = HashSet::new();
    turn.iter().rev().filter_map(move |entry| match &entry.event {
        Event::Outcome(outcome) => {
            ended.insert(&outcome.call);
            None
        }
        Event::Command(command) => (!ended.remove(&command.call)).then_some(command.call.as_str()),
        _ => None,
    })
}

/// The files that tools opened in the latest turn, and have not reported on.
pub fn unfinished_edits<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> BTreeMap<&'a str, Opened> {
    let mut open = BTreeMap::new();
    for entry in entries {
        match &entry.event {
            Event::BeforeEdit { path, version, .. } => {
                open.insert(path.as_str(), Opened { version: *version, at: entry.at, until: None });
            }
            Event::Edit(edit) => drop(open.remove(edit.change.path.as_str())),
            Event::Command(_) => open.values_mut().for_each(|opened| opened.until = opened.until.or(Some(entry.at))),
            Event::Prompt { .. } | Event::Said { .. } | Event::End => open.clear(),
            _ => {}
        }
    }
    open
}
