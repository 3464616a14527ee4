//! What became of a proposed change. The comment, the check, the log and SARIF all say this one thing.

use std::{cmp::Reverse, collections::BTreeSet};

use anyhow::Result;
use serde_json::{Value, json};

use super::{notice::Notice, scan::Scan};
use crate::{
    error,
    extras::open_workspace,
    gate::{Gate, Refusal, Ruling, range::Range},
    model::{Finding, Level, Rule},
    repo::Repo,
    review::{Card, scrub::without_absolute_paths},
    secrets,
    service::Service,
    store::{config::POLICY, team},
    team::share::Sharing,
    text,
};

pub enum Outcome {
    /// With the sealed cards of the sessions to show, riskiest first.
    Gated {
        ruling: Ruling,
        cards: Vec<Card>,
    },
    Scanned(Scan),
    /// It could not be judged, which refuses it.
    Broken {
        cause: String,
    },
}

impl Outcome {
    /// What CI decides: the team's gate, or a scan where the base has no team.
    pub fn in_ci(repo: &Repo, range: &Range, level: Option<Level>) -> Result<Self> {
        let base = range.base.unwrap_or(range.tip).to_string();
        if repo.location.git().args(["ls-tree", &base, "--", team::DIR]).text()?.is_empty() {
            let mut scan = Scan::range(repo, range, level)?;
            // Nobody could approve the first roster, so it is pointed out and let through.
            for finding in scan.findings.iter_mut().filter(|finding| founds_a_team(finding)) {
                finding.severity = Level::Medium;
            }
            return Ok(Self::Scanned(scan));
        }
        Sharing::under(repo, range.base)?.map(|sharing| sharing.through(super::actions::git).fetch()).transpose()?;
        let service = Service::update(open_workspace(repo.location.clone())?)?;
        Self::gated(&service.gate(level)?.as_in_ci(), Some(range), &BTreeSet::new())
    }

    /// The ruling on a range, and on the sessions in `also` whether or not their work is in it.
    pub fn gated(gate: &Gate, range: Option<&Range>, also: &BTreeSet<&str>) -> Result<Self> {
        let (mut ruling, mut others) = gate.sessions(also)?;
        let mut cards = Vec::new();
        if let Some(range) = range {
            let result = gate.judge(range)?;
            (ruling, cards) = (result.ruling.and(ruling), result.cards);
            cards.retain(|card| ruling.sessions.iter().any(|judged| judged.session == card.assessment.session));
        }
        others.retain(|other| cards.iter().all(|card| card.assessment.session != other.assessment.session));
        cards.extend(others);
        let refused: BTreeSet<&str> = ruling.refusals.iter().filter_map(Refusal::session).collect();
        cards.sort_by_key(|card| Reverse((refused.contains(card.assessment.session.as_str()), card.score)));
        Ok(Self::Gated { ruling, cards })
    }

    pub fn broken(error: &anyhow::Error) -> Self {
        Self::Broken { cause: without_absolute_paths(&secrets::mask(&error::describe(error)), &[]) }
    }

    pub fn passes(&self) -> bool {
        match self {
            Self::Gated { ruling, .. } => ruling.passes(),
            Self::Scanned(scan) => scan.passes(),
            Self::Broken { .. } => false,
        }
    }

    /// One short line that holds no text from agents or users.
    pub fn verdict(&self) -> String {
        match self {
            Self::Gated { ruling, .. } if ruling.passes() => {
                let sessions = text::count(ruling.sessions.len(), "session");
                format!("Passed: {sessions}; none is flagged, or unapproved at {} or above", ruling.level)
            }
            Self::Gated { ruling, .. } => {
                format!("Refused: {} to resolve", text::count(ruling.refusals.len(), "thing"))
            }
            Self::Scanned(scan) if scan.passes() => {
                format!("Passed: no finding at {} or above in {}", scan.level, text::count(scan.files, "changed file"))
            }
            Self::Scanned(scan) => {
                format!("Refused: {} at {} or above", text::count(scan.refusing().count(), "finding"), scan.level)
            }
            Self::Broken { .. } => "Refused: the change cannot be judged".to_owned(),
        }
    }

    /// What no reviewer has accepted, worst first.
    pub fn notices(&self) -> Vec<Notice> {
        let mut notices: Vec<Notice> = match self {
            Self::Gated { ruling, cards } => {
                let refusals = ruling.refusals.iter().filter_map(|refusal| Notice::of_refusal(refusal, cards));
                refusals.chain(cards.iter().flat_map(Notice::of_card).filter(|notice| !notice.accepted)).collect()
            }
            Self::Scanned(scan) => scan.findings.iter().map(Notice::of_finding).collect(),
            Self::Broken { cause } => vec![Notice::of_finding(&Finding::gap(cause.clone()))],
        };
        notices.sort_by_key(|notice| Reverse(notice.level));
        notices
    }

    pub fn json(&self) -> Value {
        let mut json = match self {
            Self::Gated { ruling, .. } => json!(ruling),
            Self::Scanned(scan) => json!(scan),
            Self::Broken { cause } => json!({"refusals": [{"reason": "broken", "cause": cause}]}),
        };
        json["pass"] = self.passes().into();
        json
    }
}

fn founds_a_team(finding: &Finding) -> bool {
    finding.rule == Rule::SensitivePath && matches!(finding.path.as_deref(), Some(team::ROSTER | POLICY))
}
