//! Flows: those of every repository, each one's run as it goes, its questions, and the revision to approve.

mod form;
mod question;
mod revision;
mod run;

use std::{cmp::Reverse, sync::Arc};

use anyhow::Result;
use askama::Template;

use super::{Frame, Nothing, link};
use crate::{
    extras::{
        flow::{journal, node::NodeState, state::Flow},
        inbox::{
            Inbox,
            reply::{Routes, Shown, explain, html},
            repo_cache::RepoCache,
        },
    },
    repo::Location,
    review::Workspace,
    text,
};

pub fn routes() -> Routes {
    Routes::new().route("/flows", html(list)).merge(run::routes()).merge(question::routes()).merge(revision::routes())
}

/// A flow, and the repository that has it.
struct Found {
    repository: Arc<RepoCache>,
    flow: Flow,
}

impl Found {
    fn load(inbox: &Inbox, repo: &str, name: &str) -> Result<Self> {
        let repository = inbox.repository(repo)?;
        Ok(Self { flow: journal::load(&repository.location, name)?, repository })
    }

    /// The address of one of its pages.
    fn link(&self, page: &str) -> String {
        link(page, [("repo", self.repository.id.as_str()), ("flow", &self.flow.name)])
    }

    fn goal(&self) -> &str {
        self.flow.current().map_or("", |revision| &revision.plan.goal)
    }

    fn nodes_in(&self, state: NodeState) -> usize {
        self.flow.run().map_or(0, |run| run.nodes.iter().filter(|node| node.state == state).count())
    }

    /// The work tree whose commit an approval names: the linked one in which the revision was made or the inbox was
    /// started, or else the repository's first.
    fn checkout(&self) -> Location {
        let first = &self.repository.location;
        let revised_in =
            self.flow.current().and_then(|revision| revision.checkout.as_deref()).filter(|root| root.is_dir());
        let mut candidates = revised_in.and_then(Location::find).into_iter().chain(Location::here());
        candidates.find(|location| location.common_dir == first.common_dir).unwrap_or_else(|| first.clone())
    }

    fn workspace(&self) -> Result<Workspace> {
        Workspace::open(self.checkout())
    }

    /// What only a person can do for it, and how often.
    fn tasks(&self) -> [(usize, &'static str); 3] {
        let questions = run::waiting(&self.flow).filter(|node| node.state == NodeState::Blocked && !node.dismissed);
        let paused = run::waiting(&self.flow).filter(|node| node.state == NodeState::Paused);
        [
            (questions.count(), "question"),
            (paused.count(), "paused node"),
            (self.flow.awaits_approval().into(), APPROVAL),
        ]
    }

    fn needs(&self) -> Vec<String> {
        let tasks = self.tasks().into_iter().filter(|(count, _)| *count > 0);
        tasks.map(|(count, noun)| if noun == APPROVAL { noun.to_owned() } else { text::count(count, noun) }).collect()
    }
}

const APPROVAL: &str = "a revision to approve";

/// How many things in a repository's flows wait for a person.
pub(super) fn attention(repository: &Arc<RepoCache>) -> usize {
    let flows = journal::list(&repository.location).unwrap_or_default().into_iter();
    flows.flat_map(|flow| Found { repository: repository.clone(), flow }.tasks()).map(|(count, _)| count).sum()
}

/// The class that colours the state of a flow, a run or a node.
fn tone(state: impl ToString) -> &'static str {
    match state.to_string().as_str() {
        "completed" => "good",
        "running" | "approved" => "accent",
        "waiting" | "blocked" | "paused" | "unapproved" => "warn",
        "failed" | "interrupted" => "bad",
        _ => "",
    }
}

#[derive(Template)]
#[template(path = "inbox/flows/list.html")]
struct List {
    frame: Frame,
    /// Those that need a person first, and then the latest to change.
    flows: Vec<Found>,
}

fn list(inbox: &Inbox, Nothing {}: Nothing) -> Result<String> {
    let (mut frame, mut flows) = (Frame::new(inbox, "flows"), Vec::new());
    for repository in inbox.repositories() {
        match journal::list(&repository.location) {
            Ok(listed) => flows.extend(listed.into_iter().map(|flow| Found { repository: repository.clone(), flow })),
            Err(error) => {
                frame.troubles.push(explain(&error.context(format!("the flows of {} cannot be read", repository.name))))
            }
        }
    }
    flows.sort_by_cached_key(|found| (found.needs().is_empty(), Reverse(found.flow.updated)));
    Ok(List { frame, flows }.render()?)
}
