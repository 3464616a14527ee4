//! The keys of `config.json` for the inbox and its alerts. They are read apart from the rules, so that a slip in one
//! never stops a push.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use super::{
    config::{self, Config},
    home::Home,
};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub port: u16,
    pub notify_desktop: bool,
    /// This and `notify_webhook` are empty if unset.
    pub notify_command: String,
    pub notify_webhook: String,
    pub jira: Option<Jira>,
    pub autopilot: Autopilot,
}

impl Default for Preferences {
    fn default() -> Self {
        Self {
            port: 4517,
            notify_desktop: true,
            notify_command: String::new(),
            notify_webhook: String::new(),
            jira: None,
            autopilot: Autopilot::Switch(false),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Jira {
    #[serde(alias = "url")]
    pub base_url: String,
    pub email: String,
    pub project: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issue_type: Option<String>,
    /// The variable that holds the API token, which is thus in no file of ours.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_env: Option<String>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected true, false or {\"enabled\": true, \"min_sessions\": 5}")]
pub enum Autopilot {
    Switch(bool),
    Tuned { enabled: bool, min_sessions: Option<usize> },
}

impl Autopilot {
    pub fn is_on(self) -> bool {
        matches!(self, Self::Switch(true) | Self::Tuned { enabled: true, .. })
    }

    /// How many sessions an agent must have had before autopilot trusts it.
    pub fn min_sessions(self) -> usize {
        if let Self::Tuned { min_sessions: Some(sessions), .. } = self { sessions } else { 5 }
    }
}

impl Preferences {
    pub fn load(home: &Home) -> Result<Self> {
        config::load(home, Self::parse)
    }

    pub fn parse(source: &str) -> Result<Self> {
        let preferences: Self = config::parse_settings(source, &config::keys::<Config>())?;
        preferences.webhook()?;
        if let Some(jira) = &preferences.jira {
            jira.site()?;
            ensure!(!jira.email.is_empty() && !jira.project.is_empty(), "`jira` needs an `email` and a `project`");
        }
        Ok(preferences)
    }

    pub fn webhook(&self) -> Result<Option<Url>> {
        let url = Some(self.notify_webhook.trim()).filter(|url| !url.is_empty());
        url.map(|url| web_address(url).context("`notify_webhook` is not valid")).transpose()
    }
}

impl Jira {
    pub fn token_variable(&self) -> &str {
        self.token_env.as_deref().unwrap_or("JIRA_API_TOKEN")
    }

    /// The base URL, with a slash at its end.
    pub fn site(&self) -> Result<Url> {
        let site = web_address(&format!("{}/", self.base_url.trim().trim_end_matches('/')));
        let site = site.context("`base_url` of `jira` is not valid")?;
        ensure!(
            site.scheme() == "https" || is_loopback(&site),
            "`base_url` of `jira` must be https, as the token goes there"
        );
        Ok(site)
    }
}

pub fn web_address(text: &str) -> Result<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).context("it must start with https://")
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
