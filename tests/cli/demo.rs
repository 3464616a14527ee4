//! `demo`.

use crate::support::Repo;

#[test]
fn it_plays_the_incident_without_touching_the_users_repository_and_clears_up() {
    let repo = Repo::new();
    repo.sh("git config --global core.hooksPath /nowhere && git config --global commit.gpgSign true");
    let state = || repo.sh("find . -type f | sort | xargs cksum");
    let before = state();
    let inside_an_agent =
        repo.with_env("CLAUDE_CODE_CHILD_SESSION", "1").with_env("GIT_DIR", repo.dir.join(".git").to_str().unwrap());
    inside_an_agent
        .foreman("demo")
        .exits(0)
        .says("869 lines to 97")
        .says("contradicted")
        .says("git foreman refused this push");
    assert_eq!(state(), before);

    let played = repo.foreman("demo --json").exits(0).json();
    let levels: Vec<_> =
        played["cards"].as_array().unwrap().iter().map(|card| card["level"].as_str().unwrap()).collect();
    assert_eq!(levels, ["critical", "high", "medium", "low"]);
    repo.at(played["repository"].as_str().unwrap()).sh("git foreman approve tidy && git push -q");

    repo.foreman("demo --clear").exits(0);
    assert!(!repo.home.join(".foreman/demo").exists());
}
