//! Commands for teams and audits.

mod audit;
mod blame;
mod members;
mod shipped;
mod sync;

use anyhow::Result;

use super::{
    Answer,
    output::{Output, explain, note},
};
use crate::{review::Workspace, service::Delivery};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Share records with a team, and say whose keys count
    #[command(subcommand)]
    Team(Team),
    /// Show which session wrote each line of a file, and whether it was reviewed
    Blame(blame::Blame),
    /// List what agents deployed, published or pushed to main, and whether it was reviewed
    Shipped,
    /// Sign an in-toto statement of who did and approved what in some commits
    Manifest(audit::Manifest),
    /// Check every record, pack, journal and MCP receipt, or a manifest, offline
    Verify(audit::Verify),
}

#[derive(clap::Subcommand)]
pub enum Team {
    /// Add this machine's keys to the roster, or start one
    Join(members::Join),
    /// List the members and their keys
    List,
    /// Take a member, or one key, out of the roster
    Remove(members::Remove),
    /// Give this machine new keys
    Rotate(members::Rotate),
    /// Pack this branch's records for CI and teammates, and read theirs
    Sync(sync::Sync),
}

impl Command {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        match self {
            Self::Team(Team::Join(command)) => command.run(out),
            Self::Team(Team::List) => members::list(out),
            Self::Team(Team::Remove(command)) => command.run(out),
            Self::Team(Team::Rotate(command)) => command.run(out),
            Self::Team(Team::Sync(command)) => command.run(out),
            Self::Blame(command) => command.run(out),
            Self::Shipped => shipped::run(out),
            Self::Manifest(command) => command.run(out),
            Self::Verify(command) => command.run(out),
        }
    }
}

/// Says whether a verdict has reached the team, and has the checks that lack it run again.
pub(super) fn report_delivery(delivery: Option<&Delivery>) {
    match delivery {
        Some(Delivery::Failed { .. }) => delivery.iter().for_each(|failed| note(format!("warning: {failed}"))),
        _ => delivery.iter().for_each(|delivery| note(delivery.to_string())),
    }
    #[cfg(feature = "github")]
    match delivery.map_or(Ok(Vec::new()), crate::extras::github::rerun::after) {
        Ok(started) => started.into_iter().for_each(note),
        Err(error) => explain("warning", &error),
    }
}

pub(super) fn warn_unfetched(workspace: &Workspace) {
    if let Some(error) = &workspace.unfetched {
        explain("warning: teammates' latest reviews may be missing", error);
    }
}
