//! Checking flow modules.

use git_foreman::extras::flow::templates;

use crate::{
    measure::{foreman, git, medians, report},
    support::Repo,
};

pub fn run() {
    let repo = Repo::new();
    for template in templates::ALL {
        repo.write("flow.ts", template.source);
        repo.foreman("flow check flow.ts").exits(0);
        let costs = medians(40, |_| foreman(&repo, &["flow", "check", "flow.ts"], ""), || git(&repo, &["status"]));
        report(&format!("`flow check` on the template `{}`", template.id), "git status", costs);
    }
}
