//! `watch`.

use std::{
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
};

use anyhow::{Context, Result, bail, ensure};
use signal_hook::consts::TERM_SIGNALS;

use crate::{
    cli::{
        Answer, card,
        output::{Output, complain, note},
    },
    error::problem,
    judge::timeline::is_within,
    model::Observed,
    observe::{
        self, Observer,
        watch::{self, News},
    },
    repo::{Location, resolved},
    review::{Card, Workspace},
    text,
};

#[derive(clap::Args)]
pub struct Watch {
    /// A work tree, or a folder of one [default: the work tree that you are in]
    path: Option<PathBuf>,
    /// The editor's name on the card
    #[arg(long, default_value = "watch")]
    name: String,
    /// Look for changes at intervals, where the file system gives no events
    #[arg(long)]
    poll: bool,
}

impl Watch {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let (location, scope) = self.place()?;
        let workspace = Workspace::open(location.clone())?;
        let overlaps = |other: &Observer| {
            let theirs = &other.info.scope;
            other.info.way == Observed::Watch
                && other.location == location
                && (is_within(&scope, theirs) || is_within(theirs, &scope))
        };
        if let Some(other) = Observer::all(&location).find(|other| overlaps(other) && other.is_live()) {
            bail!(problem!(
                "session {} is already watching here", other.info.session;
                "stop that `git foreman watch` first"
            ));
        }
        let stop = Arc::new(AtomicBool::new(false));
        for &signal in TERM_SIGNALS {
            signal_hook::flag::register(signal, Arc::clone(&stop))?;
        }
        let (session, shown) = (observe::new_session(Observed::Watch), location.absolute(&scope)?);
        let observer = Observer::open(location, &session, &self.name, Observed::Watch, &scope)?;
        watch::follow(&observer, self.poll, &stop, |news| match news {
            News::Ready => note(format!("Watching {} as session {session}. Ctrl+C closes its card.", shown.display())),
            News::Polling(cause) => note(format!("No file events ({cause}), so changes are looked for at intervals.")),
            News::Recorded(paths) => note(format!("Recorded {}", text::some_of(&paths))),
            News::Failed(error) => complain(&error.context("a change could not be recorded yet")),
        });
        observer.close()?;
        match workspace.seal(&session)? {
            card if out.json => return out.data(&card.as_ref().map(|card| card::json(card, None))),
            Some(card) => out.say(summary(&card)),
            None => out.say("Nothing changed, so there is no card."),
        }
        Ok(Answer::Yes)
    }

    /// The work tree, and the folder in it.
    fn place(&self) -> Result<(Location, String)> {
        let Some(path) = &self.path else { return Ok((Location::here()?, String::new())) };
        let (dir, shown) = (resolved(&std::path::absolute(path)?), path.display());
        ensure!(dir.is_dir(), problem!("{shown} is not a folder"; "name a work tree, or a folder of one"));
        let place = Location::find(&dir).and_then(|location| location.relative(&dir).map(|scope| (location, scope)));
        place.with_context(|| problem!("{shown} is not in a git work tree"; "`git init` makes it one"))
    }
}

pub fn summary(card: &Card) -> String {
    let (files, session) = (text::count(card.assessment.listed_files().len(), "file"), &card.assessment.session);
    format!("Recorded {files} changed, at level {}. See the card: git foreman show {session}", card.level)
}
