//! Recording file tools: only the named file is stored, before and after.

use std::{env, path::Path};

use anyhow::Result;
use gix::bstr::ByteSlice;

use super::Recorder;
use crate::{
    agents::{Earlier, Written},
    lines,
    model::{Change, Edit, Event, FileKind, LineCounts, Version},
    repo::{Location, Repo, StoredFile, resolved, slashed},
    store::{file_log, journal::Writer},
};

pub fn user_home() -> Option<String> {
    env::home_dir().map(|home| slashed(&home))
}

impl Recorder<'_> {
    pub(super) fn before_file(&self, call: &str, path: &Path) -> Result<()> {
        self.in_work_tree_of(&resolved(path), |recorder, path, _| {
            let mut journal = recorder.journal()?;
            match recorder.repo()?.store_file(&path)? {
                StoredFile::File(version) => journal.append(Event::BeforeEdit { call: call.to_owned(), path, version }),
                StoredFile::Ignored => recorder.list_before_write(call, &path),
            }
        })
        .unwrap_or(Ok(()))
    }

    pub(super) fn after_file(&self, call: Option<&str>, path: &Path, written: &Written) -> Result<()> {
        let full = resolved(path);
        let touch = |recorder: &Recorder| recorder.journal()?.append(recorder.touch(slashed(&full)));
        self.in_work_tree_of(&full, |recorder, path, nested| {
            let (repo, mut journal) = (recorder.repo()?, recorder.journal()?);
            let StoredFile::File(on_disk) = repo.store_file(&path)? else {
                call.map_or(Ok(()), |call| recorder.record_losses(&mut journal, call, None))?;
                return journal.append(recorder.touch(slashed(&full)));
            };
            let opening = |event| match event {
                Event::BeforeEdit { call: id, path: file, version } if Some(&*id) == call && file == path => {
                    Some(version)
                }
                _ => None,
            };
            let edit = match call.map(|call| journal.recent(call, opening)).transpose()?.flatten() {
                Some(before) if before == on_disk => return Ok(()),
                Some(before) => Edit::seen(repo.site()?, Change { path, before, after: on_disk }),
                None => reported(repo, &mut journal, path, on_disk, written)?,
            };
            recorder.append_edit(&mut journal, edit, nested)
        })
        .unwrap_or_else(|| touch(self))
    }

    pub(super) fn append_edit(&self, journal: &mut Writer, edit: Edit, nested: bool) -> Result<()> {
        let (root, change) = (edit.site.root.clone(), edit.change.clone());
        // The journal is written first: an edit that was only in the shared log would belong to no session. An edit
        // in a nested repository counts as late, since no snapshot's tree will hold it.
        journal.append(Event::Edit(Edit { late: edit.late || nested, nested, ..edit }))?;
        file_log::append(&self.location, &root, &change)
    }

    pub(super) fn touch(&self, path: String) -> Event {
        Event::UnversionedWrite {
            site: self.bare_site(),
            path,
            home: user_home(),
            foreman_home: slashed(&resolved(&self.home.dir)),
        }
    }

    /// Runs `act` in the work tree that holds a file, if that belongs to this repository or to another that we record.
    /// Any other repository inside this work tree counts as part of it, and `act` is told if the file lies in one.
    fn in_work_tree_of<T>(&self, full: &Path, act: impl FnOnce(&Recorder, String, bool) -> T) -> Option<T> {
        let inside = self.location.relative(full).filter(|path| !path.is_empty());
        let nested = inside.is_some() && self.is_nested(full);
        let other = (inside.is_none() || nested).then(|| Location::find(full.parent()?)).flatten();
        let is_recorded = |other: &Location| {
            other.common_dir == self.location.common_dir || (inside.is_none() && other.private_dir().is_dir())
        };
        match other.filter(is_recorded) {
            Some(other) => other.relative(full).map(|path| act(&self.moved_to(other), path, false)),
            None => inside.map(|path| act(self, path, nested)),
        }
    }

    /// Whether a path of this work tree lies in a repository inside it.
    pub(super) fn is_nested(&self, full: &Path) -> bool {
        full.ancestors().skip(1).take_while(|dir| *dir != self.location.root).any(|dir| dir.join(".git").exists())
    }
}

/// An edit that was reported only afterwards. What is not given is read from the work tree and its history.
fn reported(
    repo: &Repo,
    journal: &mut Writer,
    path: String,
    on_disk: Option<Version>,
    written: &Written,
) -> Result<Edit> {
    let site = repo.site()?;
    let kind = on_disk.map_or(FileKind::Plain, |version| version.kind);
    let store = |content: &[u8]| repo.store_content(&path, content).map(|version| Some(Version { kind, ..version }));
    let after = written.content.as_ref().map_or(Ok(on_disk), |content| store(content.as_bytes()))?;
    let undone = undo(&repo.objects.content(after), &written.edits);
    let before = match (&written.earlier, &undone) {
        (Earlier::Absent, _) => None,
        (Earlier::Content(content), _) => store(content.as_bytes())?,
        (Earlier::Unknown, Some(content)) => store(content)?,
        (Earlier::Unknown, None) => last_known(repo, journal, &site, &path)?,
    };
    repo.objects.keep(before)?;

    let size = |version| lines::split(&repo.objects.content(version)).len();
    let seen = LineCounts { before: size(before), after: size(after) };
    // Adapters differ on whether a final newline starts a line.
    let differs = |given: Option<usize>, seen: usize| given.is_some_and(|given| given.abs_diff(seen) > 1);
    let counts =
        (differs(written.lines_before, seen.before) || differs(written.lines_after, seen.after)).then(|| LineCounts {
            before: written.lines_before.unwrap_or(seen.before),
            after: written.lines_after.unwrap_or(seen.after),
        });
    let unplaced = written.edits.iter().filter(|_| before == after);
    let passages = unplaced
        .map(|(old, new)| Ok((repo.objects.write_blob(old.as_bytes())?, repo.objects.write_blob(new.as_bytes())?)));
    let passages = passages.collect::<Result<_>>()?;
    Ok(Edit { late: true, counts, passages, ..Edit::seen(site, Change { path, before, after }) })
}

/// The content before `edits`, if each can be placed.
fn undo(content: &[u8], edits: &[(String, String)]) -> Option<Vec<u8>> {
    edits.first()?;
    edits.iter().rev().try_fold(content.to_vec(), |content, (old, new)| {
        (!new.is_empty() && content.find_iter(new).count() == 1).then(|| content.replacen(new, old, 1))
    })
}

/// The file as this session last left it, or else as it is committed.
fn last_known(repo: &Repo, journal: &mut Writer, site: &crate::model::Site, path: &str) -> Result<Option<Version>> {
    let hint = serde_json::to_string(path)?;
    let edited = journal.latest(&hint, |event| match event {
        Event::Edit(edit) if edit.change.path == path && edit.site.root == site.root => Some(edit.change.after),
        _ => None,
    })?;
    edited.map_or_else(|| repo.objects.version_at(repo.objects.tree_of(site.head)?, path), Ok)
}
