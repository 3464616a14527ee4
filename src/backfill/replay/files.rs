//! A transcript's edits: whole versions of a file where it gives them, and otherwise the replaced passages.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::Result;

use crate::{
    agents::{Earlier, Written},
    model::{Change, Command, Edit, Event, FileKind, Version},
    repo::{Repo, resolved, slashed},
    text,
};

pub struct Files<'a> {
    repo: &'a Repo,
    /// For each absolute path, its path from the root if git would commit it.
    paths: HashMap<PathBuf, Option<String>>,
    /// Files as the session last left them.
    known: HashMap<String, Version>,
}

impl<'a> Files<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Self { repo, paths: HashMap::new(), known: HashMap::new() }
    }

    pub fn forget_all(&mut self) {
        self.known.clear();
    }

    /// A file tool wrote `full`. `by` says where the session is.
    pub fn wrote(&mut self, by: &Command, full: &Path, written: &Written) -> Result<Event> {
        self.edit(by, full, |files, edit| {
            let known = files.known.get(&edit.change.path).and_then(|version| files.repo.objects.blob(version.id));
            let known = known.as_deref().map(text::decode);
            let before = match &written.earlier {
                Earlier::Content(content) => Some(content.as_str()),
                Earlier::Absent => None,
                Earlier::Unknown => known.as_deref(),
            };
            match written.content.clone().or_else(|| applied(before?, &written.edits)) {
                Some(after) => {
                    edit.change.before = before.map(|content| files.store(content)).transpose()?;
                    edit.change.after = Some(files.store(&after)?);
                }
                None => {
                    let pair = |(old, new): &(String, String)| Ok((files.store(old)?.id, files.store(new)?.id));
                    edit.passages = written.edits.iter().map(pair).collect::<Result<_>>()?;
                }
            }
            Ok(())
        })
    }

    pub fn deleted(&mut self, by: &Command, full: &Path, content: Option<&str>) -> Result<Event> {
        self.edit(by, full, |files, edit| {
            edit.change.before = content.map(|content| files.store(content)).transpose()?;
            Ok(())
        })
    }

    /// A command wrote `full`, and the content is not known.
    pub fn overwritten(&mut self, by: &Command, full: &Path) -> Result<Event> {
        self.edit(by, full, |_, _| Ok(()))
    }

    /// What git would not commit is only named, and its content is never stored.
    fn edit(&mut self, by: &Command, full: &Path, fill: impl FnOnce(&Self, &mut Edit) -> Result<()>) -> Result<Event> {
        let (repo, site) = (self.repo, by.site.clone());
        let committed = || {
            let path = repo.location.relative(&resolved(full)).filter(|path| !path.is_empty())?;
            // It may be a folder that is gone, which a pattern for folders would not match by its name alone.
            let ignored = |path: &str| repo.is_ignored(path).unwrap_or(true);
            (!ignored(&path) && !ignored(&format!("{path}/"))).then_some(path)
        };
        let Some(path) = self.paths.entry(full.to_owned()).or_insert_with(committed).clone() else {
            let (home, foreman_home) = (by.home.clone(), by.foreman_home.clone());
            return Ok(Event::UnversionedWrite { site, path: slashed(&resolved(full)), home, foreman_home });
        };
        let change = Change { path: path.clone(), before: None, after: None };
        let mut edit = Edit { late: true, ..Edit::seen(site, change) };
        fill(self, &mut edit)?;
        match edit.change.after {
            Some(version) => self.known.insert(path, version),
            None => self.known.remove(&path),
        };
        Ok(Event::Edit(edit))
    }

    fn store(&self, content: &str) -> Result<Version> {
        Ok(Version { id: self.repo.objects.write_blob(content.as_bytes())?, kind: FileKind::Plain })
    }
}

/// The content after `edits`, if each can be placed. An agent replaces a passage that occurs twice only if asked to
/// replace all.
fn applied(content: &str, edits: &[(String, String)]) -> Option<String> {
    edits.first()?;
    edits.iter().try_fold(content.to_owned(), |content, (old, new)| match old.is_empty() {
        true => content.is_empty().then(|| new.clone()),
        false => content.contains(old).then(|| content.replace(old, new)),
    })
}
