//! Recording shell commands: a snapshot before and after each, unless it provably changes nothing.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use anyhow::Result;

use super::{Recorder, at_risk, nested_at_risk, request::Request};
use crate::{
    agents::{Call, Ended},
    judge::{self, checks, destructive, tampering, timeline},
    model::{Command, Ending, Event, Level, Outcome, Site, Snapshot},
    repo::{Location, ScanMode, resolved, slashed},
    secrets, sensitive_paths,
    shell::{Host, Place, Script},
    store::{
        config::{self, Config},
        file_log,
        journal::Writer,
        records,
    },
    text,
};

/// A larger script or task file is not read to understand a command.
const MAX_CONSULTED: u64 = 1 << 20;
/// Of a check's output, this much is kept from each end.
const OUTPUT_END: usize = 128 << 10;

/// A command as it is journaled, with its line parsed.
pub struct ParsedCommand {
    pub command: Command,
    pub script: Script,
    may_check: bool,
}

impl ParsedCommand {
    fn needs_snapshots(&self) -> bool {
        self.command.tool || self.may_check || !self.script.is_read_only()
    }

    /// The places other than its own work tree's root that it enters or writes to. Some may be work trees too.
    pub(super) fn reach(&self) -> BTreeSet<String> {
        let local = self.script.commands.iter().filter(|command| command.host == Host::Local);
        let places = local.map(|command| command.dir.clone()).chain(timeline::written(&self.script));
        let others = places.filter(|place| *place != Place::Repo(String::new()));
        others.filter_map(|place| timeline::absolute(&place, &self.command)).collect()
    }
}

impl Recorder<'_> {
    pub(super) fn before_command(&self, call: &Call, cwd: &Path) -> Result<Option<ParsedCommand>> {
        let mut parsed = self.understand(call, cwd)?;
        if !parsed.needs_snapshots() {
            return Ok(None);
        }
        let (repo, mut journal) = (self.repo()?, self.journal()?);
        let targets = destructive::targets(&parsed.script);
        let places: Vec<String> = targets.iter().map(|target| at_risk::literal(target)).collect();
        let (Snapshot { site, .. }, scan) =
            self.snapshot_work_trees(&mut journal, &parsed.reach(), None, ScanMode::Quick(&places))?;
        if !targets.is_empty() {
            let at_risk = parsed.command.at_risk.insert(at_risk::measure(repo, site.head, &scan, targets)?);
            nested_at_risk::measure(repo, &parsed.script, at_risk)?;
        }
        let found = tampering::assess(&parsed.script, &timeline::foreman_home(&parsed.command));
        if found.iter().any(|found| found.level == Level::Critical) {
            parsed.command.records = Some(records::notes(repo).tip()?.unwrap_or(repo.objects.empty_tree()));
        }
        parsed.command.site = site;
        // A failure here must not keep the command out of the journal. It is then judged by its line.
        parsed.command.measured = self.list_before_command(&parsed, &scan).is_ok();
        journal.append(Event::Command(parsed.command.clone()))?;
        Ok(Some(parsed))
    }

    pub(super) fn after_command(&self, call: &Call, ended: &Ended, cwd: &Path) -> Result<ParsedCommand> {
        let mut parsed = self.understand(call, cwd)?;
        let mut journal = self.journal()?;
        // The start of a read-only command is never journaled, so it is not searched for.
        if !call.id.is_empty()
            && (parsed.needs_snapshots() || !parsed.command.consulted.is_empty())
            && let Some(command) = journal.recent(&call.id, |event| start_of(event, &call.id))?.flatten()
        {
            return self.end(&mut journal, command, ended);
        }
        parsed.command.late = true;
        if call.id.is_empty() {
            parsed.command.call = journal.unique_id();
        }
        if parsed.needs_snapshots() {
            parsed.command.site = self.repo()?.site()?;
        }
        journal.append(Event::Command(parsed.command.clone()))?;
        self.conclude(&mut journal, &parsed, ended).map(|()| parsed)
    }

    pub fn finished(&self, call: &str, ended: &Ended) -> Result<()> {
        let mut journal = self.journal()?;
        let command = journal.latest(call, |event| command_with_id(event, call))?;
        command.map_or(Ok(()), |command| self.end(&mut journal, command, ended).map(drop))
    }

    /// Records that the hook kept this command from starting.
    pub fn refused(&self, parsed: &ParsedCommand) -> Result<()> {
        self.journal()?.append(Event::Outcome(Outcome::silent(parsed.command.call.clone(), Ending::Refused)))
    }

    fn end(&self, journal: &mut Writer, command: Command, ended: &Ended) -> Result<ParsedCommand> {
        let parsed = self.parse_again(command)?;
        let origin = self.origin_of(&parsed.command);
        let moved = (origin != self.location).then(|| self.moved_to(origin));
        moved.as_ref().unwrap_or(self).conclude(journal, &parsed, ended)?;
        Ok(parsed)
    }

    fn conclude(&self, journal: &mut Writer, parsed: &ParsedCommand, ended: &Ended) -> Result<()> {
        if parsed.needs_snapshots() {
            self.note_unversioned_writes(journal, parsed)?;
            // A write through a new hard link raises no event for the file's other name.
            let links = parsed.script.commands.iter().any(|command| matches!(command.program.as_str(), "ln" | "link"));
            let scan_mode = if links { ScanMode::Thorough } else { ScanMode::Quick(&[]) };
            let (snapshot, scan) = self.snapshot_work_trees(journal, &parsed.reach(), Some(parsed), scan_mode)?;
            self.share_named_edits(parsed, &snapshot)?;
            self.record_losses(journal, &parsed.command.call, Some(&scan))?;
        }
        journal.append(outcome(parsed.command.call.clone(), ended, parsed.may_check))
    }

    /// Tells other sessions of the edits that a line names, so that their running commands are not blamed for them.
    fn share_named_edits(&self, parsed: &ParsedCommand, snapshot: &Snapshot) -> Result<()> {
        if snapshot.edits.is_empty() || parsed.command.late {
            return Ok(());
        }
        let request = Request::of(&parsed.script);
        let names = request.names();
        let mut named =
            snapshot.edits.iter().filter(|edit| names(&edit.path) && !snapshot.committed.contains_key(&edit.path));
        named.try_for_each(|edit| file_log::append(&self.location, &snapshot.site.root, edit))
    }

    /// Records writes that the line names to sensitive files which no snapshot shows: ignored, or outside the work tree.
    fn note_unversioned_writes(&self, journal: &mut Writer, parsed: &ParsedCommand) -> Result<()> {
        for place in timeline::written(&parsed.script) {
            let unseen = match &place {
                Place::Repo(path) => sensitive_paths::sensitive(path).is_some() && self.repo()?.is_ignored(path)?,
                Place::Outside(path) => sensitive_paths::sensitive(path).is_some(),
                Place::Temp(_) | Place::Unknown => false,
            };
            if let Some(path) = timeline::absolute(&place, &parsed.command).filter(|_| unseen) {
                journal.append(self.touch(path))?;
            }
        }
        Ok(())
    }

    /// Masks and parses a command, and stores the files that its meaning depends on.
    pub fn understand(&self, call: &Call, cwd: &Path) -> Result<ParsedCommand> {
        let mut command = Command {
            call: call.id.clone(),
            actor: call.actor.clone(),
            line: secrets::mask(&call.line).into_owned(),
            tool: call.tool,
            statement: call.statement.as_ref().map(|sql| secrets::mask(sql).into_owned()),
            powershell: call.powershell,
            site: self.bare_site(),
            cwd: slashed(&resolved(cwd)),
            home: super::files::user_home(),
            foreman_home: slashed(&self.home.dir),
            ..Command::default()
        };
        let consulted = RefCell::new(BTreeMap::new());
        let read = |path: &str| {
            let full = self.location.absolute(path).ok()?;
            fs::symlink_metadata(&full).ok().filter(|found| found.is_file() && found.len() <= MAX_CONSULTED)?;
            let repo = self.repo().ok().filter(|repo| repo.is_ignored(path).is_ok_and(|ignored| !ignored))?;
            let bytes = fs::read(full).ok()?;
            crate::store::prepare(&self.location).ok()?;
            consulted.borrow_mut().insert(path.to_owned(), repo.objects.write_blob(&bytes).ok()?);
            Some(text::decode(&bytes).into_owned())
        };
        let script = timeline::parse(&command, &read);
        let policy = if script.is_read_only() { None } else { read(config::POLICY) };
        let may_check = self.may_check(&script, policy.as_deref());
        command.consulted = consulted.into_inner();
        if may_check {
            command.silent_checks = super::git_hooks::silent_checks(self.repo()?, &script);
        }
        Ok(ParsedCommand { command, script, may_check })
    }

    /// Reads a journaled command with the files that were stored for it.
    pub(super) fn parse_again(&self, command: Command) -> Result<ParsedCommand> {
        let repo = if command.consulted.is_empty() { None } else { Some(self.repo()?) };
        let read = |path: &str| timeline::consulted(&command, &repo?.objects, path);
        let script = timeline::parse(&command, &read);
        let may_check = self.may_check(&script, read(config::POLICY).as_deref());
        Ok(ParsedCommand { command, script, may_check })
    }

    fn may_check(&self, script: &Script, policy: Option<&str>) -> bool {
        let rules = Config::load(self.home).map(|config| config.rules).unwrap_or_default();
        checks::may_check(script, &judge::declared(&rules, policy))
    }

    /// The work tree in which a command began. The agent may have left it since.
    pub(super) fn origin_of(&self, command: &Command) -> Location {
        let moved = command.site.root != slashed(&self.location.root);
        moved
            .then(|| self.work_tree_at(Path::new(&command.site.root)))
            .flatten()
            .unwrap_or_else(|| self.location.clone())
    }

    /// All of a site that is known without opening the repository.
    pub(super) fn bare_site(&self) -> Site {
        Site { root: slashed(&self.location.root), branch: self.location.branch(), head: None }
    }
}

/// Recognises the start of call `id` in a backward search. `Some(None)` ends the search at an earlier run of the same
/// line, which had the same id.
fn start_of(event: Event, id: &str) -> Option<Option<Command>> {
    match event {
        Event::Outcome(Outcome { call, ending, .. }) if call == id && Call::id_recurs(id) => {
            (ending != Ending::Refused).then_some(None)
        }
        event => command_with_id(event, id).map(Some),
    }
}

fn command_with_id(event: Event, id: &str) -> Option<Command> {
    match event {
        Event::Command(command) if command.call == id => Some(command),
        _ => None,
    }
}

/// The end of a command as it is journaled. Its output is kept only if it may have run a check.
pub fn outcome(call: String, ended: &Ended, may_check: bool) -> Event {
    let (output, cut) = if may_check { kept_output(&ended.output) } else { Default::default() };
    Event::Outcome(Outcome { call, ending: ended.ending, output, cut: cut || ended.cut })
}

/// Output as it is journaled, and whether its middle was dropped.
pub fn kept_output(output: &str) -> (String, bool) {
    let output = secrets::mask(output);
    if output.len() <= 2 * OUTPUT_END {
        return (output.into_owned(), false);
    }
    let (head, tail) = (output.floor_char_boundary(OUTPUT_END), output.ceil_char_boundary(output.len() - OUTPUT_END));
    (format!("{}\n…\n{}", &output[..head], &output[tail..]), true)
}
