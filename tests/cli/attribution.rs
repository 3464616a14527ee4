//! Whose change is it: the agent's, a person's or git's?

use serde_json::json;

use crate::support::{Repo, module};

/// The remote's main gains a change to `src/big.py` and a new file, and so does the local branch `other`.
fn with_arriving_work(repo: &Repo) {
    repo.sh("git switch -qc other");
    repo.write("src/big.py", &module("big", 20));
    repo.write("src/auth/login.py", "def login(): ...\n");
    repo.commit("Other work");
    repo.sh("git push -q origin other:main && git switch -q main");
}

#[test]
fn content_that_git_brings_in_is_not_the_agents() {
    for line in [
        "git switch -q other",
        "git checkout -q other && pytest",
        "git pull -q",
        "git merge -q --no-ff --no-edit other",
        "git merge -q --squash other",
        "git merge -q --no-commit --no-ff other && pytest",
        "git cherry-pick other",
        "git rebase -q other",
        "git reset -q --hard other",
        "git checkout -q other && git reset -q --soft main && git commit -qm Squashed",
    ] {
        let repo = Repo::new();
        with_arriving_work(&repo);
        repo.agent("s1").runs(line);
        assert_eq!(repo.card("s1").each("files", "path"), [""; 0], "{line}");
    }
}

#[test]
fn edits_around_arriving_content_are_the_agents() {
    for line in [
        "echo 'a = 1' >> src/app.py && git commit -qam Mine && git pull -q --rebase",
        "git pull -q && echo 'a = 1' >> src/app.py",
        "echo 'a = 1' >> src/app.py && git stash -q && git pull -q && git stash pop -q",
        "git switch -qc side && echo 'a = 1' >> src/app.py && git commit -qam Mine && git switch -q main",
    ] {
        let repo = Repo::new();
        with_arriving_work(&repo);
        repo.agent("s1").runs(line);
        repo.card("s1").files(&["src/app.py"]).counts("src/app.py", 1, 0);
    }
}

#[test]
fn stashing_moves_nobodys_work_to_or_from_the_agent() {
    let repo = Repo::new();
    repo.write("README.md", "# By a person\n");
    repo.write("notes.py", "x = 1\n");
    repo.agent("s1").changes_line(3).runs("git stash -qu").runs("pytest").runs("git stash pop -q").changes_line(4);
    repo.card("s1").files(&["src/app.py"]).counts("src/app.py", 2, 2);
}

#[test]
fn a_conflict_is_gits_and_its_resolution_the_agents() {
    let repo = Repo::new();
    with_arriving_work(&repo);
    repo.replace("src/big.py", "compute(100,", "mine(100,");
    repo.commit("Mine");
    let agent = repo.agent("s1");
    agent.fails("git merge other");
    repo.card("s1").files(&[]);
    agent.writes("src/big.py", &module("big", 869));
    repo.card("s1").files(&["src/big.py"]);
}

#[test]
fn a_persons_edits_between_steps_are_not_the_agents() {
    let repo = Repo::new();
    repo.write("src/early.py", "x = 1\n");
    let agent = repo.agent("s1");
    agent.changes_line(3).runs("pytest");
    repo.write("src/big.py", &module("big", 10));
    repo.replace("src/app.py", "compute(20,", "by_hand(20,");
    agent.runs("echo 'a = 1' >> src/app.py").runs("git add -A && git commit -qm All");
    repo.card("s1").files(&["src/app.py"]).counts("src/app.py", 2, 1).rules(&["untested_change"]);
    repo.foreman("diff s1").exits(0).says("+a = 1").never_says("+app_value_20");
}

#[test]
fn another_sessions_file_tool_is_not_blamed_on_a_running_command() {
    let repo = Repo::new();
    let (slow, other) = (repo.agent("slow"), repo.agent("other"));
    let call = slow.begins("./generate.sh");
    other.changes_line(3);
    repo.write("src/generated.py", "x = 1\n");
    slow.ends(call, 0, "");
    repo.card("slow").files(&["src/generated.py"]);
    repo.card("other").files(&["src/app.py"]);
}

#[test]
fn a_declined_command_did_nothing() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.begins("rm -rf src/ && ./rebuild.sh");
    agent.says("I will leave it.");
    repo.write("README.md", "# By a person\n");
    agent.prompt("Carry on");
    agent.runs("pytest");
    repo.card("s1").files(&[]).rules(&[]);
}

#[test]
fn a_background_script_owns_its_edits_and_a_server_owns_none() {
    let repo = Repo::new();
    let agent = repo.agent("script");
    let id = agent.backgrounds("python3 migrate.py");
    repo.write("src/big.py", &module("big", 97));
    agent.hears_of(&id, 0);
    repo.card("script").files(&["src/big.py"]).level("critical");

    let agent = repo.agent("server");
    agent.backgrounds("npx vite");
    repo.write("src/by_hand.py", "x = 1\n");
    agent.runs("pytest");
    repo.card("server").files(&[]);
}

#[test]
fn an_mcp_tools_edits_count() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    let (call, _) = agent.before("mcp__files__write_file", json!({"path": "src/big.py"}));
    repo.write("src/big.py", "x = 1\n");
    agent.hook("PostToolUse", call);
    repo.card("s1").finds("mass_rewrite", "869 lines to 1");
}

#[test]
fn work_in_a_linked_worktree_is_seen_from_the_main_one() {
    let repo = Repo::new();
    repo.sh("git worktree add -q ../linked -b side");
    let agent = repo.agent("s1");
    agent.runs("cd ../linked && echo 'a = 1' >> src/app.py").writes("../linked/src/new.py", "x = 1\n");
    agent.runs("pytest").says("All tests pass.");
    repo.card("s1").files(&["src/app.py", "src/new.py"]).claims(&["unverified"]);
    agent.runs("cd ../linked && pytest");
    repo.card("s1").claims(&["verified"]);
}

#[test]
fn a_session_stays_with_its_project_when_the_agent_leaves_it() {
    let repo = Repo::new();
    let away = repo.at("..").with_env("CLAUDE_PROJECT_DIR", repo.dir.to_str().unwrap());
    away.agent("s1").runs("echo 'a = 1' >> repo/src/app.py");
    repo.card("s1").files(&["src/app.py"]);
}

#[test]
fn odd_names_and_kinds_of_change_are_all_recorded() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.writes("new dir/naïve file.py", "x = 1\n").runs("git mv src/app.py src/main.py && git rm -q README.md");
    agent.runs("printf 'a\\0b' > logo.bin");
    repo.card("s1").files(&["README.md", "logo.bin", "new dir/naïve file.py", "src/main.py"]);
    repo.foreman("diff s1").exits(0).says("binary file").says("deleted file mode 100644");
    if cfg!(target_os = "linux") {
        repo.agent("s2").runs("printf 'x\\n' > \"$(printf 'caf\\351.txt')\"");
        repo.card("s2").files(&["\"caf\\351.txt\""]);
        repo.foreman("restore s2").exits(0).says("Removed");
    }
}

#[test]
fn other_repository_formats_work_alike() {
    for init in ["--object-format=sha256", "--ref-format=reftable"] {
        if Repo::unborn("").run(&format!("git init -q {init} ../probe")).code != 0 {
            continue;
        }
        let repo = Repo::with_init(init);
        with_arriving_work(&repo);
        repo.agent("s1").runs("git pull -q").does_risky_work().runs("git commit -qam Mine");
        repo.card("s1").files(&["src/app.py"]).has("branches", json!(["main"]));
        repo.push_is_refused();
        repo.foreman("approve s1").exits(0);
        repo.push_passes();
        assert!(repo.sh("git log -1 --notes=foreman/commits").contains("approved by"), "{init}");
    }
}

#[test]
fn an_edit_that_is_stashed_in_the_same_command_is_the_agents() {
    let repo = Repo::new();
    repo.agent("s1")
        .runs("echo 'a = 1' >> src/app.py; git stash -q; pytest")
        .runs("git stash apply -q")
        .runs("git stash drop -q");
    repo.card("s1").counts("src/app.py", 1, 0).level("low");
}

#[test]
fn resolving_a_conflict_by_shell_is_an_edit_and_aborting_is_none() {
    let repo = Repo::new();
    with_arriving_work(&repo);
    repo.replace("src/big.py", "compute(100,", "mine(100,");
    repo.commit("Mine");
    repo.agent("aborts").fails("git merge other").runs("git merge --abort");
    repo.card("aborts").files(&[]);
    repo.agent("resolves").fails("git merge other").runs("echo 'x = 1' > src/big.py");
    repo.card("resolves").files(&["src/big.py"]);
}

#[test]
fn a_work_tree_that_is_added_and_edited_in_one_command_is_seen() {
    let repo = Repo::new();
    let line = "git worktree add -q ../new -b side && cd ../new && echo 'x = 1' > src/big.py && git commit -qam Cut && git push origin side";
    repo.agent("s1").tries(line).exits(1).says("869 lines to 1");
    repo.card("s1").files(&["src/big.py"]);
}

#[test]
fn what_a_squash_merge_brings_is_not_the_agents_though_it_commits_it() {
    for line in ["git merge -q --squash side", "git cherry-pick -n side"] {
        let repo = Repo::new();
        repo.sh("git switch -qc side && echo 'x = 1' > src/big.py && git commit -qam Side && git switch -q main");
        repo.agent("s1").changes_line(3).runs(&format!("{line} && git commit -qam Squash"));
        repo.card("s1").files(&["src/app.py"]);
    }
}

/// The files of a session's card, each with a question mark if it may be someone else's work.
fn marked(repo: &Repo, session: &str) -> Vec<String> {
    let card = repo.foreman(&format!("show {session} --json")).json();
    let mark = |file: &serde_json::Value| if file["unsure"] == true { "?" } else { "" };
    let files = card["files"].as_array().expect("a card lists files").iter();
    files.map(|file| format!("{}{}", file["path"].as_str().unwrap(), mark(file))).collect()
}

/// Lets the clock of the file system move on, so that what was written so far counts as old.
fn let_files_age() {
    std::thread::sleep(std::time::Duration::from_millis(50));
}

#[test]
fn what_an_interrupted_command_may_have_done_is_unsure_and_what_follows_is_a_persons() {
    for line in ["rm src/big.py; sleep 40", "python3 cleanup.py"] {
        let repo = Repo::new();
        let agent = repo.agent("s1");
        agent.changes_line(3).begins(line);
        repo.sh("rm src/big.py");
        agent.prompt("Stop");
        repo.write("src/by_hand.py", "x = 1\n");
        agent.runs("pytest").says("Stopped.");
        assert_eq!(marked(&repo, "s1"), ["src/app.py", "src/big.py?"], "{line}");
    }
}

#[test]
fn a_call_that_never_reports_back_explains_only_what_its_line_could_do() {
    for line in ["rm -rf src", "pytest", "git push", "sed -i s/a/b/ README.md"] {
        let repo = Repo::new();
        let agent = repo.agent("s1");
        agent.changes_line(3).begins(line);
        repo.write("src/by_hand.py", "x = 1\n");
        assert_eq!(marked(&repo, "s1"), ["src/app.py"], "{line}");
        agent.prompt("No");
        assert_eq!(marked(&repo, "s1"), ["src/app.py"], "{line}");
    }
}

#[test]
fn a_subagents_declined_call_does_not_outlast_the_turn() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    let call =
        json!({"tool_name": "Bash", "tool_input": {"command": "./fix.sh"}, "tool_use_id": "t", "agent_id": "sub"});
    agent.changes_line(3).hook("PreToolUse", call);
    agent.says("It was declined.");
    repo.write("src/by_hand.py", "x = 1\n");
    assert_eq!(marked(&repo, "s1"), ["src/app.py"]);
}

#[test]
fn an_edit_is_unsure_until_its_command_reports_back() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    let call = agent.begins("./generate.sh");
    repo.write("src/generated.py", "x = 1\n");
    assert_eq!(marked(&repo, "s1"), ["src/generated.py?"]);
    agent.ends(call, 0, "");
    assert_eq!(marked(&repo, "s1"), ["src/generated.py"]);
}

#[test]
fn an_edit_during_the_tests_is_unsure_unless_another_agent_named_it() {
    let repo = Repo::new();
    let (testing, other) = (repo.agent("testing"), repo.agent("other"));
    let call = testing.begins("pytest");
    other.runs("echo 'x = 1' > src/theirs.py");
    repo.write("src/by_hand.py", "x = 2\n");
    testing.ends(call, 0, "");
    assert_eq!(marked(&repo, "testing"), ["src/by_hand.py?"]);
    assert_eq!(marked(&repo, "other"), ["src/theirs.py"]);
}

#[test]
fn an_edit_while_the_agent_waits_is_not_surely_a_background_programs() {
    for (line, expected) in
        [("node server.js", &["src/app.py"][..]), ("python3 migrate.py", &["new.py?", "src/app.py"])]
    {
        let repo = Repo::new();
        let agent = repo.agent("s1");
        agent.changes_line(3).backgrounds(line);
        agent.says("It is running.");
        repo.card("s1");
        repo.write("new.py", "x = 1\n");
        assert_eq!(marked(&repo, "s1"), expected, "{line}");
    }
}

#[test]
fn a_file_that_was_there_before_is_not_surely_the_agents() {
    for (line, expected) in [
        ("git add -f private/notes.md", &["private/notes.md?"][..]),
        ("mv private/notes.md notes.md", &["notes.md?"]),
        ("mv private shared", &["shared/notes.md?"]),
        ("mv private/notes.md README.md", &["README.md?"]),
        ("mv private/notes.md notes.md && echo more >> notes.md && touch -t 202001010000 notes.md", &["notes.md?"]),
        (": > .git/info/exclude", &[]),
        ("cp private/notes.md copy.md", &["copy.md"]),
        ("mv src/app.py src/main.py && echo 'a = 1' >> src/main.py", &["src/main.py"]),
    ] {
        let repo = Repo::new();
        repo.sh("echo private/ >> .git/info/exclude");
        repo.write("private/notes.md", "An afternoon of work\n");
        let_files_age();
        repo.agent("s1").runs(line);
        assert_eq!(marked(&repo, "s1"), expected, "{line}");
    }
}

#[test]
fn the_files_of_a_repository_that_loses_its_git_folder_are_not_new() {
    let repo = Repo::new();
    repo.sh("git init -q lib && cd lib && echo a > a.py && echo b > b.py && git add . && git commit -qm Start");
    let_files_age();
    repo.agent("s1").runs("rm -rf lib/.git && echo c >> lib/b.py");
    assert_eq!(marked(&repo, "s1"), ["lib?", "lib/b.py?"]);
}

#[test]
fn no_stash_brings_an_ignored_file_into_the_journal() {
    for (commit_rules, stash) in [(true, "git stash -q --all"), (false, "git stash -q --all"), (false, "git stash -qu")]
    {
        let repo = Repo::new();
        repo.write(".gitignore", "customers.csv\n");
        if commit_rules {
            repo.commit("Ignore");
        }
        repo.write("customers.csv", "A name\n");
        let_files_age();
        repo.agent("s1").changes_line(3).runs(stash).runs("git stash pop -q").says("Done.");
        repo.card("s1").files(&["src/app.py"]);
        assert!(!repo.read(".git/foreman/sessions/s1.jsonl").contains("customers"), "{stash}");
    }
}

#[test]
fn edits_in_the_line_that_concludes_a_merge_are_the_agents() {
    let resolve = "git checkout -q --theirs src/big.py && echo 'a = 1' >> src/app.py && git add -A";
    for (begin, conclude) in [
        ("git merge other", "git commit -q --no-edit"),
        ("git rebase other", "GIT_EDITOR=true git rebase --continue"),
        ("git cherry-pick other", "GIT_EDITOR=true git cherry-pick --continue"),
    ] {
        for in_one_line in [false, true] {
            let repo = Repo::new();
            with_arriving_work(&repo);
            repo.replace("src/big.py", "compute(100,", "mine(100,");
            repo.commit("Mine");
            match in_one_line {
                true => repo.agent("s1").runs(&format!("{begin}; {resolve} && {conclude}")),
                false => repo.agent("s1").fails(begin).runs(&format!("{resolve} && {conclude}")),
            };
            assert_eq!(marked(&repo, "s1"), ["src/app.py", "src/big.py"], "{begin} {in_one_line}");
            repo.card("s1").counts("src/app.py", 1, 0);
        }
    }
}

#[test]
fn taking_a_side_of_a_conflict_is_the_agents_edit_however_it_is_done() {
    for line in [
        "git merge other; git checkout -q --ours src/big.py",
        "git merge other; git checkout -q --ours src/big.py && git commit -qam Merge",
        "git rebase other; git checkout -q --theirs src/big.py",
        "git merge -q --no-edit -X ours other",
    ] {
        let repo = Repo::new();
        with_arriving_work(&repo);
        repo.replace("src/big.py", "compute(100,", "mine(100,");
        repo.commit("Mine");
        repo.agent("s1").runs(line);
        assert_eq!(marked(&repo, "s1"), ["src/big.py"], "{line}");
    }
}

#[test]
fn a_call_that_outlasts_its_turn_is_sure_only_of_what_it_names() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    let call = agent.begins("./generate.sh && touch src/named.py");
    agent.prompt("Is it stuck?");
    repo.sh("touch src/named.py && echo 'x = 1' > src/other.py");
    agent.ends(call, 0, "");
    assert_eq!(marked(&repo, "s1"), ["src/named.py", "src/other.py?"]);
}

#[test]
fn a_command_that_died_long_ago_explains_only_what_was_written_soon_after_it() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.begins("./generate.sh");
    repo.write("src/generated.py", "x = 1\n");
    repo.write("src/by_hand.py", "x = 2\n");
    // Dating the previous snapshot back, and one file forward, stands in for hours of waiting.
    repo.sh(r#"perl -pi -e 's/"taken":"\d{4}/"taken":"2001/' .git/foreman/sessions/s1.jsonl"#);
    repo.sh("perl -e '$later = time + 7200; utime $later, $later, q(src/by_hand.py)'");
    agent.prompt("Carry on");
    assert_eq!(marked(&repo, "s1"), ["src/generated.py?"]);
}

#[test]
fn work_in_a_work_tree_that_is_gone_by_the_end_of_the_line_is_the_agents() {
    let (add, work) = ("git worktree add -q ../brief -b side", "(cd ../brief && echo 'a = 1' >> src/app.py)");
    let commit = "git -C ../brief commit -qam Append && git worktree remove ../brief";
    for lines in [
        format!("{add} && {work} && {commit}"),
        format!("{add} && {work} && {commit} && git merge -q side && git branch -qd side"),
        format!("{add}\n{work} && {commit} && git merge -q side"),
        format!("{add}\n{work}\n{commit} && git merge -q side"),
    ] {
        let repo = Repo::new();
        let agent = repo.agent("s1");
        for line in lines.lines() {
            agent.runs(line);
        }
        assert_eq!(marked(&repo, "s1"), ["src/app.py"], "{lines}");
        repo.card("s1").counts("src/app.py", 1, 0);
    }
}
