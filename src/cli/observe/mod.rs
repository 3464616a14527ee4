//! Commands that record without hooks.

mod backfill;
mod collisions;
mod run;
mod watch;

use anyhow::Result;
pub use run::exit_like;

use super::{Answer, output::Output};
use crate::{install, observe::filter};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run any terminal agent, and record its changes as one session
    Run(run::Run),
    /// Record any editor's changes as one session, until Ctrl+C
    Watch(watch::Watch),
    /// Import this repository's past sessions from the agents' transcripts
    Backfill,
    /// Show where concurrent sessions overwrote each other's lines
    Collisions(collisions::Collisions),
    /// Serve git as a filter; `init --filter` sets this up
    #[command(hide = true)]
    Filter {
        /// Only say that the filter can run
        #[arg(long)]
        probe: bool,
    },
}

impl Command {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        match self {
            Self::Run(command) => command.run(),
            Self::Watch(command) => command.run(out),
            Self::Backfill => backfill::run(out),
            Self::Collisions(command) => command.run(out),
            Self::Filter { probe: true } => {
                out.document(install::filter::READY);
                Ok(Answer::Yes)
            }
            Self::Filter { probe: false } => filter::serve().map(|()| Answer::Yes),
        }
    }
}
