//! `prove`: runs the project's tests on a copy of the code as a session left it, and journals the result.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::{Card, Workspace};
use crate::{
    agents::Call,
    capture::{self, Recorder},
    error::problem,
    judge::{checks, timeline},
    model::{Change, CheckKind, Command, Ending, Event, Oid, Outcome, Site, Snapshot},
    paths,
    repo::git::REPOSITORY_VARIABLES,
    store::journal::Journal,
    text,
};

/// Installed dependencies, which no snapshot holds. The copy borrows them from the work tree.
const DEPENDENCIES: [&str; 6] = ["node_modules", ".venv", "venv", "vendor", ".bundle", "deps"];
/// Past this much output, its middle is dropped as it arrives.
const MAX_OUTPUT: usize = 8 << 20;

pub struct Proof {
    pub command: String,
    position: usize,
    site: Site,
    tree: Oid,
}

impl Workspace {
    /// What would be run, and on what. Only the user chooses the command: by argument, by their own settings, or
    /// through the project's conventional entry point. A command from a journal or a policy is never run.
    pub fn plan_proof(&self, card: &Card, asked: Option<String>) -> Result<Proof> {
        self.snapshot_journal(card)?;
        self.recorder(card).snapshot_if_behind()?;
        let (code, objects) = (self.final_code(&self.local_journal(card)?), &self.repo.objects);
        self.require_snapshots(&card.assessment.session, || {
            let files = code.as_ref().ok().and_then(|code| objects.files_below(code.2, "").ok());
            files.is_none_or(|files| self.lacks_any(files.into_values().map(Some)))
        })?;
        let (position, site, tree) = code?;
        let found = || -> Result<Option<String>> {
            let paths = objects.paths_below(tree, "")?;
            let read =
                |path: &str| Some(text::decode(&objects.blob(objects.version_at(tree, path).ok()??.id)?).into_owned());
            Ok(checks::test_command(&read, &paths.iter().map(String::as_str).collect::<Vec<_>>()))
        };
        let configured = self.config.rules.checks.get(&CheckKind::Tests).and_then(|commands| commands.first().cloned());
        let command = asked.or(configured).map_or_else(found, |command| Ok(Some(command)))?;
        let command =
            command.with_context(|| problem!("no test command was found"; "name it: git foreman prove -- COMMAND"))?;
        Ok(Proof { command, position, site, tree })
    }

    /// The last snapshot that shows the session's edits: its position, site and tree.
    fn final_code(&self, journal: &Journal) -> Result<(usize, Site, Oid)> {
        let objects = &self.repo.objects;
        let timeline = timeline::Timeline::new(journal, objects);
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
        Ok((position, snapshot.site.clone(), objects.edit_tree(snapshot.tree, reported)?))
    }

    fn recorder<'a>(&'a self, card: &'a Card) -> Recorder<'a> {
        Recorder::new(
            self.repo.location.clone(),
            &self.home,
            &card.assessment.session,
            &card.assessment.agent,
            Timestamp::now(),
        )
    }

    /// Runs it, echoing its output to `log`.
    pub fn prove(&self, card: &Card, proof: &Proof, log: &mut dyn Write) -> Result<()> {
        let scratch = tempfile::Builder::new().prefix("git-foreman-prove-").tempdir()?;
        let copy = scratch.path().join(self.repo.location.root.file_name().unwrap_or("code".as_ref()));
        fs::create_dir(&copy)?;
        self.repo.check_out(proof.tree, &copy).context("cannot rebuild the session's code")?;
        self.check_out_nested(card, proof, &copy)?;
        for dir in self.repo.scan(true)?.ignored.iter().filter_map(|path| path.strip_suffix('/')) {
            if DEPENDENCIES.contains(&paths::file_name(dir)) {
                borrow(&self.repo.location.absolute(dir)?, &copy.join(dir)).ok();
            }
        }
        let paths = self.repo.objects.paths_below(proof.tree, "")?;
        let packages: Vec<&str> = paths
            .iter()
            .filter_map(|path| path.strip_suffix("/pyproject.toml").or(path.strip_suffix("/setup.py")))
            .collect();
        let (ending, output) = run(&proof.command, &copy, &packages, log)?;

        let recorder = self.recorder(card);
        let mut journal = recorder.journal()?;
        let call = journal.unique_id();
        let asked = Call { id: call.clone(), line: proof.command.clone(), ..Call::default() };
        let mut command = Command {
            late: true,
            proof: true,
            tested: Some(proof.position),
            site: proof.site.clone(),
            ..recorder.understand(&asked, &copy)?.command
        };
        command.cwd.clone_from(&command.site.root);
        command.consulted = self.consulted_in(proof.tree, &command);
        let (output, cut) = capture::kept_output(&output);
        journal.append(Event::Command(command))?;
        journal.append(Event::Outcome(Outcome { call, ending, output, cut }))
    }

    /// Fills in the submodules and other nested repositories, as the same look found them.
    fn check_out_nested(&self, card: &Card, proof: &Proof, copy: &Path) -> Result<()> {
        let entry = self.local_journal(card)?.entries.into_iter().find(|(position, _)| *position == proof.position);
        let Some(Event::Snapshot(snapshot)) = entry.map(|(_, entry)| entry.event) else { return Ok(()) };
        let lacking = |path: &str| {
            problem!(
                "cannot rebuild {path}, which belongs to another repository";
                "git submodule update --init"
            )
        };
        if let Some(file) = card.assessment.files.iter().find(|file| file.nested && !snapshot.is_nested(&file.path)) {
            anyhow::bail!(
                problem!("no snapshot holds the repository of {}", file.path; "have the agent run the tests")
            );
        }
        for (folder, found) in &snapshot.nested {
            let inner = self.repo.nested(folder).with_context(|| lacking(folder))?;
            let place = copy.join(inner.location.root.strip_prefix(&self.repo.location.root)?);
            inner.check_out(found.tree, &place).with_context(|| lacking(folder))?;
        }
        Ok(())
    }

    /// The task definitions behind a command, as the tested code has them.
    fn consulted_in(&self, tree: Oid, command: &Command) -> BTreeMap<String, Oid> {
        let (objects, consulted) = (&self.repo.objects, std::cell::RefCell::new(BTreeMap::new()));
        timeline::parse(command, &|path| {
            let version = objects.version_at(tree, path).ok()??;
            objects.keep(Some(version)).ok()?;
            consulted.borrow_mut().insert(path.to_owned(), version.id);
            Some(text::decode(&objects.blob(version.id)?).into_owned())
        });
        consulted.into_inner()
    }
}

/// Makes installed packages available at `to`. A link among them, as to a package of the same workspace, is copied as
/// it is, and so leads into the copy rather than back to the work tree.
fn borrow(from: &Path, to: &Path) -> io::Result<()> {
    let name = from.file_name().unwrap_or_default().to_string_lossy();
    if let Ok(target) = fs::read_link(from) {
        gix_fs::symlink::create(&target, to)
    } else if from.is_file() {
        fs::copy(from, to).map(drop)
    } else if name.starts_with('@') || ["node_modules", ".bin", "vendor", "bin", "composer"].contains(&&*name) {
        fs::create_dir(to)?;
        fs::read_dir(from)?
            .try_for_each(|entry| entry.and_then(|entry| borrow(&entry.path(), &to.join(entry.file_name()))))
    } else {
        gix_fs::symlink::create(from, to)
    }
}

/// `packages` are the folders of Python projects below `dir`.
fn run(line: &str, dir: &Path, packages: &[&str], log: &mut dyn Write) -> Result<(Ending, String)> {
    let (mut reader, writer) = io::pipe()?;
    let mut command = std::process::Command::new(gix::path::env::shell());
    // An editable install in a borrowed environment would otherwise import the work tree's code.
    command.env(
        "PYTHONPATH",
        in_front_of(
            "PYTHONPATH",
            [""].iter().chain(packages).flat_map(|package| [dir.join(package).join("src"), dir.join(package)]),
        )?,
    );
    command.args(["-c", line]).current_dir(dir).env("CI", "true");
    let tools = [".venv/bin", "venv/bin"].map(|tools| dir.join(tools)).into_iter().filter(|tools| tools.exists());
    command.env("PATH", in_front_of("PATH", tools)?);
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    let mut child = command
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()
        .context("cannot start a shell")?;
    drop(command);
    let (mut output, mut chunk) = (Vec::new(), [0; 1 << 16]);
    while let read @ 1.. = reader.read(&mut chunk)? {
        log.write_all(&chunk[..read]).ok();
        output.extend_from_slice(&chunk[..read]);
        if output.len() > MAX_OUTPUT {
            output.drain(MAX_OUTPUT / 4..MAX_OUTPUT * 3 / 4);
        }
    }
    Ok((child.wait()?.code().map_or(Ending::Cancelled, Ending::Exit), text::decode(&output).into_owned()))
}

/// A search path from the environment, with `dirs` first.
fn in_front_of(variable: &str, dirs: impl IntoIterator<Item = PathBuf>) -> Result<OsString> {
    let inherited = env::var_os(variable);
    Ok(env::join_paths(dirs.into_iter().chain(inherited.iter().flat_map(env::split_paths)))?)
}
