//! `await`: watching something outside the repository until a condition holds, acting once, and recording the outcome.
//!
//! A wait is stored as a journal. `state` builds the wait from that, and `runner` takes the next step from there, so a
//! new process can continue the wait of one that was killed.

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
pub use state::Wait;
pub use store::{Slot, WaitStore};
