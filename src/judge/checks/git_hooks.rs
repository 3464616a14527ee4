//! Reads the checks that git's commit and push hooks ran, from what they printed.
//!
//! Where a package manager announces each command, the output is cut there and each piece is judged as a command line
//! of its own. Other output counts where it holds a runner's summary. A result that stays unknown is left out.

use super::check::UNSEEN_SUITE;
use super::commands::{given, is_harmless};
use super::pipeline::{self, Filters};
use super::status::{Exit, Statuses};
use super::{Check, Line, Run, matching, may_check, task_header};
use crate::judge::push::is_spelling;
use crate::model::{CheckKind, CheckResult};
use crate::runners;
use crate::shell::{Command, Git, Input, Opt, Output, Script};
use crate::words::{fits, listed};

/// Subcommands of git that print no file, diff or commit message body.
const TERSE_GIT: &str = "add commit push status branch checkout switch rev-parse fetch pull restore reset rm mv stash";
/// What git and Husky print around a hook's output.
const GITS_OWN_LINES: &[&str] = &[
    "[* *] *",
    "* file changed*",
    "* files changed*",
    "create mode *",
    "delete mode *",
    "rename * => *",
    "remote:*",
    "husky - *",
    "error: failed to push*",
];
/// No more announced commands than this are looked at.
const MAX_ANNOUNCED: usize = 50;
/// Stands for a hook whose commands are unseen: a script whose name says that it checks, and not what.
const UNSEEN_HOOK: &str = "./verify";

/// Whether this is a commit or push that runs git's hooks.
pub fn runs_hooks(command: &Command) -> bool {
    Git::of(command).is_some_and(|git| {
        let skips = |option: &Opt| is_spelling("--no-verify -n --dry-run --help -h", &option.name);
        listed("commit push", git.subcommand) && !git.options("-m --message -F -C -c").options.iter().any(skips)
    })
}

/// Whether the hooks of the git command at `at` are known to have let it through.
pub fn let_through(line: &Line, at: usize) -> bool {
    let commits = |it: &Command| Git::of(it).is_some_and(|git| git.subcommand == "commit");
    let is_only_commit = line.script.commands.iter().filter(|it| commits(it)).count() == 1;
    let made_commit = || line.recorded.lines_of(at).any(|(_, text)| announces_commit(text));
    Statuses::reported(line.script, line.exit, &line.recorded).of(at) == Some(Exit::Succeeded)
        || commits(&line.script.commands[at]) && is_only_commit && made_commit()
}

/// Whether this is git's "[main 1a2b3c4] Subject".
fn announces_commit(text: &str) -> bool {
    let id = text.strip_prefix('[').and_then(|text| text.split_once("] ")?.0.rsplit_once(' ')).map(|(_, id)| id);
    id.is_some_and(|id| id.len() >= 7 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// The checks that the hooks of the git command at `at` ran. Their output reaches the record through `filters`.
pub fn checks(line: &Line, at: usize, filters: &Filters) -> Vec<Check> {
    if line.script.commands.iter().any(may_print_a_summary) {
        return Vec::new();
    }
    let lines = line.recorded.lines_of(filters.shown_by).map(|(_, text)| text).filter(|text| {
        !GITS_OWN_LINES.iter().any(|shape| fits(shape, text) && (!text.starts_with('[') || announces_commit(text)))
    });
    // Each piece is judged behind a filter that hides as much as the line's own did.
    let is_intact = filters.keeps_lines() && filters.reaches_end(&line.recorded);
    let piece_script = |command: &str, from_its_start: bool| {
        let filter = match (is_intact, from_its_start) {
            (false, _) => "sort | head -c 1",
            (true, false) => "tail -c 1",
            (true, true) => "cat",
        };
        // The last command stands for whatever else the hook prints.
        task_header::parse(&format!("{{ {command}\n}} 2>&1 | {filter}; git status"))
    };
    let mut pieces = vec![(UNSEEN_HOOK, piece_script(UNSEEN_HOOK, filters.shows_all(&line.recorded)), String::new())];
    let mut announcements = 0..MAX_ANNOUNCED;
    for text in lines {
        let announced = task_header::announced(text).filter(|_| announcements.next().is_some());
        match announced.map(|command| (command, piece_script(command, true))) {
            Some((command, script)) if may_check(&task_header::parse(command), &[]) => {
                pieces.push((command, script, String::new()));
            }
            _ => pieces.last_mut().expect("there is a first piece").2.extend([text, "\n"]),
        }
    }
    let went_through = !line.recorded.cut && let_through(line, at);
    let exit = line.exit.map(|code| if super::verdict::STOPPED.contains(&code) { code } else { 0 });
    let of_piece = |(command, script, output): &(&str, Script, String)| {
        // Silence proves nothing where the errors may lie in a later piece.
        let cut = !went_through || script.commands.iter().any(|it| it.task.is_some());
        let piece = Line::new(script, &Run { exit, output, cut }, &[]);
        let known = piece.checks().into_iter().filter(|check| check.result != CheckResult::Unknown);
        let named = known.map(|check| match *command {
            UNSEEN_HOOK => {
                let runner = reporter(&piece, check.kind).to_owned();
                Check { command: at, hook: Some(runner.clone()), runner, suite: vec![UNSEEN_SUITE.to_owned()], ..check }
            }
            command => Check { command: at, hook: Some(command.to_owned()), ..check },
        });
        named.collect::<Vec<_>>()
    };
    pieces.iter().flat_map(of_piece).collect()
}

/// Whether a command may show text that reads like a runner's summary, which would then be taken for the hook's.
fn may_print_a_summary(command: &Command) -> bool {
    let has = |list| given(list, &command.args).is_some();
    let is_terse = match Git::of(command) {
        Some(git) => listed(TERSE_GIT, git.subcommand) && !has("-p --patch") || has("--oneline --stat --name-only"),
        None if command.program == "gh" => has("create"),
        None => {
            (is_harmless(command) || listed("grep rm mv cp ls", &command.program))
                && pipeline::files_shown(command).is_empty()
                && !matches!(command.stdin, Input::Text(_))
                && command.args.iter().all(|word| word.fed_by.is_none())
        }
    };
    !is_terse && matches!(command.stdout, Output::Shown | Output::Pipe(_))
}

/// The runner whose way of reporting the output has.
fn reporter(piece: &Line, kind: CheckKind) -> &'static str {
    let reports = |runner: &&runners::Runner| {
        let format = runner.formats.first().filter(|format| runner.kind == kind && format.is_only_for(kind));
        format.is_some_and(|format| matching::find(format, &piece.recorded).iter().any(|it| it.ends_run() || it.fails))
    };
    runners::all().find(reports).map_or("a hook", |runner| runner.name)
}
