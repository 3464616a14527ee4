//! `wire` and `unwire` change servers' command lines, and nothing else.

use super::*;

const JSON: &str = r#"{
  // Ours
  "mcpServers": {
    "demo": {"command": "npx", "args": ["-y", "demo"], "env": {"KEY": "${KEY}"}}, /* why */
    "bare": {
      "command": "bare-server"
    },
    "login": {"type": "http", "url": "https://example.com/mcp"}
  }
}
"#;
const OPENCODE: &str = r#"{"mcp": {"demo": {"type": "local", "command": ["npx", "-y", "demo"]}}} // mine"#;
const TOML: &str = r#"model = "m" # mine

[mcp_servers.demo]
command = "npx" # why
args = [
  "-y", # yes
  "demo",
]

[mcp_servers."bare"]
command = "bare-server"

[mcp_servers.login]
url = "https://example.com/mcp"
"#;
const FILES: [(&str, &str); 12] = [
    (".mcp.json", JSON),
    (".cursor/mcp.json", JSON),
    (".gemini/settings.json", JSON),
    (".github/mcp.json", JSON),
    ("opencode.jsonc", OPENCODE),
    (".codex/config.toml", TOML),
    ("../home-dev/.claude.json", JSON),
    ("../home-dev/.cursor/mcp.json", JSON),
    ("../home-dev/.gemini/settings.json", JSON),
    ("../home-dev/.copilot/mcp-config.json", JSON),
    ("../home-dev/.config/opencode/opencode.json", OPENCODE),
    ("../home-dev/.codex/config.toml", TOML),
];

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

#[test]
fn every_agents_servers_are_wired_once_and_put_back_byte_for_byte() {
    let saved: [fn(&str) -> String; 2] = [str::to_owned, |text| format!("\u{feff}{}", text.replace('\n', "\r\n"))];
    for save in saved {
        let repo = Repo::unborn("");
        let all = || FILES.map(|(file, _)| repo.read(file));
        FILES.iter().for_each(|(file, content)| repo.write(file, &save(content)));
        let before = all();
        repo.foreman("wire --dry-run").exits(0).says("would wire    demo").says("OAuth");
        assert_eq!(all(), before);
        repo.foreman("wire").exits(0);
        let wired = all();
        for (after, before) in wired.iter().zip(&before) {
            assert!(squeezed(after).contains(r#""wrap","--name","demo","--","npx","-y""#), "{after}");
            assert!(!after.contains("\"--name\", \"login\"") && !after.contains(repo.beside("").to_str().unwrap()));
            assert_eq!(after.matches(['#', '/', '\u{feff}']).count(), before.matches(['#', '/', '\u{feff}']).count());
            assert!(!before.contains('\r') || after.matches('\n').count() == after.matches("\r\n").count());
        }
        repo.foreman("wire").exits(0).says("already wired");
        repo.foreman("unwire --dry-run").exits(0).says("would unwire");
        assert_eq!(all(), wired);
        repo.foreman("unwire").exits(0);
        assert_eq!(all(), before);
    }
}

#[test]
fn unwire_keeps_what_was_edited_since_and_needs_no_backup() {
    let repo = Repo::unborn("");
    FILES.iter().for_each(|(file, content)| repo.write(file, content));
    repo.foreman("wire").exits(0);
    FILES.iter().for_each(|(file, _)| repo.replace(file, "\"-y\"", "\"--yes\""));
    repo.with_env("CLAUDE_CODE_CHILD_SESSION", "1").foreman("unwire").exits(1).says("is for people");
    repo.foreman("unwire").exits(0);
    for (file, content) in FILES {
        assert_eq!(squeezed(&repo.read(file)), squeezed(&content.replace("\"-y\"", "\"--yes\"")), "{file}");
    }
}

#[test]
fn a_teammate_who_unwires_gets_the_lines_as_they_were() {
    let repo = Repo::unborn("");
    let files = [(".mcp.json", JSON), ("opencode.jsonc", OPENCODE), (".codex/config.toml", TOML.trim_end())];
    files.iter().for_each(|(file, content)| repo.write(file, content));
    repo.foreman("wire").exits(0);
    repo.as_user("mate").foreman("unwire").exits(0);
    files.iter().for_each(|(file, content)| assert_eq!(repo.read(file), *content));
}

#[test]
fn a_wired_server_runs_and_leaves_receipts() {
    let repo = Repo::unborn("");
    let server = json!({"command": "sh", "args": ["-c", format!("read -r _; echo '{}'", ok(1))]});
    repo.write(".mcp.json", &json!({"mcpServers": {"demo": server}}).to_string());
    repo.sh("git add -A && mkdir sub");
    repo.at("sub").foreman("wire").exits(0).says("everyone needs git-foreman");
    let wired = serde_json::from_str::<Value>(&repo.read(".mcp.json")).unwrap()["mcpServers"]["demo"].take();
    let words = [&wired["command"]].into_iter().chain(wired["args"].as_array().unwrap());
    let line = shlex::try_join(words.map(|word| word.as_str().unwrap())).unwrap();
    assert_eq!(repo.feed(&line, lines(&[call(1, "echo")])).exits(0).out, lines(&[ok(1)]));
    assert_eq!(outcomes(&repo), ["echo ok"]);
}

#[test]
fn scopes_and_agents_can_be_chosen() {
    let repo = Repo::unborn("");
    let servers = |name: &str| json!({"mcpServers": {name: {"command": "x"}}});
    let mut state = servers("everywhere");
    state["projects"] = json!({repo.dir.to_str().unwrap(): servers("here"), "/elsewhere": servers("there")});
    repo.write("../home-dev/.claude.json", &state.to_string());
    repo.write(".cursor/mcp.json", &servers("cursors").to_string());
    let changed = |args: &str| {
        let reports = repo.foreman(&format!("{args} --json")).exits(0).json();
        let servers = reports.as_array().unwrap().iter().flat_map(|report| report["servers"].as_array().unwrap());
        servers.map(|server| server["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(changed("wire --project --agent claude"), "here");
    assert_eq!(changed("wire --global"), "everywhere");
    assert_eq!(changed("unwire --project"), "here");
    assert_eq!(changed("unwire"), "everywhere");
    assert_eq!(repo.read("../home-dev/.claude.json"), state.to_string());
}

#[test]
fn hooks_and_servers_in_one_file_are_undone_apart_and_uninstall_undoes_both() {
    let repo = Repo::unborn("");
    repo.write(".gemini/settings.json", JSON);
    repo.sh("git foreman init --agent gemini && git foreman wire && git foreman unwire");
    let settings = repo.read(".gemini/settings.json");
    assert!(settings.contains("git-foreman hook") && !settings.contains("wrap"));
    repo.foreman("wire").exits(0);
    repo.foreman("uninstall").exits(0).says("the MCP proxy");
    assert_eq!(squeezed(&repo.read(".gemini/settings.json")), squeezed(JSON));
}

#[test]
fn what_the_proxy_would_break_is_left_alone_with_the_reason() {
    let repo = Repo::unborn("");
    let servers = json!({"line": {"command": "npx -y demo"}, "path": {"command": "x", "env": {"PATH": "/nowhere"}},
                         "odd": {"command": "x", "args": [1]}});
    let content = json!({"mcpServers": servers}).to_string();
    repo.write(".mcp.json", &content);
    repo.write(".codex/config.toml", "a = 1\ntoken = \"private\n");
    repo.write(".cursor/mcp.json", "{\"mcpServers\": ");
    repo.write("opencode.json", OPENCODE);
    let ran = repo.foreman("wire").exits(2).says("a whole line").says("sets a PATH").says("no command");
    ran.says(".cursor/mcp.json was left alone").says("not valid TOML: line 2").never_says("private");
    assert!(repo.read(".mcp.json") == content && repo.read("opencode.json").contains("wrap"));
    repo.foreman("unwire").exits(0);
    repo.run("program=$(command -v git-foreman); PATH=/nowhere \"$program\" wire").exits(2).says("not on your PATH");
}
