//! Cline's command line, through the plugin `hooks/cline.js`.

use super::{Agent, Hooks, UserFolder, plugin, standard::Tools};

pub const AGENT: Agent = Agent {
    name: "cline",
    title: "Cline",
    adapter: plugin::adapter("cline", |json, _| TOOLS.read(&AGENT.adapter, json), |json| TOOLS.can_read(json)),
    resume: Some("cline --id"),
    programs: &["cline"],
    traces: &[".cline", ".clinerules"],
    user: UserFolder { variable: Some("CLINE_DIR"), default: ".cline", below: "" },
    hooks: Hooks::Plugin(include_str!("../../hooks/cline.js")),
    project_hooks: ".cline/plugins/git-foreman.js",
    user_hooks: "plugins/git-foreman.js",
    markers: &["CLINE_CONNECTOR_CLI_LAUNCH"],
    settings_folders: &[".cline/plugins", ".cline/hooks", ".clinerules/hooks"],
    ..Agent::DEFAULTS
};

const TOOLS: Tools = Tools {
    shells: &["run_commands"],
    editors: &["editor"],
    patchers: &["apply_patch"],
    ended: plugin::ended,
    ..Tools::DEFAULTS
};
