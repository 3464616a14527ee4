//! Knows which commands run other commands, and what they run.

mod aliases;
mod batch;
mod elsewhere;
mod prefixes;
mod shells;
mod waits;

pub(super) use aliases::resolve_alias;
pub(super) use batch::{FD_RUNNERS, FIND_RUNNERS, FIND_WRITERS};
pub(super) use prefixes::{Prefixed, directories, prefix};
pub use waits::awaited;

use super::plan::{Plan, Sources};
use super::{Args, Command, Place, Word, inline, tasks};

/// What `command`, which will have `index`, runs. Also notes the task that it asks for.
pub(super) fn plan(command: &mut Command, index: usize, sources: &mut dyn Sources) -> Option<Plan> {
    if let Some((task, plan)) = tasks::resolve(command, sources) {
        let plan = plan.filter(|_| !task.dry_run).map(|plan| Plan { from_file: true, ..plan });
        command.task = Some(task);
        return plan;
    }
    elsewhere::plan(command, sources)
        .or_else(|| batch::plan(command, index))
        .or_else(|| inline::plan(command, sources))
        .or_else(|| waits::plan(command))
        .or_else(|| shells::plan(command, sources))
}

/// Reads past one of the `|`-separated subcommand `paths`, and the options before and after each of its words.
fn past_subcommand<'a>(words: &'a [Word], paths: &str, valued: &str) -> Option<(Args<'a>, &'a [Word])> {
    paths.split('|').find_map(|path| {
        let (mut args, mut rest) = Args::leading(words, valued);
        for name in path.split_whitespace() {
            let (_, tail) = rest.split_first().filter(|(word, _)| word.text == name)?;
            let (more, tail) = Args::leading(tail, valued);
            args.options.extend(more.options);
            rest = tail;
        }
        Some((args, rest))
    })
}

/// Reads past `count` operands, and the options after each.
fn past_operands<'a>(args: &mut Args<'a>, mut rest: &'a [Word], count: usize, valued: &str) -> Option<&'a [Word]> {
    for _ in 0..count {
        let (more, tail) = Args::leading(rest.get(1..)?, valued);
        args.options.extend(more.options);
        rest = tail;
    }
    Some(rest)
}

/// Reads `NAME=value`.
pub(super) fn setting(word: &Word, dir: &Place) -> Option<(String, Option<Word>)> {
    let (name, value) = word.text.split_once('=').filter(|(name, _)| super::syntax::is_name(name))?;
    Some((name.to_owned(), Some(word.part(value, dir))))
}
