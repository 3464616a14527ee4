//! The demo's repository, and an agent that acts in it and reports through the hooks as Claude Code does.

use std::{
    cell::Cell,
    env,
    ffi::{OsStr, OsString},
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{agents, store::home::Home, text};

pub struct Stage {
    pub repo: PathBuf,
    dir: PathBuf,
    home: PathBuf,
    path: OsString,
    calls: Cell<usize>,
}

impl Stage {
    pub fn new(dir: &Path, home: &Home) -> Result<Self> {
        let own = env::current_exe()?.parent().context("this program has no folder")?.to_owned();
        let path =
            env::join_paths([own].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap_or_default())))?;
        let repo = dir.join("shop");
        fs::create_dir(&repo)?;
        fs::write(dir.join("gitconfig"), "")?;
        Ok(Self { repo, dir: dir.to_owned(), home: home.dir.clone(), path, calls: Cell::new(0) })
    }

    /// A command that none of the user's git settings, or the agent that they may be in, can reach.
    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let inherited = env::vars_os()
            .map(|(name, _)| name)
            .filter(|name| name.to_string_lossy().starts_with("GIT_") && name != "GIT_EXEC_PATH");
        for name in inherited.chain(agents::inherited().map(OsString::from)) {
            command.env_remove(name);
        }
        command.current_dir(&self.repo).env("PATH", &self.path).env("FOREMAN_HOME", &self.home).stdin(Stdio::null());
        command.env("GIT_CONFIG_GLOBAL", self.dir.join("gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    /// Runs a line of shell, and returns its exit status and output.
    pub fn try_shell(&self, line: &str) -> Result<(i32, String)> {
        let output = self
            .command(gix::path::env::shell())
            .args(["-c", &format!("exec 2>&1; {line}")])
            .output()
            .context("cannot start a shell")?;
        Ok((output.status.code().unwrap_or(1), text::decode(&output.stdout).trim_end().to_owned()))
    }

    pub fn shell(&self, line: &str) -> Result<()> {
        let (status, output) = self.try_shell(line)?;
        ensure!(status == 0, "the demo's `{line}` failed: {output}");
        Ok(())
    }

    pub fn write(&self, path: &str, content: &str) -> Result<()> {
        let file = self.repo.join(path);
        file.parent().map(fs::create_dir_all).transpose()?;
        Ok(fs::write(file, content)?)
    }

    pub fn session(&self, id: &'static str, prompt: &str) -> Result<Agent<'_>> {
        let agent = Agent { stage: self, id };
        agent.hook("UserPromptSubmit", json!({"prompt": prompt}))?;
        Ok(agent)
    }
}

pub struct Agent<'a> {
    stage: &'a Stage,
    id: &'static str,
}

impl Agent<'_> {
    fn hook(&self, event: &str, mut payload: Value) -> Result<()> {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.id.into();
        payload["cwd"] = json!(self.stage.repo);
        let mut hook = self
            .stage
            .command(env::current_exe()?)
            .args(["hook", "claude-code"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()?;
        hook.stdin.take().context("the hook has no input")?.write_all(payload.to_string().as_bytes())?;
        hook.wait()?;
        Ok(())
    }

    /// Reports a tool around `act`, which gives the exit status and output.
    fn tool(self, name: &str, input: Value, act: impl FnOnce() -> Result<(i32, String)>) -> Result<Self> {
        let id = self.stage.calls.replace(self.stage.calls.get() + 1);
        let mut payload = json!({"tool_name": name, "tool_input": input, "tool_use_id": format!("call-{id}")});
        self.hook("PreToolUse", payload.clone())?;
        let (event, field, result) = match act()? {
            (0, output) => ("PostToolUse", "tool_response", json!({"stdout": output})),
            (status, output) => ("PostToolUseFailure", "error", format!("Exit code {status}\n{output}").into()),
        };
        payload[field] = result;
        self.hook(event, payload)?;
        Ok(self)
    }

    pub fn writes(self, path: &str, content: &str) -> Result<Self> {
        let stage = self.stage;
        self.tool("Write", json!({"file_path": stage.repo.join(path)}), || {
            stage.write(path, content).map(|()| (0, String::new()))
        })
    }

    pub fn runs(self, line: &str) -> Result<Self> {
        let stage = self.stage;
        self.tool("Bash", json!({"command": line}), || stage.try_shell(line))
    }

    pub fn says(self, message: &str) -> Result<()> {
        self.hook("Stop", json!({"last_assistant_message": message}))
    }
}
