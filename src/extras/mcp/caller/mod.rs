//! Finds the session that made a request. A tie gives none, as a receipt on the wrong card is worse than one on none.

mod activity;
mod launch;

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use activity::Activity;
pub use launch::Launch;

use super::Origin;
use crate::{agents, capture::ABANDONED, repo::Location, store::journal};

/// How long the list of journals in use is reused before it is read again.
const FRESH: Duration = Duration::from_millis(15);

#[derive(Clone, PartialEq)]
pub struct Session {
    pub location: Location,
    pub id: String,
    pub agent: String,
}

/// The evidence that a session made the request, strongest first.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Evidence {
    /// The request holds its id, or that of one of its tool calls.
    named_by_request: bool,
    named_by_environment: bool,
    /// Its hook announced a tool of this name, which had not ended.
    announced: bool,
    /// Its agent's process started us. Nearer is greater.
    ancestry: Option<std::cmp::Reverse<usize>>,
    /// It was in the middle of a turn, by its own hooks or else by `run` or `watch`.
    at_work: (bool, bool),
    /// Its agent's process started us, though it waits for a prompt.
    idle_ancestor: bool,
}

pub struct Callers {
    pub launch: Launch,
    /// The repositories in which the client may work, likeliest first.
    places: Vec<Location>,
    activities: HashMap<PathBuf, (Location, Activity)>,
    listed: SystemTime,
}

/// The agent that a client's or a session's name stands for.
fn agent_in(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    agents::adapters().map(|adapter| adapter.name).find(|agent| name.contains(agent))
}

impl Callers {
    pub fn new(launch: Launch) -> Self {
        let folders = launch.folders.clone();
        let mut callers =
            Self { launch, places: Vec::new(), activities: HashMap::new(), listed: SystemTime::UNIX_EPOCH };
        callers.look_in(&folders);
        callers
    }

    pub fn look_in(&mut self, folders: &[PathBuf]) {
        for location in folders.iter().filter_map(|folder| Location::find(folder)) {
            if self.places.iter().all(|known| known.common_dir != location.common_dir) {
                self.places.push(location);
                self.listed = SystemTime::UNIX_EPOCH;
            }
        }
    }

    /// The repository for what belongs to no session: one that is recorded, if there is any.
    pub fn place(&self) -> Option<&Location> {
        self.places.iter().find(|place| place.private_dir().is_dir()).or(self.places.first())
    }

    /// The session that made a request, for `tool` if it was a call.
    pub fn find(&mut self, origin: &Origin, tool: Option<&str>) -> Option<Session> {
        // Variables are inherited, so they may name the session of an agent that started this one.
        let client = agent_in(&origin.client);
        let fits = |agent: &str| client.zip(agent_in(agent)).is_none_or(|(client, agent)| client == agent);
        let named = self.launch.sessions.iter().find(|(_, agent)| fits(agent)).cloned();
        self.refresh(origin, named.as_ref().map(|(id, _)| id.as_str()));

        let mut ranked = Vec::new();
        for (location, activity) in self.activities.values().filter(|(_, activity)| !activity.has_ended(origin.at)) {
            let mut evidence = Evidence {
                named_by_request: origin.ids.iter().any(|id| activity.has_id(id)),
                named_by_environment: named.as_ref().is_some_and(|(id, _)| *id == activity.session),
                ..Evidence::default()
            };
            if fits(&activity.agent) {
                evidence.announced = tool.is_some_and(|tool| activity.announced(tool, origin.at));
                let (working, ancestry) = (activity.is_at_work(origin.at), self.launch.distance(activity.process));
                evidence.ancestry = ancestry.filter(|_| working).map(std::cmp::Reverse);
                evidence.idle_ancestor = !working && ancestry.is_some();
                if working && (ancestry.is_some() || !self.launch.is_stranger(activity.process)) {
                    evidence.at_work = (activity.reports_itself, true);
                }
            }
            ranked.push((evidence, location, activity));
        }
        ranked.sort_by(|a, b| b.0.cmp(&a.0));
        let best = ranked.first().filter(|best| ranked.get(1).map_or(&Evidence::default(), |next| &next.0) < &best.0);
        // Servers start before the first prompt, when their session has no journal yet.
        let not_started = named.filter(|(id, _)| self.activities.values().all(|(_, activity)| activity.session != *id));
        match (best, not_started.zip(self.place().filter(|place| place.private_dir().is_dir()))) {
            (best, Some(((id, agent), place))) if best.is_none_or(|best| !best.0.named_by_request) => {
                Some(Session { location: place.clone(), id, agent: agent.to_owned() })
            }
            (best, _) => best.map(|(_, location, activity)| Session {
                location: (*location).clone(),
                id: activity.session.clone(),
                agent: activity.agent.clone(),
            }),
        }
    }

    /// Reads what is new in the journals that are named. Unless one of those is at work, it goes through all for the
    /// ones that were written to lately, which takes longer the longer the history is.
    fn refresh(&mut self, origin: &Origin, named: Option<&str>) {
        let asked = SystemTime::try_from(origin.at).unwrap_or(SystemTime::UNIX_EPOCH);
        let ids: Vec<&str> = origin.ids.iter().map(String::as_str).chain(named).collect();
        let is_named = |activity: &Activity| ids.contains(&activity.session.as_str());
        for place in self.places.clone() {
            ids.iter().for_each(|id| self.read(&place, journal::path(&place, &journal::name(id))));
        }
        if self.activities.values().any(|(_, activity)| is_named(activity) && activity.is_at_work(origin.at))
            || (asked < self.listed && self.listed.elapsed().is_ok_and(|age| age < FRESH))
        {
            return;
        }
        self.listed = SystemTime::now();
        let is_recent = |file: &Path| {
            file.metadata().and_then(|found| found.modified()).is_ok_and(|at| at + ABANDONED.unsigned_abs() > asked)
        };
        self.activities.retain(|file, (_, activity)| is_named(activity) || is_recent(file));
        for place in self.places.clone() {
            let files = fs::read_dir(journal::dir(&place)).into_iter().flatten().flatten().map(|file| file.path());
            files.filter(|file| is_recent(file)).for_each(|file| self.read(&place, file));
        }
    }

    fn read(&mut self, place: &Location, file: PathBuf) {
        let mut activity = self.activities.remove(&file).map(|known| known.1).unwrap_or_default();
        if activity.catch_up(&file).is_ok() && !activity.session.is_empty() {
            self.activities.insert(file, (place.clone(), activity));
        }
    }
}
