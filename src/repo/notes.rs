//! Git notes that concurrent writers, `git gc` and `git notes prune` cannot lose.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use gix::{note::plumbing::State, objs::Kind};

use super::Repo;
use crate::model::{Oid, id_of};

/// Our own writers take turns under a lock, so only other programs can make an update fail.
const ATTEMPTS: u64 = 8;
/// Git locks a ref for a moment. A lock that stays for this long was left by a git that died.
const STALE: Duration = Duration::from_secs(3);

/// What a note is attached to.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Object(Oid),
    /// The blob with this text. It becomes the first version of its own note, so the notes' history keeps it alive.
    Named(String),
}

pub struct Notes<'a> {
    repo: &'a Repo,
    name: &'static str,
}

impl<'a> Notes<'a> {
    pub fn new(repo: &'a Repo, name: &'static str) -> Self {
        Self { repo, name }
    }

    pub fn tip(&self) -> Result<Option<Oid>> {
        self.repo.reference(self.name)
    }

    pub fn key(&self, subject: &Subject) -> Result<Oid> {
        match subject {
            Subject::Object(id) => Ok(*id),
            Subject::Named(name) => self.repo.objects.hash(Kind::Blob, name.as_bytes()),
        }
    }

    /// The blob of one note.
    pub fn find(&self, tip: Option<Oid>, key: Oid) -> Result<Option<Oid>> {
        Ok(self.state(tip)?.get(&key.0, &self.repo.objects)?.map(Oid))
    }

    pub fn read(&self, note: Option<Oid>) -> Result<Vec<u8>> {
        self.repo.objects.fetch(note);
        let read = |id| self.repo.objects.blob(id).with_context(|| format!("a note of {} is missing: {id}", self.name));
        Ok(note.map(read).transpose()?.unwrap_or_default())
    }

    /// The notes that differ between two tips, by key, with their blobs at `new`.
    pub fn changed(&self, old: Option<Oid>, new: Option<Oid>) -> Result<BTreeMap<Oid, Option<Oid>>> {
        let objects = &self.repo.objects;
        let mut notes: BTreeMap<Oid, Option<Oid>> = BTreeMap::new();
        for change in objects.diff(objects.tree_of(old)?, objects.tree_of(new)?)? {
            // A note that moves to another fan-out is removed at one path and added at another.
            if let Ok(key) = change.path.replace('/', "").parse() {
                let note = notes.entry(key).or_default();
                *note = note.or(id_of(change.after));
            }
        }
        objects.fetch(notes.values().flatten().copied());
        Ok(notes)
    }

    /// Rewrites notes in one step. `edit` gets a subject's index and note, and may be asked again after a race.
    pub fn update(
        &self,
        subjects: &[Subject],
        message: &str,
        edit: impl Fn(usize, &[u8]) -> Result<Vec<u8>>,
    ) -> Result<()> {
        self.advance(|tip| self.commit_edits(tip, subjects, message, &edit))
    }

    /// Moves the ref to the commit that `next` makes of its tip, if it makes one. It may be asked again after a race.
    pub fn advance(&self, next: impl Fn(Option<Oid>) -> Result<Option<Oid>>) -> Result<()> {
        let lock =
            File::create(self.repo.location.private_dir().join("notes.lock")).context("cannot lock the notes")?;
        lock.lock()?;
        for attempt in 1.. {
            let tip = self.tip()?;
            let Some(commit) = next(tip)? else { break };
            let expected = tip.map(|tip| tip.to_string()).unwrap_or_default();
            let git = self.repo.location.git().outliving_us(lock.try_clone()?);
            match git.args(["update-ref", self.name, &commit.to_string(), &expected]).bytes() {
                Ok(_) => break,
                Err(error) if attempt == ATTEMPTS => return Err(error.context(format!("cannot update {}", self.name))),
                Err(_) => {
                    self.remove_stale_lock();
                    thread::sleep(Duration::from_millis(10 * attempt));
                }
            }
        }
        Ok(())
    }

    fn remove_stale_lock(&self) {
        let file = self.repo.location.common_dir.join(format!("{}.lock", self.name));
        let written = || fs::metadata(&file).and_then(|found| found.modified()).ok();
        let Some(first) = written() else { return };
        let deadline = Instant::now() + STALE.saturating_sub(first.elapsed().unwrap_or_default());
        while written() == Some(first) {
            if Instant::now() >= deadline {
                fs::remove_file(&file).ok();
                return;
            }
            thread::sleep(Duration::from_millis(20));
        }
    }

    /// A commit on top of `tip` that no ref points at yet. `None` if nothing changes.
    pub fn commit_edits(
        &self,
        tip: Option<Oid>,
        subjects: &[Subject],
        message: &str,
        edit: &impl Fn(usize, &[u8]) -> Result<Vec<u8>>,
    ) -> Result<Option<Oid>> {
        let git = &self.repo.git;
        let mut state = self.state(tip)?;
        let (mut anchors, mut edits) = (Vec::new(), Vec::new());
        for (index, subject) in subjects.iter().enumerate() {
            let key = self.key(subject)?.0;
            let found = state.get(&key, git)?.map(Oid);
            let old = self.read(found)?;
            let new = edit(index, &old)?;
            if new == old {
                continue;
            }
            if let (Subject::Named(name), None) = (subject, found) {
                anchors.push((key, Some(git.write_blob(name)?.detach())));
            }
            edits.push((key, if new.is_empty() { None } else { Some(git.write_blob(new)?.detach()) }));
        }
        let mut parent = tip;
        for (batch, message) in [(anchors, "Keep the keys of new notes"), (edits, message)] {
            if batch.is_empty() {
                continue;
            }
            for (key, note) in batch {
                state.edit(key, note, git)?;
            }
            parent = Some(self.commit(state.write(git)?, parent, message)?);
        }
        Ok(parent.filter(|_| parent != tip))
    }

    /// Records carry their own signatures, so these commits need no identity of the user's.
    pub fn commit(&self, tree: gix::ObjectId, parents: impl IntoIterator<Item = Oid>, message: &str) -> Result<Oid> {
        let author =
            gix::actor::Signature { name: "git foreman".into(), email: "".into(), time: gix::date::Time::now_utc() };
        let commit = gix::objs::Commit {
            tree,
            parents: parents.into_iter().map(|parent| parent.0).collect(),
            committer: author.clone(),
            author,
            encoding: None,
            message: format!("{message}\n").into(),
            extra_headers: Vec::new(),
        };
        Ok(Oid(self.repo.git.write_object(commit)?.detach()))
    }

    fn state(&self, tip: Option<Oid>) -> Result<State> {
        let objects = &self.repo.objects;
        State::new(objects.tree_of(tip)?.0, objects).with_context(|| format!("cannot read {}", self.name))
    }
}
