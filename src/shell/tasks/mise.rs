//! mise's tasks, from its TOML files and its task directories.

use toml::{Table, Value};

use super::{File, Resolved, UNKNOWN, call, fill, recipe_line, texts, with_args};
use crate::shell::plan::{Plan, Sources, Step, script_step};
use crate::shell::{Args, Command, Task, Word};
use crate::words::{entries, fits_glob};

const CONFIGS: &str =
    "mise.toml .mise.toml mise/config.toml .mise/config.toml .config/mise.toml .config/mise/config.toml";
const TASK_DIRS: &str = "mise-tasks .mise-tasks mise/tasks .mise/tasks .config/mise/tasks";
const VALUED: &str = "-C --cd -E --env -j --jobs -o --output -t --tool";
const MAX_TASKS: usize = 16;

pub(super) fn resolve(command: &Command, sources: &mut dyn Sources) -> Option<Resolved> {
    let (_, words) = Args::leading(&command.args, VALUED);
    let skipped = match words.iter().take(2).map(|word| word.text.as_str()).collect::<Vec<_>>()[..] {
        ["tasks" | "task", "run"] => 2,
        ["run" | "r", ..] => 1,
        [name, ..] if super::is_conventional(name) && name != "fmt" => 0,
        _ => return None,
    };
    let (args, words) = Args::leading(&words[skipped..], VALUED);
    let mut task = Task { dry_run: args.has("-n --dry-run"), ..Task::default() };
    let config = File::nearest(sources, CONFIGS).unwrap_or(File { dir: String::new(), text: String::new() });
    let table: Table = config.text.parse().unwrap_or_default();
    let mut plan = Plan::of([]);
    for (index, group) in words.split(|word| word.text == ":::").enumerate() {
        let name = group.first().map_or("default", |name| &name.text);
        let passed: Vec<Word> = group.iter().skip(1).filter(|word| word.text != "--").cloned().collect();
        task.names.extend(texts(group.first()));
        task.args.extend(texts(&passed));
        let tasks = table.get("tasks").and_then(Value::as_table);
        let found = (index < MAX_TASKS).then(|| {
            tasks
                .and_then(|tasks| from_table(&config, tasks, name, &passed))
                .or_else(|| from_file(&config, name, &passed, sources))
        });
        match found.flatten() {
            Some(found) => plan.steps.extend(found.steps),
            None => plan.complete = false,
        }
    }
    Some((task, Some(plan)))
}

/// A string, or the strings in an array. Anything else is `None`.
pub(super) fn strings(value: Option<&Value>) -> Vec<Option<&str>> {
    match value {
        Some(Value::Array(items)) => items.iter().map(Value::as_str).collect(),
        other => other.map(Value::as_str).into_iter().collect(),
    }
}

fn dependency(name: Option<&str>) -> Step {
    let words: Vec<&str> = ["mise", "run"].into_iter().chain(name.unwrap_or(UNKNOWN).split_whitespace()).collect();
    call(&words)
}

fn from_table(file: &File, tasks: &Table, name: &str, passed: &[Word]) -> Option<Plan> {
    if name.contains('*') {
        let names = tasks.keys().filter(|task| fits_glob(name, task) && !task.contains('*'));
        return Some(file.plan("", names.map(|name| dependency(Some(name)))));
    }
    let task =
        tasks.get(name).or_else(|| tasks.values().find(|task| strings(task.get("alias")).contains(&Some(name))))?;
    let lines = strings(if task.is_table() { task.get("run").or(task.get("file")) } else { Some(task) });
    let root = |name: &str| matches!(name, "config_root" | "cwd").then(|| ".".to_owned());
    let own = lines.iter().enumerate().map(|(index, line)| {
        let code = fill(line.unwrap_or(UNKNOWN), root);
        let step = match code.trim_start().starts_with("#!") {
            true => script_step(code.trim_start(), Vec::new()).unwrap_or_else(|| recipe_line(UNKNOWN, "")),
            false => recipe_line(&with_args(&code, passed.iter().filter(|_| index + 1 == lines.len())), "-e"),
        };
        // A task with `sources` is skipped while its outputs are fresh.
        Step { optional: step.optional || task.get("sources").is_some() || task.get("shell").is_some(), ..step }
    });
    let dependencies = |key| file.plan("", strings(task.get(key)).into_iter().map(dependency)).steps;
    let dir = task.get("dir").and_then(Value::as_str).map(|dir| fill(dir, root)).unwrap_or_default();
    Some(file.plan(&dir, dependencies("depends").into_iter().chain(own).chain(dependencies("depends_post"))))
}

fn from_file(config: &File, name: &str, passed: &[Word], sources: &mut dyn Sources) -> Option<Plan> {
    let path = name.replace(':', "/");
    let paths = entries(TASK_DIRS).flat_map(|dir| ["", "/_default", ".sh"].map(|end| format!("{dir}/{path}{end}")));
    let (path, file) =
        paths.into_iter().find_map(|path| File::within(sources, &config.dir, &path).map(|file| (path, file)))?;
    let headers = file.text.lines().filter_map(|line| line.strip_prefix("#MISE ").or(line.strip_prefix("# [MISE] ")));
    let headers: Table = headers.collect::<Vec<_>>().join("\n").parse().unwrap_or_default();
    let step = script_step(&file.text, [&[Word::literal(path)], passed].concat())?;
    let step = Step { optional: headers.contains_key("sources"), ..step };
    Some(file.plan("", strings(headers.get("depends")).into_iter().map(dependency).chain([step])))
}
