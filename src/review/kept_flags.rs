//! A private copy of each note that holds a flag. A fetch can delete or overwrite the notes, and a flag must outlive that.

use std::{collections::BTreeSet, fs};

use anyhow::{Context, Result};
use gix::bstr::ByteSlice;

use super::Workspace;
use crate::{
    cache,
    model::Oid,
    store::records::{self, Record},
};

/// Copies the flagged notes that have changed since last time, and puts back what they have lost.
pub fn reconcile(workspace: &Workspace) -> Result<()> {
    let (private, notes) = (workspace.repo.location.private_dir(), records::notes(&workspace.repo));
    let (dir, progress, tip) = (private.join("flags"), private.join("cache/flags"), notes.tip()?);
    let last: Option<Option<Oid>> = cache::read(&progress);
    if last == Some(tip) || !private.exists() {
        return Ok(());
    }
    let keys: BTreeSet<Oid> = match last.and_then(|last| notes.changed(last, tip).ok()) {
        Some(changed) => changed.into_keys().collect(),
        None => {
            let files = fs::read_dir(&dir).into_iter().flatten().flatten();
            let kept = files.filter_map(|file| file.file_name().to_str()?.parse().ok());
            // Notes that cannot be read are the index's to report.
            kept.chain(notes.changed(None, tip).unwrap_or_default().into_keys()).collect()
        }
    };
    let mut lost = Vec::new();
    for key in keys {
        let file = dir.join(key.to_string());
        let (kept, note) = (fs::read(&file).unwrap_or_default(), notes.read(notes.find(tip, key)?)?);
        if kept.is_empty() && !note.contains_str("\"flag\"") {
            continue;
        }
        let sound = |line: &[u8]| {
            Record::parse(line)
                .ok()
                .filter(|record| workspace.key(record.statement.session()).is_ok_and(|own| own == key))
        };
        let mut all: Vec<Record> = records::lines(&records::union(&kept, &note)).filter_map(sound).collect();
        let copy = records::join(all.iter().map(|record| record.line.as_slice()));
        if copy != kept {
            let written = fs::create_dir_all(&dir).and_then(|()| cache::replace(&file, &copy));
            written.with_context(|| format!("cannot write {}", file.display()))?;
        }
        all.retain(|record| !note.contains_str(&record.line));
        lost.append(&mut all);
    }
    records::append(&workspace.repo, &lost, "Put back flags that the notes lost")?;
    cache::write(&progress, &if lost.is_empty() { tip } else { notes.tip()? });
    Ok(())
}
