//! Runs that end early, their summaries, and resuming them.

use serde_json::json;

use super::stage::{Running, Stage, block, complete, hold, reader, writer};
use crate::support::until;

/// A run in which `a` has completed, `q` has asked, and the writer `w` is at work.
fn midway() -> (Stage, Running) {
    let stage = Stage::approved(&format!(
        "const a = await {}; return [a, ...await parallel([() => {}, () => {}])];",
        reader("a"),
        reader("q"),
        writer("w")
    ));
    stage.play("q", json!([[block("Which?")]]));
    stage.play("w", json!([[{"sh": "echo half > half.txt"}, {"sh": hold("w")}, complete(json!({"first": true}))]]));
    let run = stage.start("run f");
    stage.holds("w");
    until(|| stage.journal().contains(r#"{"id":"q","step":"turn_ended"}"#));
    (stage, run)
}

/// Only the writer begins again.
fn finishes(stage: &Stage) {
    assert_eq!(["a", "q", "w"].map(|id| stage.node(id)["state"].clone()), ["completed", "blocked", "interrupted"]);
    stage.flow("answer f q 1").exits(0);
    assert_eq!(stage.data("resume f")["result"], json!([{"by": "a"}, {"by": "q"}, {"by": "w"}]));
    assert_eq!(["a", "q", "w"].map(|id| stage.node(id)["sessions"].as_array().unwrap().len()), [1, 1, 2]);
    assert_eq!((stage.turns("a").len(), stage.worktree().read("half.txt")), (1, "half\n".to_owned()));
}

#[test]
fn a_killed_run_needs_its_summary_and_then_resumes() {
    let (stage, run) = midway();
    stage.signal(&run, "KILL");
    run.ends();
    assert_eq!(stage.data("status f")["state"], "interrupted");
    stage.write(".git/foreman/flows/f.jsonl", &format!("{}{{\"prev\":\"torn", stage.journal()));
    until(|| stage.flow("resume f").exits(3).all().contains("summary is due"));
    stage.worktree().write("between.txt", "The fingerprint is the one taken with the summary.");
    stage.flow("summary f").exits(0).says("f: interrupted").says("Nothing is missing.").says("half.txt");
    finishes(&stage);

    let context = |args| stage.data(&format!("context f {args}"))["text"].as_str().unwrap().to_owned();
    assert!(
        context("--run 1 --attempt 1").contains("Node w: interrupted")
            && context("--run 1").contains("Node w: completed")
    );
    stage.flow("context f --run 1 --attempt 3").exits(2);
    let turns = stage.turns("Summarise").len();
    stage.flow("resume f").exits(0).says(r#""by": "w""#);
    assert_eq!((stage.turns("w").len(), stage.turns("Summarise").len()), (2, turns));
}

#[test]
fn a_writer_that_outlives_its_runner_must_be_gone_first() {
    let (stage, mut run) = midway();
    run.child.kill().unwrap();
    run.ends();
    stage.flow("summary f").exits(0);
    stage.flow("resume f").exits(3).says("the writer w is still running");
    stage.flow("clean f --yes").exits(3);
    stage.flow("stop f").exits(0);
    finishes(&stage);
}

#[test]
fn a_result_that_was_delivered_survives_the_runners_death() {
    let (stage, mut run) = midway();
    run.child.kill().unwrap();
    run.ends();
    stage.release("w");
    stage.sees("w", "completed");
    stage.flow("stop f").exits(0);
    stage.flow("answer f q 1").exits(0);
    assert_eq!((stage.data("resume f")["result"][2].clone(), stage.turns("w").len()), (json!({"first": true}), 1));
}

#[test]
fn what_a_killed_writer_did_without_hooks_is_a_gap() {
    let stage = Stage::with(&format!("return {};", writer("w")));
    stage.flow("set f --cli codex").exits(0);
    stage.flow("approve f").exits(0);
    stage.play("w", json!([[{"sh": hold("w")}]]));
    let mut run = stage.start("run f");
    until(|| stage.node("w")["session"].is_string());
    run.child.kill().unwrap();
    run.ends();
    stage.flow("stop f").exits(0);
    stage.card_of("w").finds("recording_gap", "no hooks recorded");
}

#[test]
fn ctrl_c_interrupts_the_run() {
    let (stage, run) = midway();
    stage.signal(&run, "INT");
    run.ends().exits(130).says("f: interrupted").says("Nothing is missing.");
    finishes(&stage);
}

#[test]
fn a_terminal_that_closes_leaves_no_agent_behind() {
    let (stage, run) = midway();
    stage.sh(&format!("kill -HUP {}", run.child.id()));
    run.ends().exits(130).says("f: interrupted");
    finishes(&stage);
}

#[test]
fn under_nohup_a_run_outlives_its_terminal() {
    let stage = Stage::approved(&format!("return {};", reader("a")));
    let hang_up = "kill -HUP $(cat $STAGE/runner)";
    stage.play("a", json!([[{"sh": hang_up}, complete(json!({}))]]));
    stage.run("echo $$ > $STAGE/runner; exec nohup git-foreman flow run f").exits(0).says("f: completed");
}

#[test]
fn ctrl_c_in_the_summary_is_no_success_and_leaves_it_due() {
    let stage = Stage::approved("return 1;");
    stage.play("Summarise", json!([[{"sh": hold("run")}], [{"sh": hold("summary")}]]));
    for (command, name) in [("run f", "run"), ("summary f --retry", "summary")] {
        let running = stage.start(command);
        stage.holds(name);
        stage.signal(&running, "INT");
        running.ends().exits(130).says("f: completed").says("the summary is still due");
    }
    stage.flow("summary f --retry").exits(0).says("Nothing is missing.");
}

#[test]
fn stop_ends_a_run_in_another_process() {
    let (stage, run) = midway();
    stage.flow("stop f").exits(0).says("f: stopped").says("Nothing is missing.");
    run.ends().exits(1).says("f: stopped");
    finishes(&stage);
}

#[test]
fn drift_is_refused_and_observing_it_grants_nothing() {
    let (stage, run) = midway();
    stage.flow("stop f").exits(0);
    run.ends();
    let worktree = stage.worktree();
    let drifts = [
        ("echo more >> README.md", "files", "git checkout -q README.md"),
        ("touch new.txt", "files", "rm new.txt"),
        ("git add half.txt", "index", "git reset -q"),
        ("git commit -q --allow-empty -m Empty", "HEAD", "git reset -q HEAD~"),
    ];
    for (change, part, undo) in drifts {
        worktree.sh(change);
        stage.flow("resume f").exits(3).says(&format!("its {part} changed")).says("revise the flow");
        stage.flow("summary f --retry").exits(0).says("Seen later");
        stage.flow("resume f").exits(3);
        worktree.sh(undo);
    }
    worktree.write("ignored.db", "It says nothing of ignored files.");
    stage.commit("Nor of the checkout");
    finishes(&stage);
}

#[test]
fn a_waiting_run_only_notes_drift_unless_it_has_writers() {
    for (node, status, told) in
        [(reader("a"), 0, "note: the work tree has drifted"), (writer("a"), 3, "error: the work tree has drifted")]
    {
        let stage = Stage::approved(&format!("return {node};"));
        stage.play("a", json!([[block("Which?")]]));
        stage.flow("run f").exits(4);
        stage.at(stage.turns("a")[0]["cwd"].as_str().unwrap()).write("new.txt", "new");
        stage.flow("answer f a 1").exits(0);
        stage.flow("resume f").exits(status).says(told);
    }
}

#[test]
fn a_resume_needs_the_approval_to_be_valid_still() {
    let stage = Stage::approved(&format!("return {};", reader("a")));
    stage.play("a", json!([[block("Which?")]]));
    stage.flow("resume f").exits(3).says("has not run yet");
    stage.flow("run f").exits(4);
    stage.sh("git update-ref -d refs/notes/foreman/flows");
    stage.flow("resume f").exits(3).says("approval of revision 1 of f is missing");
    stage.flow(r#"set f --args '{"n":1}'"#).exits(0);
    stage.flow("resume f").exits(3).says("superseded");
    stage.flow("approve f").exits(0);
    stage.flow("run f").exits(0).says("Stopping the waiting run");
    assert_eq!(stage.turns("Summarise").len(), 2);
}

#[test]
fn a_completed_node_that_is_asked_something_else_refuses_the_resume() {
    let stage = Stage::approved(&format!("await agent('a ' + Math.random(), {{ id: 'a' }}); return {};", reader("b")));
    stage.play("b", json!([[{"exit": 1}]]));
    stage.flow("run f").exits(1);
    let journal = stage.journal();
    stage.flow("resume f").exits(3).says("completed node a another prompt");
    assert_eq!(stage.journal(), journal);
}

#[test]
fn a_replay_hands_results_over_in_their_first_order() {
    let body = "const order: string[] = [];\n\
        await parallel(['a', 'b'].map((id) => async () => { await agent(id, { id: id }); order.push(id); }));\n\
        await agent('c ' + order, { id: 'c' }); await agent('d', { id: 'd' }); return order;";
    let stage = Stage::approved(body);
    stage.play("a", json!([[{"sh": hold("a")}, complete(json!({}))]]));
    stage.play("d", json!([[{"exit": 1}]]));
    let run = stage.start("run f");
    until(|| stage.journal().contains(r#"{"id":"b","step":"turn_ended"}"#));
    stage.release("a");
    run.ends().exits(1);
    assert_eq!(stage.data("resume f")["result"], json!(["b", "a"]));
}

#[test]
fn a_writer_whose_exit_cannot_be_confirmed_interrupts_the_run() {
    let stage = Stage::approved(&format!("await parallel([() => {}]); return {};", writer("w"), reader("a")));
    stage.play("w", json!([[complete(json!({})), {"leave": hold("w")}]]));
    stage.flow("run f").exits(1).says("f: interrupted").says("exit cannot be confirmed");
    assert_eq!((stage.node("w")["state"].clone(), stage.turns("a").len()), (json!("completed"), 0));
    stage.flow("resume f").exits(3).says("a process that the writer w started");
    stage.release("w");
    until(|| stage.flow("resume f").code == 0);
    assert_eq!(stage.turns("w").len(), 1);
}

#[test]
fn a_failed_summary_holds_the_flow_and_is_retried_alone() {
    let stage = Stage::approved(&format!("return {};", writer("w")));
    stage.play("w", json!([[{"sh": "echo new > new.txt"}, complete(json!({}))]]));
    stage.play("Summarise", json!([[{"exit": 1}], []]));
    stage.flow("run f").exits(0).says("summary is still due").says("overloaded");
    stage.flow("approve f").exits(0);
    stage.flow("run f").exits(3).says("git foreman flow summary f --retry");
    stage.flow("summary f").exits(1);
    stage.flow("summary f --retry").exits(1).says("without a word");
    stage
        .with_env("CLAUDE_CODE_CHILD_SESSION", "1")
        .foreman("flow summary f --retry")
        .exits(0)
        .says("Nothing is missing.");
    assert_eq!((stage.turns("w").len(), stage.turns("Summarise").len()), (1, 3));
    let (told, card) = (&stage.prompts("Summarise")[2], stage.node("w")["session"].as_str().unwrap().to_owned());
    for fact in ["State: completed", &card, &stage.sh("git rev-parse HEAD"), "Writers: w", "new.txt", "index"] {
        assert!(told.contains(fact), "no {fact} in {told}");
    }
    stage.flow("run f").exits(0);
}

#[test]
fn ctrl_c_in_the_summary_of_a_stop_leaves_the_run_stopped() {
    let stage = Stage::approved(&format!("return {};", reader("a")));
    stage.play("a", json!([[super::stage::block("Which?")]]));
    stage.flow("run f").exits(4);
    stage.play("Summarise", json!([[{"sh": hold("summary")}]]));
    let stopping = stage.start("stop f");
    stage.holds("summary");
    stage.signal(&stopping, "INT");
    stopping.ends().exits(130);
    stage.flow("status f").says("stopped");
    stage.flow("summary f --retry").exits(0);
}
