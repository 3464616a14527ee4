//! A loopback GitHub that holds pull request 7 of acme/app, and checks all traffic against GitHub's description.

pub mod runner;
pub mod workflows;

use std::{
    fs,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};

use crate::support::Repo;

pub struct Hub {
    pub url: String,
    file: PathBuf,
    server: Child,
}

fn node(repo: &Repo, script: &str) -> Command {
    let mut node = repo.command("node");
    node.arg(format!("{}/tests/e2e/github/{script}", env!("CARGO_MANIFEST_DIR")));
    node.env("FOREMAN_E2E_TOOLS", crate::tools());
    node
}

impl Hub {
    pub fn start(repo: &Repo) -> Self {
        let file = repo.beside("github.json");
        let lists = [
            "comments",
            "checks",
            "statuses",
            "reviews",
            "commits",
            "jobs",
            "reruns",
            "faults",
            "requests",
            "violations",
        ];
        let mut state = Value::from_iter(lists.map(|name| (name, json!([]))));
        state["downloads"] = json!({});
        state["permissions"] = json!({"dev": "admin", "ana": "write", "ben": "write", "reader": "read"});
        state["clock"] = json!(1_800_000_000);
        fs::write(&file, state.to_string()).unwrap();
        let mut server =
            node(repo, "server.js").arg(&file).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(server.stdout.take().unwrap()).lines().next().expect("it starts").unwrap();
        Self { url, file, server }
    }

    /// It has an Enterprise Server's layout.
    pub fn api(&self) -> String {
        format!("{}/api/v3", self.url)
    }

    #[track_caller]
    pub fn state(&self) -> Value {
        let state: Value = serde_json::from_slice(&fs::read(&self.file).unwrap()).unwrap();
        assert_eq!(state["violations"], json!([]));
        state
    }

    #[track_caller]
    pub fn all(&self, list: &str) -> Vec<Value> {
        self.state()[list].as_array().unwrap().clone()
    }

    pub fn set(&self, key: &str, value: Value) {
        let mut state = self.state();
        state[key] = value;
        fs::write(&self.file, state.to_string()).unwrap();
    }

    pub fn add(&self, list: &str, item: Value) {
        self.set(list, self.all(list).into_iter().chain([item]).collect());
    }

    /// The time, a second after whatever happened last.
    pub fn now(&self) -> String {
        let clock = self.state()["clock"].as_i64().unwrap() + 1;
        self.set("clock", json!(clock));
        jiff::Timestamp::from_second(clock).unwrap().to_string()
    }

    /// Someone submits a review of the pull request's head.
    pub fn review(&self, login: &str, state: &str) {
        let user = json!({"login": login, "type": if login.ends_with("[bot]") { "Bot" } else { "User" }});
        let commit = &self.state()["pull"]["head"]["sha"];
        self.add("reviews", json!({"user": user, "state": state, "submitted_at": self.now(), "commit_id": commit}));
    }

    /// Changes a field of the latest review.
    pub fn amend_review(&self, field: &str, value: &str) {
        let mut reviews = self.all("reviews");
        reviews.last_mut().unwrap()[field] = value.into();
        self.set("reviews", reviews.into());
    }

    /// Makes the current branch the pull request, with the refs that GitHub would make. No hook runs.
    pub fn push(&self, repo: &Repo) {
        let (remote, branch) = (repo.beside("remote.git"), repo.sh("git branch --show-current"));
        let on_github = repo.at(&remote);
        on_github.sh(&format!(
            "git fetch -q '{}' +HEAD:refs/pull/7/head && git update-ref refs/pull/7/merge $(git commit-tree -m Merge \
             -p main -p refs/pull/7/head $(git merge-tree --write-tree main refs/pull/7/head))",
            repo.dir.display()
        ));
        let is_fork = repo.sh("git remote get-url origin").ends_with("fork.git");
        let owner = if is_fork { "fork" } else { "acme" };
        let mut head =
            json!({"ref": branch, "label": format!("{owner}:{branch}"), "sha": repo.sh("git rev-parse HEAD")});
        head["repo"] = json!({"full_name": format!("{owner}/app")});
        let base = json!({"ref": "main", "sha": on_github.sh("git rev-parse main"), "repo": {"full_name": "acme/app"}});
        self.set("pull", json!({"number": 7, "user": {"login": "dev"}, "head": head, "base": base}));
    }

    #[track_caller]
    pub fn only_comment(&self) -> String {
        let comments = self.all("comments");
        assert_eq!(comments.len(), 1, "{comments:#?}");
        comments[0]["body"].as_str().unwrap().to_owned()
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.server.wait().ok();
    }
}

/// The results in a file, which must be valid by the SARIF schema.
#[track_caller]
pub fn sarif_results(repo: &Repo, file: &str) -> Vec<Value> {
    let checked = node(repo, "sarif.js").arg(file).output().unwrap();
    assert!(checked.status.success(), "{checked:?}");
    serde_json::from_str::<Value>(&repo.read(file)).unwrap()["runs"][0]["results"].as_array().unwrap().clone()
}
