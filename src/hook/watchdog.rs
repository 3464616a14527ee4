//! Ends a hook that takes too long or runs out of memory, with exit status 0 and a marker for the event that it was recording.
//!
//! On Unix this is an alarm, as starting and ending a thread would be a tenth of a hook's time.

use std::{
    io::{self, Write},
    sync::OnceLock,
};

use crate::store::gaps::Marker;

/// How many seconds the payload may take to arrive, and the work after that. Together they stay below agents' timeouts.
const TO_READ: u32 = 5;
const TO_RECORD: u32 = 45;

pub use system::{allow_recording, start};

/// What the agent is told if the hook does not finish.
pub static LAST_REPLY: OnceLock<String> = OnceLock::new();

pub fn write_last_reply() {
    if let Some(reply) = LAST_REPLY.get() {
        io::stdout().write_all(reply.as_bytes()).ok();
    }
}

#[cfg(unix)]
mod system {
    use std::{ffi::CString, mem::MaybeUninit, os::unix::ffi::OsStrExt, path::Path, ptr};

    use super::*;

    /// A marker in a form that can be written without allocating. Each place is a file, then the folders above it.
    struct LastWords {
        places: Vec<Vec<CString>>,
        json: Vec<u8>,
    }

    static LAST_WORDS: OnceLock<Vec<LastWords>> = OnceLock::new();

    pub fn start() {
        let mut alarm = MaybeUninit::uninit();
        // SAFETY: the set is filled before it is read, and `expire` makes only calls that a signal handler may.
        unsafe {
            libc::signal(libc::SIGALRM, expire as extern "C" fn(libc::c_int) as libc::sighandler_t);
            // The program aborts when memory runs out.
            libc::signal(libc::SIGABRT, expire as extern "C" fn(libc::c_int) as libc::sighandler_t);
            libc::sigemptyset(alarm.as_mut_ptr());
            libc::sigaddset(alarm.as_mut_ptr(), libc::SIGALRM);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, alarm.as_ptr(), ptr::null_mut());
            libc::alarm(TO_READ);
        }
    }

    pub fn allow_recording(markers: &[Marker]) {
        let with_folders = |file: &Path| {
            let paths =
                file.ancestors().take(Marker::DEPTH).filter_map(|path| CString::new(path.as_os_str().as_bytes()).ok());
            paths.collect()
        };
        let places = |marker: &Marker| marker.places.iter().map(|file| with_folders(file)).collect();
        LAST_WORDS.get_or_init(|| markers.iter().map(|it| LastWords { places: places(it), json: it.json() }).collect());
        // SAFETY: it takes no pointer.
        unsafe { libc::alarm(TO_RECORD) };
    }

    extern "C" fn expire(_: libc::c_int) {
        let write = |paths: &[CString], json: &[u8]| {
            let Some((file, folders)) = paths.split_first() else { return false };
            // SAFETY: each path ends in a NUL, and `json` is as long as is said.
            unsafe {
                for folder in folders.iter().rev() {
                    libc::mkdir(folder.as_ptr(), 0o700);
                }
                let file = libc::open(file.as_ptr(), libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC, 0o600);
                libc::write(file, json.as_ptr().cast(), json.len()) > 0
            }
        };
        for words in LAST_WORDS.get().into_iter().flatten() {
            words.places.iter().any(|paths| write(paths, &words.json));
        }
        if let Some(reply) = LAST_REPLY.get() {
            // SAFETY: `reply` is as long as is said.
            unsafe { libc::write(libc::STDOUT_FILENO, reply.as_ptr().cast(), reply.len()) };
        }
        // SAFETY: it runs nothing of ours.
        unsafe { libc::_exit(0) }
    }
}

#[cfg(not(unix))]
mod system {
    use std::{process, thread, time::Duration};

    use super::*;

    static MARKERS: OnceLock<Vec<Marker>> = OnceLock::new();

    pub fn start() {
        let watch = || {
            thread::sleep(Duration::from_secs(TO_READ.into()));
            if let Some(markers) = MARKERS.get() {
                thread::sleep(Duration::from_secs(TO_RECORD.into()));
                markers.iter().for_each(Marker::write);
                write_last_reply();
            }
            process::exit(0)
        };
        thread::Builder::new().spawn(watch).ok();
    }

    pub fn allow_recording(markers: &[Marker]) {
        MARKERS.get_or_init(|| markers.to_vec());
    }
}
