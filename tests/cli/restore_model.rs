//! Random histories of a person, two agents, calls that never report back, restores and undos.
//!
//! No agent here removes a person's line. So a plain `restore` must leave every one of them, and any that a restore of
//! a named file takes must come back with `restore --undo`.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;

use crate::support::{Agent, Repo, rounds};

const SESSIONS: [&str; 2] = ["one", "two"];
const FILES: [&str; 4] = ["src/app.py", "README.md", "notes/a.txt", "b.txt"];

struct World {
    repo: Repo,
    agents: [Agent; 2],
    rng: Rng,
    /// Every line that the person wrote.
    persons: BTreeSet<String>,
    /// Those that a restore of a named file has taken out.
    displaced: BTreeSet<String>,
    /// The agents whose restores stand, in order.
    restores: Vec<usize>,
    story: Vec<String>,
}

impl World {
    fn with_line(&mut self, file: &str, line: &str) -> String {
        let text = std::fs::read_to_string(self.repo.dir.join(file)).unwrap_or_default();
        let mut lines: Vec<&str> = text.lines().collect();
        lines.insert(self.rng.usize(..=lines.len()), line);
        lines.join("\n") + "\n"
    }

    fn person_writes(&mut self, file: &str) {
        let line = format!("person_{}", self.story.len());
        let text = self.with_line(file, &line);
        self.repo.write(file, &text);
        self.persons.insert(line);
    }

    fn missing(&self) -> BTreeSet<String> {
        let present = self.repo.run("grep -rh person_ . --exclude-dir=.git").out;
        self.persons.iter().filter(|line| !present.lines().any(|found| found == *line)).cloned().collect()
    }

    fn restore(&mut self, who: usize, paths: &str) {
        let ran = self.repo.foreman(&format!("restore --json {} {paths}", SESSIONS[who]));
        self.restores.extend((ran.code == 0 && ran.json() != json!([])).then_some(who));
    }

    fn undo(&mut self) {
        if let Some(who) = self.restores.pop() {
            self.repo.foreman(&format!("restore --undo {}", SESSIONS[who])).exits(0);
        }
    }

    fn step(&mut self) {
        let (who, file) = (self.rng.usize(..2), FILES[self.rng.usize(..FILES.len())]);
        let line = format!("agent_{}", self.story.len());
        let (text, append) = (self.with_line(file, &line), format!("mkdir -p notes && echo {line} >> {file}"));
        let moves =
            "person person tool shell declined-command declined-edit killed server turn restore restore named undo";
        let chosen = self.rng.choice(moves.split(' ').collect::<Vec<_>>()).unwrap();
        self.story.push(format!("{chosen} {} {file}", SESSIONS[who]));
        let agent = &self.agents[who];
        match chosen {
            "tool" => _ = agent.writes(file, &text),
            "shell" => _ = agent.runs(&append),
            "declined-command" => drop(agent.begins(&append)),
            "declined-edit" => {
                drop(agent.before("Write", json!({"file_path": self.repo.dir.join(file), "content": text})))
            }
            "killed" => {
                agent.begins(&append);
                self.repo.sh(&append);
            }
            "server" => drop(agent.backgrounds("node server.js")),
            "turn" => drop(agent.says("Done.").prompt("Go on")),
            "restore" => self.restore(who, ""),
            "named" => {
                self.restore(who, file);
                self.displaced.extend(self.missing());
            }
            "undo" => self.undo(),
            _ => {}
        }
        if ["person", "declined-command", "declined-edit", "killed", "server"].contains(&chosen) {
            self.person_writes(file);
        }
    }
}

#[test]
fn every_line_that_the_person_wrote_stays_or_comes_back_with_undo() {
    for seed in 0..rounds("FOREMAN_RESTORE_SEEDS", 6) {
        let repo = Repo::new();
        let (agents, rng) = (SESSIONS.map(|session| repo.agent(session)), Rng::with_seed(seed as u64));
        let (persons, displaced) = Default::default();
        let mut world = World { repo, agents, rng, persons, displaced, restores: Vec::new(), story: Vec::new() };
        for _ in 0..24 {
            world.step();
            assert!(
                world.missing().is_subset(&world.displaced),
                "seed {seed}: {:?} {:#?}",
                world.missing(),
                world.story
            );
        }
        while !world.restores.is_empty() {
            world.undo();
        }
        assert_eq!(world.missing(), BTreeSet::new(), "seed {seed}: {:#?}", world.story);
    }
}
