//! The agents that `init` knows: where each keeps its hooks, and which events we ask for.

use crate::install::settings::{Layout, Subscription};

pub struct Agent {
    /// As `init --agent` takes it.
    pub name: &'static str,
    pub title: &'static str,
    /// The argument of `git foreman hook`.
    pub adapter: &'static str,
    pub(crate) hooks: Hooks,
    /// Its settings in a project: one to commit, and one that stays on this machine.
    pub(crate) shared: &'static str,
    pub(crate) local: Option<&'static str>,
    pub(crate) user: UserFolder,
    /// Its settings for every project, in that folder.
    pub(crate) global: &'static str,
    /// Its programs, and what it leaves in a project.
    pub(crate) programs: &'static [&'static str],
    pub(crate) traces: &'static [&'static str],
    /// What the user must still do before it runs new hooks, in a project and for all projects.
    pub(crate) to_do: (Option<&'static str>, Option<&'static str>),
}

pub(crate) enum Hooks {
    Settings(Layout, &'static [Subscription]),
    /// A file that is all ours.
    Plugin(&'static str),
}

/// `$variable/below`, or without the variable `~/default/below`.
pub(crate) struct UserFolder {
    pub variable: Option<&'static str>,
    pub default: &'static str,
    pub below: &'static str,
}

const CLAUDE_TOOLS: Option<&str> = Some("Bash|PowerShell|Write|Edit|MultiEdit|NotebookEdit|mcp__.*");
const GEMINI_TOOLS: Option<&str> = Some("run_shell_command|write_file|replace|mcp_.*");
const APPROVE_IN_CODEX: Option<&str> =
    Some("Codex skips hooks until you approve them: start it, trust the folder, and approve them under /hooks.");

pub const AGENTS: &[Agent] = &[
    Agent {
        name: "claude",
        title: "Claude Code",
        adapter: "claude-code",
        hooks: Hooks::Settings(
            Layout::Claude,
            &[
                ("SessionStart", None),
                ("UserPromptSubmit", None),
                ("PreToolUse", CLAUDE_TOOLS),
                ("PostToolUse", CLAUDE_TOOLS),
                ("PostToolUseFailure", CLAUDE_TOOLS),
                ("Stop", None),
                ("SessionEnd", None),
            ],
        ),
        shared: ".claude/settings.json",
        // Started in a subdirectory or a linked worktree, it reads only this one. An entry in both runs once.
        local: Some(".claude/settings.local.json"),
        user: UserFolder { variable: Some("CLAUDE_CONFIG_DIR"), default: ".claude", below: "" },
        global: "settings.json",
        programs: &["claude"],
        traces: &[".claude", "CLAUDE.md"],
        to_do: (None, None),
    },
    Agent {
        name: "cursor",
        title: "Cursor",
        adapter: "cursor",
        hooks: Hooks::Settings(
            Layout::Cursor,
            &[
                ("sessionStart", None),
                ("beforeSubmitPrompt", None),
                ("preToolUse", None),
                ("postToolUse", None),
                ("postToolUseFailure", None),
                ("afterFileEdit", None),
                ("subagentStart", None),
                ("afterAgentResponse", None),
                ("stop", None),
                ("sessionEnd", None),
            ],
        ),
        shared: ".cursor/hooks.json",
        local: None,
        user: UserFolder { variable: None, default: ".cursor", below: "" },
        global: "hooks.json",
        programs: &["cursor", "cursor-agent"],
        traces: &[".cursor", ".cursorrules"],
        to_do: (Some("Cursor runs a project's hooks only in a trusted workspace."), None),
    },
    Agent {
        name: "gemini",
        title: "Gemini CLI",
        adapter: "gemini",
        hooks: Hooks::Settings(
            Layout::Gemini,
            &[
                ("SessionStart", None),
                ("BeforeAgent", None),
                ("BeforeTool", GEMINI_TOOLS),
                ("AfterTool", GEMINI_TOOLS),
                ("AfterAgent", None),
                ("SessionEnd", None),
            ],
        ),
        shared: ".gemini/settings.json",
        local: None,
        user: UserFolder { variable: Some("GEMINI_CLI_HOME"), default: "", below: ".gemini" },
        global: "settings.json",
        programs: &["gemini"],
        traces: &[".gemini", "GEMINI.md"],
        to_do: (
            Some(
                "Gemini CLI runs these hooks only if you trust this folder and start it at the top. \
                 `git foreman init --global` covers subfolders.",
            ),
            None,
        ),
    },
    Agent {
        name: "opencode",
        title: "OpenCode",
        adapter: "opencode",
        hooks: Hooks::Plugin(include_str!("../../hooks/opencode.js")),
        shared: ".opencode/plugins/git-foreman.js",
        local: None,
        user: UserFolder { variable: Some("XDG_CONFIG_HOME"), default: ".config", below: "opencode" },
        global: "plugins/git-foreman.js",
        programs: &["opencode"],
        traces: &[".opencode", "opencode.json", "opencode.jsonc"],
        to_do: (None, None),
    },
    Agent {
        name: "codex",
        title: "Codex",
        adapter: "codex",
        hooks: Hooks::Settings(
            Layout::Codex,
            &[
                ("SessionStart", None),
                ("UserPromptSubmit", None),
                ("PreToolUse", None),
                ("PostToolUse", None),
                ("Stop", None),
                ("SessionEnd", None),
            ],
        ),
        shared: ".codex/hooks.json",
        local: None,
        user: UserFolder { variable: Some("CODEX_HOME"), default: ".codex", below: "" },
        global: "hooks.json",
        programs: &["codex"],
        traces: &[".codex"],
        to_do: (APPROVE_IN_CODEX, APPROVE_IN_CODEX),
    },
    Agent {
        name: "copilot",
        title: "Copilot CLI",
        adapter: "copilot",
        hooks: Hooks::Settings(
            Layout::Copilot,
            &[
                ("sessionStart", None),
                ("userPromptSubmitted", None),
                ("preToolUse", None),
                ("postToolUse", None),
                ("postToolUseFailure", None),
                ("notification", None),
                ("agentStop", None),
                ("sessionEnd", None),
            ],
        ),
        shared: ".github/hooks/git-foreman.json",
        local: None,
        user: UserFolder { variable: Some("COPILOT_HOME"), default: ".copilot", below: "" },
        global: "hooks/git-foreman.json",
        programs: &["copilot"],
        traces: &[".github/hooks", ".github/copilot"],
        to_do: (
            Some("Copilot CLI skips a project's hooks until you trust this folder, which it asks on starting."),
            None,
        ),
    },
];
