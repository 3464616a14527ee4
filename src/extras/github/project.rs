//! Which repository on which GitHub is meant, and which token is for it, found as `gh` finds them.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::variable;
use crate::{error::problem, repo::Repo, store::preferences::is_loopback, text};

const PUBLIC_HOST: &str = "github.com";
const TOKENS: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_TOKENS: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
/// The remotes that are tried first, in order.
const REMOTES: [&str; 3] = ["upstream", "github", "origin"];

#[derive(Debug, Clone, PartialEq)]
pub struct Project {
    pub host: String,
    pub owner: String,
    pub name: String,
}

impl Project {
    pub fn find(repo: &Repo) -> Result<Self> {
        let host = |names: &[&str]| names.iter().find_map(|name| host_of(&variable(name)?));
        for (name, host) in [
            ("GH_REPO", host(&["GH_HOST", "GITHUB_SERVER_URL", "GITHUB_API_URL"])),
            ("GITHUB_REPOSITORY", host(&["GITHUB_SERVER_URL", "GITHUB_API_URL", "GH_HOST"])),
        ] {
            if let Some(given) = variable(name) {
                let found = Self::named(&given, host.as_deref().unwrap_or(PUBLIC_HOST));
                return found.with_context(|| problem!("{name} is not a repository"; "set it to [HOST/]OWNER/REPO"));
            }
        }
        let wanted = host(&["GH_HOST"]);
        let mut remotes = remotes(repo)?;
        remotes.retain(|(_, project)| wanted.as_ref().is_none_or(|host| *host == project.host));
        // `gh repo set-default` marks a remote as "base", or names another repository on it.
        let chosen = |remote: &str| repo.setting(&format!("remote.{remote}.gh-resolved"));
        let rank = |remote: &str| REMOTES.iter().position(|name| *name == remote).unwrap_or(REMOTES.len());
        let (remote, project) = remotes
            .into_iter()
            .min_by_key(|(remote, project)| (chosen(remote).is_none(), !project.is_hosted(), rank(remote)))
            .with_context(
                || problem!("no remote of this repository is on GitHub"; "set GH_REPO=OWNER/REPO, or use --print"),
            )?;
        Ok(chosen(&remote).and_then(|name| Self::named(&name, &project.host)).unwrap_or(project))
    }

    /// `[HOST/]OWNER/REPO`, or a URL.
    fn named(name: &str, default_host: &str) -> Option<Self> {
        match name.matches('/').count() {
            _ if name.contains("://") || name.contains('@') => Self::at(name),
            1 => Self::at(&format!("https://{default_host}/{name}")),
            _ => Self::at(&format!("https://{name}")),
        }
    }

    /// The repository at a remote's URL.
    fn at(url: &str) -> Option<Self> {
        let url = gix::url::parse(url).ok()?;
        let path = url.path.to_string();
        let (owner, name) = path.trim_matches('/').split_once('/')?;
        let name = name.strip_suffix(".git").unwrap_or(name);
        let host = match url.scheme {
            gix::url::Scheme::Ssh => plain_host(&behind_ssh_alias(url.host_argument_safe()?), None),
            _ => plain_host(url.host()?, url.port),
        };
        [owner, name].into_iter().all(is_name).then(|| Self { host, owner: owner.to_owned(), name: name.to_owned() })
    }

    /// Whether GitHub itself runs its host.
    fn is_hosted(&self) -> bool {
        self.host == PUBLIC_HOST || self.host.ends_with(".ghe.com")
    }

    /// The root of its API, and the token that is for it.
    pub fn access(&self) -> Result<(String, String)> {
        let host = &self.host;
        let given = variable("GITHUB_API_URL");
        let is_local = |url: &str| url.parse().is_ok_and(|url| is_loopback(&url));
        let own = given.clone().filter(|url| is_local(url) || host_of(url).as_ref() == Some(host));
        let usual = if self.is_hosted() { format!("https://api.{host}") } else { format!("https://{host}/api/v3") };
        let api = own.clone().unwrap_or(usual);
        ensure!(
            api.starts_with("https://") || is_local(&api),
            problem!("GITHUB_API_URL would carry the token unencrypted"; "use an https:// address")
        );
        // Any server can be a remote, so an enterprise token goes only to one that the environment names.
        let named = own.is_some()
            || variable("GH_HOST").and_then(|named| host_of(&named)).as_ref() == Some(host)
            || variable("GH_REPO").is_some();
        let mut names = Vec::new();
        if !self.is_hosted() && named {
            names.extend(ENTERPRISE_TOKENS);
        }
        // Where the environment names an API, as a runner does, its plain tokens are that API's.
        if own.is_some() || (given.is_none() && self.is_hosted()) {
            names.extend(TOKENS);
        }
        let token = names.into_iter().find_map(variable).or_else(|| stored_token(host)).with_context(|| {
            let set =
                if self.is_hosted() { TOKENS[0].to_owned() } else { format!("GH_HOST and {}", ENTERPRISE_TOKENS[0]) };
            problem!("there is no token for {host}"; "run `gh auth login --hostname {host}`, set {set}, or use --print")
        })?;
        ensure!(
            token.bytes().all(|byte| byte.is_ascii_graphic()),
            "the token for {host} holds characters that no token has"
        );
        Ok((api.trim_end_matches('/').to_owned(), token))
    }
}

/// Each remote that names a repository, by its URL both after and before `insteadOf`.
pub fn remotes(repo: &Repo) -> Result<Vec<(String, Project)>> {
    let mut found = Vec::new();
    for remote in repo.location.git().args(["remote"]).text()?.lines() {
        let rewritten = repo.location.git().args(["remote", "get-url", "--", remote]).text().ok();
        let mut urls: Vec<String> =
            rewritten.into_iter().chain(repo.setting(&format!("remote.{remote}.url"))).collect();
        urls.dedup();
        found.extend(urls.iter().filter_map(|url| Some((remote.to_owned(), Project::at(url)?))));
    }
    Ok(found)
}

/// Whether it can be the name of an owner or a repository, and so a part of a URL.
pub fn is_name(name: &str) -> bool {
    !name.trim_matches('.').is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// The GitHub that a URL or a host's name belongs to.
fn host_of(url: &str) -> Option<String> {
    let url = if url.contains("://") { format!("{url}/") } else { format!("https://{url}/") };
    let url = gix::url::parse(url.as_str()).ok()?;
    Some(plain_host(url.host()?, url.port))
}

fn plain_host(host: &str, port: Option<u16>) -> String {
    let host = host.to_lowercase();
    match host.strip_prefix("api.") {
        _ if host.ends_with(".github.com") => PUBLIC_HOST.to_owned(),
        Some(tenant) if tenant.ends_with(".ghe.com") => tenant.to_owned(),
        _ => port.filter(|&port| port != 443).map(|port| format!("{host}:{port}")).unwrap_or(host),
    }
}

fn behind_ssh_alias(alias: &str) -> String {
    let settings = (alias != PUBLIC_HOST).then(|| output_of(Command::new("ssh").args(["-G", alias]))).flatten();
    let host = settings.iter().flat_map(|settings| settings.lines()).find_map(|line| line.strip_prefix("hostname "));
    host.unwrap_or(alias).to_owned()
}

/// What `gh auth login` stored. `gh` would answer with a variable for any host, so it is shown none.
fn stored_token(host: &str) -> Option<String> {
    let mut gh = Command::new("gh");
    for name in TOKENS.into_iter().chain(ENTERPRISE_TOKENS) {
        gh.env_remove(name);
    }
    output_of(gh.args(["auth", "token", "--hostname", host])).filter(|token| !token.is_empty())
}

fn output_of(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(text::decode(&output.stdout).trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_repository_is_read() {
        for (given, host) in [
            ("acme/app", "default.example"),
            ("ghe.example/acme/app", "ghe.example"),
            ("https://GitHub.com/acme/app.git/", "github.com"),
            ("https://user:word@www.github.com:443/acme/app", "github.com"),
            ("git@github.com:acme/app.git", "github.com"),
            ("ssh://git@github.com:22/acme/app", "github.com"),
            ("https://ghe.example:8443/acme/app.git", "ghe.example:8443"),
            ("https://github.com.example/acme/app", "github.com.example"),
        ] {
            let expected = Project { host: host.to_owned(), owner: "acme".to_owned(), name: "app".to_owned() };
            assert_eq!(Project::named(given, "default.example"), Some(expected), "{given}");
        }
        for given in ["app", "acme/..", "acme/app?x", "https://example.com/group/acme/app"] {
            assert_eq!(Project::named(given, "default.example"), None, "{given}");
        }
    }
}
