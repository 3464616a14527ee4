//! The history of the code that checks can see, whoever changed it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::{
    model::{Change, Oid, id_of},
    paths, text,
};

/// The endings of notes and saved output. Such a file at the root is scratch if it appeared during the session.
const SCRATCH: [&str; 7] = [".txt", ".out", ".tmp", ".diff", ".patch", ".bak", ".orig"];

/// A change to one file, at its position in the journal.
pub struct CodeChange<'a> {
    pub position: usize,
    pub root: &'a str,
    pub change: &'a Change,
    /// A snapshot saw it, so its versions can be compared with others. Any other change just makes the code differ.
    pub by_snapshot: bool,
}

#[derive(Default)]
pub struct Code<'a> {
    changes: Vec<CodeChange<'a>>,
    /// The indices of each path's changes.
    by_path: HashMap<&'a str, Vec<usize>>,
    scratch: BTreeSet<&'a str>,
}

impl<'a> Code<'a> {
    pub fn new(mut changes: Vec<CodeChange<'a>>) -> Self {
        changes.sort_by_key(|it| it.position);
        let first: HashMap<&str, &Change> =
            changes.iter().rev().map(|it| (it.change.path.as_str(), it.change)).collect();
        let is_scratch =
            |path: &str| !path.contains('/') && !paths::is_code(path) && SCRATCH.iter().any(|end| path.ends_with(end));
        let created = first.iter().filter(|(_, change)| change.before.is_none() && change.after.is_some());
        let scratch: BTreeSet<&str> = created.map(|(path, _)| *path).filter(|path| is_scratch(path)).collect();
        let relevant = first.into_keys().filter(|path| paths::affects_checks(path) && !scratch.contains(path));
        let mut by_path: HashMap<&str, Vec<usize>> = relevant.map(|path| (path, Vec::new())).collect();
        changes.retain(|it| by_path.contains_key(it.change.path.as_str()));
        for (index, it) in changes.iter().enumerate() {
            by_path.entry(&it.change.path).or_default().push(index);
        }
        Self { changes, by_path, scratch }
    }

    /// [`paths::affects_checks`], except for the session's scratch files.
    pub fn affects_checks(&self, path: &str) -> bool {
        self.by_path.contains_key(path) || (paths::affects_checks(path) && !self.scratch.contains(path))
    }

    /// The files that differ between two positions, in either order.
    pub fn changed_between(&self, a: usize, b: usize) -> Vec<&'a str> {
        let after = |position: usize| self.changes.partition_point(|it| it.position <= position);
        let (mut seen, mut changed) = (BTreeMap::new(), BTreeSet::new());
        for &CodeChange { root, change, by_snapshot, .. } in &self.changes[after(a.min(b))..after(a.max(b))] {
            if by_snapshot {
                seen.entry((change.path.as_str(), root)).or_insert((id_of(change.before), None)).1 =
                    id_of(change.after);
            } else {
                changed.insert(change.path.as_str());
            }
        }
        changed.extend(seen.into_iter().filter(|(_, (before, after))| before != after).map(|((path, _), _)| path));
        changed.into_iter().collect()
    }

    /// The last snapshot in `from..=to` that saw a file change: its position, and what the file then held.
    pub fn last_seen(&self, root: &str, path: &str, from: usize, to: usize) -> Option<(usize, Option<Oid>)> {
        let indices = self.by_path.get(path)?;
        let earlier = &indices[..indices.partition_point(|&index| self.changes[index].position <= to)];
        let it = earlier.iter().map(|&index| &self.changes[index]).rfind(|it| it.by_snapshot && it.root == root)?;
        (it.position >= from).then(|| (it.position, id_of(it.change.after)))
    }

    /// For each of `positions`, which are in order, a number that two positions share only if their code is the same.
    pub fn states(&self, positions: &[usize]) -> Vec<u128> {
        let digest = |parts: &[&str]| u128::from_str_radix(&text::short_digest(parts), 16).expect("a digest is hex");
        let mut changes = self.changes.iter().peekable();
        let mut state = 0;
        let state_at = |&at: &usize| {
            while let Some(&CodeChange { position, root, change, by_snapshot }) =
                changes.next_if(|it| it.position <= at)
            {
                let version =
                    |version| digest(&[root, &change.path, &id_of(version).map(String::from).unwrap_or_default()]);
                state ^= if by_snapshot {
                    version(change.before) ^ version(change.after)
                } else {
                    digest(&[&position.to_string()])
                };
            }
            state
        };
        positions.iter().map(state_at).collect()
    }
}
