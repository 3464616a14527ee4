//! The branch's card: what stands at its tip, and the tasks that made it.

use super::{paragraphs, section};
use crate::{
    extras::github::branch::Branch,
    model::ReviewState,
    review::{
        Card,
        markdown::{self, literal, table},
    },
    text,
};

/// `cards` are the branch's sessions.
pub fn sections(Branch { card, news, .. }: &Branch, cards: &[Card]) -> Vec<String> {
    let since = match (card.lapsed(), news) {
        (Some(approval), Some(news)) => {
            let reviewer = literal(text::name(&approval.reviewer));
            paragraphs([format!("{reviewer} approved an earlier state of this branch.")]) + &markdown::news(card, news)
        }
        _ => markdown::since_approvals(cards),
    };
    let approved = (card.review == ReviewState::Approved && card.verdict.is_some())
        .then(|| format!("The branch as it stands is approved{}.", markdown::by(card)));
    let row = |card: &Card| {
        let (assessment, caveats) = (&card.assessment, markdown::caveats(card));
        let run = format!("{} run by {}.{caveats}", literal(&assessment.agent), literal(text::name(&assessment.owner)));
        [task(card), run, card.level.to_string(), markdown::review(card), short_id(&assessment.session)]
    };
    vec![
        paragraphs(approved),
        section("New since the last approval", since),
        section("Findings", markdown::findings(&card.findings)),
        section("Claims", markdown::claims(card)),
        section("Checks", markdown::checks(card)),
        section("Experiments", markdown::experiments(&card.assessment.proofs)),
        section("Tasks", table(["Task", "Agent", "Risk", "State", "Session"], cards.iter().map(row))),
        section("No longer standing", markdown::history(card)),
        section("Files", markdown::files(card)),
    ]
}

/// A session's work by its title, or else by what it changed. It can start a sentence.
pub fn task(card: &Card) -> String {
    let assessment = &card.assessment;
    let paths: Vec<String> = assessment.listed_files().iter().map(|file| literal(&file.path)).collect();
    match &assessment.title {
        Some(title) => literal(title),
        None if paths.is_empty() => format!("Session {}", short_id(&assessment.session)),
        None => format!("The work on {}", text::some_of(&paths)),
    }
}

/// Enough of a session's id for `git foreman show`.
pub fn short_id(session: &str) -> String {
    /// A UUID's first three groups: those that are made from the time share the first.
    const LENGTH: usize = 18;
    let is_uuid = session.parse::<uuid::Uuid>();
    literal(match is_uuid.map(|id| id.get_version_num()) {
        Ok(4) => &session[..8],
        Ok(_) => &session[..LENGTH],
        Err(_) => session,
    })
}
