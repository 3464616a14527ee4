//! A card in brief: enough to list it, rank it and tell whether it stops a push.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Card;
use crate::{
    model::{Assessment, ClaimStatus, Closed, Finding, Level, Oid, ReviewState, Rule},
    text,
};

#[derive(Serialize, Deserialize)]
pub struct CardSummary {
    pub session: String,
    pub agent: String,
    pub owner: String,
    pub branches: Vec<String>,
    /// The commit that was checked out when the session began.
    pub head: Option<Oid>,
    pub updated: Timestamp,
    pub level: Level,
    pub score: u8,
    pub review: ReviewState,
    pub reopened: bool,
    /// When the agent asked for a review, if it has had no answer.
    pub asked: Option<Timestamp>,
    pub closed: Option<Closed>,
    /// A whole suite passed on its final code.
    pub passed: bool,
    pub autopilot: bool,
    /// How many claims are verified, and how many were made.
    pub claims: (usize, usize),
    /// The note of the flag that stands.
    pub flag: Option<String>,
    pub trusted: bool,
    pub history: bool,
    pub foreign: bool,
    pub shipped: bool,
    pub ends_failing: bool,
    /// It has or had a critical finding, or a claim that nothing backed. Autopilot holds that against its agent.
    pub spoils_record: bool,
    pub hazard: Option<Level>,
    pub bound_to_branch: bool,
    pub rules: Vec<Rule>,
    /// The worst finding.
    pub headline: Option<String>,
    pub paths: Vec<String>,
    pub added: usize,
    pub removed: usize,
}

impl CardSummary {
    /// Where it stands in a person's queue.
    pub fn standing(&self) -> ReviewState {
        if self.autopilot { ReviewState::Approved } else { self.review }
    }

    /// Whether it belongs in the list to review. A flagged card is back there when its agent asks again.
    pub fn needs_review(&self) -> bool {
        self.waits_as(ReviewState::Pending) || self.asked.is_some()
    }

    /// Whether it is in the queue: neither approved nor closed, unless its agent has asked for a review since.
    pub fn is_open(&self) -> bool {
        self.standing() != ReviewState::Approved && (self.closed.is_none() || self.asked.is_some())
    }

    /// Whether it is listed under this state. A closed card is under none.
    pub fn waits_as(&self, state: ReviewState) -> bool {
        self.standing() == state && (self.is_open() || state == ReviewState::Approved)
    }

    /// Whether a gate at this level asks for its approval.
    pub fn is_risky(&self, level: Level) -> bool {
        self.level >= level || self.rules.contains(&Rule::RecordingGap)
    }

    /// Whether nothing in it calls for a person.
    pub fn is_quiet(&self) -> bool {
        self.level == Level::Low && self.trusted && !self.ends_failing && !self.shipped && self.asked.is_none()
    }

    /// Those that wait for review come first, led by those whose agent asked; then the riskiest and the latest.
    pub fn rank(&self) -> impl Ord + use<> {
        (!self.is_open(), self.asked.is_none(), std::cmp::Reverse((self.score, self.updated)))
    }

    pub fn new(card: &Card) -> Self {
        let Assessment { files, claims, .. } = &card.assessment;
        let mut rules: Vec<Rule> = card.findings.iter().map(|finding| finding.rule).collect();
        rules.dedup();
        let second = if card.needs_second_reviewer { "needs a second reviewer; " } else { "" };
        let flag = card.verdict.as_ref().filter(|_| card.review == ReviewState::Flagged);
        let (added, removed) = card.assessment.size();
        let is_serious =
            |finding: &Finding| finding.peak() == Level::Critical || finding.rule == Rule::UnverifiedClaims;
        Self {
            flag: flag.and_then(|flag| flag.note.as_deref()).map(|note| text::clip(note, 160)),
            level: card.level,
            score: card.score,
            review: card.review,
            closed: card.closed,
            passed: card.assessment.results.iter().any(|result| result.passed),
            reopened: card.lapsed().is_some(),
            asked: card.assessment.request.as_ref().filter(|_| card.asked).map(|request| request.at),
            autopilot: card.is_on_autopilot(),
            claims: (claims.iter().filter(|claim| claim.status == ClaimStatus::Verified).count(), claims.len()),
            trusted: card.trusted,
            foreign: card.foreign,
            shipped: !card.assessment.shipped.is_empty(),
            ends_failing: card.ends_failing(),
            spoils_record: card.findings.iter().chain(&card.settled).any(is_serious),
            hazard: card.hazard,
            history: card.is_history(),
            bound_to_branch: card.is_bound_to_branch(),
            rules,
            headline: card.findings.first().map(|finding| format!("{second}{}", text::clip(&finding.detail, 160))),
            paths: files.iter().map(|file| file.path.clone()).collect(),
            added,
            removed,
            head: card.assessment.head,
            updated: card.assessment.updated,
            session: card.assessment.session.clone(),
            agent: card.assessment.agent.clone(),
            owner: card.assessment.owner.clone(),
            branches: card.assessment.branches.clone(),
        }
    }
}
