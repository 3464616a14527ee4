//! Questions about a line's commands: which check nothing, what each was given, and which runs which.

use super::verdict::STOPPED;
use crate::shell::{Command, Script, Word};
use crate::words::{entries, fits, fits_any};

/// Programs that print, or set up the shell, and are not expected to fail.
const HARMLESS: &str = "echo printf true : cd pushd popd export set unset source . local declare readonly shopt trap \
    umask sleep date pwd clear mkdir touch tee tail head cat wc sort uniq cut tr sed awk write-host write-output \
    set-location select-object out-string out-null tee-object";
/// Programs that can fail, but whose success says nothing about the code.
const CHORES: &str = "exit return false test [ [[ rm rimraf del cp cpy mv ln chmod ls find grep egrep rg git which \
    command type wait kill mktemp dirname basename readlink realpath curl wget tar pip pip3 npm yarn pnpm bundle uv \
    poetry docker docker-compose open read shift env";

pub fn is_harmless(command: &Command) -> bool {
    command.program.is_empty() || fits_any(HARMLESS, &command.program)
}

pub fn is_chore(command: &Command) -> bool {
    is_harmless(command) || command.task.is_none() && fits_any(CHORES, &command.program)
}

/// Whether one listed command may stand for many runs: in a loop, or under `xargs` and its kind.
pub fn may_repeat(script: &Script, index: usize) -> bool {
    let repeats = |at: usize| fits_any("xargs find fd fdfind parallel entr watch", &script.commands[at].program);
    script.commands.get(index).is_some_and(|command| command.looped || ancestors(script, index).any(repeats))
}

/// Whether a command may have been stopped without a sign of it in the line's exit status.
pub fn may_be_killed(script: &Script, index: usize, line_exit: Option<i32>) -> bool {
    let mut wrappers = lineage(script, index).flat_map(|at| &script.commands[at].wrappers);
    line_exit.is_none_or(|code| STOPPED.contains(&code)) || wrappers.any(|wrapper| wrapper.contains("timeout"))
}

/// The first of `args` that is in `list`. Words are taken whole, since `-DskipTests` and `-race` are no clusters.
pub fn given<'a>(list: &str, args: &'a [Word]) -> Option<&'a str> {
    let is_given = |at: usize, word: &str| {
        let with_next =
            |(name, value): (&str, &str)| name == word && args.get(at + 1).is_some_and(|next| next.text == value);
        let switched_on =
            word.split_once('=').filter(|(name, value)| name.starts_with('-') && !fits_any("false 0", value));
        entries(list).any(|entry| {
            fits(entry, word)
                || switched_on.is_some_and(|(name, _)| entry == name)
                || entry.split_once('=').is_some_and(with_next)
        })
    };
    args.iter().enumerate().find(|(at, word)| is_given(*at, &word.text)).map(|(_, word)| word.text.as_str())
}

/// Whether `text` is these pieces with anything between them.
pub fn fits_between(pieces: &[impl AsRef<str>], text: &str) -> bool {
    match pieces {
        [] => false,
        [only] => only.as_ref() == text,
        [first, middle @ .., last] => {
            let inner = text.strip_prefix(first.as_ref()).and_then(|rest| rest.strip_suffix(last.as_ref()));
            inner
                .and_then(|inner| middle.iter().try_fold(inner, |rest, piece| Some(rest.split_once(piece.as_ref())?.1)))
                .is_some()
        }
    }
}

pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The commands that run this one, innermost first.
pub fn ancestors(script: &Script, index: usize) -> impl Iterator<Item = usize> + '_ {
    let parent = |child: &usize| script.commands[*child].parent.filter(|parent| parent < child);
    std::iter::successors(parent(&index), parent)
}

/// The command itself, and then those that run it.
pub fn lineage(script: &Script, index: usize) -> impl Iterator<Item = usize> + '_ {
    std::iter::once(index).chain(ancestors(script, index))
}

pub fn is_within(script: &Script, index: usize, outer: usize) -> bool {
    lineage(script, index).any(|at| at == outer)
}

pub fn is_part_of_a_task(script: &Script, index: usize) -> bool {
    ancestors(script, index).any(|at| script.commands[at].task.is_some())
}
