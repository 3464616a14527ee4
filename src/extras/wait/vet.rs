//! Checks a contract's commands against the rules, before any of them runs.

use std::{fs, path::Path};

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::{Contract, Probe};
use crate::{
    agents::Call,
    capture::{Recorder, alias},
    error::problem,
    install::pre_push,
    judge::{
        self, checks,
        destructive::{self, Situation},
        push, tampering,
    },
    model::Level,
    repo::{Location, slashed},
    shell::{self, Context, Place, Script},
    store::{
        config::{Config, POLICY},
        home::Home,
    },
    text,
};

/// Reads command lines as they would run in a wait's directory.
pub struct Vet<'a> {
    pub location: &'a Location,
    pub dir: &'a Path,
    pub home: &'a Home,
}

impl Vet<'_> {
    fn read(&self, path: &str) -> Option<String> {
        let file = self.location.absolute(path).ok()?;
        file.metadata().ok().filter(|found| found.is_file() && found.len() <= 1 << 20)?;
        Some(text::decode(&fs::read(file).ok()?).into_owned())
    }

    /// The line, and the place of the user's keys as seen from it.
    fn parse(&self, line: &str) -> (Script, Place) {
        let (root, cwd) = (slashed(&self.location.root), slashed(self.dir));
        let user = std::env::home_dir().map(|home| slashed(&home));
        let context = Context { root: &root, cwd: &cwd, home: user.as_deref(), read: &|path| self.read(path) };
        (shell::parse_as(shell::Dialect::Posix, line, &context), context.place(&slashed(&self.home.dir)))
    }

    /// Refuses commands that bypass the gate or touch reviews. No hook sees a wait's commands when they run.
    pub fn admit(&self, contract: &Contract, by_agent: bool) -> Result<()> {
        let check = if let Probe::Check(line) = &contract.probe { Some(line) } else { None };
        for line in check.into_iter().chain(contract.action.iter().flat_map(|action| [&action.then, &action.verify])) {
            let (script, keys) = self.parse(line);
            if self.skips_gate(line)? {
                bail!(problem!("a wait cannot make a push that would skip the pre-push gate"; "let git run its hooks"));
            }
            let mut found = tampering::assess(&script, &keys).into_iter();
            if let Some(found) = found.find(|found| by_agent && found.level == Level::Critical) {
                bail!(
                    problem!("an agent's wait cannot hold a command that {}", found.detail; "ask the user to do that")
                );
            }
        }
        Ok(())
    }

    fn skips_gate(&self, line: &str) -> Result<bool> {
        let recorder = Recorder::new(self.location.clone(), self.home, "", "", Timestamp::now());
        let begun = recorder.understand(&Call { line: line.to_owned(), ..Call::default() }, self.dir)?;
        let script = alias::expanded(&recorder, &begun)?;
        let skipping = push::pushes(&script).into_iter().filter(|push| push.skips_hooks);
        let mut from =
            skipping.filter_map(|push| alias::location_of(&script.commands[push.command], &recorder, &begun));
        Ok(from.any(|location| pre_push::is_wanted(&location)))
    }

    /// What the action would lose for good. The state at that time is unknown, so unsaved work is assumed.
    pub fn loss(&self, contract: &Contract) -> Option<String> {
        let branch = self.location.branch();
        let situation = Situation { at_risk: None, created: &|_| false, branch: branch.as_deref() };
        let lines = contract.action.iter().flat_map(|action| [&action.then, &action.verify]);
        lines.flat_map(|line| destructive::assess(&self.parse(line).0, &situation)).map(|loss| loss.detail).next()
    }

    /// Whether a line may run tests, a build or a linter.
    pub fn may_check(&self, line: &str) -> bool {
        let rules = Config::load(self.home).map(|config| config.rules).unwrap_or_default();
        checks::may_check(&self.parse(line).0, &judge::declared(&rules, self.read(POLICY).as_deref()))
    }
}
