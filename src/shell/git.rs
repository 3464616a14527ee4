//! Splits a `git` command into its global options, its subcommand and the arguments of that.

use super::{Args, Command, Word};

/// Git's global options that take a value.
pub(super) const VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env --attr-source";

#[derive(Debug, Clone)]
pub struct Git<'a> {
    pub subcommand: &'a str,
    /// The words after the subcommand.
    pub args: &'a [Word],
    /// The `-c` settings, with keys in lower case. A bare key has the value `true`.
    pub settings: Vec<(String, &'a str)>,
    /// The options before the subcommand. `-C` is already applied to `Command::dir`.
    pub globals: Args<'a>,
}

impl<'a> Git<'a> {
    /// `None` unless `command` is `git` with a subcommand.
    pub fn of(command: &'a Command) -> Option<Self> {
        if command.program != "git" {
            return None;
        }
        let (globals, rest) = Args::leading(&command.args, VALUED);
        let (subcommand, args) = rest.split_first()?;
        let settings = globals
            .values("-c")
            .map(|setting| setting.split_once('=').unwrap_or((setting, "true")))
            .map(|(key, value)| (key.to_ascii_lowercase(), value))
            .collect();
        Some(Self { subcommand: &subcommand.text, args, settings, globals })
    }

    /// The value that `-c` gave to `key`, in any case.
    pub fn setting(&self, key: &str) -> Option<&'a str> {
        self.settings.iter().rev().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| *value)
    }

    /// The subcommand's own options and operands.
    pub fn options(&self, valued: &str) -> Args<'a> {
        Args::parse(self.args, valued)
    }
}
