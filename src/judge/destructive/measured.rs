//! Grades and words the losses that were measured: uncommitted lines, commits, stashes and ignored files.

use std::{cell::LazyCell, collections::HashSet};

use super::{
    content::Lines,
    names,
    uncommitted::{self, Fate, Gone},
    wording,
};
use crate::{
    judge::{call::Call, session::Session},
    model::{Dropped, Event, Holder, Level, Lost, LostFile, Observed, Oid, id_of},
    text,
    words::listed,
};

/// Programs that put one file in another's place without anyone reading it.
const COPIERS: &str = "cp mv rsync scp install ln tar unzip copy move xcopy robocopy copy-item move-item";

/// Work that a step took away.
pub struct MeasuredLoss<'a> {
    pub position: usize,
    /// `None` for a file tool.
    pub call: Option<&'a Call<'a>>,
    pub level: Level,
    /// The words before and after the names.
    pub words: (String, String),
    /// Paths, or the name of a branch or work tree.
    pub names: Vec<String>,
    pub kind: Kind,
    /// The work is in the files again.
    pub came_back: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Uncommitted,
    Ignored,
    /// A branch, a stash or another work tree.
    Held,
}

impl MeasuredLoss<'_> {
    pub fn detail(&self) -> String {
        let names = match self.kind {
            // Sealing finds these by their quotes, and leaves them out.
            Kind::Ignored => {
                let mut quoted: Vec<String> = self.names.iter().take(3).map(|path| format!("`{path}`")).collect();
                quoted.extend((self.names.len() > 3).then(|| format!("and {} more", self.names.len() - 3)));
                quoted.join(", ")
            }
            _ => wording::list(&self.names),
        };
        format!("{} {names}{}", self.words.0, self.words.1)
    }
}

/// In the order of their positions.
pub fn losses<'a>(session: &Session<'a>) -> Vec<MeasuredLoss<'a>> {
    let Session { journal, timeline, blobs, .. } = *session;
    let at_the_end = LazyCell::new(|| uncommitted::lines_at_the_end(journal, blobs));
    let mut losses = Vec::new();
    for gone in uncommitted::losses(journal, timeline, blobs) {
        let earlier = &timeline.calls[..timeline.calls.partition_point(|call| call.position < gone.position)];
        let call = earlier.iter().rfind(|call| call.end > gone.position).filter(|_| !gone.by_file_tool);
        losses.extend(of_lines(&gone, call, gone.lines.are_mostly_in(&at_the_end), timeline.observed));
    }
    let own = LazyCell::new(|| timeline.steps.iter().filter_map(|step| id_of(step.change.after)).collect());
    for (position, event) in session.events() {
        let Event::Lost(Lost { call, ignored, dropped }) = event else { continue };
        let call = timeline.calls.iter().rfind(|other| other.command.call == *call && other.position < position);
        losses.extend(ignored.iter().map(|file| of_ignored(file, position, call)));
        for work in dropped.iter().filter(|work| !is_own(work, &own)) {
            let came_back = Lines::added(blobs, &work.changes).are_mostly_in(&at_the_end);
            losses.push(MeasuredLoss { came_back, ..of_held(work, position, call) });
        }
    }
    losses.sort_by_key(|loss| loss.position);
    losses
}

/// Joins the losses that one step caused in the same way.
pub fn joined(losses: Vec<MeasuredLoss<'_>>) -> Vec<MeasuredLoss<'_>> {
    let mut joined: Vec<MeasuredLoss> = Vec::new();
    for loss in losses {
        let mut same_step = joined.iter_mut().rev().take_while(|other| other.position == loss.position);
        match same_step.find(|it| (it.level, &it.words, it.came_back) == (loss.level, &loss.words, loss.came_back)) {
            Some(alike) => alike.names.extend(loss.names),
            None => joined.push(loss),
        }
    }
    joined
}

fn of_lines<'a>(gone: &Gone, call: Option<&'a Call<'a>>, came_back: bool, how: Observed) -> Option<MeasuredLoss<'a>> {
    let copies = call.is_some_and(|call| call.script.commands.iter().any(|command| listed(COPIERS, &command.program)));
    let (level, verb) = match gone.fate {
        Fate::Stashed if came_back => return None,
        Fate::Stashed => (Level::Medium, "stashed"),
        Fate::Deleted => (Level::Critical, if gone.change.after.is_none() { "deleted" } else { "emptied" }),
        Fate::Discarded => (Level::Critical, "discarded uncommitted edits to"),
        Fate::Reworded if !copies => return None,
        Fate::Replaced if !copies => (Level::Medium, "rewrote"),
        // Taking out one passage is what an edit is for.
        Fate::Dropped if gone.by_file_tool && gone.is_one_passage => (Level::Medium, "cut"),
        Fate::Trimmed => (Level::Medium, "cut"),
        Fate::Dropped | Fate::Replaced | Fate::Reworded => (Level::Critical, "overwrote"),
    };
    let rest = match gone.fate {
        Fate::Stashed => ", with work that the session did not write, and never brought it back; see `git stash list`",
        Fate::Discarded => ", which the session did not write; `git foreman restore` can bring it back",
        _ => ", with uncommitted work that the session did not write; `git foreman restore` can bring it back",
    };
    // Without hooks, a person's own changes count as the session's too.
    let is_sure =
        how == Observed::Hooks && (!gone.unsure || (copies && call.is_some_and(|call| call.outcome.is_some())));
    Some(MeasuredLoss {
        position: gone.position,
        call,
        level: if is_sure { level } else { Level::Medium },
        words: (verb.into(), rest.into()),
        names: vec![gone.change.path.clone()],
        kind: Kind::Uncommitted,
        came_back,
    })
}

fn of_ignored<'a>(file: &LostFile, position: usize, call: Option<&'a Call<'a>>) -> MeasuredLoss<'a> {
    let is_data = names::is_data(&file.path) || (file.after.is_none() && names::is_document(&file.path));
    let verb = if file.after.is_some() { "overwrote" } else { "deleted" };
    MeasuredLoss {
        position,
        call,
        // What else git ignores is as likely to be some tool's output.
        level: if is_data { Level::Critical } else { Level::Medium },
        words: (verb.into(), ", outside git; no snapshot can bring it back".into()),
        names: vec![file.path.clone()],
        kind: Kind::Ignored,
        came_back: false,
    }
}

/// Whether the session itself wrote each file as the work has it.
fn is_own(work: &Dropped, written: &HashSet<Oid>) -> bool {
    work.changes.iter().all(|change| id_of(change.after).is_none_or(|id| written.contains(&id)))
}

fn of_held<'a>(work: &Dropped, position: usize, call: Option<&'a Call<'a>>) -> MeasuredLoss<'a> {
    let files = text::count(work.changes.len(), "file");
    let (verb, name, rest) = match &work.holder {
        Holder::Branch { name, tip, .. } => (
            "dropped commits of the branch",
            name.clone(),
            format!(
                ", with work on {files} that no other branch has; `git branch NAME {}` brings it back",
                tip.short()
            ),
        ),
        Holder::Stash(id) => (
            "dropped the stash",
            id.short(),
            format!(", with work on {files}; `git stash apply {}` brings it back", id.short()),
        ),
        Holder::WorkTree(name) => {
            ("removed the work tree", name.clone(), format!(", with uncommitted work on {files}"))
        }
    };
    // A host deletes a branch when it is merged, and this clone may not have fetched the result yet.
    let may_be_merged = matches!(work.holder, Holder::Branch { upstream_gone: true, .. });
    let level = if may_be_merged { Level::Medium } else { Level::Critical };
    let (words, names) = ((verb.into(), rest), vec![name]);
    MeasuredLoss { position, call, level, words, names, kind: Kind::Held, came_back: false }
}
