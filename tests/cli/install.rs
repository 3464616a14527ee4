//! `init` and `uninstall` among other people's files.

use crate::support::{Repo, make_executable};

const THEIRS: &str = "#!/bin/sh\n# Their hook\necho \"theirs $1: $(cat)\" >&2\n";

fn hook(repo: &Repo, path: &str, content: &str) {
    repo.write(path, content);
    make_executable(&repo.dir.join(path));
}

fn without_foreman() -> Repo {
    let repo = Repo::new();
    repo.sh("git foreman uninstall && git commit -qam 'No hooks' && git push -q");
    repo
}

/// Every file but git's own churn, with its mode and checksum.
fn listing(repo: &Repo) -> String {
    repo.sh("{ find . -path ./.git -prune -o -print; find .git/hooks .git/info; } | sort | while read -r f; do ls -ld \"$f\" | cut -c1-10; echo \"$f\"; [ ! -f \"$f\" ] || cksum < \"$f\"; done")
}

#[track_caller]
fn both_run_and_uninstall_restores(repo: &Repo) {
    let before = listing(repo);
    repo.foreman("init --agent claude").exits(0);
    let installed = listing(repo);
    repo.foreman("init --agent claude").exits(0).never_says("Added");
    assert_eq!(listing(repo), installed);

    repo.agent("s1").does_risky_work();
    repo.sh("git commit -qm Work src");
    repo.push_is_refused();
    repo.foreman("approve s1").exits(0);
    repo.run("git push").exits(0).says("theirs origin: refs/heads/main");

    repo.foreman("uninstall").exits(0);
    repo.sh("git checkout -q HEAD~1 -- src");
    assert_eq!(listing(repo), before);
}

#[test]
fn an_existing_shell_hook_still_gets_its_input() {
    let repo = without_foreman();
    hook(&repo, ".git/hooks/pre-push", THEIRS);
    both_run_and_uninstall_restores(&repo);
}

#[test]
fn a_hook_in_another_language_still_gets_its_input() {
    let repo = without_foreman();
    hook(&repo, ".git/hooks/pre-push", "#!/usr/bin/env perl\nprint STDERR \"theirs $ARGV[0]: \", <STDIN>;\n");
    both_run_and_uninstall_restores(&repo);
}

#[cfg(unix)]
#[test]
fn a_linked_hook_is_not_written_through() {
    let repo = without_foreman();
    hook(&repo, "scripts/pre-push", THEIRS);
    repo.sh("ln -s ../../scripts/pre-push .git/hooks/pre-push");
    both_run_and_uninstall_restores(&repo);
}

#[test]
fn a_hooks_path_in_the_repository_is_used() {
    let repo = without_foreman();
    hook(&repo, ".githooks/pre-push", THEIRS);
    repo.sh("git config core.hooksPath .githooks");
    both_run_and_uninstall_restores(&repo);
}

#[test]
fn huskys_own_hook_file_is_used() {
    let repo = without_foreman();
    repo.write(".husky/_/h", "sh -e \"$(dirname \"$0\")/../$(basename \"$0\")\" \"$@\"\n");
    hook(&repo, ".husky/_/pre-push", "#!/usr/bin/env sh\n. \"$(dirname \"$0\")/h\"\n");
    repo.write(".husky/pre-push", "echo \"theirs $1: $(cat)\" >&2\n");
    repo.sh("git config core.hooksPath .husky/_");
    both_run_and_uninstall_restores(&repo);
}

#[test]
fn lefthook_users_get_the_lines_to_add() {
    let repo = without_foreman();
    repo.write("lefthook.yml", "pre-push:\n  commands: {}\n");
    hook(&repo, ".git/hooks/pre-push", THEIRS);
    repo.foreman("init --agent claude").exits(0).says("run: git-foreman gate --pre-push {1}").says("use_stdin: true");
    repo.foreman("uninstall").exits(0);
    both_run_and_uninstall_restores(&repo);
}

#[test]
fn a_hooks_path_that_other_repositories_share_is_left_alone() {
    let repo = without_foreman();
    hook(&repo, "../shared-hooks/pre-push", THEIRS);
    repo.sh("git config --global core.hooksPath \"$PWD/../shared-hooks\"");
    repo.foreman("init --agent claude").exits(0).says("git-foreman gate --pre-push \"$1\" || exit 1");
    assert_eq!(repo.read("../shared-hooks/pre-push"), THEIRS);
}

#[test]
fn their_hook_can_still_refuse() {
    let repo = without_foreman();
    hook(&repo, ".git/hooks/pre-push", "#!/bin/bash\nset -eu\necho 'not today' >&2\nexit 1\n");
    repo.sh("git foreman init --agent claude && git commit -q --allow-empty -m More");
    repo.run("git push").exits(1).says("not today");
}

const SETTINGS: &str = "\u{feff}{\r\n\t// Mine\r\n\t\"model\": \"opus\",\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}]}\r\n}";

#[test]
fn settings_keep_their_comments_and_hooks_and_come_back_byte_for_byte() {
    let repo = without_foreman();
    repo.write(".claude/settings.json", SETTINGS);
    repo.foreman("init --agent claude").exits(0);
    let installed = repo.read(".claude/settings.json");
    assert!(installed.starts_with("\u{feff}{\r\n\t// Mine\r\n") && installed.contains("say done"), "{installed}");
    assert_eq!(installed.matches("git-foreman hook claude-code").count(), 7);
    repo.foreman("uninstall").exits(0);
    assert_eq!(repo.read(".claude/settings.json"), SETTINGS);
}

#[test]
fn uninstall_keeps_what_the_user_added_after_init() {
    let repo = without_foreman();
    repo.write(".claude/settings.json", SETTINGS);
    repo.foreman("init --agent claude").exits(0);
    repo.replace(".claude/settings.json", "opus", "haiku");
    repo.foreman("uninstall").exits(0);
    let left = repo.read(".claude/settings.json");
    assert!(
        left.contains("haiku")
            && left.contains("say done")
            && !left.contains("foreman")
            && !left.contains("PreToolUse"),
        "{left}"
    );
}

#[test]
fn settings_that_cannot_be_parsed_are_named_and_left_alone() {
    let repo = without_foreman();
    repo.write(".claude/settings.json", "{\"hooks\": ");
    repo.foreman("init --agent claude").exits(2).says(".claude/settings.json was left alone");
    assert_eq!(repo.read(".claude/settings.json"), "{\"hooks\": ");
}

#[test]
fn entries_hold_no_machine_path_and_are_harmless_without_the_binary() {
    let repo = Repo::new();
    let (settings, pre_push) = (repo.read(".claude/settings.json"), repo.read(".git/hooks/pre-push"));
    for path in [repo.beside(""), crate::support::BINARY.into()] {
        assert!(!(settings.clone() + &pre_push).contains(path.parent().unwrap().to_str().unwrap()));
    }
    assert_eq!(repo.sh("git status --porcelain"), "");
    let settings: serde_json::Value = serde_json::from_str(&settings).unwrap();
    let bare = repo.with_env("PATH", "/usr/bin:/bin");
    assert_eq!(
        bare.run(settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap()).exits(0).all(),
        ""
    );
    bare.run("git commit -q --allow-empty -m More && git push").exits(0);
    repo.sh("rm -r .git/foreman/installed");
    bare.run("git commit -q --allow-empty -m More && git push").exits(0).says("not gated");
}

#[test]
fn global_hooks_go_into_the_agents_own_settings() {
    let repo = without_foreman();
    repo.foreman("init --agent claude --global").exits(0);
    assert!(repo.sh("cat ~/.claude/settings.json").contains("git-foreman hook claude-code"));
    repo.foreman("status").says("Recording Claude Code; pushes are not gated");
    repo.foreman("uninstall --global").exits(0);
    assert!(!repo.home.join(".claude").exists());
}
