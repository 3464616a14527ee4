//! Where each agent lists its MCP servers.

use std::{
    env,
    path::{Path, PathBuf},
};

use crate::{
    agents::{AGENTS, Agent, McpFormat},
    repo::{resolved, slashed},
};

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
    pub format: &'static McpFormat,
    /// In a file that also lists servers outside the scope, the paths of the objects that list those inside it.
    pub sections: Option<Vec<Vec<String>>>,
}

impl Scope {
    pub(super) fn configs(&self) -> Vec<Config> {
        let mut configs: Vec<Config> = Vec::new();
        let wanted =
            |agent: &&Agent| self.agents.is_empty() || self.agents.iter().any(|it| it == agent.name || it == "all");
        for agent in AGENTS.iter().filter(wanted) {
            let in_project = self.project.iter().flat_map(|root| agent.project_mcp.iter().map(|file| root.join(file)));
            let folder = agent.user_folder().filter(|_| self.user);
            let for_user = folder.iter().flat_map(|folder| agent.user_mcp.iter().map(|file| folder.join(file)));
            for file in in_project.chain(for_user) {
                if configs.iter().all(|known| resolved(&known.file) != resolved(&file)) {
                    configs.push(Config { file, format: &agent.mcp_format, sections: None });
                }
            }
        }
        configs.extend(AGENTS.iter().filter(wanted).filter_map(|agent| self.state_file(agent)));
        configs
    }

    /// The file that lists servers under each project's path, and at its top those for every project.
    fn state_file(&self, agent: &'static Agent) -> Option<Config> {
        let McpFormat::Json(key) = agent.mcp_format else { return None };
        let file = agent.user.moved().or_else(env::home_dir)?.join(agent.mcp_state?);
        let local = |root: &Path| vec!["projects".to_owned(), slashed(root), key.to_owned()];
        let sections = self.user.then(|| vec![key.to_owned()]).into_iter().chain(self.project.as_deref().map(local));
        Some(Config { file, format: &agent.mcp_format, sections: Some(sections.collect()) })
    }
}
