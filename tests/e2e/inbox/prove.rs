//! Proving a card in the browser.

use crate::support::Repo;

fn two_sessions() -> Repo {
    let repo = Repo::new();
    repo.agent_with_task("other", "Write the guide").writes("guide.md", "Guide\n").says("Done.");
    let agent = repo.agent_with_task("stale", "Add a module");
    agent.runs("pytest -q | tail -1").writes("src/new.py", "x = 1\n").says("All tests pass.");
    repo
}

scenarios! { "prove.js":
    a_proof_stays_with_its_card_and_can_be_cancelled => prove on two_sessions();
}
