//! Features built on top of the main job of recording, judging, reviewing and gating. The core imports none of them.
//!
//! Those with heavy dependencies are cargo features. `github` and `mcp` keep their offline parts in every build.

#[cfg(feature = "inbox")]
pub mod alert;
#[cfg(feature = "flow")]
pub mod flow;
pub mod github;
#[cfg(feature = "inbox")]
pub mod inbox;
pub mod mcp;
#[cfg(feature = "http")]
pub mod tls;
pub mod wait;

use anyhow::Result;

use crate::{repo::Location, review::Workspace};

/// Opens a repository, and journals what waits have done in a sandbox meanwhile, so that the next update seals it.
pub fn open_workspace(location: Location) -> Result<Workspace> {
    let workspace = Workspace::open(location)?;
    wait::deliver::catch_up(&workspace.repo.location, &workspace.home);
    Ok(workspace)
}
