//! Work that only a branch, a stash or another work tree holds.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{
    capture::{ParsedCommand, origin::stash_changes},
    judge::{
        checks,
        destructive::{self, content::Lines, names},
        timeline,
    },
    model::{Change, Dropped, Holder, LostFile, Oid},
    repo::{Location, Repo, resolved},
    shell::{Command, Effect, Host},
    words::listed,
};

/// How many files of one piece of work are compared.
const MAX_FILES: usize = 100;
/// How many of the main line's latest commits are searched for a squashed branch.
const MAX_SEARCHED: &str = "-500";

#[derive(Serialize, Deserialize)]
pub struct Held {
    branches: BTreeMap<String, Oid>,
    /// The remote-tracking reference of each branch that has one. Deleting a branch also deletes that setting.
    counterparts: BTreeMap<String, String>,
    stashes: Vec<Oid>,
    /// The uncommitted changes in each other work tree that the line says it removes.
    work_trees: Vec<(PathBuf, Vec<Change>)>,
}

impl Held {
    pub fn now(repo: &Repo, parsed: &ParsedCommand) -> Result<Self> {
        let ParsedCommand { script, command, .. } = parsed;
        let local = script.commands.iter().filter(|inner| inner.host == Host::Local);
        let erased = local.flat_map(|inner| destructive::erased(script, inner));
        let folders = erased.filter_map(|place| timeline::absolute(&place, command)).map(PathBuf::from);
        let branches = repo.branch_tips()?;
        Ok(Self {
            counterparts: branches.keys().filter_map(|name| Some((name.clone(), repo.counterpart(name)?))).collect(),
            branches,
            stashes: repo.stashes(),
            work_trees: folders.filter_map(|folder| uncommitted(repo, resolved(&folder))).collect(),
        })
    }

    /// What is no longer held, and is nowhere else either. `work_tree` is the tree of the latest snapshot.
    /// Also corrects the list of lost `ignored` files, which `git stash --all` can hold.
    pub fn dropped(self, repo: &Repo, work_tree: Oid, ignored: &mut Vec<LostFile>) -> Result<Vec<Dropped>> {
        let (branches, stashes) = (repo.branch_tips()?, repo.stashes());
        for &stash in stashes.iter().filter(|stash| !self.stashes.contains(stash)) {
            let untracked = repo.commit(&format!("{stash}^3")).ok();
            ignored.retain(|file| !matches!(repo.version_in(untracked, &file.path), Ok(Some(_))));
        }
        let mut dropped = Vec::new();
        for (name, tip) in self.branches {
            let now = branches.get(&name).copied();
            if now == Some(tip) || now.and_then(|now| repo.first_parent(now)) == Some(tip) {
                continue;
            }
            // If the command also pruned the commits, there is nothing left to compare.
            let Ok(Some(base)) = repo.base_of_unreachable(tip) else { continue };
            let changes = repo.changes_between(base, Some(tip))?;
            let counterpart = self.counterparts.get(&name).filter(|_| now.is_none());
            let upstream_gone = counterpart.is_some_and(|name| matches!(repo.reference(name), Ok(None)));
            dropped.push((Dropped { holder: Holder::Branch { name, tip, upstream_gone }, changes }, now));
        }
        for stash in self.stashes.into_iter().filter(|stash| !stashes.contains(stash)) {
            let (changes, hidden) = split_ignored(repo, stash_changes(repo, stash));
            let is_gone = |change: &Change| repo.location.absolute(&change.path).is_ok_and(|file| !file.exists());
            let lost = hidden.into_iter().filter(|change| is_gone(change) && !names::is_output(&change.path));
            ignored.extend(lost.take(MAX_FILES).map(|change| LostFile {
                path: change.path,
                before: None,
                after: None,
            }));
            dropped.push((Dropped { holder: Holder::Stash(stash), changes }, None));
        }
        for (folder, changes) in self.work_trees.into_iter().filter(|(folder, _)| !folder.exists()) {
            let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
            dropped.push((Dropped { holder: Holder::WorkTree(name), changes }, None));
        }

        let mut lost = Vec::new();
        for (mut work, successor) in dropped {
            work.changes.retain(|change| change.after.is_some() && !names::is_output(&change.path));
            work.changes.truncate(MAX_FILES);
            if !survives(repo, &work.changes, work_tree, successor)? {
                let mut versions = work.changes.iter().flat_map(|change| [change.before, change.after]);
                versions.try_for_each(|version| repo.objects.keep(version))?;
                lost.push(work);
            }
        }
        Ok(lost)
    }
}

/// Whether a command could change references or remove a work tree. Checks and plain writers of files do neither.
pub fn is_at_risk(ParsedCommand { script, command, .. }: &ParsedCommand) -> bool {
    let checks = checks::read(script, &checks::Run { exit: None, output: "", cut: false }, &[]);
    let may_reach = |(index, inner): (usize, &Command)| match inner.effect() {
        Effect::ReadOnly | Effect::Serves => false,
        Effect::Unknown => !checks.iter().any(|check| check.command == index),
        _ => listed("git gh", &inner.program) || !destructive::erased(script, inner).is_empty(),
    };
    command.tool || !script.understood || script.commands.iter().enumerate().any(may_reach)
}

/// A stash's changes, and apart from them those to ignored files, whose contents must not be kept. If it also changes
/// the rules for ignoring, any of its new files may be such a one.
fn split_ignored(repo: &Repo, changes: Vec<Change>) -> (Vec<Change>, Vec<Change>) {
    let changes_rules = changes.iter().any(|change| change.path.ends_with(".gitignore"));
    changes.into_iter().partition(|change| {
        change.before.is_some() || (!changes_rules && repo.is_ignored(&change.path).is_ok_and(|ignored| !ignored))
    })
}

/// The uncommitted changes in `folder`, if it is another work tree of the repository.
fn uncommitted(repo: &Repo, folder: PathBuf) -> Option<(PathBuf, Vec<Change>)> {
    let location = folder.join(".git").is_file().then(|| Location::find(&folder))??;
    let is_linked = location.common_dir == repo.location.common_dir && location.root != repo.location.root;
    let other = is_linked.then(|| Repo::open(location))?.ok()?;
    let committed = other.objects.tree_of(other.reference("HEAD").ok()?).ok()?;
    Some((folder, other.objects.diff(committed, other.scan(false).ok()?.tree).ok()?))
}

/// Whether most of the lines that `changes` add are in the work tree, in the commit that took their branch's place, or
/// on a main line. That is so after a rebase, an amend, a squash or `git stash pop`.
fn survives(repo: &Repo, changes: &[Change], work_tree: Oid, successor: Option<Oid>) -> Result<bool> {
    let main_line = repo.main_line()?.map(|main| main.tip);
    let local = repo.main_lines(None).flatten().map(|main| main.tip);
    let commits = successor.into_iter().chain(main_line).chain(local);
    let mut found = Lines::default();
    for tree in commits.filter_map(|commit| repo.objects.tree_of(Some(commit)).ok()).chain([work_tree]) {
        for change in changes {
            found.extend(Lines::of(&repo.objects, repo.objects.version_at(tree, &change.path)?));
        }
    }
    Ok(Lines::added(&repo.objects, changes).are_mostly_in(&found)
        || main_line.is_some_and(|tip| was_squashed(repo, changes, tip)))
}

/// Whether the main line once had most of these very files, though it has changed them since.
fn was_squashed(repo: &Repo, changes: &[Change], main_line: Oid) -> bool {
    let options = ["log", "--first-parent", "-m", "--raw", "--no-abbrev", "--no-renames", "--format=", MAX_SEARCHED];
    let log = repo.location.git().args(options).args([&main_line.to_string(), "--"]).text().unwrap_or_default();
    let versions = changes.iter().filter_map(|change| change.after);
    2 * versions.filter(|version| log.contains(&version.id.to_string())).count() > changes.len()
}
