//! Whether recording and the gate really work in a work tree, and how to mend what does not.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;
use serde::Serialize;

use super::{
    agents::{Lost, Setup},
    filter, pre_push,
};
use crate::{
    agents::{AGENTS, Agent, Hooks, Installed, Obstacle, read_settings},
    repo::{Location, Repo, git},
    store::{self, config::Config, home::Home, journal},
    text,
};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    /// Not set up, and nothing says that it should be.
    Off,
    Warning,
    Broken,
}

#[derive(Serialize)]
pub struct Check {
    /// An agent as `init --agent` takes it, or another part.
    pub name: &'static str,
    #[serde(skip)]
    pub title: &'static str,
    pub status: Health,
    pub detail: String,
    pub fix: Option<String>,
}

struct Diagnosis(Health, String, Option<String>);

fn fine(detail: impl ToString) -> Diagnosis {
    Diagnosis(Health::Ok, detail.to_string(), None)
}

fn problem(health: Health, detail: impl ToString, fix: impl ToString) -> Diagnosis {
    Diagnosis(health, detail.to_string(), Some(fix.to_string()))
}

pub fn examine(location: &Location, home: &Home) -> Vec<Check> {
    let check = |name, title, Diagnosis(status, detail, fix)| Check { name, title, status, detail, fix };
    let mut checks = vec![check("program", "Program", program()), check("store", "Store", storage(location, home))];
    let needs = checks.iter().find(|check| check.status == Health::Broken).map(|check| check.name);
    let given_that = |diagnosis: Diagnosis| match needs {
        Some(part) if diagnosis.0 == Health::Ok => {
            Diagnosis(Health::Broken, format!("it is installed, but cannot work until the {part} is mended"), None)
        }
        _ => diagnosis,
    };
    let agents =
        AGENTS.iter().map(|agent| check(agent.name, agent.title, given_that(recording(agent, location, home))));
    checks.extend(agents);
    if AGENTS.iter().all(|agent| agent.setup(location, home).whole.is_empty()) {
        let none = problem(Health::Broken, "no agent is recorded", "git foreman init");
        checks.push(check("recording", "Recording", none));
    }
    checks.push(check("gate", "Gate", given_that(gate(location))));
    if let Ok(Err(error)) = Repo::open(location.clone()).map(|repo| store::team::Team::current(&repo)) {
        let causes: Vec<String> = error.chain().map(|part| cause(&part.to_string())).collect();
        checks.push(check("team", "Team", problem(Health::Broken, causes.join(": "), "correct it in a new commit")));
    }
    checks.push(check("filter", "Filter", given_that(git_filter(location))));
    checks
}

/// Hooks run whichever `git-foreman` is on the `PATH`.
fn program() -> Diagnosis {
    const FIX: &str = "put the folder of this git-foreman first on your PATH";
    if let Err(error) = git::require_version() {
        return problem(Health::Broken, cause(&error), crate::error::hint(&error).unwrap_or("install git"));
    }
    let ours = concat!("git-foreman ", env!("CARGO_PKG_VERSION"));
    let Ok(output) = Command::new("git-foreman").arg("--version").output() else {
        return problem(Health::Broken, "git-foreman is not on the PATH, so the hooks do nothing", FIX);
    };
    match text::decode(&output.stdout).trim() {
        _ if !output.status.success() => problem(Health::Broken, "the git-foreman on the PATH does not run", FIX),
        version if version == ours => fine(format!("{ours} is on the PATH")),
        other => problem(Health::Warning, format!("the hooks run {}, and this is {ours}", text::clip(other, 60)), FIX),
    }
}

fn storage(location: &Location, home: &Home) -> Diagnosis {
    let write = || -> Result<()> {
        store::prepare(location)?;
        for dir in [journal::dir(location), home.folder("")?] {
            std::io::Write::write_all(&mut tempfile::tempfile_in(dir)?, b"probe")?;
        }
        Ok(())
    };
    if let Err(error) = write() {
        let dirs = format!("{} and {}", location.private_dir().display(), home.dir.display());
        return problem(Health::Broken, format!("{error:#}"), format!("free some space, or make {dirs} writable"));
    }
    match Config::source(home).and_then(|source| Config::parse(&source)) {
        Ok(_) => fine("it can be written"),
        Err(error) => problem(Health::Broken, cause(&error), format!("correct {}", Config::path(home).display())),
    }
}

fn cause(error: &impl std::fmt::Display) -> String {
    format!("{error:#}").lines().next().unwrap_or_default().to_owned()
}

fn recording(agent: &Agent, location: &Location, home: &Home) -> Diagnosis {
    let setup = agent.setup(location, home);
    if let Some(Lost { file, unreadable, fix }) = setup.lost {
        let file = shown(&file, location);
        return match unreadable {
            Some(why) => {
                problem(Health::Broken, format!("{file}: {}", cause(&why)), format!("correct it, then: {fix}"))
            }
            None => problem(Health::Broken, format!("hooks have gone missing from {file}"), fix),
        };
    }
    let mut obstacles = Vec::new();
    for file in &setup.whole {
        match obstacle_to(agent, file, location) {
            None => return fine(format!("recorded through {}", shown(file, location))),
            Some(obstacle) => obstacles.push(obstacle),
        }
    }
    let init = format!("git foreman init --agent {}", agent.name);
    match obstacles.pop() {
        Some(_) if setup.for_others => {
            Diagnosis(Health::Off, "its hooks are here for those who use it".to_owned(), None)
        }
        Some(Obstacle { cause, fix, silent }) => {
            problem(if silent { Health::Broken } else { Health::Warning }, cause, fix)
        }
        None if agent.has_traces_in(location) || agent.is_on_this_machine() => {
            problem(Health::Warning, "it seems to be in use, and its hooks are not installed", init)
        }
        None => Diagnosis(Health::Off, "not in use".to_owned(), None),
    }
}

/// What keeps the agent from running the hooks in `file`.
fn obstacle_to(agent: &Agent, file: &Path, location: &Location) -> Option<Obstacle> {
    let user_folder = &agent.user_folder().filter(|_| matches!(agent.hooks, Hooks::Settings { .. }))?;
    let project_files = agent.local_hooks.into_iter().chain([agent.project_hooks]).map(|file| location.root.join(file));
    switched_off(project_files.chain([user_folder.join(agent.user_hooks)]))
        .or_else(|| (agent.obstacle)(&Installed { file, user_folder, location }))
}

/// Whether settings switch all hooks off. The first of `files` that has such a switch decides.
fn switched_off(mut files: impl Iterator<Item = PathBuf>) -> Option<Obstacle> {
    const SWITCHES: [(&str, bool); 2] = [("/disableAllHooks", true), ("/hooksConfig/enabled", false)];
    let (file, key, off) = files.find_map(|file| {
        let settings = read_settings(&file);
        let set = |&(key, off): &(&'static str, bool)| Some((key, settings.pointer(key)?.as_bool()? == off));
        SWITCHES.iter().find_map(set).map(|(key, off)| (file, key[1..].replace('/', "."), off))
    })?;
    off.then(|| Obstacle::silent("hooks are switched off", &format!("take `{key}` out of {}", file.display())))
}

/// Whether the agent's hooks are installed, and it would skip them without a word.
pub fn is_skipped(agent: &Agent, setup: &Setup, location: &Location) -> bool {
    let skips = |file: &PathBuf| obstacle_to(agent, file, location).is_some_and(|obstacle| obstacle.silent);
    !setup.whole.is_empty() && setup.whole.iter().all(skips)
}

fn gate(location: &Location) -> Diagnosis {
    const INIT: &str = "git foreman init";
    if !pre_push::is_wanted(location) {
        return problem(Health::Off, "pushes are not gated", INIT);
    }
    let Some(hook) = pre_push::file(location).ok().filter(|_| pre_push::is_in_place(location)) else {
        return problem(Health::Broken, "the pre-push gate has gone missing, or git looks for hooks elsewhere", INIT);
    };
    let name = shown(&hook, location);
    match hook.metadata() {
        Err(_) => problem(Health::Broken, format!("there is no {name} to run Lefthook"), "lefthook install"),
        Ok(_) if pre_push::is_dormant(&hook) => problem(
            Health::Broken,
            format!("git skips {name}, as it is not executable"),
            format!("chmod +x {}", text::shell_word(&name)),
        ),
        Ok(_) => fine(format!("pushes are gated by {name}")),
    }
}

/// The gate alone, which is cheap enough for `status`.
pub fn gate_health(location: &Location) -> Health {
    gate(location).0
}

fn git_filter(location: &Location) -> Diagnosis {
    const INIT: &str = "git foreman init --filter";
    if !filter::is_wanted(location) {
        return Diagnosis(Health::Off, "not in use".to_owned(), None);
    }
    if let Some(system) = filter::system_file_with_filter(location) {
        let detail = format!("it displaces a filter that {} names", system.display());
        return problem(Health::Broken, detail, "move that rule to your own attributes");
    }
    let file = match filter::attributes_file(location) {
        Ok(file) => file,
        Err(error) => return problem(Health::Broken, cause(&error), format!("correct it, then: {INIT}")),
    };
    let name = shown(&file, location);
    match filter::displaces_in(&file) {
        None => problem(Health::Broken, format!("its rule has gone missing from {name}"), INIT),
        Some(true) => problem(Health::Broken, format!("it displaces a filter that is named above it in {name}"), INIT),
        Some(false) => fine(format!("what git stages is recorded, through {name}")),
    }
}

fn shown(file: &Path, location: &Location) -> String {
    file.strip_prefix(&location.root).unwrap_or(file).display().to_string()
}
