//! Resolves the targets of task runners to the commands that the repository defines for them.

mod just;
mod make;
mod mise;
mod node;
mod scripts;
mod taskfile;

pub(super) use make::VALUED as MAKE_VALUED;
pub(super) use node::{binary as node_binary, options as node_options};
pub(super) use scripts::is_python_task;

use super::plan::{Plan, Sources, Step};
use super::{Args, Command, Place, Task, Word};
use crate::words::listed;

/// How many directories above the command's are searched for a task file.
const MAX_LEVELS: usize = 8;
/// The most that one recipe line may grow to once its variables are filled in.
const MAX_LINE: usize = 64 << 10;
/// Stands in for a value that only the runner can work out.
const UNKNOWN: &str = "${_}";

/// A task, with its steps if its definition was found.
type Resolved = (Task, Option<Plan>);

pub(super) fn resolve(command: &Command, sources: &mut dyn Sources) -> Option<Resolved> {
    let resolve = match command.program.as_str() {
        "npm" | "pnpm" | "yarn" | "bun" | "node" => node::resolve,
        "run-s" | "run-p" | "npm-run-all" | "npm-run-all2" => node::run_all,
        "make" | "gmake" => make::resolve,
        "just" => just::resolve,
        "mise" => mise::resolve,
        "task" | "go-task" => taskfile::resolve,
        "deno" => scripts::deno,
        "composer" | "composer.phar" => scripts::composer,
        "pdm" | "pixi" | "rye" | "hatch" | "pipenv" | "poe" => scripts::python,
        "turbo" | "nx" | "lerna" => return monorepo(command).map(|task| (task, None)),
        _ => return None,
    };
    let asks_for_help = command.args.iter().take(2).any(|word| listed("--help --version", &word.text));
    if asks_for_help { None } else { resolve(command, sources) }
}

/// Runners that call a script of that name in each package.
fn monorepo(command: &Command) -> Option<Task> {
    let args = Args::parse(&command.args, "--filter -F --scope -t --target --targets -p --projects --concurrency");
    let own = args.before_separator();
    let mut filtered = args.has("--filter -F --scope --affected --since -p --projects");
    let names: Vec<&str> = match (command.program.as_str(), &own.iter().map(|word| &*word.text).collect::<Vec<_>>()[..])
    {
        ("nx", [mode @ ("run-many" | "affected"), more @ ..]) => {
            filtered |= *mode == "affected";
            args.values("-t --target --targets")
                .flat_map(|names| names.split(','))
                .chain(more.iter().copied())
                .collect()
        }
        ("nx", ["run", target]) => {
            filtered = true;
            vec![target.split(':').nth(1)?]
        }
        ("turbo" | "lerna", ["run", names @ ..]) => names.to_vec(),
        ("turbo", names) if is_conventional(names.first()?) => names.to_vec(),
        ("nx", [name, project @ ..]) if is_conventional(name) => {
            filtered |= !project.is_empty();
            vec![name]
        }
        _ => return None,
    };
    let (names, passed) =
        (names.into_iter().map(str::to_owned).collect(), texts(args.after_separator().iter().copied()));
    Some(Task { names, args: passed, filtered, dry_run: args.has("--dry --dry-run") })
}

/// Whether `name` is one that projects give to tasks, and no tool has.
fn is_conventional(name: &str) -> bool {
    let names = "test tests check lint build typecheck type-check fmt format dev start clean ci cov e2e verify";
    name.contains(':') || listed(names, name)
}

fn texts<'a>(words: impl IntoIterator<Item = &'a Word>) -> Vec<String> {
    words.into_iter().map(|word| word.text.clone()).collect()
}

/// `code` with `args` added at its end, as runners pass them on.
fn with_args<'a>(code: &str, args: impl IntoIterator<Item = &'a Word>) -> String {
    args.into_iter().fold(code.trim_end().to_owned(), |code, word| code + " " + &word.quoted())
}

/// A step that asks the same runner for another task.
fn call(words: &[&str]) -> Step {
    Step::words(words.iter().copied().map(Word::literal))
}

/// A task file, and the path to its directory.
struct File {
    dir: String,
    text: String,
}

impl File {
    /// The nearest file with one of `names`, in the command's directory or above it.
    fn nearest(sources: &mut dyn Sources, names: &str) -> Option<File> {
        let mut dir = "./".to_owned();
        for _ in 0..MAX_LEVELS {
            let found = File::within(sources, &dir, names);
            if found.is_some() || !matches!(sources.place_of(&dir), Place::Repo(path) if !path.is_empty()) {
                return found;
            }
            dir.push_str("../");
        }
        None
    }

    fn within(sources: &mut dyn Sources, dir: &str, names: &str) -> Option<File> {
        let text = names.split_whitespace().find_map(|name| sources.read(&sources.place_of(&[dir, name].concat())))?;
        Some(File { dir: dir.to_owned(), text })
    }

    /// A plan to run `steps` in `subdir` of this file's directory.
    fn plan(&self, subdir: &str, steps: impl IntoIterator<Item = Step>) -> Plan {
        let dir = if subdir.starts_with('/') { subdir.to_owned() } else { [&self.dir, subdir].concat() };
        let dir = Word { known: !dir.contains('$'), ..Word::literal(dir) };
        Plan::of(steps.into_iter().map(|step| Step { dir: step.dir.or_else(|| Some(dir.clone())), ..step }))
    }
}

/// Fills in each `{{ name }}`.
fn fill(template: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let (mut out, mut rest) = (String::new(), template);
    while let Some((before, (name, after))) = rest.split_once("{{").and_then(|(a, b)| Some((a, b.split_once("}}")?))) {
        out.push_str(before);
        out.push_str(Some(name.trim()).filter(|_| out.len() < MAX_LINE).and_then(&value).as_deref().unwrap_or(UNKNOWN));
        rest = after;
    }
    out + rest
}

/// A step for one line of a recipe. A value that only the runner knows could be any code, so it proves nothing.
fn recipe_line(line: &str, options: &str) -> Step {
    let code = line.trim_start_matches(['@', '-', '+', ' ', '\t']);
    let failure_ignored = line[..line.len() - code.len()].contains('-');
    let step = Step::script(super::Dialect::Posix, code, Vec::new(), options);
    Step { failure_ignored, optional: code.contains(UNKNOWN), ..step }
}
