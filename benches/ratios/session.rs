//! One session as it grows to 10,000 steps, and what it adds to the notes.

use std::time::Duration;

use serde_json::json;

use crate::{
    hooks::{around, cheap_hooks, hook, shell_hooks},
    measure::{foreman, git, medians, report, report_figure},
    support::{Repo, module},
};

const TURN: usize = 20;
const TYPICAL: usize = 100;
const LONG: usize = 10_000;

/// Of five steps, two edit one of ten files, two search and one runs the tests.
fn step(repo: &Repo, number: usize) {
    let file = format!("src/part{}.py", number * 7 / 5 % 10);
    let edit = || repo.write(&file, &format!("step = {number}\n{}", module(&file, 60)));
    match number % 5 {
        0 | 2 => around(repo, "Edit", json!({"file_path": repo.dir.join(&file)}), number, edit),
        4 => around(repo, "Bash", json!({"command": "pytest -q"}), number, || ()),
        _ => around(repo, "Bash", json!({"command": format!("grep -rn value_{number} src")}), number, || ()),
    };
}

fn end_turn(repo: &Repo) -> Duration {
    hook(repo, "Stop", json!({"last_assistant_message": "All tests pass."}))
}

/// Runs a session of `TYPICAL` steps. Returns what a push of the notes would send for it, with their history.
pub fn typical(repo: &Repo) -> String {
    let earlier = repo.sh("git for-each-ref --format='^%(objectname)' refs/notes/foreman/records");
    for number in 0..TYPICAL {
        step(repo, number);
        (number % TURN == TURN - 1).then(|| end_turn(repo));
    }
    size_of_notes(repo, &earlier)
}

fn size_of_notes(repo: &Repo, without: &str) -> String {
    let pack =
        format!("printf '%s\\n' refs/notes/foreman/records {without} | git pack-objects -q --revs --thin --stdout");
    format!("{:.1} KB", repo.sh(&format!("{pack} | wc -c")).trim().parse::<f64>().unwrap() / 1e3)
}

pub fn run() {
    let (repo, mut steps) = (Repo::new(), TYPICAL..);
    report_figure(&format!("Notes of {TYPICAL} steps in {} turns", TYPICAL / TURN), &typical(&repo));
    let mut done = TYPICAL;
    for length in [TYPICAL, 1_000, LONG] {
        steps.by_ref().take(length - std::mem::replace(&mut done, length)).for_each(|number| step(&repo, number));
        let (setting, rev_parse) = (format!("{length} steps"), || git(&repo, &["rev-parse", "HEAD"]));
        let mut shown = Duration::ZERO;
        let turn = |_| {
            steps.by_ref().take(5).for_each(|number| step(&repo, number));
            let cost = end_turn(&repo);
            // It also outlasts the sealing that the hook may have left running.
            shown = foreman(&repo, &["show", "bench"], "");
            cost
        };
        report(&format!("The end of a turn, {setting}"), "git rev-parse HEAD", medians(5, turn, rev_parse));
        report_figure(&format!("`show`, {setting}"), &format!("{} ms", shown.as_millis()));
    }
    report_figure(&format!("Notes of {LONG} steps"), &size_of_notes(&repo, ""));
    cheap_hooks(&repo, &format!("{LONG} steps"));
    shell_hooks(&repo, &format!("{LONG} steps"));
}
