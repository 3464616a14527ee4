//! A branch's card in the inbox, and closing from the page.

use serde_json::json;

use super::two_risky_sessions;
use crate::support::ui::Ui;

fn query(ui: &Ui) -> String {
    ui.card("gut").says("session=branch%3Awork");
    ui.queue("tab=all")[0].1.split("&session").next().unwrap().to_owned() + "&session=branch%3Awork"
}

#[test]
fn the_page_approves_a_branch_as_it_was_shown() {
    let repo = two_risky_sessions();
    let ui = Ui::start(&repo);
    let query = query(&ui);
    ui.get("inbox").says("session=branch%3Awork");
    let page = ui.get(&format!("card?{query}")).exits(200).says("holds this branch back").says("mass_rewrite");
    page.says("session claim").never_says("data-dismiss=");
    let early = ui.seen_at(&query);
    repo.write("README.md", "# Other\n");
    repo.commit("More");
    ui.post("approve", json!({"cards": [early], "deliberate": true})).exits(422).says("has changed since you looked");
    ui.post("approve", json!({"cards": [ui.seen_at(&query)]})).exits(422).says("confirmed");
    let done = ui.post("approve", json!({"cards": [ui.seen_at(&query)], "deliberate": true})).exits(200);
    repo.push_passes();
    assert!(ui.queue("").is_empty());
    ui.post("undo", json!({"undo": done.json()["undo"]})).exits(200);
    repo.push_is_refused();
}

#[test]
fn a_comment_on_a_branch_goes_to_the_session_that_wrote_the_file() {
    let repo = two_risky_sessions();
    let ui = Ui::start(&repo);
    let query = query(&ui);
    let comment = json!({"path": "src/app.py", "line": 10, "removed": false, "text": "Why again?"});
    ui.post("flag", json!({"seen": ui.seen_at(&query), "note": "", "comments": [comment]})).exits(200);
    repo.card("gut").review("flagged");
    repo.foreman("show claim").says("Why again?");
    ui.get(&format!("card?{query}")).says("Why again?");
}

#[test]
fn the_page_closes_and_reopens_a_card() {
    let repo = two_risky_sessions();
    let ui = Ui::start(&repo);
    ui.post("close", json!({"seen": ui.seen("gut")})).exits(200);
    assert_eq!(ui.queue("").len(), 1);
    ui.card("gut").says("Closed");
    repo.push_is_refused().says("gut");
    ui.post("reopen", json!({"seen": ui.seen("gut")})).exits(200);
    assert_eq!(ui.queue("").len(), 2);
}
