//! Only its owner gets in.

use std::net::TcpListener;

use reqwest::Method;
use serde_json::json;

use crate::support::{
    Repo,
    ui::{Ui, http},
};

fn with_a_card() -> (Repo, Ui) {
    let repo = Repo::new();
    repo.agent("s1").does_risky_work();
    let ui = Ui::start(&repo);
    (repo, ui)
}

#[test]
fn nothing_is_served_without_the_token() {
    let (_repo, ui) = with_a_card();
    let token = ui.launch.rsplit('=').next().unwrap();
    let forged = format!("foreman={token}");
    let addresses = ["/", "/?token=", "/?token=0", "/inbox"].map(|path| format!("{}{path}", ui.origin));
    for address in addresses.into_iter().chain(["inbox", "pulse", "settings"].map(|page| format!("{}{page}", ui.base)))
    {
        for headers in [&[][..], &[("cookie", "foreman=")], &[("cookie", &*forged)]] {
            http(Method::GET, &address, headers, None).0.exits(401).says("locked").never_says("Do the task");
        }
    }
    ui.get("inbox").exits(200).says("Do the task");
}

#[test]
fn the_cookie_reaches_no_script_and_no_other_server() {
    let (_repo, ui) = with_a_card();
    let headers = http(Method::GET, &ui.launch, &[], None).1;
    let path = ui.base.strip_prefix(&ui.origin).unwrap();
    assert!(path.len() > 12);
    assert!(headers["set-cookie"].to_str().unwrap().ends_with(&format!("; Path={path}; HttpOnly; SameSite=Strict")));
    let policy = headers["content-security-policy"].to_str().unwrap();
    assert!(
        policy.starts_with("default-src 'none'")
            && policy.contains("frame-ancestors 'none'")
            && !policy.contains("unsafe")
    );
}

#[test]
fn another_host_or_origin_is_refused() {
    let (repo, ui) = with_a_card();
    let (approval, cookie) = (json!({"cards": [ui.seen("s1")]}), ("cookie", &*ui.cookie));
    let rebound = ui.origin.replace("http://127.0.0.1", "example.com");
    http(Method::GET, &format!("{}inbox", ui.base), &[cookie, ("host", &rebound)], None).0.exits(403);
    http(Method::GET, &ui.launch, &[("host", &rebound)], None).0.exits(403);
    for origin in [&[("origin", "http://127.0.0.1:3000")][..], &[("origin", "null")], &[]] {
        http(Method::POST, &format!("{}approve", ui.base), &[&[cookie], origin].concat(), Some(&approval)).0.exits(403);
    }
    ui.get("approve").exits(405);
    repo.card("s1").review("pending");
}

#[test]
fn no_secret_of_the_inbox_is_left_on_disk() {
    let (repo, ui) = with_a_card();
    ui.post("approve", json!({"cards": [ui.seen("s1")]})).exits(200);
    for secret in [&ui.launch, &ui.cookie].map(|text| text.rsplit('=').next().unwrap()) {
        repo.run(&format!("grep -r {secret} ..")).exits(1);
    }
}

#[test]
fn it_does_not_start_inside_an_agent() {
    let repo = Repo::new();
    for command in ["ui", "tray"] {
        repo.agent(command).tries(&format!("git foreman {command}")).exits(1).says("is for people").never_says("http");
        repo.card(command).finds("gate_tampering", command);
    }
}

#[test]
fn a_port_that_is_taken_is_named() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    Repo::new().foreman(&format!("ui --no-open --port {port}")).exits(2).says(&format!("port {port}")).says("--port");
}
