//! The gate's answer to a push, and approving what it finds outside any session.

use std::{cmp::Reverse, collections::HashSet};

use anyhow::Result;

use super::{Delivery, Service};
use crate::{
    gate::{
        Gate, Push, Refusal, Ruling, annotate,
        destination::{Destination, Outgoing},
        messages,
        range::{Range, Update},
    },
    model::{Finding, Level, Review, Rule, Verdict},
    repo::history::Commit,
    store::team::Team,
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
    pub delivery: Option<Delivery>,
    /// What the gate makes of the range now.
    pub ruling: Ruling,
}

impl Service {
    pub fn gate(&self, level: Option<Level>) -> Result<Gate<'_>> {
        Gate::new(&self.workspace, &self.index, level)
    }

    /// Judges some commits, and notes on each which sessions it holds.
    pub fn judge_range(&self, range: &Range, level: Option<Level>) -> Result<Ruling> {
        let ruling = self.gate(level)?.judge_with_diff(range)?.ruling;
        annotate::write_ruling(&self.workspace.repo, range, &ruling).ok();
        Ok(ruling)
    }

    /// Judges all the refs of one push.
    pub fn judge_push(&self, remote: &str, updates: &[Update], level: Option<Level>, when: When) -> Result<Push> {
        Ok(self.judge_refs(remote, updates, level, when)?.0)
    }

    /// The same, with what each ref sends.
    pub(super) fn judge_refs(
        &self,
        remote: &str,
        updates: &[Update],
        level: Option<Level>,
        when: When,
    ) -> Result<(Push, Vec<Outgoing>)> {
        let (gate, repo) = (self.gate(level)?, &self.workspace.repo);
        let destination = Destination::new(repo, remote, when == When::Now)?;
        let ruling = Ruling::new(gate.level, 0);
        let mut all = Push { ruling, cards: Vec::new(), deferred: Vec::new(), unsynced: Vec::new() };
        let (mut main_line, mut sent, mut judged) = (None, Vec::new(), HashSet::new());
        // Branches go first and then the latest tags, so that the history behind many tags is judged once.
        let tagged =
            |update: &Update| repo.peeled(update.local).filter(|_| update.remote_ref.starts_with("refs/tags/"));
        let mut updates = Vec::from_iter(updates.iter().map(|update| (tagged(update), update)));
        updates.sort_by_key(|(tagged, _)| tagged.map(|(_, time)| Reverse(time)));
        for (tagged, update) in updates {
            let has_secret = || {
                let tags = Range { tags: repo.tags_from(update.local), ..Range::empty(update.local) };
                !messages::secrets(repo, &tags, &Default::default()).is_empty()
            };
            if tagged.is_some_and(|(commit, _)| judged.contains(&commit)) && !has_secret() {
                continue;
            }
            let Some(mut outgoing) = destination.outgoing(update)? else { continue };
            if when == When::AfterCommitting {
                outgoing.range.commits.push(Commit::of_work_tree(repo, outgoing.range.tip)?);
            }
            let mut push = gate.push(&outgoing)?;
            if update.remote_ref.starts_with("refs/heads/") {
                self.leave_to_second_reviewer(&mut push, &outgoing.range)?;
            }
            annotate::write_ruling(repo, &outgoing.range, &push.ruling).ok();
            judged.extend(outgoing.range.commits.iter().map(|commit| commit.id).filter(|_| push.deferred.is_empty()));
            all.ruling = Ruling { level: push.ruling.level, ..all.ruling.and(push.ruling) };
            all.deferred.extend(push.deferred);
            all.unsynced.extend(push.unsynced);
            main_line = main_line.or(outgoing.to_main_line.then_some(outgoing.range.tip));
            sent.push(outgoing);
        }
        if when == When::Now {
            // What is not remembered is only judged again.
            destination.remember(main_line.filter(|_| all.ruling.passes())).ok();
        }
        Ok((all, sent))
    }

    /// Where a second person must approve, the author's own approval would decide nothing, so a side branch goes out for
    /// review without it. Pushing is itself the harm for a secret, and the user meant their own flag to hold.
    fn leave_to_second_reviewer(&self, push: &mut Push, range: &Range) -> Result<()> {
        let policy = Team::at(&self.workspace.repo, range.base)?.policy;
        if push.deferred.is_empty() || !policy.is_some_and(|policy| policy.require_second_reviewer) {
            return Ok(());
        }
        let is_secret = |finding: &Finding| finding.rule == Rule::SecretInCode;
        let holds = |refusal: &Refusal| match refusal {
            Refusal::Unaccounted { finding, .. } => is_secret(finding),
            Refusal::Altered { .. } => false,
            _ => {
                push.cards.iter().find(|card| refusal.session() == Some(&card.assessment.session)).is_none_or(|card| {
                    card.findings.iter().any(is_secret)
                        || card.opinions.iter().any(|opinion| opinion.mine && opinion.verdict == Verdict::Flag)
                })
            }
        };
        push.ruling.refusals.retain(holds);
        Ok(())
    }

    /// Accepts what the gate finds in a range outside any session: a secret, altered lines or a change to the team.
    pub fn approve_range(&mut self, range: &Range, note: Option<&str>) -> Result<RangeApproval> {
        let mut ruling = self.judge_range(range, None)?;
        let mut approved: Vec<_> = ruling.refusals.iter().filter(|refusal| refusal.key().is_some()).cloned().collect();
        let findings: Vec<String> = approved.iter().filter_map(|refusal| refusal.key().map(str::to_owned)).collect();
        let (mut by_outsider, mut delivery) = (false, None);
        if !findings.is_empty() {
            let review = Review { findings, ..self.blank_review(Verdict::Approve, note)? };
            let reviewed = self.submit_on(Some(range), vec![review])?;
            (by_outsider, delivery) = (reviewed.by_outsider, reviewed.delivery);
            ruling = self.judge_range(range, None)?;
        }
        let overruled = approved.extract_if(.., |refusal| ruling.refusals.contains(refusal)).count() > 0;
        Ok(RangeApproval { approved, overruled, by_outsider, delivery, ruling })
    }
}
