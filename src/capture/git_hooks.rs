//! Reads the git hooks that a commit or push is about to run, for the checks whose passing leaves no output.

use std::{env, fs};

use crate::{
    judge::checks::hook_scripts::{self, SilentChecks},
    repo::{Repo, slashed},
    secrets,
    shell::{self, Context, Script},
    text,
};

/// A larger hook, or file that it uses, is not read.
const MAX_SCRIPT: u64 = 1 << 20;
/// Stands for the hook's file, which may lie outside the work tree.
const HOOK: &str = "git-hook";

/// Only the checks' commands are kept, as a hook's script may be private.
pub(super) fn silent_checks(repo: &Repo, script: &Script) -> SilentChecks {
    let of_hook = |(_, name): (usize, &str)| {
        let checks = hook_scripts::silent_checks(&parse(repo, name)?);
        let masked: Vec<String> = checks.iter().map(|command| secrets::mask(command).into_owned()).collect();
        (!masked.is_empty()).then(|| (name.to_owned(), masked))
    };
    hook_scripts::hooks_run(script).into_iter().filter_map(of_hook).collect()
}

/// The script that git runs as the hook `name`, or that Husky runs for it.
fn parse(repo: &Repo, name: &str) -> Option<Script> {
    let location = &repo.location;
    let dir = repo.setting("core.hooksPath").map_or(location.common_dir.join("hooks"), |dir| location.root.join(dir));
    let installed = dir.join(name);
    let is_executable = fs::metadata(&installed).is_ok_and(|file| cfg!(windows) || gix_fs::is_executable(&file));
    if !is_executable || env::var_os("HUSKY").is_some_and(|value| value == "0") {
        return None;
    }
    let (file, line) = match dir.parent().filter(|_| dir.ends_with("_") && dir.join("h").exists()) {
        Some(husky) => (husky.join(name), format!("sh -e {HOOK}")),
        None => (installed, format!("./{HOOK}")),
    };
    let read = |path: &str| {
        let file = if path == HOOK { file.clone() } else { location.absolute(path).ok()? };
        fs::metadata(&file).ok().filter(|found| found.is_file() && found.len() <= MAX_SCRIPT)?;
        Some(text::decode(&fs::read(file).ok()?).into_owned())
    };
    let root = slashed(&location.root);
    Some(shell::parse(&line, &Context { root: &root, cwd: &root, home: None, read: &read }))
}
