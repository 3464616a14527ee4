//! The receipts of MCP calls that a journal holds.

use std::collections::BTreeMap;

use crate::{
    model::{Event, McpUse},
    store::journal::Journal,
};

pub fn usage(journal: &Journal) -> McpUse {
    let (mut receipts, mut anchors) = (Vec::new(), BTreeMap::new());
    for event in journal.events() {
        if let Event::Calls(calls) = event {
            receipts.extend_from_slice(&calls.receipts);
            // Proxies that run at once may report out of order.
            let latest = anchors.entry(&calls.anchor.chain).or_insert(&calls.anchor);
            *latest = std::cmp::max_by_key(*latest, &calls.anchor, |anchor| anchor.number);
        }
    }
    McpUse { calls: receipts.len(), receipts, anchors: anchors.into_values().cloned().collect() }
}
