//! Random verdicts, restores and undos through the inbox. After each, the page, the terminal, the gate and the work tree
//! agree with a model in which undo returns to the whole earlier state. `FOREMAN_INBOX_SEEDS` runs more histories.

use serde_json::{Value, json};

use crate::support::{Repo, rounds, ui::Ui};

const SESSIONS: [&str; 2] = ["first", "second"];
const FILES: [&str; 2] = ["a", "b"];
const STEPS: usize = 30;

#[derive(Clone, Copy, Debug)]
struct Card {
    review: &'static str,
    dismissed: bool,
    restored: [bool; 2],
}

type State = [Card; 2];

struct World {
    repo: Repo,
    ui: Ui,
    state: State,
    /// The number of each action, and the state before it.
    stack: Vec<(Value, State)>,
    /// Each session's query, and the key of its high finding.
    cards: [(String, String); 2],
}

fn path(session: &str, file: usize) -> String {
    format!("src/{session}_{}.py", FILES[file])
}

impl World {
    fn new() -> Self {
        let repo = Repo::new();
        for session in SESSIONS {
            let agent = repo.agent(session);
            for file in 0..FILES.len() {
                agent.writes(&path(session, file), &format!("def {session}_{file}():\n    return compute({file})\n"));
            }
            agent.says("All tests pass.");
        }
        repo.commit("Work");
        let ui = Ui::start(&repo);
        let cards = SESSIONS.map(|session| {
            let query = ui.queue("").into_iter().find(|row| row.0 == session).unwrap().1;
            (query, repo.card(session).level("high").each("findings", "key").remove(0))
        });
        let state = [Card { review: "pending", dismissed: false, restored: [false; 2] }; 2];
        Self { repo, ui, state, stack: Vec::new(), cards }
    }

    /// Takes a step that the page would offer, and names it.
    fn step(&mut self, rng: &mut fastrand::Rng) -> String {
        if let Some((undo, earlier)) = self.stack.pop_if(|_| rng.u8(..5) < 2) {
            self.ui.post("undo", json!({"undo": undo})).exits(200).says("Undone").says("\"warning\":false");
            self.state = earlier;
            return "undo".to_owned();
        }
        let (who, file, before) = (rng.usize(..SESSIONS.len()), rng.usize(..FILES.len()), self.state);
        let (card, (query, finding)) = (&mut self.state[who], &self.cards[who]);
        let route = match rng.u8(..5) {
            0 if card.review != "pending" => "reopen",
            1 if !card.restored[file] => "restore",
            2 if card.dismissed => "undismiss",
            2 => "dismiss",
            3 => "flag",
            _ => "approve",
        };
        match route {
            "reopen" => card.review = "pending",
            "flag" => card.review = "flagged",
            "approve" => card.review = "approved",
            "restore" => card.restored[file] = true,
            _ => card.dismissed = !card.dismissed,
        }
        let seen = self.ui.seen_at(query);
        let paths = [path(SESSIONS[who], file)];
        let body =
            json!({"seen": seen, "cards": [seen], "note": "No", "finding": finding, "why": "Fine", "paths": paths});
        self.stack.push((self.ui.post(route, body).exits(200).json()["undo"].clone(), before));
        format!("{route} {}", SESSIONS[who])
    }

    fn check(&self, history: &str) {
        let listed = self.repo.foreman("list --all --json").exits(0).json();
        let refusals = self.repo.foreman("gate --json").json()["refusals"].to_string();
        for (session, card) in SESSIONS.into_iter().zip(self.state) {
            let shown = listed.as_array().unwrap().iter().find(|shown| shown["session"] == session).unwrap();
            let tab = if card.review == "pending" { "" } else { card.review };
            let is_held = card.review == "flagged" || (card.review == "pending" && !card.dismissed);
            let found = (
                shown["review"].as_str().unwrap(),
                shown["level"] != "high",
                [0, 1].map(|file| !self.repo.dir.join(path(session, file)).exists()),
                refusals.contains(&format!("\"{session}\"")),
                self.ui.queue(&format!("tab={tab}")).iter().any(|row| row.0 == session),
            );
            assert_eq!(found, (card.review, card.dismissed, card.restored, is_held, true), "{session}, {history}");
        }
    }
}

#[test]
fn undo_always_returns_to_the_earlier_state_in_the_terminal_and_at_the_gate() {
    for seed in 0..rounds("FOREMAN_INBOX_SEEDS", 2) {
        let (mut world, mut rng) = (World::new(), fastrand::Rng::with_seed(seed as u64));
        let mut history = format!("seed {seed}");
        for _ in 0..STEPS {
            history = format!("{history}; {}", world.step(&mut rng));
            world.check(&history);
        }
    }
}
