//! Telling that `team sync` would find nothing new, without reading a pack.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{
    cache,
    gate::{Gate, range},
    model::Oid,
    repo::{Repo, Stamp, files_in},
    store::{
        packs::{self, PackBlob},
        records,
    },
    team::{export, in_work_tree},
    text,
};

/// All that decides what a sync imports and packs.
#[derive(Serialize, Deserialize)]
pub struct SyncState {
    /// The commits whose history was searched for packs.
    tips: Vec<Oid>,
    /// The digest of the rest.
    digest: String,
}

impl SyncState {
    /// `all` is whether every session is to be packed.
    pub fn now(gate: &Gate, all: bool) -> Result<Self> {
        let (workspace, repo) = (gate.workspace, &gate.workspace.repo);
        let mut files: Vec<PathBuf> = files_in(&in_work_tree(&repo.location, packs::DIR)?).collect();
        files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        let stamps: Vec<Option<Stamp>> = files.iter().map(|file| Stamp::even_if_recent(file)).collect();
        let mut outgoing = Vec::from_iter(export::outgoing(gate)?);
        outgoing.sort_unstable();
        let names = repo.location.branch().map(|branch| range::names_of(repo, branch));
        let rest = (all, stamps, outgoing, names, records::notes(repo).tip()?, workspace.trust.digest());
        Ok(Self { tips: packs::tips(repo)?, digest: text::short_digest([serde_json::to_string(&rest)?]) })
    }

    /// Whether a sync left things so, and no commit since has touched a pack.
    pub fn is_synced(&self, repo: &Repo) -> bool {
        let adds_none = |to: &[Oid], from: &[Oid]| PackBlob::ever_in(repo, to, from).is_ok_and(|new| new.is_empty());
        cache::read::<Self>(&Self::file(repo)).is_some_and(|last| {
            last.digest == self.digest
                && (last.tips == self.tips || (adds_none(&self.tips, &last.tips) && adds_none(&last.tips, &self.tips)))
        })
    }

    pub fn remember(&self, repo: &Repo) {
        cache::write(&Self::file(repo), self);
    }

    fn file(repo: &Repo) -> PathBuf {
        repo.location.private_dir().join("cache/synced")
    }
}
