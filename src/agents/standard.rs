//! Hooks in the shape that Claude Code introduced and other agents follow: their settings, payloads and replies.

use std::path::PathBuf;

use jsonc_parser::cst::CstInputValue;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json, value::RawValue};

use super::{
    adapter::{Adapter, Read, Reply, Sender},
    mcp_shell,
    payload::{Lossy, command_activity, may_write, part, statement},
    report::{Activity, Call, Earlier, Ended, Written},
};

pub const fn adapter(name: &'static str, read: Read, is_readable: fn(&str) -> bool) -> Adapter {
    let takes_context = |activity: &Activity| matches!(activity, Activity::Start | Activity::Prompt(_));
    Adapter { name, read, is_readable, write, takes_context, runs_git_hooks: true }
}

/// The events that we ask for, where `tools` is a pattern for the tools that matter.
pub const fn events(tools: Option<&'static str>) -> [(&'static str, Option<&'static str>); 7] {
    [
        ("SessionStart", None),
        ("UserPromptSubmit", None),
        ("PreToolUse", tools),
        ("PostToolUse", tools),
        ("PostToolUseFailure", tools),
        ("Stop", None),
        ("SessionEnd", None),
    ]
}

/// One of our hooks, to be written in an agent's settings. What is written must stay the same across releases, as
/// some agents ask for approval again when it changes.
pub struct Entry {
    pub event: &'static str,
    pub matcher: Option<&'static str>,
    /// For a POSIX shell.
    pub command: String,
    /// In seconds.
    pub timeout: u32,
}

pub fn entry(Entry { matcher, command, timeout, .. }: Entry) -> CstInputValue {
    let hooks = jsonc_parser::json!([{"type": "command", "command": command, "timeout": timeout}]);
    let matcher = matcher.map(|matcher| ("matcher".to_owned(), matcher.into()));
    CstInputValue::Object(matcher.into_iter().chain([("hooks".to_owned(), hooks)]).collect())
}

#[derive(Deserialize)]
pub struct Payload<'a> {
    pub session_id: Option<String>,
    pub hook_event_name: String,
    pub cwd: Option<PathBuf>,
    pub transcript_path: Option<PathBuf>,
    /// The subagent that is at work, if any.
    pub agent_id: Option<String>,
    pub tool_name: Option<String>,
    pub tool_use_id: Option<String>,
    #[serde(borrow)]
    pub tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    pub tool_response: Option<&'a RawValue>,
    #[serde(borrow)]
    pub error: Option<&'a RawValue>,
    pub is_interrupt: Option<bool>,
    prompt: Option<Lossy>,
    last_assistant_message: Option<Lossy>,
    stop_hook_active: Option<bool>,
    /// Fields that Claude Code never sends, which give away another agent that runs its hooks.
    pub cursor_version: Option<IgnoredAny>,
    pub conversation_id: Option<IgnoredAny>,
    pub timestamp: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
pub struct Input {
    pub command: Option<Lossy>,
    #[serde(alias = "notebook_path")]
    file_path: Option<PathBuf>,
}

/// An agent's tools, and how to read their results.
pub struct Tools {
    /// Those that run the `command` of their input.
    pub shells: &'static [&'static str],
    /// Those that write the `file_path` of their input.
    pub editors: &'static [&'static str],
    /// How a shell, or a tool of an MCP server, ended. A status that the payload does not state must be `Unknown`.
    pub ended: fn(&Payload) -> Ended,
    /// What an editor's result says the file held before.
    pub earlier: fn(&Payload) -> Earlier,
}

impl Payload<'_> {
    pub fn sender(&self, adapter: &'static Adapter) -> Option<Sender> {
        Sender::new(adapter, self.session_id.clone()?, self.cwd.clone())
    }

    pub fn is_before_tool(&self) -> bool {
        self.hook_event_name == "PreToolUse"
    }

    pub fn input(&self) -> Input {
        part(self.tool_input).unwrap_or_default()
    }

    /// The tool's call. Some agents give it no id, so one is made from its input, which is the same before and after.
    pub fn call_id(&self) -> String {
        self.tool_use_id.clone().unwrap_or_else(|| Call::id_from(self.tool_input.map(RawValue::get)))
    }

    /// Whether it has the fields that its event or tool needs.
    pub fn is_complete(&self, tools: &Tools) -> bool {
        match (self.hook_event_name.as_str(), self.tool_name.as_deref()) {
            ("UserPromptSubmit", _) => self.prompt.is_some(),
            ("PreToolUse" | "PostToolUse", None) => false,
            ("PreToolUse" | "PostToolUse", Some(name)) if tools.shells.contains(&name) => {
                self.input().command.is_some()
            }
            ("PreToolUse" | "PostToolUse", Some(name)) if tools.editors.contains(&name) => {
                self.input().file_path.is_some()
            }
            _ => true,
        }
    }

    pub fn activity(&self, tools: &Tools) -> Option<Activity> {
        Some(match self.hook_event_name.as_str() {
            "SessionStart" => Activity::Start,
            "UserPromptSubmit" => Activity::Prompt(self.prompt.as_ref()?.0.clone()),
            "PreToolUse" | "PostToolUse" | "PostToolUseFailure" => self.tool_activity(tools)?,
            "Stop" => Activity::TurnEnd {
                message: self.last_assistant_message.as_ref().map(|message| message.0.clone()).unwrap_or_default(),
                retry: self.stop_hook_active == Some(true),
            },
            "SessionEnd" => Activity::End,
            _ => return None,
        })
    }

    fn tool_activity(&self, tools: &Tools) -> Option<Activity> {
        let (name, id) = (self.tool_name.as_deref()?, self.call_id());
        if tools.editors.contains(&name) {
            let path = self.input().file_path?;
            return match self.hook_event_name.as_str() {
                "PreToolUse" => Some(Activity::BeforeFile { call: id, path }),
                "PostToolUse" => {
                    let written = Written { earlier: (tools.earlier)(self), ..Written::default() };
                    Some(Activity::AfterFile { call: Some(id), path, written })
                }
                _ => None,
            };
        }
        let call = Call { id, actor: self.agent_id.clone(), ..Call::default() };
        let input = self.tool_input.filter(|_| name.starts_with("mcp__"));
        if let Some(line) = input.and_then(|input| mcp_shell::command(name, input.get())) {
            let ended = || mcp_shell::ended(self.tool_response.or(self.error).map_or("", RawValue::get));
            return Some(command_activity(Call { line, ..call }, self.is_before_tool(), ended));
        }
        let call = match tools.shells.contains(&name) {
            true => Call { line: self.input().command?.0, powershell: name == "PowerShell", ..call },
            false if name.starts_with("mcp__") => {
                let statement = statement(name, self.tool_input.map_or("", RawValue::get));
                let acts = may_write(name) || statement.is_some();
                acts.then(|| Call { line: name.to_owned(), tool: true, statement, ..call })?
            }
            false => return None,
        };
        Some(command_activity(call, self.is_before_tool(), || (tools.ended)(self)))
    }
}

fn write(activity: &Activity, reply: Reply) -> Value {
    match reply {
        Reply::Context(context) => {
            let event = if matches!(activity, Activity::Start) { "SessionStart" } else { "UserPromptSubmit" };
            json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}})
        }
        Reply::Deny(reason) => json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
        }}),
        Reply::Continue(reason) => json!({"decision": "block", "reason": reason}),
    }
}
