//! Runs a pull request's check again after a verdict. Verdicts travel in notes, and pushing those starts no workflow.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    api::{Api, Request},
    project::Project,
    pull::Pull,
    workflow::GATE_FILE,
};
use crate::{error::problem, paths, repo::Repo, service::Delivery};

#[derive(Deserialize)]
struct Runs {
    workflow_runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    id: u64,
    status: Option<String>,
}

/// Renews the checks that lack the verdicts of a delivery, and says so for each. GitHub is asked only if the project has
/// the workflow that `init` writes.
pub fn after(delivery: &Delivery) -> Result<Vec<String>> {
    let Delivery::Sent { stale: Some((location, heads)), .. } = delivery else { return Ok(Vec::new()) };
    if heads.is_empty() || !location.root.join(GATE_FILE).exists() {
        return Ok(Vec::new());
    }
    let Ok(project) = Project::find(&Repo::open(location.clone())?) else { return Ok(Vec::new()) };
    let rerun = || -> Result<Vec<String>> {
        let (api, mut started) = (Api::new(project)?, Vec::new());
        let open: Vec<Pull> = api.list("pulls?state=open")?;
        for Pull { number, head, .. } in open {
            if heads.iter().any(|name| [&head.branch, &head.sha].contains(&name)) && latest_run(&api, &head.sha)? {
                started.push(format!("The check of #{number} is running again."));
            }
        }
        Ok(started)
    };
    rerun().with_context(
        || problem!("the pull request's check does not have this verdict yet"; "press \"Re-run jobs\" on its page"),
    )
}

/// Runs the latest job for a commit again, if it has one.
fn latest_run(api: &Api, commit: &str) -> Result<bool> {
    let workflow = paths::file_name(GATE_FILE);
    let query = format!("actions/workflows/{workflow}/runs?event=pull_request&head_sha={commit}&per_page=1");
    let Some(run) = api.call::<Runs>(Request::Get, &query)?.workflow_runs.pop() else { return Ok(false) };
    anyhow::ensure!(
        run.status.as_deref() == Some("completed"),
        "its job began before the verdict, and is still running"
    );
    api.call::<Value>(Request::PostOnce(&json!({})), &format!("actions/runs/{}/rerun", run.id))?;
    Ok(true)
}
