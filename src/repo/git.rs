//! Running the git program, for what gix cannot do or does differently.

use std::{
    ffi::OsStr,
    fs::File,
    io::Write,
    path::Path,
    process::{Command, Stdio},
    sync::mpsc::{self, RecvTimeoutError},
    time::Duration,
};

use anyhow::{Context, Result, ensure};

use crate::{error::problem, process::Process, text};

/// What git exports to hooks, and would otherwise point a child at the wrong repository or index.
pub const REPOSITORY_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

/// The oldest git that has all that we ask of it.
const OLDEST: (u32, u32) = (2, 38);

/// Fails if git is too old. A version that cannot be read is given the benefit of the doubt.
pub fn require_version() -> Result<()> {
    let said = Git::new(Path::new(".")).args(["version"]).text()?;
    let mut numbers = said.trim_start_matches("git version ").split('.').map_while(|part| part.parse::<u32>().ok());
    let (major, minor) = OLDEST;
    ensure!(
        numbers.next().zip(numbers.next()).is_none_or(|version| version >= OLDEST),
        problem!("this is {}, which is too old", text::clip(&said, 60); "install git {major}.{minor} or later")
    );
    Ok(())
}

pub struct Git {
    command: Command,
    input: Vec<u8>,
    limit: Option<Duration>,
}

impl Git {
    pub fn new(dir: &Path) -> Self {
        let mut command = Command::new("git");
        // A push sends the real commits, whatever replace refs show in their place.
        command.current_dir(dir).stdin(Stdio::piped()).env("GIT_NO_REPLACE_OBJECTS", "1");
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        Self { command, input: Vec::new(), limit: None }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// Lets neither git nor SSH ask for a password, and ends them after `limit`.
    pub fn unattended(self, limit: Duration) -> Self {
        let git = self.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never").env("GIT_ASKPASS", "false");
        Self { limit: Some(limit), ..git.env("SSH_ASKPASS", "false").env("SSH_ASKPASS_REQUIRE", "force") }
    }

    /// Lets git finish, and keep our `lock` until it has, even if we are killed along with our process group. A git
    /// that is cut short leaves lock files of its own.
    pub fn outliving_us(mut self, lock: File) -> Self {
        self.command.stdin(lock);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut self.command, 0);
        self
    }

    /// Its output. A failure carries what it printed as an error.
    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let mut child = self.command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().context("cannot run git")?;
        let stdin = child.stdin.take();
        let (running, ended) = mpsc::channel::<()>();
        let watch = self.limit.map(|limit| (limit, Process::of(child.id())));
        let output = std::thread::scope(|scope| {
            // A git that stops reading says why in its exit status.
            scope.spawn(move || stdin?.write_all(&self.input).ok());
            let watchdog = watch.map(|(limit, git)| {
                let is_late = move || ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
                scope.spawn(move || is_late().then(|| git.kill_with_descendants()))
            });
            let output = child.wait_with_output();
            drop(running);
            ensure!(
                watchdog.and_then(|watchdog| watchdog.join().ok()?).is_none(),
                "git took too long, and was stopped"
            );
            Ok(output?)
        })?;
        ensure!(output.status.success(), "git: {}", text::decode(&output.stderr).trim());
        Ok(output.stdout)
    }

    pub fn text(self) -> Result<String> {
        Ok(text::decode(&self.bytes()?).trim_end().to_owned())
    }
}
