//! Gating a pull request when the team has a long history: on a laptop, and in a fresh clone as CI does.

use crate::{
    measure::{add_history, foreman, git, medians, peak_memory, report, report_figure},
    support::{Repo, module},
};

const SESSIONS: usize = 10_000;
const COMMITS: usize = 50;
const RANGE: &str = "origin/main..HEAD";
const GATE: [&str; 3] = ["gate", "--range", RANGE];

pub fn run() {
    let repo = Repo::new();
    repo.foreman("team join").exits(0);
    add_history(&repo, SESSIONS);
    repo.sh("git config gc.auto 0 && git foreman team sync --all && git add -A && git commit -qm History");
    repo.sh("git push -q --no-verify && git switch -qc pr");
    for number in 0..COMMITS {
        let agent = repo.agent(&format!("pr-{number}"));
        agent.writes(&format!("src/new{number}.py"), &module(&format!("n{number}"), 100));
        agent.runs("pytest").says("All tests pass.");
        repo.commit("Work\n\nCo-Authored-By: Claude <noreply@anthropic.com>");
    }
    repo.sh(
        "git foreman team sync && git add -A && git commit -q --amend --no-edit && git push -q origin pr && git gc -q",
    );
    let judged = |repo: &Repo| {
        repo.foreman(&format!("gate --json --range {RANGE}")).exits(0).json()["sessions"].as_array().unwrap().len()
    };
    assert_eq!(judged(&repo), COMMITS);

    let (setting, log) = (format!("{COMMITS} commits, {SESSIONS} sessions"), ["log", "-p", RANGE]);
    let warm = medians(15, |_| foreman(&repo, &GATE, ""), || git(&repo, &log));
    report(&format!("`gate --range`, {setting}"), "git log -p", warm);
    report_figure("Memory of `gate --range`", &peak_memory(&repo, &GATE.join(" ")));

    let fresh_clone = |round: usize| {
        let runner = repo.as_user(&format!("ci{round}"));
        runner.sh(&format!("git clone -q --no-local -b pr ../remote.git ../ci{round}"));
        let runner = runner.at(format!("../ci{round}"));
        let cost = foreman(&runner, &GATE, "");
        assert_eq!(judged(&runner), COMMITS);
        cost
    };
    report("The same in a fresh clone", "git log -p", medians(3, fresh_clone, || git(&repo, &log)));
}
