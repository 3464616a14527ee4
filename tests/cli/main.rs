//! The real binary, on real repositories.

mod accuracy;
mod agents;
mod attribution;
mod branch;
mod demo;
mod evidence;
mod faults;
mod findings;
#[cfg(feature = "flow")]
mod flow;
mod formats;
mod gate;
mod gc;
mod github;
mod growth;
#[cfg(feature = "inbox")]
mod inbox;
mod ingest;
mod input;
mod install;
mod layers;
mod loss;
#[cfg(all(unix, feature = "mcp"))]
mod mcp;
mod model;
mod observe;
mod privacy;
mod prove;
mod pushes;
mod reading;
mod records;
mod repositories;
mod restore;
mod restore_model;
mod review;
mod skills;
mod snapshots;
mod support;
mod team;
mod terminal;
mod threads;
mod usage;
mod wait;
