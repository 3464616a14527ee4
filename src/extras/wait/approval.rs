//! A person's approval of a wait's action, signed with the reviewer key.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Slot, Wait,
    entry::{Approval, Event},
};
use crate::{
    error::problem,
    store::{
        home::Home,
        keys::{Role, Signer, Trust},
        ssh::Signature,
    },
};

const NAMESPACE: &str = "foreman-await";

#[derive(Serialize, Deserialize)]
pub struct Statement {
    /// The wait's id, so that a later wait with the same contract needs an approval of its own.
    wait: String,
    contract: String,
    pub reviewer: String,
    pub at: Timestamp,
}

impl Wait {
    /// The approval of this very contract by the user's reviewer key, if there is one.
    pub fn approval(&self, home: &Home) -> Option<Statement> {
        self.approvals.iter().find_map(|Approval { statement: signed, signature }| {
            let (statement, signature): (Statement, _) =
                (serde_json::from_str(signed).ok()?, Signature::from_base64(signature)?);
            signature.verify(NAMESPACE, signed.as_bytes()).ok()?;
            Trust::own(home).ok()?.holder(NAMESPACE, &signature.key, statement.at)?;
            (statement.wait == self.start.id && statement.contract == self.start.contract_hash()).then_some(statement)
        })
    }

    /// Fails, with the cause, where an approval would let nothing run.
    pub fn approvable(&self) -> Result<()> {
        let name = &self.name;
        ensure!(self.done.is_none(), problem!("wait `{name}` is done: {}", self.explanation(); "begin a new one"));
        ensure!(
            self.contract().action.is_some(),
            problem!("wait `{name}` has no action to approve"; "it only reports")
        );
        ensure!(
            self.held.is_none() || !self.unsettled,
            problem!(
                "wait `{name}` is held because {}", self.explanation();
                "finish the action yourself and resume the wait, or stop it"
            )
        );
        Ok(())
    }
}

/// Approves the wait as the reviewer saw it. The caller has made sure that the reviewer is a person.
pub fn approve(slot: &Slot, seen: &Wait, home: &Home, reviewer: String) -> Result<Wait> {
    seen.approvable()?;
    let (wait, contract) = (seen.start.id.clone(), seen.start.contract_hash());
    let statement = serde_json::to_string(&Statement { wait, contract, reviewer, at: Timestamp::now() })?;
    let signature = Signer::load(home, Role::Reviewer)?.sign(NAMESPACE, statement.as_bytes())?.to_base64();
    slot.append(|wait| {
        let same = wait.filter(|wait| wait.start.id == seen.start.id);
        same.with_context(|| problem!("that wait was replaced meanwhile"; "look at the new one"))?.approvable()?;
        Ok(Some(Event::Approved(Approval { statement, signature })))
    })
}
