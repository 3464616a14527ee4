//! Child processes: telling whether one still lives, and ending it with everything that it started.

pub mod supervise;

use std::{
    env,
    ffi::OsStr,
    io,
    process::{Child, Command, Stdio},
};

use serde::{Deserialize, Serialize};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

/// The system derives start times from its boot time, which it can round differently from one reading to the next.
const DRIFT_SECONDS: u64 = 2;

/// A process that can be stored and found again later. The start time tells it from a later process with the same id.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub started: u64,
}

/// Makes the command lead a process group, where the system has them. [`kill_tree`] then also reaches descendants whose
/// parent has exited. The command can no longer read the terminal, and Ctrl-C no longer reaches it.
pub fn in_own_group(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

/// A program that the user named. On Windows, npm installs one as a `.cmd` file, which is not found without that ending.
pub fn program(name: &OsStr) -> Command {
    let script = format!("{}.cmd", name.display());
    let is_script =
        || env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|dir| dir.join(&script).is_file());
    Command::new(if cfg!(windows) && is_script() { script.as_ref() } else { name })
}

/// This program again, for a job that our caller neither waits for nor ends.
pub fn in_background() -> io::Result<Command> {
    // A child inherits our own pipes too, and the agent reads those until every copy is closed.
    #[cfg(windows)]
    {
        use std::os::windows::io::AsRawHandle;
        use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
        for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
            // SAFETY: it only changes a flag of the handle, and fails on one that is not valid.
            unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
        }
    }
    let mut command = Command::new(env::current_exe()?);
    in_own_group(&mut command).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(command)
}

/// Kills a child, its descendants and the process group that it leads, if any. Returns once the child has ended.
pub fn kill_tree(child: &mut Child) {
    if let Ok(None) = child.try_wait() {
        Process::of(child.id()).kill_with_descendants();
    }
    // SAFETY: it takes no pointers. Only the child can have made a group with its id; without one, the call just fails.
    #[cfg(unix)]
    unsafe {
        libc::killpg(child.id().cast_signed(), libc::SIGKILL)
    };
    child.kill().ok();
    child.wait().ok();
}

/// Kills the processes whose environment has this `NAME=value`. That finds daemons, which leave their parent and group.
pub fn kill_marked(marker: &str) {
    let Ok(mut system) = System::new() else { return };
    let environment = ProcessRefreshKind::nothing().without_tasks().with_environ(sysinfo::UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, environment);
    for process in system.processes().values().filter(|process| process.environ().iter().any(|it| it == marker)) {
        process.kill();
    }
}

fn survey(which: ProcessesToUpdate) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(which, true, ProcessRefreshKind::nothing().without_tasks());
    Some(system)
}

/// The command lines of this process's ancestors, nearest first.
pub fn ancestors() -> impl Iterator<Item = Vec<String>> {
    let (mut system, mut next) = (System::new().ok(), Some(Pid::from_u32(std::process::id())));
    let lineage = std::iter::from_fn(move || {
        let (system, id) = (system.as_mut()?, next?);
        let kind = ProcessRefreshKind::nothing().without_tasks().with_cmd(sysinfo::UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, kind);
        let process = system.process(id)?;
        next = process.parent();
        Some(process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect())
    });
    lineage.skip(1)
}

/// The id of the process that ran this hook. Git only passes it on, where the hook's entry is an alias.
#[cfg(unix)]
pub fn hook_caller() -> u32 {
    let parent = Pid::from_u32(std::os::unix::process::parent_id());
    let behind_git = || {
        env::var_os("GIT_PREFIX")?;
        survey(ProcessesToUpdate::Some(&[parent]))?.process(parent).filter(|it| it.name() == "git")?.parent()
    };
    behind_git().unwrap_or(parent).as_u32()
}

impl Process {
    /// `pid` must be that of a child which has not been waited for.
    pub fn of(pid: u32) -> Self {
        let id = Pid::from_u32(pid);
        let started = survey(ProcessesToUpdate::Some(&[id])).and_then(|system| Some(system.process(id)?.start_time()));
        Self { pid, started: started.unwrap_or(0) }
    }

    fn lives_in(self, system: &System) -> bool {
        system.process(Pid::from_u32(self.pid)).is_some_and(|found| {
            found.start_time().abs_diff(self.started) <= DRIFT_SECONDS
                && !matches!(found.status(), ProcessStatus::Zombie | ProcessStatus::Dead)
        })
    }

    /// True also if the system cannot be asked, as that does not prove that the process has ended.
    pub fn is_alive(self) -> bool {
        survey(ProcessesToUpdate::Some(&[Pid::from_u32(self.pid)])).is_none_or(|system| self.lives_in(&system))
    }

    /// Follows parent ids, which also finds descendants that lead process groups of their own, as agents' commands do.
    pub fn kill_with_descendants(self) {
        let Some(system) = survey(ProcessesToUpdate::All) else { return };
        let mut pending = Vec::from_iter(system.process(Pid::from_u32(self.pid)).filter(|_| self.lives_in(&system)));
        while let Some(process) = pending.pop() {
            process.kill();
            // Windows keeps the id of a parent that is long gone, and gives that id to others.
            pending.extend(system.processes().values().filter(|other| {
                other.parent() == Some(process.pid())
                    && other.pid() != process.pid()
                    && other.start_time() >= process.start_time()
            }));
        }
    }
}
