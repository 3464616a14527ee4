//! OpenCode, whose plugin (`hooks/opencode.js`) passes on each hook's arguments as `{"hook", "payload"}`, from the
//! project's directory. A subagent has a session of its own, and a turn's last text comes before its end.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::{
    Adapter, HookInput, Reply, Source,
    payload::{Lossy, file_activities, may_write, part, patched_files, tool_ended},
};
use crate::{
    agents::{Activity, Call, Ended},
    model::Ending,
    secrets,
};

pub const ADAPTER: Adapter = Adapter {
    name: "opencode",
    read,
    write,
    // The brief goes into the system prompt, which is built afresh: the plugin asks for all of it after each prompt.
    takes_context: |activity| matches!(activity, Activity::Start),
    runs_git_hooks: true,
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
    /// The plugin's own: this turn answers a challenge.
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
    let mut source = Source::new(&ADAPTER, session, None)?;
    let event = if hook == "event" { event } else { hook };
    if let Some(parent) = properties.info.parent.filter(|_| event == "session.created") {
        source.descends_from(&parent);
    }
    let actor = source.climb();
    let activities = match event.as_str() {
        "tool.execute.before" => {
            if actor.is_none() {
                source.memory().said.clear();
            }
            tool(&Input { args: output.args, ..input }, None, &mut source, actor)?
        }
        "tool.execute.after" => tool(&input, Some(ended(&input.tool, output)), &mut source, actor)?,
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
                tool(&Input { session: None, call, tool: name, args }, Some(ended), &mut source, actor)?;
            activities.retain(|activity| matches!(activity, Activity::AfterCommand(..)));
            activities
        }
        _ if actor.is_some() => return None,
        "session.created" | "experimental.chat.system.transform" => vec![Activity::Start],
        "chat.message" => {
            source.memory().said.clear();
            let typed = output.parts.into_iter().filter(|part| !part.synthetic).filter_map(|part| part.text);
            vec![Activity::Prompt(typed.map(|text| text.0).collect::<Vec<_>>().join("\n"))]
        }
        "experimental.text.complete" => {
            let mut memory = source.memory();
            let text = secrets::mask(&output.text.0) + "\n\n";
            if !memory.said.ends_with(&*text) {
                memory.said += &text;
            }
            return None;
        }
        "session.idle" => vec![Activity::TurnEnd { message: source.memory().said.trim_end().to_owned(), retry }],
        "dispose" => vec![Activity::End],
        _ => return None,
    };
    Some(source.tells_once(activities))
}

/// A tool's start, or with `ended` its end.
fn tool(input: &Input, ended: Option<Ended>, source: &mut Source, actor: Option<String>) -> Option<Vec<Activity>> {
    let args: Args = part(input.args).unwrap_or_default();
    let call = Call { id: input.call.clone(), actor, ..Call::default() };
    let call = match input.tool.as_str() {
        "write" | "edit" | "multiedit" => return Some(file_activities(&call.id, args.file_path, ended.is_none())),
        "apply_patch" | "patch" => {
            return Some(file_activities(&call.id, patched_files(&args.patch_text?.0), ended.is_none()));
        }
        "bash" => {
            source.enter(args.workdir);
            Call { line: args.command?.0, ..call }
        }
        // A server's tool is named `server_tool`.
        name if may_write(name.split_once('_')?.1) => Call { line: name.to_owned(), tool: true, ..call },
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

fn write(_: &Activity, reply: Reply) -> Value {
    match reply {
        Reply::Context(context) => json!({"context": context}),
        Reply::Deny(reason) => json!({"deny": reason}),
        Reply::Continue(reason) => json!({"followUp": reason}),
    }
}
