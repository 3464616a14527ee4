//! What a reviewer does to cards from the page, and taking it back.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{
    Inbox, lock,
    reply::{Done, Routes, action, explain},
};
use crate::{
    extras::alert::jira,
    model::{Level, ReviewState},
    review::{
        Card,
        restore::{Left, Selection},
    },
    service::{CardState, Draft, ProofResult, Reviewed, StillOpen},
    store::records::Record,
    text,
};

pub fn routes() -> Routes {
    Routes::new()
        .route("/approve", action(approve))
        .route("/flag", action(flag))
        .route("/reopen", action(reopen))
        .route("/dismiss", action(dismiss))
        .route("/prove", action(prove))
        .route("/restore", action(restore))
        .route("/undo", action(undo))
}

/// A card as the page showed it. It travels with the page and comes back with a verdict, which covers just this.
#[derive(Serialize, Deserialize)]
pub struct ShownCard {
    repo: String,
    #[serde(flatten)]
    state: CardState,
}

impl ShownCard {
    pub fn json(repo: &str, card: &Card) -> Result<String> {
        Ok(serde_json::to_string(&Self { repo: repo.to_owned(), state: card.into() })?)
    }
}

pub enum Undo {
    /// By repository.
    Reviews(Vec<(String, Vec<Record>)>),
    Restore(ShownCard),
}

impl Inbox {
    fn undoable(&self, message: impl Into<String>, undo: Undo) -> Done {
        let mut undoable = lock(&self.undoable);
        undoable.push(Some(undo));
        Done { undo: Some(undoable.len() - 1), ..Done::saying(message) }
    }

    fn reviewed(&self, message: &str, repo: String, reviewed: Reviewed) -> Done {
        match reviewed.records {
            made if made.is_empty() => Done::saying(message),
            made => self.undoable(message, Undo::Reviews(vec![(repo, made)])),
        }
    }
}

#[derive(Deserialize)]
struct Approval {
    cards: Vec<ShownCard>,
    /// The user confirmed that they know a card to be critical.
    #[serde(default)]
    deliberate: bool,
}

fn approve(inbox: &Inbox, Approval { cards, deliberate }: Approval) -> Result<Done> {
    let (count, mut by_repo) = (cards.len(), BTreeMap::<String, Vec<CardState>>::new());
    cards.into_iter().for_each(|shown| by_repo.entry(shown.repo).or_default().push(shown.state));
    let (mut made, mut caveats) = (Vec::new(), Vec::new());
    for (repo, shown) in by_repo {
        let reviewed = inbox.act(&repo, |service| {
            for state in shown.iter().filter(|_| !deliberate) {
                let findings = service.workspace.card(&state.session)?.findings;
                let mut accepted = findings.iter().filter(|finding| state.findings.contains(&finding.key));
                ensure!(
                    accepted.all(|finding| finding.severity < Level::Critical),
                    "approving a critical card has to be confirmed"
                );
            }
            service.approve(&shown, None)
        })?;
        caveats.extend(reviewed.cards.iter().filter_map(StillOpen::of).map(|why| match why {
            StillOpen::Flagged => "A flag on it still stands.",
            StillOpen::NeedsSecondReviewer => "The team's policy wants a second reviewer.",
            StillOpen::MovedOn => "The agent has done more since, and that needs review.",
        }));
        caveats
            .extend(reviewed.by_outsider.then_some("Your keys are not in the team's roster, so CI will not count it."));
        made.push((repo, reviewed.records));
    }
    let message = match caveats.first() {
        Some(caveat) => format!("Approved what you saw. {caveat}"),
        None if count == 1 => "Approved.".to_owned(),
        None => format!("Approved {}.", text::count(count, "session")),
    };
    Ok(Done { warning: !caveats.is_empty(), ..inbox.undoable(message, Undo::Reviews(made)) })
}

#[derive(Deserialize)]
struct Flag {
    seen: ShownCard,
    note: String,
    #[serde(default)]
    comments: Vec<Draft>,
    #[serde(default)]
    jira: bool,
}

fn flag(inbox: &Inbox, Flag { seen, note, comments, jira }: Flag) -> Result<Done> {
    let flagged = "Flagged. An agent that waits for the review has your note; others get it at their next prompt.";
    let reviewed = inbox.act(&seen.repo, |service| service.flag_with_comments(&seen.state, &note, comments))?;
    let done = inbox.reviewed(flagged, seen.repo.clone(), reviewed);
    Ok(match jira.then(|| jira::file(&inbox.workspace(&seen.repo)?, &seen.state.session)) {
        None => done,
        Some(Ok(issue)) => Done { link: Some(issue.into()), ..done },
        Some(Err(error)) => {
            Done { message: format!("Flagged, but no issue was filed: {}", explain(&error)), warning: true, ..done }
        }
    })
}

#[derive(Deserialize)]
struct About {
    seen: ShownCard,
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
struct Proving {
    seen: ShownCard,
    #[serde(default)]
    command: String,
}

fn prove(inbox: &Inbox, Proving { seen, command }: Proving) -> Result<Done> {
    inbox.act(&seen.repo, |service| {
        let service = service.where_worked(&seen.state.session)?;
        let card = service.workspace.card(&seen.state.session)?;
        let proof = service.workspace.plan_proof(&card, Some(command).filter(|command| !command.trim().is_empty()))?;
        let proved = service.prove(&card, &proof, &mut std::io::sink())?;
        let verdict = match proved.result {
            ProofResult::Passed => "passed",
            ProofResult::DidNotPass => "did not pass",
            ProofResult::NoCheck => "is no known check, so it proves nothing",
        };
        let message = format!("{} {verdict}. The card is now {}.", text::clip(&proof.command, 80), proved.card.level);
        Ok(Done { warning: proved.result != ProofResult::Passed, ..Done::saying(message) })
    })
}

#[derive(Deserialize)]
struct Restoring {
    seen: ShownCard,
    #[serde(default)]
    paths: Vec<String>,
}

fn restore(inbox: &Inbox, Restoring { seen, paths }: Restoring) -> Result<Done> {
    let ShownCard { repo, state } = &seen;
    let selection = Selection { paths: &paths, from_turn: None };
    let plan = inbox.act(repo, |service| service.where_worked(&state.session)?.restore(state, &selection))?;
    let overwrote = plan.files.iter().any(|file| file.overwrote);
    let clash = if overwrote { ", overwriting later edits to the same lines" } else { "" };
    let done = match plan.files.len() {
        0 if plan.left.is_empty() => Done::saying("Nothing to restore: the work tree holds none of those edits."),
        0 => Done::saying("No file was changed."),
        files => {
            let message = format!("Restored {} in the work tree{clash}.", text::count(files, "file"));
            Done { warning: overwrote, ..inbox.undoable(message, Undo::Restore(seen)) }
        }
    };
    Ok(with_files_left(done, &plan.left))
}

fn with_files_left(done: Done, left: &[Left]) -> Done {
    match text::some_of(&left.iter().map(ToString::to_string).collect::<Vec<_>>()) {
        _ if left.is_empty() => done,
        left => Done { message: format!("{} {left}.", done.message), warning: true, ..done },
    }
}

#[derive(Deserialize)]
struct Undoing {
    undo: usize,
}

fn undo(inbox: &Inbox, Undoing { undo }: Undoing) -> Result<Done> {
    let what = lock(&inbox.undoable).get_mut(undo).and_then(Option::take).context("there is nothing to undo")?;
    let undone = match &what {
        Undo::Reviews(made) => {
            made.iter().try_for_each(|(repo, made)| inbox.act(repo, |service| service.undo(made))).map(|()| Vec::new())
        }
        Undo::Restore(ShownCard { repo, state }) => {
            inbox.act(repo, |service| Ok(service.undo_restore(&state.session)?.left))
        }
    };
    let left = undone.inspect_err(|_| lock(&inbox.undoable)[undo] = Some(what))?;
    Ok(with_files_left(Done::saying("Undone."), &left))
}
