//! `collisions`.

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;

use crate::{
    cli::{
        Answer, here,
        output::{BOLD, DIM, Output, YELLOW, age, line},
    },
    gate::session_argument,
    model::ReviewState,
    observe::collisions::{Collision, Edits},
    service::Service,
    text,
};

#[derive(clap::Args)]
pub struct Collisions {
    /// Exit 1 if there is one whose overwriting session is not approved
    #[arg(long)]
    gate: bool,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    collision: Collision,
    /// The session that overwrote is approved.
    settled: bool,
}

impl Collisions {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let Service { workspace, index } = &*here()?;
        let (mut edits, mut settled) = (Edits::default(), HashMap::new());
        for row in index.rows() {
            settled.insert(row.session.as_str(), row.review == ReviewState::Approved);
            if let Some(journal) = workspace.journal(&row.session)? {
                edits.add(&row.session, &journal, &workspace.repo.objects);
            }
        }
        let listed = |collision: Collision| Listed { settled: settled[collision.overwritten_by.as_str()], collision };
        let found: Vec<Listed> = edits.collisions(&workspace.repo.objects).into_iter().map(listed).collect();
        let open = found.iter().find(|listed| !listed.settled);
        let answer = if self.gate && open.is_some() { Answer::No } else { Answer::Yes };
        if out.json {
            return out.data(&found).map(|_| answer);
        }
        out.page();
        if found.is_empty() {
            out.say("No collisions: no session overwrote the lines of another that was still at work.");
        }
        let name = index.abbreviator();
        for Listed { collision, settled } in &found {
            out.put(
                line(BOLD, format!("{}:{}  ", collision.path, collision.line))
                    .then(YELLOW, name(&collision.overwritten_by))
                    .and(format!(" overwrote {} by ", text::count(collision.lines, "line")))
                    .then(YELLOW, name(&collision.session))
                    .then(DIM, format!("  {}{}", age(collision.at), if *settled { ", settled" } else { "" })),
            );
        }
        if let Some(Listed { collision, .. }) = open {
            let id = session_argument(&name(&collision.overwritten_by));
            out.say("");
            out.suggest(format!("git foreman diff {id}"), "see what it replaced");
            out.suggest(format!("git foreman approve {id}"), "let it stand");
        }
        Ok(answer)
    }
}
