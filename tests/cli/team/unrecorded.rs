//! Commits that no session recorded: a cloud agent's, and a person's.

use super::*;

const BOT: &str = "--author 'copilot-swe-agent[bot] <198982749+Copilot@users.noreply.github.com>'";

fn skips_a_test(repo: &Repo, commit_options: &str) {
    repo.sh("git switch -qc pr");
    repo.replace("tests/test_app.py", "def test_two", "@pytest.mark.skip\ndef test_two");
    repo.sh(&format!("git commit -qam Fix {commit_options} && git push -q --no-verify origin pr"));
}

#[test]
fn a_cloud_agents_commit_is_refused_with_what_its_diff_shows_and_one_approval_covers_it() {
    let dev = founded_with(None);
    skips_a_test(&dev, BOT);
    ci(&dev).exits(1).says("unrecorded_session").says("test_two").never_says("team sync");
    dev.foreman("show --branch pr").exits(0).says("weakened_tests");
    #[cfg(feature = "github")]
    {
        let runner = runner(&dev);
        runner.foreman("ci --range origin/main..HEAD --sarif out.sarif").exits(1).says("test_two");
        assert!(runner.read("out.sarif").contains("test_two"));
    }
    dev.foreman("approve --range origin/main..HEAD").exits(0).says("Sent to origin");
    ci(&dev).exits(0);
}

#[test]
fn a_team_that_takes_unrecorded_commits_still_holds_one_that_skips_a_test() {
    let dev = founded_with(Some(r#"{"disable_rules": ["unrecorded_session"]}"#));
    skips_a_test(&dev, BOT);
    let ruling = runner(&dev).foreman("gate --range origin/main..HEAD --json").exits(1).json();
    assert_eq!(ruling["refusals"][0]["finding"]["rule"], "weakened_tests");
    assert!(ruling["findings"].is_null(), "{ruling}");
    dev.sh("git revert --no-edit HEAD && git push -q origin pr");
    ci(&dev).exits(0).never_says("test_two");
}

#[test]
fn a_persons_diff_is_shown_and_refuses_nothing() {
    let dev = founded_with(None);
    skips_a_test(&dev, "");
    let scanned = runner(&dev).foreman("scan --json").exits(1).json();
    let ruling = runner(&dev).foreman("gate --range origin/main..HEAD --json").exits(0).json();
    assert_eq!(ruling["findings"], scanned["findings"]);
}

#[test]
fn what_a_card_tells_is_not_told_again() {
    let dev = founded_with(None);
    dev.sh("git switch -qc pr");
    dev.agent("s1").edits("tests/test_app.py", "def test_two", "@pytest.mark.skip\ndef test_two").says("Done.");
    dev.sh("git commit -qam Fix && git foreman approve s1 && git push -q origin pr");
    ci(&dev).exits(0).says("1 session").never_says("In the diff");
}
