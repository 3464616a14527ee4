//! `flow skills`: the user's library.

use std::fs;

use git_foreman::extras::flow::skills::{self, Skill};
use serde_json::{Value, json};

use crate::support::Repo;

const SKILL: &str = "---\nname: house-style\ndescription: How we write\n---\n# Style\n";

fn with_skill() -> Repo {
    let repo = Repo::unborn("");
    repo.write("style/SKILL.md", SKILL);
    repo.write("style/more/words.md", "Plain ones.\n");
    repo
}

fn listed(repo: &Repo) -> Value {
    repo.foreman("flow skills --json").exits(0).json()
}

#[test]
fn a_skill_is_copied_listed_and_removed() {
    let repo = with_skill();
    let kept = repo.home.join(".config/foreman/skills/house-style");
    repo.foreman("flow skills").exits(0).says("no skills");
    repo.foreman("flow skills add style").exits(0).says("Added the skill house-style");
    repo.foreman("flow skills").exits(0).says("How we write");
    let before = listed(&repo);
    assert_eq!(before[0]["path"], json!(kept.join("SKILL.md")));

    repo.foreman("flow skills add style/").exits(0);
    fs::write(kept.join(".DS_Store"), "").unwrap();
    assert_eq!(listed(&repo), before);
    fs::write(kept.join("more/words.md"), "Long ones.\n").unwrap();
    assert_ne!(listed(&repo)[0]["hash"], before[0]["hash"]);
    repo.foreman("flow skills add style").exits(2).says("flow skills rm house-style");
    assert_eq!(listed(&repo.with_env("XDG_CONFIG_HOME", repo.beside("other").to_str().unwrap())), json!([]));

    for name in ["..", ".", "''", "house-style/more", "other"] {
        repo.foreman(&format!("flow skills rm {name}")).exits(2).says("no skill named");
    }
    repo.foreman("flow skills rm house-style").exits(0);
    assert_eq!((listed(&repo), repo.read("style/SKILL.md")), (json!([]), SKILL.to_owned()));
}

#[test]
fn front_matter_is_read_however_it_was_saved() {
    let repo = Repo::unborn("");
    let folded =
        "---\n# Note\nmetadata:\n  name: other\nname: \"house-style\"\ndescription: >\n  How we\n  write\n---\n";
    for saved in [folded.to_owned(), format!("\u{feff}\n{}", SKILL.replace('\n', " \r\n"))] {
        repo.write("style/SKILL.md", &saved);
        assert_eq!(repo.foreman("flow skills add style --json").exits(0).json()["description"], "How we write");
        repo.foreman("flow skills rm house-style").exits(0);
    }
}

#[test]
fn an_invalid_skill_is_refused_with_its_cause() {
    let repo = with_skill();
    repo.foreman("flow skills add style/more").exits(2).says("no SKILL.md");
    for (manifest, why) in [
        ("# Style\n".to_owned(), "front matter"),
        (SKILL.replace("description", "about"), "no `description`"),
        (SKILL.replace("How we", "How: we"), "not YAML"),
        (SKILL.replace("house-style", "../escape"), "lower-case words"),
        (SKILL.replace("How", &"long ".repeat(300)), "1024 characters"),
    ] {
        repo.write("bad/SKILL.md", &manifest);
        repo.foreman("flow skills add bad").exits(2).says(why);
    }
    repo.foreman("flow skills add style").exits(0);
    repo.sh("ln -s ../bad/SKILL.md style/link && cd ~/.config/foreman/skills && mv house-style renamed");
    repo.foreman("flow skills add style").exits(2).says("symlink");
    repo.foreman("flow skills").exits(2).says("not its folder's").says("flow skills rm renamed");
    repo.foreman("flow skills rm renamed").exits(0);
    assert_eq!(listed(&repo), json!([]));
}

#[test]
fn removing_a_linked_skill_leaves_its_files() {
    let repo = with_skill();
    repo.sh("mkdir -p ~/.config/foreman/skills && ln -s \"$PWD/style\" ~/.config/foreman/skills/house-style");
    assert_eq!(listed(&repo)[0]["name"], "house-style");
    repo.foreman("flow skills rm house-style").exits(0);
    assert_eq!(repo.read("style/SKILL.md"), SKILL);
}

#[test]
fn only_a_person_changes_the_library() {
    let repo = with_skill();
    let agent = repo.with_env("CLAUDE_CODE_CHILD_SESSION", "1");
    agent.foreman("flow skills add style").says("is for people");
    assert_eq!(listed(&agent), json!([]));
    repo.foreman("flow skills add style").exits(0);
    agent.foreman("flow skills rm house-style").says("is for people");
    assert_eq!(listed(&agent)[0]["name"], "house-style");
}

#[test]
fn the_index_names_each_skill_and_an_empty_library_adds_nothing() {
    let skill = Skill { name: "a".into(), description: "Does A".into(), path: "/s/SKILL.md".into(), hash: "0".into() };
    assert!(skills::index(&[skill]).ends_with("\n- a: Does A (/s/SKILL.md)\n"));
    assert_eq!(skills::index(&[]), "");
}
