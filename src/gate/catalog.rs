//! The packs that bear on a range: those at its base, and those in any of its commits, deleted or not.
//!
//! Old packs are many and seldom matter. Each is outlined once, unverified, and the outline is cached by blob id. It
//! only chooses which packs to open; what decides is verified.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::range::Range;
use crate::{
    cache,
    judge::timeline::is_within,
    model::{Change, Level, Oid},
    repo::Repo,
    review::index::Reach,
    store::{
        packs::{self, Stored},
        records::{self, Record, Statement},
        team,
    },
};

#[derive(Serialize, Deserialize)]
struct Outline {
    /// The path that its content calls for.
    path: String,
    /// `None` stands for the approvals of ranges.
    sessions: Vec<(Option<String>, Reach)>,
}

impl Outline {
    fn new(content: &[u8]) -> Self {
        let statements = records::lines(content).filter_map(Record::skim);
        Self { path: packs::name_for(content), sessions: statements.map(|statement| reach_of(&statement)).collect() }
    }
}

/// The session that a statement is about, and what it could bear on.
fn reach_of(statement: &Statement) -> (Option<String>, Reach) {
    let reach = match statement {
        Statement::Session(assessment) => Reach::of(assessment),
        _ if statement.is_flag() => Reach { hazard: Some(Level::Critical), ..Reach::default() },
        _ => Reach::default(),
    };
    (statement.session().map(str::to_owned), reach)
}

/// A pack that was altered or forged.
pub struct Rejected {
    pub pack: Stored,
    pub commit: Oid,
    pub cause: String,
}

#[derive(Default)]
pub struct Catalog {
    /// What each session's records in any pack could bear on, and those packs.
    sessions: HashMap<Option<String>, (Reach, Vec<Stored>)>,
    /// The sessions of which the range adds an assessment.
    pub brought: HashSet<String>,
    /// The sessions of which the range deletes records, each with a commit that does and the pack.
    pub dropped: BTreeMap<String, (Oid, Stored)>,
    pub rejected: Vec<Rejected>,
    /// The lines of rejected packs that still count, by session.
    salvaged: HashMap<Option<String>, Vec<Vec<u8>>>,
}

/// The last commit that changes a path, in the history of `tip`.
pub fn last_change(repo: &Repo, tip: Oid, path: &str) -> Result<Oid> {
    let found =
        repo.location.git().args(["--literal-pathspecs", "rev-list", "-1", &tip.to_string(), "--", path]).text()?;
    Ok(found.parse().unwrap_or(tip))
}

/// The sessions that have records in a pack that `HEAD` or the main line has, or once had.
pub fn ever_packed(repo: &Repo) -> Result<HashSet<String>> {
    let packs = Stored::ever_in(repo, &packs::tips(repo)?, &[])?;
    let mut outlines = outlines(repo, &packs)?;
    let sessions = packs.iter().filter_map(|pack| outlines.remove(&pack.blob)).flat_map(|outline| outline.sessions);
    Ok(sessions.filter_map(|(session, _)| session).collect())
}

/// What a range does in the team's folder, in order, each with its commit.
pub fn team_changes(repo: &Repo, range: &Range) -> Result<Vec<(Oid, Change)>> {
    let is_ours = |change: &Change| is_within(&change.path, team::DIR);
    let all = range.commits.iter().flat_map(|commit| commit.changes.iter().map(|change| (commit.id, change)));
    let mut changes: Vec<_> =
        all.filter(|(_, change)| is_ours(change)).map(|(id, change)| (id, change.clone())).collect();
    // A merge that keeps one side's old roster, or leaves out the other's packs, shows no change of its own.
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

impl Catalog {
    /// `changes` are the range's [`team_changes`].
    pub fn of(repo: &Repo, range: &Range, changes: &[(Oid, Change)]) -> Result<Self> {
        let mut catalog = Self::default();
        let mut sound: BTreeSet<Stored> = Stored::between(repo, None, range.base)?.into_iter().collect();
        let mut last_changes = HashMap::new();
        for &(commit, ref change) in changes.iter().filter(|(_, change)| packs::is_pack(&change.path)) {
            last_changes.insert(change.path.as_str(), (commit, change.after));
            let Some(pack) = Stored::after(change).filter(|pack| !sound.contains(pack)) else { continue };
            match packs::open(&pack.path, &pack.read(repo)?) {
                Ok(records) => {
                    let assessments = records.into_iter().filter_map(|record| match record.statement {
                        Statement::Session(assessment) => Some(assessment.session),
                        _ => None,
                    });
                    catalog.brought.extend(assessments);
                    sound.insert(pack);
                }
                Err(cause) => {
                    let assessments = catalog.reject(repo, Rejected { pack, commit, cause: format!("{cause:#}") })?;
                    catalog.brought.extend(assessments);
                }
            }
        }
        // A push leaves out the commits that the remote has on the same branch, but their packs are still there.
        let earlier = Stored::between(repo, range.base, Some(range.tip))?.into_iter();
        sound.extend(earlier.filter(|pack| !last_changes.contains_key(pack.path.as_str())));
        if sound.is_empty() {
            return Ok(catalog);
        }
        let mut outlines = outlines(repo, &sound)?;
        for pack in sound {
            let last_change = last_changes.get(pack.path.as_str());
            let Some(outline) = outlines.get_mut(&pack.blob).filter(|outline| outline.path == pack.path) else {
                // A range that mends or removes a bad pack of its base is not to blame for it.
                if last_change.is_none() {
                    let commit = self::last_change(repo, range.base.unwrap_or(range.tip), &pack.path)?;
                    let cause = "its content does not match its name".to_owned();
                    catalog.reject(repo, Rejected { pack, commit, cause })?;
                }
                continue;
            };
            // With the whole pack at hand, a bad copy that the range has since mended or removed hides nothing.
            let left = last_change.and_then(|(_, after)| *after).map(|version| version.id);
            catalog.rejected.retain(|bad| bad.pack.path != pack.path || left.is_some_and(|left| left != pack.blob));
            for (session, reach) in outline.sessions.drain(..) {
                if let (Some(session), Some(&(commit, None))) = (&session, last_change) {
                    catalog.dropped.insert(session.clone(), (commit, pack.clone()));
                }
                let (known, packs) = catalog.sessions.entry(session).or_default();
                known.widen(reach);
                if packs.last() != Some(&pack) {
                    packs.push(pack.clone());
                }
            }
        }
        Ok(catalog)
    }

    /// Keeps a bad pack's validly signed assessments, flags and voids, so that excusing the pack hides no session.
    /// Returns the sessions of those assessments.
    pub fn reject(&mut self, repo: &Repo, rejected: Rejected) -> Result<Vec<String>> {
        let mut assessments = Vec::new();
        for record in records::lines(&rejected.pack.read(repo)?).filter_map(|line| Record::parse(line).ok()) {
            match &record.statement {
                Statement::Session(assessment) => assessments.push(assessment.session.clone()),
                Statement::Review(_) if !record.statement.is_flag() => continue,
                _ => {}
            }
            let (session, reach) = reach_of(&record.statement);
            self.sessions.entry(session.clone()).or_default().0.widen(reach);
            self.salvaged.entry(session).or_default().push(record.line);
        }
        self.rejected.push(rejected);
        Ok(assessments)
    }

    pub fn reaches(&self) -> impl Iterator<Item = (&str, &Reach)> {
        self.sessions.iter().filter_map(|(session, (reach, _))| Some((session.as_deref()?, reach)))
    }

    /// The lines of the packs that have records of a session.
    pub fn lines(&self, repo: &Repo, session: Option<&str>) -> Result<Vec<u8>> {
        let session = session.map(str::to_owned);
        let packs = self.sessions.get(&session).map_or(&[][..], |(_, packs)| packs);
        let mut parts = packs.iter().map(|pack| pack.read(repo)).collect::<Result<Vec<_>>>()?;
        parts.extend(self.salvaged.get(&session).into_iter().flatten().cloned());
        Ok(parts.join(&b'\n'))
    }
}

fn outlines(repo: &Repo, packs: &BTreeSet<Stored>) -> Result<HashMap<Oid, Outline>> {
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
