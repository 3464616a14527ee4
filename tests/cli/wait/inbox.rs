//! The page of waits.

use serde_json::{Value, json};

use crate::support::{
    Repo, fake_token,
    ui::{Ui, attributes},
};

const HELD: &str = "await --name ship --check 'cat ../value' --then 'echo >> ../deploys' --verify 'test -s ../deploys'";

/// What the first form on the page would send.
fn form(ui: &Ui) -> Value {
    let values = attributes(&ui.get("waits").exits(200).out, "value");
    json!({"repo": values[0], "name": values[1], "id": values[2], "contract": values[3]})
}

#[test]
fn a_held_wait_is_shown_as_text_and_approved_without_being_run() {
    let (repo, token) = (Repo::new(), fake_token(1));
    repo.write("../value", &format!("<script>go</script> {token}"));
    repo.agent("s1").fails(&format!("git foreman {HELD}"));
    let ui = Ui::start(&repo);
    let page = ui.get("waits").exits(200).says("needs a person").says("1/20").says("session=s1");
    page.says("&#60;script&#62;go").never_says(&token).says("Approve the action");
    ui.card("s1").says("did not run");

    ui.post("waits/approve", form(&ui)).exits(200).says("git foreman await resume ship");
    ui.get("waits").says("approved by dev").never_says("Approve the action");
    assert!(!repo.beside("deploys").exists());
    repo.foreman("await resume").exits(0);
    ui.get("waits").says("Nothing is being waited for").says("2/20");
}

#[test]
fn a_wait_is_stopped_and_its_successor_is_not_approved_unseen() {
    let repo = Repo::new();
    repo.write("../value", "");
    repo.foreman(HELD).exits(4);
    let ui = Ui::start(&repo);
    let seen = form(&ui);
    ui.post("waits/stop", seen.clone()).exits(200).says("it was stopped");
    repo.foreman("await resume ship").exits(3);
    repo.foreman(HELD).exits(4);
    ui.post("waits/approve", seen).exits(422).says("replaced since you looked");
    repo.foreman("await resume").exits(4);
}

#[test]
fn a_long_wait_is_listed_by_its_end_and_none_is_out_of_reach() {
    let repo = Repo::new();
    repo.foreman("await --name long --check false --step").exits(5);
    repo.sh("for n in $(seq 21); do git foreman await --name w$n --check true 2>&1; done");
    repo.foreman("await stop long").exits(0);
    let ui = Ui::start(&repo);
    ui.get("waits").says("<td>long ").never_says("<td>w1 ").says("Show 2 more");
    ui.get("waits?all=true").says("<td>w1 ");
}
