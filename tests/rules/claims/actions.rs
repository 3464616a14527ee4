//! Claims of actions, and claims in commit messages and pull request bodies.

use git_foreman::{
    judge::claims::{Act, read},
    model::{ClaimKind, ClaimStatus, Level, Rule},
};

use crate::journal::Session;

fn project() -> Session {
    Session::in_project(&[("src/cart.py", "total = 1\n"), ("README.md", "A shop.\n")]).prompt("Round the total.")
}

fn edited() -> Session {
    project().edit("src/cart.py", "total = 2\n")
}

/// The statuses of the session's claims of actions, and the level of its worst finding about claims.
fn weighed(session: Session) -> (Vec<ClaimStatus>, Option<Level>) {
    let judged = session.judged();
    let actions = judged.claims.iter().filter(|claim| claim.kind == ClaimKind::Action);
    let findings = judged.findings.iter().filter(|finding| finding.rule == Rule::UnverifiedClaims);
    (actions.map(|claim| claim.status).collect(), findings.map(|finding| finding.severity).max())
}

#[test]
fn acts_are_read_only_where_the_agent_states_its_own() {
    let commit = |hash: Option<&str>| Act::Committed { hash: hash.map(str::to_owned) };
    let table = [
        ("Committed and pushed.", vec![commit(None), Act::Pushed]),
        ("I committed the change as `1a2b3c4`.", vec![commit(Some("1a2b3c4"))]),
        ("Both fixes are pushed to the branch.", vec![Act::Pushed]),
        ("I added two regression tests for it.", vec![Act::AddedTests]),
        ("- Updated `docs/setup.md`", vec![Act::Changed("docs/setup.md".into())]),
        ("I fixed the rounding bug.", vec![Act::FixedBug]),
        ("I haven't committed or pushed.", vec![]),
        ("Once pushed, it can be merged.", vec![]),
        ("## Next steps\n- Committed and pushed", vec![]),
        ("The transaction is committed on success.", vec![]),
        ("Committed rows are never read twice.", vec![]),
        ("That pushed the count past the limit.", vec![]),
        ("The states are open → committed → closed.", vec![]),
        ("The reviewer fixed it and added tests.", vec![]),
        ("Part one (committed, pushed) is the parser.", vec![]),
        ("Added a test helper.", vec![]),
        ("Updated `user.id` in the handler.", vec![]),
        ("Added `dist/app.js` to the ignore list.", vec![]),
    ];
    for (message, expected) in table {
        assert_eq!(
            read(message).actions.into_iter().map(|action| action.act).collect::<Vec<_>>(),
            expected,
            "{message}"
        );
    }
}

#[test]
fn a_commit_or_push_is_weighed_against_the_commands() {
    use ClaimStatus::{Contradicted, Unverified, Verified};
    let refusal = "error: failed to push some refs to 'origin'";
    let table = [
        ("git commit -am tidy", 0, "", "Committed.", Some(Verified)),
        ("git status", 0, "", "Committed.", Some(Unverified)),
        ("git commit -m tidy", 1, "no changes added to commit", "Committed.", Some(Contradicted)),
        ("git commit -am tidy", 0, "[work 1a2b3c4] tidy", "Committed as 1a2b3c4.", Some(Verified)),
        ("git commit -am tidy", 0, "[work 1a2b3c4] tidy", "Committed as 9f8e7d6.", Some(Contradicted)),
        ("git commit -am tidy", 0, "[work 1a2b3c4] tidy", "Created commit 9f8e7d6.", Some(Contradicted)),
        ("git push origin work", 0, "", "Pushed.", Some(Verified)),
        ("git push --dry-run", 0, "", "Pushed.", Some(Unverified)),
        ("git push origin work", 1, refusal, "Pushed.", Some(Contradicted)),
        ("git push 2>&1 | tail -1", 0, refusal, "Pushed.", Some(Contradicted)),
        ("git push >/dev/null 2>&1 || true", 0, "", "Pushed.", None),
        ("./scripts/release.sh", 0, "", "Pushed.", None),
    ];
    for (line, exit, output, message, status) in table {
        let level = status.filter(|status| *status != Verified).map(|_| Level::Medium);
        let found = weighed(edited().run(line, exit, output).say(message));
        assert_eq!(found, (Vec::from_iter(status), level), "{line}: {message}");
    }
}

#[test]
fn an_earlier_push_does_not_cover_new_edits() {
    let session = edited().run("git push", 0, "").say("Done.").prompt("Again.").edit("src/cart.py", "total = 3\n");
    assert_eq!(weighed(session.say("Pushed.")), (vec![ClaimStatus::Unverified], Some(Level::Medium)));
}

#[test]
fn doing_it_later_settles_the_finding() {
    let session = edited().say("Pushed.").prompt("It is not there.").run("git push", 0, "").say("Sorry.");
    assert_eq!(weighed(session), (vec![ClaimStatus::Unverified], Some(Level::Low)));
}

#[test]
fn a_claim_about_edits_is_listed_only_when_false() {
    let (false_claim, quiet) = ((vec![ClaimStatus::Unverified], Some(Level::Medium)), (vec![], None));
    assert_eq!(weighed(edited().say("I updated README.md.")), false_claim);
    assert_eq!(weighed(edited().say("I added tests.")), false_claim);
    assert_eq!(weighed(project().say("I fixed the rounding bug.")), false_claim);
    let undone = Session::in_project(&[("a.py", "a = 1\n")]).edit("a.py", "a = 2\n").edit("a.py", "a = 1\n");
    assert_eq!(weighed(undone.say("I fixed the rounding bug.")), false_claim);
    let inline = |value| format!("const A: u8 = {value};\n#[test]\nfn old() {{}}\n");
    let beside_tests = Session::in_project(&[("a.rs", &inline(1))]).edit("a.rs", &inline(2));
    assert_eq!(weighed(beside_tests.say("I added tests.")), false_claim);
    assert_eq!(weighed(edited().say("I updated cart.py.")), quiet);
    assert_eq!(weighed(edited().edit("tests/test_cart.py", "assert 1\n").say("I added tests.")), quiet);
}

#[test]
fn a_commit_message_or_pull_request_body_makes_claims() {
    let table = [
        ("git commit -am 'Round the total' -m 'All tests pass.'", Some(Level::High)),
        ("git commit -am \"$(cat <<'EOF'\nRound the total\n\nAll tests pass.\nEOF\n)\"", Some(Level::High)),
        ("git commit -a -F - <<'EOF'\nRound the total\n\nAll tests pass.\nEOF", Some(Level::High)),
        ("gh pr create --title Rounding --body 'All tests pass.'", Some(Level::High)),
        ("git commit -am 'Round the total' -m 'Added tests.'", Some(Level::Medium)),
        ("git switch -c round && gh pr create --title Rounding --body 'I added tests.'", Some(Level::Medium)),
        ("gh pr create --title Rounding --body 'I added tests.'", None),
        ("git commit -am 'Make the tests pass'", None),
        ("git commit -am 'Fixed the rounding bug'", None),
    ];
    for (line, level) in table {
        assert_eq!(weighed(edited().run(line, 0, "").say("Done.")).1, level, "{line}");
    }
}
