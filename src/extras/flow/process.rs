//! Telling whether an agent's process still lives, from any later process, and ending it with all that it started.

use serde::{Deserialize, Serialize};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

/// The system derives start times from its boot time, which it can round differently from one reading to the next.
const DRIFT_SECONDS: u64 = 2;

/// The start time tells it from a later process with the same id.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub started: u64,
}

fn survey(which: ProcessesToUpdate) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(which, true, ProcessRefreshKind::nothing().without_tasks());
    Some(system)
}

impl Process {
    /// A child that has not been waited for.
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

    /// Also where the system cannot be asked, as that is no proof of its end.
    pub fn is_alive(self) -> bool {
        survey(ProcessesToUpdate::Some(&[Pid::from_u32(self.pid)])).is_none_or(|system| self.lives_in(&system))
    }

    /// Agents put their commands in process groups of their own, so the family is found by parentage.
    pub fn kill_family(self) {
        let Some(system) = survey(ProcessesToUpdate::All) else { return };
        let mut family = Vec::from_iter(system.process(Pid::from_u32(self.pid)).filter(|_| self.lives_in(&system)));
        while let Some(member) = family.pop() {
            member.kill();
            // Windows keeps the id of a parent that is long gone, and gives that id to others.
            family.extend(system.processes().values().filter(|other| {
                other.parent() == Some(member.pid())
                    && other.pid() != member.pid()
                    && other.start_time() >= member.start_time()
            }));
        }
    }
}
