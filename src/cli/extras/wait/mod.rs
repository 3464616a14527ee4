//! `await`.

mod flags;
mod page;

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result, ensure};

use self::flags::Flags;
use crate::{
    cli::{
        Answer, here, here_for_reviewer,
        output::{Output, note},
    },
    error::problem,
    extras::wait::{
        WaitStore, approval, deliver,
        runner::{self, Options, RunOutcome, Update},
    },
    model::WaitOutcome,
    process::supervise,
    repo::{Location, resolved, slashed},
    store::{home::Home, journal},
};

const AFTER_HELP: &str = "COND is exit=N, equals=TEXT, not=TEXT, matches=REGEX or changed.\n\
    Exit status: 0 met, 1 --expect failed, 2 usage or lock taken, 3 timed out or stopped, 4 held, 5 still waiting, \
    130 interrupted.";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, after_help = AFTER_HELP)]
pub struct Await {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: Flags,
    /// What to call it [default: a hash of its flags and directory]
    #[arg(long)]
    name: Option<String>,
    /// Do one wake, print when and how to do the next, and exit
    #[arg(long)]
    step: bool,
    #[command(flatten)]
    card: Card,
}

#[derive(clap::Args)]
struct Card {
    /// The session whose card gets the outcome [default: the one that this runs inside]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

#[derive(clap::Args)]
struct Which {
    /// The wait [default: the only unfinished one]
    name: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Do one wake of an unfinished wait
    Step {
        #[command(flatten)]
        which: Which,
        /// What you read, for a wait with --manual
        #[arg(long, allow_hyphen_values = true)]
        value: Option<String>,
        /// A file to hash if this wake triggers
        #[arg(long, value_name = "FILE")]
        attach: Option<PathBuf>,
        #[command(flatten)]
        card: Card,
    },
    /// Go on with an unfinished wait, checking at once
    Resume {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        card: Card,
    },
    /// List the waits, or show one
    Status {
        /// The wait to show in full
        name: Option<String>,
    },
    /// Allow a wait's action to run; for people only
    Approve(Which),
    /// End a wait
    Stop(Which),
}

impl Await {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let (store, home, interrupt) = (WaitStore::of(Location::here()?), &Home::locate()?, Arc::default());
        deliver::catch_up(&store.location, home);
        let (contract, assumed) = self.flags.contract();
        let tell: &dyn Fn(Update) = &|update| page::tell(&update, &assumed);
        let options = |card: Card| -> Result<Options> {
            supervise::flag_interrupts(&interrupt)?;
            let session = card.session(&store.location)?;
            Ok(Options { home, session, step: false, value: None, attach: None, interrupt: &interrupt, tell })
        };
        let left = match self.command {
            None => {
                let dir = resolved(&std::env::current_dir()?);
                let slot = store.slot(&self.name.unwrap_or_else(|| contract.default_name(&slashed(&dir))))?;
                runner::begin(&slot, contract, &dir, Options { step: self.step, ..options(self.card)? })?
            }
            Some(Command::Step { which, value, attach, card }) => {
                let slot = store.find(which.name.as_deref())?;
                let (wait, name) = (slot.wait()?, &slot.name);
                let manual = wait.contract().probe.is_manual();
                ensure!(manual || value.is_none(), problem!("wait `{name}` runs its own check"; "leave out --value"));
                ensure!(
                    !manual || value.is_some() || !wait.is_waiting(),
                    problem!(
                        "wait `{name}` is manual, and needs your reading";
                        "git foreman await step {name} --value VALUE"
                    )
                );
                runner::resume(&slot, Options { step: true, value, attach, ..options(card)? })?
            }
            Some(Command::Resume { which, card }) => {
                runner::resume(&store.find(which.name.as_deref())?, options(card)?)?
            }
            Some(Command::Status { name: None }) => return page::list(out, &store.all()?, home),
            Some(Command::Status { name }) => {
                let slot = store.find(name.as_deref())?;
                return page::status(out, &slot.observe(slot.wait()?), home);
            }
            Some(Command::Approve(which)) => {
                let reviewer = here_for_reviewer("await approve")?.workspace.repo.identity();
                let slot = store.find(which.name.as_deref())?;
                let wait = approval::approve(&slot, &slot.wait()?, home, reviewer)?;
                deliver::publish(&slot, home)?;
                note(format!("Approved the action of wait {}. Nothing has been run.", wait.name));
                return page::status(out, &wait, home);
            }
            Some(Command::Stop(which)) => {
                let slot = store.find(which.name.as_deref())?;
                let wait = slot.stop()?;
                deliver::publish(&slot, home)?;
                return page::status(out, &wait, home);
            }
        };
        page::outcome(out, &left, home)?;
        Ok(answer(&left))
    }
}

fn answer(left: &RunOutcome) -> Answer {
    match left.wait.outcome() {
        _ if left.interrupted => Answer::Interrupted,
        WaitOutcome::Met => Answer::Yes,
        WaitOutcome::Failed => Answer::No,
        WaitOutcome::TimedOut | WaitOutcome::Stopped => Answer::Halted,
        WaitOutcome::Held => Answer::NeedsPerson,
        WaitOutcome::Waiting => Answer::NotYet,
    }
}

impl Card {
    fn session(self, location: &Location) -> Result<Option<String>> {
        Ok(match self.session {
            // A session that has done nothing yet has a journal, and no card to find it by.
            Some(id) if journal::path(location, &journal::name(&id)).exists() => Some(id),
            Some(id) => {
                let service = here()?;
                let session = &service.index.find(&id)?.session;
                service
                    .workspace
                    .journal(session)?
                    .with_context(|| problem!("that session was recorded on another machine"; "name a local one"))?;
                Some(session.clone())
            }
            None => deliver::current_session(location),
        })
    }
}
