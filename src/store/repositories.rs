//! The repositories that the user has recorded or reviewed in: one small file each, so that writers never clash.

use std::{fs, path::Path};

use super::home::Home;
use crate::{
    cache, paths,
    repo::{Location, slashed},
    text,
};

const DIR: &str = "repositories";

impl Location {
    /// The same for all work trees of a repository.
    pub fn repository_id(&self) -> String {
        text::short_digest([self.common_dir.to_string_lossy()])[..12].to_owned()
    }

    /// The first work tree, which outlives the linked ones.
    fn main_root(&self) -> &Path {
        self.common_dir.parent().filter(|_| self.common_dir.ends_with(".git")).unwrap_or(&self.root)
    }

    /// What people call the repository.
    pub fn name(&self) -> String {
        paths::file_name(&slashed(self.main_root())).to_owned()
    }
}

/// Adds a repository to the list. A failure is ignored, as the list is only a convenience.
pub fn remember(home: &Home, location: &Location) {
    let file = home.dir.join(DIR).join(location.repository_id());
    if !file.exists() && home.folder(DIR).is_ok() {
        cache::replace(&file, slashed(location.main_root()).as_bytes()).ok();
    }
}

/// The listed repositories that exist now, by name. A missing one stays listed, as its disk may come back.
pub fn known(home: &Home) -> Vec<Location> {
    let found = fs::read_dir(home.dir.join(DIR)).into_iter().flatten().flatten().filter_map(|file| {
        let location = Location::find(fs::read_to_string(file.path()).ok()?.as_ref())?;
        (*file.file_name() == *location.repository_id()).then_some(location)
    });
    let mut found: Vec<Location> = found.collect();
    found.sort_by_cached_key(|location| (location.name(), location.root.clone()));
    found
}
