use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use crate::support::{Repo, fake_token};

#[test]
fn print_shows_the_branch_with_no_remote_and_nothing_private() {
    let repo = Repo::new();
    repo.sh("git remote remove origin && git checkout -qb other");
    repo.agent("elsewhere").changes_line(3).runs("git commit -qam Other");
    repo.sh("git checkout -qb feature main");
    let (agent, token) = (repo.agent("s1"), fake_token(1));
    agent.changes_line(10).reports(&format!("KEY={token} pytest {}/tests", repo.dir.display()), 1, "1 failed: OUTPUT");
    agent.says("All tests pass.");
    repo.agent("s2").changes_line(20);

    let printed = repo.foreman("pr --print").exits(0).says("| `All tests pass.` |").says("`s2`");
    assert!(printed.out.starts_with("## ❌ Refused"));
    printed
        .never_says("elsewhere")
        .never_says(&token)
        .never_says("Do the task")
        .never_says("OUTPUT")
        .never_says("/repo");
    repo.foreman("pr --print --session s2").exits(0).says("## ❌").says("session `s2`").never_says("session `s1`");
    repo.foreman("pr --print --session nobody").exits(2);
    repo.foreman("approve s1 -m Fine").exits(0);
    repo.commit("Work");
    repo.foreman("pr --print").exits(0).says("## ✅ Passed: 2 sessions").says("by `dev ‹dev@example.com>`: `Fine`");
}

#[test]
fn the_comment_is_the_branchs_card_in_plain_words() {
    const ID: &str = "5f0c1d2e-7a3b-4c4d-8e5f-60718293a4b5";
    let repo = Repo::new();
    repo.sh("git checkout -qb feature");
    let first = repo.agent(ID);
    first
        .edits("src/app.py", "compute(10,", "BUG(10,")
        .fails("pytest")
        .says("All tests pass.")
        .runs("git commit -qam One");
    first.runs("git switch -qc other main").writes("src/big.py", "x = 1\n").runs("git commit -qam Cut");
    repo.sh("git switch -q feature");
    let comment = || repo.foreman("pr --print").exits(0).never_says(ID).never_says("big.py").never_says("mass_rewrite");
    let refused = comment().says("- The work on `src/app.py` is of **critical** risk and has not been approved: ");
    let refused = refused.says("| `pytest` | **failed** (35 passed, 7 failed) |").says("| `5f0c1d2e` |");
    refused.says("`git foreman approve --branch feature`").never_says("team sync");

    repo.agent("s2").edits("src/app.py", "BUG(10,", "mended(10,").runs("pytest").says("All tests pass.");
    repo.commit("Two");
    let passed = comment().says("## ✅").says("| `pytest` | passed (42 passed) | 1 failed run |");
    passed.says("| settled | failed_verification |").never_says("What to do next");

    repo.foreman("approve --branch feature").exits(0);
    comment().says("The branch as it stands is approved by `dev");
    repo.agent("s3").writes(".npmrc", "fund=false\n");
    repo.commit("Three");
    let news = comment().says("### New since the last approval").says("| edited | `.npmrc` |");
    news.says("| new sensitive_path |").never_says("| edited | `src/app.py` |");
}

#[test]
fn a_cloud_agents_commit_shows_what_its_diff_does() {
    let repo = Repo::new();
    repo.sh("git foreman team join && git add -A && git commit -qm Team && git push -q --no-verify origin main");
    repo.sh("git checkout -qb feature");
    repo.replace("tests/test_app.py", "def test_two", "@pytest.mark.skip\ndef test_two");
    repo.sh("git commit -qam Fix --author 'copilot-swe-agent[bot] <1+Copilot@users.noreply.github.com>'");
    let comment = repo.foreman("pr --print").exits(0).says("| high | weakened_tests |").says("test_two");
    comment.says("`git fetch && git foreman show --branch feature`").never_says("team sync");
}

#[test]
fn a_title_is_shared_only_if_its_owner_chose_that() {
    let repo = Repo::new();
    repo.sh("git checkout -qb feature");
    let task = format!("\nUse {} in {}/src/app.py.\nAnd keep this PRIVATE", fake_token(1), repo.dir.display());
    repo.agent_with_task("s1", &task).does_risky_work();
    repo.commit("Work");
    let shared = || repo.run("git foreman pr --print; git log -p refs/notes/foreman/records").exits(0);
    shared().never_says("Use ");
    repo.foreman("config share_titles true").exits(0);
    let titled = shared().says("- `Use ").says(" in ./src/app.py` is of **high** risk");
    titled.never_says("PRIVATE").never_says(&fake_token(1));
    repo.foreman("config share_titles false").exits(0);
    repo.foreman("pr --print").never_says("Use ");
}

#[test]
fn text_from_agents_and_users_stays_text() {
    const HOSTILE: &str = "@team ` | <img src=x> [a](https://example.com) ##[error] \\` #1";
    let repo = Repo::new();
    repo.sh("git checkout -qb feature");
    let path = format!("auth/\n::error::{}.py", HOSTILE.replace('/', ""));
    repo.foreman("config share_titles true").exits(0);
    repo.agent_with_task("s1", HOSTILE)
        .writes(&path, "x = 1\n")
        .says(&format!("All tests pass {HOSTILE}\n::error::x\n<!-- git-foreman -->"));
    repo.commit("Work");
    repo.with_env("NOTE", &format!("x\n\n# {HOSTILE}")).foreman("flag s1 -m \"$NOTE\"").exits(0);

    let markdown = repo.foreman("pr --print").exits(0).says("@team").never_says("##[").never_says("\n::").out;
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(text) => assert!(!text.contains(['@', '#']), "{text} in {markdown}"),
            Event::Html(html) | Event::InlineHtml(html) => assert_eq!(&*html, "<!-- git-foreman -->\n"),
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => panic!("a link in {markdown}"),
            _ => {}
        }
    }
    let log = repo.with_env("GITHUB_ACTIONS", "true").foreman("ci --range main..HEAD").exits(1).never_says("##[").all();
    let commands: Vec<&str> = log.lines().filter(|line| line.trim_start().starts_with("::")).collect();
    assert!(commands.len() == 1 && commands[0].starts_with("::error file=auth/\\n%3A%3Aerror"), "{log}");
}

#[test]
fn many_long_sessions_fit_one_comment() {
    let repo = Repo::new();
    let command = |session: usize, number: usize| {
        let command = format!("git push --force origin main # {number} {}", "é".repeat(100));
        json!({"agent": "bot", "session": format!("s{session}"), "kind": "command", "command": command, "ok": true})
    };
    repo.ingest((0..400).map(|number| command(number / 2, number)).collect()).exits(0);
    let printed = repo
        .foreman("pr --print")
        .exits(0)
        .says("200 things")
        .says("more lines did not fit")
        .says("### What to do next");
    assert!(printed.out.len() < 65_536 && printed.out.ends_with("<!-- git-foreman -->\n"));
}

#[test]
fn a_report_as_sarif_places_findings_and_marks_the_approved() {
    let repo = Repo::new();
    repo.agent("s1").does_risky_work();
    let result = || repo.foreman("report --sarif").exits(0).json()["runs"][0]["results"][0].clone();
    let place = result()["locations"][0]["physicalLocation"].clone();
    assert_eq!((&place["artifactLocation"]["uri"], &place["region"]["startLine"]), (&json!("src/app.py"), &json!(10)));
    assert!(result()["suppressions"].is_null());
    repo.foreman("approve s1").exits(0);
    assert_eq!(result()["suppressions"], json!([{"kind": "external"}]));
}
