//! The user's own folder, `$FOREMAN_HOME`.

use std::{env, path::PathBuf};

use anyhow::{Context, Result};

use crate::error::problem;

#[derive(Debug, Clone)]
pub struct Home {
    pub dir: PathBuf,
}

impl Home {
    pub fn locate() -> Result<Self> {
        let dir = match env::var_os("FOREMAN_HOME").filter(|dir| !dir.is_empty()) {
            Some(dir) => std::path::absolute(dir)?,
            None => env::home_dir()
                .with_context(|| problem!("there is no home directory"; "set FOREMAN_HOME"))?
                .join(".foreman"),
        };
        Ok(Self { dir })
    }

    /// Where the demo plays.
    pub fn demo(&self) -> PathBuf {
        self.dir.join("demo")
    }

    /// A folder in it that only the user can read, made if need be.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let dir = self.dir.join(name);
        super::create_private_dir(&dir).with_context(|| format!("cannot write to {}", dir.display()))?;
        Ok(dir)
    }
}
