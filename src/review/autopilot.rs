//! Autopilot: takes finished low-risk cards out of the queue. Its mark is part of the assessment and no review, so the
//! gate never sees it.

use std::{cmp::Reverse, collections::HashMap};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::{Card, CardSummary, Workspace};
use crate::{
    model::{ClaimStatus, Entry, Event, Observed, ReviewState},
    store::journal::{Journal, Writer},
};

/// How many of an agent's latest sessions are its record, unless more are asked for.
const RECORD: usize = 20;
/// A session that has not exited is finished once it has said nothing for this long after a turn.
const QUIET: SignedDuration = SignedDuration::from_mins(10);

/// The agents with at least `min_sessions` sessions, of which no recent one is flagged or critical, or made a claim
/// that was not backed, even if that was put right later.
pub fn clean_agents<'a>(rows: impl Iterator<Item = &'a CardSummary>, min_sessions: usize) -> Vec<&'a str> {
    let mut by_agent: HashMap<&str, Vec<&CardSummary>> = HashMap::new();
    rows.filter(|row| !row.foreign).for_each(|row| by_agent.entry(&row.agent).or_default().push(row));
    let is_clean = |row: &&CardSummary| row.review != ReviewState::Flagged && !row.spoils_record;
    by_agent.retain(|_, rows| {
        rows.sort_by_key(|row| Reverse(row.updated));
        rows.len() >= min_sessions && rows.iter().take(RECORD.max(min_sessions)).all(is_clean)
    });
    by_agent.into_keys().collect()
}

/// Whether the row leaves it open that autopilot takes the card.
pub fn is_candidate(row: &CardSummary) -> bool {
    row.waits_as(ReviewState::Pending)
        && row.rules.is_empty()
        && row.is_quiet()
        && !(row.foreign || row.history || row.reopened)
}

/// What autopilot can do about a candidate.
#[derive(PartialEq)]
pub enum Pass {
    Approved,
    /// Ask again later.
    Unfinished,
    LeftToAPerson,
}

/// Approves a candidate if its session has finished, all its claims are verified and no person has had a say.
pub fn consider(workspace: &Workspace, session: &str, now: Timestamp) -> Result<Pass> {
    let Some(journal) = workspace.journal(session)? else { return Ok(Pass::LeftToAPerson) };
    // This is how format 1 handed a card back to people.
    if journal.events().any(|event| matches!(event, Event::Autopilot { change: None })) {
        return Ok(Pass::LeftToAPerson);
    }
    if !is_finished(&journal, now) {
        return Ok(Pass::Unfinished);
    }
    let card = workspace.card(session)?;
    let is_backed = card.assessment.claims.iter().all(|claim| claim.status == ClaimStatus::Verified);
    if !(is_backed && card.verdicts.is_empty() && is_candidate(&CardSummary::new(&card))) {
        return Ok(Pass::LeftToAPerson);
    }
    mark(workspace, &card).map(|()| Pass::Approved)
}

/// The mark is dated with the session's last step, as it is not the agent's doing.
fn mark(workspace: &Workspace, card: &Card) -> Result<()> {
    let assessment = &card.assessment;
    Writer::open(&workspace.repo.location, &assessment.session, &assessment.agent, assessment.updated)?
        .append(Event::Autopilot { change: Some(assessment.change.clone()) })?;
    workspace.seal(&assessment.session).map(drop)
}

/// Whether the agent has exited, or has long been quiet after a turn. Not every agent reports its exit.
pub(super) fn is_finished(journal: &Journal, now: Timestamp) -> bool {
    last_step(journal).is_some_and(|step| match step.event {
        Event::Said { .. } => now.duration_since(step.at) >= QUIET,
        ref event => matches!(event, Event::End),
    })
}

/// Whether the agent has begun a turn and not ended it. Only hooks tell of turns.
pub fn is_mid_turn(journal: &Journal) -> bool {
    journal.observed() == Observed::Hooks
        && last_step(journal).is_some_and(|step| !matches!(step.event, Event::Said { .. } | Event::End))
}

/// The last thing that the agent did or was told.
fn last_step(journal: &Journal) -> Option<&Entry> {
    journal.entries.iter().map(|(_, entry)| entry).rfind(|entry| match &entry.event {
        Event::Command(command) => !command.proof && !command.awaited,
        Event::End | Event::Said { .. } | Event::Prompt { .. } | Event::BeforeEdit { .. } | Event::Edit(_) => true,
        _ => false,
    })
}
