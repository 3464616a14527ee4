//! The trusted tools of one server, and the changes that wait for `trust`.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io,
    path::PathBuf,
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use super::{AGENT, Change, ListedTools, Tools};
use crate::{
    cache,
    extras::mcp::names_in,
    secrets,
    store::{home::Home, journal},
    text,
};

const BASELINES: &str = "mcp/baselines";

/// A server offers different tools to different clients, and two projects may each have a `db`. So each pair of
/// repository and client has a view of its own, which starts from what was last trusted. Such a difference is then
/// reported once, and not at every turn from one to the other.
#[derive(Default, Serialize, Deserialize)]
pub struct Baseline {
    pub server: String,
    /// The view that was first met, or last trusted.
    latest: String,
    views: BTreeMap<String, View>,
    /// The session that holds drift when no agent's is open, until `trust`.
    card: Option<String>,
}

#[derive(Default, Clone, Serialize, Deserialize)]
struct View {
    trusted: Tools,
    /// A listing has been seen to its end. Until then, a new name is no change.
    whole: bool,
    /// `None` for a tool that is gone.
    changed: BTreeMap<String, Option<Value>>,
}

impl Baseline {
    fn file(home: &Home, name: &str) -> PathBuf {
        home.dir.join(BASELINES).join(format!("{name}.json"))
    }

    /// Reads a baseline. A damaged one trusts nothing, as starting afresh would trust whatever the server lists next.
    fn read(home: &Home, name: &str) -> Result<Option<Self>> {
        let file = Self::file(home, name);
        let bytes = match fs::read(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.with_context(|| format!("cannot read {}", file.display()))?,
        };
        Ok(Some(serde_json::from_str(&text::decode(&bytes)).unwrap_or_else(|_| Self {
            server: name.to_owned(),
            views: [(String::new(), View { whole: true, ..View::default() })].into(),
            ..Self::default()
        })))
    }

    pub fn of(home: &Home, server: &str) -> Result<Option<Self>> {
        Self::read(home, &journal::name(server))
    }

    pub fn all(home: &Home) -> Result<Vec<Self>> {
        names_in(&home.dir.join(BASELINES), ".json")
            .iter()
            .filter_map(|name| Self::read(home, name).transpose())
            .collect()
    }

    /// Changes a server's baseline under a lock.
    pub fn update<T>(home: &Home, server: &str, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        home.folder(BASELINES)?;
        let file = Self::file(home, &journal::name(server));
        let cannot = || format!("cannot write to {}", file.display());
        let lock = File::create(file.with_extension("lock")).with_context(cannot)?;
        lock.lock()?;
        let mut baseline = Self::of(home, server)?.unwrap_or_default();
        let before = serde_json::to_vec_pretty(&baseline)?;
        server.clone_into(&mut baseline.server);
        let outcome = change(&mut baseline)?;
        let after = serde_json::to_vec_pretty(&baseline)?;
        if after != before {
            cache::replace(&file, &after).with_context(cannot)?;
        }
        Ok(outcome)
    }

    /// Learns tools on first use, and returns those that differ from the trusted ones.
    pub fn compare(&mut self, view: &str, listed: ListedTools) -> Vec<Change> {
        if self.views.is_empty() {
            view.clone_into(&mut self.latest);
        }
        let latest = self.views.get(&self.latest).cloned().unwrap_or_default();
        let view = self.views.entry(view.to_owned()).or_insert(View { changed: BTreeMap::new(), ..latest.clone() });
        let known: BTreeSet<String> = view.trusted.keys().chain(view.changed.keys()).cloned().collect();
        let gone = listed.all.iter().flat_map(|all| &known - all).map(|name| (name, None));
        let mut changes = Vec::new();
        for (name, now) in listed.tools.into_iter().map(|(name, tool)| (name, Some(tool))).chain(gone) {
            let old = view.trusted.get(&name);
            let is_first_use = old.is_none() && !view.whole;
            if old == now.as_ref() || is_first_use || (latest.whole && latest.trusted.get(&name) == now.as_ref()) {
                view.changed.remove(&name);
                view.accept(name, now);
            } else {
                changes.push(Change::between(&name, old, now.as_ref()));
                view.changed.insert(name, now);
            }
        }
        view.whole |= listed.all.is_some();
        changes
    }

    /// How many tools are trusted.
    pub fn tools(&self) -> usize {
        self.views.get(&self.latest).map_or(0, |view| view.trusted.len())
    }

    pub fn changes(&self) -> Vec<Change> {
        let changes = self.views.values().flat_map(|view| {
            view.changed.iter().map(|(name, now)| Change::between(name, view.trusted.get(name), now.as_ref()))
        });
        let distinct: BTreeMap<_, _> =
            changes.map(|change| ((change.tool.clone(), change.id.clone()), change)).collect();
        distinct.into_values().collect()
    }

    /// The id of the session that holds drift. It is random, so that no teammate's machine makes the same.
    pub fn card(&mut self) -> String {
        let name = || text::clip(&secrets::mask(&self.server), 40);
        self.card.get_or_insert_with(|| format!("{AGENT}-{}-{:08x}", name(), Uuid::new_v4().as_fields().0)).clone()
    }

    /// Accepts the changes with these ids, or with `None` all, and returns those.
    pub fn trust(&mut self, only: Option<&[String]>) -> Vec<Change> {
        let is_named =
            |change: &Change| only.is_none_or(|ids| ids.iter().any(|id| *id == change.id || id == change.short_id()));
        let accepted = self.changes().into_iter().filter(is_named).collect();
        for (id, view) in &mut self.views {
            for (name, now) in view.changed.clone() {
                if is_named(&Change::between(&name, view.trusted.get(&name), now.as_ref())) {
                    view.changed.remove(&name);
                    view.accept(name, now);
                    self.latest.clone_from(id);
                }
            }
        }
        accepted
    }

    /// The session that held the drift, once none is left.
    pub fn release_card(&mut self) -> Option<String> {
        let is_settled = self.views.values().all(|view| view.changed.is_empty());
        self.card.take_if(|_| is_settled)
    }
}

impl View {
    fn accept(&mut self, name: String, now: Option<Value>) {
        match now {
            Some(tool) => self.trusted.insert(name, tool),
            None => self.trusted.remove(&name),
        };
    }
}
