//! OpenCode, whose plugin (`hooks/opencode.js`) passes on each hook's arguments as `{"hook", "payload"}`, from the
//! project's directory. A subagent has a session of its own, and a turn's last text comes before its end.

#[cfg(feature = "opencode-history")]
mod history;

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    Activity, Adapter, Agent, Call, Ended, HookInput, Hooks, McpFormat, Sender, UserFolder, patch,
    payload::{Lossy, file_activities, may_act, may_write, part, statement, tool_ended},
    plugin,
};
use crate::{model::Ending, secrets};

pub const AGENT: Agent = Agent {
    name: "opencode",
    title: "OpenCode",
    adapter: Adapter {
        name: "opencode",
        read,
        is_readable: |json| serde_json::from_str::<Line>(json).is_ok(),
        write: plugin::write,
        // The brief goes into the system prompt, which is built afresh: the plugin asks for all of it after each prompt.
        takes_context: |activity| matches!(activity, Activity::Start),
        runs_git_hooks: true,
    },
    resume: Some("opencode --session"),
    programs: &["opencode"],
    traces: &[".opencode", "opencode.json", "opencode.jsonc"],
    user: UserFolder { variable: Some("XDG_CONFIG_HOME"), default: ".config", below: "opencode" },
    hooks: Hooks::Plugin(include_str!("../../../hooks/opencode.js")),
    project_hooks: ".opencode/plugins/git-foreman.js",
    user_hooks: "plugins/git-foreman.js",
    markers: &["OPENCODE"],
    session_variables: &["OPENCODE_SESSION_ID"],
    settings_files: &["opencode.json", "opencode.jsonc"],
    settings_folders: &[".opencode", ".config/opencode"],
    addresses: &["noreply@opencode.ai"],
    accounts: &["opencode-agent[bot]"],
    author_names: &["opencode"],
    project_mcp: &["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"],
    user_mcp: &["opencode.json", "opencode.jsonc", "config.json"],
    mcp_format: McpFormat::Json("mcp"),
    #[cfg(feature = "opencode-history")]
    transcripts: Some(history::TRANSCRIPTS),
    ..Agent::DEFAULTS
};

#[derive(Deserialize)]
struct Line<'a> {
    hook: String,
    #[serde(borrow)]
    payload: Payload<'a>,
}

/// A hook has `input` and `output`; an event of the bus has `type` and `properties`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload<'a> {
    #[serde(borrow)]
    input: Input<'a>,
    #[serde(borrow)]
    output: Output<'a>,
    #[serde(rename = "type")]
    event: String,
    #[serde(borrow)]
    properties: Properties<'a>,
    /// Added by our plugin, if this turn answers a challenge.
    retry: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input<'a> {
    #[serde(rename = "sessionID")]
    session: Option<String>,
    #[serde(rename = "callID")]
    call: String,
    tool: String,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Output<'a> {
    #[serde(borrow)]
    args: Option<&'a RawValue>,
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
    output: Option<Lossy>,
    is_error: bool,
    text: Lossy,
    #[serde(borrow)]
    parts: Vec<Part<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Properties<'a> {
    #[serde(rename = "sessionID")]
    session: Option<String>,
    info: Info,
    #[serde(borrow)]
    part: Part<'a>,
}

#[derive(Default, Deserialize)]
struct Info {
    id: Option<String>,
    #[serde(rename = "parentID")]
    parent: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part<'a> {
    text: Option<Lossy>,
    synthetic: bool,
    tool: String,
    #[serde(rename = "callID")]
    call: String,
    #[serde(borrow)]
    state: Option<State<'a>>,
}

#[derive(Deserialize)]
struct State<'a> {
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    error: Option<Lossy>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Args {
    command: Option<Lossy>,
    workdir: Option<PathBuf>,
    file_path: Option<PathBuf>,
    patch_text: Option<Lossy>,
}

#[derive(Default, Deserialize)]
struct Metadata {
    exit: Option<i32>,
    truncated: Option<bool>,
}

fn read(json: &str, _: Option<&str>) -> Option<HookInput> {
    let Line { hook, payload: Payload { input, output, event, properties, retry } } =
        serde_json::from_str(json).ok()?;
    let session = input.session.clone().or(properties.session).or(properties.info.id)?;
    let mut sender = Sender::new(&AGENT.adapter, session, None)?;
    let event = if hook == "event" { event } else { hook };
    if let Some(parent) = properties.info.parent.filter(|_| event == "session.created") {
        sender.set_parent(&parent);
    }
    let actor = sender.switch_to_root();
    let activities = match event.as_str() {
        "tool.execute.before" => {
            if actor.is_none() {
                sender.memory().notes.said.clear();
            }
            tool(&Input { args: output.args, ..input }, None, &mut sender, actor)?
        }
        "tool.execute.after" => tool(&input, Some(ended(&input.tool, output)), &mut sender, actor)?,
        "message.part.updated" => {
            let Part { tool: name, call, state, .. } = properties.part;
            let State { input: args, error } = state?;
            // A command that was declined or refused ends in an error too, and never ran.
            let ended = match (name.as_str(), error?.0.contains("abort")) {
                (_, true) => Ended::new(Ending::Cancelled, ""),
                ("bash", false) => return None,
                _ => tool_ended(true),
            };
            let mut activities =
                tool(&Input { session: None, call, tool: name, args }, Some(ended), &mut sender, actor)?;
            activities.retain(|activity| matches!(activity, Activity::AfterCommand(..)));
            activities
        }
        _ if actor.is_some() => return None,
        "session.created" | "experimental.chat.system.transform" => vec![Activity::Start],
        "chat.message" => {
            sender.memory().notes.said.clear();
            let typed = output.parts.into_iter().filter(|part| !part.synthetic).filter_map(|part| part.text);
            vec![Activity::Prompt(typed.map(|text| text.0).collect::<Vec<_>>().join("\n"))]
        }
        "experimental.text.complete" => {
            let mut memory = sender.memory();
            let text = secrets::mask(&output.text.0) + "\n\n";
            if !memory.notes.said.ends_with(&*text) {
                memory.notes.said += &text;
            }
            return None;
        }
        "session.idle" => vec![Activity::TurnEnd { message: sender.memory().notes.said.trim_end().to_owned(), retry }],
        "dispose" => vec![Activity::End],
        _ => return None,
    };
    Some(sender.reports_once(activities))
}

/// A tool's start, or with `ended` its end.
fn tool(input: &Input, ended: Option<Ended>, sender: &mut Sender, actor: Option<String>) -> Option<Vec<Activity>> {
    let args: Args = part(input.args).unwrap_or_default();
    let call = Call { id: input.call.clone(), actor, ..Call::default() };
    let call = match input.tool.as_str() {
        "write" | "edit" | "multiedit" => return Some(file_activities(&call.id, args.file_path, ended.is_none())),
        "apply_patch" | "patch" => {
            return Some(file_activities(&call.id, patch::files(&args.patch_text?.0), ended.is_none()));
        }
        "bash" => {
            sender.enter(args.workdir);
            Call { line: args.command?.0, ..call }
        }
        // A server's tool is named `server_tool`.
        name if name.split_once('_').map_or_else(|| may_act(name), |(_, tool)| may_write(tool)) => {
            let statement = statement(name, input.args.map_or("", RawValue::get));
            Call { line: name.to_owned(), tool: true, statement, ..call }
        }
        _ => return None,
    };
    Some(vec![match ended {
        Some(ended) => Activity::AfterCommand(call, ended),
        None => Activity::BeforeCommand(call),
    }])
}

fn ended(tool: &str, output: Output) -> Ended {
    if tool != "bash" {
        return tool_ended(output.is_error);
    }
    let Metadata { exit, truncated } = part(output.metadata).unwrap_or_default();
    let ending = exit.map_or(Ending::Cancelled, Ending::Exit);
    Ended { ending, output: output.output.unwrap_or_default().0, cut: truncated == Some(true) }
}
