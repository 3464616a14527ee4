//! One turn of an agent: a process that is given a prompt, and whose events are read until it exits.
//!
//! It shares our process group, so that whatever ends the run from the terminal ends it too. Its standard error is a
//! locked file. The lock lasts while any process that inherited the file lives, which a later process can test.

use std::{
    env,
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdout, Command, ExitStatus, Stdio},
    sync::{Arc, Mutex, MutexGuard},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};

use super::{
    driver::{self, Driver, Launch, StreamEvent, TurnSetup},
    journal,
};
use crate::{
    agents,
    install::is_on_path,
    process::{Process, kill_tree},
    repo::{Location, git::REPOSITORY_VARIABLES},
    secrets, store, text,
};

/// How long to wait, after an agent exits, for the processes that it started.
pub const LINGER: Duration = Duration::from_secs(3);

/// What a turn's stream has told so far.
#[derive(Clone)]
pub struct Stream {
    pub session: Option<String>,
    pub active: Instant,
    pub said: String,
    pub compacted: bool,
    failure: Option<String>,
}

pub struct Turn {
    pub process: Process,
    child: Child,
    stream: Arc<Mutex<Stream>>,
    reader: JoinHandle<()>,
    scratch: Scratch,
    /// The session's id if the agent never reports one.
    spare_session: String,
    exited: Option<(ExitStatus, Instant)>,
}

pub struct Exit {
    pub session: String,
    pub failure: Option<String>,
    /// Nothing of it is left running.
    pub confirmed: bool,
}

/// The folder of a turn's private files.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn of(location: &Location, key: &str) -> Self {
        Self(journal::dir(location).join("turns").join(text::short_digest([key])))
    }

    fn errors(&self) -> PathBuf {
        self.0.join("stderr")
    }

    /// Whether the agent, or something that it started, still lives.
    pub fn is_held(&self) -> bool {
        File::open(self.errors()).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    pub fn remove(&self) {
        fs::remove_dir_all(&self.0).ok();
    }
}

impl Turn {
    /// The agent does nothing until it is [told](Self::tell).
    pub fn spawn(launch: &Launch, scratch: Scratch) -> Result<Self> {
        fs::create_dir_all(&scratch.0)?;
        let (driver, spare_session) = (driver::of(launch.cli), uuid::Uuid::new_v4().to_string());
        let child = command(launch, &scratch, &spare_session).and_then(|mut command| Ok(command.spawn()?));
        let mut child =
            child.inspect_err(|_| scratch.remove()).with_context(|| format!("cannot start {}", launch.cli))?;
        let session = launch.resume.map(str::to_owned);
        let stream = Stream { session, active: Instant::now(), said: String::new(), compacted: false, failure: None };
        let stream = Arc::new(Mutex::new(stream));
        let (output, shared) = (child.stdout.take().expect("it was piped"), Arc::clone(&stream));
        let reader = thread::spawn(move || listen(driver, output, &shared));
        Ok(Self { process: Process::of(child.id()), child, stream, reader, scratch, spare_session, exited: None })
    }

    pub fn tell(&mut self, prompt: String) {
        if let Some(mut input) = self.child.stdin.take() {
            // An agent that stops reading says why in its exit status.
            thread::spawn(move || input.write_all(prompt.as_bytes()).ok());
        }
    }

    pub fn stream(&self) -> MutexGuard<'_, Stream> {
        self.stream.lock().expect("the reader does not panic")
    }

    pub fn kill(&mut self) {
        if self.exited.is_none() {
            kill_tree(&mut self.child);
        }
    }

    /// `None` while it goes on.
    pub fn poll(&mut self) -> Result<Option<Exit>> {
        if self.exited.is_none() {
            self.exited = self.child.try_wait()?.map(|status| (status, Instant::now()));
        }
        let Some((status, at)) = self.exited else { return Ok(None) };
        let confirmed = self.reader.is_finished() && !self.scratch.is_held();
        if !confirmed && at.elapsed() < LINGER {
            return Ok(None);
        }
        let Stream { session, failure, .. } = self.stream().clone();
        let failure = failure.or_else(|| (!status.success()).then(|| self.complaint(status)));
        Ok(Some(Exit {
            session: session.unwrap_or_else(|| self.spare_session.clone()),
            failure: failure.map(|cause| text::clip(&secrets::mask(&cause), 500)),
            confirmed,
        }))
    }

    fn complaint(&self, status: ExitStatus) -> String {
        let errors = fs::read(self.scratch.errors()).unwrap_or_default();
        let errors = text::decode(&errors);
        let mut lines = errors.lines().rev().filter(|line| !line.trim().is_empty());
        let telling = lines.clone().find(|line| line.to_lowercase().contains("error")).or_else(|| lines.next());
        format!("the agent ended with {status}{}", telling.map(|line| format!(": {line}")).unwrap_or_default())
    }

    pub fn clean_up(&self) {
        self.scratch.remove();
    }
}

/// Kills the agent, so that none outlives a runner that returns early with an error.
impl Drop for Turn {
    fn drop(&mut self) {
        self.kill();
    }
}

fn command(launch: &Launch, scratch: &Scratch, new_session: &str) -> Result<Command> {
    let ours = env::current_exe()?;
    let hooks = serde_json::from_str(&driver::agent(launch.cli).added_to("")?)?;
    let setup = TurnSetup { program: &ours.to_string_lossy(), scratch: &scratch.0, new_session, hooks };
    let errors = File::create(scratch.errors())?;
    // Where a lock is not inherited, it would only keep the agent from writing.
    if cfg!(unix) {
        errors.lock()?;
    }
    let mut command = Command::new(driver::program(launch.cli)?);
    command.args(driver::of(launch.cli).arguments(launch, &setup)?).current_dir(launch.dir).env("PWD", launch.dir);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors);
    // It is a session of its own, even if another agent asked for a summary.
    for name in agents::inherited().chain(REPOSITORY_VARIABLES) {
        command.env_remove(name);
    }
    command.env("AI_AGENT", "git-foreman-flow").env("FOREMAN_HOME", store::home::Home::locate()?.dir);
    if !is_on_path("git-foreman") {
        let path = env::var_os("PATH").unwrap_or_default();
        command.env("PATH", env::join_paths(env::split_paths(&path).chain(ours.parent().map(Path::to_owned)))?);
    }
    Ok(command)
}

fn listen(driver: &dyn Driver, output: ChildStdout, stream: &Mutex<Stream>) {
    let events = BufReader::new(output).split(b'\n').map_while(Result::ok);
    for shared in events.filter_map(|line| driver.parse_event(&serde_json::from_slice(&line).ok()?)) {
        let Ok(mut stream) = stream.lock() else { return };
        stream.active = Instant::now();
        match shared {
            StreamEvent::Session(id) if stream.session.is_none() && store::journal::is_valid_id(&id) => {
                stream.session = Some(id)
            }
            StreamEvent::Session(_) | StreamEvent::Activity => {}
            StreamEvent::Said(text) => stream.said = text,
            StreamEvent::Compacted => stream.compacted = true,
            StreamEvent::Failed(cause) => stream.failure = Some(cause),
        }
    }
}
