//! Chains of receipts, one for each server: where they are kept, and how a line is signed.

pub mod audit;
mod chain;
mod walk;

use std::{fs, io, path::PathBuf};

use anyhow::{Context, Result};
pub use chain::Chain;
use gix::bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::{
    model::{Anchor, Receipt},
    store::{
        home::Home,
        keys::{OwnKey, Role, Signer},
        log::Versioned,
        ssh::{Key, Signature},
    },
};

const CHAINS: &str = "mcp/receipts";
const ANCHORS: &str = "mcp/anchors";
const RECEIPT_NAMESPACE: &str = "foreman-receipt";
const ANCHOR_NAMESPACE: &str = "foreman-anchor";
const SIGNATURE: &str = ",\"signature\":\"";

/// The event on a chain's line.
#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    version: u32,
    #[serde(flatten)]
    receipt: Receipt,
}

impl Versioned for Stored {
    const VERSION: u32 = 1;

    fn version(&self) -> Option<u32> {
        Some(self.version)
    }
}

pub(super) fn chain_file(home: &Home, chain: &str) -> PathBuf {
    home.dir.join(CHAINS).join(format!("{chain}.jsonl"))
}

fn anchor_file(home: &Home, chain: &str) -> PathBuf {
    home.dir.join(ANCHORS).join(format!("{chain}.json"))
}

/// The keys whose receipts count: this machine's, retired ones included.
fn recorder_keys(home: &Home) -> Result<Vec<Key>> {
    Ok(OwnKey::all(home, Role::Recorder)?.into_iter().map(|own| own.key).collect())
}

/// A JSON object with its signature added as the last member.
fn signed(json: Vec<u8>, signer: &Signer, namespace: &str) -> Result<Vec<u8>> {
    let signature = signer.sign(namespace, &json)?.to_base64();
    Ok([&json[..json.len() - 1], SIGNATURE.as_bytes(), signature.as_bytes(), b"\"}"].concat())
}

/// The key that signed such an object, if the signature holds.
fn signer_of(line: &[u8], namespace: &str) -> Option<Key> {
    let (json, signature) = line.strip_suffix(b"\"}")?.rsplit_once_str(SIGNATURE)?;
    let signature = Signature::from_base64(signature.to_str().ok()?)?;
    signature.verify(namespace, &[json, b"}"].concat()).is_ok().then_some(signature.key)
}

/// A chain's head as it was last written, with the key that signed it. `None` if the file is gone.
fn read_anchor(home: &Home, chain: &str) -> Result<Option<(Anchor, Key)>> {
    let line = match fs::read(anchor_file(home, chain)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        line => line?,
    };
    let anchor = serde_json::from_slice::<Anchor>(&line).ok().filter(|anchor| anchor.chain == chain);
    anchor.zip(signer_of(line.trim_ascii(), ANCHOR_NAMESPACE)).context("it was altered").map(Some)
}
