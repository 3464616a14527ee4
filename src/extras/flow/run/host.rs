//! The runner: what a script's calls do, and the loop that gives its nodes their turns.

use std::{collections::HashMap, path::PathBuf, sync::atomic::Ordering, thread};

use anyhow::Result;

use super::{
    Options, Setup, Watcher,
    live::{AgentCall, LiveTurns},
    replay::{Saved, Settled, request_hash, settled},
};
use crate::{
    extras::flow::{
        event::{Ending, Event, RunState, Step, Task},
        journal::{Journal, TICK},
        node::{Node, NodeState},
        redact,
        script::{self, Ended, Host, Request, Stop},
        state::{Run, Speaker},
    },
    repo::resolved,
    review::Workspace,
    secrets,
};

/// The outcome of one round of the loop.
enum Round {
    Settled(Settled),
    Ended(Box<Ending>),
    Pending,
}

struct Runner<'a> {
    journal: &'a mut Journal,
    setup: &'a Setup,
    options: &'a Options,
    watcher: &'a mut dyn Watcher,
    live: LiveTurns<'a>,
    /// The calls that have not settled, the earliest first.
    open: Vec<AgentCall>,
    saved: Saved,
    /// How often earlier attempts journaled each phase and log line. A replay does not say them again.
    said: HashMap<(Speaker, String), usize>,
    /// How many lines of progress the watcher has had.
    told: usize,
    /// Why the script was halted.
    halt: Option<Result<Ending>>,
    diverged: bool,
}

/// Runs the script until it ends or nothing can advance, and leaves no agent running. Also says whether it diverged
/// from an earlier attempt.
pub fn perform(
    workspace: &Workspace,
    journal: &mut Journal,
    setup: &Setup,
    options: &Options,
    watcher: &mut dyn Watcher,
) -> Result<(Ending, bool)> {
    let (log, mut said) = (&journal.flow.require_run()?.log, HashMap::new());
    log.iter().for_each(|line| *said.entry((line.from, line.text.clone())).or_default() += 1);
    let (told, live) = (log.len(), LiveTurns::new(workspace, &setup.library, options.stall));
    let mut runner = Runner {
        journal,
        setup,
        options,
        watcher,
        live,
        open: Vec::new(),
        saved: Saved::default(),
        said,
        told,
        halt: None,
        diverged: false,
    };
    let ending = match script::run(&setup.program, &setup.plan.args, setup.plan.limits, &mut runner) {
        Ended::Returned(result) => Ending { result: redact::json(&result), ..Ending::new(RunState::Completed, None) },
        Ended::Threw(cause) | Ended::Contract(cause) => {
            Ending::new(RunState::Failed, Some(secrets::mask(&cause).into_owned()))
        }
        Ended::Halted => {
            let halt = runner.halt.take().expect("a halt has its reason");
            halt.unwrap_or_else(|error| interrupted(format!("{error:#}")))
        }
    };
    runner.live.end_all(runner.journal)?;
    runner.tell();
    Ok((ending, runner.diverged))
}

fn interrupted(cause: String) -> Ending {
    Ending::new(RunState::Interrupted, Some(cause))
}

impl Runner<'_> {
    fn run(&self) -> &Run {
        self.journal.flow.run().expect("the run has begun")
    }

    fn node(&self, call: &AgentCall) -> &Node {
        self.run().node(&call.request.id).expect("an open call was journaled")
    }

    fn halt(&mut self, reason: Result<Ending>) -> Stop {
        self.halt = Some(reason);
        Stop::Halt
    }

    fn tell(&mut self) {
        let log = self.journal.flow.run().map_or(&[][..], |run| &run.log);
        log[self.told..].iter().for_each(|line| self.watcher.progress(line));
        self.told = log.len();
    }

    fn append(&mut self, event: Event) -> Result<(), Stop> {
        self.journal.append(event).map_err(|error| self.halt(Err(error)))?;
        self.tell();
        Ok(())
    }

    fn say(&mut self, from: Speaker, text: String, event: fn(String) -> Event) -> Result<(), Stop> {
        self.heed_user().map_or(Ok(()), |ending| Err(self.halt(Ok(ending))))?;
        match self.said.get_mut(&(from, text.clone())).filter(|times| **times > 0) {
            Some(times) => *times -= 1,
            None => self.append(event(text))?,
        }
        Ok(())
    }

    fn heed_user(&self) -> Option<Ending> {
        if self.options.interrupt.load(Ordering::Relaxed) {
            return Some(interrupted("it was told to end, as by Ctrl-C".to_owned()));
        }
        self.run().stop_requested.then(|| Ending::new(RunState::Stopped, None))
    }

    fn directory(&self, request: &Request) -> Result<PathBuf, Stop> {
        let (root, cwd) = (&self.run().opening.root, request.cwd.as_deref().unwrap_or_default());
        let dir = resolved(&root.join(cwd));
        if dir.starts_with(root) && dir.is_dir() {
            return Ok(dir);
        }
        Err(Stop::Contract(format!("the cwd of {}, `{cwd}`, is not a folder inside the run's root", request.id)))
    }

    fn advance(&mut self) -> Result<Round> {
        let unconfirmed = self.live.poll(self.journal, &self.options.interrupt)?;
        self.journal.refresh()?;
        self.tell();
        let unconfirmed = unconfirmed
            .map(|id| interrupted(format!("the writer {id} left a process running, so its exit cannot be confirmed")));
        if let Some(ending) = self.heed_user().or(unconfirmed) {
            return Ok(Round::Ended(ending.into()));
        }
        if let Some(settled) = self.settle() {
            return Ok(Round::Settled(settled));
        }
        while self.live.busy(self.run()) < self.options.jobs
            && let Some(call) = self.open.iter().find(|call| self.node(call).is_due())
        {
            self.live.begin_turn(self.journal, call)?;
        }
        self.tell();
        let run = self.journal.flow.require_run()?;
        let open: Vec<&Node> = self.open.iter().filter_map(|call| run.node(&call.request.id)).collect();
        let is_asking = self.watcher.ask(&open.iter().copied().filter(|node| node.is_asking()).collect::<Vec<_>>());
        let is_stuck = self.live.is_empty()
            && open.iter().all(|node| matches!(node.state, NodeState::Blocked | NodeState::Paused));
        Ok(if is_stuck && !is_asking {
            Round::Ended(Ending::new(RunState::Waiting, None).into())
        } else {
            Round::Pending
        })
    }

    /// A call settles once its agent is gone, so that the next step finds the files as they will stay.
    fn settle(&mut self) -> Option<Settled> {
        let over = self.open.iter().map(|call| self.node(call)).enumerate();
        let over = over.filter(|(_, node)| {
            node.turn.is_none() && matches!(node.state, NodeState::Completed | NodeState::Interrupted)
        });
        let (place, node) = over.min_by_key(|(_, node)| node.completion)?;
        let outcome = settled(node);
        self.open.remove(place);
        Some(outcome)
    }
}

impl Host for Runner<'_> {
    fn phase(&mut self, title: &str) -> Result<(), Stop> {
        self.say(Speaker::Phase, title.to_owned(), |title| Event::Phase { title })
    }

    fn log(&mut self, line: &str) -> Result<(), Stop> {
        self.say(Speaker::Script, secrets::mask(line).into_owned(), |text| Event::Log { text })
    }

    fn start(&mut self, request: Request) -> Result<(), Stop> {
        match self.saved.recall(self.journal.flow.run().expect("the run has begun"), &request) {
            Ok(true) => return Ok(()),
            Ok(false) => {}
            Err(cause) => {
                self.diverged = true;
                return Err(self.halt(Ok(interrupted(cause))));
            }
        }
        let (id, hash, dir) = (request.id.clone(), request_hash(&request), self.directory(&request)?);
        let cli = request.cli.or(self.setup.plan.assigned(&id));
        let cli = cli.ok_or_else(|| Stop::Contract(format!("no agent CLI is assigned to {id}")))?;
        let keeps_session =
            self.run().node(&id).is_some_and(|node| node.state != NodeState::Interrupted && node.task.request == hash);
        if !keeps_session {
            let label = request.label.as_deref().map(|label| secrets::mask(label).into_owned());
            let (phase, schema) = (request.phase.clone(), request.schema.clone());
            let task = Task { request: hash, phase, label, cli, writes: request.writes, schema };
            self.append(Event::Node { id, step: Step::Requested(task) })?;
        }
        self.open.push(AgentCall { request, dir });
        Ok(())
    }

    fn next(&mut self) -> Result<Settled, Stop> {
        if let Some(saved) = self.saved.next() {
            return Ok(saved);
        }
        loop {
            match self.advance() {
                Ok(Round::Pending) => thread::sleep(TICK),
                Ok(Round::Settled(settled)) => return Ok(settled),
                Ok(Round::Ended(ending)) => return Err(self.halt(Ok(*ending))),
                Err(error) => return Err(self.halt(Err(error))),
            }
        }
    }
}
