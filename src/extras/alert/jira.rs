//! Filing a flag as an issue in Jira Cloud.

use std::env;

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use crate::{
    error::problem,
    review::Workspace,
    store::preferences::{Preferences, web_address},
    text,
};

const MAX_FINDINGS: usize = 10;
/// How the path of the address starts through which scoped tokens reach a site.
const GATEWAY: &str = "/ex/jira/";

/// Files the flag that stands on a session, and returns the issue's page.
pub fn file(workspace: &Workspace, session: &str) -> Result<Url> {
    let jira = Preferences::load(&workspace.home)?
        .jira
        .with_context(|| problem!("Jira is not set up"; "set `jira` in your settings"))?;
    let variable = jira.token_variable();
    let token =
        env::var(variable).ok().with_context(|| problem!("{variable} is not set"; "set it to a Jira API token"))?;
    let card = workspace.sealed_card(session)?.context("that session has no card")?;
    let note = card.verdict.as_ref().and_then(|flag| flag.note.as_deref()).unwrap_or_default();
    let (assessment, repository) = (&card.assessment, workspace.repo.location.name());

    let about = format!("Session {session} of {} in {repository}, level {}.", assessment.agent, card.level);
    let findings = card.findings.iter().take(MAX_FINDINGS).map(|found| format!("{}: {}", found.rule, found.detail));
    // In Atlassian's document format a text node is never markup, and may not be empty.
    let lines = note.lines().map(str::to_owned).chain([about]).chain(findings).filter(|line| !line.trim().is_empty());
    let paragraphs: Vec<Value> = lines
        .map(|line| json!({"type": "paragraph", "content": [{"type": "text", "text": text::printable(&line)}]}))
        .collect();
    let issue = json!({"fields": {
        "project": {"key": jira.project},
        "issuetype": {"name": jira.issue_type.as_deref().unwrap_or("Task")},
        "summary": text::clip(&format!("Flagged agent work in {repository}: {note}"), 120),
        "description": {"type": "doc", "version": 1, "content": paragraphs},
    }});

    let site = jira.site()?;
    let (status, answer) = super::send(Method::POST, &site.join("rest/api/3/issue")?, |request| {
        request.basic_auth(&jira.email, Some(token.trim())).json(&issue)
    })?;
    ensure!(
        status.is_success(),
        problem!(
            "Jira answered {status}: {}", text::clip(&answer, 300);
            "check `jira` in your settings, and {variable}"
        )
    );
    let created: Value = serde_json::from_str(&answer).unwrap_or_default();
    let key = created["key"].as_str().context("Jira named no issue")?;
    if !site.path().starts_with(GATEWAY) {
        return Ok(site.join(&format!("browse/{key}"))?);
    }
    // The gateway has no pages, but can say which site has them. The issue is filed whether or not it does.
    let info = site.join("rest/api/3/serverInfo")?;
    let info = super::send(Method::GET, &info, |request| request.basic_auth(&jira.email, Some(token.trim())));
    let info: Value = info.ok().and_then(|(_, answer)| serde_json::from_str(&answer).ok()).unwrap_or_default();
    let page = info["baseUrl"].as_str().and_then(|base| web_address(&format!("{base}/browse/{key}")).ok());
    Ok(page.unwrap_or(site.join(&format!("rest/api/3/issue/{key}"))?))
}
