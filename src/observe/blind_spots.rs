//! Where a file can change with no event in its folder.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use crate::repo::{Repo, Stamp};

/// With more hard-linked files, checking each would cost what events save.
const MAX_LINKED: usize = 1_000;

/// Whether only this kernel writes to the file system of `dir`, and tells of it in order. Network and shared folders
/// are also written from elsewhere.
#[cfg(target_os = "linux")]
pub fn reports_every_write(dir: &Path) -> bool {
    use std::{ffi::CString, mem::MaybeUninit, os::unix::ffi::OsStrExt};

    /// ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS and bcachefs.
    const LOCAL: [u32; 8] =
        [0xef53, 0x5846_5342, 0x9123_683e, 0x0102_1994, 0x794c_7630, 0x2fc1_2fc1, 0xf2f5_2010, 0xca45_1a4e];
    let mut found = MaybeUninit::<libc::statfs>::uninit();
    // SAFETY: the path ends in a NUL, and `found` is read only after the call has filled it.
    CString::new(dir.as_os_str().as_bytes()).is_ok_and(|dir| unsafe {
        libc::statfs(dir.as_ptr(), found.as_mut_ptr()) == 0 && LOCAL.contains(&(found.assume_init().f_type as u32))
    })
}

#[cfg(not(target_os = "linux"))]
pub fn reports_every_write(_: &Path) -> bool {
    false
}

/// Files that can be written under another name, with how they were last seen.
pub struct Linked(BTreeMap<PathBuf, Option<Stamp>>);

impl Linked {
    /// Those of `files` that git would commit. `None` if they are too many.
    pub fn among(repo: &Repo, files: impl Iterator<Item = PathBuf>) -> Option<Self> {
        let ignored =
            |file: &Path| repo.location.relative(file).is_none_or(|path| repo.is_ignored(&path).unwrap_or(false));
        let linked = files.filter(|file| has_other_names(file) && !ignored(file)).take(MAX_LINKED + 1);
        Some(Self(linked.map(|file| (file, None)).collect())).filter(|linked| linked.0.len() <= MAX_LINKED)
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.0.keys().all(|file| self.0.contains_key(file))
    }

    /// Those that may have changed since the last call.
    pub fn changed(&mut self) -> impl Iterator<Item = PathBuf> {
        self.0.iter_mut().filter_map(|(file, seen)| {
            let earlier = std::mem::replace(seen, Stamp::of(file));
            (earlier.is_none() || earlier != *seen).then(|| file.clone())
        })
    }
}

#[cfg(unix)]
fn has_other_names(file: &Path) -> bool {
    file.symlink_metadata().is_ok_and(|found| found.is_file() && std::os::unix::fs::MetadataExt::nlink(&found) > 1)
}

#[cfg(not(unix))]
fn has_other_names(_: &Path) -> bool {
    false
}
