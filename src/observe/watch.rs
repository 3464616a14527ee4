//! Taking snapshots as the file system reports changes, or at intervals where it cannot. Meanwhile it tells hooks which
//! paths have changed.

use std::{
    mem,
    path::PathBuf,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::{
    Observer, Wait,
    change_log::{ChangeLog, PendingEvents, locked},
    others,
};
use crate::{
    model::Observed,
    repo::{
        Repo, ScanMode,
        folders::is_rule_file,
        watcher::{self, LogPosition},
    },
};

const TICK: Duration = Duration::from_millis(50);
/// A snapshot waits until events have paused, but no longer than `MAX_DELAY` after the first.
const PAUSE: Duration = Duration::from_millis(50);
const MAX_DELAY: Duration = Duration::from_millis(400);
/// The least time until a snapshot that was put off is tried again, and between snapshots where there are no events.
const INTERVAL: Duration = Duration::from_millis(400);

pub enum News {
    /// Changes are noticed from now on.
    Ready,
    /// The system gives no events, for this reason.
    Polling(String),
    Recorded(Vec<String>),
    /// A snapshot failed, and will be tried again.
    Failed(anyhow::Error),
}

/// The events of the folder that is recorded.
struct Events {
    pending: Arc<Mutex<PendingEvents>>,
    log: Arc<Mutex<ChangeLog>>,
    /// How far the log was read.
    seen: Option<LogPosition>,
}

/// Records changes until `stop` is set. With `poll`, it asks for no events.
pub fn follow(observer: &Observer, poll: bool, stop: &AtomicBool, mut tell: impl FnMut(News)) {
    let polling = |cause: anyhow::Error| News::Polling(format!("{cause:#}"));
    let mut events =
        (!poll).then(|| Events::of(observer)).and_then(|events| events.map_err(|cause| tell(polling(cause))).ok());
    tell(News::Ready);
    let (mut not_before, mut failed, mut behind) = (Instant::now(), false, true);
    while !stop.load(Ordering::Relaxed) {
        thread::sleep(TICK);
        match events.as_mut().map_or(Ok(true), |events| events.need_snapshot(observer)) {
            Ok(due) => behind |= due,
            Err(cause) => {
                events = None;
                tell(polling(cause));
            }
        }
        if !behind || Instant::now() < not_before || others::git_is_at_work(&observer.location) {
            continue;
        }
        let (began, ask) = (Instant::now(), |since| locked(&events.as_ref()?.log).changed(since).ok());
        let scan_mode = if failed { ScanMode::Thorough } else { ScanMode::Quick(&[]) };
        match observer
            .snapshot_by(Wait::ForOthersAndGit, |repo| repo.scan_incrementally_by(&observer.info.scope, scan_mode, ask))
        {
            Ok(Some(paths)) => {
                (failed, behind) = (false, false);
                if !paths.is_empty() {
                    tell(News::Recorded(paths));
                }
                if events.is_some() {
                    continue;
                }
            }
            Ok(None) => {}
            Err(error) => {
                if !mem::replace(&mut failed, true) {
                    tell(News::Failed(error));
                }
            }
        }
        // Waiting ten times as long as a snapshot took keeps polling to a tenth of a core.
        not_before = Instant::now() + INTERVAL.max(began.elapsed() * 10);
    }
}

impl Events {
    fn of(observer: &Observer) -> Result<Self> {
        let top = observer.location.absolute(&observer.info.scope)?.components().collect();
        let (pending, (sender, questions)) = (Arc::<Mutex<PendingEvents>>::default(), mpsc::channel::<PathBuf>());
        let sender = (observer.info.way == Observed::Watch).then_some(sender);
        let log = Arc::new(Mutex::new(ChangeLog::new(observer.location.clone(), top, Arc::clone(&pending), sender)));
        // A snapshot can take long, and a hook must not wait for it. The thread ends with the log.
        let asked = Arc::downgrade(&log);
        thread::spawn(move || {
            for question in questions {
                watcher::answer(&question, |since| locked(&*asked.upgrade()?).answer(since)).ok();
            }
        });
        let seen = Some(locked(&log).changed(None)?.now);
        Ok(Self { pending, log, seen })
    }

    /// Whether events have paused, and concern a file that git would commit.
    fn need_snapshot(&mut self, observer: &Observer) -> Result<bool> {
        let is_due = |times: &mut (Instant, Instant)| times.1.elapsed() >= PAUSE || times.0.elapsed() >= MAX_DELAY;
        if locked(&self.pending).times.take_if(is_due).is_none() && locked(&self.log).is_watching() {
            return Ok(false);
        }
        let changed = locked(&self.log).changed(self.seen)?;
        self.seen = Some(changed.now);
        let repo = Repo::open(observer.location.clone())?;
        let matters = |path: &String| {
            is_rule_file(path.as_str().into())
                || observer.location.root.join(path).is_dir()
                || !repo.is_ignored(path).unwrap_or(false)
        };
        Ok(changed.paths.is_none_or(|paths| paths.iter().any(matters)))
    }
}
