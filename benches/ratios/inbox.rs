//! The inbox: its first page with a long history, its memory, and scrolling through a long diff.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::{
    measure::{add_history, git, medians, report, report_figure},
    support::{
        Repo, module,
        ui::{Ui, attributes},
    },
};

const SESSIONS: usize = 10_000;
const DIFF_LINES: usize = 20_000;

pub fn run() {
    let repo = Repo::new();
    add_history(&repo, SESSIONS);
    repo.write("src/long.py", &module("old", DIFF_LINES / 2));
    repo.agent("long").writes("src/long.py", &module("new", DIFF_LINES / 2)).says("All tests pass.");
    repo.foreman("status").exits(0);

    let began = Instant::now();
    let ui = Ui::start(&repo);
    report_figure(&format!("`ui` starts, {SESSIONS} sessions"), &format!("{} ms", began.elapsed().as_millis()));
    let time = |address: &str| -> Duration {
        let began = Instant::now();
        ui.get(address).exits(200);
        began.elapsed()
    };
    let card = format!("card?{}", ui.queue("q=long.py")[0].1);
    let diff = attributes(&ui.get(&card).out, "data-diff").pop().unwrap();
    let pages = [
        ("The first page", "inbox"),
        ("A search", "inbox?q=old77+agent:claude"),
        ("Insights", "insights"),
        ("A card with a long diff", &card),
        ("A part of that diff", &format!("{diff}&from=9000&to=9120")),
    ];
    for (what, address) in pages {
        report(what, "git rev-parse HEAD", medians(15, |_| time(address), || git(&repo, &["rev-parse", "HEAD"])));
    }
    report_figure("Size of the first page", &format!("{} KB", ui.get("inbox").out.len() / 1000));
    let low = ui.queue("q=level:low");
    let approve = |round: usize| {
        let (seen, began) = (ui.seen_at(&low[round].1), Instant::now());
        ui.post("approve", json!({"cards": [seen]})).exits(200);
        began.elapsed()
    };
    report("An approval", "git rev-parse HEAD", medians(9, approve, || git(&repo, &["rev-parse", "HEAD"])));

    if let Some(tools) = std::env::var_os("FOREMAN_E2E_TOOLS") {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/ratios/scroll.js");
        let ran = repo.command("node").args([script, &ui.launch]).env("FOREMAN_E2E_TOOLS", tools).output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
        for (what, figure) in String::from_utf8_lossy(&ran.stdout).lines().filter_map(|line| line.split_once('\t')) {
            report_figure(what, figure);
        }
    }
    let status = std::fs::read_to_string(format!("/proc/{}/status", ui.process.id())).unwrap_or_default();
    if let Some(peak) =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<usize>().ok())
    {
        report_figure("Peak memory of the server after all this", &format!("{} MB", peak >> 10));
    }
}
