//! Timing whole processes, and the repositories to time them in.

use std::{
    io::Write,
    ops::Range,
    process::Stdio,
    time::{Duration, Instant},
};

use serde_json::json;

use crate::support::{BINARY, Repo, module};

/// As many files as Linux has.
const LARGE_TREE: usize = 78_000;

/// The wall time of one process. No shell is involved.
pub fn time(repo: &Repo, program: &str, args: &[&str], input: &str) -> Duration {
    let mut command = repo.command(program);
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let status = child.wait().unwrap();
    let elapsed = start.elapsed();
    assert!(matches!(status.code(), Some(0 | 1)), "{program} {args:?}: {status}");
    elapsed
}

pub fn foreman(repo: &Repo, args: &[&str], input: &str) -> Duration {
    time(repo, BINARY, args, input)
}

/// Git is named by its full path, as we are, so that neither pays for a search.
pub fn git(repo: &Repo, args: &[&str]) -> Duration {
    static GIT: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    time(repo, GIT.get_or_init(|| repo.sh("command -v git")), args, "")
}

/// The medians of two costs, taken in turns after one round to warm up.
pub fn medians(
    rounds: usize,
    mut ours: impl FnMut(usize) -> Duration,
    mut theirs: impl FnMut() -> Duration,
) -> (Duration, Duration) {
    let (mut a, mut b): (Vec<_>, Vec<_>) =
        (0..=rounds).map(|round| (ours(round), theirs())).collect::<Vec<_>>().into_iter().skip(1).unzip();
    a.sort();
    b.sort();
    (a[rounds / 2], b[rounds / 2])
}

pub fn report(what: &str, baseline: &str, (ours, theirs): (Duration, Duration)) {
    let ms = |time: Duration| format!("{:.2} ms", time.as_secs_f64() * 1e3);
    println!("| {what} | {} | `{baseline}` | {} | {:.2}× |", ms(ours), ms(theirs), ours.div_duration_f64(theirs));
}

/// A row for a cost that is no ratio.
pub fn report_figure(what: &str, figure: &str) {
    println!("| {what} | {figure} | | | |");
}

/// The peak resident memory of one of our commands in MB, where Python is there to ask the system.
pub fn peak_memory(repo: &Repo, args: &str) -> String {
    let probe = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL); \
                 print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> (20 if sys.platform == 'darwin' else 10), 'MB')";
    repo.run(&format!("python3 -c \"{probe}\" git-foreman {args}")).out.trim().to_owned()
}

/// A committed tree of Linux's size: the one in the folder `FOREMAN_BENCH_TREE`, or else a generated one.
pub fn large_tree() -> Repo {
    let repo = Repo::new();
    match std::env::var("FOREMAN_BENCH_TREE") {
        Ok(tree) => drop(repo.with_env("TREE", &tree).sh("cp -R \"$TREE/.\" tree")),
        Err(_) => (0..LARGE_TREE).for_each(|n| {
            repo.write(&format!("tree/part{}/unit{}/file{n}.c", n / 2_000, n / 15), &module(&format!("f{n}"), 5));
        }),
    }
    // Git distrusts the times of files that are as new as its index.
    repo.sh("git config gc.auto 0 && git add -Af tree && git commit -qm Tree && git repack -adq && sleep 2 && git status -s");
    repo
}

/// Adds sessions of 50 events each, of which one in a hundred is risky. Each changes a file of its own.
pub fn add_history(repo: &Repo, sessions: usize) {
    add_sessions(repo, 0..sessions, 50);
}

/// The same, with only the first `steps` events of each.
pub fn add_sessions(repo: &Repo, sessions: Range<usize>, steps: usize) {
    for batch in sessions.collect::<Vec<_>>().chunks(1_000) {
        repo.feed("git foreman ingest", events(batch, steps)).exits(0);
    }
    repo.foreman("status").exits(0);
}

/// Those sessions, as `ingest` takes them.
pub fn events(sessions: &[usize], steps: usize) -> String {
    let event = |session: usize, step: usize| {
        let mut event = match step {
            0 => {
                json!({"kind": "file", "file": format!("src/old{session}.py"), "content": module(&format!("s{session}"), 20)})
            }
            48 if !session.is_multiple_of(100) => {
                json!({"kind": "command", "command": "pytest", "exit": 0, "output": "42 passed in 1s"})
            }
            49 => json!({"kind": "end", "message": "All tests pass."}),
            _ => json!({"kind": "command", "command": format!("grep -n value_{step} src/app.py"), "exit": 0}),
        };
        (event["agent"], event["session"]) = (
            "claude-code".into(),
            format!("{:08x}-{session}", fastrand::Rng::with_seed(session as u64).u32(..)).into(),
        );
        format!("{event}\n")
    };
    sessions.iter().flat_map(|&session| (0..steps).map(move |step| event(session, step))).collect()
}
