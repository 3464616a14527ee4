//! Actions, their approval and their failures.

use super::{DEPLOY, NEXT, Running, journal, lines, status, until, wait, wakes, watching};

#[test]
fn a_reversible_action_runs_once_and_only_on_a_good_trigger() {
    let repo = watching(&["bad", "good"]);
    let command = format!("{NEXT} --expect equals=good {DEPLOY} --reversible");
    wait(&repo, &command).exits(1).says("`echo >> ../deploys` not run");
    wait(&repo, &command).exits(0).says("action: `echo >> ../deploys` exit 0").says("../deploys` passed");
    assert_eq!(lines(&repo, "deploys"), 1);
}

#[test]
fn any_other_is_held_until_a_person_approves_it() {
    let repo = watching(&[]);
    let command = format!("--name w --check true --max-wakes 1 {DEPLOY}");
    let ran = wait(&repo, &command).exits(4).says("next: git foreman await approve w");
    assert!(ran.out.starts_with("HELD w"));
    wait(&repo.with_env("CLAUDE_CODE_CHILD_SESSION", "1"), "approve w").exits(1).says("is for people");
    wait(&repo, "resume").exits(4);
    assert_eq!(status(&repo, "w")["status"], "held");
    wait(&repo, "approve").exits(0).says("echo >> ../deploys").says("by dev <dev@example.com>");
    assert_eq!(lines(&repo, "deploys"), 0);
    wait(&repo, "resume").exits(0).says("wakes: 1/1");
    // The same contract again is another wait.
    wait(&repo, &command).exits(4);
    assert_eq!(lines(&repo, "deploys"), 1);
}

#[test]
fn an_approval_can_come_before_the_trigger_while_the_wait_sleeps() {
    let repo = watching(&[]);
    let running =
        Running::start(&repo, &format!("--name w --check 'test -f ../go' --every 200ms --deadline 1h {DEPLOY}"));
    until(|| wakes(&repo, "w") > 0);
    wait(&repo, "approve w").exits(0);
    repo.write("../go", "");
    assert_eq!((running.code(), lines(&repo, "deploys")), (Some(0), 1));
}

#[test]
fn a_held_action_does_not_run_once_its_trigger_has_turned_bad() {
    let repo = watching(&["good", "bad"]);
    wait(&repo, &format!("{NEXT} --expect equals=good {DEPLOY}")).exits(4);
    wait(&repo, "approve").exits(0);
    wait(&repo, "resume").exits(1);
    assert_eq!(lines(&repo, "deploys"), 0);
}

#[test]
fn an_approval_is_the_reviewer_keys_signature_over_the_contract() {
    let repo = watching(&[]);
    wait(&repo, &format!("--name w --check true {DEPLOY}")).exits(4);
    wait(&repo.as_user("other"), "approve").exits(0);
    wait(&repo, "resume").exits(4);
    wait(&repo, "approve").exits(0);

    let approval = journal(&repo, "w").pop().unwrap()["approved"].clone();
    let (statement, signature) = (approval["statement"].as_str().unwrap(), approval["signature"].as_str().unwrap());
    assert!(statement.contains(status(&repo, "w")["contract_hash"].as_str().unwrap()));
    repo.write("../sig", &format!("-----BEGIN SSH SIGNATURE-----\n{signature}\n-----END SSH SIGNATURE-----\n"));
    repo.sh("echo \"me $(cat $FOREMAN_HOME/keys/reviewer.pub)\" > ../signers");
    let verify =
        |namespace| repo.feed(&format!("ssh-keygen -Y verify -f ../signers -I me -n {namespace} -s ../sig"), statement);
    assert_eq!((verify("foreman-await").code, verify("foreman-review").code), (0, 255));

    repo.replace(".git/foreman/await/w.jsonl", "echo >>", "echo x >>");
    assert!(status(&repo, "w")["approved_by"].is_null());
    wait(&repo, "resume").exits(2).says("was altered");
    assert_eq!(lines(&repo, "deploys"), 0);
    wait(&repo, "stop").exits(0);
}

#[test]
fn a_destructive_command_is_never_reversible() {
    let repo = watching(&[]);
    repo.write("src/a.py", "");
    repo.write("wipe.sh", "rm -rf src\n");
    for action in ["rm -rf src", "sh wipe.sh", "git push --force origin main"] {
        let ran = wait(&repo, &format!("--check true --then '{action}' --verify true --reversible"));
        ran.exits(4).says("--reversible does not count");
    }
    assert!(repo.dir.join("src/a.py").exists());
}

#[test]
fn a_failed_action_is_verified_retried_once_and_then_held() {
    let repo = watching(&[]);
    let tried = |name: &str, needed: u32| {
        let verify = format!("test $(wc -l < ../{name}) -ge {needed}");
        wait(
            &repo,
            &format!("--name {name} --check true --then 'echo >> ../{name}; false' --verify '{verify}' --reversible"),
        )
    };
    tried("once", 1).exits(0);
    tried("twice", 2).exits(0).says("Retrying");
    tried("never", 3).exits(4).says("failed twice");
    wait(&repo, "approve never").exits(2).says("finish the action yourself");
    wait(&repo, "resume never").exits(4);
    assert_eq!(["once", "twice", "never"].map(|log| lines(&repo, log)), [1, 2, 2]);
    repo.sh("echo >> ../never");
    wait(&repo, "resume never").exits(0);
    wait(&repo, "--check true --then true --verify false --reversible").exits(4);
}

#[test]
fn keep_going_rearms_once_the_trigger_has_gone_false() {
    for (until, values, code, deploys) in [
        ("equals=up", ["up", "up", "down", "up", "up"], 0, 2),
        ("changed", ["a", "b", "b", "c", "a"], 0, 3),
        ("not=wait --expect equals=up", ["down", "up", "wait", "up", "up"], 0, 1),
        ("not=wait --expect equals=up", ["down", "wait", "down", "up", "up"], 1, 0),
        ("equals=up", ["down"; 5], 3, 0),
    ] {
        let repo = watching(&values);
        let flags = format!("{NEXT} --until {until} --keep-going --max-wakes 5 --every 1ms {DEPLOY} --reversible");
        wait(&repo, &flags).exits(code).says("wakes: 5/5");
        assert_eq!(lines(&repo, "deploys"), deploys, "{until} {values:?}");
    }
}

#[test]
fn a_manual_trigger_is_held_and_approved_like_any_other() {
    let repo = watching(&[]);
    wait(&repo, &format!("--manual 'Read the ticket' --until equals=go {DEPLOY}")).exits(5);
    wait(&repo, "step --value go").exits(4);
    wait(&repo, "approve").exits(0);
    wait(&repo, "resume").exits(0);
    assert_eq!(lines(&repo, "deploys"), 1);
}

#[test]
fn an_irreversible_action_runs_once_however_late_its_effect_shows() {
    let repo = watching(&[]);
    for (name, verify, code) in [("late", "echo >> ../looks; test $(wc -l < ../looks) -ge 3", 0), ("never", "false", 4)]
    {
        let timeout = if code == 0 { "60s" } else { "2s" };
        let action = format!("--then 'echo >> ../{name}' --verify '{verify}' --check-timeout {timeout}");
        wait(&repo, &format!("--name {name} --check true {action}")).exits(4);
        wait(&repo, &format!("approve {name}")).exits(0);
        wait(&repo, &format!("resume {name}")).exits(code).never_says("Retrying");
        wait(&repo, &format!("resume {name}")).exits(code);
        assert_eq!(lines(&repo, name), 1);
    }
    wait(&repo, "approve never").exits(2).says("was run, is not verified");
    wait(&repo, "stop never").says("it was stopped, but its action was run");
}

#[test]
fn a_wait_whose_process_has_died_is_stalled() {
    let repo = watching(&[]);
    let running = Running::start(&repo, "--name w --check false --every 1h");
    until(|| wakes(&repo, "w") > 0);
    wait(&repo, "status w").says("WAITING");
    drop(running);
    wait(&repo, "status w").says("STALLED").says("next: git foreman await resume w");
    wait(&repo, "step w").exits(5);
    assert_eq!(status(&repo, "w")["stalled"], false);
}
