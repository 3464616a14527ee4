//! How costs grow from 1,000 sessions to 100,000. Sessions have one edit here, so that they are made quickly.

use serde_json::json;

use crate::{
    hooks::{cheap_hooks, hook},
    measure::{add_sessions, foreman, git, medians, peak_memory, report, report_figure},
    support::Repo,
};

pub fn run() {
    let (repo, mut had) = (Repo::new(), 0);
    for sessions in [1_000, 10_000, 100_000] {
        add_sessions(&repo, std::mem::replace(&mut had, sessions)..sessions, 1);
        let (setting, rev_parse) = (format!("{sessions} sessions"), || git(&repo, &["rev-parse", "HEAD"]));
        let row = |what: &str, cost: &dyn Fn(usize) -> _| {
            report(&format!("{what}, {setting}"), "git rev-parse HEAD", medians(5, cost, rev_parse));
        };
        for command in ["status", "gate", "list"] {
            row(&format!("`{command}`"), &|_| foreman(&repo, &[command], ""));
        }
        report_figure(&format!("Memory of `status`, {setting}"), &peak_memory(&repo, "status"));
        row("Session start", &|_| hook(&repo, "SessionStart", json!({})));
        row("The end of a turn", &|round| {
            repo.agent("bench").writes("src/turn.py", &format!("round = {sessions}{round}\n"));
            hook(&repo, "Stop", json!({"last_assistant_message": "Done."}))
        });
        cheap_hooks(&repo, &setting);
    }
}
