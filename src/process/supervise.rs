//! Runs a command transparently: it shares our terminal and process group, gets our signals, and we exit as it did.

use std::{
    io,
    process::{self, Child, Command, ExitStatus},
    sync::{Arc, atomic::AtomicBool},
};

/// From here on, Ctrl-C, `kill` and a terminal that closes only set `flag`, so that we can end what we have started.
pub fn flag_interrupts(flag: &Arc<AtomicBool>) -> io::Result<()> {
    use signal_hook::{consts, flag::register};

    #[cfg(unix)]
    if !is_ignored(consts::SIGHUP) {
        register(consts::SIGHUP, Arc::clone(flag))?;
    }
    [consts::SIGINT, consts::SIGTERM].into_iter().try_for_each(|signal| register(signal, Arc::clone(flag)).map(drop))
}

/// Runs a command to its end. Each signal is passed on to it once, and leaves us alive to close its card.
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    run_with(command, |_| {})
}

/// The same, handing the process to `started` first.
#[cfg(unix)]
pub fn run_with(command: &mut Command, started: impl FnOnce(&mut Child)) -> io::Result<ExitStatus> {
    use std::time::{Duration, Instant};

    use signal_hook::{
        consts::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2},
        iterator::{SignalsInfo, exfiltrator::WithRawSiginfo},
    };

    /// The same signal from another sender within this time is the same event.
    const ECHO: Duration = Duration::from_secs(1);

    // Signals that `nohup` or a shell ignores get no handler, which would stop the command from ignoring them.
    let relayed =
        [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM].into_iter().filter(|&it| !is_ignored(it));
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(relayed.chain([SIGCHLD]))?;
    let mut child = command.spawn()?;
    started(&mut child);
    let pid = child.id().cast_signed();
    let mut latest = None;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        for signal in signals.wait().filter(|signal| signal.si_signo != SIGCHLD) {
            // SAFETY: the sender is filled in for all of these signals, and is zero where it is the kernel.
            let sender = unsafe { signal.si_pid() };
            // The command gets the terminal's keys by itself. A git that started us repeats the signals that it gets.
            let typed = sender == 0 && matches!(signal.si_signo, SIGINT | SIGQUIT);
            let echoed = latest
                .replace((signal.si_signo, sender, Instant::now()))
                .is_some_and(|(number, first, at)| number == signal.si_signo && first != sender && at.elapsed() < ECHO);
            if !typed && !echoed {
                // SAFETY: it takes no pointers, and the id is the child's until we have waited for it.
                unsafe { libc::kill(pid, signal.si_signo) };
            }
        }
    }
}

#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and without a new action the call only fills in the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// The same, handing the process to `started` first. The console gives Ctrl+C to both of us.
#[cfg(not(unix))]
pub fn run_with(command: &mut Command, started: impl FnOnce(&mut Child)) -> io::Result<ExitStatus> {
    let ignored = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGINT, ignored)?;
    let mut child = command.spawn()?;
    started(&mut child);
    child.wait()
}

/// Ends this process as the command ended: with its status, or by its signal.
pub fn exit_like(status: ExitStatus) -> ! {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        signal_hook::low_level::emulate_default_handler(signal).ok();
        process::exit(128 + signal);
    }
    process::exit(status.code().unwrap_or(1))
}
