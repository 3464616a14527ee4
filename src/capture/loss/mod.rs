//! Measures the losses that no snapshot shows: ignored files, commits, stashes and other work trees.
//!
//! What there is to lose is listed before a step, and compared after it. Only a loss reaches the journal.

mod git;
mod ignored;

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ParsedCommand, Recorder};
use crate::{
    cache,
    model::{Event, Lost},
    repo::Scan,
    store::journal::Writer,
};

/// How many steps are kept that have begun and not ended. A declined one never ends.
const MAX_OPEN: usize = 8;
/// Files that were made by earlier steps than these are no longer known as the session's.
const MAX_PERIODS: usize = 500;
const MAX_KNOWN: usize = 2000;

/// What one session knows of one work tree.
#[derive(Default, Serialize, Deserialize)]
struct Inventory {
    /// The ignored files and folders that may be data, or hold some.
    ignored: BTreeSet<String>,
    /// The ignored files that were there before the session touched them.
    not_its_own: BTreeSet<String>,
    /// When its steps began and ended. A file that was born in between is its own.
    periods: Vec<(Timestamp, Timestamp)>,
    open: Vec<Before>,
}

/// What there was to lose when a step began.
#[derive(Serialize, Deserialize)]
struct Before {
    call: String,
    at: Timestamp,
    files: Vec<ignored::File>,
    /// `None` if the step cannot change references.
    held: Option<git::Held>,
}

impl Inventory {
    fn begin(&mut self, mut before: Before) {
        let is_its_own = |file: &ignored::File| {
            !self.not_its_own.contains(&file.path)
                && self.periods.iter().any(|(began, ended)| (began..=ended).contains(&&file.born))
        };
        before.files.retain(|file| !is_its_own(file));
        self.not_its_own.extend(before.files.iter().map(|file| file.path.clone()));
        // The set is cut back to the files at hand when it has grown large.
        if self.not_its_own.len() > MAX_KNOWN {
            self.not_its_own = before.files.iter().map(|file| file.path.clone()).collect();
        }
        self.open.retain(|open| open.call != before.call);
        self.open.drain(..self.open.len().saturating_sub(MAX_OPEN));
        self.open.push(before);
    }

    fn end(&mut self, call: &str) -> Option<Before> {
        let before = self.open.remove(self.open.iter().position(|open| open.call == call)?);
        self.periods.drain(..self.periods.len().saturating_sub(MAX_PERIODS));
        self.periods.push((before.at, Timestamp::now()));
        Some(before)
    }
}

impl Recorder<'_> {
    /// Lists what a command could lose.
    pub(super) fn list_before_command(&self, parsed: &ParsedCommand, scan: &Scan) -> Result<()> {
        let (repo, file) = (self.repo()?, self.inventory_file()?);
        let named: Vec<&String> =
            parsed.command.at_risk.iter().flatten().flat_map(|(_, contents)| &contents.ignored).collect();
        let mut inventory: Inventory = cache::read(&file).unwrap_or_default();
        inventory.ignored = ignored::possible_data(&scan.ignored);
        let files = ignored::list(&self.location, &named, &inventory.ignored);
        let held = git::is_at_risk(parsed).then(|| git::Held::now(repo, parsed)).transpose()?;
        inventory.begin(Before { call: parsed.command.call.clone(), at: self.at, files, held });
        cache::write(&file, &inventory);
        Ok(())
    }

    /// Notes the size of an ignored file that a file tool is about to write.
    pub(super) fn list_before_write(&self, call: &str, path: &str) -> Result<()> {
        let file = self.inventory_file()?;
        let mut inventory: Inventory = cache::read(&file).unwrap_or_default();
        let files = ignored::File::read(&self.location, path, false).into_iter().collect();
        inventory.begin(Before { call: call.to_owned(), at: self.at, files, held: None });
        cache::write(&file, &inventory);
        Ok(())
    }

    /// Journals what a step has lost. `scan` shows the work tree after a command.
    pub(super) fn record_losses(&self, journal: &mut Writer, call: &str, scan: Option<&Scan>) -> Result<()> {
        let file = self.inventory_file()?;
        let mut inventory: Inventory = cache::read(&file).unwrap_or_default();
        let Some(before) = inventory.end(call) else { return Ok(()) };
        cache::write(&file, &inventory);
        let mut ignored: Vec<_> = before.files.iter().filter_map(|file| file.loss(&self.location)).collect();
        let dropped = match before.held.zip(scan) {
            Some((held, scan)) => held.dropped(self.repo()?, scan.tree, &mut ignored)?,
            None => Vec::new(),
        };
        if ignored.is_empty() && dropped.is_empty() {
            return Ok(());
        }
        journal.append(Event::Lost(Lost { call: call.to_owned(), ignored, dropped }))
    }

    fn inventory_file(&self) -> Result<PathBuf> {
        Ok(self.repo()?.cache_of_versions(&format!("inventory {}", self.session)))
    }
}
