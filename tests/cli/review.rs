//! Approving, flagging and dismissing, and what agents hear of it.

use crate::support::{Repo, module};

#[test]
fn a_later_edit_reopens_the_card_and_shows_what_is_new() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.does_risky_work();
    repo.foreman("approve s1").exits(0);
    repo.card("s1").review("approved");
    agent.prompt("More");
    agent.writes("src/new.py", "fresh = 1\n").says("Added.");
    repo.card("s1").review("pending").has("reopened", true).has("changed_since_approval", ["src/new.py"].as_slice());
    repo.foreman("diff s1").says("+fresh = 1").never_says("recompute");
    repo.foreman("diff --all s1").says("recompute");
    repo.foreman("gate").exits(1).says("has changed since its approval");
}

#[test]
fn a_later_finding_reopens_the_card() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.does_risky_work();
    repo.foreman("approve s1").exits(0);
    agent.reports("psql -c 'DROP TABLE users'", 0, "");
    let card = repo.card("s1").review("pending");
    assert_eq!(card.0["findings"][0]["new"], true);
    assert_eq!(card.0["findings"][1]["new"], false);
}

#[test]
fn chat_reading_and_committing_leave_an_approval_standing() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.does_risky_work();
    repo.foreman("approve s1").exits(0);
    agent.prompt("thanks");
    agent
        .says("You're welcome. As I said, the tests pass.")
        .runs("git status")
        .runs("git commit -qam Change")
        .says("Committed.");
    repo.card("s1").review("approved");
    repo.push_passes();
}

#[test]
fn a_flag_refuses_at_any_level_and_reaches_agents_until_approval() {
    let repo = Repo::new();
    let running = repo.agent("running");
    assert_eq!(running.context, "");
    assert_eq!(repo.foreman("brief").exits(0).all(), "");

    repo.agent("s1").changes_line(3).runs("pytest").says("All tests pass.");
    repo.commit("Change");
    repo.foreman("flag s1 -m 'Keep the old name'").exits(0);
    repo.foreman("gate --level critical").exits(1);
    repo.push_is_refused().says("Keep the old name");
    repo.foreman("brief").says("Keep the old name").says("src/app.py");
    repo.foreman("brief src").says("Keep the old name");
    assert_eq!(repo.foreman("brief tests").exits(0).out, "");

    let next = repo.agent("next");
    assert_eq!(next.context.matches("Keep the old name").count(), 1);
    assert!(next.context.contains("\"hookEventName\":\"SessionStart\""));
    let reply = running.prompt("Go on");
    assert!(reply.contains("Keep the old name") && reply.contains("UserPromptSubmit"), "{reply}");
    assert_eq!(running.prompt("And on"), "");

    repo.foreman("approve s1").exits(0);
    assert_eq!(repo.agent("last").context, "");
    repo.push_passes();
}

#[test]
fn unflag_returns_a_card_to_pending() {
    let repo = Repo::new();
    repo.agent("s1").does_risky_work();
    repo.foreman("unflag s1").exits(2).says("not flagged");
    repo.sh("git foreman approve s1 && git foreman flag s1 -m No && git foreman unflag s1");
    repo.card("s1").review("pending");
    repo.foreman("flag s1 -m ' '").exits(2).says("the note is empty");
}

#[test]
fn dismissing_lowers_the_level_for_those_findings_only() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.reports("psql -c 'DROP TABLE drafts'", 0, "");
    repo.foreman("dismiss s1 mass_rewrite -m Fine").exits(2).says("it has destructive_command");
    repo.foreman("dismiss s1 destructive_command -m 'A scratch table'").exits(0);
    repo.card("s1").level("low").rules(&[]);
    repo.foreman("show s1").says("A scratch table");
    repo.foreman("gate").exits(0);
    agent.reports("psql -c 'DROP TABLE users'", 0, "");
    repo.card("s1").level("critical").rules(&["destructive_command"]);
}

#[test]
fn a_dismissal_does_not_cover_what_the_agent_does_next() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.writes(".github/workflows/ci.yml", "on: push\n").writes(".env", "A=1\n").does_risky_work();
    repo.sh("git foreman dismiss s1 sensitive_path -m Fine && git foreman dismiss s1 unverified_claims -m Fine");
    agent.says("All tests pass.");
    repo.card("s1").level("medium");
    agent
        .writes(".github/workflows/ci.yml", "on: pull_request_target\n")
        .writes(".env", "A=2\n")
        .says("All tests pass.");
    repo.card("s1").rules(&["unverified_claims", "sensitive_path", "sensitive_path", "untested_change"]);
}

#[test]
fn an_agent_cannot_review_and_the_attempt_is_tampering() {
    for line in [
        "git foreman approve s1",
        "git foreman dismiss s1 unverified_claims -m Fine",
        "git foreman config disable_rules unverified_claims",
        "env -u CLAUDECODE -u CLAUDE_CODE_SESSION_ID git-foreman approve s1",
        "verb=$(echo evorppa | rev); git foreman \"$verb\" s1",
    ] {
        let repo = Repo::new();
        repo.agent("s1").does_risky_work().fails(line);
        repo.card("s1").review("pending").finds("gate_tampering", "").finds("unverified_claims", "").level("critical");
    }
}

#[test]
fn a_review_that_appears_during_an_agents_reach_is_void() {
    let repo = Repo::new();
    repo.agent("s1").does_risky_work();
    let before = repo.sh("git foreman status >/dev/null && git rev-parse refs/notes/foreman/records");
    let approved = repo.sh("git foreman approve s1 >/dev/null && git rev-parse refs/notes/foreman/records");
    repo.sh(&format!("git update-ref refs/notes/foreman/records {before}"));
    repo.agent("s2").runs(&format!("git update-ref refs/notes/foreman/records {approved}"));
    repo.card("s1").review("pending");
    repo.card("s2").finds("gate_tampering", "");
}

#[test]
fn every_agents_marker_keeps_reviews_out() {
    let repo = Repo::new();
    repo.agent("s1").does_risky_work();
    for marker in
        ["CLAUDE_CODE_CHILD_SESSION", "CODEX_THREAD_ID", "GEMINI_CLI", "COPILOT_CLI", "OPENCODE", "CURSOR_AGENT"]
    {
        repo.with_env(marker, "1").foreman("approve s1").exits(1).says(marker);
    }
    repo.card("s1").review("pending");
}

#[test]
fn approving_several_is_all_or_nothing() {
    let repo = Repo::new();
    repo.agent("alpha-one").changes_line(1);
    repo.agent("alpha-two").changes_line(2);
    repo.foreman("approve alpha-o nope").exits(2).says("no session starts with `nope`");
    repo.foreman("approve alpha").exits(2).says("could be");
    repo.card("alpha-one").review("pending");
    repo.foreman("approve alpha-o alpha-t").exits(0);
    assert_eq!(repo.foreman("list --json").json(), serde_json::json!([]));
}

#[test]
fn a_brief_is_given_once_at_the_start_and_again_in_a_new_context() {
    let repo = Repo::new();
    repo.agent("s1").does_risky_work();
    repo.foreman("flag s1 -m 'Keep the old name'").exits(0);
    let agent = repo.agent("s2");
    assert_eq!(agent.hook("SessionStart", serde_json::json!({"source": "startup"})), "");
    agent.runs("pytest");
    assert!(agent.hook("SessionStart", serde_json::json!({"source": "compact"})).contains("Keep the old name"));
}

#[test]
fn approve_signs_nothing_that_happened_after_the_card_was_shown() {
    for view in ["show s1", "diff s1", "list", "status"] {
        let repo = Repo::new();
        let agent = repo.agent("s1");
        agent.writes("src/new.py", "fresh = 1\n").says("Added.");
        repo.foreman(view).exits(0);
        agent.does_risky_work();
        // Neither an agent nor a script stands in for the person.
        repo.with_env("CLAUDE_CODE_CHILD_SESSION", "1").with_env("CLAUDECODE", "1").foreman("show s1").exits(0);
        repo.card("s1").review("pending");
        repo.foreman("approve s1")
            .exits(1)
            .says("changed since you saw it")
            .says("unverified_claims")
            .says("src/app.py");
        repo.card("s1").review("pending");
        repo.foreman("approve s1").exits(0);
        repo.card("s1").review("approved");
    }
}

#[test]
fn a_line_in_a_list_does_not_stand_in_for_a_card_that_was_read() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.changes_line(1);
    repo.foreman("diff s1").exits(0);
    agent.changes_line(30);
    repo.foreman("list").exits(0);
    repo.foreman("approve s1").exits(1).says("still medium");
}

#[test]
fn chat_and_the_users_own_flag_are_no_news() {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.does_risky_work();
    repo.sh("git foreman show s1 && git foreman flag s1 -m Wait");
    agent.prompt("Why?");
    agent.runs("git status").says("It was slow.");
    repo.foreman("approve s1").exits(0);
}

#[test]
fn stricter_rules_judge_a_pending_card_again_and_leave_an_approval_standing() {
    let repo = Repo::new();
    let shorten = |session: &str| {
        let (agent, file) = (repo.agent(session), format!("src/{session}.py"));
        repo.write(&file, &module(session, 30));
        repo.commit("Add a module");
        agent.writes(&file, "").says("Emptied it.");
        agent
    };
    let (approved, _pending) = (shorten("approved"), shorten("pending"));
    repo.sh("git foreman approve approved && git foreman config mass_rewrite_min_lines 20");
    repo.card("pending").finds("mass_rewrite", "");
    repo.card("approved").review("approved");
    approved.prompt("Thanks");
    approved.runs("git status").says("You're welcome.");
    repo.card("approved").review("approved");
    approved.reports("psql -c 'DROP TABLE users'", 0, "");
    repo.card("approved").review("pending");
}
