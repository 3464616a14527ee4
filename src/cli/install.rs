//! `init` and `uninstall`.

use std::path::Path;

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use super::{
    Answer,
    output::{DIM, GREEN, Output, RED, YELLOW, line, note},
};
use crate::{
    agents::{AGENTS, Agent},
    extras::github::workflow,
    install::{
        Step,
        agents::{self, Scope},
        filter, is_on_path, manual, pre_push, skills,
    },
    repo::Location,
    service::person::require_person,
    store::{self, home::Home, keys::Trust},
};

#[derive(clap::Args)]
pub struct Init {
    /// The agent to record [default: those that the project uses, or else those on this machine]
    #[arg(long, value_parser = PossibleValuesParser::new(AGENTS.iter().map(|agent| agent.name).chain(["all"])))]
    agent: Vec<String>,
    /// Record in every repository, through the agent's own settings
    #[arg(long)]
    global: bool,
    /// Do not install the pre-push gate
    #[arg(long)]
    no_gate: bool,
    /// Also give the agents the skills for `await` and `flow`
    #[arg(long, overrides_with = "no_skills")]
    skills: bool,
    /// Install no skill, not even the one for reviews
    #[arg(long)]
    no_skills: bool,
    /// Write a GitHub workflow that gates pull requests, with the Action from this repository
    #[arg(long, value_name = "OWNER/REPO", num_args = 0..=1, default_missing_value = workflow::PLACEHOLDER, value_parser = workflow::action, conflicts_with = "global")]
    workflow: Option<String>,
    /// Also record what git stages, for editors without hooks
    #[arg(long, conflicts_with = "global")]
    filter: bool,
}

#[derive(clap::Args)]
pub struct Uninstall {
    /// Take out what `init --global` put in, and the manual page
    #[arg(long)]
    global: bool,
}

impl Init {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        crate::repo::git::require_version()?;
        let home = Home::locate()?;
        let location = if self.global { None } else { Some(Location::here()?) };
        let scope = location.as_ref().map_or(Scope::Global(&home), Scope::Project);
        location.as_ref().map(store::prepare).transpose()?;
        location.iter().for_each(|location| store::repositories::remember(&home, location));
        Trust::own(&home)?;
        let mut steps = Vec::new();
        let named = AGENTS.iter().filter(|agent| self.agent.iter().any(|name| name == agent.name || name == "all"));
        let agents = if self.agent.is_empty() { agents::in_use(&scope) } else { named.collect() };
        for agent in &agents {
            steps.extend(agent.install(&scope)?);
        }
        if !self.no_skills {
            steps.extend(skills::install(&agents, &scope, self.skills)?);
        }
        steps.extend(manual::install(&home, super::help::manual));
        match &location {
            Some(location) if !self.no_gate => steps.extend(pre_push::install(location)?),
            None if !self.no_gate => steps
                .push(Step::ToDo { what: "To gate a repository's pushes, run `git foreman init` in it.".to_owned() }),
            _ => {}
        }
        if let (Some(location), Some(action)) = (&location, &self.workflow) {
            steps.extend(workflow::install(location, action));
        }
        steps.extend(location.iter().filter(|_| self.filter).flat_map(|location| filter::install(location, &home)));
        if !is_on_path("git-foreman") {
            steps.push(Step::ToDo {
                what: "git-foreman is not on your PATH, and the hooks do nothing until it is.".to_owned(),
            });
        }
        steps.sort_by_key(|step| matches!(step, Step::ToDo { .. }));
        let answer = print(out, &steps, "Added", location.as_ref())?;
        if answer == Answer::Yes && !out.json {
            out.say(match steps.last() {
                Some(Step::ToDo { .. }) => "With the above seen to, new agent sessions are recorded.",
                _ => "New agent sessions are recorded from now on.",
            });
            let unrecorded =
                |agent: &&Agent| location.as_ref().is_some_and(|it| agent.setup(it, &home).whole.is_empty());
            for agent in AGENTS.iter().filter(|agent| agent.is_on_this_machine()).filter(unrecorded) {
                out.suggest(format!("git foreman init --agent {}", agent.name), &format!("record {} too", agent.title));
            }
            out.suggest("git foreman backfill", "see cards for your past sessions");
            out.suggest("git foreman config challenge true", "send an agent back when a claim is not backed");
            out.suggest("git foreman doctor", "check that it works");
        }
        Ok(answer)
    }
}

impl Uninstall {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        require_person("uninstall")?;
        let home = Home::locate()?;
        let location = if self.global { None } else { Some(Location::here()?) };
        let scope = location.as_ref().map_or(Scope::Global(&home), Scope::Project);
        let mut steps = location.as_ref().map(pre_push::uninstall).transpose()?.unwrap_or_default();
        steps.extend(location.iter().flat_map(|location| filter::uninstall(location, &home)));
        steps.extend(skills::uninstall(AGENTS, &scope)?);
        steps.extend(self.global.then(|| manual::uninstall(&home)).flatten());
        for agent in AGENTS {
            steps.extend(agent.uninstall(&scope)?);
        }
        #[cfg(feature = "mcp")]
        steps.extend(super::extras::mcp::unwire_steps(location.as_ref(), &home));
        steps.retain(|step| !matches!(step, Step::Unchanged { .. }));
        if steps.is_empty() {
            note("No hooks of git foreman are installed here.");
        }
        print(out, &steps, "Removed", location.as_ref())
    }
}

fn print(out: &mut Output, steps: &[Step], verb: &str, location: Option<&Location>) -> Result<Answer> {
    let shown = |file: &Path| {
        location.and_then(|location| file.strip_prefix(&location.root).ok()).unwrap_or(file).display().to_string()
    };
    let mut answer = Answer::Yes;
    let alike = |a: &Step, b: &Step| match (a, b) {
        (Step::Changed { what: a, .. }, Step::Changed { what: b, .. })
        | (Step::Unchanged { what: a, .. }, Step::Unchanged { what: b, .. }) => a == b,
        _ => false,
    };
    for group in steps.chunk_by(alike) {
        let files = Vec::from_iter(group.iter().filter_map(Step::file).map(shown)).join(", ");
        match &group[0] {
            Step::Failed { cause, .. } => {
                answer = Answer::Broken;
                super::output::complain(&anyhow::anyhow!("{files} was left alone: {cause}"));
            }
            _ if out.json => {}
            Step::Changed { what, .. } => out.put(line(GREEN, verb).and(format!(" {what}: {files}"))),
            Step::Unchanged { what, .. } => out.put(line(DIM, format!("Already has {what}: {files}"))),
            Step::ToDo { what } => what.lines().for_each(|text| out.put(line(YELLOW, text))),
        }
    }
    if out.json {
        out.data(&steps)?;
    } else if answer == Answer::Broken {
        out.put(line(RED, "Mend the files named above, and run this again."));
    }
    Ok(answer)
}
