//! Walks a chain to find the receipts at which its history was changed.

use std::collections::{BTreeSet, HashMap};

use super::Stored;
use crate::{
    model::{Anchor, Entry},
    store::journal,
};

pub struct Line {
    pub link: String,
    pub entry: Option<Entry<Stored>>,
    pub seal: Seal,
}

#[derive(PartialEq)]
pub enum Seal {
    Holds,
    Broken,
    /// By the key with this fingerprint.
    Foreign(String),
}

/// A pass along one chain. Each fault is named once, and not again for what follows from it.
pub struct Walk<'a> {
    pub server: &'a str,
    pub problems: Vec<String>,
    /// The digests of the receipts that are sound in themselves, by number.
    links: HashMap<u64, &'a str>,
    /// The highest number met.
    last: u64,
}

impl<'a> Walk<'a> {
    pub fn new(server: &'a str) -> Self {
        Self { server, problems: Vec::new(), links: HashMap::new(), last: 0 }
    }

    fn blame(&mut self, first: u64, last: u64, fault: &str) {
        let rest = if last > first { format!(" (and all up to receipt {last})") } else { String::new() };
        self.problems.push(format!("receipt {first} of {} {fault}{rest}", self.server));
    }

    pub fn follow(&mut self, chain: &str, lines: &'a [Line]) {
        let entry = |line: &'a Line| line.entry.as_ref().filter(|_| line.seal == Seal::Holds);
        let sound = |line: &'a Line| entry(line).filter(|entry| journal::name(&entry.event.receipt.server) == chain);
        let present: BTreeSet<u64> = lines.iter().filter_map(sound).map(|entry| entry.event.receipt.number).collect();
        let mut position = 0;
        for run in lines.chunk_by(|a, b| matches!(a.seal, Seal::Foreign(_)) && a.seal == b.seal) {
            let (line, expected) = (&run[0], self.last + 1);
            let place = format!("on line {}", position + 1);
            position += run.len();
            let Some(entry) = sound(line) else {
                let fault = match (&line.seal, &line.entry) {
                    (Seal::Foreign(key), _) => format!("is signed by the unknown key {key}"),
                    (_, None) => "is torn or unreadable".to_owned(),
                    (Seal::Broken, Some(entry)) => {
                        format!("was altered: its signature does not match this call to {}", entry.event.receipt.tool)
                    }
                    (Seal::Holds, _) => "belongs to another server".to_owned(),
                };
                if present.contains(&expected) {
                    self.problems.push(format!(
                        "before receipt {expected} of {}, what was inserted {place} {fault}",
                        self.server
                    ));
                } else {
                    self.last += run.len() as u64;
                    self.blame(expected, self.last, &format!("{place} {fault}"));
                }
                continue;
            };
            let number = entry.event.receipt.number;
            let before = if number == 1 { Some("") } else { self.links.get(&number.wrapping_sub(1)).copied() };
            if self.links.insert(number, &line.link).is_some() {
                self.blame(number, number, &format!("appears again {place}"));
            } else if number > expected && present.contains(&expected) {
                self.blame(expected, expected, &format!("was moved: receipt {number} is in its place {place}"));
            } else if number > expected {
                let next = present.range(expected..).next().copied().unwrap_or(number);
                self.blame(expected, next - 1, "was removed");
            } else if before.is_some_and(|link| link != entry.prev) {
                self.blame(number, number, "does not follow the receipt before it: one of them was replaced");
            }
            self.last = self.last.max(number);
        }
    }

    pub fn compare(&mut self, mut anchors: Vec<(&Anchor, String)>) {
        anchors.sort_by_key(|(anchor, _)| anchor.number);
        let differs = |anchor: &Anchor| self.links.get(&anchor.number).is_some_and(|link| *link != anchor.link);
        if let Some((anchor, holder)) = anchors.iter().find(|(anchor, _)| differs(anchor)) {
            self.blame(anchor.number, 0, &format!("is not the one that {holder} holds: the chain was replaced"));
        }
        if let Some((anchor, holder)) = anchors.last().filter(|(anchor, _)| anchor.number > self.last) {
            let how = if self.last == 0 { "deleted" } else { "cut short" };
            self.blame(self.last + 1, anchor.number, &format!("is missing: by {holder}, the chain was {how}"));
        }
    }
}
