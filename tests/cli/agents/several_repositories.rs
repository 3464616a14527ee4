//! One session that works in several repositories.

use serde_json::json;

use crate::support::Repo;

/// Two projects side by side, each with a remote and a gate, and the folder above them.
fn side_by_side() -> (Repo, Repo, Repo) {
    let first = Repo::new();
    first.sh("git clone -q --bare ../remote.git ../other.git && git clone -q ../other.git ../other");
    let other = first.at("../other");
    other.foreman("init --agent claude").exits(0);
    (first.at(".."), first, other)
}

#[test]
fn from_a_folder_above_each_gets_its_part() {
    let (above, first, other) = side_by_side();
    let agent = above.agent_with_task("s1", "Rename the call in both");
    agent.edits("repo/src/app.py", "compute(3, ", "recompute(3, ").runs("cd repo && pytest");
    agent.runs("sed -i.bak 's/compute(4, /BUG(4, /' other/src/big.py && rm other/src/big.py.bak");
    agent.fails("cd other && pytest").says("All tests pass.");

    let task = "Rename the call in both";
    first.card("s1").has("task", task).files(&["src/app.py"]).checks(&["passed"]).claims(&["verified"]);
    other.card("s1").has("task", task).files(&["src/big.py"]).checks(&["failed"]).claims(&["contradicted"]);
    first.commit("Rename");
    other.commit("Rename");
    first.push_passes();
    other.push_is_refused();
}

#[test]
fn a_repository_that_is_only_read_gets_no_card() {
    let (above, first, other) = side_by_side();
    above.agent("s1").runs("cat other/README.md").writes("repo/NOTES.md", "Notes\n").says("Done.");
    first.card("s1").files(&["NOTES.md"]);
    assert_eq!(other.foreman("list --all --json").json(), json!([]));
}

#[test]
fn an_edit_next_door_is_recorded_there_with_the_prompt_and_the_claim() {
    let (_, first, other) = side_by_side();
    let agent = first.agent_with_task("s1", "Mend the library too");
    agent.edits("../other/src/app.py", "compute(3, ", "recompute(3, ").says("All tests pass.");
    other.card("s1").has("task", "Mend the library too").files(&["src/app.py"]).level("high");
}

#[test]
fn a_push_from_above_cannot_skip_the_gate() {
    let (above, first, _) = side_by_side();
    let agent = above.agent("s1");
    agent.edits("repo/src/app.py", "compute(3, ", "recompute(3, ").says("All tests pass.");
    first.commit("Rename");
    agent.tries("git -C repo push --no-verify").says("would skip the pre-push gate");
}
