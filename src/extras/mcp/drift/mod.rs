//! Noticing that a server's tools are no longer the ones that were trusted.

mod baseline;
mod diff;
mod trust;

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub use baseline::Baseline;
pub use diff::Change;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};
pub use trust::{Trusted, approve_card, trust, trust_command};

use super::Page;

/// The agent on a card that holds only drift.
pub const AGENT: &str = "mcp";
/// Stands for tools whose names cannot be read.
const UNREADABLE: &str = "(unreadable)";
/// How many listings can be under way at once.
const MAX_LISTINGS: usize = 64;

/// Whole definitions, by name.
type Tools = BTreeMap<String, Value>;

/// What one page shows.
pub struct ListedTools {
    tools: Tools,
    /// Every name in the listing, if this page completes one.
    all: Option<BTreeSet<String>>,
}

/// The names met so far in listings that are under way, by the cursor of their next page.
#[derive(Default)]
pub struct Listings(HashMap<String, BTreeSet<String>>);

impl Listings {
    pub fn read(&mut self, page: Page) -> ListedTools {
        let tools = parse(&String::from_utf8_lossy(&page.tools));
        let earlier = page.asked.and_then(|asked| asked.map_or(Some(BTreeSet::new()), |cursor| self.0.remove(&cursor)));
        let names = earlier.map(|earlier| earlier.into_iter().chain(tools.keys().cloned()).collect());
        let Some(next) = page.next else { return ListedTools { tools, all: names } };
        if self.0.len() >= MAX_LISTINGS {
            self.0.clear();
        }
        self.0.extend(names.map(|names| (next, names)));
        ListedTools { tools, all: None }
    }
}

/// What cannot be parsed is compared as text: a more lenient client may still read it.
fn parse(json: &str) -> Tools {
    #[derive(Deserialize)]
    struct Named {
        name: String,
    }
    let listed = serde_json::from_str::<Vec<&RawValue>>(json);
    let mut by_name: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for json in listed.map_or(vec![json], |tools| tools.into_iter().map(RawValue::get).collect()) {
        let name = serde_json::from_str(json).map_or_else(|_| UNREADABLE.to_owned(), |tool: Named| tool.name);
        let mut definition = serde_json::from_str(json).unwrap_or_else(|_| Value::from(json));
        definition.sort_all_objects();
        by_name.entry(name).or_default().push(definition);
    }
    by_name.into_iter().map(|(name, mut all)| (name, if all.len() == 1 { all.remove(0) } else { all.into() })).collect()
}
