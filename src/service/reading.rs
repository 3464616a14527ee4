//! What a reviewer reads of a session's card: its files, with what is new to them and what is not the agent's.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::{
    gate::link::{self, Contents},
    layout::Syntax,
    model::{Change, FileChange, Review, Verdict},
    review::{
        Card, Workspace,
        diff::{ChangedFile, Mark, MarkKind, Side},
    },
    team::commits,
};

pub struct Reading {
    pub files: Vec<ChangedFile>,
    /// They hold only what was done since an approval that has lapsed.
    pub only_new: bool,
    /// `gc` has deleted their snapshots, so they are read from commits.
    pub thinned: bool,
    /// What the agent has changed since the card's verdict, if anything.
    pub since: Option<Since>,
}

pub struct Since {
    /// "the flag" or "the approval".
    pub verdict: &'static str,
    /// Also those that it has put back as they were, and which are therefore not among the files.
    pub paths: Vec<String>,
}

/// A card's files. For a reopened card, only what was done since its approval, unless `all` is asked for.
pub fn reading(workspace: &Workspace, card: &Card, all: bool) -> Result<Reading> {
    let recorded_here = workspace.journal(&card.assessment.session)?.is_some();
    let start = card.lapsed().filter(|_| !all && recorded_here).map(|approval| approval.position);
    let own = workspace.changes(card, start)?;
    let thinned = workspace.is_collected(&card.assessment.session)
        && workspace.lacks_any(own.iter().flat_map(|change| [change.before, change.after]));
    let is_from_commits = !recorded_here || thinned;
    let changes = if is_from_commits { commits::fill_in(&workspace.repo, card, own)? } else { own };
    let mut files = workspace.outline(changes, &card.findings);
    crate::review::prove::mark_unnoticed(&mut files, &card.assessment.proofs.unnoticed);
    let recorded: BTreeMap<&str, &FileChange> = card.assessment.files.iter().map(|file| (&*file.path, file)).collect();
    let contents = Contents::new(&workspace.repo.objects);
    for file in &mut files {
        let Some(recorded) = recorded.get(&*file.change.path) else { continue };
        let tags = [(recorded.restored, "restored"), (recorded.unsure, "may be someone else's")];
        file.tags.extend(tags.into_iter().filter(|tag| tag.0).map(|tag| tag.1.to_owned()));
        if is_from_commits {
            mark_others_work(file, recorded, &contents);
        }
    }
    let verdict = card.verdict.as_ref().filter(|verdict| verdict.change != card.assessment.change);
    let since = match verdict.filter(|_| start.is_none()) {
        Some(verdict) if is_from_commits => Some(tag_since(card, verdict, &mut files)),
        Some(verdict) => Some(mark_since(workspace, card, verdict, &mut files)?),
        None => None,
    };
    Ok(Reading { files, only_new: start.is_some(), thinned, since })
}

fn in_words(verdict: &Review) -> &'static str {
    if verdict.verdict == Verdict::Flag { "the flag" } else { "the approval" }
}

/// A record tells which files changed after a verdict, but not which of their lines.
fn tag_since(card: &Card, verdict: &Review, files: &mut [ChangedFile]) -> Since {
    let is_later = |file: &&FileChange| file.segments.iter().any(|segment| segment.at > verdict.at);
    let paths: BTreeSet<&String> = card.assessment.files.iter().filter(is_later).map(|file| &file.path).collect();
    for file in files.iter_mut().filter(|file| paths.contains(&file.change.path)) {
        file.tags.push(format!("changed since {}", in_words(verdict)));
    }
    Since { verdict: in_words(verdict), paths: paths.into_iter().cloned().collect() }
}

fn mark_since(workspace: &Workspace, card: &Card, verdict: &Review, files: &mut [ChangedFile]) -> Result<Since> {
    let words = in_words(verdict);
    let later = workspace.outline(workspace.changes(card, Some(verdict.position))?, &[]);
    // Of several changes of a path, the last is the one that leads to the file as it stands.
    let last: BTreeMap<&str, &Change> = later.iter().map(|file| (&*file.change.path, &file.change)).collect();
    for file in files {
        if let Some(later) = last.get(&*file.change.path).filter(|later| later.after == file.change.after) {
            workspace.mark_changes_since(file, later.before, words);
        }
    }
    Ok(Since { verdict: words, paths: last.into_keys().map(str::to_owned).collect() })
}

/// A commit may hold a person's edits beside the agent's. Marks the lines of which the session's record knows nothing.
fn mark_others_work(file: &mut ChangedFile, recorded: &FileChange, contents: &Contents) {
    let Change { path, before, after } = &file.change;
    let is_own = |own: Change| own.after == *after && (own.before == *before || file.from.is_some());
    // A record of very many files has no fingerprints for some of them, and so cannot tell.
    if recorded.changes().any(is_own) || recorded.forms().all(|segment| segment.hunks.is_empty()) {
        return;
    }
    let written: BTreeSet<usize> =
        recorded.forms().flat_map(|segment| link::written_lines(path, segment, *after, contents)).flatten().collect();
    let old = contents.of(Syntax::Exact, *before);
    let hunks = || recorded.forms().flat_map(|segment| &segment.hunks);
    let runs = hunks().flat_map(|hunk| &hunk.old.pieces).flat_map(|piece| old.find(piece));
    let removed: BTreeSet<usize> = runs.flatten().map(|line| line.lines.start).collect();
    let label = "not as the agent left it";
    for difference @ (old, new) in &file.differences {
        if new.is_empty() && file.from.is_none() && removed.range(old.clone()).next().is_none() {
            file.marks.push(Mark::on(MarkKind::NotTheAgents, difference, label));
        }
        let lines: Vec<usize> = new.clone().filter(|line| !written.contains(line)).collect();
        let runs = lines.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len());
        file.marks.extend(runs.map(|lines| Mark::new(MarkKind::NotTheAgents, Side::New, lines, label)));
    }
    if file.marks.iter().any(|mark| mark.kind == MarkKind::NotTheAgents) {
        file.tags.push("also edited by someone else".to_owned());
    }
}
