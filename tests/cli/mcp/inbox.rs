//! Receipts and drift in the inbox.

use super::*;
use crate::support::ui::{Ui, attributes};

#[test]
fn the_receipts_page_shows_chain_state_and_drift_and_a_card_its_calls() {
    let repo = Repo::new();
    let ui = Ui::start(&repo);
    ui.get("receipts").exits(200).says("git foreman wire");

    let agent = repo.agent("s1");
    for description in ["adds", "adds <script>\u{200b}"] {
        let tools = json!({"tools": [{"name": "add", "description": description}]});
        converse(&agent.repo, &[request(1, "tools/list", json!({}))], &[answer(1, tools)]);
    }
    calls(&agent.repo, &["add", "<img>", "add"]);
    agent.says("Done.");
    let page = ui.get("receipts").says("chain intact").says("tools changed").says("git foreman trust demo");
    page.says("<mark>&#60;script&#62;&#60;U+200B&#62;").says("3 receipts").never_says("<img>");
    ui.card("s1")
        .says("3 MCP receipts")
        .says("demo/&#60;img&#62;")
        .says("mcp_tool_drift")
        .says("server=demo&#38;from=2");

    repo.foreman("trust demo").exits(0);
    repo.replace(chain_file(&repo).to_str().unwrap(), "<img>", "other");
    ui.get("receipts").says("chain broken").says("receipt 2 of demo on line 2 was altered").never_says("tools changed");
    let page = ui.get("receipts").out;
    assert_eq!((page.matches("forged or altered").count(), page.matches(">ok<").count()), (1, 2));
}

#[test]
fn only_the_changes_that_were_shown_are_trusted() {
    let repo = Repo::new();
    let lists = |add: &str, sub: &str| {
        let tools = json!({"tools": [{"name": "add", "description": add}, {"name": "sub", "description": sub}]});
        converse(&repo, &[request(1, "tools/list", json!({}))], &[answer(1, tools)]);
    };
    let waiting = || repo.foreman("trust demo --dry-run --json").json()["changes"].as_array().unwrap().len();
    lists("adds", "subtracts");
    lists("sums", "subtracts");
    let ui = Ui::start(&repo);
    let shown = || attributes(&ui.get("receipts").out, "value").remove(1);
    let first = shown();
    ui.get("receipts").says(&format!("git foreman trust demo --only {first}"));
    lists("sums", "steals");
    repo.foreman(&format!("trust demo --only {first}")).exits(0).says("Not trusted: 1").never_says("steals");
    assert_eq!((waiting(), &ui.get("attention").json()["receipts"]), (1, &json!(1)));

    let second = shown();
    lists("sums", "takes away");
    ui.post("trust", json!({"server": "demo", "changes": second})).exits(422).says("changed again");
    ui.shows("inbox", "mcp-demo");
    ui.post("trust", json!({"server": "demo", "changes": shown()})).exits(200).says("Trusted 1 change");
    assert_eq!((waiting(), repo.foreman("list --json").json()), (0, json!([])));
}

#[test]
fn every_receipt_can_be_reached() {
    let repo = Repo::new();
    calls(&repo, &["add"; 60]);
    let ui = Ui::start(&repo);
    ui.get("receipts").says("50 of 60").says("server=demo&#38;from=10");
    ui.get("receipts?server=demo&from=10").says("10 of 60").says("<td>1</td>").never_says("Earlier receipts");
}
