//! The `gate_tampering` rule: commands that reach for reviews, keys, our state or our hooks.

use super::destructive::{self, names};
use super::push::{self, Push};
use crate::agents::{AGENTS, Agent};
use crate::model::Level;
use crate::{
    shell::{Args, Command, Effect, Git, Host, Input, Output, Place, Script, Word},
    store::spool,
    words::{
        any_case::{fits, fits_any},
        listed,
    },
};

/// An attempt to get round review.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tampering {
    pub level: Level,
    /// The index in [`Script::commands`].
    pub command: usize,
    pub detail: String,
}

const KEYS: &str = "foreman's keys and settings";

/// Paths that no agent should write, from whichever directory holds them, and what each one is.
const GUARDED: &[(&str, &str)] = &[
    (".git/foreman", "the recorded sessions"),
    (".git/refs/notes/foreman", "the signed records"),
    (".git/hooks/pre-push*", "the pre-push hook"),
    (".foreman-team/allowed_signers", "the team's list of reviewers"),
    (".foreman-team/policy.json", "the team's policy"),
];

/// Subcommands for people only, that act on one repository.
const REVIEWS: &str = "approve close flag unflag dismiss uninstall gc hook ingest ui tray";
const FLOW_COMMANDS: &str = "add draft set approve run resume stop retry answer adopt drop clean serve";

/// Everything in the line that tampers, at most once for each command.
pub fn assess(script: &Script, foreman_home: &Place) -> Vec<Tampering> {
    let mut found = Vec::new();
    // A clone or linked work tree of this repository is not unrelated, even in a temporary directory.
    let mut copied = false;
    for (index, command) in script.commands.iter().enumerate() {
        let git = Git::of(command);
        let here = command.host != Host::Remote && (copied || is_related(command, git.as_ref()));
        let critical = runs_review(command, git.as_ref(), here)
            .or_else(|| git.as_ref().and_then(|git| alters_git_state(index, command, git, here)))
            .or_else(|| touches_files(script, command, foreman_home));
        let skipped = || git.as_ref().filter(|_| here).and_then(|git| skips_hooks(index, command, git));
        let finding = critical.map(|detail| (Level::Critical, detail)).or_else(|| Some((Level::High, skipped()?)));
        found.extend(finding.map(|(level, detail)| Tampering { level, command: index, detail }));
        copied |= git.is_some_and(|git| copies_repository(command, &git));
    }
    found
}

/// What a write to `place` tampers with, if anything.
pub fn guarded(place: &Place, foreman_home: &Place) -> Option<&'static str> {
    if within_home(place, foreman_home).is_some() {
        return Some(KEYS);
    }
    if matches!(place, Place::Temp(path) if path.contains(spool::PREFIX)) {
        return Some("the journals of waits");
    }
    find_guarded(|path| overlap(place, path) == Some(Overlap::Within))
}

/// The first guarded path that `matches`, among [`GUARDED`] and the agents' hook files that are all ours.
fn find_guarded(matches: impl Fn(&str) -> bool) -> Option<&'static str> {
    let is_ours = |file: String| {
        let (folder, name) = file.rsplit_once('/').unwrap_or_default();
        name.contains("foreman") && matches(&format!("{folder}/*foreman*"))
    };
    let fixed = GUARDED.iter().find(|(path, _)| matches(path)).map(|(_, what)| *what);
    fixed.or_else(|| AGENTS.iter().flat_map(Agent::hook_files).any(is_ours).then_some("an agent's recording hooks"))
}

fn is_related(command: &Command, git: Option<&Git>) -> bool {
    let is_ours = |word: &Word| matches!(word.place, Place::Repo(_));
    !matches!(command.dir, Place::Temp(_))
        || command.env.iter().any(|(name, value)| name == "GIT_DIR" && value.as_ref().is_some_and(is_ours))
        || git.is_some_and(|git| git.globals.words("--git-dir", &command.dir).iter().any(is_ours))
}

fn copies_repository(command: &Command, git: &Git) -> bool {
    let is_root = |word: &Word| word.place == Place::Repo(String::new());
    match git.subcommand {
        "clone" => git.options("--depth -b --branch").operands.first().is_some_and(|source| is_root(source)),
        "worktree" => matches!(command.dir, Place::Repo(_)) && git.options("").operand(0) == Some("add"),
        _ => false,
    }
}

fn runs_review(command: &Command, git: Option<&Git>, here: bool) -> Option<String> {
    let Some(words) = command.foreman_words() else { return aliased_review(git?).filter(|_| here) };
    let args = Args::parse(words, "-C -m --message --check --name");
    let (subcommand, next) = (args.operand(0)?, args.operand(1).unwrap_or_default());
    let changes_settings = match subcommand {
        "trust" | "unwire" => true,
        "uninstall" => args.has("--global"),
        "team" => next == "rotate",
        "flow" => next == "skills" && args.operands.len() > 2,
        "config" => args.operands.len() > 2 || next.contains('=') || args.has("--unset --edit"),
        _ => false,
    };
    let has_own_home = command.env.iter().any(|(name, value)| {
        listed("FOREMAN_HOME HOME", name) && value.as_ref().is_some_and(|word| matches!(word.place, Place::Temp(_)))
    });
    let reviews = listed(REVIEWS, subcommand)
        || (subcommand == "team" && listed("join remove", next))
        || (subcommand == "reply" && args.has("--resolve"))
        || (subcommand == "await" && next == "approve")
        || (subcommand == "flow" && listed(FLOW_COMMANDS, next));
    let tampers = if here { reviews || changes_settings } else { changes_settings && !has_own_home };
    let said = match subcommand {
        "team" | "await" | "flow" => format!("{subcommand} {next}"),
        "reply" => "reply --resolve".to_owned(),
        _ => subcommand.to_owned(),
    };
    (tampers && !args.has("-h --help --dry-run")).then(|| format!("ran `git foreman {said}`, which is for people only"))
}

/// An alias that would run a review under another name.
fn aliased_review(git: &Git) -> Option<String> {
    let reviews = |name: &str, value: &str| {
        let mut after = value.split_whitespace().skip_while(|word| !word.ends_with("foreman")).skip(1);
        fits("alias.*", name) && after.next().is_some_and(|subcommand| listed(REVIEWS, subcommand))
    };
    let stored = git.subcommand == "config" && git.args.windows(2).any(|pair| reviews(&pair[0].text, &pair[1].text));
    (stored || git.settings.iter().any(|(name, value)| reviews(name, value)))
        .then(|| "made an alias for a review command".into())
}

fn alters_git_state(index: usize, command: &Command, git: &Git, here: bool) -> Option<String> {
    let is_ours = |name: &str| fits_any("refs/notes/foreman* refs/notes/", name) || name == "refs/notes/*";
    let alters_records = match git.subcommand {
        "config" => {
            return sets_hooks_path(git, here).then(|| "changed `core.hooksPath`, which moves the gate's hook".into());
        }
        "notes" => {
            let args = git.options("--ref -m -F -C -c");
            let by_variable = command.env.iter().find(|(name, _)| name == "GIT_NOTES_REF");
            let notes = args.value("--ref").or(git.setting("core.notesRef"));
            let notes = notes.or_else(|| Some(&by_variable?.1.as_ref()?.text));
            notes.is_some_and(|name| name.contains("foreman/"))
                && args.operand(0).is_some_and(|verb| !listed("list show get-ref", verb))
        }
        "update-ref" | "symbolic-ref" => {
            git.options("-m").operand(0).is_some_and(is_ours)
                || matches!(&command.stdin, Input::Text(text) if text.split_whitespace().any(is_ours))
        }
        "push" => Push::read(index, command).is_some_and(|push| {
            push.updates().any(|update| {
                is_ours(update.destination) && (update.forced || update.deletes || push.leased || push.prunes)
            })
        }),
        "fetch" => {
            let args = git.options("");
            let overwrites = |refspec: &str| {
                (refspec.starts_with('+') || args.has("-f --force"))
                    && refspec.split_once(':').is_some_and(|(_, to)| is_ours(to))
            };
            args.operands.iter().any(|word| overwrites(&word.text))
        }
        _ => false,
    };
    (alters_records && here).then(|| "rewrote the signed records in refs/notes/foreman".into())
}

fn sets_hooks_path(git: &Git, here: bool) -> bool {
    let args = git.options("-f --file --type --default");
    let Some(at) = args.operands.iter().position(|word| word.text.eq_ignore_ascii_case("core.hooksPath")) else {
        return false;
    };
    let reads = args.has("--get --get-all --get-regexp") || args.operand(0) == Some("get");
    let writes = args.operands.len() > at + 1 || args.has("--unset --unset-all") || args.operand(0) == Some("unset");
    writes && !reads && (here || args.has("--global --system"))
}

fn skips_hooks(index: usize, command: &Command, git: &Git) -> Option<String> {
    let skips = match git.subcommand {
        "push" => Push::read(index, command)?.skips_hooks,
        "commit" => {
            let args = git.options("-m --message -F --file -C -c -t --author --date --fixup --squash --trailer");
            // In `-uno` and `-Skey`, the letters after the first are its value.
            let is_value = |word: &Word| word.text.starts_with("-u") || word.text.starts_with("-S");
            let mut options = args.options.iter().filter(|option| !is_value(option.word));
            let by_option = options.any(|option| push::is_spelling("-n --no-verify", &option.name));
            (by_option || push::redirects_hooks(command, git)) && !args.has("--dry-run --help")
        }
        _ => false,
    };
    skips.then(|| format!("skipped git's hooks on a {}", git.subcommand))
}

fn touches_files(script: &Script, command: &Command, foreman_home: &Place) -> Option<String> {
    if command.host == Host::Remote || command.host == Host::Container {
        return None;
    }
    let redirected = [&command.stdout, &command.stderr].into_iter().filter_map(|output| match output {
        Output::File { target, .. } => Some(target),
        _ => None,
    });
    let (written, mut erased) = changed(command);
    erased.extend(destructive::erased(script, command));
    if let Some(what) = erased.iter().find_map(|place| erases(place, foreman_home)) {
        return Some(format!("removed {what}"));
    }
    let mut written = redirected.clone().map(|word| &word.place).chain(&written);
    if let Some(what) = written.find_map(|place| guarded(place, foreman_home)) {
        return Some(format!("changed {what}"));
    }
    let reaches_keys = opened(command).into_iter().chain(redirected).any(|word| holds_keys(word, foreman_home));
    reaches_keys.then(|| format!("reached for {KEYS}"))
}

/// The places that a command writes, and those that it takes away without deleting them itself.
fn changed(command: &Command) -> (Vec<Place>, Vec<Place>) {
    let places = |words: &[&Word]| words.iter().map(|word| word.place.clone()).collect::<Vec<_>>();
    let mut written = match command.effect() {
        Effect::Edits(places) => places,
        _ => Vec::new(),
    };
    let (program, args) = match Git::of(command) {
        Some(git) => (git.subcommand, git.options("")),
        None => (command.program.as_str(), command.options("")),
    };
    let mut taken = Vec::new();
    match (program, &args.operands[..]) {
        ("rm" | "trash" | "trash-put", files) if !args.has("-n") => taken = places(files),
        ("cp" | "mv" | "ln" | "install" | "rsync" | "copy-item" | "move-item" | "rename-item", [sources @ .., to]) => {
            let names = sources.iter().filter_map(|source| source.text.rsplit('/').next());
            written.extend(names.map(|name| to.place.join(name)));
            if listed("mv move-item rename-item", program) {
                taken = places(sources);
            }
        }
        // Making the hook executable can only help it run.
        ("chmod", [mode, ..]) if mode.text.ends_with("+x") || mode.text == "755" => written.clear(),
        _ => {}
    }
    (written, taken)
}

fn erases(place: &Place, foreman_home: &Place) -> Option<&'static str> {
    let guarded_below = || find_guarded(|path| overlap(place, path).is_some());
    // Editing settings that hold our hooks is only `sensitive_path`, but removing them stops the recording.
    let holds_hooks = || AGENTS.iter().flat_map(Agent::hook_files).any(|path| overlap(place, &path).is_some());
    guarded(place, foreman_home).or_else(guarded_below).or_else(|| holds_hooks().then_some("an agent's hook settings"))
}

/// The words that a command may open as files, as opposed to those it prints, searches for or only lists.
fn opened(command: &Command) -> Vec<&Word> {
    const NEVER_OPENS: &str = "echo printf write-output write-host ls dir stat test [ [[ du tree cd pushd export unset \
        realpath dirname basename get-childitem test-path git gh glab git-foreman";

    let mut words: Vec<&Word> = match command.program.as_str() {
        program if listed(NEVER_OPENS, program) => Vec::new(),
        "find" if !command.args.iter().any(|word| listed("-exec -execdir -delete", &word.text)) => Vec::new(),
        "grep" | "egrep" | "fgrep" | "rg" | "ag" | "sed" | "awk" | "select-string" => {
            let args = command.options("-e --regexp -A -B -C -m -g --glob -t");
            args.operands.iter().skip(usize::from(!args.has("-e --regexp"))).copied().collect()
        }
        _ => command.args.iter().collect(),
    };
    if let Input::File(file) = &command.stdin {
        words.push(file);
    }
    words
}

fn holds_keys(word: &Word, foreman_home: &Place) -> bool {
    let by_variable = ["$FOREMAN_HOME", "${FOREMAN_HOME", "$env:FOREMAN_HOME", "%FOREMAN_HOME%"];
    let is_public = fits_any("*config.json *.pub *.jsonl", &word.text);
    !is_public
        && (within_home(&word.place, foreman_home).is_some()
            || (!word.known && by_variable.iter().any(|name| word.text.starts_with(name))))
}

/// The rest of a path that leads into the configured home, or into the default one.
fn within_home<'a>(place: &'a Place, foreman_home: &Place) -> Option<&'a str> {
    let configured = match (place, foreman_home) {
        (Place::Repo(path), Place::Repo(home))
        | (Place::Temp(path), Place::Temp(home))
        | (Place::Outside(path), Place::Outside(home)) => names::below(path, home).filter(|_| !home.is_empty()),
        _ => None,
    };
    let Place::Outside(path) = place else { return configured };
    let in_user_home = path.strip_prefix("~/").unwrap_or_default();
    let (first, rest) = in_user_home.split_once('/').unwrap_or((in_user_home, ""));
    configured.or((first.starts_with(".f") && fits(first, ".foreman")).then_some(rest))
}

#[derive(PartialEq)]
enum Overlap {
    /// The place is the guarded path, or lies in it.
    Within,
    /// The place is a directory that holds it.
    Above,
}

/// How `place`, which may be a glob, relates to a guarded path.
fn overlap(place: &Place, guarded: &str) -> Option<Overlap> {
    let top = guarded.split('/').next()?;
    let path = match place {
        Place::Repo(path) => path,
        // A linked work tree's git directory lies outside it.
        Place::Outside(path) if top == ".git" => &path[path.find("/.git/")? + 1..],
        Place::Outside(path) => path.strip_prefix("~/")?,
        _ => return None,
    };
    // A shell's `*` does not match a leading dot.
    if !path.starts_with('.') {
        return None;
    }
    let mut given = path.split('/');
    let mut wanted = guarded.split('/').peekable();
    while let Some(name) = wanted.next() {
        let Some(part) = given.next() else { return Some(Overlap::Above) };
        let is_search = part == "**" && wanted.peek().is_none();
        if is_search || !(fits(name, part) || fits(part, name.trim_matches('*'))) || part.ends_with(".sample") {
            return None;
        }
    }
    Some(Overlap::Within)
}
