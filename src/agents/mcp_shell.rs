//! Tools of MCP servers that run a command line on this machine. Their calls are recorded as that command.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use super::{payload::Lossy, report::Ended};
use crate::{
    model::Ending,
    text,
    words::{any_case, listed},
};

/// Names of servers or tools that run a shell.
const SHELLS: &str = "*shell* *bash* *terminal* *commander* *start_process";
/// Names of those whose shell is on another machine, in a container or in a database.
const ELSEWHERE: &str = "*ssh* *remote* *docker* *container* *kube* *k8s* *sandbox* *e2b* *daytona* *cloud* *adb* \
    *android* *mongo* *redis* *sql* *powershell*";

#[derive(Deserialize)]
struct Input {
    #[serde(alias = "cmd")]
    command: Option<Lossy>,
    code: Option<Lossy>,
    language: Option<String>,
    #[serde(alias = "workdir", alias = "working_directory", alias = "directory")]
    cwd: Option<String>,
    #[serde(alias = "hostname", alias = "container", alias = "container_id", alias = "pod", alias = "sandbox_id")]
    host: Option<IgnoredAny>,
}

/// The command line that a call runs, given the tool's full name and its input as JSON.
pub fn command(tool: &str, input: &str) -> Option<String> {
    let input: Input = serde_json::from_str(input).ok()?;
    let line = match &input.language {
        _ if input.host.is_some() || any_case::fits_any(ELSEWHERE, tool) => return None,
        Some(language) => input.code.or(input.command).filter(|_| listed("shell bash sh zsh", language))?,
        None => input.command.filter(|_| any_case::fits_any(SHELLS, tool))?,
    };
    let enter = input.cwd.map(|dir| format!("cd {} || exit\n", text::shell_word(&dir)));
    Some(enter.unwrap_or_default() + &line.0)
}

/// How the command ended, given the tool's reply as JSON. A call can succeed though its command failed, and a server
/// may shorten the output, so neither is trusted unless the reply states the exit status.
pub fn ended(reply: &str) -> Ended {
    let reply: Value = serde_json::from_str(reply).unwrap_or_default();
    let text = text_of(&reply);
    if text.trim() == "(no output)" {
        return Ended::new(Ending::Exit(0), "");
    }
    let fields = serde_json::from_str(&text).ok().filter(Value::is_object).unwrap_or(reply);
    let in_field = ["exit_code", "exitCode", "return_code", "returncode"].iter().find_map(|key| fields[key].as_i64());
    // Only a failure is taken from the text, as the command may have printed that line itself.
    let first_line = text.lines().next().unwrap_or_default().trim_start_matches("Error: ");
    let in_text = first_line.strip_prefix("Exit code").and_then(|code| code.trim_matches([':', ' ']).parse().ok());
    let code = in_field.or(in_text.filter(|code| *code != 0)).and_then(|code| i32::try_from(code).ok());
    let streams: Vec<&str> = ["stdout", "stderr", "output"].iter().filter_map(|key| fields[key].as_str()).collect();
    let output = if streams.is_empty() { text.clone() } else { streams.join("\n") };
    Ended { ending: code.map_or(Ending::Unknown, Ending::Exit), output, cut: code.is_none() }
}

/// The text of a reply, which is a string, a list of content blocks or an object that holds either.
fn text_of(reply: &Value) -> String {
    match reply {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks.iter().map(text_of).collect::<Vec<_>>().join("\n"),
        _ => ["text", "content", "result"].iter().find_map(|key| reply.get(key)).map(text_of).unwrap_or_default(),
    }
}
