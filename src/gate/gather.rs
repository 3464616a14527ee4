//! Reads from git all that the ruling on a range depends on, and hands it to the pure steps.
//!
//! The keys and policy are those of the range's base, never those that the range proposes.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use gix::bstr::ByteSlice;

use super::{
    authors,
    decide::{self, Facts},
    link::{self, Ancestry, Contents},
    outer_repo::OuterRepo,
    pack_index::{self, PackIndex, Rejected},
    range::Range,
    range_approval::{self, RangeApprovals},
    ruling::{Refusal, Ruling},
    select::{Search, Selector},
};
use crate::{
    model::{Change, Finding, Level, Oid, ReviewState, Rule, Verdict},
    repo::Repo,
    review::{Card, CardSummary, Workspace, index::Index},
    store::{
        config::POLICY,
        keys::Trust,
        records, shared,
        team::{ROSTER, Team},
    },
};

/// The ruling on a range, with what it rests on.
pub struct GateResult {
    pub ruling: Ruling,
    /// The cards that were considered, each cut down to its part in the range if it has one.
    pub cards: Vec<Card>,
    /// The keys of the refusals that approvals of ranges lifted.
    pub approved: Vec<String>,
    /// The findings that belong to no session, approved or not.
    pub unaccounted: Vec<Finding>,
}

pub struct Gatherer<'a> {
    workspace: &'a Workspace,
    index: &'a Index,
    range: &'a Range,
    facts: Facts,
    pub trust: Trust,
    /// The base has a roster.
    pub has_team: bool,
    roster_only: bool,
    /// If the range adds the first roster, its keys. They count only for sessions that no other key knows.
    first_roster: Option<Trust>,
    team_changes: Vec<(Oid, Change)>,
    packs: PackIndex,
    outer: Vec<OuterRepo>,
}

/// The keys that count under a team. With `roster_only`, the user's own count only if the roster has them.
pub fn trust(workspace: &Workspace, team: &Team, roster_only: bool) -> Trust {
    if roster_only && team.roster.is_some() { Trust::default().within(team) } else { workspace.trust.within(team) }
}

/// Finds which of the commits that change a card's untraceable files were there before its session began.
pub fn ancestry<'c>(repo: &Repo, range: &Range, cards: impl Iterator<Item = &'c Card>) -> Ancestry {
    let mut ancestry = Ancestry::new();
    for (assessment, head) in cards.filter_map(|card| Some((&card.assessment, card.assessment.head?))) {
        let changing = link::changing_untraceable(&range.commits, assessment);
        let Some(first) = changing.first().filter(|first| !first.parents.contains(&head)) else { continue };
        let listing = repo.location.git().args(["rev-list", &head.to_string(), "--not"]);
        // If this clone lacks the session's head, no commit is known to be older than the session.
        let history = listing.args(first.parents.iter().map(Oid::to_string)).args(["--"]).text().unwrap_or_default();
        let changing: HashSet<Oid> = changing.iter().map(|commit| commit.id).collect();
        let older = history.lines().filter_map(|id| id.parse().ok()).filter(|id| changing.contains(id));
        ancestry.extend(older.map(|commit| (commit, head)));
    }
    ancestry
}

impl<'a> Gatherer<'a> {
    pub fn new(
        workspace: &'a Workspace,
        index: &'a Index,
        range: &'a Range,
        asked: Option<Level>,
        roster_only: bool,
    ) -> Result<Self> {
        let repo = &workspace.repo;
        let (team, team_changes) = (Team::at(repo, range.base)?, pack_index::team_changes(repo, range)?);
        // A roster or policy that cannot be read would stop every later range, so it fails this one.
        let changes_team = team_changes.iter().any(|(_, change)| [ROSTER, POLICY].contains(&change.path.as_str()));
        let proposed = changes_team.then(|| Team::at(repo, Some(range.tip))).transpose()?;
        let (has_team, packs) = (team.roster.is_some(), PackIndex::of(repo, range, &team_changes)?);
        let agent_of = |id| Some((id, authors::agent(&repo.credits(id)?)?.to_owned()));
        let facts = Facts {
            allow: workspace.allowlist(range.base).context("the exceptions to secret findings cannot be read")?,
            added_sessions: &packs.added | &shared::sessions_with(repo, range.commits.iter().map(|commit| commit.id))?,
            agent_commits: range.commits.iter().filter(|_| has_team).filter_map(|commit| agent_of(commit.id)).collect(),
            shares: team.shares_on_push(),
            ..Facts::new(decide::level_under(&team, asked), team.rules(&workspace.own_rules))
        };
        let trust = trust(workspace, &team, roster_only);
        let first_roster = proposed.filter(|_| !has_team).map(|first| workspace.trust.within(&first));
        let outer = if roster_only { Vec::new() } else { OuterRepo::all(&repo.location)? };
        let notes = Self::from_notes(workspace, index, range, facts.level);
        Ok(Self { facts, trust, has_team, roster_only, first_roster, team_changes, packs, outer, ..notes })
    }

    /// Reads only the notes, under the keys that `list` uses. That is not enough to judge the range's commits.
    pub fn from_notes(workspace: &'a Workspace, index: &'a Index, range: &'a Range, level: Level) -> Self {
        let (facts, trust) = (Facts::new(level, workspace.config.rules.clone()), workspace.trust.clone());
        let (has_team, roster_only, first_roster, team_changes, packs, outer) = Default::default();
        Self { workspace, index, range, facts, trust, has_team, roster_only, first_roster, team_changes, packs, outer }
    }

    /// Judges the range on the likely sessions. Only if that refuses does it read the rest, which may explain more.
    pub fn judge(&mut self) -> Result<GateResult> {
        let contents = Contents::with_trees(&self.workspace.repo.objects);
        self.facts.team_findings = self.team_findings()?;
        if self.facts.rules.is_on(Rule::SecretInCode) {
            self.facts.team_findings.extend(super::messages::secrets(
                &self.workspace.repo,
                self.range,
                &self.facts.allow,
            ));
        }
        let likely = (!self.facts.for_review).then(|| self.judge_on(Search::Likely, &contents)).transpose()?;
        likely.filter(|result| result.ruling.passes()).map_or_else(|| self.judge_on(Search::All, &contents), Ok)
    }

    /// Judges the range on all its sessions, for the card of its branch.
    pub fn judge_for_review(&mut self) -> Result<GateResult> {
        self.facts.for_review = true;
        self.judge()
    }

    fn judge_on(&mut self, search: Search, contents: &Contents) -> Result<GateResult> {
        let (repo, mut cards) = (&self.workspace.repo, self.cards(search)?);
        for outer in &self.outer {
            cards.extend(outer.cards(repo, self.range)?);
        }
        self.facts.ancestry = ancestry(repo, self.range, cards.iter().filter(|card| !card.is_history()));
        let mut ruling = decide::on_range(self.range, &cards, &self.facts, contents)?;
        for judged in &mut ruling.sessions {
            judged.recorded_in = self.outer.iter().find_map(|outer| outer.root_for(&judged.session));
        }
        let parts: HashMap<&str, &Card> =
            ruling.parts.iter().map(|part| (part.card.assessment.session.as_str(), &part.card)).collect();
        for card in &mut cards {
            parts.get(card.assessment.session.as_str()).inspect(|part| card.clone_from(part));
        }
        let unaccounted = ruling.refusals.iter().filter_map(Refusal::finding).cloned().collect();
        let approved = self.range_approvals(&ruling.refusals)?.lift(&mut ruling.refusals, self.range);
        Ok(GateResult { ruling, cards, approved, unaccounted })
    }

    /// Judges a rejected pack, and the sessions whose validly signed records it holds.
    pub fn judge_pack(mut self, rejected: Rejected) -> Result<Ruling> {
        self.packs.reject(&self.workspace.repo, rejected)?;
        let cards = self.packs.footprints().map(|(session, _)| self.card(session)).collect::<Result<Vec<_>>>()?;
        let rows: Vec<CardSummary> = cards.iter().flatten().map(CardSummary::new).collect();
        let mut ruling = decide::on_sessions(&rows, self.facts.level);
        ruling.refusals.extend(self.team_findings()?.into_iter().map(|found| decide::unaccounted(self.range, found)));
        self.range_approvals(&ruling.refusals)?.lift(&mut ruling.refusals, self.range);
        Ok(ruling)
    }

    /// The cards of the sessions whose work could be in the range.
    pub fn cards(&self, search: Search) -> Result<Vec<Card>> {
        let objects = &self.workspace.repo.objects;
        let selector = Selector::new(self.range, self.facts.level, &self.facts.added_sessions).under(&self.facts.rules);
        let mut selection = selector.select(self.index.rows(), &self.packs.footprints().collect(), search);
        let tip = objects.tree_of(Some(self.range.tip))?;
        for (session, path) in selection.if_missing {
            if !selection.sessions.contains(session) && matches!(objects.version_at(tip, path), Ok(None)) {
                selection.sessions.insert(session);
            }
        }
        let mut cards = Vec::new();
        for session in selection.sessions {
            let Some(card) = self.card(session)? else { continue };
            let is_own = !card.trusted && self.roster_only && self.index.find(session).is_ok_and(|row| row.trusted);
            cards.extend(selector.keeps(&CardSummary::new(&card), is_own).then_some(card));
        }
        Ok(cards)
    }

    fn card(&self, session: &str) -> Result<Option<Card>> {
        let (lines, rules) = (self.records(Some(session))?, &self.facts.rules);
        let card = |trust| self.workspace.records_of(Some(session), &lines, trust).map(|all| Card::new(&all, rules));
        match (card(&self.trust)?, &self.first_roster) {
            (Some(unknown), Some(first_roster)) if !unknown.trusted && unknown.verdict.is_none() => card(first_roster),
            (card, _) => Ok(card),
        }
    }

    /// A session's records, or with `None` the approvals of ranges, from the notes and the packs.
    pub fn records(&self, session: Option<&str>) -> Result<Vec<u8>> {
        Ok([self.workspace.note(session)?, self.packs.records(&self.workspace.repo, session)?].join(&b'\n'))
    }

    /// Whether a trusted record is in no pack, so that CI will miss it. Approvals of ranges count if they name a key.
    pub fn has_unpacked_records(&self, session: Option<&str>, keys: &[String]) -> Result<bool> {
        let (note, packed) = (self.workspace.note(session)?, self.packs.records(&self.workspace.repo, session)?);
        let packed: HashSet<&[u8]> = records::lines(&packed).collect();
        let wanted = |line: &&[u8]| session.is_some() || keys.iter().any(|key| line.contains_str(key));
        let mut unpacked = records::lines(&note).filter(wanted).filter(|line| !packed.contains(line));
        Ok(unpacked.any(|line| records::Record::parse(line).is_ok_and(|record| record.holder(&self.trust).is_some())))
    }

    /// The tampered packs, deleted flags and changes of roster or policy, each with its commit.
    fn team_findings(&self) -> Result<Vec<(Oid, Finding)>> {
        let mut found = Vec::new();
        for Rejected { pack, commit, cause } in &self.packs.rejected {
            let detail = format!("the pack {} was tampered with, and is rejected: {cause}", pack.path);
            let finding =
                Finding::new(Rule::RecordingGap, Level::Critical, detail, &[&pack.path, &pack.blob.to_string()]);
            found.push((*commit, finding.at(&pack.path, None)));
        }
        for (session, (commit, pack)) in &self.packs.deleted {
            // Once the deletion is merged, no later range would see the flag.
            if self.records(Some(session))?.contains_str("\"flag\"")
                && self.card(session)?.is_some_and(|card| card.review == ReviewState::Flagged)
            {
                let detail = format!("deletes {}, though its session {session} is flagged", pack.path);
                let finding = Finding::new(Rule::RecordingGap, Level::High, detail, &[&pack.path]);
                found.push((*commit, finding.at(&pack.path, None)));
            }
        }
        for path in [ROSTER, POLICY].into_iter().filter(|_| self.has_team) {
            let (repo, last) =
                (&self.workspace.repo, self.team_changes.iter().rfind(|(_, change)| change.path == path));
            let (Some(&(commit, _)), Some(base)) = (last, self.range.base) else { continue };
            let new = repo.version_in(Some(self.range.tip), path)?;
            if new != repo.version_in(Some(base), path)? {
                // The key names the previous change, so that an old approval cannot let a removed member back in.
                let previous = repo.last_change(base, path)?.map(String::from).unwrap_or_default();
                let detail = format!("changes {path}, which needs the approval of a present member");
                let identity = [path, &previous, &new.map(String::from).unwrap_or_default()];
                found.push((commit, Finding::new(Rule::SensitivePath, Level::High, detail, &identity).at(path, None)));
            }
        }
        Ok(found)
    }

    /// The approvals of ranges that name any of these refusals. No other approval's signature is checked.
    fn range_approvals(&self, refusals: &[Refusal]) -> Result<RangeApprovals> {
        let keys: Vec<&str> = refusals.iter().filter_map(Refusal::key).collect();
        if keys.is_empty() {
            return Ok(RangeApprovals::default());
        }
        let (lines, wanted) = (self.records(None)?, aho_corasick::AhoCorasick::new(keys.iter().chain(&["\"void\""]))?);
        let lines = records::join(records::lines(&lines).filter(|line| wanted.is_match(*line)));
        let records = self.workspace.records_of(None, &lines, &self.trust)?;
        let approvals = records.verdicts().filter(|(_, review)| review.verdict == Verdict::Approve);
        let (second_reviewer, mut credits) = (self.trust.second_reviewer, HashMap::new());
        if second_reviewer {
            let commits = refusals.iter().filter_map(|refusal| range_approval::commit_of(refusal, self.range));
            credits.extend(commits.filter_map(|commit| Some((commit, self.workspace.repo.credits(commit)?))));
        }
        Ok(RangeApprovals {
            given: approvals
                .map(|(id, review)| (records.reviewers[id].member.clone(), review.findings.clone()))
                .collect(),
            members: self.trust.roster.entries.iter().map(|entry| entry.member.clone()).collect(),
            second_reviewer,
            credits,
        })
    }
}
