//! A branch's card. It is shown like a session's, under the id `branch:NAME`, and takes the same two verdicts.

use anyhow::{Result, ensure};
use askama::Template;
use serde::Deserialize;

use super::card_link;
use crate::{
    extras::inbox::{
        Inbox,
        reply::{Done, Routes, Shown, action},
        undo::Undo,
        verdicts::ShownCard,
    },
    gate::{BranchCard, Refusal},
    model::{Level, ReviewState},
    service::{BranchReviewed, BranchState, Draft, Service},
};

const PREFIX: &str = "branch:";

pub fn routes() -> Routes {
    Routes::new().route("/close", action(close))
}

/// The inbox with a branch's card open.
pub fn link(repo: &str, branch: &str) -> String {
    card_link(repo, &format!("{PREFIX}{branch}"))
}

/// The branch that an id names, if it names one.
pub fn open(inbox: &Inbox, repo: &str, id: &str) -> Result<Option<(Service, BranchCard)>> {
    let Some(name) = id.strip_prefix(PREFIX) else { return Ok(None) };
    let service = inbox.repository(repo)?.service()?;
    if service.index.rows().any(|row| row.session == id) {
        return Ok(None);
    }
    let mut branch = service.branch(Some(name))?;
    branch.card.assessment.session = id.to_owned();
    Ok(Some((service, branch)))
}

/// What only a branch's card has: the gate's answer, and its sessions.
#[derive(Template)]
#[template(path = "inbox/branch.html")]
pub struct Overview {
    commits: usize,
    passes: bool,
    /// The refusals that no finding tells of.
    lapses: Vec<String>,
    sessions: Vec<Session>,
}

struct Session {
    title: String,
    link: String,
    level: Level,
    review: ReviewState,
    is_complete: bool,
}

impl Overview {
    pub fn new(service: &Service, repo: &str, branch: &BranchCard) -> Self {
        let (index, name) = (&service.index, service.index.abbreviator());
        let sessions = branch.parts().into_iter().map(|part| {
            let (card, id) = (&part.card, &part.card.assessment.session);
            let paths: Vec<&str> = card.assessment.files.iter().map(|file| &*file.path).collect();
            let title = super::card::title(index.find(id).ok().and_then(|row| index.task(row)), &paths, id);
            Session {
                title,
                link: card_link(repo, id),
                level: card.level,
                review: card.review,
                is_complete: part.is_complete,
            }
        });
        let altered = branch.ruling.refusals.iter().filter(|refusal| matches!(refusal, Refusal::Altered { .. }));
        Self {
            commits: branch.range.commits.len(),
            passes: branch.ruling.passes(),
            lapses: altered.map(|refusal| refusal.cause(&name)).collect(),
            sessions: sessions.collect(),
        }
    }
}

/// `deliberate` says that the user confirmed that they know it to be critical.
pub fn approve(inbox: &Inbox, repo: &str, shown: &BranchState, deliberate: bool) -> Result<Done> {
    let BranchReviewed { reviewed, branch } = inbox.act(repo, |service| {
        let is_critical = service.branch(Some(&shown.branch))?.card.level == Level::Critical;
        ensure!(deliberate || !is_critical, "approving a critical card has to be confirmed");
        service.approve_branch(shown, None)
    })?;
    let caveats = [
        (!branch.ruling.passes(), "Some of it takes another member's approval."),
        (reviewed.by_outsider, "Your keys are not in the team's roster, so CI will not count it."),
    ];
    let caveats = caveats.into_iter().filter(|caveat| caveat.0).map(|caveat| caveat.1.to_owned());
    let done = inbox.undoable("Approved the branch.", Undo::Reviews(vec![(repo.to_owned(), reviewed.records)]));
    Ok(done.warning_of(caveats).delivered(reviewed.delivery))
}

pub fn flag(inbox: &Inbox, repo: &str, shown: &BranchState, note: &str, drafts: Vec<Draft>) -> Result<Done> {
    let done = inbox.act(repo, |service| service.flag_branch(shown, note, drafts))?;
    Ok(inbox.reviewed("Flagged the branch. Agents get your note at their next prompt.", repo.to_owned(), done.reviewed))
}

#[derive(Deserialize)]
struct Closing {
    seen: ShownCard,
}

fn close(inbox: &Inbox, Closing { seen }: Closing) -> Result<Done> {
    let reviewed = inbox.act(&seen.repo, |service| service.close(&[seen.state]))?;
    Ok(inbox.reviewed("Closed. Nothing is approved, and it comes back if it changes.", seen.repo, reviewed))
}
