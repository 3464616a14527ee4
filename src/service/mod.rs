//! The review service: all that a person can do about a card, and the gate's answer to a push.
//!
//! The terminal, the inbox and the hooks call it, and only present what it returns.

pub mod agent;
mod branch;
pub mod person;
mod prove;
mod push;
mod queue;
pub mod reading;
mod share;
mod shown;
mod threads;
mod undo;
mod verdicts;
mod work_tree;

use std::sync::Arc;

use anyhow::Result;

pub use branch::{BranchNews, BranchReviewed, BranchState};
pub use prove::{Proved, prove_unattended};
pub use push::{RangeApproval, When};
pub use share::Delivery;
pub use shown::{Detail, News};
pub use threads::Draft;
pub use undo::Undone;
pub use verdicts::{CardState, Reviewed, StillOpen};

use crate::{
    gate::annotate,
    review::{Card, Workspace, index::Index},
    team::{
        import::{self, Rejected},
        share::Sharing,
    },
};

/// A repository whose records are up to date.
pub struct Service {
    pub workspace: Workspace,
    pub index: Arc<Index>,
}

impl Service {
    /// Brings the store up to date: seals each session that has moved on, and indexes the cards.
    pub fn update(workspace: Workspace) -> Result<Self> {
        Ok(Self { index: Arc::new(Index::update(&workspace)?), workspace })
    }

    /// The same, after taking in teammates' records, shared or committed. Also returns the packs that were tampered with.
    ///
    /// Judging a range does not need this, as it reads the range's packs for itself.
    pub fn update_with_packs(mut workspace: Workspace) -> Result<(Self, Vec<Rejected>)> {
        let rejected = import::refresh(&workspace)?;
        workspace.unfetched = Sharing::catch_up(&workspace.repo).err();
        let mut service = Self::update(workspace)?;
        service.close_what_is_gone();
        Ok((service, rejected))
    }

    /// The card of the session whose id starts with `id`.
    pub fn card(&self, id: &str) -> Result<Card> {
        Ok(self.with_closing(self.workspace.card(&self.index.find(id)?.session)?))
    }

    /// Brings `git log --notes=foreman/commits` up to date. Those notes decide nothing, so a failure stops nothing.
    pub fn annotate(&self) {
        annotate::refresh(&self.workspace, &self.index).ok();
    }

    /// Takes in what the service itself has just written.
    fn follow(&mut self) -> Result<()> {
        self.index = Arc::new(Index::update(&self.workspace)?);
        self.annotate();
        Ok(())
    }
}
