//! Taking looks as the file system reports changes, or at intervals where it cannot. Meanwhile it tells hooks which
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
    Observer, Pace,
    ledger::{Inbox, Ledger, locked},
    others,
};
use crate::{
    model::Observed,
    repo::{
        Repo, ScanMode,
        folders::is_rule_file,
        watcher::{self, Moment},
    },
};

const TICK: Duration = Duration::from_millis(50);
/// A snapshot waits until events have paused, but no longer than `PATIENCE` after the first.
const PAUSE: Duration = Duration::from_millis(50);
const PATIENCE: Duration = Duration::from_millis(400);
/// The least time until a snapshot that was put off is tried again, and between snapshots where there are no events.
const INTERVAL: Duration = Duration::from_millis(400);

pub enum News {
    /// Changes are noticed from now on.
    Ready,
    /// The system gives no events, for this reason.
    Polling(String),
    Recorded(Vec<String>),
    /// A snapshot failed, and will be tried again.
    Trouble(anyhow::Error),
}

/// The events of the folder that is recorded.
struct Events {
    inbox: Arc<Mutex<Inbox>>,
    ledger: Arc<Mutex<Ledger>>,
    /// How far the ledger was read.
    seen: Option<Moment>,
}

/// Records changes until `stop` is set. With `poll`, it asks for no events.
pub fn follow(observer: &Observer, poll: bool, stop: &AtomicBool, mut tell: impl FnMut(News)) {
    let polling = |cause: anyhow::Error| News::Polling(format!("{cause:#}"));
    let mut events =
        (!poll).then(|| Events::of(observer)).and_then(|events| events.map_err(|cause| tell(polling(cause))).ok());
    tell(News::Ready);
    let (mut not_before, mut troubled, mut behind) = (Instant::now(), false, true);
    while !stop.load(Ordering::Relaxed) {
        thread::sleep(TICK);
        match events.as_mut().map_or(Ok(true), |events| events.call_for_a_look(observer)) {
            Ok(due) => behind |= due,
            Err(cause) => {
                events = None;
                tell(polling(cause));
            }
        }
        if !behind || Instant::now() < not_before || others::git_is_at_work(&observer.location) {
            continue;
        }
        let (began, ask) = (Instant::now(), |since| locked(&events.as_ref()?.ledger).changed(since).ok());
        let scan_mode = if troubled { ScanMode::Thorough } else { ScanMode::Quick(&[]) };
        match observer
            .snapshot_by(Pace::WhenQuiet, |repo| repo.scan_incrementally_by(&observer.post.scope, scan_mode, ask))
        {
            Ok(Some(paths)) => {
                (troubled, behind) = (false, false);
                if !paths.is_empty() {
                    tell(News::Recorded(paths));
                }
                if events.is_some() {
                    continue;
                }
            }
            Ok(None) => {}
            Err(error) => {
                if !mem::replace(&mut troubled, true) {
                    tell(News::Trouble(error));
                }
            }
        }
        // Looking again and again takes a tenth of a core at most.
        not_before = Instant::now() + INTERVAL.max(began.elapsed() * 10);
    }
}

impl Events {
    fn of(observer: &Observer) -> Result<Self> {
        let top = observer.location.absolute(&observer.post.scope)?.components().collect();
        let (inbox, (sender, questions)) = (Arc::<Mutex<Inbox>>::default(), mpsc::channel::<PathBuf>());
        let sender = (observer.post.way == Observed::Watch).then_some(sender);
        let ledger = Arc::new(Mutex::new(Ledger::new(observer.location.clone(), top, Arc::clone(&inbox), sender)));
        // A snapshot can take long, and a hook must not wait for it. The thread ends with the ledger.
        let asked = Arc::downgrade(&ledger);
        thread::spawn(move || {
            for question in questions {
                watcher::answer(&question, |since| locked(&*asked.upgrade()?).vouch(since)).ok();
            }
        });
        let seen = Some(locked(&ledger).changed(None)?.now);
        Ok(Self { inbox, ledger, seen })
    }

    /// Whether events have paused, and told of something that git would commit.
    fn call_for_a_look(&mut self, observer: &Observer) -> Result<bool> {
        let is_due = |times: &mut (Instant, Instant)| times.1.elapsed() >= PAUSE || times.0.elapsed() >= PATIENCE;
        if locked(&self.inbox).times.take_if(is_due).is_none() && locked(&self.ledger).is_watching() {
            return Ok(false);
        }
        let changed = locked(&self.ledger).changed(self.seen)?;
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
