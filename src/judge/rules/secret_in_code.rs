//! A credential is added to a file that git would commit. [`secrets`] knows their formats.

use super::{Finding, Rule, Session};
use crate::{
    secrets::{self, Allowlist},
    store::packs,
};

pub fn findings(session: &Session) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in session.files() {
        let secrets = file.diffs().flat_map(|diff| added(file.path, &diff.old, &diff.new, session.allow));
        findings.extend(secrets.map(|finding| finding.as_of(&file.digest())));
    }
    findings
}

pub fn added(path: &str, before: &[u8], after: &[u8], allow: &Allowlist) -> Vec<Finding> {
    if packs::is_well_named(path) {
        return Vec::new();
    }
    let finding = |secret: secrets::Secret| {
        let detail = format!("{} added to {path}:{}", secret.kind, secret.line);
        Rule::SecretInCode.finding(detail.clone(), &[&detail]).at(path, Some(secret.line))
    };
    secrets::added(path, before, after, allow).into_iter().map(finding).collect()
}
