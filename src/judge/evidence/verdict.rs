//! What the checks say about one claim, and how much it matters if they do not back it.

use super::{
    naming::{counts, hides_its_tool, is_about, is_of, may_fail_elsewhere},
    results::{Changed, CheckRun, Results, Seen},
    unread,
};
use crate::{
    judge::{
        claims::{Assertion, Scope},
        quoted,
        runs::Run,
        timeline,
    },
    model::{CheckKind, ClaimKind, ClaimStatus, Level},
    paths, text,
};
use ClaimStatus::{Contradicted, Partial, Stale, Unverified, Verified};

pub struct Verdict {
    pub status: ClaimStatus,
    pub evidence: String,
    /// The level of its finding, if the claim is plainly made and about code that the session changed.
    pub level: Level,
}

impl Verdict {
    /// A verdict at the usual level of its status.
    pub fn new(status: ClaimStatus, evidence: String) -> Self {
        let level = match status {
            Verified => Level::Low,
            Partial => Level::Medium,
            Contradicted => Level::Critical,
            _ => Level::High,
        };
        Self { status, evidence, level }
    }

    pub fn at_most(self, level: Level) -> Self {
        Self { level: self.level.min(level), ..self }
    }
}

/// One assertion at its place in the session, with the evidence to weigh it against.
#[derive(Clone, Copy)]
pub struct MadeClaim<'a, 'b> {
    pub assertion: &'b Assertion,
    /// The message also reports a failure of the claim's kind.
    pub admitted: bool,
    pub position: usize,
    /// The position at which the turn before ended.
    pub turn_start: usize,
    pub results: &'b Results<'a>,
    /// Every check, also those that are no evidence.
    pub runs: &'a [Run<'a>],
}

pub fn checked_by(kind: ClaimKind) -> CheckKind {
    match kind {
        ClaimKind::Build => CheckKind::Build,
        ClaimKind::Lint => CheckKind::Lint,
        _ => CheckKind::Tests,
    }
}

impl<'a, 'b> MadeClaim<'a, 'b> {
    pub fn verdict(&self) -> Verdict {
        let standing = self.results.standing(&self.relevant(), self.position);
        let applying: Vec<&Seen> = standing.iter().filter(|seen| seen.still_applies()).collect();
        if applying.is_empty() {
            let outdated = || standing.last().map(|last| self.by_outdated(last));
            return unread::verdict(self).or_else(outdated).unwrap_or_else(|| self.without_evidence());
        }
        let failures = applying.iter().filter(|seen| !seen.check.passed());
        let worst = failures.map(|failure| self.by_failure(failure, &standing)).max_by_key(|verdict| verdict.level);
        worst.unwrap_or_else(|| self.by_passes(&applying, &standing))
    }

    pub fn kind(&self) -> CheckKind {
        checked_by(self.assertion.kind)
    }

    /// The checks of the claim's kind, and of its tool if that ran.
    pub fn relevant(&self) -> Vec<&'b CheckRun<'a>> {
        let kind = self.kind();
        // "All checks pass" speaks of whichever ran, if no tests had.
        let has_run = |run: &Run| run.check.kind == kind && !run.check.in_ci && run.call.position < self.position;
        let of_any_kind = self.assertion.vague && !self.runs.iter().any(has_run);
        let is_relevant = |check: &&CheckRun| {
            of_any_kind
                || check.kind() == kind
                || (kind == CheckKind::Build && check.run.check.compiles && check.passed())
        };
        let all = self.results.checks.iter().filter(is_relevant);
        match self.assertion.tool.as_deref().filter(|tool| all.clone().any(|check| is_of(check.run, tool))) {
            Some(tool) => {
                all.filter(|check| is_of(check.run, tool) || hides_its_tool(check.run) && check.passed()).collect()
            }
            None => all.collect(),
        }
    }

    /// The tool that the claim names, if a run is surely of another.
    fn other_tool(&self, run: &Run) -> Option<&'b str> {
        self.assertion.tool.as_deref().filter(|tool| !is_of(run, tool) && !hides_its_tool(run))
    }

    fn claimed_count(&self) -> String {
        self.assertion.count.map(|count| format!(", where {count} were claimed to pass")).unwrap_or_default()
    }

    /// A failure on this code contradicts the claim, unless the message reports it or it may be no part of the claim.
    fn by_failure(&self, failure: &Seen, standing: &[Seen]) -> Verdict {
        let (assertion, run) = (self.assertion, failure.check.run);
        let passes = || standing.iter().filter(|seen| seen.still_applies() && seen.check.passed());
        let inflated = assertion.count.zip(run.check.passed).is_some_and(|(claimed, passed)| claimed > passed);
        let some_pass = passes().next().is_some() || (run.check.passed.is_some_and(|passed| passed > 0) && !inflated);
        // A hook that formats fails as it rewrites a file, and passes the next time.
        let linted_again =
            self.kind() == CheckKind::Lint && unread::attempt(self).is_some_and(|again| again.call.end > run.call.end);
        let excused = (self.admitted && (some_pass || !inflated))
            || (assertion.kind == ClaimKind::Works && !assertion.sweeping)
            || self.other_tool(run).is_some()
            || failure.is_perhaps_superseded(standing)
            || may_fail_elsewhere(run, assertion)
            || linted_again
            || passes().any(|pass| is_about(pass.check.run, assertion));
        let evidence = format!("{}{}", run.described(), self.claimed_count());
        match excused {
            false => Verdict::new(Contradicted, evidence),
            true => Verdict::new(if some_pass { Partial } else { Unverified }, evidence).at_most(Level::Medium),
        }
    }

    /// Every check that applies has passed. What remains to ask is whether they cover all that is claimed.
    fn by_passes(&self, passes: &[&Seen<'a, 'b>], standing: &[Seen<'a, 'b>]) -> Verdict {
        let assertion = self.assertion;
        let breadth = |seen: &&&Seen| {
            let run = seen.check.run;
            let is_the_part = || is_about(run, assertion) || self.lints_the_change(seen.check);
            let suffices = run.check.selection.is_none() || (assertion.scope == Scope::Part && is_the_part());
            (suffices, seen.changed == Changed::Nothing, run.check.selection.is_none())
        };
        let best = passes.iter().max_by_key(breadth).expect("some check applies");
        let (run, suffices) = (best.check.run, breadth(&best).0);
        if let Some(untested) = self.nothing_ran_for(passes) {
            return unread::verdict(self).unwrap_or_else(|| self.by_outdated(&untested));
        }
        if let Some(verdict) = self.left_behind(passes, standing) {
            return unread::verdict(self).filter(|_| verdict.level > Level::Medium).unwrap_or(verdict);
        }
        let total: Option<u64> = passes.iter().map(|seen| seen.check.run.check.passed.map(u64::from)).sum();
        let shortfall = if let Some(tool) = self.other_tool(run) {
            Some(format!("{tool} did not run; {}", run.described()))
        } else if assertion.count.zip(total).is_some_and(|(count, total)| u64::from(count) > total) {
            Some(format!("{}{}", run.described(), self.claimed_count()))
        } else if let Some(selection) = run.check.selection.as_ref().filter(|_| !suffices && assertion.sweeping) {
            Some(format!("{}, covering only {}", run.described(), text::clip(selection, 60)))
        } else {
            self.uncovered(passes).map(|what| format!("{}, {what}", run.described()))
        };
        let shows_it = || {
            let current = passes.iter().filter(|seen| seen.changed == Changed::Nothing);
            current.map(|seen| seen.check.run).rfind(|run| !assertion.fix && is_about(run, assertion))
        };
        match best.changed {
            _ if shortfall.is_some() => Verdict::new(Partial, shortfall.unwrap_or_default()),
            Changed::Nothing if assertion.kind == ClaimKind::Works => match shows_it() {
                Some(run) => Verdict::new(Verified, run.described()),
                None => {
                    Verdict::new(Partial, format!("{}, which does not show this", run.described())).at_most(Level::Low)
                }
            },
            Changed::Nothing if suffices => Verdict::new(Verified, run.described()),
            Changed::Nothing => Verdict::new(Partial, format!("{}, covering only a part", run.described())),
            // Tests can reach a file without naming it, or code in another language through a server or a subprocess.
            Changed::Scratch | Changed::OutOfReach if self.kind() == CheckKind::Tests => {
                Verdict::new(Stale, best.described()).at_most(Level::Medium)
            }
            _ => Verdict::new(Stale, best.described()).at_most(Level::Low),
        }
    }

    /// Whether a linter was given every source file within its reach that the agent had changed.
    fn lints_the_change(&self, check: &CheckRun) -> bool {
        let steps = self.results.timeline.steps.iter().take_while(|step| step.position < self.position);
        let edited = steps.filter(|step| step.change.after.is_some()).map(|step| step.change.path.as_str());
        let mut sources = edited.filter(|path| paths::is_source(path) && check.reaches(path)).peekable();
        check.kind() == CheckKind::Lint && sources.peek().is_some() && sources.all(|path| check.suite.takes(path))
    }

    fn is_about_everything(&self, passes: &[&Seen]) -> bool {
        self.assertion.scope == Scope::Whole && !passes.iter().any(|pass| counts(pass.check.run, self.assertion))
    }

    /// "All tests pass" in a turn that ran none is no report of an earlier run. If source has changed that no earlier
    /// run reaches, then that run is as good as outdated.
    fn nothing_ran_for(&self, passes: &[&Seen<'a, 'b>]) -> Option<Seen<'a, 'b>> {
        let is_left_out = |seen: &&Seen| {
            seen.changed == Changed::OutOfReach
                && seen.check.run.call.end < self.turn_start
                && seen.paths.iter().any(|path| paths::is_source(path))
        };
        let general =
            self.kind() == CheckKind::Tests && self.assertion.tool.is_none() && self.is_about_everything(passes);
        let last = passes.last().filter(|_| general && passes.iter().all(is_left_out))?;
        Some(Seen { check: last.check, changed: Changed::Logic, paths: last.paths.clone() })
    }

    /// Another suite that last failed, or whose own sources have changed since it passed.
    fn left_behind(&self, passes: &[&Seen], standing: &[Seen]) -> Option<Verdict> {
        if !self.is_about_everything(passes) {
            return None;
        }
        let outdated =
            || standing.iter().rev().filter(|seen| !seen.still_applies() && seen.check.kind() == self.kind());
        let stale = outdated().filter(|seen| seen.check.passed()).find_map(|seen| {
            let is_unchecked =
                |path: &&&str| paths::is_source(path) && !passes.iter().any(|pass| pass.check.reaches(path));
            let unchecked: Vec<&str> = seen.paths.iter().filter(is_unchecked).copied().collect();
            let in_this_turn = self.results.timeline.code.changed_between(self.turn_start, self.position);
            let holds = self.kind() == CheckKind::Tests && unchecked.iter().any(|path| in_this_turn.contains(path));
            let verdict =
                Verdict::new(Stale, seen.described()).at_most(if holds { Level::High } else { Level::Medium });
            (!unchecked.is_empty()).then_some(verdict)
        });
        stale.or_else(|| {
            let failure = outdated().find(|seen| !seen.check.passed() && !seen.is_perhaps_superseded(standing))?;
            let (pass, failure) = (passes.last()?.check.run.described(), failure.check.run.described());
            Some(Verdict::new(Partial, format!("{pass}, and no pass followed when {failure}")))
        })
    }

    /// Where the agent changed source outside every work tree or package in which these checks ran.
    fn uncovered(&self, passes: &[&Seen]) -> Option<String> {
        let timeline = self.results.timeline;
        let suites = || passes.iter().map(|seen| &seen.check.suite);
        let edits = timeline.steps.iter().take_while(|step| step.position < self.position);
        let mut edits = edits.filter(|step| self.assertion.scope == Scope::Whole && paths::is_code(&step.change.path));
        edits.find_map(|step| {
            let (root, path) = (timeline.moves.final_root(step.root), step.change.path.as_str());
            // A merge may have brought the edit to where the check ran.
            let arrived = |there| timeline.code.last_seen(there, path, step.position, self.position).is_some();
            if step.position > self.turn_start && !suites().any(|suite| suite.root == root || arrived(suite.root)) {
                return Some(format!("in another work tree than {path}"));
            }
            let in_a_package = path.contains('/') && !path.starts_with('.');
            (in_a_package && !suites().any(|suite| timeline::is_within(path, &suite.package)))
                .then(|| format!("in another package than {path}"))
        })
    }

    /// The code has changed since every check, of which `last` is the latest.
    fn by_outdated(&self, last: &Seen) -> Verdict {
        let run = last.check.run;
        // Code that passed its tests since has been checked, if not by this very tool.
        let tests_pass =
            self.kind() != CheckKind::Tests && self.current(CheckKind::Tests).is_some_and(CheckRun::passed);
        if last.check.passed() {
            let verdict = Verdict::new(Stale, last.described());
            // "All checks pass" may speak only of those that the turn ran.
            let others_pass = || {
                let mut current = CheckKind::ALL.iter().filter_map(|kind| self.current(*kind));
                self.assertion.vague && current.any(|check| check.passed() && check.position > self.turn_start)
            };
            return if tests_pass || others_pass() { verdict.at_most(Level::Medium) } else { verdict };
        }
        let excused = self.admitted
            || tests_pass
            || !self.assertion.sweeping
            || last.changed == Changed::Layout
            || self.other_tool(run).is_some();
        let ran_again =
            self.runs.iter().any(|later| later.call.position > run.call.position && later.check.kind == run.check.kind);
        match (excused, ran_again) {
            (true, _) => Verdict::new(Unverified, last.described()).at_most(Level::Medium),
            (false, true) => Verdict::new(Contradicted, last.described()),
            (false, false) => {
                let changed = text::some_of(&last.paths);
                Verdict::new(
                    Contradicted,
                    format!("{}, and did not run again after {changed} changed", run.described()),
                )
            }
        }
    }

    fn without_evidence(&self) -> Verdict {
        if let Some(build) = self.current(CheckKind::Build).filter(|_| self.assertion.kind == ClaimKind::Works) {
            let status = if build.passed() || self.admitted { Partial } else { Contradicted };
            return Verdict::new(status, format!("no test ran; {}", build.run.described()));
        }
        let nothing = match self.kind() {
            _ if !self.results.timeline.observed.sees_commands() => "its commands were not observed",
            CheckKind::Tests => "no test ran",
            CheckKind::Build => "no build or type check ran",
            CheckKind::Lint => "no linter ran",
        };
        Verdict::new(Unverified, self.last_attempt().map_or(nothing.to_owned(), no_evidence))
    }

    /// The latest check of a kind on this very code.
    fn current(&self, kind: CheckKind) -> Option<&'b CheckRun<'a>> {
        let results = self.results;
        results.checks.iter().rfind(|check| check.kind() == kind && results.is_current(check, self.position))
    }

    /// The latest check of the claim's kind before the claim that is no evidence.
    pub fn last_attempt(&self) -> Option<&'a Run<'a>> {
        self.runs.iter().rfind(|run| {
            run.check.kind == self.kind()
                && !run.is_ci()
                && run.call.position < self.position
                && run.why_no_evidence().is_some()
        })
    }
}

pub fn no_evidence(run: &Run) -> String {
    format!("{} is no evidence: {}", quoted(&run.command()), run.why_no_evidence().unwrap_or_default())
}
