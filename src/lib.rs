//! Records what coding agents really did, checks their claims against evidence, and gates risky pushes.
//!
//! Imports point one way, through the layers that `docs/architecture.md` lists.

pub mod agents;
pub mod backfill;
pub mod cache;
pub mod capture;
#[cfg_attr(
    not(all(feature = "inbox", feature = "mcp")),
    allow(dead_code, unused_imports, reason = "a few of its helpers serve only the extras")
)]
pub mod cli;
pub mod error;
pub mod extras;
pub mod gate;
pub mod hook;
pub mod install;
pub mod judge;
pub mod layout;
pub mod lines;
pub mod model;
pub mod observe;
pub mod parallel;
pub mod passages;
pub mod paths;
pub mod process;
pub mod repo;
pub mod review;
pub mod runners;
pub mod secrets;
pub mod sensitive_paths;
pub mod service;
pub mod shell;
pub mod store;
pub mod team;
pub mod text;
pub mod words;
