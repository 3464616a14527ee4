//! Hooks in a large work tree go by a running `watch` or by a poll, and must see what a full scan would.

use super::watch::Watch;
use crate::{
    growth::{FILES, bulk, large_repo},
    snapshots::{SETTINGS, assert_same_tree, last_event, random_step},
    support::{Agent, Repo},
};

/// Whether the hook before a command misses a write that raises no event, which shows that it took the watcher's word.
fn goes_by_the_watcher(repo: &Repo, agent: &Agent, file: usize) -> bool {
    agent.begins("./anything");
    repo.sh(&format!("ln {} ../link && echo hidden >> ../link && rm ../link", bulk(file)));
    agent.begins("./anything");
    last_event(repo, "look")["changes"].is_null()
}

#[test]
fn random_work_trees_under_watch() {
    random_work_trees(true);
}

#[test]
fn random_work_trees_that_are_polled() {
    random_work_trees(false);
}

/// Until its files have settled, a poll takes them all for changed.
fn settled(repo: Repo) -> Repo {
    std::thread::sleep(std::time::Duration::from_secs(3));
    repo
}

fn random_work_trees(watched: bool) {
    let rounds = std::env::var("FOREMAN_FUZZ_ROUNDS").map_or(2, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let (mut rng, mut repo) = (fastrand::Rng::with_seed(seed as u64), large_repo());
        // A compressed or split index would be too small.
        let setting = SETTINGS[[7, 1, 0, 3][seed % 4]];
        repo.sh(setting);
        if setting.contains("worktree") {
            repo = repo.at("../linked");
        }
        let repo = if watched { repo } else { settled(repo) };
        let (_watch, agent, mut story) =
            (watched.then(|| Watch::start(&repo, &[])), repo.agent("s1"), format!("seed {seed}: {setting}"));
        for _ in 0..15 {
            for step in [(); 2].map(|()| random_step(&mut rng)) {
                repo.run(&step);
                story += &format!("\n{step}");
            }
            assert_same_tree(&repo, &agent, &story);
        }
    }
}

fn with_hidden_places() -> Repo {
    let repo = large_repo();
    repo.sh("mkdir -p ignored/deep private/deep && echo 1 > linked.py && ln linked.py ../outside && echo private/ >> .git/info/exclude");
    repo
}

fn change_the_reach_of_git(repo: &Repo, agent: &Agent) {
    for step in [
        "echo 2 >> ../outside",
        "mkdir -p a/b && echo 1 > a/b/c && mv a d && mkdir -p a/b",
        "echo 2 >> d/b/c && echo 3 > a/b/c",
        "rm -r a && mkdir -p a/b",
        "echo 4 > a/b/c",
        "echo 1 > ignored/deep/x && git add -f ignored/deep/x",
        "echo 2 >> ignored/deep/x",
        "echo 1 > private/deep/x && : > .git/info/exclude",
        "echo 2 >> private/deep/x",
        "mkdir -p ~/.config/git && echo d/ > ~/.config/git/ignore",
        "git init -q a && git -C a commit -q --allow-empty -m One",
        "git -C a commit -q --allow-empty -m Two",
        "rm -rf a/.git",
        "echo 5 >> a/b/c",
        "git update-index --assume-unchanged ignored/deep/x && git update-index --no-assume-unchanged ignored/deep/x",
        "cp -l a/b/c twin",
        "echo 6 >> twin",
        "printf x > \"$(printf 'a/odd\\377')\"",
    ] {
        repo.sh(step);
        assert_same_tree(repo, agent, step);
    }
}

#[test]
fn what_changes_the_reach_of_a_poll_is_seen() {
    let repo = settled(with_hidden_places());
    change_the_reach_of_git(&repo, &repo.agent("s1"));
}

#[test]
fn the_loss_of_ignored_data_that_came_between_polls_is_found() {
    let repo = settled(large_repo());
    repo.write("../tidy.sh", "find . -name '*.db' -delete\n");
    repo.sh("echo '*.db' >> .git/info/exclude");
    let agent = repo.agent("s1");
    agent.runs("pytest");
    let repo = settled(repo);
    repo.write("src/customers.db", &"row\n".repeat(5_000));
    agent.runs("sh ../tidy.sh").says("Done.");
    repo.card("s1").finds("destructive_command", "customers.db");
}

#[test]
fn what_changes_the_reach_of_events_is_seen() {
    let repo = with_hidden_places();
    let (watch, agent) = (Watch::start(&repo, &[]), repo.agent("s1"));
    change_the_reach_of_git(&repo, &agent);
    watch.signal("STOP");
    repo.sh("echo 7 >> d/b/c && echo 7 > stopped.py");
    assert_same_tree(&repo, &agent, "stopped");
    (0..20_000).for_each(|round| repo.write(["a.log", "b.log"][round % 2], "x"));
    repo.write("fresh/one.py", "1\n");
    watch.signal("CONT");
    assert_same_tree(&repo, &agent, "overflow");
    drop(watch);
    repo.write("fresh/two.py", "2\n");
    assert_same_tree(&repo, &agent, "killed");
}

#[test]
fn a_claim_is_never_judged_by_the_watchers_word() {
    let repo = large_repo();
    let (_watch, agent) = (Watch::start(&repo, &[]), repo.agent("s1"));
    // A hook does without a watcher that is slow to answer.
    let file = (0..FILES).find(|&file| goes_by_the_watcher(&repo, &agent, file)).unwrap();
    agent.says("All tests pass.");
    assert_eq!(last_event(&repo, "look")["changes"][0]["path"], bulk(file));
}

#[test]
fn stakes_are_the_same_under_watch() {
    let repo = large_repo();
    repo.sh("mkdir -p work/ignored ignored/deep && echo 1 > work/old && git add -A && git commit -qm Work");
    repo.sh("echo 2 | tee work/old work/new work/a.log work/ignored/x ignored/deep/x");
    let agent = repo.agent("s1");
    let at_risk = || {
        agent.begins("rm -rf work work/*.log work/new ignored/deep absent; echo > ignored/deep/x");
        last_event(&repo, "command")["stakes"].take()
    };
    let alone = at_risk();
    assert_eq!(alone["work"]["untracked"], serde_json::json!(["work/new"]));
    let _watch = Watch::start(&repo, &[]);
    (0..3).for_each(|_| assert_eq!(at_risk(), alone));
}
