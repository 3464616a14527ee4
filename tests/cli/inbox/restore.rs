//! Restoring from the page.

use serde_json::json;

use super::verdicts::{risky, undo};
use crate::support::{
    Ran, Repo,
    ui::{Ui, attributes},
};

fn preview(ui: &Ui) -> Ran {
    ui.get(&format!("restore?{}&change={}", ui.queue("")[0].1, ui.seen("s1")["change"].as_str().unwrap())).exits(200)
}

#[test]
fn the_list_is_whole_and_warns_of_another_branch() {
    let repo = Repo::new();
    repo.sh("git switch -qc feature");
    repo.agent("s1").runs("mkdir gen && for n in $(seq 250); do echo $n > gen/$n.txt; done").says("Done.");
    let ui = Ui::start(&repo);
    assert_eq!(attributes(&preview(&ui).never_says("checked out").out, "value").len(), 250);
    repo.sh("git switch -q main");
    preview(&ui).says("worked on feature, and main is checked out");
    repo.foreman("restore s1 --dry-run").says("warning: the session worked on feature");
}

#[test]
fn the_card_shows_a_restore_and_takes_it_back() {
    let (repo, _, ui) = risky();
    repo.foreman("restore s1").exits(0);
    repo.foreman("show s1").says("restored: the edits of src/app.py");
    let at = &attributes(&ui.card("s1").says("Restored").out, "data-at")[0];
    ui.post("unrestore", json!({"repo": ui.seen("s1")["repo"], "session": "s1", "at": at})).says("Undone");
    assert_eq!(repo.sh("git status -s"), "");
    ui.card("s1").never_says("Restored");
}

#[test]
fn undo_tells_of_a_hand_edit_and_keeps_it() {
    let (repo, _, ui) = risky();
    let done = ui.post("restore", json!({"seen": ui.seen("s1")}));
    repo.replace("src/app.py", "compute(20, ", "by_hand(20, ");
    undo(&ui, done).says("keeps the edits that were made after the restore").says("\"warning\":true");
    assert!(["by_hand(20, ", "recompute(10, "].iter().all(|edit| repo.read("src/app.py").contains(edit)));
}

#[test]
fn undo_takes_back_no_restore_but_its_own() {
    let (repo, _, ui) = risky();
    let done = ui.post("restore", json!({"seen": ui.seen("s1")}));
    repo.sh("git foreman restore --undo s1 && git foreman restore s1");
    undo(&ui, done).says("Nothing was undone");
    assert!(!repo.read("src/app.py").contains("recompute"));
}
