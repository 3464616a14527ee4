//! Work that no session's record tells of: a cloud agent's, or a person's. Only the rules on diffs can speak of it.

use std::collections::HashSet;

use anyhow::Result;

use super::{Gate, GateResult, Refusal, Ruling, decide::Facts, link::Contents, range::Range};
use crate::{
    judge::{scan::scan, timeline::is_within},
    model::{Change, Finding, Level, Oid, Rule},
    repo::history::Commit,
    secrets::Allowlist,
    store::{
        config::Rules,
        packs,
        team::{self, Team},
    },
    text,
};

/// What stops a commit that names an agent and has no record, on its way to `tip`. Pure.
///
/// A key depends only on the change, so it survives rewording. The want of a record is one finding, whose approval
/// covers the whole commit. Where the policy lets that pass, the commit is held for what its diff shows.
pub(super) fn findings(commit: &Commit, tip: Oid, facts: &Facts, contents: &Contents) -> Result<Vec<Finding>> {
    let Some(agent) = facts.agent_commits.get(&commit.id) else { return Ok(Vec::new()) };
    let changes: Vec<Change> = commit.changes.iter().filter(|change| !packs::is_pack(&change.path)).cloned().collect();
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let versions = changes.iter().flat_map(|it| [it.path.clone(), it.after.map(String::from).unwrap_or_default()]);
    let identity = text::short_digest(versions);
    if facts.rules.is_on(Rule::UnrecordedSession) && facts.level <= Level::High {
        let detail = format!("{} is named as an author, {}", text::clip(agent, 80), way_forward(agent, facts.shares));
        return Ok(vec![Finding::new(Rule::UnrecordedSession, Level::High, detail, &[&identity])]);
    }
    let mut found = in_diff(&changes, contents, &facts.rules)?;
    found.retain(|finding| finding.severity >= facts.level);
    if !found.is_empty() {
        let as_shipped =
            |it: &Change| Change { after: contents.in_commit(tip, &it.path).unwrap_or(it.after), ..it.clone() };
        let shipped: Vec<Change> = changes.iter().map(as_shipped).filter(|it| it.before != it.after).collect();
        let standing = in_diff(&shipped, contents, &facts.rules)?;
        found.retain(|finding| standing.iter().any(|other| (other.rule, &other.path) == (finding.rule, &finding.path)));
    }
    found.iter_mut().for_each(|finding| finding.key = text::short_digest([&finding.key, &identity]));
    Ok(found)
}

/// A bot works on its maker's machines, so nobody has a record to send.
fn way_forward(agent: &str, shares: bool) -> String {
    if agent.contains("[bot]") {
        return "and works where nothing records it, so a reviewer must read its diff and approve it".to_owned();
    }
    let command = if shares { "`git push`, or from a fork " } else { "" };
    format!(
        "but no member's session record accounts for it. If git foreman recorded it, send that with \
         {command}`git foreman team sync --commit`; otherwise a reviewer must read its diff and approve it"
    )
}

/// What `scan` finds, but for secrets and the team's own files, which the gate judges for itself.
fn in_diff(changes: &[Change], contents: &Contents, rules: &Rules) -> Result<Vec<Finding>> {
    let code: Vec<Change> = changes.iter().filter(|change| !is_within(&change.path, team::DIR)).cloned().collect();
    let mut findings = scan(&code, &[], contents.blobs, rules, &Allowlist::default())?;
    findings.retain(|finding| finding.rule != Rule::SecretInCode);
    Ok(findings)
}

impl Gate<'_> {
    /// Judges a range for CI. In a team, the ruling also tells what a scan would, whoever made the commits.
    pub fn judge_with_diff(&self, range: &Range) -> Result<GateResult> {
        let (repo, mut result) = (&self.workspace.repo, self.judge(range)?);
        let team = Team::at(repo, range.base)?;
        let (Some(base), true) = (range.base, team.roster.is_some() || team.policy.is_some()) else {
            return Ok(result);
        };
        let net = repo.changes_between(repo.merge_base(&[base, range.tip]), Some(range.tip))?;
        repo.objects.fetch_versions(&net);
        let mut found = in_diff(&net, &Contents::new(&repo.objects), &team.rules(&self.workspace.own_rules))?;

        let ruling = &mut result.ruling;
        let is_judged = |session: &str| ruling.sessions.iter().any(|judged| judged.session == session);
        let cards = result.cards.iter().filter(|card| is_judged(&card.assessment.session));
        let on_cards = cards.flat_map(|card| card.findings.iter().chain(card.dismissed.iter().map(|(it, _)| it)));
        let told: Vec<&Finding> = on_cards.chain(ruling.refusals.iter().filter_map(Refusal::finding)).collect();
        found.retain(|finding| !told.iter().any(|known| tells_of(known, finding)));
        ruling.diff_findings = found;
        Ok(result)
    }

    /// What the diff rules find in the files of a branch that none of its sessions changed, and no refusal tells. A
    /// session's card knows better than a scan what was asked for.
    pub(super) fn in_unrecorded_files(&self, range: &Range, net: &[Change], ruling: &Ruling) -> Result<Vec<Finding>> {
        let (repo, own_rules) = (&self.workspace.repo, &self.workspace.own_rules);
        let recorded = ruling.parts.iter().filter(|part| !part.card.assessment.unrecorded);
        let recorded: HashSet<&String> =
            recorded.flat_map(|part| &part.card.assessment.files).map(|file| &file.path).collect();
        if net.iter().all(|change| recorded.contains(&change.path)) {
            return Ok(Vec::new());
        }
        let mut found = in_diff(net, &Contents::new(&repo.objects), &Team::at(repo, range.base)?.rules(own_rules))?;
        found.retain(|finding| {
            finding.path.as_ref().map_or(recorded.is_empty(), |path| !recorded.contains(path))
                && !ruling.refusals.iter().filter_map(Refusal::finding).any(|known| tells_of(known, finding))
        });
        Ok(found)
    }
}

/// Whether a finding that is shown already is about the same thing as one in the net diff.
fn tells_of(known: &Finding, found: &Finding) -> bool {
    (known.rule, &known.path) == (found.rule, &found.path)
        && (known.key == found.key || known.detail.starts_with(&found.detail) || known.line == found.line)
}
