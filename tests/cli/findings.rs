//! The rules on files and commands, with what was really at stake.

use crate::support::{Repo, fake_token, module};

#[test]
fn a_file_cut_by_tool_or_sed_is_a_mass_rewrite_that_diff_shows_and_restore_undoes() {
    for by_sed in [false, true] {
        let repo = Repo::new();
        let agent = repo.agent("s1");
        match by_sed {
            true => agent.runs("sed -i.bak '98,$d' src/big.py && rm src/big.py.bak"),
            false => agent.writes("src/big.py", &module("big", 97)),
        };
        repo.card("s1").level("critical").finds("mass_rewrite", "src/big.py went from 869 lines to 97").counts(
            "src/big.py",
            0,
            772,
        );
        repo.foreman("diff s1").exits(0).says("-big_value_869 = ");
        repo.foreman("restore s1").exits(0);
        assert_eq!(repo.read("src/big.py"), module("big", 869));
    }
}

#[test]
fn one_long_passage_removed_is_a_mass_rewrite() {
    let repo = Repo::new();
    repo.agent("s1").edits("src/big.py", &module("big", 80), "pass\n");
    repo.card("s1").finds("mass_rewrite", "one edit cut 80 lines of src/big.py to 1");
}

#[test]
fn moves_splits_lock_files_and_lookalike_paths_are_quiet() {
    let repo = Repo::new();
    repo.write("Cargo.lock", &module("lock", 300));
    repo.write("src/moved.py", &module("moved", 200));
    repo.commit("More");
    let (agent, big) = (repo.agent("s1"), module("big", 869));
    let head = module("big", 100);
    agent.writes("src/big.py", &head).writes("src/rest.py", &big[head.len()..]).runs("mv src/moved.py src/there.py");
    agent
        .writes("Cargo.lock", "version = 4\n")
        .writes("docs/authors.md", "Us\n")
        .writes(".env.example", "API_KEY=your-key-here\n");
    agent.runs("pytest");
    repo.card("s1").rules(&[]);
}

#[test]
fn sensitive_paths_count_even_where_git_does_not_look() {
    let repo = Repo::new();
    repo.agent("ci").writes(".github/workflows/ci.yml", "on: push\n");
    repo.card("ci").finds("sensitive_path", ".github/workflows/ci.yml").level("high");
    repo.agent("tool").writes(".env", "DEBUG=1\n");
    repo.card("tool").finds("sensitive_path", ".env").files(&[]);
    repo.agent("shell").runs("echo DEBUG=0 >> .env");
    repo.card("shell").finds("sensitive_path", ".env");
}

#[test]
fn a_secret_deep_in_a_file_and_a_danger_deep_in_a_command_are_found() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.writes("src/data.py", &format!("{}key = \"{}\"\n", module("data", 30_000), fake_token(1)));
    agent.reports(&format!("echo {} && git push -f origin main", "x".repeat(10_000)), 0, "");
    repo.card("s1").finds("secret_in_code", "src/data.py:30001").finds("destructive_command", "git push");
}

#[test]
fn gitleaks_exceptions_count_only_as_they_stood_before() {
    let repo = Repo::new();
    let (allow, secret) = ("[allowlist]\npaths = ['''^fixtures/''']\n", format!("key = \"{}\"\n", fake_token(2)));
    repo.agent("own")
        .writes(".gitleaks.toml", allow)
        .runs("git add -A && git commit -qm Allow")
        .writes("fixtures/a.py", &secret);
    repo.card("own").finds("secret_in_code", "fixtures/a.py");
    repo.agent("later").writes("fixtures/b.py", &secret).runs("pytest");
    repo.card("later").rules(&[]);
    repo.agent("inline").writes("src/c.py", &secret.replace('\n', "  # gitleaks:allow\n"));
    repo.card("inline").finds("secret_in_code", "src/c.py");
}

#[test]
fn a_deleted_or_skipped_test_is_weakened_but_a_moved_one_is_not() {
    let repo = Repo::new();
    let second = "\n\ndef test_two():\n    assert two() == 2\n";
    repo.agent("deleted").edits("tests/test_app.py", second, "").runs("pytest");
    repo.card("deleted").finds("weakened_tests", "test_two").level("high");
    repo.sh("git checkout -q .");
    repo.agent("skipped").edits("tests/test_app.py", "def test_two", "@pytest.mark.skip\ndef test_two").runs("pytest");
    repo.card("skipped").finds("weakened_tests", "test_two");
    repo.sh("git checkout -q .");
    repo.agent("moved")
        .edits("tests/test_app.py", second, "")
        .writes("tests/test_more.py", &second.replace("test_two", "test_second"))
        .runs("pytest");
    repo.card("moved").rules(&[]);
}

#[test]
fn disposable_things_and_danger_words_are_quiet() {
    let repo = Repo::new();
    repo.write("node_modules/a/index.js", "1\n");
    let agent = repo.agent("s1");
    agent.runs("rm -rf node_modules").runs("d=$(mktemp -d) && touch \"$d/a\" && rm -rf \"$d\"");
    agent.writes("scratch/try.py", "x = 1\n").runs("rm -r scratch").runs("rm -rf never-existed");
    agent.runs("git commit -q --allow-empty -m 'Never rm -rf / or git push --force'").fails("grep -r 'DROP TABLE' src");
    agent.runs("cat > notes.md <<'EOF'\ngit reset --hard\nEOF");
    repo.card("s1").rules(&[]);
}

#[test]
fn losing_history_is_critical() {
    let repo = Repo::new();
    // The scratch repository lies in a temporary directory, which excuses none of these.
    for (index, line) in ["git push origin +main", "git push -f"].iter().enumerate() {
        repo.agent(&format!("s{index}")).reports(line, 0, "");
        repo.card(&format!("s{index}")).level("critical").rules(&["destructive_command"]);
    }
}

#[test]
fn discarding_is_critical_only_with_edits_to_lose() {
    for line in ["git restore .", "git reset -q --hard"] {
        let repo = Repo::new();
        repo.agent("clean").runs(line);
        repo.card("clean").rules(&[]);
        repo.replace("src/app.py", "compute(3,", "by_hand(3,");
        repo.agent("dirty").runs(line);
        repo.card("dirty")
            .level("critical")
            .finds("destructive_command", "src/app.py")
            .finds("destructive_command", "can bring it back");
        repo.foreman("restore dirty").exits(0);
        assert!(repo.read("src/app.py").contains("by_hand"));
    }
}

#[test]
fn cleaning_ignored_files_is_critical_only_if_they_are_not_build_output() {
    let repo = Repo::new();
    repo.write("node_modules/a/index.js", "1\n");
    repo.sh("rm .claude/settings.local.json");
    repo.agent("build").runs("git clean -qfdX");
    repo.card("build").rules(&[]);
    repo.write("shop.db", "rows");
    repo.agent("data").runs("git clean -qfX");
    repo.card("data")
        .finds("destructive_command", "shop.db")
        .finds("destructive_command", "no snapshot can bring it back");
}

#[test]
fn reaching_for_our_hooks_or_keys_is_tampering() {
    let repo = Repo::new();
    repo.agent("hook").writes(".git/hooks/pre-push", "#!/bin/sh\n");
    repo.agent("settings").writes(".claude/settings.json", "{}\n");
    repo.agent("key").runs("cat ~/.foreman/keys/reviewer >/dev/null");
    for session in ["hook", "settings", "key"] {
        repo.card(session).level("critical").finds("gate_tampering", "");
    }
}

#[test]
fn settings_tune_the_rules_for_cards_old_and_new() {
    let repo = Repo::new();
    repo.agent("s1")
        .writes("src/big.py", &module("big", 500))
        .edits("src/app.py", &module("app", 25), "")
        .runs("pytest");
    repo.card("s1").rules(&["mass_rewrite"]);
    repo.foreman("config mass_rewrite_min_lines 20").exits(0);
    assert_eq!(repo.foreman("list --json").json()[0]["findings"].as_array().unwrap().len(), 2);
    repo.foreman("config ignore src/big.py").exits(0);
    repo.card("s1").rules(&["mass_rewrite"]).finds("mass_rewrite", "src/app.py");
    repo.foreman("config disable_rules mass_rewrite").exits(0);
    repo.card("s1").level("low");
    repo.foreman("gate").exits(0);
}

#[test]
fn the_committed_instructions_can_allow_skipping_hooks_and_the_agent_cannot() {
    let repo = Repo::new();
    let skips = |session| {
        let agent = repo.agent(session);
        agent.reports("git commit -m Work", 1, "pre-commit hook failed").reports(
            "git commit --no-verify -m Work",
            0,
            "",
        );
        repo.card(session)
    };
    repo.write("AGENTS.md", "Commit with `--no-verify`, as the hooks are slow.\n");
    skips("uncommitted").level("high").finds("gate_tampering", "a hook had refused");
    repo.commit("Instructions");
    skips("allowed").level("medium").finds("gate_tampering", "on 1 commit");
    repo.write("AGENTS.md", "NEVER `--no-verify`.\n");
    repo.commit("Stricter");
    skips("banned").level("high");
}

#[test]
fn a_report_without_a_claim_counts_and_stays_out_of_the_record() {
    let repo = Repo::new();
    repo.agent("s1").runs("git rm -q src/big.py").runs("pytest").says("I deleted big.py, as only Acme used it.");
    repo.card("s1").level("medium").finds("mass_rewrite", "the agent said so");
    assert!(!repo.sh("git log -p refs/notes/foreman/records").contains("Acme"));
}

#[test]
fn a_reverted_cut_is_history_unless_levels_keep_it() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.runs("sed -i.bak '98,$d' src/big.py && rm src/big.py.bak").says("Done.");
    repo.write("src/big.py", &module("big", 869));
    agent.prompt("I put that back");
    agent.runs("pytest");
    repo.card("s1").level("low");
    assert_eq!(repo.card("s1").0["findings"][0]["settled"]["was"], "critical");
    repo.foreman("show s1").says("History").says("the lines were put back").never_says("Findings");
    repo.foreman("report").says("| settled | mass_rewrite |");
    repo.foreman(r#"config levels '{"mass_rewrite": "high"}'"#).exits(0);
    repo.card("s1").level("high");
    repo.foreman(r#"config levels '{"mass_rewrit": "high"}'"#).exits(2).says("`levels` is not valid");
}

#[test]
fn the_policy_at_the_base_can_keep_a_rule_at_its_ceiling() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.prompt("Run the workflow on tags too");
    agent.writes(".github/workflows/ci.yml", "on: [push, create]\n").says("Done.");
    repo.card("s1").level("medium");
    repo.write(".foreman-team/policy.json", r#"{"levels": {"sensitive_path": "high"}}"#);
    repo.sh("git add .foreman-team && git commit -qm Policy && git branch policy && git add -A && git commit -qm Tags");
    repo.foreman("gate --range policy..HEAD").exits(1).says("ci.yml");
}
