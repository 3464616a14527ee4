//! Flows: scripts that coordinate several agent sessions, and run only as a person has approved them.
//!
//! A flow is one [`journal`]. [`revise`] appends revisions to it, [`approval`] signs one, and [`run`] executes that:
//! [`script`] runs the source, and each of its `agent()` calls becomes a [`node`] that takes turns through a driver.

pub mod answers;
pub mod approval;
pub mod cleanup;
pub mod context;
mod driver;
pub mod event;
pub mod facts;
pub mod journal;
pub mod lead;
pub mod lead_tools;
pub mod node;
pub mod node_tools;
mod particulars;
mod prompts;
mod recording;
mod redact;
pub mod revise;
pub mod revision;
pub mod run;
pub mod script;
pub mod server;
pub mod skills;
pub mod state;
pub mod templates;
mod turn;
pub mod worktree;

use std::fmt::{self, Display};

use crate::error::Problem;

/// A source, its arguments or an answer failed its checks. Each line is ready to print.
#[derive(Debug)]
pub struct Rejected(pub Vec<String>);

impl Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("\n"))
    }
}

impl std::error::Error for Rejected {}

fn refusal(cause: impl Display, hint: impl Display) -> anyhow::Error {
    Problem::refusal(cause, hint).into()
}
