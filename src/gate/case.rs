//! A range with what it is judged by: the keys, policy and records of its base, never those that it proposes.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use gix::bstr::ByteSlice;

use super::{
    Gate, Refusal,
    catalog::{self, Catalog},
    decide,
    range::{Range, moves_submodule},
};
use crate::{
    judge::timeline::is_within,
    model::{Change, Finding, Level, Oid, ReviewState, Rule, Verdict},
    paths::file_name,
    review::{
        Card, SessionRecords,
        index::{CardSummary, Reach},
    },
    store::{
        config::{POLICY, Rules},
        keys::Trust,
        records,
        team::{ROSTER, Team},
    },
    text,
};

pub struct Case<'a> {
    gate: &'a Gate<'a>,
    range: &'a Range,
    pub level: Level,
    pub rules: Rules,
    pub trust: Trust,
    /// The base has a roster.
    pub has_team: bool,
    /// Where the range brings the first roster, its keys. They speak only for sessions that no other key knows.
    founders: Option<Trust>,
    team_changes: Vec<(Oid, Change)>,
    pub catalog: Catalog,
}

/// How far back to look. Most packs are of merged sessions that can stop nothing, and a busy file has thousands.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Leaves those out, unless the range holds a file just as one of them left it.
    Recent,
    /// They could still account for something that would otherwise be refused.
    All,
}

impl<'a> Case<'a> {
    pub fn new(gate: &'a Gate<'a>, range: &'a Range) -> Result<Self> {
        let (workspace, repo) = (gate.workspace, &gate.workspace.repo);
        let team = Team::at(repo, range.base)?;
        let team_changes = catalog::team_changes(repo, range)?;
        // A roster or policy that cannot be read would stop every later range, so it must not get in.
        let changes_team = team_changes.iter().any(|(_, change)| [ROSTER, POLICY].contains(&change.path.as_str()));
        let proposed = changes_team.then(|| Team::at(repo, Some(range.tip))).transpose()?;
        Ok(Self {
            gate,
            range,
            level: super::level_under(&team, gate.asked),
            rules: team.rules(&workspace.own_rules),
            trust: gate.trust(&team),
            has_team: team.roster.is_some(),
            founders: proposed.filter(|_| team.roster.is_none()).map(|first| workspace.trust.within(&first)),
            catalog: Catalog::of(repo, range, &team_changes)?,
            team_changes,
        })
    }

    /// Goes by the notes and the keys that listing goes by. It must decide nothing about a range's commits.
    pub fn informal(gate: &'a Gate<'a>, range: &'a Range) -> Self {
        let (rules, trust) = (gate.workspace.config.rules.clone(), gate.workspace.trust.clone());
        Self {
            gate,
            range,
            level: gate.level,
            rules,
            trust,
            has_team: false,
            founders: None,
            team_changes: Vec::new(),
            catalog: Catalog::default(),
        }
    }

    /// The cards that could have a part in the range.
    pub fn cards(&self, depth: Depth) -> Result<Vec<Card>> {
        let (range, objects) = (self.range, &self.gate.workspace.repo.objects);
        let changes = || range.commits.iter().flat_map(|commit| &commit.changes);
        let paths: HashSet<&str> = changes().map(|change| change.path.as_str()).collect();
        let adds_files = changes().any(|change| change.before.is_none());
        let tree = objects.tree_of(Some(range.tip))?;
        let gone = |path: &String| objects.version_at(tree, path).is_ok_and(|version| version.is_none());
        let submodules: HashSet<&str> =
            changes().filter(|change| moves_submodule(change)).map(|change| change.path.as_str()).collect();
        let is_changed =
            |path: &String| paths.contains(path.as_str()) || submodules.iter().any(|dir| is_within(path, dir));
        let touches = |own: &[String]| own.iter().any(is_changed);
        let names: HashSet<&str> = paths.iter().map(|path| file_name(path)).collect();
        // A risky session's file may have been renamed before it was committed, or moved by the base that it is now on.
        let may_hide = |own: &[String], branches: &[String], bound: bool| {
            let on_branch = branches.is_empty() || range.is_on(branches);
            let may_be_moved = |path: &&String| (on_branch && adds_files) || names.contains(file_name(path));
            (on_branch && bound) || own.iter().filter(may_be_moved).any(gone)
        };

        let packed: HashMap<&str, &Reach> = self.catalog.reaches().collect();
        let blobs: HashSet<String> = changes().filter_map(|change| Some(change.after?.id.short())).collect();
        let is_past = |reach: &Reach, hazard| {
            depth == Depth::Recent && hazard < Some(self.level) && !reach.results.iter().any(|id| blobs.contains(id))
        };
        let mut sessions: BTreeSet<&str> = self.catalog.brought.iter().map(String::as_str).collect();
        for row in self.gate.index.rows() {
            let reach = packed.get(row.session.as_str());
            let hazard = row.hazard.max(reach.and_then(|reach| reach.hazard));
            let is_past = || reach.is_some_and(|reach| row.updated <= reach.updated && is_past(reach, hazard));
            if (touches(&row.paths) && !is_past())
                || (hazard >= Some(self.level) && may_hide(&row.paths, &row.branches, row.bound_to_branch))
            {
                sessions.insert(&row.session);
            }
        }
        let could_be_in = |reach: &Reach| {
            (touches(&reach.paths) && !is_past(reach, reach.hazard))
                || (reach.hazard >= Some(self.level) && may_hide(&reach.paths, &reach.branches, reach.bound_to_branch))
        };
        sessions.extend(packed.iter().filter(|(_, reach)| could_be_in(reach)).map(|(session, _)| *session));

        let mut cards = Vec::new();
        for session in sessions {
            let Some(card) = self.card(session)? else { continue };
            let row = CardSummary::new(&card);
            // The user's own session is heard even where their keys do not count.
            let is_own = || self.gate.roster_only && self.gate.index.find(session).is_ok_and(|row| row.trusted);
            let heard = card.trusted || card.review == ReviewState::Flagged || is_own();
            let matters = touches(&row.paths) || decide::on_session(&row, self.level).is_some();
            if self.catalog.brought.contains(session) || (heard && matters) {
                cards.push(card);
            }
        }
        Ok(cards)
    }

    pub fn card(&self, session: &str) -> Result<Option<Card>> {
        let lines = self.lines(Some(session))?;
        let card = |trust| {
            self.gate.workspace.records_of(Some(session), &lines, trust).map(|all| Card::new(&all, &self.rules))
        };
        match (card(&self.trust)?, &self.founders) {
            (Some(unknown), Some(founders)) if !unknown.trusted && unknown.verdict.is_none() => card(founders),
            (card, _) => Ok(card),
        }
    }

    /// A session's records, from the notes and the packs.
    pub fn lines(&self, session: Option<&str>) -> Result<Vec<u8>> {
        let workspace = self.gate.workspace;
        Ok([workspace.note(session)?, self.catalog.lines(&workspace.repo, session)?].join(&b'\n'))
    }

    /// Whether a record that counts here is in no pack of the range or its base.
    pub fn lacks_records_of(&self, session: Option<&str>, keys: &[String]) -> Result<bool> {
        let workspace = self.gate.workspace;
        let packed = self.catalog.lines(&workspace.repo, session)?;
        let packed: HashSet<&[u8]> = records::lines(&packed).collect();
        let note = workspace.note(session)?;
        let wanted = |line: &&[u8]| session.is_some() || keys.iter().any(|key| line.contains_str(key));
        let mut unpacked = records::lines(&note).filter(wanted).filter(|line| !packed.contains(line));
        Ok(unpacked.any(|line| records::Record::parse(line).is_ok_and(|record| record.holder(&self.trust).is_some())))
    }

    /// What the range does to the team's own files.
    pub fn refusals(&self) -> Result<Vec<Refusal>> {
        let mut found: Vec<(Oid, Finding)> = Vec::new();
        for rejected in &self.catalog.rejected {
            let (path, blob) = (&rejected.pack.path, rejected.pack.blob.to_string());
            let detail = format!("the pack {path} was tampered with, and is rejected: {}", rejected.cause);
            let finding = Finding::new(Rule::RecordingGap, Level::Critical, detail, &[path, &blob]);
            found.push((rejected.commit, finding.at(path, None)));
        }
        for (session, (commit, pack)) in &self.catalog.dropped {
            // Once it is merged, no later range would see the flag.
            if self.lines(Some(session))?.contains_str("\"flag\"")
                && self.card(session)?.is_some_and(|card| card.review == ReviewState::Flagged)
            {
                let detail = format!("deletes {}, though its session {session} is flagged", pack.path);
                let finding = Finding::new(Rule::RecordingGap, Level::High, detail, &[&pack.path]);
                found.push((*commit, finding.at(&pack.path, None)));
            }
        }
        for path in [ROSTER, POLICY].into_iter().filter(|_| self.has_team) {
            found.extend(self.team_change(path)?);
        }
        let range = &self.range.spelled;
        Ok(found
            .into_iter()
            .map(|(commit, finding)| Refusal::Unaccounted { commit, finding, range: range.clone() })
            .collect())
    }

    fn team_change(&self, path: &str) -> Result<Option<(Oid, Finding)>> {
        let repo = &self.gate.workspace.repo;
        let last = self.team_changes.iter().rfind(|(_, change)| change.path == path);
        let (Some(&(commit, _)), Some(base)) = (last, self.range.base) else { return Ok(None) };
        let version = |commit| repo.objects.version_at(repo.objects.tree_of(Some(commit))?, path);
        let (old, new) = (version(base)?, version(self.range.tip)?);
        if old == new {
            return Ok(None);
        }
        // Naming the change that this one follows keeps an old approval from letting a removed member back in.
        let since = repo.location.git().args(["rev-list", "-1", &base.to_string(), "--", path]).text()?;
        let detail = format!("changes {path}, which needs the approval of a present member");
        let identity = [path, &since, &new.map(String::from).unwrap_or_default()];
        Ok(Some((commit, Finding::new(Rule::SensitivePath, Level::High, detail, &identity).at(path, None))))
    }

    /// Takes out the refusals that an approval of a range excuses, and returns their keys.
    pub fn excuse(&self, refusals: &mut Vec<Refusal>) -> Result<Vec<String>> {
        let keys: Vec<&str> = refusals.iter().filter_map(Refusal::key).collect();
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let (lines, wanted) = (self.lines(None)?, aho_corasick::AhoCorasick::new(keys.iter().chain(&["\"void\""]))?);
        let lines = records::join(records::lines(&lines).filter(|line| wanted.is_match(*line)));
        let approvals = self.gate.workspace.records_of(None, &lines, &self.trust)?;
        let excused = refusals.extract_if(.., |refusal| self.is_excused(refusal, &approvals));
        Ok(excused.filter_map(|refusal| refusal.key().map(str::to_owned)).collect())
    }

    fn is_excused(&self, refusal: &Refusal, approvals: &SessionRecords) -> bool {
        let Some(key) = refusal.key() else { return false };
        let mut fitting = approvals.verdicts().filter(|(_, review)| {
            review.verdict == Verdict::Approve && review.findings.iter().any(|approved| approved == key)
        });
        fitting.any(|(id, _)| self.may_excuse(approvals.reviewers[id].member.as_deref(), refusal))
    }

    /// Whether the approval of a trusted key, which is this member's, counts for a refusal.
    pub fn may_excuse(&self, member: Option<&str>, refusal: &Refusal) -> bool {
        let Some(member) = member else { return !refusal.is_team_change() && !self.trust.second_reviewer };
        let commit = match refusal {
            Refusal::Unaccounted { commit, .. } => Some(*commit),
            Refusal::Altered { path, .. } => last_change(self.range, path),
            _ => None,
        };
        let credits = commit.and_then(|commit| self.gate.workspace.repo.credits(commit));
        let mut makers = credits.iter().flat_map(|credits| [&credits.author, &credits.committer]);
        // A team of one has nobody to ask before it grows.
        let alone = refusal.is_team_change() && self.trust.roster.entries.iter().all(|entry| entry.member == member);
        !self.trust.second_reviewer || alone || makers.all(|maker| text::address(maker) != member)
    }
}

/// The last commit of a range that changes a path.
fn last_change(range: &Range, path: &str) -> Option<Oid> {
    let changes = |commit: &&crate::repo::history::Commit| commit.changes.iter().any(|change| change.path == path);
    range.commits.iter().rfind(changes).map(|commit| commit.id)
}
