//! Accepting changes to a server's tools. The caller makes sure that it is a person who does.

use anyhow::{Result, ensure};

use super::{Baseline, Change};
use crate::{
    error::Problem,
    model::{ReviewState, Rule},
    service::Service,
    store::home::Home,
    text,
};

pub struct Trusted {
    pub accepted: Vec<Change>,
    /// The changes that still wait, as they were not among those shown.
    pub left: Vec<Change>,
    /// The session that held the drift, if none is left.
    pub card: Option<String>,
}

/// The command that accepts these changes, and no later one.
pub fn trust_command<'a>(server: &str, changes: impl IntoIterator<Item = &'a Change>) -> String {
    let ids: Vec<&str> = changes.into_iter().map(Change::short_id).collect();
    format!("git foreman trust {} --only {}", text::shell_word(server), ids.join(","))
}

/// Accepts the changes with these ids, or with `None` all.
pub fn trust(home: &Home, server: &str, only: Option<&[String]>) -> Result<Trusted> {
    Baseline::update(home, server, |baseline| {
        let (accepted, left) = (baseline.trust(only), baseline.changes());
        ensure!(
            !accepted.is_empty() || left.is_empty(),
            Problem::refusal(
                format!("the tools of {server} have changed again since they were shown, so nothing was trusted"),
                format!("read them as they are: git foreman trust --dry-run {}", text::shell_word(server)),
            )
        );
        Ok(Trusted { accepted, left, card: baseline.release_card() })
    })
}

/// Approves the card if this repository has it, and it holds nothing but drift.
pub fn approve_card(service: &mut Service, session: &str) -> Result<()> {
    let rows = service.index.rows().filter(|row| row.session == session && row.review == ReviewState::Pending);
    let drifted = rows.filter(|row| row.rules == [Rule::McpToolDrift]);
    let shown = drifted.map(|row| Ok((&service.card(&row.session)?).into())).collect::<Result<Vec<_>>>()?;
    service.approve(&shown, None).map(drop)
}
