//! Judging a diff that no session accounts for, by the rules that need no session.

use std::{cmp::Reverse, collections::HashMap};

use anyhow::{Result, ensure};

use super::{
    Blobs, change,
    conversation::Conversation,
    rules::{self, secret_in_code},
    session::Session,
    timeline::Timeline,
};
use crate::{
    error::problem,
    lines,
    model::{Change, FileKind, Finding, Oid, Rule, Subject, Version},
    secrets::{self, Allowlist},
    store::{config::Rules, journal::Journal},
};

/// A state that the code passed through, and that git keeps.
pub struct Stage<'a> {
    /// As in "commit 1a2b3c".
    pub name: String,
    pub changes: &'a [Change],
}

/// The findings in the `net` difference, and the secrets that came and went in its `stages`. Worst first.
pub fn scan(
    net: &[Change],
    stages: &[Stage],
    blobs: &dyn Blobs,
    settings: &Rules,
    allow: &Allowlist,
) -> Result<Vec<Finding>> {
    let all = || net.iter().chain(stages.iter().flat_map(|stage| stage.changes));
    for change in all() {
        let lost = [change.before, change.after].into_iter().filter_map(blob).any(|id| blobs.is_lost(id));
        ensure!(
            !lost,
            problem!("a version of {} is not in this clone", change.path; "git fetch --refetch --no-filter")
        );
    }
    let whole = change::Change::between(net, blobs);
    let first_lines: HashMap<&str, usize> =
        whole.files.iter().filter_map(|file| Some((file.path, first_line(file)?))).collect();
    let (journal, ignored) = (&Journal::default(), &settings.ignored()?);
    let timeline = &Timeline::new(journal, blobs);
    let conversation = &Conversation::new(journal, blobs);
    let session =
        Session { journal, blobs, conversation, timeline, change: &whole, runs: &[], settings, ignored, allow };
    // Secrets are searched for below, stage by stage, as git keeps one that a later commit removed.
    let on_diff = Rule::ALL.iter().filter(|&&rule| rule.subject() == Subject::Diff && rule != Rule::SecretInCode);
    let mut findings: Vec<Finding> = on_diff.flat_map(|&rule| rules::findings(rule, &session)).collect();
    for finding in &mut findings {
        finding.line = finding.line.or_else(|| first_lines.get(finding.path.as_deref()?).copied());
        finding.detail = secrets::mask(&finding.detail).into_owned();
    }

    let judged = |change: &&Change| !ignored.is_match(&change.path);
    for change in net.iter().filter(judged) {
        findings.extend(new_secrets(change, moved_from(change, net), blobs, allow));
    }
    for stage in stages {
        let superseded = |change: &&Change| {
            net.binary_search_by(|last| last.path.cmp(&change.path)).map_or(true, |at| net[at].after != change.after)
        };
        for change in stage.changes.iter().filter(judged).filter(superseded) {
            let known = moved_from(change, stage.changes).chain(net.iter().filter_map(|last| last.after));
            findings.extend(new_secrets(change, known, blobs, allow).into_iter().map(|found| {
                let detail = format!("{}; it is gone from the file, but still in {}", found.detail, stage.name);
                Finding::new(found.rule, found.severity, detail, &[&found.key, &stage.name]).at(&change.path, None)
            }));
        }
    }
    findings.retain(|finding| settings.is_on(finding.rule));
    let mut findings: Vec<Finding> = findings.into_iter().map(|finding| settings.raised(finding)).collect();
    findings.sort_by_key(|finding| (Reverse(finding.severity), finding.rule));
    Ok(findings)
}

/// The earlier versions of the other files in `changes`, from which text may only have moved.
pub fn moved_from<'a>(change: &'a Change, changes: &'a [Change]) -> impl Iterator<Item = Version> + 'a {
    changes.iter().filter(|other| other.path != change.path).filter_map(|other| other.before)
}

/// The secrets that a change adds to its file, except those that one of the `known` versions holds.
pub fn new_secrets(
    change: &Change,
    mut known: impl Iterator<Item = Version>,
    blobs: &dyn Blobs,
    allow: &Allowlist,
) -> Vec<Finding> {
    let read = |version| blob(version).and_then(|id| blobs.read(id)).unwrap_or_default();
    let after = read(change.after);
    let mut findings = secret_in_code::added(&change.path, &read(change.before), &after, allow);
    while !findings.is_empty()
        && let Some(version) = known.next()
    {
        let still_new = secret_in_code::added(&change.path, &read(Some(version)), &after, allow);
        findings.retain(|finding| still_new.contains(finding));
    }
    findings
}

/// The first line that differs, or the file's last where only its end was cut.
fn first_line(file: &change::File) -> Option<usize> {
    let diff = file.diffs().next()?;
    Some((diff.ranges.first()?.1.start + 1).min(lines::split(&diff.new).len().max(1)))
}

fn blob(version: Option<Version>) -> Option<Oid> {
    version.filter(|version| version.kind != FileKind::Submodule).map(|version| version.id)
}
