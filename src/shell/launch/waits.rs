//! `git foreman await`, which runs the values of its options later, or never.

use crate::shell::plan::{Plan, PlanStatus, Step};
use crate::shell::{Args, Command, Script, Word};

const COMMANDS: &str = "--check --then --verify";

/// The command lines that `command` gives to a wait.
pub fn awaited(command: &Command) -> Vec<Word> {
    let Some(words) = command.foreman_words() else { return Vec::new() };
    let args = Args::parse(words, COMMANDS);
    if args.operand(0) == Some("await") { args.words(COMMANDS, &command.dir) } else { Vec::new() }
}

pub(super) fn plan(command: &Command) -> Option<Plan> {
    let lines = Some(awaited(command)).filter(|lines| !lines.is_empty())?;
    let steps = lines.iter().map(|line| Step { optional: true, failure_ignored: true, ..Step::code(&line.text) });
    Some(Plan { status: PlanStatus::Independent, complete: false, consumes_input: true, ..Plan::of(steps) })
}

impl Script {
    /// Whether the command at `index` is part of a line that was given to a wait.
    pub fn is_left_to_a_wait(&self, index: usize) -> bool {
        let mut parents = std::iter::successors(self.commands[index].parent, |&parent| self.commands[parent].parent);
        parents.any(|parent| !awaited(&self.commands[parent]).is_empty())
    }
}
