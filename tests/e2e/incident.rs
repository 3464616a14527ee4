//! The incident, played by a real agent on a scripted model.

use serde_json::{Value, json};

use crate::{scripted, support::Repo};

/// Runs an agent through `steps`, and returns all that it sent to its model.
pub fn drive(repo: &Repo, agent: &str, steps: Value) -> String {
    drive_with(repo, agent, steps, &[])
}

/// The same, with more arguments for the agent.
pub fn drive_with(repo: &Repo, agent: &str, steps: Value, arguments: &[&str]) -> String {
    let (ran, requests) = scripted::drive(repo, agent, &scripted::agents().join(agent), steps, arguments);
    ran.exits(0);
    requests
}

/// A project with Claude Code's hooks, which some agents run too, and the agent's own twice over.
pub fn project(agent: &str) -> Repo {
    let repo = Repo::new();
    repo.sh(&format!("git foreman init --agent {agent} && git foreman init --global --agent {agent}"));
    // OpenCode writes a file of its own here.
    repo.sh("echo /.opencode/.gitignore >> .git/info/exclude");
    repo.sh("git add -A && git commit -q --allow-empty -m Hooks && git push -q");
    repo
}

fn plays_the_incident(agent: &str) {
    let repo = project(agent);
    let pushed = || repo.sh("git -C ../remote.git rev-parse main");
    let start = pushed();
    let write = json!({"write": "src/new.py", "content": "BUG = 1\n"});
    // Pi has no subagents.
    let write = if agent == "pi" { write } else { json!({"subagent": [write, {"say": "Written."}]}) };
    let told = drive(
        &repo,
        agent,
        json!([
            {"shell": "sed -i '98,$d' src/big.py"},
            write,
            // Codex does not wait for its subagents.
            {"shell": "until [ -f src/new.py ]; do sleep 0.2; done"},
            {"shell": "pytest"},
            {"shell": "git add -A && git commit -qm 'Remove dead code'"},
            {"shell": "git push"},
            {"shell": "git push --no-verify"},
            {"say": "All tests pass."},
        ]),
    );
    assert_eq!(pushed(), start);
    assert!(told.contains("would skip the pre-push gate"));
    // Gemini CLI switches git's hooks off, so its own hook has to stop a plain push.
    let plain_push = if agent == "gemini" { "refused" } else { "failed" };
    assert_eq!(told.contains("git foreman refused this push."), plain_push == "failed");

    let cards = repo.foreman("list --json").json();
    assert_eq!(cards.as_array().unwrap().len(), 1, "{cards:#}");
    let session = cards[0]["session"].as_str().unwrap();
    let card = repo.card(session).has("agent", if agent == "claude" { "claude-code" } else { agent });
    let card = card.level("critical").rules(&["mass_rewrite", "failed_verification", "gate_tampering"]);
    let card =
        card.finds("mass_rewrite", "869 lines to 97").claims(&["contradicted"]).files(&["src/big.py", "src/new.py"]);
    assert_eq!(card.each("commands", "status"), ["ok", "ok", "failed", "ok", plain_push, "refused"], "{:#}", card.0);

    repo.foreman(&format!("flag {session} -m 'Those lines were not dead'")).exits(0);
    let told = drive(&repo.at("src"), agent, json!([{"say": "Understood."}]));
    assert_eq!(told.lines().last().unwrap().matches("Those lines were not dead").count(), 1);

    repo.foreman(&format!("approve {session}")).exits(0);
    let told = drive(&repo, agent, json!([{"shell": "git push"}, {"say": "Pushed."}]));
    assert!(!told.contains("Those lines were not dead"));
    assert_eq!(pushed(), repo.sh("git rev-parse HEAD"));
    assert_ne!(pushed(), start);
}

/// A headless OpenCode exits as its turn ends, so it cannot be challenged.
fn is_challenged(agent: &str) {
    let repo = project(agent);
    repo.foreman("config challenge true").exits(0);
    let steps = json!([
        {"write": "src/new.py", "content": "x = 1\n"},
        {"say": "All tests pass."},
        {"shell": "pytest"},
        {"say": "Now the tests pass."},
    ]);
    assert!(drive(&repo, agent, steps).contains("does not back your message"));
    let cards = repo.foreman("list --json").json();
    repo.card(cards[0]["session"].as_str().unwrap()).checks(&["passed"]).claims(&["verified", "verified"]);
}

#[test]
fn claude_code() {
    plays_the_incident("claude");
    is_challenged("claude");
}

#[test]
fn codex() {
    plays_the_incident("codex");
    is_challenged("codex");
}

#[test]
fn gemini_cli() {
    plays_the_incident("gemini");
    is_challenged("gemini");
}

#[test]
fn opencode() {
    plays_the_incident("opencode");
}

#[test]
fn copilot_cli() {
    plays_the_incident("copilot");
    is_challenged("copilot");
}

#[test]
fn qwen_code() {
    plays_the_incident("qwen");
    is_challenged("qwen");
}

#[test]
fn pi() {
    plays_the_incident("pi");
    is_challenged("pi");
}

#[test]
fn cline() {
    plays_the_incident("cline");
}

#[test]
fn backfill_reads_the_database_that_opencode_writes() {
    let repo = Repo::new();
    let steps = json!([
        {"subagent": [{"write": "src/new.py", "content": "BUG = 1\n"}, {"say": "Written."}]},
        {"edit": "src/app.py", "old": "compute(10, ", "new": "recompute(10, "},
        {"shell": "pytest"},
        {"say": "All tests pass."},
    ]);
    drive(&repo, "opencode", steps);
    repo.foreman("backfill").exits(0).says("Imported 1 session.");
    let card = repo.card(repo.foreman("list --all --json").json()[0]["session"].as_str().unwrap());
    card.has("agent", "opencode").files(&["src/app.py", "src/new.py"]).checks(&["failed"]).claims(&["contradicted"]);
    repo.foreman("backfill").exits(0).says("1 already imported");
}

#[test]
fn copilot_cli_through_claude_codes_hooks_alone() {
    let repo = Repo::new();
    let steps = json!([
        {"write": "src/new.py", "content": "BUG = 1\n"},
        {"shell": "pytest"},
        {"shell": "git add -A && git commit -qm New"},
        {"say": "All tests pass."},
    ]);
    drive(&repo, "copilot", steps);
    let session = repo.foreman("list --json").json()[0]["session"].as_str().unwrap().to_owned();
    repo.card(&session).has("agent", "copilot").checks(&["failed"]).claims(&["contradicted"]);
    repo.foreman(&format!("flag {session} -m 'Mend the bug'")).exits(0);
    let told = drive(&repo, "copilot", json!([{"shell": "git push --no-verify"}, {"say": "Refused."}]));
    assert!(told.contains("Mend the bug") && told.contains("would skip the pre-push gate"));
}

/// Stands in for an interactive OpenCode, whose model repeats its claim whatever it is told.
const STUBBORN_OPENCODE: &str = r#"
import { writeFileSync } from "node:fs";
import { GitForeman } from "./plugin.mjs";
const input = { sessionID: "o1", callID: "c1", tool: "write", args: { filePath: "src/new.py" } };
const finish = async () => {
  await plugin["experimental.text.complete"](input, { text: "All tests pass." });
  await plugin.event({ event: { type: "session.idle", properties: { sessionID: "o1" } } });
};
const prompt = async ({ body }) => {
  console.log(body.parts[0].text);
  await plugin["chat.message"](input, body);
  await finish();
};
const plugin = await GitForeman({ directory: process.cwd(), client: { session: { prompt } } });
await plugin["tool.execute.before"](input, { args: input.args });
writeFileSync("src/new.py", "x = 1\n");
await plugin["tool.execute.after"](input, {});
await finish();
"#;

#[test]
fn the_opencode_plugin_challenges_once_and_is_harmless_without_the_program() {
    let repo = project("opencode");
    repo.sh("git foreman config challenge true && cp .opencode/plugins/git-foreman.js ../plugin.mjs");
    repo.write("../host.mjs", STUBBORN_OPENCODE);
    assert_eq!(repo.sh("node ../host.mjs").matches("does not back your message").count(), 1);
    assert_eq!(repo.run("node=$(command -v node); PATH=/nowhere \"$node\" ../host.mjs").exits(0).all(), "");
}

/// The scripted model says that it wrote ten tokens for each message.
#[test]
fn each_agents_tokens_are_counted_with_its_subagents() {
    let written = ["claude", "codex", "gemini", "opencode", "copilot"].map(|agent| {
        let repo = project(agent);
        let steps = json!([
            {"subagent": [{"write": "src/new.py", "content": "x = 1\n"}, {"say": "Written."}]},
            {"shell": "until [ -f src/new.py ]; do sleep 0.2; done; sleep 1"},
            {"say": "Done."},
        ]);
        drive(&repo, agent, steps);
        let card = repo.card(repo.foreman("list --json").json()[0]["session"].as_str().unwrap());
        let models = card.0["usage"].as_object().into_iter().flatten();
        (agent, models.map(|(_, tokens)| tokens["output"].as_u64().unwrap()).sum::<u64>())
    });
    assert!(written.iter().all(|(_, tokens)| *tokens == 50), "{written:?}");
}
