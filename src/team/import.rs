//! Bringing the records of packs into the notes, where listing, reviewing and the brief find them.

use std::{
    collections::{BTreeSet, HashSet},
    fs, io,
    path::PathBuf,
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::{
    cache,
    model::Oid,
    repo::{Objects, Repo},
    review::Workspace,
    store::{
        packs::{self, PackBlob},
        records::{self, Record},
        team,
    },
};

const MAX_IN_A_HOOK: usize = 100;

pub struct Pack {
    pub path: String,
    pub content: Vec<u8>,
}

impl Pack {
    pub fn in_work_tree(repo: &Repo) -> Result<Vec<Self>> {
        let files = match fs::read_dir(super::in_work_tree(&repo.location, packs::DIR)?) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            files => files.with_context(|| format!("cannot read {}", packs::DIR))?,
        };
        let mut found = Vec::new();
        for file in files {
            let file = file?;
            let (path, metadata) = (format!("{}/{}", packs::DIR, file.file_name().display()), file.metadata()?);
            // Anything else is left empty, and so does not match its name.
            let readable = metadata.is_file() && metadata.len() <= Objects::MAX_BLOB;
            if packs::is_pack(&path) {
                found.push(Self { path, content: if readable { fs::read(file.path())? } else { Vec::new() } });
            }
        }
        found.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(found)
    }

    /// Those that `HEAD` and the main line have, or once had.
    pub fn in_history(repo: &Repo) -> Result<Vec<Self>> {
        Self::read(repo, PackBlob::ever_in(repo, &packs::tips(repo)?, &[])?)
    }

    /// Those that `HEAD` has, or once had.
    pub fn on_branch(repo: &Repo) -> Result<Vec<Self>> {
        Self::read(repo, PackBlob::ever_in(repo, repo.reference("HEAD")?.as_slice(), &[])?)
    }

    fn read(repo: &Repo, packs: impl IntoIterator<Item = PackBlob>) -> Result<Vec<Self>> {
        packs.into_iter().map(|pack| Ok(Self { content: pack.read(repo)?, path: pack.path })).collect()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rejected {
    pub pack: String,
    pub cause: String,
}

impl std::fmt::Display for Rejected {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the pack {} was tampered with, and is rejected: {}", self.pack, self.cause)
    }
}

#[derive(Default)]
pub struct Imported {
    pub records: usize,
    /// The fingerprints of unknown keys that signed some of them.
    pub untrusted: BTreeSet<String>,
    pub rejected: Vec<Rejected>,
}

/// Adds the packs' records to the notes, each pack whole or not at all. Records by unknown keys show as untrusted.
pub fn import(workspace: &Workspace, packs: &[Pack]) -> Result<Imported> {
    let (mut imported, mut new, mut seen) = (Imported::default(), Vec::new(), HashSet::new());
    for pack in packs {
        let mut unknown = Vec::new();
        for line in records::lines(&pack.content) {
            let note = Record::skim(line).map(|statement| workspace.note(statement.session())).transpose()?;
            let adds = |note: Vec<u8>| {
                let has = |note: &[u8]| records::lines(note).any(|known| known == line);
                !has(&note) && has(&records::union(&note, line))
            };
            unknown.extend(note.is_none_or(adds).then_some(line));
        }
        if unknown.is_empty() && packs::name_for(&pack.content) == pack.path {
            continue;
        }
        match packs::open(&pack.path, &pack.content) {
            Ok(records) => new.extend(records.into_iter().filter(|record| unknown.contains(&&*record.line))),
            Err(cause) => imported.rejected.push(Rejected { pack: pack.path.clone(), cause: format!("{cause:#}") }),
        }
    }
    new.retain(|record| seen.insert(record.line.clone()));
    records::append(&workspace.repo, &new, "Import packs")?;
    let untrusted = new.iter().filter(|record| record.holder(&workspace.trust).is_none());
    imported.untrusted = untrusted.map(|record| record.signer.fingerprint()).collect();
    imported.records = new.len();
    Ok(imported)
}

/// What [`refresh`] has imported so far.
#[derive(Default, Serialize, Deserialize)]
struct Progress {
    tips: Vec<Oid>,
    /// The team's folder in each of them.
    folders: Vec<Oid>,
    rejected: Vec<Rejected>,
}

impl Progress {
    fn file(repo: &Repo) -> PathBuf {
        repo.location.private_dir().join("cache/imported")
    }

    fn read(repo: &Repo) -> Result<Self> {
        let has_notes = records::notes(repo).tip()?.is_some();
        Ok(cache::read(&Self::file(repo)).filter(|_| has_notes).unwrap_or_default())
    }

    /// The packs of `HEAD` that have not been looked at, or are still to be mended.
    fn unread(&self, repo: &Repo) -> Result<Vec<PackBlob>> {
        let last = self.tips.first().copied().filter(|&last| repo.objects.tree_of(Some(last)).is_ok());
        PackBlob::between(repo, last.filter(|_| self.rejected.is_empty()), repo.reference("HEAD")?)
    }
}

/// Imports the packs that were committed since last time. Returns the rejected ones that `HEAD` still has.
pub fn refresh(workspace: &Workspace) -> Result<Vec<Rejected>> {
    let (repo, objects, tips) = (&workspace.repo, &workspace.repo.objects, packs::tips(&workspace.repo)?);
    let folders = tips.iter().map(|&tip| objects.folder_at(objects.tree_of(Some(tip))?, team::DIR));
    let folders: Vec<Oid> = folders.filter_map(Result::transpose).collect::<Result<_>>()?;
    if folders.is_empty() {
        return Ok(Vec::new());
    }
    let mut progress = Progress::read(repo)?;
    if progress.folders != folders {
        let present = progress.unread(repo)?;
        // Commits that were seen before may have been collected since.
        let mut earlier =
            PackBlob::ever_in(repo, &tips, &progress.tips).or_else(|_| PackBlob::ever_in(repo, &tips, &[]))?;
        earlier.retain(|pack| present.binary_search(pack).is_err());
        let rejected = import(workspace, &Pack::read(repo, present)?)?.rejected;
        import(workspace, &Pack::read(repo, earlier)?)?;
        progress = Progress { tips, folders, rejected };
        cache::write(&Progress::file(repo), &progress);
    }
    Ok(progress.rejected)
}

/// Imports what a pull has brought, in the little time that a hook has. More than that waits for [`refresh`].
pub fn catch_up(workspace: &Workspace) -> Result<()> {
    let unread = Progress::read(&workspace.repo)?.unread(&workspace.repo)?;
    if unread.len() <= MAX_IN_A_HOOK {
        import(workspace, &Pack::read(&workspace.repo, unread)?)?;
    }
    Ok(())
}
