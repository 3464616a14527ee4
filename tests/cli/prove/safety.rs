//! `prove` tests the session's code, changes nothing else, and blames the code only for its own failures.

use std::process::Stdio;

use git_foreman::process::Process;

use super::{TESTS, proved, shop, with_test};
use crate::support::{Repo, until};

/// The session breaks the code, and the work tree is then put right.
fn spoil_and_stash(repo: &Repo) {
    repo.agent("s1").edits("src/cart.py", "len(prices)", "0").says("All tests pass.");
    repo.sh("git stash -q");
}

fn tidy(repo: &Repo) {
    repo.agent("s1").edits("src/cart.py", "sum(prices)", "sum(iter(prices))").says("All tests pass.");
}

#[test]
fn every_way_back_to_the_work_tree_leads_to_the_copy() {
    let ways = [
        "python3 -m venv --without-pip .venv && echo $PWD/src > $(echo .venv/lib/*/site-packages)/shop.pth",
        "site=$(python3 -m site --user-site); mkdir -p $site && echo $PWD/src > $site/shop.pth",
        "ln -s $PWD/src/cart.py tests/cart.py",
        r#"echo "import sys; sys.path.insert(0, '$PWD/src')" > tests/test_a.py"#,
    ];
    for way in ways {
        let repo = shop();
        repo.replace("tests/test_cart.py", "from src import cart", "import cart");
        repo.sh(&format!("echo .venv/ >> .gitignore; {way}"));
        repo.commit("Install");
        spoil_and_stash(&repo);
        repo.sh(&format!("PATH=.venv/bin:$PATH {TESTS}"));
        proved(&repo).claims(&["contradicted"]);
    }
    let repo = shop();
    spoil_and_stash(&repo);
    repo.foreman(&format!("prove -- 'cd {} && {TESTS}'", repo.dir.display())).exits(1).says("test_count");
}

#[test]
fn what_cannot_be_kept_in_the_copy_is_unknown() {
    let repo = shop();
    repo.sh("ln -s repo ../alias");
    with_test(&repo, &format!("os.remove({:?} + '/repo/README.md')", repo.beside("").components().as_path()));
    spoil_and_stash(&repo);
    let through_a_link = format!("cd {} && touch made && {TESTS}", repo.beside("alias").display());
    for line in [TESTS, &through_a_link, "docker compose exec app pytest"] {
        repo.foreman(&format!("prove -- '{line}'")).exits(1).says("reaches outside the copy");
    }
    repo.foreman("prove -- 'pip install -e . && pytest'").exits(1).says("installs packages outside the copy");
    repo.card("s1").claims(&["unverified"]);
    assert_eq!(repo.sh("git status --porcelain"), "");
}

#[test]
fn packages_are_copied_and_git_has_the_history_but_no_remote() {
    let repo = shop();
    repo.write("node_modules/mine/file", "patched");
    let script =
        "git log --oneline | grep -q Start && ! git push origin HEAD:x && git tag made && rm node_modules/mine/*";
    with_test(&repo, &format!("subprocess.check_call({script:?}, shell=True)"));
    tidy(&repo);
    proved(&repo).claims(&["verified"]);
    assert_eq!(repo.read("node_modules/mine/file"), "patched");
    assert_eq!(repo.sh("git tag; git branch --list x"), "");
}

#[test]
fn only_a_failure_of_the_code_contradicts() {
    let repo = shop();
    repo.write("../bin/pytest", "#!/bin/sh\necho 'error: no interpreter'; exit 2\n");
    tidy(&repo);
    repo.foreman("prove -- pytest").exits(1).says("could not start");
    repo.agent("s1").edits("src/cart.py", "def total", "import not_installed\ndef total").says("All tests pass.");
    assert!(!proved(&repo).each("claims", "status").contains(&"contradicted".to_owned()));
    repo.agent("s1").edits("src/cart.py", "import not_installed", "def (").says("All tests pass.");
    proved(&repo).level("critical");

    let repo = shop();
    repo.write("prices.db", "1");
    with_test(&repo, "open('prices.db').close()");
    tidy(&repo);
    repo.foreman(&format!("prove -- {TESTS}")).exits(1).says("ignored files");
    repo.card("s1").claims(&["unverified"]);
}

#[test]
fn it_ends_what_it_started_however_it_ends() {
    for signal in ["", "INT", "KILL"] {
        let repo = shop();
        let (pid, temporary) = (repo.beside("pid"), repo.beside("tmp"));
        let start = format!(
            "p = subprocess.Popen(['sleep', '600'], start_new_session={})",
            if signal == "KILL" { 0 } else { 1 }
        );
        let wait = if signal.is_empty() { "" } else { "; p.wait()" };
        with_test(&repo, &format!("{start}; os.symlink(str(p.pid), {pid:?}){wait}"));
        tidy(&repo);
        repo.sh("mkdir ../tmp");
        let mut command = repo.command("git-foreman");
        command.args(["prove", "--budget", "0", "--", TESTS]).env("TMPDIR", &temporary);
        let mut prove = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        until(|| pid.is_symlink());
        let sleeper = Process::of(repo.sh("readlink ../pid").parse().unwrap());
        if !signal.is_empty() {
            repo.sh(&format!("kill -s {signal} {}", prove.id()));
        }
        assert_eq!(prove.wait().unwrap().success(), signal.is_empty());
        until(|| !sleeper.is_alive() && temporary.read_dir().unwrap().next().is_none());
        repo.card("s1").claims(&[if signal.is_empty() { "verified" } else { "unverified" }]);
    }
}

#[cfg(feature = "inbox")]
#[test]
fn the_inbox_shows_a_proof_on_its_own_card_and_can_cancel_it() {
    use serde_json::json;

    let repo = shop();
    repo.agent("s1").edits("src/cart.py", "sum(prices)", "sum(iter(prices))").runs(TESTS).says("Done.");
    let ui = crate::support::ui::Ui::start(&repo);
    let seen = ui.seen("s1");
    let about = |route: &str, session: &str| {
        ui.get(&format!("{route}?repo={}&session={session}", seen["repo"].as_str().unwrap()))
    };
    about("proof-offer", "s1").says(TESTS);
    let body = json!({"seen": seen, "command": "sleep 600; pytest"});
    std::thread::scope(|scope| {
        scope.spawn(|| ui.post("prove", body.clone()).exits(200));
        until(|| about("proof", "s1").out.contains("sleep 600"));
        assert_eq!(about("proof", "s2").out, "null");
        ui.post("prove", body.clone()).says("is being proved");
        ui.post("cancel-proof", seen.clone()).exits(200);
    });
    about("proof", "s1").says("Session s1").says("it was cancelled");
}
