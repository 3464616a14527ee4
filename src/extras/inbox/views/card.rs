//! A card: what the agent said beside what happened, then its code, riskiest first.

use anyhow::{Context, Result};
use askama::Template;
use serde::Deserialize;

use super::{
    branch::{self, Overview},
    changes::Changes,
    filters, link,
    past::Past,
    receipts,
    threads::Conversation,
};
use crate::{
    agents::usage::Usage,
    extras::{
        github::{comment, outcome::Outcome},
        inbox::{
            Inbox,
            reply::{Routes, Shown, data, html},
            repo_cache::RepoCache,
            verdicts::ShownCard,
        },
    },
    gate::Gate,
    model::{Closed, Finding, Level, ReviewState, Verdict},
    review::{Card, index},
    service::reading::{Reading, Since, reading},
    store::preferences::Preferences,
    text,
};

/// How many findings come with their code.
const EXCERPTS: usize = 3;

pub fn routes() -> Routes {
    Routes::new().route("/card", html(page)).route("/state", data(current_state)).route("/comment", data(pr_comment))
}

#[derive(Deserialize)]
struct Params {
    repo: String,
    session: String,
    /// The whole change of a reopened card, rather than what is new.
    #[serde(default)]
    whole: bool,
    /// How many pages of files, beyond the first.
    #[serde(default)]
    more: usize,
}

/// What a session is called: its task, which only the machine that recorded it knows, or else what it changed.
pub fn title(task: Option<&str>, paths: &[impl AsRef<str>], session: &str) -> String {
    match (task.filter(|task| !task.trim().is_empty()), paths) {
        (Some(task), _) => text::clip(task, 200),
        (None, []) => format!("Session {session}"),
        (None, paths) => format!("Changed {}", text::some_of(paths)),
    }
    .shown()
}

#[derive(Template)]
#[template(path = "inbox/card.html")]
struct Page<'a> {
    asked: &'a Params,
    repository: &'a RepoCache,
    card: &'a Card,
    title: String,
    seen: String,
    state: String,
    /// It was recorded on this machine, which has its steps and snapshots.
    local: bool,
    /// The files show only what is new since approval.
    only_new: bool,
    thinned: bool,
    since: Option<Since>,
    usage: Option<Usage>,
    changes: Changes,
    conversation: Conversation,
    /// The files of which only sizes are known.
    unseen: Vec<&'a str>,
    jira: Option<String>,
    past: Past,
    /// Present if the card is a branch's.
    overview: Option<Overview>,
    closed: Option<Closed>,
}

impl Page<'_> {
    /// The name and address of the card of the branch that the session was last on.
    fn last_branch(&self) -> Option<(&str, String)> {
        let name = self.card.assessment.branches.last().filter(|_| self.overview.is_none())?;
        Some((name, branch::link(&self.repository.id, name)))
    }

    fn timeline(&self) -> String {
        let until = self.card.assessment.position.to_string();
        link("timeline", [("repo", &*self.repository.id), ("session", &self.asked.session), ("until", &until)])
    }

    /// The address of the code around a finding, for the worst that have a line.
    fn excerpt(&self, finding: &Finding) -> Option<String> {
        self.card
            .findings
            .iter()
            .filter(|other| other.line.is_some())
            .take(EXCERPTS)
            .find(|other| *other == finding)?;
        Some(format!("{}&around={}", self.changes.address_of(finding.path.as_ref()?)?, finding.line?))
    }
}

fn page(inbox: &Inbox, asked: Params) -> Result<String> {
    let (repository, workspace) = (inbox.repository(&asked.repo)?, inbox.workspace(&asked.repo)?);
    // The page is told of changes by the sealed card, so it starts from one that is up to date.
    let branch = branch::open(inbox, &asked.repo, &asked.session)?;
    let card = match &branch {
        Some((_, branch)) => branch.card.clone(),
        None => workspace.seal(&asked.session)?.context("that session has no card")?,
    };
    let journal = workspace.journal(&asked.session)?;
    let Reading { mut files, only_new, thinned, since } = match &branch {
        Some((service, branch)) => service.branch_reading(branch, asked.whole),
        None => reading(&workspace, &card, asked.whole)?,
    };
    let assessment = &card.assessment;
    let conversation = match &branch {
        Some((service, branch)) => Conversation::of_threads(service.branch_threads(branch)?),
        None => Conversation::new(&workspace, &repository.id, &card, journal.as_ref())?,
    };
    let named = branch.as_ref().map(|(_, branch)| format!("Branch {}", branch.name));
    conversation.mark(&mut files);
    let changes = Changes::new(&workspace, &repository.id, &assessment.session, files).with_more_pages(asked.more);
    let paths: Vec<&str> = assessment.files.iter().map(|file| &*file.path).collect();
    let page = Page {
        title: title(named.as_deref().or(journal.as_ref().and_then(index::task)), &paths, &assessment.session),
        seen: ShownCard::json_on(&repository.id, &card, branch.as_ref().map(|(_, branch)| branch.into()))?,
        overview: branch.as_ref().map(|(service, branch)| Overview::new(service, &repository.id, branch)),
        closed: card.closed.or_else(|| repository.index().ok()?.find(&asked.session).ok()?.closed),
        state: state(&card),
        local: journal.is_some(),
        only_new,
        thinned,
        unseen: assessment.files.iter().filter(|file| file.forms().next().is_none()).map(|file| &*file.path).collect(),
        jira: Preferences::load(&inbox.home)
            .ok()
            .filter(|_| branch.is_none())
            .and_then(|preferences| Some(preferences.jira?.project)),
        past: Past::of(&workspace, &card)?,
        asked: &asked,
        repository: &repository,
        card: &card,
        since,
        usage: Usage::of(&workspace.repo.location, &assessment.session),
        changes,
        conversation,
    };
    Ok(page.render()?)
}

/// Changes when a reviewer should look again.
fn state(card: &Card) -> String {
    let findings = card.findings.iter().map(|finding| &*finding.key);
    let claims = card.assessment.claims.iter().map(|claim| claim.status.as_str());
    text::short_digest(
        [&*card.assessment.change, card.standing().as_str()]
            .into_iter()
            .chain(findings)
            .chain(claims)
            .chain(card.assessment.replies.iter().map(|reply| &*reply.text)),
    )
}

fn current_state(inbox: &Inbox, asked: Params) -> Result<String> {
    if let Some((_, branch)) = branch::open(inbox, &asked.repo, &asked.session)? {
        return Ok(state(&branch.card));
    }
    Ok(state(&inbox.workspace(&asked.repo)?.sealed_card(&asked.session)?.context("that session has no card")?))
}

fn pr_comment(inbox: &Inbox, asked: Params) -> Result<String> {
    let (workspace, index) = (inbox.workspace(&asked.repo)?, inbox.repository(&asked.repo)?.index()?);
    let gate = Gate::new(&workspace, &index, None)?.as_in_ci();
    if let Some((_, branch)) = branch::open(inbox, &asked.repo, &asked.session)? {
        return Ok(comment::body(&Outcome::gated(&gate, Some(&branch.range), &[].into())?, None));
    }
    Ok(comment::body(&Outcome::gated(&gate, None, &[&*asked.session].into())?, None))
}
