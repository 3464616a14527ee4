//! Keeping agents from what only a person may do.

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::Service;
use crate::{
    agents, capture,
    error::Problem,
    model::{Event, Oid, Verdict},
    repo::Location,
    review::Workspace,
    store::{
        journal::{self, Journal, Writer},
        keys::Role,
        records::{self, Record, Statement},
    },
};

/// Refuses inside an agent, and puts the attempt on that session's card.
pub fn require_person(command: &str) -> Result<()> {
    let Some(marker) = agents::marker_in_environment() else { return Ok(()) };
    if let (Some(session), Ok(location)) = (agents::session_in_environment(), Location::here())
        && journal::path(&location, &journal::name(&session)).exists()
    {
        Writer::open(&location, &session, "", Timestamp::now())?
            .append(Event::ReviewAttempt { command: command.to_owned() })?;
    }
    bail!(Problem::refusal(
        format!("`git foreman {command}` is for people, and this shell belongs to an agent ({marker} is set)"),
        "ask the user to run it in a terminal of their own",
    ))
}

impl Service {
    /// Refuses while an agent's command is reaching for reviews: it may have hidden its markers and be this process.
    pub fn require_no_tampering(&self) -> Result<()> {
        for name in self.index.running() {
            let journal = Journal::read(&journal::path(&self.workspace.repo.location, name))?.unwrap_or_default();
            if capture::running(&journal, Timestamp::now()).iter().any(|call| call.command.records.is_some()) {
                let session = journal.start().map_or(name, |(session, _)| session);
                bail!(Problem::refusal(
                    format!("session {session} is running a command that reaches for reviews, so none is taken now"),
                    "decline or stop that command, send the agent a prompt, and try again",
                ));
            }
        }
        Ok(())
    }
}

/// Voids the reviews that appeared after the records' tip was `since`, while an agent's command reached for them.
pub fn void_reviews_since(workspace: &Workspace, since: Oid) -> Result<()> {
    let notes = records::notes(&workspace.repo);
    let since = Some(since).filter(|&tip| tip != workspace.repo.objects.empty_tree());
    let mut voids = Vec::new();
    for (key, note) in notes.changed(since, notes.tip()?)? {
        let earlier = workspace.records_in(key, notes.find(since, key)?)?.reviews;
        // A flag opens nothing, and voiding it would let an agent cancel a person's.
        let new = workspace.records_in(key, note)?.reviews.into_iter();
        for (id, review) in new.filter(|(id, review)| review.verdict != Verdict::Flag && !earlier.contains_key(id)) {
            let void = Statement::Void { session: review.session, reviews: vec![id] };
            voids.push(Record::sign(void, &workspace.signer(Role::Recorder)?)?);
        }
    }
    records::append(&workspace.repo, &voids, "Void reviews made during an agent's command")
}
