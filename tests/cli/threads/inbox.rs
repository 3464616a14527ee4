//! Threads and requests on the page.

use serde_json::json;

use super::{comments, flagged, id, requests::quiet};
use crate::support::{Repo, ui::Ui};

#[test]
fn a_comment_written_on_an_earlier_version_reaches_the_agent_with_the_present_line() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.changes_line(10).says("Done.");
    let ui = Ui::start(&repo);
    let (seen, version) = (ui.seen("s1"), repo.sh("git hash-object src/app.py"));
    agent.edits("src/app.py", "app_value_1 =", "import a\napp_value_1 =");
    let comment = json!({"path": "src/app.py", "line": 10, "removed": false, "version": version, "text": "Why?"});
    ui.post("flag", json!({"seen": seen, "note": "", "comments": [comment]})).exits(200);
    ui.post("flag", json!({"seen": ui.seen("s1"), "note": "And this"})).exits(200);
    let told = agent.prompt("Go on");
    assert!(told.contains("src/app.py:11: Why?") && told.contains("And this"), "{told}");
}

#[test]
fn a_thread_is_shown_as_text_and_resolving_it_can_be_undone() {
    let (repo, agent) = flagged();
    let comment = id(&repo, 2);
    agent.edits("src/app.py", "recompute(20", "<i>(20").runs(&format!("git foreman reply {comment} -m '<b>Done'"));
    let ui = Ui::start(&repo);
    let card =
        ui.card("s1").says("3 of 3 open").says("outdated").says("&#60;b&#62;Done").says("+app_value_20 = &#60;i");
    card.never_says("<b>Done").never_says("<i>(20");
    let remark = json!({"repo": ui.seen("s1")["repo"], "comment": comment, "text": "", "resolves": true});
    let done = ui.post("remark", remark).exits(200).json();
    ui.card("s1").says("2 of 3 open");
    ui.post("undo", json!({"undo": done["undo"]})).exits(200);
    assert!(comments(&repo)[2]["resolved_by"].is_null());
    repo.card("s1").review("flagged");
}

#[test]
fn a_flagged_card_whose_agent_asks_again_is_first_to_review() {
    let repo = quiet();
    repo.agent("risky").does_risky_work();
    let agent = repo.agent("s1");
    agent.changes_line(20).says("Done.");
    repo.foreman("flag s1 -m 'Not so'").exits(0);
    let ui = Ui::start(&repo);
    assert_eq!(ui.queue("").len(), 1);
    agent.runs("git foreman request-review");
    ui.shows("inbox", "asks for review");
    assert_eq!(ui.queue("")[0].0, "s1");
}

#[cfg(target_os = "linux")]
#[test]
fn the_inbox_alerts_for_a_request_from_a_sandbox() {
    let repo = quiet();
    if repo.run("unshare -rm true").code != 0 {
        return eprintln!("skipped: this system allows no mount namespace");
    }
    let agent = repo.agent("s1");
    agent.changes_line(20);
    let _ui = Ui::start(&repo);
    agent.repo.sh(&crate::wait::sandbox::confine("git foreman request-review"));
    crate::support::until(|| repo.beside("alerts").exists());
    crate::wait::sandbox::clear_spool(&repo);
}
