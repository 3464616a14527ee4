//! Damage, races and garbage collection: nothing is lost, and the gate never opens.

#[cfg(unix)]
mod crash;

use serde_json::json;

use crate::support::{Repo, module};

const JOURNAL: &str = ".git/foreman/sessions/s1.jsonl";

#[track_caller]
fn assert_caches_change_no_answer(repo: &Repo, damages: &[&str]) {
    let commands =
        ["list --all --json", "status --json", "gate --json", "gate --json --range origin/main..HEAD", "brief"];
    let answers = || commands.map(|command| repo.foreman(command).all());
    let before = answers();
    for damage in damages {
        repo.sh(damage);
        assert_eq!(answers(), before, "{damage}");
    }
}

#[test]
fn eight_reviewers_at_once_lose_nothing() {
    let repo = Repo::new();
    let events: Vec<_> = (0..8)
        .map(|n| json!({"agent": "a", "session": format!("s{n}"), "kind": "command", "command": "git push -f"}))
        .collect();
    repo.ingest(events.into()).exits(0);
    repo.sh("for n in 0 1 2 3 4 5 6 7; do git foreman approve s$n & done; wait");
    repo.foreman("gate").exits(0);
    repo.sh("for n in 0 1 2 3 4 5 6 7; do git foreman flag s0 -m \"note $n\" & done; wait");
    assert_eq!(repo.sh("git grep -h -o 'note [0-7]' refs/notes/foreman/records | sort -u | wc -l").trim(), "8");
    repo.sh("git fsck --strict");
}

#[test]
fn parallel_hooks_of_one_session_keep_its_chain_whole() {
    let repo = Repo::new();
    let event = r#"{\"agent\":\"a\",\"session\":\"s1\",\"kind\":\"file\",\"file\":\"f$n.txt\",\"content\":\"x\"}"#;
    repo.sh(&format!("for n in 0 1 2 3 4 5 6 7; do echo \"{event}\" | git foreman ingest & done; wait"));
    assert_eq!(repo.card("s1").rules(&[]).each("files", "path").len(), 8);
}

#[test]
fn a_torn_line_is_a_gap_and_the_next_event_is_kept() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.runs("pytest");
    repo.sh(&format!("printf '{{\"prev\":\"12' >> {JOURNAL}"));
    agent.writes("README.md", "# New\n");
    repo.card("s1").files(&["README.md"]).rules(&["recording_gap"]);
    repo.foreman("gate --level critical").exits(1).says("torn");
    repo.foreman("approve s1").exits(0);
    repo.foreman("gate").exits(0);
}

#[test]
fn editing_cutting_or_replacing_a_journal_clears_nothing() {
    for damage in [
        format!("grep -v '\"edit\"' {JOURNAL} > t; mv t {JOURNAL}"),
        format!("head -2 {JOURNAL} > t; mv t {JOURNAL}"),
        format!("echo garbage > {JOURNAL}"),
        format!("rm {JOURNAL}"),
        "rm -rf .git/foreman/objects .git/foreman/cache".to_owned(),
        "find .git/foreman/objects -type f | while read f; do head -c 9 $f > ../t; mv -f ../t $f; done".to_owned(),
        "git update-ref -d refs/notes/foreman/records".to_owned(),
    ] {
        let repo = Repo::new();
        let agent = repo.agent("s1");
        agent.writes("src/big.py", &module("big", 97)).says("Done.");
        repo.commit("Work");
        repo.push_is_refused();
        repo.sh(&damage);
        repo.push_is_refused();
        agent.runs("pytest").says("Fine.");
        repo.card("s1").finds("mass_rewrite", "869 lines to 97");
        repo.push_is_refused();
    }
}

#[test]
fn a_damaged_snapshot_is_a_gap() {
    for kept in [0, 40] {
        let repo = Repo::new();
        repo.agent("s1").writes("src/big.py", &module("big", 97));
        repo.sh(&format!(
            "for f in .git/foreman/objects/*/*; do dd bs=1 count={kept} if=$f of=../t; mv -f ../t $f; done"
        ));
        repo.card("s1").finds("recording_gap", "src/big.py");
    }
}

#[test]
fn an_event_that_cannot_be_stored_closes_the_gate() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    repo.sh("mv .git/foreman ../kept && echo > .git/foreman");
    agent.changes_line(3);
    repo.foreman("gate").exits(1).says("cannot write to");
    repo.sh("rm .git/foreman && mv ../kept .git/foreman");
    repo.foreman("gate").exits(1).says("was not recorded");
    repo.foreman("approve s1").exits(0);
    repo.foreman("gate").exits(0);
}

#[cfg(unix)]
#[test]
fn a_full_disk_does_not_hurt_the_agent_and_closes_the_gate() {
    let repo = Repo::new();
    repo.agent("s1").runs("pytest");
    let payload = json!({"session_id": "s1", "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "git push -f"}});
    assert_eq!(repo.feed("ulimit -f 0; git-foreman hook claude-code", payload.to_string()).exits(0).all(), "");
    repo.foreman("gate").exits(1).says("the disk was full");
}

#[test]
fn an_altered_record_refuses_until_someone_looks() {
    let repo = Repo::new();
    repo.agent("s1").changes_line(3).runs("pytest");
    repo.foreman("flag s1 -m No").exits(0);
    repo.sh(
        "key=$(git notes --ref foreman/records list | cut -d' ' -f2) && git notes --ref foreman/records show $key \
             | sed 's/\"flag\"/\"approve\"/' | git notes --ref foreman/records add -f -F - $key",
    );
    repo.foreman("gate --level critical").exits(1).says("is flagged");
    repo.foreman("show s1").says("its signature does not match");
    repo.foreman("approve s1").exits(0);
    repo.foreman("gate").exits(0);
}

#[test]
fn unreadable_settings_refuse_but_do_not_stop_recording() {
    let repo = Repo::new();
    repo.sh("echo '{\"disable_rules\": [\"mass_rewirte\"]}' > ~/.foreman/config.json");
    repo.agent("s1").changes_line(3).runs("pytest").says("All tests pass.");
    repo.foreman("gate").exits(1).says("config.json").says("mass_rewirte");
    repo.sh("rm ~/.foreman/config.json");
    repo.card("s1").claims(&["verified"]);
}

#[test]
fn garbage_collection_and_note_pruning_lose_nothing() {
    let repo = Repo::new();
    repo.write("src/extra.py", &module("extra", 100));
    repo.commit("Only here");
    let agent = repo.agent("s1");
    agent.runs("echo 'x = 1' > src/extra.py").says("Done.");
    repo.foreman("flag s1 -m No").exits(0);
    repo.sh("git add -A && git commit -q --amend -m Rewritten && git reflog expire --expire=now --all");
    repo.sh("git gc -q --prune=now && git notes --ref foreman/records prune && git gc -q --prune=now && rm -r .git/foreman/cache");
    agent.runs("pytest");
    repo.card("s1").review("flagged").finds("mass_rewrite", "100 lines to 1");
    repo.foreman("restore s1").exits(0);
    assert_eq!(repo.read("src/extra.py"), module("extra", 100));
}

#[test]
fn a_missing_damaged_or_outdated_cache_changes_no_answer() {
    let repo = Repo::new();
    repo.sh("git foreman team join && git add -A && git commit -qm Team && git push -q");
    repo.agent("s1").does_risky_work();
    repo.agent("s2").changes_line(1).runs("pytest");
    repo.sh("git commit -qam Work && git foreman approve s2 && git foreman team sync --commit && git foreman gate; \
             cp -R .git/foreman/cache ../old && git foreman flag s2 -m No && git foreman team sync --commit");
    let each = |action: &str| format!("for f in .git/foreman/cache/*; do {action}; done");
    assert_caches_change_no_answer(
        &repo,
        &[
            &each("LC_ALL=C sed 's/high/low /' $f > ../t; cp ../t $f"),
            &each("head -c 20 $f > ../t; cp ../t $f"),
            &each(": > $f"),
            "cp ../old/rows .git/foreman/cache",
            "cp -R ../old/* .git/foreman/cache",
            &each("rm -r $f; mkdir $f"),
            "rm -r .git/foreman/cache",
            "rm -r .git/foreman/cache && echo > .git/foreman/cache",
        ],
    );
}

#[test]
fn a_ref_lock_that_a_dead_git_left_behind_stops_no_review() {
    let repo = Repo::new();
    repo.agent("s1").does_risky_work();
    repo.sh("touch -t 202001010000 .git/refs/notes/foreman/records.lock && git foreman approve s1 && git foreman gate");
}

#[test]
fn an_edit_whose_hook_was_killed_is_recorded_when_the_turn_ends() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    let announce = |path: &str| agent.before("Write", json!({"file_path": repo.dir.join(path)}));
    announce("src/big.py");
    repo.write("src/big.py", "x = 1\n");
    // File times are coarse, so a write in the last moments before a command is taken for that command's.
    std::thread::sleep(std::time::Duration::from_millis(100));
    // This one fails, and a command does its work.
    announce("src/app.py");
    agent.runs("echo 'x = 1' >> src/app.py").says("Done.");
    // This one is declined, and the person does it.
    announce("README.md");
    repo.write("README.md", "# Mine\n");
    agent.prompt("I did that");
    agent.says("Thanks.");
    repo.card("s1")
        .files(&["src/app.py", "src/big.py"])
        .counts("src/app.py", 1, 0)
        .finds("mass_rewrite", "869 lines to 1");
}

#[test]
fn recording_reads_no_other_session() {
    let repo = Repo::new();
    // Opening a pipe that nobody writes to would block until the hook gives up, and leave a gap.
    repo.sh("mkfifo .git/foreman/sessions/other.jsonl");
    repo.agent("s1").changes_line(3).runs("pytest").runs("cat README.md").says("All tests pass.");
    repo.sh("rm .git/foreman/sessions/other.jsonl");
    repo.card("s1").claims(&["verified"]).rules(&[]);
}

#[test]
fn new_keys_do_not_open_the_gate() {
    let repo = Repo::new();
    repo.agent("s1").does_risky_work();
    repo.sh("git foreman approve s1 && rm -r ~/.foreman/keys");
    repo.foreman("gate").exits(1).says("s1");
}
