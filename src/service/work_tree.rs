//! `restore`: taking back the code that a session left.

use anyhow::{Result, ensure};

use super::{CardState, Service};
use crate::{
    error::problem,
    repo::Location,
    review::{
        Workspace,
        restore::{self, Plan, Selection},
    },
};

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
        restore::apply(&self.workspace.repo, &shown.session, &plan)?;
        // An agent that waits for its review is woken by the new record. Failing that, the next command seals it.
        self.workspace.seal(&shown.session).ok();
        Ok(plan)
    }

    /// Takes back a session's latest restore that still stands.
    pub fn undo_restore(&self, session: &str) -> Result<Plan> {
        restore::undo(&self.workspace, &self.workspace.card(session)?)
    }
}
