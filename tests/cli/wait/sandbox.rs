//! Waits under an agent whose commands cannot write to `.git` or the home.

use super::{DEPLOY, lines, status, wait};
use crate::support::{Agent, Ran, Repo};

/// A line that runs another with those folders read-only.
pub fn confine(line: &str) -> String {
    let seal = r#"for d in .git "$HOME"; do mount --bind -o ro "$d" "$d" || exit 99; done; eval "$0""#;
    format!("unshare -rm sh -c {} {}", shlex::try_quote(seal).unwrap(), shlex::try_quote(line).unwrap())
}

/// Runs such a line between the hooks, which an agent runs outside its sandbox.
fn confined(agent: &Agent, line: &str) -> Ran {
    let call = agent.begins(line);
    let ran = agent.repo.run(&confine(line));
    agent.ends(call, ran.code, &ran.all());
    ran
}

/// Deletes the repository's spool, as a restart of the machine would.
pub fn clear_spool(repo: &Repo) {
    let name = git_foreman::text::short_digest([repo.dir.join(".git").to_string_lossy()]);
    std::fs::remove_dir_all(format!("/tmp/git-foreman-await-{name}")).unwrap();
}

#[test]
fn a_wait_goes_on_in_the_spool_and_reaches_the_card() {
    let repo = Repo::new();
    if repo.run("unshare -rm true").code != 0 {
        return eprintln!("skipped: this system allows no mount namespace");
    }
    let agent = repo.agent("s1");
    agent.changes_line(10);
    let command = format!("git foreman await --name w --check 'test -f ../go && pytest' {DEPLOY} --step");
    confined(&agent, &command).exits(5).says("1/20");
    clear_spool(&repo);
    confined(&agent, &command).exits(5).says("2/20");
    wait(&repo, "step w").exits(5).says("3/20");
    repo.write("../go", "");
    confined(&agent, "git foreman await step w").exits(4).says("4/20");
    wait(&repo, "approve w").exits(0);
    confined(&agent, "git foreman await resume w").exits(0).says("5/20");
    agent.says("All tests pass.");
    clear_spool(&repo);
    assert_eq!((lines(&repo, "deploys"), &status(&repo, "w")["outcome"]), (1, &"met".into()));
    assert_eq!(repo.card("s1").claims(&["verified"]).each("waits", "outcome"), ["met"]);

    agent.reports("echo forged >> /tmp/git-foreman-await-0/w.jsonl", 0, "");
    repo.card("s1").finds("gate_tampering", "the journals of waits");
}
