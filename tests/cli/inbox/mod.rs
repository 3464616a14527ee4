//! The inbox, through its server. `tests/e2e/inbox` drives it in a browser.

mod alerts;
mod auth;
mod autopilot;
mod diffs;
mod model;
mod queue;
mod restore;
mod search;
mod settings;
mod timeline;
mod undo;
mod verdicts;
