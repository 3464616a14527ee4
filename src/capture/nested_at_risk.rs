//! What a risky command's targets hold inside submodules and other nested repositories.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::at_risk;
use crate::{
    judge::timeline::is_within,
    model::{AtRisk, TargetContents},
    repo::Repo,
    shell::{Effect, Git, Place, Script},
    text,
};

/// Measures again, in the repository that holds it, each target that lies in one.
pub(super) fn measure(repo: &Repo, script: &Script, at_risk: &mut AtRisk) -> Result<()> {
    let git_dir = place_of_git(script);
    let mut holders: BTreeMap<String, (Repo, Vec<String>)> = BTreeMap::new();
    for target in at_risk.keys() {
        // To a git that runs inside a nested repository, the whole tree is that repository's.
        let path = git_dir.filter(|dir| is_within(dir, target)).map_or_else(|| target.clone(), |dir| format!("{dir}/"));
        if let Some((holder, folder)) = innermost(repo, &path) {
            holders.entry(folder.to_owned()).or_insert((holder, Vec::new())).1.push(target.clone());
        }
    }
    for (folder, (holder, targets)) in holders {
        let Ok(scan) = holder.scan(true) else { continue };
        let inside = |target: &String| text::path_below(target, &folder).unwrap_or_default();
        let found = at_risk::measure(&holder, holder.reference("HEAD")?, &scan, targets.iter().map(inside).collect())?;
        let whole = |paths: &[String]| paths.iter().map(|path| text::path_in(&folder, path)).collect();
        for target in targets {
            let held = &found[&inside(&target)];
            let (edited, untracked, ignored) = (whole(&held.edited), whole(&held.untracked), whole(&held.ignored));
            at_risk.insert(target, TargetContents { edited, untracked, ignored, ..*held });
        }
    }
    Ok(())
}

/// The folder in which all of a line's git commands that change anything run.
fn place_of_git(script: &Script) -> Option<&str> {
    let acting =
        script.commands.iter().filter(|command| Git::of(command).is_some() && command.effect() != Effect::ReadOnly);
    let dirs = acting.map(|command| if let Place::Repo(dir) = &command.dir { dir.as_str() } else { "" });
    let dirs: BTreeSet<&str> = dirs.collect();
    dirs.first().copied().filter(|dir| dirs.len() == 1 && !dir.is_empty())
}

/// The innermost nested repository that holds a path, and its folder. One that is ignored is measured as ignored.
fn innermost<'a>(repo: &Repo, path: &'a str) -> Option<(Repo, &'a str)> {
    let (holder, folder, rest) =
        repo.holder_of(path).filter(|found| repo.is_folder_ignored(found.1).is_ok_and(|is| !is))?;
    Some(match innermost(&holder, rest) {
        Some((deeper, below)) => (deeper, &path[..folder.len() + 1 + below.len()]),
        None => (holder, folder),
    })
}
