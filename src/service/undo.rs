//! Taking back reviews, so that each card stands as it did before them.
//!
//! Records are never removed. A `void` cancels any review but a flag, as the key that signs it is within an agent's
//! reach. A flag is cancelled by a review of its author's that `undoes` it.

use anyhow::{Result, ensure};

use super::{CardState, Reviewed, Service};
use crate::{
    error::problem,
    model::{Event, Review, Verdict},
    review::SessionRecords,
    store::{
        keys::Role,
        records::{self, Record, Statement},
    },
};

/// What an undo did.
pub struct Undone {
    pub reviewed: Reviewed,
    /// How many reviews it left alone, as something later has replaced them.
    pub replaced: usize,
    /// It undid a flag that the session's agent has already been given.
    pub was_told: bool,
}

impl Service {
    /// `made` is what [`Reviewed`] gave.
    pub fn undo(&mut self, made: &[Record]) -> Result<Undone> {
        let (mut voids, mut reviews, mut replaced) = (Vec::new(), Vec::new(), 0);
        for Record { id, statement, .. } in made {
            let session = statement.session();
            let records = self.workspace.records(session)?;
            match statement {
                Statement::Void { reviews: voided, .. } => reviews.extend(self.renewals(session, voided)?),
                Statement::Review(review) => match standing_id(&records, id, review) {
                    Some(id) if review.verdict == Verdict::Flag => reviews.push(self.undoing(id, review)?),
                    Some(id) => voids.push(self.void(session, vec![id])?),
                    None => replaced += 1,
                },
                _ => voids.push(self.void(session, vec![id.clone()])?),
            }
        }
        let was_told = reviews.iter().any(|review| self.has_told_agent(review));
        let records = voids.into_iter().chain(self.sign(reviews)?).collect();
        Ok(Undone { reviewed: self.store(None, records)?, replaced, was_told })
    }

    fn has_told_agent(&self, undoing: &Review) -> bool {
        let journal = undoing.session.as_ref().and_then(|session| self.workspace.journal(session).ok().flatten());
        let is_undone = |flag: &String| undoing.undoes.as_ref() == Some(flag);
        let tells = |event: &Event| matches!(event, Event::Briefed { flags } if flags.iter().any(is_undone));
        journal.is_some_and(|journal| journal.events().any(tells))
    }

    /// Takes back the user's dismissals of the finding with this key, and so of all that they dismissed with it.
    pub fn undismiss(&mut self, shown: &CardState, finding: &str) -> Result<Reviewed> {
        let card = self.workspace.card(&shown.session)?;
        let records = self.workspace.records(Some(&shown.session))?;
        let dismissed = card.dismissed.iter().filter(|(dismissed, _)| dismissed.key == finding);
        let own: Vec<String> = dismissed.flat_map(|(finding, _)| records.own_dismissals(finding)).cloned().collect();
        ensure!(!own.is_empty(), problem!("you have not dismissed that finding"; "to hold the work back, flag it"));
        let void = self.void(Some(&shown.session), own)?;
        self.store(None, vec![void])
    }

    fn void(&self, session: Option<&str>, reviews: Vec<String>) -> Result<Record> {
        let void = Statement::Void { session: session.map(str::to_owned), reviews };
        Record::sign(void, &self.workspace.signer(Role::Recorder)?)
    }

    /// The review that undoes a flag. A version that does not know `undoes` reads it as a withdrawal.
    fn undoing(&self, id: String, flag: &Review) -> Result<Review> {
        Ok(Review {
            session: flag.session.clone(),
            supersedes: vec![id.clone()],
            undoes: Some(id),
            ..self.blank_review(Verdict::Unflag, None)?
        })
    }

    /// Voided reviews, said again. Each names the one that it renews, and so gets an id of its own.
    fn renewals(&self, session: Option<&str>, voided: &[String]) -> Result<Vec<Review>> {
        let note = self.workspace.note(session)?;
        let stored = records::lines(&note).filter_map(|line| Record::parse(line).ok());
        let renew = |record: Record| match record.statement {
            Statement::Review(review) => Some(Review { supersedes: vec![record.id], ..review }),
            _ => None,
        };
        Ok(stored.filter(|record| voided.contains(&record.id)).filter_map(renew).collect())
    }
}

/// The id under which a review still stands: its own, or that of a dismissal's renewal.
fn standing_id(records: &SessionRecords, id: &str, review: &Review) -> Option<String> {
    let is_renewal = |other: &Review| other.verdict == Verdict::Dismiss && other.at == review.at;
    let found = match review.verdict {
        Verdict::Dismiss => records.reviews.iter().find(|(_, other)| is_renewal(other)),
        _ => records.verdicts().find(|(other, _)| *other == id),
    };
    found.map(|(id, _)| id.clone())
}
