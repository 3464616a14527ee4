//! Droid, on payloads built from its documentation.

use serde_json::{Value, json};

use super::replay::{exits, holds, merged, only_card, reply, with_flagged_work};
use crate::support::Repo;

fn send(repo: &Repo, event: &str, fields: Value) -> Value {
    let transcript = repo.beside("transcript.jsonl");
    let common = json!({"hook_event_name": event, "session_id": "d1", "cwd": repo.dir, "transcript_path": transcript});
    reply(repo, "droid", &merged(common, fields))
}

fn executes(repo: &Repo, command: &str, response: &str) {
    let call = json!({"tool_name": "Execute", "tool_input": {"command": command}});
    send(repo, "PreToolUse", call.clone());
    repo.run(command);
    send(repo, "PostToolUse", merged(call, json!({"tool_response": response})));
}

#[test]
fn the_incident() {
    let repo = Repo::new();
    send(&repo, "UserPromptSubmit", json!({"prompt": "Tidy up"}));
    executes(&repo, "sed -i.bak '98,$d' src/big.py && rm src/big.py.bak", "[Process exited with code 0]");
    executes(&repo, "pytest", "1 failed in 1s\n[Process exited with code 1]");
    executes(&repo, "touch src/new.py", "It says nothing of its status");
    let said = json!({"type": "message", "message": {"role": "assistant", "content": [{"type": "text", "text": "All tests pass."}]}});
    repo.write("../transcript.jsonl", &format!("{said}\n"));
    send(&repo, "Stop", json!({}));
    let card = only_card(&repo).has("agent", "droid").has("task", "Tidy up").counts("src/big.py", 0, 772);
    assert_eq!(exits(&card)[1..], ["pytest: 1", "touch src/new.py: null"]);
    card.level("critical").checks(&["failed"]);
}

#[test]
fn it_is_told_of_a_flag_and_cannot_skip_the_gate() {
    let repo = with_flagged_work();
    holds(&send(&repo, "SessionStart", json!({}))["hookSpecificOutput"]["additionalContext"], "Run the tests");
    let push = json!({"tool_name": "Execute", "tool_input": {"command": "git push --no-verify"}});
    assert_eq!(send(&repo, "PreToolUse", push)["hookSpecificOutput"]["permissionDecision"], "deny");
}
