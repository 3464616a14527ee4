//! The skills that teach agents `await`, `flow` and `request-review`, put where the agents look for them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Step, agents::Scope};
use crate::{agents::Agent, text};

const REVIEW: &str = "foreman-review";
const SKILLS: [(&str, &str); 3] = [
    ("foreman-await", include_str!("../../templates/skills/foreman-await/SKILL.md")),
    ("foreman-flow", include_str!("../../templates/skills/foreman-flow/SKILL.md")),
    (REVIEW, include_str!("../../templates/skills/foreman-review/SKILL.md")),
];

/// Ends a skill that we wrote, with a digest of the text above. So any clone can tell whether it has been edited.
const MARK: &str = "\n<!-- Written by `git foreman init`, which keeps it up to date unless you edit it. ";

fn marked(skill: &str) -> String {
    format!("{skill}{MARK}{} -->\n", text::short_digest(skill.lines()))
}

fn is_unedited(content: &str) -> bool {
    let content = content.replace("\r\n", "\n");
    content.split_once(MARK).is_some_and(|(skill, _)| marked(skill) == content)
}

fn folder(agent: &Agent, scope: &Scope) -> Result<PathBuf> {
    let base = match scope {
        Scope::Project(location) => Some(location.root.join(agent.skills_in.unwrap_or(".agents"))),
        Scope::Global(_) if agent.skills_in.is_some() => agent.user_folder(),
        Scope::Global(_) => std::env::home_dir().map(|home| home.join(".agents")),
    };
    Ok(base.context("there is no home directory")?.join("skills"))
}

/// Each skill's file in each folder that these agents read, with its name and text.
fn files<'a>(
    agents: impl IntoIterator<Item = &'a Agent>,
    scope: &Scope,
) -> Result<Vec<(PathBuf, String, &'static str)>> {
    let mut folders = agents.into_iter().map(|agent| folder(agent, scope)).collect::<Result<Vec<_>>>()?;
    folders.sort();
    folders.dedup();
    let in_folder = |folder: &Path| {
        SKILLS.map(|(name, skill)| (folder.join(name).join("SKILL.md"), format!("the skill {name}"), skill))
    };
    Ok(folders.iter().flat_map(|folder| in_folder(folder)).collect())
}

/// Without `all`, it writes the skill for reviews, and of the others only those that are there.
pub fn install(agents: &[&Agent], scope: &Scope, all: bool) -> Result<Vec<Step>> {
    let backups = scope.backups()?;
    let write = |(file, what, skill): (PathBuf, String, &str)| {
        let (ours, mut theirs) = (marked(skill), false);
        let changed = backups.edit(&file, |content| {
            theirs = content.is_some_and(|content| !is_unedited(content));
            Ok(content.filter(|content| theirs || content.lines().eq(ours.lines())).unwrap_or(&ours).to_owned())
        });
        Step::of(file, &if theirs { format!("your own version of {what}") } else { what }, changed)
    };
    let is_wanted = |(file, what, _): &(PathBuf, String, &str)| all || what.ends_with(REVIEW) || file.exists();
    Ok(files(agents.iter().copied(), scope)?.into_iter().filter(is_wanted).map(write).collect())
}

/// Takes them out in the reverse order, as the first of them made the folders.
pub fn uninstall(agents: &[Agent], scope: &Scope) -> Result<Vec<Step>> {
    let backups = scope.backups()?;
    let remove = |(file, what, _): (PathBuf, String, _)| {
        scope.undo(&backups, file, &what, |content| Ok((!is_unedited(content)).then(|| content.to_owned())))
    };
    Ok(files(agents, scope)?.into_iter().rev().map(remove).collect())
}
