//! Whether an agent will run hooks that are installed. Several skip them without a word.

use std::{
    env,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{
    backup,
    settings::{self, Layout, Subscription},
};
use crate::{
    agents::{Agent, catalog::Hooks},
    repo::{Location, resolved},
};

pub struct Obstacle {
    pub cause: String,
    pub mend: String,
    /// The agent runs all the same, unrecorded.
    pub silent: bool,
}

fn obstacle(cause: impl ToString, mend: impl ToString) -> Option<Obstacle> {
    Some(Obstacle { cause: cause.to_string(), mend: mend.to_string(), silent: true })
}

fn json(file: &Path) -> Value {
    backup::read(file).ok().flatten().and_then(|content| settings::value(&content)).unwrap_or_default()
}

/// What keeps the agent from running the hooks in `file`.
pub fn obstacle_to(agent: &Agent, file: &Path, location: &Location) -> Option<Obstacle> {
    let (Hooks::Settings(layout, events), user) = (&agent.hooks, agent.user_folder()?) else { return None };
    let in_project = !file.starts_with(&user);
    let covers_project = |folder: &str| location.root.starts_with(resolved(Path::new(folder)));
    let project_files = agent.local.into_iter().chain([agent.shared]).map(|file| location.root.join(file));
    if let Some(switch) = switched_off(project_files.chain([user.join(agent.global)])) {
        return Some(switch);
    }
    match layout {
        Layout::Codex => unapproved_in_codex(&user, file, events, location),
        Layout::Gemini if in_project => {
            let folders = json(&user.join("trustedFolders.json"));
            let trusts = |(folder, trust): (&String, &Value)| match trust.as_str() {
                Some("TRUST_PARENT") => covers_project(&format!("{folder}/..")),
                trust => trust == Some("TRUST_FOLDER") && covers_project(folder),
            };
            let trusted = env::var_os("GEMINI_CLI_TRUST_WORKSPACE").is_some_and(|trust| trust == "true")
                || folders.as_object().is_some_and(|folders| folders.iter().any(trusts));
            let asks = obstacle("this folder is not trusted yet", "start `gemini` here, and trust the folder")?;
            (!trusted).then_some(Obstacle { silent: false, ..asks })
        }
        Layout::Copilot if in_project => {
            let config = json(&user.join("config.json"));
            let mut folders = config["trustedFolders"].as_array().into_iter().flatten().filter_map(Value::as_str);
            obstacle(
                "this folder is not trusted, so its hooks are skipped",
                "start `copilot` here, and trust the folder",
            )
            .filter(|_| !folders.any(covers_project))
        }
        _ => None,
    }
}

/// The first of `files` that has a switch for all hooks decides.
fn switched_off(mut files: impl Iterator<Item = PathBuf>) -> Option<Obstacle> {
    const SWITCHES: [(&str, bool); 2] = [("/disableAllHooks", true), ("/hooksConfig/enabled", false)];
    let (file, key, off) = files.find_map(|file| {
        let settings = json(&file);
        let set = |&(key, off): &(&'static str, bool)| Some((key, settings.pointer(key)?.as_bool()? == off));
        SWITCHES.iter().find_map(set).map(|(key, off)| (file, key[1..].replace('/', "."), off))
    })?;
    obstacle("hooks are switched off", format!("take `{key}` out of {}", file.display())).filter(|_| off)
}

/// Codex keeps a hash of each hook that was approved. Only that one is there can be told from outside.
fn unapproved_in_codex(user: &Path, file: &Path, events: &[Subscription], location: &Location) -> Option<Obstacle> {
    let source = backup::read(&user.join("config.toml")).ok().flatten().unwrap_or_default();
    let config: Value = toml::from_str(&source).unwrap_or_default();
    let trusts = |root: &Path| config["projects"][root.to_string_lossy().as_ref()]["trust_level"] == "trusted";
    if !file.starts_with(user) && !trusts(&location.root) && !location.common_dir.parent().is_some_and(trusts) {
        let mend = "start `codex` here, trust the folder, and approve the hooks under /hooks";
        return obstacle("this folder is not trusted, so its hooks are skipped", mend);
    }
    let hooks = json(file);
    let approved = |&(event, _): &Subscription| {
        let (group, place) = settings::position(&hooks, event).unwrap_or_default();
        let state = &config["hooks"]["state"][format!("{}:{}:{group}:{place}", file.display(), snake_case(event))];
        state["trusted_hash"].is_string() && state["enabled"] != false
    };
    obstacle("its hooks are not approved, so they are skipped", "start `codex`, and approve them under /hooks")
        .filter(|_| !events.iter().all(approved))
}

fn snake_case(event: &str) -> String {
    let words = event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    words.skip(1).collect()
}
