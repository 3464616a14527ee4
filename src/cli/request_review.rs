//! `request-review`: an agent asks for a review, and may wait for it.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use serde_json::json;

use super::{
    Answer,
    output::{self, Output},
};
use crate::{
    capture::enclosing_session,
    error::problem,
    extras::{open_workspace, wait::Length},
    model::ReviewRequest,
    repo::Location,
    review::{brief, index::Index},
    service::agent::{AgentSession, Outcome, Round},
    store::records,
    team::share::Sharing,
};

const POLL: Duration = Duration::from_millis(200);
/// How often it is checked whether teammates' verdicts are due to be fetched.
const FETCH: Duration = Duration::from_secs(2);
/// Some agents end a command that has been silent for too long.
const SIGN_OF_LIFE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 asked or approved, 1 flagged, 3 closed or restored, 5 no verdict yet.")]
pub struct RequestReview {
    /// Wait for the verdict, and print it with the comments
    #[arg(long)]
    wait: bool,
    /// Give up after this long, so that the agent's own time limit does not end the command. Running it again goes on waiting
    #[arg(long, value_name = "DURATION", default_value = "100s", requires = "wait")]
    timeout: Length,
    /// The session to review [default: the one that runs this command]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

impl RequestReview {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let began = Instant::now();
        let workspace = open_workspace(Location::here()?)?;
        let id = match &self.session {
            Some(id) => {
                let id = Index::update(&workspace)?.find(id)?.session.clone();
                workspace.journal(&id)?.context("that session was recorded on another machine, so ask there")?;
                id
            }
            None => enclosing_session(&workspace.repo.location, &["request-review"]).with_context(|| {
                problem!(
                    "this shell belongs to no recorded session";
                    "name one with --session, or see why none is recorded: git foreman doctor"
                )
            })?,
        };
        let session = AgentSession { workspace: &workspace, id: &id };
        let mut asked: Option<ReviewRequest> = None;
        loop {
            let tip = records::notes(&workspace.repo).tip()?;
            let request = match session.round(asked.as_ref())? {
                Round::NotAsked => {
                    let (request, card) = session.request_review()?;
                    card.inspect(|card| super::extras::alert_of_request(&workspace, card));
                    request
                }
                Round::Asked(request) => request,
                Round::Answered(outcome) => return print_outcome(&session, outcome, out),
            };
            if !self.wait {
                return print_pending(&id, "Asked for a review. The card is on top of the queue.", out)
                    .map(|_| Answer::Yes);
            }
            if asked.replace(request).is_none() {
                output::note("Waiting for a review. The card is on top in `git foreman ui` and `git foreman list`.");
            }
            let (mut spoke, mut fetched) = (Instant::now(), Instant::now());
            while records::notes(&workspace.repo).tip()? == tip && began.elapsed() < self.timeout.duration() {
                if spoke.elapsed() >= SIGN_OF_LIFE {
                    output::note("Still waiting.");
                    spoke = Instant::now();
                }
                if fetched.elapsed() >= FETCH {
                    // A sandbox may allow no network, and a verdict made on this machine needs none.
                    Sharing::catch_up(&workspace.repo).ok();
                    fetched = Instant::now();
                }
                thread::sleep(POLL);
            }
            if began.elapsed() >= self.timeout.duration() {
                let message = "No verdict yet. The request stands: run the same command again to go on waiting.";
                return print_pending(&id, message, out);
            }
        }
    }
}

fn print_pending(session: &str, message: &str, out: &mut Output) -> Result<Answer> {
    if out.json {
        out.data(&json!({"session": session, "review": "pending", "comments": []}))?;
    } else {
        out.say(message);
    }
    Ok(Answer::NotYet)
}

fn print_outcome(session: &AgentSession, outcome: Outcome, out: &mut Output) -> Result<Answer> {
    let AgentSession { workspace, id } = *session;
    match outcome {
        Outcome::Approved { by, second_reviewer } if out.json => out.data(&json!({
            "session": id, "review": "approved", "verdict": by, "needs_second_reviewer": second_reviewer, "comments": [],
        })),
        Outcome::Approved { by, second_reviewer } => {
            out.say(format!("Approved by {}. Any further edit reopens the card.", by.reviewer));
            by.note.iter().flat_map(|note| note.lines()).for_each(|line| out.say(format!("  > {line}")));
            if second_reviewer {
                out.say("The branch can be pushed; the team's policy wants a second reviewer before it merges.");
            }
            Ok(Answer::Yes)
        }
        Outcome::Flagged(mut flags) => {
            if out.json {
                flags.iter_mut().for_each(|flag| flag.place(workspace));
                let open = flags.iter().rev().flat_map(|flag| &flag.comments).filter(|thread| thread.is_open());
                out.data(&json!({"session": id, "review": "flagged", "comments": Vec::from_iter(open)}))?;
            } else {
                out.document(&brief::render(workspace, &flags, Some(id)).unwrap_or_default());
                out.document("\nWhen you have dealt with them, ask again: git foreman request-review --wait\n");
            }
            // Printed first: if the command is killed in between, the agent hears it twice rather than never.
            out.finish();
            session.mark_read(&flags).map(|()| Answer::No)
        }
        Outcome::Closed(why) => {
            if out.json {
                out.data(&json!({"session": id, "review": "pending", "closed": why, "comments": []}))?;
            } else {
                out.say(format!("The card was {} without an approval. Stop, and ask the user how to go on.", why.words()));
            }
            Ok(Answer::Halted)
        }
    }
}
