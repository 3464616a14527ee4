//! What this clone remembers of its remotes.

use std::{collections::BTreeMap, fs, path::PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{cache, model::Oid, repo::Repo};

/// What git itself forgets when a remote is removed or gets another URL. A URL may hold a password, so each is kept as
/// an [address](Repo::push_address).
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct KnownRemotes {
    /// By a remote's name, the address that its tracking refs describe.
    pub tracked: BTreeMap<String, String>,
    /// By address, the last commit that the gate let onto a main line there.
    pub passed: BTreeMap<String, Oid>,
}

impl KnownRemotes {
    fn file(repo: &Repo) -> PathBuf {
        repo.location.private_dir().join("remotes.json")
    }

    /// A remote that is new to it is taken to be what its tracking refs say.
    pub fn read(repo: &Repo) -> Self {
        let stored = fs::read(Self::file(repo)).unwrap_or_default();
        let mut known: Self = serde_json::from_slice(&stored).unwrap_or_default();
        for name in repo.remotes() {
            let address = repo.push_address(&name);
            known.tracked.entry(name).or_insert(address);
        }
        known
    }

    pub fn write(&self, repo: &Repo) -> Result<()> {
        Ok(cache::replace(&Self::file(repo), &serde_json::to_vec(self)?)?)
    }
}
