//! Checks that ran elsewhere than in the agent's own shell command: in git's hooks, an MCP server or a subagent.

use serde_json::{Value, json};

use crate::support::{Agent, Repo, make_executable};

const CLAIM: &str = "All tests pass.";

fn with_hook(path: &str, script: &str) -> Repo {
    let repo = Repo::new();
    for (file, text) in [(path, script), ("../bin/tsc", "#!/bin/sh\n")] {
        repo.write(file, text);
        make_executable(&repo.dir.join(file));
    }
    repo
}

#[test]
fn tests_that_the_commit_hook_ran_back_a_claim() {
    let repo = with_hook(".git/hooks/pre-commit", "#!/bin/sh\npytest\n");
    repo.agent("s1").changes_line(3).runs("git commit -qam Change").says(CLAIM);
    repo.card("s1").claims(&["verified"]).checks(&["passed"]);
}

#[test]
fn a_silent_check_passed_only_if_the_hook_could_not_succeed_without_it() {
    for (script, line, checks) in [
        ("set -e\ntsc --noEmit\necho checked", "git commit -qam Change", &["passed"][..]),
        ("tsc --noEmit\necho checked", "git commit -qam Change", &[]),
        ("tsc --noEmit", "git commit -qnam Change", &[]),
        ("tsc --noEmit", "chmod -x .git/hooks/pre-commit && git commit -qam Change", &[]),
        ("tsc --noEmit", "git -c core.hooksPath=none commit -qam Change", &[]),
    ] {
        let repo = with_hook(".git/hooks/pre-commit", &format!("#!/bin/sh\n{script}\n"));
        repo.agent("s1").changes_line(3).runs(line).says("Done.");
        repo.card("s1").checks(checks);
    }
}

#[test]
fn husky_stops_at_the_first_failure_so_each_of_its_checks_passed() {
    let repo = with_hook(".husky/_/pre-commit", "#!/bin/sh\nsh -e .husky/pre-commit\n");
    repo.write(".husky/_/h", "");
    repo.write(".husky/pre-commit", "tsc --noEmit\npytest\n");
    repo.sh("git config core.hooksPath .husky/_");
    repo.agent("s1").changes_line(3).runs("git commit -qam Change").says("Done.");
    repo.card("s1").checks(&["passed", "passed"]);
}

fn calls(agent: &Agent, tool: &str, input: Value, reply: &str) {
    let (mut call, _) = agent.before(tool, input);
    call["tool_response"] = json!([{"type": "text", "text": reply}]);
    agent.hook("PostToolUse", call);
}

#[test]
fn an_mcp_servers_shell_counts_if_it_is_on_this_machine() {
    let stated = json!({"stdout": "", "return_code": 1}).to_string();
    for (tool, input, reply, checks) in [
        ("mcp__tools__execute", json!({"language": "shell", "code": "pytest"}), "3 passed in 0.1s", &["passed"][..]),
        ("mcp__tools__execute_shell_command", json!({"command": "pytest"}), stated.as_str(), &["failed"]),
        ("mcp__terminal__run", json!({"command": "pytest"}), "Process started", &["unknown"]),
        ("mcp__ssh__shell", json!({"command": "pytest"}), "3 passed in 0.1s", &[]),
        ("mcp__tools__execute", json!({"language": "python", "code": "pytest"}), "3 passed in 0.1s", &[]),
    ] {
        let repo = Repo::new();
        let agent = repo.agent("s1");
        calls(agent.changes_line(3), tool, input, reply);
        agent.says("Done.");
        repo.card("s1").checks(checks);
    }
}

#[test]
fn a_subagents_run_backs_a_claim() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    let call = json!({"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_use_id": "t", "agent_id": "sub"});
    agent.changes_line(3).hook("PreToolUse", call.clone());
    agent.ends(call, 0, "3 passed in 0.1s").says(CLAIM);
    repo.card("s1").claims(&["verified"]);
}

#[test]
fn a_run_that_never_started_is_no_check_and_backs_nothing() {
    let repo = Repo::new();
    repo.agent("s1").changes_line(3).fails("cd nowhere && pytest").says(CLAIM);
    repo.card("s1").claims(&["unverified"]).checks(&[]);
}
