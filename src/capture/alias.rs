//! Git's aliases, replaced by what they run, so that a push cannot hide behind one.

use std::{borrow::Cow, path::Path};

use anyhow::Result;

use crate::{
    agents::Call,
    capture::{ParsedCommand, Recorder},
    judge::timeline,
    repo::Location,
    shell::{Command, Git, Host, Script, Word},
    words::listed,
};

/// No alias can replace one of git's own commands, so these are not looked up.
const GITS_OWN: &str = "add am apply archive bisect blame branch cat-file check-attr check-ignore checkout cherry \
    cherry-pick clean clone commit config describe diff diff-files diff-index diff-tree fetch for-each-ref \
    format-patch gc grep hash-object help init log ls-files ls-remote ls-tree merge merge-base mv name-rev notes pull \
    push range-diff rebase reflog remote reset restore rev-list rev-parse revert rm shortlog show show-ref stash \
    status submodule switch symbolic-ref tag update-index update-ref var version worktree";
/// Aliases can call each other without end.
const MAX_LOOKUPS: usize = 100;

/// The line's commands in the order in which they run. Their indices of each other no longer hold.
pub fn expanded<'a>(recorder: &Recorder, parsed: &'a ParsedCommand) -> Result<Cow<'a, Script>> {
    let mut script = Cow::Borrowed(&parsed.script);
    let (mut at, mut lookups) = (0, 0);
    while let Some(command) = script.commands.get(at).filter(|_| lookups < MAX_LOOKUPS) {
        let mut meant = None;
        if let Some(git) =
            Git::of(command).filter(|git| command.host == Host::Local && !listed(GITS_OWN, git.subcommand))
            && let Some(location) = location_of(command, recorder, parsed)
        {
            lookups += 1;
            meant = match definition(&git, &script.commands[..at], &location) {
                Some(alias) if alias.starts_with('!') => {
                    Some(in_shell(&alias[1..], command, &git, recorder, &location)?)
                }
                Some(alias) => shlex::split(&alias).map(|words| vec![reworded(command, &git, words)]),
                None => None,
            };
        }
        match meant {
            Some(commands) => drop(script.to_mut().commands.splice(at..=at, commands)),
            None => at += 1,
        }
    }
    Ok(script)
}

/// The work tree in which a command runs: the session's, if the line does not tell.
pub fn location_of(command: &Command, recorder: &Recorder, parsed: &ParsedCommand) -> Option<Location> {
    let dir = timeline::absolute(&command.dir, &parsed.command);
    dir.map_or(Some(recorder.location.clone()), |dir| Location::find(Path::new(&dir)))
}

/// From `-c`, a `git config` earlier on the line, or the configuration.
fn definition(git: &Git, earlier: &[Command], location: &Location) -> Option<String> {
    let key = format!("alias.{}", git.subcommand);
    let configures = earlier.iter().rev().filter_map(Git::of).filter(|git| git.subcommand == "config");
    let mut pairs = configures.flat_map(|git| git.args.windows(2));
    let on_line =
        git.setting(&key).or_else(|| Some(&pairs.find(|pair| pair[0].text.eq_ignore_ascii_case(&key))?[1].text));
    on_line.map(str::to_owned).or_else(|| location.git().args(["config", "--get", &key]).text().ok())
}

fn reworded(command: &Command, git: &Git, words: Vec<String>) -> Command {
    let (mut command, subcommand) = (command.clone(), command.args.len() - git.args.len() - 1);
    command.args.splice(subcommand..=subcommand, words.into_iter().map(Word::literal));
    command
}

/// Git runs it at the top of the work tree, with the arguments appended, and passes its variables and settings on.
fn in_shell(code: &str, outer: &Command, git: &Git, recorder: &Recorder, location: &Location) -> Result<Vec<Command>> {
    let line = git.args.iter().fold(code.to_owned(), |line, word| format!("{line} {}", word.quoted()));
    let mut commands = recorder.understand(&Call { line, ..Call::default() }, &location.root)?.script.commands;
    for command in &mut commands {
        command.env.splice(..0, outer.env.iter().cloned());
        if command.program == "git" {
            command.args.splice(..0, git.globals.values("-c").flat_map(|setting| ["-c", setting]).map(Word::literal));
        }
    }
    Ok(commands)
}
