//! Runs the experiments: the most telling first, each tree once, and within the time budget.

use std::{
    collections::HashMap,
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::{
    Options, Progress, Proof, Watcher, confine,
    copy::Copy,
    run::{self, Ran},
    variants::Variants,
};
use crate::{
    judge::{self, checks, experiments::reading, timeline},
    model::{CheckKind, Command, Doubt, ExperimentName as Name, Oid, Trial, TrialResult, Trials},
    paths,
    review::Workspace,
    store::config,
    text,
};

/// The longest that the tests may take on the final code.
const MAX_TESTS: Duration = Duration::from_secs(3600);
/// By default the other experiments get this long, and the time of this many runs of the tests.
const BUDGET: (Duration, u32) = (Duration::from_secs(60), 5);
/// Taking a hunk out can make an endless loop, so one run gets only this much.
const PER_RUN: (Duration, u32) = (Duration::from_secs(15), 3);
const MAX_HUNKS: usize = 50;

pub struct Lab<'a> {
    workspace: &'a Workspace,
    proof: &'a Proof,
    /// The command as it is journaled.
    command: &'a Command,
    watcher: &'a Watcher<'a>,
    /// Made when the first run needs it.
    copy: Option<Result<Copy<'a>, Doubt>>,
    known: HashMap<Oid, Trial>,
    deadline: Instant,
    per_run: Duration,
    interrupted: Option<Doubt>,
}

impl<'a> Lab<'a> {
    pub fn new(workspace: &'a Workspace, proof: &'a Proof, command: &'a Command, watcher: &'a Watcher<'a>) -> Self {
        let (deadline, known) = (Instant::now() + MAX_TESTS, HashMap::new());
        Self { workspace, proof, command, watcher, copy: None, known, deadline, per_run: MAX_TESTS, interrupted: None }
    }

    /// All that was observed, and the run on the final code. `earlier` is a proof with the same command that passed.
    pub fn experiment(mut self, options: &Options, earlier: Option<(&Trials, Ran)>) -> Result<(Trials, Ran)> {
        let variants = Variants::new(&self.workspace.repo.objects, self.proof.base, self.proof.tree)?;
        let settled = earlier.iter().flat_map(|(trials, _)| trials.all()).filter(|it| it.is_pass() || it.is_failure());
        self.known = settled.map(|trial| (trial.tree, trial.clone())).collect();
        let reused = earlier.filter(|(trials, _)| trials.tests.tree == variants.new);
        let (started, took) = (Instant::now(), reused.as_ref().map(|(trials, _)| trials.took));
        let (mut tests, mut ran) = match reused {
            Some((trials, ran)) => {
                self.step("tests: they passed on this very code before");
                (trials.tests.clone(), ran)
            }
            None => self.run(variants.new, "tests", true)?,
        };
        let took = took.unwrap_or_else(|| started.elapsed());
        let allow = |(least, runs): (Duration, u32)| least + took * runs;
        self.per_run = allow(PER_RUN);
        self.deadline = Instant::now() + options.budget.unwrap_or(allow(BUDGET)).min(MAX_TESTS * 24);
        self.known.insert(variants.new, tests.clone());
        if tests.is_failure() {
            tests = self.confirmed(variants.new, "tests")?.unwrap_or(tests);
            let base = self.trial(variants.old, Name::FailuresOnOldCode.as_str())?;
            if let Some(doubt) = self.doubt(&tests, &ran, base.as_ref(), &variants)? {
                tests.result = TrialResult::Unknown(doubt);
            }
        }
        let mut trials = Trials {
            command: self.command.line.clone(),
            tested: self.proof.position,
            of_branch: self.proof.position.is_none(),
            base: self.proof.base,
            changes: variants.changes.clone(),
            changed_tests: variants.old_tests_on_new_code != variants.new,
            changed_code: variants.new_tests_on_old_code != variants.new,
            tests,
            took,
            old_tests_on_new_code: None,
            new_tests_on_old_code: None,
            old_tests_on_old_code: None,
            hunks: Vec::new(),
            hunks_in_all: 0,
            left_out: options.skip.clone(),
            interrupted: None,
        };
        match trials.tests.result {
            TrialResult::Unknown(doubt) if doubt != Doubt::Unreadable && doubt != Doubt::Flaky => {
                ran.doubt = Some(doubt)
            }
            result => {
                ran.doubt = (result == TrialResult::Unknown(Doubt::Flaky)).then_some(Doubt::Flaky);
                if self.runs_tests(variants.new, &ran) || self.runs_tests(variants.old_tests_on_new_code, &ran) {
                    self.compare(&variants, &mut trials)?;
                }
            }
        }
        trials.interrupted = self.interrupted;
        Ok((trials, ran))
    }

    fn compare(&mut self, variants: &Variants, trials: &mut Trials) -> Result<()> {
        let left_out = trials.left_out.clone();
        let wanted = |name: Name| (!left_out.contains(&name)).then_some(name.as_str());
        if let Some(label) = wanted(Name::OldTestsOnNewCode) {
            trials.old_tests_on_new_code = self.confirmed(variants.old_tests_on_new_code, label)?;
        }
        if let Some(label) = wanted(Name::NewTestsOnOldCode) {
            trials.new_tests_on_old_code = self.trial(variants.new_tests_on_old_code, label)?;
        }
        if trials.tests.is_failure() || trials.old_tests_on_new_code.as_ref().is_some_and(Trial::has_failing_test) {
            trials.old_tests_on_old_code = self.trial(variants.old, "the old tests on the old code")?;
        }
        if trials.tests.is_pass() && wanted(Name::Hunks).is_some() {
            let hunks = variants.hunks()?;
            trials.hunks_in_all = hunks.len();
            for (number, hunk) in (1..).zip(hunks.iter().take(MAX_HUNKS)) {
                let (path, line) = (&hunk.passage.path, hunk.passage.lines.start + 1);
                let label = format!("hunks: {number} of {}, {path}:{line}", hunks.len());
                let Some(trial) = self.trial(variants.without(hunk)?, &label)? else { break };
                trials.hunks.push((hunk.passage.clone(), trial));
            }
        }
        Ok(())
    }

    /// Why a failure on the final code may be the copy's fault, or this machine's.
    fn doubt(&self, tests: &Trial, ran: &Ran, base: Option<&Trial>, variants: &Variants) -> Result<Option<Doubt>> {
        let (Some(Ok(copy)), true) = (&self.copy, tests.is_failure()) else { return Ok(None) };
        let is_old = base.is_some_and(|base| base.is_failure() && tests.failures.iter().all(|test| base.fails(test)));
        let lacks_settings = || copy.lacking.iter().any(|path| paths::file_name(path).starts_with(".env"));
        if reading::misses_any(&ran.output, &copy.lacking) || (is_old && self.proof.agent_passed && lacks_settings()) {
            return Ok(Some(Doubt::LacksIgnored));
        }
        if tests.has_failing_test() {
            return Ok(None);
        }
        // No test ran and failed. That is the change's doing only if they start without it.
        let objects = &self.workspace.repo.objects;
        let files = [objects.paths_below(variants.old, "")?, objects.paths_below(variants.new, "")?].concat();
        let started_before = base.is_some_and(|base| base.is_pass() || (base.has_failing_test() && !base.unloaded));
        Ok((!started_before || reading::lacks_tools(&ran.output, &files)).then_some(Doubt::NeverStarted))
    }

    /// A trial whose failure happened twice.
    fn confirmed(&mut self, tree: Oid, label: &str) -> Result<Option<Trial>> {
        let Some(mut first) = self.trial(tree, label)? else { return Ok(None) };
        if !first.has_failing_test() || first.repeated {
            return Ok(Some(first));
        }
        let second = self.within_budget(tree, &format!("{label}: again, in case a test is flaky"))?;
        match second {
            Some(second) if second.is_pass() || second.is_failure() => {
                let was_named = !first.failures.is_empty();
                first.failures.retain(|test| second.fails(test));
                first.repeated = second.is_failure() && !(was_named && first.failures.is_empty());
                if !first.repeated {
                    first.result = TrialResult::Unknown(Doubt::Flaky);
                }
            }
            // The final code's failure stands as any check's does. No old test is blamed on one run.
            _ if tree == self.proof.tree => {}
            _ => first.result = TrialResult::Unknown(self.interrupted.unwrap_or(Doubt::OutOfTime)),
        }
        self.known.insert(tree, first.clone());
        Ok(Some(first))
    }

    /// `None` if there is no time left for it.
    fn trial(&mut self, tree: Oid, label: &str) -> Result<Option<Trial>> {
        if !self.known.contains_key(&tree)
            && let Some(trial) = self.within_budget(tree, label)?
        {
            self.known.insert(tree, trial);
        }
        Ok(self.known.get(&tree).cloned())
    }

    fn within_budget(&mut self, tree: Oid, label: &str) -> Result<Option<Trial>> {
        let trial = if self.is_over() { None } else { Some(self.run(tree, label, false)?.0) };
        let was_cut_short = |trial: &Trial| matches!(trial.result, TrialResult::Unknown(_));
        Ok(trial.filter(|trial| !(was_cut_short(trial) && self.is_over())))
    }

    fn is_over(&mut self) -> bool {
        if self.watcher.cancel.load(Ordering::Relaxed) {
            self.interrupted = Some(Doubt::Cancelled);
        } else if Instant::now() >= self.deadline {
            self.interrupted = Some(Doubt::OutOfTime);
        }
        self.interrupted.is_some()
    }

    fn run(&mut self, tree: Oid, label: &str, echo: bool) -> Result<(Trial, Ran)> {
        let (proof, watcher) = (self.proof, self.watcher);
        if self.copy.is_none() {
            self.copy = Some(self.make_copy()?);
        }
        self.step(label);
        let ran = match self.copy.as_mut().expect("it was just made") {
            Ok(copy) => {
                copy.switch(tree)?;
                match confine::command(copy, &proof.command)? {
                    Ok(command) => {
                        let ran = run::run(
                            command,
                            &copy.scratch,
                            self.deadline.min(Instant::now() + self.per_run),
                            watcher,
                            echo,
                        )?;
                        Ran { doubt: confine::was_left(copy).then_some(Doubt::LeavesCopy).or(ran.doubt), ..ran }
                    }
                    Err(doubt) => Ran::never(doubt),
                }
            }
            Err(doubt) => Ran::never(*doubt),
        };
        let trial = match ran.doubt {
            Some(doubt) => Trial::new(tree, TrialResult::Unknown(doubt)),
            None => reading::trial(tree, &proof.command, &self.checks(tree, &ran), &ran.output),
        };
        Ok((trial, ran))
    }

    fn make_copy(&self) -> Result<Result<Copy<'a>, Doubt>> {
        let Proof { site, tree, nested, .. } = self.proof;
        let copy = Copy::new(&self.workspace.repo, site, *tree, nested)?;
        if !copy.packages.is_empty() {
            self.step(&format!("copying {}", text::some_of(&Vec::from_iter(&copy.packages))));
        }
        Ok(match copy.copy_packages(self.watcher.cancel) {
            Ok(()) => Ok(copy),
            Err(_) if self.watcher.cancel.load(Ordering::Relaxed) => Err(Doubt::Cancelled),
            Err(error) => {
                self.step(&format!("{error:#}"));
                Err(Doubt::NoPackages)
            }
        })
    }

    /// The checks in a run's output, read with the task definitions of the tree that it ran on.
    fn checks(&self, tree: Oid, ran: &Ran) -> Vec<checks::Check> {
        let read = |path: &str| self.workspace.text_in(tree, path);
        let script = timeline::parse(self.command, &read);
        let declared = judge::declared(&self.workspace.config.rules, read(config::POLICY).as_deref());
        checks::read(&script, &checks::Run { exit: ran.ending.code(), output: &ran.output, cut: ran.cut }, &declared)
    }

    fn runs_tests(&self, tree: Oid, ran: &Ran) -> bool {
        self.checks(tree, ran).iter().any(|check| check.kind == CheckKind::Tests)
    }

    fn step(&self, label: &str) {
        (self.watcher.report)(Progress::Step(label));
    }
}
