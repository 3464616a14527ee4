//! `report`: the cards as a document to share. It is made from records, so it holds nothing that they do not.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{
    Answer, card, here,
    output::{Output, note},
};
use crate::{
    extras::github::{notice::Notice, sarif},
    review::{markdown, query::Query},
    service::Service,
    text,
};

#[derive(clap::Args)]
pub struct Report {
    /// Write it to this file
    #[arg(long, value_name = "F")]
    out: Option<PathBuf>,
    /// Write SARIF 2.1.0, for code scanning and editors
    #[arg(long)]
    sarif: bool,
    /// Only the cards that match, as in `list`
    query: Vec<String>,
}

impl Report {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let Service { workspace, index } = &*here()?;
        let rows = Query::parse(&self.query.join(" "), &workspace.home)?.find(&workspace.repo.location, index);
        let cards = rows.iter().map(|row| index.card(workspace, row)).collect::<Result<Vec<_>>>()?;
        let report = if self.sarif {
            let notices: Vec<Notice> = cards.iter().flat_map(Notice::of_card).collect();
            sarif::log(&notices, sarif::anchor(&workspace.repo, workspace.repo.reference("HEAD")?))
        } else if out.json {
            let cards: Vec<_> = cards.iter().map(|card| card::json(card, None)).collect();
            serde_json::to_string_pretty(&cards)? + "\n"
        } else {
            markdown::report(&cards)
        };
        match &self.out {
            Some(file) => {
                std::fs::write(file, report).with_context(|| format!("cannot write {}", file.display()))?;
                note(format!("Wrote {} to {}.", text::count(cards.len(), "card"), file.display()));
            }
            None => {
                out.page();
                out.document(&report);
            }
        }
        Ok(Answer::Yes)
    }
}
