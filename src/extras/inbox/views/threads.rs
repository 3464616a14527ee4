//! A card's conversation: the agent's request, each comment beside its answers, and the ways back to the agent.

use anyhow::Result;
use askama::Template;
use serde::Deserialize;

use super::link;
use crate::{
    extras::inbox::{
        Inbox,
        reply::{Done, Routes, Shown, action},
    },
    model::Event,
    review::{
        Card, Workspace,
        diff::{ChangedFile, Mark, MarkKind, Side},
        resume,
        threads::Thread,
    },
    store::journal::Journal,
    text,
};

pub fn routes() -> Routes {
    Routes::new().route("/remark", action(remark))
}

#[derive(Template)]
#[template(path = "inbox/threads.html")]
pub struct Conversation {
    asked: bool,
    threads: Vec<Thread>,
    /// The command that takes the session up again.
    resume: Option<String>,
    /// The name and address of the flow that started it.
    flow: Option<(String, String)>,
}

impl Conversation {
    pub fn new(workspace: &Workspace, repo: &str, card: &Card, journal: Option<&Journal>) -> Result<Self> {
        let flow = journal.into_iter().flat_map(Journal::events).find_map(|event| match event {
            Event::Flow { flow, .. } if cfg!(feature = "flow") => {
                Some((flow.clone(), link("flow", [("repo", repo), ("flow", flow)])))
            }
            _ => None,
        });
        Ok(Self {
            asked: card.asked,
            threads: workspace.threads(card)?,
            resume: journal.and_then(resume::command),
            flow,
        })
    }

    pub fn of_threads(threads: Vec<Thread>) -> Self {
        Self { asked: false, threads, resume: None, flow: None }
    }

    /// Keeps the lines of open threads from being folded away.
    pub fn mark(&self, files: &mut [ChangedFile]) {
        for thread in &self.threads {
            let file = files.iter_mut().rfind(|file| Some(&file.change.path) == thread.path.as_ref());
            if let (Some(file), Some((side, line))) = (file, spot(thread)) {
                file.marks.push(Mark::new(MarkKind::Thread, side, line - 1..line, "has a comment"));
            }
        }
    }

    fn open(&self) -> usize {
        self.threads.iter().filter(|thread| thread.is_open()).count()
    }
}

/// The line of the diff that an open thread hangs on.
fn spot(thread: &Thread) -> Option<(Side, usize)> {
    let written = thread.written_on.as_ref().filter(|_| thread.is_open())?;
    let spot = if written.removed && !thread.outdated { (Side::Old, written.line) } else { (Side::New, thread.line?) };
    (spot.1 > 0).then_some(spot)
}

#[derive(Deserialize)]
struct Remarking {
    repo: String,
    comment: String,
    text: String,
    resolves: bool,
}

fn remark(inbox: &Inbox, Remarking { repo, comment, text, resolves }: Remarking) -> Result<Done> {
    let text = Some(text.as_str()).filter(|text| !text.trim().is_empty());
    let reviewed = inbox.act(&repo, |service| service.remark(&comment, text, resolves))?;
    let message = match (resolves, text) {
        (true, _) => "Resolved. The flag stands until you approve.",
        (false, Some(_)) => "Replied. The agent is told as it is of a flag.",
        (false, None) => "The thread is open again.",
    };
    Ok(inbox.reviewed(message, repo, reviewed))
}
