//! Filing a flag as an issue in Jira Cloud. A session has one issue, and its later flags are comments on that.

use std::{
    env, fmt, fs,
    path::PathBuf,
    sync::{Mutex, PoisonError},
};

use anyhow::{Context, Result, ensure};
use reqwest::{Method, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::{
    cache,
    error::problem,
    model::ReviewState,
    repo::Location,
    review::Workspace,
    store::{
        self, journal,
        preferences::{Jira, Preferences, web_address},
    },
    text,
};

const MAX_FINDINGS: usize = 10;
/// How the path of the address starts through which scoped tokens reach a site.
const GATEWAY: &str = "/ex/jira/";

/// Held while Jira is told of a flag, so that a second flag finds the issue of the first.
static FILING: Mutex<()> = Mutex::new(());

/// The issue that was filed for a session.
#[derive(Serialize, Deserialize)]
pub struct Issue {
    pub key: String,
    pub page: String,
    site: String,
}

impl Issue {
    fn file(location: &Location, session: &str) -> PathBuf {
        location.private_dir().join("issues").join(journal::name(session))
    }

    pub fn of(location: &Location, session: &str) -> Option<Self> {
        serde_json::from_slice(&fs::read(Self::file(location, session)).ok()?).ok()
    }

    fn keep(&self, location: &Location, session: &str) -> Result<()> {
        store::create_private_dir(&location.private_dir().join("issues"))?;
        Ok(cache::replace(&Self::file(location, session), &serde_json::to_vec(self)?)?)
    }
}

pub struct Filed {
    pub issue: Issue,
    /// The issue was there already, and got a comment.
    commented: bool,
}

impl fmt::Display for Filed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", if self.commented { "Added the note to" } else { "Filed" }, self.issue.key)
    }
}

/// Tells Jira of the flag that stands on a session.
pub fn file(workspace: &Workspace, session: &str) -> Result<Filed> {
    let (client, location) = (Client::new(workspace)?, &workspace.repo.location);
    let card = workspace.sealed_card(session)?.filter(|card| card.review == ReviewState::Flagged);
    let card = card.context("that session is not flagged")?;
    let note = card.verdict.as_ref().and_then(|flag| flag.note.as_deref()).unwrap_or_default();
    let (assessment, repository) = (&card.assessment, location.name());
    let about = format!("Session {session} of {} in {repository}, level {}.", assessment.agent, card.level);
    let findings = card.findings.iter().take(MAX_FINDINGS).map(|found| format!("{}: {}", found.rule, found.detail));
    let body = document(note.lines().map(str::to_owned).chain([about]).chain(findings));

    let _filing = FILING.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(issue) = Issue::of(location, session).filter(|issue| issue.site == client.site.as_str()) {
        let answer = client.ask(&format!("issue/{}/comment", issue.key), Some(&json!({"body": body})))?;
        // An issue that has been deleted is filed again.
        if answer.0 != StatusCode::NOT_FOUND {
            return client.accepted(answer).map(|_| Filed { issue, commented: true });
        }
    }
    let fields = json!({"fields": {
        "project": {"key": client.jira.project},
        "issuetype": {"name": client.jira.issue_type.as_deref().unwrap_or("Task")},
        "summary": text::clip(&format!("Flagged agent work in {repository}: {note}"), 120),
        "description": body,
    }});
    let created = client.accepted(client.ask("issue", Some(&fields))?)?;
    let key = created["key"].as_str().context("Jira named no issue")?;
    let issue = Issue { key: key.to_owned(), page: client.page(key)?.into(), site: client.site.to_string() };
    // The issue is filed whether or not it can be remembered.
    issue.keep(location, session).ok();
    Ok(Filed { issue, commented: false })
}

/// Lines in Atlassian's document format, where a text node is never markup, and may not be empty.
fn document(lines: impl Iterator<Item = String>) -> Value {
    let paragraphs: Vec<Value> = lines
        .filter(|line| !line.trim().is_empty())
        .map(|line| json!({"type": "paragraph", "content": [{"type": "text", "text": text::printable(&line)}]}))
        .collect();
    json!({"type": "doc", "version": 1, "content": paragraphs})
}

struct Client {
    jira: Jira,
    site: Url,
    token: String,
}

impl Client {
    fn new(workspace: &Workspace) -> Result<Self> {
        let jira = Preferences::load(&workspace.home)?
            .jira
            .with_context(|| problem!("Jira is not set up"; "set `jira` in your settings"))?;
        let variable = jira.token_variable();
        let token =
            env::var(variable).ok().with_context(|| problem!("{variable} is not set"; "set it to a Jira API token"))?;
        Ok(Self { site: jira.site()?, token, jira })
    }

    /// Posts a body to a resource of the REST API, or without one gets it.
    fn ask(&self, resource: &str, body: Option<&Value>) -> Result<(StatusCode, String)> {
        let method = if body.is_some() { Method::POST } else { Method::GET };
        super::send(method, &self.site.join(&format!("rest/api/3/{resource}"))?, |request| {
            let request = request.basic_auth(&self.jira.email, Some(self.token.trim()));
            if let Some(body) = body { request.json(body) } else { request }
        })
    }

    fn accepted(&self, (status, answer): (StatusCode, String)) -> Result<Value> {
        ensure!(
            status.is_success(),
            problem!(
                "Jira answered {status}: {}", text::clip(&answer, 300);
                "check `jira` in your settings, and {}", self.jira.token_variable()
            )
        );
        Ok(serde_json::from_str(&answer).unwrap_or_default())
    }

    fn page(&self, key: &str) -> Result<Url> {
        if !self.site.path().starts_with(GATEWAY) {
            return Ok(self.site.join(&format!("browse/{key}"))?);
        }
        // The gateway has no pages, but can say which site has them. The issue is filed whether or not it does.
        let info = self.ask("serverInfo", None).and_then(|answer| self.accepted(answer)).unwrap_or_default();
        let page = info["baseUrl"].as_str().and_then(|base| web_address(&format!("{base}/browse/{key}")).ok());
        Ok(page.unwrap_or(self.site.join(&format!("rest/api/3/issue/{key}"))?))
    }
}
