//! Approving, flagging, dismissing and reopening. Each verdict covers a card in the state that the person saw.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Delivery, Draft, Service};
use crate::{
    error::problem,
    gate::range::Range,
    model::{Review, ReviewState, Rule, Verdict},
    review::Card,
    store::{
        keys::Role,
        records::{self, Record, Statement},
    },
};

/// A card as it was shown. The inbox sends it with the page, and gets it back with the verdict.
#[derive(Serialize, Deserialize)]
pub struct CardState {
    pub session: String,
    position: usize,
    journal: String,
    pub change: String,
    /// The keys of the findings on it.
    pub findings: Vec<String>,
    /// The keys of those that the settings hid.
    hidden: Vec<String>,
    /// The ids of the verdicts that an approval replaces. A flag that came later stands.
    supersedes: Vec<String>,
}

impl From<&Card> for CardState {
    fn from(card: &Card) -> Self {
        let assessment = &card.assessment;
        // Each person's approval is their own, and stands beside the others.
        let replaced = card.verdicts.iter().filter(|verdict| !verdict.is_others_approval);
        let listed = card.findings.iter().chain(&card.settled).chain(card.dismissed.iter().map(|(finding, _)| finding));
        let listed: HashSet<&String> = listed.map(|finding| &finding.key).collect();
        let (findings, hidden) = card.finding_keys.iter().cloned().partition(|key| listed.contains(key));
        Self {
            session: assessment.session.clone(),
            position: assessment.position,
            journal: assessment.journal.clone(),
            change: assessment.change.clone(),
            findings,
            hidden,
            supersedes: replaced.map(|verdict| verdict.id.clone()).collect(),
        }
    }
}

/// What a verdict did.
pub struct Reviewed {
    /// What was signed, for [`Service::undo`].
    pub records: Vec<Record>,
    /// The cards as they stand now.
    pub cards: Vec<Card>,
    /// There is a team, and its CI will not count the user's keys.
    pub by_outsider: bool,
    /// `None` unless the team shares its records.
    pub delivery: Option<Delivery>,
}

/// Why a card is not approved although the user has just approved it.
#[derive(Clone, Copy, PartialEq)]
pub enum StillOpen {
    Flagged,
    NeedsSecondReviewer,
    /// The agent has done more than was shown.
    MovedOn,
}

impl StillOpen {
    pub fn of(card: &Card) -> Option<Self> {
        match card.review {
            ReviewState::Approved => None,
            ReviewState::Flagged => Some(Self::Flagged),
            ReviewState::Pending if card.needs_second_reviewer => Some(Self::NeedsSecondReviewer),
            ReviewState::Pending => Some(Self::MovedOn),
        }
    }
}

impl Service {
    /// Approves exactly what was shown of each card, or none of them.
    pub fn approve(&mut self, shown: &[CardState], note: Option<&str>) -> Result<Reviewed> {
        let gate = self.gate(None)?;
        let approval = |state: &CardState| {
            let card = self.workspace.card(&state.session)?;
            let is_current = card.assessment.change == state.change;
            let altered = if is_current { gate.altered_in_work_tree(&card)? } else { Vec::new() };
            let content = if is_current { card.assessment.content() } else { Vec::new() };
            Ok(Review {
                altered,
                content,
                hidden: Some(state.hidden.clone()),
                ..self.review_of(state, Verdict::Approve, note)?
            })
        };
        let reviews = shown.iter().map(approval).collect::<Result<_>>()?;
        self.submit(reviews)
    }

    /// Blocks a session's work. It adds to earlier flags, and replaces every other verdict, shown or not.
    pub fn flag(&mut self, shown: &CardState, note: &str) -> Result<Reviewed> {
        self.flag_with_comments(shown, note, Vec::new())
    }

    pub fn flag_with_comments(&mut self, shown: &CardState, note: &str, drafts: Vec<Draft>) -> Result<Reviewed> {
        let supersedes = self.verdicts_other_than_flags(&shown.session)?;
        self.submit(vec![Review { supersedes, ..self.flag_review(shown, note, drafts)? }])
    }

    /// Withdraws a card's flag, and with it every other verdict.
    pub fn unflag(&mut self, card: &Card) -> Result<Reviewed> {
        ensure!(
            card.review == ReviewState::Flagged,
            problem!("that session is {}, not flagged", card.review; "git foreman list review:flagged")
        );
        let supersedes = card.verdicts.iter().map(|verdict| verdict.id.clone()).collect();
        self.submit(vec![Review { supersedes, ..self.review_of(&card.into(), Verdict::Unflag, None)? }])
    }

    /// Puts a card back in the queue: withdraws the flags that were shown, the user's approval or autopilot's.
    pub fn reopen(&mut self, shown: &CardState) -> Result<Reviewed> {
        self.submit(vec![self.review_of(shown, Verdict::Unflag, None)?])
    }

    /// Sets the findings with these keys aside.
    pub fn dismiss(&mut self, shown: &CardState, findings: Vec<String>, why: &str) -> Result<Reviewed> {
        ensure!(!why.trim().is_empty(), problem!("the reason is empty"; "say why this finding does not matter"));
        ensure!(
            findings.iter().all(|key| shown.findings.contains(key)),
            problem!("that finding is not on the card"; "show the latest state of the card")
        );
        let review = Review { findings, supersedes: Vec::new(), ..self.review_of(shown, Verdict::Dismiss, Some(why))? };
        ensure!(
            !self.is_set_aside(&review)?,
            problem!(
                "the team's policy wants a second reviewer, so a session's owner cannot dismiss its findings";
                "ask another member to dismiss it"
            )
        );
        self.submit(vec![review])
    }

    /// Sets a card's open findings of one rule aside.
    pub fn dismiss_rule(&mut self, card: &Card, rule: Rule, why: &str) -> Result<Reviewed> {
        let of_rule = card.findings.iter().filter(|finding| finding.rule == rule);
        let findings: Vec<String> = of_rule.map(|finding| finding.key.clone()).collect();
        let mut others: Vec<String> = card.findings.iter().map(|finding| finding.rule.to_string()).collect();
        others.dedup();
        let others = if others.is_empty() { "none".to_owned() } else { others.join(", ") };
        ensure!(!findings.is_empty(), problem!("that card has no open {rule} finding"; "it has {others}"));
        self.dismiss(&card.into(), findings, why)
    }

    /// Whether the team's policy would make nothing of a review.
    fn is_set_aside(&self, review: &Review) -> Result<bool> {
        let (workspace, session) = (&self.workspace, review.session.as_deref());
        let record = self.sign(vec![review.clone()])?.remove(0);
        let with_it = records::union(&workspace.note(session)?, &record.line);
        let reviews = workspace.records_of(session, &with_it, &workspace.trust)?.reviews;
        Ok(reviews.get(&record.id).is_some_and(|read| read.verdict != review.verdict))
    }

    fn verdicts_other_than_flags(&self, session: &str) -> Result<Vec<String>> {
        let records = self.workspace.records(Some(session))?;
        Ok(records.verdicts().filter(|(_, review)| review.verdict != Verdict::Flag).map(|(id, _)| id.clone()).collect())
    }

    pub(super) fn review_of(&self, shown: &CardState, verdict: Verdict, note: Option<&str>) -> Result<Review> {
        Ok(Review {
            session: Some(self.index.find(&shown.session)?.session.clone()),
            position: shown.position,
            journal: shown.journal.clone(),
            change: shown.change.clone(),
            findings: shown.findings.clone(),
            supersedes: shown.supersedes.clone(),
            ..self.blank_review(verdict, note)?
        })
    }

    /// A review by the user that covers nothing yet. Its note loses secrets and this machine's paths.
    pub(super) fn blank_review(&self, verdict: Verdict, note: Option<&str>) -> Result<Review> {
        let note = note.map(|note| self.workspace.shareable_note(note)).transpose()?;
        Ok(Review {
            verdict,
            reviewer: self.workspace.repo.identity(),
            at: Timestamp::now(),
            note,
            ..Review::default()
        })
    }

    /// Signs and stores reviews, all or none.
    pub(super) fn submit(&mut self, reviews: Vec<Review>) -> Result<Reviewed> {
        self.submit_on(None, reviews)
    }

    /// The same, where the reviews that name no session are about `range`.
    pub(super) fn submit_on(&mut self, range: Option<&Range>, reviews: Vec<Review>) -> Result<Reviewed> {
        let records = self.sign(reviews)?;
        self.store(range, records)
    }

    pub(super) fn sign(&self, reviews: Vec<Review>) -> Result<Vec<Record>> {
        let signer = self.workspace.signer(Role::Reviewer)?;
        reviews.into_iter().map(|review| Record::sign(Statement::Review(review), &signer)).collect()
    }

    /// Stores what the user has signed, and sends it to a team that shares its records.
    pub(super) fn store(&mut self, range: Option<&Range>, records: Vec<Record>) -> Result<Reviewed> {
        self.require_no_tampering()?;
        let sessions: Vec<String> =
            records.iter().filter_map(|record| Some(record.statement.session()?.to_owned())).collect();
        records::append(&self.workspace.repo, &records, "Review")?;
        self.follow()?;
        let delivery = self.share_verdicts(&records, range);
        let cards = sessions.iter().filter_map(|session| self.workspace.sealed_card(session).transpose());
        Ok(Reviewed {
            records,
            delivery,
            cards: cards.collect::<Result<_>>()?,
            by_outsider: self.workspace.is_outsider(),
        })
    }
}
