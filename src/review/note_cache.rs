//! Caches with one entry per note of records. Bringing one up to date reads only the notes that have changed.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::Workspace;
use crate::{cache, error::problem, model::Oid, store::records};

/// Something derived from each note, kept up to date with the notes' tip.
#[derive(Serialize, Deserialize)]
pub(super) struct NoteCache<T> {
    /// The digest of what else the entries depend on.
    basis: String,
    tip: Option<Oid>,
    pub entries: BTreeMap<Oid, T>,
}

impl<T: Serialize + DeserializeOwned> NoteCache<T> {
    pub fn load(file: &Path, basis: String) -> Self {
        let cached = cache::read_compact::<Self>(file).filter(|cached| cached.basis == basis);
        cached.unwrap_or(Self { basis, tip: None, entries: BTreeMap::new() })
    }

    /// Returns whether anything changed. `derive` gets a note's key and blob.
    pub fn follow(&mut self, workspace: &Workspace, derive: impl Fn(Oid, Oid) -> Result<Option<T>>) -> Result<bool> {
        let notes = records::notes(&workspace.repo);
        let tip = notes.tip()?;
        if tip == self.tip {
            return Ok(false);
        }
        let changed = notes.changed(self.tip, tip).or_else(|_| {
            self.entries.clear();
            notes.changed(None, tip)
        });
        for (key, note) in
            changed.with_context(|| problem!("cannot read {}", records::REF; "`git fsck` tells what is missing"))?
        {
            match note.map(|note| derive(key, note)).transpose()?.flatten() {
                Some(entry) => self.entries.insert(key, entry),
                None => self.entries.remove(&key),
            };
        }
        self.tip = tip;
        Ok(true)
    }
}
