//! Putting the proxy in front of the servers in agents' settings, and taking it out again.

mod files;
mod json;
mod toml;

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::Result;
use files::Config;
pub use files::Scope;
use serde::Serialize;
use serde_json::Value;

use crate::{
    agents::McpFormat,
    error,
    install::backup::{self, Backups},
    store::{home::Home, journal},
};

/// By name alone, so that a file which is committed works on every machine.
pub const PROGRAM: &str = "git-foreman";
/// Where the files' originals are kept, apart from `init`'s: both edit Gemini's settings, and each undoes only its own.
const ORIGINALS: &str = "mcp/wired";

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Wire,
    Unwire,
}

/// What was done to one file.
#[derive(Serialize)]
pub struct Report {
    pub file: PathBuf,
    pub servers: Vec<Server>,
    /// Why the file was left alone.
    pub error: Option<String>,
}

#[derive(Serialize)]
pub struct Server {
    pub name: String,
    #[serde(flatten)]
    pub state: State,
}

#[derive(Serialize, PartialEq)]
#[serde(tag = "state", content = "reason", rename_all = "snake_case")]
pub enum State {
    Wired,
    Unwired,
    AlreadyWired,
    Skipped(&'static str),
}

/// How a server's command line changes.
enum Edit {
    /// These words go in front of it.
    Prepend(Vec<String>),
    /// This many words come off its front, and this one becomes the program.
    Strip(usize, String),
}

/// Given a server's name and settings.
type Decide<'a> = &'a mut dyn FnMut(&str, &Value) -> Option<Edit>;

/// Reports on the files that have servers, or cannot be read.
pub fn apply(direction: Direction, scope: &Scope, home: &Home, dry_run: bool) -> Vec<Report> {
    let reports = scope.configs().into_iter().map(|config| {
        let mut servers = Vec::new();
        let error = rewrite(&config, direction, home, dry_run, &mut servers).err().map(|error| error::cause(&error));
        servers.retain(|_| error.is_none());
        Report { file: config.file, servers, error }
    });
    reports.filter(|report| !report.servers.is_empty() || report.error.is_some()).collect()
}

fn rewrite(config: &Config, direction: Direction, home: &Home, dry_run: bool, servers: &mut Vec<Server>) -> Result<()> {
    let is_ours = |content: &str| content.contains("foreman");
    let untouched = || !std::fs::read(&config.file).is_ok_and(|bytes| is_ours(&crate::text::decode(&bytes)));
    if direction == Direction::Unwire && untouched() {
        return Ok(());
    }
    let Some(content) = backup::read(&config.file)? else { return Ok(()) };
    let edited = edit(config, &content, direction, servers)?;
    if dry_run || edited == content {
        return Ok(());
    }
    let backups = Backups(home.folder(ORIGINALS)?);
    // The agent may have written the file meanwhile, so each edit is of what is there by then.
    let again = |content: &str| edit(config, content, direction, &mut Vec::new());
    if direction == Direction::Unwire && !(config.sections.is_some() && edited.contains(PROGRAM)) {
        backups.undo(&config.file, |content| again(content).map(Some))?;
    } else {
        backups.edit(&config.file, |content| again(content.unwrap_or_default()))?;
    }
    Ok(())
}

fn edit(config: &Config, content: &str, direction: Direction, servers: &mut Vec<Server>) -> Result<String> {
    let mut decide = |name: &str, settings: &Value| {
        let (state, edit) = plan(direction, name, settings)?;
        servers.push(Server { name: name.to_owned(), state });
        edit
    };
    match (config.format, &config.sections) {
        (McpFormat::Json(_), Some(sections)) => json::edit(content, sections, &mut decide),
        (McpFormat::Json(key), None) => json::edit(content, &[vec![(*key).to_owned()]], &mut decide),
        (McpFormat::Toml, _) => toml::edit(content, &mut decide),
    }
}

fn plan(direction: Direction, name: &str, settings: &Value) -> Option<(State, Option<Edit>)> {
    let words = command_line(settings);
    Some(match (direction, words.as_deref().and_then(wrapper_length)) {
        (Direction::Wire, Some(_)) => (State::AlreadyWired, None),
        (Direction::Unwire, Some(length)) => (State::Unwired, Some(Edit::Strip(length, (*words?.get(length)?).into()))),
        (Direction::Unwire, None) => return None,
        (Direction::Wire, None) => match obstacle(name, settings, words.as_deref()) {
            Some(reason) => (State::Skipped(reason), None),
            None => {
                let wrapper = [PROGRAM, "wrap", "--name", name, "--"];
                (State::Wired, Some(Edit::Prepend(wrapper.map(str::to_owned).into())))
            }
        },
    })
}

/// `command` and `args`, or OpenCode's `command` that is a list.
fn command_line(settings: &Value) -> Option<Vec<&str>> {
    match (&settings["command"], settings.get("args")) {
        (Value::Array(words), _) if !words.is_empty() => words.iter().map(Value::as_str).collect(),
        (program, None) => Some(vec![program.as_str()?]),
        (program, Some(arguments)) => [program].into_iter().chain(arguments.as_array()?).map(Value::as_str).collect(),
    }
}

/// How many words, up to and with `--`, run the proxy. People also write `git foreman`, or a path.
fn wrapper_length(words: &[&str]) -> Option<usize> {
    let program = Path::new(words.first()?).file_stem()?;
    let wraps = (program == PROGRAM && words[1..].starts_with(&["wrap"]))
        || (program == "git" && words[1..].starts_with(&["foreman", "wrap"]));
    Some(words.iter().position(|word| *word == "--").filter(|_| wraps)? + 1)
}

/// Why the proxy would break a server.
fn obstacle(name: &str, settings: &Value, words: Option<&[&str]>) -> Option<&'static str> {
    let own_path = ["env", "environment"].iter().find_map(|variables| settings[variables]["PATH"].as_str());
    let hides_us = |path: &str| {
        let holds_us = |dir: PathBuf| dir.join(format!("{PROGRAM}{}", env::consts::EXE_SUFFIX)).is_file();
        !["$PATH", "{PATH}", "env:PATH", "%PATH%"].iter().any(|inherited| path.contains(inherited))
            && !env::split_paths(path).any(holds_us)
    };
    let is_line = |word: &str| word.contains(' ') && !Path::new(word).is_file();
    match words {
        _ if ["url", "httpUrl", "serverUrl"].iter().any(|key| settings.get(key).is_some()) => Some(
            "it is remote, and a login (OAuth) is bound to its URL; `git foreman wrap --http` relays one that has none",
        ),
        None | Some([""]) => Some("it has no command that can be read"),
        Some([word]) if is_line(word) => Some("its command is a whole line; move the arguments into `args`"),
        _ if own_path.is_some_and(hides_us) => Some("it sets a PATH that git-foreman is not on"),
        _ if !journal::is_valid_id(name) => Some("its name is empty, too long or holds control characters"),
        _ => None,
    }
}
