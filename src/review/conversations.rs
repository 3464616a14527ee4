//! What was asked and answered in each session, for searching. It is cached apart from the index, which every command reads.

use std::collections::HashMap;

use super::{
    index::{self, Stamp},
    query::folded,
};
use crate::{
    cache,
    model::Event,
    repo::Location,
    store::journal::{self, Journal},
};

/// By the name of the journal.
#[derive(Default)]
pub struct Conversations(HashMap<String, (Stamp, String)>);

impl Conversations {
    /// Reads only the journals that have changed since the last search.
    pub fn read(location: &Location) -> Self {
        let file = location.private_dir().join("cache/conversations");
        let mut cached: HashMap<String, (Stamp, String)> = cache::read_compact(&file).unwrap_or_default();
        let (mut all, mut changed) = (HashMap::new(), false);
        for (name, stamp) in index::stamps(location).unwrap_or_default() {
            let entry = cached.remove(&name).filter(|entry| entry.0 == stamp).unwrap_or_else(|| {
                changed = true;
                let journal = Journal::read(&journal::path(location, &name)).ok().flatten().unwrap_or_default();
                (stamp, conversation(&journal))
            });
            all.insert(name, entry);
        }
        if changed || !cached.is_empty() {
            cache::write_compact(&file, &all);
        }
        Self(all)
    }

    /// A session's prompts and its last closing message, [`folded`], each on a line.
    pub fn of(&self, session: &str) -> &str {
        self.0.get(&journal::name(session)).map_or("", |entry| &entry.1)
    }
}

fn conversation(journal: &Journal) -> String {
    let (mut prompts, mut closing) = (Vec::new(), None);
    for event in journal.events() {
        match event {
            Event::Prompt { text, .. } => prompts.push(text),
            Event::Said { text, report, .. } => {
                closing = [text, report].into_iter().find(|said| !said.is_empty()).or(closing)
            }
            _ => {}
        }
    }
    prompts.into_iter().chain(closing).map(|text| folded(text)).collect::<Vec<_>>().join("\n")
}
