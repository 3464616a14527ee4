//! What a review on GitHub can excuse, and whether one does. Pure: `reviews` asks GitHub for the facts.

use std::{collections::BTreeSet, fmt};

use jiff::Timestamp;
use serde::Serialize;

use crate::{
    gate::Refusal,
    model::{Finding, Level, Rule},
    review::Card,
    store::team,
    text,
};

/// More concerns than this are marked by one digest, as an annotation holds about 4,000 characters.
const MAX_MARKED: usize = 100;

/// The keys of things that a reviewer is asked to accept. They name no commit, so they outlast a rebase.
pub type Concerns = BTreeSet<String>;

/// What accepting a refusal means. `None` if no review on GitHub excuses it.
pub fn concerns_of(refusal: &Refusal, cards: &[Card]) -> Option<Concerns> {
    match refusal {
        Refusal::Flagged { .. } => None,
        Refusal::Altered { key, .. } => Some([text::short_digest([key])].into()),
        Refusal::Unaccounted { finding, .. } => Some([concern_of(finding)?].into()),
        Refusal::Unapproved { session, .. } => {
            let card = cards.iter().find(|card| card.assessment.session == *session)?;
            let findings = card.findings.iter().filter(|finding| finding.severity > Level::Low);
            let of_session = |finding: &Finding| Some(text::short_digest([session, &concern_of(finding)?]));
            findings.map(of_session).chain([Some(text::short_digest([session]))]).collect()
        }
    }
}

/// `None` for a secret, and for the team's own files: its roster, its policy, and the packs that hold its flags.
pub fn concern_of(finding: &Finding) -> Option<String> {
    let is_the_teams = finding.path.as_ref().is_some_and(|path| text::path_below(path, team::DIR).is_some());
    (finding.rule != Rule::SecretInCode && !is_the_teams).then(|| text::short_digest([&finding.key]))
}

/// Stands for what reviewers were shown. It is posted with the findings, so that a later job can tell since when.
#[derive(Debug, Clone, PartialEq)]
pub struct Mark {
    /// The digest of the pull request's net diff.
    content: String,
    concerns: Concerns,
}

impl Mark {
    pub fn new(content: String, concerns: &Concerns) -> Self {
        let all = || [text::short_digest(concerns)].into();
        Self { content, concerns: if concerns.len() > MAX_MARKED { all() } else { concerns.clone() } }
    }

    /// Whether whoever saw the mark `posted` has seen all that this one stands for.
    pub fn is_covered_by(&self, posted: &str) -> bool {
        let mut parts = posted.split('.');
        parts.next() == Some(&self.content) && self.concerns.is_subset(&parts.map(str::to_owned).collect())
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.content)?;
        self.concerns.iter().try_for_each(|concern| write!(f, ".{concern}"))
    }
}

/// Where the reviews on GitHub stand, for a change that they could help.
#[derive(Default, Serialize)]
pub struct ForgeReview {
    /// Those whose approval counts.
    pub approved_by: Vec<String>,
    pub not_counted: Vec<NotCounted>,
    /// Why the reviews could not be read. Then none counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unreadable: Option<String>,
    /// What the approval has excused.
    #[serde(skip)]
    pub excused: Concerns,
    #[serde(skip)]
    pub mark: Option<Mark>,
    /// When the marked findings were first posted. `None` until they have been.
    #[serde(skip)]
    pub shown_since: Option<Timestamp>,
}

#[derive(Serialize)]
pub struct NotCounted {
    pub reviewer: String,
    pub reason: Reason,
    /// The files that have changed since the review, as far as that is known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Bot,
    Author,
    NoWriteAccess,
    OtherContent,
    BeforeFindings,
    ChangesRequested,
}

/// A reviewer's last word, if it is an approval or a request for changes.
pub struct Stance {
    pub reviewer: String,
    pub approves: bool,
    pub at: Timestamp,
    /// Why this reviewer has no say.
    pub barred: Option<Reason>,
    /// The files whose change is not the one that was approved. `None` if that cannot be told.
    pub changed: Option<Vec<String>>,
}

impl Stance {
    pub fn is_on_this_content(&self) -> bool {
        self.changed.as_ref().is_some_and(Vec::is_empty)
    }
}

impl ForgeReview {
    /// Sorts the approvals into those that count and those that do not.
    pub fn weigh(&mut self, stances: &[Stance]) {
        let objections = stances.iter().filter(|stance| !stance.approves && stance.barred.is_none());
        let last_objection = objections.map(|stance| stance.at).max();
        for stance in stances.iter().filter(|stance| stance.approves) {
            let reason = stance
                .barred
                .or((!stance.is_on_this_content()).then_some(Reason::OtherContent))
                .or(self.shown_since.is_none_or(|shown| stance.at <= shown).then_some(Reason::BeforeFindings))
                .or((last_objection >= Some(stance.at)).then_some(Reason::ChangesRequested));
            let reviewer = stance.reviewer.clone();
            match reason {
                Some(reason) => self.not_counted.push(NotCounted {
                    reviewer,
                    reason,
                    changed: stance.changed.clone().unwrap_or_default(),
                }),
                None => self.approved_by.push(reviewer),
            }
        }
    }

    /// Where things stand, in sentences. `quote` gives outside text as it is shown.
    pub fn sentences(&self, quote: &dyn Fn(&str) -> String) -> Vec<String> {
        if !self.approved_by.is_empty() {
            let reviewers: Vec<String> = self.approved_by.iter().map(|reviewer| quote(reviewer)).collect();
            return vec![format!("Approved on GitHub by {}.", text::some_of(&reviewers))];
        }
        let unreadable =
            self.unreadable.iter().map(|cause| format!("The reviews on GitHub could not be read: {}", quote(cause)));
        let not_counted = self.not_counted.iter().take(10).map(|NotCounted { reviewer, reason, changed }| {
            let why = match reason {
                Reason::Bot => "it is a bot's",
                Reason::Author => "they opened this pull request, or wrote one of its commits",
                Reason::NoWriteAccess => "GitHub does not say that they have write access",
                Reason::OtherContent if !changed.is_empty() => {
                    let files: Vec<String> = changed.iter().map(|path| quote(path)).collect();
                    &format!("the pull request has changed since, in {}", text::some_of(&files))
                }
                Reason::OtherContent => "the pull request has changed since",
                Reason::BeforeFindings => "it was given before these findings were posted",
                Reason::ChangesRequested => "a reviewer has asked for changes since",
            };
            format!("The approval by {} does not count: {why}.", quote(reviewer))
        });
        unreadable.chain(not_counted).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_covers_fewer_findings_on_the_same_content_and_nothing_else() {
        let mark = |content: &str, concerns: std::ops::Range<usize>| {
            Mark::new(content.to_owned(), &concerns.map(|concern| concern.to_string()).collect())
        };
        let posted = mark("a", 0..3).to_string();
        assert!(mark("a", 0..3).is_covered_by(&posted) && mark("a", 1..2).is_covered_by(&posted));
        assert!(!mark("a", 0..4).is_covered_by(&posted) && !mark("b", 0..3).is_covered_by(&posted));
        let many = mark("a", 0..5_000).to_string();
        assert!(many.len() < 100 && mark("a", 0..5_000).is_covered_by(&many));
        assert!(!mark("a", 0..5_001).is_covered_by(&many));
    }
}
