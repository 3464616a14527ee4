//! Secrets in the messages of commits and tags, which ship as surely as files do.

use super::range::Range;
use crate::{
    model::{Finding, Oid, Rule},
    repo::Repo,
    secrets::{self, Allowlist},
    text,
};

/// Each finding with its commit or tag. Its key depends only on the message, so an approval survives a rebase.
pub fn secrets(repo: &Repo, range: &Range, allow: &Allowlist) -> Vec<(Oid, Finding)> {
    let commits = range.commits.iter().map(|commit| (commit.id, "its message"));
    let mut findings = Vec::new();
    for (id, place) in commits.chain(range.tags.iter().map(|&tag| (tag, "the message of this tag"))) {
        let message = repo.message(id).unwrap_or_default();
        for secret in secrets::in_message(&message, allow) {
            let detail = format!("{} on line {} of {place}", secret.kind, secret.line);
            findings.push((id, Rule::SecretInCode.finding(detail.clone(), &[&detail, &text::digest(&message)])));
        }
    }
    findings
}
