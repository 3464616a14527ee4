//! What the author and a reviewer can do about a refusal. Only what would work in this repository is offered.

use crate::{
    extras::github::{
        branch::{Branch, Route},
        outcome::{Judgement, Outcome},
    },
    gate::{Refusal, Ruling},
    model::{Finding, Rule},
    review::{Card, markdown::literal},
    text,
};

const REMOVE_THE_SECRET: &str =
    "**Author:** revoke the secret, take it out of every commit that holds it, and push the rewritten branch.";
const MEND_THE_FLAGGED: &str =
    "**Author:** push what the flag asks for. Approving the repaired branch then settles the flag.";
const APPROVE_HERE: &str =
    "**Reviewer:** approve this pull request. That counts if you have write access and are not one of its authors.";
const NOT_ENOUGH: &str =
    "An approval on GitHub is not enough here: it excuses no flag, no secret and no change to `.foreman-team/`.";
const NOBODY_CAN_APPROVE: &str = "**Author:** change what was found. For a reviewer to accept it instead, a maintainer \
     must first give the Action `forge_reviews: true`, or start a team with `git foreman team join`.";

pub fn steps(outcome: &Outcome) -> Vec<String> {
    if outcome.passes() {
        return Vec::new();
    }
    let is_secret = |finding: &Finding| finding.rule == Rule::SecretInCode;
    let awaited = outcome.review.as_ref().is_some_and(|review| review.approved_by.is_empty());
    let here = awaited && outcome.is_excusable();
    let steps = match &outcome.judgement {
        Judgement::Gated { ruling, cards, branch } => {
            let is_flag = |refusal: &Refusal| matches!(refusal, Refusal::Flagged { .. });
            vec![
                refusing(ruling, cards).any(is_secret).then(|| REMOVE_THE_SECRET.to_owned()),
                ruling.refusals.iter().any(is_flag).then(|| MEND_THE_FLAGGED.to_owned()),
                here.then(|| APPROVE_HERE.to_owned()),
                Some(by_key(branch.as_deref(), outcome.fork_pull, here)),
                (outcome.review.is_some() && !here).then(|| NOT_ENOUGH.to_owned()),
            ]
        }
        Judgement::Scanned(scan) => vec![
            scan.refusing().any(is_secret).then(|| REMOVE_THE_SECRET.to_owned()),
            awaited.then(|| APPROVE_HERE.to_owned()),
            (!awaited && !scan.refusing().all(is_secret)).then(|| NOBODY_CAN_APPROVE.to_owned()),
        ],
        Judgement::Broken { .. } => Vec::new(),
    };
    steps.into_iter().flatten().collect()
}

/// The findings behind the refusals.
fn refusing<'a>(ruling: &'a Ruling, cards: &'a [Card]) -> impl Iterator<Item = &'a Finding> {
    let is_refused = |card: &&Card| ruling.refusals.iter().any(|it| it.session() == Some(&card.assessment.session));
    let of_cards = cards.iter().filter(is_refused).flat_map(|card| &card.findings);
    of_cards.chain(ruling.refusals.iter().filter_map(Refusal::finding))
}

/// How to approve with git foreman itself. `is_second` if an approval on GitHub would do as well.
fn by_key(branch: Option<&Branch>, fork_pull: Option<u64>, is_second: bool) -> String {
    let Some(Branch { name: Some(name), route, .. }) = branch else {
        return "**Reviewer:** `git foreman list` has the cards to read and approve.".to_owned();
    };
    let (fetch, name) = match fork_pull {
        Some(number) => (format!("git fetch origin +pull/{number}/head:pr-{number} && "), format!("pr-{number}")),
        None if *route == Route::NoTeam => (String::new(), text::shell_word(name).into_owned()),
        None => ("git fetch && ".to_owned(), text::shell_word(name).into_owned()),
    };
    let show = literal(&format!("{fetch}git foreman show --branch {name}"));
    let approve = literal(&format!("git foreman approve --branch {name}"));
    let who = match route {
        Route::NoTeam => "Reviewer",
        _ if is_second => "Or a member of the team",
        _ => "A member of the team",
    };
    let then = match route {
        Route::Packs => " The approval reaches CI with `git foreman team sync --commit` on this branch, and a push.",
        Route::Notes | Route::NoTeam => "",
    };
    format!("**{who}:** read it with {show}, then run {approve}.{then}")
}
