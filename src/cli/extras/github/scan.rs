//! `scan`: the rules that need no session, on a branch's diff.

use std::path::PathBuf;

use anyhow::Result;

use super::{announce, write_sarif};
use crate::{
    cli::{
        Answer,
        output::{Output, note},
    },
    extras::github::{
        outcome::{Judgement, Outcome},
        scan,
    },
    model::Level,
    repo::Location,
    text,
};

#[derive(clap::Args)]
pub struct Scan {
    /// Judge what has changed since the branch left this one [default: the main line]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// The level from which a finding refuses: low, medium, high or critical [default: high]
    #[arg(long, value_name = "L")]
    level: Option<Level>,
    /// Also write the findings to this file, as SARIF 2.1.0
    #[arg(long, value_name = "F")]
    sarif: Option<PathBuf>,
}

impl Scan {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let (scan, base) = scan::Scan::work_tree(Location::here()?, self.base, self.level)?;
        note(format!("Scanned the work tree and {} since {base}.", text::count(scan.commits, "commit")));
        let outcome = Outcome::from(Judgement::Scanned(scan));
        if let Some(file) = &self.sarif {
            write_sarif(file, &outcome, None)?;
        }
        announce(out, &outcome)
    }
}
