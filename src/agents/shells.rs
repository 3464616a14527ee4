//! The command line of a hook. It names no path of this machine, and succeeds without a word where the program is
//! missing: a failing hook can block the agent's tool.

use super::OURS;

const THROUGH_GIT: &str = "git -c";

pub fn for_posix(adapter: &str) -> String {
    format!("command -v git-foreman >/dev/null 2>&1 || exit 0; exec {OURS} {adapter}")
}

/// The same for a POSIX shell, PowerShell and cmd alike. Git has a POSIX shell on every system, and runs aliases in it.
pub fn for_any(posix: &str) -> String {
    format!("{THROUGH_GIT} \"alias.foreman-hook=!{posix}\" foreman-hook")
}

pub fn suits_any(entry: &str) -> bool {
    entry.contains(THROUGH_GIT)
}
