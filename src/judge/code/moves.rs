//! Work trees that were moved or renamed during a session.

use std::{collections::HashMap, sync::LazyLock};

use super::CodeChange;
use crate::{
    model::{Change, Event, Snapshot},
    store::journal::Journal,
};

/// Snapshots are compared only within one folder, so which files changed during a move is unknown.
static UNKNOWN_CHANGE: LazyLock<Change> =
    LazyLock::new(|| Change { path: "the work tree".to_owned(), before: None, after: None });

struct Move<'a> {
    /// The position of the first snapshot at the new place.
    position: usize,
    last: &'a Snapshot,
    first: &'a Snapshot,
}

#[derive(Default)]
pub struct Moves<'a>(Vec<Move<'a>>);

impl<'a> Moves<'a> {
    /// Git checks a branch out in one work tree at a time. So a work tree has moved if it is never seen again, and a
    /// new one appears on its branch.
    pub fn find(journal: &'a Journal) -> Self {
        let (mut latest, mut moves) = (HashMap::<&str, &Snapshot>::new(), Vec::<Move>::new());
        for &(position, ref entry) in &journal.entries {
            let Event::Snapshot(snapshot) = &entry.event else { continue };
            let site = &snapshot.site;
            moves.retain(|moved| moved.last.site.root != site.root);
            if !latest.contains_key(site.root.as_str()) {
                let continued = |last: &&&Snapshot| {
                    last.site.branch == site.branch && (site.branch.is_some() || last.site.head == site.head)
                };
                let last = latest.values().filter(continued).max_by_key(|last| last.taken);
                moves.extend(last.map(|&last| Move { position, last, first: snapshot }));
            }
            latest.insert(&site.root, snapshot);
        }
        Self(moves)
    }

    /// The place at which the work tree at `root` ended up.
    pub fn final_root(&self, root: &'a str) -> &'a str {
        self.0.iter().fold(root, |root, moved| if moved.last.site.root == root { &moved.first.site.root } else { root })
    }

    /// A change for each work tree that arrived with other contents than it left with.
    pub fn changes(&self) -> impl Iterator<Item = CodeChange<'a>> {
        self.0.iter().filter(|moved| moved.last.tree != moved.first.tree).map(|moved| CodeChange {
            position: moved.position,
            root: &moved.first.site.root,
            change: &UNKNOWN_CHANGE,
            by_snapshot: false,
        })
    }
}
