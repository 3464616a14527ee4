//! `prove`.

use std::{
    io::{self, Write},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};

use super::{
    Answer,
    branch::{self, BranchOption},
    card, here,
    output::{DIM, GREEN, Output, PLAIN, RED, YELLOW, line, note},
    show::Page,
};
use crate::{
    agents,
    error::problem,
    model::{Experiment, ExperimentName, ExperimentResult, TrialResult},
    process::supervise,
    review::{
        Card,
        prove::{Options, Progress, Watcher},
    },
    service::{Proved, Service},
    text,
};

#[derive(clap::Args)]
pub struct Prove {
    /// The session [default: the one that this runs inside, or else the latest]
    #[arg(long, value_name = "ID", conflicts_with = "branch")]
    session: Option<String>,
    #[command(flatten)]
    branch: BranchOption,
    /// Leave experiments out: old_tests_on_new_code, new_tests_on_old_code or hunks
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = optional_experiment)]
    skip: Vec<ExperimentName>,
    /// The time for all that follows the first run of the tests [default: a minute and five such runs]
    #[arg(long, value_name = "SECONDS")]
    budget: Option<u32>,
    /// Run everything again, also on code that has been tried
    #[arg(long)]
    fresh: bool,
    /// The test command [default: yours from `checks`, or else the project's own]
    #[arg(last = true)]
    command: Vec<String>,
}

fn optional_experiment(word: &str) -> Result<ExperimentName, String> {
    match word.parse()? {
        name @ (ExperimentName::Tests | ExperimentName::FailuresOnOldCode) => Err(format!("{name} cannot be left out")),
        name => Ok(name),
    }
}

impl Prove {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let service = here()?;
        let budget = self.budget.map(|seconds| Duration::from_secs(seconds.into()));
        let options = Options { skip: self.skip.clone(), budget, fresh: self.fresh };
        if let Some(branch) = self.branch.card(service)? {
            let asked = self.command(out, service, &service.local_sessions(&branch)?[0]);
            let proof = service.workspace.plan_branch_proof(branch.fork, branch.range.tip, &branch.name, asked)?;
            note(format!("Running `{}` on a copy of the code of branch {}", proof.command, branch.name));
            let proved = watched(|watcher| service.prove_branch(&branch, &proof, &options, watcher))?;
            return report(out, &proved, || branch::json(service, &service.branch(Some(&branch.name))?));
        }
        let card = service.card(&self.session(service)?)?;
        let proof = service.workspace.plan_proof(&card, self.command(out, service, &card))?;
        let id = service.index.abbreviator()(&card.assessment.session);
        note(format!("Running `{}` on a copy of the code of session {id}", proof.command));
        let proved = watched(|watcher| service.prove(&card, &proof, &options, watcher))?;
        report(out, &proved, || Ok(card::json(&proved.card, None)))
    }

    fn session(&self, Service { workspace, index }: &Service) -> Result<String> {
        let is_local = |session: &String| workspace.journal(session).is_ok_and(|journal| journal.is_some());
        let latest = || {
            let mut rows: Vec<_> = index.rows().collect();
            rows.sort_by_key(|row| row.updated);
            rows.into_iter().map(|row| row.session.clone()).rfind(is_local)
        };
        let id = self.session.clone().or_else(|| agents::session_in_environment().filter(is_local)).or_else(latest);
        id.with_context(|| problem!("no session has been recorded here"; "git foreman init"))
    }

    /// The command that the user gave, or the session's own if they accept it.
    fn command(&self, out: &mut Output, Service { workspace, .. }: &Service, card: &Card) -> Option<String> {
        match self.command.as_slice() {
            [] => {}
            [line] => return Some(line.clone()),
            words => return Some(words.iter().map(|word| text::shell_word(word)).collect::<Vec<_>>().join(" ")),
        }
        let offer = workspace.passed_with(card).filter(|_| workspace.own_test_command().is_none())?;
        if out.has_person() && agents::marker_in_environment().is_none() {
            return out.ask(&format!("The session passed with\n    {offer}\nRun that?")).then_some(offer);
        }
        note(format!(
            "To use the check that the session passed with: git foreman prove -- {}",
            text::shell_word(&offer)
        ));
        None
    }
}

/// Shows a proof's progress, and lets Ctrl-C end it.
fn watched(prove: impl FnOnce(&Watcher) -> Result<Proved>) -> Result<Proved> {
    let cancel = Arc::default();
    supervise::flag_interrupts(&cancel)?;
    let report = |progress: Progress| match progress {
        Progress::Step(step) => note(format!("… {step}")),
        Progress::Output(output) => drop(io::stderr().write_all(output)),
    };
    prove(&Watcher { report: &report, cancel: &cancel })
}

fn report(out: &mut Output, proved: &Proved, json: impl FnOnce() -> Result<serde_json::Value>) -> Result<Answer> {
    let card = &proved.card;
    let passed = proved.result == TrialResult::Passed;
    if out.json {
        out.data(&json()?)?;
    } else {
        let subject = if matches!(proved.result, TrialResult::Unknown(_)) { "That run" } else { "The tests" };
        let verdict = line(if passed { GREEN } else { RED }, format!("{subject} {}", proved.outcome()));
        out.put(verdict.and(format!(". The card is now {}.", card.level)));
        let page = Page { card, limit: 0 };
        experiments(out, &card.assessment.proofs.experiments);
        page.findings(out);
        page.claims(out);
    }
    Ok(if passed && !proved.was_cancelled { Answer::Yes } else { Answer::No })
}

/// A card's section on its experiments.
pub fn experiments(out: &mut Output, experiments: &[Experiment]) {
    super::show::section(out, "Experiments", usize::MAX, experiments.len());
    for Experiment { name, result, detail } in experiments {
        // A failure on other code than the final one is no bad news in itself.
        let style = match (name, result) {
            (ExperimentName::Tests, ExperimentResult::Passed) => GREEN,
            (ExperimentName::Tests, ExperimentResult::Failed) => RED,
            (_, ExperimentResult::Unknown) => YELLOW,
            (_, ExperimentResult::Skipped) => DIM,
            _ => PLAIN,
        };
        let label = super::show::label(style, result).and(format!("{name:<22} "));
        out.wrapped(label, if *result == ExperimentResult::Skipped { DIM } else { PLAIN }, detail);
    }
}
