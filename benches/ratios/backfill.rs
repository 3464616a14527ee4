//! `backfill`: how fast it reads Claude Code's transcripts, and in how much memory.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
};

use serde_json::{Value, json};

use crate::{
    measure::{foreman, peak_memory, report_figure},
    support::{Repo, module},
};

/// The rounds of work in each session. The first alone is larger than the memory that is allowed.
const SESSIONS: [(usize, usize); 2] = [(1, 1_500), (100, 15)];

/// One turn: the agent reads four files, searches, edits one and runs the tests. No two turns are alike.
fn turn(repo: &Repo, session: &str, number: usize) -> Vec<Value> {
    let row = |kind: &str, content: Value, details: Value| {
        json!({"type": kind, "sessionId": session, "cwd": repo.dir, "gitBranch": "main", "toolUseResult": details,
            "timestamp": jiff::Timestamp::from_second(1_700_000_000 + number as i64).unwrap(), "message": {"content": content}})
    };
    let mut rows = vec![row("user", format!("Do task {number}").into(), Value::Null)];
    let mut tool = |name: &str, input: Value, output: &str, details: Value| {
        let id = format!("toolu_{number}_{}", rows.len());
        rows.push(
            json!({"type": "attachment", "attachment": {"type": "total_tokens_reminder", "text": module("note", 8)}}),
        );
        rows.push(row("assistant", json!([{"type": "tool_use", "id": id, "name": name, "input": input}]), Value::Null));
        rows.push(row("user", json!([{"type": "tool_result", "tool_use_id": id, "content": output}]), details));
    };
    let (file, source) =
        (repo.dir.join(format!("src/unit{}.py", number % 200)), module(&format!("{session}_{number}"), 300));
    for _ in 0..4 {
        tool("Read", json!({"file_path": file}), &source, json!({"file": {"content": source}}));
    }
    let found = module("found", 40);
    tool(
        "Bash",
        json!({"command": format!("grep -rn value_{number} src | head -40")}),
        &found,
        json!({"stdout": found}),
    );
    let edit = json!({"file_path": file, "old_string": "compute(7, ", "new_string": "recompute(7, "});
    tool("Edit", edit, "The file has been updated.", json!({"originalFile": source}));
    let passed = format!("{}\n42 passed in 0.{number}s", "tests/test_app.py ......\n".repeat(7));
    tool("Bash", json!({"command": "pytest -q"}), &passed, json!({"stdout": passed}));
    rows.push(row("assistant", json!([{"type": "text", "text": "All tests pass."}]), Value::Null));
    rows
}

pub fn run() {
    let repo = Repo::new();
    let (dir, mut bytes) = (repo.home.join(".claude/projects/repo"), 0);
    fs::create_dir_all(&dir).unwrap();
    for (count, turns) in SESSIONS {
        for session in (0..count).map(|number| format!("s{count}_{number}")) {
            let mut file = BufWriter::new(File::create(dir.join(format!("{session}.jsonl"))).unwrap());
            for row in (0..turns).flat_map(|number| turn(&repo, &session, number)).map(|row| format!("{row}\n")) {
                file.write_all(row.as_bytes()).unwrap();
                bytes += row.len();
            }
        }
    }
    let megabytes = bytes as f64 / 1e6;
    let speed = |args: &[&str]| format!("{:.0} MB/s", megabytes / foreman(&repo, args, "").as_secs_f64());
    report_figure(&format!("`backfill` of {megabytes:.0} MB"), &speed(&["backfill"]));
    report_figure("The first `list` afterwards, which judges it all", &speed(&["list"]));
    assert_eq!(repo.foreman("list --all --json").json().as_array().unwrap().len(), 101);
    repo.sh("rm -r .git/foreman && git update-ref -d refs/notes/foreman/records");
    report_figure("Peak memory of `backfill`", &peak_memory(&repo, "backfill"));
}
