//! The inbox: the cards of all the user's repositories, served to their browser.

mod door;
mod highlight;
mod pulse;
mod reply;
pub mod server;
mod sheet;
mod shelf;
pub mod tray;
mod verdicts;
mod views;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use serde::Serialize;

use self::shelf::Shelf;
use crate::{
    model::{Level, ReviewState},
    repo::Location,
    review::{Workspace, actions::require_no_intruder, index::Index},
    store::{home::Home, repositories},
    text,
};

pub struct Inbox {
    home: Home,
    shelves: Mutex<Vec<Arc<Shelf>>>,
    undoable: Mutex<Vec<Option<verdicts::Undo>>>,
    comparisons: sheet::Recent,
}

/// What waits for the user.
#[derive(Default, Clone, Copy, PartialEq, Serialize)]
pub struct Counts {
    pub pending: usize,
    pub critical: usize,
    pub flagged: usize,
}

impl Inbox {
    /// Reads every known repository, and the one that the user is in.
    pub fn open() -> Result<Self> {
        let home = Home::locate()?;
        if let Ok(here) = Location::here() {
            repositories::remember(&home, &here);
        }
        let inbox =
            Self { home, shelves: Mutex::default(), undoable: Mutex::default(), comparisons: Default::default() };
        inbox.discover();
        inbox.shelves().iter().for_each(|shelf| shelf.keep_up(&inbox.home));
        Ok(inbox)
    }

    /// Follows the list of repositories.
    fn discover(&self) {
        let known = repositories::known(&self.home);
        let mut shelves = lock(&self.shelves);
        let shelf = |location: Location| match shelves.iter().find(|shelf| shelf.location == location) {
            Some(shelf) => shelf.clone(),
            None => Arc::new(Shelf::new(location)),
        };
        *shelves = known.into_iter().map(shelf).collect();
    }

    fn shelves(&self) -> Vec<Arc<Shelf>> {
        lock(&self.shelves).clone()
    }

    /// The repositories that could be read, with their cards.
    fn indexes(&self) -> Vec<(Arc<Shelf>, Arc<Index>)> {
        self.shelves().into_iter().filter_map(|shelf| shelf.index().ok().map(|index| (shelf, index))).collect()
    }

    fn shelf(&self, repo: &str) -> Result<Arc<Shelf>> {
        self.shelves().into_iter().find(|shelf| shelf.id == repo).context("that repository is no longer there")
    }

    fn workspace(&self, repo: &str) -> Result<Workspace> {
        Workspace::open(self.shelf(repo)?.location.clone())
    }

    /// Does what only a person may do in a repository, and then shows its effect.
    fn act<T>(&self, repo: &str, action: impl FnOnce(&Workspace, &Index) -> Result<T>) -> Result<T> {
        let shelf = self.shelf(repo)?;
        shelf.refresh(&self.home);
        let (workspace, index) = (self.workspace(repo)?, shelf.index()?);
        require_no_intruder(&workspace, &index)?;
        let done = action(&workspace, &index);
        drop(index);
        shelf.refresh(&self.home);
        shelf.index().and_then(|index| crate::gate::annotate::refresh(&workspace, &index)).ok();
        done
    }

    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for row in self.indexes().iter().flat_map(|(_, index)| index.rows()) {
            let pending = row.standing() == ReviewState::Pending;
            counts.pending += usize::from(pending);
            counts.critical += usize::from(pending && row.level == Level::Critical);
            counts.flagged += usize::from(row.review == ReviewState::Flagged);
        }
        counts
    }

    /// Changes whenever a list of cards may have.
    fn version(&self) -> String {
        text::short_digest(self.shelves().iter().map(|shelf| format!("{} {}", shelf.id, shelf.version())))
    }
}

/// A request that panicked must not take the others with it. No value here is ever left half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
