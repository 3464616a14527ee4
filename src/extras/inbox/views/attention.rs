//! How many things wait for a person on the pages other than the queue.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Nothing;
use crate::extras::{
    inbox::{
        Inbox,
        reply::{Routes, data},
    },
    mcp::drift::Baseline,
    wait::WaitStore,
};

pub fn routes() -> Routes {
    Routes::new().route("/attention", data(counts))
}

/// By page. What cannot be read is left for that page to report.
fn counts(inbox: &Inbox, Nothing {}: Nothing) -> Result<BTreeMap<&'static str, usize>> {
    let repositories = inbox.repositories();
    let waits = repositories.iter().flat_map(|repository| WaitStore::of(repository.location.clone()).all()).flatten();
    let servers = Baseline::all(&inbox.home).unwrap_or_default();
    Ok(BTreeMap::from([
        ("waits", waits.filter(|wait| wait.needs_person()).count()),
        #[cfg(feature = "flow")]
        ("flows", repositories.iter().map(super::flows::attention).sum()),
        ("receipts", servers.iter().map(|server| server.changes().len()).sum()),
    ]))
}
