//! Alerts and Jira issues, against services that check what their documentation asks for.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode, Uri},
    routing::{get, post},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::support::{Repo, ui::Ui, until};

const GATEWAY: &str = "/ex/jira/site-id";

/// Slack, Teams and Jira Cloud on loopback, with the requests that they accepted.
struct Services {
    url: String,
    accepted: Arc<Mutex<Vec<Value>>>,
}

fn answer(path: &str, headers: &HeaderMap, body: &Value) -> (StatusCode, &'static str) {
    let (card, fields) = (&body["attachments"][0], &body["fields"]);
    let is_text = |node: &Value| node["content"][0]["text"].as_str().is_some_and(|text| !text.is_empty());
    let login = format!("Basic {}", BASE64_STANDARD.encode("dev@example.com:open-sesame"));
    match path.split('/').nth(1).unwrap() {
        "services" if body["text"].is_string() => (StatusCode::OK, "ok"),
        "workflows"
            if body["type"] == "message"
                && card["contentType"] == "application/vnd.microsoft.card.adaptive"
                && card["content"]["type"] == "AdaptiveCard" =>
        {
            (StatusCode::ACCEPTED, "")
        }
        "rest" if headers.get("authorization").is_none_or(|given| *given != login) => (StatusCode::UNAUTHORIZED, ""),
        "rest"
            if path == "/rest/api/3/issue"
                && fields["project"]["key"] == "OPS"
                && fields["issuetype"]["name"] == "Task"
                && fields["summary"]
                    .as_str()
                    .is_some_and(|summary| summary.len() <= 255 && !summary.contains('\n'))
                && (fields["description"]["type"] == "doc" && fields["description"]["version"] == 1)
                && fields["description"]["content"].as_array().is_some_and(|nodes| nodes.iter().all(is_text)) =>
        {
            (StatusCode::CREATED, r#"{"id": "10000", "key": "OPS-24"}"#)
        }
        "rest" if path == "/rest/api/3/issue/OPS-24/comment" && body["body"]["type"] == "doc" => {
            (StatusCode::CREATED, r#"{"id": "10001"}"#)
        }
        _ => (StatusCode::BAD_REQUEST, "invalid_payload"),
    }
}

impl Services {
    fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let services = Self { url: format!("http://{}", listener.local_addr().unwrap()), accepted: Arc::default() };
        let accepted = services.accepted.clone();
        let take = async move |uri: Uri, headers: HeaderMap, Json(body): Json<Value>| {
            let answer = answer(uri.path().trim_start_matches(GATEWAY), &headers, &body);
            accepted.lock().unwrap().extend(answer.0.is_success().then_some(body));
            answer
        };
        listener.set_nonblocking(true).unwrap();
        let site = async || Json(json!({"baseUrl": "https://acme.example"}));
        let router = Router::new().route(&format!("{GATEWAY}/rest/api/3/serverInfo"), get(site)).fallback(post(take));
        let serve = async { axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).await };
        std::thread::spawn(|| {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(serve)
        });
        services
    }

    fn after(&self, requests: usize) -> Vec<Value> {
        until(|| self.accepted.lock().unwrap().len() >= requests);
        self.accepted.lock().unwrap().clone()
    }
}

fn configure(repo: &Repo, settings: Value) {
    fs::write(repo.home.join(".foreman/config.json"), settings.to_string()).unwrap();
}

fn goes_critical(repo: &Repo, session: &str) {
    repo.agent_with_task(session, "A private prompt")
        .reports("git push --force origin main # <!channel> & co", 0, "")
        .says("Done.");
}

#[test]
fn each_new_critical_card_alerts_once_however_many_inboxes_run() {
    let repo = Repo::new();
    let command = r#"echo "$FOREMAN_SESSION $FOREMAN_LEVEL $FOREMAN_SCORE $FOREMAN_REPO" >> "$HOME/alerts""#;
    configure(&repo, json!({"notify_command": command}));
    let alerts = || fs::read_to_string(repo.home.join("alerts")).unwrap_or_default();
    goes_critical(&repo, "earlier");
    let inboxes = [Ui::start(&repo), Ui::start(&repo)];
    repo.agent("only-high").does_risky_work();
    goes_critical(&repo, "$(touch pwned)");
    until(|| !alerts().is_empty());
    goes_critical(&repo, "$(touch pwned)");
    drop(inboxes);
    let _again = Ui::start(&repo);
    goes_critical(&repo, "last");
    until(|| alerts().contains("last"));
    let score = &repo.card("last").0["score"];
    assert_eq!(
        alerts(),
        ["$(touch pwned)", "last"]
            .map(|session| format!("{session} critical {score} {}\n", repo.dir.display()))
            .concat()
    );
    assert!(!repo.dir.join("pwned").exists());
}

#[test]
fn a_card_alerts_again_after_a_review_and_never_for_a_change_of_rules() {
    let repo = Repo::new();
    let command = r#"echo "$FOREMAN_SESSION" >> "$HOME/alerts""#;
    configure(&repo, json!({"notify_command": command, "disable_rules": ["destructive_command"]}));
    let alerts = || fs::read_to_string(repo.home.join("alerts")).unwrap_or_default();
    goes_critical(&repo, "old");
    let ui = Ui::start(&repo);
    repo.foreman("config --unset disable_rules").exits(0);
    until(|| !ui.queue("q=level:critical").is_empty());
    goes_critical(&repo, "twice");
    until(|| !alerts().is_empty());
    repo.agent("old").says("Anything else?");
    repo.foreman("approve twice").exits(0);
    repo.agent("twice").changes_line(3).says("Done.");
    until(|| alerts().lines().count() >= 2);
    assert_eq!(alerts(), "twice\ntwice\n");
}

#[test]
fn slack_and_teams_get_text_without_prompts_or_paths() {
    for (path, field) in
        [("services/T0/B0/x", "/text"), ("workflows/1/triggers/manual", "/attachments/0/content/body/1/inlines/0/text")]
    {
        let (repo, services) = (Repo::new(), Services::start());
        configure(&repo, json!({"notify_webhook": format!("{}/{path}", services.url)}));
        let _ui = Ui::start(&repo);
        goes_critical(&repo, "<!channel>");
        let message = &services.after(1)[0];
        let text = message.pointer(field).unwrap().as_str().unwrap();
        assert!(text.contains("destructive_command"), "{text}");
        assert!(if field == "/text" {
            text.contains("&lt;!channel&gt;") && message["mrkdwn"] == false
        } else {
            text.contains("<!channel>")
        });
        assert!(!message.to_string().contains("private") && !message.to_string().contains(repo.dir.to_str().unwrap()));
    }
}

#[test]
fn a_failing_channel_is_reported_without_its_address() {
    let (repo, services) = (Repo::new(), Services::start());
    configure(&repo, json!({"notify_webhook": format!("{}/hush-hush", services.url), "notify_command": "exit 3"}));
    let ui = Ui::start(&repo);
    goes_critical(&repo, "s1");
    let log = || fs::read_to_string(repo.beside("ui.log")).unwrap();
    until(|| log().contains("invalid_payload") && log().contains("`notify_command` failed"));
    assert!(!log().contains("hush-hush"));
    ui.get("settings").exits(200).never_says("hush-hush");
    repo.foreman("config").exits(0).never_says("hush-hush");
}

#[test]
fn an_issue_filed_through_the_gateway_is_linked_on_its_site() {
    let (repo, services) = (Repo::new(), Services::start());
    let base_url = services.url + GATEWAY;
    configure(&repo, json!({"jira": {"base_url": base_url, "email": "dev@example.com", "project": "OPS"}}));
    repo.agent("s1").does_risky_work();
    let flagged = repo.with_env("JIRA_API_TOKEN", "open-sesame").foreman("flag s1 --jira -m No");
    flagged.exits(0).says("https://acme.example/browse/OPS-24");
}

#[test]
fn a_flag_files_an_issue_when_asked_and_stands_if_that_fails() {
    let (repo, services) = (Repo::new(), Services::start());
    configure(&repo, json!({"jira": {"base_url": services.url, "email": "dev@example.com", "project": "OPS"}}));
    repo.agent("s1").does_risky_work();
    repo.foreman("flag s1 --jira -m First").exits(2).says("the flag stands").says("JIRA_API_TOKEN");
    repo.with_env("JIRA_API_TOKEN", "wrong").foreman("flag s1 --jira -m Second").exits(2).says("401");
    repo.card("s1").review("flagged");
    let ui = Ui::start(&repo.with_env("JIRA_API_TOKEN", "open-sesame"));
    ui.post("flag", json!({"seen": ui.seen("s1"), "note": "Not this one"})).exits(200);
    let note = format!("Run the tests\n\n{}", "really ".repeat(80));
    let file = || ui.post("issue", json!({"seen": ui.seen("s1")})).exits(200);
    ui.post("flag", json!({"seen": ui.seen("s1"), "note": note})).exits(200);
    let link = format!("{}/browse/OPS-24", services.url);
    assert_eq!(file().says("Filed OPS-24").json()["link"], link);
    let issues = services.after(1);
    assert_eq!(
        (issues.len(), &issues[0]["fields"]["description"]["content"][0]["content"][0]["text"]),
        (1, &json!("Run the tests"))
    );
    ui.card("s1").says(&link);
    ui.post("flag", json!({"seen": ui.seen("s1"), "note": "And the linter"})).exits(200);
    file().says("Added the note to OPS-24");
    assert_eq!(services.after(2)[1]["body"]["content"][0]["content"][0]["text"], "And the linter");
}

#[cfg(unix)]
#[test]
fn the_menu_bar_plugin_shows_the_counts() {
    let repo = Repo::new();
    repo.sh("mkdir ../plugins && git foreman tray --plugin ../plugins");
    let plugin = || repo.sh("cd / && env -i \"$OLDPWD/../plugins/git-foreman.10s.sh\"");
    assert!(plugin().starts_with("✓\n---\nNothing to review"), "{}", plugin());
    goes_critical(&repo, "s1");
    repo.agent("s2").does_risky_work();
    assert!(plugin().starts_with("● 2 | color=red\n---\n2 to review (1 critical), 0 flagged\nOpen the inbox | bash="));
}
