//! What a reviewer does to cards from the page.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{
    Inbox,
    reply::{Done, Routes, Shown, action, explain},
    undo::Undo,
    views::branch,
};
use crate::{
    extras::alert::jira,
    model::{Level, ReviewState},
    review::Card,
    service::{BranchState, CardState, Draft, Reviewed, Service, StillOpen},
    text,
};

pub fn routes() -> Routes {
    Routes::new()
        .route("/approve", action(approve))
        .route("/flag", action(flag))
        .route("/issue", action(issue))
        .route("/reopen", action(reopen))
        .route("/dismiss", action(dismiss))
        .route("/undismiss", action(undismiss))
}

/// A card as the page showed it. It travels with the page and comes back with a verdict, which covers just this.
#[derive(Serialize, Deserialize)]
pub struct ShownCard {
    pub repo: String,
    #[serde(flatten)]
    pub state: CardState,
    /// Present if the card is a branch's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<BranchState>,
}

impl ShownCard {
    pub fn json(repo: &str, card: &Card) -> Result<String> {
        Self::json_on(repo, card, None)
    }

    pub fn json_on(repo: &str, card: &Card, branch: Option<BranchState>) -> Result<String> {
        Ok(serde_json::to_string(&Self { repo: repo.to_owned(), state: card.into(), branch })?)
    }
}

#[derive(Deserialize)]
struct Approval {
    cards: Vec<ShownCard>,
    /// The user confirmed that they know a card to be critical.
    #[serde(default)]
    deliberate: bool,
}

/// A repository that fails stops no other.
fn approve(inbox: &Inbox, Approval { cards, deliberate }: Approval) -> Result<Done> {
    if let [ShownCard { repo, branch: Some(shown), .. }] = cards.as_slice() {
        return branch::approve(inbox, repo, shown, deliberate);
    }
    let mut by_repo = BTreeMap::<String, Vec<CardState>>::new();
    cards.into_iter().for_each(|shown| by_repo.entry(shown.repo).or_default().push(shown.state));
    let (mut count, mut made, mut caveats, mut failures) = (0, Vec::new(), BTreeSet::new(), Vec::new());
    let mut deliveries = Vec::new();
    for (repo, shown) in by_repo {
        let reviewed = match inbox.act(&repo, |service| approve_in(service, &shown, deliberate)) {
            Ok(reviewed) => reviewed,
            Err(error) => {
                failures.push((shown.len(), error));
                continue;
            }
        };
        caveats.extend(reviewed.cards.iter().filter_map(StillOpen::of).map(|why| match why {
            StillOpen::Flagged => "A flag on it still stands.",
            StillOpen::NeedsSecondReviewer => "The team's policy wants a second reviewer.",
            StillOpen::MovedOn => "The agent has done more since, and that needs review.",
        }));
        caveats
            .extend(reviewed.by_outsider.then_some("Your keys are not in the team's roster, so CI will not count it."));
        count += shown.len();
        deliveries.extend(reviewed.delivery);
        made.push((repo, reviewed.records));
    }
    if made.is_empty() {
        return Err(failures.pop().context("no card was named")?.1);
    }
    let failures = failures.iter().map(|(count, error)| format!("{count} could not be approved: {}.", explain(error)));
    let caveats: Vec<String> = caveats.into_iter().map(str::to_owned).chain(failures).collect();
    let approved = match count {
        1 if caveats.is_empty() => "Approved.".to_owned(),
        1 => "Approved what you saw of 1 session.".to_owned(),
        _ => format!("Approved {}.", text::count(count, "session")),
    };
    Ok(inbox.undoable(approved, Undo::Reviews(made)).warning_of(caveats).delivered(deliveries))
}

fn approve_in(service: &mut Service, shown: &[CardState], deliberate: bool) -> Result<Reviewed> {
    for state in shown.iter().filter(|_| !deliberate) {
        let findings = service.workspace.card(&state.session)?.findings;
        let mut accepted = findings.iter().filter(|finding| state.findings.contains(&finding.key));
        ensure!(
            accepted.all(|finding| finding.severity < Level::Critical),
            "approving a critical card has to be confirmed"
        );
    }
    service.approve(shown, None)
}

#[derive(Deserialize)]
struct Flag {
    seen: ShownCard,
    note: String,
    #[serde(default)]
    comments: Vec<Draft>,
}

fn flag(inbox: &Inbox, Flag { seen, note, comments }: Flag) -> Result<Done> {
    if let Some(shown) = &seen.branch {
        return branch::flag(inbox, &seen.repo, shown, &note, comments);
    }
    let flagged = "Flagged. An agent that waits for the review has your note; others get it at their next prompt.";
    let reviewed = inbox.act(&seen.repo, |service| service.flag_with_comments(&seen.state, &note, comments))?;
    Ok(inbox.reviewed(flagged, seen.repo, reviewed))
}

#[derive(Deserialize)]
struct About {
    seen: ShownCard,
}

/// Tells Jira of a flag. It is a request of its own, so that no verdict waits for Jira.
fn issue(inbox: &Inbox, About { seen }: About) -> Result<Done> {
    let session = &seen.state.session;
    let filed = jira::file(&inbox.workspace(&seen.repo)?, session)
        .with_context(|| format!("the flag on {session} stands, but Jira was not told"))?;
    Ok(Done { link: Some(filed.issue.page.clone()), ..Done::saying(format!("{filed}.").shown()) })
}

/// Withdraws a flag, the user's approval or autopilot's.
fn reopen(inbox: &Inbox, About { seen }: About) -> Result<Done> {
    let reviewed = inbox.act(&seen.repo, |service| service.reopen(&seen.state))?;
    let still = reviewed.cards.first().map(|card| card.review).filter(|&state| state != ReviewState::Pending);
    let done = inbox.reviewed("It is back in the queue.", seen.repo, reviewed);
    Ok(match still {
        None => done,
        Some(state) => Done { message: format!("It is still {state}, by another's verdict."), warning: true, ..done },
    })
}

#[derive(Deserialize)]
struct Dismissal {
    seen: ShownCard,
    finding: String,
    why: String,
}

fn dismiss(inbox: &Inbox, Dismissal { seen, finding, why }: Dismissal) -> Result<Done> {
    let reviewed = inbox.act(&seen.repo, |service| service.dismiss(&seen.state, vec![finding], &why))?;
    Ok(inbox.reviewed("Dismissed the finding.", seen.repo, reviewed))
}

#[derive(Deserialize)]
struct Dismissed {
    seen: ShownCard,
    finding: String,
}

fn undismiss(inbox: &Inbox, Dismissed { seen, finding }: Dismissed) -> Result<Done> {
    let reviewed = inbox.act(&seen.repo, |service| service.undismiss(&seen.state, &finding))?;
    let stays = reviewed.cards.iter().flat_map(|card| &card.dismissed).any(|(dismissed, _)| dismissed.key == finding);
    let done = inbox.reviewed("Took back your dismissal.", seen.repo, reviewed);
    Ok(done.warning_of(stays.then(|| "Another's dismissal still stands.".to_owned())))
}
