//! Edits to a user's file that can be undone byte for byte.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::{cache, error::problem, repo::resolved, text};

#[derive(Serialize, Deserialize)]
struct Saved {
    original: Option<String>,
    /// The digest of the file as we left it. If it has changed since, the original is out of date.
    edited: String,
    /// How many of the folders above it we made.
    made_folders: usize,
}

/// The folder in which originals are kept.
pub struct Backups(pub PathBuf);

/// `None` if there is no such file. Only UTF-8 can be written back unchanged.
pub fn read(file: &Path) -> Result<Option<String>> {
    match fs::read(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => String::from_utf8(bytes?)
            .ok()
            .with_context(|| problem!("it is not UTF-8"; "save it as UTF-8, and try again"))
            .map(Some),
    }
}

/// Writes through links, and keeps the file's permissions.
fn write(file: &Path, content: &str) -> Result<()> {
    let target = resolved(file);
    if !target.exists() {
        fs::create_dir_all(target.parent().context("it has no folder")?)?;
        fs::write(&target, "")?;
    }
    let permissions = fs::metadata(&target)?.permissions();
    cache::replace(&target, content.as_bytes())?;
    Ok(fs::set_permissions(&target, permissions)?)
}

impl Backups {
    fn slot(&self, file: &Path) -> PathBuf {
        self.0.join(format!("{}.json", text::short_digest([resolved(file).to_string_lossy()])))
    }

    fn saved(&self, file: &Path, current: Option<&str>) -> Option<Saved> {
        let saved: Saved = serde_json::from_slice(&fs::read(self.slot(file)).ok()?).ok()?;
        (saved.edited == text::digest(current?.as_bytes())).then_some(saved)
    }

    pub fn has_edited(&self, file: &Path) -> bool {
        self.slot(file).exists()
    }

    /// Returns whether `add` changed the file.
    pub fn edit(&self, file: &Path, add: impl FnOnce(Option<&str>) -> Result<String>) -> Result<bool> {
        let current = read(file)?;
        let edited = add(current.as_deref())?;
        if current.as_ref() == Some(&edited) {
            return Ok(false);
        }
        let made_folders = file.ancestors().skip(1).take_while(|folder| !folder.exists()).count();
        let first = self.saved(file, current.as_deref()).unwrap_or(Saved {
            original: current,
            edited: String::new(),
            made_folders,
        });
        fs::create_dir_all(&self.0)?;
        cache::replace(
            &self.slot(file),
            &serde_json::to_vec(&Saved { edited: text::digest(edited.as_bytes()), ..first })?,
        )?;
        write(file, &edited)?;
        Ok(true)
    }

    /// Puts the original back if nobody has edited the file since, and then lets `remove` take out what is still
    /// ours. `remove` gives `None` where nothing else is left.
    pub fn undo(&self, file: &Path, remove: impl FnOnce(&str) -> Result<Option<String>>) -> Result<bool> {
        let current = match read(file) {
            Ok(Some(current)) => current,
            // What cannot be read was never edited, unless that happened since.
            Err(error) if self.slot(file).exists() => return Err(error),
            _ => return Ok(false),
        };
        let saved = self.saved(file, Some(&current));
        let made_folders = saved.as_ref().map_or(1, |saved| saved.made_folders);
        let restored = saved
            .map_or(Some(current.clone()), |saved| saved.original)
            .map(|text| remove(&text))
            .transpose()?
            .flatten();
        match &restored {
            Some(text) if *text == current => {}
            Some(text) => write(file, text)?,
            None => {
                fs::remove_file(file)?;
                file.ancestors().skip(1).take(made_folders).try_for_each(fs::remove_dir).ok();
            }
        }
        fs::remove_file(self.slot(file)).ok();
        Ok(restored != Some(current))
    }
}

/// Lines of ours between two marker comments, in a file where `#` starts a comment.
pub mod block {
    pub const START: &str = "# >>> git foreman >>>";
    pub const END: &str = "# <<< git foreman <<<";

    /// `text` without our block, if it has one.
    pub fn without(text: &str) -> Option<String> {
        let (before, rest) = text.split_once(START)?;
        let after = rest.split_once(END)?.1;
        Some(format!("{before}{}", after.strip_prefix("\r\n").or_else(|| after.strip_prefix('\n')).unwrap_or(after)))
    }
}
