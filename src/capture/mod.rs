//! From what agents report to journal events and snapshots.

pub mod alias;
mod at_risk;
mod commands;
mod elsewhere;
mod enclosing;
mod files;
mod git_hooks;
pub mod ingest;
mod loss;
mod moves;
mod nested_at_risk;
mod old_files;
mod origin;
mod request;
pub mod routing;
mod snapshot;
mod unfinished;

use std::cell::OnceCell;

use anyhow::Result;
use jiff::Timestamp;

pub use crate::judge::timeline::ABANDONED;
pub use commands::{ParsedCommand, kept_output, outcome};
pub use enclosing::enclosing_session;
pub use files::user_home;
pub use snapshot::{append_snapshot, compare, last_snapshot};
pub use unfinished::unfinished_edits;

use crate::{
    agents::{Activity, Report},
    judge::{claims, timeline},
    model::Event,
    repo::{Location, Repo, ScanMode},
    secrets,
    store::{
        home::Home,
        journal::{self, Journal, Writer},
    },
    text,
};

/// A prompt is cut to this length, which leaves room for a pasted plan. It is kept to tell what was asked for.
const MAX_PROMPT: usize = 20_000;

/// A prompt as it is journaled.
pub fn kept_prompt(prompt: &str) -> String {
    text::clip(&secrets::mask(prompt), MAX_PROMPT)
}

/// Records the events of one session in one repository.
pub struct Recorder<'a> {
    pub location: Location,
    home: &'a Home,
    session: &'a str,
    agent: &'a str,
    at: Timestamp,
    /// Opened on demand, as the cheapest hooks do not need it.
    repo: OnceCell<Repo>,
}

impl<'a> Recorder<'a> {
    pub fn new(location: Location, home: &'a Home, session: &'a str, agent: &'a str, at: Timestamp) -> Self {
        Self { location, home, session, agent, at, repo: OnceCell::new() }
    }

    /// The same session, in another work tree.
    fn moved_to(&self, location: Location) -> Self {
        Self::new(location, self.home, self.session, self.agent, self.at)
    }

    /// The same with a repository that an earlier recorder of this work tree has opened.
    pub fn with_repo(self, repo: Option<Repo>) -> Self {
        Self { repo: repo.map_or_else(OnceCell::new, OnceCell::from), ..self }
    }

    pub fn into_repo(self) -> Option<Repo> {
        self.repo.into_inner()
    }

    pub fn repo(&self) -> Result<&Repo> {
        if self.repo.get().is_none() {
            self.repo.set(Repo::open(self.location.clone())?).ok();
        }
        Ok(self.repo.get().expect("it was just set"))
    }

    pub fn journal(&self) -> Result<Writer> {
        Writer::open(&self.location, self.session, self.agent, self.at)
    }

    /// Returns the command that has ended, or that is about to run and could change something.
    pub fn record(&self, report: &Report) -> Result<Option<ParsedCommand>> {
        match &report.activity {
            Activity::Start | Activity::Idle { .. } => {}
            Activity::Prompt(prompt) => {
                let text = kept_prompt(prompt);
                #[cfg(unix)]
                let process = Some(crate::process::hook_caller());
                #[cfg(not(unix))]
                let process = None;
                self.move_on(Event::Prompt { text, process })?;
            }
            Activity::BeforeCommand(call) => return self.before_command(call, &report.cwd),
            Activity::AfterCommand(call, ended) => return self.after_command(call, ended, &report.cwd).map(Some),
            Activity::Finished(calls) => calls.iter().try_for_each(|(call, ended)| self.finished(call, ended))?,
            Activity::BeforeFile { call, path } => self.before_file(call, &report.cwd.join(path))?,
            Activity::AfterFile { call, path, written } => {
                self.after_file(call.as_deref(), &report.cwd.join(path), written)?
            }
            Activity::TurnEnd { message, .. } => self.turn_end(message)?,
            Activity::Observed(way) => self.journal()?.append(Event::Observed(*way))?,
            Activity::End => self.move_on(Event::End)?,
        }
        Ok(None)
    }

    /// Records a prompt or the session's end. If the turn broke off in a command, a snapshot comes first: it separates
    /// what the command may have done from what a person does afterwards.
    fn move_on(&self, event: Event) -> Result<()> {
        let mut writer = self.journal()?;
        if unfinished::open_commands(&unfinished::this_turn(&mut writer)?).next().is_some() {
            self.snapshot_everywhere(&mut writer)?;
        }
        writer.append(event)
    }

    /// Records the closing message. Takes a snapshot first, so that claims are judged against the final code.
    fn turn_end(&self, message: &str) -> Result<()> {
        let mut writer = self.journal()?;
        self.finish_file_tools(&mut writer)?;
        let message = secrets::mask(message);
        let claims = !claims::read(&message).claims.is_empty();
        let may_be_behind = |journal: Journal| {
            has_unseen_edits(&journal) || timeline::unparsed_calls(&journal).iter().any(|call| call.is_open())
        };
        // In a long session, taking a snapshot is cheaper than reading the journal to see whether one is needed.
        if claims || journal::is_long(&self.location, self.session) || may_be_behind(writer.journal()?) {
            self.snapshot_everywhere(&mut writer)?;
        }
        writer.append(Event::said(message.into_owned(), claims))
    }

    /// The ids of this turn's commands whose end has not been reported.
    pub fn unreported_calls(&self) -> Result<Vec<String>> {
        Ok(unfinished::open_commands(&unfinished::this_turn(&mut self.journal()?)?).map(str::to_owned).collect())
    }

    /// Makes sure that a snapshot shows the code as the session has left it.
    pub fn snapshot_if_behind(&self) -> Result<()> {
        let mut writer = self.journal()?;
        let journal = writer.journal()?;
        if has_unseen_edits(&journal) || !journal.events().any(|event| matches!(event, Event::Snapshot(_))) {
            self.snapshot_everywhere(&mut writer)?;
        }
        Ok(())
    }

    /// Records what the session's running commands have done so far. One of them may be the push being judged.
    pub fn catch_up(&self) -> Result<()> {
        let mut writer = self.journal()?;
        let journal = writer.journal()?;
        if let Some(call) = running(&journal, self.at).pop() {
            let parsed = self.parse_again(call.command.clone())?;
            let places = &self.roots(&mut writer)? | &parsed.reach();
            let origin = self.moved_to(self.origin_of(call.command));
            origin.snapshot_work_trees(&mut writer, &places, Some(&parsed), ScanMode::Thorough)?;
        }
        Ok(())
    }
}

/// The commands of a journal that may be changing files right now.
pub fn running(journal: &Journal, now: Timestamp) -> Vec<timeline::Call<'_>> {
    let mut calls = timeline::unparsed_calls(journal);
    calls.retain(|call| call.is_open() && now.duration_since(call.at) < ABANDONED);
    calls
}

fn has_unseen_edits(journal: &Journal) -> bool {
    let mut unseen = journal.events().rev().take_while(|event| !matches!(event, Event::Snapshot(_)));
    unseen.any(|event| matches!(event, Event::Edit(_)))
}
