//! An agent that really edits and runs things, and reports them as Claude Code does.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{Ran, Repo};

static CALLS: AtomicUsize = AtomicUsize::new(0);

pub struct Agent {
    pub repo: Repo,
    pub session: String,
    /// What the hooks gave the model as the session began.
    pub context: String,
}

impl Agent {
    pub fn start(repo: &Repo, session: &str, task: &str) -> Self {
        let repo = repo.with_env("CLAUDE_CODE_CHILD_SESSION", "1").with_env("CLAUDE_CODE_SESSION_ID", session);
        let mut agent = Self { repo, session: session.to_owned(), context: String::new() };
        agent.context = agent.hook("SessionStart", json!({})) + &agent.prompt(task);
        agent
    }

    /// Returns the hook's reply, having checked that it did no harm.
    #[track_caller]
    pub fn hook(&self, event: &str, mut payload: Value) -> String {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.session.as_str().into();
        payload["cwd"] = json!(self.repo.dir);
        let ran = self.repo.feed("git-foreman hook claude-code", payload.to_string()).exits(0);
        assert_eq!(ran.err, "");
        ran.out
    }

    pub fn prompt(&self, text: &str) -> String {
        self.hook("UserPromptSubmit", json!({"prompt": text}))
    }

    /// Announces a tool. Returns its payload, and the hook's reply.
    pub fn before(&self, tool: &str, input: Value) -> (Value, String) {
        let id = format!("toolu_{}", CALLS.fetch_add(1, Ordering::Relaxed));
        let payload = json!({"tool_name": tool, "tool_input": input, "tool_use_id": id});
        let reply = self.hook("PreToolUse", payload.clone());
        (payload, reply)
    }

    pub fn begins(&self, command: &str) -> Value {
        self.before("Bash", json!({"command": command})).0
    }

    pub fn ends(&self, mut call: Value, code: i32, output: &str) -> &Self {
        if code == 0 {
            call["tool_response"] = json!({"stdout": output, "stderr": "", "interrupted": false});
        } else {
            call["error"] = format!("Exit code {code}\n{output}").into();
        }
        self.hook(if code == 0 { "PostToolUse" } else { "PostToolUseFailure" }, call);
        self
    }

    /// Runs a command, unless the hook denies it.
    pub fn tries(&self, command: &str) -> Ran {
        let (call, reply) = self.before("Bash", json!({"command": command}));
        if !reply.is_empty() {
            return Ran { code: -1, out: reply, err: String::new() };
        }
        let ran = self.repo.run(command);
        self.ends(call, ran.code, &ran.all());
        ran
    }

    #[track_caller]
    pub fn runs(&self, command: &str) -> &Self {
        self.tries(command).exits(0);
        self
    }

    #[track_caller]
    pub fn fails(&self, command: &str) -> &Self {
        assert!(self.tries(command).code > 0);
        self
    }

    /// Reports a command without running it.
    pub fn reports(&self, command: &str, code: i32, output: &str) -> &Self {
        self.ends(self.begins(command), code, output)
    }

    /// Starts a command in the background, and returns its id.
    pub fn backgrounds(&self, command: &str) -> String {
        let mut call = self.before("Bash", json!({"command": command, "run_in_background": true})).0;
        call["tool_response"] = json!({"stdout": "", "stderr": "", "backgroundTaskId": "b1"});
        self.hook("PostToolUse", call.clone());
        call["tool_use_id"].as_str().unwrap().to_owned()
    }

    pub fn hears_of(&self, id: &str, code: i32) -> &Self {
        let (status, how) = if code == 0 {
            ("completed", "completed (exit code 0)".to_owned())
        } else {
            ("failed", format!("failed with exit code {code}"))
        };
        self.prompt(&format!(
            "<task-notification>\n<tool-use-id>{id}</tool-use-id>\n<status>{status}</status>\n\
             <summary>Background command \"it\" {how}</summary>\n</task-notification>"
        ));
        self
    }

    pub fn writes(&self, path: &str, content: &str) -> &Self {
        let (call, _) = self.before("Write", json!({"file_path": self.repo.dir.join(path), "content": content}));
        self.repo.write(path, content);
        self.hook("PostToolUse", call);
        self
    }

    #[track_caller]
    pub fn edits(&self, path: &str, old: &str, new: &str) -> &Self {
        let (call, _) =
            self.before("Edit", json!({"file_path": self.repo.dir.join(path), "old_string": old, "new_string": new}));
        self.repo.replace(path, old, new);
        self.hook("PostToolUse", call);
        self
    }

    /// A small change to the code, on one line.
    pub fn changes_line(&self, line: usize) -> &Self {
        self.edits("src/app.py", &format!("compute({line}, "), &format!("recompute({line}, "))
    }

    /// A change with a claim that nothing backs: high.
    pub fn does_risky_work(&self) -> &Self {
        self.changes_line(10).says("All tests pass.")
    }

    pub fn says(&self, message: &str) -> &Self {
        self.hook("Stop", json!({"last_assistant_message": message, "stop_hook_active": false}));
        self
    }
}
