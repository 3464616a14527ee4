//! The `destructive_command` rule: what a command line loses for good.
//!
//! Commands that act on files are read into a [`Reach`], a path and what is done to it. That is compared with what
//! the path held before they ran. Everything else (history, databases, infrastructure) is judged by the command alone.

mod act;
mod cloud;
mod databases;
mod earlier;
mod files;
mod history;
mod http;
mod kubernetes;
mod listing;
pub(crate) mod names;
mod overwrites;
mod reach;
mod sql;
mod tools;
mod wording;
mod work_tree;

pub use tools::has_form;

use self::act::Act;
use self::earlier::Earlier;
use self::reach::Reach;
use crate::model::{AtRisk, Level};
use crate::shell::{Command, Git, Place, Script};
use crate::words::any_case::fits_any;

/// Judging a path by its name is slow, so a line that reaches more than these is a loss by that alone.
const MAX_PATHS: usize = 2000;
/// No file has a longer path.
const MAX_PATH_BYTES: usize = 4096;

/// What is known about the repository just before the line ran.
pub struct Situation<'a> {
    /// `None` if the event came after the fact. There is then assumed to have been work to lose.
    pub at_risk: Option<&'a AtRisk>,
    /// Whether this session made that work-tree file, so that removing it loses nobody's work.
    pub created: &'a dyn Fn(&str) -> bool,
    pub branch: Option<&'a str>,
}

/// Something that a command lost.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Loss {
    pub level: Level,
    /// The index in [`Script::commands`].
    pub command: usize,
    /// One clause, such as "discarded uncommitted edits to src/a.py". It may quote the command's arguments.
    pub detail: String,
    /// The snapshot holds it, so `git foreman restore` can bring it back.
    pub restorable: bool,
}

/// The work-tree paths and globs whose contents [`assess`] needs to know. The empty string is the whole tree.
pub fn targets(script: &Script) -> Vec<String> {
    let reaches = live(script).flat_map(|(_, command)| reaches(script, command)).take(MAX_PATHS);
    let mut targets: Vec<String> = reaches.filter_map(|reach| reach.target().map(str::to_owned)).collect();
    targets.sort_unstable();
    targets.dedup();
    targets
}

/// Everything that the line loses, in the order of its commands.
pub fn assess(script: &Script, situation: &Situation) -> Vec<Loss> {
    let mut losses = Vec::new();
    let mut earlier = Earlier::default();
    let mut paths = 0;
    for (index, command) in live(script) {
        let loss = |level, detail, restorable| Loss { level, command: index, detail, restorable };
        let git = Git::of(command);
        // Git in a directory that this line made acts on a clone of its own, not on the work tree around it.
        let in_own_clone = git.is_some() && earlier.made_repository(&command.dir);
        let mut reached = if in_own_clone || paths > MAX_PATHS { Vec::new() } else { reaches(script, command) };
        paths += reached.len();
        if paths > MAX_PATHS && !reached.is_empty() {
            reached.clear();
            losses.push(loss(Level::Critical, "removed or overwrote more paths than could be judged".into(), false));
        }
        let lost_files = reach::weigh(&reached, situation, &earlier);
        losses.extend(lost_files.into_iter().map(|(detail, restorable)| loss(Level::Critical, detail, restorable)));
        let others = match git {
            Some(git) => history::loss(script, index, &git, situation, &earlier),
            None => outside_git(script, command, &earlier).map(|detail| (Level::Critical, detail)),
        };
        losses.extend(others.map(|(level, detail)| loss(level, detail, false)));
        // In a line that was only partly understood, an earlier command may not have run, so it excuses nothing.
        if script.understood {
            earlier.note(command);
        }
    }
    losses
}

/// The places that a command removes or empties, with what `find` and its kind would list written as globs.
pub(super) fn erased(script: &Script, command: &Command) -> Vec<Place> {
    let erases = |reach: &Reach| matches!(reach.act, Act::Remove | Act::Empty);
    reaches(script, command).into_iter().filter(erases).map(|reach| reach.place).collect()
}

fn reaches(script: &Script, command: &Command) -> Vec<Reach> {
    let mut reaches = match Git::of(command) {
        Some(git) => work_tree::reaches(script, command, &git),
        None => files::reaches(script, command),
    };
    reaches.extend(overwrites::reaches(script, command));
    reaches.retain(|reach| reach.path().len() <= MAX_PATH_BYTES);
    reaches
}

fn outside_git(script: &Script, command: &Command, earlier: &Earlier) -> Option<String> {
    databases::loss(script, command, earlier)
        .or_else(|| http::loss(command))
        .or_else(|| kubernetes::loss(command, earlier))
        .or_else(|| tools::loss(command, earlier))
        .or_else(|| cloud::loss(command))
}

/// The commands that act, rather than print their help or what they would do.
fn live(script: &Script) -> impl Iterator<Item = (usize, &Command)> {
    let only_printed = |command: &Command| command.task.as_ref().is_some_and(|task| task.dry_run);
    let mut printed = vec![false; script.commands.len()];
    script.commands.iter().enumerate().filter(move |&(index, command)| {
        printed[index] =
            only_printed(command) || command.parent.is_some_and(|parent| printed.get(parent) == Some(&true));
        !printed[index] && !is_dry_run(command)
    })
}

/// Whether a command has an option that means "change nothing" to every tool that accepts it.
fn is_dry_run(command: &Command) -> bool {
    const OPTIONS: &str = "--help -help --dry-run -dry-run --dryrun -dryrun --dry -whatif --what-if --pretend --noop \
        --preview-only --validate-only --generate-cli-skeleton";
    let words = command.args.iter().map(|word| word.text.as_str());
    let mut options = words.take_while(|&text| text != "--" || command.task.is_some());
    let asks_for_help = command.args.last().is_some_and(|word| word.text == "-h") && command.program != "rsync";
    asks_for_help
        || options.any(|text| {
            let (name, value) = text.split_once(['=', ':']).unwrap_or((text, ""));
            name.starts_with('-') && fits_any(OPTIONS, name) && !fits_any("false $false none", value)
        })
}
