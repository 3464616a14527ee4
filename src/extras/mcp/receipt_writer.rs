//! The thread that signs and stores what the relay saw, and puts it on cards.

use std::{
    io::{self, Write},
    path::PathBuf,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread::{self, Thread},
    time::{Duration, Instant},
};

use anyhow::Result;
use jiff::Timestamp;

pub use super::caller::Launch;
use super::{
    Origin, Page, Traffic,
    caller::{Callers, Session},
    drift::{self, Baseline, Listings},
    receipts::{self, Chain},
};
use crate::{
    model::{Calls, Drift, Event, Receipt, Site},
    repo::{Location, slashed},
    secrets,
    store::{
        gaps,
        home::Home,
        journal::{self, Writer},
    },
    text,
};

/// The first call is stored at once, and those that follow this closely are stored together.
const PAUSE: Duration = Duration::from_millis(20);
const MAX_BATCH: usize = 256;
/// When finishing, how long the store may make no progress before we give up.
const STALL_LIMIT: Duration = Duration::from_secs(3);
const MAX_TOOL_NAME: usize = 200;

#[derive(Clone)]
pub struct ReceiptWriter {
    messages: Sender<Traffic>,
    thread: Thread,
    progress: Arc<Progress>,
}

#[derive(Default)]
struct Progress {
    batches: AtomicUsize,
    chain: OnceLock<PathBuf>,
}

impl Progress {
    /// A value that changes while we store anything, or while another proxy that holds the chain's lock does.
    fn mark(&self) -> (usize, Option<u64>) {
        let length = self.chain.get().and_then(|chain| chain.metadata().ok()).map(|chain| chain.len());
        (self.batches.load(Ordering::Relaxed), length)
    }
}

impl ReceiptWriter {
    pub fn start(server: &str, launch: fn() -> Launch) -> Self {
        // Past a limit on file size, a write must fail rather than kill the relay.
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default()).ok();
        let ((messages, queue), progress) = (mpsc::channel(), Arc::new(Progress::default()));
        let (server, done) = (server.to_owned(), Arc::clone(&progress));
        let handle = thread::spawn(move || {
            let callers = Callers::new(launch());
            match callers.launch.home() {
                Ok(home) => Worker { server, home, callers, listings: Listings::default(), chain: None, warned: false }
                    .work(&queue, &done),
                Err(error) => warn(&format!("calls to {server} get no receipts: {error:#}")),
            }
        });
        Self { messages, thread: handle.thread().clone(), progress }
    }

    /// Queues something to be stored, without waiting.
    pub fn tell(&self, traffic: Traffic) {
        self.messages.send(traffic).ok();
    }

    /// Waits until all is stored, for as long as that makes progress.
    pub fn finish(self) {
        let (done, finished) = mpsc::channel();
        self.tell(Traffic::End(done));
        self.thread.unpark();
        let mut before = self.progress.mark();
        while finished.recv_timeout(STALL_LIMIT) == Err(RecvTimeoutError::Timeout) {
            let now = self.progress.mark();
            if std::mem::replace(&mut before, now) == now {
                return warn("the store does not respond, so the last calls may have no receipts");
            }
        }
    }
}

/// Writes to standard error, which clients keep as the server's log.
pub(super) fn warn(message: &str) {
    writeln!(io::stderr(), "git foreman: {}", text::printable(&message.replace('\n', "; "))).ok();
}

struct Worker {
    server: String,
    home: Home,
    callers: Callers,
    listings: Listings,
    /// Opened at the first call.
    chain: Option<Chain>,
    warned: bool,
}

fn site(location: &Location) -> Site {
    Site { root: slashed(&location.root), branch: location.branch(), head: None }
}

impl Worker {
    fn work(mut self, queue: &Receiver<Traffic>, progress: &Progress) {
        progress.chain.get_or_init(|| receipts::chain_file(&self.home, &journal::name(&self.server)));
        while let Ok(first) = queue.recv() {
            let (began, mut calls, mut finish) = (Instant::now(), Vec::new(), None);
            for message in [first].into_iter().chain(queue.try_iter()).take(MAX_BATCH) {
                match message {
                    Traffic::Call(receipt, origin) => calls.push((receipt, origin)),
                    Traffic::Roots(folders) => self.callers.look_in(&folders),
                    Traffic::Tools(page, origin) => {
                        let compared = self.compare(page, &origin);
                        self.complain(compared, "its tools were not compared with the trusted ones");
                    }
                    Traffic::End(done) => finish = Some(done),
                }
            }
            let rests = (1..MAX_BATCH / 2).contains(&calls.len());
            let stored = self.store(calls);
            self.complain(stored, "calls got no receipts");
            progress.batches.fetch_add(1, Ordering::Relaxed);
            if finish.is_some() {
                return;
            } else if rests {
                thread::park_timeout(PAUSE.saturating_sub(began.elapsed()));
            }
        }
    }

    fn complain(&mut self, outcome: Result<()>, loss: &str) {
        if let Err(error) = outcome
            && !std::mem::replace(&mut self.warned, true)
        {
            warn(&format!("{}: {loss}: {error:#}", self.server));
        }
    }

    fn store(&mut self, calls: Vec<(Receipt, Origin)>) -> Result<()> {
        let (mut receipts, mut origins) = (Vec::new(), Vec::new());
        for (receipt, origin) in calls {
            let tool = text::clip(&secrets::mask(&receipt.tool), MAX_TOOL_NAME);
            receipts.push((origin.at, Receipt { server: self.server.clone(), tool, ..receipt }));
            origins.push(origin);
        }
        if receipts.is_empty() {
            return Ok(());
        }
        let anchors = self.chain.take().map_or_else(|| Chain::open(&self.home, &self.server), Ok);
        let anchors = anchors.and_then(|chain| self.chain.insert(chain).append(&mut receipts));

        let mut by_session: Vec<(Session, Vec<usize>)> = Vec::new();
        for (index, origin) in origins.iter().enumerate() {
            let Some(session) = self.callers.find(origin, Some(&receipts[index].1.tool)) else { continue };
            match by_session.iter_mut().find(|known| known.0 == session) {
                Some(known) => known.1.push(index),
                None => by_session.push((session, vec![index])),
            }
        }
        for (session, own) in by_session {
            self.report(&session, |journal| {
                let anchors = anchors.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))?;
                journal.append(Event::Calls(Calls {
                    site: site(&session.location),
                    foreman_home: slashed(&self.home.dir),
                    receipts: own.iter().map(|&index| receipts[index].1.clone()).collect(),
                    anchor: anchors[own[own.len() - 1]].clone(),
                }))
            });
        }
        anchors.map(drop)
    }

    fn compare(&mut self, page: Page, origin: &Origin) -> Result<()> {
        let (listed, place) = (self.listings.read(page), self.callers.place().cloned());
        let repository = place.as_ref().map(|place| slashed(&place.common_dir)).unwrap_or_default();
        let view = text::short_digest([&repository, &origin.client]);
        let (changes, card) = Baseline::update(&self.home, &self.server, |baseline| {
            Ok((baseline.compare(&view, listed), baseline.card()))
        })?;
        if changes.is_empty() {
            return Ok(());
        }
        let own_card = place.map(|location| Session { location, id: card, agent: drift::AGENT.to_owned() });
        if let Some(session) = self.callers.find(origin, None).or(own_card) {
            self.report(&session, |journal| {
                for change in &changes {
                    let id = text::short_digest([&self.server, &change.id]);
                    if journal.latest(&id, |event| matches!(event, Event::Drift(_)).then_some(()))?.is_none() {
                        let detail = change.describe(&self.server);
                        journal.append(Event::Drift(Drift { site: site(&session.location), id, detail }))?;
                    }
                }
                Ok(())
            });
        }
        let tools: Vec<&str> = changes.iter().map(|change| change.tool.as_str()).collect();
        let (server, tools) = (text::shell_word(&self.server), text::some_of(&tools));
        warn(&format!("mcp_tool_drift: {server} changed {tools}; see `git foreman trust --dry-run {server}`"));
        Ok(())
    }

    /// Writes to a session's journal. A failure becomes a recording gap on its card.
    fn report(&self, session: &Session, write: impl FnOnce(&mut Writer) -> Result<()>) {
        let Session { location, id, agent } = session;
        if let Err(error) = Writer::open(location, id, agent, Timestamp::now()).and_then(|mut it| write(&mut it)) {
            gaps::mark(location, &self.home, id, agent, &format!("the MCP server {}: {error:#}", self.server));
        }
    }
}
