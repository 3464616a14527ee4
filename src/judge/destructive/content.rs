//! The lines of files as sets, to tell whether work still exists, wherever it now lies and however it is laid out.

use std::collections::HashSet;

use crate::{
    judge::Blobs,
    lines,
    model::{Change, FileKind, Version},
    text,
};

/// Lines that have a word in them, each as its words and signs with one blank between them.
#[derive(Clone, Default)]
pub struct Lines(HashSet<String>);

impl Lines {
    /// A file that is binary, or was too large to keep, counts as one line.
    pub fn of(blobs: &dyn Blobs, version: Option<Version>) -> Self {
        let Some(Version { id, .. }) = version.filter(|version| version.kind != FileKind::Submodule) else {
            return Self::default();
        };
        match blobs.read(id).filter(|content| !lines::is_binary(content)) {
            Some(content) => Self(text::decode(&content).lines().filter_map(normalised).collect()),
            None => Self(HashSet::from([id.to_string()])),
        }
    }

    pub fn added(blobs: &dyn Blobs, changes: &[Change]) -> Self {
        let added = |change: &Change| Self::of(blobs, change.after).without(&Self::of(blobs, change.before)).0;
        Self(changes.iter().flat_map(added).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(self.0.difference(&other.0).cloned().collect())
    }

    pub fn shared_with(&self, other: &Self) -> Self {
        Self(self.0.intersection(&other.0).cloned().collect())
    }

    /// Whether `other` has at least half of these lines.
    pub fn are_mostly_in(&self, other: &Self) -> bool {
        2 * self.0.intersection(&other.0).count() >= self.len()
    }

    /// Whether `other` has at least half of their words, as after a renaming or a formatter's run.
    pub fn are_reworded_in(&self, other: &Self) -> bool {
        self.words().are_mostly_in(&other.words())
    }

    pub fn has_conflict_marker(&self) -> bool {
        self.0.iter().any(|line| line.starts_with("< < < < < < <"))
    }

    fn words(&self) -> Self {
        let words = self.0.iter().flat_map(|line| line.split(' ')).filter(|word| word.starts_with(is_in_word));
        Self(words.map(str::to_owned).collect())
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Leaves out what formatters change: blanks, quotes, commas and semicolons.
fn normalised(line: &str) -> Option<String> {
    let (mut plain, mut in_word) = (String::new(), false);
    for c in line.chars() {
        let continues = std::mem::replace(&mut in_word, is_in_word(c)) && in_word;
        if !c.is_whitespace() && !"'\",;".contains(c) {
            plain.extend((!continues && !plain.is_empty()).then_some(' '));
            plain.push(c);
        }
    }
    plain.contains(is_in_word).then_some(plain)
}
