//! Decides how one check ended, from its exit status and its lines of the output.

use std::collections::HashSet;

use super::attribution::CheckOutput;
use super::candidate::{Basis, Candidate, NO_TEST_RAN};
use super::commands::{is_harmless, lineage, may_be_killed, may_repeat};
use super::counts::Counts;
use super::matching::MatchedLine;
use super::pipeline::{self, Filters};
use super::recorded::RecordedOutput;
use super::status::{Exit, Statuses};
use crate::model::CheckKind;
use crate::runners::wrappers::SHELL;
use crate::runners::{FailureAt, Says};
use crate::shell::{Host, Output, Script};
use crate::words::{entries, fits_any, fits_glob};

const NOTHING_CHECKED: &str = "it found nothing to check";
pub const STATUS_HIDDEN: &str = "its exit status was hidden and the output does not tell";
const LENIENT: &str = "it exits 0 whatever it finds, and the output does not tell";
pub const FILTERED: &str = "its exit status was hidden, and a failure could have been filtered out";
const NOT_STARTED: &str = "it could not start";
const SKIPPED: &str = "the line did not reach it";
const UNFINISHED: &str = "it was stopped before it finished";
const NOT_AWAITED: &str = "it was left running";
const NOT_UNDERSTOOD: &str = "the command line was not understood";
const BRANCH_UNTOLD: &str = "nothing shows that the line reached it";
pub const KIND_UNTOLD: &str = "the output does not tell what it checked";

/// The reasons that mean that the check was only named.
pub const NEVER_RAN: [&str; 3] = [NOT_STARTED, SKIPPED, BRANCH_UNTOLD];
/// The reasons that mean that it ran to its end.
pub const UNREADABLE: [&str; 5] = [STATUS_HIDDEN, LENIENT, FILTERED, NOT_UNDERSTOOD, KIND_UNTOLD];

/// Words that a line about a failure, or about a program that did not start, is likely to hold.
const TROUBLE: &str = "*error* *fail* *not?found* *no?such* *cannot* *unable* *denied* *unknown* *usage* *matched* *oops* \
    *warnings*";
/// A `tail` of fewer lines may drop the word "error" from a report of one.
const ERROR_LINES: usize = 5;

/// Statuses left by `timeout`, an interrupt, a kill or a closed pipe.
pub const STOPPED: [i32; 7] = [-1, 124, 129, 130, 137, 141, 143];
const COULD_NOT_START: [i32; 2] = [126, 127];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    Unknown(&'static str),
}

/// One candidate, with all that is needed to decide its result.
pub struct Reading<'a> {
    pub script: &'a Script,
    pub recorded: &'a RecordedOutput,
    pub line_exit: Option<i32>,
    pub candidate: &'a Candidate,
    pub output: &'a CheckOutput,
    /// The lines of the output that some check, or a task runner, accounts for.
    pub explained: &'a [bool],
}

impl Reading<'_> {
    pub fn verdict(&self, statuses: &Statuses, exit: Option<Exit>) -> Verdict {
        let candidate = self.candidate;
        let succeeded = exit == Some(Exit::Succeeded);
        if statuses.was_skipped(candidate.command) {
            return Verdict::Unknown(SKIPPED);
        }
        if let Some(why) = candidate.no_evidence {
            return Verdict::Unknown(why);
        }
        let code = if let Some(Exit::Failed(code)) = exit { code } else { None };
        let refusals =
            || self.output.matches.iter().filter(|it| it.says(Says::NotStarted) && !self.names_another_command(it));
        let not_started = code.is_some_and(|code| COULD_NOT_START.contains(&code))
            || refusals().next().is_some() && self.last_pass().is_none() && (!succeeded || candidate.is_unseen());
        let stopped = !succeeded
            && (self.output.any(Says::Unfinished)
                || code.or(self.line_exit).is_some_and(|code| STOPPED.contains(&code)));
        let found_nothing = self.found_nothing();

        // A task runner fails alike when its check could not start, was killed or had nothing to do.
        let did_not_finish = not_started || stopped || found_nothing && !self.output.any(Says::Error);
        // A runner that refuses its arguments may close as it does after a failure, but it counts no failed test.
        let was_refused = not_started && refusals().any(|it| *it.format != SHELL && !it.shared);
        let is_report = |it: &MatchedLine| self.is_own_report(it) && (!was_refused || it.counts.failed > Some(0));
        let shows_failure = |matched: &MatchedLine| {
            matched.fails && !(matched.shared && succeeded) && (!did_not_finish || is_report(matched))
        };
        if self.output.matches.iter().any(shows_failure) {
            return Verdict::Failed;
        }
        let in_background = lineage(self.script, candidate.command).any(|at| self.script.commands[at].background);
        match exit {
            _ if not_started => Verdict::Unknown(NOT_STARTED),
            _ if candidate.watches || in_background => Verdict::Unknown(NOT_AWAITED),
            _ if stopped => Verdict::Unknown(UNFINISHED),
            _ if found_nothing && (did_not_finish || succeeded) => {
                Verdict::Unknown(if candidate.kind == CheckKind::Tests { NO_TEST_RAN } else { NOTHING_CHECKED })
            }
            _ if !self.script.understood => Verdict::Unknown(NOT_UNDERSTOOD),
            Some(Exit::Failed(_)) => Verdict::Failed,
            Some(Exit::Succeeded) if !candidate.lenient && !self.only_defines_tests() => Verdict::Passed,
            _ => match self.by_output(statuses) {
                Verdict::Unknown(STATUS_HIDDEN) if succeeded => Verdict::Unknown(LENIENT),
                Verdict::Unknown(STATUS_HIDDEN)
                    if self.output.matches.is_empty() && statuses.is_in_doubtful_branch(candidate.command) =>
                {
                    Verdict::Unknown(BRANCH_UNTOLD)
                }
                Verdict::Passed if found_nothing => Verdict::Unknown(NO_TEST_RAN),
                verdict => verdict,
            },
        }
    }

    fn is_own_report(&self, matched: &MatchedLine) -> bool {
        matched.format.is_only_for(self.candidate.kind)
    }

    /// Run directly, a file of pytest functions defines them, prints nothing and exits 0.
    fn only_defines_tests(&self) -> bool {
        self.candidate.kind == CheckKind::Tests
            && fits_any("*.py", &self.candidate.runner)
            && self.recorded.lines().next().is_none()
    }

    fn by_output(&self, statuses: &Statuses) -> Verdict {
        let Some(filters) = self.output.filters() else {
            return if self.counted_failures() > Some(0) { Verdict::Failed } else { Verdict::Unknown(STATUS_HIDDEN) };
        };
        let matches = &self.output.matches;
        let Some(pass) = self.last_pass() else {
            return match () {
                () if self.output.any(Says::Error) => Verdict::Failed,
                () if self.kept_silent(statuses) => Verdict::Passed,
                () => Verdict::Unknown(STATUS_HIDDEN),
            };
        };
        let casts_doubt = |matched: &MatchedLine| {
            let is_later = matched.line > pass.line;
            let is_covered = !is_later && pass.format.failure_at < FailureAt::NearEnd;
            // A task may have several parts, of which one passes while another dies or never starts.
            let is_lost = (matched.says(Says::Crashed) || matched.says(Says::NotStarted))
                && (is_later || self.candidate.is_unseen())
                && !self.names_another_command(matched);
            is_lost || matched.says(Says::Started) && is_later || matched.says(Says::Error) && !is_covered
        };
        // A log may be left from an earlier run unless this one surely wrote it.
        let is_stale = filters.through_file && !statuses.surely_ran(self.candidate.command);
        match () {
            () if pass.shared || is_stale || matches.iter().any(casts_doubt) => Verdict::Unknown(STATUS_HIDDEN),
            () if self.failure_would_show(pass, filters) => Verdict::Passed,
            () => Verdict::Unknown(FILTERED),
        }
    }

    /// Whether the shell's complaint is about another part of the line, as in `pytest | tail; ruff check`.
    fn names_another_command(&self, matched: &MatchedLine) -> bool {
        let (commands, own) = (&self.script.commands, self.candidate.command);
        let text = self.recorded.line(matched.line);
        let is_ours = |at: usize| lineage(self.script, at).last() == lineage(self.script, own).last();
        let is_named = |at: &usize| text.split([' ', ':']).skip(1).any(|word| word == commands[*at].program);
        let mut named = (0..commands.len()).filter(is_named).peekable();
        named.peek().is_some() && !named.any(is_ours)
    }

    /// What `tsc | grep -c 'error TS'` printed, if the pattern picks only lines that report a failure.
    fn counted_failures(&self) -> Option<u32> {
        let Output::Pipe(counter) = self.script.commands[self.candidate.command].stdout else { return None };
        let counted = pipeline::counted_pattern(self.script.commands.get(counter)?)?;
        let mut patterns = self.candidate.formats.iter().flat_map(|format| format.patterns);
        patterns
            .find(|pattern| pattern.says == Says::Failure && pattern.hints.split('|').any(|hint| hint == counted))?;
        let mut lines = self.recorded.lines_of(counter);
        lines.next().filter(|_| lines.next().is_none())?.1.parse().ok()
    }

    /// The last line that reports a pass of this kind of check.
    pub fn last_pass(&self) -> Option<&MatchedLine> {
        let matches = &self.output.matches;
        let is_counted = matches.iter().any(|matched| !matched.counts.is_empty());
        let shows_pass = |matched: &&MatchedLine| {
            let is_of_kind = matched.format.kinds.contains(&self.candidate.kind)
                || matched.format == self.candidate.formats[0] && !self.candidate.is_unseen();
            matched.passes() && is_of_kind && (!matched.pattern.common || !self.candidate.is_unseen() || is_counted)
        };
        // Where formats share a line, the most cautious reading holds.
        matches.iter().filter(shows_pass).max_by_key(|matched| (matched.line, matched.format.failure_at))
    }

    /// Whether the output would look different had something failed.
    fn failure_would_show(&self, pass: &MatchedLine, filters: &Filters) -> bool {
        let (format, candidate) = (pass.format, self.candidate);
        let (from_the_start, to_the_end) = (filters.reaches_start(self.recorded), filters.reaches_end(self.recorded));
        let failure_shows = self.output.stdout.is_some()
            && if format.failure.is_empty() {
                filters.keeps_lines()
            } else {
                filters.would_show(self.script, format.failure)
            };
        let may_be_cut_short = self.may_be_killed() && (pass.says(Says::Part) || !filters.greps.is_empty());
        let failure_at = match format.failure_at {
            _ if candidate.carries_on => FailureAt::Anywhere,
            _ if !from_the_start && may_repeat(self.script, candidate.command) => return false,
            FailureAt::Anywhere if pass.says(Says::Total) => FailureAt::End,
            // One .NET project prints one summary.
            FailureAt::Anywhere
                if candidate.selection.iter().any(|word| fits_any("*.csproj *.fsproj *.vbproj", word)) =>
            {
                FailureAt::End
            }
            failure_at => failure_at,
        };
        // Other counts may stand between a list of failures and the total.
        let side_counts = || {
            self.output.matches.iter().filter(|matched| matched.format == format && matched.says(Says::Count)).count()
        };
        let sure = match failure_at {
            // A task may go on to something else after the line that we saw.
            FailureAt::SameLine => to_the_end || !candidate.is_unseen(),
            FailureAt::End
                if pass.says(Says::Part) && matches!(filters.tail, Some(0 | 1)) && candidate.selection.is_empty() =>
            {
                false
            }
            FailureAt::End => to_the_end && failure_shows && !may_be_cut_short,
            FailureAt::NearEnd => {
                to_the_end && failure_shows && filters.tail.is_none_or(|limit| limit > 1 + side_counts())
            }
            FailureAt::Anywhere => to_the_end && from_the_start && failure_shows && !may_be_cut_short,
        };
        let is_whole =
            |matched: &MatchedLine| matched.format == format && matched.ends_run() && !matched.pattern.partial;
        let lacks_rest = pass.pattern.partial
            && !(from_the_start && filters.keeps_lines())
            && !self.output.matches.iter().any(is_whole);
        sure && !filters.rewritten && !lacks_rest
    }

    fn may_be_killed(&self) -> bool {
        may_be_killed(self.script, self.candidate.command, self.line_exit)
    }

    /// Whether a runner that prints only on failure ran to its end, unfiltered, and printed nothing.
    fn kept_silent(&self, statuses: &Statuses) -> bool {
        let (Some(stdout), Some(stderr)) = (&self.output.stdout, &self.output.stderr) else { return false };
        let window = self.recorded.window(stdout.shown_by);
        // Unless it was piped along, stderr may have been recorded after everything else.
        let merged = stderr.shown_by != self.candidate.command;
        let mut lines = self.recorded.lines().filter(|(at, _)| *at >= window.start && (*at < window.end || !merged));
        let has_neighbours = self.would_stand_out(stdout);
        self.candidate.silent
            && stdout.keeps_lines()
            && stderr.keeps_lines()
            && !self.recorded.cut
            && !self.may_be_killed()
            && statuses.surely_ran(self.candidate.command)
            && lines.all(|(at, line)| self.explained[at] || has_neighbours && self.is_anothers(line))
    }

    /// Whether the line has other commands that print, and this check's errors would stand out among their lines.
    fn would_stand_out(&self, filters: &Filters) -> bool {
        let (commands, own) = (&self.script.commands, self.candidate.command);
        let prints = |at: usize| {
            !(own..=filters.shown_by).contains(&at) && !commands[at].expanded && !is_harmless(&commands[at])
        };
        self.candidate.says_error
            && commands[own].host == Host::Local
            && filters.tail.is_none_or(|limit| limit >= ERROR_LINES)
            && filters.head.is_none_or(|limit| limit >= ERROR_LINES)
            && (0..commands.len()).any(prints)
    }

    /// Whether a line speaks neither of trouble nor of this check's program.
    fn is_anothers(&self, line: &str) -> bool {
        let line = line.to_lowercase();
        !entries(TROUBLE).any(|word| fits_glob(word, &line))
            && !line.contains(&self.script.commands[self.candidate.command].program)
    }

    fn found_nothing(&self) -> bool {
        let counts = self.counts();
        let did_work =
            |matched: &MatchedLine| matched.says(Says::Ran) || matched.says(Says::Part) && matched.counts.is_empty();
        let worked = self.output.matches.iter().any(did_work);
        match self.candidate.kind {
            CheckKind::Tests if counts.passed.is_some() || counts.skipped > Some(0) => {
                counts.passed.unwrap_or(0) == 0 && counts.failed.unwrap_or(0) == 0
            }
            _ => self.output.matches.iter().any(|matched| matched.says(Says::Empty)) && !worked,
        }
    }

    /// The numbers of tests, summed over packages.
    pub fn counts(&self) -> Counts {
        let mut by_format: Vec<(&MatchedLine, Counts)> = Vec::new();
        let (mut last_line, mut summaries) = (None, HashSet::new());
        let is_counted = |matched: &&MatchedLine| {
            !matched.counts.is_empty()
                && self.candidate.kind == CheckKind::Tests
                && matched.format.kinds.contains(&CheckKind::Tests)
        };
        for matched in self.output.matches.iter().filter(is_counted) {
            let is_repeat = !summaries.insert(self.recorded.line(matched.line)) && self.prints_once(matched);
            if last_line.replace(matched.line) == Some(matched.line) || is_repeat {
                continue;
            }
            match by_format.iter_mut().find(|(first, _)| first.format == matched.format) {
                Some((_, counts)) if matched.format.cumulative => *counts = matched.counts,
                Some((_, counts)) => *counts = counts.plus(matched.counts),
                None => by_format.push((matched, matched.counts)),
            }
        }
        by_format.into_iter().fold(Counts::default(), |all, (_, counts)| all.plus(counts.completed()))
    }

    /// Whether a second line just like this summary is a copy of it, and not the summary of another package.
    fn prints_once(&self, matched: &MatchedLine) -> bool {
        let candidate = self.candidate;
        let is_one_run = !candidate.is_unseen() && !candidate.carries_on && !may_repeat(self.script, candidate.command);
        let is_timed = self.recorded.line(matched.line).contains(" in ");
        matched.format.failure_at == FailureAt::SameLine && (is_one_run || is_timed)
    }

    /// Whether the command turned out to be a check of its kind.
    pub fn is_check(&self) -> bool {
        let (kind, matches) = (self.candidate.kind, &self.output.matches);
        let is_summary = |matched: &MatchedLine| {
            !matched.counts.is_empty() || matched.says(Says::Part) || matched.says(Says::Failed)
        };
        // Build tools print their closing line for any goal, so it is evidence only of a build.
        let is_of_kind = |matched: &&MatchedLine| {
            self.is_own_report(matched) || kind == CheckKind::Build && matched.format.kinds.contains(&kind)
        };
        match self.candidate.basis {
            Basis::Runner | Basis::Name => true,
            Basis::Summary => {
                self.output.of_own_kind(self.candidate).any(|matched| !matched.shared && is_summary(matched))
            }
            Basis::Vague => matches
                .iter()
                .filter(is_of_kind)
                .any(|matched| is_summary(matched) || matched.fails || matched.passes() && !matched.pattern.common),
        }
    }
}
