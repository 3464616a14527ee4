//! `gate`: every session, a range of commits, or a push.

use std::io;

use anyhow::Result;
use serde_json::json;

use super::{
    Answer,
    output::{self, GREEN, Output, PLAIN, RED, level_style, line},
};
use crate::{
    agents, error,
    extras::open_workspace,
    gate::{
        self, Ruling,
        range::{Range, Update},
    },
    model::Level,
    repo::Location,
    service::{Delivery, Service},
    store::team::Team,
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
        let (service, ruling) = match self.judge(location) {
            Ok(judged) => judged,
            Err(error) if out.json => {
                out.data(
                    &json!({"pass": false, "refusals": [{"reason": "broken", "cause": error::describe(&error)}]}),
                )?;
                return Ok(Answer::No);
            }
            Err(error) => {
                output::complain(&error.context("refused, as the gate cannot judge"));
                return Ok(Answer::No);
            }
        };
        for warning in ruling.warnings(&service.index.abbreviator()) {
            output::note(format!("git foreman: warning: {warning}"));
        }
        if out.json {
            let mut json = serde_json::to_value(&ruling)?;
            json["pass"] = ruling.passes().into();
            out.data(&json)?;
        } else if !ruling.passes() {
            out.put(line(
                RED.bold(),
                if self.pre_push.is_some() { "git foreman refused this push." } else { "Refused." },
            ));
            print_refusals(out, &ruling, &service.index.abbreviator());
        } else if self.pre_push.is_none() {
            let commits =
                self.range.map(|_| format!(" in {}", text::count(ruling.commits, "commit"))).unwrap_or_default();
            let sessions = text::count(ruling.sessions.len(), "session");
            out.put(
                line(GREEN, "Passed.")
                    .and(format!(" {sessions}{commits}; none is flagged, or unapproved at {} or above.", ruling.level)),
            );
        }
        if !out.json {
            print_diff_findings(out, &ruling, &str::to_owned);
        }
        Ok(if ruling.passes() { Answer::Yes } else { Answer::No })
    }

    fn judge(&self, location: Location) -> Result<(&'static Service, Ruling)> {
        if self.range.is_none() && self.pre_push.is_none() {
            let workspace = open_workspace(location)?;
            // Every session includes those of committed packs, under a team that can be read.
            Team::current(&workspace.repo)?;
            let (service, rejected) = Service::update_with_packs(workspace)?;
            super::team::warn_unfetched(&service.workspace);
            service.annotate();
            let rejected = rejected.iter().map(|bad| (bad.pack.as_str(), bad.cause.as_str()));
            let ruling = service.gate(self.level)?.everything(rejected)?;
            return Ok((Box::leak(service.into()), ruling));
        }
        let workspace = open_workspace(location)?;
        let Some(remote) = &self.pre_push else {
            let range = Range::named(&workspace.repo, self.range.as_deref().unwrap_or_default())?;
            let service = Box::leak(Service::update_for(workspace, &range)?.into());
            super::team::warn_unfetched(&service.workspace);
            return Ok((service, service.judge_range(&range, self.level)?));
        };
        let mut input = Vec::new();
        io::Read::read_to_end(&mut io::stdin(), &mut input)?;
        let (service, push, delivery) =
            Service::push(workspace, remote, &Update::from_hook(&text::decode(&input))?, self.level)?;
        let service = Box::leak(service.into());
        super::team::warn_unfetched(&service.workspace);
        if let Some(failed @ Delivery::Failed { .. }) = &delivery {
            output::note(format!("git foreman: warning: {failed}"));
        }
        advise(&push, &service.index.abbreviator());
        Ok((service, push.ruling))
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

/// `quote` makes a finding's text safe for where it is printed.
pub fn print_diff_findings(out: &mut Output, ruling: &Ruling, quote: &dyn Fn(&str) -> String) {
    if !ruling.diff_findings.is_empty() {
        out.say("");
        out.say("In the diff, for a reviewer to read:");
    }
    for found in &ruling.diff_findings {
        let level = line(level_style(found.severity), format!("{:8}", found.severity));
        out.put(level.and(format!("  {}: {}", found.rule, quote(&found.detail))));
    }
}

pub fn print_refusals(out: &mut Output, ruling: &Ruling, name: &dyn Fn(&str) -> String) {
    let in_agent = agents::marker_in_environment().is_some();
    for refusal in ruling.refusals.iter().take(MAX_SHOWN) {
        out.say("");
        out.wrapped(line(RED, "* "), PLAIN, &refusal.cause(name));
        let [look, allow] = ruling.way_out(refusal, name);
        out.suggest(format!("  {look}"), "");
        if !in_agent {
            out.suggest(format!("  {allow}"), "");
        }
    }
    if ruling.refusals.len() > MAX_SHOWN {
        out.say("");
        out.say(format!("{} more; --json lists them all.", ruling.refusals.len() - MAX_SHOWN));
    }
    if !in_agent && ruling.commits > 0 && ruling.refusals.len() > 1 {
        out.say("");
        out.suggest("git foreman show --branch", "review the current branch as one card");
    }
    if in_agent && !ruling.passes() {
        out.say("");
        out.say(gate::ASK_THE_USER);
    }
}
