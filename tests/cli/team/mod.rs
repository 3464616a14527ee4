//! Teams. Each person, and each run of CI, has a home and a clone of their own.

mod audit;
mod branch;
mod ci;
mod formats;
mod members;
mod share;
mod sync;
mod tampering;
mod unrecorded;

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::{Ran, Repo};

const ROSTER: &str = ".foreman-team/allowed_signers";
const POLICY: &str = ".foreman-team/policy.json";
/// What `team join` wrote before records travelled with a push.
const POLICY_BEFORE_SHARING: &str =
    "{\n  \"require_second_reviewer\": false,\n  \"disable_rules\": [],\n  \"ignore\": []\n}\n";

/// A project whose main branch has a roster of one, and whose records travel in packs.
pub fn founded() -> Repo {
    founded_with(Some(POLICY_BEFORE_SHARING))
}

/// `None` leaves the policy that a new team gets.
fn founded_with(policy: Option<&str>) -> Repo {
    let repo = Repo::new();
    repo.foreman("team join").exits(0);
    policy.iter().for_each(|policy| repo.write(POLICY, policy));
    repo.commit("Start a team");
    repo.sh("git push -q");
    repo
}

/// Someone else's clone, with the hooks installed.
fn clone_for(origin: &Repo, name: &str) -> Repo {
    let repo = bare_clone(origin, name, "");
    repo.foreman("init --agent claude").exits(0);
    repo
}

fn bare_clone(origin: &Repo, name: &str, options: &str) -> Repo {
    static CLONES: AtomicUsize = AtomicUsize::new(0);
    let dir = origin.beside(&format!("clone-{}", CLONES.fetch_add(1, Ordering::Relaxed)));
    let user = origin.as_user(name);
    user.sh(&format!("git clone -q {options} 'file://{}' '{}'", origin.beside("remote.git").display(), dir.display()));
    user.at(dir)
}

/// A second member, added the proper way. Both clones end on the main branch.
pub fn admit(founder: &Repo, name: &str) -> Repo {
    let member = clone_for(founder, name);
    member.sh("git switch -qc join && git foreman team join && git commit -qam Join && git push -q origin join");
    merge_team_change(founder, "join");
    member.sh("git switch -q main && git pull -q");
    member
}

fn merge_team_change(member: &Repo, branch: &str) {
    member.sh(&format!("git fetch -q && git switch -q main && git merge -q --ff-only origin/{branch}"));
    member.sh("git foreman approve --range origin/main..HEAD && git foreman team sync --commit && git push -q");
}

fn set_policy(member: &Repo, policy: &str) {
    member.write(POLICY, policy);
    member.commit("Set the policy");
    member.sh("git foreman approve --range origin/main..HEAD && git foreman team sync --commit && git push -q");
}

/// The branch `pr`, with the committed work of a high session, `s1`.
pub fn risky_branch(repo: &Repo) {
    repo.sh("git switch -qc pr");
    repo.agent("s1").does_risky_work();
    repo.commit("Work");
}

/// Syncs, and pushes to `pr` past the local gate.
pub fn propose(repo: &Repo) {
    repo.sh("git foreman team sync --commit && git push -qf --no-verify origin HEAD:pr");
}

/// A fresh clone with a fresh home, on the detached head of `pr`.
fn runner(origin: &Repo) -> Repo {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let runner = bare_clone(origin, &format!("ci{}", RUNS.fetch_add(1, Ordering::Relaxed)), "");
    runner.sh("git switch -q --detach origin/pr && git update-ref -d refs/remotes/origin/pr");
    runner
}

fn ci(origin: &Repo) -> Ran {
    runner(origin).foreman("gate --range origin/main..HEAD")
}

/// The one pack that holds some text.
fn pack_with(repo: &Repo, text: &str) -> String {
    let found = repo.sh(&format!("grep -l '{text}' .foreman-team/packs/*"));
    assert_eq!(found.lines().count(), 1, "{found}");
    found
}
