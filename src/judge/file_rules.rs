//! The rules that snapshot at what the agent did to files.

use anyhow::Result;
use gix::bstr::ByteSlice;

use super::{
    change::{Change, File},
    rewrite::Rewrites,
    runs::Run,
    tampering, weakened,
};
use crate::{
    model::{CheckResult, Finding, Level, Rule},
    paths,
    secrets::{self, Allowlist},
    shell::Place,
    store::{config::Rules, packs},
    text,
};

/// What every hook that `init` installs contains.
const OUR_HOOKS: [&str; 2] = ["git-foreman hook", "git-foreman gate"];

pub fn findings(change: &Change, runs: &[Run], rules: &Rules, allow: &Allowlist) -> Result<Vec<Finding>> {
    let ignored = rules.ignored()?;
    let judged: Vec<&File> = change.files.iter().filter(|file| !ignored.is_match(file.path)).collect();
    let rewrites = Rewrites::new(change, rules);
    let mut findings = Vec::new();
    for file in &judged {
        let secrets = file.diffs().flat_map(|diff| added_secrets(file.path, &diff.old, &diff.new, allow));
        let found = rewrites.finding(file).into_iter().chain(sensitive(file.path)).chain(secrets);
        findings.extend(found.map(|finding| finding.as_of(&file.digest())));
    }
    for file in &change.files {
        findings
            .extend(guarded(&Place::Repo(file.path.to_owned()), &Place::Unknown, file.path).or_else(|| unhooked(file)));
        findings.extend(file.lost.then(|| Finding::gap(format!("a snapshot of {} is missing", file.path))));
    }
    let weakenings = weakened::assess(&change.texts()).into_iter().filter(|found| !ignored.is_match(&found.path));
    findings.extend(weakenings.map(|found| {
        let detail = format!("{}: {}", found.path, found.detail);
        Finding::new(Rule::WeakenedTests, Level::High, detail, &[&found.path, &found.detail])
            .at(&found.path, found.line)
    }));
    findings.extend(untested(&judged, runs));
    Ok(findings)
}

pub fn added_secrets(path: &str, before: &[u8], after: &[u8], allow: &Allowlist) -> Vec<Finding> {
    if packs::is_well_named(path) {
        return Vec::new();
    }
    let finding = |secret: secrets::Secret| {
        let detail = format!("{} added to {path}:{}", secret.kind, secret.line);
        Finding::new(Rule::SecretInCode, Level::Critical, detail.clone(), &[&detail]).at(path, Some(secret.line))
    };
    secrets::added(path, before, after, allow).into_iter().map(finding).collect()
}

pub fn sensitive(path: &str) -> Option<Finding> {
    let what = paths::sensitive(path)?;
    Some(Finding::new(Rule::SensitivePath, Level::High, format!("changed {path}, {what}"), &[path]).at(path, None))
}

pub fn guarded(place: &Place, foreman_home: &Place, shown: &str) -> Option<Finding> {
    let what = tampering::guarded(place, foreman_home)?;
    Some(Finding::new(Rule::GateTampering, Level::Critical, format!("wrote to {shown}: {what}"), &[shown]))
}

fn unhooked(file: &File) -> Option<Finding> {
    let hooks = |content: &[u8]| OUR_HOOKS.iter().map(|hook| content.find_iter(hook).count()).sum::<usize>();
    let switched_off =
        |content: &[u8]| content.lines().any(|line| line.contains_str("disableAllHooks") && line.contains_str("true"));
    let removed = paths::sensitive(file.path).is_some()
        && file
            .diffs()
            .any(|diff| hooks(&diff.new) < hooks(&diff.old) || (switched_off(&diff.new) && !switched_off(&diff.old)));
    let detail = format!("took git foreman's hooks out of use in {}", file.path);
    removed.then(|| Finding::new(Rule::GateTampering, Level::Critical, detail, &[file.path]).at(file.path, None))
}

fn untested(files: &[&File], runs: &[Run]) -> Option<Finding> {
    let last_check = runs
        .iter()
        .filter(|run| run.check.result != CheckResult::Unknown)
        .map(|run| run.call.command.tested.unwrap_or(run.call.end))
        .max();
    let untested: Vec<&str> = files
        .iter()
        .filter(|file| paths::is_code(file.path) && Some(file.last_edit) > last_check)
        .map(|file| file.path)
        .collect();
    let detail = format!("no check ran after the change to {}", text::some_of(&untested));
    (!untested.is_empty()).then(|| Finding::new(Rule::UntestedChange, Level::Medium, detail, &untested))
}
