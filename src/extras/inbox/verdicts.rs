//! What a reviewer does to cards from the page, and taking it back.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{
    Inbox, lock,
    reply::{Done, Routes, action, explain},
};
use crate::{
    extras::alert::jira,
    gate::Gate,
    model::{CheckResult, Level, Review, ReviewState, Verdict},
    repo::Location,
    review::{Card, SessionRecords, Workspace},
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
pub struct Seen {
    repo: String,
    session: String,
    position: usize,
    journal: String,
    change: String,
    findings: Vec<String>,
    /// The verdicts that an approval replaces. A flag that came later stands.
    supersedes: Vec<String>,
}

impl Seen {
    pub fn json(repo: &str, workspace: &Workspace, card: &Card, records: &SessionRecords) -> Result<String> {
        let Review { position, journal, change, findings, supersedes, .. } =
            workspace.draft(Verdict::Approve, card, records, None)?;
        let (repo, session) = (repo.to_owned(), card.assessment.session.clone());
        Ok(serde_json::to_string(&Self { repo, session, position, journal, change, findings, supersedes })?)
    }

    /// The card as it stands now, and a review of what was seen of it.
    fn review(&self, workspace: &Workspace, verdict: Verdict, note: Option<&str>) -> Result<(Card, Review)> {
        let card = workspace.card(&self.session)?;
        let now = workspace.draft(verdict, &card, &workspace.records(Some(&self.session))?, note)?;
        let review = Review {
            position: self.position,
            journal: self.journal.clone(),
            change: self.change.clone(),
            findings: self.findings.clone(),
            supersedes: if matches!(verdict, Verdict::Approve | Verdict::Unflag) {
                self.supersedes.clone()
            } else {
                now.supersedes
            },
            ..now
        };
        Ok((card, review))
    }
}

pub enum Undo {
    /// By repository.
    Reviews(Vec<(String, Vec<Record>)>),
    Restore(Seen),
}

impl Inbox {
    fn undoable(&self, message: impl Into<String>, undo: Undo) -> Done {
        let mut undoable = lock(&self.undoable);
        undoable.push(Some(undo));
        Done { undo: Some(undoable.len() - 1), ..Done::saying(message) }
    }

    fn reviewed(&self, message: &str, seen: &Seen, make: impl FnOnce(&Workspace) -> Result<Review>) -> Result<Done> {
        let made = self.act(&seen.repo, |workspace, _| workspace.submit(vec![make(workspace)?]))?;
        Ok(self.undoable(message, Undo::Reviews(vec![(seen.repo.clone(), made)])))
    }
}

#[derive(Deserialize)]
struct Approval {
    cards: Vec<Seen>,
    /// The user confirmed that they know a card to be critical.
    #[serde(default)]
    deliberate: bool,
}

fn approve(inbox: &Inbox, Approval { cards, deliberate }: Approval) -> Result<Done> {
    let mut by_repo: BTreeMap<&str, Vec<&Seen>> = BTreeMap::new();
    cards.iter().for_each(|seen| by_repo.entry(&seen.repo).or_default().push(seen));
    let (mut made, mut caveats) = (Vec::new(), Vec::new());
    for (repo, cards) in by_repo {
        let records = inbox.act(repo, |workspace, index| {
            let gate = Gate::new(workspace, index, None)?;
            let approval = |seen: &&Seen| {
                let (card, review) = seen.review(workspace, Verdict::Approve, None)?;
                let accepted = card.findings.iter().filter(|finding| review.findings.contains(&finding.key));
                ensure!(
                    deliberate || accepted.into_iter().all(|finding| finding.severity < Level::Critical),
                    "approving a critical card has to be confirmed"
                );
                let moved_on = card.assessment.change != review.change;
                Ok(Review { altered: if moved_on { Vec::new() } else { gate.altered_in_work_tree(&card)? }, ..review })
            };
            let records = workspace.submit(cards.iter().map(approval).collect::<Result<_>>()?)?;
            for seen in &cards {
                caveats.extend(workspace.sealed_card(&seen.session)?.as_ref().and_then(why_still_open));
            }
            caveats.extend(
                workspace.is_outsider().then_some("Your keys are not in the team's roster, so CI will not count it."),
            );
            Ok(records)
        })?;
        made.push((repo.to_owned(), records));
    }
    let message = match caveats.first() {
        Some(caveat) => format!("Approved what you saw. {caveat}"),
        None if cards.len() == 1 => "Approved.".to_owned(),
        None => format!("Approved {}.", text::count(cards.len(), "session")),
    };
    Ok(Done { warning: !caveats.is_empty(), ..inbox.undoable(message, Undo::Reviews(made)) })
}

fn why_still_open(card: &Card) -> Option<&'static str> {
    match card.review {
        ReviewState::Approved => None,
        ReviewState::Flagged => Some("A flag on it still stands."),
        ReviewState::Pending if card.needs_second_reviewer => Some("The team's policy wants a second reviewer."),
        ReviewState::Pending => Some("The agent has done more since, and that needs review."),
    }
}

#[derive(Deserialize)]
struct Flag {
    seen: Seen,
    note: String,
    #[serde(default)]
    comments: Vec<Comment>,
    #[serde(default)]
    jira: bool,
}

#[derive(Deserialize)]
struct Comment {
    path: String,
    line: usize,
    /// The line is one that the session removed.
    removed: bool,
    /// The file has changed since the comment was written.
    #[serde(default)]
    earlier: bool,
    text: String,
}

fn flag(inbox: &Inbox, Flag { seen, note, comments, jira }: Flag) -> Result<Done> {
    let comments = comments.iter().map(|Comment { path, line, removed, earlier, text }| {
        let (removed, earlier) =
            (if *removed { " (removed line)" } else { "" }, if *earlier { " (of an earlier version)" } else { "" });
        format!("{path}:{line}{removed}{earlier}: {}", text.trim())
    });
    let note = [note].into_iter().chain(comments).collect::<Vec<_>>().join("\n");
    ensure!(!note.trim().is_empty(), "the note is empty\nhint: say what the agent should know");
    let flagged = "Flagged. Agents in this repository get your note at their next prompt.";
    let done = inbox.reviewed(flagged, &seen, |workspace| Ok(seen.review(workspace, Verdict::Flag, Some(&note))?.1))?;
    Ok(match jira.then(|| jira::file(&inbox.workspace(&seen.repo)?, &seen.session)) {
        None => done,
        Some(Ok(issue)) => Done { link: Some(issue.into()), ..done },
        Some(Err(error)) => {
            Done { message: format!("Flagged, but no issue was filed: {}", explain(&error)), warning: true, ..done }
        }
    })
}

#[derive(Deserialize)]
struct About {
    seen: Seen,
}

/// Withdraws a flag, the user's approval or autopilot's.
fn reopen(inbox: &Inbox, About { seen }: About) -> Result<Done> {
    const BACK: &str = "It is back in the queue.";
    if inbox.workspace(&seen.repo)?.card(&seen.session)?.is_on_autopilot() {
        inbox.act(&seen.repo, |workspace, _| workspace.withdraw_autopilot(&workspace.card(&seen.session)?))?;
        return Ok(Done::saying(BACK));
    }
    let done = inbox.reviewed(BACK, &seen, |workspace| Ok(seen.review(workspace, Verdict::Unflag, None)?.1))?;
    Ok(match inbox.workspace(&seen.repo)?.card(&seen.session)?.review {
        ReviewState::Pending => done,
        state => Done { message: format!("It is still {state}, by another's verdict."), warning: true, ..done },
    })
}

#[derive(Deserialize)]
struct Dismissal {
    seen: Seen,
    finding: String,
    why: String,
}

fn dismiss(inbox: &Inbox, Dismissal { seen, finding, why }: Dismissal) -> Result<Done> {
    ensure!(!why.trim().is_empty(), "the reason is empty\nhint: say why this finding does not matter");
    inbox.reviewed("Dismissed the finding.", &seen, |workspace| {
        Ok(Review { findings: vec![finding], ..seen.review(workspace, Verdict::Dismiss, Some(&why))?.1 })
    })
}

/// The card, at a workspace in the work tree where its session worked.
fn on_site(workspace: &Workspace, session: &str) -> Result<(Workspace, Card)> {
    let card = workspace.card(session)?;
    let elsewhere = workspace.other_work_tree(&card)?.and_then(|root| Location::find(&root));
    let here = &workspace.repo.location;
    Ok((
        Workspace::open(elsewhere.filter(|there| there.common_dir == here.common_dir).unwrap_or_else(|| here.clone()))?,
        card,
    ))
}

#[derive(Deserialize)]
struct Proving {
    seen: Seen,
    #[serde(default)]
    command: String,
}

fn prove(inbox: &Inbox, Proving { seen, command }: Proving) -> Result<Done> {
    inbox.act(&seen.repo, |workspace, _| {
        let (workspace, card) = on_site(workspace, &seen.session)?;
        let proof = workspace.plan_proof(&card, Some(command).filter(|command| !command.trim().is_empty()))?;
        workspace.prove(&card, &proof, &mut std::io::sink())?;
        let after = workspace.card(&seen.session)?;
        let fresh = after.proofs_since(&card);
        let passed = !fresh.is_empty() && fresh.iter().all(|check| check.result == CheckResult::Passed);
        let verdict = match passed {
            true => "passed",
            false if fresh.is_empty() => "is no known check, so it proves nothing",
            false => "did not pass",
        };
        let message = format!("{} {verdict}. The card is now {}.", text::clip(&proof.command, 80), after.level);
        Ok(Done { warning: !passed, ..Done::saying(message) })
    })
}

#[derive(Deserialize)]
struct Restoring {
    seen: Seen,
    #[serde(default)]
    paths: Vec<String>,
}

fn restore(inbox: &Inbox, Restoring { seen, paths }: Restoring) -> Result<Done> {
    let restored = inbox.act(&seen.repo, |workspace, _| {
        let (workspace, card) = on_site(workspace, &seen.session)?;
        ensure!(
            card.assessment.change == seen.change,
            "the agent has done more since you looked\nhint: show the latest first"
        );
        workspace.restore(&card, &paths)
    })?;
    if restored.is_empty() {
        return Ok(Done::saying("Nothing to restore: the work tree holds none of those edits."));
    }
    let overwrote = restored.iter().any(|file| file.overwrote);
    let clash = if overwrote { ", overwriting later edits to the same lines" } else { "" };
    let message = format!("Restored {} in the work tree{clash}.", text::count(restored.len(), "file"));
    Ok(Done { warning: overwrote, ..inbox.undoable(message, Undo::Restore(seen)) })
}

#[derive(Deserialize)]
struct Undoing {
    undo: usize,
}

fn undo(inbox: &Inbox, Undoing { undo }: Undoing) -> Result<Done> {
    let what = lock(&inbox.undoable).get_mut(undo).and_then(Option::take).context("there is nothing to undo")?;
    let undone = match &what {
        Undo::Reviews(made) => {
            made.iter().try_for_each(|(repo, made)| inbox.act(repo, |workspace, _| workspace.undo(made)))
        }
        Undo::Restore(seen) => inbox.act(&seen.repo, |workspace, _| {
            let (workspace, card) = on_site(workspace, &seen.session)?;
            workspace.undo_restore(&card).map(drop)
        }),
    };
    if let Err(error) = undone {
        lock(&inbox.undoable)[undo] = Some(what);
        bail!(error);
    }
    Ok(Done::saying("Undone."))
}
