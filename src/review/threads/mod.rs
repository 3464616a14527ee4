//! Comment threads: each comment of a standing flag, with the replies to it. A flag's own note is a thread too.

pub mod follow;
mod place;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use place::last_version;

use super::SessionRecords;
use crate::{
    model::{Assessment, Event, LineAnchor, Review, ReviewRequest, Verdict},
    store::journal::Journal,
};

/// The number of digits in a comment's id.
pub const ID_LENGTH: usize = 8;

#[derive(Clone, Serialize, Deserialize)]
pub struct Thread {
    pub id: String,
    pub author: String,
    pub at: Timestamp,
    pub text: String,
    /// Where its line is now, or what stands in its place. `None` for a flag's note.
    pub path: Option<String>,
    pub line: Option<usize>,
    /// Its line has changed or gone since, or has come back if it was a removed one.
    pub outdated: bool,
    /// The line as the reviewer saw it, if this machine has that version.
    pub code: Option<String>,
    /// The lines removed and added near it since then.
    pub change: Vec<String>,
    pub replies: Vec<Message>,
    pub resolved_by: Option<String>,
    pub written_on: Option<LineAnchor>,
}

/// A reply in a thread.
#[derive(Clone, Serialize, Deserialize)]
pub struct Message {
    pub comment: String,
    /// A person, or the name of an agent.
    pub author: String,
    /// The session that wrote it. `None` if a person did.
    pub session: Option<String>,
    pub at: Timestamp,
    pub text: String,
}

impl Thread {
    /// The threads that a flag began, with what people have said in them, on the lines that they were written on.
    pub fn of_flag(id: &str, flag: &Review, records: &SessionRecords) -> Vec<Self> {
        let note = Some(flag.general_note()).filter(|note| !note.is_empty()).map(|note| (&id[..ID_LENGTH], note, None));
        let comments = flag.comments.iter().map(|comment| (&*comment.id, &*comment.text, Some(&comment.anchor)));
        let thread = |(id, text, anchor): (&str, &str, Option<&LineAnchor>)| {
            let message = |(_, remark): (_, &Review)| {
                let (author, text) = (remark.reviewer.clone(), remark.note.clone()?);
                Some(Message { comment: id.to_owned(), author, session: None, at: remark.at, text })
            };
            Self {
                id: id.to_owned(),
                author: flag.reviewer.clone(),
                at: flag.at,
                text: text.to_owned(),
                path: anchor.map(|anchor| anchor.path.clone()),
                line: anchor.map(|anchor| anchor.line),
                outdated: false,
                code: None,
                change: Vec::new(),
                replies: records.remarks(id).filter_map(message).collect(),
                resolved_by: records.resolutions(id).next().map(|(_, remark)| remark.reviewer.clone()),
                written_on: anchor.cloned(),
            }
        };
        note.into_iter().chain(comments).map(thread).collect()
    }

    pub fn is_open(&self) -> bool {
        self.resolved_by.is_none()
    }

    pub fn is_on_removed_line(&self) -> bool {
        self.written_on.as_ref().is_some_and(|anchor| anchor.removed)
    }

    /// "src/cart.py:12 (outdated)". `None` for a flag's note.
    pub fn place(&self) -> Option<String> {
        let state = match (self.is_on_removed_line(), self.outdated) {
            (true, true) => " (removed line, now back)",
            (true, false) => " (removed line)",
            (false, true) => " (outdated)",
            (false, false) => "",
        };
        Some(format!("{}:{}{state}", self.path.as_ref()?, self.line?))
    }
}

impl Message {
    /// What a session has replied, to any comment.
    pub fn all_by(assessment: &Assessment) -> Vec<Self> {
        let replies = assessment.replies.iter().map(|reply| Self {
            comment: reply.comment.clone(),
            author: assessment.agent.clone(),
            session: Some(assessment.session.clone()),
            at: reply.at,
            text: reply.text.clone(),
        });
        replies.collect()
    }
}

/// Copies the agent's replies and its latest request from the journal. No rule reads them.
pub(super) fn add_agents_part(assessment: &mut Assessment, journal: &Journal) {
    assessment.replies.clear();
    for event in journal.events() {
        match event {
            Event::Replied(reply) => assessment.replies.push(reply.clone()),
            Event::ReviewRequested(request) => assessment.request = Some(request.clone()),
            _ => {}
        }
    }
}

impl SessionRecords {
    /// What people have done in a thread, with the ids of those reviews.
    pub fn remarks(&self, comment: &str) -> impl Iterator<Item = (&String, &Review)> {
        let is_in_it = move |review: &Review| review.remark.as_ref().is_some_and(|remark| remark.comment == comment);
        self.reviews.iter().filter(move |(_, review)| is_in_it(review))
    }

    /// The remarks that resolve a thread, unless it was opened again.
    pub fn resolutions(&self, comment: &str) -> impl Iterator<Item = (&String, &Review)> {
        let stands = move |id: &String| self.remarks(comment).all(|(_, other)| !other.supersedes.contains(id));
        self.remarks(comment).filter(move |(id, remark)| !remark.is_reply() && stands(id))
    }

    /// Whether a person has approved, flagged, closed or replied since a request. A withdrawn flag is no answer.
    pub fn answers(&self, request: &ReviewRequest) -> bool {
        let is_answer = |id: &String, review: &Review| match review.verdict {
            Verdict::Flag => self.flags().any(|(standing, _)| standing == id),
            Verdict::Approve => true,
            _ => review.is_reply() || review.closes.is_some() || self.own_approvals.contains(id),
        };
        self.reviews.iter().any(|(id, review)| !request.after.contains(id) && is_answer(id, review))
    }
}
