//! Records that travel by themselves, under the policy's `share_on_push`.
//!
//! This file finds the team's remote and takes in what it has. `send` adds to that, and `parcel` chooses what may go.

pub mod parcel;
mod send;

use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::{
    cache,
    error::problem,
    model::Oid,
    repo::{Repo, git::Git, main_line::MainLine, notes::Subject},
    store::{self, records, shared, team::Team},
};

/// How long a command that only shows cards goes by the remote's last answer, and by its failure to answer.
const FRESH: Duration = Duration::from_secs(60);
const UNREACHABLE: Duration = Duration::from_secs(300);
/// How long git is given to reach the remote, and to transfer notes, when nobody is there to stop it.
const TO_ANSWER: Duration = Duration::from_secs(5);
const TO_TRANSFER: Duration = Duration::from_secs(60);

/// The remote at which a team shares its records.
pub struct Sharing<'a> {
    repo: &'a Repo,
    pub remote: String,
    /// The remote's main line, as this clone has it.
    main_line: Option<MainLine>,
    git: fn(&Repo) -> Git,
    unattended: bool,
    /// What the remote has just said. `None` once that may be out of date.
    tips: Cell<Option<Tips>>,
}

#[derive(Clone, Copy)]
struct Tips {
    notes: Option<Oid>,
    main_line: Option<Oid>,
}

/// When the remote was last asked.
#[derive(Serialize, Deserialize)]
struct Asked {
    at: SystemTime,
    answered: bool,
}

impl<'a> Sharing<'a> {
    /// `None` unless the policy on the team's main line shares records.
    pub fn of(repo: &'a Repo) -> Option<Self> {
        Self::home_of_team(repo).filter(|(_, team)| team.shares_on_push()).map(|(sharing, _)| sharing)
    }

    /// Fetches for a command that only reads, if the team shares. It neither asks for a password nor waits long.
    pub fn catch_up(repo: &Repo) -> Result<()> {
        let Some(sharing) = Sharing::of(repo).map(Sharing::unattended) else { return Ok(()) };
        if sharing.was_just_asked() && !repo.is_on_this_machine(&sharing.remote) { Ok(()) } else { sharing.fetch() }
    }

    /// `None` unless the policy at `base`, the tip of what a change goes into, shares records.
    pub fn under(repo: &'a Repo, base: Option<Oid>) -> Result<Option<Self>> {
        if !Team::at(repo, base)?.shares_on_push() {
            return Ok(None);
        }
        let home = Self::home_of_team(repo).map(|(sharing, _)| sharing);
        Ok(home.or_else(|| Some(Self::at(repo, repo.usual_remote()?, None))))
    }

    /// The remote whose main line has the team. Where `origin` is a fork, that is `upstream`.
    fn home_of_team(repo: &'a Repo) -> Option<(Self, Team)> {
        ["upstream".to_owned()].into_iter().chain(repo.usual_remote()).find_map(|remote| {
            let line = repo.main_lines(Some(&remote)).next()?.ok()?;
            let team = Team::at(repo, Some(line.tip)).ok().filter(|team| team.roster.is_some())?;
            Some((Self::at(repo, remote, Some(line)), team))
        })
    }

    fn at(repo: &'a Repo, remote: String, main_line: Option<MainLine>) -> Self {
        Self { repo, remote, main_line, git: |repo| repo.location.git(), unattended: false, tips: Cell::new(None) }
    }

    /// Reaches the remote through a git that has been given credentials.
    pub fn through(self, git: fn(&Repo) -> Git) -> Self {
        Self { git, ..self }
    }

    /// Asks for no password, and gives up on a remote that does not answer.
    pub fn unattended(self) -> Self {
        Self { unattended: true, ..self }
    }

    /// Whether a push to `remote`, a name or a URL, goes to the team's. A fork or a mirror gets no records.
    pub fn is_at(&self, remote: &str) -> bool {
        self.repo.push_address(remote) == self.repo.push_address(&self.remote)
    }

    fn git(&self, limit: Duration) -> Git {
        let git = (self.git)(self.repo);
        if self.unattended { git.unattended(limit) } else { git }
    }

    /// Adds the remote's records to ours.
    pub fn fetch(&self) -> Result<()> {
        let (at, answer) = (SystemTime::now(), self.look());
        cache::write(&self.file("cache/asked"), &Asked { at, answered: answer.is_ok() });
        answer.map(drop).with_context(
            || problem!("cannot fetch the team's records from {}", self.remote; "check that `git fetch` works here"),
        )
    }

    /// Whether the remote was asked a moment ago, and the user has not fetched since.
    pub fn was_just_asked(&self) -> bool {
        let fetched = fs::metadata(self.repo.location.git_dir.join("FETCH_HEAD")).and_then(|file| file.modified()).ok();
        cache::read(&self.file("cache/asked")).is_some_and(|asked: Asked| {
            let lasts = if asked.answered { FRESH } else { UNREACHABLE };
            asked.at.elapsed().is_ok_and(|age| age < lasts) && fetched < Some(asked.at)
        })
    }

    fn file(&self, name: &str) -> PathBuf {
        self.repo.location.private_dir().join(name)
    }

    fn look(&self) -> Result<Tips> {
        store::prepare(&self.repo.location)?;
        // Records that this clone has lost are all taken in again.
        let seen = shared::notes(self.repo).tip()?.filter(|_| matches!(records::notes(self.repo).tip(), Ok(Some(_))));
        let main_line = self.main_line.as_ref().map(|line| format!("refs/heads/{}", line.branch));
        let names = [shared::REF].into_iter().chain(main_line.as_deref());
        let listed = super::notes::list(self.git(TO_ANSWER), &self.remote, names)?;
        let tips = Tips {
            notes: listed.get(shared::REF).copied(),
            main_line: main_line.and_then(|name| listed.get(&name).copied()),
        };
        if tips.notes != seen {
            tips.notes.map(|_| super::notes::download(self.git(TO_TRANSFER), &self.remote, shared::REF)).transpose()?;
            seen.map(|seen| self.queue_lost_flags(seen, tips.notes)).transpose()?;
            match tips.notes {
                Some(tip) => self.take_in(seen, tip)?,
                None => drop(self.repo.location.git().args(["update-ref", "-d", shared::SEEN]).bytes()?),
            }
        }
        self.tips.set(Some(tips));
        Ok(tips)
    }

    /// Adds every version of a note since `seen`, so that a later commit cannot take a flag away.
    fn take_in(&self, seen: Option<Oid>, tip: Oid) -> Result<()> {
        let theirs = shared::notes(self.repo);
        let listing = self.repo.location.git().args(["rev-list", "--parents", &tip.to_string()]);
        let mut versions: BTreeMap<Oid, BTreeSet<Oid>> = BTreeMap::new();
        for line in listing.args(seen.map(|seen| format!("^{seen}"))).args(["--"]).text()?.lines() {
            let mut ids = line.split(' ').filter_map(|id| id.parse().ok());
            let (commit, parent) = (ids.next(), ids.next());
            for (key, note) in theirs.changed(parent, commit)? {
                versions.entry(key).or_default().extend(note);
            }
        }
        let subjects: Vec<Subject> = versions.keys().copied().map(Subject::Object).collect();
        let versions: Vec<(Oid, BTreeSet<Oid>)> = versions.into_iter().collect();
        let merge = |index: usize, ours: &[u8]| {
            let (key, blobs) = &versions[index];
            // A note's first version is the blob that it is attached to.
            let notes = blobs.iter().filter(|&blob| blob != key).map(|&blob| theirs.read(Some(blob)));
            let notes = notes.collect::<Result<Vec<_>>>()?.join(&b'\n');
            let lines = records::lines(&notes).filter(|line| shared::brought(line).is_none());
            Ok(records::union(ours, &records::join(lines)))
        };
        records::notes(self.repo).update(&subjects, "Fetch the team's records", merge)?;
        theirs.advance(|_| Ok(Some(tip)))
    }
}
