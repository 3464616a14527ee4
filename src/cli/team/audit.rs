//! `manifest` and `verify`.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use serde_json::json;

use crate::{
    cli::{
        Answer, here,
        output::{GREEN, Output, RED, line, note},
    },
    error::problem,
    extras::mcp::receipts::audit::{self as receipts, Depth},
    gate::{Gate, range::Range},
    repo::{Location, Repo},
    review::Workspace,
    service::Service,
    store::home::Home,
    team::{commits, manifest, verify},
    text,
};

#[derive(clap::Args)]
pub struct Manifest {
    /// The commits to describe [default: those that the main branch lacks]
    #[arg(long, value_name = "A..B")]
    range: Option<String>,
    /// Write it to this file
    #[arg(long, short, value_name = "F")]
    out: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Verify {
    /// A manifest to check as well
    manifest: Option<PathBuf>,
}

impl Manifest {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let Service { workspace, index } = &*here()?;
        let range = Range::named(&workspace.repo, &self.range.map_or_else(|| unmerged(&workspace.repo), Ok)?)?;
        let manifest = manifest::Manifest::of(&Gate::new(workspace, index, None)?, &range)?;
        let summary = summary(&manifest);
        let envelope = manifest.sign(workspace)?;
        let Some(file) = &self.out else { return out.data(&envelope) };
        let json = serde_json::to_string_pretty(&envelope)? + "\n";
        fs::write(file, json).with_context(|| format!("cannot write {}", file.display()))?;
        note(format!("Wrote {}: {summary}.", file.display()));
        Ok(Answer::Yes)
    }
}

/// The range of the commits that the main branch lacks, or if there are none, of the last commit.
fn unmerged(repo: &Repo) -> Result<String> {
    let outgoing = commits::outgoing(repo)?.with_context(|| problem!("there are no commits yet"; "commit first"))?;
    let first = outgoing.commits.first().map_or(outgoing.tip, |commit| commit.id);
    let base = outgoing.base.or_else(|| repo.first_parent(first));
    Ok(base.map_or_else(|| "HEAD".to_owned(), |base| format!("{}..HEAD", base.short())))
}

fn summary(manifest: &manifest::Manifest) -> String {
    let (commits, sessions) =
        (text::count(manifest.commits.len(), "commit"), text::count(manifest.sessions.len(), "session"));
    let gate = if manifest.passes { "passed" } else { "refused" };
    format!("{commits} up to {} and {sessions}, which the gate {gate}", manifest.tip.short())
}

impl Verify {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        // Only a manifest needs a repository.
        let location = if self.manifest.is_some() { Some(Location::here()?) } else { Location::here().ok() };
        let workspace = location.map(Workspace::open).transpose()?;
        let mut audit = workspace.as_ref().map(verify::audit).transpose()?.unwrap_or_default();
        let home = Home::locate()?;
        audit.anchors.extend(workspace.iter().flat_map(|it| receipts::anchors_in_journals(&it.repo.location, &home)));
        let chains = receipts::audit(&home, &audit.anchors, Depth::EverySignature)?;
        let receipts: usize = chains.iter().map(|chain| chain.receipts).sum();
        audit.problems.extend(chains.iter().flat_map(|chain| chain.problems.clone()));
        let mut opened = None;
        if let Some((file, workspace)) = self.manifest.as_ref().zip(workspace.as_ref()) {
            let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
            match manifest::Manifest::open(workspace, &bytes) {
                Ok(manifest) => opened = Some(manifest),
                Err(cause) => audit.problems.push(format!("the manifest {} does not hold: {cause:#}", file.display())),
            }
        }
        let answer = if audit.problems.is_empty() { Answer::Yes } else { Answer::No };
        if out.json {
            let mut json = serde_json::to_value(&audit)?;
            (json["receipts"], json["chains"]) = (json!(receipts), json!(chains));
            json["pass"] = audit.problems.is_empty().into();
            json["manifest"] = json!(opened.map(|(manifest, signer)| json!({"signer": signer, "predicate": manifest})));
            out.data(&json)?;
            return Ok(answer);
        }
        let counts = [(audit.records, "record"), (audit.packs, "pack"), (audit.journals, "journal")];
        let receipts = (workspace.is_none() || !chains.is_empty()).then_some((receipts, "receipt"));
        let counts = counts.into_iter().filter(|_| workspace.is_some()).chain(receipts);
        let counts = counts.map(|(number, noun)| text::count(number, noun)).collect::<Vec<_>>().join(", ");
        let verdict = if answer == Answer::Yes { line(GREEN, "Verified") } else { line(RED.bold(), "Failed, of") };
        out.put(verdict.and(format!(" {counts}.")));
        audit.problems.iter().for_each(|problem| out.put(line(RED, "* ").and(problem)));
        if let Some((manifest, signer)) = &opened {
            out.say(format!("The manifest is signed by {signer}: {}.", summary(manifest)));
        }
        for key in &audit.untrusted {
            out.say(format!("Untrusted: {key} is not in the roster, so its records decide nothing."));
        }
        Ok(answer)
    }
}
