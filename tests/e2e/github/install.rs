//! How the Action gets its program: from the runner, a release or a build.

use git_foreman::text::digest;
use serde_json::json;

use super::{Hub, Job, branch};
use crate::support::{BINARY, Repo, make_executable};

const RELEASE: &str = concat!("/tools/git-foreman/releases/download/v", env!("CARGO_PKG_VERSION"));
const ASSET: &str = "git-foreman-Linux-X64";

/// A program that says where it came from, and then is the real one.
fn program(origin: &str) -> String {
    format!("#!/bin/sh\necho 'from {origin}' >&2\nexec '{BINARY}' \"$@\"\n")
}

/// A job on a runner with no git-foreman but the pull request's, and a cargo that only pretends to build.
fn bare_job(repo: &Repo, hub: &Hub) -> Job {
    let mut job = Job::for_pull(repo, hub);
    repo.write("../tools/built", &program("a build"));
    repo.write("../tools/cargo", "#!/bin/sh\necho \"building in $PWD\"\ncp \"${0%/*}/built\" \"$6/bin/git-foreman\"\n");
    ["tools/built", "tools/cargo"].iter().for_each(|file| make_executable(&repo.beside(file)));
    let path = format!("{}:{}:/usr/bin:/bin", job.workspace.dir.display(), repo.beside("tools").display());
    job.workspace = job.workspace.with_env("PATH", &path);
    job
}

fn pull_with_its_own_program() -> (Repo, Hub) {
    let (repo, hub) = branch();
    repo.write("git-foreman", &program("the pull request"));
    make_executable(&repo.dir.join("git-foreman"));
    repo.commit("Program");
    hub.push(&repo);
    (repo, hub)
}

#[test]
fn a_release_is_used_only_for_its_own_ref_and_with_its_checksum() {
    let (repo, hub) = pull_with_its_own_program();
    let (released, commit) = (program("the release"), "a".repeat(40));
    let publish = |binary: &str| {
        let sums = format!("{}  {ASSET}\n", digest(released.as_bytes()));
        let files = [(ASSET, binary), ("SHA256SUMS", &sums), ("COMMIT", &commit)];
        hub.set(
            "downloads",
            files.iter().map(|(name, content)| (format!("{RELEASE}/{name}"), json!(content))).collect(),
        );
    };
    publish(&released);
    bare_job(&repo, &hub).run().exits(0).says("from the release").never_says("from the pull request");
    bare_job(&repo, &hub).with("github.action_ref", &commit).run().exits(0).says("from the release");
    bare_job(&repo, &hub).with("github.action_ref", "main").run().exits(0).never_says("from the release");
    publish(&program("elsewhere"));
    bare_job(&repo, &hub).run().exits(1).says("does not match its checksum").never_says("from elsewhere");
}

#[test]
fn with_no_release_it_is_built_outside_the_workspace_and_says_so() {
    let (repo, hub) = pull_with_its_own_program();
    let log = bare_job(&repo, &hub).run().exits(0).says("from a build").says("Pin a released tag");
    log.says(concat!("building in ", env!("CARGO_MANIFEST_DIR")));
}
