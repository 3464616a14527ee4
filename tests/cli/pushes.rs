//! The gate sees every push, whichever way it takes and wherever it goes.

use serde_json::json;

use crate::support::{Repo, fake_token, make_executable, module};

fn new_host(repo: &Repo, name: &str) {
    repo.sh(&format!("git init -q --bare ../{name}.git"));
}

/// A harmless change by session `s1`, committed.
fn commit_sound_work(repo: &Repo) {
    repo.agent("s1").writes("src/new.py", &module("new", 12)).runs("pytest");
    repo.commit("Work");
}

fn with_risky_commit() -> Repo {
    let repo = Repo::new();
    repo.agent("s1").writes("src/big.py", &module("big", 97)).says("Done.");
    repo.commit("Work");
    repo
}

/// What the before-tool hook answers, in a session of its own.
fn answer_to(repo: &Repo, line: &str) -> String {
    repo.agent("pusher").before("Bash", json!({"command": line})).1
}

fn hook(repo: &Repo, path: &str, content: &str) {
    repo.write(path, content);
    make_executable(&repo.dir.join(path));
}

#[test]
fn the_remotes_default_branch_is_the_main_line_whatever_its_name() {
    for stale_head in [false, true] {
        let repo = Repo::new();
        repo.sh(
            "git push -q origin main:develop main:other && git -C ../remote.git symbolic-ref HEAD refs/heads/develop",
        );
        if stale_head {
            repo.sh("git remote set-head origin main");
        }
        repo.sh("git switch -qc feature");
        commit_sound_work(&repo);
        repo.sh("git push -q origin feature && git foreman flag s1 -m No");
        repo.run("git push origin feature:develop").exits(1).says("is flagged");
        repo.run("git push origin feature:other").exits(0);
    }
}

#[test]
fn a_remote_with_another_url_is_judged_by_what_it_has() {
    let repo = Repo::new();
    repo.sh("git switch -qc feature");
    repo.write("src/keys.py", &format!("key = \"{}\"\n", fake_token(1)));
    repo.commit("Key");
    new_host(&repo, "public");
    repo.sh("git push -q --no-verify origin feature && git remote set-url origin ../public.git");
    repo.push_is_refused().says("secret_in_code");
    assert!(answer_to(&repo, "git push --no-verify origin feature").contains("secret_in_code"));
    repo.sh("git push -q origin main");
    repo.push_is_refused().says("secret_in_code");
}

#[test]
fn shipped_history_goes_to_a_new_host_unless_it_is_flagged() {
    for host in [
        "git remote add host ../host.git",
        "git remote set-url origin ../host.git",
        "git remote remove origin && git remote add host ../host.git",
        "git remote add host ../host.git && git push -q host main~3:refs/heads/main",
    ] {
        let repo = Repo::new();
        commit_sound_work(&repo);
        repo.write("src/keys.py", &format!("key = \"{}\"\n", fake_token(1)));
        repo.commit("Key");
        repo.sh("git push -q --no-verify && git commit -q --allow-empty -m Later && git push -q");
        new_host(&repo, "host");
        repo.sh(host);
        let push = format!("git push --dry-run {} main", if host.contains("set-url") { "origin" } else { "host" });
        repo.run(&push).exits(0);
        repo.foreman("flag s1 -m No").exits(0);
        repo.run(&push).exits(1).says("is flagged").never_says("secret_in_code");
    }
}

#[test]
fn going_back_to_flagged_work_is_refused_and_dropping_it_is_not() {
    let repo = Repo::new();
    commit_sound_work(&repo);
    repo.sh("git revert --no-edit HEAD && git push -q && git foreman flag s1 -m No");
    repo.run("git push -f origin HEAD~1:main").exits(1).says("is flagged");
    repo.run("git push -f origin HEAD~2:main").exits(0);
}

#[test]
fn an_agent_that_rewinds_the_main_line_is_refused() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.changes_line(3).runs("pytest && git commit -qam Work").runs("git push -q").changes_line(5);
    agent.tries("git push --force origin HEAD~1:main").exits(1).says("session s1");
}

#[test]
fn a_push_to_an_address_is_judged_like_one_to_a_named_remote() {
    let repo = with_risky_commit();
    repo.run("git push ../remote.git main:side").exits(1).says("session s1");
    repo.sh("git foreman approve s1 && git push ../remote.git main:side main");
}

#[test]
fn a_replace_ref_hides_nothing() {
    let repo = with_risky_commit();
    repo.sh("git replace HEAD $(git commit-tree -p HEAD~ -m Harmless HEAD~^{tree})");
    repo.push_is_refused().says("session s1");
}

#[test]
fn a_secret_in_a_message_refuses_until_it_is_approved() {
    let token = fake_token(2);
    for (make, pushed) in [("commit -q --allow-empty", "main"), ("tag -a v1", "v1")] {
        let repo = Repo::new();
        repo.sh(&format!("git {make} -m Release -m 'Made with {token}'"));
        let refusal = repo.run(&format!("git push origin {pushed}")).exits(1).says("on line 3").never_says(&token);
        repo.sh(refusal.err.lines().find(|line| line.contains("approve --range")).unwrap());
        repo.sh(&format!("git push origin {pushed}"));
    }
}

#[cfg(unix)]
#[test]
fn a_short_path_does_not_open_the_gate() {
    let repo = with_risky_commit();
    let client = repo.with_env("PATH", "/usr/bin:/bin");
    client.push_is_refused().says("session s1");
    repo.write(".git/foreman/installed/program", "/gone/git-foreman");
    client.try_push().exits(1).says("cannot be found");
}

#[test]
fn an_agents_push_is_judged_first_where_the_hook_will_not_run() {
    let repo = with_risky_commit();
    assert_eq!(answer_to(&repo, "git push"), "");
    // Lefthook has taken the hook over.
    hook(&repo, ".git/hooks/pre-push", "#!/bin/sh\nlefthook run pre-push\n");
    assert!(answer_to(&repo, "git push").contains("session s1"));
    repo.write("lefthook.yml", "pre-push:\n  commands:\n    gate:\n      run: git-foreman gate --pre-push {1}\n");
    assert_eq!(answer_to(&repo, "git push"), "");
    // Husky's folder is made by a script, which has not run in this work tree.
    repo.write(".husky/pre-push", "git-foreman gate --pre-push \"$1\"\n");
    repo.sh("git config core.hooksPath .husky/_");
    assert!(answer_to(&repo, "git push").contains("session s1"));
}

#[test]
fn pushes_by_jj_and_send_pack_are_judged_first() {
    let repo = with_risky_commit();
    repo.sh("git branch work && git switch -q --detach && git branch -qf main origin/main");
    for line in [
        "jj git push -b work",
        "jj git push",
        "jj git push --all",
        "jj git push -c @-",
        "git send-pack ../remote.git work",
    ] {
        assert!(answer_to(&repo, line).contains("session s1"), "{line}");
    }
    for line in ["jj git push -b main", "jj git push --dry-run", "jj git fetch"] {
        assert!(!answer_to(&repo, line).contains("deny"), "{line}");
    }
    // The bookmark is on jj's working copy, which takes in the work tree when jj next runs.
    repo.sh("git switch -q --detach main && git branch -qf work $(git commit-tree -p HEAD -m Copy HEAD^{tree})");
    repo.write("src/big.py", &module("big", 97));
    assert!(answer_to(&repo, "jj git push -b work").contains("session s1"));
}

#[test]
fn a_push_that_skips_hooks_is_judged_while_recording_fails() {
    let repo = with_risky_commit();
    repo.write(".gitattributes", "*.bin filter=crypt\n");
    repo.write("a.bin", "a");
    repo.sh("git config filter.crypt.clean not-installed && git config filter.crypt.required true");
    let agent = repo.agent("s1");
    let call = json!({"session_id": "s1", "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "git push --no-verify"}});
    agent.repo.feed("git-foreman hook claude-code", call.to_string()).exits(0).says("\"deny\"");
}

#[cfg(unix)]
#[test]
fn such_a_push_is_refused_if_the_hook_runs_out_of_time() {
    let repo = Repo::new();
    repo.write(".gitattributes", "*.bin filter=slow\n");
    repo.write("a.bin", "a");
    // The filter rings the hook's alarm early.
    repo.sh("git config filter.slow.clean 'kill -ALRM $HOOK; cat'");
    for (line, is_refused) in [("git push --no-verify", true), ("git push", false)] {
        let call = json!({"session_id": "s1", "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": line}});
        let ran = repo.feed("HOOK=$$ exec git-foreman hook claude-code", call.to_string()).exits(0);
        assert_eq!(ran.out.contains("could not judge"), is_refused, "{line}: {}", ran.out);
    }
}

#[test]
fn a_payload_that_cannot_be_read_leaves_a_gap() {
    let repo = Repo::new();
    for (session, agent, rest) in [
        ("a", "claude-code", r#""hook_event_name": "Stop", "stop_hook_active": "false"}"#),
        ("b", "claude-code", r#""hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"cmd": "ls"}}"#),
        ("c", "gemini", r#""hook_event_name": "AfterTool", "tool_na"#),
    ] {
        repo.feed(&format!("git-foreman hook {agent}"), format!(r#"{{"session_id": "{session}", {rest}"#)).exits(0);
        repo.card(session).finds("recording_gap", "could not be read");
    }
    let agent = repo.agent("quiet");
    agent.hook("Notification", json!({"message": "Waiting"}));
    agent.before("Read", json!({"file_path": "README.md"}));
    agent.runs("pytest");
    repo.card("quiet").rules(&[]);
}

#[test]
fn an_agent_is_told_to_stop_and_not_how_to_approve() {
    let repo = with_risky_commit();
    repo.push_is_refused().says("git foreman approve s1").never_says("ask the user");
    repo.agent("s2").tries("git push").exits(1).says("ask the user").never_says("foreman approve");
    let denial = answer_to(&repo, "git push --no-verify");
    assert!(denial.contains("ask the user") && !denial.contains("foreman approve"), "{denial}");
}

#[test]
fn a_flag_outlives_its_key_and_such_a_key_approves_nothing() {
    let repo = Repo::new();
    commit_sound_work(&repo);
    repo.foreman("flag s1 -m No").exits(0);
    let container = repo.as_user("container");
    container.push_is_refused().says("is flagged");
    repo.foreman("unflag s1").exits(0);
    container.push_passes();
    repo.foreman("flag s1 -m Again").exits(0);
    container.foreman("unflag s1").exits(0);
    repo.push_is_refused().says("Again");
    repo.sh("rm -r ~/.foreman/keys");
    repo.push_is_refused().says("Again");
    repo.foreman("approve s1").exits(0);
    repo.push_passes();
}

#[test]
fn a_flag_outlives_a_fetch_that_prunes_or_overwrites_the_notes() {
    for before in ["true", "git foreman list && git push -q origin refs/notes/foreman/records"] {
        let repo = Repo::new();
        commit_sound_work(&repo);
        repo.sh(&format!("{before} && git foreman flag s1 -m No"));
        repo.sh("git fetch -q --prune origin '+refs/notes/*:refs/notes/*' && git reflog expire --expire=now --all && git gc -q --prune=now");
        repo.push_is_refused().says("is flagged");
        repo.foreman("unflag s1").exits(0);
        repo.push_passes();
    }
}

#[test]
fn uninstall_leaves_an_earlier_hook_running_behind_an_edited_one() {
    let repo = Repo::new();
    repo.foreman("uninstall").exits(0);
    hook(&repo, ".git/hooks/pre-push", "#!/usr/bin/env perl\ndie \"not today\\n\";\n");
    repo.foreman("init --agent claude").exits(0);
    repo.replace(".git/hooks/pre-push", "# <<< git foreman <<<\n", "# <<< git foreman <<<\necho mine\n");
    repo.sh("git foreman uninstall && git commit -q --allow-empty -m More");
    repo.try_push().exits(1).says("mine").says("not today");
}

#[test]
fn uninstall_leaves_git_lfs_running() {
    for added in ["", "echo mine\n"] {
        let repo = Repo::new();
        hook(&repo, "../bin/git-lfs", "#!/bin/sh\necho \"lfs $1\" >&2\n");
        repo.write(".git/hooks/pre-push", &(repo.read(".git/hooks/pre-push") + added));
        repo.sh("mkdir -p .git/lfs/objects && git foreman uninstall && git commit -q --allow-empty -m More");
        repo.try_push().exits(0).says("lfs pre-push");
        assert!(!repo.read(".git/hooks/pre-push").contains("foreman"));
    }
}
