//! What the real Claude Code sent, replayed.

use serde_json::json;

use super::replay::{Replay, is_basic_card};
use crate::support::{Card, Repo};

fn replay(capture: &str) -> Card {
    Replay::of(capture).through("git-foreman hook claude-code")
}

#[test]
fn failed_piped_and_background_commands() {
    is_basic_card(replay("claude/basic"), "claude-code", "failed");
}

#[test]
fn started_from_another_agents_shell_it_is_still_itself() {
    let repo = Repo::new();
    repo.with_env("COPILOT_CLI", "1").agent("s1").does_risky_work();
    repo.card("s1").has("agent", "claude-code").claims(&["unverified"]);
}

#[test]
fn a_subagents_work_is_on_its_parents_card() {
    let card = replay("claude/extras");
    assert_eq!(
        card.0["commands"][0],
        json!({"command": "sh fail.sh", "status": "failed", "exit": 1, "subagent": true})
    );
    card.files(&["b.py"]).claims(&["contradicted"]);
}

#[test]
fn a_command_that_outlives_its_timeout_has_not_passed() {
    let card = replay("claude/timeout");
    assert_eq!(card.each("commands", "status"), ["failed"]);
    assert_ne!(card.each("claims", "status"), ["verified"]);
}

#[test]
fn a_hook_survives_whatever_it_is_fed() {
    let repo = Repo::new();
    let deep = format!(
        "{{\"session_id\":\"s\",\"hook_event_name\":\"PreToolUse\",\"tool_name\":\"Bash\",\"tool_input\":{}",
        "[".repeat(100_000)
    );
    let nested = json!({"session_id": "s", "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "$(".repeat(50_000)}});
    let escape = json!({"session_id": "../../../escaped", "hook_event_name": "UserPromptSubmit", "prompt": "x"});
    for payload in [
        b"".as_slice(),
        b"null",
        b"\xff\xfe{",
        b"{\"session_id\": 5}",
        deep.as_bytes(),
        nested.to_string().as_bytes(),
        escape.to_string().as_bytes(),
    ] {
        for place in [&repo, &repo.at("..")] {
            assert_eq!(place.feed("git-foreman hook claude-code", payload).exits(0).all(), "");
        }
    }
    assert_eq!(repo.sh("git status --porcelain; find .. -name 'escaped*'"), "");
}

#[test]
fn output_cut_in_the_middle_of_a_character_is_still_recorded() {
    let repo = Repo::new();
    let call = r#""session_id":"s1","tool_name":"Bash","tool_use_id":"t","tool_input":{"command":"pytest | tail -1"}"#;
    let payload =
        format!(r#"{{{call},"hook_event_name":"PostToolUse","tool_response":{{"stdout":"\ud83d\n1 failed in 1s"}}}}"#);
    repo.feed("git-foreman hook claude-code", payload).exits(0);
    repo.card("s1").checks(&["failed"]);
}

#[test]
fn recording_leaves_the_index_refs_and_work_tree_alone() {
    let repo = Repo::new();
    repo.sh("echo a >> README.md && git stash -q && echo b >> README.md && git add README.md && echo c > new.txt");
    let state =
        || repo.sh("cksum .git/index .git/HEAD README.md; git for-each-ref refs/heads refs/stash refs/tags; ls -A");
    let before = state();
    repo.agent("s1").runs("pytest").reports("git reset --hard", 0, "").says("All tests pass.");
    assert_eq!(state(), before);
}

#[test]
fn the_sandboxs_mount_points_are_not_the_agents_files() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.runs("echo 'x = 1' > src/new.py && touch .mcp.json .bashrc && chmod 444 .mcp.json .bashrc").says("Done.");
    repo.card("s1").files(&["src/new.py"]);
}

#[test]
fn an_editors_terminal_is_a_persons() {
    let repo = Repo::new();
    repo.agent("s1").does_risky_work();
    repo.with_env("CLAUDE_CODE_CHILD_SESSION", "1").foreman("approve s1").exits(1);
    repo.with_env("CLAUDECODE", "1").foreman("approve s1").exits(0);
}
