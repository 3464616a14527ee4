//! The workflows that `init --workflow` writes.

use std::{fs, time::Duration};

use anyhow::{Result, ensure};

use super::project::{Project, is_name};
use crate::{
    error::problem,
    install::Step,
    model::Oid,
    repo::{Location, Repo},
};

const GATE: &str = include_str!("../../../templates/ci/github.yml");
const RERUN: &str = include_str!("../../../templates/ci/github-rerun.yml");
pub const GATE_FILE: &str = ".github/workflows/foreman.yml";
const RERUN_FILE: &str = ".github/workflows/foreman-rerun.yml";
const OWN_TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));

/// Stands in the template for the repository that holds the Action.
pub const PLACEHOLDER: &str = "OWNER/git-foreman";

/// Checks the form `OWNER/REPO[@REF]`.
pub fn action(given: &str) -> Result<String> {
    let (repository, tag) = given.split_once('@').unwrap_or((given, OWN_TAG));
    let valid = repository.contains('/') && repository.split('/').chain(tag.split('/')).all(is_name);
    ensure!(valid, "it must be OWNER/REPO or OWNER/REPO@REF");
    Ok(given.to_owned())
}

/// A workflow that is already there is the project's own, and stays as it is.
pub fn install(location: &Location, action: &str) -> Vec<Step> {
    let mut to_do = None;
    let gate = write(location, GATE_FILE, "a workflow that gates pull requests", || {
        let pinned;
        (pinned, to_do) = pin(location, action)?;
        Ok(GATE.replace(&format!("{PLACEHOLDER}@VERSION"), &pinned))
    });
    let workflow = fs::read_to_string(location.root.join(GATE_FILE)).unwrap_or_default();
    if workflow.contains(PLACEHOLDER) {
        to_do = Some(format!("In {GATE_FILE}, replace {PLACEHOLDER} with the repository that holds the Action."));
    }
    let rerun = workflow.contains("pull_request_review").then(|| {
        write(location, RERUN_FILE, "a workflow that renews the check after a review", || Ok(RERUN.to_owned()))
    });
    [gate].into_iter().chain(rerun).chain(to_do.map(|what| Step::ToDo { what })).collect()
}

fn write(location: &Location, path: &str, what: &str, content: impl FnOnce() -> Result<String>) -> Step {
    let file = location.root.join(path);
    let write = || {
        if file.symlink_metadata().is_ok() {
            return Ok(false);
        }
        let content = content()?;
        fs::create_dir_all(file.parent().expect("it is in a folder"))?;
        fs::write(&file, content)?;
        Ok(true)
    };
    let written = write();
    Step::of(file, what, written)
}

/// The Action at a ref that exists, and what the user should know of that choice. The ref is the one given, or else
/// this version's tag, or else the latest commit.
fn pin(location: &Location, action: &str) -> Result<(String, Option<String>)> {
    let (repository, given) = action.split_once('@').map_or((action, None), |(name, tag)| (name, Some(tag)));
    let wanted = given.unwrap_or(OWN_TAG);
    let as_wanted = format!("{repository}@{wanted}");
    if repository == PLACEHOLDER || wanted.parse::<Oid>().is_ok() {
        return Ok((as_wanted, None));
    }
    let Some(refs) = refs_of(location, repository, wanted) else {
        return Ok((as_wanted, Some(format!("Check that {repository} has {wanted}, which {GATE_FILE} uses."))));
    };
    let mut refs = refs.lines().filter_map(|line| line.split_once('\t'));
    if refs.clone().any(|(_, name)| name != "HEAD") {
        return Ok((as_wanted, None));
    }
    match refs.next().filter(|_| given.is_none()) {
        Some((latest, _)) => {
            let slow = format!(
                "{repository} has no tag {wanted}, so {GATE_FILE} uses its latest commit, which each job must build. \
                 Pin a release once there is one."
            );
            Ok((format!("{repository}@{latest}"), Some(slow)))
        }
        None => Err(problem!("{repository} has no tag or branch {wanted}"; "give one that it has, after `@`").into()),
    }
}

/// `HEAD` and the refs called `name` of a repository on this project's own GitHub. `None` if that cannot be asked.
fn refs_of(location: &Location, repository: &str, name: &str) -> Option<String> {
    let host = Project::find(&Repo::open(location.clone()).ok()?).ok()?.host;
    let url = format!("https://{host}/{}", repository.split('/').take(2).collect::<Vec<_>>().join("/"));
    let git = location.git().unattended(Duration::from_secs(10)).args(["ls-remote", &url, "HEAD"]);
    git.args([format!("refs/tags/{name}"), format!("refs/heads/{name}")]).text().ok()
}
