//! `completions` and `man`, and the command reference. All are made from the help text.

mod groups;
mod pages;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

pub use self::{
    groups::grouped,
    pages::{manual, reference},
};
use super::{Answer, Cli, output::Output};

/// What leads from `git foreman` to the completion of `git-foreman`. Zsh needs nothing.
const BASH: &str = include_str!("../../../templates/completions/git.bash");
const FISH: &str = include_str!("../../../templates/completions/git.fish");

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Print the script that completes `git foreman <TAB>` in a shell
    Completions { shell: Shell },
    /// Print the manual page, in roff; `init` installs it
    Man,
}

impl Command {
    pub(super) fn run(self, out: &mut Output) -> Result<Answer> {
        out.document(&match self {
            Self::Completions { shell } => completions(shell)?,
            Self::Man => manual()?,
        });
        Ok(Answer::Yes)
    }
}

fn completions(shell: Shell) -> Result<String> {
    let script = |name: &str| {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), name, &mut script);
        String::from_utf8(script)
    };
    Ok(match shell {
        // The generator takes a dash in the program's name for the start of a subcommand.
        Shell::Bash => script("foreman_program")?.replace(" foreman_program\n", " git-foreman\n") + BASH,
        Shell::Fish => script("git-foreman")? + FISH,
        _ => script("git-foreman")?,
    })
}
