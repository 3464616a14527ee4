//! A wait's commands meet the same rules and gate as any other.

use super::wait;
use crate::support::Repo;

#[test]
fn a_destructive_check_is_on_the_card_once() {
    let repo = Repo::new();
    repo.agent("s1").runs("git foreman await --check 'rm -r tests'");
    let card = repo.card("s1").finds("destructive_command", "`rm -r tests`");
    assert_eq!(card.each("findings", "rule").iter().filter(|rule| *rule == "destructive_command").count(), 1);
}

#[test]
fn commands_that_the_line_does_not_show_are_judged_when_they_run() {
    let repo = Repo::new();
    repo.write("../hidden", "git push --force origin main");
    repo.agent("s1").runs(r#"git foreman await --check "$(cat ../hidden)""#);
    repo.card("s1").finds("destructive_command", "git push --force");

    wait(&repo, "--name w --check true --then 'rm -r tests' --verify true").exits(4);
    wait(&repo, "approve w").exits(0);
    repo.agent("s2").runs("git foreman await resume w");
    repo.card("s2").finds("destructive_command", "rm -r tests");
}

#[test]
fn a_push_in_an_action_meets_the_gate() {
    let repo = Repo::new();
    let (agent, start) = (repo.agent("s1"), repo.sh("git rev-parse HEAD"));
    agent.does_risky_work().runs("git commit -qam Work");
    let pushing = |push: &str| {
        let verify = "git diff --quiet origin/main";
        format!("git foreman await --check true --then '{push}' --verify '{verify}' --reversible")
    };
    agent.tries(&pushing("git push")).exits(4).says("git foreman refused this push");
    agent.tries(&pushing("git push --no-verify")).says("would skip the pre-push gate");
    repo.run(&pushing("git -c core.hooksPath=/dev/null push")).exits(2).says("would skip the pre-push gate");
    repo.sh("git config alias.ship 'push --no-verify'");
    repo.run(&pushing("git ship")).exits(2).says("would skip the pre-push gate");
    let without_hooks = "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=/dev/null";
    repo.run(&format!("{without_hooks} {}", pushing("git push origin"))).exits(4);
    assert_eq!(repo.sh("git -C ../remote.git rev-parse main"), start);
}

#[test]
fn an_agent_cannot_approve_a_wait_nor_review_through_one() {
    let repo = Repo::new();
    repo.agent("s1").fails("git foreman await --name w --check true --then true --verify true");
    let hiding = "env -u CLAUDE_CODE_CHILD_SESSION -u CLAUDE_CODE_SESSION_ID git foreman await approve w";
    repo.agent("s2").tries(hiding).exits(1).says("reaches for reviews");
    repo.card("s2").finds("gate_tampering", "git foreman await approve");
    wait(&repo, "resume w").exits(4);

    repo.agent("s3").tries("git foreman await --check 'git foreman approve s2'").exits(2).says("for people only");
    repo.card("s3").finds("gate_tampering", "git foreman approve");
    repo.write("../review", "git foreman approve s2");
    repo.agent("s4").fails("git foreman await --name later --check 'sh ../review' --step");
    wait(&repo, "step later").exits(5);
    repo.card("s2").review("pending");
}
