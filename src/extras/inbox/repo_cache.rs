//! One repository's cards, held in memory and kept up to date.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Result, anyhow};

use super::lock;
use crate::{
    error,
    extras::open_workspace,
    repo::{Location, resolved},
    review::index::Index,
    service::Service,
    store::{config::Config, home::Home, journal, outbox, records},
};

/// How often a turn in progress is read again. Reading seals it, so doing that at every step would bloat the notes.
const MID_TURN: Duration = Duration::from_secs(15);

pub struct RepoCache {
    pub id: String,
    pub name: String,
    pub location: Location,
    /// The cards or why they cannot be read, and how often that has changed.
    shown: Mutex<(Result<Arc<Index>, String>, u64)>,
    /// Held during a refresh.
    last: Mutex<Option<(Stamps, Instant)>>,
}

/// The times and sizes of the files that change when a session begins, a turn ends, or a review or setting is made.
type Stamps = Vec<Option<(SystemTime, u64)>>;

impl RepoCache {
    pub fn new(location: Location) -> Self {
        let shown = Mutex::new((Err("it is being read".to_owned()), 0));
        Self { id: location.repository_id(), name: location.name(), location, shown, last: Mutex::default() }
    }

    pub fn index(&self) -> Result<Arc<Index>> {
        lock(&self.shown).0.clone().map_err(|cause| anyhow!(cause))
    }

    pub fn is_demo(&self, home: &Home) -> bool {
        self.location.root.starts_with(resolved(&home.demo()))
    }

    pub fn version(&self) -> u64 {
        lock(&self.shown).1
    }

    /// Refreshes if anything may have happened.
    pub fn refresh_if_stale(&self, home: &Home) {
        let fresh = lock(&self.last)
            .as_ref()
            .is_some_and(|(stamps, at)| at.elapsed() < MID_TURN && *stamps == self.stamps(home));
        if !fresh {
            self.refresh(home);
        }
    }

    /// The review service on a store that has just been brought up to date.
    pub fn service(&self) -> Result<Service> {
        Ok(Service::update_with_packs(open_workspace(self.location.clone())?)?.0)
    }

    pub fn refresh(&self, home: &Home) {
        let mut last = lock(&self.last);
        let stamps = self.stamps(home);
        let index = self.service().map(|service| service.index).map_err(|error| error::describe(&error));
        let mut shown = lock(&self.shown);
        let moved = last.as_ref().is_none_or(|last| last.0 != stamps) || index.is_ok() != shown.0.is_ok();
        *shown = (index, shown.1 + u64::from(moved));
        *last = Some((stamps, Instant::now()));
    }

    fn stamps(&self, home: &Home) -> Stamps {
        let in_git =
            [records::REF, "packed-refs", "reftable/tables.list"].map(|name| self.location.common_dir.join(name));
        let files = in_git
            .into_iter()
            .chain([journal::dir(&self.location), Config::path(home)])
            .chain(outbox::waiting(&self.location));
        files.map(|file| file.metadata().and_then(|found| Ok((found.modified()?, found.len()))).ok()).collect()
    }
}
