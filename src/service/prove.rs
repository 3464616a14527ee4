//! `prove`: running the experiments on a session's or a branch's code, and sealing what they show.

use std::{fs::File, sync::atomic::AtomicBool};

use anyhow::{Result, ensure};

use super::Service;
use crate::{
    error::problem,
    gate::BranchCard,
    model::{Doubt, TrialResult, Trials},
    review::{
        Card, Workspace,
        prove::{Options, Proof, Watcher},
    },
};

/// What a proof showed.
pub struct Proved {
    /// How the tests ended on the final code.
    pub result: TrialResult,
    pub was_cancelled: bool,
    /// The card with the proof on it.
    pub card: Card,
}

impl Proved {
    fn new(trials: &Trials, card: Card) -> Self {
        let result = trials.tests.result;
        let was_cancelled = [Some(result), trials.interrupted.map(TrialResult::Unknown)]
            .contains(&Some(TrialResult::Unknown(Doubt::Cancelled)));
        Self { result, was_cancelled, card }
    }

    /// What became of the command, to follow its name.
    pub fn outcome(&self) -> String {
        match self.result {
            TrialResult::Passed => "passed".to_owned(),
            TrialResult::Failed => "did not pass".to_owned(),
            TrialResult::Unknown(doubt) => format!("proves nothing: {}", doubt.why()),
        }
    }
}

impl Service {
    /// Runs a proof that [`Workspace::plan_proof`] chose, and seals the result.
    pub fn prove(&self, card: &Card, proof: &Proof, options: &Options, watcher: &Watcher) -> Result<Proved> {
        let (trials, session) = (self.workspace.prove(&[card], proof, options, watcher)?, &card.assessment.session);
        self.workspace.seal(session)?;
        Ok(Proved::new(&trials, self.workspace.card(session)?))
    }

    /// The branch's sessions that were recorded on this machine, the latest first. A proof is recorded with them.
    pub fn local_sessions(&self, branch: &BranchCard) -> Result<Vec<Card>> {
        let sessions = branch.parts().into_iter().rev().map(|part| &part.card.assessment.session);
        let local = sessions.filter(|session| self.workspace.journal(session).is_ok_and(|journal| journal.is_some()));
        let cards: Vec<Card> = local.map(|session| self.workspace.card(session)).collect::<Result<_>>()?;
        ensure!(
            !cards.is_empty(),
            problem!(
                "no session of this machine has a commit on {}, so there is no record to put a proof in", branch.name;
                "commit the work first, or prove its session: git foreman prove --session ID"
            )
        );
        Ok(cards)
    }

    /// The same for a proof that [`Workspace::plan_branch_proof`] chose. The card that it returns is the branch's.
    pub fn prove_branch(
        &mut self,
        branch: &BranchCard,
        proof: &Proof,
        options: &Options,
        watcher: &Watcher,
    ) -> Result<Proved> {
        let cards = self.local_sessions(branch)?;
        let trials = self.workspace.prove(&Vec::from_iter(&cards), proof, options, watcher)?;
        self.follow()?;
        Ok(Proved::new(&trials, self.branch(Some(&branch.name))?.card))
    }
}

/// What `prove_automatically` does when a turn has ended. Proofs in one repository wait for each other, and code that
/// has been tried is not tried again.
pub fn prove_unattended(workspace: &Workspace, session: &str, cancel: &AtomicBool) -> Result<()> {
    let turn = File::create(workspace.repo.location.private_dir().join("proving.lock"))?;
    turn.lock()?;
    let card = workspace.card(session)?;
    let proof = workspace.plan_proof(&card, None)?;
    if !workspace.has_tried(&card, &proof)? {
        workspace.prove(&[&card], &proof, &Options::default(), &Watcher { report: &|_| {}, cancel })?;
        workspace.seal(session)?;
    }
    Ok(())
}
