//! What became of a proposed change. The comment, the check, the log and SARIF all say this one thing.

use std::{cmp::Reverse, collections::BTreeSet};

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    branch::Branch,
    forge_review::{Concerns, ForgeReview, concern_of, concerns_of},
    notice::Notice,
    scan::Scan,
};
use crate::{
    error,
    extras::open_workspace,
    gate::{Gate, GateResult, Refusal, Ruling, range::Range},
    model::{Finding, Level, ReviewState, Rule},
    repo::Repo,
    review::{Card, scrub::without_absolute_paths},
    secrets,
    service::Service,
    store::{config::POLICY, team},
    team::share::Sharing,
    text,
};

pub struct Outcome {
    pub judgement: Judgement,
    /// `None` unless a review on GitHub counts here, and there is something that it could excuse.
    pub review: Option<ForgeReview>,
    /// The pull request's number, if its branch is in a fork.
    pub fork_pull: Option<u64>,
}

pub enum Judgement {
    /// With the sealed cards of the sessions to show, riskiest first.
    Gated {
        ruling: Ruling,
        cards: Vec<Card>,
        /// `None` if the cards are to be shown each by itself.
        branch: Option<Box<Branch>>,
    },
    Scanned(Scan),
    /// It could not be judged, which refuses it.
    Broken {
        cause: String,
    },
}

impl From<Judgement> for Outcome {
    fn from(judgement: Judgement) -> Self {
        Self { judgement, review: None, fork_pull: None }
    }
}

impl Outcome {
    /// What CI decides: the team's gate, or a scan where the base has no team.
    pub fn in_ci(repo: &Repo, range: &Range, level: Option<Level>) -> Result<Self> {
        if !has_team(repo, range)? {
            let mut scan = Scan::range(repo, range, level)?;
            // Nobody could approve the first roster, so it is pointed out and let through.
            for finding in scan.findings.iter_mut().filter(|finding| founds_a_team(finding)) {
                finding.severity = Level::Medium;
            }
            return Ok(Judgement::Scanned(scan).into());
        }
        Sharing::under(repo, range.base)?.map(|sharing| sharing.through(super::git_with_token).fetch()).transpose()?;
        let service = Service::update(open_workspace(repo.location.clone())?)?;
        Self::gated(&service.gate(level)?.as_in_ci(), Some(range), &BTreeSet::new())
    }

    /// The ruling on a range, and on the sessions in `also` whether or not their work is in it.
    pub fn gated(gate: &Gate, range: Option<&Range>, also: &BTreeSet<&str>) -> Result<Self> {
        let (mut ruling, mut cards) = (Ruling::new(gate.level, 0), Vec::new());
        if let Some(range) = range {
            GateResult { ruling, cards, .. } = gate.judge_with_diff(range)?;
            cards.retain(|card| ruling.sessions.iter().any(|judged| judged.session == card.assessment.session));
        }
        let is_outside = |session: &&str| cards.iter().all(|card| card.assessment.session != *session);
        let (on_others, others) = gate.sessions(&also.iter().copied().filter(is_outside).collect())?;
        let branch = range.map(|range| Branch::new(gate, range, &ruling, &others).map(Box::new)).transpose()?;
        ruling = ruling.and(on_others);
        cards.extend(others);
        let refused: BTreeSet<&str> = ruling.refusals.iter().filter_map(Refusal::session).collect();
        cards.sort_by_key(|card| Reverse((refused.contains(card.assessment.session.as_str()), card.score)));
        Ok(Judgement::Gated { ruling, cards, branch }.into())
    }

    pub fn broken(error: &anyhow::Error) -> Self {
        Judgement::Broken { cause: cause_of(error) }.into()
    }

    /// All that refuses the change and that a review on GitHub could excuse.
    pub fn concerns(&self) -> Concerns {
        match &self.judgement {
            Judgement::Gated { ruling, cards, .. } => {
                ruling.refusals.iter().filter_map(|refusal| concerns_of(refusal, cards)).flatten().collect()
            }
            Judgement::Scanned(scan) => scan.refusing().filter_map(concern_of).collect(),
            Judgement::Broken { .. } => Concerns::new(),
        }
    }

    /// Whether a review on GitHub could excuse all that refuses the change.
    pub fn is_excusable(&self) -> bool {
        match &self.judgement {
            Judgement::Gated { ruling, cards, .. } => ruling.refusals.iter().all(|it| concerns_of(it, cards).is_some()),
            Judgement::Scanned(scan) => scan.refusing().all(|finding| concern_of(finding).is_some()),
            Judgement::Broken { .. } => false,
        }
    }

    /// Takes the reviews on GitHub into account.
    pub fn reviewed(&mut self, review: ForgeReview) {
        let excused = &review.excused;
        match &mut self.judgement {
            Judgement::Gated { ruling, cards, .. } => {
                let is_excused =
                    |refusal: &mut Refusal| concerns_of(refusal, cards).is_some_and(|all| all.is_subset(excused));
                let lifted: Vec<Refusal> = ruling.refusals.extract_if(.., is_excused).collect();
                for session in lifted.iter().filter(|refusal| refusal.key().is_none()).filter_map(Refusal::session) {
                    let judged = ruling.sessions.iter_mut().filter(|judged| judged.session == session);
                    judged.for_each(|judged| judged.review = ReviewState::Approved);
                    let cards = cards.iter_mut().filter(|card| card.assessment.session == session);
                    cards.for_each(|card| (card.review, card.verdict) = (ReviewState::Approved, None));
                }
            }
            Judgement::Scanned(scan) => {
                let is_excused = |finding: &mut Finding| concern_of(finding).is_some_and(|key| excused.contains(&key));
                scan.approved.extend(scan.findings.extract_if(.., is_excused));
            }
            Judgement::Broken { .. } => {}
        }
        self.review = Some(review);
    }

    pub fn passes(&self) -> bool {
        match &self.judgement {
            Judgement::Gated { ruling, .. } => ruling.passes(),
            Judgement::Scanned(scan) => scan.passes(),
            Judgement::Broken { .. } => false,
        }
    }

    /// One short line that holds no text from agents or users.
    pub fn verdict(&self) -> String {
        match &self.judgement {
            Judgement::Gated { ruling, .. } if ruling.passes() => {
                let sessions = text::count(ruling.sessions.len(), "session");
                format!("Passed: {sessions}; none is flagged, or unapproved at {} or above", ruling.level)
            }
            Judgement::Gated { ruling, .. } => {
                format!("Refused: {} to resolve", text::count(ruling.refusals.len(), "thing"))
            }
            Judgement::Scanned(scan) if scan.passes() && !scan.approved.is_empty() => {
                format!("Passed: a review on GitHub has accepted {}", text::count(scan.approved.len(), "finding"))
            }
            Judgement::Scanned(scan) if scan.passes() => {
                format!("Passed: no finding at {} or above in {}", scan.level, text::count(scan.files, "changed file"))
            }
            Judgement::Scanned(scan) => {
                format!("Refused: {} at {} or above", text::count(scan.refusing().count(), "finding"), scan.level)
            }
            Judgement::Broken { .. } => "Refused: the change cannot be judged".to_owned(),
        }
    }

    /// What no reviewer has accepted, worst first.
    pub fn notices(&self) -> Vec<Notice> {
        let mut notices: Vec<Notice> = match &self.judgement {
            Judgement::Gated { ruling, cards, .. } => {
                let refusals = ruling.refusals.iter().filter_map(|refusal| Notice::of_refusal(refusal, cards));
                let refusals = refusals.chain(ruling.diff_findings.iter().map(Notice::of_finding));
                refusals.chain(cards.iter().flat_map(Notice::of_card).filter(|notice| !notice.accepted)).collect()
            }
            Judgement::Scanned(scan) => scan.findings.iter().map(Notice::of_finding).collect(),
            Judgement::Broken { cause } => vec![Notice::of_finding(&Finding::gap(cause.clone()))],
        };
        notices.sort_by_key(|notice| Reverse(notice.level));
        notices
    }

    pub fn json(&self) -> Value {
        let mut json = match &self.judgement {
            Judgement::Gated { ruling, .. } => json!(ruling),
            Judgement::Scanned(scan) => json!(scan),
            Judgement::Broken { cause } => json!({"refusals": [{"reason": "broken", "cause": cause}]}),
        };
        if let Some(review) = &self.review {
            json["forge_review"] = json!(review);
        }
        json["pass"] = self.passes().into();
        json
    }
}

/// Whether the range's base has a team.
pub fn has_team(repo: &Repo, range: &Range) -> Result<bool> {
    let base = range.base.unwrap_or(range.tip).to_string();
    Ok(!repo.location.git().args(["ls-tree", &base, "--", team::DIR]).text()?.is_empty())
}

/// An error as it may be posted.
pub fn cause_of(error: &anyhow::Error) -> String {
    without_absolute_paths(&secrets::mask(&error::describe(error)), &[])
}

fn founds_a_team(finding: &Finding) -> bool {
    finding.rule == Rule::SensitivePath && matches!(finding.path.as_deref(), Some(team::ROSTER | POLICY))
}
