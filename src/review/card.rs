//! A card: an assessment under the rules in force, and where its review stands.

use jiff::Timestamp;
use serde::Serialize;

use super::{Footprint, SessionRecords, closing};
use crate::{
    judge,
    model::{Assessment, Closed, Finding, Level, Observed, Oid, Review, ReviewState, Rule, Verdict},
    store::{config::Rules, keys::Trust},
};

#[derive(Clone)]
pub struct Card {
    pub key: Oid,
    pub assessment: Assessment,
    /// Those that stand, are switched on and are not dismissed, worst first.
    pub findings: Vec<Finding>,
    /// Those that are no longer true of the final state.
    pub settled: Vec<Finding>,
    pub dismissed: Vec<(Finding, Decision)>,
    pub level: Level,
    pub score: u8,
    pub review: ReviewState,
    /// The flag that stands, or the approval that stands or has lapsed.
    pub verdict: Option<Review>,
    /// Why it has left the queue without an approval, as far as its records tell.
    pub closed: Option<Closed>,
    /// Its assessment is signed by a key that we know.
    pub trusted: bool,
    /// Someone other than the user recorded it.
    pub foreign: bool,
    /// Every approval and flag that stands, earliest first.
    pub opinions: Vec<Opinion>,
    /// Only its owner approved it, and the policy asks for someone else.
    pub needs_second_reviewer: bool,
    /// The agent has asked for a review, and has had no answer.
    pub asked: bool,
    /// The worst that any keys and rules could make of it.
    pub hazard: Option<Level>,
    /// The keys of all its findings, also those that are dismissed or switched off.
    pub finding_keys: Vec<String>,
    /// The verdicts that no later one has replaced.
    pub verdicts: Vec<StandingVerdict>,
}

#[derive(Clone)]
pub struct StandingVerdict {
    pub id: String,
    pub review: Review,
    pub is_others_approval: bool,
}

/// One person's verdict.
#[derive(Clone, Serialize)]
pub struct Opinion {
    pub verdict: Verdict,
    #[serde(flatten)]
    pub decision: Decision,
    /// It is the user's.
    pub mine: bool,
    /// It is an approval that later edits or findings have overtaken.
    pub lapsed: bool,
}

/// The part of a review that people read.
#[derive(Clone, PartialEq, Serialize)]
pub struct Decision {
    pub reviewer: String,
    pub at: Timestamp,
    pub note: Option<String>,
}

impl From<&Review> for Decision {
    fn from(review: &Review) -> Self {
        Self { reviewer: review.reviewer.clone(), at: review.at, note: review.note.clone() }
    }
}

impl Card {
    /// `None` if the session's records holds nothing to show.
    pub fn new(records: &SessionRecords, rules: &Rules) -> Option<Self> {
        let damaged = !records.damage.is_empty();
        let assessment = records
            .assessment
            .clone()
            .or_else(|| damaged.then(|| records.placeholder()))
            .or_else(|| records.untrusted.clone())?;
        let (trusted, card) =
            (records.assessment.is_some() || damaged, Self::with_assessment(assessment, records, rules));
        Some(Self { trusted, foreign: card.foreign || !trusted, ..card })
    }

    pub fn with_assessment(assessment: Assessment, records: &SessionRecords, rules: &Rules) -> Self {
        let (findings, settled, dismissed) = sorted(&assessment, records, rules, None);
        let covers = |approval: &&Review| {
            let restated = assessment.restated.get(&approval.journal).and_then(|restated| restated.change.as_ref());
            [Some(&approval.change), restated].contains(&Some(&assessment.change))
                && !findings.iter().any(|finding| is_new(finding, approval, &assessment))
        };
        let latest = |review: &&Review| review.at;
        let (review, verdict) =
            match (records.flags().map(|(_, flag)| flag).max_by_key(latest), records.approvals().find(covers)) {
                (Some(flag), _) => (ReviewState::Flagged, Some(flag)),
                (None, Some(approval)) => (ReviewState::Approved, Some(approval)),
                (None, None) => (ReviewState::Pending, records.approvals().max_by_key(latest)),
            };
        let standing =
            records.verdicts().filter(|(_, review)| review.verdict == Verdict::Flag || review.approves_session());
        let opinions = standing.map(|(id, review)| Opinion {
            verdict: review.verdict,
            decision: review.into(),
            mine: records.reviewers[id].is_user,
            lapsed: review.verdict == Verdict::Approve && !covers(&review),
        });
        let mut opinions: Vec<Opinion> = opinions.collect();
        opinions.sort_by_key(|opinion| opinion.decision.at);
        let (findings, settled, dismissed) = match review {
            ReviewState::Approved => sorted(&assessment, records, rules, verdict),
            _ => (findings, settled, dismissed),
        };
        let verdicts = records.verdicts().chain(records.closings()).map(|(id, review)| StandingVerdict {
            id: id.clone(),
            review: review.clone(),
            is_others_approval: review.verdict == Verdict::Approve && !records.reviewers[id].is_user,
        });
        let stops_at_any_level = records.ever_flagged || !records.damage.is_empty();
        let (added, removed) = assessment.size();
        let (level, score) = (judge::level(&findings), judge::score(&findings, added + removed));
        let closed = (review != ReviewState::Approved).then(|| closing::of(&assessment, &findings, records)).flatten();
        Self {
            key: records.key,
            closed,
            verdict: verdict.cloned(),
            foreign: records.recorders.iter().any(|recorder| !recorder.is_user),
            opinions,
            needs_second_reviewer: !records.own_approvals.is_empty() && review == ReviewState::Pending,
            asked: review != ReviewState::Approved
                && closed.is_none()
                && assessment.request.as_ref().is_some_and(|request| !records.answers(request)),
            hazard: if stops_at_any_level {
                Some(Level::Critical)
            } else {
                Footprint::hazard(&assessment).max(Some(level))
            },
            finding_keys: assessment.findings.iter().chain(&records.damage).map(|found| found.key.clone()).collect(),
            verdicts: verdicts.collect(),
            assessment,
            findings,
            settled,
            dismissed,
            level,
            score,
            review,
            trusted: true,
        }
    }

    /// One card for the work of several, with `more` findings that belong to none. Nobody has reviewed it.
    pub fn of_parts<'a>(assessment: Assessment, parts: impl Iterator<Item = &'a Self>, more: Vec<Finding>) -> Self {
        let records =
            SessionRecords::read(Oid(gix::ObjectId::null(Default::default())), b"", &Trust::default(), |_| true);
        let mut card = Self::with_assessment(Assessment { findings: more, ..assessment }, &records, &Rules::default());
        for part in parts {
            card.assessment.findings.extend(part.findings.iter().chain(&part.settled).cloned());
            card.findings.extend(part.findings.iter().cloned());
            card.settled.extend(part.settled.iter().cloned());
            card.dismissed.extend(part.dismissed.iter().cloned());
            card.finding_keys.extend(part.finding_keys.iter().cloned());
        }
        card.rank();
        card
    }

    /// Orders its findings and gives it their level, after some were added or taken away.
    pub fn rank(&mut self) {
        self.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let (added, removed) = self.assessment.size();
        (self.level, self.score) = (judge::level(&self.findings), judge::score(&self.findings, added + removed));
    }

    /// The approval that later edits or findings have overtaken.
    pub fn lapsed(&self) -> Option<&Review> {
        self.verdict.as_ref().filter(|_| self.review == ReviewState::Pending)
    }

    /// Whether autopilot has approved it as it stands, and no person has had a say. To the gate it is still pending.
    pub fn is_on_autopilot(&self) -> bool {
        self.review == ReviewState::Pending
            && self.findings.is_empty()
            && self.verdicts.is_empty()
            && !(self.foreign || self.asked)
            && self.assessment.autopilot.as_ref() == Some(&self.assessment.change)
    }

    /// Where it stands in a person's queue.
    pub fn standing(&self) -> ReviewState {
        if self.is_on_autopilot() { ReviewState::Approved } else { self.review }
    }

    /// The approvals that have not lapsed.
    pub fn approvals(&self) -> impl Iterator<Item = &Decision> {
        let standing = self.opinions.iter().filter(|opinion| opinion.verdict == Verdict::Approve && !opinion.lapsed);
        standing.map(|opinion| &opinion.decision)
    }

    pub fn is_new(&self, finding: &Finding) -> bool {
        self.lapsed().is_some_and(|approval| is_new(finding, approval, &self.assessment))
    }

    /// Whether it was imported and nobody flagged it. The gate neither refuses nor excuses anything for such a card.
    pub fn is_history(&self) -> bool {
        self.assessment.observed == Observed::Backfill && self.review != ReviewState::Flagged
    }

    /// Whether the session ended on a failed check, even if that finding is dismissed or switched off.
    pub fn ends_failing(&self) -> bool {
        self.assessment.findings.iter().any(|finding| finding.rule == Rule::FailingChecks && finding.settled.is_none())
    }

    /// Whether it is a known key's record of a session, and so accounts for the commits that hold its work.
    pub fn accounts_for_its_work(&self) -> bool {
        self.trusted && !self.assessment.unrecorded
    }

    pub fn has_gap(&self) -> bool {
        self.findings.iter().any(|finding| finding.rule == Rule::RecordingGap)
    }

    /// Whether content cannot show all that the session did, so that its branch must stand in.
    pub fn is_bound_to_branch(&self) -> bool {
        Footprint::is_unseen(&self.assessment) || self.has_gap()
    }
}

/// The open findings, worst first, then the settled and the dismissed ones. Those that `approval` accepted stay on the
/// card even if their rule has been switched off since.
fn sorted(
    assessment: &Assessment,
    records: &SessionRecords,
    rules: &Rules,
    approval: Option<&Review>,
) -> (Vec<Finding>, Vec<Finding>, Vec<(Finding, Decision)>) {
    let accepted = approval.filter(|approval| approval.hidden.is_some()).map_or(&[][..], |approval| &approval.findings);
    let is_shown = |finding: &&Finding| rules.keeps(finding) || accepted.contains(&finding.key);
    let (mut findings, mut settled, mut dismissed) = (Vec::new(), Vec::new(), Vec::new());
    for finding in assessment.findings.iter().chain(&records.damage).filter(is_shown) {
        let finding = rules.raised(finding.clone());
        match records.dismissal(&finding) {
            Some(review) => dismissed.push((finding, review.into())),
            None if finding.settled.is_some() && finding.severity == Level::Low => settled.push(finding),
            None => findings.push(finding),
        }
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    (findings, settled, dismissed)
}

/// A low finding is what chat can cause, and reopens nothing.
fn is_new(finding: &Finding, approval: &Review, assessment: &Assessment) -> bool {
    let restated = assessment.restated.get(&approval.journal).into_iter().flat_map(|restated| &restated.findings);
    let names = |key: &String| finding.is_covered_by(key);
    let was_hidden = approval.hidden.iter().flatten().any(names);
    finding.severity > Level::Low && (was_hidden || !approval.findings.iter().chain(restated).any(names))
}
