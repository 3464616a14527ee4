//! Runs a wait from wherever its journal stands. Every step is journaled before it is printed or acted on.

mod action;
mod wake;

use std::{
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use super::{
    Contract, Slot, Wait, Wake, deliver,
    entry::{Event, Start},
    process::Shell,
    store::Lease,
    vet::Vet,
};
use crate::{
    agents,
    error::problem,
    model::Oid,
    paths,
    repo::{Location, Repo, slashed},
    store::{home::Home, log::Versioned, repositories},
};

/// How soon a sleeping wait notices that it was stopped or interrupted.
const POLL: Duration = Duration::from_millis(100);

/// The progress that a runner reports.
pub enum Update<'a> {
    Began(&'a Wait),
    Resumed(&'a Wait),
    /// The action was called reversible, and would lose this.
    Irreversible(&'a str),
    Woke {
        wait: &'a Wait,
        wake: &'a Wake,
        changed: bool,
        pause: Option<&'a Pause>,
    },
    Acting {
        line: &'a str,
        again: bool,
    },
}

/// The time until the next wake.
pub struct Pause {
    pub delay: Duration,
    pub reason: String,
}

/// How one process is to run a wait.
pub struct Options<'a> {
    pub home: &'a Home,
    pub session: Option<String>,
    /// One wake, and no sleep.
    pub step: bool,
    /// The agent's reading, for a manual wait.
    pub value: Option<String>,
    /// A file to hash, in place of the contract's.
    pub attach: Option<PathBuf>,
    pub interrupt: &'a AtomicBool,
    pub tell: &'a dyn Fn(Update),
}

pub struct RunOutcome {
    pub wait: Wait,
    pub pause: Option<Pause>,
    pub interrupted: bool,
}

struct Runner<'a> {
    slot: &'a Slot<'a>,
    options: Options<'a>,
    /// With its secrets.
    contract: Contract,
    location: Location,
    dir: PathBuf,
    wait: Wait,
    pause: Option<Pause>,
    _lease: Lease,
}

/// Begins a wait in `dir`, or goes on with the unfinished one that has this name and contract.
pub fn begin(slot: &Slot, contract: Contract, dir: &Path, options: Options) -> Result<RunOutcome> {
    let (lease, location) = (slot.lease()?, &slot.store.location);
    let (masked, name) = (contract.masked(), &slot.name);
    let unfinished = slot.read()?.filter(|wait| wait.done.is_none());
    ensure!(
        unfinished.as_ref().is_none_or(|wait| wait.start.given == contract.digest() && wait.start.dir == slashed(dir)),
        problem!(
            "wait `{name}` is unfinished, with different flags or in another directory, and a contract is never edited";
            "`git foreman await resume {name}` goes on with it, and `git foreman await stop {name}` ends it"
        )
    );
    let by_agent = agents::marker_in_environment().is_some();
    Vet { location, dir, home: options.home }.admit(&contract, by_agent)?;
    // An earlier wait of this name gets its outcome onto its cards before the journal moves on to the new one.
    slot.read()?.map(|_| deliver::publish(slot, options.home)).transpose()?;
    if masked != contract {
        slot.keep_secret(&contract)?;
    }
    if unfinished.is_some() {
        return go_on(slot, lease, options);
    }
    let repo = slot.store.repo(location.clone())?;
    let (site, tree) = (repo.site()?, repo.scan(false)?.tree);
    let start = Start {
        version: Event::VERSION,
        id: uuid::Uuid::new_v4().simple().to_string(),
        given: contract.digest(),
        dir: slashed(dir),
        session: options.session.clone(),
        by_agent,
        committed: code_between(&repo, repo.objects.tree_of(site.head)?, tree).is_empty(),
        site,
        tree,
        deadline: contract.deadline.map(|deadline| deadline.from(Timestamp::now())).transpose()?,
        contract: masked,
    };
    let wait = slot.append(|_| Ok(Some(Event::Start(start.into()))))?;
    repositories::remember(options.home, location);
    (options.tell)(Update::Began(&wait));
    Runner::new(slot, lease, wait, options)?.run()
}

/// Goes on with a wait. Of one that is done, it only gives the outcome.
pub fn resume(slot: &Slot, options: Options) -> Result<RunOutcome> {
    go_on(slot, slot.lease()?, options)
}

fn go_on(slot: &Slot, lease: Lease, options: Options) -> Result<RunOutcome> {
    let mut wait = slot.wait()?;
    if wait.done.is_some() {
        deliver::publish(slot, options.home)?;
        return Ok(RunOutcome { wait, pause: None, interrupted: false });
    }
    ensure!(
        !wait.altered,
        problem!(
            "the journal of wait `{}` was altered, so what it has done is unknown", wait.name;
            "git foreman await stop {}", wait.name
        )
    );
    if let Some(session) = options.session.clone().filter(|session| !wait.sessions.contains(session)) {
        wait = slot.append_unless_done(Event::Joined { session })?;
    }
    (options.tell)(Update::Resumed(&wait));
    Runner::new(slot, lease, wait, options)?.run()
}

/// Some of the files that differ between two trees and can alter a check's result.
fn code_between(repo: &Repo, old: Oid, new: Oid) -> Vec<String> {
    const NAMED: usize = 3;
    let Ok(changes) = repo.objects.diff(old, new) else { return vec!["the work tree".to_owned()] };
    let paths = changes.into_iter().map(|change| change.path);
    paths.filter(|path| paths::affects_checks(path)).take(NAMED).collect()
}

impl<'a> Runner<'a> {
    fn new(slot: &'a Slot, lease: Lease, wait: Wait, options: Options<'a>) -> Result<Self> {
        let dir = PathBuf::from(&wait.start.dir);
        let location = Location::find(&dir).filter(|_| dir.is_dir()).with_context(
            || problem!("{} is gone, where the wait ran", dir.display(); "git foreman await stop {}", wait.name),
        )?;
        Ok(Self { contract: slot.unmasked(&wait)?, slot, options, location, dir, wait, pause: None, _lease: lease })
    }

    fn run(mut self) -> Result<RunOutcome> {
        self.vet().admit(&self.contract, self.wait.start.by_agent)?;
        deliver::publish(self.slot, self.options.home)?;
        self.advance()?;
        deliver::publish(self.slot, self.options.home)?;
        let interrupted = self.wait.done.is_none() && self.is_interrupted();
        Ok(RunOutcome {
            pause: self.pause.filter(|_| self.wait.is_waiting() && !interrupted),
            wait: self.wait,
            interrupted,
        })
    }

    fn advance(&mut self) -> Result<()> {
        if self.wait.unsettled {
            self.settle()?;
        }
        let manual = self.contract.probe.is_manual();
        let mut woken = false;
        while self.wait.done.is_none() && !self.wait.unsettled && !self.is_interrupted() {
            let unfed = manual && self.options.value.is_none();
            let checked = self.wait.last.as_ref().map_or(Timestamp::MIN, |wake| wake.time);
            if let Some(reason) = self.wait.ending(if unfed { Timestamp::now() } else { checked }) {
                return self.record(Event::Done(reason));
            }
            if woken && (self.options.step || manual || self.wait.held.is_some()) {
                break;
            }
            if woken && !self.sleep()? {
                continue;
            }
            woken = true;
            // Only the agent can check a manual trigger again, so that one stands as it was reported.
            if (unfed || self.wake()?) && self.wait.due {
                self.act()?;
            }
        }
        Ok(())
    }

    /// Returns whether the next wake is due, rather than the wait stopped or interrupted.
    fn sleep(&mut self) -> Result<bool> {
        let due = self.wait.last.as_ref().and_then(|wake| wake.next).unwrap_or(Timestamp::MIN);
        let mut is_over = self.watcher();
        // The wall clock goes on while a laptop is suspended.
        while let Ok(left) = Duration::try_from(due.duration_since(Timestamp::now())) {
            if is_over() {
                break;
            }
            thread::sleep(left.min(POLL));
        }
        self.wait = self.slot.wait()?;
        Ok(self.wait.done.is_none() && !self.is_interrupted())
    }

    /// Tells whether this process was interrupted, or the wait stopped by another.
    fn watcher(&self) -> impl FnMut() -> bool + use<'a> {
        let (slot, interrupt, mut size) = (self.slot, self.options.interrupt, 0);
        move || {
            let now = slot.size();
            let grew = std::mem::replace(&mut size, now) != now;
            interrupt.load(Ordering::Relaxed) || (grew && slot.wait().is_ok_and(|wait| wait.done.is_some()))
        }
    }

    fn is_interrupted(&self) -> bool {
        self.options.interrupt.load(Ordering::Relaxed)
    }

    fn record(&mut self, event: Event) -> Result<()> {
        self.wait = self.slot.append_unless_done(event)?;
        Ok(())
    }

    fn shell(&self) -> Shell<'_> {
        Shell { dir: &self.dir, for_agent: self.wait.start.by_agent }
    }

    fn vet(&self) -> Vet<'_> {
        Vet { location: &self.location, dir: &self.dir, home: self.options.home }
    }
}
