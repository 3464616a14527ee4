//! `ingest`: unlike a hook, it reports each bad event, and keeps the good ones.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    io::{self, Read},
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
    repo::Location,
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
    let (mut recorded, mut bad) = (0, 0);
    let mut ended: BTreeMap<_, (Location, BTreeSet<String>)> = BTreeMap::new();
    for (number, (line, report)) in (1..).zip(ingest::read(&input, &cwd)) {
        match report.and_then(|report| record(&report, &home).map(|location| (report, location))) {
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
        Workspace::open(location)?.seal_all(&sessions)?;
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

fn record(report: &Report, home: &Home) -> Result<Location> {
    let recorder = Recorder::of(report, home).with_context(
        || problem!("{} is not in a git work tree", report.cwd.display(); "give the repository as `cwd`"),
    )?;
    if let Err(error) = recorder.record(report) {
        if report.has_valid_session() {
            gaps::mark(&recorder.location, home, &report.session, &report.agent, &format!("{error:#}"));
        }
        return Err(error);
    }
    Ok(recorder.location)
}
