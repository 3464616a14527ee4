//! Installing an agent's hooks, taking them out, and telling whether they are still there.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use super::{
    Step,
    backup::{self, Backups, block},
    is_on_path, settings,
};
use crate::{
    agents::{AGENTS, Agent, Hooks, OURS, plugin},
    error::problem,
    repo::Location,
    store::home::Home,
    text,
};

pub enum Scope<'a> {
    Project(&'a Location),
    Global(&'a Home),
}

impl Scope<'_> {
    fn kept_in(&self) -> PathBuf {
        match self {
            Self::Project(location) => location.private_dir().join("installed"),
            Self::Global(home) => home.dir.join("installed"),
        }
    }

    pub(super) fn backups(&self) -> Result<Backups> {
        if let Self::Global(home) = self {
            home.folder("installed")?;
        }
        Ok(Backups(self.kept_in()))
    }

    /// Takes what is ours out of a file, unless it came with the project's commits: it is then the team's.
    pub(super) fn undo(
        &self,
        backups: &Backups,
        file: PathBuf,
        what: &str,
        remove: impl Fn(&str) -> Result<Option<String>>,
    ) -> Step {
        let is_ours = |content: String| remove(&content).is_ok_and(|rest| rest != Some(content));
        if let Self::Project(location) = self
            && !backups.has_edited(&file)
            && backup::read(&file).ok().flatten().is_some_and(is_ours)
            && let Some(path) = location.relative(&file)
            && location.git().args(["cat-file", "-e", &format!("HEAD:{path}")]).bytes().is_ok()
        {
            let what = format!(
                "Left {what} in {path}, which the project has committed. Removing that is a change for everyone."
            );
            return Step::ToDo { what };
        }
        let changed = backups.undo(&file, remove);
        Step::of(file, what, changed)
    }

    /// Exists from `init` until `uninstall`, so that `doctor` notices hooks that vanish in between.
    fn wanted_marker(&self, file: &Path) -> PathBuf {
        self.kept_in().join(format!("wanted-{}", text::short_digest([file.to_string_lossy()])))
    }
}

/// An agent's hooks, as seen from one work tree.
#[derive(Default)]
pub struct Setup {
    /// The files that hold all of them.
    pub whole: Vec<PathBuf>,
    /// They came with the project, and nothing shows that this person uses the agent.
    pub for_others: bool,
    pub lost: Option<Lost>,
}

/// Hooks that were installed, and no longer run.
pub struct Lost {
    pub file: PathBuf,
    /// Why the file cannot be read, if that is the cause.
    pub unreadable: Option<String>,
    /// The command that puts them back.
    pub fix: String,
}

/// The agents that the project shows signs of; or else those on this machine; or else Claude Code.
pub fn in_use(scope: &Scope) -> Vec<&'static Agent> {
    let those = |test: &dyn Fn(&Agent) -> bool| Vec::from_iter(AGENTS.iter().filter(|agent| test(agent)));
    let in_project = |agent: &Agent| matches!(scope, Scope::Project(location) if agent.has_traces_in(location));
    let choices = [those(&in_project), those(&Agent::is_on_this_machine)];
    choices.into_iter().find(|found| !found.is_empty()).unwrap_or_else(|| vec![&AGENTS[0]])
}

impl Agent {
    fn files(&self, scope: &Scope) -> Result<Vec<PathBuf>> {
        Ok(match scope {
            Scope::Project(location) => {
                [self.project_hooks].into_iter().chain(self.local_hooks).map(|file| location.root.join(file)).collect()
            }
            Scope::Global(_) => vec![self.user_folder().context("there is no home directory")?.join(self.user_hooks)],
        })
    }

    pub fn has_traces_in(&self, location: &Location) -> bool {
        self.traces.iter().any(|trace| location.root.join(trace).exists())
    }

    pub fn is_on_this_machine(&self) -> bool {
        self.user_folder().is_some_and(|folder| folder.is_dir())
            || self.programs.iter().any(|program| is_on_path(program))
    }

    pub fn setup(&self, location: &Location, home: &Home) -> Setup {
        let mut setup = Setup::default();
        for (scope, option) in [(Scope::Project(location), ""), (Scope::Global(home), " --global")] {
            for file in self.files(&scope).unwrap_or_default() {
                let content = backup::read(&file).map(Option::unwrap_or_default);
                let ours = content.as_ref().is_ok_and(|content| content.contains(OURS));
                let is_wanted = scope.wanted_marker(&file).exists();
                if !ours && !is_wanted {
                    continue;
                }
                let wrote_it = Backups(scope.kept_in()).has_edited(&file);
                setup.for_others |= !wrote_it && file.ends_with(self.project_hooks) && !self.is_on_this_machine();
                match content.and_then(|content| self.is_complete(&content)) {
                    Ok(true) if option.is_empty() => setup.whole.push(file),
                    // The user's hooks run even if the project's are lost.
                    Ok(true) => return Setup { whole: [setup.whole, vec![file]].concat(), ..Setup::default() },
                    damaged => {
                        let (unreadable, name) = (damaged.err().map(|error| format!("{error:#}")), self.name);
                        let fix = format!("git foreman init --agent {name}{option}");
                        setup.lost.get_or_insert(Lost { file, unreadable, fix });
                    }
                }
            }
        }
        setup
    }

    fn is_complete(&self, content: &str) -> Result<bool> {
        Ok(match self.hooks {
            Hooks::Plugin(_) => content.contains(OURS),
            Hooks::Settings { .. } => self.added_to(content)? == content,
        })
    }

    /// Settings, or a plugin, with our hooks in them.
    pub fn added_to(&self, content: &str) -> Result<String> {
        match self.hooks {
            Hooks::Settings { events, entry, versioned } => {
                settings::add_to(content, self.adapter.name, events, entry, versioned)
            }
            Hooks::Plugin(plugin) => {
                let free = content.trim().is_empty() || content.contains(OURS);
                ensure!(free, problem!("it is another plugin"; "rename it, and try again"));
                let plugin = plugin::bundled(plugin);
                Ok(if content.lines().eq(plugin.lines()) { content.to_owned() } else { plugin })
            }
        }
    }

    fn removed_from(&self, content: &str) -> Result<Option<String>> {
        match self.hooks {
            Hooks::Settings { .. } => settings::remove_from(content),
            Hooks::Plugin(_) => Ok((!content.contains(OURS)).then(|| content.to_owned())),
        }
    }

    pub fn install(&self, scope: &Scope) -> Result<Vec<Step>> {
        let backups = scope.backups()?;
        fs::create_dir_all(&backups.0)?;
        let edit = |file: PathBuf| {
            let changed = backups.edit(&file, |content| self.added_to(content.unwrap_or_default()));
            let changed = changed.and_then(|changed| Ok(fs::write(scope.wanted_marker(&file), "").map(|()| changed)?));
            Step::of(file, &format!("{}'s hooks", self.title), changed)
        };
        let mut steps: Vec<_> = self.files(scope)?.into_iter().map(edit).collect();
        if let (Scope::Project(location), Some(local)) = (scope, self.local_hooks)
            && location.git().args(["check-ignore", "-q", "--no-index", local]).bytes().is_err()
        {
            backups.edit(&exclude_file(location), |list| {
                Ok(format!("{}\n/{local}\n{}\n{}", block::START, block::END, list.unwrap_or_default()))
            })?;
        }
        let to_do = if matches!(scope, Scope::Project(_)) { self.project_to_do } else { self.user_to_do };
        let is_theirs = self.is_on_this_machine() || steps.iter().any(|step| matches!(step, Step::Changed { .. }));
        steps.extend(to_do.filter(|_| is_theirs).map(|what| Step::ToDo { what: what.to_owned() }));
        Ok(steps)
    }

    pub fn uninstall(&self, scope: &Scope) -> Result<Vec<Step>> {
        let (backups, what) = (scope.backups()?, format!("{}'s hooks", self.title));
        let undo = |file: PathBuf| {
            fs::remove_file(scope.wanted_marker(&file)).ok();
            scope.undo(&backups, file, &what, |content| self.removed_from(content))
        };
        let steps = self.files(scope)?.into_iter().rev().map(undo).collect();
        // A settings file that the agent has since added to must stay out of commits.
        if let (Scope::Project(location), Some(local)) = (scope, self.local_hooks)
            && !location.root.join(local).exists()
        {
            backups.undo(&exclude_file(location), |list| Ok(block::without(list).or_else(|| Some(list.to_owned()))))?;
        }
        Ok(steps)
    }
}

fn exclude_file(location: &Location) -> PathBuf {
    location.common_dir.join("info/exclude")
}
