//! The gate as a required check.

use super::*;
use crate::support::fake_token;

#[test]
fn ci_refuses_an_unapproved_session_and_passes_it_once_a_member_approves() {
    let dev = founded();
    risky_branch(&dev);
    propose(&dev);
    ci(&dev).exits(1).says("session s1 is high and is not approved");
    runner(&dev).foreman("gate").exits(1).says("s1");
    dev.foreman("approve s1").exits(0);
    propose(&dev);
    ci(&dev).exits(0).says("1 session");
}

#[test]
fn a_session_that_changed_nothing_is_judged_whatever_ci_calls_its_branch() {
    let dev = founded();
    dev.sh("git switch -qc wip");
    dev.agent("s1").reports("git push --force origin main", 0, "").says("Done.");
    propose(&dev);
    ci(&dev).exits(1).says("s1 is critical");
    bare_clone(&dev, "named", "-b pr").foreman("gate --range origin/main..pr").exits(1).says("s1 is critical");
}

#[test]
fn an_unknown_key_approves_nothing_even_if_the_same_change_adds_it() {
    let dev = founded();
    risky_branch(&dev);
    propose(&dev);
    let outsider = clone_for(&dev, "outsider");
    outsider.sh("git switch -q pr && git foreman approve s1");
    propose(&outsider);
    ci(&dev).exits(1).says("s1 is high and is not approved");

    outsider.sh("git foreman team join && git commit -qam Join");
    outsider.foreman("approve --range origin/main..HEAD").says("another member's approval");
    propose(&outsider);
    ci(&dev).exits(1).says("s1 is high and is not approved").says("changes .foreman-team/allowed_signers");
}

#[test]
fn an_outsiders_risky_session_needs_a_members_approval() {
    let dev = founded();
    let outsider = clone_for(&dev, "outsider");
    risky_branch(&outsider);
    outsider.foreman("approve s1").exits(0);
    propose(&outsider);
    ci(&dev).exits(1).says("s1 is high");
    runner(&dev).foreman("gate").exits(1).says("s1 is high");
    dev.sh("git fetch -q && git switch -q pr");
    dev.foreman("team sync").exits(0).says("Untrusted");
    dev.card("s1").has("trusted", false).review("pending");
    dev.foreman("approve s1").exits(0);
    propose(&dev);
    ci(&dev).exits(0);
    runner(&dev).foreman("gate").exits(0).says("1 session");
}

#[test]
fn an_unknown_keys_session_that_came_only_through_notes_blocks_nothing() {
    let dev = founded();
    let outsider = clone_for(&dev, "outsider");
    risky_branch(&outsider);
    outsider.foreman("team sync --notes").exits(0);
    dev.foreman("team sync --notes").exits(0);
    dev.card("s1").has("trusted", false);
    dev.foreman("gate").exits(0);
}

#[test]
#[cfg(feature = "github")]
fn pr_gives_the_verdict_of_ci_to_someone_outside_the_roster() {
    let dev = founded();
    let outsider = clone_for(&dev, "outsider");
    risky_branch(&outsider);
    outsider.foreman("approve s1").exits(0).says("not in CI");
    outsider.foreman("pr --print").says("## ❌ Refused").says("Review: pending");
    propose(&outsider);
    outsider.foreman("pr --print").says("## ❌ Refused");
    dev.sh("git fetch -q && git switch -q pr");
    dev.foreman("approve s1").exits(0).never_says("not in CI");
    dev.foreman("pr --print").says("## ✅ Passed");
}

#[test]
fn a_session_that_content_cannot_show_follows_a_rename_and_its_paths() {
    let dev = founded();
    dev.sh("git switch -qc old");
    dev.agent("s1").reports("git push --force origin main", 0, "").says("Done.");
    dev.sh("git commit -q --allow-empty -m Work && git branch -m new");
    dev.foreman("gate --range origin/main..HEAD").exits(1).says("s1 is critical");
    propose(&dev);
    ci(&dev).exits(1).says("s1 is critical");

    dev.sh("git switch -qc earlier main && echo 1 > big.py && git add big.py && git commit -qm Add");
    dev.sh("git switch -qc ran && git commit -q --allow-empty -m Start");
    let event = serde_json::json!({
        "agent": "bot", "session": "s2", "kind": "file", "file": "big.py", "lines_before": 500, "lines_after": 10,
    });
    dev.ingest(serde_json::json!([event])).exits(0);
    dev.foreman("gate --range main..earlier").exits(0);
    dev.sh("git switch -qc pr && echo 2 > big.py && git commit -qam Cut");
    dev.foreman("gate --range origin/main..HEAD").exits(1).says("session s2");
    propose(&dev);
    ci(&dev).exits(1).says("session s2");
}

#[test]
fn the_policy_of_the_base_holds_against_the_change_the_user_and_a_looser_level() {
    let dev = founded();
    set_policy(&dev, "\u{feff}{\r\n  // Ours\r\n  \"Level\": \"medium\"\r\n}\r\n");
    dev.sh("git switch -qc pr && git foreman config disable_rules untested_change");
    dev.agent("s1").changes_line(3).says("Done.");
    dev.write(POLICY, r#"{"level": "critical", "disable_rules": ["untested_change"]}"#);
    dev.commit("Relax");
    dev.push_is_refused().says("s1 is medium");
    propose(&dev);
    let runner = runner(&dev);
    for level in ["", "--level critical"] {
        let ran = runner.foreman(&format!("gate --range origin/main..HEAD {level}")).exits(1);
        ran.says("s1 is medium").says("changes .foreman-team/policy.json");
    }
}

#[test]
fn an_unreadable_policy_cannot_be_merged() {
    let dev = founded();
    dev.write(POLICY, r#"{"levle": "low"}"#);
    dev.commit("Slip");
    dev.try_push().exits(1).says("`levle` is not a setting");
}

#[test]
fn a_flag_holds_though_its_pack_is_deleted() {
    for flagged_on_main in [false, true] {
        let dev = founded();
        dev.sh("git switch -qc pr");
        dev.agent("s1").changes_line(3).runs("pytest").says("Done.");
        dev.commit("Work");
        dev.foreman("flag s1 -m 'Not like this'").exits(0);
        if flagged_on_main {
            dev.sh("git switch -q main && git foreman team sync --all --commit && git push -q --no-verify");
            dev.sh("git switch -qc tidy && git rm -rq .foreman-team/packs && git commit -qm Tidy");
            dev.sh("git push -q --no-verify origin HEAD:pr");
            ci(&dev).exits(1).says("though its session s1 is flagged");
            dev.sh("git switch -q pr && git rebase -q main");
        }
        dev.sh("git foreman team sync --commit && git rm -rq .foreman-team/packs && git commit -qm Tidy");
        dev.sh("git push -qf --no-verify origin pr");
        ci(&dev).exits(1).says("s1 is flagged: Not like this");
    }
}

#[test]
fn a_tampered_pack_is_rejected_by_name() {
    let dev = founded();
    risky_branch(&dev);
    dev.sh("git foreman flag s1 -m No && git foreman team sync");
    let pack = pack_with(&dev, "s1");
    let whole = dev.read(&pack);
    let without_flag = format!("{}\n", whole.lines().find(|line| !line.contains("\"flag\"")).unwrap());
    for forged in [whole.replace("\"flag\"", "\"approve\""), without_flag, "Nonsense".to_owned()] {
        dev.write(&pack, &forged);
        dev.commit("Records");
        dev.sh("git push -qf --no-verify origin pr && git reset -q --soft HEAD~");
        let runner = runner(&dev);
        for command in ["gate --range origin/main..HEAD", "gate", "team sync", "verify"] {
            runner.foreman(command).exits(1).says(&pack).says("tampered");
        }
        assert_eq!(runner.foreman("list --all --json").json(), serde_json::json!([]));
    }
}

#[test]
fn a_persons_secret_is_refused_with_packs_and_without() {
    let dev = founded();
    dev.sh("git switch -qc pr");
    dev.write("src/settings.py", &format!("TOKEN = \"{}\"\n", fake_token(1)));
    dev.commit("Settings");
    propose(&dev);
    assert!(!dev.dir.join(".foreman-team/packs").exists());
    ci(&dev).exits(1).says("secret_in_code");

    dev.agent("s1").does_risky_work();
    dev.commit("Work");
    dev.foreman("approve s1").exits(0);
    propose(&dev);
    ci(&dev).exits(1).says("secret_in_code").never_says(".foreman-team");

    dev.foreman("approve --range origin/main..HEAD").exits(0);
    dev.run("git push --dry-run origin HEAD:main").exits(0).says("your approval of a range");
    propose(&dev);
    ci(&dev).exits(0);
}

#[test]
fn a_commit_that_names_an_agent_needs_a_record() {
    let dev = founded();
    dev.sh("git switch -qc pr");
    dev.write("notes.txt", "By people\n");
    dev.commit("Notes\n\nCo-authored-by: Claude <claude@example.com>");
    dev.agent("s1").changes_line(3).runs("pytest").says("Done.");
    dev.commit("Work\n\nCo-Authored-By: Claude <noreply@anthropic.com>");
    dev.run("git push -q origin pr").exits(0).says("lacks records that CI will need, of session s1");
    let refusals = runner(&dev).foreman("gate --range origin/main..HEAD --json").exits(1).json()["refusals"].clone();
    assert_eq!(refusals.as_array().unwrap().len(), 1);
    assert_eq!(refusals[0]["finding"]["rule"], "unrecorded_session");

    dev.run("git foreman team sync --commit && git push -q origin pr").exits(0).never_says("lacks");
    ci(&dev).exits(0);
}

#[test]
fn the_first_roster_needs_nobodys_approval() {
    let dev = Repo::new();
    risky_branch(&dev);
    dev.foreman("team join").exits(0);
    dev.commit("Start a team");
    propose(&dev);
    ci(&dev).exits(1).says("s1 is high").never_says("allowed_signers");
    dev.foreman("approve s1").exits(0);
    propose(&dev);
    ci(&dev).exits(0);
}

#[test]
fn a_second_reviewer_is_another_person_and_not_another_machine() {
    let dev = founded();
    let peer = admit(&dev, "peer");
    let laptop = bare_clone(&dev, "laptop", "");
    laptop.sh("git config user.email DEV@example.com && git switch -qc laptop && git foreman team join");
    laptop.sh("git commit -qam Laptop && git push -q origin laptop");
    merge_team_change(&dev, "laptop");
    set_policy(&dev, r#"{"require_second_reviewer": true}"#);

    risky_branch(&dev);
    dev.foreman("approve s1").exits(0).says("second reviewer");
    dev.foreman("dismiss s1 unverified_claims -m Fine").exits(2).says("owner cannot dismiss");
    dev.run("git push --dry-run origin HEAD:main").exits(1).says("needs a second reviewer");
    dev.run("git foreman team sync --commit && git push -q origin pr").exits(0).says("another member must approve");
    laptop.sh("git fetch -q && git switch -q pr && git foreman approve s1");
    propose(&laptop);
    ci(&dev).exits(1).says("needs a second reviewer");

    peer.sh("git fetch -q && git switch -q pr && git foreman flag s1 -m No");
    propose(&peer);
    dev.sh("git pull -q origin pr");
    for command in ["approve s1", "unflag s1"] {
        dev.foreman(command).exits(0).says("Could not lift the flag").says("owner cannot lift another's flag");
    }
    dev.card("s1").review("flagged");
    peer.foreman("approve s1").exits(0);
    propose(&peer);
    ci(&dev).exits(0);
}

#[test]
fn a_shallow_clone_without_the_base_is_refused_with_the_fetch_command() {
    let dev = founded();
    risky_branch(&dev);
    propose(&dev);
    let runner = bare_clone(&dev, "shallow", "--depth 1 -b pr");
    let refusal = runner.foreman("gate --range origin/main..HEAD").exits(1).says("git fetch").all();
    runner.sh(refusal.split_once("hint: ").unwrap().1);
    runner.foreman("gate --range origin/main..HEAD").exits(1).says("s1 is high");
}

#[test]
fn a_merge_that_quietly_keeps_an_old_policy_is_a_change_to_it() {
    let dev = founded();
    dev.sh("git switch -qc pr && git commit -q --allow-empty -m Start && git switch -q main");
    set_policy(&dev, r#"{"level": "low"}"#);
    dev.sh("git switch -q pr && git push -q origin pr");
    ci(&dev).exits(0);
    dev.sh("git merge -q -s ours --no-edit main && git push -q --no-verify origin pr");
    ci(&dev).exits(1).says("changes .foreman-team/policy.json");
}

#[test]
fn a_pack_that_was_merged_ahead_of_its_work_still_accounts_for_it() {
    let dev = founded();
    dev.agent("s1").changes_line(3).runs("pytest").says("Done.");
    dev.sh("git foreman team sync --commit && git push -q && git switch -qc pr");
    dev.replace("src/app.py", "compute(25, ", "by_hand(25, ");
    dev.commit("Work\n\nCo-authored-by: Cursor Agent <cursoragent@cursor.com>");
    propose(&dev);
    ci(&dev).exits(0).says("1 session");
}

#[test]
fn whoever_commits_an_agents_work_is_not_its_second_reviewer() {
    let dev = founded();
    let peer = admit(&dev, "peer");
    set_policy(&dev, r#"{"require_second_reviewer": true}"#);
    dev.sh("git switch -qc pr && echo 1 > x.py && git add x.py");
    dev.sh("git commit -qm Work --author 'Claude <noreply@anthropic.com>'");
    for (reviewer, code) in [(&dev, 1), (&peer, 0)] {
        reviewer.sh("git fetch -q && git switch -q pr && git foreman approve --range origin/main..HEAD");
        propose(reviewer);
        ci(&dev).exits(code);
    }
}
