//! The scripts in `package.json`, as npm, pnpm, Yarn and Bun run them.

use serde_json::{Map, Value};

use super::{File, Resolved, call, is_conventional, texts, with_args};
use crate::shell::plan::{Plan, Sources, Step};
use crate::shell::{Args, Command, Task, Word};
use crate::words::{fits_glob, listed};

const VALUED: &str = "--workspace --filter -F -C --dir --prefix --cwd --loglevel --reporter --registry --from \
    --include --exclude --workspace-concurrency";
/// Subcommands that a script of the same name does not replace.
const BUILT_IN: &str = "add audit bin cache config create dedupe deploy dlx doctor env exec explain fetch global help \
    i import info init install licenses link list ln login logout ls node npm outdated owner pack patch plugin pm prune \
    publish rebuild remove rm root set setup store tag unlink uninstall unpublish up update upgrade version view why \
    whoami x dist-tag deprecate";
/// Tools that are run as `yarn TOOL`, even where `package.json` cannot be read. So are JavaScript's runners.
const TOOLS: &str = "ts-node turbo nx lerna prisma drizzle-kit knex sequelize sequelize-cli typeorm rimraf wrangler cdk \
    supabase";

fn scripts(file: &File) -> Option<Map<String, Value>> {
    let manifest: Value = serde_json::from_str(&file.text).ok()?;
    Some(manifest["scripts"].as_object().cloned().unwrap_or_default())
}

/// A request to run a script or a package's program.
struct Request<'a> {
    options: Args<'a>,
    /// The name, and the words after it.
    words: &'a [Word],
    /// The workspace that was named, or `Some("")` for all or several.
    workspace: Option<&'a str>,
    filtered: bool,
}

fn request(command: &Command) -> Option<Request<'_>> {
    let program = command.program.as_str();
    let valued = if program == "npm" { [VALUED, " -w"].concat() } else { VALUED.to_owned() };
    let (mut options, mut words) = Args::leading(&command.args, &valued);
    let (mut workspace, mut explicit) = (None, program == "node" && options.has("--run"));
    while !explicit {
        let skipped = match (program, words.first()?.text.as_str()) {
            ("node", _) => return None,
            ("yarn", "workspace") => {
                workspace = Some(words.get(1)?.text.as_str());
                2
            }
            ("yarn", "workspaces") if listed("foreach run", &words.get(1)?.text) => {
                workspace = Some("");
                2
            }
            (_, "run" | "run-script") => {
                explicit = true;
                1
            }
            ("npm", name) if listed("test t tst start stop restart", name) => break,
            ("bun", "test" | "build") | ("npm", _) => return None,
            (_, name) if listed(BUILT_IN, name) => return None,
            _ => break,
        };
        let (more, rest) = Args::leading(&words[skipped..], &valued);
        options.options.extend(more.options);
        words = rest;
    }
    if program == "npm" {
        options = Args::parse(&command.args, &valued);
    }
    let workspace = workspace.or(options.value("-w --workspace --filter -F"));
    let filtered = workspace.is_some_and(|name| !name.is_empty()) || options.has("--since --include --from");
    let every = options.has("-r --recursive --workspaces -ws") || (program == "pnpm" && options.has("-w"));
    let is_file = |name: &str| {
        program == "bun"
            && (name.contains('/') || listed("ts js tsx mjs sh", name.rsplit_once('.').map_or("", |(_, end)| end)))
    };
    let filtered = filtered && !options.has("-ws");
    let workspace = if every { Some("") } else { workspace };
    (!is_file(&words.first()?.text)).then_some(Request { options, words, workspace, filtered })
}

/// The package manager's own options, without those that go to a script.
pub(in crate::shell) fn options<'a>(command: &'a Command, valued: &str) -> Args<'a> {
    request(command).map_or_else(|| Args::parse(&command.args, valued), |request| request.options)
}

/// The words of `yarn TOOL …`, where `TOOL` is a package's program rather than a script.
pub(in crate::shell) fn binary<'a>(command: &'a Command, sources: &mut dyn Sources) -> Option<(Args<'a>, &'a [Word])> {
    let Request { options, words, workspace, .. } = request(command)?;
    let name = &words[0].text;
    if is_conventional(name) {
        return None;
    }
    let scripts =
        File::nearest(sources, "package.json").filter(|_| workspace.is_none()).and_then(|file| scripts(&file));
    scripts
        .map_or(listed(TOOLS, name) || crate::runners::is_javascript(name), |scripts| !scripts.contains_key(name))
        .then_some((options, words))
}

pub(super) fn resolve(command: &Command, sources: &mut dyn Sources) -> Option<Resolved> {
    let request = request(command)?;
    let (name, rest) = request.words.split_first()?;
    let name = if listed("t tst", &name.text) { "test" } else { &name.text };
    let is_npm = command.program == "npm";
    let args: Vec<&Word> = match rest {
        _ if is_npm => Args::parse(rest, &[VALUED, " -w"].concat()).operands,
        [separator, rest @ ..] if separator.text == "--" => rest.iter().collect(),
        _ => rest.iter().collect(),
    };
    let (names, filtered) = (vec![name.to_owned()], request.filtered);
    let task = Task { names, args: texts(args.iter().copied()), filtered, dry_run: false };
    let file = match request.workspace {
        None => File::nearest(sources, "package.json"),
        Some(dir) if is_npm && dir.contains('/') && !dir.starts_with('@') => {
            File::within(sources, &format!("{dir}/"), "package.json")
        }
        Some(_) => None,
    };
    let plan = file.and_then(|file| {
        let scripts = scripts(&file)?;
        let main = Step::code(&with_args(scripts.get(name)?.as_str()?, args));
        // Whether the others run these hooks depends on their version and settings.
        let hook = |when: &str| {
            let wanted = !request.options.has("--ignore-scripts") && command.program != "node";
            let code = scripts.get(&[when, name].concat()).filter(|_| wanted)?.as_str()?;
            Some(Step { optional: !is_npm, ..Step::code(code) })
        };
        let mut plan = file.plan("", [hook("pre"), Some(main), hook("post")].into_iter().flatten());
        plan.steps.iter_mut().for_each(|step| step.failure_ignored = request.options.has("--no-bail"));
        Some(plan)
    });
    Some((task, plan))
}

/// `run-s`, `run-p` and `npm-run-all`.
pub(super) fn run_all(command: &Command, sources: &mut dyn Sources) -> Option<Resolved> {
    let args = Args::parse(&command.args, "--max-parallel --npm-path");
    let patterns = args.before_separator();
    let task = Task { names: texts(patterns.iter().copied()), ..Task::default() };
    let scripts = File::nearest(sources, "package.json").and_then(|file| scripts(&file)).unwrap_or_default();
    let steps = patterns.iter().take(64).flat_map(|pattern| {
        let pattern = pattern.text.as_str();
        if !pattern.contains('*') {
            return vec![Step::code(&format!("npm run {pattern}"))];
        }
        let same_depth =
            |name: &str| pattern.contains("**") || name.matches(':').count() == pattern.matches(':').count();
        let names = scripts.keys().filter(|name| same_depth(name) && fits_glob(pattern, name));
        names.map(|name| call(&["npm", "run", name])).collect()
    });
    let keeps_going = command.program == "run-p" || args.has("-p --parallel -c --continue-on-error");
    let steps = steps.map(|step| Step { failure_ignored: args.has("-r --race"), ..step });
    Some((task, Some(Plan { keeps_going, ..Plan::of(steps) })))
}
