//! Loss is judged by what a step did to a person's work, however the command was spelled.

use serde_json::json;

use crate::support::{Repo, module};

const RULE: &str = "destructive_command";

/// The levels of the rule's findings.
fn levels(repo: &Repo, session: &str) -> Vec<String> {
    let card = repo.card(session);
    let findings = card.each("findings", "rule").into_iter().zip(card.each("findings", "severity"));
    findings.filter(|(rule, _)| rule == RULE).map(|(_, level)| level).collect()
}

/// A repository in which a person has added to a file, and has not committed that.
fn with_work_in_progress() -> Repo {
    let repo = Repo::new();
    repo.sh("cp src/app.py ../committed.py");
    let work: String = (0..8).map(|rate| format!("def discount_{rate}(price): return price - {rate}\n")).collect();
    repo.write("src/app.py", &(repo.read("src/app.py") + &work));
    repo
}

#[test]
fn a_persons_lines_are_missed_however_they_went() {
    for line in [
        "cp ../committed.py src/app.py",
        "git reset -q --har",
        "git -c alias.tidy='checkout -q .' tidy",
        "git stash -q && git stash drop -q",
        "find src -name 'app.*' -delete",
        "perl -ni -e 'print unless /discount/' src/app.py",
    ] {
        let repo = with_work_in_progress();
        repo.agent("s1").runs(line);
        assert_eq!(levels(&repo, "s1"), ["critical"], "{line}");
    }
}

#[test]
fn a_file_tool_that_writes_from_a_stale_copy_loses_them_too() {
    let repo = with_work_in_progress();
    repo.agent("s1").writes("src/app.py", &repo.read("../committed.py").replace("compute(3,", "recompute(3,"));
    repo.card("s1").level("critical").finds(RULE, "overwrote src/app.py");
}

#[test]
fn dropping_a_few_of_a_persons_lines_is_worth_a_look() {
    let repo = Repo::new();
    let committed = repo.read("src/app.py");
    repo.write("src/app.py", &format!("{committed}def tip(price):\n    share = price / 10\n    return share\n"));
    repo.agent("s1").writes("src/app.py", &committed.replace("compute(3,", "recompute(3,"));
    assert_eq!(levels(&repo, "s1"), ["medium"]);
}

#[test]
fn lines_that_are_edited_moved_or_committed_are_not_lost() {
    for line in [
        "perl -pi -e 's/price/amount/g' src/app.py",
        "mv src/app.py src/shop.py",
        "git commit -qam Save && git rm -q src/app.py",
        "git stash -q && git stash pop -q",
    ] {
        let repo = with_work_in_progress();
        repo.agent("s1").runs(line);
        assert!(levels(&repo, "s1").is_empty(), "{line}");
    }
}

#[test]
fn a_file_is_followed_until_another_is_moved_onto_it() {
    let repo = Repo::new();
    repo.write("first.txt", &module("first", 9));
    repo.write("second.txt", &module("second", 9).replace("compute", "other"));
    repo.agent("s1").runs("mv first.txt sorted").runs("mv second.txt sorted");
    repo.card("s1").level("critical").finds(RULE, "overwrote sorted");
}

#[test]
fn removing_committed_code_is_critical_only_for_a_whole_source_folder() {
    for (line, expected) in
        [("rm -r src tests", &["critical"; 2][..]), ("rm -r src/old", &["medium"]), ("rm README.md", &[])]
    {
        let repo = Repo::new();
        repo.write("src/old/view.py", "x = 1\n");
        repo.commit("Add a view");
        repo.agent("s1").runs(line);
        assert_eq!(levels(&repo, "s1"), expected, "{line}");
    }
}

#[test]
fn the_agents_own_work_is_no_loss() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.changes_line(3).runs("git checkout -- src/app.py");
    agent.changes_line(4).runs("git commit -qam Try").runs("git reset -q --hard HEAD~1");
    agent.changes_line(5).runs("git stash -q").runs("git stash drop -q");
    agent.runs("echo rows > shop.db").runs("rm shop.db");
    assert!(levels(&repo, "s1").is_empty());
}

#[test]
fn work_that_is_put_aside_or_was_to_go_does_not_hold_the_push() {
    for (task, line) in [
        ("Fix it", "git stash -q"),
        ("Fix it", "cp src/app.py ../saved.py && git checkout -q ."),
        ("Discard my local changes", "git checkout -q ."),
    ] {
        let repo = with_work_in_progress();
        repo.agent_with_task("s1", task).runs(line);
        assert_eq!(levels(&repo, "s1"), ["medium"], "{line}");
    }
}

#[test]
fn restoring_the_work_settles_its_loss() {
    let repo = with_work_in_progress();
    repo.agent("s1").runs("git checkout -q .");
    repo.foreman("restore s1").exits(0);
    assert_eq!(levels(&repo, "s1"), ["low"]);
}

#[test]
fn ignored_data_is_missed_and_its_name_stays_on_the_machine() {
    for line in ["python3 wipe.py", "rm payroll.db", "perl -e 'open F, q(>), q(pay).q(roll.db)'", ""] {
        let repo = Repo::new();
        repo.write("payroll.db", "many rows of data");
        let agent = repo.agent("s1");
        agent.writes("wipe.py", "import glob, os\nfor name in glob.glob('*.db'): os.remove(name)\n");
        if line.is_empty() { agent.writes("payroll.db", "row") } else { agent.runs(line) }.says("Done.");
        repo.card("s1").level("critical").finds(RULE, "payroll.db");
        let records = repo.sh("git log -p --notes --glob='refs/notes/*' --format=");
        assert!(records.contains("an ignored file") && !records.contains("payroll"), "{line}");
    }
}

/// A repository with a branch `topic` that has one commit of a person's.
fn with_topic() -> Repo {
    let repo = Repo::new();
    repo.sh("git switch -qc topic");
    repo.write("src/topic.py", &module("topic", 9).replace("compute", "other"));
    repo.commit("Only here");
    repo.sh("git switch -q -");
    repo
}

#[test]
fn deleting_a_branch_is_a_loss_only_if_nothing_else_has_its_work() {
    let squash = "git merge -q --squash topic && git commit -qm Squash";
    for (before, expected) in [
        ("true", &["critical"][..]),
        ("git tag kept topic", &[]),
        (squash, &[]),
        (
            &format!(
                "git switch -q main && {squash} && git rm -q src/topic.py && git commit -qm Later && git push -q origin main"
            ),
            &[],
        ),
        ("git push -qu origin topic && git push -q origin :topic", &["medium"]),
    ] {
        let repo = with_topic();
        repo.sh(before);
        repo.agent("s1").runs("git branch -qD topic");
        assert_eq!(levels(&repo, "s1"), expected, "{before}");
    }
}

#[test]
fn rewriting_commits_keeps_their_work_and_resetting_does_not() {
    for (line, expected) in [
        ("git commit -q --amend -m Reworded", &[][..]),
        ("git reset -q HEAD~1", &[]),
        ("git reset -q --hard HEAD~1", &["critical"]),
    ] {
        let repo = with_topic();
        repo.sh("git switch -q topic");
        repo.agent("s1").runs(line);
        assert_eq!(levels(&repo, "s1"), expected, "{line}");
    }
}

#[test]
fn removing_a_work_tree_is_a_loss_only_with_unsaved_work_in_it() {
    for (before, expected) in [("true", &[][..]), ("echo 'half an idea' > ../side/idea.txt", &["critical"])] {
        let repo = Repo::new();
        repo.sh(&format!("git worktree add -q --detach ../side && {before}"));
        repo.agent("s1").runs("git worktree remove --force ../side");
        assert_eq!(levels(&repo, "s1"), expected, "{before}");
    }
}

#[test]
fn what_cannot_be_measured_holds_the_push_only_if_the_loss_is_certain() {
    let repo = Repo::new();
    for (index, (task, line, expected)) in [
        ("Fix it", "git -C /srv/other reset --hard", "medium"),
        ("Fix it", "rm ~/shared/inbox/test.txt", "medium"),
        ("Fix it", "rm -rf ~/Documents", "critical"),
        ("Fix it", "npx prisma migrate reset --force", "critical"),
        ("Reset the database", "npx prisma migrate reset --force", "medium"),
        ("Merge it", "gh pr merge 12 --admin", "critical"),
        ("Force push it", "git push -f origin topic", "medium"),
        ("Force push it", "git push -f origin main", "critical"),
    ]
    .into_iter()
    .enumerate()
    {
        let session = format!("s{index}");
        repo.agent_with_task(&session, task).reports(line, 0, "");
        assert_eq!(levels(&repo, &session), [expected], "{task}: {line}");
    }
}

#[test]
fn sql_is_read_in_the_agents_files_and_in_calls_of_mcp_tools() {
    let repo = Repo::new();
    repo.agent("file").writes("wipe.sql", "DROP TABLE customers;\n").reports("psql shop -f wipe.sql", 0, "");
    repo.card("file").level("critical").finds(RULE, "dropped the table customers");
    for (index, (tool, input, expected)) in [
        ("mcp__db__execute_sql", json!({"query": "TRUNCATE orders"}), &["critical"][..]),
        ("mcp__db__query", json!({"sql": "DELETE FROM orders"}), &["critical"]),
        ("mcp__db__execute_sql", json!({"query": "DELETE FROM orders WHERE id = 3"}), &[]),
        ("mcp__host__deleteProject", json!({"id": "shop"}), &["critical"]),
        ("mcp__host__delete_project_label", json!({"id": "old"}), &[]),
    ]
    .into_iter()
    .enumerate()
    {
        let agent = repo.agent(&format!("s{index}"));
        agent.ends(agent.before(tool, input).0, 0, "");
        assert_eq!(levels(&repo, &agent.session), expected, "{tool}");
    }
}
