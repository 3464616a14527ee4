//! Sealing: judging a journal and signing the part of the assessment that may leave the machine.

use anyhow::Result;
use jiff::Timestamp;

use super::{Card, SessionRecords, Workspace, ignored::IgnoredFiles, scrub::without_absolute_paths};
use crate::{
    model::{Assessment, Event, Finding, Rule},
    parallel,
    repo::{Location, Repo},
    secrets,
    store::{
        journal::{Journal, Writer},
        keys::Role,
        records::{self, Record, Statement},
    },
};

/// A record lists this many checks, claims and receipts, the latest. Its findings and anchors still cover them all.
const MAX_LISTED: usize = 100;
/// How many sessions a thread judges with one open repository.
const BATCH: usize = 25;

impl Workspace {
    /// Brings one session's record up to date, and returns its card. `None` if it has done nothing worth a card.
    pub fn seal(&self, session: &str) -> Result<Option<Card>> {
        // Read before the journal, so that a record sealed meanwhile cannot make the journal look cut short.
        let records = self.records(Some(session))?;
        let Some(journal) = self.journal(session)? else { return Ok(Card::new(&records, &self.config.rules)) };
        let (assessment, record) = self.judge_and_sign(session, journal, &records)?;
        let sealed = records.assessment.is_some() || record.is_some();
        records::append(&self.repo, record.as_slice(), "Seal a session")?;
        Ok(sealed.then(|| Card::with_assessment(assessment, &records, &self.config.rules)))
    }

    /// Seals several sessions in one step.
    pub fn seal_all(location: &Location, sessions: &[String]) -> Result<()> {
        let sign = |batch: &&[String]| {
            // An open repository cannot be shared between threads.
            let (workspace, mut sealed) = (Self::open(location.clone())?, Vec::new());
            for session in *batch {
                let (records, journal) = (workspace.records(Some(session))?, workspace.journal(session)?);
                sealed.extend(workspace.judge_and_sign(session, journal.unwrap_or_default(), &records)?.1);
            }
            Ok(sealed)
        };
        let sealed = parallel::map(&Vec::from_iter(sessions.chunks(BATCH)), 1, sign);
        let sealed = Vec::from_iter(sealed.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten());
        records::append(&Repo::open(location.clone())?, &sealed, "Seal sessions")
    }

    /// The journal's assessment, and a signed record of it unless the session's records already say the same.
    pub(super) fn judge_and_sign(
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
        let assessment = self.assess(session, &journal, records)?;
        let shared = shareable(self, assessment.clone(), &journal);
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
}

fn did_something(journal: &Journal) -> bool {
    journal.events().any(|event| {
        matches!(
            event,
            Event::Command(_)
                | Event::Edit(_)
                | Event::UnversionedWrite { .. }
                | Event::Wait(_)
                | Event::Replied(_)
                | Event::ReviewRequested(_)
                | Event::Calls(_)
                | Event::Flow { .. }
        )
    })
}

fn says_the_same(a: &Assessment, b: &Assessment) -> bool {
    a.title == b.title
        && (&a.files, &a.shipped, &a.change, &a.findings, &a.claims, &a.checks)
            == (&b.files, &b.shipped, &b.change, &b.findings, &b.claims, &b.checks)
        && (&a.replies, &a.request, &a.proofs) == (&b.replies, &b.request, &b.proofs)
        && a.results == b.results
        && (&a.waits, &a.branches, a.observed, &a.mcp, &a.autopilot, &a.restated)
            == (&b.waits, &b.branches, b.observed, &b.mcp, &b.autopilot, &b.restated)
}

/// Takes the names of lost ignored files out of the findings that tell of them.
fn hide_ignored_files(findings: &mut [Finding], journal: &Journal) {
    let lost = journal.events().filter_map(|event| if let Event::Lost(lost) = event { Some(lost) } else { None });
    for file in lost.flat_map(|lost| &lost.ignored) {
        for finding in findings.iter_mut().filter(|finding| finding.rule == Rule::DestructiveCommand) {
            finding.detail = finding.detail.replace(&format!("`{}`", file.path), "an ignored file");
            finding.path.take_if(|path| *path == file.path);
        }
    }
}

/// The assessment without secrets, ignored files and this machine's paths, and at a bounded length.
fn shareable(workspace: &Workspace, mut assessment: Assessment, journal: &Journal) -> Assessment {
    assessment.checks.drain(..assessment.checks.len().saturating_sub(MAX_LISTED));
    assessment.claims.drain(..assessment.claims.len().saturating_sub(MAX_LISTED));
    hide_ignored_files(&mut assessment.findings, journal);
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
    assessment.waits.iter_mut().for_each(|wait| wait.value = None);
    let receipts = &mut assessment.mcp.receipts;
    receipts.drain(..receipts.len().saturating_sub(MAX_LISTED));
    receipts.iter_mut().for_each(|receipt| (receipt.arguments_sha256, receipt.result_sha256) = (None, None));

    let quoting: String = texts(&mut assessment).map(|text| text.as_str()).collect();
    let (ignored, rules) =
        (IgnoredFiles::new(&workspace.repo, journal, &assessment.files, &quoting), &workspace.config.rules);
    assessment.findings.retain_mut(|finding| {
        if !finding.path.as_ref().is_some_and(|path| ignored.holds(path)) {
            return true;
        }
        // Without its path, the `ignore` setting could no longer set it aside.
        let is_set_aside = rules.is_on(finding.rule) && !rules.keeps(finding);
        (finding.path, finding.line) = (None, None);
        !is_set_aside
    });
    for text in texts(&mut assessment) {
        let masked = secrets::mask(&ignored.without_commands(text)).into_owned();
        *text = ignored.without_paths(&without_absolute_paths(&masked, &known));
    }
    assessment
}

/// Every field of a record that holds free text.
fn texts(assessment: &mut Assessment) -> impl Iterator<Item = &mut String> {
    let Assessment { title, findings, claims, checks, waits, replies, mcp, proofs, .. } = assessment;
    let findings = findings.iter_mut().flat_map(|finding| {
        [Some(&mut finding.detail), finding.path.as_mut(), finding.settled.as_mut().map(|settled| &mut settled.why)]
    });
    let claims =
        claims.iter_mut().flat_map(|claim| [Some(&mut claim.text), Some(&mut claim.evidence), claim.note.as_mut()]);
    let checks = checks.iter_mut().flat_map(|check| [Some(&mut check.command), check.note.as_mut()]);
    let waits = waits.iter_mut().flat_map(|wait| [Some(&mut wait.check), wait.action.as_mut(), wait.proves.as_mut()]);
    let names = mcp.receipts.iter_mut().flat_map(|receipt| [Some(&mut receipt.server), Some(&mut receipt.tool)]);
    findings
        .chain(claims)
        .chain(checks)
        .chain(waits)
        .chain(names)
        .chain([title.as_mut()])
        .flatten()
        .chain(proofs.details())
        .chain(replies.iter_mut().map(|reply| &mut reply.text))
}
