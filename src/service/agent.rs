//! All that an agent can do about a review: ask for one, read the answer and reply. None of it signs a review.
//!
//! It works where a sandbox makes the repository read-only, so it needs no [`super::Service`].

use anyhow::Result;
use jiff::Timestamp;

use crate::{
    model::{Closed, Event, Reply, Review, ReviewRequest, ReviewState, Verdict},
    review::{
        Card, Decision, SessionRecords, Workspace,
        brief::{self, Flag},
        threads::Thread,
    },
    store::outbox::{self, Message},
};

/// A recorded session, as the agent in it acts.
pub struct AgentSession<'a> {
    pub workspace: &'a Workspace,
    pub id: &'a str,
}

/// Where a session's review stands.
pub enum Round {
    /// Nobody has been asked, or the agent has done more than the last answer covers.
    NotAsked,
    Asked(ReviewRequest),
    Answered(Outcome),
}

pub enum Outcome {
    /// With `second_reviewer`, only its owner approved it, and the team wants someone else to before it merges.
    Approved { by: Decision, second_reviewer: bool },
    /// Every flag on it, of which one is news to the agent.
    Flagged(Vec<Flag>),
    /// A person took the card out of the queue, and approved nothing.
    Closed(Closed),
}

impl AgentSession<'_> {
    pub fn reply(&self, comment: &str, text: &str) -> Result<Thread> {
        let (_, thread) = self.workspace.thread(comment)?;
        let text = self.workspace.shareable_note(text)?;
        self.send(Message::Reply(Reply { comment: thread.id.clone(), at: Timestamp::now(), text }))?;
        Ok(thread)
    }

    /// Puts the card on top of the queue. Also returns that card, unless a sandbox has left sealing it to others.
    pub fn request_review(&self) -> Result<(ReviewRequest, Option<Card>)> {
        let after = self.workspace.records(Some(self.id))?.reviews.into_keys().collect();
        let request = ReviewRequest { at: Timestamp::now(), after };
        Ok((request.clone(), self.send(Message::Request(request))?))
    }

    /// `asked` is a request that this process has made, which may not have reached the journal yet.
    pub fn round(&self, asked: Option<&ReviewRequest>) -> Result<Round> {
        let (records, journal) = (self.workspace.records(Some(self.id))?, self.workspace.journal(self.id)?);
        let journal = journal.unwrap_or_default();
        let request = asked.or_else(|| {
            journal
                .events()
                .rev()
                .find_map(|event| if let Event::ReviewRequested(last) = event { Some(last) } else { None })
        });
        if records.assessment.is_some()
            && let Some(outcome) = final_outcome(&self.workspace.card(self.id)?, &records)
        {
            return Ok(Round::Answered(outcome));
        }
        let Some(request) = request else { return Ok(Round::NotAsked) };
        if !records.answers(request) {
            return Ok(Round::Asked(request.clone()));
        }
        // An answer may come between two runs of the command. While it runs, a hook's brief does not stand in for it.
        let told = journal
            .events()
            .rev()
            .find_map(|event| if let Event::Briefed { flags } = event { Some(flags) } else { None });
        let is_told = |flag: &Flag| asked.is_none() && told.is_some_and(|told| told.contains(&flag.latest));
        let mut flags = brief::flags(self.workspace, None)?;
        flags.retain(|flag| flag.session == self.id);
        let has_news = flags.iter().any(|flag| !request.after.contains(&flag.latest) && !is_told(flag));
        Ok(if has_news { Round::Answered(Outcome::Flagged(flags)) } else { Round::NotAsked })
    }

    /// Notes that the agent has been given these flags, so that neither a hook nor its next request repeats them.
    pub fn mark_read(&self, flags: &[Flag]) -> Result<()> {
        self.send(Message::Read(flags.iter().map(|flag| flag.latest.clone()).collect())).map(drop)
    }

    fn send(&self, message: Message) -> Result<Option<Card>> {
        let is_journaled = outbox::send(&self.workspace.repo.location, self.id, message)?;
        if is_journaled { self.workspace.seal(self.id) } else { Ok(None) }
    }
}

/// The outcome that leaves nothing to ask for, while the session stays as it is.
fn final_outcome(card: &Card, records: &SessionRecords) -> Option<Outcome> {
    let approved = |by: &Review, second_reviewer| Outcome::Approved { by: by.into(), second_reviewer };
    let mut standing = records.verdicts();
    match card.closed {
        _ if card.review == ReviewState::Approved => Some(approved(card.verdict.as_ref()?, false)),
        Some(Closed::BranchApproved) => {
            let approvals = standing.map(|(_, review)| review).filter(|review| review.verdict == Verdict::Approve);
            Some(approved(approvals.max_by_key(|approval| approval.at)?, false))
        }
        Some(why) => Some(Outcome::Closed(why)),
        None => {
            let own =
                standing.find(|(id, own)| records.own_approvals.contains(id) && own.change == card.assessment.change);
            own.filter(|_| card.needs_second_reviewer).map(|(_, own)| approved(own, true))
        }
    }
}
