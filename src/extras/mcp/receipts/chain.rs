//! Appending to a chain, which any number of proxies may do at once.

use std::fs::File;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::{
    ANCHOR_NAMESPACE, ANCHORS, CHAINS, RECEIPT_NAMESPACE, Stored, anchor_file, chain_file, read_anchor, recorder_keys,
    signed,
};
use crate::{
    cache,
    model::{Anchor, Receipt},
    store::{
        home::Home,
        journal,
        keys::{Role, Signer},
        log::{Versioned, Writer},
    },
};

pub struct Chain {
    home: Home,
    name: String,
    signer: Signer,
}

impl Chain {
    pub fn open(home: &Home, server: &str) -> Result<Self> {
        home.folder(CHAINS)?;
        home.folder(ANCHORS)?;
        Ok(Self { home: home.clone(), name: journal::name(server), signer: Signer::load(home, Role::Recorder)? })
    }

    /// Numbers, signs and appends receipts, all or none. Returns the anchor of each.
    pub fn append(&self, receipts: &mut [(Timestamp, Receipt)]) -> Result<Vec<Anchor>> {
        let path = chain_file(&self.home, &self.name);
        let file = File::options().read(true).append(true).create(true).open(&path);
        let file = file.with_context(|| format!("cannot write to {}", path.display()))?;
        file.lock()?;
        let length = file.metadata()?.len();
        // Half a line, left by a full disk, would look like tampering for good.
        self.extend(Writer::new(file.try_clone()?, Timestamp::now())?, receipts).inspect_err(|_| {
            // On Windows, a handle for appending cannot shorten its file.
            File::options().write(true).open(&path).and_then(|file| file.set_len(length)).ok();
        })
    }

    fn extend(&self, mut writer: Writer<Stored>, receipts: &mut [(Timestamp, Receipt)]) -> Result<Vec<Anchor>> {
        let last = writer.latest("number", |stored| Some(stored.receipt.number))?.unwrap_or(0);
        let mut head = Anchor { chain: self.name.clone(), number: last, link: writer.unique_id() };
        let anchored = match read_anchor(&self.home, &self.name) {
            Ok(Some((anchor, key))) if recorder_keys(&self.home)?.contains(&key) => {
                // Continue from the anchor, so that a truncated chain shows a gap. Its last line would hide that.
                head = std::cmp::max_by_key(head, anchor, |anchor| anchor.number);
                true
            }
            // The anchor is written first, so that a chain has one whenever we are killed.
            Ok(None) if writer.is_empty() => self.anchor(&head).map(|()| true)?,
            // A lost or altered anchor is not replaced: a new one would vouch for any change to the chain.
            _ => false,
        };
        writer.follow(head.link.clone());
        let mut anchors = Vec::new();
        for (at, receipt) in receipts {
            receipt.number = head.number + 1;
            writer.date(*at);
            let stored = Stored { version: Stored::VERSION, receipt: receipt.clone() };
            writer.append_as(stored, |json| signed(json, &self.signer, RECEIPT_NAMESPACE))?;
            (head.number, head.link) = (receipt.number, writer.unique_id());
            anchors.push(head.clone());
        }
        // After a power cut, the anchor must not be ahead of the chain.
        writer.sync()?;
        if anchored {
            self.anchor(&head)?;
        }
        Ok(anchors)
    }

    fn anchor(&self, head: &Anchor) -> Result<()> {
        let (file, line) = (anchor_file(&self.home, &self.name), serde_json::to_vec(head)?);
        cache::replace(&file, &[&signed(line, &self.signer, ANCHOR_NAMESPACE)?[..], b"\n"].concat())
            .with_context(|| format!("cannot write to {}", file.display()))
    }
}
