//! The MCP proxy, between scripted clients and servers.

mod cards;
mod drift;
mod http;
#[cfg(feature = "inbox")]
mod inbox;
mod stdio;
mod verify;
mod wire;

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use crate::support::{Ran, Repo, until};

/// A server that hears the client out, and then says what is in `$REPLIES`.
const WRAP: &str = "git-foreman wrap --name demo -- sh -c 'cat >/dev/null; cat \"$REPLIES\"'";

fn lines(messages: &[Value]) -> String {
    messages.iter().map(|message| format!("{message}\n")).collect()
}

fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

fn call(id: impl Into<Value>, tool: &str) -> Value {
    request(id, "tools/call", json!({"name": tool, "arguments": {"text": "private words"}}))
}

fn answer(id: impl Into<Value>, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "result": result})
}

fn ok(id: impl Into<Value>) -> Value {
    answer(id, json!({"content": [{"type": "text", "text": "private answer"}]}))
}

fn cancel(id: impl Into<Value>) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id.into()}})
}

fn replying(repo: &Repo, replies: &[Value]) -> Repo {
    let file = repo.beside("replies");
    fs::write(&file, lines(replies)).unwrap();
    repo.with_env("REPLIES", file.to_str().unwrap())
}

/// One connection to the server `demo`, whose every byte must arrive.
#[track_caller]
fn converse(repo: &Repo, requests: &[Value], replies: &[Value]) -> Ran {
    let ran = replying(repo, replies).feed(WRAP, lines(requests)).exits(0);
    assert_eq!(ran.out, lines(replies));
    ran
}

#[track_caller]
fn calls(repo: &Repo, tools: &[&str]) {
    let (requests, replies): (Vec<_>, Vec<_>) = (1..).zip(tools).map(|(id, tool)| (call(id, tool), ok(id))).unzip();
    assert_eq!(converse(repo, &requests, &replies).err, "");
}

/// A folder that is in no repository.
fn outside() -> Repo {
    Repo::unborn("").at("../bin")
}

fn chain_file(repo: &Repo) -> PathBuf {
    repo.home.join(".foreman/mcp/receipts/demo.jsonl")
}

fn receipts(repo: &Repo) -> Vec<Value> {
    let chain = fs::read_to_string(chain_file(repo)).unwrap_or_default();
    chain.lines().filter_map(|line| Some(serde_json::from_str::<Value>(line).ok()?["event"].take())).collect()
}

/// "tool outcome" for each receipt.
fn outcomes(repo: &Repo) -> Vec<String> {
    receipts(repo)
        .iter()
        .map(|receipt| format!("{} {}", receipt["tool"], receipt["outcome"]).replace('"', ""))
        .collect()
}

fn sha256(text: &str) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(text))
}
