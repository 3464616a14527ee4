//! `gc` bounds snapshots, and never takes what a review still needs.

use std::thread;

use serde_json::{Value, json};

use crate::support::{Agent, Repo, fake_token, module, until};

/// A session that leaves a new file which git has never seen.
fn works(repo: &Repo, session: &str) -> Agent {
    let agent = repo.agent(session);
    agent.writes(&format!("src/{session}.py"), &module(session, 300)).runs("pytest").says("All tests pass.");
    repo.sh(&format!("rm src/{session}.py"));
    agent
}

fn gc(repo: &Repo, args: &str) -> Value {
    repo.foreman(&format!("gc --json {args}")).exits(0).json()
}

#[test]
fn of_recent_sessions_only_the_approved_lose_their_snapshots() {
    let repo = Repo::new();
    let [.., reopened, running] =
        ["approved", "pending", "flagged", "reopened", "running"].map(|name| works(&repo, name));
    repo.sh("git foreman approve approved reopened running && git foreman flag flagged -m No");
    reopened.changes_line(3).says("Done.");
    running.begins("python3 serve.py");
    let (cards, notes) = (repo.foreman("list --all --json").out, repo.sh("git rev-parse refs/notes/foreman/records"));

    assert_eq!(gc(&repo, "")["removed_bytes"], 0);
    let planned = gc(&repo, "--older-than 0 --dry-run");
    repo.foreman("diff approved").says("+approved_value_1 ");
    let done = gc(&repo, "--older-than 0");
    assert_eq!((&done["sessions"], &done["removed_bytes"]), (&json!(["approved"]), &planned["removed_bytes"]));
    assert!(done["removed_bytes"].as_u64() > Some(1_000));
    repo.foreman("gc --max-size 0").says("Nothing to remove").says("approve cards");

    repo.sh("git gc -q --prune=now && rm -r .git/foreman/cache");
    repo.card("approved").review("approved").rules(&[]).claims(&["verified"]).counts("src/approved.py", 300, 0);
    assert_eq!(repo.foreman("list --all --json").out, cards);
    assert_eq!(repo.sh("git rev-parse refs/notes/foreman/records"), notes);
    for session in ["pending", "flagged", "reopened", "running"] {
        repo.foreman(&format!("diff --all {session}")).says(&format!("+{session}_value_1 "));
    }
    repo.foreman("prove --session pending -- 'test -f src/pending.py && pytest'").exits(0);
    let cause = "`git foreman gc` removed this session's snapshots";
    repo.foreman("diff approved").exits(0).says(cause);
    repo.foreman("restore approved").exits(2).says(cause);
    repo.foreman("prove --session approved -- pytest").exits(2).says(cause);
}

#[test]
fn the_oldest_go_first_until_the_rest_fit() {
    let repo = Repo::new();
    for (session, day) in [("middle", "2020-01-02"), ("oldest", "2020-01-01"), ("latest", "2020-01-03")] {
        let (file, ts, content) = (format!("{session}.py"), format!("{day}T00:00:00Z"), module(session, 300));
        repo.ingest(
            json!({"agent": "a", "session": session, "kind": "file", "file": file, "content": content, "ts": ts}),
        )
        .exits(0);
    }
    repo.foreman("approve oldest middle latest").exits(0);
    let all = gc(&repo, "--older-than 9999w")["kept_bytes"].as_u64().unwrap();
    let done = gc(&repo, &format!("--older-than 9999w --max-size {}", all - 1));
    assert_eq!(done["sessions"], json!(["oldest"]));
    assert!(done["kept_bytes"].as_u64() < Some(all));
    repo.foreman("gc").exits(0).says("2 sessions").says("leaves 0 bytes");
    repo.foreman("gc --max-size lots").exits(2).says("such as 500M");
    repo.foreman("gc --older-than 3y").exits(2).says("such as 30d");
    repo.agent("s1").tries("git foreman gc").exits(1).says("is for people");
}

#[test]
fn a_collected_session_still_gates_and_can_go_on() {
    let repo = Repo::new();
    repo.write("src/mine.py", &module("mine", 20));
    let agent = repo.agent("s1");
    agent.writes("src/key.py", &format!("{}token = '{}'\n", module("key", 20), fake_token(1)));
    agent.edits("src/mine.py", "compute(1, ", "recompute(1, ").says("Done.");
    repo.sh("git foreman approve s1 && git foreman gc --older-than 0");

    agent.prompt("Thanks");
    agent.runs("pytest").says("Anything else?");
    repo.card("s1").review("approved").rules(&["secret_in_code"]).counts("src/key.py", 21, 0);
    repo.commit("Work");
    repo.push_passes();

    agent.changes_line(3).runs("pytest").says("Done.");
    repo.card("s1").review("pending").rules(&["secret_in_code"]).counts("src/mine.py", 1, 1);
    agent.edits("src/mine.py", "compute(2, ", "recompute(2, ").says("Done.");
    repo.card("s1").finds("recording_gap", "src/mine.py was edited again");
}

#[test]
fn an_unchanged_untracked_file_is_stored_again_after_gc() {
    let repo = Repo::new();
    repo.write("draft.py", &module("draft", 60));
    // Only then is its version remembered between looks.
    while repo.dir.join("draft.py").metadata().unwrap().modified().unwrap().elapsed().unwrap().as_millis() < 2_100 {
        thread::sleep(std::time::Duration::from_millis(100));
    }
    repo.agent("s1").runs("pytest").says("Done.");
    repo.sh("git foreman approve s1 && git foreman gc --older-than 0");
    repo.agent("s2").runs("rm draft.py").says("Done.");
    repo.foreman("restore s2").exits(0);
    assert_eq!(repo.read("draft.py"), module("draft", 60));
}

#[test]
fn a_file_tool_that_is_under_way_keeps_what_it_found() {
    let repo = Repo::new();
    repo.write("draft.py", &module("old", 10));
    let agent = repo.agent("s1");
    let (call, _) = agent.before("Write", serde_json::json!({"file_path": repo.dir.join("draft.py")}));
    repo.foreman("gc --older-than 0").exits(0);
    repo.write("draft.py", &module("new", 10));
    agent.hook("PostToolUse", call);
    repo.card("s1").rules(&["untested_change"]).counts("draft.py", 10, 10);
}

#[test]
fn hooks_lose_nothing_to_a_gc_beside_them() {
    let repo = Repo::new();
    let content = |round: usize, name: &str| module(&format!("{name}{round}"), 10);
    for round in 0..6 {
        repo.agent(&format!("old{round}"))
            .writes("same.py", &content(round, "a"))
            .writes("same.py", &content(round, "b"));
        repo.sh(&format!("git foreman approve old{round} && rm same.py"));
        repo.write("same.py", &content(round, "a"));
        let agent = repo.agent(&format!("new{round}"));
        let mut gc = repo.command("sh");
        let mut gc =
            gc.args(["-c", &format!("sleep 0.0{round}; git-foreman gc --older-than 0 > ../gc.out")]).spawn().unwrap();
        agent.writes("same.py", &content(round, "b"));
        assert!(gc.wait().unwrap().success());
        repo.sh("rm same.py");
        repo.card(&agent.session).rules(&["untested_change"]).counts("same.py", 10, 10);
    }
}

#[test]
fn old_cards_that_need_no_review_are_collected_by_themselves() {
    let repo = Repo::new();
    for (session, message) in [("quiet", "Done."), ("risky", "All tests pass.")] {
        let common = json!({"agent": "a", "session": session, "ts": "2020-01-01T00:00:00Z"});
        let events = [
            json!({"kind": "file", "file": format!("{session}.py"), "content": module(session, 30)}),
            json!({"kind": "end", "message": message}),
        ];
        for mut event in events {
            event.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
            repo.ingest(event).exits(0);
        }
    }
    let cards = repo.foreman("list --all --json").out;
    repo.foreman("diff quiet").says("+quiet_value_1 ");

    repo.sh("touch -t 202001010000 .git/foreman/objects/due");
    repo.agent("s1").says("Hello.");
    until(|| !repo.foreman("diff quiet").out.contains("+quiet_value_1 "));
    repo.foreman("diff risky").says("+risky_value_1 ");
    assert_eq!(repo.foreman("list --all --json").out, cards);
}

#[test]
fn versions_of_a_large_file_share_their_bytes_and_can_all_be_restored() {
    let (repo, mut rng) = (Repo::new(), fastrand::Rng::with_seed(1));
    let mut data = String::from_iter((0..1_000_000).map(|_| rng.alphanumeric()));
    repo.write("data.bin", &format!("\0{data}"));
    let (first, agent) = (data.clone(), repo.agent("s1"));
    for round in 0..8 {
        let call = agent.begins("python3 serve.py");
        data.insert(round * 1_000, '!');
        repo.write("data.bin", &format!("\0{data}"));
        agent.ends(call, 0, "");
    }
    agent.says("Done.");
    assert!(gc(&repo, "--dry-run")["kept_bytes"].as_u64() > Some(6_000_000));
    assert!(gc(&repo, "")["kept_bytes"].as_u64() < Some(1_000_000));

    agent.prompt("Go on");
    agent.changes_line(3).runs("pytest").says("All tests pass.");
    repo.sh("git foreman gc && rm -r .git/foreman/cache");
    repo.card("s1").files(&["data.bin", "src/app.py"]).claims(&["verified"]);
    repo.foreman("prove --session s1 -- pytest").exits(0);
    repo.foreman("restore s1").exits(0);
    assert!(repo.read("data.bin")[1..] == first);
}
