use crate::support::{Repo, make_executable};

const WORKFLOW: &str = ".github/workflows/foreman.yml";

#[test]
fn init_writes_a_workflow_once() {
    let repo = Repo::new();
    repo.foreman("init --agent claude --workflow 'a/b: c'").exits(2).says("OWNER/REPO");
    repo.foreman("init --agent claude --workflow").exits(0).says("replace OWNER/git-foreman");
    repo.replace(WORKFLOW, "OWNER/", "mine/");
    let edited = repo.read(WORKFLOW);
    repo.foreman("init --agent claude --workflow acme/foreman").exits(0).never_says("replace OWNER");
    assert_eq!(repo.read(WORKFLOW), edited);
    repo.sh(&format!("rm {WORKFLOW} && git foreman init --agent claude --workflow acme/foreman"));
    assert!(repo.read(WORKFLOW).contains(concat!("uses: acme/foreman@v", env!("CARGO_PKG_VERSION"), "\n")));
}

#[test]
fn init_names_only_a_ref_that_the_action_has() {
    let repo = Repo::new();
    repo.sh("git remote add upstream https://github.example/acme/app && git clone -q --bare . ../hub/tools/foreman");
    repo.sh(&format!("git config url.'{}/'.insteadOf https://github.example/", repo.beside("hub").display()));
    let init = |action: &str| {
        repo.sh("rm -rf .github");
        repo.foreman(&format!("init --agent claude --workflow {action}"))
    };
    init("tools/foreman").exits(0).says("uses its latest commit");
    assert!(repo.read(WORKFLOW).contains(&format!("tools/foreman@{}\n", repo.sh("git rev-parse HEAD"))));
    assert!(repo.read(".github/workflows/foreman-rerun.yml").contains("workflows: [Foreman]"));
    init("tools/foreman@v9").says("has no tag or branch v9");
    assert!(!repo.dir.join(".github").exists());
    init("tools/foreman@main").exits(0).never_says("has no tag");
    init("tools/other").exits(0).says("Check that tools/other has v");
    let tag = concat!("v", env!("CARGO_PKG_VERSION"));
    repo.sh(&format!("git -C ../hub/tools/foreman tag {tag}"));
    init("tools/foreman").exits(0).never_says("has no tag").never_says("Check that");
    assert!(repo.read(WORKFLOW).contains(&format!("tools/foreman@{tag}\n")));
}

#[test]
fn a_git_that_is_too_old_is_named() {
    let repo = Repo::new();
    let real = repo.sh("command -v git");
    repo.write(
        "../bin/git",
        &format!("#!/bin/sh\n[ \"$1\" != version ] || exec echo \"git version $V\"\nexec {real} \"$@\"\n"),
    );
    make_executable(&repo.beside("bin/git"));
    for (command, code) in [("init --agent claude", 2), ("doctor", 1), ("ci --range main..HEAD", 1)] {
        repo.run(&format!("V=2.37.7 git-foreman {command}")).exits(code).says("install git 2.38 or later");
        repo.run(&format!("V='2.100.0 (Apple Git-146)' git-foreman {command}")).exits(0);
    }
}

/// Each case stops before any request, and names a loopback port in case it should not.
#[test]
fn a_token_is_not_used_for_a_host_that_it_is_not_for() {
    let repo = Repo::new();
    repo.write("../bin/gh", "#!/bin/sh\necho \"$GH_TOKEN$GH_ENTERPRISE_TOKEN\"\n");
    make_executable(&repo.beside("bin/gh"));
    repo.foreman("pr").exits(2).says("no remote of this repository is on GitHub");

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap();
    repo.sh(&format!("git remote set-url origin https://{host}/acme/app.git"));
    for name in ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN"] {
        repo.with_env(name, "word").foreman("pr").exits(2).says(&format!("there is no token for {host}"));
    }
    let on_a_runner = repo.with_env("GITHUB_API_URL", "https://api.github.com").with_env("GITHUB_TOKEN", "word");
    on_a_runner.with_env("GH_REPO", &format!("{host}/acme/app")).foreman("pr").exits(2).says("there is no token");
}

#[test]
fn the_pull_request_that_founds_a_team_passes_and_cannot_approve_itself() {
    let repo = Repo::new();
    repo.sh("git checkout -qb team && git foreman team join");
    repo.commit("Team");
    let ci = || repo.as_user("ci").foreman("ci --range origin/main..HEAD");
    ci().exits(0).says("allowed_signers");
    repo.agent("s1").writes("src/big.py", "x = 1\n");
    repo.commit("Cut");
    repo.sh("git foreman approve s1 && git foreman team sync --commit");
    ci().exits(1).says("mass_rewrite");
}
