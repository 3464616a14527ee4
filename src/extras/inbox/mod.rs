//! The inbox: the cards of all the user's repositories, served to their browser.

mod assets;
mod auth;
mod diff_view;
mod highlight;
mod poller;
mod prove;
mod reply;
mod repo_cache;
mod restore;
pub mod server;
#[cfg(feature = "tray")]
pub mod tray;
mod undo;
mod verdicts;
mod views;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use serde::Serialize;

use self::repo_cache::RepoCache;
use crate::{
    model::{Level, ReviewState},
    repo::Location,
    review::{Workspace, index::Index},
    service::Service,
    store::{home::Home, repositories},
    text,
};

pub struct Inbox {
    home: Home,
    repositories: Mutex<Vec<Arc<RepoCache>>>,
    undoable: Mutex<Vec<Option<undo::Undo>>>,
    comparisons: diff_view::Recent,
    proofs: prove::Proofs,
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
        let inbox = Self {
            home,
            repositories: Mutex::default(),
            undoable: Mutex::default(),
            comparisons: Default::default(),
            proofs: Default::default(),
        };
        inbox.discover();
        inbox.repositories().iter().for_each(|repository| repository.refresh_if_stale(&inbox.home));
        Ok(inbox)
    }

    /// Adds and drops repositories to match the list of known ones.
    fn discover(&self) {
        let known = repositories::known(&self.home);
        let mut repositories = lock(&self.repositories);
        let repository =
            |location: Location| match repositories.iter().find(|repository| repository.location == location) {
                Some(repository) => repository.clone(),
                None => Arc::new(RepoCache::new(location)),
            };
        *repositories = known.into_iter().map(repository).collect();
    }

    fn repositories(&self) -> Vec<Arc<RepoCache>> {
        lock(&self.repositories).clone()
    }

    /// The repositories that could be read, with their cards.
    fn indexes(&self) -> Vec<(Arc<RepoCache>, Arc<Index>)> {
        self.repositories()
            .into_iter()
            .filter_map(|repository| repository.index().ok().map(|index| (repository, index)))
            .collect()
    }

    fn repository(&self, repo: &str) -> Result<Arc<RepoCache>> {
        self.repositories()
            .into_iter()
            .find(|repository| repository.id == repo)
            .context("that repository is no longer there")
    }

    fn workspace(&self, repo: &str) -> Result<Workspace> {
        Workspace::open(self.repository(repo)?.location.clone())
    }

    /// Does what only a person may do in a repository, and then shows its effect.
    fn act<T>(&self, repo: &str, action: impl FnOnce(&mut Service) -> Result<T>) -> Result<T> {
        let repository = self.repository(repo)?;
        let mut service = repository.service()?;
        service.require_no_tampering()?;
        let done = action(&mut service);
        drop(service);
        repository.refresh(&self.home);
        done
    }

    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for row in self.indexes().iter().flat_map(|(_, index)| index.rows()) {
            let pending = row.needs_review();
            counts.pending += usize::from(pending);
            counts.critical += usize::from(pending && row.level == Level::Critical);
            counts.flagged += usize::from(row.waits_as(ReviewState::Flagged));
        }
        counts
    }

    /// A digest that changes whenever any list of cards may have changed.
    fn version(&self) -> String {
        text::short_digest(
            self.repositories().iter().map(|repository| format!("{} {}", repository.id, repository.version())),
        )
    }
}

/// Locks even after another request has panicked. That is safe, as no value here is ever left half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
