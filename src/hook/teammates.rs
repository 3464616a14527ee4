//! Bringing teammates' flags to an agent that has just been started or prompted.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;

use crate::{
    process,
    repo::Repo,
    store::{home::Home, team},
    team::share::Sharing,
};

/// How long the start of a session waits for a remote on this machine. No hook waits for a network.
const PATIENCE: Duration = Duration::from_secs(1);

/// Has another process fetch the records that the team shares. A later hook tells the agent of any flag among them.
pub fn fetch(repo: &Repo, home: &Home, is_start: bool) -> Result<()> {
    let has_team = repo.location.root.join(team::DIR).exists();
    let Some(sharing) = has_team.then(|| Sharing::of(repo)).flatten() else { return Ok(()) };
    let waits = is_start && repo.is_on_this_machine(&sharing.remote);
    if !waits && sharing.was_just_asked() {
        return Ok(());
    }
    let mut command = process::in_background()?;
    let mut child = command.arg("brief").current_dir(&repo.location.root).env("FOREMAN_HOME", &home.dir).spawn()?;
    let began = Instant::now();
    while waits && began.elapsed() < PATIENCE && child.try_wait()?.is_none() {
        thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}
