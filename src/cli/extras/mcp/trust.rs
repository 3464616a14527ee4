//! `trust`.

use anyhow::{Result, bail};

use crate::{
    cli::{
        Answer, here_for_reviewer,
        output::{BOLD, GREEN, Output, RED, line},
    },
    error::problem,
    extras::mcp::drift::{Baseline, Change},
    model::{ReviewState, Rule},
    repo::Location,
    service::Service,
    service::person::require_person,
    store::home::Home,
    text,
};

#[derive(clap::Args)]
pub struct Trust {
    #[arg(value_name = "SRV")]
    server: String,
    /// Show the changes, and do not accept them
    #[arg(long, short = 'n')]
    dry_run: bool,
}

impl Trust {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        if !self.dry_run {
            require_person("trust")?;
        }
        let (home, server) = (Home::locate()?, &self.server);
        let Some(baseline) = Baseline::of(&home, server)? else {
            let known: Vec<String> = Baseline::all(&home)?.into_iter().map(|baseline| baseline.server).collect();
            let hint = match known.as_slice() {
                [] => "`git foreman wire` puts the proxy in front of your servers".to_owned(),
                known => format!("the known servers are {}", known.join(", ")),
            };
            bail!(problem!("no MCP server named `{server}` has listed its tools"; "{hint}"));
        };
        let mut changes = baseline.changes();
        if !self.dry_run && !changes.is_empty() {
            let service = Location::here().is_ok().then(|| here_for_reviewer("trust")).transpose()?;
            let card;
            (changes, card) = Baseline::update(&home, server, |baseline| Ok((baseline.changes(), baseline.trust())))?;
            service.zip(card).map(|(service, card)| approve(service, &card)).transpose()?;
        }
        if out.json {
            return out.data(&serde_json::json!({"server": server, "accepted": !self.dry_run, "changes": changes}));
        }
        changes.iter().for_each(|change| print(out, change));
        match (text::count(changes.len(), "change"), self.dry_run) {
            _ if changes.is_empty() => out.say(format!("The tools of {server} are the trusted ones.")),
            (_, true) => out.suggest(format!("git foreman trust {}", text::shell_word(server)), "accept this"),
            (count, false) => out.say(format!("Trusted {count} to the tools of {server}.")),
        }
        Ok(Answer::Yes)
    }
}

/// Approves the card if it holds nothing but the drift that was just accepted.
fn approve(service: &mut Service, session: &str) -> Result<()> {
    let rows = service.index.rows().filter(|row| row.session == session && row.review == ReviewState::Pending);
    let drifted = rows.filter(|row| row.rules == [Rule::McpToolDrift]);
    let shown = drifted.map(|row| Ok((&service.card(&row.session)?).into())).collect::<Result<Vec<_>>>()?;
    service.approve(&shown, None).map(drop)
}

fn print(out: &mut Output, change: &Change) {
    out.put(line(BOLD, &change.tool).and(format!(" ({})", change.change)));
    for field in &change.fields {
        for (style, sign, value) in [(RED, '-', &field.old), (GREEN, '+', &field.new)] {
            value.iter().for_each(|value| out.put(line(style, format!("{sign} {}: {value}", field.path))));
        }
    }
    out.say("");
}
