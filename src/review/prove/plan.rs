//! What a proof would run, and on which code.

use std::{collections::BTreeMap, sync::LazyLock};

use anyhow::{Context, Result, bail};
use regex::Regex;

use crate::{
    error::problem,
    judge::{self, checks, timeline::Timeline},
    model::{Change, CheckKind, CheckResult, Event, FileKind, Nested, Oid, Site, Snapshot, Version},
    review::{Card, Workspace},
    shell::{self, Effect},
    store::journal::Journal,
    text,
    words::listed,
};

/// Filters at the end of a line, which would hide the names of tests.
static TRAILING_FILTERS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(\s*2>&1)?(\s*\|\s*(tail|head|cat|grep)\b([^|;&'"]|'[^']*'|"[^"]*")*)*$"#).expect("it is a constant")
});

pub struct Proof {
    pub command: String,
    /// The snapshot that has the session's code. `None` if the code is a branch's tip.
    pub(super) position: Option<usize>,
    pub(super) site: Site,
    pub(super) base: Oid,
    pub(super) tree: Oid,
    pub(super) nested: BTreeMap<String, Nested>,
    /// The agent's own last run of the tests passed.
    pub(super) agent_passed: bool,
}

impl Workspace {
    /// What would be run, and on what. Only the user chooses the command: by argument, by their own settings, or
    /// through the project's conventional entry point. A command from a journal or a policy is never run unasked.
    pub fn plan_proof(&self, card: &Card, asked: Option<String>) -> Result<Proof> {
        self.snapshot_journal(card)?;
        self.recorder(card).snapshot_if_behind()?;
        let (journal, objects) = (self.local_journal(card)?, &self.repo.objects);
        let code = self.final_code(&journal);
        self.require_snapshots(&card.assessment.session, || {
            let files = code.as_ref().ok().and_then(|code| objects.files_below(code.2, "").ok());
            files.is_none_or(|files| self.lacks_any(files.into_values().map(Some)))
        })?;
        let (position, snapshot, tree) = code?;
        let (nested, files): (Vec<_>, Vec<_>) = card.assessment.files.iter().partition(|file| file.nested);
        if let Some(file) = nested.iter().find(|file| !snapshot.is_nested(&file.path)) {
            bail!(problem!("no snapshot holds the repository of {}", file.path; "have the agent run the tests"));
        }
        let before = files.iter().filter_map(|file| Some((file.path.as_str(), file.segments.first()?.before)));
        let base = objects.edit_tree(tree, before.filter(|(_, version)| !self.lacks_any([*version])))?;
        let last = card.assessment.checks.iter().rfind(|check| !check.proof && check.kind == CheckKind::Tests.as_str());
        Ok(Proof {
            command: self.test_command(tree, asked)?,
            position: Some(position),
            site: snapshot.site.clone(),
            base,
            tree,
            nested: snapshot.nested.clone(),
            agent_passed: last.is_some_and(|check| check.result == CheckResult::Passed),
        })
    }

    /// The same for a branch: its `tip` against the commit that it forked from.
    pub fn plan_branch_proof(&self, fork: Option<Oid>, tip: Oid, name: &str, asked: Option<String>) -> Result<Proof> {
        let objects = &self.repo.objects;
        let (base, tree) = (objects.tree_of(fork)?, objects.tree_of(Some(tip))?);
        let submodule = |(folder, version): (String, Version)| {
            let inner = (version.kind == FileKind::Submodule).then(|| self.repo.nested(&folder))??;
            let head = Some(version.id);
            Some((folder, Nested { tree: inner.objects.tree_of(head).ok()?, head, reflog: 0, stash: None }))
        };
        let branch = self.repo.reference(&format!("refs/heads/{name}")).ok().flatten().map(|_| name.to_owned());
        Ok(Proof {
            command: self.test_command(tree, asked)?,
            position: None,
            site: Site { branch, head: Some(tip), ..self.repo.site()? },
            base,
            tree,
            nested: objects.files_below(tree, "")?.into_iter().filter_map(submodule).collect(),
            agent_passed: false,
        })
    }

    fn test_command(&self, tree: Oid, asked: Option<String>) -> Result<String> {
        if let Some(command) = asked.or_else(|| self.own_test_command()) {
            return Ok(command);
        }
        let paths = self.repo.objects.paths_below(tree, "")?;
        let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
        checks::test_command(&|path| self.text_in(tree, path), &paths)
            .with_context(|| problem!("no test command was found"; "name it: git foreman prove -- COMMAND"))
    }

    /// The test command in the user's own settings.
    pub fn own_test_command(&self) -> Option<String> {
        self.own_rules.checks.get(&CheckKind::Tests)?.first().cloned()
    }

    /// The line with which the session last passed its tests, all of them if it ever ran all, as it would be run from
    /// the root. An agent wrote it, so it is only to be offered. A line that does more than check is not.
    pub fn passed_with(&self, card: &Card) -> Option<String> {
        let journal = self.local_journal(card).ok()?;
        let timeline = Timeline::new(&journal, &self.repo.objects);
        let runs = judge::runs::read(&timeline, &self.repo.objects, &self.config.rules);
        let is_offered = |run: &&judge::runs::Run| {
            let (call, commands) = (run.call, &run.call.script.commands);
            let outermost = |index: usize| std::iter::successors(Some(index), |&at| commands[at].parent).last();
            let of_line = runs.iter().filter(|other| other.call.position == call.position);
            let checks: Vec<_> = of_line.filter_map(|other| outermost(other.check.command)).collect();
            let is_harmless = |(index, command): (usize, &shell::Command)| {
                command.parent.is_some()
                    || checks.contains(&index)
                    || listed("cd source . export", &command.program)
                    || (command.piped_from().is_some() && !matches!(command.effect(), Effect::Edits(_)))
            };
            (run.check.kind, run.check.result) == (CheckKind::Tests, CheckResult::Passed)
                && !(call.command.proof || call.command.powershell || run.is_ci() || run.check.hook.is_some())
                && text::printable(&call.command.line) == call.command.line
                && commands.iter().enumerate().all(is_harmless)
        };
        let command = runs.iter().filter(is_offered).max_by_key(|run| run.check.selection.is_none())?.call.command;
        let line = TRAILING_FILTERS.replace(&command.line, "");
        let line = line.strip_prefix(&format!("cd {} && ", command.site.root)).unwrap_or(&line);
        Some(match shell::below(&command.cwd, &command.site.root)? {
            folder if folder.is_empty() || command.line.starts_with("cd /") => line.to_owned(),
            folder => format!("cd {} && {line}", text::shell_word(folder)),
        })
    }

    /// The last snapshot that shows the session's edits, with its position and its tree.
    fn final_code<'j>(&self, journal: &'j Journal) -> Result<(usize, &'j Snapshot, Oid)> {
        let objects = &self.repo.objects;
        let timeline = Timeline::new(journal, objects);
        let steps = &timeline.steps;
        let snapshots = journal.entries.iter().filter_map(|(position, entry)| match &entry.event {
            Event::Snapshot(snapshot) => Some((*position, snapshot)),
            _ => None,
        });
        let was_edited = |snapshot: &Snapshot| steps.last().is_some_and(|step| step.root == snapshot.site.root);
        let (position, snapshot) = snapshots
            .max_by_key(|&(position, snapshot)| (was_edited(snapshot), !timeline.lacks_edits(position, position)))
            .context("the session has no snapshot")?;
        // `ingest` may have been given contents that never reached the disk.
        let mut reported = BTreeMap::new();
        for Change { path, before, after } in
            steps.iter().filter(|step| step.edit.is_some_and(|edit| edit.late && !edit.nested)).map(|step| &step.change)
        {
            if reported.contains_key(path.as_str()) || objects.version_at(snapshot.tree, path)? == *before {
                reported.insert(path.as_str(), *after);
            }
        }
        Ok((position, snapshot, objects.edit_tree(snapshot.tree, reported)?))
    }
}
