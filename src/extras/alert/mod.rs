//! Notifications of critical cards and requests for review, and Jira issues for flags. What is sent comes from sealed records alone.

pub mod jira;
mod webhook;

use std::{
    fs::{self, File},
    path::PathBuf,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use reqwest::{Client, Method, RequestBuilder, StatusCode, redirect::Policy};
use url::Url;

use crate::{
    model::Level,
    repo::Location,
    review::{Card, CardSummary},
    store::{
        journal,
        preferences::{Preferences, is_loopback},
    },
    text,
};

const TIMEOUT: Duration = Duration::from_secs(15);

pub struct Alert {
    session: String,
    level: Level,
    score: u8,
    root: PathBuf,
    title: String,
    body: String,
}

/// A card alerts once in each round, and a verdict or dismissal begins another. The first round's name is empty.
pub fn round(card: &Card) -> String {
    let verdicts = card.verdicts.iter().map(|verdict| &verdict.id);
    let decisions: Vec<&String> = verdicts.chain(card.dismissed.iter().map(|(finding, _)| &finding.key)).collect();
    if decisions.is_empty() { String::new() } else { format!(".{}", text::short_digest(decisions)) }
}

impl Alert {
    /// Marks the card as alerted in a [`round`], and returns its alert. `None` if this or another process has done that.
    pub fn claim(location: &Location, row: &CardSummary, round: &str) -> Option<Self> {
        let rule = row.rules.first().map(|rule| format!("{rule}: ")).unwrap_or_default();
        let finding = format!("{rule}{}", line(row.headline.as_deref().unwrap_or_default(), 200));
        let what = format!("A {} agent session", row.level);
        Self::once(&(journal::name(&row.session) + round), location, row, &what, &finding)
    }

    /// The same, for the agent's open request for a review.
    pub fn claim_request(location: &Location, row: &CardSummary) -> Option<Self> {
        let mark = format!("request.{}", text::short_digest([&row.session, &row.asked?.to_string()]));
        let size = format!("{}, {}", text::count(row.paths.len(), "file"), row.level);
        Self::once(&mark, location, row, "An agent asks for a review", &size)
    }

    /// The alert, if no process has made the mark of this name before.
    fn once(mark: &str, location: &Location, row: &CardSummary, what: &str, detail: &str) -> Option<Self> {
        let dir = location.private_dir().join("alerted");
        fs::create_dir(&dir).ok();
        File::create_new(dir.join(mark)).ok()?;
        Some(Self {
            session: row.session.clone(),
            level: row.level,
            score: row.score,
            root: location.root.clone(),
            title: format!("{what} in {}", line(&location.name(), 60)),
            body: format!("{detail} ({}, session {})", line(&row.agent, 40), line(&row.session, 60)),
        })
    }

    /// Tries every channel at once, so that a stuck one holds up no other.
    pub fn send(&self, preferences: &Preferences, complain: impl Fn(anyhow::Error) + Sync) {
        thread::scope(|scope| {
            if preferences.notify_desktop {
                // A failure is ignored, as the machine may have no desktop.
                scope.spawn(|| self.on_desktop().ok());
            }
            if !preferences.notify_command.trim().is_empty() {
                scope.spawn(|| self.by_command(&preferences.notify_command).unwrap_or_else(&complain));
            }
            if let Ok(Some(url)) = preferences.webhook() {
                webhook::post(&url, self).context("`notify_webhook` failed").unwrap_or_else(&complain);
            }
        });
    }

    fn on_desktop(&self) -> Result<()> {
        // Only freedesktop's servers read the body as markup.
        let body = if cfg!(any(windows, target_os = "macos")) { self.body.clone() } else { without_markup(&self.body) };
        notify_rust::Notification::new().appname("git foreman").summary(&self.title).body(&body).show()?;
        Ok(())
    }

    /// The card's facts go in variables, so that no shell reads them as code.
    fn by_command(&self, line: &str) -> Result<()> {
        let mut command = Command::new(gix::path::env::shell());
        command.args(["-c", line]).stdin(Stdio::null()).stdout(Stdio::null());
        command.env("FOREMAN_SESSION", &self.session).env("FOREMAN_LEVEL", self.level.as_str());
        command.env("FOREMAN_SCORE", self.score.to_string()).env("FOREMAN_REPO", &self.root);
        let status = command.status().context("`notify_command` cannot start")?;
        ensure!(status.success(), "`notify_command` failed: {status}");
        Ok(())
    }
}

fn line(text: &str, max: usize) -> String {
    text::printable(&text::clip(text, max)).into_owned()
}

/// Escapes the three characters that Slack and desktop notifications read as markup.
fn without_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Asks once, and returns the status and text of the answer. An error never shows the address, which may be a secret.
fn send(
    method: Method,
    url: &Url,
    fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
) -> Result<(StatusCode, String)> {
    crate::extras::tls::prepare();
    let exchange = async {
        let client = Client::builder().timeout(TIMEOUT).redirect(Policy::none()).user_agent("git-foreman");
        let client = if is_loopback(url) { client.no_proxy() } else { client };
        let answer = fill(client.build()?.request(method, url.clone())).send().await?;
        Ok((answer.status(), answer.text().await?))
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok(runtime.block_on(exchange).map_err(reqwest::Error::without_url)?)
}
