//! `await`: watching something outside the repository until a condition holds, acting once, and recording the outcome.
//!
//! A wait is a journal and nothing else. `state` says what a journal amounts to, and `runner` takes the next step from
//! there, so a new process continues a killed one as it would its own work.

pub mod approval;
mod condition;
mod contract;
pub mod deliver;
mod entry;
mod pace;
mod process;
pub mod runner;
mod state;
mod store;
mod vet;

pub use condition::Condition;
pub use contract::{Action, Contract, Deadline, Probe};
pub use entry::{Hold, Ran, Reason, Verdict, Wake};
pub use pace::{Length, Pace};
pub use state::{Status, Wait};
pub use store::{Slot, WaitStore};
