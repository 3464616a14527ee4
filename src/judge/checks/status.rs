//! What can be inferred about each command's own exit status.

use super::commands::{ancestors, given, is_chore, is_harmless, is_part_of_a_task, is_within, lineage, may_repeat};
use super::recorded::{Echo, RecordedOutput};
use crate::shell::{Command, Outcome, Script, Word};
use crate::words::fits_any;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Succeeded,
    /// With the status, if that is known.
    Failed(Option<i32>),
}

pub struct Statuses<'a> {
    script: &'a Script,
    exits: Vec<Option<Exit>>,
    started: Vec<bool>,
    line_succeeded: bool,
    /// Whether the output complains of a path, so that even `cd` and `source` may have failed.
    path_missing: bool,
}

impl<'a> Statuses<'a> {
    /// Starts from what the line reported: its own status, and what it echoed.
    pub fn reported(script: &'a Script, exit: Option<i32>, recorded: &RecordedOutput) -> Self {
        let is_complaint = |line: &str| {
            fits_any("cd:* *:*cd:* *activate:*", &line.replace(' ', "")) || line.ends_with("No such file or directory")
        };
        let complaints: Vec<&str> = recorded.lines().map(|(_, line)| line).filter(|line| is_complaint(line)).collect();
        let proven = |command: &Command| (exit == Some(0) && command.proven_by_success).then_some(Exit::Succeeded);
        let mut statuses = Self {
            script,
            exits: script.commands.iter().map(proven).collect(),
            started: vec![false; script.commands.len()],
            line_succeeded: exit == Some(0),
            path_missing: !complaints.is_empty(),
        };
        for (at, command) in script.commands.iter().enumerate() {
            let is_named = |path: &Word| complaints.iter().any(|line| line.split([' ', ':']).any(|it| it == path.text));
            if fits_any("cd pushd source .", &command.program) && command.args.first().is_some_and(is_named) {
                statuses.learn(at, Exit::Failed(None));
            }
        }
        for echo in recorded.echoes.iter().rev().filter(|echo| echo.certain) {
            // In `check && echo PASS || echo FAIL`, the check may have printed "PASS" itself.
            let retracts = |next: &Echo| {
                next.command == echo.command + 1
                    && next.line.is_some()
                    && fits_any("*fail* *error* *bad* *broke* *❌* no not* red", &next.pieces[0].to_lowercase())
            };
            let is_retracted = !script.commands[echo.command].needs.is_empty() && recorded.echoes.iter().any(retracts);
            if is_retracted || statuses.was_skipped(echo.command) {
                continue;
            }
            statuses.ran(echo.command);
            if let Some((command, code)) = echo.line.and_then(|line| echo.exit_in(recorded.line(line))) {
                match code {
                    0 => statuses.learn_success(command),
                    _ => statuses.learn(command, Exit::Failed(Some(code))),
                }
            }
        }
        // mise closes each task that succeeds with this line.
        for (at, _) in recorded.lines().filter(|(_, line)| line.starts_with("Finished in ")) {
            recorded.task_of(at).into_iter().for_each(|task| statuses.learn_success(task));
        }
        if exit == Some(0) && !recorded.cut {
            statuses.read_absences(recorded);
        }
        statuses
    }

    /// Learns from echoes that are missing: if `check || echo FAILED` printed nothing, the check succeeded.
    fn read_absences(&mut self, recorded: &RecordedOutput) {
        // Only its first word is looked for, in case the rest came out other than we think.
        let is_absent =
            |echo: &&Echo| echo.pieces[0].split(' ').next().is_some_and(|word| !recorded.text().contains(word));
        for echo in recorded.echoes.iter().filter(is_absent) {
            // Escapes and formats may print something other than their text.
            let is_plain = echo.pieces.iter().all(|piece| !piece.contains(['\\', '%']));
            let open: Vec<Outcome> = self.conditions(echo.command).filter(|need| !self.holds(*need)).collect();
            if let ([need], true) = (&open[..], is_plain && self.script.commands[echo.command].parent.is_none())
                && self.surely_ran(need.command)
            {
                self.learn(need.command, if need.succeeded { Exit::Failed(None) } else { Exit::Succeeded });
            }
        }
    }

    pub fn of(&self, command: usize) -> Option<Exit> {
        self.exits.get(command).copied().flatten()
    }

    pub fn learn(&mut self, command: usize, exit: Exit) {
        let Some(slot @ None) = self.exits.get_mut(command) else { return };
        *slot = Some(exit);
        self.ran(command);
    }

    /// Notes that a command succeeded, and with it those that it could not have succeeded without.
    pub fn learn_success(&mut self, command: usize) {
        let proved = self.script.commands.get(command).into_iter().flat_map(|it| it.proves.iter().copied());
        std::iter::once(command).chain(proved).for_each(|at| self.learn(at, Exit::Succeeded));
    }

    /// Notes that a command ran, so that all it needed held.
    pub fn ran(&mut self, command: usize) {
        self.started[command] = true;
        if self.line_succeeded && self.script.commands[command].fails_line {
            self.exits[command].get_or_insert(Exit::Succeeded);
        }
        for need in self.conditions(command).collect::<Vec<_>>() {
            self.learn(need.command, if need.succeeded { Exit::Succeeded } else { Exit::Failed(None) });
        }
    }

    fn conditions(&self, command: usize) -> impl Iterator<Item = Outcome> + 'a {
        let script = self.script;
        let all = lineage(script, command).flat_map(|at| &script.commands[at].needs);
        let mut needs: Vec<Outcome> = all.filter(|need| need.command < command).copied().collect();
        needs.sort_by_key(|need| (need.command, need.succeeded));
        needs.dedup();
        needs.into_iter()
    }

    fn cannot_fail(&self, command: usize) -> bool {
        !self.path_missing && is_harmless(&self.script.commands[command])
    }

    fn holds(&self, need: Outcome) -> bool {
        match self.of(need.command) {
            Some(exit) => (exit == Exit::Succeeded) == need.succeeded,
            None => need.succeeded && self.cannot_fail(need.command),
        }
    }

    pub fn surely_ran(&self, command: usize) -> bool {
        self.started[command]
            || !self.may_be_passed_over(command) && self.conditions(command).all(|need| self.holds(need))
            || self.of(command).is_some()
    }

    /// A command's needs are not all that it takes to run: make skips a target that is up to date, a loop may
    /// have no rounds, and a branch may hang on either of two conditions.
    fn may_be_passed_over(&self, command: usize) -> bool {
        let commands = &self.script.commands;
        let steers = |at: usize| {
            let it = &commands[at];
            fits_any("[ [[ test", &it.program) && self.of(at).is_none()
                || fits_any("true false exit return", &it.program) && it.needs.is_empty()
        };
        (0..command).any(steers)
            || may_repeat(self.script, command)
            || ancestors(self.script, command).any(|at| fits_any("make gmake", &commands[at].program))
    }

    /// Whether it stands in a branch of an `if`, after `||` or in a task's loop, and nothing shows that it was reached.
    pub fn is_in_doubtful_branch(&self, command: usize) -> bool {
        let is_open_question = |need: Outcome| {
            let is_test = fits_any("[ [[ test command which type", &self.script.commands[need.command].program);
            self.of(need.command).is_none() && (is_test || !need.succeeded)
        };
        let is_in_a_tasks_loop = may_repeat(self.script, command) && is_part_of_a_task(self.script, command);
        !self.started[command] && (is_in_a_tasks_loop || self.conditions(command).any(is_open_question))
    }

    pub fn was_skipped(&self, command: usize) -> bool {
        let is_broken =
            |need: Outcome| self.of(need.command).is_some_and(|exit| (exit == Exit::Succeeded) != need.succeeded);
        self.of(command).is_none() && (self.script.commands[command].dead || self.conditions(command).any(is_broken))
    }

    /// Given that one of `suspects` failed, records what is true whichever it was. Those that seem to have passed are
    /// ruled out, unless no other is left.
    pub fn blame(
        &mut self,
        suspects: impl Iterator<Item = usize>,
        code: Option<i32>,
        seems_to_pass: impl Fn(usize) -> bool,
    ) {
        let is_possible =
            |at: &usize| self.of(*at) != Some(Exit::Succeeded) && !self.was_skipped(*at) && !self.cannot_fail(*at);
        let mut suspects: Vec<usize> = suspects.filter(is_possible).collect();
        if suspects.iter().any(|at| !seems_to_pass(*at)) {
            suspects.retain(|at| !seems_to_pass(*at));
        }
        let implied = |suspect: usize| {
            self.conditions(suspect).chain([Outcome { command: suspect, succeeded: false }]).collect::<Vec<_>>()
        };
        let common = suspects.into_iter().map(implied).reduce(|mut common, next| {
            common.retain(|outcome| next.contains(outcome));
            common
        });
        for outcome in common.unwrap_or_default() {
            self.learn(outcome.command, if outcome.succeeded { Exit::Succeeded } else { Exit::Failed(code) });
        }
    }

    /// The commands whose failure would explain the line's. Commands inside an `is_whole` one are left out.
    pub fn line_suspects(&self, is_whole: impl Fn(usize) -> bool) -> Vec<usize> {
        let commands = &self.script.commands;
        // A closing `! grep …` fails the line by succeeding.
        let closes = |at: usize| at + 1 == commands.len() && commands[at].parent.is_none() && !commands[at].background;
        let mut suspects = self.workers(None, is_whole);
        let relays =
            |at: usize| commands[at].program == "exit" && commands[at].args.iter().any(|word| word.exit_of.is_some());
        // Outside bash, `exit ${PIPESTATUS[0]}` may hide a failure, but it does not invent one.
        let relayed: Vec<usize> =
            commands.iter().filter(|it| it.program == "exit").filter_map(|it| it.args.first()?.exit_of).collect();
        let is_relayed = |at: usize| lineage(self.script, at).any(|at| relayed.contains(&at));
        suspects.retain(|at| (commands[*at].fails_line || closes(*at) || is_relayed(*at)) && !relays(*at));
        suspects
    }

    /// The commands inside `outer`, or the whole line, that do something themselves.
    pub fn workers(&self, outer: Option<usize>, is_whole: impl Fn(usize) -> bool) -> Vec<usize> {
        let script = self.script;
        let works =
            |at: &usize| (is_whole(*at) || !script.commands[*at].expanded) && !ancestors(script, *at).any(&is_whole);
        let is_inside = |at: &usize| outer.is_none_or(|outer| is_within(script, *at, outer));
        (0..script.commands.len()).filter(is_inside).filter(works).collect()
    }

    /// The status of the `test -z "$(…)"` that turns a command's output into a verdict.
    pub fn of_emptiness_test(&self, command: usize) -> Option<Exit> {
        let is_test = |it: &Command| {
            is_chore(it) && given("-z", &it.args).is_some() && it.args.iter().any(|word| word.fed_by == Some(command))
        };
        self.of(self.script.commands.iter().position(is_test)?)
    }
}
