//! An alert as a message for an incoming webhook of Slack or Teams.

use anyhow::{Result, ensure};
use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use super::{Alert, without_markup};
use crate::text;

/// Teams has many hosts. Its Workflows and its older connectors are known by these parts of their paths. Slack
/// has workflows too.
const TEAMS: [&str; 2] = ["workflows", "webhookb2"];

pub fn post(url: &Url, alert: &Alert) -> Result<()> {
    let is_slack = url.host_str().is_some_and(|host| host.starts_with("hooks.slack"));
    let is_teams = !is_slack && url.path_segments().into_iter().flatten().any(|part| TEAMS.contains(&part));
    let message = if is_teams { for_teams(alert) } else { for_slack(alert) };
    let (status, answer) = super::send(Method::POST, url, |request| request.json(&message))?;
    ensure!(status.is_success(), "it answered {status}: {}", text::clip(&answer, 200));
    Ok(())
}

fn for_slack(alert: &Alert) -> Value {
    let text = without_markup(&format!("{}\n{}", alert.title, alert.body));
    json!({"text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false})
}

/// A `TextRun` is the one element of an Adaptive Card that is not read as Markdown.
fn for_teams(alert: &Alert) -> Value {
    let block = |text: &str, weight: &str| json!({"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text, "weight": weight}]});
    let card = json!({
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [block(&alert.title, "bolder"), block(&alert.body, "default")],
    });
    let attachment =
        json!({"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": null, "content": card});
    json!({"type": "message", "attachments": [attachment]})
}
