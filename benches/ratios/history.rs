//! What must not grow with history.

use serde_json::json;

use crate::{
    hooks::{cheap_hooks, hook},
    measure::{add_history, foreman, git, medians, peak_memory, report, report_figure},
    session,
    support::Repo,
};

const SESSIONS: usize = 10_000;
/// Every other command that reads cards and can be run twice.
const COMMANDS: [&str; 16] = [
    "list",
    "list --json",
    "show ID",
    "diff ID",
    "flag ID -m No",
    "approve ID",
    "restore ID",
    "blame src/app.py",
    "report",
    "scan",
    "manifest",
    "verify",
    "shipped",
    "collisions",
    "doctor",
    "gc",
];

pub fn run() {
    let repo = Repo::new();
    add_history(&repo, SESSIONS);
    let riskiest = repo.foreman("status --json").json()["top"][0]["session"].as_str().unwrap().to_owned();
    repo.foreman(&format!("flag {riskiest} -m 'Run the tests'")).exits(0);
    let (setting, rev_parse) = (format!("{SESSIONS} sessions"), || git(&repo, &["rev-parse", "HEAD"]));
    for command in ["status", "brief", "gate"] {
        report(
            &format!("`{command}`, {setting}"),
            "git rev-parse HEAD",
            medians(15, |_| foreman(&repo, &[command], ""), rev_parse),
        );
        report_figure(&format!("Memory of `{command}`"), &peak_memory(&repo, command));
    }
    let start = |_| hook(&repo, "SessionStart", json!({}));
    report(&format!("Session start, {setting}"), "git rev-parse HEAD", medians(15, start, rev_parse));
    let after_a_step = |_| {
        repo.agent("busy").writes("src/busy.py", &format!("x = {}\n", fastrand::u32(..)));
        foreman(&repo, &["status"], "")
    };
    report(&format!("`status` after an edit, {setting}"), "git rev-parse HEAD", medians(5, after_a_step, rev_parse));
    report_figure(&format!("Notes of a typical session, {setting}"), &session::typical(&repo));
    cheap_hooks(&repo, &setting);
    for command in COMMANDS {
        let line = command.replace("ID", &riskiest);
        let cost = |_| foreman(&repo, &line.split(' ').collect::<Vec<_>>(), "");
        report(&format!("`{command}`, {setting}"), "git rev-parse HEAD", medians(1, cost, rev_parse));
    }
}
