//! Runs the steps of `action.yml` as GitHub's runner does, in a fresh shallow checkout with a home of its own.

use std::{
    collections::HashMap,
    fs,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering},
};

use serde_json::{Value, json};
use yaml_rust2::{Yaml, YamlLoader};

use super::Hub;
use crate::support::{Ran, Repo};

static JOBS: AtomicUsize = AtomicUsize::new(0);

pub fn yaml(path: &str) -> Yaml {
    let source = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap();
    YamlLoader::load_from_str(&source).unwrap().remove(0)
}

pub struct Job {
    pub workspace: Repo,
    /// What `${{ … }}` can name.
    context: HashMap<String, String>,
}

impl Job {
    pub fn for_pull(repo: &Repo, hub: &Hub) -> Self {
        Self::new(repo, hub, "refs/pull/7/merge", json!({"pull_request": hub.state()["pull"]}))
    }

    pub fn new(repo: &Repo, hub: &Hub, reference: &str, event: Value) -> Self {
        let name = format!("job-{}", JOBS.fetch_add(1, Ordering::Relaxed));
        let mut workspace = repo.as_user(&name);
        let temp = workspace.home.display().to_string();
        let remote = repo.beside("remote.git");
        workspace.sh(&format!(
            "rm ~/.gitconfig && git init -q ../{name} && cd ../{name} && git remote add origin 'file://{}' \
             && git fetch -q --depth 1 origin {reference} && git checkout -q FETCH_HEAD",
            remote.display()
        ));
        workspace = workspace.at(format!("../{name}"));
        fs::write(workspace.home.join("event.json"), event.to_string()).unwrap();
        let variables = [
            ("GITHUB_ACTIONS", "true".to_owned()),
            ("GITHUB_ACTION_PATH", env!("CARGO_MANIFEST_DIR").to_owned()),
            ("GITHUB_API_URL", hub.api()),
            ("GITHUB_SERVER_URL", hub.url.clone()),
            ("GITHUB_REPOSITORY", "acme/app".to_owned()),
            ("GITHUB_REF", reference.to_owned()),
            ("GITHUB_SHA", workspace.sh("git rev-parse HEAD")),
            ("GITHUB_RUN_ID", "1".to_owned()),
            ("GITHUB_WORKSPACE", workspace.dir.display().to_string()),
            ("GITHUB_EVENT_PATH", format!("{temp}/event.json")),
            ("GITHUB_OUTPUT", format!("{temp}/output")),
            ("GITHUB_STEP_SUMMARY", format!("{temp}/summary.md")),
            ("RUNNER_OS", "Linux".to_owned()),
            ("RUNNER_ARCH", "X64".to_owned()),
            ("RUNNER_TEMP", temp),
        ];
        workspace.env.extend(variables.map(|(name, value)| (name.to_owned(), value)));
        Self { workspace, context: HashMap::new() }
            .with("github.token", "actions")
            .with("github.action_repository", "tools/git-foreman")
            .with("github.action_ref", concat!("v", env!("CARGO_PKG_VERSION")))
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.context.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn summary(&self) -> String {
        fs::read_to_string(self.workspace.home.join("summary.md")).unwrap()
    }

    /// The job's log and status. It stops at the first step that fails.
    pub fn run(&mut self) -> Ran {
        let action = yaml("action.yml");
        for (name, input) in action["inputs"].as_hash().unwrap() {
            let default = self.expand(&input["default"]);
            self.context.entry(format!("inputs.{}", name.as_str().unwrap())).or_insert(default);
        }
        let mut log = Ran { code: 0, out: String::new(), err: String::new() };
        for step in action["runs"]["steps"].as_vec().unwrap() {
            if log.code != 0 || !step["if"].as_str().is_none_or(|condition| self.holds(condition)) {
                continue;
            }
            let outputs = self.workspace.home.join("output");
            fs::write(&outputs, "").unwrap();
            let ran = self.step(step);
            log = Ran { code: ran.code, out: log.out + &ran.out, err: log.err + &ran.err };
            for (name, value) in fs::read_to_string(outputs).unwrap().lines().filter_map(|line| line.split_once('=')) {
                self.context.insert(format!("steps.{}.outputs.{name}", step["id"].as_str().unwrap()), value.to_owned());
            }
        }
        log
    }

    pub fn step(&self, step: &Yaml) -> Ran {
        let mut shell = self.workspace.clone();
        for (name, value) in step["env"].as_hash().into_iter().flatten() {
            shell = shell.with_env(name.as_str().unwrap(), &self.expand(value));
        }
        let script = step["run"].as_str().expect("the runner knows no `uses`");
        assert!(!script.contains("${{"), "an expression in a script would run as code");
        fs::write(shell.home.join("step.sh"), script).unwrap();
        shell.run("bash --noprofile --norc -eo pipefail ~/step.sh")
    }

    fn value(&self, name: &str) -> String {
        self.context.get(name.trim()).cloned().unwrap_or_default()
    }

    fn expand(&self, text: &Yaml) -> String {
        let text = text.as_str().unwrap();
        let expression = text.strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}"));
        expression.map_or_else(|| text.to_owned(), |name| self.value(name))
    }

    fn holds(&self, condition: &str) -> bool {
        let (name, literal) = condition.split_once(" != ").expect("the runner knows only `a != 'b'`");
        self.value(name) != literal.trim_matches('\'')
    }
}
