//! `trust`.

use anyhow::{Result, bail};

use crate::{
    cli::{
        Answer, here_for_reviewer,
        output::{BOLD, GREEN, Output, RED, line},
    },
    error::problem,
    extras::mcp::drift::{self, Baseline, Change},
    repo::Location,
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
    /// Accept only the changes with these ids, as the inbox and --dry-run give them
    #[arg(long, value_name = "IDS", value_delimiter = ',', conflicts_with = "dry_run")]
    only: Option<Vec<String>>,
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
        let (mut changes, mut left) = (baseline.changes(), Vec::new());
        if !self.dry_run && !changes.is_empty() {
            let service = Location::here().is_ok().then(|| here_for_reviewer("trust")).transpose()?;
            let trusted = drift::trust(&home, server, self.only.as_deref())?;
            (changes, left) = (trusted.accepted, trusted.left);
            service.zip(trusted.card).map(|(service, card)| drift::approve_card(service, &card)).transpose()?;
        }
        if out.json {
            return out.data(
                &serde_json::json!({"server": server, "accepted": !self.dry_run, "changes": changes, "left": left}),
            );
        }
        changes.iter().for_each(|change| print(out, change));
        match (text::count(changes.len(), "change"), self.dry_run) {
            _ if changes.is_empty() => out.say(format!("The tools of {server} are the trusted ones.")),
            (_, true) => out.suggest(drift::trust_command(server, &changes), "accept this"),
            (count, false) => out.say(format!("Trusted {count} to the tools of {server}.")),
        }
        if !left.is_empty() {
            out.say(format!("Not trusted: {}.", text::count(left.len(), "other change")));
            out.suggest(format!("git foreman trust --dry-run {}", text::shell_word(server)), "read on");
        }
        Ok(Answer::Yes)
    }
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
