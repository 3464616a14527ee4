//! The live turns of a run's nodes: starting them, polling them and recording how they end.

use std::{
    path::PathBuf,
    sync::atomic::Ordering,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};

use super::{Interrupt, server_arguments};
use crate::{
    extras::flow::{
        driver::{self, Launch},
        event::Step,
        journal::{Journal, TICK},
        node::{Node, NodeState},
        node_tools, prompts,
        recording::{Recording, SessionRole},
        script::Request,
        skills::Skill,
        state::Run,
        turn::{Exit, Scratch, Turn},
    },
    review::Workspace,
};

/// How long an agent that has completed or blocked may stay silent before it is ended.
const EXIT_GRACE: Duration = Duration::from_secs(30);

/// An `agent()` call, and the folder that it works in.
pub struct AgentCall {
    pub request: Request,
    pub dir: PathBuf,
}

struct LiveTurn {
    id: String,
    turn: Turn,
    recording: Recording,
    stalled: bool,
    /// When it was first seen to have completed or blocked.
    done: Option<Instant>,
}

pub struct LiveTurns<'a> {
    workspace: &'a Workspace,
    library: &'a [Skill],
    stall: Duration,
    turns: Vec<LiveTurn>,
}

fn node<'a>(journal: &'a Journal, id: &str) -> Result<&'a Node> {
    journal.flow.run().and_then(|run| run.node(id)).context("a node is missing from the journal")
}

impl<'a> LiveTurns<'a> {
    pub fn new(workspace: &'a Workspace, library: &'a [Skill], stall: Duration) -> Self {
        Self { workspace, library, stall, turns: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.turns.is_empty()
    }

    /// How many of the `--jobs` slots are taken. A node that is blocked on a question takes none.
    pub fn busy(&self, run: &Run) -> usize {
        self.turns.iter().filter(|live| run.node(&live.id).is_some_and(|node| node.state != NodeState::Blocked)).count()
    }

    /// Starts a node's next turn. If the agent cannot be started, only that node fails.
    pub fn begin_turn(&mut self, journal: &mut Journal, AgentCall { request, dir }: &AgentCall) -> Result<()> {
        let (id, flow) = (&request.id, journal.flow.name.clone());
        let (node, root) = (node(journal, id)?.clone(), &journal.flow.require_run()?.opening.root);
        let (prompt, cli, writes) = (prompts::node(&node, request, self.library), node.task.cli, request.writes);
        let token = uuid::Uuid::new_v4().simple().to_string();
        let launch = Launch {
            cli,
            dir,
            writes,
            model: request.model.as_deref(),
            resume: node.session.as_deref(),
            server: server_arguments(root, &flow, &["--token", &token]),
            tools: &node_tools::NAMES,
            skills: self.library,
        };
        let mut recording = Recording::begin(SessionRole { flow, node: Some(id.clone()), cli, writes }, root, &prompt)?;
        let key = node_tools::key(&token);
        journal.step(id, Step::TurnBegan { key: key.clone() })?;
        let mut turn = match Turn::spawn(&launch, Scratch::of(&journal.location, &key)) {
            Ok(turn) => turn,
            Err(error) => {
                journal.step(id, Step::Failed { cause: format!("{error:#}") })?;
                return journal.step(id, Step::TurnEnded);
            }
        };
        journal.step(id, Step::Spawned(turn.process))?;
        turn.tell(prompt);
        for live in &mut self.turns {
            live.recording.beside_writer |= writes;
            recording.beside_writer |= live.recording.writes();
        }
        self.turns.push(LiveTurn { id: id.clone(), turn, recording, stalled: false, done: None });
        Ok(())
    }

    /// Polls every turn and journals those that have ended. Returns the id of a writer whose exit cannot be confirmed.
    pub fn poll(&mut self, journal: &mut Journal, interrupt: &Interrupt) -> Result<Option<String>> {
        for place in (0..self.turns.len()).rev() {
            let live = &mut self.turns[place];
            let Some(exit) = live.turn.poll()? else {
                live.watch(self.workspace, journal, self.stall)?;
                continue;
            };
            // Ctrl-C reaches the agents too, and some then exit as if their turn were over.
            let cut_short = interrupt.load(Ordering::Relaxed);
            let live = self.turns.remove(place);
            if !live.finish(self.workspace, journal, exit, cut_short)? {
                return Ok(Some(live.id));
            }
        }
        Ok(None)
    }

    /// Ends every turn, as the attempt is over.
    pub fn end_all(&mut self, journal: &mut Journal) -> Result<()> {
        self.turns.iter_mut().for_each(|live| live.turn.kill());
        while let Some(live) = self.turns.last_mut() {
            match live.turn.poll()? {
                Some(exit) => {
                    live.finish(self.workspace, journal, exit, true)?;
                    self.turns.pop();
                }
                None => thread::sleep(TICK),
            }
        }
        Ok(())
    }
}

impl LiveTurn {
    fn watch(&mut self, workspace: &Workspace, journal: &mut Journal, stall: Duration) -> Result<()> {
        let (session, active) = {
            let stream = self.turn.stream();
            (stream.session.clone(), stream.active)
        };
        session.map(|session| self.note_session(workspace, journal, &session)).transpose()?;
        if node(journal, &self.id)?.state != NodeState::Running {
            if active.max(*self.done.get_or_insert_with(Instant::now)).elapsed() > EXIT_GRACE {
                self.turn.kill();
            }
        } else if active.elapsed() > stall && !std::mem::replace(&mut self.stalled, true) {
            journal.step(&self.id, Step::Stalled)?;
        }
        Ok(())
    }

    fn note_session(&self, workspace: &Workspace, journal: &mut Journal, session: &str) -> Result<()> {
        if node(journal, &self.id)?.session.is_none() {
            self.recording.introduce(workspace, session)?;
            journal.step(&self.id, Step::Session(session.to_owned()))?;
        }
        Ok(())
    }

    /// Records the end of the turn. Returns false, and leaves the turn open, for a writer that may still be writing.
    fn finish(&self, workspace: &Workspace, journal: &mut Journal, exit: Exit, cut_short: bool) -> Result<bool> {
        self.note_session(workspace, journal, &exit.session)?;
        journal.refresh()?;
        let (node, stream) = (node(journal, &self.id)?.clone(), self.turn.stream().clone());
        self.recording.end(workspace, &exit.session, &stream.said, node.summary.as_deref().unwrap_or_default())?;
        let failure = if cut_short { Some("the run ended first".to_owned()) } else { exit.failure };
        match failure.filter(|_| node.state == NodeState::Running) {
            Some(cause) => journal.step(&self.id, Step::Failed { cause })?,
            None if node.state == NodeState::Completed => {}
            None if stream.compacted || driver::of(node.task.cli).was_compacted(&exit.session) => {
                journal.step(&self.id, Step::Compacted)?;
            }
            None => {}
        }
        if node.task.writes && !exit.confirmed {
            return Ok(false);
        }
        journal.step(&self.id, Step::TurnEnded)?;
        self.turn.clean_up();
        Ok(true)
    }
}
