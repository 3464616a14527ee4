//! `prove`.

use std::io;

use anyhow::{Context, Result};

use super::{
    Answer, card, here,
    output::{GREEN, Output, RED, line, note},
    show::Page,
};
use crate::{
    agents,
    error::problem,
    service::{ProofResult, Proved, Service},
    text,
};

#[derive(clap::Args)]
pub struct Prove {
    /// The session [default: the one that this runs inside, or else the latest]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// The test command [default: yours from `checks`, or else the project's own]
    #[arg(last = true)]
    command: Vec<String>,
}

impl Prove {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let service = &*here()?;
        let Service { workspace, index } = service;
        let is_local = |session: &String| workspace.journal(session).is_ok_and(|journal| journal.is_some());
        let latest = || {
            let mut rows: Vec<_> = index.rows().collect();
            rows.sort_by_key(|row| row.updated);
            rows.into_iter().map(|row| row.session.clone()).rfind(is_local)
        };
        let id = self.session.or_else(|| agents::session_in_environment().filter(is_local)).or_else(latest);
        let card =
            service.card(&id.with_context(|| problem!("no session has been recorded here"; "git foreman init"))?)?;
        let asked = match self.command.as_slice() {
            [] => None,
            [line] => Some(line.clone()),
            words => Some(words.iter().map(|word| text::shell_word(word)).collect::<Vec<_>>().join(" ")),
        };
        let proof = workspace.plan_proof(&card, asked)?;
        note(format!(
            "Running `{}` on a copy of the code of session {}",
            proof.command,
            index.abbreviator()(&card.assessment.session)
        ));

        let Proved { result, note, card } = service.prove(&card, &proof, &mut io::stderr())?;
        if out.json {
            out.data(&card::json(&card, None))?;
        } else {
            let verdict = match result {
                ProofResult::Passed => line(GREEN, "The tests passed"),
                ProofResult::DidNotPass => line(RED, "The tests did not pass"),
                ProofResult::NoCheck => {
                    line(RED, "That command is no known check, unless you declare it with `git foreman config checks`")
                }
            };
            let why = note.map(|note| format!(" ({note})")).unwrap_or_default();
            out.put(verdict.and(format!("{why}. The card is now {}.", card.level)));
            Page { card: &card, limit: 0 }.claims(out);
        }
        Ok(if result == ProofResult::Passed { Answer::Yes } else { Answer::No })
    }
}
