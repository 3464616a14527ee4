//! The flows that we ship.

use crate::text;

#[derive(Debug)]
pub struct Template {
    pub id: &'static str,
    /// Goes up whenever the source changes. A revision keeps the source, version and hash that it was made from.
    pub version: u32,
    pub source: &'static str,
}

pub const ALL: &[Template] = &[
    Template { id: "code-review", version: 1, source: include_str!("../../../templates/flows/code-review.ts") },
    Template { id: "deep-cr", version: 1, source: include_str!("../../../templates/flows/deep-cr.ts") },
    Template { id: "deep-research", version: 1, source: include_str!("../../../templates/flows/deep-research.ts") },
];

pub fn find(id: &str) -> Option<&'static Template> {
    ALL.iter().find(|template| template.id == id)
}

impl Template {
    /// The SHA-256 of the source, in hex.
    pub fn hash(&self) -> String {
        text::digest(self.source.as_bytes())
    }
}
