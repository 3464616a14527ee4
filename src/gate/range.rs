//! Which commits are being judged: a range that the user names, or what a push would send.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};

use crate::{
    judge::timeline::is_within,
    model::{Assessment, Change, FileKind, Oid},
    repo::{Repo, history::Commit},
    text,
};

/// Where a remote's main line is looked for.
const MAIN_LINES: [&str; 4] = ["HEAD", "main", "master", "trunk"];

pub struct Range {
    /// Parents first.
    pub commits: Vec<Commit>,
    pub tip: Oid,
    /// The commit whose exceptions and policy apply: the tip of what the range goes into.
    pub base: Option<Oid>,
    /// The names of the branch being shipped, here and at the remote.
    pub branches: Vec<String>,
    /// How to name it to `--range`.
    pub spelled: String,
}

/// One ref of a push, as git describes it to the pre-push hook.
pub struct Update {
    pub local_ref: String,
    pub local: Oid,
    pub remote_ref: String,
    pub remote: Option<Oid>,
}

impl Range {
    /// `A..B`, where either side defaults to `HEAD`, or a lone `B` with all its history.
    pub fn named(repo: &Repo, spec: &str) -> Result<Self> {
        let or_head = |side: &str| if side.is_empty() { "HEAD".to_owned() } else { side.to_owned() };
        let (from, to) = match spec.split_once("...").or_else(|| spec.split_once("..")) {
            Some((from, to)) => (Some(or_head(from)), or_head(to)),
            None => (None, or_head(spec)),
        };
        let is_shallow = repo.location.common_dir.join("shallow").exists();
        let commit = |name: &str| {
            let (remote, branch) =
                name.split_once('/').filter(|(remote, _)| *remote != "refs").unwrap_or(("origin", name));
            let tracking = if branch == name { String::new() } else { format!(":refs/remotes/{name}") };
            let deepen = if is_shallow { " --unshallow" } else { "" };
            let fetch = format!(
                "git fetch{deepen} {} {}",
                text::shell_word(remote),
                text::shell_word(&format!("{branch}{tracking}"))
            );
            let fetch = if name.contains(['~', '^']) { format!("git fetch{deepen}") } else { fetch };
            repo.commit(name).ok().with_context(|| format!("`{name}` is not a commit in this clone\nhint: {fetch}"))
        };
        let (base, tip) = (from.as_deref().map(commit).transpose()?, commit(&to)?);
        let commits = repo
            .commits(&[tip.to_string()].into_iter().chain(base.map(|base| format!("^{base}"))).collect::<Vec<_>>())?;
        if is_shallow && commits.iter().any(|commit| commit.parents.is_empty()) {
            bail!("this shallow clone does not hold all of {spec}\nhint: git fetch --unshallow");
        }
        Ok(Self { commits, tip, base, branches: branches_named(repo, &to, tip)?, spelled: spec.to_owned() })
    }

    /// What the remote lacks. Its main line is judged in full, even for commits that it has on another branch.
    pub fn pushed(repo: &Repo, remote: &str, update: &Update) -> Result<Option<Self>> {
        // Notes hold no code, and a tag may name something that is no commit.
        let tip = repo.commit(&update.local.to_string()).ok();
        let Some(tip) = tip.filter(|_| !update.remote_ref.starts_with("refs/notes/")) else { return Ok(None) };
        let known = update.remote.and_then(|id| repo.commit(&id.to_string()).ok());
        let listed = repo
            .location
            .git()
            .args(["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/remotes/"])
            .text()?;
        let tracking: Vec<(&str, &str)> = listed.lines().filter_map(|line| line.split_once(' ')).collect();
        let branch = update.remote_ref.strip_prefix("refs/heads/");
        let to_main_line = known.is_some() && branch.is_some_and(|branch| MAIN_LINES.contains(&branch));

        let mut selection = vec![tip.to_string()];
        selection.extend(known.map(|known| format!("^{known}")));
        let has_own = tracking.iter().any(|(_, name)| name.starts_with(&format!("{remote}/")));
        let is_main_line = |name: &str| name.split_once('/').is_some_and(|(_, branch)| MAIN_LINES.contains(&branch));
        // A fork that was just added has no tracking refs, but starts from its origin's main line.
        selection.extend(
            tracking
                .iter()
                .filter(|(_, name)| !has_own && !to_main_line && is_main_line(name))
                .map(|(id, _)| format!("^{id}")),
        );
        if has_own && !to_main_line {
            selection.extend(["--not".to_owned(), format!("--remotes={remote}")]);
        }
        let commits = repo.commits(&selection)?;
        let inside: HashSet<Oid> = commits.iter().map(|commit| commit.id).collect();
        let boundary = commits.iter().flat_map(|commit| &commit.parents).rfind(|parent| !inside.contains(parent));
        let main_line =
            MAIN_LINES.iter().find_map(|line| tracking.iter().find(|(_, name)| *name == format!("{remote}/{line}")));
        let base = known.filter(|_| to_main_line).or_else(|| main_line?.0.parse().ok()).or(boundary.copied()).or(known);
        let from = known.or(boundary.copied()).map(|from| format!("{}..", from.short())).unwrap_or_default();
        let mut branches = branches_named(repo, &update.local_ref, tip)?;
        branches.extend(branch.map(str::to_owned));
        Ok(Some(Self { commits, tip, base, branches, spelled: format!("{from}{}", tip.short()) }))
    }

    pub fn is_on(&self, branches: &[String]) -> bool {
        branches.iter().any(|branch| self.branches.contains(branch))
    }

    /// Whether a commit made after a session's head changes one of its files whose contents are unknown.
    pub fn may_hold_unseen(&self, repo: &Repo, assessment: &Assessment) -> bool {
        let unseen = assessment.files.iter().filter(|file| !file.is_traceable());
        let unseen: HashSet<&String> = unseen.map(|file| &file.path).collect();
        let reaches = |change: &Change| {
            unseen.contains(&change.path)
                || (moves_submodule(change) && unseen.iter().any(|path| is_within(path, &change.path)))
        };
        let changes_one = |commit: &&Commit| commit.changes.iter().any(reaches);
        let precedes = |commit: &Commit, head: Oid| {
            let ids = [commit.id, head].map(|id| id.to_string());
            !commit.parents.contains(&head)
                && repo.location.git().args(["merge-base", "--is-ancestor"]).args(ids).text().is_ok()
        };
        let mut changing = self.commits.iter().rev().filter(changes_one);
        !unseen.is_empty() && changing.any(|commit| assessment.head.is_none_or(|head| !precedes(commit, head)))
    }
}

/// Whether a change brings another commit of a submodule, and so whatever was done in there.
pub(super) fn moves_submodule(change: &Change) -> bool {
    change.after.is_some_and(|version| version.kind == FileKind::Submodule)
}

/// A branch's name, and those that its reflog says it had before.
pub fn names_of(repo: &Repo, branch: String) -> Vec<String> {
    let options =
        ["log", "--walk-reflogs", "--no-show-signature", "--format=%gs", &format!("refs/heads/{branch}"), "--"];
    let log = repo.location.git().args(options).text().unwrap_or_default();
    let former = log.lines().filter_map(|line| line.strip_prefix("Branch: renamed refs/heads/")?.split(' ').next());
    [branch].into_iter().chain(former.map(str::to_owned)).collect()
}

/// The branch that a revision names, or failing that those that hold its commit at their tip.
fn branches_named(repo: &Repo, revision: &str, tip: Oid) -> Result<Vec<String>> {
    let short = |full: &str| {
        let remote = || full.strip_prefix("refs/remotes/")?.split_once('/').map(|(_, branch)| branch);
        full.strip_prefix("refs/heads/").or_else(remote).filter(|branch| *branch != "HEAD").map(str::to_owned)
    };
    let git = || repo.location.git();
    let stem = revision.split(['~', '^']).next().unwrap_or(revision);
    let full = git()
        .args(["rev-parse", "-q", "--verify", "--symbolic-full-name", "--end-of-options", stem])
        .text()
        .unwrap_or_default();
    if let Some(branch) = short(&full) {
        return Ok(names_of(repo, branch));
    }
    let refs = git()
        .args(["for-each-ref", "--format=%(refname)", &format!("--points-at={tip}"), "refs/heads/", "refs/remotes/"])
        .text()?;
    Ok(refs.lines().filter_map(short).collect())
}

impl Update {
    /// The lines that git gives the pre-push hook. Deletions send no commits and are left out.
    pub fn from_hook(input: &str) -> Result<Vec<Self>> {
        let mut updates = Vec::new();
        for line in input.lines().filter(|line| !line.trim().is_empty()) {
            // The local side is as the user wrote it, and may hold spaces.
            let fields: Vec<&str> = line.trim().rsplitn(4, ' ').collect();
            ensure!(fields.len() == 4, "`{line}` is not a line from git's pre-push hook");
            let id = |hex: &str| hex.parse().map(|id: Oid| Some(id).filter(|id| !id.0.is_null()));
            if let Some(local) = id(fields[2])? {
                updates.push(Self {
                    local_ref: fields[3].to_owned(),
                    local,
                    remote_ref: fields[1].to_owned(),
                    remote: id(fields[0])?,
                });
            }
        }
        Ok(updates)
    }
}
