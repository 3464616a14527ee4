//! Prefixes such as `sudo` and `uv run`, which start the command that follows them and report its status.

use super::{past_operands, past_subcommand, setting};
use crate::shell::plan::{Env, Sources};
use crate::shell::text::{is_python, program_name};
use crate::shell::{Args, Command, Word, git, tasks};
use crate::words::listed;

/// A command with one prefix taken off.
pub(in crate::shell) struct Prefixed {
    pub program: String,
    /// The inner command, starting with its program as written.
    pub words: Vec<Word>,
    pub env: Env,
    pub detaches: bool,
    /// The prefix does not report the command's status.
    pub hides: bool,
    /// The prefix may succeed without starting the command.
    pub may_skip: bool,
    /// A file that the prefix itself writes.
    pub report: Option<Word>,
}

struct Prefix {
    programs: &'static str,
    /// The subcommands that make it a prefix, separated by `|`.
    subcommands: &'static str,
    valued: &'static str,
    /// Operands before the command, such as `timeout`'s duration.
    operands: usize,
    /// Options and first words with which it runs no command.
    inert: &'static str,
    /// Options that name the directory to run in.
    dir: &'static str,
}

const fn plain(programs: &'static str, subcommands: &'static str, valued: &'static str) -> Prefix {
    Prefix { programs, subcommands, valued, operands: 0, inert: "", dir: "" }
}

const UV: &str = "--with -w --with-requirements --with-editable --python -p --project --directory --package --extra \
    --group --only-group --no-group --env-file --from --index --index-url --extra-index-url --spec";
const NODE: &str = "-p --package -w --workspace --filter -F -C --dir --prefix --cwd --registry --cache";

const PREFIXES: &[Prefix] = &[
    Prefix {
        inert: "-l -v -e -K --list",
        dir: "-D --chdir",
        ..plain("sudo doas gsudo", "", "-u -g -h -p -C -D -R -T -U --user --group --chdir")
    },
    Prefix { inert: "-S --split-string", dir: "-C --chdir", ..plain("env", "", "-u -C -S --unset --chdir") },
    Prefix { inert: "-v -V", ..plain("command", "", "") },
    Prefix { operands: 1, ..plain("timeout gtimeout", "", "-s -k --signal --kill-after") },
    Prefix { operands: 1, inert: "-c -E --command", ..plain("flock", "", "-w -E --timeout") },
    Prefix { operands: 1, inert: "-p", ..plain("taskset chrt gosu su-exec faketime", "", "") },
    plain("time gtime", "", "-f -o --format --output"),
    plain("nice ionice", "", "-n -c --adjustment"),
    plain("exec", "", "-a"),
    plain("builtin nohup setsid unbuffer chronic busybox winpty cross-env noglob fakeroot valgrind", "", ""),
    plain("dbus-run-session proxychains proxychains4 torsocks rlwrap corepack", "", ""),
    plain("stdbuf", "", "-i -o -e"),
    plain("caffeinate", "", "-t -w"),
    plain("strace ltrace", "", "-e -o -p -s -u"),
    plain("sshpass", "", "-p -f -d"),
    Prefix { inert: "-c --command", ..plain("runuser", "", "-u -g") },
    plain("xvfb-run", "", "-n -s -e -f -w -p --server-args --server-num"),
    Prefix { inert: "get set list unset -p", ..plain("dotenv", "run|", "-e -f -v --file") },
    plain("env-cmd", "", "-f -e -r --file"),
    plain(
        "dotenvx doppler infisical op railway",
        "run",
        "-f -e -p -c -s --env --env-file --project --config --environment --service",
    ),
    Prefix { operands: 1, ..plain("aws-vault direnv chamber", "exec", "-d --duration --region") },
    Prefix { dir: "--directory", ..plain("uv", "run|tool run", UV) },
    plain("uvx", "", UV),
    plain("pipx", "run", UV),
    Prefix {
        dir: "-C --directory",
        ..plain(
            "poetry pipenv pdm hatch rye pixi",
            "run",
            "-C --directory -P -p --project -e --env --environment --manifest-path",
        )
    },
    Prefix { dir: "--cwd", ..plain("conda mamba micromamba", "run", "-n -p --name --prefix --cwd") },
    plain("coverage", "run", "--source --rcfile --include --omit --data-file --context"),
    Prefix {
        inert: "report merge instrument check-coverage",
        ..plain("nyc c8", "", "-r -x --reporter --include --exclude")
    },
    plain("bundle bundler rbenv pyenv nodenv asdf opam composer", "exec", "--gemfile --switch"),
    plain("fnm", "exec", "--using"),
    plain("volta", "run", "--node --npm --yarn"),
    Prefix { operands: 1, ..plain("rustup", "run", "") },
    Prefix { inert: "-f --find --show-sdk-path", ..plain("xcrun", "", "--sdk -sdk") },
    Prefix { inert: "-c --call", ..plain("npx bunx pnpx", "", NODE) },
    Prefix { inert: "-c --call", ..plain("npm", "exec|x", NODE) },
    Prefix { inert: "-c --shell-mode", ..plain("pnpm yarn", "exec|dlx", NODE) },
    plain("bun", "x", NODE),
];

/// Programs that change directory before they do anything else: their names, valued options and directory options.
const MOVERS: &[(&str, &str, &str)] = &[
    ("make gmake", tasks::MAKE_VALUED, "-C --directory"),
    ("npm", "--prefix -C", "--prefix -C"),
    ("pnpm", "-C --dir", "-C --dir"),
    ("yarn bun", "--cwd", "--cwd"),
    ("task", "-d --dir", "-d --dir"),
    ("mise", "-C --cd", "-C --cd"),
    ("composer", "-d --working-dir", "-d --working-dir"),
];

/// The directories that `command` moves to, in order.
pub(in crate::shell) fn directories(command: &Command) -> Vec<Word> {
    let (args, dir) = match command.program.as_str() {
        "git" => (Args::leading(&command.args, git::VALUED).0, "-C"),
        "terraform" | "tofu" => (Args::leading(&command.args, "-chdir").0, "-chdir"),
        program => match (MOVERS.iter().find(|(names, ..)| listed(names, program)), from_table(command)) {
            // The options after `npm exec tool` are the tool's.
            (Some((_, _, dir)), Some((_, args, _))) => (args, *dir),
            (Some((_, valued, dir)), None) if listed("pnpm yarn bun", program) => {
                (tasks::node_options(command, valued), *dir)
            }
            (Some((_, valued, dir)), None) => (Args::parse(&command.args, valued), *dir),
            (None, Some((prefix, args, _))) => (args, prefix.dir),
            (None, None) => return Vec::new(),
        },
    };
    args.words(dir, &command.dir).into_iter().take(8).collect()
}

pub(in crate::shell) fn prefix(command: &Command, sources: &mut dyn Sources) -> Option<Prefixed> {
    let program = command.program.as_str();
    let (args, mut rest) = match program {
        _ if is_python(program) => return python_module(command),
        "mise" | "rtx" => after(command, "exec x", "--")?,
        "nix" => after(command, "develop shell", "-c --command")?,
        "yarn" | "pnpm" | "bun" if from_table(command).is_none() => tasks::node_binary(command, sources)?,
        _ => from_table(command).map(|(_, args, rest)| (args, rest))?,
    };
    if args.has("--help --version") || tasks::is_python_task(command, &rest.first()?.text, sources) {
        return None;
    }
    let mut env = Env::new();
    if program == "env" {
        let cleared = args.has("-i --ignore-environment") || rest[0].text == "-";
        env.extend(command.env.iter().filter(|_| cleared).map(|(name, _)| (name.clone(), None)));
        env.extend(args.values("-u --unset").map(|name| (name.to_owned(), None)));
        rest = &rest[usize::from(rest[0].text == "-")..];
    }
    while let Some(setting) = rest.first().and_then(|word| setting(word, &command.dir)) {
        env.push(setting);
        rest = &rest[1..];
    }
    // Package runners accept `tool@version` and `tool==version`.
    let name = program_name(&rest.first()?.text);
    let name = name.split(['@', '=']).next().filter(|name| !name.is_empty()).unwrap_or(&name).to_owned();
    let detaches = match program {
        "setsid" => !args.has("-w --wait"),
        "sudo" => args.has("-b --background"),
        _ => false,
    };
    let may_skip = program == "pnpm" && args.has("--filter -F -r --recursive");
    let hides = program == "pnpm" && args.has("--no-bail");
    let report = args.words("-o --output", &command.dir).pop().filter(|_| listed("time gtime", program));
    Some(Prefixed { program: name, words: rest.to_vec(), env, detaches, hides, may_skip, report })
}

fn from_table(command: &Command) -> Option<(&'static Prefix, Args<'_>, &[Word])> {
    PREFIXES.iter().filter(|prefix| listed(prefix.programs, &command.program)).find_map(|prefix| {
        let (mut args, rest) = past_subcommand(&command.args, prefix.subcommands, prefix.valued)?;
        let rest = past_operands(&mut args, rest, prefix.operands, prefix.valued)?;
        let inert = args.has(prefix.inert) || listed(prefix.inert, &rest.first()?.text);
        (!inert).then_some((prefix, args, rest))
    })
}

/// The words after one of `markers`, for one of `subcommands`.
fn after<'a>(command: &'a Command, subcommands: &str, markers: &str) -> Option<(Args<'a>, &'a [Word])> {
    let (own, rest) = command.args.split_at(command.args.iter().position(|word| listed(markers, &word.text))?);
    own.iter().any(|word| listed(subcommands, &word.text)).then(|| (Args::default(), &rest[1..]))
}

fn python_module(command: &Command) -> Option<Prefixed> {
    let (args, _) = Args::leading(&command.args, "-m -c -W -X");
    let option =
        args.options.iter().find(|option| listed("-m -c", &option.name)).filter(|option| option.name == "-m")?;
    let at = command.args.iter().position(|word| std::ptr::eq(word, option.word))?;
    let module = option.word.part(option.value?, &command.dir);
    let program = module.text.to_ascii_lowercase();
    let words = std::iter::once(module).chain(command.args[at + 1..].iter().cloned()).collect();
    Some(Prefixed { program, words, env: Env::new(), detaches: false, hides: false, may_skip: false, report: None })
}
