//! Replacing files of the work tree. All new contents are written first and then renamed into place, so that a full disk
//! or a failing filter leaves every file as it was.

use std::{
    collections::HashSet,
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use crate::{
    error::problem,
    lines,
    model::Change,
    repo::{Location, Repo},
    text,
};

/// What a path holds, before any filter.
#[derive(PartialEq)]
pub enum Content {
    /// Nothing, or a folder.
    Absent,
    Link(PathBuf),
    Bytes(Vec<u8>),
}

impl Content {
    pub fn of(path: &Path) -> io::Result<Self> {
        Ok(match kind_of(path)? {
            None => Self::Absent,
            Some(kind) if kind.is_symlink() => Self::Link(fs::read_link(path)?),
            Some(_) => Self::Bytes(fs::read(path)?),
        })
    }

    /// This content with the change from `base` to `other`. `None` if they clash, or are not all text.
    pub fn merged(&self, location: &Location, base: &Self, other: &Self) -> Result<Option<Vec<u8>>> {
        let (scratch, names) = (tempfile::tempdir()?, ["now", "base", "other"]);
        for (name, content) in names.iter().zip([self, base, other]) {
            match content {
                Self::Bytes(bytes) if !lines::is_binary(bytes) => fs::write(scratch.path().join(name), bytes)?,
                _ => return Ok(None),
            }
        }
        let files = names.map(|name| scratch.path().join(name));
        Ok(location.git().args(["merge-file", "--stdout"]).args(files).bytes().ok())
    }
}

/// `None` unless there is a file or a link.
fn kind_of(path: &Path) -> io::Result<Option<fs::FileType>> {
    match path.symlink_metadata() {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        found => Ok(Some(found?.file_type()).filter(|kind| kind.is_file() || kind.is_symlink())),
    }
}

/// Copies a file with its mode, or a link as a link. If there is neither, it does nothing.
pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    match kind_of(from)? {
        None => Ok(()),
        Some(kind) if kind.is_symlink() => gix_fs::symlink::create(&fs::read_link(from)?, to),
        Some(_) => fs::copy(from, to).map(drop),
    }
}

/// The same, for a copy that is about to be the only one.
pub fn copy_durably(from: &Path, to: &Path) -> io::Result<()> {
    copy(from, to).inspect(|()| sync(to))
}

/// Flushes a file to disk, where the system lets a reader do that.
pub fn sync(file: &Path) {
    if !file.is_symlink() {
        fs::File::open(file).and_then(|file| file.sync_all()).ok();
    }
}

pub struct Replacement {
    path: String,
    pub target: PathBuf,
    /// The new file. If there is none, the target is removed.
    pub staged: PathBuf,
}

/// New contents that wait in a hidden folder of the work tree, from where a rename can put them in place.
pub struct Stage {
    pub location: Location,
    dir: TempDir,
    pub replacements: Vec<Replacement>,
}

impl Stage {
    pub fn new(location: &Location) -> Result<Self> {
        let root = &location.root;
        let dir = tempfile::Builder::new().prefix(".foreman-restore-").tempdir_in(root);
        let dir = dir.with_context(|| format!("cannot write to {}", root.display()))?;
        // Keeps it out of the snapshots of an agent that is at work meanwhile.
        fs::write(dir.path().join(".gitignore"), "*")?;
        Ok(Self { location: location.clone(), dir, replacements: Vec::new() })
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.replacements.iter().map(|replacement| replacement.path.as_str())
    }

    fn add(&mut self, path: &str) -> Result<&Replacement> {
        let staged = self.dir.path().join(self.replacements.len().to_string());
        self.replacements.push(Replacement { path: path.to_owned(), target: self.location.absolute(path)?, staged });
        Ok(&self.replacements[self.replacements.len() - 1])
    }

    pub fn copy(&mut self, path: &str, from: &Path) -> Result<()> {
        Ok(copy(from, &self.add(path)?.staged)?)
    }

    /// Stages these bytes, with the mode of the file `like`.
    pub fn write(&mut self, path: &str, bytes: &[u8], like: &Path) -> Result<()> {
        let staged = &self.add(path)?.staged;
        fs::write(staged, bytes)?;
        Ok(fs::set_permissions(staged, like.metadata()?.permissions())?)
    }

    /// Stages the later side of each change as git would check it out. A file keeps who may read and write it.
    pub fn check_out(&mut self, repo: &Repo, changes: &[Change]) -> Result<()> {
        let (objects, tree) = (&repo.objects, self.dir.path().join("tree"));
        let written = changes.iter().filter(|change| change.after.is_some());
        let written = written.map(|change| (change.path.as_str(), change.after));
        repo.check_out(objects.edit_tree(objects.empty_tree(), written)?, &tree)?;
        for change in changes {
            let Replacement { target, staged, .. } = self.add(&change.path)?;
            if change.after.is_some() {
                fs::rename(tree.join(gix::path::from_bstring(text::path_from_text(&change.path))?), staged)?;
                keep_access(target, staged)?;
            }
        }
        self.refuse_obstacles()
    }

    fn refuse_obstacles(&self) -> Result<()> {
        let (written, removed): (Vec<_>, Vec<_>) = self.replacements.iter().partition(|it| it.writes());
        let removed: HashSet<&Path> = removed.iter().map(|replacement| replacement.target.as_path()).collect();
        for Replacement { path, target, .. } in written {
            if let Some(obstacle) = obstacle(target, &self.location.root, &removed) {
                bail!(
                    problem!("restoring {path} would destroy {}", obstacle.display(); "move that away, and try again")
                );
            }
        }
        Ok(())
    }

    /// Puts the staged files in place. Removals go first, as a file may take the place of a folder, or the reverse.
    pub fn commit(&self) -> Result<()> {
        self.refuse_obstacles()?;
        let (written, removed): (Vec<_>, Vec<_>) = self.replacements.iter().partition(|it| it.writes());
        for Replacement { path, target, .. } in removed {
            let folders = || target.ancestors().skip(1).take_while(|dir| *dir != self.location.root);
            if kind_of(target)?.is_some() && !folders().any(Path::is_symlink) {
                fs::remove_file(target).with_context(|| format!("cannot remove {path}"))?;
                // As in a checkout, folders that this empties go too.
                folders().find(|dir| fs::remove_dir(dir).is_err());
            }
        }
        for Replacement { path, target, staged } in written {
            let put = || {
                target.parent().map_or(Ok(()), fs::create_dir_all)?;
                if target.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                    // It holds only empty folders, or it would have been an obstacle.
                    fs::remove_dir_all(target)?;
                }
                fs::rename(staged, target)
            };
            put().with_context(|| format!("cannot write {path}"))?;
        }
        Ok(())
    }
}

impl Replacement {
    fn writes(&self) -> bool {
        self.staged.symlink_metadata().is_ok()
    }
}

/// Gives `new` the permissions of `old`, except for whether it is executable.
#[cfg(unix)]
fn keep_access(old: &Path, new: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;

    let mode = |file: &Path| Some(file.symlink_metadata().ok().filter(fs::Metadata::is_file)?.permissions().mode());
    let (Some(old), Some(fresh)) = (mode(old), mode(new)) else { return Ok(()) };
    let mode = match (old & 0o100 != 0, fresh & 0o100 != 0) {
        (false, true) => old | ((old & 0o444) >> 2),
        (true, false) => old & !0o111,
        _ => old,
    };
    fs::set_permissions(new, fs::Permissions::from_mode(mode))
}

#[cfg(not(unix))]
fn keep_access(_: &Path, _: &Path) -> io::Result<()> {
    Ok(())
}

/// A file that is not being `removed`, and that stands where `target` needs a folder, or in a folder at its place.
fn obstacle(target: &Path, root: &Path, removed: &HashSet<&Path>) -> Option<PathBuf> {
    fn inside(dir: &Path, removed: &HashSet<&Path>) -> Option<PathBuf> {
        let entries = fs::read_dir(dir).ok().filter(|_| !dir.is_symlink())?.flatten();
        entries.into_iter().find_map(|entry| match entry.file_type() {
            Ok(kind) if kind.is_dir() => inside(&entry.path(), removed),
            _ => Some(entry.path()).filter(|file| !removed.contains(file.as_path())),
        })
    }
    let is_file = |path: &&Path| path.symlink_metadata().is_ok_and(|found| !found.is_dir()) && !removed.contains(*path);
    let above = target.ancestors().skip(1).take_while(|dir| *dir != root).find(is_file);
    above.map(Path::to_owned).or_else(|| inside(target, removed))
}
