//! `team join`, `team list`, `team remove` and `team rotate`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    cli::{
        Answer, here_for_reviewer,
        output::{BOLD, DIM, Output, YELLOW, line, note},
    },
    repo::Location,
    review::Workspace,
    store::{
        roster::{Entry, Roster},
        team::{DIR, ROSTER},
    },
    team::members::{self, Draft},
    text,
};

#[derive(clap::Args)]
pub struct Join {
    /// Sign reviews with this SSH key, through ssh-keygen: a private key, or the public one of a key in your agent
    #[arg(long, value_name = "FILE")]
    reviewer_key: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Remove {
    /// A member's address, or a key's fingerprint as `team list` shows it
    who: String,
}

#[derive(clap::Args)]
pub struct Rotate {
    /// Drop the old keys at once, so that nothing they signed counts any more
    #[arg(long)]
    revoke: bool,
}

impl Join {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let workspace = &here_for_reviewer("team join")?.workspace;
        let joined = members::join(workspace, self.reviewer_key.as_deref())?;
        if workspace.repo.is_ignored(ROSTER)? {
            note(format!("warning: git ignores {ROSTER}, so it would not be committed and the team would not count"));
            note(format!("hint: `git check-ignore -v {ROSTER}` names the rule; remove it, or add `!/{DIR}/` after it"));
        }
        if out.json {
            return out.data(&json!({"member": joined.member, "founded": joined.founded, "changed": joined.changed}));
        }
        let member = &joined.member;
        if !joined.changed {
            out.say(format!("{member} is in {ROSTER} already, with this machine's keys."));
            return Ok(Answer::Yes);
        }
        out.say(match joined.founded {
            true => format!("Started a team in {DIR}/, with {member} as its first member."),
            false => format!("Added this machine's keys for {member} to {ROSTER}."),
        });
        next_steps(workspace, out)
    }
}

impl Remove {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let workspace = &here_for_reviewer("team remove")?.workspace;
        let gone = members::remove(workspace, &self.who)?;
        if out.json {
            return out.data(&gone.iter().map(|entry| describe(entry, "leaving")).collect::<Vec<_>>());
        }
        out.say(format!(
            "Removed {} of {}; what they signed will stop counting.",
            text::count(gone.len(), "key"),
            gone[0].member
        ));
        next_steps(workspace, out)
    }
}

impl Rotate {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let workspace = &here_for_reviewer("team rotate")?.workspace;
        let member = members::rotate(workspace, self.revoke)?;
        if out.json {
            return out.data(&json!({"member": member, "revoked": self.revoke}));
        }
        let old =
            if self.revoke { "What the old ones signed will stop counting." } else { "The old ones expire in a week." };
        out.say(format!("Made new keys for {member}. {old}"));
        out.say("In your other repositories, `git foreman team join` passes them on.");
        next_steps(workspace, out)
    }
}

fn next_steps(workspace: &Workspace, out: &mut Output) -> Result<Answer> {
    out.say("It counts once it is on the main branch:");
    out.suggest(format!("git add {DIR} && git commit -m 'Update the team'"), "");
    if let Some(main_line) = workspace.repo.main_line()?.filter(|_| workspace.team.roster.is_some()) {
        out.suggest(format!("git foreman approve --range {}..HEAD", main_line.tip.short()), "by a present member");
        if !workspace.team.shares_on_push() {
            out.suggest("git foreman team sync --commit", "so that CI sees the approval");
        }
    }
    Ok(Answer::Yes)
}

/// The roster that counts, and how the work tree's differs from it.
pub fn list(out: &mut Output) -> Result<Answer> {
    let workspace = Workspace::open(Location::here()?)?;
    let (counting, draft) = (&workspace.trust.roster, Draft::read(&workspace)?.map(|draft| draft.roster));
    let has = |roster: &Roster, entry: &Entry| roster.entries.iter().any(|other| other.key == entry.key);
    let state = |entry| if draft.as_ref().is_none_or(|draft| has(draft, entry)) { "member" } else { "leaving" };
    let proposed = draft.iter().flat_map(|draft| &draft.entries).filter(|entry| !has(counting, entry));
    let mut entries: Vec<(&Entry, &str)> = counting.entries.iter().map(|entry| (entry, state(entry))).collect();
    entries.extend(proposed.map(|entry| (entry, "proposed")));
    entries.sort_by_key(|(entry, _)| &entry.member);
    if out.json {
        return out.data(&entries.iter().map(|(entry, state)| describe(entry, state)).collect::<Vec<_>>());
    }
    if entries.is_empty() {
        note("There is no team here. `git foreman team join` starts one.");
    }
    for keys in entries.chunk_by(|a, b| a.0.member == b.0.member) {
        let member = &keys[0].0.member;
        out.put(line(BOLD, member).then(DIM, if workspace.trust.user() == Some(member) { " (you)" } else { "" }));
        for (entry, state) in keys {
            let roles: Vec<&str> = entry.roles().into_iter().map(|role| role.name()).collect();
            let until = entry.valid_before.map(|end| format!("  until {}", end.strftime("%F"))).unwrap_or_default();
            let state = if *state == "member" { String::new() } else { format!("  {state}, not merged yet") };
            out.put(
                line(DIM, format!("  {:<9}", roles.join(", ")))
                    .and(format!(" {}{until}", entry.key.fingerprint()))
                    .then(YELLOW, state),
            );
        }
    }
    Ok(Answer::Yes)
}

fn describe(entry: &Entry, state: &str) -> Value {
    json!({
        "member": entry.member, "roles": entry.roles(), "algorithm": entry.key.algorithm(),
        "fingerprint": entry.key.fingerprint(), "valid_before": entry.valid_before, "state": state,
    })
}
