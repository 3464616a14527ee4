//! Follows a session's journal, keeping just enough to tell whether the session was making a call at some time. It
//! reads new lines without the lock, which a hook may hold for long.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    path::Path,
};

use jiff::Timestamp;

use crate::{
    capture::ABANDONED,
    model::{Entry, Event, Observed},
};

/// How many of the latest turns, and of the latest tools, are remembered.
const REMEMBERED: usize = 64;

#[derive(Default)]
pub struct Activity {
    pub session: String,
    pub agent: String,
    /// The agent's process, at its latest prompt.
    pub process: Option<u32>,
    /// Hooks or `ingest` tell what it does.
    pub reports_itself: bool,
    read: u64,
    last_step: Timestamp,
    phases: VecDeque<(Timestamp, Phase)>,
    tools: VecDeque<Tool>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Working,
    Waiting,
    Ended,
}

struct Tool {
    call: String,
    /// As the agent spells it, with the server's name in front.
    name: String,
    began: Timestamp,
    ended: Option<Timestamp>,
}

fn remember<T>(list: &mut VecDeque<T>, item: T) {
    list.push_front(item);
    list.truncate(REMEMBERED);
}

/// Agents replace the characters that their models do not allow in a name.
fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

impl Activity {
    pub fn catch_up(&mut self, file: &Path) -> io::Result<()> {
        let (mut reader, mut line) = (BufReader::new(File::open(file)?), Vec::new());
        reader.seek(SeekFrom::Start(self.read))?;
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.read += line.len() as u64;
            if let Ok(Entry { at, event, .. }) = serde_json::from_slice(&line) {
                self.note(at, event);
            }
            line.clear();
        }
        Ok(())
    }

    fn note(&mut self, at: Timestamp, event: Event) {
        let mut end_tools = |ended: &dyn Fn(&Tool) -> bool| {
            self.tools.iter_mut().filter(|tool| ended(tool)).for_each(|tool| tool.ended = tool.ended.or(Some(at)));
        };
        let phase = match event {
            Event::Start { session, agent, .. } => return (self.session, self.agent) = (session, agent),
            Event::Outcome(outcome) => return end_tools(&|tool| tool.call == outcome.call),
            Event::Said { .. } | Event::End => {
                end_tools(&|_| true);
                if matches!(event, Event::End) { Phase::Ended } else { Phase::Waiting }
            }
            Event::Prompt { process, .. } => {
                end_tools(&|_| true);
                (self.process, self.reports_itself) = (process, true);
                Phase::Working
            }
            Event::Command(command) if !command.proof => {
                if command.tool {
                    let tool = Tool { call: command.call, name: plain(&command.line), began: at, ended: None };
                    remember(&mut self.tools, tool);
                }
                self.reports_itself = true;
                Phase::Working
            }
            Event::BeforeEdit { .. } | Event::Edit(_) => {
                self.reports_itself = true;
                Phase::Working
            }
            Event::Observed(Observed::Run | Observed::Watch) => Phase::Working,
            Event::Snapshot(_) => return self.last_step = at,
            _ => return,
        };
        self.last_step = at;
        if self.phases.front().is_none_or(|latest| latest.1 != phase) {
            remember(&mut self.phases, (at, phase));
        }
    }

    fn phase(&self, at: Timestamp) -> Option<Phase> {
        self.phases.iter().find(|(since, _)| *since <= at).map(|(_, phase)| *phase)
    }

    pub fn has_ended(&self, at: Timestamp) -> bool {
        self.phase(at) == Some(Phase::Ended)
    }

    pub fn is_at_work(&self, at: Timestamp) -> bool {
        self.phase(at) == Some(Phase::Working) && at.duration_since(self.last_step) < ABANDONED
    }

    pub fn has_id(&self, id: &str) -> bool {
        self.session == id || self.tools.iter().any(|tool| tool.call == id)
    }

    pub fn announced(&self, name: &str, at: Timestamp) -> bool {
        let name = format!("_{}", plain(name));
        let is_open = |tool: &&Tool| tool.began <= at && tool.ended.is_none_or(|ended| at <= ended);
        self.tools.iter().filter(is_open).any(|tool| tool.name.ends_with(&name))
    }
}
