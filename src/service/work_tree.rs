//! `restore` and `prove`: what a person can do with the code that a session left.

use std::{io::Write, path::PathBuf};

use anyhow::{Result, ensure};

use super::{CardState, Service};
use crate::{
    error::problem,
    judge::timeline::is_within,
    model::CheckResult,
    repo::Location,
    review::{Card, Workspace, prove::Proof, restore::Restored},
};

/// What a restore did.
pub struct Restoration {
    pub files: Vec<Restored>,
    /// The files that were left as they are, as no snapshot holds them.
    pub too_large: Vec<String>,
    /// The work tree in which the session worked, if that is another.
    pub elsewhere: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ProofResult {
    Passed,
    DidNotPass,
    /// The command is no known check, so it proves nothing.
    NoCheck,
}

/// What a proof showed.
pub struct Proved {
    pub result: ProofResult,
    /// Why the run counts for less than it seems to.
    pub note: Option<String>,
    /// The card with the proof on it.
    pub card: Card,
}

impl Service {
    /// The same service, in the work tree where a session worked if that is another of this repository.
    pub fn where_worked(&self, session: &str) -> Result<Self> {
        let here = &self.workspace.repo.location;
        let elsewhere = self.workspace.other_work_tree(&self.workspace.card(session)?)?;
        let there =
            elsewhere.and_then(|root| Location::find(&root)).filter(|there| there.common_dir == here.common_dir);
        Ok(Self { workspace: Workspace::open(there.unwrap_or_else(|| here.clone()))?, index: self.index.clone() })
    }

    /// Takes the edits that were shown back out of the work tree: all of them, or those below `paths`.
    pub fn restore(&self, shown: &CardState, paths: &[String]) -> Result<Restoration> {
        let (workspace, card) = (&self.workspace, self.workspace.card(&shown.session)?);
        ensure!(
            card.assessment.change == shown.change,
            problem!("the agent has done more since you looked"; "show the latest first")
        );
        let files = workspace.restore(&card, paths)?;
        let is_asked = |path: &str| paths.is_empty() || paths.iter().any(|dir| is_within(path, dir));
        let left = workspace.changes(&card, None)?.into_iter();
        let too_large = left.filter(|change| is_asked(&change.path) && workspace.is_too_large(change));
        let too_large = too_large.map(|change| change.path).collect();
        Ok(Restoration { files, too_large, elsewhere: workspace.other_work_tree(&card)? })
    }

    /// Takes back a session's last restore.
    pub fn undo_restore(&self, session: &str) -> Result<Restoration> {
        let card = self.workspace.card(session)?;
        let files = self.workspace.undo_restore(&card)?;
        Ok(Restoration { files, too_large: Vec::new(), elsewhere: self.workspace.other_work_tree(&card)? })
    }

    /// Runs a proof that [`Workspace::plan_proof`] chose, echoing its output to `log`, and seals the result.
    pub fn prove(&self, before: &Card, proof: &Proof, log: &mut dyn Write) -> Result<Proved> {
        let session = &before.assessment.session;
        self.workspace.prove(before, proof, log)?;
        self.workspace.seal(session)?;
        let card = self.workspace.card(session)?;
        let known = before.assessment.checks.iter().filter(|check| check.proof).count();
        let fresh: Vec<_> = card.assessment.checks.iter().filter(|check| check.proof).skip(known).collect();
        let result = match fresh.iter().all(|check| check.result == CheckResult::Passed) {
            _ if fresh.is_empty() => ProofResult::NoCheck,
            true => ProofResult::Passed,
            false => ProofResult::DidNotPass,
        };
        Ok(Proved { result, note: fresh.iter().find_map(|check| check.note.clone()), card })
    }
}
