//! The folders of a work tree in which git would notice a change, and the rules that decide it.

use std::{
    cell::LazyCell,
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use gix::{
    bstr::{BStr, ByteSlice},
    index::{State, entry::Mode},
};

use super::Repo;
use crate::text;

#[derive(Default)]
pub struct Folders {
    pub entered: Vec<PathBuf>,
    /// Nested repositories, and ignored folders that hold nothing tracked.
    pub skipped: Vec<PathBuf>,
    /// Those with a `.git` in them, and whether that is a repository.
    pub nested: Vec<(PathBuf, bool)>,
}

pub fn is_repository(dir: &Path) -> bool {
    gix::discover::is_git(&dir.join(".git")).is_ok()
}

/// Whether only this kernel writes to the file system of `dir`. It then tells of each change in order, and dates the folder
/// in which a name comes or goes. Network and shared folders are also written from elsewhere.
#[cfg(target_os = "linux")]
pub fn is_local(dir: &Path) -> bool {
    /// ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS and bcachefs.
    const LOCAL: [u32; 8] =
        [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0x794c_7630, 0x2fc1_2fc1, 0xf2f5_2010, 0xca45_1a4e];
    rustix::fs::statfs(dir).is_ok_and(|found| LOCAL.contains(&(found.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
pub fn is_local(_: &Path) -> bool {
    false
}

/// Whether a file of the work tree says how git treats others.
pub fn is_rule_file(path: &BStr) -> bool {
    path.ends_with(b".gitignore") || path.ends_with(b".gitattributes")
}

impl Repo {
    /// The folders at and below `tops`.
    pub fn folders(&self, mut tops: Vec<PathBuf>) -> Result<Folders> {
        let mut excludes = self.excludes(&State::new(self.git.object_hash()))?;
        let (mut folders, index) = (Folders::default(), LazyCell::new(|| self.git.index_or_empty()));
        tops.retain(|dir| dir.symlink_metadata().is_ok_and(|found| found.is_dir()));
        while let Some(dir) = tops.pop() {
            let Some(path) = self.location.relative(&dir).as_deref().map(text::path_from_text) else { continue };
            if dir.ends_with(".git") {
                continue;
            }
            let nested = (!path.is_empty() && dir.join(".git").exists()).then(|| is_repository(&dir));
            folders.nested.extend(nested.map(|is_repository| (dir.clone(), is_repository)));
            let prefix = [path.as_slice(), b"/"].concat();
            let untracked = || index.as_ref().is_ok_and(|index| index.prefixed_entries(prefix.as_bstr()).is_none());
            let ignored = !path.is_empty() && excludes.at_entry(path.as_bstr(), Some(Mode::DIR))?.is_excluded();
            match fs::read_dir(&dir) {
                Ok(entries) if !((ignored || nested == Some(true)) && untracked()) => {
                    let inside = entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
                    tops.extend(inside.map(|entry| entry.path()));
                    folders.entered.push(dir);
                }
                _ => folders.skipped.push(dir),
            }
        }
        Ok(folders)
    }

    /// A digest of what decides, from outside the work tree, which files git takes and how it reads them.
    pub fn rules(&self) -> String {
        let config = self.git.config_snapshot();
        let sections = ["core", "filter"].into_iter().filter_map(|name| config.sections_by_name(name)).flatten();
        let global = |key: &str, name: &str| {
            let named = config.trusted_path(key).ok().flatten();
            named.or_else(|| gix::path::env::xdg_config(name, &mut |variable| env::var_os(variable)))
        };
        let own = ["exclude", "attributes"].map(|name| Some(self.location.common_dir.join("info").join(name)));
        let files =
            own.into_iter().chain([global("core.excludesFile", "ignore"), global("core.attributesFile", "attributes")]);
        let contents = files.map(|file| file.and_then(|file| fs::read(file).ok()).unwrap_or_default());
        let parts = sections.map(|section| section.to_bstring().into()).chain(contents);
        text::digest(&gix::bstr::join("\0", parts))
    }
}
