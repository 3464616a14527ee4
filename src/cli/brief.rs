//! `brief`: what agents are told about flagged work.

use std::path::PathBuf;

use anyhow::Result;

use super::{Answer, output::Output, repo_path};
use crate::{
    agents,
    repo::{Location, resolved},
    review::{Workspace, brief},
    team::share::Sharing,
};

#[derive(clap::Args)]
pub struct Brief {
    /// A repository, or a file or folder in one to narrow the brief to [default: this repository]
    path: Option<PathBuf>,
}

impl Brief {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let named = self
            .path
            .as_deref()
            .map(std::path::absolute)
            .transpose()?
            .and_then(|path| Location::find(&resolved(&path)));
        let mut workspace = Workspace::open(named.map_or_else(Location::here, Ok)?)?;
        crate::team::import::refresh(&workspace)?;
        workspace.unfetched = Sharing::catch_up(&workspace.repo).err();
        super::team::warn_unfetched(&workspace);
        let path = self
            .path
            .map(|path| repo_path(&workspace.repo.location, &resolved(&std::path::absolute(path)?)))
            .transpose()?;
        let mut flags = brief::flags(&workspace, path.as_deref())?;
        if out.json {
            flags.iter_mut().for_each(|flag| flag.place(&workspace));
            return out.data(&flags);
        }
        out.document(
            &brief::render(&workspace, &flags, agents::session_in_environment().as_deref()).unwrap_or_default(),
        );
        Ok(Answer::Yes)
    }
}
