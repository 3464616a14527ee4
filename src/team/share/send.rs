//! Adding records to the team's notes, in a commit on top of the remote's. Never by force.
//!
//! Our own notes are never pushed: their history holds the records of every branch.

use std::{
    collections::{BTreeMap, HashSet},
    fs::{self, File},
    io::Write,
};

use anyhow::Result;
use gix::bstr::ByteSlice;

use super::{Sharing, TO_TRANSFER, Tips, parcel::Parcel};
use crate::{
    cache,
    model::Oid,
    repo::notes::Subject,
    store::{
        self,
        records::{self, Record, Statement},
        shared,
        team::Team,
    },
    team::notes,
};

/// The file of records that wait to be sent.
const UNSENT: &str = "unsent.records";

/// Lines for some notes.
type Additions = BTreeMap<Subject, Vec<Vec<u8>>>;

impl Sharing<'_> {
    /// Sends a parcel, with the verdicts that could not be sent before and those on what the remote has already.
    /// Returns `false`, and sends nothing, if the remote's main line has stopped sharing since it was last fetched.
    pub fn send(&self, parcel: &Parcel) -> Result<bool> {
        store::prepare(&self.repo.location)?;
        let lock = File::create(self.file("sharing.lock"))?;
        lock.lock()?;
        self.queue(&records::join(parcel.verdicts.iter().map(Vec::as_slice)))?;
        let (progress, ours) = (self.file("cache/sent"), records::notes(self.repo));
        let tip = ours.tip()?;
        let changed = ours.changed(cache::read(&progress), tip).or_else(|_| ours.changed(None, tip))?;
        let shares = notes::despite_races(|| {
            let tips = self.tips.take().map_or_else(|| self.look(), Ok)?;
            self.tips.set(None);
            let waiting = fs::read(self.file(UNSENT)).unwrap_or_default();
            let additions = self.additions(tips.notes, parcel, &waiting, &changed)?;
            Ok((tips.notes, self.push(tips, additions)))
        })?;
        fs::remove_file(self.file(UNSENT)).ok();
        tip.filter(|_| shares).iter().for_each(|tip| cache::write(&progress, tip));
        Ok(shares)
    }

    /// Whether the remote had records of a session when it was last asked.
    pub fn has(&self, session: &str) -> Result<bool> {
        let theirs = shared::notes(self.repo);
        Ok(theirs.find(theirs.tip()?, theirs.key(&records::subject(Some(session)))?)?.is_some())
    }

    /// If the remote's notes were deleted or replaced since `seen`, keeps those that held a flag to be sent again.
    pub(super) fn queue_lost_flags(&self, seen: Oid, tip: Option<Oid>) -> Result<()> {
        if tip.is_some_and(|tip| self.repo.merge_base(&[seen, tip]) == Some(seen)) {
            return Ok(());
        }
        let theirs = shared::notes(self.repo);
        for note in theirs.changed(tip, Some(seen))?.into_values() {
            let note = theirs.read(note)?;
            if note.contains_str("\"flag\"") {
                self.queue(&note)?;
            }
        }
        Ok(())
    }

    fn queue(&self, lines: &[u8]) -> Result<()> {
        Ok(File::options().append(true).create(true).open(self.file(UNSENT))?.write_all(lines)?)
    }

    /// `changed` are our notes that differ from when they were last sent.
    fn additions(
        &self,
        tip: Option<Oid>,
        parcel: &Parcel,
        waiting: &[u8],
        changed: &BTreeMap<Oid, Option<Oid>>,
    ) -> Result<Additions> {
        let (notes, mut additions) = (shared::notes(self.repo), Additions::new());
        for line in parcel.records.iter().map(Vec::as_slice).chain(records::lines(waiting)) {
            let Some(statement) = Record::skim(line) else { continue };
            additions.entry(records::subject(statement.session())).or_default().push(line.to_vec());
        }
        for (commit, session) in &parcel.brought {
            additions.entry(Subject::Object(*commit)).or_default().push(shared::brings(session));
        }
        let ranges = notes.key(&records::subject(None))?;
        for (&key, &note) in changed {
            let there = notes.find(tip, key)?;
            if there.is_none() || there == note {
                continue;
            }
            let (ours, theirs) = (notes.read(note)?, notes.read(there)?);
            let known: HashSet<&[u8]> = records::lines(&theirs).collect();
            let ids = std::cell::LazyCell::new(|| {
                HashSet::<String>::from_iter(known.iter().filter_map(|line| Some(Record::parse(line).ok()?.id)))
            });
            for line in records::lines(&ours).filter(|line| !known.contains(line)) {
                let Some(statement) = Record::skim(line) else { continue };
                let goes = match &statement {
                    // A later assessment may tell of work that has not been pushed.
                    Statement::Session(_) => false,
                    // A verdict on a branch goes with that branch.
                    Statement::Review(review) if review.scope.is_some() => false,
                    _ if key != ranges => true,
                    // All ranges share one note, so only what takes back a shared approval follows it.
                    Statement::Void { reviews, .. } => reviews.iter().any(|id| ids.contains(id)),
                    Statement::Review(review) => review.supersedes.iter().any(|id| ids.contains(id)),
                    _ => false,
                };
                if goes {
                    additions.entry(records::subject(statement.session())).or_default().push(line.to_vec());
                }
            }
        }
        Ok(additions)
    }

    fn push(&self, tips: Tips, additions: Additions) -> Result<bool> {
        let (theirs, (subjects, lines)): (_, (Vec<_>, Vec<_>)) =
            (shared::notes(self.repo), additions.into_iter().unzip());
        let add = |index: usize, note: &[u8]| Ok(records::union(note, &lines[index].join(&b'\n')));
        let Some(commit) = theirs.commit_edits(tips.notes, &subjects, "Share records", &add)? else { return Ok(true) };
        if !self.still_shares(tips)? {
            return Ok(false);
        }
        // The user's own pre-push hook may run a whole test suite, and is for code.
        let push = ["push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--"];
        self.git(TO_TRANSFER).args(push).args([&self.remote, &format!("{commit}:{}", shared::REF)]).bytes()?;
        theirs.advance(|_| Ok(Some(commit)))?;
        Ok(true)
    }

    /// Whether the policy at the tip of the remote's main line shares records. This clone may be behind it.
    fn still_shares(&self, tips: Tips) -> Result<bool> {
        let Some((line, tip)) = self.main_line.as_ref().zip(tips.main_line) else { return Ok(true) };
        if !self.repo.has_commit(tip) {
            notes::download(self.git(TO_TRANSFER), &self.remote, &format!("refs/heads/{}", line.branch))?;
        }
        Ok(Team::at(self.repo, Some(tip))?.shares_on_push())
    }
}
