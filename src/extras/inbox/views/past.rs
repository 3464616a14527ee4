//! What the user has done about a card on this machine, beyond its verdicts.

use anyhow::Result;

use crate::{
    extras::alert::jira::Issue,
    review::{
        Card, Workspace,
        restore::{self, Backup},
    },
};

pub struct Past {
    /// The latest restore that stands.
    pub restore: Option<Backup>,
    /// The record tells of a restore, which shows where there is no backup of it, as on a teammate's machine.
    pub is_restored: bool,
    pub issue: Option<Issue>,
    /// The keys of the findings whose dismissal the user can take back.
    pub dismissed: Vec<String>,
}

impl Past {
    pub fn of(workspace: &Workspace, card: &Card) -> Result<Self> {
        let (location, session) = (&workspace.repo.location, &card.assessment.session);
        let records = workspace.records(Some(session))?;
        let own = card.dismissed.iter().filter(|(finding, _)| !records.own_dismissals(finding).is_empty());
        Ok(Self {
            restore: restore::latest(location, session).ok().flatten(),
            is_restored: card.assessment.files.iter().any(|file| file.restored),
            issue: Issue::of(location, session),
            dismissed: own.map(|(finding, _)| finding.key.clone()).collect(),
        })
    }
}
