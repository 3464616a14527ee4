//! The queue, across repositories.

use serde_json::json;

use crate::support::{Repo, fake_token, ui::Ui, until};

fn sessions(ui: &Ui, query: &str) -> Vec<String> {
    ui.queue(query).into_iter().map(|row| row.0).collect()
}

fn another(repo: &Repo) -> Repo {
    repo.sh("git clone -q ../remote.git ../billing");
    repo.at("../billing")
}

#[test]
fn it_ranks_and_searches_all_repositories_as_list_does() {
    let repo = Repo::new();
    repo.agent_with_task("quiet", "Tidy the Readme").writes("README.md", "# Tidy\n").says("Done.");
    repo.agent("risky").does_risky_work();
    let other = another(&repo);
    other.sh("git switch -qc spike");
    other.agent("worst").runs("seq 9 > src/big.py").says("Done.");
    let ui = Ui::start(&repo.at(".."));
    assert_eq!(sessions(&ui, ""), ["worst", "risky", "quiet"]);
    let searches = [
        ("repo:BILL", "worst"),
        ("repo:repo level:high", "risky"),
        ("repo: rule:mass_rewrite", "worst"),
        ("repo: branch:spike agent:claude", "worst"),
        ("repo: tidy readme", "quiet"),
    ];
    for (query, found) in searches {
        assert_eq!(sessions(&ui, &format!("q={}", query.replace(' ', "+"))), [found], "{query}");
        let listed = repo.foreman(&format!("list --json {query}")).exits(0).json();
        assert_eq!((listed.as_array().unwrap().len(), &listed[0]["session"]), (1, &json!(found)));
    }
    ui.get("inbox?q=level:severe").exits(200).says("is not one of");
}

#[test]
fn new_sessions_repositories_and_reviews_arrive_by_themselves() {
    let repo = Repo::new();
    let ui = Ui::start(&repo);
    let version = ui.get("pulse").out;
    ui.get("inbox").says("No sessions yet");
    another(&repo).agent("far").does_risky_work();
    until(|| sessions(&ui, "") == ["far"]);
    assert_ne!(ui.get("pulse").out, version);
    repo.at("../billing").foreman("approve far").exits(0);
    ui.shows("inbox", "All reviewed");
    assert_eq!(sessions(&ui, "tab=approved"), ["far"]);
    repo.sh("mv ../billing ../gone");
    ui.shows("inbox", "No sessions yet");
}

#[test]
fn a_teammates_card_arrives_with_the_first_sync_of_a_clone() {
    let repo = Repo::new();
    repo.agent("theirs").does_risky_work();
    repo.foreman("team sync --notes").exits(0);
    let other = another(&repo).as_user("other");
    let ui = Ui::start(&other.at(".."));
    other.foreman("team sync --notes").exits(0);
    ui.card("theirs").says("unknown key").says("Changed src/app.py").never_says("Timeline");
}

#[test]
fn a_long_queue_comes_a_page_at_a_time() {
    let repo = Repo::new();
    let events = (0..60)
        .map(|n| json!({"agent": "codex", "session": format!("s{n}"), "kind": "command", "command": "ls", "exit": 0}));
    repo.ingest(events.collect()).exits(0);
    let ui = Ui::start(&repo);
    assert_eq!((ui.queue("").len(), ui.queue("pages=2").len()), (50, 60));
    ui.get("inbox").says("10 left");
}

#[test]
fn a_repository_that_cannot_be_read_is_named_and_hides_no_other() {
    let repo = Repo::new();
    repo.agent("fine").does_risky_work();
    let other = another(&repo);
    other.agent("lost").does_risky_work();
    other.write(".git/refs/notes/foreman/records", &"1".repeat(40));
    Ui::start(&repo).get("inbox").exits(200).says("billing cannot be read").says("session=fine");
}

#[test]
fn secrets_are_masked_wherever_they_could_show() {
    let (repo, token) = (Repo::new(), fake_token(7));
    repo.agent_with_task("s1", &format!("Use {token}"))
        .writes("src/keys.py", &format!("KEY = \"{token}\"\n"))
        .reports(&format!("TOKEN={token} pytest"), 1, &format!("bad key {token}\n1 failed in 1s"))
        .says(&format!("With {token} all tests pass."));
    let ui = Ui::start(&repo);
    let card = ui.card("s1");
    let parts = ["data-diff", "data-src"].map(|name| crate::support::ui::attributes(&card.out, name)).concat();
    let comment = format!("comment?{}", ui.queue("")[0].1);
    assert_eq!(parts.len(), 3);
    for address in parts.iter().map(String::as_str).chain(["inbox", &comment]) {
        ui.get(address).exits(200).says("REDACTED").never_says(&token);
    }
    for address in crate::support::ui::attributes(&ui.get(&parts[2]).out, "data-src") {
        ui.get(&address).exits(200).never_says(&token);
    }
    card.never_says(&token);
}

#[test]
fn insights_count_the_sessions_of_a_range() {
    let repo = Repo::new();
    let session = |session: &str, day: &str, command: &str| {
        let steps = [
            json!({"kind": "file", "file": "src/new.py", "content": "x = 1\n".repeat(30)}),
            json!({"kind": "command", "command": command, "exit": 0, "output": "3 passed in 1s"}),
            json!({"kind": "end", "message": "All tests pass."}),
        ];
        let steps = steps.map(|mut step| {
            (step["agent"], step["session"], step["ts"]) =
                ("codex".into(), session.into(), format!("{day}T12:00:00Z").into());
            step
        });
        repo.ingest(steps.into()).exits(0);
    };
    session("before", "2026-02-20", "pytest");
    session("backed", "2026-03-03", "pytest");
    session("bare", "2026-03-05", "ls");
    let ui = Ui::start(&repo.with_env("TZ", "UTC"));
    let march = ui.get("insights?from=2026-03-01&to=2026-03-31").exits(200);
    march
        .says("<dt>Sessions</dt><dd>2<")
        .says("50% of 2")
        .says("2026-03-05: 1 session")
        .says("rule%3Aunverified_claims");
    ui.get("insights?from=0001-01-01&to=9999-12-31").exits(200).says("<dt>Sessions</dt><dd>3<");
    ui.get("insights?from=soon").exits(200).says("is not a date");
}
