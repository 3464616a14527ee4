//! Where each agent lists its MCP servers.

use std::{
    env,
    path::{Path, PathBuf},
};

use crate::{
    agents::AGENTS,
    repo::{resolved, slashed},
};

const SERVERS: &str = "mcpServers";

/// An agent, its files in a project, and its files in the user's folder for it.
const FILES: &[(&str, &[&str], &[&str])] = &[
    ("claude", &[".mcp.json"], &[]),
    ("cursor", &[".cursor/mcp.json"], &["mcp.json"]),
    ("gemini", &[".gemini/settings.json"], &["settings.json"]),
    (
        "opencode",
        &["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"],
        &["opencode.json", "opencode.jsonc", "config.json"],
    ),
    ("codex", &[".codex/config.toml"], &["config.toml"]),
    ("copilot", &[".mcp.json", ".github/mcp.json"], &["mcp-config.json"]),
];

pub struct Scope {
    /// A project's root.
    pub project: Option<PathBuf>,
    /// The servers that the user has in every project.
    pub user: bool,
    /// Names of agents. None stands for all.
    pub agents: Vec<String>,
}

pub(super) struct Config {
    pub file: PathBuf,
    pub format: Format,
    /// It may list servers that are outside the scope.
    pub has_other_scopes: bool,
}

pub(super) enum Format {
    /// The paths of the objects that list servers.
    Json(Vec<Vec<String>>),
    Toml,
}

impl Scope {
    pub(super) fn configs(&self) -> Vec<Config> {
        let mut configs: Vec<Config> = Vec::new();
        let wanted = |name: &str| self.agents.is_empty() || self.agents.iter().any(|it| it == name || it == "all");
        for agent in AGENTS.iter().filter(|agent| wanted(agent.name)) {
            let Some((_, in_project, for_user)) = FILES.iter().find(|files| files.0 == agent.name) else { continue };
            let in_project = self.project.iter().flat_map(|root| in_project.iter().map(|file| root.join(file)));
            let folder = agent.user_folder().filter(|_| self.user);
            let for_user = folder.iter().flat_map(|folder| for_user.iter().map(|file| folder.join(file)));
            for file in in_project.chain(for_user) {
                let format = match agent.name {
                    "codex" => Format::Toml,
                    "opencode" => Format::Json(vec![vec!["mcp".to_owned()]]),
                    _ => Format::Json(vec![vec![SERVERS.to_owned()]]),
                };
                if configs.iter().all(|known| resolved(&known.file) != resolved(&file)) {
                    configs.push(Config { file, format, has_other_scopes: false });
                }
            }
        }
        configs.extend(self.claude_state().filter(|_| wanted("claude")));
        configs
    }

    /// `claude mcp add` writes here: under the project's path by default, and at the top for every project.
    fn claude_state(&self) -> Option<Config> {
        let moved = env::var_os("CLAUDE_CONFIG_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
        let local = |root: &Path| vec!["projects".to_owned(), slashed(root), SERVERS.to_owned()];
        let sections =
            self.user.then(|| vec![SERVERS.to_owned()]).into_iter().chain(self.project.as_deref().map(local));
        let file = moved.or_else(env::home_dir)?.join(".claude.json");
        Some(Config { file, format: Format::Json(sections.collect()), has_other_scopes: true })
    }
}
