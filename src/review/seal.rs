//! Sealing: judging a journal and signing the part of the assessment that may leave the machine.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::Timestamp;

use super::{Card, SessionRecords, Workspace, scrub::without_absolute_paths};
use crate::{
    judge,
    model::{Assessment, Event, Level, Oid, Rule},
    repo::Objects,
    secrets::{self, Allowlist},
    store::{
        journal::{Journal, Writer},
        keys::Role,
        records::{self, Record, Statement},
    },
    text,
};

pub const GITLEAKS: &str = ".gitleaks.toml";
/// A record lists this many checks, claims and receipts, the latest. Its findings and anchors still cover them all.
const MAX_LISTED: usize = 100;

impl Workspace {
    /// Seals one session if it has moved on, and returns its card with the local details that a record leaves out.
    pub fn seal(&self, session: &str) -> Result<Option<Card>> {
        // Read before the journal, so that a record sealed meanwhile cannot make the journal look cut short.
        let records = self.records(Some(session))?;
        let Some(journal) = self.journal(session)? else { return Ok(Card::new(&records, &self.config.rules)) };
        let (assessment, record) = self.assessment(session, journal, &records)?;
        let sealed = records.assessment.is_some() || record.is_some();
        records::append(&self.repo, record.as_slice(), "Seal a session")?;
        Ok(sealed.then(|| Card::with_assessment(assessment, &records, &self.config.rules)))
    }

    /// Seals several sessions in one step.
    pub fn seal_all(&self, sessions: &BTreeSet<String>) -> Result<()> {
        let mut sealed = Vec::new();
        for session in sessions {
            let records = self.records(Some(session))?;
            sealed.extend(self.assessment(session, self.journal(session)?.unwrap_or_default(), &records)?.1);
        }
        records::append(&self.repo, &sealed, "Seal sessions")
    }

    /// Changes when the same journal could be judged differently.
    pub(super) fn judged_by(&self) -> String {
        let rules = &self.config.rules;
        let settings =
            serde_json::json!([rules.ignore, rules.mass_rewrite_min_lines, rules.mass_rewrite_ratio, rules.checks]);
        text::short_digest([env!("CARGO_PKG_VERSION"), &settings.to_string()])
    }

    /// The journal's assessment, and a record of it unless the session's records already says the same.
    pub(super) fn assessment(
        &self,
        session: &str,
        mut journal: Journal,
        records: &SessionRecords,
    ) -> Result<(Assessment, Option<Record>)> {
        let previous = records.assessment.as_ref();
        let replaced = previous.filter(|sealed| !journal.holds(sealed));
        if let Some(sealed) = replaced {
            let mut writer = Writer::open(&self.repo.location, session, &sealed.agent, Timestamp::now())?;
            writer
                .append(Event::Gap { cause: "the journal was cut short or replaced after it was sealed".to_owned() })?;
            journal = writer.journal()?;
        }
        let collected = previous.filter(|_| self.is_collected(session));
        if let Some(sealed) = collected.filter(|sealed| sealed.journal == journal.tip() && journal.damage.is_empty()) {
            return Ok((sealed.clone(), None));
        }
        let allow = self.allowlist(judge::timeline::first_head(&journal)).unwrap_or_default();
        let judged = match collected {
            Some(sealed) => self.judge_collected(&journal, sealed, &allow)?,
            None => judge::judge(&journal, &self.repo.objects, &self.config.rules, &allow)?,
        };
        let mut assessment = Assessment {
            session: session.to_owned(),
            owner: previous.map_or_else(|| self.repo.identity(), |sealed| sealed.owner.clone()),
            judged_by: self.judged_by(),
            ..judged
        };
        if let Some(sealed) = previous {
            assessment.revision =
                sealed.revision + u32::from(replaced.is_some() || sealed.position == assessment.position);
            keep_what_the_journal_lost(&mut assessment, sealed);
        }
        let shared = shareable(assessment.clone(), &journal);
        let worth_sealing = match previous {
            Some(sealed) => replaced.is_some() || !says_the_same(&shared, sealed),
            None => {
                did_something(&journal)
                    || !assessment.claims.is_empty()
                    || !assessment.findings.is_empty()
                    || !assessment.files.is_empty()
            }
        };
        let record = worth_sealing.then(|| Record::sign(Statement::Session(shared), &self.signer(Role::Recorder)?));
        Ok((assessment, record.transpose()?))
    }

    /// The exceptions to secret findings as they stood at a commit.
    pub fn allowlist(&self, commit: Option<Oid>) -> Result<Allowlist> {
        allowlist_at(&self.repo.objects, commit)
    }
}

pub fn allowlist_at(objects: &Objects, commit: Option<Oid>) -> Result<Allowlist> {
    objects.text_at(commit, GITLEAKS)?.map_or(Ok(Allowlist::default()), |source| {
        Allowlist::parse(&source).map_err(|cause| anyhow::anyhow!("{GITLEAKS}: {cause}"))
    })
}

fn did_something(journal: &Journal) -> bool {
    journal.events().any(|event| {
        matches!(
            event,
            Event::Command(_)
                | Event::Edit(_)
                | Event::UnversionedWrite { .. }
                | Event::Wait(_)
                | Event::Calls(_)
                | Event::Flow { .. }
        )
    })
}

fn says_the_same(a: &Assessment, b: &Assessment) -> bool {
    (&a.files, &a.shipped, &a.change, &a.findings, &a.claims, &a.checks)
        == (&b.files, &b.shipped, &b.change, &b.findings, &b.claims, &b.checks)
        && (&a.waits, &a.branches, a.observed, &a.mcp, &a.autopilot)
            == (&b.waits, &b.branches, b.observed, &b.mcp, &b.autopilot)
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

/// The assessment without this machine's paths, and at a bounded length.
fn shareable(mut assessment: Assessment, journal: &Journal) -> Assessment {
    assessment.checks.drain(..assessment.checks.len().saturating_sub(MAX_LISTED));
    assessment.claims.drain(..assessment.claims.len().saturating_sub(MAX_LISTED));
    let mut known: Vec<(&str, &str)> = Vec::new();
    for event in journal.events() {
        let (root, home) = match event {
            Event::Command(command) => (&command.site.root, &command.home),
            Event::UnversionedWrite { site, home, .. } => (&site.root, home),
            Event::Snapshot(snapshot) => (&snapshot.site.root, &None),
            Event::Drift(drift) => (&drift.site.root, &None),
            _ => continue,
        };
        known.extend([(root.as_str(), ".")].into_iter().chain(home.as_deref().map(|home| (home, "~"))));
    }
    known.sort_by_key(|&(path, _)| (std::cmp::Reverse(path.len()), path));
    known.dedup();
    let details = assessment.findings.iter_mut().flat_map(|finding| [Some(&mut finding.detail), finding.path.as_mut()]);
    let claims = assessment.claims.iter_mut().flat_map(|claim| [Some(&mut claim.text), Some(&mut claim.evidence)]);
    let checks = assessment.checks.iter_mut().flat_map(|check| [Some(&mut check.command), check.note.as_mut()]);
    let waits = assessment.waits.iter_mut().flat_map(|wait| {
        wait.value = None;
        [Some(&mut wait.check), wait.action.as_mut(), wait.proves.as_mut()]
    });
    let receipts = &mut assessment.mcp.receipts;
    receipts.drain(..receipts.len().saturating_sub(MAX_LISTED));
    receipts.iter_mut().for_each(|receipt| (receipt.arguments_sha256, receipt.result_sha256) = (None, None));
    let names = receipts.iter_mut().flat_map(|receipt| [Some(&mut receipt.server), Some(&mut receipt.tool)]);
    for text in details.chain(claims).chain(checks).chain(waits).chain(names).flatten() {
        *text = without_absolute_paths(&secrets::mask(text), &known);
    }
    assessment
}
