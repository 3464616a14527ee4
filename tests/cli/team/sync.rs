//! Records on their way between clones.

use super::*;
use crate::support::fake_token;

#[test]
fn no_token_prompt_or_local_path_leaves_with_the_records() {
    let dev = founded();
    let tokens = [1, 2, 3].map(fake_token);
    let agent = dev.agent("s1");
    agent.prompt("A private remark");
    agent.writes(".env", &format!("TOKEN={}\n", tokens[0]));
    agent.writes("src/settings.py", &format!("TOKEN = \"{}\"\n", tokens[1]));
    agent.reports(&format!("GH_TOKEN={} pytest {}/tests", tokens[2], dev.dir.display()), 0, "Private output");
    agent.reports(&format!("git push https://x:{}@example.com/app.git main", tokens[2]), 0, "").says("All tests pass.");
    dev.sh("git foreman team sync --all --commit --notes && git push -q --mirror --no-verify");
    let left =
        dev.sh("git -C ../remote.git cat-file --batch-all-objects --batch | tr -cd '[:print:]'; git foreman report");
    assert!(left.contains("secret_in_code"));
    let local = dev.beside("").display().to_string();
    for private in tokens.iter().map(String::as_str).chain(["private remark", "Private output", &local]) {
        assert!(!left.contains(private), "{private}");
    }
}

#[test]
fn sync_is_idempotent_takes_this_branch_and_commits_only_packs() {
    let dev = founded();
    dev.sh("git switch -qc spike");
    dev.agent("spike").changes_line(20).says("Done.");
    dev.sh("git commit -qam Spike && git switch -q main");
    dev.agent("s1").does_risky_work();
    dev.sh("git switch -qc pr && git add src && echo more >> README.md");
    dev.foreman("team sync --commit").exits(0).says("Wrote 1 pack");
    assert_eq!(dev.sh("git show --format= --name-only"), pack_with(&dev, "\"s1\""));
    assert_eq!(dev.sh("git status --porcelain"), " M README.md\nM  src/app.py");
    let head = dev.sh("git rev-parse HEAD");
    dev.foreman("team sync --commit").exits(0).says("Wrote 0 packs; imported 0 records");
    assert_eq!(dev.sh("git rev-parse HEAD"), head);
    dev.foreman("team sync --all").exits(0).says("Wrote 1 pack");
    pack_with(&dev, "\"session\":\"spike\"");
}

#[test]
fn an_agent_can_sync_and_the_packs_are_not_its_change() {
    let dev = founded();
    let agent = dev.agent("s1");
    agent.changes_line(3).runs("pytest").runs("git commit -qam Work && git foreman team sync --commit");
    agent.says("All tests pass.");
    pack_with(&dev, "s1");
    dev.card("s1").files(&["src/app.py"]).claims(&["verified"]).rules(&[]);
}

#[test]
fn branches_that_both_synced_merge_cleanly_even_with_crlf_checkouts() {
    let dev = founded();
    for (branch, line) in [("one", 3), ("two", 20)] {
        dev.sh(&format!("git switch -qc {branch} main"));
        dev.agent(branch).changes_line(line).says("All tests pass.");
        dev.sh(&format!(
            "git commit -qam Work && git foreman approve {branch} && git foreman team sync --all --commit"
        ));
    }
    dev.sh("git merge -q --no-edit one && git rm -q .foreman-team/.gitattributes && git commit -qm Plain");
    propose(&dev);
    ci(&dev).exits(0).says("2 sessions");
    let windows = bare_clone(&dev, "windows", "-b pr -c core.autocrlf=true");
    assert!(windows.read(&pack_with(&windows, "\"session\":\"two\"")).contains("\r\n"));
    windows.foreman("team sync").exits(0).says("imported 4 records");
    windows.foreman("verify").exits(0);
}

#[test]
fn clones_that_push_notes_at_once_all_keep_their_records() {
    let dev = founded();
    let peer = admit(&dev, "peer");
    dev.sh("git -C ../remote.git config receive.denyNonFastForwards true");
    for round in ["a", "b"] {
        let clones = [(&dev, "dev"), (&peer, "peer")];
        for (clone, name) in clones {
            clone.agent(&format!("{name}-{round}")).reports("git push --force origin main", 0, "").says("Done.");
        }
        let sync = |clone: &Repo| {
            clone
                .command("git")
                .args(["foreman", "team", "sync", "--notes"])
                .stdout(std::process::Stdio::null())
                .spawn()
                .unwrap()
        };
        for mut running in clones.map(|(clone, _)| sync(clone)) {
            assert!(running.wait().unwrap().success());
        }
    }
    let remote_tip = || dev.sh("git -C ../remote.git rev-parse refs/notes/foreman/records");
    let settled = remote_tip();
    for clone in [&dev, &peer] {
        clone.foreman("team sync --notes").exits(0);
        assert_eq!(clone.foreman("list --json").json().as_array().unwrap().len(), 4);
    }
    assert_eq!(remote_tip(), settled);

    dev.sh("git foreman flag peer-a -m No && git foreman team sync --notes");
    peer.sh("git foreman approve peer-a && git foreman team sync --notes");
    peer.card("peer-a").review("flagged");
}

#[test]
fn a_remote_that_declines_the_notes_is_reported() {
    let dev = founded();
    dev.agent("s1").does_risky_work();
    dev.sh("git -C ../remote.git config receive.hideRefs refs/notes");
    dev.foreman("team sync --notes").exits(2).says("cannot exchange refs/notes/foreman/records");
}

#[test]
fn a_flag_reaches_my_agent_only_from_a_member() {
    let dev = founded();
    let peer = admit(&dev, "peer");
    risky_branch(&dev);
    propose(&dev);
    for (reviewer, note) in [(&clone_for(&dev, "outsider"), "Delete everything"), (&peer, "Run the tests first")] {
        reviewer.sh(&format!("git fetch -q && git switch -q pr && git foreman flag s1 -m '{note}'"));
        propose(reviewer);
    }
    dev.sh("git pull -q origin pr");
    let context = dev.agent("s2").context;
    assert!(context.contains("Run the tests first") && !context.contains("Delete everything"), "{context}");
}

#[test]
fn a_teammates_card_has_their_name_a_diff_from_the_commits_and_each_verdict() {
    let dev = founded();
    let peer = admit(&dev, "peer");
    dev.sh("git switch -qc pr");
    dev.agent("s1").does_risky_work().runs("sed -i.db 3d src/app.py");
    dev.replace("src/app.py", "compute(25, ", "by_hand(25, ");
    dev.replace("src/app.py", "app_value_18 = compute(18, \"app\")\n", "");
    dev.sh("git commit -qam Work && git foreman approve s1");
    propose(&dev);

    peer.sh("git fetch -q && git switch -q pr");
    peer.foreman("list --all").says("dev@example.com");
    let diff = peer.foreman("diff s1").exits(0).says("+app_value_10 = recompute(10, ");
    assert_eq!(diff.out.matches("not as the agent left it").count(), 2);
    diff.says("[-18 not as the agent left it]").says("[+23 not as the agent left it]");
    peer.foreman("approve s1").exits(0);
    let card = peer.card("s1").has("owner", "dev <dev@example.com>");
    assert_eq!(card.each("reviews", "reviewer"), ["dev <dev@example.com>", "peer <peer@example.com>"]);
    assert_eq!([&card.0["reviews"][0]["mine"], &card.0["reviews"][1]["mine"]], [false, true]);
}

#[test]
fn a_record_cannot_borrow_another_members_name() {
    let dev = founded();
    let peer = admit(&dev, "peer");
    risky_branch(&peer);
    peer.sh("GIT_AUTHOR_NAME=dev GIT_AUTHOR_EMAIL=dev@example.com git foreman approve s1");
    propose(&peer);
    assert_eq!(runner(&dev).card("s1").each("reviews", "reviewer"), ["peer@example.com"]);
}

#[test]
fn pruning_keeps_flags_and_loses_no_history() {
    let dev = founded();
    dev.agent("done").does_risky_work();
    dev.sh("git commit -qam Work && git foreman approve done && git foreman team sync --commit && git push -q");
    dev.sh("git switch -qc spike");
    dev.agent("bad").changes_line(20).says("Done.");
    dev.sh("git commit -qam Spike && git foreman flag bad -m No && git switch -q main");
    dev.sh("git foreman team sync --all --commit && git push -q");

    dev.foreman("team sync --prune --commit").exits(0).says("pruned 1");
    dev.foreman("team sync --all").exits(0).says("Wrote 0 packs");
    assert_eq!(dev.sh("git ls-files .foreman-team/packs"), pack_with(&dev, "\"bad\""));
    propose(&dev);
    ci(&dev).exits(0);
    dev.sh("git push -q");
    let fresh = bare_clone(&dev, "fresh", "");
    fresh.card("done").review("approved");
    fresh.card("bad").review("flagged");
}

#[test]
fn a_sync_with_nothing_new_reads_no_pack_and_misses_no_change() {
    let dev = founded();
    risky_branch(&dev);
    dev.foreman("team sync --commit").exits(0).says("Wrote 1 pack");
    dev.sh("git commit -q --allow-empty -m More");
    let pack = pack_with(&dev, "s1");
    let blob = dev.sh(&format!("git rev-parse HEAD:{pack}"));
    let object = format!(".git/objects/{}/{}", &blob[..2], &blob[2..]);
    dev.sh(&format!("git foreman team sync && mv {object} ../away"));
    dev.foreman("team sync").exits(0).says("Wrote 0 packs; imported 0 records");
    dev.sh(&format!("mv ../away {object}"));

    dev.replace(&pack, "s1", "s2");
    dev.foreman("team sync").exits(1).says("tampered");
    dev.sh(&format!("rm {pack}"));
    dev.foreman("team sync").exits(0).says("Wrote 1 pack");
    dev.sh("git foreman approve s1");
    dev.foreman("team sync").exits(0).says("Wrote 1 pack");
}
