//! What git foreman costs, as ratios to git's own commands measured in the same run.
//!
//! `cargo bench` runs every group, and `cargo bench -- NAME…` those named.

mod backfill;
#[cfg(feature = "flow")]
mod flow;
mod growth;
mod history;
mod hooks;
#[cfg(feature = "inbox")]
mod inbox;
mod ingest;
#[cfg(feature = "mcp")]
mod mcp;
mod measure;
mod pace;
mod prove;
mod range;
mod secrets;
mod session;
#[allow(dead_code, reason = "it is shared with the tests")]
#[path = "../../tests/cli/support/mod.rs"]
mod support;
mod watch;

const GROUPS: &[(&str, fn())] = &[
    ("hooks", hooks::run),
    ("pace", pace::run),
    ("history", history::run),
    ("growth", growth::run),
    ("session", session::run),
    ("secrets", secrets::run),
    ("range", range::run),
    ("long-range", range::long),
    ("ingest", ingest::run),
    ("prove", prove::run),
    ("watch", watch::run),
    ("backfill", backfill::run),
    #[cfg(feature = "inbox")]
    ("inbox", inbox::run),
    #[cfg(feature = "mcp")]
    ("mcp", mcp::run),
    #[cfg(feature = "flow")]
    ("flow", flow::run),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    for (name, run) in GROUPS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        println!("\n## {name}\n\n| Measured | Cost | Compared with | Its cost | Ratio |\n|---|---|---|---|---|");
        run();
    }
}
