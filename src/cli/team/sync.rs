//! `team sync`: theirs in, ours out.

use anyhow::Result;
use serde_json::json;

use crate::{
    cli::{
        Answer,
        output::{Output, RED, explain, line, note},
    },
    repo::Location,
    review::Workspace,
    store::packs,
    team::sync::{self, Options, Synced},
    text,
};

#[derive(clap::Args)]
pub struct Sync {
    /// Pack every session, not only this branch's
    #[arg(long)]
    all: bool,
    /// Commit the packs, and nothing else
    #[arg(long)]
    commit: bool,
    /// Also exchange the notes with the remote, which shares every session's record
    #[arg(long)]
    notes: bool,
    /// Delete the merged packs that the gate no longer needs; git's history keeps their records
    #[arg(long)]
    prune: bool,
}

impl Sync {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let workspace = Workspace::open(Location::here()?)?;
        let options = Options { all: self.all, commit: self.commit, notes: self.notes, prune: self.prune };
        let synced = sync::run(&workspace, options)?;
        let (mended, unmended) = synced.mended_and_not();
        let Synced { imported, written, pruned, committed, remote, unshared } = synced;
        unshared.iter().for_each(|error| explain("warning: the team's shared notes are not in step", error));

        let answer = if imported.rejected.is_empty() { Answer::Yes } else { Answer::No };
        if out.json {
            out.data(&json!({
                "exported": written, "imported": imported.records, "pruned": pruned, "committed": committed,
                "notes": remote, "untrusted": imported.untrusted, "rejected": imported.rejected,
            }))?;
            return Ok(answer);
        }
        let pruned = if self.prune { format!(", pruned {}", pruned.len()) } else { String::new() };
        let records = text::count(imported.records, "record");
        out.say(format!("Wrote {}{pruned}; imported {records}.", text::count(written.len(), "pack")));
        remote.iter().for_each(|remote| out.say(format!("Exchanged the notes with {remote}.")));
        if committed {
            out.say("Committed the packs.");
        } else if !self.commit && (self.prune || !written.is_empty()) {
            out.suggest("git foreman team sync --commit", &format!("commit {}", packs::DIR));
        }
        for key in &imported.untrusted {
            out.say(format!("Untrusted: {key} is not in the roster, so its records are shown and decide nothing."));
        }
        for rejected in &mended {
            out.put(line(RED, format!("Restored from this clone's records: {rejected}")));
        }
        for rejected in &unmended {
            out.put(line(RED, format!("Not imported: {rejected}")));
            out.suggest(
                format!("git log -p -- {}", text::shell_word(&rejected.pack)),
                "see who changed it; then restore or delete it",
            );
        }
        if !written.is_empty() && workspace.trust.user().is_none() {
            note("Your keys are not in the main branch's roster, so your records count only on this machine.");
            note("hint: git foreman team join");
        }
        Ok(answer)
    }
}
