//! What some commits do to each file, followed through renames.

use std::collections::HashMap;

use super::Contents;
use crate::{
    layout::Syntax,
    model::{Change, Oid, Version, id_of},
    paths::file_name,
    repo::history::Commit,
};

/// How many of a commit's new files are compared with one that it deletes.
const MAX_RENAME_CANDIDATES: usize = 100;

/// One commit's change to a file, which may rename it.
#[derive(Clone, Copy)]
pub struct Edit<'a> {
    /// The index of the commit.
    pub commit: usize,
    /// Its name afterwards.
    pub path: &'a str,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

#[derive(Default)]
pub(super) struct Edits<'a> {
    /// In the order of the commits, like each list here.
    pub all: Vec<Edit<'a>>,
    by_path: HashMap<&'a str, Vec<Edit<'a>>>,
    /// The changes to files that stay, by their names without the folder.
    by_name: HashMap<&'a str, Vec<Edit<'a>>>,
    /// The files that each commit adds.
    added: HashMap<usize, Vec<Edit<'a>>>,
    /// The first added file with each commit and content.
    added_as: HashMap<(usize, Option<Oid>), Edit<'a>>,
    /// The merges that keep one side of a file, by its path. They add no lines, so no other list has them.
    sides_taken: HashMap<&'a str, Vec<Edit<'a>>>,
}

impl<'a> Edits<'a> {
    pub fn new(commits: &'a [Commit]) -> Self {
        let mut edits = Self::default();
        for (index, commit) in commits.iter().enumerate() {
            let edit_of = |change: &'a Change| Edit {
                commit: index,
                path: &change.path,
                before: change.before,
                after: change.after,
            };
            for edit in commit.sides_taken.iter().map(edit_of) {
                edits.sides_taken.entry(edit.path).or_default().push(edit);
            }
            for edit in commit.changes.iter().map(edit_of) {
                edits.all.push(edit);
                edits.by_path.entry(edit.path).or_default().push(edit);
                if edit.before.is_none() {
                    edits.added.entry(index).or_default().push(edit);
                    edits.added_as.entry((index, id_of(edit.after))).or_insert(edit);
                } else if edit.after.is_some() {
                    edits.by_name.entry(file_name(edit.path)).or_default().push(edit);
                }
            }
        }
        edits
    }

    /// What the commits do to a file. A rename comes as a deletion and then as a move.
    pub fn of(&self, path: &str, contents: &Contents) -> Vec<Edit<'a>> {
        let mut edits = self.by_path.get(path).cloned().unwrap_or_default();
        while let Some(moved) = edits.last().and_then(|last| self.renamed(last, contents)) {
            edits.push(moved);
            edits.extend(self.by_path[moved.path].iter().filter(|edit| edit.commit > moved.commit));
        }
        edits
    }

    /// The changes to files of the same name in other folders.
    pub fn of_namesakes(&self, path: &str) -> Vec<Edit<'a>> {
        self.by_name.get(file_name(path)).cloned().unwrap_or_default()
    }

    /// The merges that keep one side's version of a file which both sides changed.
    pub fn taking_a_side(&self, path: &str) -> Vec<Edit<'a>> {
        self.sides_taken.get(path).cloned().unwrap_or_default()
    }

    /// Whether no later commit changes the file of an edit.
    pub fn is_last(&self, edit: &Edit) -> bool {
        self.by_path[edit.path].last().is_some_and(|last| last.commit == edit.commit)
    }

    pub fn deletes(&self, commit: usize, path: &str) -> bool {
        self.by_path.get(path).into_iter().flatten().any(|edit| edit.commit == commit && edit.after.is_none())
    }

    /// If an edit deletes a file, the file that its commit adds with most of the same statements.
    fn renamed(&self, deleted: &Edit, contents: &Contents) -> Option<Edit<'a>> {
        let added = self.added.get(&deleted.commit).filter(|_| deleted.after.is_none())?;
        let same_name = |edit: &&Edit| file_name(edit.path) == file_name(deleted.path);
        let read = |version| contents.of(Syntax::of(deleted.path), version);
        let similar = |edit: &&Edit| read(deleted.before).is_like(&read(edit.after));
        let found = self.added_as.get(&(deleted.commit, id_of(deleted.before)));
        let found =
            found.or_else(|| added.iter().filter(same_name).chain(added).take(MAX_RENAME_CANDIDATES).find(similar))?;
        Some(Edit { before: deleted.before, ..*found })
    }
}
