//! Stack and time limits for oxc and jsonschema, which recurse and backtrack without limit on their input.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

/// Twice the most that one byte of input was seen to take. Stack that is not used is only reserved.
const STACK_PER_BYTE: usize = if cfg!(debug_assertions) { 8 << 10 } else { 4 << 10 };
const BASE_STACK: usize = 16 << 20;
const PATIENCE: Duration = Duration::from_secs(5);

/// Does `work` on a stack that an input of `bytes` cannot exhaust, and gives up on it after a while.
/// The error completes a sentence about the input.
pub fn contained<T: Send + 'static>(bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> Result<T, String> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new()
        .stack_size(BASE_STACK + bytes * STACK_PER_BYTE)
        .spawn(move || sender.send(work()).ok())
        .map_err(|error| format!("needs more memory to check than there is ({error})"))?;
    receiver.recv_timeout(PATIENCE).map_err(|error| match error {
        RecvTimeoutError::Timeout => format!("is too complex to check in {}s; simplify it", PATIENCE.as_secs()),
        RecvTimeoutError::Disconnected => "made the checker fail; simplify it".to_owned(),
    })
}
