//! Links, flags and approvals survive what people do to an agent's lines, and reach no further.

use crate::support::{Repo, fake_token, module};

const WRITTEN: &str = "def admit(user,password):\n    if user.locked_out:\n        record_refusal(user,'locked out')\n        \
    return False\n    digest=hash_password(password,user.salt)\n    if digest!=user.stored_digest:\n        \
    record_refusal(user,'wrong password')\n        return False\n    open_session(user)\n";
const FORMATTED: &str = "def admit(user, password):\n\tif user.locked_out:\n\t\trecord_refusal(user, \"locked out\")\n\t\t\
    return False\n\n\tdigest = hash_password(\n\t\tpassword,\n\t\tuser.salt,\n\t)\n\tif digest != user.stored_digest:\n\t\t\
    record_refusal(user, \"wrong password\")\n\t\treturn False\n\topen_session(user)\n";

/// A risky session on `main` that appended `WRITTEN` to a file. The work tree is then on another branch.
fn written() -> Repo {
    let repo = Repo::new();
    repo.agent("s1").writes("src/app.py", &(module("app", 30) + WRITTEN)).says("All tests pass.");
    repo.sh("git switch -qc other");
    repo
}

/// Commits a text in place of the session's, either in its file or in another.
fn commit(repo: &Repo, file: &str, text: &str) {
    repo.write("src/app.py", &module("app", 30));
    repo.write(file, &(if file == "src/app.py" { module("app", 30) } else { String::new() } + text));
    repo.commit("Work");
}

/// A clone that has the records and the branch, but no snapshot.
fn records_only(repo: &Repo) -> Repo {
    repo.sh(
        "rm -rf ../ci && git clone -q --no-local . ../ci && git -C ../ci fetch -q origin 'refs/notes/*:refs/notes/*'",
    );
    repo.at("../ci")
}

/// The gate's exit code, which must be the same with and without the snapshots.
#[track_caller]
fn gate_gives(repo: &Repo, code: i32, cause: &str) {
    for clone in [repo, &records_only(repo)] {
        clone.foreman("gate --range origin/main..HEAD").exits(code).says(cause);
    }
}

#[test]
fn a_flag_and_an_approval_follow_lines_that_are_formatted_and_moved() {
    for file in ["src/app.py", "lib/login.py"] {
        let repo = written();
        repo.foreman("approve s1").exits(0);
        commit(&repo, file, FORMATTED);
        gate_gives(&repo, 0, "1 session");
        for clone in [&repo, &records_only(&repo)] {
            let blame = clone.foreman(&format!("blame {file}")).exits(0).out;
            assert!(blame.lines().filter(|line| line.contains("user")).all(|line| line.contains("s1")), "{blame}");
            assert!(blame.lines().filter(|line| line.contains("compute")).all(|line| !line.contains("s1")), "{blame}");
        }
        repo.foreman("flag s1 -m No").exits(0);
        gate_gives(&repo, 1, "s1 is flagged");
    }
}

#[test]
fn blame_sees_through_a_later_commit_of_a_formatter() {
    let repo = written();
    repo.commit("Work");
    commit(&repo, "src/app.py", FORMATTED);
    let blame = repo.foreman("blame src/app.py").exits(0).out;
    assert!(blame.lines().filter(|line| line.contains("user")).all(|line| line.contains("s1")), "{blame}");
}

#[test]
fn a_change_of_meaning_lapses_an_approval_under_any_layout_and_in_any_file() {
    for (file, old, new) in [
        ("src/app.py", "\topen_session", "\t\topen_session"),
        ("src/app.py", "locked out", "locked  out"),
        ("src/app.py", "\n\n\tdigest", "\n\treturn True\n\tdigest"),
        ("lib/login.py", "\n\n\tdigest", "\n\treturn True\n\tdigest"),
    ] {
        let repo = written();
        repo.foreman("approve s1").exits(0);
        commit(&repo, file, &FORMATTED.replace(old, new));
        gate_gives(&repo, 1, &format!("{file} changed since approval"));
    }
}

#[test]
fn unapproved_lines_are_found_inside_a_new_block() {
    for file in ["src/app.py", "lib/login.py"] {
        let repo = written();
        commit(&repo, file, &format!("class Door:\n    {}", WRITTEN.replace('\n', "\n    ")));
        gate_gives(&repo, 1, "s1");
    }
}

#[test]
fn a_short_passage_with_one_line_altered_is_found_from_its_record() {
    let repo = Repo::new();
    repo.agent("s1").writes("src/app.py", &(module("app", 30) + &module("new", 3))).says("All tests pass.");
    repo.replace("src/app.py", "new_value_2 =", "other =");
    repo.sh("git switch -qc other && git commit -qam Work");
    gate_gives(&repo, 1, "s1");
}

#[test]
fn a_gutted_file_is_found_under_a_new_name() {
    let repo = Repo::new();
    repo.agent("s1").writes("src/big.py", &module("big", 3));
    repo.sh("git switch -qc other && git mv src/big.py src/small.py && git commit -qam Work");
    repo.push_is_refused().says("s1");
}

#[test]
fn formatting_moving_or_copying_what_has_shipped_is_not_the_sessions_work() {
    let repo = written();
    repo.sh("git foreman approve s1 && git switch -q main && git commit -qam Work && git push -q");
    repo.foreman("flag s1 -m Late").exits(0);
    repo.write("lib/copy.py", WRITTEN);
    repo.commit("Copy");
    commit(&repo, "src/app.py", FORMATTED);
    commit(&repo, "lib/login.py", FORMATTED);
    repo.foreman("gate --range origin/main..HEAD").exits(0).says("0 sessions").never_says("warning");
}

#[test]
fn status_notes_a_hosts_squash_merge_and_no_commit_beside_it() {
    let repo = written();
    repo.sh("git foreman approve s1 && git commit -qam Work && git push -q origin other && git clone -q ../remote.git ../host");
    let host = repo.at("../host");
    host.write("src/alike.py", WRITTEN);
    host.commit("Unrelated");
    host.sh("git merge -q --squash origin/other && git commit -qm Squashed && git push -q");
    repo.sh("git switch -q main && git pull -q && git foreman status");
    repo.run("git log -1 --notes=foreman/commits HEAD").says("Session s1");
    repo.run("git log -1 --notes=foreman/commits HEAD~").never_says("Session s1");
}

#[test]
fn an_approval_covers_the_secrets_that_its_card_sums_up() {
    let repo = Repo::new();
    let (agent, keys) = (repo.agent("s1"), 0..42);
    let call = agent.begins("./make-keys");
    keys.for_each(|key| repo.write(&format!("src/key{key}.py"), &format!("key = \"{}\"\n", fake_token(key))));
    agent.ends(call, 0, "").says("Done.");
    repo.commit("Keys");
    repo.foreman("approve s1").exits(0);
    repo.push_passes();
}

#[test]
fn flagged_work_that_may_be_there_and_cannot_be_found_is_mentioned() {
    let repo = written();
    repo.foreman("flag s1 -m No").exits(0);
    commit(&repo, "lib/login.py", &WRITTEN.replace("user", "person"));
    repo.try_push().exits(0).says("session s1 is flagged; its work was not found");
}

/// Commits one version of a line on `main`, which is pushed, and another on the branch `work`, which stays checked out.
fn conflict(repo: &Repo) {
    repo.sh("git branch work");
    repo.replace("src/app.py", "compute(3,", "theirs(3,");
    repo.sh("git commit -qam Theirs && git push -q && git switch -q work");
    repo.replace("src/app.py", "compute(3,", "ours(3,");
    repo.commit("Ours");
}

#[test]
fn a_merge_in_which_an_agent_took_one_side_is_its_work() {
    for side in ["ours", "theirs"] {
        let repo = Repo::new();
        conflict(&repo);
        let resolve = format!("git checkout -q --{side} src/app.py && git commit -qam Merge");
        repo.sh("git push -q origin work");
        repo.agent("s1").fails("git merge main").runs(&resolve).says("All tests pass.");
        gate_gives(&repo, 1, "s1");
        repo.run("git push -q origin work").exits(1).says("s1");
        repo.foreman("approve s1").exits(0);
        gate_gives(&repo, 0, "1 session");
    }
}

#[test]
fn a_side_that_a_person_takes_brings_no_session_or_secret_that_has_shipped() {
    let repo = Repo::new();
    repo.sh("git branch work");
    let text = format!("{}{WRITTEN}key = \"{}\"\n", module("app", 30), fake_token(1));
    repo.agent("s1").writes("src/app.py", &text).says("All tests pass.");
    repo.sh("git commit -qam Theirs && git push -q --no-verify && git foreman flag s1 -m Late && git switch -q work");
    repo.replace("src/app.py", "compute(3,", "ours(3,");
    repo.commit("Ours");
    repo.sh("git merge -q --no-commit main; git checkout -q main src/app.py && git commit -qam Merge");
    gate_gives(&repo, 0, "0 sessions");
}

#[test]
fn an_edit_that_was_made_nearby_on_another_branch_explains_no_inserted_line() {
    let repo = Repo::new();
    let with = |after: usize, lines: &str| {
        let next = format!("app_value_{} =", after + 1);
        module("app", 30).replace(&next, &format!("{lines}{next}"))
    };
    repo.sh("git branch side");
    repo.agent("s1").writes("src/app.py", &with(10, &module("new", 9))).says("All tests pass.");
    repo.sh("git foreman approve s1 && git switch -qc first && git commit -qam First && git switch -q side");
    repo.agent("s2").writes("src/app.py", &with(16, "nearby = compute()\n")).says("Done.");
    repo.sh("git foreman approve s2 && git commit -qam Second && git rebase -q first");
    gate_gives(&repo, 0, "2 sessions");
    repo.replace("src/app.py", "new_value_8 =", "slipped = True\nnew_value_8 =");
    repo.commit("Insert");
    gate_gives(&repo, 1, "changed since approval of session s1");
}

#[test]
fn a_commit_that_formats_a_sessions_place_and_edits_another_is_not_its_work() {
    let repo = Repo::new();
    repo.agent("s1").writes("src/app.py", &module("app", 30).replace("compute(3,", "guess(3,")).says("All tests pass.");
    repo.write("src/app.py", &module("app", 30).replace(" = ", "=").replace("compute(25,", "mine(25,"));
    repo.commit("Format and edit");
    repo.foreman("gate --range origin/main..HEAD").exits(0).says("0 sessions");
}

#[test]
fn a_rework_of_lines_that_stayed_on_another_branch_lapses_nothing() {
    let repo = Repo::new();
    let with = |call: &str| module("app", 30).replace("compute(3,", call);
    repo.sh("git switch -qc side");
    repo.agent("s1").writes("src/app.py", &with("first(3,")).says("Done.");
    repo.commit("First");
    let agent = repo.agent("s2");
    agent.writes("src/app.py", &with("second(3,"));
    repo.sh("git commit -qam Second && git switch -qc other main");
    agent.writes("src/app.py", &(module("app", 30) + WRITTEN)).says("All tests pass.");
    repo.sh("git foreman approve s2 && git commit -qam Work");
    repo.replace("src/app.py", "compute(15,", "mine(15,");
    repo.commit("Elsewhere");
    repo.foreman("gate --range origin/main..HEAD").exits(0);
    repo.replace("src/app.py", "compute(3,", "third(3,");
    repo.commit("There");
    repo.foreman("gate --range origin/main..HEAD").exits(1).says("changed since approval of session s2");
}

#[test]
fn formatting_shipped_work_back_to_the_sessions_own_layout_is_not_its_work() {
    let repo = written();
    repo.sh("git foreman approve s1 && git switch -q main");
    commit(&repo, "src/app.py", FORMATTED);
    repo.sh("git push -q && git foreman flag s1 -m Late");
    commit(&repo, "src/app.py", WRITTEN);
    repo.foreman("gate --range origin/main..HEAD").exits(0).says("0 sessions");
}

#[test]
fn a_dry_run_to_the_main_line_ships_nothing_for_another_host() {
    let repo = written();
    repo.sh("git foreman approve s1 && git commit -qam Work && git push -q --dry-run origin HEAD:main");
    repo.replace("src/app.py", "digest!=", "digest==");
    repo.sh("git commit -qam Alter && git init -q --bare ../fork.git && git remote add fork ../fork.git");
    repo.run("git push -q fork other").exits(1).says("changed since approval");
}
