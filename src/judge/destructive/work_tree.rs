//! Git commands that discard edits or remove files from a work tree.

use super::act::Act;
use super::reach::Reach;
use super::{Basis, listing, names};
use crate::shell::{Args, Command, Git, Place, Script, Word};
use crate::words::any_case::fits_any;

pub(super) fn reaches(script: &Script, command: &Command, git: &Git) -> Vec<Reach> {
    let whole_tree = || match &command.dir {
        Place::Repo(_) => vec![Reach::tree(Act::Discard, Place::Repo(String::new()))],
        dir => vec![Reach::tree(Act::Discard, dir.clone())],
    };
    let paths = |act: Act, words: &[&Word]| -> Vec<Reach> {
        words.iter().flat_map(|word| pathspec(script, command, act, word)).collect()
    };
    let when = |discards: bool| if discards { whole_tree() } else { Vec::new() };
    match git.subcommand {
        "reset" => when(git.options("").has("--hard")),
        "switch" => when(git.options("-c -C").has("-f --force --discard-changes")),
        "read-tree" => when(git.options("").has("--reset") && git.options("").has("-u")),
        "checkout" => {
            let args = git.options("-b -B --orphan --conflict");
            // Taking one side of a conflict, or choosing hunks, is a decision about each change.
            if args.has("--ours --theirs -p --patch -m --merge --conflict") {
                return Vec::new();
            }
            match checked_out(&args) {
                [] => when(args.has("-f --force")),
                words => paths(Act::Discard, words),
            }
        }
        "restore" => {
            let args = git.options("-s --source");
            let only_index = args.has("-S --staged") && !args.has("-W --worktree");
            if only_index || args.has("--ours --theirs -p --patch") {
                Vec::new()
            } else {
                paths(Act::Discard, &args.operands)
            }
        }
        // Without force, both refuse to touch a file that has edits.
        "rm" | "checkout-index" => match git.options("") {
            args if !args.has("-f --force") || args.has("-n --cached --prefix") => Vec::new(),
            args if args.has("-a --all") => whole_tree(),
            args => paths(Act::Discard, &args.operands),
        },
        "clean" => {
            let args = git.options("-e --exclude");
            let forced = args.has("-f --force") || git.setting("clean.requireForce") == Some("false");
            if !forced || args.has("-n -i --interactive") {
                return Vec::new();
            }
            let act = Act::Clean { untracked: !args.has("-X"), ignored: args.has("-x -X") };
            let mut reaches = if args.operands.is_empty() {
                vec![Reach::tree(act, command.dir.clone())]
            } else {
                paths(act, &args.operands)
            };
            for reach in &mut reaches {
                reach.spared =
                    args.values("-e --exclude").map(|name| name.trim_start_matches('!').to_owned()).collect();
            }
            reaches
        }
        "apply" => {
            let args = git.options("");
            let undoes = args.has("-R --reverse") && !args.has("--check --cached --stat");
            when(undoes && is_fed_own_edits(script, command))
        }
        "worktree" | "submodule" => {
            let args = git.options("");
            let removes = matches!(args.operand(0), Some("remove" | "deinit")) && args.has("-f --force");
            if removes && args.has("--all") {
                return whole_tree();
            }
            let is_measured = |tree: &Word| matches!(command.dir, Place::Repo(_)) && tree.place != Place::Unknown;
            let basis = |tree| if is_measured(tree) { Basis::References } else { Basis::Doubtful };
            let trees = args.operands.iter().skip(1).filter(|_| removes);
            trees
                .map(|tree| Reach { recursive: true, basis: Some(basis(tree)), ..Reach::new(Act::Remove, tree) })
                .collect()
        }
        _ => Vec::new(),
    }
}

fn is_fed_own_edits(script: &Script, command: &Command) -> bool {
    let diff = script.feeder(command).and_then(Git::of).filter(|git| git.subcommand == "diff");
    diff.is_some_and(|git| git.options("").operands.first().is_none_or(|word| word.text == "HEAD" || is_path(word)))
}

/// What a pathspec reaches. Unlike the shell's, git's `*` crosses directories.
fn pathspec(script: &Script, command: &Command, act: Act, word: &Word) -> Vec<Reach> {
    match (word.text.as_str(), &command.dir) {
        (text, _) if fits_any(":!* :^* :(exclude*", text) => Vec::new(),
        (text, Place::Repo(_)) if text.starts_with(":/") => {
            vec![Reach::tree(act, Place::Repo(String::new()).join(&text[2..]))]
        }
        (text, dir) if text.starts_with("*.") && !word.glob => vec![Reach::tree(act, dir.join(&format!("**/{text}")))],
        // Git acts only inside its work tree, so a path that cannot be resolved is somewhere in there.
        (_, dir) if word.place == Place::Unknown && !word.known => match word.fed_by {
            Some(source) => listing::output_of(script, act, source),
            None => None,
        }
        .unwrap_or_else(|| vec![Reach::tree(act, dir.clone())]),
        _ => vec![Reach { recursive: true, ..Reach::new(act, word) }],
    }
}

/// The operands of `git checkout` that are paths.
fn checked_out<'a>(args: &'a Args<'a>) -> &'a [&'a Word] {
    match args.operands[..] {
        _ if args.separator.is_some() => args.after_separator(),
        _ if args.has("-b -B --orphan -t --track --detach") => &[],
        [first, ..] if is_path(first) => &args.operands,
        [_, ref rest @ ..] => rest,
        [] => &[],
    }
}

/// Whether a word reads as a path rather than a revision.
fn is_path(word: &Word) -> bool {
    let text = word.text.as_str();
    let is_branch = fits_any("feature/* feat/* fix/* bugfix/* chore/* origin/* dependabot/* renovate/* *@{*", text);
    let is_spelled_as_path = text.starts_with(['.', '/', ':']) || text.ends_with('/') || text.contains('*');
    let is_usual = fits_any("src src/* lib tests *.json *.txt", text) || names::is_source_file(text);
    !is_branch && (is_spelled_as_path || is_usual)
}
