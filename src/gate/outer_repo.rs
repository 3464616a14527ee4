//! A repository that has this one inside it, such as a superproject. Its sessions record the work done here too.

use std::path::PathBuf;

use anyhow::Result;

use super::range::Range;
use crate::{
    model::FileChange,
    repo::{Location, Repo},
    review::{Card, Workspace, index::Index},
    store::journal,
    text,
};

pub struct OuterRepo {
    workspace: Workspace,
    index: Index,
    /// Where the inner repository lies in this one.
    folder: String,
}

impl OuterRepo {
    /// The repositories around `inner` that record sessions.
    pub fn all(inner: &Location) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for outer in inner.enclosing().filter(|outer| journal::dir(outer).is_dir()) {
            let (folder, workspace) = (outer.relative(&inner.root).unwrap_or_default(), Workspace::open(outer)?);
            if !workspace.repo.is_folder_ignored(&folder)? {
                all.push(Self { index: Index::update(&workspace)?, workspace, folder });
            }
        }
        Ok(all)
    }

    /// This repository's work tree, if it recorded the session.
    pub fn root_for(&self, session: &str) -> Option<PathBuf> {
        self.index.rows().any(|row| row.session == session).then(|| self.workspace.repo.location.root.clone())
    }

    /// The cards of the sessions that worked in `inner`, as if it had recorded them on the range's branch.
    pub fn cards(&self, inner: &Repo, range: &Range) -> Result<Vec<Card>> {
        let is_inside = |path: &String| text::path_below(path, &self.folder).is_some();
        let rows = self.index.rows().filter(|row| row.trusted && row.paths.iter().any(is_inside));
        rows.map(|row| Ok(self.seen_from(inner, range, self.index.card(&self.workspace, row)?))).collect()
    }

    /// Keeps only a card's files inside `inner`, with paths relative to it.
    fn seen_from(&self, inner: &Repo, range: &Range, mut card: Card) -> Card {
        let mut files = Vec::new();
        for file in std::mem::take(&mut card.assessment.files) {
            let Some(path) = text::path_below(&file.path, &self.folder) else { continue };
            if let Some(approval) = &mut card.verdict {
                let hunks = file.segments.iter().flat_map(|segment| &segment.hunks);
                let unguarded = hunks.filter(|hunk| approval.altered.contains(&hunk.key(&file.path)));
                let unguarded: Vec<String> = unguarded.map(|hunk| hunk.key(&path)).collect();
                approval.altered.extend(unguarded);
            }
            files.push(FileChange { nested: inner.holder_of(&path).is_some(), path, ..file });
        }
        for finding in &mut card.assessment.findings {
            finding.path = finding.path.take().and_then(|path| text::path_below(&path, &self.folder));
        }
        (card.assessment.files, card.assessment.branches, card.assessment.head) = (files, range.branches.clone(), None);
        card
    }
}
