//! Runs one command to its end, and ends all that it started.

use std::{
    io::{self, Read},
    path::Path,
    process::{Child, Command, Stdio},
    sync::{atomic::Ordering, mpsc},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};

use super::{Progress, Watcher, confine::MARKER};
use crate::{
    model::{Doubt, Ending},
    process, text,
};

/// Past this much output, its middle is dropped as it arrives.
const MAX_OUTPUT: usize = 8 << 20;
const POLL: Duration = Duration::from_millis(5);
/// How long output is waited for once everything has been killed.
const GRACE: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Ran {
    pub ending: Ending,
    pub output: String,
    pub cut: bool,
    /// Why we ended it, or never started it.
    pub doubt: Option<Doubt>,
}

impl Ran {
    pub fn never(doubt: Doubt) -> Self {
        Self { ending: Ending::Unknown, output: String::new(), cut: false, doubt: Some(doubt) }
    }
}

/// `scratch` is the folder of the proof. `echo` passes the output on to the watcher.
pub fn run(mut command: Command, scratch: &Path, deadline: Instant, watcher: &Watcher, echo: bool) -> Result<Ran> {
    let (mut reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let mut child = process::in_own_group(&mut command).spawn().context("cannot start a shell")?;
    drop(command);
    let heir = leave_cleaning_up(&child, scratch);
    let (sender, chunks) = mpsc::sync_channel(16);
    thread::spawn(move || {
        let mut chunk = [0; 1 << 16];
        while let Ok(read @ 1..) = reader.read(&mut chunk)
            && sender.send(chunk[..read].to_vec()).is_ok()
        {}
    });
    let (mut output, mut cut) = (Vec::new(), false);
    let mut keep = |chunk: Vec<u8>| {
        if echo {
            (watcher.report)(Progress::Output(&chunk));
        }
        output.extend(chunk);
        if output.len() > MAX_OUTPUT {
            output.drain(MAX_OUTPUT / 4..MAX_OUTPUT * 3 / 4);
            cut = true;
        }
    };
    let (ending, doubt) = loop {
        match chunks.recv_timeout(POLL) {
            Ok(chunk) => keep(chunk),
            Err(mpsc::RecvTimeoutError::Disconnected) => thread::sleep(POLL),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
        }
        match child.try_wait() {
            Ok(Some(status)) => break (status.code().map_or(Ending::Cancelled, Ending::Exit), None),
            Ok(None) if Instant::now() >= deadline => break (Ending::Cancelled, Some(Doubt::OutOfTime)),
            Ok(None) if !watcher.cancel.load(Ordering::Relaxed) => {}
            _ => break (Ending::Cancelled, Some(Doubt::Cancelled)),
        }
    };
    process::kill_tree(&mut child);
    process::kill_marked(&format!("{MARKER}={}", scratch.display()));
    if let Ok(mut heir) = heir {
        heir.kill().and_then(|()| heir.wait()).ok();
    }
    let until = Instant::now() + GRACE;
    while let Some(Ok(chunk)) = until.checked_duration_since(Instant::now()).map(|left| chunks.recv_timeout(left)) {
        keep(chunk);
    }
    Ok(Ran { ending, output: text::decode(&output).into_owned(), cut, doubt })
}

/// Starts a shell that ends the run and removes its folder if we are killed, which closes that shell's input.
fn leave_cleaning_up(run: &Child, scratch: &Path) -> io::Result<Child> {
    let mut shell = Command::new(gix::path::env::shell());
    shell.args(["-c", r#"read -r _; kill -s KILL -- "-$1"; rm -rf -- "$2""#, "sh", &run.id().to_string()]).arg(scratch);
    process::in_own_group(&mut shell).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}
