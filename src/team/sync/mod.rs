//! `team sync`: theirs in, ours out.

mod state;

use anyhow::Result;

use self::state::SyncState;
use super::{
    export::{self, Export},
    import::{self, Imported, Pack, Rejected},
    notes,
    share::{Sharing, parcel::Parcel},
};
use crate::{
    gate::{Gate, annotate},
    review::{Workspace, index::Index},
    store::{records, team::ROSTER},
};

#[derive(Clone, Copy)]
pub struct Options {
    /// Pack every session, not only this branch's.
    pub all: bool,
    pub commit: bool,
    /// Exchange all the notes with the remote.
    pub notes: bool,
    pub prune: bool,
}

#[derive(Default)]
pub struct Synced {
    pub imported: Imported,
    /// The paths of packs.
    pub written: Vec<String>,
    pub pruned: Vec<String>,
    pub committed: bool,
    /// The remote with which all the notes were exchanged.
    pub remote: Option<String>,
    /// Why the notes that the team shares could not be fetched or sent. Packs do not depend on them.
    pub unshared: Option<anyhow::Error>,
}

impl Synced {
    /// The rejected packs that were put back from this clone's records, and those that were not.
    pub fn mended_and_not(&self) -> (Vec<Rejected>, Vec<Rejected>) {
        self.imported.rejected.iter().cloned().partition(|rejected| self.written.contains(&rejected.pack))
    }
}

pub fn run(workspace: &Workspace, options: Options) -> Result<Synced> {
    let (repo, sharing) = (&workspace.repo, Sharing::of(&workspace.repo));
    let fetched = sharing.as_ref().map(|sharing| sharing.fetch().map(|()| sharing));
    let index = Index::update(workspace)?;
    let gate = Gate::new(workspace, &index, None)?;
    let unshared = fetched
        .and_then(|sharing| sharing.and_then(|sharing| sharing.send(&Parcel::of_pushed_branch(sharing, &gate)?)).err());
    let is_idle = !options.notes && !options.prune && SyncState::now(&gate, options.all)?.is_synced(repo);
    let mut synced = Synced { unshared, ..if is_idle { Synced::default() } else { exchange(workspace, options)? } };
    synced.committed = options.commit && export::commit(repo, &synced.mended_and_not().1)?;
    Ok(synced)
}

/// Reads every pack, and writes those that are missing.
fn exchange(workspace: &Workspace, options: Options) -> Result<Synced> {
    let repo = &workspace.repo;
    let mut present = Pack::in_work_tree(repo)?;
    let mut imported = import::import(workspace, &present)?;
    present.retain(|pack| imported.rejected.iter().all(|rejected| rejected.pack != pack.path));
    // A bad pack that is only in history has been dealt with.
    let earlier = import::import(workspace, &Pack::in_history(repo)?)?;
    imported.records += earlier.records;
    imported.untrusted.extend(earlier.untrusted);

    let (notes_before, mut index) = (records::notes(repo).tip()?, Index::update(workspace)?);
    let remote = options.notes.then(|| notes::remote(repo)).transpose()?;
    if let Some(remote) = &remote {
        annotate::refresh(workspace, &index).ok();
        notes::exchange(repo, remote)?;
        index = Index::update(workspace)?;
    }
    let has_roster = workspace.team.roster.is_some() || repo.location.absolute(ROSTER)?.exists();
    let wants_packs = has_roster || !options.notes || options.commit || options.all;
    let gate = Gate::new(workspace, &index, None)?;
    let export = Export::new(&gate, &present)?;
    let written = if wants_packs { export.write(options.all, options.commit)? } else { Vec::new() };
    let pruned = if options.prune { export.prune()? } else { Vec::new() };
    let state = SyncState::now(&gate, options.all)?;
    // A hook may have sealed a session meanwhile, and that one is not packed.
    if wants_packs && !options.prune && imported.rejected.is_empty() && records::notes(repo).tip()? == notes_before {
        state.remember(repo);
    }
    Ok(Synced { imported, written, pruned, remote, ..Synced::default() })
}
