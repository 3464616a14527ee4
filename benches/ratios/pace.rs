//! Both hooks of a step at an agent's pace, beside those of git-ai if `FOREMAN_BENCH_GIT_AI` names its binary.
//!
//! A pause lets the processor's caches and clock cool down, which back-to-back runs hide.

use std::{thread::sleep, time::Duration};

use serde_json::{Value, json};

use crate::{
    measure::{git, large_tree, medians, report, time},
    support::{BINARY, Repo, module},
};

const PAUSE: Duration = Duration::from_millis(100);

/// git-ai, with its daemon running until this is dropped.
struct Peer<'a>(&'a Repo, String);

impl<'a> Peer<'a> {
    fn start(repo: &'a Repo) -> Option<Self> {
        let program = std::env::var("FOREMAN_BENCH_GIT_AI").ok()?;
        let settings = json!({"telemetry_oss": "off", "disable_version_checks": true, "disable_auto_updates": true});
        repo.at(&repo.home).write(".git-ai/config.json", &settings.to_string());
        time(repo, &program, &["bg", "start"], "");
        Some(Self(repo, program))
    }
}

impl Drop for Peer<'_> {
    fn drop(&mut self) {
        time(self.0, &self.1, &["bg", "shutdown"], "");
    }
}

struct Step {
    name: &'static str,
    tool: &'static str,
    /// A file tool has none.
    command: Option<&'static str>,
    edits: bool,
}

const EDIT: Step = Step { name: "File edit", tool: "Edit", command: None, edits: true };
const SHELL: Step =
    Step { name: "Shell command", tool: "Bash", command: Some("python3 tools/generate.py"), edits: true };
const READ: Step =
    Step { name: "Read-only command", tool: "Bash", command: Some("grep -rn compute src"), edits: false };

impl Step {
    fn cost(&self, repo: &Repo, program: &str, args: &[&str]) -> Duration {
        let input =
            self.command.map_or_else(|| json!({"file_path": repo.dir.join("src/app.py")}), |it| json!({"command": it}));
        let mut payload = json!({
            "session_id": "bench", "cwd": repo.dir, "transcript_path": repo.beside("transcript.jsonl"),
            "tool_name": self.tool, "tool_input": input, "tool_use_id": format!("call-{}", fastrand::u64(..)),
        });
        let hook = |payload: &mut Value, event: &str| {
            payload["hook_event_name"] = event.into();
            sleep(PAUSE);
            time(repo, program, args, &payload.to_string())
        };
        let before = hook(&mut payload, "PreToolUse");
        if self.edits {
            repo.write("src/app.py", &format!("{}round = {}\n", module("app", 200), fastrand::u64(..)));
        }
        payload["tool_response"] = json!({"stdout": module("output", 40)});
        before + hook(&mut payload, "PostToolUse")
    }
}

fn measure(repo: &Repo, steps: &[Step], rounds: usize) {
    repo.write("../transcript.jsonl", "");
    let (peer, files) = (Peer::start(repo), repo.sh("git ls-files | wc -l"));
    for step in steps {
        let theirs = || match &peer {
            Some(Peer(_, program)) => step.cost(repo, program, &["checkpoint", "claude", "--hook-input", "stdin"]),
            None => {
                sleep(PAUSE);
                git(repo, &["status"])
            }
        };
        let costs = medians(rounds, |_| step.cost(repo, BINARY, &["hook", "claude-code"]), theirs);
        report(
            &format!("{}, {} files", step.name, files.trim()),
            if peer.is_some() { "git-ai" } else { "git status" },
            costs,
        );
    }
}

pub fn run() {
    let usual = Repo::new();
    (0..800).for_each(|n| usual.write(&format!("src/part{}/file{n}.py", n / 15), &module(&format!("m{n}"), 50)));
    usual.sh("git add -A && git commit -qm Tree && git repack -adq && sleep 2 && git status -s");
    measure(&usual, &[EDIT, SHELL, READ], 31);
    measure(&large_tree(), &[SHELL], 11);
}
