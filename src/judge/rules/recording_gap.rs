//! The journal is damaged, an event was not recorded, or a snapshot is missing.

use super::{Finding, Session};
use crate::model::Event;

pub fn findings(session: &Session) -> Vec<Finding> {
    let unrecorded = session.events().filter_map(|(position, event)| match event {
        Event::Gap { cause } => Some(format!("step {position} was not recorded: {cause}")),
        _ => None,
    });
    let lost = session.change.files.iter().filter(|file| file.lost);
    let lost = lost.map(|file| format!("a snapshot of {} is missing", file.path));
    session.journal.damage.iter().cloned().chain(unrecorded).chain(lost).map(Finding::gap).collect()
}
