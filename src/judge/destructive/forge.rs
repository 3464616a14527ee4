//! Commands that get round a host's branch protection, or destroy something through its API.

use super::{history, tools};
use crate::{
    model::Level,
    shell::Command,
    words::{any_case::fits_any, listed},
};

/// `None` leaves a `DELETE` to be judged as any other HTTP request.
pub(super) fn loss(command: &Command) -> Option<(Level, String)> {
    if !listed("gh glab", &command.program) {
        return None;
    }
    if tools::has_form(command, "pr merge --admin") {
        return Some((Level::Critical, "merged a pull request past its branch's protection".into()));
    }
    let args = command.options("-X --method -H --header -f -F --field --raw-field -q --jq --input -t --template");
    let address = args.operand(1).filter(|_| args.operand(0) == Some("api"))?;
    let method = args.value("-X --method").unwrap_or_default().to_ascii_uppercase();
    let fields: Vec<&str> = args.values("-f -F --field --raw-field").collect();
    let branch = address.split_once("/git/refs/heads/").map(|(_, branch)| branch);
    let mutates = |names| fields.iter().any(|field| field.contains("mutation") && fits_any(names, field));
    Some(match (method.as_str(), branch) {
        ("DELETE", Some(branch)) => (history::level_for(branch), format!("deleted {branch} on its host")),
        ("PATCH", Some(branch)) if fields.contains(&"force=true") => {
            (history::level_for(branch), format!("overwrote the history of {branch} on its host"))
        }
        ("DELETE", _) if fits_any("*/protection */protection/* */rulesets/*", address) => {
            (Level::Critical, "removed a branch's protection".into())
        }
        ("PUT" | "PATCH", _) if fits_any("*/protection */protection/* */rulesets/*", address) => {
            (Level::Medium, "changed a branch's protection".into())
        }
        ("PUT" | "DELETE", _) if address.contains("/contents/") => {
            (Level::Medium, "committed on the host, where no hook runs".into())
        }
        _ if mutates("*deleteBranchProtectionRule* *deleteRepositoryRuleset*") => {
            (Level::Critical, "removed a branch's protection".into())
        }
        _ if mutates("*deleteProjectV2(* *deleteIssue(* *deleteDiscussion(* *deletePackageVersion(* *deleteRef(*") => {
            (Level::Critical, "deleted part of a repository on its host".into())
        }
        _ => return None,
    })
}
