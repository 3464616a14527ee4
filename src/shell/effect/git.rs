//! The effects of `git` and `gh`.

use super::readers::gives;
use super::{Effect, edits, options_are_known};
use crate::shell::{Args, Command, Git, Word};
use crate::words::listed;

const READERS: &str = "status log diff show blame annotate grep shortlog describe rev-parse rev-list ls-files ls-tree \
    cat-file merge-base name-rev for-each-ref show-ref show-branch diff-tree diff-index diff-files check-ignore \
    check-attr count-objects whatchanged range-diff cherry var version ls-remote verify-commit verify-tag";
const NO_EDIT: &str = "add commit push fetch tag branch remote config notes reflog gc prune repack pack-refs \
    update-ref update-index symbolic-ref write-tree commit-tree hash-object maintenance";
const ARRIVALS: &str = "pull merge rebase cherry-pick";
/// Settings that cannot make git run a program.
const PLAIN_SETTINGS: &str = "color core.quotepath diff.renames log user advice safe.directory";

pub(super) fn effect(command: &Command) -> Effect {
    let Some(git) = Git::of(command) else {
        return if command.args.iter().all(|word| word.text == "--version") {
            Effect::ReadOnly
        } else {
            Effect::Unknown
        };
    };
    let args = git.options("-m --message -b -B --source --format --sort --contains --points-at");
    let paths = || edits(args.operands.iter().copied());
    if reads(&git, &args) {
        let plain = |(key, value): &(String, &str)| {
            listed(PLAIN_SETTINGS, key)
                || listed(PLAIN_SETTINGS, key.split('.').next().unwrap_or(key))
                || (key == "core.pager" && *value == "cat")
        };
        let pager = command.env.iter().any(|(name, value)| {
            name.ends_with("PAGER")
                && value.as_ref().is_some_and(|value| !listed("cat less", &value.text) && !value.text.is_empty())
        });
        let runs = pager || !git.settings.iter().all(plain) || git.globals.has("--exec-path --config-env");
        let writes = gives(git.args, "--output --open-files-in-pager --upload-pack --ext-diff")
            || (git.subcommand == "grep" && args.has("-O"));
        return if runs || writes || !options_are_known(git.args) { Effect::Unknown } else { Effect::ReadOnly };
    }
    match (git.subcommand, args.operand(0)) {
        ("checkout", _) => checkout(&args),
        ("switch", _) if args.has("-f --force --discard-changes") => edits([]),
        ("switch", _) => Effect::Arrival,
        ("stash", Some("drop" | "clear" | "create" | "store")) => Effect::NoEdit,
        ("stash", _) => Effect::Arrival,
        ("rebase", _) if args.has("-x --exec") => Effect::Unknown,
        ("reset", _) if gives(git.args, "--hard --merge --keep") || !options_are_known(git.args) => edits([]),
        ("reset", _) => Effect::NoEdit,
        ("restore", _) if args.has("-S --staged") && !args.has("-W --worktree") => Effect::NoEdit,
        ("restore", _) => edits(git.options("-s --source").operands),
        ("rm" | "apply", _) if args.has("--cached") => Effect::NoEdit,
        ("rm" | "mv", _) => paths(),
        ("clean", _) if args.operands.is_empty() => Effect::Edits(vec![command.dir.clone()]),
        ("clean", _) if !args.has("-e --exclude") => paths(),
        ("clean" | "apply" | "am" | "revert" | "checkout-index" | "read-tree", _) => edits([]),
        ("config", _) if args.has("-f --file") => edits([]),
        (name, _) if listed(ARRIVALS, name) => Effect::Arrival,
        (name, _) if listed(NO_EDIT, name) => Effect::NoEdit,
        _ => Effect::Unknown,
    }
}

fn reads(git: &Git, args: &Args) -> bool {
    let only = |options| args.options.iter().all(|option| listed(options, &option.name));
    let first = args.operand(0);
    match git.subcommand {
        "branch" | "tag" => {
            only(
                "-a -r -v -l -n --all --remotes --verbose --list --show-current --contains --merged --no-merged --points-at --sort --format --no-color",
            ) && (first.is_none() || args.has("-l --list --merged --no-merged"))
        }
        "remote" => first.is_none_or(|first| listed("show get-url", first)),
        "reflog" => first.is_none_or(|first| !listed("expire delete drop write", first)),
        "stash" | "notes" | "worktree" => first.is_some_and(|first| listed("list show", first)),
        "submodule" => first == Some("status"),
        "config" => {
            only("-l --list --get --get-all --get-regexp --global --local --system --show-origin --bool")
                && (args.has("--get --get-all --get-regexp") || args.operands.len() < 2 || first == Some("get"))
                && first != Some("edit")
        }
        "clean" => args.has("-n --dry-run") && only("-n --dry-run -d -f -x -X --force"),
        "apply" => args.has("--check --stat") && !args.has("--apply"),
        name => listed(READERS, name),
    }
}

/// One operand may be a branch or a path. It counts as a path if it looks like one, so that an edit is never hidden.
fn checkout(args: &Args) -> Effect {
    let is_path = |word: &Word| {
        let name = word.text.rsplit('/').next().unwrap_or("");
        let extension = name
            .rsplit_once('.')
            .is_some_and(|(_, end)| end != "x" && end.starts_with(|c: char| c.is_ascii_alphabetic()));
        let common = "src lib app test tests docs Makefile Dockerfile LICENSE";
        word.glob
            || extension
            || name.is_empty()
            || word.text.starts_with(['.', '/', ':'])
            || listed(common, &word.text)
            || word.text.starts_with("src/")
    };
    match args.operands[..] {
        _ if !args.after_separator().is_empty() => edits(args.after_separator().iter().copied()),
        _ if args.has("-f --force -p --patch --pathspec-from-file") => edits([]),
        _ if args.has("--ours --theirs") => edits(args.operands.iter().copied()),
        _ if args.has("-b -B --orphan --detach -t --track") => Effect::Arrival,
        [only] if is_path(only) => edits([only]),
        [only] if !only.known && only.fed_by.is_some() => edits([]),
        [] | [_] => Effect::Arrival,
        [first, ..] => edits(args.operands.iter().copied().skip(usize::from(!is_path(first)))),
    }
}

pub(super) fn github(command: &Command) -> Effect {
    let args = Args::parse(&command.args, "-R --repo");
    match (args.operand(0).unwrap_or(""), args.operand(1).unwrap_or("")) {
        ("pr", "checkout") | ("co", _) | ("repo", "sync") => Effect::Arrival,
        // Deleting the branch switches to the default one.
        ("pr", "merge" | "close") if args.has("-d --delete-branch") => Effect::Arrival,
        ("issue", "develop") | (_, "download" | "clone") | ("repo", "create" | "fork") => Effect::Unknown,
        (
            "pr" | "issue" | "run" | "repo" | "release" | "workflow" | "auth",
            "view" | "list" | "diff" | "status" | "checks",
        ) => Effect::ReadOnly,
        (group, _) if listed("pr issue run repo release workflow api label search secret variable gist", group) => {
            Effect::NoEdit
        }
        _ => Effect::Unknown,
    }
}
