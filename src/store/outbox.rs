//! What an agent's `reply` and `request-review` add to its journal. Inside a sandbox it waits in the spool, until a
//! hook, the inbox or any other command outside takes it in.

use std::{fs, path::PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    journal::{self, Writer},
    spool::{self, Spool},
};
use crate::{
    cache,
    model::{Event, Reply, ReviewRequest},
    repo::{Location, files_in},
};

const EXTENSION: &str = "message";

/// Anything in a sandbox can write to the spool, so it carries only these, and no other event.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    Reply(Reply),
    Request(ReviewRequest),
    /// The agent has read these flags and replies.
    Read(Vec<String>),
}

/// Returns whether it is in the journal, rather than in the spool.
pub fn send(location: &Location, session: &str, message: Message) -> Result<bool> {
    if spool::is_writable(&location.private_dir()) {
        take_in(location);
        return append(location, session, message).map(|()| true);
    }
    // The names sort in the order in which the messages were sent.
    let name = format!("{:020}-{}.{EXTENSION}", Timestamp::now().as_nanosecond(), std::process::id());
    cache::replace(&Spool::of(location).writable()?.join(name), &serde_json::to_vec(&(session, message))?)?;
    Ok(false)
}

/// The spooled messages, oldest first.
pub fn waiting(location: &Location) -> Vec<PathBuf> {
    let spool = Spool::of(location);
    let files = spool.folders().flat_map(|folder| files_in(folder));
    let mut files: Vec<PathBuf> = files.filter(|file| file.extension().is_some_and(|end| end == EXTENSION)).collect();
    files.sort_by(|a, b| a.file_name().cmp(&b.file_name()));
    files
}

/// Moves spooled messages to their journals. One that cannot be moved now is tried again next time.
pub fn take_in(location: &Location) {
    let take = |file: &PathBuf| -> Result<()> {
        let (session, message): (String, Message) = serde_json::from_slice(&fs::read(file)?)?;
        if journal::path(location, &journal::name(&session)).exists() {
            append(location, &session, message)?;
        }
        Ok(fs::remove_file(file)?)
    };
    waiting(location).iter().for_each(|file| drop(take(file)));
}

/// Two processes may take the same message in, so one that the journal has is passed over.
fn append(location: &Location, session: &str, message: Message) -> Result<()> {
    let mut journal = Writer::open(location, session, "", Timestamp::now())?;
    let event = match message {
        Message::Reply(reply) => {
            let is_same = |event| matches!(event, Event::Replied(known) if known == reply).then_some(());
            if journal.recent(&reply.comment, is_same)?.is_some() {
                return Ok(());
            }
            Event::Replied(reply)
        }
        Message::Request(request) => Event::ReviewRequested(request),
        Message::Read(read) => {
            let told = |event| if let Event::Briefed { flags } = event { Some(flags) } else { None };
            let mut flags = journal.latest("\"briefed\":", told)?.unwrap_or_default();
            flags.retain(|flag| !read.contains(flag));
            Event::Briefed { flags: [flags, read].concat() }
        }
    };
    journal.append(event)
}
