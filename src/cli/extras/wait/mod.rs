//! `await`.

mod flags;
mod page;

use std::{
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
};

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

/// What the commands that run a wait share.
struct Invocation {
    store: WaitStore,
    home: Home,
    interrupt: Arc<AtomicBool>,
}

impl Await {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let invocation =
            Invocation { store: WaitStore::of(Location::here()?), home: Home::locate()?, interrupt: Arc::default() };
        let Invocation { store, home, .. } = &invocation;
        deliver::catch_up(&store.location, home);
        let left = match self.command {
            None => {
                let (contract, assumed) = self.flags.contract();
                let dir = resolved(&std::env::current_dir()?);
                let slot = store.slot(&self.name.unwrap_or_else(|| contract.default_name(&slashed(&dir))))?;
                let tell = |update: Update| page::tell(&update, &assumed);
                runner::begin(
                    &slot,
                    contract,
                    &dir,
                    Options { step: self.step, ..invocation.options(self.card, &tell)? },
                )?
            }
            Some(Command::Step { which, value, attach, card }) => {
                let slot = store.find(which.name.as_deref())?;
                let (wait, name) = (slot.wait()?, &slot.name);
                let manual = wait.contract().probe.is_manual();
                ensure!(manual || value.is_none(), problem!("wait `{name}` runs its own check"; "leave out --value"));
                ensure!(
                    !manual || value.is_some() || wait.outcome() != WaitOutcome::Waiting,
                    problem!(
                        "wait `{name}` is manual, and needs your reading";
                        "git foreman await step {name} --value VALUE"
                    )
                );
                runner::resume(&slot, Options { step: true, value, attach, ..invocation.options(card, &tell)? })?
            }
            Some(Command::Resume { which, card }) => {
                runner::resume(&store.find(which.name.as_deref())?, invocation.options(card, &tell)?)?
            }
            Some(Command::Status { name: None }) => return page::list(out, &store.all()?, home),
            Some(Command::Status { name }) => return page::status(out, &store.find(name.as_deref())?.wait()?, home),
            Some(Command::Approve(which)) => return invocation.approve(out, &which),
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

fn tell(update: Update) {
    page::tell(&update, &[]);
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

impl Invocation {
    fn options<'a>(&'a self, card: Card, tell: &'a dyn Fn(Update)) -> Result<Options<'a>> {
        supervise::flag_interrupts(&self.interrupt)?;
        let location = &self.store.location;
        let session = match card.session {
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
        };
        let (home, interrupt) = (&self.home, &*self.interrupt);
        Ok(Options { home, session, step: false, value: None, attach: None, interrupt, tell })
    }

    fn approve(&self, out: &mut Output, which: &Which) -> Result<Answer> {
        let service = here_for_reviewer("await approve")?;
        let slot = self.store.find(which.name.as_deref())?;
        let wait = approval::approve(&slot, &slot.wait()?, &self.home, service.workspace.repo.identity())?;
        deliver::publish(&slot, &self.home)?;
        note(format!("Approved the action of wait {}. Nothing has been run.", wait.name));
        page::status(out, &wait, &self.home)
    }
}
