//! Where waits are kept, and who may run one.
//!
//! Waits belong in the repository's private folder. If an agent's sandbox makes that read-only, a wait continues on a
//! copy of its journal in a spool: a folder in the temporary directory. Journals only grow, so the copy that extends
//! the others is the true one. The next process that can write to the repository copies it back.

use std::{
    collections::BTreeSet,
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use jiff::{SignedDuration, Timestamp};

use super::{Contract, Reason, Wait, entry::Event};
use crate::{
    cache,
    error::problem,
    repo::{Location, Repo},
    store::{
        self,
        log::{Log, Writer},
        spool::{Spool, is_writable},
    },
    text,
};

const MAX_NAME: usize = 64;
/// How late an agent may be with a wake that it schedules itself.
const GRACE: SignedDuration = SignedDuration::from_mins(2);
/// How often taking the lease is tried, as a process that looks whether a wait is running holds it for a moment.
const LOCK_TRIES: usize = 10;

/// The waits of one repository.
pub struct WaitStore {
    pub location: Location,
    private: PathBuf,
    spool: Spool,
}

/// The place of the waits that have one name.
pub struct Slot<'a> {
    pub store: &'a WaitStore,
    pub name: String,
}

/// The sole right to run a wait: locked files, which hold it until they are dropped or the process ends.
pub(super) type Lease = Vec<File>;

fn names_in(dir: &Path) -> impl Iterator<Item = String> {
    let files = fs::read_dir(dir).into_iter().flatten().flatten();
    files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".jsonl")?.to_owned()))
}

impl WaitStore {
    pub fn of(location: Location) -> Self {
        Self { private: location.private_dir().join("await"), spool: Spool::of(&location), location }
    }

    pub fn slot(&self, name: &str) -> Result<Slot<'_>> {
        let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        ensure!(
            plain && name.len() <= MAX_NAME && name.starts_with(|c: char| c.is_ascii_alphanumeric()),
            problem!(
                "`{}` cannot name a wait", text::clip(name, 80);
                "use up to {MAX_NAME} letters, digits, dots, dashes and underscores"
            )
        );
        Ok(Slot { store: self, name: name.to_owned() })
    }

    pub(super) fn spooled(&self) -> impl Iterator<Item = Slot<'_>> {
        self.spool.folders().flat_map(|spool| names_in(spool)).filter_map(|name| self.slot(&name).ok())
    }

    /// The latest wait of each name: unfinished ones first, then the most recent.
    pub fn all(&self) -> Result<Vec<Wait>> {
        let names: BTreeSet<String> = names_in(&self.private).chain(self.spooled().map(|slot| slot.name)).collect();
        let slots = names.iter().filter_map(|name| self.slot(name).ok());
        let mut waits: Vec<Wait> = slots
            .filter_map(|slot| Some(slot.read().transpose()?.map(|wait| slot.observe(wait))))
            .collect::<Result<_>>()?;
        waits.sort_by_key(|wait| (wait.done.is_some(), std::cmp::Reverse(wait.updated)));
        Ok(waits)
    }

    /// The wait of that name, or else the only unfinished one.
    pub fn find(&self, name: Option<&str>) -> Result<Slot<'_>> {
        if let Some(name) = name {
            return self.slot(name).and_then(|slot| slot.wait().map(|_| slot));
        }
        let waits = self.all()?;
        let open: Vec<&str> = waits.iter().filter(|wait| wait.done.is_none()).map(|wait| wait.name.as_str()).collect();
        match open[..] {
            [only] => self.slot(only),
            [] => bail!(problem!("no wait is unfinished here"; "`git foreman await status` lists the finished ones")),
            _ => bail!(problem!("several waits are unfinished: {}", text::some_of(&open); "name one")),
        }
    }

    /// Whether this process can write to the repository's private folder.
    pub(super) fn is_writable(&self) -> bool {
        store::prepare(&self.location).is_ok()
            && store::create_private_dir(&self.private).is_ok()
            && is_writable(&self.private)
    }

    /// The repository, with a store for snapshots that this process can write to.
    pub(super) fn repo(&self, location: Location) -> Result<Repo> {
        if self.is_writable() {
            return Repo::open(location);
        }
        store::create_private_dir(&self.spool.writable()?.join("objects"))?;
        Repo::with_store(location, self.spool.writable()?)
    }
}

impl Slot<'_> {
    fn file_in(&self, dir: &Path, extension: &str) -> PathBuf {
        dir.join(format!("{}.{extension}", self.name))
    }

    fn private(&self) -> PathBuf {
        self.file_in(&self.store.private, "jsonl")
    }

    fn journal(&self) -> PathBuf {
        let extends = |copy: &PathBuf| {
            fs::read(copy).is_ok_and(|copy| copy.starts_with(&fs::read(self.private()).unwrap_or_default()))
        };
        let mut copies = self.store.spool.folders().map(|spool| self.file_in(spool, "jsonl"));
        copies.find(extends).unwrap_or_else(|| self.private())
    }

    /// Changes whenever a line is added, and costs next to nothing.
    pub(super) fn size(&self) -> u64 {
        let dirs = [&self.store.private].into_iter().chain(&self.store.spool.places);
        dirs.filter_map(|dir| self.file_in(dir, "jsonl").metadata().ok()).map(|found| found.len()).sum()
    }

    pub fn read(&self) -> Result<Option<Wait>> {
        Ok(Log::read(&self.journal())?.and_then(|log| Wait::read(&self.name, &log)))
    }

    pub fn wait(&self) -> Result<Wait> {
        let unknown = || problem!("no wait is named `{}`", self.name; "`git foreman await status` lists them");
        self.read()?.with_context(unknown)
    }

    /// Adds a line, unless `decide` gives none for the wait as it stands under the journal's lock. Returns once the
    /// line would survive a power cut.
    pub(super) fn append(&self, decide: impl FnOnce(Option<&Wait>) -> Result<Option<Event>>) -> Result<Wait> {
        let mut path = self.journal();
        if path == self.private() && !self.store.is_writable() {
            let copy = self.file_in(self.store.spool.writable()?, "jsonl");
            cache::replace(&copy, &fs::read(&path).unwrap_or_default())?;
            path = copy;
        }
        let file = File::options().read(true).append(true).create(true).open(&path);
        let file = file.with_context(|| format!("cannot write to {}", path.display()))?;
        file.lock()?;
        let mut writer = Writer::new(file, Timestamp::now())?;
        if let Some(event) = decide(Wait::read(&self.name, &writer.journal()?).as_ref())? {
            writer.append(event)?;
            writer.sync()?;
        }
        Wait::read(&self.name, &writer.journal()?).context("the wait's journal is gone")
    }

    /// Adds a line to a wait that is not done. Another process may have stopped it.
    pub(super) fn append_unless_done(&self, event: Event) -> Result<Wait> {
        self.append(|wait| Ok(wait.is_some_and(|wait| wait.done.is_none()).then_some(event)))
    }

    /// A process that is running the wait ends at once, or when its action has.
    pub fn stop(&self) -> Result<Wait> {
        self.append_unless_done(Event::Done(Reason::Stopped))
    }

    /// Whether the spool has lines that the repository lacks.
    pub(super) fn is_ahead(&self) -> bool {
        let length = |path: PathBuf| path.metadata().map_or(0, |found| found.len());
        let spooled = self.store.spool.folders().map(|spool| length(self.file_in(spool, "jsonl"))).max();
        spooled > Some(length(self.private())) && self.journal() != self.private()
    }

    /// Runs `deliver` on the wait as it stands, and then brings the repository's copy of its journal up to date.
    pub(super) fn mirror(&self, deliver: impl FnOnce(&Wait) -> Result<()>) -> Result<()> {
        let (path, length) = (self.journal(), self.size());
        let bytes = fs::read(&path)?;
        Wait::read(&self.name, &Log::parse(&bytes)?).as_ref().map_or(Ok(()), deliver)?;
        if path != self.private() && self.size() == length {
            cache::replace(&self.private(), &bytes)?;
        }
        Ok(())
    }

    fn lock_files(&self) -> impl Iterator<Item = PathBuf> {
        [&self.store.private].into_iter().chain(self.store.spool.folders()).map(|dir| self.file_in(dir, "lock"))
    }

    /// Adds whether the wait is stalled, which its journal cannot tell.
    pub fn observe(&self, wait: Wait) -> Wait {
        let is_held = |path| File::open(path).is_ok_and(|file| file.try_lock_shared().is_err());
        let scheduled = wait.last.as_ref().filter(|wake| wake.stepped && !wait.unsettled).and_then(|wake| wake.next);
        let is_due = scheduled.is_none_or(|due| Timestamp::now().duration_since(due) > GRACE);
        let needs_process = wait.is_waiting() && !wait.contract().probe.is_manual() && is_due;
        Wait { stalled: needs_process && !self.lock_files().any(is_held), ..wait }
    }

    /// Fails if another process is running the wait.
    pub(super) fn lease(&self) -> Result<Lease> {
        if !self.store.is_writable() {
            self.store.spool.writable()?;
        }
        let mut locks = Vec::new();
        for path in self.lock_files() {
            // A file that is read-only to us can still be locked.
            let Ok(file) = File::create(&path).or_else(|_| File::open(&path)) else { continue };
            let mut locked = file.try_lock();
            for _ in 1..LOCK_TRIES {
                if matches!(locked, Err(TryLockError::WouldBlock)) {
                    thread::sleep(Duration::from_millis(20));
                    locked = file.try_lock();
                }
            }
            match locked {
                Err(TryLockError::WouldBlock) => bail!(problem!(
                    "another process holds the lock of wait `{}`, and is running it", self.name;
                    "leave it to that one, or end it: git foreman await stop {}", self.name
                )),
                locked => locked.with_context(|| format!("cannot lock {}", path.display()))?,
            }
            locks.push(file);
        }
        Ok(locks)
    }

    /// Keeps a contract that holds secrets while it is needed: in the spool, and never in the repository.
    pub(super) fn keep_secret(&self, contract: &Contract) -> Result<()> {
        Ok(cache::replace(&self.file_in(self.store.spool.writable()?, "secret"), &serde_json::to_vec(contract)?)?)
    }

    pub(super) fn forget_secret(&self) {
        self.store.spool.folders().for_each(|spool| drop(fs::remove_file(self.file_in(spool, "secret"))));
    }

    /// The contract as it was given.
    pub(super) fn unmasked(&self, wait: &Wait) -> Result<Contract> {
        let kept = self.store.spool.folders().filter_map(|spool| fs::read(self.file_in(spool, "secret")).ok());
        let kept = kept.filter_map(|bytes| serde_json::from_slice::<Contract>(&bytes).ok());
        let fits = |given: &Contract| given.digest() == wait.start.given && given.masked() == *wait.contract();
        [wait.contract().clone()].into_iter().chain(kept).find(fits).with_context(|| {
            problem!(
                "the contract of wait `{}` held a secret, which its journal does not keep", self.name;
                "repeat the command that began it"
            )
        })
    }
}
