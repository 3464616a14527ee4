//! Which repositories a report is recorded in.
//!
//! Most sessions stay in the project that they began in. One that began above several repositories, or that writes into
//! another which we record, gets a journal in each: its edits and commands go where they act, and its prompts and
//! messages go to all.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{Recorder, kept_prompt};
use crate::{
    agents::{Activity, Call, Report},
    judge::timeline,
    model::{Command, Event, Site},
    repo::{Location, resolved, slashed},
    shell::Host,
    store::{
        home::Home,
        spans::{self, Span},
    },
};

/// How many prompts a repository is told of when the session enters it, and how many unfinished commands are kept.
const MAX_KEPT: usize = 50;

/// The work tree in which a report is recorded, if its session began in a repository. The session stays with that
/// project wherever the agent goes, and follows it only into that project's other work trees.
pub fn own_location(report: &Report) -> Option<Location> {
    let here = Location::find(&report.cwd);
    // A project that is gone has been moved, and the session with it.
    let elsewhere = |project: &&Path| here.as_ref().is_none_or(|here| here.root != *project) && project.is_dir();
    let Some(project) = report.project.as_deref().filter(elsewhere) else { return here };
    let project = Location::find(project)?;
    here.filter(|here| here.common_dir == project.common_dir).or(Some(project))
}

/// The recorders for a report, with that of the session's own project first.
pub fn recorders<'a>(report: &'a Report, home: &'a Home) -> Result<Vec<Recorder<'a>>> {
    let recorder = |location| Recorder::new(location, home, &report.session, &report.agent, report.at);
    let own = own_location(report).map(recorder);
    let reached = reached(report, own.as_ref().map(|own| &own.location));
    if own.is_some() && reached.is_empty() && !spans::exists(home, &report.session) {
        return Ok(Vec::from_iter(own));
    }
    let roots = spans::update(home, &report.session, |span| {
        for location in reached.iter().filter(|location| !span.roots.contains(&location.root)) {
            let prompts = own.as_ref().map_or_else(|| Ok(span.prompts.clone()), Recorder::prompts)?;
            recorder(location.clone()).join(prompts)?;
        }
        span.roots.extend(reached.iter().map(|location| location.root.clone()));
        Ok(roots_for(report, span, reached.iter().map(|location| location.root.clone()).collect()))
    })?;
    let is_elsewhere = file_of(report).is_some() && !reached.is_empty();
    let others = roots.iter().filter_map(|root| Location::find(root).filter(|found| found.root == *root));
    // A flag's note is for the repository that the agent is in, even before it has changed anything there.
    let visited = matches!(report.activity, Activity::Start if own.is_none()).then(|| Location::find(&report.cwd));
    Ok(own.filter(|_| !is_elsewhere).into_iter().chain(others.chain(visited.flatten()).map(recorder)).collect())
}

/// Of the span's work trees, those that are told of a report. `named` are the ones that it acts in by name.
fn roots_for(report: &Report, span: &mut Span, mut named: BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
    match &report.activity {
        Activity::Start | Activity::BeforeFile { .. } | Activity::AfterFile { .. } => named,
        Activity::BeforeCommand(call) => {
            // From a folder above them, a program can change any of them.
            let cwd = resolved(&report.cwd);
            if named.is_empty() && Location::find(&cwd).is_none() {
                named.extend(span.roots.iter().filter(|root| call.tool || root.starts_with(&cwd)).cloned());
            }
            if span.running.len() >= MAX_KEPT {
                span.running.pop_first();
            }
            span.running.insert(call.id.clone(), named.clone());
            named
        }
        Activity::AfterCommand(call, _) => span.running.remove(&call.id).unwrap_or(named),
        Activity::Prompt(prompt) => {
            span.prompts.drain(..span.prompts.len().saturating_sub(MAX_KEPT));
            span.prompts.push(kept_prompt(prompt));
            span.roots.clone()
        }
        _ => span.roots.clone(),
    }
}

fn file_of(report: &Report) -> Option<PathBuf> {
    let (Activity::BeforeFile { path, .. } | Activity::AfterFile { path, .. }) = &report.activity else { return None };
    Some(report.cwd.join(path))
}

/// The repositories other than its own that a report may change. From inside a project, those are only the ones that
/// we already record: the rest are scratch clones and dependencies.
fn reached(report: &Report, own: Option<&Location>) -> Vec<Location> {
    let places = match &report.activity {
        Activity::BeforeCommand(call) | Activity::AfterCommand(call, _) => places_of(call, &report.cwd, own),
        _ => Vec::from_iter(file_of(report)),
    };
    let outside = places.into_iter().filter(|place| own.is_none_or(|own| !is_plainly_in(place, &own.root)));
    let mut found: Vec<Location> = outside.filter_map(|place| Location::find(&resolved(&place))).collect();
    found.retain(|other| {
        own.is_none_or(|own| {
            other.common_dir != own.common_dir && !other.root.starts_with(&own.root) && other.private_dir().is_dir()
        })
    });
    found.sort_by(|a, b| a.root.cmp(&b.root));
    found.dedup_by(|a, b| a.common_dir == b.common_dir);
    found
}

fn is_plainly_in(path: &Path, root: &Path) -> bool {
    path.starts_with(root) && !path.components().any(|part| part == std::path::Component::ParentDir)
}

/// Where a command runs and writes, unless it only reads.
fn places_of(call: &Call, cwd: &Path, own: Option<&Location>) -> Vec<PathBuf> {
    let may_leave = ["..", " /", "=/", "\"/", "'/", "~", "$", ":"].iter().any(|sign| call.line.contains(sign));
    if own.is_some_and(|own| !may_leave && is_plainly_in(cwd, &own.root)) {
        return Vec::new();
    }
    let cwd = slashed(&resolved(cwd));
    let command = Command {
        line: call.line.clone(),
        tool: call.tool,
        powershell: call.powershell,
        site: Site { root: cwd.clone(), ..Site::default() },
        cwd,
        home: super::user_home(),
        ..Command::default()
    };
    let script = timeline::parse(&command, &|_| None);
    if !call.tool && script.is_read_only() {
        return Vec::new();
    }
    let local = script.commands.iter().filter(|inner| inner.host == Host::Local && inner.program != "cd");
    let places = local.map(|inner| inner.dir.clone()).chain(timeline::written(&script));
    let places = places.filter_map(|place| timeline::absolute(&place, &command));
    places.chain((call.tool || !script.understood).then(|| command.cwd.clone())).map(PathBuf::from).collect()
}

impl Recorder<'_> {
    fn prompts(&self) -> Result<Vec<String>> {
        let entries = self.journal()?.journal()?.entries.into_iter();
        Ok(entries
            .filter_map(|(_, it)| if let Event::Prompt { text, .. } = it.event { Some(text) } else { None })
            .collect())
    }

    /// Begins the session's journal here with what it was asked so far.
    fn join(&self, prompts: Vec<String>) -> Result<()> {
        let known = self.prompts()?;
        let mut journal = self.journal()?;
        let mut new = prompts.into_iter().filter(|prompt| !known.contains(prompt));
        new.try_for_each(|text| journal.append(Event::Prompt { text, process: None }))
    }
}
