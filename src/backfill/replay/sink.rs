//! Appending to a session's journal only what it lacks, so that an import can be repeated or cut short.
//!
//! A replay gives the same events each time, in order of time. The journal's last time therefore says how far it got.

use std::collections::HashMap;

use anyhow::Result;
use jiff::Timestamp;

use crate::{
    backfill::{Fate, Session},
    model::{Event, Observed},
    store::journal::{self, Journal, Writer},
    text,
};

pub struct Sink<'a> {
    session: &'a Session,
    /// Opened by the first event that a card would show, until which events are `held`.
    writer: Option<Writer>,
    held: Vec<(Timestamp, Event)>,
    known: Option<Known>,
    at: Timestamp,
}

/// The time of the last imported event, and how often each event of that very time occurs.
struct Known {
    at: Timestamp,
    events: HashMap<String, usize>,
}

fn digest(event: &Event) -> String {
    text::short_digest([serde_json::to_string(event).expect("an event is plain data")])
}

impl<'a> Sink<'a> {
    /// `None` if the session was recorded in another way.
    pub fn open(session: &'a Session) -> Result<Option<Self>> {
        let journal = Journal::read(&journal::path(&session.location, &journal::name(&session.id)))?;
        let journal = journal.filter(|journal| journal.links.len() > 1);
        if journal.as_ref().is_some_and(|journal| journal.observed() != Observed::Backfill) {
            return Ok(None);
        }
        let known = journal.map(|journal| {
            let mut importing = false;
            let mut imported = journal.entries;
            imported.retain(|(_, entry)| {
                importing =
                    matches!(entry.event, Event::Observed(_)) || (importing && !matches!(entry.event, Event::End));
                importing
            });
            let at = imported.last().map_or(Timestamp::MIN, |(_, entry)| entry.at);
            let mut events = HashMap::new();
            for (_, entry) in imported.iter().filter(|(_, entry)| entry.at == at) {
                *events.entry(digest(&entry.event)).or_default() += 1;
            }
            Known { at, events }
        });
        Ok(Some(Self { session, writer: None, held: Vec::new(), known, at: Timestamp::MIN }))
    }

    pub fn put(&mut self, at: Timestamp, event: Event) -> Result<()> {
        self.at = self.at.max(at);
        if let Some(known) = self.known.as_mut().filter(|known| self.at <= known.at) {
            if self.at < known.at {
                return Ok(());
            }
            if let Some(left) = known.events.get_mut(&digest(&event)).filter(|left| **left > 0) {
                *left -= 1;
                return Ok(());
            }
        }
        let is_chat = match &event {
            Event::Said { text, .. } => text.is_empty(),
            Event::Prompt { .. } | Event::Unseen(_) => true,
            _ => false,
        };
        self.held.push((self.at, event));
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None if is_chat => return Ok(()),
            None => {
                let Session { location, id, agent, .. } = self.session;
                let mut writer = Writer::open(location, id, agent, self.held[0].0)?;
                writer.append(Event::Observed(Observed::Backfill))?;
                self.writer.insert(writer)
            }
        };
        self.held.drain(..).try_for_each(|(at, event)| {
            writer.date(at);
            writer.append(event)
        })
    }

    /// Ends the import, after which no command of it counts as running.
    pub fn close(self) -> Result<Fate> {
        let fate = match (&self.writer, &self.known) {
            (Some(_), None) => Fate::Imported,
            (Some(_), Some(_)) => Fate::Updated,
            (None, Some(_)) => Fate::Unchanged,
            (None, None) => Fate::Empty,
        };
        self.writer.map(|mut writer| writer.append(Event::End)).transpose()?;
        Ok(fate)
    }
}
