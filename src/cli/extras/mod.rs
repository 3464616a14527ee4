//! The commands of the extras.

#[cfg(feature = "flow")]
mod flow;
mod github;
#[cfg(feature = "inbox")]
pub mod inbox;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(feature = "tray")]
mod tray;
mod wait;

use anyhow::Result;

use super::{Answer, output::Output};
use crate::review::{Card, Workspace};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Wait for something outside the repository, act once, and record the outcome as evidence
    Await(Box<wait::Await>),
    /// Open the inbox: the cards of all your repositories, in a browser
    #[cfg(feature = "inbox")]
    Ui(inbox::Ui),
    /// Show the inbox's counts in the tray or the menu bar
    #[cfg(feature = "tray")]
    Tray(tray::Tray),
    #[command(flatten)]
    Github(github::Command),
    #[command(flatten)]
    #[cfg(feature = "mcp")]
    Mcp(mcp::Command),
    /// Run approved workflows of several agents
    #[command(subcommand, after_help = flow::AFTER_HELP)]
    #[cfg(feature = "flow")]
    Flow(flow::Command),
}

impl Command {
    pub(super) fn run(self, out: &mut Output) -> Result<Answer> {
        match self {
            Self::Await(command) => command.run(out),
            #[cfg(feature = "inbox")]
            Self::Ui(command) => command.run(out),
            #[cfg(feature = "tray")]
            Self::Tray(command) => command.run(out),
            Self::Github(command) => command.run(out),
            #[cfg(feature = "mcp")]
            Self::Mcp(command) => command.run(out),
            #[cfg(feature = "flow")]
            Self::Flow(command) => command.run(out),
        }
    }
}

/// Tells Jira of a session's flag, and says what that did.
#[cfg(feature = "inbox")]
pub fn file_in_jira(workspace: &Workspace, session: &str) -> Result<String> {
    crate::extras::alert::jira::file(workspace, session).map(|filed| format!("{filed}: {}", filed.issue.page))
}

#[cfg(not(feature = "inbox"))]
pub fn file_in_jira(_: &Workspace, _session: &str) -> Result<String> {
    anyhow::bail!(
        crate::error::problem!("this build cannot reach Jira"; "install git foreman with its default features")
    )
}

/// Alerts the user to a card's request for a review, unless the inbox has. The request stands whatever fails here.
#[cfg_attr(not(feature = "inbox"), allow(unused_variables, reason = "alerts come with the inbox"))]
pub fn alert_of_request(workspace: &Workspace, card: &Card) {
    #[cfg(feature = "inbox")]
    if let Ok(preferences) = crate::store::preferences::Preferences::load(&workspace.home)
        && let Some(alert) =
            crate::extras::alert::Alert::claim_request(&workspace.repo.location, &crate::review::CardSummary::new(card))
    {
        alert.send(&preferences, |error| super::output::explain("warning", &error));
    }
}
