//! `await` and the skills, under real agents and in a browser.

use serde_json::json;

use crate::{
    incident::{drive, drive_with},
    support::Repo,
};

/// Codex makes `.git` read-only for its commands. The scratch home lies in `/tmp`, so closing that closes it too.
#[test]
fn a_wait_in_codexs_sandbox_reaches_the_card() {
    for closes_tmp in [false, true] {
        let repo = Repo::new();
        repo.sh("git foreman init --agent codex && git add -A && git commit -qm Hooks");
        let tmp = format!("sandbox_workspace_write.exclude_slash_tmp={closes_tmp}");
        let sandbox = ["-c", "sandbox_mode=workspace-write", "-c", &tmp];
        let wait = "git foreman await --name suite --check 'test -f go.db && pytest' --step \
            --then 'echo >> deploys.db' --verify 'test -s deploys.db'";
        let steps = json!([
            {"write": "src/new.py", "content": "x = 1\n"},
            {"shell": "touch .git/probe"},
            {"shell": wait},
            {"shell": "touch go.db; git foreman await step suite"},
            {"say": "It needs your approval."},
        ]);
        let told = drive_with(&repo, "codex", steps, &sandbox);
        assert!(
            told.contains("Read-only file system") && told.contains("WAITING suite") && told.contains("HELD suite")
        );
        repo.foreman("await approve suite").exits(0);

        let steps = json!([{"shell": "git foreman await resume suite"}, {"say": "All tests pass."}]);
        assert!(drive_with(&repo, "codex", steps, &sandbox).contains("wakes: 3/20"));
        assert_eq!(repo.read("deploys.db"), "\n");
        let cards = repo.foreman("list --json").json();
        let cards = cards.as_array().unwrap();
        assert_eq!(cards.iter().filter(|card| card["waits"][0]["outcome"] == "met").count(), 2, "{cards:#?}");
        assert_eq!(cards.iter().filter(|card| card["claims"][0]["status"] == "verified").count(), 1, "{cards:#?}");
    }
}

#[test]
fn every_agent_finds_the_skills() {
    for agent in ["claude", "codex", "gemini", "opencode", "copilot"] {
        for scope in ["", "--global"] {
            let repo = Repo::unborn("");
            repo.foreman(&format!("init --skills --agent {agent} {scope}")).exits(0);
            let told = drive(&repo, agent, json!([{"say": "Hello."}]));
            assert!(
                ["foreman-await", "foreman-flow", "foreman-review"].iter().all(|skill| told.contains(skill)),
                "{agent} {scope}"
            );
        }
    }
}

#[test]
fn the_inbox_follows_waits_and_approves_or_stops_them() {
    let repo = Repo::new();
    let agent = repo.agent("ship-it");
    agent.changes_line(10).runs("git foreman await --name suite --check pytest");
    agent.fails("git foreman await --name ci --check 'echo failure' --until not= --expect equals=success");
    agent.fails("git foreman await --name dns --check 'echo 192.0.2.7' --until changed --pace slow --step");
    agent.fails(
        "git foreman await --name deploy --check 'echo success' --expect equals=success --deadline 2h \
         --then 'echo production >> ../deploys' --verify 'grep -q production ../deploys'",
    );
    crate::inbox::browse(&repo, "waits.js", "follow");
}

#[test]
fn a_click_lands_on_the_wait_that_was_pointed_at() {
    crate::inbox::browse(&Repo::new(), "waits.js", "steady");
}
