//! Running a wait's commands in a shell, within a time and a bounded amount of output.

use std::{
    env,
    io::{self, Read},
    path::Path,
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use super::Length;
use crate::{process, repo::git::REPOSITORY_VARIABLES, secrets, text};

/// Of each stream. What follows is read and dropped.
pub const MAX_OUTPUT: usize = 8 << 20;
const POLL: Duration = Duration::from_millis(10);
/// How long output may go on arriving after the shell has ended. A program left in the background keeps the pipe open.
const LINGER: Duration = Duration::from_secs(1);

pub struct Shell<'a> {
    pub dir: &'a Path,
    /// An agent wrote the commands, so they are no person's even if a person resumes the wait.
    pub for_agent: bool,
}

pub struct Finished {
    /// The exit status, or why there is none.
    pub exit: Result<i32, String>,
    pub stdout: String,
    pub stderr: String,
    pub overflowed: bool,
}

/// One output stream, read as it comes.
struct Stream(mpsc::Receiver<Vec<u8>>);

impl Stream {
    fn read(mut pipe: impl Read + Send + 'static) -> Self {
        let (sender, chunks) = mpsc::channel();
        thread::spawn(move || {
            let (mut chunk, mut total) = ([0; 1 << 14], 0);
            while total <= MAX_OUTPUT
                && let Ok(read @ 1..) = pipe.read(&mut chunk)
            {
                total += read;
                sender.send(chunk[..read].to_vec()).ok();
            }
            io::copy(&mut pipe, &mut io::sink()).ok();
        });
        Self(chunks)
    }

    fn finish(self) -> Vec<u8> {
        let end = Instant::now() + LINGER;
        let next = || self.0.recv_timeout(end.saturating_duration_since(Instant::now())).ok();
        std::iter::from_fn(next).collect::<Vec<_>>().concat()
    }
}

impl Shell<'_> {
    /// `None` if `abandon` ended it. Without a `timeout` it shares our process group, and so our terminal.
    pub fn run(&self, line: &str, timeout: Option<Length>, mut abandon: impl FnMut() -> bool) -> Option<Finished> {
        let failed = |why| Finished { exit: Err(why), stdout: String::new(), stderr: String::new(), overflowed: false };
        let mut child = match self.command(line, timeout.is_some()).spawn() {
            Ok(child) => child,
            Err(error) => return Some(failed(format!("it could not start: {error}"))),
        };
        let streams = [child.stdout.take().map(Stream::read), child.stderr.take().map(Stream::read)];
        let began = Instant::now();
        let status = loop {
            // An interrupt from the terminal kills the command too, which must not read as its failure.
            let (status, abandoned) = (child.try_wait(), abandon());
            let late = timeout.filter(|timeout| began.elapsed() > timeout.duration());
            match status {
                Ok(Some(status)) if !abandoned => break status,
                Ok(None) if !abandoned && late.is_none() => thread::sleep(POLL),
                _ => {
                    process::kill_tree(&mut child);
                    let why = late.map_or("its end is unknown".to_owned(), |late| format!("it timed out after {late}"));
                    return (!abandoned).then(|| failed(why));
                }
            }
        };
        let [stdout, stderr] = streams.map(|stream| stream.map(Stream::finish).unwrap_or_default());
        Some(Finished {
            exit: status.code().ok_or_else(|| format!("it ended by {status}")),
            overflowed: stdout.len() > MAX_OUTPUT,
            stdout: text::decode(&stdout).into_owned(),
            stderr: text::decode(&stderr).into_owned(),
        })
    }

    fn command(&self, line: &str, own_group: bool) -> Command {
        let mut command = Command::new(gix::path::env::shell());
        command.args(["-c", line]).current_dir(self.dir);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        if self.for_agent && env::var_os("AI_AGENT").is_none_or(|name| name.is_empty()) {
            command.env("AI_AGENT", "git-foreman-await");
        }
        // Gemini CLI switches git's hooks off for its commands. Its own hook gates a push as the line starts, which
        // may be hours before a wait makes it.
        for (name, value) in env::vars_os() {
            if name.to_string_lossy().starts_with("GIT_CONFIG_KEY_") && value.eq_ignore_ascii_case("core.hooksPath") {
                command.env(name, "foreman.unusedHooksPath");
            }
        }
        if own_group {
            process::in_own_group(&mut command);
        }
        command
    }
}

/// Output as it is stored and shown.
pub fn excerpt(output: &str) -> String {
    const CHARS: usize = 1_000;
    // Far more is masked than is kept, so that no secret is cut in two before it is recognised.
    const MASKED: usize = 64 << 10;
    text::clip(&secrets::mask(&output[..output.floor_char_boundary(MASKED)]), CHARS)
}
