//! Installed packages, which no snapshot holds. They are copied, since a test could write or delete through a link.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Component, Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use super::relocate::Relocation;
use crate::{
    paths,
    words::{fits_any, listed},
};

const FOLDERS: &str = "node_modules .venv venv vendor .bundle deps";
/// The files in which installers write down where a project or an environment is.
const POINTERS: &str = "*.pth *.egg-link __editable__*.py _editable_*.py direct_url.json pyvenv.cfg";
/// Caches that would lead back to the files that they were made from.
const BOUND_TO_PLACE: &str = "*-pytest-*.pyc";
const SCRIPT_FOLDERS: &str = "bin .bin Scripts";
const MAX_SCRIPT: u64 = 1 << 20;
const MAX_BYTES: u64 = 8 << 30;

/// The folders of packages among some paths of the work tree. Of one that also has files in the snapshot, only the
/// given paths are taken.
pub fn among<'a>(root: &Path, candidates: &[&'a str], has_files: impl Fn(&str) -> bool) -> BTreeSet<&'a str> {
    let is_packages = |folder: &&str| {
        let dir = root.join(folder);
        (listed(FOLDERS, paths::file_name(folder)) && dir.is_dir()) || dir.join("pyvenv.cfg").exists()
    };
    let of_candidate = |path: &&'a str| {
        let path = path.trim_end_matches('/');
        let folder = path.match_indices('/').map(|(at, _)| &path[..at]).chain([path]).find(is_packages)?;
        Some(if has_files(folder) { path } else { folder })
    };
    candidates.iter().filter_map(of_candidate).collect()
}

pub struct Copier<'a> {
    pub relocation: &'a Relocation,
    pub cancel: &'a AtomicBool,
    pub bytes: u64,
}

impl Copier<'_> {
    pub fn copy(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        let found = fs::symlink_metadata(from)?;
        self.bytes += found.len();
        if self.bytes > MAX_BYTES || self.cancel.load(Ordering::Relaxed) {
            return Err(io::Error::other(format!("they are larger than {} GiB", MAX_BYTES >> 30)));
        }
        if found.is_symlink() {
            gix_fs::symlink::create(&link_target(from, &fs::read_link(from)?, self.relocation), to)
        } else if found.is_dir() {
            fs::create_dir_all(to)?;
            fs::read_dir(from)?
                .try_for_each(|entry| entry.and_then(|it| self.copy(&it.path(), &to.join(it.file_name()))))
        } else if found.is_file() && !fits_any(BOUND_TO_PLACE, &from.file_name().unwrap_or_default().to_string_lossy())
        {
            self.copy_file(from, to, &found)
        } else {
            Ok(())
        }
    }

    fn copy_file(&self, from: &Path, to: &Path, found: &fs::Metadata) -> io::Result<()> {
        let name =
            |path: Option<&Path>| path.and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
        let may_point = fits_any(POINTERS, &name(Some(from))) || listed(SCRIPT_FOLDERS, &name(from.parent()));
        if may_point
            && found.len() <= MAX_SCRIPT
            && let text = fs::read(from)?
            && let Some(moved) = self.relocation.bytes(&text).filter(|_| !crate::lines::is_binary(&text))
        {
            return fs::write(to, moved).and_then(|()| fs::set_permissions(to, found.permissions()));
        }
        fs::copy(from, to)?;
        // Python compiles a module again if its time differs, which only costs time.
        if to.extension().is_some_and(|extension| extension == "py") {
            fs::File::open(to).and_then(|file| file.set_modified(found.modified()?)).ok();
        }
        Ok(())
    }
}

/// Where the copy of a link has to lead: into the copy if the original leads into the work tree, and otherwise to the
/// same place.
pub fn link_target(link: &Path, target: &Path, relocation: &Relocation) -> PathBuf {
    let mut absolute = link.parent().unwrap_or(link).to_owned();
    for part in target.components() {
        match part {
            Component::ParentDir => drop(absolute.pop()),
            Component::CurDir => {}
            part => absolute.push(part),
        }
    }
    relocation.path(&absolute).unwrap_or(absolute)
}
