//! Searching, and the searches that Insights links to.

use serde_json::json;

use crate::support::{
    Repo,
    ui::{Ui, attributes},
};

/// What the page finds, which `list` finds too.
#[track_caller]
fn found(repo: &Repo, ui: &Ui, query: &str) -> Vec<String> {
    let address = url::form_urlencoded::Serializer::new(String::new()).append_pair("q", query).finish();
    let rows: Vec<String> = ui.queue(&address).into_iter().map(|row| row.0).collect();
    let listed = repo.foreman(&format!("list --json repo: '{query}'")).exits(0).json();
    assert_eq!(listed.as_array().unwrap().len(), rows.len(), "{query}");
    rows
}

#[test]
fn words_and_phrases_are_found_in_all_prompts_and_the_closing_message() {
    let repo = Repo::new();
    let task = format!("{} Then make the refund\nwindow longer", "Read the guide. ".repeat(20));
    let long = repo.agent_with_task("long", &task);
    long.changes_line(3).says("I left the ledger alone.");
    repo.agent_with_task("short", "A window for each refund").changes_line(5).says("Done.");
    let ui = Ui::start(&repo);
    assert_eq!(found(&repo, &ui, "refund window").len(), 2);
    for query in ["\"Refund  window\"", "“refund window”", "\"refund win", "ledger", "longer \"ledger alone\""] {
        assert_eq!(found(&repo, &ui, query), ["long"]);
    }
    long.prompt("Now the invoices");
    assert_eq!(found(&repo, &ui, "invoices"), ["long"]);
    assert!(found(&repo, &ui, "\"level:low\"").is_empty() && found(&repo, &ui, "until:2020-01-01").is_empty());
    repo.foreman("list since:soon").exits(2).says("is not a date");
}

#[test]
fn the_whole_name_of_a_repository_finds_no_other() {
    let repo = Repo::new();
    for (name, session) in [("api", "core"), ("api-gateway", "edge")] {
        repo.sh(&format!("git clone -q ../remote.git ../{name}"));
        repo.at(format!("../{name}")).agent(session).writes("NOTES.md", "Notes\n").says("Done.");
    }
    let ui = Ui::start(&repo);
    assert_eq!(found(&repo, &ui, "repo:API"), ["core"]);
    assert_eq!(found(&repo, &ui, "repo:gate"), ["edge"]);
    ui.get("bulk?q=repo:api").says("core").never_says("edge");
}

#[test]
fn insights_count_a_session_once_and_link_to_what_they_counted() {
    let repo = Repo::new();
    for (session, day) in [("before", "2026-02-20"), ("within", "2026-03-05")] {
        let step = |kind: &str| json!({"agent": "codex", "session": session, "kind": kind, "ts": format!("{day}T12:00:00Z"), "file": "src/a b.py", "content": format!("{session} = 1\n"), "message": "All tests pass."});
        repo.ingest(json!([step("file"), step("end")])).exits(0);
    }
    repo.sh("git foreman team sync --notes && git clone -q ../remote.git ../second && git foreman demo");
    repo.at("../second").foreman("team sync --notes").exits(0);
    let ui = Ui::start(&repo.with_env("TZ", "UTC"));
    ui.get("insights?from=2026-01-01&to=9999-12-31").says("<dt>Sessions</dt><dd>2<");
    let id = ui.seen("within")["repo"].as_str().unwrap().to_owned();
    let march = ui.get(&format!("insights?from=2026-03-01&to=2026-03-31&repo={id}"));
    let links: Vec<String> =
        attributes(&march.out, "href").into_iter().filter(|link| link.starts_with("inbox?")).collect();
    assert!(links.len() >= 3, "{links:?}");
    for link in links {
        let sessions: Vec<String> = ui.queue(&link["inbox?".len()..]).into_iter().map(|row| row.0).collect();
        assert_eq!(sessions, ["within"], "{link}");
    }
}
