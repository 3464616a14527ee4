//! `await`. What a wait watches and changes lies beside the repository, as it would in real life.

mod actions;
mod contract;
#[cfg(unix)]
mod crashes;
mod evidence;
#[cfg(feature = "inbox")]
mod inbox;
mod pacing;
mod rules;
#[cfg(target_os = "linux")]
pub mod sandbox;

use std::process::{Child, Stdio};

use serde_json::Value;

use crate::support::{BINARY, Ran, Repo, until};

/// A check that logs its calls, and prints the next line of `../values`, or else the last.
const NEXT: &str = "--check 'echo >> ../calls; head -n $(wc -l < ../calls) ../values | tail -n 1'";
/// An action that logs its calls.
const DEPLOY: &str = "--then 'echo >> ../deploys' --verify 'test -s ../deploys'";

fn watching(values: &[&str]) -> Repo {
    let repo = Repo::unborn("");
    repo.write("../values", &(values.join("\n") + "\n"));
    repo
}

fn wait(repo: &Repo, args: &str) -> Ran {
    repo.foreman(&format!("await {args}"))
}

fn status(repo: &Repo, name: &str) -> Value {
    wait(repo, &format!("status {name} --json")).exits(0).json()
}

fn lines(repo: &Repo, log: &str) -> usize {
    std::fs::read_to_string(repo.beside(log)).map_or(0, |text| text.lines().count())
}

fn journal(repo: &Repo, name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(repo.dir.join(format!(".git/foreman/await/{name}.jsonl"))).unwrap_or_default();
    text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()).map(|line| line["event"].clone()).collect()
}

fn wakes(repo: &Repo, name: &str) -> usize {
    journal(repo, name).iter().filter(|event| event.get("wake").is_some()).count()
}

/// A wait in a process of its own, which does not outlive the test.
struct Running(Child);

impl Running {
    fn start(repo: &Repo, args: &str) -> Self {
        let mut command = repo.command(BINARY);
        command.arg("await").args(shlex::split(args).unwrap()).stdout(Stdio::null()).stderr(Stdio::null());
        Self(command.spawn().unwrap())
    }

    fn code(mut self) -> Option<i32> {
        self.0.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}
