//! The inbox's background thread: it refreshes the repositories, sends alerts and runs autopilot.

use std::{
    collections::HashMap,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use jiff::Timestamp;

use super::{Inbox, repo_cache::RepoCache};
use crate::{
    extras::alert::{self, Alert},
    model::{Level, ReviewState},
    review::{
        CardSummary,
        autopilot::{self, Pass},
        index::Index,
    },
    store::preferences::Preferences,
};

const POLL: Duration = Duration::from_millis(400);
/// How often alerts and autopilot run when no card has changed, as a session can finish without changing its card.
const SWEEP: Duration = Duration::from_secs(5);

/// A repository's id and a session's.
type CardId = (String, String);

pub struct Poller {
    inbox: Arc<Inbox>,
    complain: fn(&anyhow::Error),
    started: Timestamp,
    /// Each repository's cards at the last sweep, by its id.
    earlier: HashMap<String, Arc<Index>>,
    /// The cards that autopilot has left to a person, as they then stood.
    left: HashMap<CardId, Timestamp>,
}

fn is_alarming(row: &&CardSummary) -> bool {
    row.level == Level::Critical && row.review == ReviewState::Pending && !row.foreign && !row.history
}

impl Poller {
    pub fn start(inbox: Arc<Inbox>, complain: fn(&anyhow::Error)) {
        let earlier = inbox.indexes().into_iter().map(|(repository, index)| (repository.id.clone(), index)).collect();
        let poller = Self { inbox, complain, started: Timestamp::now(), earlier, left: HashMap::new() };
        thread::spawn(|| poller.run());
    }

    fn run(mut self) {
        let (mut version, mut swept) = (String::new(), Instant::now());
        loop {
            self.inbox.discover();
            self.inbox.repositories().iter().for_each(|repository| repository.refresh_if_stale(&self.inbox.home));
            let latest = self.inbox.version();
            if latest != version || swept.elapsed() >= SWEEP {
                (version, swept) = (latest, Instant::now());
                self.sweep();
            }
            thread::sleep(POLL);
        }
    }

    fn sweep(&mut self) {
        // While the settings are broken, which the page reports, alerts wait rather than go to the wrong place.
        let Ok(preferences) = Preferences::load(&self.inbox.home) else { return };
        let mut real = self.inbox.indexes();
        real.retain(|(repository, _)| !repository.is_demo(&self.inbox.home));
        real.iter().for_each(|(repository, index)| self.alert(repository, index, &preferences));
        if preferences.autopilot.is_on() {
            let rows = real.iter().flat_map(|(_, index)| index.rows());
            let agents = autopilot::clean_agents(rows, preferences.autopilot.min_sessions());
            real.iter().for_each(|(repository, index)| self.run_autopilot(repository, index, &agents));
        }
    }

    /// Alerts on the cards that a step of their session has made critical. A change of rules or verdicts raises none.
    fn alert(&mut self, repository: &RepoCache, index: &Arc<Index>, preferences: &Preferences) {
        let earlier = self.earlier.insert(repository.id.clone(), index.clone());
        if earlier.as_ref().is_some_and(|earlier| Arc::ptr_eq(earlier, index)) {
            return;
        }
        // A request from inside a sandbox could not raise its own.
        let asking = index.rows().filter(|row| !row.foreign && row.asked > Some(self.started));
        asking
            .filter_map(|row| Alert::claim_request(&repository.location, row))
            .for_each(|alert| self.send(alert, preferences));
        let before: HashMap<&str, &CardSummary> =
            earlier.iter().flat_map(|earlier| earlier.rows()).map(|row| (&*row.session, row)).collect();
        let has_moved = |row: &&CardSummary| match before.get(&*row.session) {
            Some(before) => before.updated != row.updated,
            None => earlier.is_some() || row.updated >= self.started,
        };
        for row in index.rows().filter(is_alarming).filter(has_moved) {
            let Ok(workspace) = self.inbox.workspace(&repository.id) else { return };
            let round = |index: &Index| index.card(&workspace, row).ok().map(|card| alert::round(&card));
            let was_alarming = before.get(&*row.session).is_some_and(is_alarming);
            let known = earlier.as_deref().filter(|_| was_alarming).and_then(round);
            let fresh = round(index).filter(|round| known.as_ref() != Some(round));
            if let Some(alert) = fresh.and_then(|round| Alert::claim(&repository.location, row, &round)) {
                self.send(alert, preferences);
            }
        }
    }

    fn send(&self, alert: Alert, preferences: &Preferences) {
        let (preferences, complain) = (preferences.clone(), self.complain);
        thread::spawn(move || alert.send(&preferences, |error| complain(&error)));
    }

    fn run_autopilot(&mut self, repository: &RepoCache, index: &Index, agents: &[&str]) {
        let id = |row: &CardSummary| (repository.id.clone(), row.session.clone());
        let open = index.rows().filter(|row| {
            autopilot::is_candidate(row) && index.is_routine(row) && agents.contains(&row.agent.as_str())
        });
        let open: Vec<&CardSummary> = open.filter(|row| self.left.get(&id(row)) != Some(&row.updated)).collect();
        let Some(workspace) = open.first().and_then(|_| self.inbox.workspace(&repository.id).ok()) else { return };
        // A long backlog is worked off in parts, so that alerts do not wait for it.
        let began = Instant::now();
        for row in open.into_iter().take_while(|_| began.elapsed() < SWEEP) {
            let pass = autopilot::consider(&workspace, &row.session, Timestamp::now()).inspect_err(self.complain);
            if pass.unwrap_or(Pass::LeftToAPerson) == Pass::LeftToAPerson {
                self.left.insert(id(row), row.updated);
            }
        }
    }
}
