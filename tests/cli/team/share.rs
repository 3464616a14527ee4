//! Records that travel with `git push`, under `share_on_push`.

use super::*;
use crate::support::{fake_token, make_executable};

const SHARED: &str = "refs/notes/foreman/shared";
const SECOND_REVIEWER: &str = r#"{"share_on_push": true, "require_second_reviewer": true}"#;

/// Two members, who came together without a pack.
fn pair(policy: Option<&str>) -> (Repo, Repo) {
    let dev = founded_with(policy);
    let peer = clone_for(&dev, "peer");
    peer.sh("git switch -qc join && git foreman team join && git commit -qam Join && git push -q origin join");
    dev.sh("git pull -q origin join && git foreman approve --range origin/main..HEAD && git push -q");
    peer.sh("git switch -q main && git pull -q");
    (dev, peer)
}

/// Every object that the remote has, reachable or not.
fn at_remote(repo: &Repo) -> String {
    repo.sh(&format!(
        "git -C '{}' cat-file --batch-all-objects --batch | tr -cd '[:print:]'",
        repo.beside("remote.git").display()
    ))
}

fn is_at_remote(repo: &Repo, session: &str) -> bool {
    at_remote(repo).contains(&format!("\"session\":\"{session}\""))
}

fn refuse_notes(repo: &Repo) -> std::path::PathBuf {
    let hook = repo.beside("remote.git/hooks/update");
    std::fs::create_dir_all(hook.parent().unwrap()).unwrap();
    std::fs::write(&hook, "#!/bin/sh\ncase $1 in refs/notes/*) echo 'no notes here'; exit 1; esac\n").unwrap();
    make_executable(&hook);
    hook
}

#[test]
fn a_flag_a_fix_and_one_approval_take_no_other_command_or_commit() {
    let (dev, peer) = pair(Some(SECOND_REVIEWER));
    dev.sh("git switch -qc pr");
    let agent = dev.agent("s1");
    agent.does_risky_work();
    dev.commit("Work\n\nCo-Authored-By: Claude <noreply@anthropic.com>");
    dev.run("git push -q origin pr").exits(0).says("another member must approve").never_says("team sync");
    dev.run("git push -q origin pr:main").exits(1).says("s1");
    ci(&dev).exits(1).says("session s1 is high");

    peer.sh("git fetch -q");
    peer.foreman("flag s1 -m 'Run the tests'").exits(0).says("Sent to origin");
    ci(&dev).exits(1).says("s1 is flagged: Run the tests");
    dev.card("s1").review("flagged");
    agent.changes_line(20).runs("pytest").says("Done.");
    dev.sh("git commit -qam Fix && git push -q origin pr");

    peer.sh("git fetch -q && git foreman show s1 && git foreman approve s1");
    ci(&dev).exits(0).says("1 session");
    assert_eq!(dev.sh("git rev-list --count origin/main..origin/pr"), "2");
    assert_eq!(dev.sh("git log --all --format=%h -- .foreman-team/packs"), "");
}

#[test]
fn a_secret_and_my_own_flag_hold_a_push_for_review() {
    let dev = founded_with(Some(SECOND_REVIEWER));
    risky_branch(&dev);
    dev.run("git tag v1 && git push -q origin v1").exits(1);
    dev.foreman("flag s1 -m 'Not yet'").exits(0);
    dev.run("git push -q origin pr").exits(1).says("s1 is flagged");
    dev.sh("git switch -qc leak main");
    dev.agent("s2").writes("src/keys.py", &format!("TOKEN = \"{}\"\n", fake_token(1))).says("Done.");
    dev.commit("Keys");
    dev.run("git push -q origin leak").exits(1).says("s2 is critical");
    assert!(!is_at_remote(&dev, "s1") && !is_at_remote(&dev, "s2"));
}

#[test]
fn only_the_records_of_pushed_work_leave() {
    let dev = founded_with(None);
    dev.sh("git switch -qc private");
    dev.agent("plan").changes_line(20).says("Done.");
    dev.write("src/keys.py", &format!("TOKEN = \"{}\"\n", fake_token(1)));
    dev.commit("Plan");
    dev.foreman("approve plan").exits(0).says("until you push");
    dev.foreman("approve --range main..HEAD -m 'Between us'").exits(0).says("until you push");

    dev.sh("git switch -qc pr main");
    let agent = dev.agent("s1");
    agent.changes_line(3).runs("pytest").says("Done.");
    dev.write("src/other.py", &format!("TOKEN = \"{}\"\n", fake_token(2)));
    dev.commit("Work");
    dev.sh("git foreman approve --range main..HEAD && git push -qn origin pr && git push -q --dry-run origin pr");
    dev.sh("git init -q --bare ../mirror.git && git push -q ../mirror.git pr");
    assert_eq!(dev.sh("git ls-remote origin 'refs/notes/*'; git ls-remote ../mirror.git 'refs/notes/*'"), "");
    dev.sh("git push -q origin pr");
    ci(&dev).exits(0).says("1 session");

    agent.runs("git switch -qc later").writes("src/later.py", "LATER = 1\n").says("Done.");
    dev.commit("Later");
    dev.sh("git switch -q pr && git commit -q --allow-empty -m Again && git push -q origin pr");
    let left = at_remote(&dev);
    assert!(!is_at_remote(&dev, "plan") && !left.contains("Between us") && !left.contains("later.py"));
}

#[test]
fn only_the_policy_at_the_tip_of_the_main_line_shares() {
    let dev = founded();
    dev.sh("git switch -qc pr");
    dev.write(POLICY, r#"{"share_on_push": true}"#);
    dev.agent("s1").changes_line(3).runs("pytest").says("Done.");
    dev.commit("Work");
    dev.run("git push -q origin pr").exits(0).says("team sync --commit");
    assert!(!is_at_remote(&dev, "s1"));

    let (dev, peer) = pair(None);
    peer.write(POLICY, "{}");
    peer.sh("git commit -qam Stop && git push -q --no-verify && git switch -qc pr");
    dev.sh("git switch -qc pr");
    dev.agent("s1").changes_line(3).runs("pytest").says("Done.");
    dev.run("git commit -qam Work && git push -q origin pr").exits(0).says("team sync --commit");
    assert!(!is_at_remote(&dev, "s1"));
}

#[test]
fn people_who_push_at_once_all_get_their_records_there() {
    let (dev, peer) = pair(None);
    dev.sh("git -C ../remote.git config receive.denyNonFastForwards true");
    let clones = [(&dev, "one"), (&peer, "two")];
    for (clone, name) in clones {
        clone.sh(&format!("git switch -qc {name}"));
        clone.agent(name).writes(&format!("{name}.txt"), "Text\n").says("Done.");
        clone.commit("Work");
    }
    // The peer's whole push falls between the first one's fetch and its update of the notes.
    let (hook, started, done) = (dev.beside("remote.git/hooks/update"), dev.beside("started"), dev.beside("done"));
    let wait =
        format!("mkdir '{}' || exit 0\nuntil [ -e '{}' ]; do sleep 0.05; done", started.display(), done.display());
    std::fs::create_dir_all(hook.parent().unwrap()).unwrap();
    std::fs::write(&hook, format!("#!/bin/sh\nexec 2>/dev/null\n{wait}\n")).unwrap();
    make_executable(&hook);
    let mut first = dev.command("git").args(["push", "-q", "origin", "one"]).spawn().unwrap();
    crate::support::until(|| started.exists());
    let second = peer.run("git push -q origin two");
    std::fs::write(done, "").unwrap();
    second.exits(0);
    assert!(first.wait().unwrap().success());
    assert_eq!(bare_clone(&dev, "fresh", "").foreman("list --all --json").json().as_array().unwrap().len(), 2);
}

#[test]
fn a_host_that_refuses_notes_is_reported_and_packs_serve_it() {
    let (dev, peer) = pair(None);
    let hook = refuse_notes(&dev);
    dev.sh("git switch -qc pr");
    dev.agent("s1").changes_line(3).runs("pytest").says("Done.");
    dev.commit("Work\n\nCo-Authored-By: Claude <noreply@anthropic.com>");
    dev.run("git push -q origin pr").exits(0).says("could not send the records").says("no notes here");
    ci(&dev).exits(1).says("unrecorded_session");
    dev.sh("git foreman team sync --commit && git push -q origin pr");
    ci(&dev).exits(0);

    peer.sh("git fetch -q && git switch -q pr");
    peer.foreman("flag s1 -m No").exits(0).says("could not send the records").never_says("Sent");
    std::fs::remove_file(hook).unwrap();
    peer.sh("git switch -q main && git push -q");
    ci(&dev).exits(1).says("s1 is flagged");
}

#[test]
fn a_verdict_follows_work_that_was_pushed_past_the_hook() {
    let dev = founded_with(None);
    risky_branch(&dev);
    dev.sh("git commit -q --amend -m Work -m 'Co-Authored-By: Claude <noreply@anthropic.com>'");
    dev.sh("git push -q --no-verify origin pr");
    ci(&dev).exits(1);
    dev.foreman("approve s1").exits(0).says("Sent to origin");
    ci(&dev).exits(0).says("1 session");
}

#[test]
fn a_flag_outlives_its_removal_and_ci_needs_to_see_the_notes() {
    let (dev, peer) = pair(None);
    risky_branch(&dev);
    dev.sh("git foreman approve s1 && git push -q origin pr");
    peer.sh("git foreman flag s1 -m No");
    dev.run("git push -q origin pr:main").exits(1).says("s1 is flagged");
    dev.sh(&format!(
        "cd ../remote.git && git update-ref {SHARED} $(git commit-tree -p {SHARED} -m Drop {SHARED}~^{{tree}})"
    ));
    ci(&dev).exits(1).says("s1 is flagged");
    dev.sh(&format!("git -C ../remote.git update-ref -d {SHARED}"));
    peer.sh("git push -q");
    ci(&dev).exits(1).says("s1 is flagged");

    let runner = runner(&dev);
    runner.sh("git remote set-url origin ../nowhere.git");
    runner.foreman("gate --range origin/main..HEAD").exits(1).says("cannot fetch the team's records");
    dev.sh("git remote set-url origin ../nowhere.git");
    dev.foreman("list").exits(0).says("latest reviews may be missing");
}

#[test]
fn an_outsiders_session_comes_before_ci_with_its_push() {
    let dev = founded_with(None);
    let outsider = clone_for(&dev, "outsider");
    risky_branch(&outsider);
    outsider.sh("git foreman approve s1 && git push -q origin pr");
    ci(&dev).exits(1).says("s1 is high");
    dev.sh("git fetch -q && git foreman approve s1");
    ci(&dev).exits(0);
}

#[test]
fn a_push_to_a_fork_asks_for_packs() {
    let dev = founded_with(None);
    dev.sh("git clone -q --bare ../remote.git ../fork.git && git remote rename origin upstream");
    dev.sh("git remote add origin ../fork.git && git fetch -q origin && git switch -qc pr");
    dev.agent("s1").changes_line(3).runs("pytest").says("Done.");
    dev.run("git commit -qam Work && git push -q origin pr").exits(0).says("team sync --commit");
    assert!(!is_at_remote(&dev, "s1"));
}

#[cfg(feature = "inbox")]
#[test]
fn undoing_the_approval_of_a_branch_reaches_ci_too() {
    let dev = founded_with(None);
    dev.sh("git switch -qc pr");
    dev.write("src/keys.py", &format!("KEY = \"{}\"\n", fake_token(3)));
    dev.agent("s1").changes_line(3).says("Done.");
    dev.commit("Work");
    dev.sh("git push -q --no-verify origin pr");
    let ui = crate::support::ui::Ui::start(&dev);
    let branch = ui.seen_at(&ui.queue("")[0].1.replace("session=s1", "session=branch%3Apr"));
    let done = ui.post("approve", serde_json::json!({"cards": [branch], "deliberate": true})).exits(200);
    ci(&dev).exits(0);
    ui.post("undo", serde_json::json!({"undo": done.json()["undo"]})).says("Sent to origin");
    ci(&dev).exits(1).says("src/keys.py");
}

#[cfg(feature = "inbox")]
#[test]
fn undoing_an_approval_in_the_inbox_reaches_ci_too() {
    let dev = founded_with(None);
    risky_branch(&dev);
    dev.sh("git foreman approve s1 && git push -q origin pr && git foreman flag s1 -m No");
    let ui = crate::support::ui::Ui::start(&dev);
    let done = ui.post("approve", serde_json::json!({"cards": [ui.seen("s1")]})).says("Sent to origin");
    ci(&dev).exits(0);
    ui.post("undo", serde_json::json!({"undo": done.json()["undo"]})).says("Sent to origin");
    ci(&dev).exits(1).says("flagged");
}

/// The branch `pr` with a session that a peer has flagged, which its owner has yet to hear.
fn flagged_from_afar(before_the_flag: impl Fn(&Repo)) -> Repo {
    let (dev, peer) = pair(Some(SECOND_REVIEWER));
    risky_branch(&dev);
    dev.sh("git push -q origin pr");
    before_the_flag(&dev);
    peer.foreman("flag s1 -m 'Run the tests first'").exits(0);
    dev
}

#[test]
fn a_teammates_flag_reaches_the_next_session_with_no_command() {
    let context = flagged_from_afar(|_| ()).agent("s2").context;
    assert!(context.contains("Run the tests first"), "{context}");
}

#[test]
fn a_distant_remote_is_asked_again_after_a_fetch_and_never_for_a_password() {
    let dev = flagged_from_afar(|dev| {
        // This stands in for SSH, and runs the remote's side here.
        let ssh = dev.beside("bin/far");
        std::fs::write(&ssh, "#!/bin/sh\necho \"$SSH_ASKPASS_REQUIRE\" >> ../asked\nexec sh -c \"$2\"\n").unwrap();
        make_executable(&ssh);
        dev.sh("git config core.sshCommand far && git config ssh.variant simple");
        dev.sh("git remote set-url origin example.invalid:../remote.git");
    });
    dev.card("s1").review("pending");
    dev.sh("git fetch -q && rm ../asked");
    dev.card("s1").review("flagged");
    dev.foreman("list").exits(0);
    assert_eq!(dev.sh("cat ../asked"), "force\nforce");
}

#[test]
fn an_approval_brings_what_the_agent_said_after_its_own_push() {
    let dev = founded_with(None);
    dev.sh("git switch -qc pr");
    let agent = dev.agent("s1");
    agent.changes_line(3).runs("git commit -qam Work").runs("git push -q origin pr").says("All tests pass.");
    dev.foreman("approve s1").exits(0).says("Sent to origin");
    runner(&dev).card("s1").level("high").review("approved");
}

#[test]
fn the_approval_of_a_branch_goes_with_that_branch_alone() {
    let dev = founded_with(None);
    dev.sh("git switch -qc pr");
    let agent = dev.agent("s1");
    agent.does_risky_work();
    dev.commit("Work");
    dev.foreman("approve --branch pr").exits(0).says("until you push");
    dev.sh("git push -q origin pr");
    ci(&dev).exits(0);
    assert_eq!(runner(&dev).foreman("show --branch --json").json()["review"], "approved");

    agent.runs("git switch -qc private main").writes("src/plan.py", "PLAN = 1\n").says("Done.");
    dev.commit("Plan");
    dev.sh("git foreman approve --branch private -m 'Between us' && git switch -q pr && git push -q origin pr");
    assert!(!at_remote(&dev).contains("Between us"));
}
