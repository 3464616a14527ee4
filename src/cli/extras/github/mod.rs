//! Commands for pull requests and CI.

#[cfg(feature = "github")]
mod ci;
#[cfg(feature = "github")]
mod pr;
mod scan;

use std::path::Path;

use anyhow::{Context, Result};

use crate::{
    cli::{
        Answer,
        output::{DIM, GREEN, Output, RED, level_style, line},
    },
    extras::github::{
        outcome::{Judgement, Outcome},
        sarif,
        scan::WAY_OUT,
    },
    review::markdown::inert,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Judge this branch's diff, with no set-up and no sessions
    Scan(scan::Scan),
    /// Put the verdict and the evidence on the pull request
    #[cfg(feature = "github")]
    Pr(pr::Pr),
    /// Judge a pull or merge request in CI; the GitHub Action runs this
    #[cfg(feature = "github")]
    Ci(ci::Ci),
}

impl Command {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        match self {
            Self::Scan(command) => command.run(out),
            #[cfg(feature = "github")]
            Self::Pr(command) => command.run(out),
            #[cfg(feature = "github")]
            Self::Ci(command) => command.run(out),
        }
    }
}

/// Prints the verdict and its reasons, escaped so that a CI log cannot take them for workflow commands.
fn announce(out: &mut Output, outcome: &Outcome) -> Result<Answer> {
    let (answer, style) = if outcome.passes() { (Answer::Yes, GREEN) } else { (Answer::No, RED.bold()) };
    if out.json {
        out.data(&outcome.json())?;
        return Ok(answer);
    }
    out.put(line(style, format!("{}.", outcome.verdict())));
    match &outcome.judgement {
        Judgement::Gated { ruling, .. } => {
            for refusal in &ruling.refusals {
                out.put(line(RED, "* ").and(inert(&refusal.cause(&str::to_owned))));
                refusal.way_out(&str::to_owned).iter().for_each(|command| out.suggest(inert(command), ""));
            }
            ruling.warnings(&str::to_owned).iter().for_each(|warning| out.say(format!("Warning: {}", inert(warning))));
            crate::cli::gate::print_diff_findings(out, ruling, &|detail| inert(detail).to_string());
        }
        Judgement::Scanned(scan) => {
            for found in &scan.findings {
                let level = line(level_style(found.severity), format!("{:8}", found.severity));
                out.put(level.and(format!("  {}: {}", found.rule, inert(&found.detail))));
            }
            if !scan.passes() && outcome.review.is_none() {
                out.put(line(DIM, WAY_OUT));
            }
        }
        Judgement::Broken { cause } => cause.lines().for_each(|text| out.put(line(RED, "* ").and(inert(text)))),
    }
    outcome.review.iter().flat_map(|review| review.sentences(&inert)).for_each(|sentence| out.say(sentence));
    Ok(answer)
}

fn write_sarif(file: &Path, outcome: &Outcome, anchor: Option<&str>) -> Result<()> {
    let folder = file.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder
        .and_then(|()| std::fs::write(file, sarif::log(&outcome.notices(), anchor)))
        .with_context(|| format!("cannot write {}", file.display()))
}
