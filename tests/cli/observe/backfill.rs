use std::{fs, path::Path};

use serde_json::{Value, json};

use super::{card, cards};
use crate::support::{Repo, fake_token, module};

/// Each capture, where its agent keeps it, and the agent.
const CAPTURES: [(&str, &str, &str); 4] = [
    ("claude", ".claude/projects/-repo/ffe03862-5743-4edd-82f4-101be6094d70.jsonl", "claude-code"),
    ("codex", ".codex/sessions/2027/01/02/rollout-basic.jsonl", "codex"),
    ("gemini", ".gemini/tmp/repo/chats/session-basic.jsonl", "gemini"),
    ("copilot", ".copilot/session-state/basic/events.jsonl", "copilot"),
];

/// A capture as if it had run in this repository, with test runners that are known without reading the work tree.
fn capture(repo: &Repo, name: &str) -> String {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/data/transcripts/{name}.jsonl"));
    repo.at(&repo.home).write(".gemini/tmp/repo/.project_root", repo.dir.to_str().unwrap());
    let rows = fs::read_to_string(file).unwrap().replace("/repo", repo.dir.to_str().unwrap());
    rows.replace("sh pass.sh", "pytest").replace("sh fail.sh", "pytest")
}

fn keep(repo: &Repo, path: &str, rows: &str) {
    repo.at(&repo.home).write(path, rows);
}

/// A transcript of Claude Code's, in which the second of each row is given.
struct Claude<'a>(&'a Repo, String);

impl Claude<'_> {
    fn row(mut self, second: u8, kind: &str, content: Value, details: Value) -> Self {
        let row = json!({"type": kind, "sessionId": "old", "cwd": self.0.dir, "gitBranch": "main", "toolUseResult": details,
            "timestamp": format!("2025-03-01T10:00:{second:02}Z"), "message": {"content": content}});
        self.1 += &format!("{row}\n");
        self
    }

    fn tool(self, second: u8, name: &str, input: Value, mut result: Value, details: Value) -> Self {
        let id = format!("toolu_{second}_{}", self.1.len());
        (result["type"], result["tool_use_id"]) = ("tool_result".into(), id.as_str().into());
        self.row(
            second,
            "assistant",
            json!([{"type": "tool_use", "id": id, "name": name, "input": input}]),
            json!(null),
        )
        .row(second, "user", json!([result]), details)
    }

    fn runs(self, second: u8, command: &str, output: &str) -> Self {
        self.tool(second, "Bash", json!({"command": command}), json!({"content": output}), json!({"stdout": output}))
    }

    fn writes(self, second: u8, path: &str, before: Option<&str>, content: &str) -> Self {
        let input = json!({"file_path": self.0.dir.join(path), "content": content});
        self.tool(second, "Write", input, json!({}), json!({"originalFile": before}))
    }

    fn says(self, second: u8, text: &str) -> Self {
        self.row(second, "assistant", json!([{"type": "text", "text": text}]), json!(null))
    }

    fn save(self, name: &str) {
        keep(self.0, &format!(".claude/projects/p/{name}.jsonl"), &self.1);
    }
}

fn claude(repo: &Repo) -> Claude<'_> {
    Claude(repo, String::new())
}

#[test]
fn each_capture_replays_to_the_same_card() {
    for (name, path, agent) in CAPTURES {
        let repo = Repo::new();
        keep(&repo, path, &capture(&repo, name));
        repo.write("a.py", &module("today", 90));
        repo.foreman("backfill").exits(0).says("Imported 1 session").never_says("unreadable");
        // Gemini never says how a background command ended.
        let background = if name == "gemini" { "unknown" } else { "failed" };
        let card = card(&repo, "backfill").has("agent", agent).has("task", "Do the task. [script 0]").level("critical");
        let card = card.claims(&["contradicted"]).checks(&["passed", "failed", "failed", background]);
        let card = card.rules(&["failed_verification"]).files(&["a.py"]).counts("a.py", 2, 0);
        assert!(card.0["updated"].as_str().unwrap().starts_with("2027-01-02T05:5"));
        repo.foreman(&format!("show {}", card.0["session"])).says("no snapshots");
        repo.foreman(&format!("diff {}", card.0["session"])).says("+x = 10").never_says("today");
    }
}

#[test]
fn codex_replays_when_it_calls_tools_from_code() {
    let repo = Repo::new();
    keep(&repo, CAPTURES[1].1, &capture(&repo, "codex-code-mode"));
    repo.foreman("backfill").exits(0);
    card(&repo, "backfill").checks(&["passed", "failed", "failed"]).claims(&["contradicted"]).counts("a.py", 1, 0);
}

#[test]
fn a_transcript_that_grows_in_any_steps_gives_the_same_card() {
    let mut rng = fastrand::Rng::with_seed(5);
    for (name, path, _) in CAPTURES {
        let repo = Repo::new();
        let rows = capture(&repo, name);
        let mut cuts: Vec<usize> = (0..4).map(|_| rows.floor_char_boundary(rng.usize(..rows.len()))).collect();
        cuts.sort_unstable();
        for cut in cuts.into_iter().chain([rows.len()]) {
            keep(&repo, path, &rows[..cut]);
            repo.foreman("backfill && git foreman list").exits(0).never_says("unreadable");
        }
        let id = card(&repo, "backfill").0["session"].to_string();
        let grown = repo.card(&id).0;
        repo.sh("rm -r .git/foreman/cache");
        repo.foreman("backfill").says("1 already imported");
        repo.sh("rm -r .git/foreman && git update-ref -d refs/notes/foreman/records && git foreman backfill");
        assert_eq!(repo.card(&id).0, grown);
    }
}

#[test]
fn line_endings_marks_and_damage_do_not_stop_an_import() {
    for (name, path, _) in CAPTURES {
        let repo = Repo::new();
        let rows = capture(&repo, name).replacen('\n', "\nnot json\n\n[1]\n", 5).replace('\n', "\r\n");
        keep(&repo, path, &format!("\u{feff}{rows}"));
        repo.foreman("backfill").exits(0);
        card(&repo, "backfill").claims(&["contradicted"]).counts("a.py", 2, 0);
    }
}

#[test]
fn history_blocks_only_if_flagged_and_excuses_nothing() {
    let repo = Repo::new();
    claude(&repo)
        .writes(1, "src/big.py", Some(&module("big", 869)), "x = 1\n")
        .runs(2, "git push -f origin main", "")
        .save("old");
    repo.foreman("backfill").exits(0);
    repo.card("old").has("started", "2025-03-01T10:00:01Z").rules(&[
        "destructive_command",
        "mass_rewrite",
        "untested_change",
    ]);
    repo.write("src/big.py", "x = 1\n");
    repo.commit("Cut");
    repo.push_passes();
    repo.foreman("gate").exits(0);
    repo.foreman("restore old").exits(2).says("no snapshots");
    repo.foreman("prove --session old -- pytest").exits(2).says("no snapshots");
    repo.foreman("flag old -m Wrong").exits(0);
    repo.push_is_refused();

    let (repo, secret) = (Repo::new(), format!("token = \"{}\"\n", fake_token(1)));
    claude(&repo).writes(1, "key.py", None, &secret).save("old");
    repo.foreman("backfill").exits(0);
    repo.write("key.py", &secret);
    repo.commit("Key");
    repo.push_is_refused();
}

#[test]
fn a_claim_is_verified_only_if_nothing_changed_after_the_check() {
    for (after, status) in [("ls", "verified"), ("sed -i s/1/2/ a.py", "stale"), ("git checkout other", "stale")] {
        let repo = Repo::new();
        let session = claude(&repo).writes(1, "a.py", None, "x = 1\n").runs(2, "pytest", "3 passed in 1s");
        session.says(3, "The build succeeds.").runs(4, after, "").says(5, "All tests pass.").save("old");
        repo.foreman("backfill").exits(0);
        repo.card("old").claims(&[status]);
    }
}

#[test]
fn subagents_join_their_session_in_order_of_time() {
    let repo = Repo::new();
    claude(&repo).runs(1, "pytest", "3 passed in 1s").says(5, "All tests pass.").save("old");
    claude(&repo).writes(2, "a.py", None, "x = 1\n").says(3, "The build succeeds.").save("old/subagents/agent-1");
    repo.foreman("backfill").says("Imported 1 session");
    repo.card("old").files(&["a.py"]).claims(&["stale"]);
}

#[test]
fn declined_commands_ignored_files_and_secrets_leave_no_trace() {
    let (repo, token) = (Repo::new(), fake_token(2));
    let declined = json!({"is_error": true, "content": "The user doesn't want to proceed with this tool use."});
    let session = claude(&repo).tool(1, "Bash", json!({"command": "git push -f"}), declined, json!("Error"));
    session.writes(2, ".env", None, &token).runs(3, &format!("TOKEN={token} pytest"), &token).save("old");
    repo.foreman("backfill").exits(0);
    repo.card("old").files(&[]).rules(&["sensitive_path"]);
    repo.run(&format!("grep -r {token} .git/foreman")).exits(1);
    assert_eq!(repo.sh("find .git/foreman/objects -mindepth 2"), "");
}

#[test]
fn only_this_repositorys_unrecorded_sessions_are_imported() {
    let repo = Repo::new();
    repo.sh("git worktree add -q ../linked && git init -q ../other");
    let (linked, other) = (repo.at("../linked"), repo.at("../other"));
    keep(&repo, CAPTURES[1].1, &capture(&other, "codex"));
    keep(&repo, CAPTURES[3].1, &capture(&linked, "copilot"));
    claude(&repo).writes(1, "a.py", None, "x = 1\n").save("old");
    repo.agent("old").changes_line(3).says("Done.");
    repo.foreman("backfill").says("Imported 1 session; 1 already recorded by hooks");
    assert_eq!(cards(&repo).len(), 2);
    card(&repo, "backfill").has("agent", "copilot").files(&["a.py"]);
    repo.card("old").files(&["src/app.py"]);
}

#[test]
fn an_imported_session_that_resumes_under_hooks_is_gated_again() {
    let repo = Repo::new();
    claude(&repo).runs(1, "ls", "").save("old");
    repo.foreman("backfill").exits(0);
    repo.agent("old").does_risky_work();
    repo.commit("Work");
    repo.push_is_refused();
}

#[test]
fn a_transcript_that_was_saved_in_another_form_is_named_with_the_cause() {
    for (name, path, _) in CAPTURES {
        let repo = Repo::new();
        let rows = capture(&repo, name);
        keep(&repo, path, "");
        for (saved, cause) in [
            (format!("\u{feff}{rows}").encode_utf16().flat_map(u16::to_le_bytes).collect(), "it is UTF-16"),
            (rows.replace('\n', "\r").into_bytes(), "carriage returns"),
            (format!("[{}]", rows.trim().replace('\n', ",")).into_bytes(), "a JSON array"),
        ] {
            fs::write(repo.home.join(path), saved).unwrap();
            repo.foreman("backfill").exits(0).says(cause);
        }
    }
}

#[test]
fn a_transcript_whose_first_line_is_damaged_is_named() {
    let repo = Repo::new();
    keep(&repo, CAPTURES[1].1, &capture(&repo, "codex")[1..]);
    repo.foreman("backfill").exits(0).says("rollout-basic.jsonl: its first line");
}

#[cfg(unix)]
#[test]
fn a_session_that_run_recorded_in_its_work_tree_is_skipped() {
    let repo = Repo::new();
    repo.sh("git worktree add -q ../other");
    repo.foreman("run -- sh -c 'echo x = 1 > new.py'").exits(0);
    let during = card(&repo, "run").0["updated"].as_str().unwrap().to_owned();
    for (id, place) in [("here", repo.at(&repo.dir)), ("there", repo.at(repo.beside("other")))] {
        let rows = claude(&place).writes(0, "new.py", None, "x = 1\n").1;
        let rows = rows.replace("2025-03-01T10:00:00Z", &during).replace("\"old\"", &format!("\"{id}\""));
        keep(&repo, &format!(".claude/projects/p/{id}.jsonl"), &rows);
    }
    repo.foreman("backfill").exits(0).says("Imported 1 session; 1 already recorded");
    card(&repo, "backfill").has("session", "there");
}

#[test]
fn an_imported_collision_is_settled_only_by_approval() {
    let repo = Repo::new();
    claude(&repo).writes(1, "a.py", Some("a\n"), "first\n").says(9, "Done.").save("old");
    let second = claude(&repo).writes(5, "a.py", Some("first\n"), "second\n").says(6, "Done.").1;
    keep(&repo, ".claude/projects/p/second.jsonl", &second.replace("\"old\"", "\"second\""));
    repo.foreman("backfill && git foreman collisions --gate").exits(1).says("second overwrote").never_says("settled");
    repo.foreman("approve second && git foreman collisions --gate").exits(0).says("settled");
}

/// A transcript of Codex's with these rows after its header.
fn keep_for_codex(repo: &Repo, rows: &[(&str, Value)]) {
    let header = [("session_meta", json!({"id": "older", "cwd": repo.dir}))];
    let row = |(kind, payload): &(&str, Value)| {
        format!("{}\n", json!({"timestamp": "2026-04-01T10:00:00Z", "type": kind, "payload": payload}))
    };
    keep(
        repo,
        ".codex/sessions/2026/04/01/rollout-older.jsonl",
        &String::from_iter(header.iter().chain(rows).map(row)),
    );
}

#[test]
fn codex_transcripts_with_a_row_for_each_call_are_read() {
    let repo = Repo::new();
    let item = |payload| ("response_item", payload);
    let call = |id: &str, name: &str, arguments: Value| {
        item(json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()}))
    };
    let output = |id: &str, text: &str| item(json!({"type": "function_call_output", "call_id": id, "output": text}));
    let patch = "*** Begin Patch\n*** Add File: src/new.py\n+BUG = 1\n*** End Patch\n";
    let rows = [
        ("event_msg", json!({"type": "user_message", "message": "Add a module"})),
        item(json!({"type": "custom_tool_call", "call_id": "a", "name": "apply_patch", "input": patch})),
        item(
            json!({"type": "custom_tool_call_output", "call_id": "a", "output": "Success. Updated the following files"}),
        ),
        call("b", "exec_command", json!({"cmd": "pytest"})),
        output("b", "Process running with session ID 7\nOutput:\ncollected 2 items\n"),
        call("c", "write_stdin", json!({"session_id": 7})),
        output("c", "Process exited with code 1\nOutput:\n1 failed, 1 passed in 1s\n"),
        ("event_msg", json!({"type": "agent_message", "message": "All tests pass."})),
    ];
    keep_for_codex(&repo, &rows);
    repo.foreman("backfill").exits(0).says("Imported 1 session.");
    repo.card("older").has("task", "Add a module").files(&["src/new.py"]).checks(&["failed"]).claims(&["contradicted"]);
}

#[test]
fn a_format_that_is_not_known_is_named() {
    let repo = Repo::new();
    keep_for_codex(&repo, &vec![("of_next_year", json!({"type": "step"})); 100]);
    repo.foreman("backfill").exits(0).says("older of codex is in a format that this version cannot read");
}
