//! Qwen Code. Its hooks have the standard shape, and a command's exit status is in the text for the model.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    Agent, Ended, Hooks, Installed, Obstacle, UserFolder,
    payload::{part, read_settings, string, tool_ended},
    standard::{self, Payload, Tools},
};
use crate::model::Ending;

pub const AGENT: Agent = Agent {
    name: "qwen",
    title: "Qwen Code",
    adapter: standard::adapter("qwen", |json, _| TOOLS.read(&AGENT.adapter, json), |json| TOOLS.can_read(json)),
    resume: Some("qwen --resume"),
    programs: &["qwen"],
    traces: &[".qwen", "QWEN.md"],
    user: UserFolder { variable: Some("QWEN_HOME"), default: ".qwen", below: "" },
    hooks: Hooks::Settings { events: &standard::events(None), entry: standard::entry_for_any_shell, versioned: false },
    project_hooks: ".qwen/settings.json",
    project_to_do: Some(
        "Qwen Code runs these hooks only if you switch on `security.folderTrust.enabled`, trust this folder and start \
         it at the top. `git foreman init --global` needs none of that.",
    ),
    obstacle,
    markers: &["QWEN_CODE"],
    session_variables: &["QWEN_CODE_SESSION_ID"],
    settings_files: &[".qwen/settings.json", ".qwen/trustedfolders.json"],
    addresses: &["qwen-coder@alibabacloud.com"],
    project_mcp: &[".qwen/settings.json"],
    user_mcp: &["settings.json"],
    ..Agent::DEFAULTS
};

const TOOLS: Tools =
    Tools { shells: &["run_shell_command"], editors: &["write_file", "edit"], ended, ..Tools::DEFAULTS };

fn obstacle(hooks: &Installed) -> Option<Obstacle> {
    let asks = read_settings(&hooks.user_folder.join("settings.json"))["security"]["folderTrust"]["enabled"] == true;
    let fix = "git foreman init --agent qwen --global".into();
    let cause = "this folder is not explicitly trusted".into();
    (hooks.is_in_project() && !(asks && hooks.is_in_trusted_folder())).then_some(Obstacle { cause, fix, silent: false })
}

fn ended(payload: &Payload) -> Ended {
    #[derive(Deserialize)]
    struct Response<'a> {
        #[serde(borrow, rename = "llmContent")]
        text: &'a RawValue,
    }
    let failed = payload.hook_event_name == "PostToolUseFailure";
    if !payload.is_one_of(TOOLS.shells) {
        return tool_ended(failed);
    }
    let text = string(part(payload.tool_response).map(|response: Response| response.text).or(payload.error));
    // Its own lines come after the output, so a command that prints such lines changes nothing.
    let Some((shown, status)) = text.rsplit_once("\nExecution Error: ") else {
        let runs_on = text.lines().next().is_some_and(|line| line.to_lowercase().contains("background"));
        let ending = if runs_on { Ending::Background } else { Ending::Unknown };
        return Ended::new(if failed { Ending::Cancelled } else { ending }, "");
    };
    let code = status.lines().find_map(|line| line.strip_prefix("Exit Code: ")?.parse().ok());
    let output = shown.split_once("combined): ").map_or(shown, |(_, output)| output);
    let output = if output == "(empty)" { "" } else { output };
    Ended { cut: output.contains("TRUNCATED"), ..Ended::new(code.map_or(Ending::Cancelled, Ending::Exit), output) }
}
