//! The commands that start a run, steer it, and clear up after it.

use std::{io, num::NonZeroUsize, time::Duration};

use anyhow::{Context, Result};
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::{field, interrupt, own_workspace, parse_json, status, unless_interrupted, watcher::Terminal, workspace};
use crate::{
    cli::{
        Answer,
        output::{self, Output},
    },
    error::problem,
    extras::flow::{
        answers,
        cleanup::Cleanup,
        event::RunState,
        facts::Facts,
        run::{self, Options, Outcome, Watcher},
        state::Flow,
    },
    review::Workspace,
};

#[derive(clap::Args)]
pub struct Run {
    flow: String,
    /// How many nodes may be live at once
    #[arg(long, short, value_name = "N", default_value = "4")]
    jobs: NonZeroUsize,
    /// How long a node may be silent before that is noted
    #[arg(long, value_name = "DURATION", default_value = "10m")]
    stall_after: SignedDuration,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("reply").args(["answer", "dismiss", "reopen"]).required(true))]
pub struct Reply {
    flow: String,
    node: String,
    /// The answer; text goes in double quotes
    #[arg(value_name = "JSON", allow_negative_numbers = true)]
    answer: Option<String>,
    /// Anything else that the agent should know
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["dismiss", "reopen"], allow_hyphen_values = true)]
    note: Option<String>,
    /// Leave the node waiting, and do not ask again
    #[arg(long)]
    dismiss: bool,
    /// Ask a dismissed question again
    #[arg(long)]
    reopen: bool,
}

#[derive(clap::Args)]
pub struct Retry {
    flow: String,
    node: String,
    /// Begin a new attempt, with a new session and card
    #[arg(long)]
    fresh: bool,
}

#[derive(clap::Args)]
pub struct Summary {
    flow: String,
    /// Have the lead try again, if it failed to write it
    #[arg(long)]
    retry: bool,
}

#[derive(clap::Args)]
pub struct Clean {
    flow: String,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

type Execute = fn(&Workspace, &str, &Options, &mut dyn Watcher) -> Result<Outcome>;

impl Run {
    pub fn start(self, out: &mut Output) -> Result<Answer> {
        self.execute(&own_workspace("run")?, run::start, out)
    }

    pub fn resume(self, out: &mut Output) -> Result<Answer> {
        self.execute(&own_workspace("resume")?, run::resume, out)
    }

    fn execute(self, workspace: &Workspace, execute: Execute, out: &mut Output) -> Result<Answer> {
        let stall = Duration::try_from(self.stall_after).context("--stall-after cannot be negative")?;
        let options = Options { jobs: self.jobs.get(), stall, interrupt: interrupt()? };
        let outcome =
            execute(workspace, &self.flow, &options, &mut Terminal::new(&workspace.repo.location, &self.flow))?;
        report(&outcome.flow, out)?;
        let answer = match outcome.flow.require_run()?.state {
            _ if outcome.cancelled => Answer::Interrupted,
            _ if outcome.diverged => Answer::Halted,
            RunState::Completed => Answer::Yes,
            RunState::Waiting => Answer::NeedsPerson,
            _ => Answer::No,
        };
        Ok(unless_interrupted(&options.interrupt, answer))
    }
}

/// Prints the facts of the latest attempt, and the lead's summary of them.
fn report(flow: &Flow, out: &mut Output) -> Result<Answer> {
    let facts = Facts::latest(flow)?;
    if let Some(cause) = facts.summary_error {
        output::note(format!("warning: the summary is still due: {cause}"));
        output::note(format!("hint: `git foreman flow summary {} --retry` repeats only the summary", flow.name));
    }
    if out.json {
        return out.data(&facts);
    }
    status::print_run(&facts, out);
    if facts.state == RunState::Completed {
        print_result(facts.result, out);
    }
    field(out, "Summary", facts.summary.map_or("", |summary| &summary.text));
    status::suggest(flow, out);
    Ok(Answer::Yes)
}

/// A report of several lines is unreadable as a JSON string, so it follows the rest as text.
fn print_result(result: &Value, out: &mut Output) {
    let mut rest = result.clone();
    let texts = result.as_object().into_iter().flatten().filter_map(|(name, value)| Some((name, value.as_str()?)));
    let texts: Vec<_> = texts.filter(|(_, text)| text.contains('\n')).collect();
    texts.iter().for_each(|(name, _)| rest[name] = "(below)".into());
    field(out, "Result", rest.as_str().map_or_else(|| format!("{rest:#}"), str::to_owned));
    texts.iter().for_each(|(name, text)| field(out, name, text));
}

pub fn stop(flow: &str, out: &mut Output) -> Result<Answer> {
    let (workspace, interrupt) = (own_workspace("stop")?, interrupt()?);
    let answer = report(&run::stop(&workspace, flow, &interrupt)?, out)?;
    Ok(unless_interrupted(&interrupt, answer))
}

impl Summary {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let interrupt = interrupt()?;
        let flow = run::summary(&workspace()?, &self.flow, self.retry, &interrupt)?;
        report(&flow, out)?;
        Ok(unless_interrupted(&interrupt, if flow.require_run()?.needs_summary() { Answer::No } else { Answer::Yes }))
    }
}

impl Reply {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let workspace = own_workspace("answer")?;
        let (reply, done) = match self.answer {
            Some(typed) => {
                let answer = parse_json(&typed).with_context(
                    || problem!("cannot read the answer"; "text goes in double quotes, as in '\"yes\"'"),
                )?;
                (answers::Reply::Answer { answer, note: self.note }, "answered")
            }
            None if self.dismiss => (answers::Reply::Dismiss, "dismissed"),
            None => (answers::Reply::Reopen, "reopened"),
        };
        deliver(&workspace, &self.flow, &self.node, reply, done, out)
    }
}

impl Retry {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        deliver(
            &own_workspace("retry")?,
            &self.flow,
            &self.node,
            answers::Reply::Retry { fresh: self.fresh },
            "queued",
            out,
        )
    }
}

fn deliver(
    workspace: &Workspace,
    flow: &str,
    node: &str,
    reply: answers::Reply,
    done: &str,
    out: &mut Output,
) -> Result<Answer> {
    let advances = matches!(reply, answers::Reply::Answer { .. } | answers::Reply::Retry { .. });
    let replied = answers::reply(&workspace.repo.location, flow, node, reply)?;
    super::watcher::warn_of_masking(&replied);
    if out.json {
        return out.data(&json!({"flow": flow, "node": node, "status": done, "live": replied.live}));
    }
    out.say(format!("{node}: {done}."));
    if advances && !replied.live {
        out.suggest(format!("git foreman flow resume {flow}"), "");
    }
    Ok(Answer::Yes)
}

impl Clean {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let Some(mut cleanup) = Cleanup::prepare(&own_workspace("clean")?.repo.location, &self.flow)? else {
            output::note(format!("Flow {} has no worktree.", self.flow));
            return if out.json { out.data(&json!({"worktree": null, "removed": false})) } else { Ok(Answer::Yes) };
        };
        let losses = [
            ("uncommitted", &cleanup.uncommitted),
            ("ignored", &cleanup.ignored),
            ("commit on no branch", &cleanup.commits),
        ];
        let losses: Vec<_> =
            losses.iter().flat_map(|(kind, lost)| lost.iter().map(move |it| format!("  {kind}: {it}"))).collect();
        let heading = format!(
            "Removing {} loses {}",
            cleanup.worktree.display(),
            if losses.is_empty() { "nothing." } else { "these:" }
        );
        for line in [heading].iter().chain(&losses) {
            if out.json { output::note(line) } else { out.say(line) }
        }
        out.finish();
        let agreed = self.yes || confirm()?;
        if agreed {
            cleanup.remove()?;
        }
        output::note(if agreed { "Removed." } else { "Nothing was removed." });
        if out.json {
            let mut report = json!(cleanup);
            report["removed"] = agreed.into();
            out.data(&report)?;
        }
        Ok(if agreed { Answer::Yes } else { Answer::No })
    }
}

fn confirm() -> Result<bool> {
    output::note("Remove it? [y/N]");
    let typed = io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(matches!(typed.trim().to_lowercase().as_str(), "y" | "yes"))
}
