//! Undo brings back the earlier state, or says why it cannot.

use serde_json::json;

use super::verdicts::{approve, risky, undo};
use crate::{
    support::ui::{Ui, attributes},
    team::{admit, founded, propose, risky_branch},
};

#[test]
fn an_approval_and_then_a_flag_are_undone_in_turn() {
    let (repo, _, ui) = risky();
    let approved = approve(&ui, ui.seen("s1"));
    undo(&ui, ui.post("flag", json!({"seen": ui.seen("s1"), "note": "No"}))).says("high, and approved");
    undo(&ui, approved).says("high, and pending");
    repo.card("s1").review("pending").has("reviews", json!([]));
    repo.push_is_refused();
}

#[test]
fn undoing_a_flag_brings_back_a_teammates_approval() {
    let dev = founded();
    let peer = admit(&dev, "peer");
    risky_branch(&dev);
    propose(&dev);
    peer.sh("git fetch -q && git switch -q pr && git foreman approve s1");
    propose(&peer);
    dev.sh("git pull -q origin pr");
    let (before, ui) = (dev.card("s1").review("approved").0["reviews"].clone(), Ui::start(&dev));
    undo(&ui, ui.post("flag", json!({"seen": ui.seen("s1"), "note": "Wrong card"})));
    dev.card("s1").review("approved").has("reviews", before);
}

#[test]
fn a_verdict_that_the_terminal_has_replaced_is_not_undone() {
    let (repo, _, ui) = risky();
    let approved = approve(&ui, ui.seen("s1"));
    repo.foreman("flag s1 -m Stop").exits(0);
    undo(&ui, approved).says("Nothing was undone. A later review");
    let reopened = ui.post("reopen", json!({"seen": ui.seen("s1")}));
    repo.foreman("approve s1").exits(0);
    undo(&ui, reopened).says("Nothing was undone");
    repo.card("s1").review("approved");
}

#[test]
fn a_dismissal_is_taken_back_from_the_card_at_any_time() {
    let (repo, _, ui) = risky();
    repo.foreman("dismiss s1 unverified_claims -m Fine").exits(0);
    let finding = &attributes(&ui.card("s1").out, "data-undismiss")[0];
    let take_back = || ui.post("undismiss", json!({"seen": ui.seen("s1"), "finding": finding}));
    let done = take_back();
    repo.push_is_refused();
    take_back().exits(422).says("have not dismissed");
    undo(&ui, done);
    repo.push_passes();
    ui.post("dismiss", json!({"seen": ui.seen("s1"), "finding": "0", "why": "No"})).exits(422).says("not on the card");
}

#[test]
fn undoing_a_flag_says_if_the_agent_has_read_it() {
    let (_repo, agent, ui) = risky();
    let flagged = ui.post("flag", json!({"seen": ui.seen("s1"), "note": "Rewrite it all"}));
    assert!(agent.prompt("Go on").contains("Rewrite it all"));
    undo(&ui, flagged).says("already read your note");
}
