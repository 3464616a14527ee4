//! Taskfiles, for the runner called `task`.

use yaml_rust2::{Yaml, YamlLoader};

use super::{File, Resolved, UNKNOWN, call, fill, recipe_line, texts, with_args};
use crate::shell::plan::{Plan, Sources, Step};
use crate::shell::{Args, Command, Task, Word};

const NAMES: &str = "Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml Taskfile.dist.yml Taskfile.dist.yaml";
/// Keys with which a task or command may be skipped.
const CONDITIONS: [&str; 5] = ["sources", "status", "platforms", "for", "if"];
const MAX_TASKS: usize = 32;
/// The YAML loader copies what aliases refer to and recurses into nesting, so both are bounded first.
const MAX_ALIASES: usize = 12;
const MAX_INDENT: usize = 200;

pub(super) fn resolve(command: &Command, sources: &mut dyn Sources) -> Option<Resolved> {
    let args = Args::parse(&command.args, "-d --dir -t --taskfile -o --output -C --concurrency");
    if args.has("-l -a --list --list-all --summary --init -i -h") {
        return None;
    }
    let own = args.before_separator();
    let (settings, names): (Vec<&Word>, Vec<&Word>) = own.iter().partition(|word| word.text.contains('='));
    let passed = args.after_separator().iter().copied();
    let dry_run = args.has("-n --dry --status");
    let task = Task { names: texts(names), args: texts(passed.clone()), filtered: false, dry_run };
    let file = File::nearest(sources, args.value("-t --taskfile").unwrap_or(NAMES)).filter(|file| is_tame(&file.text));
    let plan = file.and_then(|file| {
        let root = YamlLoader::load_from_str(&file.text).ok()?.into_iter().next()?;
        let names = if task.names.is_empty() { &["default".to_owned()] } else { &task.names[..] };
        let passed = with_args("", passed);
        let plans = names.iter().take(MAX_TASKS).map(|name| steps(&file, &root, name, &settings, &passed));
        let steps = plans.collect::<Option<Vec<_>>>()?.into_iter().flatten();
        Some(Plan { complete: names.len() <= MAX_TASKS, ..Plan::of(steps) })
    });
    Some((task, plan))
}

fn is_tame(text: &str) -> bool {
    let is_alias = |word: &&str| word.strip_prefix('*').is_some_and(|name| name.starts_with(char::is_alphanumeric));
    let nesting = |line: &str| line.len() - line.trim_start_matches([' ', '-', '?']).len();
    text.split([' ', '\n', ',', '[']).filter(is_alias).count() <= MAX_ALIASES
        && text.lines().all(|line| nesting(line) <= MAX_INDENT)
}

fn items(value: &Yaml) -> &[Yaml] {
    match value {
        Yaml::Array(items) => items,
        Yaml::BadValue | Yaml::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn steps(file: &File, root: &Yaml, name: &str, settings: &[&Word], passed: &str) -> Option<Vec<Step>> {
    let is_named = |(key, task): &(&Yaml, &Yaml)| {
        [*key].into_iter().chain(items(&task["aliases"])).any(|key| key.as_str() == Some(name))
    };
    let (_, task) = root["tasks"].as_hash()?.iter().find(is_named)?;
    let value = |reference: &str| {
        let name = reference.strip_prefix('.')?;
        let given = settings.iter().find_map(|word| word.text.strip_prefix(name)?.strip_prefix('='));
        let value = task["vars"][name].as_str().or(given).or(root["vars"][name].as_str());
        let value = value
            .or(matches!(name, "ROOT_DIR" | "TASKFILE_DIR").then_some("."))
            .or((name == "CLI_ARGS").then_some(passed));
        value.filter(|value| !value.contains("{{")).map(str::to_owned)
    };
    let is_conditional = |item: &Yaml| CONDITIONS.iter().any(|key| !item[*key].is_badvalue());
    let ignores = |item: &Yaml| item["ignore_error"].as_bool() == Some(true);
    let other =
        |name: Option<&str>| Step { dir: Some(Word::literal(&file.dir)), ..call(&["task", name.unwrap_or(UNKNOWN)]) };
    let commands =
        if task.as_hash().is_some() { [items(&task["cmds"]), items(&task["cmd"])] } else { [items(task), &[]] };
    let own = commands.into_iter().flatten().map(|item| {
        let step = match item.as_str().or(item["cmd"].as_str()).or(item["defer"].as_str()) {
            Some(code) => recipe_line(&fill(code, value), "-e"),
            None => other(item["task"].as_str()),
        };
        let failure_ignored = ignores(item) || ignores(task) || !item["defer"].is_badvalue();
        Step { optional: step.optional || is_conditional(item) || is_conditional(task), failure_ignored, ..step }
    });
    let dependencies = items(&task["deps"]).iter().map(|item| Step {
        optional: is_conditional(item) || is_conditional(task),
        ..other(item.as_str().or(item["task"].as_str()))
    });
    Some(file.plan(&fill(task["dir"].as_str().unwrap_or(""), value), dependencies.chain(own)).steps)
}
