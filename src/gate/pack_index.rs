//! Finds each session's records among the packs of a range: those at its base, and those in any of its commits.
//!
//! Old packs are many and seldom matter, so each is outlined once, without checking signatures, and the outline is
//! cached by blob id. Outlines only choose which packs to open. The records that decide are always verified.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::range::Range;
use crate::{
    cache,
    judge::timeline::is_within,
    model::{Change, Level, Oid},
    repo::Repo,
    review::Footprint,
    store::{
        packs::{self, PackBlob},
        records::{self, Record, Statement},
        team,
    },
};

#[derive(Serialize, Deserialize)]
struct Outline {
    /// The path that a pack with this content must have.
    path: String,
    /// `None` stands for the approvals of ranges.
    sessions: Vec<(Option<String>, Footprint)>,
}

impl Outline {
    fn new(content: &[u8]) -> Self {
        let statements = records::lines(content).filter_map(Record::skim);
        Self {
            path: packs::name_for(content),
            sessions: statements.map(|statement| footprint_of(&statement)).collect(),
        }
    }
}

/// The session that a statement is about, and the statement's footprint.
fn footprint_of(statement: &Statement) -> (Option<String>, Footprint) {
    let footprint = match statement {
        Statement::Session(assessment) => Footprint::of(assessment),
        _ if statement.is_flag() => Footprint { hazard: Some(Level::Critical), ..Footprint::default() },
        _ => Footprint::default(),
    };
    (statement.session().map(str::to_owned), footprint)
}

/// A pack that was altered or forged.
pub struct Rejected {
    pub pack: PackBlob,
    pub commit: Oid,
    pub cause: String,
}

#[derive(Default)]
pub struct PackIndex {
    /// For each session, the footprint of its packed records, and the packs that hold them.
    sessions: HashMap<Option<String>, (Footprint, Vec<PackBlob>)>,
    /// The sessions whose assessments are in packs that the range adds.
    pub added: HashSet<String>,
    /// The sessions that have records in a pack that the range deletes, each with the deleting commit and the pack.
    pub deleted: BTreeMap<String, (Oid, PackBlob)>,
    pub rejected: Vec<Rejected>,
    /// The lines of rejected packs that still count, by session.
    salvaged: HashMap<Option<String>, Vec<Vec<u8>>>,
}

/// The sessions that have records in a pack that `HEAD` or the main line has, or once had.
pub fn ever_packed(repo: &Repo) -> Result<HashSet<String>> {
    let packs = PackBlob::ever_in(repo, &packs::tips(repo)?, &[])?;
    let mut outlines = outlines(repo, &packs)?;
    let sessions = packs.iter().filter_map(|pack| outlines.remove(&pack.blob)).flat_map(|outline| outline.sessions);
    Ok(sessions.filter_map(|(session, _)| session).collect())
}

/// The changes that a range makes in the team's folder, in order, each with its commit.
pub fn team_changes(repo: &Repo, range: &Range) -> Result<Vec<(Oid, Change)>> {
    let is_ours = |change: &Change| is_within(&change.path, team::DIR);
    let all = range.commits.iter().flat_map(|commit| commit.changes.iter().map(|change| (commit.id, change)));
    let mut changes: Vec<_> =
        all.filter(|(_, change)| is_ours(change)).map(|(id, change)| (id, change.clone())).collect();
    // A merge that keeps one side's old roster, or leaves out the other's packs, lists no change. So the tip is also
    // compared with where the branch forked.
    let Some((merge, base)) = range.commits.iter().rfind(|commit| commit.parents.len() > 1).zip(range.base) else {
        return Ok(changes);
    };
    let forks = repo.location.git().args(["merge-base", "--all", &base.to_string(), &range.tip.to_string()]).text();
    for fork in forks.unwrap_or_default().lines() {
        let left: HashMap<&str, _> = changes.iter().map(|(_, change)| (change.path.as_str(), change.after)).collect();
        let mut net = repo.changes_between(Some(fork.parse()?), Some(range.tip))?;
        net.retain(|change| is_ours(change) && left.get(change.path.as_str()) != Some(&change.after));
        changes.extend(net.into_iter().map(|change| (merge.id, change)));
    }
    Ok(changes)
}

impl PackIndex {
    /// `changes` are the range's [`team_changes`].
    pub fn of(repo: &Repo, range: &Range, changes: &[(Oid, Change)]) -> Result<Self> {
        let mut index = Self::default();
        let mut intact: BTreeSet<PackBlob> = PackBlob::between(repo, None, range.base)?.into_iter().collect();
        let mut last_changes = HashMap::new();
        for &(commit, ref change) in changes.iter().filter(|(_, change)| packs::is_pack(&change.path)) {
            last_changes.insert(change.path.as_str(), (commit, change.after));
            let Some(pack) = PackBlob::after(change).filter(|pack| !intact.contains(pack)) else { continue };
            match packs::open(&pack.path, &pack.read(repo)?) {
                Ok(records) => {
                    for record in records {
                        match record.statement {
                            Statement::Session(assessment) => drop(index.added.insert(assessment.session)),
                            Statement::Later { session: Some(session), .. } => drop(index.added.insert(session)),
                            Statement::Later { why, .. } => anyhow::bail!("a record of the pack {} {why}", pack.path),
                            _ => {}
                        }
                    }
                    intact.insert(pack);
                }
                Err(cause) => {
                    let assessments = index.reject(repo, Rejected { pack, commit, cause: format!("{cause:#}") })?;
                    index.added.extend(assessments);
                }
            }
        }
        // A push leaves out the commits that the remote has on the same branch, but their packs are still there.
        let earlier = PackBlob::between(repo, range.base, Some(range.tip))?.into_iter();
        intact.extend(earlier.filter(|pack| !last_changes.contains_key(pack.path.as_str())));
        if intact.is_empty() {
            return Ok(index);
        }
        let mut outlines = outlines(repo, &intact)?;
        for pack in intact {
            let last_change = last_changes.get(pack.path.as_str());
            let Some(outline) = outlines.get_mut(&pack.blob).filter(|outline| outline.path == pack.path) else {
                // A range that mends or removes a bad pack of its base is not to blame for it.
                if last_change.is_none() {
                    let base = range.base.unwrap_or(range.tip);
                    let commit = repo.last_change(base, &pack.path)?.unwrap_or(base);
                    let cause = "its content does not match its name".to_owned();
                    index.reject(repo, Rejected { pack, commit, cause })?;
                }
                continue;
            };
            // This copy is intact, so a bad copy that the range has since mended or removed can hide no record.
            let left = last_change.and_then(|(_, after)| *after).map(|version| version.id);
            index.rejected.retain(|bad| bad.pack.path != pack.path || left.is_some_and(|left| left != pack.blob));
            for (session, footprint) in outline.sessions.drain(..) {
                if let (Some(session), Some(&(commit, None))) = (&session, last_change) {
                    index.deleted.insert(session.clone(), (commit, pack.clone()));
                }
                let (known, packs) = index.sessions.entry(session).or_default();
                known.widen(footprint);
                if packs.last() != Some(&pack) {
                    packs.push(pack.clone());
                }
            }
        }
        Ok(index)
    }

    /// Rejects a pack, but keeps its validly signed assessments, flags and voids, so that approving it hides no session.
    /// Returns the sessions of those assessments.
    pub fn reject(&mut self, repo: &Repo, rejected: Rejected) -> Result<Vec<String>> {
        let mut assessments = Vec::new();
        for record in records::lines(&rejected.pack.read(repo)?).filter_map(|line| Record::parse(line).ok()) {
            match &record.statement {
                Statement::Session(assessment) => assessments.push(assessment.session.clone()),
                Statement::Later { session: Some(session), .. } => assessments.push(session.clone()),
                Statement::Review(_) if !record.statement.is_flag() => continue,
                _ => {}
            }
            let (session, footprint) = footprint_of(&record.statement);
            self.sessions.entry(session.clone()).or_default().0.widen(footprint);
            self.salvaged.entry(session).or_default().push(record.line);
        }
        self.rejected.push(rejected);
        Ok(assessments)
    }

    pub fn footprints(&self) -> impl Iterator<Item = (&str, &Footprint)> {
        self.sessions.iter().filter_map(|(session, (footprint, _))| Some((session.as_deref()?, footprint)))
    }

    /// The content of every pack that has records of a session.
    pub fn records(&self, repo: &Repo, session: Option<&str>) -> Result<Vec<u8>> {
        let session = session.map(str::to_owned);
        let packs = self.sessions.get(&session).map_or(&[][..], |(_, packs)| packs);
        let mut parts = packs.iter().map(|pack| pack.read(repo)).collect::<Result<Vec<_>>>()?;
        parts.extend(self.salvaged.get(&session).into_iter().flatten().cloned());
        Ok(parts.join(&b'\n'))
    }
}

fn outlines(repo: &Repo, packs: &BTreeSet<PackBlob>) -> Result<HashMap<Oid, Outline>> {
    let file = repo.location.private_dir().join("cache/packs");
    let mut outlines: HashMap<Oid, Outline> = cache::read_compact(&file).unwrap_or_default();
    let known = outlines.len();
    for pack in packs {
        if let std::collections::hash_map::Entry::Vacant(place) = outlines.entry(pack.blob) {
            place.insert(Outline::new(&pack.read(repo)?));
        }
    }
    if outlines.len() > known && crate::store::prepare(&repo.location).is_ok() {
        cache::write_compact(&file, &outlines);
    }
    Ok(outlines)
}
