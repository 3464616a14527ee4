//! Making reviews, which only a person may do.

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::{Card, SessionRecords, Workspace, index::Index, scrub::below_stand_ins};
use crate::{
    agents, capture,
    model::{Event, Oid, Review, Verdict},
    repo::{Location, slashed},
    secrets,
    store::{
        journal::{self, Journal, Writer},
        keys::Role,
        records::{self, Record, Statement},
    },
};

/// A note reaches every later session's context.
pub const MAX_NOTE: usize = 10_000;

/// An answer of "no", as opposed to a failure.
#[derive(Debug)]
pub struct Refused(pub String);

impl std::fmt::Display for Refused {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refused {}

/// Refuses inside an agent, and puts the attempt on that session's card.
pub fn require_person(command: &str) -> Result<()> {
    let Some(marker) = agents::marker_in_environment() else { return Ok(()) };
    if let (Some(session), Ok(location)) = (agents::session_in_environment(), Location::here())
        && journal::path(&location, &journal::name(&session)).exists()
    {
        Writer::open(&location, &session, "", Timestamp::now())?
            .append(Event::ReviewAttempt { command: command.to_owned() })?;
    }
    let refusal =
        format!("`git foreman {command}` is for people, and this shell belongs to an agent ({marker} is set)");
    Err(Refused(format!("{refusal}\nhint: ask the user to run it in a terminal of their own")).into())
}

/// Refuses while an agent's command is reaching for reviews: it may have hidden its markers and be this very process.
pub fn require_no_intruder(workspace: &Workspace, index: &Index) -> Result<()> {
    for name in index.running() {
        let journal = Journal::read(&journal::path(&workspace.repo.location, name))?.unwrap_or_default();
        if capture::running(&journal, Timestamp::now()).iter().any(|call| call.command.records.is_some()) {
            let session = journal.start().map_or(name, |(session, _)| session);
            let refusal =
                format!("session {session} is running a command that reaches for reviews, so none is taken now");
            return Err(Refused(format!(
                "{refusal}\nhint: decline or stop that command, send the agent a prompt, and try again"
            ))
            .into());
        }
    }
    Ok(())
}

impl Workspace {
    /// A review of a card as it stands, replacing the verdicts that its session's records shows.
    pub fn draft(&self, verdict: Verdict, card: &Card, records: &SessionRecords, note: Option<&str>) -> Result<Review> {
        let assessment = &card.assessment;
        // Each person's approval is their own, and stands beside the others.
        let replaced = records.verdicts().filter(|(id, old)| match verdict {
            Verdict::Dismiss => false,
            Verdict::Approve => old.verdict != Verdict::Approve || records.reviewers[*id].is_user,
            Verdict::Flag | Verdict::Unflag => true,
        });
        Ok(Review {
            session: Some(assessment.session.clone()),
            position: assessment.position,
            journal: assessment.journal.clone(),
            change: assessment.change.clone(),
            findings: assessment.findings.iter().chain(&records.damage).map(|finding| finding.key.clone()).collect(),
            supersedes: replaced.map(|(id, _)| id.clone()).collect(),
            ..self.bare_review(verdict, note)?
        })
    }

    pub fn bare_review(&self, verdict: Verdict, note: Option<&str>) -> Result<Review> {
        ensure!(
            note.is_none_or(|note| !note.trim().is_empty()),
            "the note is empty\nhint: say what the agent should know, with -m"
        );
        ensure!(note.is_none_or(|note| note.len() <= MAX_NOTE), "a note can have at most {MAX_NOTE} bytes");
        let (root, home) =
            (slashed(&self.repo.location.root), std::env::home_dir().map(|home| slashed(&home)).unwrap_or_default());
        let note = note.map(|note| below_stand_ins(&secrets::mask(note.trim()), &[(&root, "."), (&home, "~")]));
        Ok(Review { verdict, reviewer: self.repo.identity(), at: Timestamp::now(), note, ..Review::default() })
    }

    /// Signs and stores reviews, all or none.
    pub fn submit(&self, reviews: Vec<Review>) -> Result<Vec<Record>> {
        let signer = self.signer(Role::Reviewer)?;
        let signed = reviews.into_iter().map(|review| Record::sign(Statement::Review(review), &signer));
        let signed = signed.collect::<Result<Vec<_>>>()?;
        records::append(&self.repo, &signed, "Review").map(|()| signed)
    }

    /// Voids the reviews that appeared after the records' tip was `since`, while an agent reached for them.
    pub fn void_reviews_since(&self, since: Oid) -> Result<()> {
        let notes = records::notes(&self.repo);
        let since = Some(since).filter(|&tip| tip != self.repo.objects.empty_tree());
        let mut voids = Vec::new();
        for (key, note) in notes.changed(since, notes.tip()?)? {
            let earlier = self.records_in(key, notes.find(since, key)?)?.reviews;
            // A flag opens nothing, and voiding it would let an agent cancel a person's.
            let new = self.records_in(key, note)?.reviews.into_iter();
            for (id, review) in new.filter(|(id, review)| review.verdict != Verdict::Flag && !earlier.contains_key(id))
            {
                let void = Statement::Void { session: review.session, reviews: vec![id] };
                voids.push(Record::sign(void, &self.signer(Role::Recorder)?)?);
            }
        }
        records::append(&self.repo, &voids, "Void reviews made during an agent's command")
    }
}
