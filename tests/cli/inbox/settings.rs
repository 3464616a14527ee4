//! The settings page.

use std::fs;

use serde_json::{Value, json};

use crate::support::{
    Repo, fake_token,
    ui::{Ui, attributes},
};

fn form(ui: &Ui) -> Value {
    let mut rules = attributes(&ui.get("settings").out, "value");
    let version = rules.iter().find(|value| value.len() == 24 && !value.contains('_')).cloned();
    rules.retain(|value| value.contains('_'));
    json!({"version": version, "notify_desktop": true, "notify_command": "", "notify_webhook": "", "jira_url": "", "jira_email": "", "jira_project": "",
        "autopilot": false, "challenge": false, "ignore": "", "mass_rewrite_min_lines": "50", "rules": rules})
}

#[test]
fn saving_changes_only_what_was_changed() {
    let repo = Repo::new();
    let (file, kept) = (
        repo.home.join(".foreman/config.json"),
        "{\n  // Ours\n  \"notify_webhook\": \"https://example.com/hook\"\n}\n",
    );
    fs::write(&file, kept).unwrap();
    let ui = Ui::start(&repo);
    let mut form = form(&ui);
    ui.post("settings", form.clone()).exits(200);
    form["notify_webhook"] = "example.com".into();
    ui.post("settings", form.clone()).exits(422).says("nothing was changed");
    assert_eq!(fs::read_to_string(&file).unwrap(), kept);

    (form["remove_webhook"], form["ignore"]) = (true.into(), "vendor/\r\n\r\n*.snap".into());
    form["rules"].as_array_mut().unwrap().retain(|rule| rule != "mass_rewrite");
    ui.post("settings", form.clone()).exits(200);
    ui.post("settings", form).exits(422).says("changed elsewhere");
    let settings = repo.foreman("config --json").json();
    assert_eq!(
        json!([settings["ignore"], settings["disable_rules"], settings["notify_webhook"]]),
        json!([["vendor/", "*.snap"], ["mass_rewrite"], ""])
    );
    assert!(fs::read_to_string(&file).unwrap().contains("// Ours"));
}

#[test]
fn a_slip_in_a_setting_of_the_inbox_stops_no_push() {
    let repo = Repo::new();
    let ui = Ui::start(&repo);
    fs::write(
        repo.home.join(".foreman/config.json"),
        r#"{"jira": {"base_url": "http://example.com", "email": "a@example.com", "project": "A"}}"#,
    )
    .unwrap();
    repo.foreman("gate").exits(0);
    repo.foreman("ui --no-open").exits(2).says("must be https");
    ui.get("inbox").exits(200).says("must be https");
    repo.foreman("config --unset jira").exits(0);
}

#[test]
fn comments_inside_lists_outlast_saving() {
    let repo = Repo::new();
    let file = repo.home.join(".foreman/config.json");
    let kept = "{\n  \"disable_rules\": [\n    \"weakened_tests\", // Noisy\n    \"mass_rewrite\"\n  ],\n  \"ignore\": [\n    \"old/\",\n    // Theirs\n    \"vendor/\" // Upstream\n  ]\n}\n";
    fs::write(&file, kept).unwrap();
    let ui = Ui::start(&repo);
    let mut form = form(&ui);
    form["ignore"] = "old/\nvendor/".into();
    form["rules"].as_array_mut().unwrap().retain(|rule| rule != "mass_rewrite" && rule != "weakened_tests");
    ui.post("settings", form.clone()).exits(200).says("Nothing has changed");
    assert_eq!(fs::read_to_string(&file).unwrap(), kept);

    form["jira_project"] = "OPS".into();
    ui.post("settings", form.clone()).exits(422).says("needs a site");
    (form["jira_project"], form["ignore"]) = ("".into(), "vendor/\n!vendor/ours/".into());
    ui.post("settings", form).exits(200).says("Saved");
    let saved = fs::read_to_string(&file).unwrap();
    assert!(["// Noisy", "// Theirs", "\"vendor/\", // Upstream"].iter().all(|text| saved.contains(text)), "{saved}");
    assert_eq!(repo.foreman("config --json").json()["ignore"], json!(["vendor/", "!vendor/ours/"]));
}

#[test]
fn an_exception_to_the_paths_that_are_passed_over_is_judged() {
    let repo = Repo::new();
    repo.foreman(r#"config ignore '["vendor/", "!vendor/ours/"]'"#).exits(0);
    for (session, seed) in [("theirs", 1), ("ours", 2)] {
        let key = format!("KEY = \"{}\"\n", fake_token(seed));
        repo.agent(session).writes(&format!("vendor/{session}/keys.py"), &key).says("Done.");
    }
    repo.card("theirs").level("low");
    repo.card("ours").level("critical");
}
