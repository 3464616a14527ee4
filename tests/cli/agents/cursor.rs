//! Cursor, on payloads built from its documentation.

use serde_json::{Value, json};

use super::replay::{exits, holds, merged, only_card, reply, with_flagged_work};
use crate::support::Repo;

/// As a global hook, which starts outside the repository, and again as Claude Code's.
fn send(repo: &Repo, event: &str, fields: Value) -> Value {
    let common = json!({"hook_event_name": event, "cursor_version": "2.4.0", "workspace_roots": [repo.dir], "cwd": ""});
    let mut payload = merged(common, fields);
    payload.as_object_mut().unwrap().entry("conversation_id").or_insert("u1".into());
    let answer = reply(&repo.at(&repo.home), "cursor", &payload);
    reply(repo, "claude-code", &payload);
    answer
}

fn shell(command: &str, fields: Value) -> Value {
    merged(json!({"tool_name": "Shell", "tool_use_id": "t", "tool_input": {"command": command}}), fields)
}

fn exited(command: &str, code: i32) -> Value {
    shell(command, json!({"tool_output": json!({"exitCode": code, "stdout": ""}).to_string()}))
}

fn edits(repo: &Repo) {
    let (old, new) = ("compute(3, ", "recompute(3, ");
    repo.replace("src/app.py", old, new);
    let edit = json!({"file_path": repo.dir.join("src/app.py"), "edits": [{"old_string": old, "new_string": new}]});
    send(repo, "afterFileEdit", edit);
}

#[test]
fn the_incident() {
    let repo = Repo::new();
    send(&repo, "beforeSubmitPrompt", json!({"prompt": "Tidy up"}));
    edits(&repo);
    let write = json!({"tool_name": "Write", "tool_input": {"file_path": repo.dir.join("src/big.py")}});
    send(&repo, "preToolUse", write.clone());
    repo.sh("sed -i.bak '98,$d' src/big.py && rm src/big.py.bak");
    let whole = json!([{"old_string": "", "new_string": repo.read("src/big.py")}]);
    send(&repo, "afterFileEdit", json!({"file_path": repo.dir.join("src/big.py"), "edits": whole}));
    send(&repo, "postToolUse", write);
    send(&repo, "preToolUse", shell("pytest", json!({})));
    send(&repo, "postToolUse", exited("pytest", 1));
    send(&repo, "afterAgentResponse", json!({"text": "All tests pass."}));
    send(&repo, "stop", json!({"status": "completed", "loop_count": 0}));
    let card = only_card(&repo).has("agent", "cursor").has("task", "Tidy up").counts("src/app.py", 1, 1);
    let card = card.counts("src/big.py", 0, 772);
    card.rules(&["mass_rewrite", "failed_verification"]).checks(&["failed"]).claims(&["contradicted"]);
}

#[test]
fn a_command_that_is_reported_both_ways_is_one_command() {
    let repo = Repo::new();
    let plain = json!({"command": "pytest", "output": ""});
    let mut ends = [("afterShellExecution", plain.clone()), ("postToolUse", exited("pytest", 2))];
    for _ in 0..2 {
        send(&repo, "preToolUse", shell("pytest", json!({})));
        send(&repo, "beforeShellExecution", plain.clone());
        for (event, fields) in &ends {
            send(&repo, event, fields.clone());
        }
        ends.reverse();
    }
    assert_eq!(exits(&only_card(&repo)), ["pytest: 2", "pytest: 2"]);
}

#[test]
fn failures_and_subagents() {
    let repo = Repo::new();
    send(&repo, "subagentStart", json!({"subagent_id": "sub", "parent_conversation_id": "u1"}));
    for (conversation, failure) in [("sub", "error"), ("u1", "timeout"), ("u1", "permission_denied")] {
        let call = shell("pytest", json!({"conversation_id": conversation}));
        send(&repo, "preToolUse", call.clone());
        send(&repo, "postToolUseFailure", merged(call, json!({"failure_type": failure, "error_message": "It failed"})));
    }
    send(&repo, "sessionEnd", json!({}));
    let card = only_card(&repo).has("session", "u1");
    assert_eq!(card.each("commands", "status"), ["failed", "cancelled", "declined"]);
    assert_eq!(exits(&card)[0], "*pytest: 1");
}

#[test]
fn replies_have_the_form_that_it_reads() {
    let repo = with_flagged_work();
    holds(&send(&repo, "sessionStart", json!({}))["additional_context"], "Run the tests");
    repo.foreman("flag earlier -m 'And the linter'").exits(0);
    assert_eq!(send(&repo, "beforeSubmitPrompt", json!({"prompt": "Go on"})), Value::Null);
    holds(&send(&repo, "postToolUse", exited("ls", 0))["additional_context"], "And the linter");
    assert_eq!(send(&repo, "preToolUse", shell("git push --no-verify", json!({})))["permission"], "deny");
    edits(&repo);
    send(&repo, "afterAgentResponse", json!({"text": "All tests pass."}));
    holds(&send(&repo, "stop", json!({"status": "completed", "loop_count": 0}))["followup_message"], "does not back");
    assert_eq!(send(&repo, "stop", json!({"status": "completed", "loop_count": 1})), Value::Null);
}

#[test]
fn a_command_past_its_timeout_has_not_passed() {
    let repo = Repo::new();
    edits(&repo);
    let call = json!({"tool_name": "Shell", "tool_use_id": "t", "tool_input": {"command": "pytest", "timeout": 30000}});
    send(&repo, "preToolUse", call.clone());
    let output = json!({"exitCode": 0, "stdout": "tests/test_app.py .. [  3%]"}).to_string();
    send(&repo, "postToolUse", merged(call, json!({"tool_output": output, "duration": 30012})));
    send(&repo, "afterAgentResponse", json!({"text": "All tests pass."}));
    send(&repo, "stop", json!({"status": "completed", "loop_count": 0}));
    assert_ne!(only_card(&repo).each("claims", "status"), ["verified"]);
}

#[test]
fn a_subagents_own_conversation_is_on_its_parents_card() {
    let repo = Repo::new();
    edits(&repo);
    send(&repo, "subagentStart", json!({"subagent_id": "call-1", "parent_conversation_id": "u1"}));
    let child = json!({"conversation_id": "child", "parent_tool_call_id": "call-1"});
    send(&repo, "preToolUse", shell("pytest", child.clone()));
    send(&repo, "postToolUse", merged(child, exited("pytest", 0)));
    send(&repo, "afterAgentResponse", json!({"text": "All tests pass."}));
    send(&repo, "stop", json!({"status": "completed", "loop_count": 0}));
    only_card(&repo).has("session", "u1").claims(&["verified"]);
}

#[test]
fn a_patch_names_its_files() {
    let repo = Repo::new();
    let patch = "*** Begin Patch\n*** Add File: src/new.py\n+x = 1\n*** End Patch\n";
    let call = json!({"tool_name": "ApplyPatch", "tool_use_id": "t", "tool_input": {"patch": patch}});
    send(&repo, "preToolUse", call.clone());
    repo.write("src/new.py", "x = 1\n");
    send(&repo, "postToolUse", call);
    send(&repo, "sessionEnd", json!({}));
    only_card(&repo).files(&["src/new.py"]);
}
