//! Pull requests and CI: judging a proposed change, and saying the result where its reviewers look.

#[cfg(feature = "github")]
pub mod actions;
#[cfg(feature = "github")]
pub mod api;
pub mod branch;
pub mod comment;
pub mod forge_review;
pub mod notice;
pub mod outcome;
#[cfg(feature = "github")]
pub mod post;
pub mod project;
#[cfg(feature = "github")]
pub mod pull;
#[cfg(feature = "github")]
pub mod rerun;
#[cfg(feature = "github")]
pub mod reviews;
pub mod sarif;
pub mod scan;
#[cfg(feature = "github")]
pub mod shown;
pub mod workflow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

use crate::repo::{Repo, git::Git};

/// What must be escaped in the path or a query value of a URL.
const URL_RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

fn url_encoded(bytes: &[u8]) -> String {
    percent_encoding::percent_encode(bytes, URL_RESERVED).to_string()
}

/// A git that can reach `origin` with the job's token.
fn git_with_token(repo: &Repo) -> Git {
    let git = repo.location.git().env("GIT_TERMINAL_PROMPT", "0");
    let (Some(server), Some(_)) = (variable("GITHUB_SERVER_URL"), variable("GH_TOKEN")) else { return git };
    // Git offers the token to this server alone, and it is in no argument or file.
    let helper = r#"!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f"#;
    git.args(["-c", "credential.helper=", "-c", &format!("credential.{server}.helper={helper}")])
}

/// An environment variable, unless it is empty. CI systems set those that do not apply to the empty string.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
