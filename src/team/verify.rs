//! Checking everything that is signed or hash-linked, offline, from its bytes and through no cache.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use serde::Serialize;

use super::import::{Pack, Rejected};
use crate::{
    model::Anchor,
    review::Workspace,
    store::{
        packs,
        records::{self, Record, Statement},
    },
};

#[derive(Default, Serialize)]
pub struct Audit {
    pub records: usize,
    pub packs: usize,
    pub journals: usize,
    /// The anchors in this machine's own records, for the caller to check against the receipts.
    #[serde(skip)]
    pub anchors: Vec<SessionAnchor>,
    /// The fingerprints of unknown keys. What they signed is intact, but decides nothing.
    pub untrusted: BTreeSet<String>,
    pub problems: Vec<String>,
}

/// The head of a chain of MCP receipts, as a session recorded it. The chain must still contain it.
pub struct SessionAnchor {
    pub session: String,
    pub anchor: Anchor,
}

/// Checks the records in the notes and in the work tree's packs, and this machine's journals of those sessions.
pub fn audit(workspace: &Workspace) -> Result<Audit> {
    let (mut audit, mut seen) = (Audit::default(), HashSet::new());
    let mut count = |audit: &mut Audit, record: &Record| {
        let is_new = seen.insert(record.id.clone());
        audit.records += usize::from(is_new);
        if let (Statement::Later { why, .. }, true) = (&record.statement, is_new) {
            audit.problems.push(format!("a record {why}"));
        }
        audit.untrusted.extend(record.holder(&workspace.trust).is_none().then(|| record.signer.fingerprint()));
    };
    let notes = records::notes(&workspace.repo);
    for (key, note) in notes.changed(None, notes.tip()?)? {
        let note = notes.read(note)?;
        for line in records::lines(&note) {
            match Record::parse(line) {
                Ok(record) => {
                    count(&mut audit, &record);
                    check_journal(workspace, &record, &mut audit)?;
                    if let Statement::Session(assessment) = &record.statement
                        && workspace.trust.is_own(&record.signer)
                    {
                        let anchors = assessment.mcp.anchors.iter().cloned();
                        audit.anchors.extend(
                            anchors.map(|anchor| SessionAnchor { session: assessment.session.clone(), anchor }),
                        );
                    }
                }
                Err(cause) => {
                    let session =
                        records::lines(&note).find_map(|line| Record::skim(line)?.session().map(str::to_owned));
                    let place =
                        session.map_or_else(|| format!("the note {key}"), |session| format!("session {session}"));
                    audit.problems.push(format!("a record of {place} was tampered with: {cause:#}"));
                }
            }
        }
    }
    for pack in Pack::in_work_tree(&workspace.repo)? {
        audit.packs += 1;
        match packs::open(&pack.path, &pack.content) {
            Ok(records) => records.iter().for_each(|record| count(&mut audit, record)),
            Err(cause) => audit.problems.push(Rejected { pack: pack.path, cause: format!("{cause:#}") }.to_string()),
        }
    }
    Ok(audit)
}

fn check_journal(workspace: &Workspace, record: &Record, audit: &mut Audit) -> Result<()> {
    let Statement::Session(assessment) = &record.statement else { return Ok(()) };
    let is_own = record.holder(&workspace.trust).is_some_and(|holder| holder.is_user);
    let Some(journal) = workspace.journal(&assessment.session)?.filter(|_| is_own) else { return Ok(()) };
    audit.journals += 1;
    let cut = (!journal.holds(assessment)).then_some("it is not the one that was sealed");
    for fault in journal.damage.iter().map(String::as_str).chain(cut) {
        audit.problems.push(format!("the journal of session {} is damaged: {fault}", assessment.session));
    }
    Ok(())
}
