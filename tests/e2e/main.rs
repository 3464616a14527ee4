//! Real agents and tools, cut off from the network. `.ci/run` installs them and sets `FOREMAN_E2E_TOOLS`.

mod action;
mod flow;
#[allow(dead_code, reason = "it is shared with the other test binary")]
#[path = "../cli/flow/stage.rs"]
mod flow_stage;
mod inbox;
mod incident;
mod interactive;
mod mcp;
mod prove;
mod reference;
mod repositories;
mod scripted;
mod shells;
#[allow(dead_code, reason = "it is shared with the other test binary")]
#[path = "../cli/support/mod.rs"]
mod support;
mod waits;

/// The folder that holds the installed `node_modules`.
fn tools() -> std::path::PathBuf {
    std::env::var_os("FOREMAN_E2E_TOOLS").expect("FOREMAN_E2E_TOOLS is not set; run .ci/run").into()
}
