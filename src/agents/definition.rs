//! What there is to know about an agent. It is all constant data, so a hook builds nothing at start-up.

use std::{
    env,
    path::{Path, PathBuf},
};

use jsonc_parser::cst::CstInputValue;

use super::{
    adapter::Adapter,
    payload::read_settings,
    standard::{self, Entry},
    transcript::Transcripts,
};
use crate::repo::{Location, resolved};

/// What marks an entry in an agent's settings, or a plugin, as ours.
pub const OURS: &str = "git-foreman hook";

type List = &'static [&'static str];

pub struct Agent {
    /// As `init --agent` takes it.
    pub name: &'static str,
    pub title: &'static str,
    pub adapter: Adapter,
    /// Recognises its payloads, if it also runs the hooks in Claude Code's settings.
    pub sends_through_claude: fn(&standard::Payload) -> bool,
    /// Its programs, and the files that it leaves in a project. Either shows that it is in use.
    pub programs: List,
    pub traces: List,
    pub user: UserFolder,
    /// The command that, followed by a session's id, goes on with that session.
    pub resume: Option<&'static str>,

    pub hooks: Hooks,
    /// The file that gets our hooks: in a project, to be committed; in a project, for this machine only; and in the
    /// user's folder, for every project. A file with `foreman` in its name is all ours.
    pub project_hooks: &'static str,
    pub local_hooks: Option<&'static str>,
    pub user_hooks: &'static str,
    /// Further files of a project in which it accepts hooks. Removing one counts as tampering.
    pub other_hook_files: List,
    /// What the user must still do before it runs new hooks, after `init` and after `init --global`.
    pub project_to_do: Option<&'static str>,
    pub user_to_do: Option<&'static str>,
    /// What keeps it from running hooks that are installed, for `doctor`.
    pub obstacle: fn(&Installed) -> Option<Obstacle>,
    /// The folder of a project that holds its `skills`, if it does not read `.agents/skills`.
    pub skills_in: Option<&'static str>,

    /// The variables that it sets for its commands: those that only show it, and those that hold the session's id.
    pub markers: List,
    pub session_variables: List,
    /// Its settings, whose change is a `sensitive_path`: files, whole folders, and folders that are exempt as they
    /// hold only instructions. These are patterns, as in [`crate::paths`].
    pub settings_files: List,
    pub settings_folders: List,
    pub instruction_folders: List,
    /// How it signs commits, in lower case: addresses, accounts on GitHub, and beginnings of names that no person has.
    pub addresses: List,
    pub accounts: List,
    pub author_names: List,

    /// The files that list its MCP servers, in a project and in the user's folder.
    pub project_mcp: List,
    pub user_mcp: List,
    pub mcp_format: McpFormat,
    /// A file beside the user's folder that lists servers for every project, and under `projects` for each one.
    pub mcp_state: Option<&'static str>,
    /// The variable in which it gives its MCP servers the session's id.
    pub mcp_session_variable: Option<&'static str>,
    /// `None` if `backfill` cannot read them.
    pub transcripts: Option<Transcripts>,
}

impl Agent {
    /// For the fields that a definition leaves out.
    pub(super) const DEFAULTS: Self = Self {
        name: "",
        title: "",
        adapter: standard::adapter("", |_, _| None, |_| true),
        sends_through_claude: |_| false,
        programs: &[],
        traces: &[],
        user: UserFolder { variable: None, default: "", below: "" },
        resume: None,
        hooks: Hooks::Settings { events: &standard::events(None), entry: standard::entry, versioned: false },
        project_hooks: "",
        local_hooks: None,
        user_hooks: "settings.json",
        other_hook_files: &[],
        project_to_do: None,
        user_to_do: None,
        obstacle: |_| None,
        skills_in: None,
        markers: &[],
        session_variables: &[],
        settings_files: &[],
        settings_folders: &[],
        instruction_folders: &[],
        addresses: &[],
        accounts: &[],
        author_names: &[],
        project_mcp: &[],
        user_mcp: &[],
        mcp_format: McpFormat::Json("mcpServers"),
        mcp_state: None,
        mcp_session_variable: None,
        transcripts: None,
    };

    pub fn user_folder(&self) -> Option<PathBuf> {
        self.user.path()
    }

    /// Every file that may hold our hooks, as a path from a project's root or from the home folder.
    pub fn hook_files(&self) -> impl Iterator<Item = String> {
        let user: Vec<_> =
            [self.user.default, self.user.below, self.user_hooks].into_iter().filter(|part| !part.is_empty()).collect();
        let project = [self.project_hooks].into_iter().chain(self.local_hooks);
        project.chain(self.other_hook_files.iter().copied()).map(str::to_owned).chain([user.join("/")])
    }
}

/// Where an agent keeps a user's files: `$variable/below`, or without the variable `~/default/below`.
pub struct UserFolder {
    pub variable: Option<&'static str>,
    pub default: &'static str,
    pub below: &'static str,
}

impl UserFolder {
    pub fn path(&self) -> Option<PathBuf> {
        Some(self.moved().or_else(|| Some(env::home_dir()?.join(self.default)))?.join(self.below))
    }

    /// The folder that the variable names, if it is set.
    pub fn moved(&self) -> Option<PathBuf> {
        self.variable.and_then(env::var_os).filter(|dir| !dir.is_empty()).map(PathBuf::from)
    }
}

pub enum Hooks {
    /// An entry for each event, under `hooks` in a JSON file. A `versioned` file also needs `"version": 1`.
    Settings { events: &'static [Subscription], entry: fn(Entry) -> CstInputValue, versioned: bool },
    /// The text of a file that is all ours.
    Plugin(&'static str),
}

/// An event, with a pattern for the tools that it is limited to.
pub type Subscription = (&'static str, Option<&'static str>);

pub enum McpFormat {
    /// The key of the object that lists the servers.
    Json(&'static str),
    Toml,
}

/// A file that holds all of an agent's hooks.
pub struct Installed<'a> {
    pub file: &'a Path,
    pub user_folder: &'a Path,
    pub location: &'a Location,
}

impl Installed<'_> {
    pub fn is_in_project(&self) -> bool {
        !self.file.starts_with(self.user_folder)
    }

    /// Whether the work tree lies in a folder that the agent's settings name.
    pub fn is_within(&self, folder: &str) -> bool {
        self.location.root.starts_with(resolved(Path::new(folder)))
    }

    /// Whether the user's `trustedFolders.json` covers the work tree.
    pub fn is_in_trusted_folder(&self) -> bool {
        let folders = read_settings(&self.user_folder.join("trustedFolders.json"));
        folders.as_object().into_iter().flatten().any(|(folder, trust)| match trust.as_str() {
            Some("TRUST_PARENT") => self.is_within(&format!("{folder}/..")),
            trust => trust == Some("TRUST_FOLDER") && self.is_within(folder),
        })
    }
}

/// Why an agent will not run hooks that are installed.
pub struct Obstacle {
    pub cause: String,
    pub fix: String,
    /// The agent works unrecorded, and does not tell the user.
    pub silent: bool,
}

impl Obstacle {
    pub fn silent(cause: &str, fix: &str) -> Self {
        Self { cause: cause.to_owned(), fix: fix.to_owned(), silent: true }
    }
}
