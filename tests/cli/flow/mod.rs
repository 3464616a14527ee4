mod approval;
mod check;
mod host;
#[cfg(feature = "inbox")]
mod inbox;
mod lead;
mod nodes;
mod questions;
mod resume;
mod revisions;
mod script;
mod skills;
mod stage;
mod templates;
mod worktree;
