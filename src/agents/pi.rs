//! Pi, through the extension `hooks/pi.js`.

use super::{Agent, Hooks, UserFolder, plugin, standard::Tools};

pub const AGENT: Agent = Agent {
    name: "pi",
    title: "Pi",
    adapter: plugin::adapter("pi", |json, _| TOOLS.read(&AGENT.adapter, json), |json| TOOLS.can_read(json)),
    resume: Some("pi --session"),
    traces: &[".pi"],
    user: UserFolder { variable: Some("PI_CODING_AGENT_DIR"), default: ".pi/agent", below: "" },
    hooks: Hooks::Plugin(include_str!("../../hooks/pi.js")),
    project_hooks: ".pi/extensions/git-foreman.js",
    user_hooks: "extensions/git-foreman.js",
    project_to_do: Some("Pi loads a project's extensions only if you trust this folder and start it at the top."),
    markers: &["PI_CODING_AGENT"],
    session_variables: &["PI_SESSION_ID"],
    settings_files: &[".pi/settings.json", ".pi/agent/settings.json"],
    settings_folders: &[".pi/extensions", ".pi/agent/extensions"],
    ..Agent::DEFAULTS
};

const TOOLS: Tools =
    Tools { shells: &["bash", "powershell"], editors: &["write", "edit"], ended: plugin::ended, ..Tools::DEFAULTS };
