//! Settings: `config.json` as a form.

use anyhow::{Context, Result, ensure};
use askama::Template;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Frame, Nothing};
use crate::{
    error::problem,
    extras::inbox::{
        Inbox,
        reply::{Done, Routes, Shown, action, html},
    },
    model::Rule,
    store::{
        config::Config,
        config_file,
        preferences::{Autopilot, Jira, Preferences},
    },
    text,
};

pub fn routes() -> Routes {
    Routes::new().route("/settings", html(page).merge(action(save)))
}

#[derive(Template)]
#[template(path = "inbox/settings.html")]
struct Page {
    frame: Frame,
    file: String,
    version: String,
    config: Config,
    preferences: Preferences,
    jira: Jira,
    /// The webhook's host. The rest of its address is a secret.
    webhook: Option<String>,
    rules: Vec<Rule>,
    repositories: Vec<(String, String)>,
}

fn page(inbox: &Inbox, Nothing {}: Nothing) -> Result<String> {
    // The frame says what is wrong with a file that cannot be read, and saving refuses to replace it.
    let (config, preferences) =
        (Config::load(&inbox.home).unwrap_or_default(), Preferences::load(&inbox.home).unwrap_or_default());
    let page = Page {
        frame: Frame::new(inbox, "settings"),
        file: Config::path(&inbox.home).display().to_string(),
        version: version(inbox)?,
        jira: preferences.jira.clone().unwrap_or_default(),
        webhook: preferences.webhook()?.and_then(|url| Some(url.host_str()?.to_owned())),
        rules: Rule::ALL.iter().copied().filter(|rule| rule.can_be_disabled()).collect(),
        repositories: inbox
            .repositories()
            .iter()
            .map(|repository| (repository.name.clone(), repository.location.root.display().to_string()))
            .collect(),
        config,
        preferences,
    };
    Ok(page.render()?)
}

#[derive(Deserialize)]
struct Form {
    /// Of the file that the form was filled from.
    version: String,
    notify_desktop: bool,
    notify_command: String,
    /// Empty to keep the one that is set.
    notify_webhook: String,
    #[serde(default)]
    remove_webhook: bool,
    jira_url: String,
    jira_email: String,
    jira_project: String,
    autopilot: bool,
    challenge: bool,
    #[serde(default)]
    prove_automatically: bool,
    ignore: String,
    mass_rewrite_min_lines: String,
    /// Those that are on.
    rules: Vec<Rule>,
}

fn version(inbox: &Inbox) -> Result<String> {
    Ok(text::short_digest([Config::source(&inbox.home)?]))
}

fn save(inbox: &Inbox, form: Form) -> Result<Done> {
    ensure!(
        form.version == version(inbox)?,
        problem!("the settings were changed elsewhere, so nothing was saved"; "reload this page")
    );
    let (known, was) = (config_file::values(&inbox.home)?, Preferences::load(&inbox.home)?);
    ensure!(
        !form.jira_url.trim().is_empty()
            || [&form.jira_email, &form.jira_project].iter().all(|field| field.trim().is_empty()),
        problem!("Jira needs a site, so nothing was saved"; "give its address, or empty all three fields")
    );
    let jira = (!form.jira_url.trim().is_empty()).then(|| Jira {
        base_url: form.jira_url.trim().to_owned(),
        email: form.jira_email.trim().to_owned(),
        project: form.jira_project.trim().to_owned(),
        ..was.jira.unwrap_or_default()
    });
    let autopilot = match was.autopilot {
        Autopilot::Switch(_) => Autopilot::Switch(form.autopilot),
        Autopilot::Tuned { min_sessions, .. } => Autopilot::Tuned { enabled: form.autopilot, min_sessions },
    };
    let webhook = match form.notify_webhook.trim() {
        _ if form.remove_webhook => "",
        "" => &was.notify_webhook,
        typed => typed,
    };
    // The page shows the command with its secrets masked.
    let command = if form.notify_command == was.notify_command.shown() {
        &was.notify_command
    } else {
        form.notify_command.trim()
    };
    let lines: usize =
        form.mass_rewrite_min_lines.trim().parse().context("the size of a mass rewrite must be a whole number")?;
    // Rules that stay off keep their order, so that a list which says the same is left as it is.
    let is_ticked = |rule: &Rule| form.rules.contains(rule);
    let mut off = Config::load(&inbox.home)?.rules.disable_rules;
    off.retain(|rule| !is_ticked(rule));
    let unticked = Rule::ALL.iter().filter(|&rule| rule.can_be_disabled() && !is_ticked(rule) && !off.contains(rule));
    off.extend(unticked.copied().collect::<Vec<_>>());
    let wanted: [(&str, Value); 10] = [
        ("notify_desktop", json!(form.notify_desktop)),
        ("notify_command", json!(command)),
        ("notify_webhook", json!(webhook)),
        ("jira", json!(jira)),
        ("autopilot", json!(autopilot)),
        ("challenge", json!(form.challenge)),
        ("prove_automatically", json!(form.prove_automatically)),
        ("ignore", form.ignore.lines().map(str::trim).filter(|line| !line.is_empty()).collect()),
        ("mass_rewrite_min_lines", json!(lines)),
        ("disable_rules", json!(off)),
    ];
    let changed = wanted.into_iter().filter(|(key, value)| known.get(*key) != Some(value));
    let changed: Vec<_> = changed.map(|(key, value)| (key, Some(value).filter(|value| !value.is_null()))).collect();
    if changed.is_empty() {
        return Ok(Done::saying("Nothing has changed."));
    }
    config_file::change(&inbox.home, changed)?;
    Ok(Done::saying("Saved."))
}
