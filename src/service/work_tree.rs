//! `restore` and `prove`: what a person can do with the code that a session left.

use std::io::Write;

use anyhow::{Result, ensure};

use super::{CardState, Service};
use crate::{
    error::problem,
    model::CheckResult,
    repo::Location,
    review::{
        Card, Workspace,
        prove::Proof,
        restore::{self, Plan, Selection},
    },
};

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
        let elsewhere = restore::other_work_tree(&self.workspace, &self.workspace.card(session)?)?;
        let there =
            elsewhere.and_then(|root| Location::find(&root)).filter(|there| there.common_dir == here.common_dir);
        Ok(Self { workspace: Workspace::open(there.unwrap_or_else(|| here.clone()))?, index: self.index.clone() })
    }

    /// What a restore of the edits that were shown would write and leave.
    pub fn plan_restore(&self, shown: &CardState, selection: &Selection) -> Result<Plan> {
        let card = self.workspace.card(&shown.session)?;
        ensure!(
            card.assessment.change == shown.change,
            problem!("the agent has done more since you looked"; "show the latest first")
        );
        Plan::new(&self.workspace, &card, selection)
    }

    /// Takes the edits that were shown back out of the work tree.
    pub fn restore(&self, shown: &CardState, selection: &Selection) -> Result<Plan> {
        let plan = self.plan_restore(shown, selection)?;
        restore::apply(&self.workspace.repo, &shown.session, &plan).map(|()| plan)
    }

    /// Takes back a session's latest restore that still stands.
    pub fn undo_restore(&self, session: &str) -> Result<Plan> {
        restore::undo(&self.workspace, &self.workspace.card(session)?)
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
