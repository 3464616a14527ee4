//! `flow show` and `flow approve`: all that a revision allows, and its signing.

use anyhow::Result;
use serde_json::json;

use super::{field, workspace};
use crate::{
    cli::{
        Answer, diff, here_for_reviewer,
        output::{self, BOLD, DIM, Output, line},
    },
    error::Problem,
    extras::flow::{
        approval::{self, Preview},
        journal,
    },
};

#[derive(clap::Args)]
pub struct Show {
    flow: String,
    /// The revision [default: the latest]
    #[arg(long, value_name = "N")]
    rev: Option<usize>,
}

#[derive(clap::Args)]
pub struct Approve {
    flow: String,
    /// Refuse unless this is the latest revision
    #[arg(long, value_name = "N")]
    rev: Option<usize>,
}

impl Show {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let workspace = workspace()?;
        let flow = journal::load(&workspace.repo.location, &self.flow)?;
        let revision = self.rev.map_or_else(|| flow.require_current(), |number| flow.revision(number))?;
        let preview = Preview::of(&workspace, &flow, revision)?;
        if out.json {
            return out.data(&preview);
        }
        out.page();
        print(&preview, out);
        Ok(Answer::Yes)
    }
}

impl Approve {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let workspace = &here_for_reviewer("flow approve")?.workspace;
        let preview = Preview::for_approval(workspace, &self.flow)?;
        let (name, latest) = (&preview.revision.flow, preview.revision.number);
        if self.rev.is_some_and(|number| number != latest) {
            anyhow::bail!(Problem::refusal(
                format!("the latest revision of {name} is {latest}"),
                format!("see it with `git foreman flow show {name}`")
            ));
        }
        // The revision must be on the screen before the key asks for its passphrase.
        if !out.json {
            print(&preview, out);
            out.finish();
        }
        preview.warnings.iter().for_each(|warning| output::note(format!("warning: {warning}")));
        approval::approve(workspace, name, &preview.digest())?;
        if out.json {
            let mut approved = json!(preview);
            approved["approved"] = true.into();
            return out.data(&approved);
        }
        out.say("");
        out.say(format!("Approved revision {latest} of {name} for one run. Its cards will still need your review."));
        out.suggest(format!("git foreman flow run {name}"), "");
        Ok(Answer::Yes)
    }
}

/// The source comes first, so that a long one does not push what it is allowed to do off the screen.
fn print(preview: &Preview, out: &mut Output) {
    let (revision, plan) = (&preview.revision, &preview.revision.plan);
    for (number, text) in (1..).zip(plan.source.lines()) {
        out.put(line(DIM, format!("{number:>4}  ")).and(text));
    }
    if !preview.diff.is_empty() {
        out.say("");
        out.put(line(BOLD, format!("Since revision {}", revision.number - 1)));
        diff::print_hunks(out, &preview.diff);
    }
    out.say("");
    out.put(
        line(BOLD, format!("Revision {} of {}", revision.number, revision.flow))
            .then(DIM, format!("  {}", preview.hash)),
    );
    preview.particulars().into_iter().for_each(|(label, text)| field(out, label, text));
}
