//! The history of the code that checks can see, whoever changed it.

mod moves;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::OnceLock,
};

pub use self::moves::Moves;
use crate::{
    model::{Change, Oid, Version, id_of},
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

/// A file that differs between two states of the code.
pub struct Difference<'a> {
    pub root: &'a str,
    pub path: &'a str,
    /// Its versions in the earlier and the later state, if both were seen.
    pub versions: Option<[Option<Version>; 2]>,
}

impl<'a> Difference<'a> {
    pub fn of(root: &'a str, change: &'a Change) -> Self {
        Self { root, path: &change.path, versions: Some([change.before, change.after]) }
    }
}

#[derive(Default)]
pub struct Code<'a> {
    changes: Vec<CodeChange<'a>>,
    /// The indices of each path's changes.
    by_path: HashMap<&'a str, Vec<usize>>,
    scratch: BTreeSet<&'a str>,
    /// After each number of changes, a digest that two states share only if their code is the same.
    states: OnceLock<Vec<u128>>,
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
        // What was there before the session is no output of its checks, whatever its folder is called.
        let is_input = |path: &str, change: &Change| change.before.is_some() && paths::may_be_input(path);
        let relevant = first.into_iter().filter(|(path, change)| {
            (paths::affects_checks(path) && !scratch.contains(path)) || is_input(path, change)
        });
        let mut by_path: HashMap<&str, Vec<usize>> = relevant.map(|(path, _)| (path, Vec::new())).collect();
        changes.retain(|it| by_path.contains_key(it.change.path.as_str()));
        for (index, it) in changes.iter().enumerate() {
            by_path.entry(&it.change.path).or_default().push(index);
        }
        Self { changes, by_path, scratch, states: OnceLock::new() }
    }

    /// [`paths::affects_checks`], except for the session's scratch files.
    pub fn affects_checks(&self, path: &str) -> bool {
        self.by_path.contains_key(path) || (paths::affects_checks(path) && !self.scratch.contains(path))
    }

    /// Whether a file first appeared during the session.
    pub fn is_new(&self, path: &str) -> bool {
        let first = self.by_path.get(path).and_then(|indices| indices.first());
        first.is_some_and(|&index| self.changes[index].change.before.is_none())
    }

    fn count_until(&self, position: usize) -> usize {
        self.changes.partition_point(|it| it.position <= position)
    }

    /// Every change between two positions, in either order, also those that cancel out.
    pub fn between(&self, a: usize, b: usize) -> &[CodeChange<'a>] {
        &self.changes[self.count_until(a.min(b))..self.count_until(a.max(b))]
    }

    /// The files whose contents or mode differ between two positions, in either order.
    pub fn differences(&self, a: usize, b: usize) -> Vec<Difference<'a>> {
        let mut files = BTreeMap::new();
        for &CodeChange { root, change, by_snapshot, .. } in self.between(a, b) {
            let versions = files.entry((change.path.as_str(), root)).or_insert(Some([change.before; 2]));
            *versions = versions.filter(|_| by_snapshot).map(|[before, _]| [before, change.after]);
        }
        let differing =
            files.into_iter().filter(|(_, versions)| versions.is_none_or(|[before, after]| before != after));
        differing.map(|((path, root), versions)| Difference { root, path, versions }).collect()
    }

    /// The paths of [`Self::differences`].
    pub fn changed_between(&self, a: usize, b: usize) -> Vec<&'a str> {
        let mut paths: Vec<&str> = self.differences(a, b).iter().map(|difference| difference.path).collect();
        paths.dedup();
        paths
    }

    /// The last snapshot in `from..=to` that saw a file change: its position, and what the file then held.
    pub fn last_seen(&self, root: &str, path: &str, from: usize, to: usize) -> Option<(usize, Option<Oid>)> {
        let indices = self.by_path.get(path)?;
        let earlier = &indices[..indices.partition_point(|&index| self.changes[index].position <= to)];
        let it = earlier.iter().map(|&index| &self.changes[index]).rfind(|it| it.by_snapshot && it.root == root)?;
        (it.position >= from).then(|| (it.position, id_of(it.change.after)))
    }

    /// Whether the code is the same at two positions.
    pub fn is_same(&self, a: usize, b: usize) -> bool {
        let states = self.states.get_or_init(|| {
            let after_each = self.changes.iter().scan(0, |state, change| {
                *state ^= change.digest();
                Some(*state)
            });
            [0].into_iter().chain(after_each).collect()
        });
        states[self.count_until(a)] == states[self.count_until(b)]
    }
}

impl CodeChange<'_> {
    /// A number that cancels out, by exclusive or, with those of the changes that take this one back.
    fn digest(&self) -> u128 {
        let digest = |part: String| {
            let hex = text::short_digest([self.root, &self.change.path, &part]);
            u128::from_str_radix(&hex, 16).expect("a digest is hex")
        };
        let version = |version: Option<Version>| digest(version.map(String::from).unwrap_or_default());
        if self.by_snapshot {
            version(self.change.before) ^ version(self.change.after)
        } else {
            digest(self.position.to_string())
        }
    }
}
