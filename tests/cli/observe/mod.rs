//! Recording without hooks.

mod backfill;
mod collisions;
mod filter;
#[cfg(target_os = "linux")]
mod incremental;
#[cfg(unix)]
mod run;
#[cfg(unix)]
mod watch;

use crate::support::{Card, Repo};

fn cards(repo: &Repo) -> Vec<Card> {
    repo.foreman("list --all --json").exits(0).json().as_array().unwrap().iter().cloned().map(Card).collect()
}

/// The only card that was recorded in this way.
#[track_caller]
fn card(repo: &Repo, observed: &str) -> Card {
    let mut cards = cards(repo);
    cards.retain(|card| card.0["observed"] == observed);
    assert_eq!(cards.len(), 1, "{}", repo.foreman("list --all --json").out);
    cards.remove(0)
}

/// Branches whose work can be brought in: `ahead` of main, and `beside` it.
fn with_branches(repo: Repo) -> Repo {
    repo.sh("git checkout -qb beside && seq 100 > beside.py && git add -A && git commit -qm Beside \
         && git checkout -q main && echo more >> README.md && git commit -qam More \
         && git checkout -qb ahead && seq 5 > src/big.py && git commit -qam Ahead && git checkout -q main");
    repo
}

/// Each way in which git brings content in, in a repository `with_branches`.
const ARRIVALS: [&str; 9] = [
    "git checkout -q ahead",
    "git checkout -q main",
    "git merge -q --no-commit beside",
    "git merge --abort",
    "git checkout -q beside",
    "git rebase -q main",
    "git checkout -q main",
    "git pull -q . ahead",
    "git merge -q --no-edit beside",
];
