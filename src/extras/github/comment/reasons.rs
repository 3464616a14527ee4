//! Why a change is refused, in sentences.

use super::evidence::{short_id, task};
use crate::{
    gate::{Refusal, Ruling},
    review::{Card, markdown::literal},
    text,
};

/// A sentence for each refusal, and for each flagged session whose work cannot be found.
pub fn of(ruling: &Ruling, cards: &[Card]) -> Vec<String> {
    let unfound = ruling.unfound.iter().map(|session| {
        format!(
            "Session {} is flagged. Its work was not found in these commits, but may be there rewritten.",
            short_id(session)
        )
    });
    ruling.refusals.iter().map(|refusal| sentence(refusal, cards)).chain(unfound).collect()
}

fn sentence(refusal: &Refusal, cards: &[Card]) -> String {
    let card = cards.iter().find(|card| Some(card.assessment.session.as_str()) == refusal.session());
    let work = |session: &str| card.map_or_else(|| format!("Session {}", short_id(session)), task);
    let then = |text: &Option<String>| text.as_deref().map_or(".".to_owned(), |text| format!(": {}", literal(text)));
    match refusal {
        Refusal::Flagged { session, note } => {
            let flag = card.and_then(|card| card.verdict.as_ref());
            let by = flag.map(|flag| format!(" by {}", literal(text::name(&flag.reviewer)))).unwrap_or_default();
            format!("{} is flagged{by}{}", work(session), then(note))
        }
        Refusal::Unapproved { session, level, reopened, headline } => {
            let state = match card {
                Some(card) if card.needs_second_reviewer => "needs the approval of someone other than its owner",
                _ if *reopened => "has changed since its approval",
                _ => "has not been approved",
            };
            format!("{} is of **{level}** risk and {state}{}", work(session), then(headline))
        }
        Refusal::Altered { session, path, line, .. } => {
            let place = line.map(|line| format!(" near line {line}")).unwrap_or_default();
            format!("{} was approved, and then {} was changed{place} with no record.", work(session), literal(path))
        }
        Refusal::Unaccounted { commit, finding, .. } => {
            format!("Commit `{}` has a **{}** finding: {}", commit.short(), finding.severity, literal(&finding.detail))
        }
    }
}
