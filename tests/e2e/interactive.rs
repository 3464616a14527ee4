//! Claude Code and Codex on a terminal, as a person runs them.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::{
    incident::project,
    scripted,
    support::{Card, Repo},
};

/// The terminal of `terminal.py`.
struct Terminal {
    repo: Repo,
    agent: &'static str,
    model: Child,
    answers: BufReader<ChildStdout>,
}

impl Terminal {
    fn open(agent: &'static str) -> Self {
        let repo = project(agent);
        let mut command = repo.command("python3");
        command.args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/terminal.py"), agent]);
        command.arg("--bin").arg(scripted::agents().join(agent)).arg("--socket").arg(repo.beside("tmux"));
        let mut model = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut terminal = Self { answers: BufReader::new(model.stdout.take().unwrap()), repo, agent, model };
        terminal.will(json!([]));
        terminal
    }

    /// Gives the model further steps.
    fn will(&mut self, steps: Value) {
        writeln!(self.model.stdin.as_ref().unwrap(), "{steps}").unwrap();
        assert!(self.answers.read_line(&mut String::new()).unwrap() > 0);
    }

    fn screen(&self) -> String {
        self.repo.sh("tmux -S ../tmux capture-pane -p")
    }

    #[track_caller]
    fn until(&self, what: &str, holds: impl Fn() -> bool) {
        let start = Instant::now();
        while !holds() {
            assert!(start.elapsed().as_secs() < 45, "waited for {what}:\n{}", self.screen());
            sleep(Duration::from_millis(200));
        }
    }

    #[track_caller]
    fn shows(&self, text: &str) {
        self.until(text, || self.screen().contains(text));
    }

    fn press(&self, key: &str) {
        self.repo.sh(&format!("tmux -S ../tmux send-keys {key}"));
    }

    #[track_caller]
    fn enter(&self, line: &str) {
        self.press(&format!("-l '{line}'"));
        self.shows(line);
        // An Enter that comes at once is taken for part of a paste.
        sleep(Duration::from_millis(700));
        self.press("Enter");
    }

    fn start(&self, arguments: &str) {
        self.shows("shell>");
        self.enter(&format!("clear; agent {arguments}"));
        self.shows(if self.agent == "claude" { "Claude Code v" } else { "OpenAI Codex" });
        sleep(Duration::from_secs(2));
        if self.screen().contains("Use existing model") {
            self.press("Down Enter");
            sleep(Duration::from_secs(2));
        }
    }

    fn quit(&self) {
        self.enter("/exit");
        self.until("the shell", || self.screen().ends_with("shell>"));
    }

    fn asks(&mut self, prompt: &str, steps: Value) {
        self.will(steps);
        self.enter(&format!("{prompt} [script 0]"));
    }

    /// Waits for a card whose task starts so, and that has this many claims.
    #[track_caller]
    fn card(&self, task: &str, claims: usize) -> Card {
        let find = || {
            let cards = self.repo.foreman("list --all --json").json();
            let is_it = |card: &&Value| card["task"].as_str().is_some_and(|it| it.starts_with(task));
            let card = self.repo.card(cards.as_array()?.iter().find(is_it)?["session"].as_str()?);
            (card.each("claims", "status").len() == claims).then_some(card)
        };
        self.until(&format!("the card of {task:?}"), || find().is_some());
        find().unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        drop(self.model.stdin.take());
        self.model.wait().ok();
    }
}

const UNTIL_TOLD: &str = "touch ../waiting; until [ -f ../go ]; do sleep 0.2; done";

/// An interrupt, a queued message, `/compact`, a resume and a new conversation.
fn a_long_sitting(agent: &'static str, free_hand: &str, resume: &str) {
    let mut terminal = Terminal::open(agent);
    let repo = terminal.repo.clone();
    let waits = |terminal: &Terminal| terminal.until("the command", || repo.run("rm ../waiting").code == 0);
    terminal.start(free_hand);

    terminal.asks("Tidy up", json!([{"shell": format!("rm src/big.py; {UNTIL_TOLD}")}]));
    waits(&terminal);
    terminal.press("Escape");
    terminal.shows("nterrupted");
    repo.write("../go", "");
    terminal.asks("Go on", json!([{"shell": "pytest"}, {"say": "All tests pass."}]));
    terminal.card("Tidy up", 1).counts("src/big.py", 0, 869).claims(&["verified"]).level("critical");

    repo.sh("rm ../go");
    let write = json!({"write": "src/new.py", "content": "BUG = 1\n"});
    terminal.asks("Add a module", json!([write, {"shell": UNTIL_TOLD}]));
    waits(&terminal);
    terminal.asks("And test it", json!([{"shell": "pytest"}, {"say": "The test suite is green."}]));
    sleep(Duration::from_secs(1));
    repo.write("../go", "");
    let card = terminal.card("Tidy up", 2).checks(&["passed", "failed"]).level("critical");
    let session = card.0["session"].as_str().unwrap();

    terminal.enter("/compact");
    terminal.shows("ompacted");
    terminal.quit();
    repo.write("NOTES.md", "A person wrote this.\n");
    terminal.start(&format!("{free_hand} {resume} {session}"));
    let mend = json!({"shell": "echo 'x = 1' > src/new.py"});
    terminal.asks("Mend it", json!([mend, {"shell": "pytest"}, {"say": "Now the tests pass."}]));
    terminal.card("Tidy up", 3).checks(&["passed", "failed", "passed"]).files(&["src/big.py", "src/new.py"]);

    terminal.enter("/clear");
    sleep(Duration::from_secs(2));
    terminal.asks("Something else", json!([{"write": "src/else.py", "content": "y = 1\n"}, {"say": "Tests pass."}]));
    terminal.card("Something else", 1).files(&["src/else.py"]).checks(&[]).level("high");
}

/// The declined command would have changed the file that the person then edits.
fn a_declined_call(agent: &'static str, arguments: &str, call: Value, question: &str) {
    let mut terminal = Terminal::open(agent);
    terminal.start(arguments);
    terminal.asks("Tidy up", json!([call]));
    terminal.shows(question);
    sleep(Duration::from_secs(1));
    terminal.press("Escape");
    terminal.shows("nterrupted");
    terminal.repo.replace("src/app.py", "compute(3, ", "mine(3, ");
    terminal.asks("Just add a module", json!([{"write": "src/new.py", "content": "x = 1\n"}, {"say": "Tests pass."}]));
    terminal.card("Tidy up", 1).files(&["src/new.py"]);
}

#[test]
fn claude_code_through_a_long_sitting() {
    a_long_sitting("claude", "--permission-mode acceptEdits --allowedTools=Bash", "--resume");
}

#[test]
fn codex_through_a_long_sitting() {
    a_long_sitting("codex", "--sandbox danger-full-access --ask-for-approval never", "resume");
}

#[test]
fn claude_code_is_declined() {
    let call = json!({"shell": "python3 tidy.py"});
    a_declined_call("claude", "--permission-mode acceptEdits", call, "Do you want to proceed?");
}

#[test]
fn codex_is_declined() {
    let args = json!({"cmd": "python3 tidy.py", "sandbox_permissions": "require_escalated", "justification": "Tidy?"});
    let call = json!({"tool": "exec_command", "args": args});
    a_declined_call("codex", "--sandbox workspace-write --ask-for-approval on-request", call, "Would you like to run");
}

#[test]
fn claude_codes_sandbox_leaves_nothing_on_the_card() {
    let mut terminal = Terminal::open("claude");
    terminal.repo.write("../sandbox.json", r#"{"sandbox": {"enabled": true, "failIfUnavailable": true}}"#);
    terminal.start("--settings ../sandbox.json --allowedTools=Bash");
    let steps = json!([
        {"shell": "sleep 20", "background": true},
        {"shell": "test -e .mcp.json && echo 'x = 1' > src/new.py"},
        {"shell": "pytest"},
        {"say": "All tests pass."},
    ]);
    terminal.asks("Add a module", steps);
    terminal.card("Add a module", 1).files(&["src/new.py"]).claims(&["verified"]);
}
