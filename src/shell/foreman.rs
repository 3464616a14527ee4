//! Our own commands, as an agent's line names them.

use super::{Args, Command, Git, Word};
use crate::words::listed;

impl Command {
    /// What follows `git foreman` or `git-foreman`.
    pub fn foreman_words(&self) -> Option<&[Word]> {
        match Git::of(self) {
            Some(git) => (git.subcommand == "foreman").then_some(git.args),
            None => (self.program == "git-foreman").then_some(&self.args[..]),
        }
    }

    /// Whether it is `request-review` or `reply`, which edit nothing.
    pub fn talks_to_reviewer(&self) -> bool {
        let talks = |words| Args::parse(words, "").operand(0).is_some_and(|name| listed("request-review reply", name));
        self.foreman_words().is_some_and(talks)
    }
}
