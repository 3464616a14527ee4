//! `team sync`: theirs in, ours out.

use anyhow::Result;
use serde_json::json;

use crate::{
    cli::{
        Answer,
        output::{Output, RED, explain, line, note},
    },
    gate::{Gate, annotate},
    repo::Location,
    review::{Workspace, index::Index},
    store::{packs, team::ROSTER},
    team::{
        export::{self, Export},
        import::{self, Pack},
        notes,
        share::{Sharing, parcel::Parcel},
    },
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
        let repo = &workspace.repo;
        let mut present = Pack::in_work_tree(repo)?;
        let mut imported = import::import(&workspace, &present)?;
        present.retain(|pack| imported.rejected.iter().all(|rejected| rejected.pack != pack.path));
        // A bad pack that is only in history has been dealt with.
        let earlier = import::import(&workspace, &Pack::in_history(repo)?)?;
        imported.records += earlier.records;
        imported.untrusted.extend(earlier.untrusted);

        let sharing = Sharing::of(repo);
        let mut unshared = sharing.as_ref().and_then(|sharing| sharing.fetch().err());
        let mut index = Index::update(&workspace)?;
        let remote = self.notes.then(|| notes::remote(repo)).transpose()?;
        if let Some(remote) = &remote {
            annotate::refresh(&workspace, &index).ok();
            notes::exchange(repo, remote)?;
            index = Index::update(&workspace)?;
        }
        let has_roster = workspace.team.roster.is_some() || repo.location.absolute(ROSTER)?.exists();
        let wants_packs = has_roster || !self.notes || self.commit || self.all;
        let gate = Gate::new(&workspace, &index, None)?;
        if let (Some(sharing), None) = (&sharing, &unshared) {
            unshared = Parcel::of_pushed_branch(sharing, &gate).and_then(|parcel| sharing.send(&parcel)).err();
        }
        unshared.iter().for_each(|error| explain("warning: the team's shared notes are not in step", error));
        let export = Export::new(&gate, &present)?;
        let written = if wants_packs { export.write(self.all, self.commit)? } else { Vec::new() };
        let pruned = if self.prune { export.prune()? } else { Vec::new() };
        let (mended, unmended): (Vec<_>, Vec<_>) =
            imported.rejected.iter().cloned().partition(|rejected| written.contains(&rejected.pack));
        let committed = self.commit && export::commit(repo, &unmended)?;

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
