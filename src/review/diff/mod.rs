//! A change as people read it: its files in outline, and their unified diffs with secrets masked.

mod fold;
mod mark;
mod moved;
mod outline;

use std::collections::BTreeMap;

use anyhow::Result;
pub use fold::{Fold, is_minified};
pub use mark::{Mark, MarkKind, Side};
pub use outline::{ChangedFile, riskiest_first};
use serde::Serialize;
use similar::{DiffOp, udiff::UnifiedHunkHeader};

use super::{Card, Workspace};
use crate::{
    judge::timeline::{Step, Timeline},
    lines::{self, Difference},
    model::{Change, FileChange, FileKind, Version, id_of},
    secrets, text,
};

pub const CONTEXT: usize = 3;

#[derive(Serialize)]
pub struct FileDiff {
    #[serde(flatten)]
    pub file: ChangedFile,
    pub hunks: Vec<DiffHunk>,
}

#[derive(Serialize)]
pub struct DiffHunk {
    pub header: String,
    /// Each starts with a space, `+`, `-` or `\`.
    pub lines: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<Mark>,
    /// The old and new lines that it shows.
    #[serde(skip)]
    pub span: Difference,
}

/// What some steps come to: one change for each unbroken run of edits to a file.
pub fn net_changes<'a>(steps: impl IntoIterator<Item = &'a Step<'a>>) -> Vec<Change> {
    let mut by_path: BTreeMap<&str, Vec<Change>> = BTreeMap::new();
    for step in steps {
        let changes = by_path.entry(&step.change.path).or_default();
        match changes.last_mut() {
            Some(last) if id_of(last.after) == id_of(step.change.before) => last.after = step.change.after,
            _ => changes.push(step.change.clone()),
        }
    }
    by_path.into_values().flatten().filter(|change| change.before != change.after).collect()
}

impl Workspace {
    /// The session's change, or only what it has done since a journal position.
    pub fn changes(&self, card: &Card, since: Option<usize>) -> Result<Vec<Change>> {
        let journal = since.map(|_| self.journal(&card.assessment.session)).transpose()?.flatten();
        let (Some(since), Some(journal)) = (since, journal) else {
            return Ok(card.assessment.files.iter().flat_map(FileChange::changes).collect());
        };
        Ok(net_changes(Timeline::new(&journal, &self.repo.objects).steps.iter().filter(|step| step.position > since)))
    }

    /// A file's hunks, each with the marks on its lines.
    pub fn diff(&self, file: ChangedFile) -> FileDiff {
        let contents = self.contents(&file.change);
        let mut hunks = contents.map(|(old, new)| Comparison::new(&old, &new).hunks()).unwrap_or_default();
        for hunk in &mut hunks {
            hunk.marks = file.marks.iter().filter(|mark| mark.touches(&hunk.span)).cloned().collect();
        }
        FileDiff { file, hunks }
    }

    /// An error says why the contents cannot be shown.
    pub fn compare(&self, change: &Change) -> Result<Comparison, &'static str> {
        let (old, new) = self.contents(change)?;
        let comparison = Comparison::new(&old, &new);
        let differences = lines::differences(&lines::split(&old), &lines::split(&new));
        Ok(Comparison { formatting: fold::formatting(&change.path, &old, &new, &differences), ..comparison })
    }

    /// Marks the lines of a file that differ from an `earlier` version of it, which was the last as of `when`.
    pub fn mark_changes_since(&self, file: &mut ChangedFile, earlier: Option<Version>, when: &str) {
        file.tags.push(format!("changed since {when}"));
        let Ok((old, new)) = self.contents(&Change { before: earlier, ..file.change.clone() }) else { return };
        let new = lines::split(&new);
        let Some(last) = new.len().checked_sub(1) else { return };
        for (_, lines) in lines::differences(&lines::split(&old), &new) {
            let (lines, what) = match lines.is_empty() {
                true => (lines.start.min(last)..lines.start.min(last) + 1, "lines were taken out here"),
                false => (lines, "changed"),
            };
            file.marks.push(Mark::new(MarkKind::Since, Side::New, lines, format!("{what} since {when}")));
        }
    }

    /// The text before and after.
    fn contents(&self, change: &Change) -> Result<(Vec<u8>, Vec<u8>), &'static str> {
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
        Ok((read(change.before)?, read(change.after)?))
    }
}

/// Two versions of a file as lines with their endings, and how they differ.
pub struct Comparison {
    pub old: Vec<String>,
    pub new: Vec<String>,
    pub ops: Vec<DiffOp>,
    /// The differences that change only layout.
    pub formatting: Vec<Difference>,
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
        Self { old: shown(old, old_lines.len()), new: shown(new, new_lines.len()), ops, formatting: Vec::new() }
    }

    pub fn hunks(&self) -> Vec<DiffHunk> {
        let hunk = |ops: Vec<DiffOp>| {
            let mut lines = Vec::new();
            for change in ops.iter().flat_map(|op| op.iter_changes(&self.old, &self.new)) {
                let line = change.value();
                lines.push(format!("{}{}", change.tag(), text::printable(line.trim_end_matches(['\r', '\n']))));
                lines.extend((!line.ends_with('\n')).then(|| "\\ No newline at end of file".to_owned()));
            }
            let (first, last) = (ops[0], ops[ops.len() - 1]);
            let span = (first.old_range().start..last.old_range().end, first.new_range().start..last.new_range().end);
            DiffHunk { header: UnifiedHunkHeader::new(&ops).to_string(), lines, marks: Vec::new(), span }
        };
        similar::group_diff_ops(self.ops.clone(), CONTEXT).into_iter().filter(|ops| !ops.is_empty()).map(hunk).collect()
    }
}
