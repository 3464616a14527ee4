//! The names of the tests that a check's output shows to have passed or failed.

use std::collections::BTreeSet;

use super::matching;
use super::verdict::Reading;
use crate::runners::{Format, Says};

/// The tests that a check's output names in lines that say `what`, sorted.
pub fn of(reading: &Reading, what: Says) -> Vec<String> {
    let own = || reading.output.of_own_kind(reading.candidate).filter(|matched| !matched.shared);
    let Some(end) = own().map(|matched| matched.line).max() else { return Vec::new() };
    let mut formats: Vec<&'static Format> = own().map(|matched| matched.format).collect();
    formats.sort_by_key(|format| std::ptr::from_ref(*format));
    formats.dedup();
    let found = formats.into_iter().flat_map(|format| matching::find_among(format, format.names, reading.recorded));
    let found = found.filter(|matched| matched.says(what) && (reading.output.start..=end).contains(&matched.line));
    let names: BTreeSet<&str> = found.filter_map(|matched| matched.name(reading.recorded)).collect();
    names.into_iter().map(str::to_owned).collect()
}
