//! What a run checked, and whether another run checks the same again.

use std::collections::BTreeSet;

use crate::{
    judge::{runs::Run, timeline::is_within},
    model::{CheckKind, CheckResult},
    runners,
};

/// How much of one run's suite another run repeats.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cover {
    No,
    /// It is spelled differently, and may well be the same.
    Perhaps,
    Whole,
}

pub struct Suite<'a> {
    run: &'a Run<'a>,
    pub root: &'a str,
    pub package: String,
    /// The extensions of the sources that its runner reads, if it is tied to a language.
    pub sources: Option<&'static str>,
    /// What narrows it: files, folders or packages, and options such as `-k name`.
    targets: Vec<String>,
    filters: BTreeSet<String>,
}

impl<'a> Suite<'a> {
    pub fn of(run: &'a Run<'a>, root: &'a str, package: String) -> Self {
        let (targets, filters) = narrowing(run.check.selection.as_deref().unwrap_or_default());
        Self { run, root, package, sources: runners::sources(&run.check.runner), targets, filters }
    }

    pub fn covers(&self, other: &Self) -> Cover {
        let (check, others) = (&self.run.check, &other.run.check);
        let failed_uncounted =
            others.result == CheckResult::Failed && others.failed.is_none() && others.passed.is_none();
        // Such a failure shows that the command was wrong, not the code.
        if failed_uncounted && matches!(other.run.exit(), Some(126 | 127)) {
            return Cover::Whole;
        }
        if self.root != other.root || self.sources.zip(other.sources).is_some_and(|(own, others)| own != others) {
            return Cover::No;
        }
        if check.kind != others.kind {
            return if check.compiles && others.kind == CheckKind::Build { Cover::Perhaps } else { Cover::No };
        }
        let settings = self.by_settings(other);
        let cover = settings.min(self.by_runner(other)).min(self.by_folder(other)).min(self.by_selection(other));
        // A run that counts no test at all was often started in the wrong folder, or with the wrong words.
        let misspelled = failed_uncounted
            && (check.selection.is_none() || others.selection.is_some())
            && (check.kind == CheckKind::Tests
                || check.runner == others.runner && is_within(&self.package, &other.package));
        let as_many = settings > Cover::No && total(self.run).is_some() && total(self.run) == total(other.run);
        let ran_again = |test: &String| {
            check.passed_tests.contains(test) || self.filters.is_empty() && self.takes(&test.replace("::", "/"))
        };
        let repeats_failures = !others.failed_tests.is_empty()
            && others.failed.is_none_or(|failed| failed as usize <= others.failed_tests.len())
            && others.failed_tests.iter().all(ran_again);
        cover.max(if misspelled || as_many || repeats_failures { Cover::Perhaps } else { Cover::No })
    }

    /// Whether it was narrowed to paths, one of which is or holds this one.
    pub fn takes(&self, path: &str) -> bool {
        self.targets.iter().any(|target| is_within(path, target))
    }

    fn by_settings(&self, other: &Self) -> Cover {
        let (check, others) = (&self.run.check, &other.run.check);
        if check.includes_suite_of(others) || check.suite == others.suite {
            return Cover::Whole;
        }
        // A hook's output often does not show which settings its command had.
        if check.hook.is_some() || others.hook.is_some() { Cover::Perhaps } else { Cover::No }
    }

    fn by_runner(&self, other: &Self) -> Cover {
        let (own, others) = (self.run.check.runner.as_str(), other.run.check.runner.as_str());
        let perhaps = match (runners::is_known(own), runners::is_known(others)) {
            // pytest also runs unittest's tests, but one linter does not stand for another.
            (true, true) => self.run.check.kind != CheckKind::Lint && self.sources.is_some() && other.sources.is_some(),
            // `npm test` and `yarn test` ask for the same task.
            (false, false) => own.rsplit(' ').next() == others.rsplit(' ').next(),
            _ => true,
        };
        match perhaps {
            _ if own == others => Cover::Whole,
            true => Cover::Perhaps,
            false => Cover::No,
        }
    }

    fn by_folder(&self, other: &Self) -> Cover {
        match is_within(&other.package, &self.package) {
            true if self.package == other.package => Cover::Whole,
            true => Cover::Perhaps,
            false => Cover::No,
        }
    }

    fn by_selection(&self, other: &Self) -> Cover {
        let targets = match other.targets.is_empty() {
            _ if self.targets.is_empty() => Cover::Whole,
            false if other.targets.iter().all(|target| self.takes(target)) => Cover::Whole,
            true if !other.filters.is_empty() => Cover::Perhaps,
            _ => Cover::No,
        };
        match self.filters.is_subset(&other.filters) {
            true => targets,
            false if other.filters.is_empty() => Cover::No,
            false => targets.min(Cover::Perhaps),
        }
    }
}

fn total(run: &Run) -> Option<u32> {
    Some(run.check.passed?.saturating_add(run.check.failed.unwrap_or(0)))
}

/// A selection's targets, as paths in which a test lies below its file, and its options with their values.
fn narrowing(selection: &str) -> (Vec<String>, BTreeSet<String>) {
    let (mut targets, mut filters) = (Vec::new(), BTreeSet::new());
    let mut words = shlex::split(selection).unwrap_or_else(|| vec![selection.to_owned()]).into_iter().peekable();
    while let Some(word) = words.next() {
        if word.starts_with('-') {
            let value = words.next_if(|next| !next.starts_with('-') && !next.contains('/'));
            filters.insert(format!("{word} {}", value.unwrap_or_default()));
        } else {
            let path = word.trim_start_matches("./").trim_end_matches("...").trim_end_matches('/');
            targets.push(path.replace("::", "/"));
        }
    }
    (targets, filters)
}
