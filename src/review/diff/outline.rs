//! A change as a list of files to read: renames joined, moves marked, noise folded and the riskiest first.

use std::{cmp::Reverse, collections::HashMap};

use serde::Serialize;

use super::{
    Fold, Mark, MarkKind, Side, fold,
    moved::{Move, Moves},
};
use crate::{
    judge::renames,
    lines::{self, Difference},
    model::{Change, Finding},
    paths,
    review::Workspace,
    sensitive_paths,
};

#[derive(Serialize)]
pub struct ChangedFile {
    /// For a renamed file, from its version under the old name.
    #[serde(flatten)]
    pub change: Change,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    pub added: usize,
    pub removed: usize,
    /// Why it need not be read line by line. A file with a finding is never folded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fold: Option<Fold>,
    /// Why it has no lines, if its contents differ.
    pub opaque: Option<&'static str>,
    /// A few words each about the whole file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(skip)]
    pub differences: Vec<Difference>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub marks: Vec<Mark>,
}

impl Workspace {
    /// The files of a change, each with those of the `findings` that are about it.
    pub fn outline(&self, changes: Vec<Change>, findings: &[Finding]) -> Vec<ChangedFile> {
        let (mut files, mut moves) = (Vec::new(), Moves::default());
        for (change, from) in self.with_renames_joined(changes) {
            let contents = self.contents(&change);
            let opaque = contents.as_ref().err().copied();
            let (old, new) = contents.unwrap_or_default();
            let differences = lines::differences(&lines::split(&old), &lines::split(&new));
            let is_about_it = |finding: &&Finding| {
                finding.path.as_ref().is_some_and(|path| *path == change.path || Some(path) == from.as_ref())
            };
            let findings: Vec<Finding> = findings.iter().filter(is_about_it).cloned().collect();
            // A file is not made one to pass over by giving it such a name.
            let fold_at = |path: &str| Fold::of(path, change.before.map(|_| &old[..]), &new, &differences);
            let fold = fold_at(&change.path).filter(|_| from.as_deref().is_none_or(|from| fold_at(from).is_some()));
            let mut marks = Vec::new();
            if fold.is_none() {
                moves.add_file(files.len(), &old, &new, &differences);
                let formatting = fold::formatting(&change.path, &old, &new, &differences);
                let formatting = formatting.iter().filter(|(old, new)| !old.is_empty() && !new.is_empty());
                marks.extend(formatting.map(|lines| Mark::on(MarkKind::Formatting, lines, Fold::Formatting.words())));
            }
            let ((added, removed), fold) = (lines::size(&differences), fold.filter(|_| findings.is_empty()));
            let tags = Vec::new();
            files.push(ChangedFile { change, from, added, removed, fold, opaque, tags, differences, findings, marks });
        }
        moves.find().into_iter().for_each(|found| mark_move(&mut files, found));
        files
    }

    /// Each change, with the old path if it stands for a deletion and a creation.
    fn with_renames_joined(&self, changes: Vec<Change>) -> Vec<(Change, Option<String>)> {
        let pairs = renames::pair(&changes, &self.repo.objects);
        let mut joined: Vec<_> = changes.into_iter().map(|change| Some((change, None))).collect();
        for (deleted, created) in pairs {
            if let (Some((old, _)), Some((new, from))) = (joined[deleted].take(), &mut joined[created]) {
                (new.before, *from) = (old.before, Some(old.path));
            }
        }
        joined.into_iter().flatten().collect()
    }
}

fn mark_move(files: &mut [ChangedFile], Move { from, to, is_reindented }: Move) {
    let how = if is_reindented { ", re-indented" } else { "" };
    for (side, way, here, there) in [(Side::Old, "to", &from, &to), (Side::New, "from", &to, &from)] {
        let other = &files[there.0];
        let path = other.from.as_ref().filter(|_| side == Side::New).unwrap_or(&other.change.path);
        let file = if here.0 == there.0 { "line ".to_owned() } else { format!("{path}:") };
        let label = format!("moved {way} {file}{}{how}", there.1.start + 1);
        files[here.0].marks.push(Mark::new(MarkKind::Moved, side, here.1.clone(), label));
    }
}

impl ChangedFile {
    /// How many lines on one side have a kind of mark.
    pub fn marked(&self, kind: MarkKind, side: Side) -> usize {
        self.marks.iter().filter(|mark| (mark.kind, mark.side) == (kind, side)).map(|mark| mark.lines.len()).sum()
    }

    /// Greater for a file that needs a reviewer more.
    fn risk(&self) -> impl Ord + Copy + use<> {
        let path = &self.change.path;
        let has = |kind| self.marks.iter().any(|mark| mark.kind == kind);
        let moved = self.marked(MarkKind::Moved, Side::Old) + self.marked(MarkKind::Moved, Side::New);
        let written = (self.added + self.removed).saturating_sub(moved);
        let is_worth_reading = self.fold.is_none() && (written > 0 || self.opaque.is_some());
        (
            self.findings.iter().map(|finding| finding.severity).max(),
            (has(MarkKind::Since), is_worth_reading, self.fold.is_none(), has(MarkKind::Unnoticed)),
            (sensitive_paths::sensitive(path).is_some(), paths::is_code(path), !paths::is_test(path)),
            written,
        )
    }
}

/// Sorts the files. Several changes of one path stay together, in their order.
pub fn riskiest_first(files: &mut [ChangedFile]) {
    let mut risks = HashMap::new();
    for file in files.iter() {
        let risk = file.risk();
        risks.entry(file.change.path.clone()).and_modify(|known| *known = risk.max(*known)).or_insert(risk);
    }
    files.sort_by_cached_key(|file| (Reverse(risks[&file.change.path]), file.change.path.clone()));
}
