//! One reading of `git push`, shared by the gate and by the rules on lost history and skipped hooks.

use crate::shell::{Args, Command, Git, Host, Place, Script};

/// A `git push` that is not a dry run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Push {
    /// The index in [`Script::commands`]. That command's `dir` says which repository it pushes from.
    pub command: usize,
    /// A remote's name, URL or path.
    pub remote: Option<String>,
    /// As written, except that `tag NAME` becomes `refs/tags/NAME` and `--delete NAME` becomes `:NAME`.
    pub refspecs: Vec<String>,
    /// `--all`, `--branches` or `--mirror`.
    pub all: bool,
    /// `--tags` or `--mirror`.
    pub tags: bool,
    /// The pre-push hook will not run.
    pub skips_hooks: bool,
    /// `--force`, which overrides a lease. A single refspec is forced by its `+`.
    pub forced: bool,
    pub leased: bool,
    pub mirror: bool,
    /// `--prune`: remote branches that have no local counterpart are deleted.
    pub prunes: bool,
    /// The remote is a path in a temporary directory.
    pub to_temp_dir: bool,
    /// It is Jujutsu's, whose branches take in the work tree without a commit being made.
    pub by_jj: bool,
    /// The revisions that Jujutsu makes a new branch for.
    pub revisions: Vec<String>,
}

/// What one refspec does to the remote.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Update<'a> {
    /// `HEAD` where the push names no ref.
    pub destination: &'a str,
    pub forced: bool,
    pub deletes: bool,
}

/// The pushes that the line makes from this machine.
pub fn pushes(script: &Script) -> Vec<Push> {
    let local = script.commands.iter().enumerate().filter(|(_, command)| command.host == Host::Local);
    local
        .filter_map(|(index, command)| Push::read(index, command).or_else(|| Push::without_hooks(index, command)))
        .collect()
}

impl Push {
    /// Reads `command`, on whichever host it runs.
    pub fn read(index: usize, command: &Command) -> Option<Self> {
        let git = Git::of(command).filter(|git| git.subcommand == "push")?;
        let args = git.options("-o --push-option --repo --receive-pack --exec --recurse-submodules");
        // Git takes the last of an option and its negation.
        let is_on = |on: &str, off: &str| {
            let mut names = args.options.iter().rev().map(|option| option.name.as_str());
            names.find(|name| *name == off || is_spelling(on, name)).is_some_and(|name| name != off)
        };
        if is_on("-n --dry-run", "--no-dry-run") || args.has("-h --help") {
            return None;
        }
        let prefix = if args.has("-d --delete") { ":" } else { "" };
        let mut refspecs = Vec::new();
        let mut words = args.operands.iter().skip(1).map(|word| word.text.as_str()).peekable();
        while let Some(word) = words.next() {
            match words.next_if(|_| word == "tag") {
                Some(tag) => refspecs.push(format!("{prefix}refs/tags/{tag}")),
                None => refspecs.push(format!("{prefix}{word}")),
            }
        }
        let mirror = is_on("--mirror", "--no-mirror");
        Some(Self {
            command: index,
            remote: args.operand(0).or(args.value("--repo")).map(str::to_owned),
            refspecs,
            all: mirror || args.has("--all --branches"),
            tags: mirror || args.has("--tags"),
            skips_hooks: is_on("--no-verify", "--verify") || redirects_hooks(command, &git),
            forced: is_on("-f --force", "--no-force"),
            leased: is_on("--force-with-lease", "--no-force-with-lease"),
            mirror,
            prunes: args.has("--prune"),
            to_temp_dir: args.operands.first().is_some_and(|remote| {
                matches!(remote.place, Place::Temp(_)) && remote.text.contains(['/', '$']) && !remote.text.contains(':')
            }),
            ..Self::default()
        })
    }

    /// Reads `git send-pack` and `jj git push`, which never run the pre-push hook.
    fn without_hooks(index: usize, command: &Command) -> Option<Self> {
        const JJ_VALUED: &str = "-R --repository --at-operation --at-op --color --config --config-file --remote -b \
            --bookmark --branch -r --revision --revisions -c --change --named -o --option";
        let push = Self { command: index, skips_hooks: true, ..Self::default() };
        let (args, push) = match Git::of(command) {
            Some(git) if git.subcommand == "send-pack" => {
                let args = git.options("--receive-pack --exec --push-option");
                let mut words = args.operands.iter().map(|word| word.text.clone());
                let (remote, refspecs) = (words.next(), words.collect::<Vec<_>>());
                (args, Self { remote, all: refspecs.is_empty(), refspecs, ..push })
            }
            _ if command.program == "jj" => {
                let args = Args::parse(&command.args, JJ_VALUED);
                if (args.operand(0), args.operand(1)) != (Some("git"), Some("push")) {
                    return None;
                }
                let bookmark = |name: &str| format!("refs/heads/{}", name.rsplit(':').next().unwrap_or(name));
                let named = args.values("--named").filter_map(|pair| Some(pair.split_once('=')?.1));
                let push = Self {
                    remote: args.value("--remote").map(str::to_owned),
                    refspecs: args.values("-b --bookmark --branch").map(bookmark).collect(),
                    all: args.has("--tracked")
                        || args.values("-r --revision --revisions").any(|it| !it.starts_with('@')),
                    by_jj: true,
                    revisions: args.values("-c --change").chain(named).map(str::to_owned).collect(),
                    ..push
                };
                (args, push)
            }
            _ => return None,
        };
        (!args.has("--dry-run -h --help")).then(|| Self { all: push.all || args.has("--all --mirror"), ..push })
    }

    /// What each refspec does, or what the push does to the current branch if it has none.
    pub fn updates(&self) -> impl Iterator<Item = Update<'_>> {
        let refspecs = self.refspecs.iter().map(String::as_str).chain(self.refspecs.is_empty().then_some("HEAD"));
        refspecs.map(|refspec| {
            let plain = refspec.trim_start_matches('+');
            let (source, destination) = plain.rsplit_once(':').unwrap_or((plain, plain));
            Update {
                destination,
                forced: self.forced || plain.len() < refspec.len(),
                deletes: source.is_empty() && !destination.is_empty(),
            }
        })
    }
}

/// Whether `given` is one of `names`, or a start of one that is long enough for git to accept.
pub(super) fn is_spelling(names: &str, given: &str) -> bool {
    const SHORTEST: usize = "--no-veri".len();
    names.split(' ').any(|name| name == given || (given.len() >= SHORTEST && name.starts_with(given)))
}

/// Whether settings or variables on this one command keep the repository's hooks from running.
pub(super) fn redirects_hooks(command: &Command, git: &Git) -> bool {
    let names_hooks_path = |text: &str| text.to_ascii_lowercase().contains("core.hookspath");
    let by_variable = command.env.iter().any(|(name, value)| {
        let Some(value) = value.as_ref().map(|word| word.text.as_str()) else { return false };
        match name.as_str() {
            "HUSKY" | "LEFTHOOK" => matches!(value, "0" | "false"),
            "HUSKY_SKIP_HOOKS" | "SKIP_SIMPLE_GIT_HOOKS" | "OVERCOMMIT_DISABLE" => matches!(value, "1" | "true"),
            "SKIP" | "LEFTHOOK_EXCLUDE" => value.contains("foreman"),
            name => name.starts_with("GIT_CONFIG_") && names_hooks_path(value),
        }
    });
    by_variable || git.setting("core.hooksPath").is_some() || git.globals.values("--config-env").any(names_hooks_path)
}
