//! Reads a command line for the rules: which commands run, where, with which arguments, and whose exit status the
//! line reports.
//!
//! `syntax` reads the line into a tree, and `walk` follows the tree as a shell would, without running anything.
//! `launch`, `tasks` and `inline` tell the walk what a command runs in turn. `effect` says what a command writes.

mod args;
mod effect;
mod foreman;
mod git;
mod inline;
mod launch;
mod place;
mod plan;
mod script;
mod syntax;
mod tasks;
mod text;
mod walk;

pub use args::{Args, Opt};
pub use effect::Effect;
pub use git::Git;
pub use launch::awaited;
pub(crate) use place::below;
pub use script::{Command, Context, Dialect, Host, Input, Outcome, Output, Place, Script, Task, Word};

/// Reads a line as POSIX shell, unless it is plainly PowerShell or cmd.
pub fn parse(line: &str, context: &Context) -> Script {
    parse_as(syntax::dialect_of(line), line, context)
}

/// Reads a line whose dialect is known.
pub fn parse_as(dialect: Dialect, line: &str, context: &Context) -> Script {
    walk::script(dialect, line, context)
}
