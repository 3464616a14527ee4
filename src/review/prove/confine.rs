//! Keeps a command inside the copy: by its environment where that is enough, and otherwise by not running it.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use super::copy::Copy;
use crate::{
    judge::timeline,
    model::Doubt,
    repo::{git::REPOSITORY_VARIABLES, resolved, slashed},
    shell::{self, Context, Host, Place},
    text,
    words::{fits_any, listed},
};

/// Set for every process of a proof, to the folder that holds its copy.
pub const MARKER: &str = "FOREMAN_PROOF";
const PYTHON_GUARD: &str = include_str!("../../../templates/prove/sitecustomize.py");
/// The file that the guard makes when it refuses.
const REFUSED: &str = "left-the-copy";
/// These lie in the work tree only if that is the user's home.
const NOT_RELOCATED: &str = "HOME USERPROFILE FOREMAN_HOME TMPDIR TEMP TMP";

/// The command that runs `line` in the copy, or why none may.
pub fn command(copy: &Copy, line: &str) -> Result<Result<Command, Doubt>> {
    let line = copy.relocation.text(line);
    if let Some(doubt) = objection(copy, &line) {
        return Ok(Err(doubt));
    }
    let guard = copy.scratch.join("python");
    fs::create_dir_all(&guard)?;
    fs::write(guard.join("sitecustomize.py"), PYTHON_GUARD)?;
    let mut line = line.replace("PYTHONPATH=", &format!("PYTHONPATH={}:", text::shell_word(&slashed(&guard))));
    if !line.contains("--no-fail-fast") {
        line = line.replace("cargo test", "cargo test --no-fail-fast");
    }

    let mut command = Command::new(gix::path::env::shell());
    command.args(["-c", &line]).current_dir(&copy.dir);
    let inherited = |name: &str| env::var(name).ok().map(|value| copy.relocation.text(&value));
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    command
        .envs(names.filter(|it| !listed(NOT_RELOCATED, it)).filter_map(|it| inherited(&it).map(|value| (it, value))));
    for name in REPOSITORY_VARIABLES.into_iter().chain(["OLDPWD"]) {
        command.env_remove(name);
    }
    let in_front_of = |name: &str, dirs: Vec<PathBuf>| -> Result<OsString> {
        Ok(env::join_paths(dirs.into_iter().chain(inherited(name).iter().flat_map(env::split_paths)))?)
    };
    let tools = environment(copy).into_iter().flat_map(|dir| ["bin", "Scripts"].map(|name| dir.join(name)));
    command.env("PATH", in_front_of("PATH", tools.filter(|dir| dir.exists()).collect())?);
    command.env("PYTHONPATH", in_front_of("PYTHONPATH", [guard].into_iter().chain(python_sources(copy)).collect())?);
    let pytest_options = format!("--continue-on-collection-errors {}", inherited("PYTEST_ADDOPTS").unwrap_or_default());
    command.env("PYTEST_ADDOPTS", pytest_options.trim());
    command.env(MARKER, &copy.scratch).env("FOREMAN_PROOF_ROOT", copy.root()).env("FOREMAN_PROOF_COPY", &copy.dir);
    // Python takes a file of the same size and second for the one that it compiled.
    let switches = ["CI", "PYTHONDONTWRITEBYTECODE", "POETRY_VIRTUALENVS_IN_PROJECT", "PIPENV_VENV_IN_PROJECT"];
    command.envs(switches.map(|name| (name, "true")));
    if let Some(dir) = environment(copy) {
        command.env("VIRTUAL_ENV", dir);
    }
    // `uv run` would install the copy into an environment that outlasts it.
    if environment(copy).is_some() || env::var_os("UV_PROJECT_ENVIRONMENT").is_some() || line.contains("--active") {
        command.env("UV_NO_SYNC", "1");
    }
    if copy.files().any(|path| path.ends_with("Cargo.toml")) {
        command.env("CARGO_TARGET_DIR", copy.scratch.join("target"));
    }
    Ok(Ok(command))
}

/// Whether a test has reached for the work tree since this was last asked.
pub fn was_left(copy: &Copy) -> bool {
    fs::remove_file(copy.scratch.join(REFUSED)).is_ok()
}

/// The copy of the project's virtual environment.
fn environment(copy: &Copy) -> Option<PathBuf> {
    let active = env::var_os("VIRTUAL_ENV").and_then(|dir| copy.relocation.path(Path::new(&dir)));
    let usual = [".venv", "venv"].map(|name| copy.dir.join(name));
    active.into_iter().chain(usual).find(|dir| dir.join("bin").exists() || dir.join("Scripts").exists())
}

/// The folders that Python projects import their own code from. They go before any installed version of it.
fn python_sources(copy: &Copy) -> Vec<PathBuf> {
    let projects = copy.files().filter(|path| listed("pyproject.toml setup.py", crate::paths::file_name(path)));
    let projects = projects.filter(|path| !crate::paths::is_test(path));
    let folders = projects.filter_map(|path| Some(copy.dir.join(path).parent()?.to_owned()));
    let sources = folders.flat_map(|folder| [folder.join("src"), folder.join("lib"), folder]);
    sources.filter(|dir| dir.is_dir() && !dir.join("__init__.py").exists()).collect()
}

/// What the line, with the tasks and scripts behind it, would do outside the copy.
fn objection(copy: &Copy, line: &str) -> Option<Doubt> {
    let (root, home) = (slashed(&copy.dir), env::home_dir().map(|home| slashed(&home)));
    let read = |path: &str| Some(text::decode(&fs::read(copy.dir.join(path)).ok()?).into_owned());
    let context = Context { root: &root, cwd: &root, home: home.as_deref(), read: &read };
    let script = shell::parse(line, &context);
    let in_work_tree = |place: &Place| {
        let path = context.absolute(place).map(|path| resolved(Path::new(&path)));
        path.is_some_and(|path| path.starts_with(copy.root()) && !path.starts_with(&copy.scratch))
    };
    let leaves = |command: &shell::Command| match command.host {
        Host::Local => {
            let values = command.env.iter().filter_map(|(_, value)| value.as_ref());
            let words = command.args.iter().chain([&command.invoked]).chain(values);
            let places = words.flat_map(|word| [Some(&word.place), word.value_place.as_ref()]).flatten();
            matches!(command.dir, Place::Outside(_)) || places.chain([&command.dir]).any(in_work_tree)
        }
        // A container has the copy's code only if it is started on it.
        Host::Throwaway => !matches!(command.dir, Place::Repo(_)),
        Host::Container | Host::Remote => true,
    };
    let writes_outside = |place: Place| matches!(place, Place::Outside(path) if !path.starts_with("/dev/"));
    let commands = || script.commands.iter().filter(|command| !command.dead);
    if commands().any(leaves) || timeline::written(&script).any(writes_outside) {
        return Some(Doubt::LeavesCopy);
    }
    let makes_environment =
        commands().any(|it| fits_any("venv virtualenv", &it.program) || it.text().starts_with("uv venv"));
    let has_environment = makes_environment || environment(copy).is_some();
    commands().any(|command| installs_outside(command, has_environment)).then_some(Doubt::Installs)
}

fn installs_outside(command: &shell::Command, has_environment: bool) -> bool {
    let has = |words: &str| command.args.iter().any(|word| listed(words, &word.text));
    match command.program.as_str() {
        "npm" | "pnpm" | "yarn" | "bun" => has("link") || (has("install i add") && has("-g --global global")),
        "conda" | "mamba" | "micromamba" | "pipx" | "cargo" => {
            command.args.first().is_some_and(|it| it.text == "install")
        }
        "uv" if !has("pip") => false,
        program if fits_any("pip pip3* uv setup.py maturin", program) => {
            has("install uninstall develop sync") && (!has_environment || has("--user --system"))
        }
        _ => false,
    }
}
