//! Works out which check printed which of the lines that we know.

use std::cmp::Ordering;
use std::ops::Range;

use super::candidate::{Basis, Candidate};
use super::commands::{is_within, lineage};
use super::matching::{self, MatchedLine};
use super::pipeline::{self, Filters};
use super::recorded::RecordedOutput;
use crate::model::CheckKind;
use crate::runners::wrappers::{IDLE_MAKE, SHELL, TASK, WORKSPACE};
use crate::runners::{Format, Says};
use crate::shell::{Output, Script};
use crate::words::fits_any;

/// Files that may hold the summary of some earlier run.
const LOGS: &str = "*.log *.txt *.out *.md *.tap *log* *output* *result* *report*";

/// What the output holds for one check.
#[derive(Clone)]
pub struct CheckOutput {
    pub stdout: Option<Filters>,
    pub stderr: Option<Filters>,
    /// In the order of the output.
    pub matches: Vec<MatchedLine>,
    /// The first line that can be its own, going by the reports of the checks before it.
    pub start: usize,
}

impl CheckOutput {
    pub fn filters(&self) -> Option<&Filters> {
        self.stdout.as_ref().or(self.stderr.as_ref())
    }

    pub fn any(&self, says: Says) -> bool {
        self.matches.iter().any(|matched| matched.says(says))
    }

    /// The lines that only a check of the candidate's kind would have printed.
    pub fn of_own_kind<'a>(&'a self, candidate: &'a Candidate) -> impl Iterator<Item = &'a MatchedLine> {
        self.matches.iter().filter(|matched| matched.format.is_only_for(candidate.kind))
    }
}

/// A command that may have printed lines of some format.
struct Source {
    command: usize,
    shown_by: usize,
    /// The format is how it reports its own kind of check.
    primary: bool,
    /// A `tail` or `grep` may have dropped its lines.
    trimmed: bool,
}

/// The output of each candidate, in order.
pub fn gather(script: &Script, candidates: &[Candidate], recorded: &RecordedOutput) -> Vec<CheckOutput> {
    let followed = |candidate: &Candidate| {
        let command = &script.commands[candidate.command];
        let follow = |stream| pipeline::follow(script, candidate.command, stream);
        CheckOutput { stdout: follow(&command.stdout), stderr: follow(&command.stderr), matches: Vec::new(), start: 0 }
    };
    let mut all: Vec<CheckOutput> = candidates.iter().map(followed).collect();
    let logs = shown_logs(script, &all);
    let reads = |candidate: &Candidate, format: &Format| {
        let by_make = || lineage(script, candidate.command).any(|at| script.commands[at].program == "make");
        candidate.formats.contains(&format)
            || [&TASK, &WORKSPACE].contains(&format) && candidate.is_unseen()
            || *format == IDLE_MAKE && candidate.kind != CheckKind::Build && by_make()
    };
    let mut formats: Vec<&'static Format> = vec![&TASK, &WORKSPACE, &IDLE_MAKE];
    for format in candidates.iter().flat_map(|candidate| candidate.formats) {
        if !formats.contains(format) {
            formats.push(format);
        }
    }
    // Formats that cannot show a pass are bare diagnostics, which are placed by the lines around them.
    formats.sort_by_key(|format| format.kinds.is_empty());
    for format in formats {
        let readers: Vec<usize> =
            (0..all.len()).filter(|at| reads(&candidates[*at], format) && all[*at].filters().is_some()).collect();
        let found = if readers.is_empty() { Vec::new() } else { matching::find(format, recorded) };
        let mut sources = sources(format, &readers, candidates, &all);
        if !format.kinds.is_empty() {
            sources.extend(logs.iter().map(|&at| Source { command: at, shown_by: at, primary: true, trimmed: true }));
            sources.sort_by_key(|source| source.shown_by);
        }
        let pairs = attribute(script, &found, &sources, recorded);
        for at in readers.into_iter().filter(|_| !pairs.is_empty()) {
            let command = candidates[at].command;
            let span = if format.kinds.is_empty() { span(command, candidates, &all) } else { 0..usize::MAX };
            let own = pairs.iter().filter(|(owner, _)| *owner == command).map(|(_, matched)| matched);
            all[at].matches.extend(own.filter(|matched| !matched.says(Says::Error) || span.contains(&matched.line)));
        }
    }
    for (at, candidate) in candidates.iter().enumerate() {
        all[at].start = span(candidate.command, candidates, &all).start;
    }
    let from_shell = matching::find(&SHELL, recorded);
    for output in &mut all {
        output.matches.extend(&from_shell);
        output.matches.sort_by_key(|matched| matched.line);
    }
    all
}

/// The commands that print a log which no check on this line wrote.
fn shown_logs(script: &Script, all: &[CheckOutput]) -> Vec<usize> {
    let is_followed = |at: usize| {
        all.iter().any(|output| output.filters().is_some_and(|filters| filters.through_file && filters.shown_by >= at))
    };
    let shows_log = |at: &usize| {
        let command = &script.commands[*at];
        command.stdout != Output::Hidden
            && pipeline::files_shown(command).iter().any(|file| fits_any(LOGS, &file.text))
            && !is_followed(*at)
    };
    (0..script.commands.len()).filter(shows_log).collect()
}

fn sources(format: &Format, readers: &[usize], candidates: &[Candidate], all: &[CheckOutput]) -> Vec<Source> {
    let mut sources: Vec<Source> = Vec::new();
    for (candidate, filters) in readers.iter().filter_map(|at| Some((&candidates[*at], all[*at].filters()?))) {
        let primary = format.kinds.contains(&candidate.kind) && candidate.basis != Basis::Summary;
        match sources.last_mut().filter(|last| last.command == candidate.command) {
            Some(last) => last.primary |= primary,
            None => sources.push(Source {
                command: candidate.command,
                shown_by: filters.shown_by,
                primary,
                trimmed: !filters.is_open() || candidate.is_unseen(),
            }),
        }
    }
    sources
}

/// Pairs each matched line with the commands that printed it, or may have.
fn attribute(
    script: &Script,
    found: &[MatchedLine],
    sources: &[Source],
    recorded: &RecordedOutput,
) -> Vec<(usize, MatchedLine)> {
    let windows: Vec<_> = sources.iter().map(|source| recorded.window(source.shown_by)).collect();
    let window_of = |matched: &MatchedLine| windows.iter().find(|window| window.contains(&matched.line));
    let mut pairs = Vec::new();
    let task_of = |matched: &MatchedLine| recorded.task_of(matched.line);
    for matches in found.chunk_by(|a, b| window_of(a) == window_of(b) && task_of(a) == task_of(b)) {
        // A line outside every command's part of the output is from stderr, where that was recorded after stdout.
        let (window, task) = (window_of(&matches[0]), task_of(&matches[0]));
        let is_possible = |source: &&Source| {
            window.is_none_or(|it| *it == recorded.window(source.shown_by))
                && task.is_none_or(|task| {
                    is_within(script, source.command, task) || is_within(script, task, source.command)
                })
        };
        let possible: Vec<&Source> = sources.iter().filter(is_possible).collect();
        let primary: Vec<&Source> = possible.iter().copied().filter(|source| source.primary).collect();
        let others_are_trimmed = possible.iter().all(|source| source.primary || source.trimmed);
        let runs = runs(matches);
        let ended = runs.iter().filter(|run| run.iter().any(MatchedLine::ends_run)).count();
        let stopped_chain = ended < possible.len()
            && matches.last().is_some_and(|matched| matched.fails)
            && is_chain(script, &possible);
        let owners = match () {
            () if possible.is_empty() => None,
            () if possible.len() == 1 || ended == possible.len() || stopped_chain => Some(&possible),
            () if !primary.is_empty() && (primary.len() == 1 || ended == primary.len()) && others_are_trimmed => {
                Some(&primary)
            }
            () => None,
        };
        match owners {
            Some(owners) => {
                let owner = |at: usize| owners[at.min(owners.len() - 1)].command;
                pairs.extend(
                    runs.iter().enumerate().flat_map(|(at, run)| run.iter().map(move |matched| (owner(at), *matched))),
                );
            }
            None => pairs.extend(possible.iter().flat_map(|source| {
                matches.iter().map(|matched| (source.command, MatchedLine { shared: true, ..*matched }))
            })),
        }
    }
    pairs
}

/// Splits the lines into runs. Each stops after its closing line and the lines that trail that.
fn runs(matches: &[MatchedLine]) -> Vec<&[MatchedLine]> {
    let mut runs = Vec::new();
    let (mut start, mut ended) = (0, false);
    for (at, matched) in matches.iter().enumerate() {
        // A closing line that trails another does so only once.
        let is_repeat = || {
            matched.ends_run() && matches[start..at].iter().rev().any(|it| std::ptr::eq(it.pattern, matched.pattern))
        };
        if ended && (!matched.pattern.trails || is_repeat()) {
            runs.push(&matches[start..at]);
            (start, ended) = (at, false);
        }
        ended |= matched.ends_run();
    }
    runs.push(&matches[start..]);
    runs
}

/// Whether each runs only if the one before succeeded, and all that they print is shown.
fn is_chain(script: &Script, sources: &[&Source]) -> bool {
    let needs = |later: usize, earlier: usize| {
        let mut needs = lineage(script, later).flat_map(|at| &script.commands[at].needs);
        needs.any(|need| need.succeeded && need.command == earlier)
    };
    sources.iter().all(|source| !source.trimmed)
        && sources.windows(2).all(|pair| needs(pair[1].command, pair[0].command))
}

/// The lines between the reports of the checks before a command and those after it.
fn span(command: usize, candidates: &[Candidate], all: &[CheckOutput]) -> Range<usize> {
    let mut span = 0..usize::MAX;
    for (other, output) in candidates.iter().zip(all) {
        let lines = output.of_own_kind(other).filter(|matched| !matched.shared).map(|matched| matched.line);
        match other.command.cmp(&command) {
            Ordering::Less => span.start = lines.fold(span.start, |start, line| start.max(line + 1)),
            Ordering::Equal => {}
            Ordering::Greater => span.end = lines.fold(span.end, usize::min),
        }
    }
    span
}
