//! `scan`: gathering a diff and the standards of its base. It needs no set-up, and writes only to a temporary folder.

use anyhow::{Result, ensure};
use serde::Serialize;

use super::variable;
use crate::{
    error::problem,
    gate::{level_under, messages, range::Range},
    judge::scan::{Stage, scan},
    model::{Change, Finding, Level, Oid, Rule},
    repo::{Location, Repo},
    review::assess::allowlist_at,
    store::{config::Config, home::Home, team::Team},
    text,
};

/// What to do about a scan that refuses.
pub const WAY_OUT: &str =
    "A scan knows no approvals: change these, raise the level, or use `git foreman team join` to review and approve.";

#[derive(Serialize)]
pub struct Scan {
    /// The level from which a finding refuses.
    pub level: Level,
    pub commits: usize,
    pub files: usize,
    pub findings: Vec<Finding>,
    /// The findings that a review on GitHub has accepted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub approved: Vec<Finding>,
}

impl Scan {
    /// The work tree and the commits that `base` lacks. Returns the base that was used, too.
    pub fn work_tree(location: Location, base: Option<String>, level: Option<Level>) -> Result<(Self, String)> {
        let scratch = tempfile::tempdir()?;
        std::fs::create_dir(scratch.path().join("objects"))?;
        let mut repo = Repo::with_store(location, scratch.path())?;
        repo.allow_fetching();
        let head = repo.reference("HEAD")?;
        let base = base.map_or_else(|| default_base(&repo), Ok)?;
        let range = head.map(|_| Range::named(&repo, &format!("{base}..HEAD"))).transpose()?;
        let scan = repo.scan(false)?;
        let staged = repo.objects.diff(repo.objects.tree_of(head)?, scan.staged)?;
        Ok((Self::new(&repo, range.as_ref(), &staged, scan.tree, level)?, base))
    }

    /// The commits alone, whatever is checked out.
    pub fn range(repo: &Repo, range: &Range, level: Option<Level>) -> Result<Self> {
        Self::new(repo, Some(range), &[], repo.objects.tree_of(Some(range.tip))?, level)
    }

    fn new(repo: &Repo, range: Option<&Range>, staged: &[Change], tree: Oid, level: Option<Level>) -> Result<Self> {
        let (objects, base) = (&repo.objects, range.and_then(|range| range.base));
        let team = Team::at(repo, base)?;
        let rules = team.rules(&Config::load(&Home::locate()?)?.rules);
        let fork = range.map(|range| merge_base(repo, range)).transpose()?.flatten();
        let net = objects.diff(objects.tree_of(fork)?, tree)?;
        objects.fetch_versions(net.iter().chain(staged));
        let commits = range.map_or(&[][..], |range| &range.commits);
        let stages: Vec<Stage> = commits
            .iter()
            .map(|commit| Stage { name: format!("commit {}", commit.id.short()), changes: &commit.changes })
            .chain([Stage { name: "the index".to_owned(), changes: staged }])
            .collect();
        let allow = allowlist_at(objects, base)?;
        let searched = range.filter(|_| rules.is_on(Rule::SecretInCode));
        let in_messages = searched.into_iter().flat_map(|range| messages::secrets(repo, range, &allow));
        let in_messages = in_messages
            .map(|(id, found)| Finding { detail: format!("commit {}: {}", id.short(), found.detail), ..found });
        let findings = in_messages.chain(scan(&net, &stages, objects, &rules, &allow)?).collect();
        Ok(Self {
            level: level_under(&team, level),
            commits: commits.len(),
            files: net.len(),
            findings,
            approved: Vec::new(),
        })
    }

    pub fn refusing(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity >= self.level)
    }

    pub fn passes(&self) -> bool {
        self.refusing().next().is_none()
    }
}

/// `None` if the range shares no history with its base.
fn merge_base(repo: &Repo, range: &Range) -> Result<Option<Oid>> {
    let Some(base) = range.base else { return Ok(None) };
    let found = repo.merge_base(&[base, range.tip]);
    let has_root = range.commits.iter().any(|commit| commit.parents.is_empty());
    ensure!(
        found.is_some() || has_root,
        problem!("this clone lacks where {} began", range.spelled; "git fetch --unshallow")
    );
    Ok(found)
}

/// What the current branch will go into: the target that CI names, the main line, or another branch that it tracks.
/// In a repository that has no history elsewhere it is `HEAD`.
pub fn default_base(repo: &Repo) -> Result<String> {
    if let Some(target) = ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"].into_iter().find_map(variable) {
        return Ok(format!("origin/{target}"));
    }
    if let Some(line) = repo.main_line()? {
        let names = [format!("origin/{}", line.branch), line.branch];
        let name = names.into_iter().find(|name| repo.commit(name).is_ok_and(|id| id == line.tip));
        return Ok(name.unwrap_or_else(|| line.tip.short()));
    }
    // A branch's own copy at the remote already has the commits that are to be judged.
    let tracks_another = repo.location.branch().is_some_and(|branch| {
        repo.setting(&format!("branch.{branch}.merge")).is_some_and(|merge| merge != format!("refs/heads/{branch}"))
    });
    if tracks_another && repo.commit("@{upstream}").is_ok() {
        return Ok("@{upstream}".to_owned());
    }
    let tracking = ["for-each-ref", "--count=1", "--format=%(refname:lstrip=2)", "refs/remotes/"];
    let tracking = repo.location.git().args(tracking).text()?;
    let is_shallow = repo.location.common_dir.join("shallow").exists();
    let remote = tracking.split_once('/').map_or("origin", |(remote, _)| remote);
    let (name, refspec) = (text::shell_word(remote), format!("+refs/heads/*:refs/remotes/{remote}/*"));
    let (refspec, deepen) = (text::shell_word(&refspec), if is_shallow { " --unshallow" } else { "" });
    ensure!(
        tracking.is_empty() && !is_shallow,
        problem!(
            "this clone has no main branch to compare with";
            "git fetch{deepen} {name} {refspec} && git remote set-head {name} --auto"
        )
    );
    Ok("HEAD".to_owned())
}
