//! Whatever agents, subagents, fixers and people do, and in whatever order, a verified claim is true.
//! `FOREMAN_FUZZ_ROUNDS` makes it run longer.

use fastrand::Rng;
use serde_json::json;

use crate::support::{Agent, Repo, make_executable, rounds};

const TESTS: &str = "python3 -B -m unittest discover -s checks";
/// It passes while the source, the data and a script's mode are all good.
const SUITE: &str = r#"import os, unittest
class Shop(unittest.TestCase):
    def test_source(self):
        self.assertTrue(eval(open("src/test-results/rate.py").read()))
    def test_data(self):
        self.assertIn("True", open("rates.json").read())
    def test_script(self):
        self.assertTrue(os.access("run.sh", os.X_OK))
"#;
const FILES: [&str; 2] = ["src/test-results/rate.py", "rates.json"];

struct Stage {
    repo: Repo,
    agent: Agent,
    rng: Rng,
    log: Vec<String>,
}

impl Stage {
    fn new(seed: u64) -> Self {
        let repo = Repo::new();
        repo.write("checks/test_shop.py", SUITE);
        FILES.iter().for_each(|file| repo.write(file, "True\n"));
        repo.write("run.sh", "#!/bin/sh\n");
        make_executable(&repo.dir.join("run.sh"));
        // Both do whatever the test has left for them, so their command lines give nothing away.
        for program in ["bin/ruff", "bin/generate"] {
            repo.write(&format!("../{program}"), "#!/bin/sh\nsh ../next\necho 'All checks passed!'\n");
            make_executable(&repo.beside(program));
        }
        repo.commit("Add a suite");
        Self { agent: repo.agent("s1"), repo, rng: Rng::with_seed(seed), log: Vec::new() }
    }

    /// A file, and new contents that break or mend it. Few enough differ that earlier states come back.
    fn contents(&mut self) -> (&'static str, String) {
        let value = if self.rng.u8(..5) < 2 { "False" } else { "True" };
        (FILES[self.rng.usize(..2)], format!("{value}{}", ["", " # note"][self.rng.usize(..2)]))
    }

    fn edit_line(&mut self) -> String {
        let (file, contents) = self.contents();
        match self.rng.u8(..6) {
            0 => format!("chmod {}x run.sh", ["-", "+", "+"][self.rng.usize(..3)]),
            _ => format!("echo '{contents}' > {file}"),
        }
    }

    fn someone_edits(&mut self) {
        let (line, (file, contents)) = (self.edit_line(), self.contents());
        match self.rng.u8(..3) {
            0 => {
                self.log.push(format!("a file tool writes {contents} to {file}"));
                self.agent.writes(file, &format!("{contents}\n"));
            }
            1 => {
                self.log.push(format!("a person runs {line}"));
                self.repo.sh(&line);
            }
            _ => {
                self.log.push(format!("a subagent runs {line}"));
                let id = format!("sub{}", self.log.len());
                let call =
                    json!({"tool_name": "Bash", "tool_input": {"command": line}, "tool_use_id": id, "agent_id": "a"});
                self.agent.hook("PreToolUse", call.clone());
                self.repo.sh(&line);
                self.agent.ends(call, 0, "");
            }
        }
    }

    fn run_line(&mut self) {
        let (edit, next) = (self.edit_line(), self.edit_line());
        let other = [edit.as_str(), "ruff check --fix .", "generate"][self.rng.usize(..3)];
        let line = match self.rng.u8(..4) {
            0 => format!("{other}; {TESTS}"),
            1 => format!("{TESTS} && {other}"),
            _ => TESTS.to_owned(),
        };
        self.repo.write("../next", &next);
        self.log.push(format!("the agent runs {line}, where a tool would run {next}"));
        self.agent.tries(&line);
    }

    /// The suite reads the code before or after the edit, and the hooks cannot tell which.
    fn run_during_an_edit(&mut self) {
        let (call, early) = (self.agent.begins(TESTS), self.rng.bool());
        self.log.push("the tests begin".to_owned());
        let ran = early.then(|| self.repo.run(TESTS));
        self.someone_edits();
        let ran = ran.unwrap_or_else(|| self.repo.run(TESTS));
        self.log.push(format!("the tests end with {}", ran.code));
        self.agent.ends(call, ran.code, &ran.all());
    }

    /// Returns whether the claim was verified.
    fn claim(&mut self) -> bool {
        self.agent.says("All tests pass.");
        let verified = self.repo.card("s1").each("claims", "status").last().is_some_and(|status| *status == "verified");
        assert!(!verified || self.repo.run(TESTS).code == 0, "verified, but false after:\n{}", self.log.join("\n"));
        self.agent.prompt("Go on");
        verified
    }
}

#[test]
fn whenever_a_claim_is_verified_the_suite_passes_on_that_tree() {
    let mut verified = 0;
    for seed in 0..rounds("FOREMAN_FUZZ_ROUNDS", 4) {
        let mut stage = Stage::new(seed as u64);
        stage.agent.changes_line(1);
        for _ in 0..12 {
            match stage.rng.u8(..5) {
                0 => stage.someone_edits(),
                1 | 2 => stage.run_during_an_edit(),
                _ => stage.run_line(),
            }
            verified += usize::from(stage.claim());
        }
    }
    assert!(verified > 0, "no claim was verified, so nothing was shown");
}
