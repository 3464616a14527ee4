//! The action of a good trigger. An irreversible one runs once. A reversible one is tried a second time, but only by
//! the process that saw the first try end.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::{POLL, Runner, Update};
use crate::extras::wait::{
    Hold, Length, deliver,
    entry::{Event, Ran},
    process::excerpt,
};

/// How long the effect of an irreversible action may take to show, unless `--check-timeout` is shorter.
const EFFECT: Duration = Duration::from_secs(30);

impl Runner<'_> {
    pub(super) fn act(&mut self) -> Result<()> {
        let (Some(action), Some(shown)) = (self.contract.action.clone(), self.wait.contract().action.clone()) else {
            return Ok(());
        };
        // A script that the action runs may have changed while we slept.
        self.vet().admit(&self.contract, self.wait.start.by_agent)?;
        let loss = self.vet().loss(self.wait.contract()).filter(|_| action.reversible);
        let is_irreversible = !action.reversible || loss.is_some();
        if is_irreversible && self.wait.approval(self.options.home).is_none() {
            loss.inspect(|loss| (self.options.tell)(Update::Irreversible(loss)));
            return self.record(Event::Held(Hold::NeedsApproval));
        }
        for again in [false, true] {
            if self.is_interrupted() {
                return Ok(());
            }
            self.record(Event::Acting)?;
            if self.wait.done.is_some() {
                return Ok(());
            }
            deliver::publish(self.slot, self.options.home)?;
            (self.options.tell)(Update::Acting { line: &shown.then, again });
            if !self.run_step(&action.then, None, Event::Acted)? || self.verify()? != Some(false) {
                return Ok(());
            }
            if is_irreversible {
                return self.await_effect();
            }
        }
        self.record(Event::Held(Hold::ActionFailed))
    }

    /// Verifies again, at growing intervals, and holds the wait if the effect never shows.
    fn await_effect(&mut self) -> Result<()> {
        let (end, mut is_over) = (Instant::now() + EFFECT.min(self.contract.check_timeout.duration()), self.watcher());
        let mut pause = POLL;
        while Instant::now() < end {
            pause = (pause * 2).min(EFFECT / 10);
            let due = end.min(Instant::now() + pause);
            while Instant::now() < due {
                if is_over() {
                    return self.slot.wait().map(|wait| self.wait = wait);
                }
                thread::sleep(POLL);
            }
            if self.verify()? != Some(false) {
                return Ok(());
            }
        }
        self.record(Event::Held(Hold::ActionUnverified))
    }

    /// Verifies an action that an earlier process began. It may have taken effect, so it is not run again.
    pub(super) fn settle(&mut self) -> Result<()> {
        if self.verify()? == Some(false) && self.wait.held.is_none() {
            self.record(Event::Held(Hold::ActionInterrupted))?;
        }
        Ok(())
    }

    /// Whether the action took effect. `None` if we were interrupted.
    fn verify(&mut self) -> Result<Option<bool>> {
        let Some(action) = self.contract.action.clone() else { return Ok(None) };
        let ended = self.run_step(&action.verify, Some(self.contract.check_timeout), Event::Verified)?;
        Ok(ended.then_some(!self.wait.unsettled))
    }

    /// Returns whether it ran to its end. `stop` does not cut it short, and its result is kept even then.
    fn run_step(&mut self, line: &str, timeout: Option<Length>, event: fn(Ran) -> Event) -> Result<bool> {
        let Some(finished) = self.shell().run(line, timeout, || self.is_interrupted()) else { return Ok(false) };
        let ran = match finished.exit {
            Ok(code) => Ran { exit: Some(code), output: excerpt(&[finished.stderr, finished.stdout].join("\n")) },
            Err(why) => Ran { exit: None, output: why },
        };
        self.wait = self.slot.append(|_| Ok(Some(event(ran))))?;
        Ok(true)
    }
}
