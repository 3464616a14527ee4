//! From a transcript's steps to journal events. No file of the work tree is read: it has moved on since.

mod files;
mod sink;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    rc::Rc,
    sync::atomic::AtomicU64,
};

use anyhow::Result;
use jiff::Timestamp;

use self::{files::Files, sink::Sink};
use super::{Fate, Session, rows::Steps};
use crate::{
    agents::{
        Call, Ended,
        transcript::{Act, Header, Step},
    },
    capture,
    judge::{self, checks, claims, timeline},
    model::{Change, Command, Ending, Event, Site},
    paths,
    repo::{Repo, resolved, slashed},
    secrets, sensitive_paths,
    shell::{Effect, Place},
    store::{config::Config, home::Home},
};

/// How many parsed lines are cached, and how long each may be. Agents run the same short ones again and again.
const MAX_CACHED: usize = 2_000;

/// A session that ends before its first prompt leaves no more rows than this.
const MAX_BOOKKEEPING: usize = 10;

/// What a command line means for the import.
struct LineEffects {
    may_check: bool,
    /// Absolute paths; `None` where it is not known which files.
    writes: Vec<Option<String>>,
}

struct Replay<'a> {
    sink: Sink<'a>,
    files: Files<'a>,
    /// What all its commands have in common.
    template: Command,
    declared: Vec<checks::Declared>,
    parsed_lines: HashMap<(String, String), Rc<LineEffects>>,
    dirs: HashMap<PathBuf, String>,
    /// The agent's latest message, held until it is known whether it closed the turn.
    words: Option<(Timestamp, String)>,
    /// How often files have changed, and for each background command that number at its start and whether it may check.
    changes: usize,
    background: HashMap<String, (usize, bool)>,
    unreadable: usize,
}

/// Returns what became of the session, and how many of its rows were unreadable.
pub fn replay(repo: &Repo, home: &Home, session: &Session, read: &AtomicU64) -> Result<(Fate, usize)> {
    let Some(sink) = Sink::open(session)? else { return Ok((Fate::Recorded, 0)) };
    let template = Command {
        late: true,
        site: Site { root: slashed(&repo.location.root), branch: None, head: None },
        home: capture::user_home(),
        foreman_home: slashed(&home.dir),
        ..Command::default()
    };
    let mut replay = Replay {
        sink,
        files: Files::new(repo),
        template,
        declared: judge::declared(&Config::load(home)?.rules, None),
        parsed_lines: HashMap::new(),
        dirs: HashMap::new(),
        words: None,
        changes: 0,
        background: HashMap::new(),
        unreadable: 0,
    };
    let (mut steps, mut understood) = (Steps::new(session, read), false);
    let mut play = || {
        while let Some((step, header)) = steps.take()? {
            understood = true;
            replay.step(step, header)?;
        }
        replay.end_turn()
    };
    let played = play();
    let fate = match replay.sink.close()? {
        Fate::Empty if replay.unreadable > 0 || (!understood && steps.rows > MAX_BOOKKEEPING) => Fate::Unknown,
        fate => fate,
    };
    played.map(|()| (fate, replay.unreadable))
}

impl Replay<'_> {
    fn step(&mut self, step: Step, header: &Header) -> Result<()> {
        let Step { at, cwd, branch, actor, act } = step;
        let (cwd, actor) = (header.cwd.join(cwd.unwrap_or_default()), actor.or_else(|| header.actor.clone()));
        self.template.site.branch =
            branch.or_else(|| header.branch.clone()).filter(|name| !name.is_empty() && name != "HEAD");
        if actor.is_none() && matches!(act, Act::Ran(..) | Act::Wrote(..) | Act::Deleted(..)) {
            self.words = None;
        }
        match act {
            Act::Prompt(_) | Act::Text(_) if actor.is_some() => Ok(()),
            Act::Prompt(prompt) => {
                self.end_turn()?;
                self.sink.put(at, Event::Prompt { text: capture::kept_prompt(&prompt), process: None })
            }
            Act::Text(words) => {
                self.words = Some((at, words));
                Ok(())
            }
            Act::Ran(call, ended) => self.command(at, Call { actor, ..call }, &cwd, &ended),
            Act::Finished(call, ended) => self.finished(at, call, &ended),
            Act::Declined(_) => Ok(()),
            Act::Wrote(path, written) => {
                let event = self.files.wrote(&self.template, &cwd.join(path), &written)?;
                self.changed(at, event)
            }
            Act::Deleted(path, content) => {
                let event = self.files.deleted(&self.template, &cwd.join(path), content.as_deref())?;
                self.changed(at, event)
            }
            // It may have been an edit or a failing check, so no earlier pass can vouch for what follows.
            Act::Unreadable => {
                self.unreadable += 1;
                self.unseen(at)
            }
        }
    }

    fn end_turn(&mut self) -> Result<()> {
        let Some((at, words)) = self.words.take() else { return Ok(()) };
        let words = secrets::mask(&words);
        let makes_claim = !claims::read(&words).claims.is_empty();
        self.sink.put(at, Event::said(words.into_owned(), makes_claim))
    }

    fn changed(&mut self, at: Timestamp, event: Event) -> Result<()> {
        self.changes += usize::from(!matches!(event, Event::UnversionedWrite { .. }));
        self.sink.put(at, event)
    }

    fn unseen(&mut self, at: Timestamp) -> Result<()> {
        self.files.forget_all();
        self.changed(at, Event::Unseen(Change { path: "the work tree".to_owned(), before: None, after: None }))
    }

    fn command(&mut self, at: Timestamp, call: Call, cwd: &Path, ended: &Ended) -> Result<()> {
        let command = Command {
            call: call.id.clone(),
            actor: call.actor,
            line: secrets::mask(&call.line).into_owned(),
            powershell: call.powershell,
            cwd: self.dirs.entry(cwd.to_owned()).or_insert_with(|| slashed(&resolved(cwd))).clone(),
            ..self.template.clone()
        };
        let effects = self.effects(&command);
        self.sink.put(at, Event::Command(command))?;
        for path in &effects.writes {
            match path {
                Some(path) => match self.files.overwritten(&self.template, Path::new(path))? {
                    Event::UnversionedWrite { path, .. } if sensitive_paths::sensitive(&path).is_none() => {}
                    event => self.changed(at, event)?,
                },
                None => self.unseen(at)?,
            }
        }
        if ended.ending == Ending::Background {
            self.background.insert(call.id.clone(), (self.changes, effects.may_check));
        }
        self.sink.put(at, capture::outcome(call.id, ended, effects.may_check))
    }

    fn finished(&mut self, at: Timestamp, call: String, ended: &Ended) -> Result<()> {
        let Some((changes, may_check)) = self.background.remove(&call) else { return Ok(()) };
        self.end_turn()?;
        // If files changed while it ran, it is not known which version of the code its result is about.
        let unknown = Ended { ending: Ending::Unknown, output: String::new(), cut: true };
        self.sink.put(at, capture::outcome(call, if changes == self.changes { ended } else { &unknown }, may_check))
    }

    fn effects(&mut self, command: &Command) -> Rc<LineEffects> {
        let key = (command.cwd.clone(), command.line.clone());
        if let Some(effects) = self.parsed_lines.get(&key) {
            return Rc::clone(effects);
        }
        let script = timeline::parse(command, &|_| None);
        let places = script.commands.iter().flat_map(|command| match command.effect() {
            Effect::Edits(places) => places,
            Effect::Arrival => vec![Place::Unknown],
            _ => Vec::new(),
        });
        let writes = places.filter_map(|place| match &place {
            Place::Repo(path) if paths::is_byproduct(path) => None,
            Place::Repo(path) if path.is_empty() || path.contains(['*', '?', '[']) => Some(None),
            Place::Temp(_) => None,
            _ => Some(timeline::absolute(&place, command)),
        });
        let effects =
            Rc::new(LineEffects { may_check: checks::may_check(&script, &self.declared), writes: writes.collect() });
        if self.parsed_lines.len() < MAX_CACHED && command.line.len() < MAX_CACHED {
            self.parsed_lines.insert(key, Rc::clone(&effects));
        }
        effects
    }
}
