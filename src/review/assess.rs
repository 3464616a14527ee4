//! Judging a session from its journal, in the light of what was sealed of it before. Nothing here writes.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{Card, SessionRecords, Workspace};
use crate::{
    judge,
    model::{Assessment, Level, Oid, Restated, Review, ReviewState, Rule},
    repo::Objects,
    secrets::{self, Allowlist},
    store::journal::Journal,
    text,
};

pub const GITLEAKS: &str = ".gitleaks.toml";
const MAX_TITLE: usize = 100;

impl Workspace {
    /// Changes when the same journal could be judged differently: with the rules, or with their settings.
    pub(super) fn judged_by(&self) -> String {
        let rules = &self.config.rules;
        let settings =
            serde_json::json!([rules.ignore, rules.mass_rewrite_min_lines, rules.mass_rewrite_ratio, rules.checks]);
        let titles = self.config.share_titles.then_some("titles");
        text::short_digest([judge::VERSION, &settings.to_string()].into_iter().chain(titles))
    }

    fn shared_title(&self, journal: &Journal) -> Option<String> {
        let task = secrets::mask(super::index::task(journal).filter(|_| self.config.share_titles)?);
        Some(text::clip(task.split(". ").next()?, MAX_TITLE))
    }

    /// Whether the sealed assessment still stands for this journal.
    pub(super) fn is_current(&self, records: &SessionRecords, journal: &Journal) -> bool {
        let Some(sealed) = records.assessment.as_ref().filter(|sealed| covers_all(sealed, journal)) else {
            return false;
        };
        let is_restated = |approval: &Review| sealed.restated.contains_key(&approval.journal);
        (sealed.judged_by == self.judged_by() && records.approvals().all(is_restated))
            || self.outlasts_new_rules(records, sealed)
    }

    /// New rules alone replace neither an approved assessment, nor one that another's key signed.
    fn outlasts_new_rules(&self, records: &SessionRecords, sealed: &Assessment) -> bool {
        records.recorders.iter().any(|recorder| !recorder.is_user) || self.is_approved(records, sealed)
    }

    fn is_approved(&self, records: &SessionRecords, assessment: &Assessment) -> bool {
        Card::with_assessment(assessment.clone(), records, &self.config.rules).review == ReviewState::Approved
    }

    /// The assessment of a journal, with the local details that a record leaves out.
    pub(super) fn assess(&self, session: &str, journal: &Journal, records: &SessionRecords) -> Result<Assessment> {
        let (previous, judged_by) = (records.assessment.as_ref(), self.judged_by());
        let collected = previous.filter(|_| self.is_collected(session));
        if let Some(sealed) = previous.filter(|sealed| covers_all(sealed, journal))
            && (collected.is_some() || (sealed.judged_by != judged_by && self.outlasts_new_rules(records, sealed)))
        {
            return Ok(sealed.clone());
        }
        let allow = self.allowlist(judge::timeline::first_head(journal)).unwrap_or_default();
        let judge = |journal: &Journal| match collected {
            Some(sealed) => self.judge_collected(journal, sealed, &allow),
            None => judge::judge(journal, &self.repo.objects, &self.config.rules, &allow),
        };
        let owner = previous.map_or_else(|| self.repo.identity(), |sealed| sealed.owner.clone());
        let mut assessment = Assessment { session: session.to_owned(), owner, judged_by, ..judge(journal)? };
        super::threads::add_agents_part(&mut assessment, journal);
        assessment.title = self.shared_title(journal);
        if let Some(sealed) = previous {
            let is_judged_anew = !journal.holds(sealed) || sealed.position == assessment.position;
            assessment.revision = sealed.revision + u32::from(is_judged_anew);
            keep_what_the_journal_lost(&mut assessment, sealed);
        }
        if !self.is_approved(records, &assessment) {
            let known = previous.filter(|sealed| sealed.judged_by == assessment.judged_by);
            assessment.restated = restate_approvals(records, journal, known, judge)?;
        }
        Ok(assessment)
    }

    /// The exceptions to secret findings as they stood at a commit.
    pub fn allowlist(&self, commit: Option<Oid>) -> Result<Allowlist> {
        allowlist_at(&self.repo.objects, commit)
    }
}

fn covers_all(sealed: &Assessment, journal: &Journal) -> bool {
    sealed.journal == journal.tip() && journal.damage.is_empty()
}

/// What each approval covers in the terms of today's rules: their assessment of the journal as the reviewer saw it.
/// `known` is an earlier assessment by the same rules, whose answers still hold.
fn restate_approvals(
    records: &SessionRecords,
    journal: &Journal,
    known: Option<&Assessment>,
    judge: impl Fn(&Journal) -> Result<Assessment>,
) -> Result<BTreeMap<String, Restated>> {
    let restate = |approval: &Review| -> Result<Restated> {
        if let Some(restated) = known.and_then(|known| known.restated.get(&approval.journal)) {
            return Ok(restated.clone());
        }
        let seen = journal.until(approval.position);
        if seen.tip() != approval.journal {
            return Ok(Restated::default());
        }
        let then = judge(&seen)?;
        // A gap may come from a snapshot that was lost since, which the reviewer has not accepted.
        let findings = then.findings.into_iter().filter(|finding| finding.rule != Rule::RecordingGap);
        let findings = findings.map(|finding| finding.key).filter(|key| !approval.findings.contains(key)).collect();
        Ok(Restated { change: Some(then.change), findings })
    };
    records.approvals().map(|approval| Ok((approval.journal.clone(), restate(approval)?))).collect()
}

pub fn allowlist_at(objects: &Objects, commit: Option<Oid>) -> Result<Allowlist> {
    objects.text_at(commit, GITLEAKS)?.map_or(Ok(Allowlist::default()), |source| {
        Allowlist::parse(&source).map_err(|cause| anyhow::anyhow!("{GITLEAKS}: {cause}"))
    })
}

/// Damage must not clear a card: what was sealed stays, where a gap may hide it.
fn keep_what_the_journal_lost(assessment: &mut Assessment, sealed: &Assessment) {
    if assessment.findings.iter().all(|finding| finding.rule != Rule::RecordingGap) {
        return;
    }
    let lost = sealed
        .findings
        .iter()
        .filter(|old| old.severity == Level::Critical && assessment.findings.iter().all(|new| new.key != old.key));
    assessment.findings.splice(0..0, lost.cloned().collect::<Vec<_>>());
    let kept: BTreeSet<&String> = assessment.files.iter().map(|file| &file.path).collect();
    let lost = sealed.files.iter().filter(|old| !kept.contains(&old.path));
    assessment.files.extend(lost.cloned().collect::<Vec<_>>());
    assessment
        .branches
        .extend(sealed.branches.iter().filter(|old| !assessment.branches.contains(old)).cloned().collect::<Vec<_>>());
    if assessment.mcp.calls < sealed.mcp.calls {
        assessment.mcp.clone_from(&sealed.mcp);
    }
    if assessment.agent.is_empty() {
        assessment.agent.clone_from(&sealed.agent);
    }
}
