//! The models and tokens that agents report.

use std::{fs, io::Write, path::Path};

use serde_json::{Value, json};

use crate::support::Repo;

const ID: &str = "00000000-0000-4000-8000-000000000001";

fn append(file: &Path, rows: impl IntoIterator<Item = Value>) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    let mut file = fs::File::options().create(true).append(true).open(file).unwrap();
    rows.into_iter().for_each(|row| file.write_all(format!("{row}\n").as_bytes()).unwrap());
}

fn usage(repo: &Repo) -> Value {
    repo.card(ID).0["usage"].clone()
}

fn tokens(input: u64, cached: u64, output: u64) -> Value {
    json!({"input": input, "cached": cached, "output": output})
}

fn working() -> Repo {
    let repo = Repo::new();
    repo.agent(ID).writes("a.py", "a = 1\n");
    repo
}

fn stop(repo: &Repo, agent: &str, event: &str, transcript: &Path) {
    let payload = json!({"hook_event_name": event, "session_id": ID, "cwd": repo.dir, "transcript_path": transcript});
    repo.feed(&format!("git-foreman hook {agent}"), payload.to_string()).exits(0);
}

/// A row of Claude Code's message with this number.
fn claude(number: i64, model: &str, output: u64) -> Value {
    let usage = json!({"input_tokens": 1, "cache_creation_input_tokens": 2, "cache_read_input_tokens": 100, "output_tokens": output});
    let at = jiff::Timestamp::from_second(1_700_000_000 + number).unwrap();
    json!({"sessionId": ID, "timestamp": at, "message": {"id": format!("m{number}"), "model": model, "usage": usage}})
}

#[test]
fn each_message_of_claude_code_and_its_subagents_counts_once() {
    let repo = working();
    let file = repo.beside(&format!("project/{ID}.jsonl"));
    let mut inherited = claude(0, "large", 7);
    inherited["sessionId"] = "another".into();
    append(&file, [inherited, claude(1, "large", 1), json!("damaged")]);
    stop(&repo, "claude-code", "Stop", &file);
    append(&file, [claude(1, "large", 10)]);
    append(&file, (2..=40).chain(1..=40).map(|number| claude(number, "large", 10)));
    append(&file.with_extension("").join("subagents/agent-a.jsonl"), [claude(50, "small", 5)]);
    stop(&repo, "claude-code", "Stop", &file);
    fs::remove_dir_all(repo.beside("project")).unwrap();
    assert_eq!(usage(&repo), json!({"large": tokens(120, 4000, 400), "small": tokens(3, 100, 5)}));
    repo.foreman(&format!("show {ID}")).says("large, small; tokens: 123 in, 4.1k cached, 405 out");
}

#[test]
fn a_hook_reads_a_portion_of_a_long_transcript_and_the_card_the_rest() {
    let repo = working();
    let file = repo.beside(&format!("project/{ID}.jsonl"));
    append(&file, [claude(1, "large", 1), json!("x".repeat(9 << 20)), claude(2, "large", 1)]);
    stop(&repo, "claude-code", "Stop", &file);
    let tally: Value = serde_json::from_str(&repo.read(&format!(".git/foreman/usage/{ID}"))).unwrap();
    assert!(tally["sources"][file.to_str().unwrap()]["offset"].as_u64().unwrap() <= 4 << 20);
    assert_eq!(usage(&repo), json!({"large": tokens(6, 200, 2)}));
}

#[test]
fn nothing_is_shown_where_nothing_is_reported() {
    let repo = working();
    stop(&repo, "claude-code", "Stop", &repo.beside("missing.jsonl"));
    assert_eq!(usage(&repo), Value::Null);
    repo.foreman(&format!("show {ID}")).never_says("tokens");
}

#[test]
fn codex_counts_its_subagents_and_not_its_neighbours() {
    let repo = working();
    let file = |id: &str| repo.beside(&format!("sessions/2020/01/01/rollout-2020-01-01T10-00-00-{id}.jsonl"));
    let figures = json!({"input_tokens": 30, "cached_input_tokens": 20, "output_tokens": 5, "total_tokens": 35});
    let meta = |root: &str| json!({"type": "session_meta", "payload": {"session_id": root}});
    let record = |thread: &str| json!({"type": "token_usage_record", "payload": {"thread_id": thread, "response_id": thread, "model": "new", "usage": figures}});
    let count = json!({"type": "event_msg", "payload": {"type": "token_count", "info": {"total_token_usage": figures, "last_token_usage": figures}}});
    append(&file(ID), [meta(ID), record(ID), count.clone()]);
    append(&file("forked"), [meta(ID), record(ID), count.clone(), record("forked")]);
    append(
        &file("older"),
        [meta(ID), json!({"type": "turn_context", "payload": {"model": "old"}}), count.clone(), count],
    );
    append(&file("neighbour"), [meta("neighbour"), record("neighbour")]);
    stop(&repo, "codex", "Stop", &file(ID));
    assert_eq!(usage(&repo), json!({"new": tokens(20, 40, 10), "old": tokens(10, 20, 5)}));
}

#[test]
fn gemini_repeats_its_messages() {
    let repo = working();
    let file = repo.beside("chats/session-2020-01-01T10-00-00000000.jsonl");
    let row = |id| json!({"id": id, "model": "pro", "tokens": {"input": 30, "cached": 20, "tool": 1, "output": 5, "thoughts": 2}});
    append(&file, [row("a"), row("a"), json!({"$set": {"messages": [row("a")]}})]);
    append(&repo.beside(&format!("chats/{ID}/child.jsonl")), [row("b")]);
    stop(&repo, "gemini", "AfterAgent", &file);
    assert_eq!(usage(&repo), json!({"pro": tokens(22, 40, 14)}));
}

#[test]
fn copilot_and_opencode_report_each_call() {
    let repo = working();
    let file = repo.beside("events.jsonl");
    let figures =
        json!({"model": "one", "inputTokens": 30, "cacheReadTokens": 20, "outputTokens": 5, "apiCallId": "a"});
    let said = json!({"type": "assistant.message", "timestamp": jiff::Timestamp::now(), "data": {"content": "Done."}});
    append(&file, [json!({"type": "session.usage_record", "id": "1", "data": {"usage": figures}}), said]);
    let payload = json!({"sessionId": ID, "cwd": repo.dir, "transcriptPath": file});
    repo.feed("git-foreman hook copilot agentStop", payload.to_string()).exits(0);
    assert_eq!(usage(&repo), json!({"one": tokens(10, 20, 5)}));

    let repo = working();
    let figures = json!({"input": 10, "output": 5, "reasoning": 2, "cache": {"read": 20, "write": 1}});
    let message = json!({"id": "a", "modelID": "two", "tokens": figures});
    let idle = json!({"type": "session.idle", "properties": {"sessionID": ID}, "usage": [message, message]});
    repo.feed("git-foreman hook opencode", json!({"hook": "event", "payload": idle}).to_string()).exits(0);
    assert_eq!(usage(&repo), json!({"two": tokens(11, 20, 7)}));
}
