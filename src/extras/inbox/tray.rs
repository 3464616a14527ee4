//! The inbox's counts in a tray icon, or on macOS in a plugin for xbar and SwiftBar.

#[cfg(not(target_os = "macos"))]
mod icon;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
#[cfg(not(target_os = "macos"))]
pub use icon::run;

use super::Counts;
use crate::{error::problem, store::home::Home, text};

/// Both programs take the time between runs from a plugin's name.
const PLUGIN: &str = "git-foreman.10s.sh";

impl Counts {
    pub fn summary(self) -> String {
        let critical = if self.critical > 0 { format!(" ({} critical)", self.critical) } else { String::new() };
        match self.pending {
            0 => format!("Nothing to review, {} flagged", self.flagged),
            pending => format!("{pending} to review{critical}, {} flagged", self.flagged),
        }
    }
}

/// What the plugin prints. It holds no text from agents, which both programs would read as settings and commands.
pub fn menu(counts: Counts) -> Result<String> {
    let title = match counts {
        Counts { pending: 0, .. } => "✓".to_owned(),
        Counts { pending, critical: 0, .. } => format!("● {pending}"),
        Counts { pending, .. } => format!("● {pending} | color=red"),
    };
    let program = std::env::current_exe()?;
    Ok(format!(
        "{title}\n---\n{}\nOpen the inbox | bash=\"{}\" param1=ui terminal=true\n",
        counts.summary(),
        program.display()
    ))
}

/// Writes the plugin into a folder of plugins, and returns its path.
pub fn install_plugin(dir: &Path, home: &Home) -> Result<PathBuf> {
    let word = |path: &Path| text::shell_word(&path.to_string_lossy()).into_owned();
    let script =
        format!("#!/bin/sh\nFOREMAN_HOME={} exec {} tray --xbar\n", word(&home.dir), word(&std::env::current_exe()?));
    let file = dir.join(PLUGIN);
    fs::write(&file, script).with_context(|| {
        problem!("cannot write {}", file.display(); "install xbar, or name SwiftBar's folder of plugins with --plugin")
    })?;
    #[cfg(unix)]
    fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(file)
}
