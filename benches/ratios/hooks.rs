//! Hooks, in a small repository and a large one.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{
    measure::{foreman, git, large_tree, medians, report},
    support::{Repo, module},
};

pub fn hook(repo: &Repo, event: &str, mut payload: Value) -> Duration {
    (payload["hook_event_name"], payload["session_id"], payload["cwd"]) =
        (event.into(), "bench".into(), json!(repo.dir));
    foreman(repo, &["hook", "claude-code"], &payload.to_string())
}

/// The cost of both hooks around a tool.
pub fn around(repo: &Repo, tool: &str, input: Value, round: usize, act: impl FnOnce()) -> Duration {
    let mut payload =
        json!({"tool_name": tool, "tool_input": input, "tool_use_id": format!("{tool}-{round}-{}", fastrand::u32(..))});
    let before = hook(repo, "PreToolUse", payload.clone());
    act();
    payload["tool_response"] = json!({"stdout": module("output", 40)});
    before + hook(repo, "PostToolUse", payload)
}

fn edit(repo: &Repo, round: usize) {
    repo.write("src/app.py", &format!("{}round = {round}{}\n", module("app", 200), fastrand::u32(..)));
}

/// The mean of the two hooks around a file edit, and around a read-only command.
pub fn cheap_hooks(repo: &Repo, setting: &str) {
    let rev_parse = || git(repo, &["rev-parse", "HEAD"]);
    let file = |round| {
        around(repo, "Edit", json!({"file_path": repo.dir.join("src/app.py")}), round, || edit(repo, round)) / 2
    };
    report(&format!("One hook on a file edit, {setting}"), "git rev-parse HEAD", medians(200, file, rev_parse));
    let read = |round| around(repo, "Bash", json!({"command": "grep -rn 'compute(' src | head -20"}), round, || ()) / 2;
    report(&format!("One hook on a read-only command, {setting}"), "git rev-parse HEAD", medians(200, read, rev_parse));
}

pub fn shell_hooks(repo: &Repo, setting: &str) {
    let shell =
        |round| around(repo, "Bash", json!({"command": "python3 tools/generate.py"}), round, || edit(repo, round));
    report(
        &format!("Both hooks round a shell command, {setting}"),
        "git status",
        medians(15, shell, || git(repo, &["status"])),
    );
}

pub fn run() {
    let small = Repo::new();
    cheap_hooks(&small, "6 files");
    shell_hooks(&small, "6 files");
    let large = large_tree();
    let files = format!("{} files", large.sh("git ls-files | wc -l").trim());
    cheap_hooks(&large, &files);
    shell_hooks(&large, &files);
}
