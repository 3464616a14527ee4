//! What the MCP proxy reports: receipts for tool calls, the places in their chains, and changes to tools.

use serde::{Deserialize, Serialize};

use super::{CallOutcome, Site, is_default};

/// One `tools/call`, without its content.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub server: String,
    /// Its place in the server's chain, from 1.
    pub number: u64,
    pub tool: String,
    pub outcome: CallOutcome,
    pub latency_ms: f64,
    /// The digests of the JSON as it was sent. A short value can be guessed from its digest, so records leave these out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub arguments_sha256: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub result_sha256: Option<String>,
}

/// The digest of one line of a chain. It vouches for that receipt and for all before it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    /// The name of the chain's file.
    pub chain: String,
    pub number: u64,
    pub link: String,
}

/// Calls that a session made through one proxy.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Calls {
    pub site: Site,
    /// Where the chain is kept.
    pub foreman_home: String,
    pub receipts: Vec<Receipt>,
    /// The anchor of the last receipt.
    pub anchor: Anchor,
}

/// A tool that differs from the trusted one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Drift {
    pub site: Site,
    /// The digest of the server, the tool, and its old and new definitions.
    pub id: String,
    pub detail: String,
}

/// A session's use of MCP servers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct McpUse {
    pub calls: usize,
    /// In order. A record has only the latest.
    pub receipts: Vec<Receipt>,
    /// The session's last receipt in each chain.
    pub anchors: Vec<Anchor>,
}
