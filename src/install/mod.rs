//! Putting our hooks into other people's files, and taking them out again.

pub mod agents;
pub(crate) mod backup;
pub mod doctor;
pub mod filter;
pub mod manual;
pub mod pre_push;
pub(crate) mod settings;
pub mod skills;

use std::{
    env,
    path::{Path, PathBuf},
};

use crate::error;
use serde::Serialize;

/// What happened to one file, or what is left for the user to do.
#[derive(Serialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Step {
    Changed {
        file: PathBuf,
        what: String,
    },
    Unchanged {
        file: PathBuf,
        what: String,
    },
    ToDo {
        what: String,
    },
    /// The file was left alone.
    Failed {
        file: PathBuf,
        cause: String,
    },
}

impl Step {
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::Changed { file, .. } | Self::Unchanged { file, .. } | Self::Failed { file, .. } => Some(file),
            Self::ToDo { .. } => None,
        }
    }

    pub fn of(file: PathBuf, what: &str, changed: anyhow::Result<bool>) -> Self {
        match changed {
            Ok(true) => Self::Changed { file, what: what.to_owned() },
            Ok(false) => Self::Unchanged { file, what: what.to_owned() },
            Err(error) => Self::Failed { file, cause: error::describe(&error) },
        }
    }
}

pub fn is_on_path(program: &str) -> bool {
    on_path(program).is_some()
}

/// On Windows, npm installs a program as a `.cmd` file.
pub fn on_path(program: &str) -> Option<PathBuf> {
    let names = [format!("{program}{}", env::consts::EXE_SUFFIX), format!("{program}.cmd")];
    env::split_paths(&env::var_os("PATH")?)
        .find_map(|dir| names.iter().map(|name| dir.join(name)).find(|file| file.is_file()))
}
