//! A flow's journal, which is also how its processes talk: the runner, each node's MCP server, and the user's commands.
//!
//! Each holds the file's lock only to read or append. Whoever executes a run holds a second lock throughout, and a run
//! that is `running` without it has lost its process.

use std::{
    fs::{self, File},
    io::{Read, Seek, SeekFrom},
    path::PathBuf,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use super::{
    event::{Ending, Event, RunState, Step},
    state::Flow,
};
use crate::{
    error::problem,
    model::Entry,
    repo::Location,
    store::{
        self,
        log::{Log, Versioned, Writer},
    },
};

const MAX_NAME: usize = 100;
/// How often the journal and the agents are looked at while waiting.
pub const TICK: Duration = Duration::from_millis(20);
/// How often taking the run lock is tried, as a process that checks whether a run is live holds it for a moment.
const LOCK_TRIES: usize = 25;

pub struct Journal {
    pub flow: Flow,
    pub(super) location: Location,
    path: PathBuf,
    /// How many bytes and lines have been read, the digest of the last, and whether it lacked its newline.
    offset: u64,
    lines: usize,
    tip: String,
    torn: bool,
}

/// Held while a process executes, summarises or cleans up after a run.
pub struct RunLock(#[expect(dead_code, reason = "closing it is what unlocks")] File);

pub(super) fn dir(location: &Location) -> PathBuf {
    location.private_dir().join("flows")
}

/// Every flow of the repository, the latest to change first.
pub fn list(location: &Location) -> Result<Vec<Flow>> {
    let files = fs::read_dir(dir(location)).into_iter().flatten().flatten();
    let names = files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".jsonl")?.to_owned()));
    let journals = names.map(|name| Journal::at(location, &name)).collect::<Result<Vec<_>>>()?;
    let mut flows = journals.into_iter().filter(Journal::exists).map(|mut it| it.view()).collect::<Result<Vec<_>>>()?;
    flows.sort_by_key(|flow| std::cmp::Reverse(flow.updated));
    Ok(flows)
}

/// A flow to show.
pub fn load(location: &Location, name: &str) -> Result<Flow> {
    Journal::open(location, name)?.view()
}

impl Journal {
    /// The journal of a flow that exists.
    pub fn open(location: &Location, name: &str) -> Result<Self> {
        let journal = Self::at(location, name)?;
        ensure!(journal.exists(), problem!("there is no flow {name}"; "`git foreman flow status` lists them"));
        Ok(journal)
    }

    /// The journal of any name, whether or not the flow exists. Appending the first event creates it.
    pub fn at(location: &Location, name: &str) -> Result<Self> {
        // Some file systems do not tell letter cases apart.
        let name = name.to_ascii_lowercase();
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        ensure!(
            is_plain && name.len() <= MAX_NAME,
            problem!(
                "`{name}` cannot name a flow";
                "use up to {MAX_NAME} letters, digits and hyphens, such as fix-docs"
            )
        );
        let path = dir(location).join(format!("{name}.jsonl"));
        let (flow, location) = (Flow { name, ..Flow::default() }, location.clone());
        let mut journal = Self { flow, location, path, offset: 0, lines: 0, tip: String::new(), torn: false };
        journal.refresh()?;
        Ok(journal)
    }

    pub fn exists(&self) -> bool {
        self.lines > 0
    }

    /// Reads what other processes have appended.
    pub fn refresh(&mut self) -> Result<()> {
        if fs::metadata(&self.path).map_or(true, |file| file.len() == self.offset) {
            return Ok(());
        }
        let file = File::open(&self.path).with_context(|| format!("cannot read {}", self.path.display()))?;
        file.lock_shared()?;
        self.read_on(&file)
    }

    fn read_on(&mut self, mut file: &File) -> Result<()> {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(self.offset))?;
        if file.read_to_end(&mut bytes)? == 0 {
            return Ok(());
        }
        let log = Log::<Event>::parse(bytes.strip_prefix(b"\n").filter(|_| self.torn).unwrap_or(&bytes))?;
        // A half-written line is skipped: the step that it announced never began.
        for (position, entry) in log.entries {
            if entry.prev != *log.links.get(position.wrapping_sub(2)).unwrap_or(&self.tip) {
                self.flow.altered = Some(self.lines + position - 1);
            }
            self.flow.apply(entry.at, entry.event);
        }
        (self.offset, self.lines) = (self.offset + bytes.len() as u64, self.lines + log.links.len());
        self.tip = log.links.last().unwrap_or(&self.tip).clone();
        self.torn = !bytes.ends_with(b"\n");
        Ok(())
    }

    /// Decides on the latest state and appends the outcome, with no other process in between. It is synced on return.
    pub(super) fn update(&mut self, decide: impl FnOnce(&Flow) -> Result<Option<Event>>) -> Result<()> {
        self.prepare()?;
        let file = File::options().read(true).append(true).create(true).open(&self.path);
        let file = file.with_context(|| format!("cannot write to {}", self.path.display()))?;
        file.lock()?;
        self.read_on(&file)?;
        let Some(event) = decide(&self.flow)? else { return Ok(()) };
        let line = serde_json::to_vec(&Entry { prev: String::new(), at: Timestamp::now(), event: &event })?;
        serde_json::from_slice::<Entry<Event>>(&line)
            .ok()
            .context("a JSON value is nested more than 120 levels deep")?;
        let mut writer = Writer::new(file.try_clone()?, Timestamp::now())?;
        if writer.is_empty() {
            writer.append(Event::Start { version: Event::VERSION })?;
        }
        writer.append(event)?;
        writer.sync()?;
        self.read_on(&file)
    }

    pub(super) fn append(&mut self, event: Event) -> Result<()> {
        self.update(|_| Ok(Some(event)))
    }

    pub(super) fn step(&mut self, id: &str, step: Step) -> Result<()> {
        self.append(Event::Node { id: id.to_owned(), step })
    }

    fn prepare(&self) -> Result<()> {
        store::prepare(&self.location)?;
        Ok(fs::create_dir_all(dir(&self.location))?)
    }

    pub(super) fn lock_file(&self, extension: &str) -> Result<File> {
        self.prepare()?;
        File::create(self.path.with_extension(extension)).context("cannot lock the flow")
    }

    /// `None` while another process has the run.
    pub(super) fn try_lock_run(&mut self) -> Result<Option<RunLock>> {
        let file = self.lock_file("lock")?;
        for _ in 0..LOCK_TRIES {
            if file.try_lock().is_ok() {
                return self.refresh().map(|()| Some(RunLock(file)));
            }
            thread::sleep(TICK);
        }
        Ok(None)
    }

    pub(super) fn lock_run(&mut self) -> Result<RunLock> {
        let (lock, name) = (self.try_lock_run()?, &self.flow.name);
        lock.ok_or_else(|| {
            super::refusal(
                format!("flow {name} is running in another process"),
                format!("watch it with `git foreman flow status {name} --follow`, or end it with `flow stop {name}`"),
            )
        })
    }

    /// Whether a process has the run.
    pub fn is_live(&self) -> bool {
        File::open(self.path.with_extension("lock")).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    /// The flow as it stands. A run that has lost its process shows as interrupted, before that is journaled.
    pub fn view(&mut self) -> Result<Flow> {
        // A run can begin or end around the reading.
        let was_live = self.is_live();
        self.refresh()?;
        let mut flow = self.flow.clone();
        if flow.run().is_some_and(|run| run.state == RunState::Running) && !was_live && !self.is_live() {
            flow.apply(flow.updated, Event::Ended(Ending::of_crash()));
        }
        Ok(flow)
    }
}

impl Ending {
    pub(super) fn new(state: RunState, cause: Option<String>) -> Self {
        Self { state, cause, result: serde_json::Value::Null, left: None }
    }

    pub(super) fn of_crash() -> Self {
        Self::new(RunState::Interrupted, Some("its process ended unexpectedly".to_owned()))
    }
}
