//! Appending revisions: what the user adds, sets, adopts or drops, and what an agent proposes.

use std::{collections::BTreeMap, fs, io::Write, path::Path};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    Rejected,
    event::Event,
    journal::Journal,
    refusal,
    revision::{Origin, Pin, Plan, Revision},
    script::{self, Cli, Limits, Program},
    skills,
    state::Flow,
    templates,
};
use crate::{error::problem, repo::resolved, review::Workspace, text};

pub enum Source {
    /// A file of the repository, by its path from the root.
    File {
        path: String,
        text: String,
    },
    Text(String),
    Template(String),
}

/// What is to differ from the current revision.
#[derive(Default)]
pub struct Changes {
    pub source: Option<Source>,
    pub goal: Option<String>,
    pub scope: Option<String>,
    pub args: Option<Value>,
    /// Agents for node ids, or with no id the fallback.
    pub clis: Vec<(Option<String>, Cli)>,
}

pub struct Revised {
    pub revision: Revision,
    /// False if nothing differed; `revision` is then the existing one.
    pub is_new: bool,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy)]
enum Author {
    User,
    /// It drafted against this revision.
    Agent {
        base: usize,
    },
}

/// The user's source, for the named flow or else the one that its `meta` names.
pub fn add(workspace: &Workspace, name: Option<&str>, changes: Changes) -> Result<Revised> {
    let name = match (name, &changes.source) {
        (Some(name), _) => name.to_owned(),
        (None, Some(source)) => {
            let (origin, text) = source.resolve(Author::User, None)?;
            compile(&origin.file_name(), &text)?.0.meta.name
        }
        (None, None) => bail!("a new flow needs a source"),
    };
    revise(workspace, Journal::at(&workspace.repo.location, &name)?, Author::User, &changes)
}

/// With no changes, it only takes up the managed skills and limits as they are now.
pub fn set(workspace: &Workspace, name: &str, changes: &Changes) -> Result<Revised> {
    revise(workspace, Journal::open(&workspace.repo.location, name)?, Author::User, changes)
}

pub fn propose(workspace: &Workspace, name: &str, base: usize, changes: &Changes) -> Result<Revised> {
    revise(workspace, Journal::at(&workspace.repo.location, name)?, Author::Agent { base }, changes)
}

/// Saves the source as a file of the project, which makes the flow a local one.
pub fn adopt(workspace: &Workspace, name: &str, file: &Path) -> Result<Revised> {
    let (location, file) = (&workspace.repo.location, resolved(&std::path::absolute(file)?));
    let journal = Journal::open(location, name)?;
    let plan = &journal.flow.require_current()?.plan;
    if let Origin::Local { path } = &plan.origin {
        return Err(refusal(
            format!("flow {name} is already the file {path}"),
            "edit it, and `git foreman flow add` it",
        ));
    }
    let is_project_file = file.extension().is_some_and(|end| end == "ts") && !file.starts_with(&location.git_dir);
    let path = location.relative(&file).filter(|_| is_project_file);
    let path = path.with_context(|| format!("{} is not a .ts file inside the repository", file.display()))?;
    if fs::read(&file).ok().as_deref() != Some(plan.source.as_bytes()) {
        file.parent().map(fs::create_dir_all).transpose()?;
        let written = fs::File::create_new(&file).and_then(|mut new| new.write_all(plan.source.as_bytes()));
        written.with_context(|| problem!("cannot create {path}"; "choose a path that is not taken"))?;
    }
    let changes = Changes { source: Some(Source::File { path, text: plan.source.clone() }), ..Changes::default() };
    revise(workspace, journal, Author::User, &changes)
}

/// Abandons the current revision.
pub fn drop_candidate(workspace: &Workspace, name: &str) -> Result<()> {
    Journal::open(&workspace.repo.location, name)?.update(|flow| {
        flow.require_current()?;
        if flow.run().is_some() {
            return Err(refusal(
                format!("flow {name} has already run"),
                "revise it, or make a new flow for a new goal",
            ));
        }
        Ok(Some(Event::Dropped))
    })
}

/// The program of a source that passes every check, and the warnings.
pub(super) fn compile(file_name: &str, source: &str) -> Result<(Program, Vec<String>)> {
    let report = script::check(file_name, source);
    let lines = report.diagnostics.iter().map(ToString::to_string).collect();
    match report.program {
        Some(program) => Ok((program, lines)),
        None => Err(Rejected(lines).into()),
    }
}

pub(super) fn skill_hashes(library: &[skills::Skill]) -> BTreeMap<String, String> {
    library.iter().map(|skill| (skill.name.clone(), skill.hash.clone())).collect()
}

fn revise(workspace: &Workspace, mut journal: Journal, author: Author, changes: &Changes) -> Result<Revised> {
    // A first try outside the lock, so that a proposal that fails leaves not even an empty file.
    let mut revised = next(workspace, &journal.flow, author, changes)?;
    if revised.is_new {
        journal.update(|flow| {
            revised = next(workspace, flow, author, changes)?;
            Ok(revised.is_new.then(|| Event::Revised(revised.revision.clone().into())))
        })?;
    }
    // An approval signs the revision as it is read back.
    Ok(Revised { revision: journal.flow.require_current()?.clone(), ..revised })
}

fn next(workspace: &Workspace, flow: &Flow, author: Author, changes: &Changes) -> Result<Revised> {
    if let Author::Agent { base } = author {
        admit_proposal(flow, base, changes)?;
    }
    let earlier = flow.current().map(|revision| &revision.plan);
    let (origin, source) = match &changes.source {
        Some(source) => source.resolve(author, earlier)?,
        None => flow.require_current().map(|kept| (kept.plan.origin.clone(), kept.plan.source.clone()))?,
    };
    let (program, warnings) = compile(&origin.file_name(), &source)?;
    let args = changes.args.as_ref().or(earlier.map(|plan| &plan.args)).cloned().unwrap_or(json!({}));
    script::validate(&program.meta.input_schema, &args).map_err(|faults| {
        let faults = faults.iter().map(|fault| format!("error: the arguments do not fit meta.inputSchema: {fault}"));
        Rejected(faults.chain(["hint: give them as a JSON object, with --args".to_owned()]).collect())
    })?;
    let given = |new: &Option<String>, old: Option<&String>| new.as_ref().or(old).map(|text| text.trim().to_owned());
    let mut plan = Plan {
        limits: match origin {
            Origin::Local { .. } => {
                Limits { agents: workspace.config.flow_max_agents, phases: workspace.config.flow_max_phases }
            }
            Origin::Generated { .. } | Origin::Template { .. } => Limits::GENERATED,
        },
        goal: given(&changes.goal, earlier.map(|plan| &plan.goal)).unwrap_or_else(|| program.meta.description.clone()),
        scope: given(&changes.scope, earlier.map(|plan| &plan.scope)).unwrap_or_default(),
        clis: earlier.map(|plan| plan.clis.clone()).unwrap_or_default(),
        fallback_cli: earlier.and_then(|plan| plan.fallback_cli),
        write_set: program.write_set(),
        phases: program.meta.phases,
        calls: program.calls,
        skills: skill_hashes(&skills::load()?),
        source,
        origin,
        args,
    };
    let warnings = [warnings, plan.assign(&changes.clis)?].concat();
    let unchanged = flow.current().filter(|current| flow.altered.is_none() && json!(current.plan) == json!(plan));
    let location = &workspace.repo.location;
    let checkout = (location.git_dir != location.common_dir).then(|| location.root.clone());
    let new = || Revision {
        flow: flow.name.clone(),
        number: flow.revisions.len() + 1,
        created: Timestamp::now(),
        checkout,
        plan,
    };
    Ok(Revised { is_new: unchanged.is_none(), revision: unchanged.cloned().unwrap_or_else(new), warnings })
}

fn admit_proposal(flow: &Flow, base: usize, changes: &Changes) -> Result<()> {
    let (name, latest) = (&flow.name, flow.revisions.len());
    if base != latest && !(base == 0 && flow.dropped) {
        let hint = format!("read `git foreman flow context {name}` again, and propose with base {latest}");
        return Err(refusal(format!("base {base} is stale: the latest revision of {name} is {latest}"), hint));
    }
    if let (Some(Origin::Local { path }), Some(_)) = (flow.current().map(|it| &it.plan.origin), &changes.source) {
        let cause = format!("flow {name} is the local file {path}, whose source only the user changes");
        return Err(refusal(cause, "suggest the edits to the user, who takes them up with `git foreman flow add`"));
    }
    let is_stated =
        |text: &Option<String>| text.as_ref().map_or(flow.current().is_some(), |text| !text.trim().is_empty());
    ensure!(is_stated(&changes.goal) && is_stated(&changes.scope), "a proposal needs a goal and a scope");
    Ok(())
}

impl Source {
    fn resolve(&self, author: Author, earlier: Option<&Plan>) -> Result<(Origin, String)> {
        let text = match (self, author) {
            (Self::Template(id), _) => {
                let known = || templates::ALL.iter().map(|template| template.id).collect::<Vec<_>>().join(", ");
                let found = templates::find(id)
                    .with_context(|| problem!("there is no template {id}"; "there are {}", known()))?;
                let template = Pin { id: found.id.to_owned(), version: found.version, hash: found.hash() };
                return Ok((Origin::Template { template }, found.source.to_owned()));
            }
            (Self::File { path, text }, Author::User) => {
                return Ok((Origin::Local { path: path.clone() }, text.clone()));
            }
            (Self::File { path, text }, Author::Agent { .. }) => {
                // Compiled here so that its errors name its own file.
                compile(path, text)?;
                text
            }
            (Self::Text(text), _) => text,
        };
        let origin = match earlier {
            Some(plan) if plan.source == *text => plan.origin.clone(),
            Some(Plan { origin: Origin::Template { template }, .. }) => {
                Origin::Generated { derived_from: Some(template.clone()) }
            }
            Some(Plan { origin: generated @ Origin::Generated { .. }, .. }) => generated.clone(),
            _ => Origin::Generated { derived_from: None },
        };
        Ok((origin, text.clone()))
    }
}

impl Plan {
    /// Applies the user's choices of agent, and drops those that no longer match a call. Returns warnings.
    fn assign(&mut self, choices: &[(Option<String>, Cli)]) -> Result<Vec<String>> {
        let is_open = |id: &str| self.calls.iter().any(|call| call.cli.is_none() && call.id.matches(id));
        let mut warnings = Vec::new();
        for (id, cli) in choices {
            match id {
                None => self.fallback_cli = Some(*cli),
                Some(id) if is_open(id) => drop(self.clis.insert(id.clone(), *cli)),
                Some(id) if self.calls.iter().any(|call| call.id.matches(id)) => {
                    warnings.push(format!("warning: the source names the agent of {id}, and that wins"));
                }
                Some(id) => {
                    let ids: Vec<_> = self.calls.iter().map(|call| call.id.to_string()).collect();
                    bail!(problem!("the source has no node {id}"; "it has {}", text::some_of(&ids)));
                }
            }
        }
        self.clis.retain(|id, _| is_open(id));
        Ok(warnings)
    }
}
