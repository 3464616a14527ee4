//! `gate`: every session, a range of commits, or a push.

use std::io;

use anyhow::Result;
use serde_json::json;

use super::{
    Answer, Here,
    output::{self, GREEN, Output, PLAIN, RED, line},
};
use crate::{
    gate::{
        self, Ruling,
        range::{Range, Update},
    },
    model::Level,
    repo::Location,
    review::Workspace,
    store::team::Team,
    team::import,
    text,
};

/// How many refusals are spelled out.
const MAX_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Gate {
    /// The level from which a session needs approval: low, medium, high or critical [default: high]
    #[arg(long, value_name = "L")]
    level: Option<Level>,
    /// Judge only these commits
    #[arg(long, value_name = "A..B")]
    range: Option<String>,
    /// Judge the push that git describes on standard input; the pre-push hook uses this
    #[arg(long, value_name = "REMOTE", conflicts_with = "range", num_args = 0..=1, default_missing_value = "origin")]
    pre_push: Option<String>,
}

impl Gate {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let location = Location::here()?;
        if self.pre_push.is_some() && !out.json {
            out.comment_only();
        }
        // What cannot be judged is refused.
        let (here, ruling) = match self.judge(location) {
            Ok(judged) => judged,
            Err(error) if out.json => {
                out.data(&json!({"pass": false, "refusals": [{"reason": "broken", "cause": format!("{error:#}")}]}))?;
                return Ok(Answer::No);
            }
            Err(error) => {
                output::complain(&error.context("refused, as the gate cannot judge"));
                return Ok(Answer::No);
            }
        };
        if out.json {
            let mut json = serde_json::to_value(&ruling)?;
            json["pass"] = ruling.passes().into();
            out.data(&json)?;
        } else if !ruling.passes() {
            out.put(line(
                RED.bold(),
                if self.pre_push.is_some() { "git foreman refused this push." } else { "Refused." },
            ));
            print_refusals(out, &ruling, &here.index.abbreviator());
        } else if self.pre_push.is_none() {
            let commits =
                self.range.map(|_| format!(" in {}", text::count(ruling.commits, "commit"))).unwrap_or_default();
            let sessions = text::count(ruling.sessions.len(), "session");
            out.put(
                line(GREEN, "Passed.")
                    .and(format!(" {sessions}{commits}; none is flagged, or unapproved at {} or above.", ruling.level)),
            );
        }
        Ok(if ruling.passes() { Answer::Yes } else { Answer::No })
    }

    fn judge(&self, location: Location) -> Result<(Here, Ruling)> {
        let mut rejected = Vec::new();
        if self.range.is_none() && self.pre_push.is_none() {
            // Every session includes those of committed packs, under a team that can be read.
            let workspace = Workspace::open(location.clone())?;
            Team::current(&workspace.repo)?;
            rejected = import::refresh(&workspace)?;
        }
        let here = Here::at(location)?;
        self.rule(&here, &rejected).map(|ruling| (here, ruling))
    }

    fn rule(&self, here: &Here, rejected: &[import::Rejected]) -> Result<Ruling> {
        let (gate, repo) = (gate::Gate::new(&here.workspace, &here.index, self.level)?, &here.workspace.repo);
        if let Some(spec) = &self.range {
            return gate.range(&Range::named(repo, spec)?);
        }
        let Some(remote) = &self.pre_push else {
            here.annotate();
            return gate.everything(rejected.iter().map(|bad| (bad.pack.as_str(), bad.cause.as_str())));
        };
        let mut ruling = Ruling { level: gate.level, commits: 0, sessions: Vec::new(), refusals: Vec::new() };
        let mut input = Vec::new();
        io::Read::read_to_end(&mut io::stdin(), &mut input)?;
        for update in Update::from_hook(&text::decode(&input))? {
            if let Some(range) = Range::pushed(repo, remote, &update)? {
                let push = gate.push(&range)?;
                advise(&push, &here.index.abbreviator());
                ruling = Ruling { level: push.ruling.level, ..ruling.and(push.ruling) };
            }
        }
        Ok(ruling)
    }
}

/// Says what CI will miss in a push that passes here.
fn advise(push: &gate::Push, name: &dyn Fn(&str) -> String) {
    if !push.ruling.passes() {
        return;
    }
    for refusal in &push.deferred {
        output::note(format!(
            "git foreman: before this can merge, another member must approve: {}",
            refusal.cause(name)
        ));
    }
    let what = |session: &Option<String>| {
        session.as_ref().map_or_else(|| "your approval of a range".to_owned(), |id| format!("session {}", name(id)))
    };
    if !push.unsynced.is_empty() {
        let missing = text::some_of(&push.unsynced.iter().map(what).collect::<Vec<_>>());
        output::note(format!("git foreman: this push lacks records that CI will need, of {missing}"));
        output::note("hint: run `git foreman team sync --commit`, and push again");
    }
}

pub fn print_refusals(out: &mut Output, ruling: &Ruling, name: &dyn Fn(&str) -> String) {
    for refusal in ruling.refusals.iter().take(MAX_SHOWN) {
        out.say("");
        out.wrapped(line(RED, "* "), PLAIN, &refusal.cause(name));
        ruling.way_out(refusal, name).iter().for_each(|command| out.suggest(format!("  {command}"), ""));
    }
    if ruling.refusals.len() > MAX_SHOWN {
        out.say("");
        out.say(format!("{} more; --json lists them all.", ruling.refusals.len() - MAX_SHOWN));
    }
}
