//! The gate as a pre-push hook, beside whatever hook is there already.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use gix::bstr::ByteSlice;

use super::{
    Step,
    backup::{self, Backups, block},
    on_path,
};
use crate::{
    error::problem,
    repo::{Location, Repo, resolved, slashed},
    store::{self, remotes::KnownRemotes},
};

const HOOK: &str = include_str!("../../hooks/pre-push");
const SHEBANG: &str = "#!/bin/sh\n";
/// Where a hook that is no shell script moves to, to be run after the gate.
const KEPT: &str = "pre-push.before-foreman";
const CALL: &str = "git-foreman gate --pre-push";
const WHAT: &str = "the pre-push gate";
/// Git LFS adds its hook only where there is none, and without it pushes leave the large files behind.
const LFS: &str = "[ ! -d \"$(git rev-parse --git-common-dir)/lfs/objects\" ] || git lfs pre-push \"$@\" || exit\n";
/// A hook that Git LFS knows for its own, and brings up to date.
const LFS_ALONE: &str = "#!/bin/sh\ngit lfs pre-push \"$@\"\n";

fn backups(location: &Location) -> Backups {
    Backups(location.private_dir().join("installed"))
}

/// The file that git runs before a push.
fn git_hook(location: &Location) -> Result<PathBuf> {
    let dir = location.git().args(["rev-parse", "--git-path", "hooks"]).text()?;
    Ok(resolved(&location.root.join(dir)).join("pre-push"))
}

/// The file that Husky runs, if `hook` is Husky's.
fn behind_husky(hook: &Path) -> Option<PathBuf> {
    let dir = hook.parent().filter(|dir| dir.ends_with("_") && dir.join("h").exists())?;
    Some(dir.with_file_name("pre-push"))
}

/// The file that git runs before a push, or that Husky runs for it.
pub(super) fn file(location: &Location) -> Result<PathBuf> {
    git_hook(location).map(|hook| behind_husky(&hook).unwrap_or(hook))
}

fn mentions(file: &Path, text: &str) -> bool {
    fs::read(file).is_ok_and(|content| content.contains_str(text))
}

fn calls_gate(file: &Path) -> bool {
    mentions(file, "foreman gate")
}

fn lefthook_config(location: &Location) -> Option<PathBuf> {
    let names = ["lefthook", ".lefthook", ".config/lefthook"]
        .iter()
        .flat_map(|stem| ["yml", "yaml", "toml", "json"].map(|end| format!("{stem}.{end}")));
    names.map(|name| location.root.join(name)).find(|file| file.exists())
}

/// Whether the user wants pushes gated: `init` put the gate here, or some hook calls it.
pub fn is_wanted(location: &Location) -> bool {
    wanted_marker(location).exists() || is_in_place(location)
}

pub fn is_in_place(location: &Location) -> bool {
    file(location).into_iter().chain(lefthook_config(location)).any(|file| calls_gate(&file))
}

/// Whether a plain `git push` in this work tree reaches the gate. Husky's and Lefthook's files can name it while those
/// tools are not set up here, or are switched off.
pub fn will_run(location: &Location) -> bool {
    let Ok(hook) = git_hook(location) else { return false };
    let is_off = |variable: &str| env::var(variable).is_ok_and(|value| value == "0" || value == "false");
    let by_husky = || !is_off("HUSKY") && behind_husky(&hook).is_some_and(|file| calls_gate(&file));
    let by_lefthook = || {
        !is_off("LEFTHOOK")
            && mentions(&hook, "lefthook")
            && lefthook_config(location).is_some_and(|it| calls_gate(&it))
    };
    !is_dormant(&hook) && hook.exists() && (calls_gate(&hook) || by_husky() || by_lefthook())
}

/// Whether a new work tree gets the same hook.
pub fn serves_all_work_trees(location: &Location) -> bool {
    git_hook(location).is_ok_and(|hook| hook.starts_with(&location.common_dir))
}

fn wanted_marker(location: &Location) -> PathBuf {
    backups(location).0.join("gate")
}

/// Says that a submodule has its gate from the repository around it, and loses it with that one's.
fn inherited_marker(location: &Location) -> PathBuf {
    backups(location).0.join("inherited")
}

/// Gates this repository, and its submodules that are checked out.
pub fn install(location: &Location) -> Result<Vec<Step>> {
    let mut steps = install_in(location)?;
    fs::remove_file(inherited_marker(location)).ok();
    for submodule in Repo::open(location.clone())?.submodules()? {
        // A hook among the submodule's own files is not ours to edit.
        let is_free = !wanted_marker(&submodule).exists() || inherited_marker(&submodule).exists();
        if is_free && file(&submodule)?.starts_with(&submodule.common_dir) {
            store::prepare(&submodule)?;
            steps.extend(install_in(&submodule)?);
            fs::write(inherited_marker(&submodule), "")?;
        }
    }
    Ok(steps)
}

fn install_in(location: &Location) -> Result<Vec<Step>> {
    let file = file(location)?;
    fs::create_dir_all(&backups(location).0)?;
    fs::write(wanted_marker(location), "")?;
    // The name on the PATH outlasts an upgrade, where the file that it links to may not.
    let program = on_path("git-foreman").map_or_else(env::current_exe, std::path::absolute)?;
    fs::write(backups(location).0.join("program"), slashed(&program))?;
    let repo = Repo::open(location.clone())?;
    KnownRemotes::read(&repo).write(&repo)?;
    if !file.starts_with(&location.root) && !file.starts_with(&location.common_dir) {
        let what = format!(
            "{} serves other repositories too, so it was left alone. To gate pushes, add this line to it:\n{CALL} \"$1\" || exit 1",
            file.display()
        );
        return Ok(if is_in_place(location) {
            vec![Step::of(file, WHAT, Ok(false))]
        } else {
            vec![Step::ToDo { what }]
        });
    }
    let mut steps = vec![Step::of(file.clone(), WHAT, add_to(&file, &backups(location)))];
    if let Some(config) = lefthook_config(location)
        .filter(|config| backup::read(config).is_ok_and(|text| !text.unwrap_or_default().contains("foreman gate")))
    {
        let job = format!("pre-push:\n  commands:\n    foreman:\n      run: {CALL} {{1}}\n      use_stdin: true");
        steps.push(Step::ToDo {
            what: format!("Lefthook rewrites that hook. To keep the gate, add this to {}:\n{job}", config.display()),
        });
    }
    Ok(steps)
}

/// Git skips a hook that is not executable. Husky does not.
pub(super) fn is_dormant(file: &Path) -> bool {
    file.metadata().is_ok_and(|found| cfg!(unix) && !gix_fs::is_executable(&found))
        && !file.with_file_name("_").exists()
}

fn add_to(file: &Path, backups: &Backups) -> Result<bool> {
    let ours = HOOK.replace("\r\n", "\n");
    let ours = ours.strip_prefix(SHEBANG).unwrap_or(&ours);
    // A hook that git was not running must not start to run, and one behind a link may be shared.
    let foreign = file.is_symlink()
        || is_dormant(file)
        || backup::read(file).map_or(true, |hook| hook.is_some_and(|hook| !is_shell(&hook)));
    if foreign {
        anyhow::ensure!(
            !file.with_file_name(KEPT).exists(),
            problem!("{KEPT} is in the way"; "move it elsewhere, and try again")
        );
        fs::rename(file, file.with_file_name(KEPT))?;
    }
    let changed = backups.edit(file, |hook| {
        let hook = hook.map_or_else(
            || format!("{SHEBANG}{}", if foreign { chain() } else { LFS.to_owned() }),
            |hook| block::without(hook).unwrap_or_else(|| hook.to_owned()),
        );
        let (first, rest) = hook.split_once('\n').unwrap_or((&hook, ""));
        Ok(if first.starts_with("#!") { format!("{first}\n{ours}{rest}") } else { format!("{ours}{hook}") })
    })?;
    if is_dormant(file) {
        make_executable(file)?;
    }
    Ok(changed)
}

#[cfg_attr(not(unix), allow(unused_variables))]
fn make_executable(file: &Path) -> Result<()> {
    #[cfg(unix)]
    fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}

fn chain() -> String {
    format!("[ ! -x \"$(dirname \"$0\")/{KEPT}\" ] || exec \"$(dirname \"$0\")/{KEPT}\" \"$@\"\n")
}

/// Git runs a hook that has no `#!` line with the shell.
fn is_shell(hook: &str) -> bool {
    let first = hook.lines().next().unwrap_or_default();
    let names_shell = first.split([' ', '/']).any(|word| matches!(word, "sh" | "bash" | "dash" | "zsh" | "ksh"));
    if first.starts_with("#!") { names_shell } else { !hook.contains('\0') }
}

pub fn uninstall(location: &Location) -> Result<Vec<Step>> {
    let mut steps = uninstall_in(location)?;
    for submodule in Repo::open(location.clone())?.submodules()? {
        if fs::remove_file(inherited_marker(&submodule)).is_ok() {
            steps.extend(uninstall_in(&submodule)?);
        }
    }
    Ok(steps)
}

fn uninstall_in(location: &Location) -> Result<Vec<Step>> {
    let file = file(location)?;
    fs::remove_file(wanted_marker(location)).ok();
    if !mentions(&file, block::START) {
        return Ok(Vec::new());
    }
    let ran_lfs = mentions(&file, LFS) && location.common_dir.join("lfs/objects").is_dir();
    let removed = backups(location).undo(&file, |hook| {
        let Some(rest) = block::without(hook) else { return Ok(Some(hook.to_owned())) };
        // If the user has added lines, those of ours that run their earlier hook or Git LFS must stay with them.
        let theirs = rest.replace(&chain(), "").replace(LFS, "");
        Ok((!theirs.trim().is_empty() && theirs.trim() != SHEBANG.trim()).then_some(rest))
    });
    if !file.exists() && file.with_file_name(KEPT).symlink_metadata().is_ok() {
        fs::rename(file.with_file_name(KEPT), &file)?;
    } else if !file.exists() && ran_lfs {
        fs::create_dir_all(file.parent().expect("it is in a folder"))?;
        fs::write(&file, LFS_ALONE)?;
        make_executable(&file)?;
    }
    Ok(vec![Step::of(file, WHAT, removed)])
}
