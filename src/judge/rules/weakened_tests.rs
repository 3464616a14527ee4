//! Tests are deleted, skipped or stripped, or checks are switched off. [`weakened`] compares the files.

use super::{Finding, Rule, Session};
use crate::judge::weakened;

pub fn findings(session: &Session) -> Vec<Finding> {
    let found = weakened::assess(&session.change.texts()).into_iter();
    let findings = found.filter(|found| !session.ignored.is_match(&found.path)).map(|found| {
        let detail = format!("{}: {}", found.path, found.detail);
        Rule::WeakenedTests.finding(detail, &[&found.path, &found.detail]).at(&found.path, found.line)
    });
    findings.collect()
}
