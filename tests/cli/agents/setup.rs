//! `init` and `uninstall` for each agent.

use serde_json::Value;

use crate::support::{BINARY, Repo, make_executable};

/// Each agent's JSON settings: in a project, and in the home.
const SETTINGS: [(&str, &str); 5] = [
    (".claude/settings.json", ".claude/settings.json"),
    (".codex/hooks.json", ".codex/hooks.json"),
    (".cursor/hooks.json", ".cursor/hooks.json"),
    (".gemini/settings.json", ".gemini/settings.json"),
    (".github/hooks/git-foreman.json", ".copilot/hooks/git-foreman.json"),
];
const THEIRS: &str = "\u{feff}// Mine\r\n{\r\n\t\"hooks\": {\"stop\": [{\"command\": \"say done\"},]} /* too */\r\n}";

/// An empty repository, with none of the agents that this machine may have on its `PATH`.
pub fn bare() -> Repo {
    let repo = Repo::unborn("");
    repo.sh("for tool in git sh cat find sort cksum chmod rm; do ln -s \"$(command -v $tool)\" ../bin; done");
    repo.sh(&format!("ln -s '{BINARY}' ../bin"));
    repo.with_env("PATH", repo.beside("bin").to_str().unwrap())
}

fn listing(repo: &Repo) -> String {
    let files = "find . ~ .git/info \\( -name .git -o -name .foreman \\) -prune -o";
    repo.sh(&format!("{{ {files} -type d -print; {files} -type f -exec cksum {{}} +; }} | sort"))
}

/// The agents whose hooks are installed, whether or not they wait for approval.
fn installed_for(repo: &Repo) -> Value {
    let status = repo.foreman("status --json").exits(0).json();
    ["recording", "skipped_hooks"].iter().flat_map(|list| status[list].as_array().unwrap().clone()).collect()
}

#[test]
fn bare_init_sets_up_the_projects_agents_or_the_machines_or_else_claude_code() {
    let repo = bare();
    repo.foreman("init").exits(0);
    assert_eq!(installed_for(&repo), serde_json::json!(["Claude Code"]));

    let repo = bare();
    repo.write("../home-dev/.codex/config.toml", "");
    repo.write("../bin/opencode", "");
    make_executable(&repo.beside("bin/opencode"));
    repo.foreman("init").exits(0).says("approve them under /hooks");
    assert_eq!(installed_for(&repo), serde_json::json!(["OpenCode", "Codex"]));

    repo.foreman("uninstall").exits(0);
    repo.write("GEMINI.md", "");
    repo.foreman("init").exits(0).says("git foreman init --agent codex").says("backfill").says("challenge");
    assert_eq!(installed_for(&repo), serde_json::json!(["Gemini CLI"]));
}

#[test]
fn uninstall_restores_every_file_and_folder() {
    for (scope, theirs) in [("", false), ("", true), ("--global", false), ("--global", true)] {
        let repo = bare();
        let files = SETTINGS.map(|(project, home)| match scope {
            "" => project.to_owned(),
            _ => format!("../home-dev/{home}"),
        });
        files.iter().filter(|_| theirs).for_each(|file| repo.write(file, THEIRS));
        let before = listing(&repo);
        repo.foreman(&format!("init --agent all {scope}")).exits(0);
        assert_eq!(installed_for(&repo).as_array().unwrap().len(), 10);
        for installed in files.map(|file| repo.read(&file)) {
            assert!(installed.contains("git-foreman hook"));
            assert_eq!(theirs, installed.starts_with("\u{feff}// Mine\r\n") && installed.contains("say done"));
        }
        repo.foreman(&format!("init --agent all {scope}")).exits(0).never_says("Added");
        repo.foreman(&format!("uninstall {scope}")).exits(0);
        assert_eq!(listing(&repo), before);
        repo.foreman("status").never_says("missing");
    }
}

#[test]
fn a_teammate_can_uninstall_what_was_committed() {
    let repo = bare();
    repo.sh("git foreman init --agent all && rm -r .git/foreman && git foreman uninstall");
    assert_eq!(repo.sh("find . -name .git -prune -o -type f -print"), "");
}

#[test]
fn a_file_that_cannot_be_used_is_named_and_left_alone() {
    let files = [
        (".gemini/settings.json", "{\"a\": 1 \"b\": 2}"),
        (".codex/hooks.json", "[]"),
        (".cursor/hooks.json", "{\"hooks\": {\"stop\": 1}}"),
        (".opencode/plugins/git-foreman.js", "export const Mine = 1;"),
    ];
    let repo = bare();
    files.iter().for_each(|(file, content)| repo.write(file, content));
    let init = repo.foreman("init --agent all").exits(2).says("Added Copilot CLI's hooks");
    repo.foreman("uninstall").exits(0);
    for (file, content) in files {
        assert!(init.err.contains(&format!("{file} was left alone")), "{}", init.err);
        assert_eq!(repo.read(file), content);
    }
}

#[test]
fn every_entry_succeeds_in_silence_where_the_program_is_missing() {
    let repo = bare();
    repo.sh("git foreman init --agent all && rm ../bin/git-foreman");
    for (file, _) in SETTINGS {
        let settings: Value = serde_json::from_str(&repo.read(file)).unwrap();
        for entry in settings["hooks"].as_object().unwrap().values().map(|entries| &entries[0]) {
            let command = [&entry["hooks"][0]["command"], &entry["command"], &entry["bash"]];
            assert_eq!(repo.run(command.iter().find_map(|line| line.as_str()).unwrap()).exits(0).all(), "");
        }
    }
}
