//! Checking chains against their signatures, links and anchors.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Read},
};

use anyhow::{Context, Result, ensure};
use gix::bstr::ByteSlice;
use jiff::Timestamp;
use serde::Serialize;

use super::{
    ANCHORS, CHAINS, RECEIPT_NAMESPACE, Stored, chain_file, read_anchor, recorder_keys, signer_of,
    walk::{Line, Seal, Walk},
};
use crate::{
    error::problem,
    extras::mcp::names_in,
    model::{Event, Receipt},
    repo::{Location, slashed},
    store::{
        home::Home,
        journal::{self, Journal},
        log::{self, Versioned},
        ssh::Key,
    },
    team::verify::SessionAnchor,
};

/// Of a chain's faults, this many are named.
const MAX_PROBLEMS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    EverySignature,
    /// The last signature, which covers the rest if every link holds. If anything is wrong, all are checked.
    Links,
}

#[derive(Serialize)]
pub struct ChainState {
    pub server: String,
    pub receipts: usize,
    /// The digest of its last line.
    pub head: String,
    pub problems: Vec<String>,
    /// Its readable lines, in order.
    #[serde(skip)]
    pub calls: Vec<Call>,
}

pub struct Call {
    pub at: Timestamp,
    pub receipt: Receipt,
    /// This machine's key signed it, for this chain. Otherwise nothing that it says can be believed.
    pub genuine: bool,
}

/// The anchors in a repository's journals, sealed or not, of chains in this home.
pub fn anchors_in_journals(location: &Location, home: &Home) -> Vec<SessionAnchor> {
    let (mut session_anchors, own) = (Vec::new(), slashed(&home.dir));
    for name in names_in(&journal::dir(location), ".jsonl") {
        let bytes = fs::read(journal::path(location, &name)).ok().filter(|bytes| bytes.contains_str("{\"calls\":"));
        let Some(journal) = bytes.and_then(|bytes| Journal::parse(&bytes).ok()) else { continue };
        let session = journal.start().map_or(name.as_str(), |(session, _)| session);
        session_anchors.extend(journal.events().filter_map(|event| match event {
            Event::Calls(calls) if calls.foreman_home == own => {
                Some(SessionAnchor { session: session.to_owned(), anchor: calls.anchor.clone() })
            }
            _ => None,
        }));
    }
    session_anchors
}

/// Every chain that exists or is anchored.
pub fn audit(home: &Home, session_anchors: &[SessionAnchor], depth: Depth) -> Result<Vec<ChainState>> {
    let mut anchored: BTreeMap<String, Vec<&SessionAnchor>> = BTreeMap::new();
    for held in session_anchors {
        anchored.entry(held.anchor.chain.clone()).or_default().push(held);
    }
    for chain in &names_in(&home.dir.join(CHAINS), ".jsonl") | &names_in(&home.dir.join(ANCHORS), ".json") {
        anchored.entry(chain).or_default();
    }
    if anchored.is_empty() {
        return Ok(Vec::new());
    }
    let keys = recorder_keys(home)?;
    let check = |chain: &str, anchors: &[&SessionAnchor]| match examine(home, chain, anchors, &keys, depth)? {
        state if state.problems.is_empty() || depth == Depth::EverySignature => Ok(state),
        _ => examine(home, chain, anchors, &keys, Depth::EverySignature),
    };
    anchored.iter().map(|(chain, anchors)| check(chain, anchors)).collect()
}

fn examine(
    home: &Home,
    chain: &str,
    session_anchors: &[&SessionAnchor],
    keys: &[Key],
    depth: Depth,
) -> Result<ChainState> {
    let (path, mut bytes) = (chain_file(home, chain), Vec::new());
    // The anchor is read under the chain's lock, so that the two match.
    let read = |mut file: File| {
        file.lock_shared()?;
        file.read_to_end(&mut bytes).map(|_| file)
    };
    let file = match File::open(&path).and_then(read) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        file => Some(file.with_context(|| format!("cannot read {}", path.display()))?),
    };
    let anchor = read_anchor(home, chain);
    drop(file);

    let lines = read_lines(&bytes, keys, depth);
    let entries = || lines.iter().filter_map(|line| line.entry.as_ref());
    let mut signed = lines.iter().filter(|line| line.seal == Seal::Holds).filter_map(|line| line.entry.as_ref());
    ensure!(
        signed.all(|entry| entry.event.version <= Stored::VERSION),
        problem!("receipts were written by a newer git foreman"; "upgrade git foreman")
    );
    let server = entries().map(|entry| entry.event.receipt.server.as_str()).find(|name| journal::name(name) == chain);
    let mut walk = Walk::new(server.unwrap_or(chain));
    walk.follow(chain, &lines);
    let mut anchors: Vec<_> =
        session_anchors.iter().map(|it| (&it.anchor, format!("session {}", it.session))).collect();
    let server = walk.server;
    match &anchor {
        Ok(Some((anchor, key))) if keys.contains(key) => anchors.push((anchor, "its anchor".to_owned())),
        Ok(Some(_)) => walk.problems.push(format!("the anchor of {server}'s receipts is signed by an unknown key")),
        Ok(None) if lines.is_empty() => {}
        Ok(None) => walk.problems.push(format!("the anchor of {server}'s receipts is gone, so a cut would not show")),
        Err(cause) => walk.problems.push(format!("the anchor of {server}'s receipts does not hold: {cause:#}")),
    }
    walk.compare(anchors);
    let mut problems = walk.problems;
    if problems.len() > MAX_PROBLEMS {
        let more = problems.drain(MAX_PROBLEMS..).count();
        problems.push(format!("and {more} more in the receipts of {server}"));
    }
    let call = |line: &Line| {
        let (at, receipt) = line.entry.as_ref().map(|entry| (entry.at, entry.event.receipt.clone()))?;
        Some(Call { at, genuine: line.seal == Seal::Holds && journal::name(&receipt.server) == chain, receipt })
    };
    Ok(ChainState {
        server: server.to_owned(),
        receipts: lines.len(),
        head: lines.last().map(|line| line.link.clone()).unwrap_or_default(),
        problems,
        calls: lines.iter().filter_map(call).collect(),
    })
}

/// Signatures take nearly all the time, so they are checked on every core.
fn read_lines(bytes: &[u8], keys: &[Key], depth: Depth) -> Vec<Line> {
    let lines: Vec<&[u8]> = crate::store::records::lines(bytes).collect();
    let read = |line: &&[u8]| {
        let checked = depth == Depth::EverySignature || lines.last() == Some(line);
        let seal = match checked.then(|| signer_of(line, RECEIPT_NAMESPACE)) {
            Some(None) => Seal::Broken,
            Some(Some(key)) if !keys.contains(&key) => Seal::Foreign(key.fingerprint()),
            _ => Seal::Holds,
        };
        Line { link: log::link(line), entry: serde_json::from_slice(line).ok(), seal }
    };
    crate::parallel::map(&lines, 64, read)
}
