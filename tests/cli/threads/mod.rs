//! Comment threads, and agents that ask for a review.

#[cfg(feature = "inbox")]
mod inbox;
mod requests;

use serde_json::{Value, json};

use crate::support::{Agent, Repo, fake_token};

/// A session that changed lines 10 and 20, flagged with a note and a comment on each.
fn flagged() -> (Repo, Agent) {
    let repo = Repo::new();
    let agent = repo.agent("s1");
    agent.changes_line(10).changes_line(20).says("Done.");
    repo.foreman("flag s1 -m 'Two things.\nsrc/app.py:10: Why?\nsrc/app.py:20: Rename it'").exits(0);
    (repo, agent)
}

fn comments(repo: &Repo) -> Vec<Value> {
    repo.card("s1").0["comments"].as_array().unwrap().clone()
}

fn id(repo: &Repo, index: usize) -> String {
    repo.card("s1").each("comments", "id").remove(index)
}

#[test]
fn a_comment_stays_on_its_line_or_is_outdated() {
    let (repo, agent) = flagged();
    agent.edits("src/app.py", "app_value_1 =", "import a\nimport b\napp_value_1 =");
    agent.edits("src/app.py", "recompute(20", "rework(20");
    let now = comments(&repo);
    assert_eq!((&now[0]["text"], &now[0]["line"]), (&json!("Two things."), &Value::Null));
    assert_eq!((&now[1]["line"], &now[1]["outdated"], &now[1]["change"]), (&json!(12), &json!(false), &json!([])));
    assert_eq!((&now[2]["line"], &now[2]["outdated"]), (&json!(22), &json!(true)));
    repo.foreman("show s1").says("-app_value_20 = recompute(20").says("+app_value_20 = rework(20");
    repo.foreman("brief").says("src/app.py:12: Why?").says("src/app.py:22 (outdated): Rename it");

    // The brief counts the lines of the file as it is, whoever changed it.
    repo.write("src/app.py", &format!("# By hand\n{}", repo.read("src/app.py")).replace('\n', "\r\n"));
    repo.foreman("brief").says("src/app.py:13: Why?");
    agent.runs("git mv src/app.py src/main.py").says("Moved.");
    repo.foreman("brief").says("src/main.py:13: Why?");
    assert_eq!(comments(&repo)[1]["path"], "src/main.py");
    repo.foreman("flag s1 -m 'src/main.py:900: Here'").exits(2).says("has no line 900");
}

#[test]
fn an_agent_replies_and_only_a_person_resolves() {
    let (repo, agent) = flagged();
    let (why, token) = (id(&repo, 1), fake_token(1));
    agent.runs(&format!("git foreman reply {why} -m 'I approve of it; see {}/a'", repo.dir.display()));
    agent.repo.foreman(&format!("reply {} -m 'With {token}'", &why[..6])).exits(0);
    agent.says("Answered.");
    repo.foreman("show s1").says("agent claude-code: I approve of it; see ./a").never_says(&token);
    assert!(!repo.card("s1").review("flagged").each("findings", "rule").contains(&"gate_tampering".to_owned()));
    agent.tries("git foreman reply ffffffff0 -m Hello").exits(2).says("no standing flag has a comment");

    // Hiding its markers does not make an agent a person.
    agent.runs(&format!("env -u CLAUDECODE -u CLAUDE_CODE_SESSION_ID git foreman reply {why} -m Fine"));
    assert_eq!(comments(&repo)[1]["replies"][2]["session"], "s1");
    agent.fails(&format!("git foreman reply {why} --resolve"));
    agent.fails(&format!("env -u CLAUDECODE -u CLAUDE_CODE_SESSION_ID git foreman reply {why} --resolve"));
    repo.card("s1").finds("gate_tampering", "reply --resolve");
    assert_eq!(comments(&repo)[1]["resolved_by"], Value::Null);

    assert!(agent.prompt("Go on").contains("Why?"));
    repo.foreman(&format!("reply {why} --resolve")).exits(0);
    repo.foreman("brief").never_says("Why?").says("Rename it");
    repo.card("s1").review("flagged");
    assert_eq!(agent.prompt("Go on"), "");
    repo.foreman(&format!("reply {why} -m 'One more thing'")).exits(0);
    assert!(agent.prompt("Go on").contains("One more thing"));
    assert_eq!(agent.prompt("Go on"), "");
}

#[test]
fn another_session_can_answer_and_its_fix_is_shown() {
    let (repo, _) = flagged();
    let helper = repo.agent("s2");
    helper.edits("src/app.py", "recompute(20", "rework(20");
    helper.runs(&format!("git foreman reply {} -m Renamed", id(&repo, 2)));
    repo.foreman("show s1").says("agent claude-code: Renamed").says("+app_value_20 = rework(20");
}

#[test]
fn flags_add_up_until_an_approval_ends_them_all() {
    let (repo, _) = flagged();
    repo.foreman("flag s1 -m 'And a third'").exits(0);
    repo.foreman("brief").says("Two things.").says("Why?").says("And a third");
    assert_eq!(repo.card("s1").each("comments", "text"), ["Two things.", "Why?", "Rename it", "And a third"]);
    repo.foreman("approve s1").exits(0);
    assert_eq!((repo.sh("git foreman brief"), comments(&repo)), (String::new(), Vec::new()));
}

#[test]
fn threads_travel_with_the_records_and_carry_no_code() {
    let (repo, agent) = flagged();
    agent.edits("src/app.py", "app_value_1 =", "import a\napp_value_1 =");
    agent.runs(&format!("git foreman reply {} -m Because", id(&repo, 1))).says("Done.");
    repo.commit("Work");
    assert!(!repo.sh("git log -p refs/notes/foreman/records").contains("app_value"));
    repo.sh("git clone -q --no-local . ../clone && git -C ../clone fetch -q origin 'refs/notes/*:refs/notes/*'");
    let clone = repo.at("../clone");
    clone.foreman("brief").says("src/app.py:11: Why?").says("An agent replied: Because");
    clone.foreman("show s1").says("src/app.py:11").says("Because");
}

#[test]
fn the_card_of_an_ended_session_says_how_to_resume_it() {
    let (repo, agent) = flagged();
    repo.card("s1").has("resume", Value::Null);
    agent.hook("SessionEnd", json!({}));
    repo.foreman("show s1").says(&format!("cd {} && claude --resume s1", repo.dir.display()));
}
