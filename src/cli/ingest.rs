//! `ingest`: unlike a hook, it reports each bad event, and keeps the good ones.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    io::{self, Read},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{
    Answer,
    output::{Output, complain, note},
};
use crate::{
    agents::{Activity, Report},
    capture::{Recorder, ingest},
    error::problem,
    repo::{Location, Repo},
    review::Workspace,
    store::{gaps, home::Home},
    text,
};

/// Past this many, bad events are only counted.
const MAX_REPORTED: usize = 50;

pub fn run(out: &mut Output) -> Result<Answer> {
    let mut input = Vec::new();
    io::stdin().take(ingest::MAX_BYTES + 1).read_to_end(&mut input)?;
    ensure!(
        input.len() as u64 <= ingest::MAX_BYTES,
        problem!("the input is over {} MiB", ingest::MAX_BYTES >> 20; "send it in parts")
    );
    let (input, cwd, home) = (text::decode(&input), env::current_dir()?, Home::locate()?);
    let (mut recorded, mut bad, mut last) = (0, 0, None);
    let mut ended: BTreeMap<_, (Location, BTreeSet<String>)> = BTreeMap::new();
    for (number, (line, report)) in (1..).zip(ingest::read(&input, &cwd)) {
        match report.and_then(|report| record(&report, &home, &mut last).map(|location| (report, location))) {
            Ok((report, location)) => {
                recorded += 1;
                if matches!(report.activity, Activity::TurnEnd { .. }) {
                    ended
                        .entry(location.common_dir.clone())
                        .or_insert((location, BTreeSet::new()))
                        .1
                        .insert(report.session);
                }
            }
            Err(error) => {
                bad += 1;
                if bad <= MAX_REPORTED {
                    complain(&error.context(format!("event {number}, on line {line}")));
                }
            }
        }
    }
    ensure!(
        recorded + bad > 0,
        problem!("there is no event on standard input"; "send a JSON object, an array or JSON Lines")
    );
    for (location, sessions) in ended.into_values() {
        Workspace::seal_all(&location, &Vec::from_iter(sessions))?;
    }
    if out.json {
        out.data(&json!({"recorded": recorded, "rejected": bad}))?;
    }
    if bad > 0 {
        note(format!(
            "Recorded {}, and rejected {bad}. Send only the corrected ones again.",
            text::count(recorded, "event")
        ));
    }
    Ok(if bad == 0 { Answer::Yes } else { Answer::Broken })
}

/// The work tree of the last event, which the next is likely to share.
struct Last {
    cwd: PathBuf,
    location: Location,
    repo: Option<Repo>,
}

fn record(report: &Report, home: &Home, last: &mut Option<Last>) -> Result<Location> {
    let (location, repo) = match last.take().filter(|last| last.cwd == report.cwd) {
        Some(last) => (Some(last.location), last.repo),
        None => (Location::find(&report.cwd), None),
    };
    let location = location.with_context(
        || problem!("{} is not in a git work tree", report.cwd.display(); "give the repository as `cwd`"),
    )?;
    let recorder = Recorder::new(location.clone(), home, &report.session, &report.agent, report.at).with_repo(repo);
    if let Err(error) = recorder.record(report) {
        if report.has_valid_session() {
            gaps::mark(&location, home, &report.session, &report.agent, &format!("{error:#}"));
        }
        return Err(error);
    }
    *last = Some(Last { cwd: report.cwd.clone(), location: location.clone(), repo: recorder.into_repo() });
    Ok(location)
}
