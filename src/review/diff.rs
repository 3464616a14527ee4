//! A session's change as unified diffs, with secrets masked.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;
use similar::{DiffOp, udiff::UnifiedHunkHeader};

use super::{Card, Workspace};
use crate::{
    judge::timeline::Timeline,
    lines,
    model::{Change, FileKind, Version, id_of},
    secrets, text,
};

pub const CONTEXT: usize = 3;

#[derive(Serialize)]
pub struct FileDiff {
    #[serde(flatten)]
    pub change: Change,
    /// Why there are no hunks, if the contents differ.
    pub opaque: Option<&'static str>,
    pub hunks: Vec<DiffHunk>,
}

#[derive(Serialize)]
pub struct DiffHunk {
    pub header: String,
    /// Each starts with a space, `+`, `-` or `\`.
    pub lines: Vec<String>,
}

impl Workspace {
    /// The session's change, or only what it has done since a journal position.
    pub fn changes(&self, card: &Card, since: Option<usize>) -> Result<Vec<Change>> {
        let journal = since.map(|_| self.journal(&card.assessment.session)).transpose()?.flatten();
        let (Some(since), Some(journal)) = (since, journal) else {
            let segments = card
                .assessment
                .files
                .iter()
                .flat_map(|file| file.forms().take(file.segments.len().max(1)).map(move |segment| (file, segment)));
            return Ok(segments
                .map(|(file, segment)| Change { path: file.path.clone(), before: segment.before, after: segment.after })
                .collect());
        };
        let mut by_path: BTreeMap<String, Vec<Change>> = BTreeMap::new();
        for step in Timeline::new(&journal, &self.repo.objects).steps.into_iter().filter(|step| step.position > since) {
            let changes = by_path.entry(step.change.path.clone()).or_default();
            match changes.last_mut() {
                Some(last) if id_of(last.after) == id_of(step.change.before) => last.after = step.change.after,
                _ => changes.push(step.change),
            }
        }
        Ok(by_path.into_values().flatten().filter(|change| change.before != change.after).collect())
    }

    pub fn diff(&self, change: Change) -> FileDiff {
        match self.compare(&change) {
            Ok(comparison) => FileDiff { change, opaque: None, hunks: comparison.hunks() },
            Err(why) => FileDiff { change, opaque: Some(why), hunks: Vec::new() },
        }
    }

    /// An error says why the contents cannot be shown.
    pub fn compare(&self, change: &Change) -> Result<Comparison, &'static str> {
        let read = |version: Option<Version>| match version {
            None => Ok(Vec::new()),
            Some(Version { id, kind: FileKind::Submodule }) => Ok(format!("Subproject commit {id}\n").into_bytes()),
            Some(Version { id, .. }) => match self.repo.objects.blob(id) {
                Some(content) if lines::is_binary(&content) => Err("binary file"),
                Some(content) => Ok(content),
                None if self.repo.objects.is_lost(id) => Err("its contents are not on this machine"),
                None => Err("too large to show"),
            },
        };
        Ok(Comparison::new(&read(change.before)?, &read(change.after)?))
    }
}

/// Two versions of a file as lines with their endings, and how they differ.
pub struct Comparison {
    pub old: Vec<String>,
    pub new: Vec<String>,
    pub ops: Vec<DiffOp>,
}

impl Comparison {
    /// The true contents are compared and the masked ones shown, so that a changed secret still shows as a change.
    pub fn new(old: &[u8], new: &[u8]) -> Self {
        let shown = |content: &[u8], length: usize| {
            let mut shown: Vec<String> = lines::split(&secrets::mask_bytes(content))
                .into_iter()
                .map(|line| String::from_utf8_lossy(line).into_owned())
                .collect();
            shown.resize(length, String::new());
            shown
        };
        let (old_lines, new_lines) = (lines::split(old), lines::split(new));
        let ops = similar::capture_diff_slices(lines::ALGORITHM, &old_lines, &new_lines);
        Self { old: shown(old, old_lines.len()), new: shown(new, new_lines.len()), ops }
    }

    pub fn hunks(&self) -> Vec<DiffHunk> {
        let hunk = |ops: Vec<DiffOp>| {
            let mut lines = Vec::new();
            for change in ops.iter().flat_map(|op| op.iter_changes(&self.old, &self.new)) {
                let line = change.value();
                lines.push(format!("{}{}", change.tag(), text::printable(line.trim_end_matches(['\r', '\n']))));
                lines.extend((!line.ends_with('\n')).then(|| "\\ No newline at end of file".to_owned()));
            }
            DiffHunk { header: UnifiedHunkHeader::new(&ops).to_string(), lines }
        };
        similar::group_diff_ops(self.ops.clone(), CONTEXT).into_iter().filter(|ops| !ops.is_empty()).map(hunk).collect()
    }
}
