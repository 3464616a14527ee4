//! Restoring from the page: the list of what would be written, and then the restore.

use anyhow::Result;
use askama::Template;
use serde::Deserialize;

use super::{
    Inbox,
    reply::{Done, Routes, Shown, action, html},
    undo::{self, Undo},
    verdicts::ShownCard,
};
use crate::{
    review::restore::{self, Left, Plan, Selection, WhyLeft},
    service::CardState,
    text,
};

pub fn routes() -> Routes {
    Routes::new()
        .route("/restore", html(preview).merge(action(restore)))
        .route("/unrestore", action(|inbox, restore: undo::Restore| undo::undo_restore(inbox, &restore)))
}

#[derive(Deserialize)]
struct Params {
    repo: String,
    session: String,
    /// The digest of the change that the page shows.
    change: String,
    from_turn: Option<usize>,
}

#[derive(Template)]
#[template(path = "inbox/restore.html")]
struct Preview {
    plan: Plan,
    from_turn: Option<usize>,
    root: String,
    other_branch: Option<String>,
}

fn preview(inbox: &Inbox, Params { repo, session, change, from_turn }: Params) -> Result<String> {
    let service = inbox.repository(&repo)?.service()?.where_worked(&session)?;
    let card = service.workspace.card(&session)?;
    let mut shown = CardState::from(&card);
    shown.change = change;
    let preview = Preview {
        plan: service.plan_restore(&shown, &Selection { paths: &[], from_turn })?,
        from_turn,
        root: service.workspace.repo.location.root.display().to_string(),
        other_branch: restore::other_branch(&service.workspace, &card),
    };
    Ok(preview.render()?)
}

#[derive(Deserialize)]
struct Restoring {
    seen: ShownCard,
    #[serde(default)]
    paths: Vec<String>,
    from_turn: Option<usize>,
}

fn restore(
    inbox: &Inbox,
    Restoring { seen: ShownCard { repo, state, .. }, paths, from_turn }: Restoring,
) -> Result<Done> {
    inbox.act(&repo, |service| {
        let (service, session) = (service.where_worked(&state.session)?, state.session.clone());
        let other_branch = restore::other_branch(&service.workspace, &service.workspace.card(&session)?);
        let plan = service.restore(&state, &Selection { paths: &paths, from_turn })?;
        let done = match restore::latest(&service.workspace.repo.location, &session)? {
            Some(backup) if !plan.files.is_empty() => {
                let message = format!("Restored {} in the work tree.", text::count(plan.files.len(), "file"));
                let undo = Undo::Restore(undo::Restore { repo: repo.clone(), session, at: backup.at });
                inbox.undoable(message, undo).warning_of(other_branch.map(|why| format!("Note: {why}.").shown()))
            }
            _ if plan.left.is_empty() => Done::saying("Nothing to restore: the work tree holds none of those edits."),
            _ => Done::saying("No file was changed."),
        };
        let overwrote = plan.files.iter().any(|file| file.overwrote);
        let overwrote = overwrote.then(|| "That overwrote later edits to the same lines.".to_owned());
        Ok(done.warning_of(overwrote.into_iter().chain(files_left(&plan.left))))
    })
}

/// A sentence on the files that need the user's attention, if any do.
pub fn files_left(left: &[Left]) -> Option<String> {
    let left: Vec<String> = left.iter().map(ToString::to_string).collect();
    (!left.is_empty()).then(|| format!("{}.", text::some_of(&left)).shown())
}
