//! Passing bytes between a client and a server unchanged, while following what they say.
//!
//! Each chunk is scanned just before it is passed on, which takes microseconds. Scanning it afterwards, or elsewhere,
//! could meet an answer before its request.

mod calls;
mod encoding;
mod exchange;
pub mod http;
mod scan;
mod sse;
pub mod stdio;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks even after another thread has panicked, so that the relay keeps passing bytes on.
fn lock(tracker: &Mutex<calls::Tracker>) -> MutexGuard<'_, calls::Tracker> {
    tracker.lock().unwrap_or_else(PoisonError::into_inner)
}
