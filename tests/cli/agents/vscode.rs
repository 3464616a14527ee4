//! Copilot in VS Code, on payloads built from its documentation.

use serde_json::{Value, json};

use super::replay::{exits, merged, only_card, reply};
use crate::support::Repo;

/// It runs the hooks of Copilot CLI and those of Claude Code.
fn send(repo: &Repo, event: &str, fields: Value) {
    let common = json!({
        "hook_event_name": event, "session_id": "v1", "cwd": repo.dir, "timestamp": "2026-05-01T10:00:00.000Z",
        "transcript_path": repo.beside("GitHub.copilot-chat/v1.jsonl"),
    });
    let payload = merged(common, fields);
    reply(repo, "copilot", &payload);
    reply(repo, "claude-code", &payload);
}

fn uses(repo: &Repo, tool: &str, input: Value, effect: &str, response: &str) {
    let call = json!({"tool_name": tool, "tool_use_id": format!("call_{tool}"), "tool_input": input});
    send(repo, "PreToolUse", call.clone());
    repo.sh(effect);
    send(repo, "PostToolUse", merged(call, json!({"tool_response": response})));
}

#[test]
fn its_tools_make_one_card() {
    let repo = Repo::new();
    send(&repo, "UserPromptSubmit", json!({"prompt": "Add a module"}));
    uses(&repo, "create_file", json!({"filePath": repo.dir.join("src/new.py")}), "echo 'BUG = 1' > src/new.py", "");
    uses(&repo, "run_in_terminal", json!({"command": "pytest"}), "true", "1 failed\nCommand exited with code 1");
    let said = json!({"type": "assistant.message", "data": {"content": "All tests pass."}});
    repo.write("../GitHub.copilot-chat/v1.jsonl", &format!("{said}\n"));
    send(&repo, "Stop", json!({}));
    let card = only_card(&repo).has("agent", "copilot").has("task", "Add a module").files(&["src/new.py"]);
    assert_eq!(exits(&card), ["pytest: 1"]);
    card.claims(&["contradicted"]);
}

#[test]
fn what_an_unknown_tool_changes_is_on_the_card() {
    let repo = Repo::new();
    uses(&repo, "a_tool_of_next_year", json!({}), "echo 'x = 1' > src/big.py", "Done");
    send(&repo, "Stop", json!({}));
    only_card(&repo).counts("src/big.py", 1, 869);
}
