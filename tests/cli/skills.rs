//! The skills that `init` installs.

use crate::support::Repo;

const AWAIT: &str = ".claude/skills/foreman-await/SKILL.md";

fn skills(repo: &Repo, dir: &str) -> String {
    repo.sh(&format!("cd {dir} && find . -path '*skills*' -name SKILL.md -o -name skills | LC_ALL=C sort"))
}

#[test]
fn each_agent_gets_each_once_and_uninstall_takes_them_out() {
    let repo = Repo::unborn("");
    for (option, dir) in [("", "."), ("--global", "~")] {
        repo.foreman(&format!("init --agent all --no-skills {option}")).exits(0);
        assert_eq!(skills(&repo, dir), "");
        let ran = repo.foreman(&format!("init --agent all --skills {option}")).exits(0);
        assert_eq!(ran.out.matches("SKILL.md").count(), 6);
        let expected = [".agents", ".claude"].map(|top| {
            let files = ["await", "flow", "review"].map(|name| format!("./{top}/skills/foreman-{name}/SKILL.md"));
            format!("./{top}/skills\n{}", files.join("\n"))
        });
        assert_eq!(skills(&repo, dir), expected.join("\n"));
        repo.foreman(&format!("init --agent all {option}")).exits(0).never_says("Added");
        repo.foreman(&format!("uninstall {option}")).exits(0);
        assert_eq!(skills(&repo, dir), "");
    }
    assert_eq!(repo.sh("ls -A"), ".git");
}

#[test]
fn an_edited_skill_is_the_users_and_one_with_other_line_endings_is_not() {
    let repo = Repo::new();
    repo.foreman("init --agent claude --skills").exits(0);
    let (ours, flow) = (repo.read(AWAIT), AWAIT.replace("await", "flow"));
    assert!(ours.starts_with("---\nname: foreman-await\n"));
    repo.write(&flow, &repo.read(&flow).replace('\n', "\r\n"));
    repo.replace(AWAIT, "45m", "2h");
    repo.foreman("init --agent claude")
        .exits(0)
        .says("your own version of the skill foreman-await")
        .never_says("Added");
    repo.foreman("uninstall").exits(0);
    assert_eq!(repo.read(AWAIT), ours.replace("45m", "2h"));
    assert!(!repo.dir.join(flow).exists());
}

#[test]
fn only_the_review_skill_comes_unasked() {
    let repo = Repo::new();
    assert_eq!(skills(&repo, "."), "./.claude/skills\n./.claude/skills/foreman-review/SKILL.md");
}
