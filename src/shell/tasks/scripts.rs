//! The script tables of Deno, Composer and Python's project managers.

use serde_json::Value;

use super::mise::strings;
use super::{File, Resolved, UNKNOWN, call, is_conventional, texts, with_args};
use crate::shell::plan::{Plan, Sources, Step};
use crate::shell::{Args, Command, Task, Word};
use crate::words::listed;

const COMPOSER_BUILT_IN: &str = "install i update u upgrade require remove dump-autoload dumpautoload show info \
    outdated validate audit init create-project config global exec why depends search self-update diagnose \
    clear-cache list licenses status bump reinstall";

/// Each Python runner's own file, the path to its tasks there, and the path in `pyproject.toml`.
const PYTHON: &[(&str, &str, &str, &str)] = &[
    ("pdm", "", "", "tool.pdm.scripts"),
    ("rye", "", "", "tool.rye.scripts"),
    ("poe", "", "", "tool.poe.tasks"),
    ("pixi", "pixi.toml", "tasks", "tool.pixi.tasks"),
    ("hatch", "hatch.toml", "envs.default.scripts", "tool.hatch.envs.default.scripts"),
    ("pipenv", "Pipfile", "scripts", ""),
];

/// The task that the first of `words` names, and its arguments.
fn request(words: &[Word]) -> Option<(Task, &str, &[Word])> {
    let (name, rest) = words.split_first()?;
    let rest = &rest[usize::from(rest.first().is_some_and(|word| word.text == "--"))..];
    Some((Task { names: texts([name]), args: texts(rest), ..Task::default() }, &name.text, rest))
}

pub(super) fn deno(command: &Command, sources: &mut dyn Sources) -> Option<Resolved> {
    let (_, rest) = command.args.split_first().filter(|(first, _)| first.text == "task")?;
    let (options, words) = Args::leading(rest, "-c --config --cwd -f --filter");
    let (task, name, passed) = request(words)?;
    let file = File::nearest(sources, "deno.json deno.jsonc")
        .filter(|_| !options.has("-c --config --cwd -f --filter -r --recursive"));
    let plan = file.and_then(|file| {
        let config: Value = jsonc_parser::parse_to_serde_value(&file.text, &Default::default()).ok()?;
        let task = config["tasks"].get(name)?;
        let dependencies = task["dependencies"].as_array().into_iter().flatten();
        let dependencies = dependencies.map(|name| call(&["deno", "task", name.as_str().unwrap_or(UNKNOWN)]));
        let own = task.as_str().or(task["command"].as_str()).map(|code| Step::code(&with_args(code, passed)));
        Some(file.plan("", dependencies.chain(own)))
    });
    Some((Task { filtered: options.has("-f --filter"), ..task }, plan))
}

pub(super) fn composer(command: &Command, sources: &mut dyn Sources) -> Option<Resolved> {
    let (_, words) = Args::leading(&command.args, "-d --working-dir");
    let words = match words.first()?.text.as_str() {
        "run" | "run-script" => Args::leading(&words[1..], "--timeout").1,
        name if listed(COMPOSER_BUILT_IN, name) => return None,
        _ => words,
    };
    let (task, name, passed) = request(words)?;
    let plan = File::within(sources, "", "composer.json").and_then(|file| {
        let config: Value = serde_json::from_str(&file.text).ok()?;
        let script = config["scripts"].get(name)?;
        let lines =
            script.as_array().map_or(std::slice::from_ref(script), Vec::as_slice).iter().filter_map(Value::as_str);
        let steps = lines.filter(|line| !line.starts_with("@putenv") && !line.starts_with("Composer\\")).map(|line| {
            Step::code(&match line.strip_prefix('@') {
                Some(line) if line.starts_with("php ") || line.starts_with("composer ") => with_args(line, passed),
                Some(script) => with_args(&format!("composer run {script}"), passed),
                None => with_args(line, passed),
            })
        });
        Some(file.plan("", steps))
    });
    Some((task, plan))
}

/// Whether `name` in `pdm run NAME` and the like is a task rather than a program.
pub(in crate::shell) fn is_python_task(command: &Command, name: &str, sources: &mut dyn Sources) -> bool {
    PYTHON.iter().any(|(runner, ..)| *runner == command.program)
        && (is_conventional(name) || python_plan(command, name, &[], sources).is_some())
}

pub(super) fn python(command: &Command, sources: &mut dyn Sources) -> Option<Resolved> {
    let valued = "-p --project -e --env --environment";
    let (_, mut words) = Args::leading(&command.args, valued);
    if command.program != "poe" {
        words = Args::leading(words.split_first().filter(|(first, _)| first.text == "run")?.1, valued).1;
    }
    let (task, name, passed) = request(words)?;
    Some((task, python_plan(command, name, passed, sources)))
}

fn python_plan(command: &Command, name: &str, passed: &[Word], sources: &mut dyn Sources) -> Option<Plan> {
    let (runner, own_file, own_path, shared_path) = PYTHON.iter().find(|(runner, ..)| *runner == command.program)?;
    let own = File::nearest(sources, own_file).map(|file| (file, own_path));
    let (file, path) = own.or_else(|| Some((File::nearest(sources, "pyproject.toml")?, shared_path)))?;
    let root = toml::Value::Table(file.text.parse().ok()?);
    let task = path.split('.').chain([name]).try_fold(&root, |table, key| table.get(key))?;
    let code = task.get("cmd").or(task.get("shell")).unwrap_or(task);
    let step = match code.as_str() {
        Some(code) if code.contains("{args") => return None,
        Some(code) => Step::code(&with_args(code, passed)),
        None if task.is_table() => {
            let words: Vec<&str> = strings(Some(code)).into_iter().collect::<Option<_>>()?;
            Step::words(words.into_iter().map(Word::literal).chain(passed.iter().cloned()))
        }
        None => return None,
    };
    // These runners also have hooks, dependencies and caches, which are not followed.
    let optional = *runner == "pixi" && task.get("inputs").is_some();
    Some(Plan { complete: false, ..file.plan("", [Step { optional, ..step }]) })
}
