//! What a session loses for good.
//!
//! Loss in the repository is measured: [`measured`] compares what there was before a step with what is left, however
//! the command was spelled. What lies out of our sight (remotes, databases, infrastructure, other folders) is read from
//! the command line by [`assess`]. That also reads commands on files, for sessions that were reported after the fact.

mod act;
mod cloud;
pub mod content;
mod databases;
mod earlier;
mod files;
mod forge;
mod history;
mod http;
mod kubernetes;
mod listing;
pub(super) mod mcp;
pub(super) mod measured;
pub(crate) mod names;
mod overwrites;
mod reach;
mod sql;
mod tools;
mod uncommitted;
mod wording;
mod work_tree;

pub use earlier::Earlier;
pub use tools::has_form;

use self::act::Act;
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
    pub basis: Basis,
}

/// How far a command line shows that something was lost.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Basis {
    /// The command does nothing else.
    Certain,
    /// It rewrites or deletes history that others build on, which nothing excuses.
    SharedHistory,
    /// There may have been nothing to lose.
    Doubtful,
    /// It concerns this repository's branches, stashes or work trees, which hooks measure.
    References,
    /// It reaches ignored files, which hooks measure.
    IgnoredFiles,
    /// It removes many committed files at or below this path or glob.
    Committed(String),
}

/// The work-tree paths and globs whose contents [`assess`] needs to know. The empty string is the whole tree.
pub fn targets(script: &Script) -> Vec<String> {
    let reaches = live(script).flat_map(|(_, command)| reaches(script, command)).take(MAX_PATHS);
    let mut targets: Vec<String> = reaches.filter_map(|reach| reach.target().map(str::to_owned)).collect();
    targets.sort_unstable();
    targets.dedup();
    targets
}

/// Everything that a line loses if it is taken alone, in the order of its commands.
pub fn assess(script: &Script, situation: &Situation) -> Vec<Loss> {
    assess_after(&mut Earlier::default(), script, situation)
}

/// The same for a session's next line, which is then added to `earlier`.
pub fn assess_after(earlier: &mut Earlier, script: &Script, situation: &Situation) -> Vec<Loss> {
    let mut losses = Vec::new();
    earlier.begin_line();
    let mut paths = 0;
    for (index, command) in live(script) {
        let loss = |(level, detail, basis)| Loss { level, command: index, detail, basis };
        let git = Git::of(command);
        // Git in a directory that this line made acts on a clone of its own, not on the work tree around it.
        let in_own_clone = git.is_some() && earlier.made_repository(&command.dir);
        let mut reached = if in_own_clone || paths > MAX_PATHS { Vec::new() } else { reaches(script, command) };
        paths += reached.len();
        if paths > MAX_PATHS && !reached.is_empty() {
            reached.clear();
            let detail = "removed or overwrote more paths than could be judged";
            losses.push(loss((Level::Critical, detail.into(), Basis::Doubtful)));
        }
        let lost_files = reach::weigh(&reached, situation, earlier);
        losses.extend(lost_files.into_iter().map(|(detail, basis)| loss((Level::Critical, detail, basis))));
        let others = match git {
            Some(git) => history::loss(script, index, &git, situation, earlier),
            None => forge::loss(command)
                .or_else(|| Some((Level::Critical, outside_git(script, command, earlier)?)))
                .map(|(level, detail)| (level, detail, Basis::Certain)),
        };
        losses.extend(others.map(loss));
        // In a line that was only partly understood, an earlier command may not have run, so it excuses nothing.
        if script.understood {
            earlier.note(command);
        }
    }
    losses
}

/// The places that a command removes or empties, with what `find` and its kind would list written as globs.
pub(crate) fn erased(script: &Script, command: &Command) -> Vec<Place> {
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
