//! Which code a check ran on.
//!
//! Snapshots are taken before and after a whole command line. A check saw the later one only if every difference
//! between the two is its own output, or the work of an earlier command of the line.

use crate::{
    judge::{
        checks::Check,
        code::Difference,
        timeline::{self, Call, Timeline},
    },
    model::CheckKind,
    paths, runners,
    shell::{Command, Effect, Host, Place},
    words::{fits_any, listed},
};

/// Folders that a build is configured into, and the programs that are started there for the project around them.
const BUILD_FOLDERS: &str = "build build-* build_* *-build _build builddir cmake-build-* out";
const RUN_IN_BUILD_FOLDERS: &str = "ctest cmake make gmake ninja meson";
/// Programs that write to a file, and give it no content.
const REMOVERS: &str = "rm rmdir unlink rimraf trash del erase rd remove-item";
const TOUCHERS: &str = "touch chmod chown chgrp";

/// When a file changed, seen from one check.
#[derive(Clone, Copy, PartialEq)]
enum When {
    Before,
    /// While the check ran, or at a time that cannot be told.
    Meanwhile,
    After,
}

/// One check in its command line.
pub struct Tested<'a, 'b> {
    pub call: &'a Call<'a>,
    pub check: &'b Check,
    /// All of the line's checks.
    pub all: &'b [Check],
    pub timeline: &'a Timeline<'a>,
}

impl<'a> Tested<'a, '_> {
    /// The journal position whose code it ran on, or why it says nothing about the session's code. If the code
    /// changed while it ran, that is the position at which it began.
    pub fn position(&self) -> Result<usize, &'static str> {
        let call = self.call;
        self.reject_elsewhere()?;
        let swaps = |(index, command): (usize, &Command)| !self.is_check(index) && self.swaps_code(command);
        let swapped_after = self.later_commands().any(swaps);
        let swapped_around = swapped_after && (self.start().is_none() || self.earlier_commands().any(swaps));
        if swapped_around || self.is_between_removal_and_return() || self.is_between_edit_and_undo() {
            return Err("the same command changed the code around it");
        }
        Ok(match self.start() {
            None => call.command.tested.unwrap_or(call.end),
            Some(start) if self.changes(start).iter().any(|(_, when)| *when != When::Before) => start,
            Some(_) => call.end,
        })
    }

    /// What it may have seen that differs from the code at `position`, which [`Self::position`] gave.
    pub fn changed_meanwhile(&self, position: usize) -> Vec<Difference<'a>> {
        let changes =
            if position < self.call.end && self.start() == Some(position) { self.changes(position) } else { vec![] };
        changes.into_iter().filter(|(_, when)| *when != When::After).map(|(difference, _)| difference).collect()
    }

    /// The work tree that it ran in. Work trees can lie inside each other.
    pub fn root(&self) -> Result<&'a str, &'static str> {
        let dir = match self.command().host {
            Host::Remote => return Err("it ran on another machine"),
            Host::Container | Host::Throwaway => return Ok(&self.call.command.site.root),
            Host::Local => self.absolute(&self.command().dir).ok_or("it ran in an unknown directory")?,
        };
        let root = self.timeline.roots().iter().copied().rfind(|root| timeline::is_within(&dir, root));
        root.ok_or("it ran outside the repository")
    }

    /// The package that it ran in, from the work tree's root; empty if it ran on the whole project. A folder of tests
    /// or of build output stands for the package that holds it.
    pub fn package(&self) -> String {
        let command = self.command();
        let dir = self.root().ok().and_then(|root| self.below(root, &command.dir)).unwrap_or_default();
        let runs_output = listed(RUN_IN_BUILD_FOLDERS, &command.program) || command.invoked.text.starts_with("./");
        let is_package = |part: &&str| {
            !(part.starts_with('.')
                || paths::is_test(&format!("{part}/a"))
                || runs_output && fits_any(BUILD_FOLDERS, part))
        };
        dir.split('/').take_while(is_package).collect::<Vec<_>>().join("/")
    }

    fn command(&self) -> &'a Command {
        &self.call.script.commands[self.check.command]
    }

    fn earlier_commands(&self) -> impl Iterator<Item = (usize, &'a Command)> {
        self.call.script.commands.iter().enumerate().take(self.check.command)
    }

    fn later_commands(&self) -> impl Iterator<Item = (usize, &'a Command)> {
        self.call.script.commands.iter().enumerate().skip(self.check.command + 1)
    }

    fn is_check(&self, index: usize) -> bool {
        self.all.iter().any(|check| check.command == index)
    }

    fn absolute(&self, place: &Place) -> Option<String> {
        timeline::absolute(place, self.call.command)
    }

    /// A place as a path from `root`, if it lies there.
    fn below(&self, root: &str, place: &Place) -> Option<String> {
        let path = self.absolute(place).filter(|path| timeline::is_within(path, root))?;
        Some(path[root.len()..].trim_start_matches('/').to_owned())
    }

    /// The position at which the line began, if that was seen. A hook that does not find the start of a long command
    /// in the journal records the command again, as a late one.
    fn start(&self) -> Option<usize> {
        let Call { command, position, .. } = self.call;
        if !command.late {
            return Some(*position);
        }
        let calls = &self.timeline.calls;
        let earlier = &calls[..calls.partition_point(|call| call.position < *position)];
        let begun = earlier.iter().rfind(|call| call.command.call == command.call)?;
        (begun.outcome.is_none() && !begun.command.late).then_some(begun.position)
    }

    fn reject_elsewhere(&self) -> Result<(), &'static str> {
        let Timeline { steps, moves, .. } = self.timeline;
        let root = moves.final_root(self.root()?);
        let mut edited = steps.iter().filter(|step| step.position < self.call.end && paths::is_code(&step.change.path));
        let elsewhere = self.command().host == Host::Local
            && edited.clone().next().is_some()
            && !edited.any(|step| moves.final_root(step.root) == root);
        if elsewhere { Err("it ran in another work tree than the edits") } else { Ok(()) }
    }

    /// Whether a command is known to replace code, even if a later one puts it back.
    fn swaps_code(&self, command: &Command) -> bool {
        let holds_code = |place: &Place| match place {
            Place::Repo(target) => {
                let matches = timeline::matcher(target);
                let mut edited = self.timeline.steps.iter().map(|step| step.change.path.as_str());
                target.is_empty()
                    || paths::is_code(target)
                    || edited.any(|path| matches(path) && self.timeline.code.affects_checks(path))
            }
            place => *place == Place::Unknown,
        };
        match command.effect() {
            Effect::Edits(places) => places.iter().any(holds_code),
            effect => effect == Effect::Arrival,
        }
    }

    /// Whether an earlier command moved or removed code, and a later one writes to the folder that held it.
    fn is_between_removal_and_return(&self) -> bool {
        let returns_to = |place: &Place| {
            let later = self.later_commands().filter(|(_, command)| !listed(REMOVERS, &command.program));
            later.flat_map(|(_, command)| rewritten(command)).any(|dir| Place::Repo(dir).holds(place))
        };
        self.earlier_commands().any(|(_, command)| {
            let is_code = |path: &str| paths::is_code(path) || (command.program == "mv" && paths::is_test(path));
            rewritten(command).into_iter().any(|path| is_code(&path) && returns_to(&Place::Repo(path)))
        })
    }

    /// Whether a script on one side of the check and a command on the other undid each other. It shows in that the
    /// command writes one of the session's files, and the line as a whole leaves that file as it was.
    fn is_between_edit_and_undo(&self) -> bool {
        let (Timeline { steps, code, .. }, Some(start)) = (self.timeline, self.start()) else { return false };
        let is_left_alone = |path: &String| {
            code.affects_checks(path)
                && !paths::is_lock(path)
                && steps.iter().any(|step| step.position < start && step.change.path == *path)
                && code.between(start, self.call.end).iter().all(|it| it.change.path != *path)
        };
        let writes_in_vain = |(_, command): (usize, &Command)| rewritten(command).iter().any(is_left_alone);
        let is_script = |(index, command): (usize, &Command)| self.is_opaque(index, command);
        (self.earlier_commands().any(is_script) && self.later_commands().any(writes_in_vain))
            || (self.later_commands().any(is_script) && self.earlier_commands().any(writes_in_vain))
    }

    /// Whether a command that is no check may write any file.
    fn is_opaque(&self, index: usize, command: &Command) -> bool {
        command.effect() == Effect::Unknown && !self.is_check(index) && !listed("source .", &command.program)
    }

    /// Every change to its work tree between `start` and the end of the line.
    fn changes(&self, start: usize) -> Vec<(Difference<'a>, When)> {
        let (Timeline { steps, code, calls, .. }, end) = (self.timeline, self.call.end);
        let Ok(root) = self.root() else { return Vec::new() };
        let during = steps[steps.partition_point(|step| step.position < start)..].iter();
        let by_file_tools = during.take_while(|step| step.position < end).filter(|step| {
            step.root == root && step.edit.is_some_and(|edit| !edit.late) && code.affects_checks(&step.change.path)
        });
        let mut changes: Vec<_> =
            by_file_tools.map(|step| (Difference::of(root, &step.change), When::Meanwhile)).collect();
        let seen = code.between(start, end);
        if seen.is_empty() {
            return changes;
        }
        // The line's own hook takes one snapshot of each work tree as it ends. Any earlier one is another tool's.
        let closing = end.saturating_sub(self.timeline.roots().len());
        let alongside: Vec<&Call> = calls
            .iter()
            .filter(|call| call.position < end && call.end > start && call.command.call != self.call.command.call)
            .collect();
        changes.extend(seen.iter().filter(|it| it.by_snapshot && it.root == root).map(|it| {
            let path = &it.change.path;
            let by_another = it.position < closing || alongside.iter().any(|call| call.names(path));
            (Difference::of(root, it.change), if by_another { When::Meanwhile } else { self.when_written(root, path) })
        }));
        changes
    }

    /// When the line's own commands would have written a file.
    fn when_written(&self, root: &str, path: &str) -> When {
        let writes = |(index, command): (usize, &Command)| self.may_write(index, command, root, path);
        let before = self.call.backgrounded.is_none() && self.earlier_commands().any(writes);
        match (before, self.later_commands().any(writes)) {
            (false, true) => When::After,
            (true, false) => When::Before,
            (false, false) if self.is_own_output(root, path) => When::Before,
            _ => When::Meanwhile,
        }
    }

    /// Of the commands that are checks, only a linter that was asked to fix is expected to write code.
    fn may_write(&self, index: usize, command: &Command, root: &str, path: &str) -> bool {
        let reaches = |place: &Place| {
            *place == Place::Unknown || self.below(root, place).is_some_and(|target| timeline::matcher(&target)(path))
        };
        match command.effect() {
            Effect::Edits(places) => (!self.is_check(index) || self.lints(index)) && places.iter().any(reaches),
            Effect::Arrival => true,
            _ => self.is_opaque(index, command),
        }
    }

    fn lints(&self, index: usize) -> bool {
        self.all.iter().any(|check| check.command == index && check.kind == CheckKind::Lint)
    }

    /// Whether the check's own command would write this file: a lock file, a report, what it builds or what it fixes.
    fn is_own_output(&self, root: &str, path: &str) -> bool {
        let (index, command) = (self.check.command, self.command());
        // A hook or a task whose definition is unseen may run a formatter.
        let may_fix = self.lints(index) && runners::of_program(&command.program).next().is_none();
        let is_made_by_commands = || {
            self.timeline.code.is_new(path)
                && !self.timeline.steps.iter().any(|step| step.edit.is_some() && step.change.path == path)
        };
        may_fix
            || self.may_write(index, command, root, path)
            || paths::is_lock(path)
            || paths::is_generated(path, b"")
            || ((self.check.kind == CheckKind::Build || !paths::is_code(path)) && is_made_by_commands())
    }
}

/// The files and folders of the work tree that a command surely changes. A formatter often finds nothing to do.
fn rewritten(command: &Command) -> Vec<String> {
    let is_formatter = runners::of_program(&command.program).next().is_some();
    let Effect::Edits(places) = command.effect() else { return Vec::new() };
    let paths = places.into_iter().filter_map(|place| match place {
        Place::Repo(path) if !paths::is_byproduct(&path) => Some(path),
        _ => None,
    });
    paths.filter(|_| !is_formatter && !listed(TOUCHERS, &command.program)).collect()
}
