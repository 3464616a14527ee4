//! What the command line between two snapshots asked for, as far as that tells where changes came from.

use crate::{
    judge::timeline::{matcher, written},
    shell::{Command, Effect, Git, Place, Script},
    words::listed,
};

const STRATEGY: &str = "-s --strategy -X --strategy-option";

/// The default stands for a snapshot that follows no command.
#[derive(Default)]
pub struct Request {
    /// It brings content in, as a checkout, pull or merge does.
    pub arrival: bool,
    /// Nothing else in it changes files, so what it commits was there before or was brought in.
    pub only_arrival: bool,
    /// It may have edited files itself.
    pub may_edit: bool,
    pub stages: bool,
    /// It checks out a branch, which with force throws uncommitted edits away.
    pub switches: bool,
    /// It begins a merge, rebase or cherry-pick, and does not just continue one.
    pub begins_merge: bool,
    /// It merges with options that settle conflicts by taking one side.
    pub picks_sides: bool,
    /// It moves files or adds ignored ones, so an old file may appear by its doing.
    pub brings_files: bool,
    /// One of the files that it moves comes from outside the work tree, and not from a temporary folder.
    pub moves_in: bool,
    targets: Vec<String>,
}

impl Request {
    pub fn of(script: &Script) -> Self {
        let effects: Vec<Effect> = script.commands.iter().map(Command::effect).collect();
        let arrival = effects.contains(&Effect::Arrival);
        let quiet = |effect: &Effect| matches!(effect, Effect::ReadOnly | Effect::NoEdit | Effect::Arrival);
        let gits = |verbs| script.commands.iter().filter_map(Git::of).filter(move |git| listed(verbs, git.subcommand));
        let moves = || script.commands.iter().filter(|command| listed("mv move move-item", &command.program));
        let is_from_outside = |command: &Command| {
            command.args.iter().rev().skip(1).any(|source| matches!(source.place, Place::Outside(_)))
        };
        let in_work_tree = |place| if let Place::Repo(target) = place { Some(target) } else { None };
        let only_arrival = arrival && script.understood && effects.iter().all(quiet);
        let takes_a_side = |git: Git| git.options(STRATEGY).values(STRATEGY).any(|it| listed("ours theirs", it));
        Self {
            arrival,
            only_arrival,
            may_edit: !only_arrival,
            picks_sides: gits("merge pull").any(takes_a_side),
            stages: gits("add commit rm mv apply restore reset").next().is_some(),
            switches: gits("checkout switch").next().is_some(),
            begins_merge: gits("merge pull rebase cherry-pick").any(|git| !git.options("").has("--continue")),
            brings_files: moves().next().is_some() || gits("add").any(|git| git.options("").has("-f --force")),
            moves_in: moves().any(is_from_outside),
            targets: written(script).filter_map(in_work_tree).collect(),
        }
    }

    /// Tests whether the line names a path as one that it writes.
    pub fn names(&self) -> impl Fn(&str) -> bool + use<'_> {
        let matchers: Vec<_> = self.targets.iter().map(|target| matcher(target)).collect();
        move |path| matchers.iter().any(|matches| matches(path))
    }
}
