//! Which commits are being judged, and the refs of a push.

use anyhow::{Context, Result, bail, ensure};

use crate::{
    error::problem,
    model::{Change, Oid},
    repo::{Repo, history::Commit},
    text,
};

#[derive(Clone)]
pub struct Range {
    /// Parents first.
    pub commits: Vec<Commit>,
    pub tip: Oid,
    /// The annotated tags through which the tip was named. Their messages ship with it.
    pub tags: Vec<Oid>,
    /// The commit whose exceptions and policy apply: the tip of what the range goes into.
    pub base: Option<Oid>,
    /// The names of the branch being shipped, here and at the remote. The first is the one to show.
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
    pub fn empty(tip: Oid) -> Self {
        Self { commits: Vec::new(), tip, tags: Vec::new(), base: None, branches: Vec::new(), spelled: String::new() }
    }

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
            repo.commit(name).ok().with_context(|| problem!("`{name}` is not a commit in this clone"; "{fetch}"))
        };
        let (base, tip) = (from.as_deref().map(commit).transpose()?, commit(&to)?);
        let commits = repo
            .commits(&[tip.to_string()].into_iter().chain(base.map(|base| format!("^{base}"))).collect::<Vec<_>>())?;
        if is_shallow && commits.iter().any(|commit| commit.parents.is_empty()) {
            bail!(problem!("this shallow clone does not hold all of {spec}"; "git fetch --unshallow"));
        }
        let named = repo.location.git().args(["rev-parse", "--verify", "--end-of-options", &to]).text()?.parse()?;
        Ok(Self {
            commits,
            tip,
            tags: repo.tags_from(named),
            base,
            branches: branches_named(repo, &to, tip)?,
            spelled: spec.to_owned(),
        })
    }

    /// The commits of a branch that the main line lacks. A remote's copy is taken if it is ahead, or the only one.
    pub fn of_branch(repo: &Repo, name: &str) -> Result<Self> {
        let at_remotes = repo.remotes().into_iter().filter(|_| name != "HEAD").map(|remote| format!("{remote}/{name}"));
        let copies =
            [name.to_owned()].into_iter().chain(at_remotes).filter_map(|it| Some((repo.commit(&it).ok()?, it)));
        let is_ahead = |new: Oid, old: Oid| new != old && repo.merge_base(&[new, old]) == Some(old);
        let tip = copies.reduce(|best, next| if is_ahead(next.0, best.0) { next } else { best });
        let (_, tip) = tip.with_context(|| problem!("there is no branch `{name}` in this clone"; "git fetch"))?;
        let base = repo.main_line()?.map(|line| format!("{}..", line.tip.short())).unwrap_or_default();
        Self::named(repo, &format!("{base}{tip}"))
    }

    pub fn is_on(&self, branches: &[String]) -> bool {
        branches.iter().any(|branch| self.branches.contains(branch))
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.commits.iter().flat_map(|commit| &commit.changes)
    }
}

/// Names the commits after `from`, up to `to`, as `--range` takes them.
pub fn spell(from: Option<Oid>, to: Oid) -> String {
    from.map_or_else(|| to.short(), |from| format!("{}..{}", from.short(), to.short()))
}

/// A branch's name, and those that its reflog says it had before.
pub fn names_of(repo: &Repo, branch: String) -> Vec<String> {
    let options =
        ["log", "--walk-reflogs", "--no-show-signature", "--format=%gs", &format!("refs/heads/{branch}"), "--"];
    let log = repo.location.git().args(options).text().unwrap_or_default();
    let former = log.lines().filter_map(|line| line.strip_prefix("Branch: renamed refs/heads/")?.split(' ').next());
    [branch].into_iter().chain(former.map(str::to_owned)).collect()
}

/// The branch that a revision names, or else the branches whose tip is its commit.
pub(super) fn branches_named(repo: &Repo, revision: &str, tip: Oid) -> Result<Vec<String>> {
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
