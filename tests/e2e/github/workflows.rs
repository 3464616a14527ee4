//! The two workflows that `init --workflow` writes, started as GitHub starts them.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use yaml_rust2::Yaml;

use super::{
    Hub,
    runner::{Job, yaml},
};
use crate::support::{Ran, Repo};

pub struct Workflows<'a> {
    pub repo: &'a Repo,
    pub hub: &'a Hub,
    /// `actions`, or `fork` for one that can only read.
    pub token: &'a str,
}

impl Workflows<'_> {
    pub fn on_push(&self) -> Ran {
        self.gate("pull_request", "synchronize", 1)
    }

    /// Submits a review, and returns the log of the job that this starts.
    pub fn review(&self, login: &str, state: &str) -> Ran {
        self.hub.review(login, state);
        self.on_review("submitted")
    }

    pub fn on_review(&self, action: &str) -> Ran {
        let log = self.gate("pull_request_review", action, 1);
        self.relay();
        log
    }

    /// What `foreman-rerun.yml` does when the latest job ends.
    fn relay(&self) {
        let mut run = self.hub.all("jobs").pop().unwrap();
        run["workflow_id"] = json!(1);
        let relay = Job::new(self.repo, self.hub, "refs/heads/main", json!({"workflow_run": run}));
        relay.step(&yaml("templates/ci/github-rerun.yml")["jobs"]["rerun"]["steps"][0]).exits(0);
        self.reruns();
    }

    /// Runs the job that a person has asked for again.
    pub fn on_request(&self) {
        assert_eq!(self.hub.all("reruns").len(), 1);
        self.reruns();
        self.relay();
    }

    /// What the latest job has shown its readers.
    pub fn summary(&self) -> Ran {
        let out = self.hub.all("jobs").last().unwrap()["summary"].as_str().unwrap().to_owned();
        Ran { code: 0, out, err: String::new() }
    }

    /// Runs the jobs that were asked for again.
    fn reruns(&self) {
        for id in self.hub.all("reruns") {
            let event = self.hub.all("jobs").into_iter().find(|job| job["id"] == id).unwrap()["event"].clone();
            let event = event.as_str().unwrap();
            self.gate(event, if event == "pull_request" { "synchronize" } else { "submitted" }, 2);
        }
        self.hub.set("reruns", json!([]));
    }

    /// Whether the pull request can be merged: the latest job of each event on its head has passed.
    pub fn is_green(&self) -> bool {
        let (jobs, head) = (self.hub.all("jobs"), self.hub.state()["pull"]["head"]["sha"].clone());
        let on_head = jobs.iter().filter(|job| job["head_sha"] == head);
        let latest: BTreeMap<_, _> = on_head.map(|job| (job["event"].as_str(), &job["conclusion"])).collect();
        !latest.is_empty() && latest.values().all(|conclusion| *conclusion == "success")
    }

    pub fn gate(&self, event: &str, action: &str, attempt: u32) -> Ran {
        let (workflow, pull) = (yaml("templates/ci/github.yml"), self.hub.state()["pull"].clone());
        assert!(workflow["on"][event]["types"].as_vec().unwrap().contains(&Yaml::from_str(action)));
        let counts = workflow["jobs"]["foreman"]["steps"][1]["with"]["forge_reviews"].as_bool().unwrap();
        let mut job = Job::new(self.repo, self.hub, "refs/pull/7/merge", json!({"pull_request": pull}))
            .with("github.token", self.token)
            .with("inputs.forge_reviews", &counts.to_string());
        job.workspace = job.workspace.with_env("GITHUB_RUN_ATTEMPT", &attempt.to_string());
        let log = job.run();
        let annotations = log.out.lines().filter_map(|line| line.strip_prefix("::")?.split_once("::"));
        let annotations: Vec<Value> = annotations.map(|(_, message)| json!({"message": message})).collect();
        let record = json!({
            "id": self.hub.all("jobs").len() + 1,
            "event": event,
            "head_sha": pull["head"]["sha"],
            "conclusion": if log.code == 0 { "success" } else { "failure" },
            "completed_at": self.hub.now(),
            "annotations": annotations,
            "summary": job.summary(),
        });
        self.hub.add("jobs", record);
        log
    }
}
