//! Undoing what was done from a page. The page keeps the order, and this keeps what each action needs to be taken back.

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Deserialize;

use super::{
    Inbox, lock,
    reply::{Done, Routes, Shown, action, explain},
    restore::files_left,
};
use crate::{review::restore, service::Reviewed, store::records::Record, text};

pub fn routes() -> Routes {
    Routes::new().route("/undo", action(undo))
}

pub enum Undo {
    /// By repository.
    Reviews(Vec<(String, Vec<Record>)>),
    Restore(Restore),
}

/// One restore of a session.
#[derive(Deserialize)]
pub struct Restore {
    pub repo: String,
    pub session: String,
    pub at: Timestamp,
}

impl Inbox {
    pub(super) fn undoable(&self, message: impl Into<String>, undo: Undo) -> Done {
        let mut undoable = lock(&self.undoable);
        undoable.push(Some(undo));
        Done { undo: Some(undoable.len() - 1), ..Done::saying(message) }
    }

    pub(super) fn reviewed(&self, message: &str, repo: String, reviewed: Reviewed) -> Done {
        self.undoable(message, Undo::Reviews(vec![(repo, reviewed.records)])).delivered(reviewed.delivery)
    }
}

#[derive(Deserialize)]
struct Undoing {
    undo: usize,
}

/// After an error the action can still be undone. One that never can gets a warning, and is done with.
fn undo(inbox: &Inbox, Undoing { undo }: Undoing) -> Result<Done> {
    let what = lock(&inbox.undoable).get_mut(undo).and_then(Option::take).context("there is nothing to undo")?;
    let done = match &what {
        Undo::Reviews(made) => undo_reviews(inbox, made),
        Undo::Restore(restore) => undo_restore(inbox, restore),
    };
    done.inspect_err(|_| lock(&inbox.undoable)[undo] = Some(what))
}

fn undo_reviews(inbox: &Inbox, made: &[(String, Vec<Record>)]) -> Result<Done> {
    let (mut cards, mut replaced, mut deliveries, mut failures) = (Vec::new(), 0, Vec::new(), Vec::new());
    let mut told = None;
    for (repo, records) in made {
        match inbox.act(repo, |service| service.undo(records)) {
            Ok(undone) => {
                deliveries.extend(undone.reviewed.delivery.filter(|_| !undone.reviewed.cards.is_empty()));
                cards.extend(undone.reviewed.cards);
                replaced += undone.replaced;
                told = told.or(undone.was_told.then(|| "But the agent has already read your note.".to_owned()));
            }
            Err(error) => failures.push((records.len(), error)),
        }
    }
    if failures.len() == made.len() {
        return Err(failures.pop().context("there is nothing to undo")?.1);
    }
    let done = Done::saying(match cards.as_slice() {
        [] => "Nothing was undone.".to_owned(),
        [card] => {
            let session = text::clip(&card.assessment.session, 40).shown();
            format!("Undone. Session {session} is {}, and {}.", card.level, card.standing())
        }
        cards => format!("Undone, for {}.", text::count(cards.len(), "session")),
    });
    let replaced =
        (replaced > 0).then(|| format!("A later review has replaced yours on {}.", text::count(replaced, "session")));
    let failures = failures.iter().map(|(count, error)| format!("{count} could not be undone: {}.", explain(error)));
    Ok(done.warning_of(told.into_iter().chain(replaced).chain(failures)).delivered(deliveries))
}

/// Restores are taken back latest first, and the terminal can make and take back others meanwhile.
pub fn undo_restore(inbox: &Inbox, Restore { repo, session, at }: &Restore) -> Result<Done> {
    inbox.act(repo, |service| {
        let why_not = match restore::latest(&service.workspace.repo.location, session)?.map(|latest| latest.at) {
            Some(latest) if latest == *at => {
                let plan = service.undo_restore(session)?;
                let done = match plan.files.len() {
                    0 => Done::saying("No file was changed."),
                    files => Done::saying(format!("Undone, for {} in the work tree.", text::count(files, "file"))),
                };
                return Ok(done.warning_of(files_left(&plan.left)));
            }
            Some(latest) if latest > *at => "The session was restored again since, and its card can undo that first.",
            _ => "That restore has already been taken back.",
        };
        Ok(Done::saying("Nothing was undone.").warning_of([why_not.to_owned()]))
    })
}
