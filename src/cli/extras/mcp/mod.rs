//! Commands for MCP servers.

mod trust;
mod wire;
mod wrap;

use anyhow::Result;
pub use wire::unwire_steps;

use crate::{
    cli::{Answer, output::Output},
    extras::mcp::wire::Direction,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Stand between a client and an MCP server, signing a receipt for each tool call
    Wrap(wrap::Wrap),
    /// Put `wrap` in front of the MCP servers in your agents' settings
    Wire(wire::Wire),
    /// Take out what `wire` put in; receipts stay
    Unwire(wire::Wire),
    /// Show how an MCP server's tools have changed, and accept that
    Trust(trust::Trust),
}

impl Command {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        match self {
            Self::Wrap(command) => command.run(out),
            Self::Wire(command) => command.run(Direction::Wire, out),
            Self::Unwire(command) => command.run(Direction::Unwire, out),
            Self::Trust(command) => command.run(out),
        }
    }
}
