//! Hooks in the shape that Claude Code introduced and other agents follow: their settings, payloads and replies.

use std::path::PathBuf;

use jsonc_parser::cst::CstInputValue;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json, value::RawValue};

use super::{
    adapter::{Adapter, HookInput, Read, Reply, Sender},
    mcp_shell, patch,
    payload::{Lossy, command_activity, file_activities, may_act, may_write, part, statement, tool_ended},
    report::{Activity, Call, Earlier, Ended, Written},
    shells,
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
    group(matcher, jsonc_parser::json!([{"type": "command", "command": command, "timeout": timeout}]))
}

/// For an agent that runs hooks in PowerShell or cmd on Windows.
pub fn entry_for_any_shell(it: Entry) -> CstInputValue {
    entry(Entry { command: shells::for_any(&it.command), ..it })
}

pub fn group(matcher: Option<&str>, hooks: CstInputValue) -> CstInputValue {
    let matcher = matcher.map(|matcher| ("matcher".to_owned(), matcher.into()));
    CstInputValue::Object(matcher.into_iter().chain([("hooks".to_owned(), hooks)]).collect())
}

#[derive(Deserialize)]
pub struct Payload<'a> {
    #[serde(alias = "sessionId")]
    pub session_id: Option<String>,
    #[serde(alias = "hookEventName")]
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
    #[serde(alias = "input")]
    pub command: Option<Lossy>,
    #[serde(alias = "notebook_path", alias = "filePath")]
    file_path: Option<PathBuf>,
    /// Where a command runs.
    directory: Option<PathBuf>,
    #[serde(default, alias = "isBackground", alias = "fireAndForget")]
    pub in_background: bool,
}

/// An agent's tools, and how to read their results.
pub struct Tools {
    /// Those that run the `command` of their input.
    pub shells: &'static [&'static str],
    /// Those that write the `file_path` of their input.
    pub editors: &'static [&'static str],
    /// Those whose `command` is a patch in the `apply_patch` format.
    pub patchers: &'static [&'static str],
    /// How a shell, or a tool of an MCP server, ended. A status that the payload does not state must be `Unknown`.
    pub ended: fn(&Payload) -> Ended,
    /// What an editor's result says the file held before.
    pub earlier: fn(&Payload) -> Earlier,
}

impl Tools {
    pub const DEFAULTS: Self =
        Self { shells: &[], editors: &[], patchers: &[], ended: |_| tool_ended(false), earlier: |_| Earlier::Unknown };

    /// Reads a payload of an agent that has nothing else of its own.
    pub fn read(&self, adapter: &'static Adapter, json: &str) -> Option<HookInput> {
        let payload: Payload = serde_json::from_str(json).ok()?;
        let mut sender = payload.sender(adapter)?;
        sender.enter(payload.input().directory.filter(|_| payload.is_one_of(self.shells)));
        Some(sender.reports_once(payload.activities(self)?))
    }

    pub fn can_read(&self, json: &str) -> bool {
        serde_json::from_str::<Payload>(json).is_ok_and(|payload| payload.is_complete(self))
    }
}

impl Payload<'_> {
    pub fn sender(&self, adapter: &'static Adapter) -> Option<Sender> {
        let sender = Sender::new(adapter, self.session_id.clone()?, self.cwd.clone())?;
        Some(Sender { transcript: self.transcript_path.clone(), ..sender })
    }

    pub fn is_one_of(&self, tools: &[&str]) -> bool {
        self.tool_name.as_deref().is_some_and(|name| tools.contains(&name))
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
            ("PreToolUse" | "PostToolUse", Some(_))
                if self.is_one_of(tools.shells) || self.is_one_of(tools.patchers) =>
            {
                self.input().command.is_some()
            }
            ("PreToolUse" | "PostToolUse", Some(name)) if tools.editors.contains(&name) => {
                self.input().file_path.is_some()
            }
            _ => true,
        }
    }

    pub fn activities(&self, tools: &Tools) -> Option<Vec<Activity>> {
        if !self.is_one_of(tools.patchers) || !matches!(&*self.hook_event_name, "PreToolUse" | "PostToolUse") {
            return Some(vec![self.activity(tools)?]);
        }
        Some(file_activities(&self.call_id(), patch::files(&self.input().command?.0), self.is_before_tool()))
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
            true => Call { line: self.input().command?.0, powershell: name.eq_ignore_ascii_case("PowerShell"), ..call },
            false if name.starts_with("mcp__") => {
                let statement = statement(name, self.tool_input.map_or("", RawValue::get));
                let acts = may_write(name) || statement.is_some();
                acts.then(|| Call { line: name.to_owned(), tool: true, statement, ..call })?
            }
            false => may_act(name).then(|| Call { line: name.to_owned(), tool: true, ..call })?,
        };
        Some(command_activity(call, self.is_before_tool(), || (tools.ended)(self)))
    }
}

pub fn write(activity: &Activity, reply: Reply) -> Value {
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
