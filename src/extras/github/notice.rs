//! Findings and refusals in the one shape from which SARIF results and annotations are made.

use crate::{
    gate::Refusal,
    model::{Finding, Level, ReviewState},
    review::Card,
    text,
};

pub struct Notice {
    /// A rule, or the reason for a refusal that no rule found.
    pub rule: String,
    pub level: Level,
    pub message: String,
    /// A path in the repository, and a line from 1.
    pub place: Option<(String, usize)>,
    pub session: Option<String>,
    /// Identifies the notice across runs.
    pub key: String,
    /// A reviewer has approved or dismissed it.
    pub accepted: bool,
}

impl Notice {
    pub fn of_finding(finding: &Finding) -> Self {
        // A record names a file outside the repository by a stand-in for its folder.
        let inside = |path: &String| !["~/", "…/", "/", "../"].iter().any(|outside| path.starts_with(outside));
        Self {
            rule: finding.rule.to_string(),
            level: finding.severity,
            message: finding.detail.clone(),
            place: finding.path.clone().filter(inside).map(|path| (path, finding.line.unwrap_or(1).max(1))),
            session: None,
            key: finding.key.clone(),
            accepted: false,
        }
    }

    pub fn of_card(card: &Card) -> Vec<Self> {
        let session = &card.assessment.session;
        let open = card.findings.iter().map(|finding| (finding, card.review == ReviewState::Approved));
        let notice = |(finding, accepted): (&Finding, bool)| {
            let alone = Self::of_finding(finding);
            let place = match alone.place {
                Some((path, _)) if finding.line.is_none() => first_edit(card, Some(&path)).or(Some((path, 1))),
                place => place.or_else(|| first_edit(card, None)),
            };
            Self {
                message: format!("{} (session {session})", finding.detail),
                key: text::short_digest([session, &finding.key]),
                session: Some(session.clone()),
                place,
                accepted,
                ..alone
            }
        };
        open.chain(card.dismissed.iter().map(|(finding, _)| (finding, true))).map(notice).collect()
    }

    /// `None` where the findings of its session's card already say it all.
    pub fn of_refusal(refusal: &Refusal, cards: &[Card]) -> Option<Self> {
        let message = refusal.cause(&str::to_owned);
        let card = cards.iter().find(|card| Some(card.assessment.session.as_str()) == refusal.session());
        let (rule, place) = match refusal {
            Refusal::Unaccounted { finding, .. } => return Some(Self { message, ..Self::of_finding(finding) }),
            Refusal::Unapproved { .. } if card.is_some_and(|card| !card.findings.is_empty()) => return None,
            Refusal::Unapproved { .. } => ("unapproved", None),
            Refusal::Flagged { .. } => ("flagged", None),
            Refusal::Altered { path, line, .. } => ("altered", Some((path.clone(), line.unwrap_or(1)))),
        };
        Some(Self {
            rule: rule.to_owned(),
            level: Level::High,
            place: place.or_else(|| first_edit(card?, None)),
            session: refusal.session().map(str::to_owned),
            key: text::short_digest([&message]),
            accepted: false,
            message,
        })
    }

    /// Picks the word for its level from three, given from the mildest to the gravest.
    pub fn graded(&self, [low, medium, high]: [&'static str; 3]) -> &'static str {
        match self.level {
            Level::Low => low,
            Level::Medium => medium,
            Level::High | Level::Critical => high,
        }
    }
}

/// The first line that a session changed in a file that it left in place: in `path`, or else in any.
fn first_edit(card: &Card, path: Option<&str>) -> Option<(String, usize)> {
    card.assessment.files.iter().filter(|file| path.is_none_or(|path| path == file.path)).find_map(|file| {
        let last = file.segments.last().filter(|segment| segment.after.is_some())?;
        let line = last.hunks.first().map_or(1, |hunk| (hunk.new.range.0 + 1).min(last.lines.1.max(1)));
        Some((file.path.clone(), line))
    })
}
