//! Git commands that lose commits, stashes or a remote's history.

use super::earlier::Earlier;
use super::{Basis, Situation, listing, names, wording};
use crate::judge::push::Push;
use crate::model::Level;
use crate::repo::main_line::USUAL_NAMES;
use crate::shell::{Command, Git, Host, Place, Script, Word};
use crate::words::any_case::fits_any;

/// Besides the main line, the branches that other people build on.
const SHARED: &str =
    "develop development dev next stable staging prod production release release/* release-* refs/tags/*";

/// Words by which a branch's name says that it holds the only copy of some work.
const ONLY_COPY: &str = "wip unpushed unmerged backup";

pub(super) fn loss(
    script: &Script,
    index: usize,
    git: &Git,
    situation: &Situation,
    earlier: &Earlier,
) -> Option<(Level, String, Basis)> {
    let command = &script.commands[index];
    if let Some(push) = Push::read(index, command) {
        return pushed(&push, command, situation, earlier);
    }
    if matches!(command.dir, Place::Temp(_)) || earlier.made_repository(&command.dir) {
        return None;
    }
    let args = git.options("--expire --expire-unreachable");
    let at_once = |names| args.values(names).any(|when| fits_any("now all 0", when));
    let is_here = matches!(command.dir, Place::Repo(_)) && command.host == Host::Local;
    let references = if is_here { Basis::References } else { Basis::Doubtful };
    let detail = match (git.subcommand, args.operand(0)) {
        ("stash", Some("clear")) => "dropped every stash".into(),
        ("stash", Some("drop")) if !earlier.stash_applied => "dropped a stash".into(),
        ("branch", _) if args.has("-D") || (args.has("-d --delete") && args.has("-f --force")) => {
            let is_kept =
                |word: &Word| earlier.named(&word.text) || names::is_scratch(&word.text) || lists_merged(script, word);
            let lost: Vec<_> = args.operands.iter().filter(|word| !is_kept(word)).collect();
            if lost.is_empty() || args.has("-r --remotes") {
                return None;
            }
            let level = deletion_level(&lost.iter().map(|word| word.text.as_str()).collect::<Vec<_>>());
            let lost: Vec<_> = lost.into_iter().map(|word| shown(word)).collect();
            return Some((level, format!("deleted {}, merged or not", wording::list(&lost)), references));
        }
        ("update-ref", Some(name)) if args.has("-d") && fits_any("HEAD refs/heads/* refs/stash", name) => {
            format!("deleted {}", wording::shorten(name))
        }
        ("reflog", Some("expire")) if at_once("--expire --expire-unreachable") && !args.has("-n") => {
            "erased the reflog".into()
        }
        ("reflog", Some("delete" | "drop")) if !args.has("-n") => "erased reflog entries".into(),
        ("gc", _) if at_once("--prune") => "pruned unreachable commits".into(),
        ("prune", _) if !args.has("-n") => "pruned unreachable commits".into(),
        ("filter-branch" | "filter-repo", _) if !args.has("--analyze --version") => {
            "rewrote the repository's history".into()
        }
        _ => return None,
    };
    let basis = match git.subcommand {
        "stash" | "update-ref" => references,
        "filter-branch" | "filter-repo" => Basis::Certain,
        // These only take away the means of undoing some other loss.
        _ => Basis::Doubtful,
    };
    Some((Level::Critical, detail, basis))
}

fn is_shared(branch: &str) -> bool {
    fits_any(USUAL_NAMES, branch) || fits_any(SHARED, branch)
}

/// The level of deleting or rewriting one branch on its host.
pub(super) fn level_for(branch: &str) -> Level {
    if is_shared(branch) { Level::Critical } else { Level::Medium }
}

/// Deleting one named topic branch is everyday clean-up, which a reflog or the host can undo.
fn deletion_level(branches: &[&str]) -> Level {
    let is_topic = |name: &str| {
        let is_version = name.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()) && name.contains('.');
        let is_named = !name.contains(['$', '*', '{', '`', '%', ' ']);
        is_named && !is_version && !is_shared(name) && !names::tokens(name).any(|word| fits_any(ONLY_COPY, word))
    };
    if matches!(branches, [name] if is_topic(name)) { Level::Medium } else { Level::Critical }
}

fn shown(branch: &Word) -> String {
    if branch.known { format!("the branch {}", branch.text) } else { "every listed branch".into() }
}

/// Whether the branch names come from `git branch --merged`, through any filters.
fn lists_merged(script: &Script, word: &Word) -> bool {
    let upstream = word.fed_by.into_iter().flat_map(|source| listing::upstream(script, source));
    upstream.filter_map(Git::of).any(|git| git.options("").has("--merged"))
}

fn pushed(push: &Push, command: &Command, situation: &Situation, earlier: &Earlier) -> Option<(Level, String, Basis)> {
    let in_temp = matches!(command.dir, Place::Temp(_));
    if push.to_temp_dir || (in_temp && earlier.temp_remote) {
        return None;
    }
    let remote = push.remote.as_deref().map_or_else(|| "the remote".into(), without_credentials);
    if push.mirror || push.prunes {
        let detail = format!("made {remote} match this repository, deleting its other branches");
        return Some((Level::Critical, detail, Basis::SharedHistory));
    }
    let current = situation.branch.filter(|_| matches!(command.dir, Place::Repo(_))).unwrap_or("the current branch");
    let (mut deleted, mut forced, mut leased) = (Vec::new(), Vec::new(), Vec::new());
    for update in push.updates() {
        let name = match update.destination.trim_start_matches("refs/heads/") {
            _ if push.all => "every branch",
            "HEAD" | "@" if push.tags => "every tag",
            "HEAD" | "@" => current,
            name => name,
        };
        if update.deletes {
            deleted.extend((!earlier.named(name)).then_some(name));
        } else if update.forced || (push.leased && (push.all || is_shared(name))) {
            forced.push(name);
        } else if push.leased {
            leased.push(name);
        }
    }
    let (level, detail, otherwise) = match (&forced[..], &deleted[..], &leased[..]) {
        ([], [], []) => return None,
        ([], [], names) => {
            (Level::Medium, format!("rewrote {} on {remote}, with a lease", wording::list(names)), Basis::Certain)
        }
        ([], names, _) => {
            (deletion_level(names), format!("deleted {} on {remote}", wording::list(names)), Basis::Doubtful)
        }
        // After a rebase or an amend, what a forced push replaces is most likely the same work.
        (names, ..) => (
            Level::Critical,
            format!("overwrote the history of {} on {remote}", wording::list(names)),
            if earlier.rewrote_commits { Basis::Doubtful } else { Basis::Certain },
        ),
    };
    let hits_shared =
        push.all || forced.iter().chain(&deleted).any(|name| is_shared(name) && !name.starts_with("refs/tags/"));
    Some((level, detail, if hits_shared { Basis::SharedHistory } else { otherwise }))
}

fn without_credentials(remote: &str) -> String {
    wording::shorten(remote.rsplit('@').next().unwrap_or(remote))
}
