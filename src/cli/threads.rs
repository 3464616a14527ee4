//! `reply`, and a card's comments as `show` prints them.

use anyhow::{Context, Result};
use serde_json::json;

use super::{
    Answer, here_for_reviewer,
    output::{BOLD, CYAN, DIM, GREEN, Output, PLAIN, RED, YELLOW, age, line},
};
use crate::{
    agents,
    capture::enclosing_session,
    error::problem,
    extras::open_workspace,
    repo::Location,
    review::{Card, threads::Thread},
    service::agent::AgentSession,
    text,
};

#[derive(clap::Args)]
pub struct Reply {
    /// The comment's id, as `brief` and `show` print it, or any unique start of it
    comment: String,
    /// What to say
    #[arg(
        long = "message",
        short = 'm',
        value_name = "TEXT",
        allow_hyphen_values = true,
        required_unless_present = "resolve"
    )]
    text: Option<String>,
    /// Close the thread. For people only; a later reply by a person opens it again
    #[arg(long)]
    resolve: bool,
}

impl Reply {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let location = Location::here()?;
        let session = enclosing_session(&location, &["reply", &self.comment]);
        let thread = match &self.text {
            Some(text) if !self.resolve && (session.is_some() || agents::marker_in_environment().is_some()) => {
                let id = session.with_context(
                    || problem!("this agent's session is not recorded"; "git foreman doctor says how to mend that"),
                )?;
                AgentSession { workspace: &open_workspace(location)?, id: &id }.reply(&self.comment, text)?
            }
            text => {
                let service = here_for_reviewer("reply --resolve")?;
                let reviewed = service.remark(&self.comment, text.as_deref(), self.resolve)?;
                super::team::report_delivery(reviewed.delivery.as_ref());
                service.workspace.thread(&self.comment)?.1
            }
        };
        if out.json {
            return out.data(&json!({"comment": thread.id, "resolved": !thread.is_open()}));
        }
        let did = if self.resolve { "Resolved" } else { "Replied to" };
        out.say(format!("{did} comment {}: {}", thread.id, text::clip(&thread.text, 60)));
        Ok(Answer::Yes)
    }
}

/// Each open comment beside its answers and what has changed there. A resolved one takes a line.
pub fn print(out: &mut Output, card: &Card, threads: &[Thread]) {
    if card.asked {
        out.put(line(DIM, "Asks    ").then(YELLOW, "the agent asks for a review"));
    }
    if threads.is_empty() {
        return;
    }
    out.say("");
    out.put(line(BOLD, "Comments"));
    let margin = || line(PLAIN, " ".repeat(15));
    for thread in threads {
        let id = line(YELLOW, format!("  {:<12} ", thread.id));
        if let Some(by) = &thread.resolved_by {
            out.put(id.then(DIM, format!("resolved by {}: {}", text::name(by), text::clip(&thread.text, 60))));
            continue;
        }
        let place = thread.place().unwrap_or_else(|| "on the whole change".to_owned());
        out.put(id.then(CYAN, place).then(DIM, format!("  {}, {}", text::name(&thread.author), age(thread.at))));
        thread.code.iter().for_each(|code| out.put(margin().then(DIM, format!("| {}", code.trim()))));
        thread.text.lines().for_each(|said| out.wrapped(margin().and("> "), PLAIN, said));
        for reply in &thread.replies {
            let author = text::name(&reply.author);
            let who = if reply.session.is_some() { format!("agent {author}: ") } else { format!("{author}: ") };
            out.wrapped(margin().then(BOLD, who), PLAIN, &text::clip(&reply.text, usize::MAX));
        }
        for changed in &thread.change {
            out.put(margin().then(if changed.starts_with('+') { GREEN } else { RED }, changed));
        }
    }
}
