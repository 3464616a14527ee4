//! `backfill`.

use std::{
    io::{self, IsTerminal, Write},
    sync::{
        atomic::{AtomicU64, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use anyhow::Result;

use crate::{
    backfill::{self, Fate},
    cli::{
        Answer,
        output::{Output, complain, note},
    },
    repo::Location,
    store::home::Home,
    text,
};

pub fn run(out: &mut Output) -> Result<Answer> {
    let (location, home) = (Location::here()?, Home::locate()?);
    let (sessions, damaged) = backfill::find(&location);
    for (file, cause) in damaged {
        let file = text::printable(&file.to_string_lossy()).into_owned();
        note(format!("Skipped {file}: {cause}."));
    }
    let total: u64 = sessions.iter().map(|session| session.bytes).sum();
    note(format!("Reading the transcripts of {} ({}).", text::count(sessions.len(), "session"), megabytes(total)));
    let read = AtomicU64::new(0);
    let results = with_progress(&read, total, || backfill::import(&location, &home, &sessions, &read))?;

    let imports: Vec<_> = results.into_iter().filter_map(|result| result.inspect_err(complain).ok()).collect();
    let answer = if imports.len() == sessions.len() { Answer::Yes } else { Answer::Broken };
    for import in imports.iter().filter(|import| import.unreadable_rows > 0) {
        note(format!(
            "Skipped {} of session {}.",
            text::count(import.unreadable_rows, "unreadable row"),
            import.session
        ));
    }
    for import in imports.iter().filter(|import| import.fate == Fate::Unknown) {
        let session = text::printable(&import.session);
        note(format!("Session {session} of {} is in a format that this version cannot read.", import.agent));
    }
    if out.json {
        return out.data(&imports).map(|_| answer);
    }
    if sessions.is_empty() {
        let agents: Vec<_> = backfill::readable().map(|(agent, _)| agent.title).collect();
        out.say(format!("No transcript belongs to this repository. Those of {} were searched.", agents.join(", ")));
        return Ok(answer);
    }
    let count = |fate| imports.iter().filter(|import| import.fate == fate).count();
    let rest = [
        (Fate::Updated, "updated"),
        (Fate::Unchanged, "already imported"),
        (Fate::Recorded, "already recorded by hooks or `run`"),
        (Fate::Empty, "with nothing to show"),
        (Fate::Unknown, "in an unknown format"),
    ];
    let rest = rest.iter().filter(|(fate, _)| count(*fate) > 0).map(|(fate, how)| format!("; {} {how}", count(*fate)));
    out.say(format!("Imported {}{}.", text::count(count(Fate::Imported), "session"), rest.collect::<String>()));
    if count(Fate::Imported) + count(Fate::Updated) > 0 {
        out.suggest("git foreman list", "judge them; none blocks a push unless you flag it");
    }
    Ok(answer)
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

/// Shows how far `work` has read: on one line of a terminal, and elsewhere as a line now and then.
fn with_progress<T>(read: &AtomicU64, total: u64, work: impl FnOnce() -> T) -> T {
    let terminal = io::stderr().is_terminal();
    let (interval, end) = if terminal { (Duration::from_millis(200), '\r') } else { (Duration::from_secs(5), '\n') };
    let (working, done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut shown = String::new();
            while done.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                shown = format!("Read {} of {}", megabytes(read.load(Ordering::Relaxed)), megabytes(total));
                write!(io::stderr(), "{shown}{end}").ok();
            }
            if terminal {
                write!(io::stderr(), "{}\r", " ".repeat(shown.len())).ok();
            }
        });
        let result = work();
        drop(working);
        result
    })
}
