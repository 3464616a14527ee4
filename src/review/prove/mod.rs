//! `prove`: runs the project's tests on a copy of the code before and after a change, and journals what it saw.
//!
//! `plan` finds the code and the command, `variants` the trees to try, and `lab` tries them. They run in a `copy`, with
//! its own `packages`, and `relocate` and `confine` keep them there. `judge::experiments` says what the results mean.

mod confine;
mod copy;
mod lab;
mod packages;
mod plan;
mod relocate;
mod run;
mod variants;

use std::{cell::RefCell, collections::BTreeMap, sync::atomic::AtomicBool, time::Duration};

use anyhow::Result;
use jiff::Timestamp;

pub use plan::Proof;

use self::{lab::Lab, run::Ran};
use super::{
    Card, Workspace,
    diff::{ChangedFile, Mark, MarkKind},
};
use crate::{
    agents::Call,
    capture::{self, Recorder},
    judge::timeline,
    model::{Command, Event, ExperimentName, Oid, Outcome, Passage, Trials, id_of},
    store::journal::Journal,
    text,
};

#[derive(Default)]
pub struct Options {
    pub skip: Vec<ExperimentName>,
    /// The time for all that follows the first run of the tests.
    pub budget: Option<Duration>,
    /// Reuse no earlier result.
    pub fresh: bool,
}

pub enum Progress<'a> {
    /// What it does next.
    Step(&'a str),
    /// What the tests print on the final code.
    Output(&'a [u8]),
}

/// Whoever follows a proof, and may end it.
pub struct Watcher<'a> {
    pub report: &'a dyn Fn(Progress),
    pub cancel: &'a AtomicBool,
}

impl Workspace {
    /// Runs the experiments, and journals them in the sessions of `cards`, which must not be empty. Those that ended before a cancel are kept.
    pub fn prove(&self, cards: &[&Card], proof: &Proof, options: &Options, watcher: &Watcher) -> Result<Trials> {
        let (card, recorder) = (cards[0], self.recorder(cards[0]));
        let asked = Call { line: proof.command.clone(), ..Call::default() };
        let mut command = Command {
            late: true,
            proof: true,
            site: proof.site.clone(),
            cwd: proof.site.root.clone(),
            ..recorder.understand(&asked, &self.repo.location.root)?.command
        };
        command.consulted = self.consulted_in(proof.tree, &command);
        let journal = self.local_journal(card)?;
        // A tree does not show what has changed inside a nested repository.
        let earlier = last_pass(&journal, &command.line).filter(|_| !options.fresh && proof.nested.is_empty());
        let (trials, ran) = Lab::new(self, proof, &command, watcher).experiment(options, earlier)?;

        for card in cards {
            let own = if trials.of_branch { self.plan_proof(card, Some(proof.command.clone())).ok() } else { None };
            // A branch's run is evidence for a session's claims if the two have the same code.
            let own = own.filter(|own| own.nested.is_empty() && self.repo.objects.have_same_code(own.tree, proof.tree));
            let own = own.as_ref().or((!trials.of_branch).then_some(proof));
            let mut journal = self.recorder(card).journal()?;
            if let Some(Proof { position, site, .. }) = own {
                let (call, (output, cut)) = (journal.unique_id(), capture::kept_output(&ran.output));
                let (tested, site, cwd, doubt) = (*position, site.clone(), site.root.clone(), ran.doubt);
                journal.append(Event::Command(Command {
                    call: call.clone(),
                    tested,
                    site,
                    cwd,
                    doubt,
                    ..command.clone()
                }))?;
                journal.append(Event::Outcome(Outcome { call, ending: ran.ending, output, cut: cut || ran.cut }))?;
            }
            let tested =
                own.filter(|own| self.repo.objects.have_same_code(own.base, proof.base)).and_then(|own| own.position);
            journal.append(Event::Proved(Box::new(Trials { tested, ..trials.clone() })))?;
        }
        Ok(trials)
    }

    /// Whether this command has been tried on this very code, whatever came of it.
    pub fn has_tried(&self, card: &Card, proof: &Proof) -> Result<bool> {
        let is_it = |it: &Trials| it.tested.is_some() && (it.base, it.tests.tree) == (proof.base, proof.tree);
        Ok(self.local_journal(card)?.events().any(|event| matches!(event, Event::Proved(trials) if is_it(trials))))
    }

    fn recorder<'a>(&'a self, card: &'a Card) -> Recorder<'a> {
        let (session, agent) = (&card.assessment.session, &card.assessment.agent);
        Recorder::new(self.repo.location.clone(), &self.home, session, agent, Timestamp::now())
    }

    fn text_in(&self, tree: Oid, path: &str) -> Option<String> {
        let objects = &self.repo.objects;
        Some(text::decode(&objects.blob(objects.version_at(tree, path).ok()??.id)?).into_owned())
    }

    /// The task definitions behind a command, as the tested code has them.
    fn consulted_in(&self, tree: Oid, command: &Command) -> BTreeMap<String, Oid> {
        let (objects, consulted) = (&self.repo.objects, RefCell::new(BTreeMap::new()));
        let read = |path: &str| {
            let version = objects.version_at(tree, path).ok()??;
            objects.keep(Some(version)).ok()?;
            consulted.borrow_mut().insert(path.to_owned(), version.id);
            self.text_in(tree, path)
        };
        timeline::parse(command, &read);
        read(crate::store::config::POLICY);
        consulted.into_inner()
    }
}

/// Marks the hunks that no test notices, in those files that are as they were proved.
pub fn mark_unnoticed(files: &mut [ChangedFile], unnoticed: &[Passage]) {
    for ChangedFile { change, differences, marks, .. } in files {
        let is_unnoticed = |lines: &std::ops::Range<usize>| {
            let mut own = unnoticed.iter().filter(|it| it.path == change.path && it.version == id_of(change.after));
            own.any(|it| {
                it.lines == *lines
                    || (it.lines.start <= lines.start && lines.start < lines.end && lines.end <= it.lines.end)
            })
        };
        let found = differences.iter().filter(|(_, new)| is_unnoticed(new));
        marks.extend(found.map(|difference| Mark::on(MarkKind::Unnoticed, difference, "no test notices this")));
    }
}

/// The session's latest proof with this command, if its tests passed. After a failure the user may have mended the
/// machine, so nothing of that proof is reused.
fn last_pass<'a>(journal: &'a Journal, line: &str) -> Option<(&'a Trials, Ran)> {
    let mut events = journal.events().rev();
    let trials = events.find_map(|event| match event {
        Event::Proved(trials) if trials.command == line && trials.tested.is_some() => Some(&**trials),
        _ => None,
    })?;
    let Event::Outcome(Outcome { ending, output, cut, .. }) = events.next()? else { return None };
    trials.tests.is_pass().then(|| (trials, Ran { ending: *ending, output: output.clone(), cut: *cut, doubt: None }))
}
