//! The agent changes a file that [`sensitive_paths::sensitive`] lists, whether or not git would commit it.

use super::{Finding, Rule, Session};
use crate::{judge::tampering, sensitive_paths, shell::Place};

pub fn findings(session: &Session) -> Vec<Finding> {
    let changed = session.files().filter_map(|file| Some(finding(file.path)?.as_of(&file.digest())));
    // A write to a guarded path is `gate_tampering` instead.
    let unversioned = session
        .unversioned_writes()
        .filter(|write| !matches!(write.place, Place::Temp(_)))
        .filter(|write| tampering::guarded(&write.place, &write.foreman_home).is_none())
        .filter_map(|write| Some(finding(&write.path)?.as_of(&write.position.to_string())));
    changed.chain(unversioned).collect()
}

fn finding(path: &str) -> Option<Finding> {
    let what = sensitive_paths::sensitive(path)?;
    Some(Rule::SensitivePath.finding(format!("changed {path}, {what}"), &[path]).at(path, None))
}
