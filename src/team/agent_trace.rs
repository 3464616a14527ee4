//! A file's blame as a record of [Agent Trace](https://agent-trace.dev), the open format for attribution.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::blame::Blame;
use crate::model::Oid;

/// One conversation for each trusted session, in the order of `metadata`. Lines that no session wrote are left out:
/// they may be a person's, or those of an agent that was not recorded.
pub fn record(blame: &Blame, path: &str, head: Option<Oid>) -> Value {
    let mut ranges: BTreeMap<usize, Vec<Value>> = BTreeMap::new();
    let mut next = 1;
    for run in blame.lines.chunk_by(|a, b| a.card == b.card) {
        let range = json!({"start_line": next, "end_line": next + run.len() - 1});
        if let Some(card) = run[0].card.filter(|&card| blame.cards[card].trusted) {
            ranges.entry(card).or_default().push(range);
        }
        next += run.len();
    }
    let sessions = ranges.keys().map(|&card| &blame.cards[card]).map(|card| {
        json!({"session": card.assessment.session, "agent": card.assessment.agent, "level": card.level, "review": card.review})
    });
    let conversations = ranges.values().map(|ranges| json!({"contributor": {"type": "ai"}, "ranges": ranges}));
    let mut record = json!({
        "version": "0.1",
        "id": uuid::Uuid::new_v4().to_string(),
        "timestamp": Timestamp::now(),
        "tool": {"name": "git-foreman", "version": env!("CARGO_PKG_VERSION")},
        "files": [{"path": path, "conversations": Vec::from_iter(conversations)}],
        "metadata": {"git-foreman": {"conversations": Vec::from_iter(sessions)}},
    });
    if let Some(head) = head {
        record["vcs"] = json!({"type": "git", "revision": head});
    }
    record
}
