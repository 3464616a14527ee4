//! `run`: the command runs whatever becomes of the recording, and standard output is its alone.

use std::{
    env,
    ffi::{OsStr, OsString},
    io::{self, IsTerminal},
    path::Path,
    process::{self, ExitStatus},
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use anyhow::Result;

use crate::{
    agents::RUN_SESSION,
    cli::{
        Answer,
        output::{complain, note},
    },
    error::problem,
    model::{Ending, Observed},
    observe::{self, Observer, watch},
    process::supervise,
    repo::Location,
    review::Workspace,
    text,
};

#[derive(clap::Args)]
pub struct Run {
    /// The agent's name on the card [default: the program's]
    #[arg(long)]
    name: Option<String>,
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Run {
    pub fn run(self) -> Result<Answer> {
        let outer = env::var(RUN_SESSION).ok().filter(|session| is_recording_here(session));
        let session = outer.clone().unwrap_or_else(|| observe::new_session(Observed::Run));
        let observer = outer.is_none().then(|| self.observer(&session)).transpose().unwrap_or_else(|error| {
            complain(&error.context("this run is not recorded"));
            None
        });
        let mut command = crate::process::program(&self.command[0]);
        command.args(&self.command[1..]).env(RUN_SESSION, &session);
        let stop = AtomicBool::new(false);
        let status = thread::scope(|scope| {
            let watcher = observer.as_ref().and_then(|observer| {
                thread::Builder::new().spawn_scoped(scope, || watch::follow(observer, false, &stop, drop)).ok()
            });
            let status = supervise::run(&mut command);
            stop.store(true, Ordering::Relaxed);
            // The last snapshot finds whatever a watcher that failed has missed.
            watcher.map(thread::ScopedJoinHandle::join);
            status
        });
        if let Some(Err(error)) = observer.map(|observer| self.close(observer, status.as_ref().ok())) {
            complain(&error.context("this run was not fully recorded"));
        }
        exit_like(status, &self.command[0])
    }

    fn observer(&self, session: &str) -> Result<Observer> {
        let program = || Path::new(&self.command[0]).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Observer::open(Location::here()?, session, &self.name.clone().unwrap_or_else(program), Observed::Run, "")
    }

    fn close(&self, observer: Observer, status: Option<&ExitStatus>) -> Result<()> {
        let (location, session) = (observer.location.clone(), observer.info.session.clone());
        let words: Vec<_> =
            self.command.iter().map(|word| text::shell_word(&word.to_string_lossy()).into_owned()).collect();
        let ran =
            status.map(|status| observer.ran(&words.join(" "), status.code().map_or(Ending::Cancelled, Ending::Exit)));
        observer.close()?;
        ran.transpose()?;
        if let Some(card) = Workspace::open(location)?.seal(&session)?.filter(|_| io::stderr().is_terminal()) {
            note(super::watch::summary(&card));
        }
        Ok(())
    }
}

/// Ends this process as a program ended, or as a shell does that cannot start it.
pub fn exit_like(status: io::Result<ExitStatus>, program: &OsStr) -> ! {
    let error = match status {
        Ok(status) => supervise::exit_like(status),
        Err(error) => error,
    };
    // The statuses that a shell gives.
    let code = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
    let program = program.display();
    complain(&anyhow::anyhow!(problem!("cannot run {program}: {error}"; "name a program on your PATH, after `--`")));
    process::exit(code)
}

/// Whether an outer `run` already records this work tree under that id.
fn is_recording_here(session: &str) -> bool {
    Location::here().is_ok_and(|here| {
        Observer::all(&here).any(|outer| outer.info.session == session && outer.location == here && outer.is_live())
    })
}
