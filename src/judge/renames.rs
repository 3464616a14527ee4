//! Telling which created files are deleted ones under another name.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use gix::bstr::ByteSlice;

use super::Blobs;
use crate::{
    lines,
    model::{Change, FileChange, Oid, Version},
    paths,
};

/// A line that more deleted files than this share says nothing about which of them a file came from.
const COMMON: usize = 8;
/// How many deleted files are compared in full with each created one.
const CANDIDATES: usize = 3;

/// A file that was deleted or created, and its index among the changes.
#[derive(Clone, Copy)]
struct End<'a> {
    index: usize,
    name: &'a str,
    version: Version,
}

/// The indexes of each deletion and the creation that continues it. At least half of the text has to be the same.
pub fn pair(changes: &[Change], blobs: &dyn Blobs) -> Vec<(usize, usize)> {
    let mut times: HashMap<&str, usize> = HashMap::new();
    changes.iter().for_each(|change| *times.entry(&change.path).or_default() += 1);
    let (mut deleted, mut created) = (Vec::new(), Vec::new());
    for (index, change) in changes.iter().enumerate() {
        let end = |version| End { index, name: paths::file_name(&change.path), version };
        match (change.before, change.after) {
            // A path with other changes stays on the card, so it cannot be said to have become another.
            (Some(old), None) if times[&*change.path] == 1 => deleted.push(end(old)),
            (None, Some(new)) => created.push(end(new)),
            _ => {}
        }
    }
    let mut pairs = Pairs::default();
    pairs.add_equal(&deleted, &created, |end| Some((end.version.id, end.name)));
    // All empty files are alike, so only a name can pair them.
    pairs.add_equal(&deleted, &created, |end| (!end.version.id.0.is_empty_blob()).then_some((end.version.id, "")));
    [&mut deleted, &mut created].into_iter().for_each(|ends| ends.retain(|end| !pairs.taken.contains(&end.index)));
    if !deleted.is_empty() && !created.is_empty() {
        pairs.add_alike(&deleted, &created, blobs);
    }
    pairs.found
}

/// Names the origin of each renamed file, and counts only the lines that changed on the way.
pub(super) fn note(files: &mut [FileChange], blobs: &dyn Blobs) {
    let (owners, changes): (Vec<usize>, Vec<Change>) =
        files.iter().enumerate().flat_map(|(owner, file)| file.changes().map(move |change| (owner, change))).unzip();
    for (deleted, created) in pair(&changes, blobs) {
        let read = |version: Option<Version>| version.and_then(|version| blobs.read(version.id)).unwrap_or_default();
        let (old, new) = (read(changes[deleted].before), read(changes[created].after));
        let (old, new) = (lines::split(&old), lines::split(&new));
        let (added, removed) = lines::size(&lines::differences(&old, &new));
        files[owners[deleted]].removed = 0;
        let file = &mut files[owners[created]];
        (file.added, file.removed) = (file.added.saturating_sub(new.len()) + added, file.removed + removed);
        file.from = Some(changes[deleted].path.clone());
    }
}

#[derive(Default)]
struct Pairs {
    found: Vec<(usize, usize)>,
    taken: HashSet<usize>,
}

impl Pairs {
    fn add(&mut self, deleted: usize, created: usize) {
        if !self.taken.contains(&deleted) && !self.taken.contains(&created) {
            self.taken.extend([deleted, created]);
            self.found.push((deleted, created));
        }
    }

    fn add_equal<'a>(&mut self, deleted: &[End<'a>], created: &[End<'a>], key: fn(&End<'a>) -> Option<(Oid, &'a str)>) {
        let mut by_key: HashMap<_, Vec<usize>> = HashMap::new();
        for end in deleted.iter().rev().filter(|end| !self.taken.contains(&end.index)) {
            by_key.entry(key(end)).or_default().push(end.index);
        }
        by_key.remove(&None);
        for end in created {
            if !self.taken.contains(&end.index)
                && let Some(origin) = by_key.get_mut(&key(end)).and_then(Vec::pop)
            {
                self.add(origin, end.index);
            }
        }
    }

    /// Pairs the most alike first.
    fn add_alike(&mut self, deleted: &[End], created: &[End], blobs: &dyn Blobs) {
        let read = |end: &End| blobs.read(end.version.id).unwrap_or_default();
        let contents: Vec<Vec<u8>> = deleted.iter().map(read).collect();
        let texts: Vec<HashSet<&[u8]>> = contents.iter().map(|content| distinct_lines(content)).collect();
        let weights: Vec<usize> = texts.iter().map(weight).collect();
        let mut holders: HashMap<&[u8], Vec<usize>> = HashMap::new();
        for (at, text) in texts.iter().enumerate() {
            text.iter().for_each(|line| holders.entry(line).or_default().push(at));
        }
        let mut matches = Vec::new();
        for end in created {
            let content = read(end);
            let text = distinct_lines(&content);
            let mut votes: HashMap<usize, usize> = HashMap::new();
            for &at in text.iter().filter_map(|line| holders.get(line)).filter(|all| all.len() <= COMMON).flatten() {
                *votes.entry(at).or_default() += 1;
            }
            let mut votes: Vec<_> = votes.into_iter().map(|(at, votes)| (Reverse(votes), at)).collect();
            votes.sort_unstable();
            for (_, at) in votes.into_iter().take(CANDIDATES) {
                let percent = 100 * weight(text.intersection(&texts[at])) / weight(&text).max(weights[at]);
                let rank = Reverse((percent, deleted[at].name == end.name));
                matches.extend((percent >= 50).then_some((rank, deleted[at].index, end.index)));
            }
        }
        matches.sort_unstable();
        matches.into_iter().for_each(|(_, deleted, created)| self.add(deleted, created));
    }
}

fn distinct_lines(content: &[u8]) -> HashSet<&[u8]> {
    lines::split(content).into_iter().map(ByteSlice::trim).filter(|line| !line.is_empty()).collect()
}

fn weight<'a, 'b: 'a>(lines: impl IntoIterator<Item = &'a &'b [u8]>) -> usize {
    lines.into_iter().map(|line| line.len()).sum()
}
