//! The workflow that `init --workflow` writes.

use std::fs;

use anyhow::{Result, ensure};

use super::project::is_name;
use crate::{install::Step, repo::Location};

const TEMPLATE: &str = include_str!("../../../templates/ci/github.yml");
const FILE: &str = ".github/workflows/foreman.yml";

/// Stands in the template for the repository that holds the Action.
pub const PLACEHOLDER: &str = "OWNER/git-foreman";

/// Reads `OWNER/REPO[@REF]`. With no ref it is this version's tag.
pub fn action(given: &str) -> Result<String> {
    let (repository, tag) = given.split_once('@').unwrap_or((given, concat!("v", env!("CARGO_PKG_VERSION"))));
    let valid = repository.contains('/') && repository.split('/').chain(tag.split('/')).all(is_name);
    ensure!(valid, "it must be OWNER/REPO or OWNER/REPO@REF");
    Ok(format!("{repository}@{tag}"))
}

/// A workflow that is already there is the project's own, and stays as it is.
pub fn install(location: &Location, action: &str) -> Vec<Step> {
    let file = location.root.join(FILE);
    let write = || {
        if file.symlink_metadata().is_ok() {
            return Ok(false);
        }
        fs::create_dir_all(file.parent().expect("it is in a folder"))?;
        fs::write(&file, TEMPLATE.replace(&format!("{PLACEHOLDER}@VERSION"), action))?;
        Ok(true)
    };
    let mut steps = vec![Step::of(file.clone(), "a workflow that gates pull requests", write())];
    if fs::read_to_string(&file).is_ok_and(|workflow| workflow.contains(PLACEHOLDER)) {
        let what = format!("In {FILE}, replace {PLACEHOLDER} with the repository that holds the Action.");
        steps.push(Step::ToDo { what });
    }
    steps
}
