//! Requests to one repository's REST API, with GitHub's rules for paging and rate limits.
//!
//! octocrab's own retries are off: they post a comment twice, and sleep through a limit of any length. Its paging is
//! not used either, as it follows whatever address a reply names.

use std::{fmt, thread, time::Duration};

use anyhow::{Context, Result};
use jiff::Timestamp;
use octocrab::{Octocrab, service::middleware::retry::RetryConfig};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::runtime::{self, Runtime};

use super::project::Project;
use crate::{error::Problem, text};

pub const ATTEMPTS: u32 = 3;
const TIMEOUT: Duration = Duration::from_secs(30);
/// GitHub asks for this pause where a limit names none. A limit that lasts longer is reported, not waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const PER_PAGE: usize = 100;
/// GitHub closes a pull request to comments at 2,500.
const MAX_PAGES: usize = 100;
const STRANGE_REPLY: &str = "the reply is not one that GitHub's API gives";

#[derive(Clone, Copy)]
pub enum Request<'a> {
    Get,
    Post(&'a Value),
    /// A post that would do harm twice, and is not sent again when its fate is unknown.
    PostOnce(&'a Value),
    Patch(&'a Value),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Failure {
    /// The token may not do this. GitHub says "not found" for what a token may not see.
    Denied,
    /// The limit lasts for this long.
    RateLimited(Duration),
    /// No answer, or a server error: the request may or may not have been carried out.
    Unsure,
    Unauthorized,
    Rejected,
}

#[derive(Debug)]
struct Error(Failure, String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.1)
    }
}

impl std::error::Error for Error {}

impl Error {
    fn with_hint(self) -> anyhow::Error {
        let hint = match self.0 {
            Failure::Denied => "check the repository's name, and that the token may write to its pull requests",
            Failure::RateLimited(pause) => &format!("try again in {} min", pause.as_secs().div_ceil(60)),
            Failure::Unsure => "try again later",
            Failure::Unauthorized => "renew the token, as with `gh auth login`",
            Failure::Rejected => return self.into(),
        };
        anyhow::Error::new(self).context(Problem::new("a request failed", hint))
    }
}

impl Failure {
    /// Whether a request failed in this way.
    pub fn caused(self, error: &anyhow::Error) -> bool {
        error.downcast_ref::<Error>().is_some_and(|error| error.0 == self)
    }
}

#[derive(Deserialize)]
pub struct User {
    pub login: String,
    /// `User` for a person.
    #[serde(rename = "type", default)]
    pub kind: String,
}

pub struct Api {
    pub project: Project,
    root: String,
    /// Its base is the API's host, with no path.
    client: Octocrab,
    runtime: Runtime,
}

struct Reply {
    body: String,
    has_next_page: bool,
}

impl Api {
    pub fn new(project: Project) -> Result<Self> {
        let (root, token) = project.access()?;
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let origin = root.splitn(4, '/').take(3).collect::<Vec<_>>().join("/");
        let builder = Octocrab::builder()
            .base_uri(origin)?
            .personal_token(token)
            .add_header("accept".parse()?, "application/vnd.github+json".to_owned())
            .add_header("x-github-api-version".parse()?, "2022-11-28".to_owned())
            .add_retry_config(RetryConfig::None);
        let client = runtime.block_on(async { builder.build() }).context("cannot set up a connection to GitHub")?;
        Ok(Self { project, root, client, runtime })
    }

    /// `path` is below the repository, as in `pulls/7`.
    pub fn call<T: DeserializeOwned>(&self, request: Request, path: &str) -> Result<T> {
        parse(&self.send(request, &self.route(path))?)
    }

    pub fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        self.pages(path, parse)
    }

    /// A list that each reply holds in a field.
    pub fn list_under<T: DeserializeOwned>(&self, field: &str, path: &str) -> Result<Vec<T>> {
        self.pages(path, |reply| Vec::deserialize(&parse::<Value>(reply)?[field]).context(STRANGE_REPLY))
    }

    /// Every page of a list. Pages are asked for by number, so that no reply chooses where the token goes.
    fn pages<T>(&self, path: &str, items: impl Fn(&Reply) -> Result<Vec<T>>) -> Result<Vec<T>> {
        let (mut all, and) = (Vec::new(), if path.contains('?') { '&' } else { '?' });
        for page in 1..=MAX_PAGES {
            let reply = self.send(Request::Get, &self.route(&format!("{path}{and}per_page={PER_PAGE}&page={page}")))?;
            all.extend(items(&reply)?);
            if !reply.has_next_page {
                return Ok(all);
            }
        }
        anyhow::bail!("{path} has more than {MAX_PAGES} pages")
    }

    /// The person whose token it is; `None` for an app's.
    pub fn user(&self) -> Result<Option<String>> {
        match self.send(Request::Get, &format!("{}/user", self.root)) {
            Err(error) if Failure::Denied.caused(&error) => Ok(None),
            reply => Ok(parse::<Value>(&reply?)?["login"].as_str().map(str::to_owned)),
        }
    }

    /// The app whose token it is, which only GraphQL tells.
    pub fn app(&self) -> Result<Option<String>> {
        let url = format!("{}/graphql", self.root.trim_end_matches("/v3"));
        let reply: Value = parse(&self.send(Request::Post(&json!({"query": "{viewer{login}}"})), &url)?)?;
        Ok(reply["data"]["viewer"]["login"].as_str().map(|name| format!("{}[bot]", name.trim_end_matches("[bot]"))))
    }

    fn route(&self, path: &str) -> String {
        format!("{}/repos/{}/{}/{path}", self.root, self.project.owner, self.project.name)
    }

    fn send(&self, request: Request, route: &str) -> Result<Reply> {
        let mut attempt = 1;
        loop {
            let exchange = async { tokio::time::timeout(TIMEOUT, exchange(&self.client, request, route)).await };
            let result = self.runtime.block_on(exchange).unwrap_or_else(|_| Err(unreachable("it took too long")));
            match result.as_ref().err().map(|error| error.0).filter(|_| attempt < ATTEMPTS) {
                Some(Failure::RateLimited(pause)) if pause <= LONGEST_PAUSE => thread::sleep(pause),
                Some(Failure::Unsure) if !matches!(request, Request::PostOnce(_)) => back_off(attempt),
                _ => return result.map_err(Error::with_hint),
            }
            attempt += 1;
        }
    }
}

pub fn back_off(attempt: u32) {
    thread::sleep(Duration::from_millis(250) * attempt.pow(2));
}

async fn exchange(client: &Octocrab, request: Request<'_>, route: &str) -> Result<Reply, Error> {
    // octocrab's own message for an error carries a backtrace; its innermost cause is what helps.
    let failed = |error: octocrab::Error| unreachable(anyhow::Error::from(error).root_cause());
    let response = match request {
        Request::Get => client._get(route).await,
        Request::Post(body) | Request::PostOnce(body) => client._post(route, Some(body)).await,
        Request::Patch(body) => client._patch(route, Some(body)).await,
    }
    .map_err(failed)?;
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let body = client.body_to_string(response).await.map_err(failed)?;
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    if (200..300).contains(&status) {
        return Ok(Reply { body, has_next_page: header("link").is_some_and(|links| links.contains("rel=\"next\"")) });
    }
    let error: Value = serde_json::from_str(&body).unwrap_or_default();
    let message = text::clip(error["message"].as_str().unwrap_or("no reason was given"), 200);
    let number = |name| header(name)?.parse::<u64>().ok();
    let until_reset = number("x-ratelimit-reset")
        .filter(|_| number("x-ratelimit-remaining") == Some(0))
        .map(|reset| reset.saturating_sub(Timestamp::now().as_second().unsigned_abs()) + 1);
    let unnamed = (status == 429 || message.contains("rate limit")).then_some(LONGEST_PAUSE);
    let failure = match (status, number("retry-after").or(until_reset).map(Duration::from_secs).or(unnamed)) {
        (403 | 429, Some(pause)) => {
            return Err(Error(Failure::RateLimited(pause), "GitHub's rate limit is used up".to_owned()));
        }
        (403 | 404, _) => Failure::Denied,
        (401, _) => Failure::Unauthorized,
        (500.., _) => Failure::Unsure,
        _ => Failure::Rejected,
    };
    Err(Error(failure, format!("GitHub answered {status}: {message}")))
}

fn unreachable(cause: impl fmt::Display) -> Error {
    Error(Failure::Unsure, format!("GitHub cannot be reached: {cause}"))
}

fn parse<T: DeserializeOwned>(reply: &Reply) -> Result<T> {
    // Some replies that say "done" have no body.
    serde_json::from_str(if reply.body.is_empty() { "null" } else { &reply.body }).context(STRANGE_REPLY)
}
