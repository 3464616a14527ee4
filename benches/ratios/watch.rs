//! `watch` on a large tree: what it costs to do nothing, and how soon it has recorded a change.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use crate::{
    hooks::shell_hooks,
    measure::{git, large_tree, medians, report, report_figure},
    support::{BINARY, Repo},
};

const IDLE: Duration = Duration::from_secs(20);

/// The CPU time of a process, where the system has `/proc`.
fn cpu_time(repo: &Repo, pid: u32) -> Option<Duration> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let ticks: f64 = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2).filter_map(|n| n.parse::<f64>().ok()).sum();
    Some(Duration::from_secs_f64(ticks / repo.sh("getconf CLK_TCK").parse::<f64>().ok()?))
}

pub fn run() {
    let repo = large_tree();
    let files = format!("{} files", repo.sh("git ls-files | wc -l").trim());
    let start = Instant::now();
    let mut watch = repo.command(BINARY).arg("watch").stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    // It names a file once that is in the journal. Asking for the card would take a look of its own.
    let mut notes = BufReader::new(watch.stderr.take().unwrap()).lines().map_while(Result::ok);
    let mut until = |text: &str| assert!(notes.any(|note| note.contains(text)), "watch never said {text}");
    until("Watching");
    report_figure(&format!("`watch` is ready, {files}"), &format!("{:.2} s", start.elapsed().as_secs_f64()));

    for (what, folder) in [("a change", false), ("a file in a new folder", true)] {
        let change = |round| {
            let path = if folder { format!("tree/new{round}/file.py") } else { "src/app.py".to_owned() };
            let start = Instant::now();
            repo.write(&path, &format!("round = {round}\n"));
            until(&path);
            start.elapsed()
        };
        let status = || git(&repo, &["--no-optional-locks", "status"]);
        report(&format!("`watch` records {what}, {files}"), "git status", medians(9, change, status));
    }

    shell_hooks(&repo, &format!("{files}, `watch` running"));

    if let Some(before) = cpu_time(&repo, watch.id()) {
        thread::sleep(IDLE);
        let share = (cpu_time(&repo, watch.id()).unwrap() - before).div_duration_f64(IDLE);
        report_figure(&format!("`watch` while idle, {files}"), &format!("{:.2}% CPU", share * 100.0));
    }
    watch.kill().unwrap();
    watch.wait().unwrap();
}
