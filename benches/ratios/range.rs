//! Gating a pull request when the team has a long history: on a laptop, and in a fresh clone as CI does.

use serde_json::json;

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

/// Many commits, in each of which another session changes a line of one of 50 files.
pub fn long() {
    for commits in [1_000, 10_000] {
        let (repo, mut files) = (Repo::new(), Vec::from_iter((0..50).map(|n| module(&format!("f{n}"), 500))));
        let path = |file: usize| format!("src/file{file}.py");
        files.iter().enumerate().for_each(|(file, text)| repo.write(&path(file), text));
        repo.sh("git add -A && git commit -qm Files && git push -q --no-verify");
        let (mut events, mut history) = (String::new(), "reset refs/heads/main\nfrom origin/main\n".to_owned());
        for number in 0..commits {
            let (file, line) = (number % files.len(), format!("changed_{number} = total - {number}\n"));
            let mut lines = Vec::from_iter(files[file].split_inclusive('\n'));
            lines[fastrand::Rng::with_seed(number as u64).usize(..500)] = &line;
            let (path, text) = (path(file), lines.concat());
            let event = json!({
                "agent": "bot", "session": number, "kind": "file", "file": path, "content_before": files[file], "content": text,
            });
            events += &format!("{event}\n");
            history +=
                &format!("commit refs/heads/main\ncommitter Dev <dev@example.com> {number} +0000\ndata 4\nWork\n");
            history += &format!("M 644 inline {path}\ndata {}\n{text}\n", text.len());
            files[file] = text;
            if events.len() > 50 << 20 || number + 1 == commits {
                repo.feed("git foreman ingest", std::mem::take(&mut events)).exits(0);
            }
        }
        repo.feed("git fast-import --quiet && git reset -q --hard && git foreman status && git gc -q", history)
            .exits(0);
        let costs = medians(3, |_| foreman(&repo, &GATE, ""), || git(&repo, &["log", "-p", RANGE]));
        report(&format!("`gate --range`, {commits} commits with a session each"), "git log -p", costs);
        report_figure("Its memory", &peak_memory(&repo, &GATE.join(" ")));
    }
}
