//! The gate's answer to a push, and approving what it finds outside any session.

use anyhow::Result;

use super::Service;
use crate::{
    gate::{
        Gate, GateResult, Push, Refusal, Ruling, annotate,
        destination::Destination,
        range::{Range, Update},
    },
    model::{Level, Review, Verdict},
    repo::history::Commit,
};

/// When a push takes place.
#[derive(Clone, Copy, PartialEq)]
pub enum When {
    /// Git is waiting for the answer.
    Now,
    /// It is a command that has not started.
    Next,
    /// A commit is still to be made before it. At most that will hold all of the work tree.
    AfterCommitting,
}

/// What approving a range did.
pub struct RangeApproval {
    pub approved: Vec<Refusal>,
    /// The team did not take the user's word for some of it: they are no member, or it takes a second person.
    pub overruled: bool,
    pub by_outsider: bool,
    /// What the gate makes of the range now.
    pub ruling: Ruling,
}

impl Service {
    pub fn gate(&self, level: Option<Level>) -> Result<Gate<'_>> {
        Gate::new(&self.workspace, &self.index, level)
    }

    /// Judges some commits, and notes on each which sessions it holds.
    pub fn judge_range(&self, range: &Range, level: Option<Level>) -> Result<Ruling> {
        let GateResult { ruling, cards, .. } = self.gate(level)?.judge(range)?;
        annotate::write(&self.workspace.repo, range, &cards).ok();
        Ok(ruling)
    }

    /// Judges all the refs of one push.
    pub fn judge_push(&self, remote: &str, updates: &[Update], level: Option<Level>, when: When) -> Result<Push> {
        let (gate, repo) = (self.gate(level)?, &self.workspace.repo);
        let destination = Destination::new(repo, remote, when == When::Now)?;
        let ruling = Ruling::new(gate.level, 0);
        let mut all = Push { ruling, cards: Vec::new(), deferred: Vec::new(), unsynced: Vec::new() };
        let mut main_line = None;
        for update in updates {
            let Some(mut outgoing) = destination.outgoing(update)? else { continue };
            if when == When::AfterCommitting {
                outgoing.range.commits.push(Commit::of_work_tree(repo, outgoing.range.tip)?);
            }
            let push = gate.push(&outgoing)?;
            annotate::write(repo, &outgoing.range, &push.cards).ok();
            all.ruling = Ruling { level: push.ruling.level, ..all.ruling.and(push.ruling) };
            all.deferred.extend(push.deferred);
            all.unsynced.extend(push.unsynced);
            main_line = main_line.or(outgoing.to_main_line.then_some(outgoing.range.tip));
        }
        if when == When::Now {
            // What is not remembered is only judged again.
            destination.remember(main_line.filter(|_| all.ruling.passes())).ok();
        }
        Ok(all)
    }

    /// Accepts what the gate finds in a range outside any session: a secret, altered lines or a change to the team.
    pub fn approve_range(&mut self, range: &Range, note: Option<&str>) -> Result<RangeApproval> {
        let mut ruling = self.judge_range(range, None)?;
        let mut approved: Vec<_> = ruling.refusals.iter().filter(|refusal| refusal.key().is_some()).cloned().collect();
        let findings: Vec<String> = approved.iter().filter_map(|refusal| refusal.key().map(str::to_owned)).collect();
        let mut by_outsider = false;
        if !findings.is_empty() {
            by_outsider =
                self.submit(vec![Review { findings, ..self.blank_review(Verdict::Approve, note)? }])?.by_outsider;
            ruling = self.judge_range(range, None)?;
        }
        let overruled = approved.extract_if(.., |refusal| ruling.refusals.contains(refusal)).count() > 0;
        Ok(RangeApproval { approved, overruled, by_outsider, ruling })
    }
}
