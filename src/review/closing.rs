//! Whether a session's records take its card out of the queue, although nobody approved it. The gate ignores this.

use std::collections::HashSet;

use super::SessionRecords;
use crate::model::{Assessment, Closed, Finding, Level, Review, Subject, Verdict};

/// `findings` are those that stand.
pub(super) fn of(assessment: &Assessment, findings: &[Finding], records: &SessionRecords) -> Option<Closed> {
    let knows_findings = |keys: &[String]| {
        findings.iter().all(|found| found.severity == Level::Low || keys.iter().any(|key| found.is_covered_by(key)))
    };
    let knows_flags = |ids: &[String]| records.flags().all(|(id, _)| ids.contains(id));
    let approves_branch = |review: &Review| {
        let scope = review.scope.as_ref().filter(|scope| scope.change == assessment.change);
        review.verdict == Verdict::Approve
            && scope.is_some_and(|it| it.complete.as_deref().is_some_and(knows_findings) && knows_flags(&it.settles))
    };
    let closes = |review: &Review| {
        review.change == assessment.change
            && review.closes.as_deref().is_some_and(|keys| knows_findings(keys) && knows_flags(keys))
    };
    if assessment.unrecorded && records.flags().next().is_none() {
        Some(Closed::Superseded)
    } else if records.verdicts().any(|(_, review)| approves_branch(review)) {
        Some(Closed::BranchApproved)
    } else if records.closings().any(|(_, review)| closes(review)) {
        Some(Closed::ByHand)
    } else {
        let is_restored = !assessment.files.is_empty() && assessment.files.iter().all(|file| file.restored);
        (is_restored && records.flags().next().is_none() && go_with_the_code(findings)).then_some(Closed::Restored)
    }
}

/// Whether nothing is left to review once the session's code is gone. A destructive command, say, still happened.
pub fn go_with_the_code(findings: &[Finding]) -> bool {
    findings.iter().all(|it| it.severity == Level::Low || it.check.is_some() || it.rule.subject() == Subject::Diff)
}

impl SessionRecords {
    /// The closings by hand that no later review has replaced.
    pub fn closings(&self) -> impl Iterator<Item = (&String, &Review)> {
        let superseded: HashSet<&String> = self.reviews.values().flat_map(|review| &review.supersedes).collect();
        self.reviews.iter().filter(move |(id, review)| review.closes.is_some() && !superseded.contains(id))
    }
}
