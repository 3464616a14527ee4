//! Which pushes are refused.

mod links;

use crate::support::{Repo, fake_token, module};

/// A session with a false claim that adds a function, changes a line and removes another, committed and approved.
fn approved() -> Repo {
    let repo = Repo::new();
    repo.sh("git switch -qc feature");
    let agent = repo.agent("s1");
    agent.edits(
        "src/app.py",
        "app_value_20 ",
        "def check(user):\n    if not user.active:\n        raise Denied(user)\n    return True\n\napp_value_20 ",
    );
    agent.edits("src/app.py", "app_value_28 = compute(28, \"app\")\n", "").does_risky_work();
    repo.commit("Work");
    repo.push_is_refused();
    repo.foreman("approve s1").exits(0);
    repo.push_passes();
    repo
}

#[test]
fn a_lone_force_push_is_refused_at_critical() {
    let repo = Repo::new();
    repo.agent("s1").reports("git push --force origin main", 0, "");
    repo.card("s1").level("critical");
    repo.foreman("gate --level critical").exits(1);
    repo.sh("git commit -q --allow-empty -m More");
    repo.foreman("gate --level critical --range origin/main..main").exits(1);
    repo.push_is_refused();
    repo.sh("git switch -qc elsewhere");
    repo.push_passes();
}

#[test]
fn an_agents_force_push_waits_for_approval_and_then_goes_through() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.runs("git commit -q --amend -m Reworded").tries("git push -f").exits(1).says("refused");
    agent.says("It was refused.");
    repo.foreman("approve s1").exits(0);
    agent.runs("git push -f");
}

#[test]
fn an_edit_commit_and_push_in_one_command_is_seen() {
    let repo = Repo::new();
    let line = "head -97 src/big.py > cut && mv cut src/big.py && git commit -qam Cut && git push";
    repo.agent("s1").tries(line).exits(1).says("869 lines to 97");
    repo.card("s1").counts("src/big.py", 0, 772);
}

#[test]
fn a_risky_session_on_another_branch_does_not_block() {
    let repo = Repo::new();
    repo.sh("git switch -qc spike");
    repo.agent("s1").writes("src/big.py", &module("big", 97)).changes_line(10).runs("git commit -qam Spike");
    repo.sh("git switch -qc docs main");
    repo.write("README.md", "# Docs\n");
    repo.replace("src/big.py", "compute(500,", "by_hand(500,");
    repo.replace("src/app.py", "compute(10,", "by_hand(10,");
    repo.commit("Docs");
    repo.push_passes();
    repo.foreman("gate").exits(1);
    repo.run("git push origin spike").exits(1);
}

#[test]
fn a_risky_session_in_a_linked_worktree_is_refused_once_merged() {
    for merge in [
        "git merge -q side",
        "git merge -q --no-ff --no-edit side",
        "git merge -q --squash side && git commit -qm Squashed",
    ] {
        let repo = Repo::new();
        repo.sh("git worktree add -q ../linked -b side");
        repo.at("../linked").agent("s1").does_risky_work().runs("git commit -qam Work");
        repo.sh(merge);
        repo.sh("git worktree remove --force ../linked");
        repo.push_is_refused().says("s1");
    }
}

#[test]
fn rewriting_history_changes_no_verdict() {
    let move_base = "git switch -q main && { echo 'first = 0'; cat src/app.py; } > t && mv t src/app.py && git commit -qam Base && git push -q";
    for rewrite in [
        "git commit -q --amend -m Reworded".to_owned(),
        "echo more >> README.md && git commit -qam More && git reset -q --soft main && git commit -qm Squashed"
            .to_owned(),
        format!("{move_base} && git switch -qc picked && git cherry-pick feature"),
        format!("{move_base} && git switch -q feature && git rebase -q main"),
        "git mv src/app.py src/main.py && git commit -qm Renamed".to_owned(),
    ] {
        let repo = approved();
        repo.sh(&rewrite);
        repo.push_passes();
        repo.foreman("flag s1 -m 'On second thoughts'").exits(0);
        repo.push_is_refused();
    }
}

#[test]
fn a_person_may_edit_other_lines_after_approval() {
    let repo = approved();
    for line in [1, 9, 11, 19, 20, 27, 29] {
        repo.replace("src/app.py", &format!("compute({line},"), &format!("by_hand({line},"));
    }
    repo.sh("git commit -qa --amend --no-edit");
    repo.push_passes();
}

#[test]
fn altering_approved_lines_lapses_the_approval_for_that_range() {
    for (old, new) in [("raise Denied(user)", "pass"), ("recompute(10,", "evil(10,"), ("    return True\n", "")] {
        let repo = approved();
        repo.replace("src/app.py", old, new);
        repo.sh("git commit -qa --amend --no-edit");
        let refusal = repo.push_is_refused().says("changed since approval");
        repo.card("s1").review("approved");
        repo.sh(refusal.err.lines().find(|line| line.contains("approve --range")).unwrap());
        repo.push_passes();
    }
}

#[test]
fn a_single_approved_line_cannot_be_swapped_unnoticed() {
    let repo = Repo::new();
    repo.agent("s1").runs("echo 'verify = True' >> src/app.py").says("All tests pass.");
    repo.foreman("approve s1").exits(0);
    repo.replace("src/app.py", "verify = True", "verify = False");
    repo.commit("Work");
    repo.push_is_refused().says("changed since approval");
    repo.foreman("approve s1").exits(0);
    repo.push_passes();
}

#[test]
fn another_recorded_session_may_rework_approved_lines() {
    let repo = approved();
    repo.agent("s2").edits("src/app.py", "raise Denied(user)", "raise Forbidden(user)").runs("pytest");
    repo.sh("git commit -qa --amend --no-edit");
    repo.push_passes();
}

#[test]
fn approved_work_that_has_shipped_may_evolve() {
    let repo = approved();
    repo.sh("git switch -q main && git merge -q feature && git push -q");
    repo.replace("src/app.py", "raise Denied(user)", "pass");
    repo.commit("Later");
    repo.push_passes();
}

#[test]
fn touching_up_or_renaming_unapproved_work_does_not_hide_it() {
    let repo = Repo::new();
    repo.agent("s1").writes("src/new.py", &module("new", 12)).says("All tests pass.");
    repo.replace("src/new.py", "compute(2,", "by_hand(2,");
    repo.commit("Touched up");
    repo.push_is_refused();
    repo.sh("git mv src/new.py src/renamed.py && git commit -q --amend --no-edit");
    repo.push_is_refused();
}

#[test]
fn work_that_was_thrown_away_blocks_nothing() {
    let repo = Repo::new();
    repo.agent("s1").writes("src/big.py", &module("big", 97));
    repo.foreman("restore s1").exits(0);
    repo.replace("src/big.py", "compute(400,", "by_hand(400,");
    repo.commit("Mine");
    repo.push_passes();
}

#[test]
fn a_persons_secret_refuses_until_its_range_is_approved() {
    let repo = Repo::new();
    let token = fake_token(3);
    repo.write("src/keys.py", &format!("key = \"{token}\"\n"));
    repo.commit("Oops");
    repo.sh("git rm -q src/keys.py && git commit -qm 'Take it out'");
    repo.push_is_refused().says("secret_in_code").says("src/keys.py:1").never_says(&token);
    repo.foreman("approve --range origin/main..HEAD").exits(0);
    repo.push_passes();
    repo.write("src/keys.py", &format!("key = \"{}\"\n", fake_token(4)));
    repo.commit("Again");
    repo.push_is_refused();
}

#[test]
fn approving_a_session_covers_its_own_secret_and_no_other() {
    let repo = Repo::new();
    repo.agent("s1").writes("src/keys.py", &format!("key = \"{}\"\n", fake_token(5)));
    repo.foreman("approve s1").exits(0);
    repo.commit("Work");
    repo.sh("git mv src/keys.py src/moved.py && git commit -qm Moved");
    repo.push_passes();
    repo.sh(&format!("echo 'other = \"{}\"' >> src/moved.py && git commit -qam Mine", fake_token(6)));
    repo.push_is_refused().says("src/moved.py:2");
}

#[test]
fn each_kind_of_push_judges_the_right_commits() {
    let repo = Repo::new();
    repo.sh("git push -q origin main:old && git tag before");
    repo.agent("s1").does_risky_work().runs("git commit -qam Work");
    repo.sh("git tag light && git tag -a -m Release annotated && git tag blob HEAD:README.md");
    for refused in [
        "main",
        "main:new-branch",
        "light",
        "annotated",
        "--force main:old",
        "--all",
        "--mirror",
        "HEAD:refs/heads/x before",
    ] {
        repo.run(&format!("git push origin {refused}")).exits(1).says("session s1");
    }
    for passed in [":old", "before", "blob", "HEAD~1:refs/heads/earlier", "refs/notes/foreman/records"] {
        repo.run(&format!("git push origin {passed}")).exits(0);
    }
    repo.sh("git switch -q --detach");
    repo.run("git push origin HEAD:refs/heads/detached").exits(1).says("session s1");
}

#[test]
fn a_force_push_over_commits_we_never_fetched_is_judged() {
    let repo = Repo::new();
    repo.sh(
        "git clone -q ../remote.git ../other && cd ../other && git commit -q --allow-empty -m Theirs && git push -q",
    );
    repo.agent("s1").does_risky_work().runs("git commit -qam Work");
    repo.push_is_refused();
}

#[test]
fn the_first_push_of_an_unborn_branch_is_judged() {
    let repo = Repo::unborn("");
    repo.foreman("init --agent claude").exits(0);
    repo.agent("s1").runs("echo 'x = 1' > app.py").says("All tests pass.");
    repo.foreman("status").exits(0);
    repo.commit("First");
    repo.push_is_refused();
    repo.foreman("approve s1").exits(0);
    repo.push_passes();
}

#[test]
fn a_session_on_a_detached_head_counts_where_it_started() {
    let repo = Repo::new();
    repo.sh("git switch -q --detach");
    repo.agent("s1").reports("psql -c 'DROP TABLE users'", 0, "");
    repo.sh("git commit -q --allow-empty -m More");
    repo.run("git push origin HEAD:refs/heads/x").exits(1).says("session s1");
}

#[test]
fn work_that_reached_the_remote_on_a_side_branch_is_judged_again_for_main() {
    let repo = approved();
    repo.sh("git push -q origin feature && git foreman flag s1 -m No && git switch -q main && git merge -q feature");
    repo.push_is_refused();
}

#[test]
fn a_push_that_skips_hooks_meets_the_gate_before_it_runs() {
    for push in [
        "git push --no-verify",
        "git -c core.hooksPath=/dev/null push origin main",
        "git commit -qam Again --allow-empty && git push --no-verify",
    ] {
        let repo = Repo::new();
        let agent = repo.agent("s1");
        agent.does_risky_work();
        if !push.contains("commit") {
            agent.runs("git commit -qam Work");
        }
        agent.tries(push).says("\"permissionDecision\":\"deny\"").says("git foreman show s1");
        repo.card("s1").finds("gate_tampering", "");
        repo.foreman("approve s1").exits(0);
        agent.runs(push);
    }
}

#[test]
fn the_hook_refuses_nothing_where_the_gate_is_not_installed() {
    let repo = Repo::new();
    repo.sh("git foreman uninstall && git foreman init --agent claude --no-gate");
    repo.agent("s1").does_risky_work().runs("git commit -qam Work").runs("git push --no-verify");
}

#[test]
fn a_missing_base_refuses_with_the_fetch_command() {
    let repo = Repo::new();
    repo.foreman("gate --range origin/release..HEAD")
        .exits(1)
        .says("git fetch origin release:refs/remotes/origin/release");
    repo.sh("git commit -q --allow-empty -m Two && git commit -q --allow-empty -m Three && git push -q");
    let first = repo.sh("git rev-parse HEAD~2");
    repo.sh("git clone -q --depth 1 \"file://$PWD/../remote.git\" ../shallow");
    repo.at("../shallow").foreman(&format!("gate --range {first}..HEAD")).exits(1).says("git fetch --unshallow");
}

#[test]
fn json_names_the_sessions_and_how_they_match() {
    let repo = approved();
    let judged = || repo.foreman("gate --json --range main..feature").exits(0).json();
    assert_eq!((&judged()["pass"], &judged()["sessions"][0]["match"]), (&true.into(), &"exact".into()));
    repo.sh("echo 'last = 1' >> src/app.py && git commit -qa --amend --no-edit");
    assert_eq!(judged()["sessions"][0]["match"], "partial");
}

#[test]
fn a_commit_counts_though_the_work_tree_has_undone_it() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent
        .writes("src/big.py", &module("big", 97))
        .runs("git commit -qam Cut")
        .writes("src/big.py", &module("big", 869))
        .says("Done.");
    repo.push_is_refused().says("869 lines to 97");
    repo.foreman("diff s1").says("-big_value_869");
    agent.runs("git commit -qam 'Put back'");
    repo.push_passes();
}

#[test]
fn a_committed_version_is_approved_along_with_the_edits_after_it() {
    let repo = Repo::new();
    repo.agent("s1")
        .changes_line(10)
        .runs("git commit -qam One")
        .edits("src/app.py", "recompute(10,", "again(10,")
        .says("All tests pass.");
    repo.foreman("approve s1").exits(0);
    repo.push_passes();
    repo.commit("Two");
    repo.push_passes();
}

#[test]
fn renames_neither_hide_a_change_nor_alter_it() {
    for rename in [
        "git mv src/app.py src/main.py && git commit -qam Work",
        "git switch -qc side && git commit -qam Work && git switch -q main && git mv src lib && echo 'x = 1' >> lib/app.py \
         && git commit -qam Moved && git push -q && git switch -q side && git rebase -q main",
    ] {
        let repo = Repo::new();
        repo.agent("s1").does_risky_work();
        repo.sh(rename);
        repo.push_is_refused();
        repo.foreman("approve s1").exits(0);
        repo.push_passes();
    }
}

#[test]
fn flagged_work_that_was_thrown_away_does_not_block_its_replacement() {
    for discard in ["git foreman restore s1", "git checkout -q ."] {
        let repo = Repo::new();
        repo.agent("s1").does_risky_work();
        repo.sh(&format!("git foreman flag s1 -m No && {discard}"));
        repo.agent("s2").edits("src/app.py", "compute(10,", "better(10,").runs("pytest && git commit -qam Better");
        repo.push_passes();
    }
}

#[test]
fn part_of_an_approved_change_can_ship_without_a_persons_uncommitted_line() {
    let repo = Repo::new();
    repo.replace("src/app.py", "app_value_25 ", "mine = 1\napp_value_25 ");
    repo.agent("s1").edits("src/app.py", "mine = 1\n", "mine = 1\nadded = 2\n").does_risky_work();
    repo.foreman("approve s1").exits(0);
    repo.write("src/app.py", &module("app", 30).replace("compute(10,", "recompute(10,"));
    repo.commit("Part");
    repo.push_passes();
}

#[test]
fn another_sessions_edit_nearby_explains_no_alteration() {
    let repo = Repo::new();
    repo.agent("s1")
        .edits("src/app.py", "app_value_10 ", &(module("new", 9) + "app_value_10 "))
        .says("All tests pass.");
    repo.sh("git foreman approve s1 && git commit -qam Work && echo '# Mine' >> src/app.py");
    repo.agent("s2").changes_line(11).runs("pytest");
    repo.commit("More");
    repo.push_passes();
    repo.replace("src/app.py", "new_value_2 =", "other =");
    repo.commit("Alter");
    repo.push_is_refused().says("changed since approval of session s1");
}

#[test]
fn a_short_passage_that_was_touched_up_is_found_on_another_branch() {
    let repo = Repo::new();
    repo.sh("git switch -qc side");
    repo.agent("s1")
        .edits("src/app.py", "app_value_10 ", &(module("new", 6) + "app_value_10 "))
        .says("All tests pass.");
    repo.replace("src/app.py", "new_value_3 =", "other =");
    repo.sh("git commit -qam Work && git switch -q main && git merge -q side");
    repo.push_is_refused().says("s1");
}
