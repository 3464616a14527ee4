//! The proxy for a server that is a program. It passes on the server's input, output, signals and exit status.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, Read, Write},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use super::{
    calls::{Channel, Tracker},
    lock,
    scan::{Message, Scanner},
};
use crate::{extras::mcp::receipt_writer::ReceiptWriter, process::supervise};

const CHUNK: usize = 64 << 10;
/// After the server's end, its output counts as over once it is silent for this long. A process that it left behind
/// may hold the pipe open for good.
const SILENCE: Duration = Duration::from_secs(1);

/// Runs the server to its end, and delivers all that it wrote.
pub fn relay(words: &[OsString], receipt_writer: &ReceiptWriter) -> io::Result<ExitStatus> {
    let tracker = Arc::new(Mutex::new(Tracker::new(receipt_writer.clone())));
    let (input, output) = own_streams()?;
    let (steps, told_to_stop) = (Arc::new(AtomicU64::new(0)), Arc::new(AtomicBool::new(false)));
    let (delivering, delivered) = mpsc::channel::<()>();
    let status = supervise::run_with(&mut command(words), |server: &mut Child| {
        let (to_server, from_server) = server.stdin.take().zip(server.stdout.take()).expect("both were piped");
        let (upward, downward, steps) = (Arc::clone(&tracker), Arc::clone(&tracker), Arc::clone(&steps));
        thread::spawn(move || {
            pump(input, to_server, &upward, Tracker::client_said, &AtomicU64::new(0));
            release(0);
        });
        thread::spawn(move || {
            pump(from_server, output, &downward, Tracker::server_said, &steps);
            release(1);
            drop(delivering);
        });
        for signal in [signal_hook::consts::SIGTERM, signal_hook::consts::SIGINT] {
            signal_hook::flag::register(signal, Arc::clone(&told_to_stop)).ok();
        }
    })?;
    let mut before = steps.load(Ordering::Relaxed);
    while delivered.recv_timeout(SILENCE) == Err(RecvTimeoutError::Timeout) {
        let now = steps.load(Ordering::Relaxed);
        let waits_for_client = !now.is_multiple_of(2);
        if now == before && (!waits_for_client || told_to_stop.load(Ordering::Relaxed)) {
            break;
        }
        before = now;
    }
    lock(&tracker).close(|_| true);
    Ok(status)
}

fn command(words: &[OsString]) -> Command {
    let mut command = crate::process::program(&words[0]);
    command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped());
    // A client that kills us outright means to kill the server.
    #[cfg(target_os = "linux")]
    // SAFETY: between fork and exec it makes one system call, which takes no pointers.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut command, || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    command
}

/// Copies until either end closes, and then closes both. `steps` is odd while a chunk is on its way out.
fn pump(
    mut from: impl Read,
    mut to: impl Write,
    tracker: &Mutex<Tracker>,
    said: fn(&mut Tracker, &Channel, &Message),
    steps: &AtomicU64,
) {
    let (mut buffer, mut scanner) = (vec![0; CHUNK], Scanner::default());
    let mut found = |message: Message| {
        said(&mut lock(tracker), &Channel::default(), &message);
    };
    while let Some(length) = patiently(|| from.read(&mut buffer)) {
        steps.fetch_add(1, Ordering::Relaxed);
        let (mut chunk, mut start) = (&buffer[..length], 0);
        for newline in memchr::memchr_iter(b'\n', chunk) {
            std::mem::take(&mut scanner).feed(&chunk[start..newline], &mut found);
            start = newline + 1;
        }
        scanner.feed(&chunk[start..], &mut found);
        while !chunk.is_empty() {
            let Some(written) = patiently(|| to.write(chunk)) else { return };
            chunk = &chunk[written..];
        }
        steps.fetch_add(1, Ordering::Relaxed);
    }
}

/// How many bytes were moved, or `None` at the end. A client may hand us pipes that do not block.
fn patiently(mut transfer: impl FnMut() -> io::Result<usize>) -> Option<usize> {
    loop {
        match transfer() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => thread::sleep(Duration::from_millis(1)),
            moved => return moved.ok().filter(|&length| length > 0),
        }
    }
}

/// Our standard input and output, without the library's buffers.
fn own_streams() -> io::Result<(File, File)> {
    #[cfg(unix)]
    let (input, output) = {
        use std::os::fd::AsFd;
        (io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?)
    };
    #[cfg(windows)]
    let (input, output) = {
        use std::os::windows::io::AsHandle;
        (io::stdin().as_handle().try_clone_to_owned()?, io::stdout().as_handle().try_clone_to_owned()?)
    };
    Ok((input.into(), output.into()))
}

/// Lets the client see that the server has closed a stream. The number stays taken, so that no file gets it.
#[cfg_attr(not(unix), allow(unused_variables))]
fn release(stream: i32) {
    #[cfg(unix)]
    if let Ok(null) = File::options().read(true).write(true).open("/dev/null") {
        // SAFETY: both descriptors are open, and nothing else uses the standard one.
        unsafe { libc::dup2(std::os::fd::AsRawFd::as_raw_fd(&null), stream) };
    }
}
