//! Reviewing a branch: one verdict on all that its card shows.
//!
//! The verdict is stored with each session that it concerns, so that it travels and is trusted like any other review.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{CardState, Draft, Reviewed, Service, reading::Reading};
use crate::{
    agents, cache,
    error::{Problem, problem},
    gate::{BranchCard, Part, branch::marks, range::Range},
    model::{Assessment, Change, Finding, Level, Review, Scope, Verdict},
    review::{
        diff::{Mark, MarkKind, Side},
        threads::Thread,
    },
    store::{
        keys::Role,
        records::{self, Record, Statement},
    },
    text,
};

/// A branch's card as it was shown.
#[derive(Serialize, Deserialize)]
pub struct BranchState {
    /// As it was asked for.
    pub branch: String,
    /// Each changed file, with the digest of its change.
    files: Vec<(String, String)>,
    /// The keys of its findings.
    findings: Vec<String>,
    /// The ids of the flags on its sessions.
    flags: Vec<String>,
}

impl From<&BranchCard> for BranchState {
    fn from(branch: &BranchCard) -> Self {
        Self {
            branch: branch.name.clone(),
            files: branch.changes.iter().map(|it| (it.path.clone(), branch.patch_of(it).to_owned())).collect(),
            findings: branch.card.finding_keys.clone(),
            flags: branch.parts().into_iter().flat_map(flags_of).map(|(id, _)| id.clone()).collect(),
        }
    }
}

/// How a branch differs from the one that the person saw.
#[derive(Serialize)]
pub struct BranchNews {
    pub branch: String,
    pub level: Level,
    pub findings: Vec<Finding>,
    pub paths: Vec<String>,
    /// The notes of other people's new flags.
    pub flags: Vec<String>,
}

impl BranchState {
    /// `None` if nothing has happened that an approval would cover.
    pub fn news(&self, branch: &BranchCard) -> Option<BranchNews> {
        let (then, now) = (&self.files, Self::from(branch).files);
        let differing = now.iter().filter(|file| then.binary_search(file).is_err());
        let dropped = then.iter().filter(|(path, _)| now.binary_search_by(|file| file.0.cmp(path)).is_err());
        let paths: Vec<String> = differing.chain(dropped).map(|(path, _)| path.clone()).collect();
        let is_new = |found: &&Finding| found.severity > Level::Low && !self.findings.contains(&found.key);
        let findings: Vec<Finding> = branch.card.findings.iter().filter(is_new).cloned().collect();
        let flags = branch.parts().into_iter().flat_map(flags_of).filter(|(id, _)| !self.flags.contains(id));
        let mut flags: Vec<String> = flags.map(|(_, flag)| flag.note.clone().unwrap_or_default()).collect();
        flags.dedup();
        let moved_on = !(paths.is_empty() && findings.is_empty() && flags.is_empty());
        moved_on.then(|| BranchNews { branch: branch.name.clone(), level: branch.card.level, findings, paths, flags })
    }
}

fn flags_of(part: &Part) -> impl Iterator<Item = (&String, &Review)> {
    let flags = part.card.verdicts.iter().filter(|verdict| verdict.review.verdict == Verdict::Flag);
    flags.map(|flag| (&flag.id, &flag.review))
}

/// What a verdict on a branch did.
pub struct BranchReviewed {
    pub reviewed: Reviewed,
    /// The branch as it stands now.
    pub branch: BranchCard,
}

impl Service {
    /// The card of a branch, by default the current one, against the main line. `A..B` names another base.
    pub fn branch(&self, name: Option<&str>) -> Result<BranchCard> {
        let repo = &self.workspace.repo;
        let name = name.map(str::to_owned).or_else(|| repo.location.branch()).unwrap_or_else(|| "HEAD".to_owned());
        let range = if name.contains("..") { Range::named(repo, &name)? } else { Range::of_branch(repo, &name)? };
        self.gate(None)?.branch(range, &name)
    }

    /// A branch's files, each run of lines marked with its author. If its approval has lapsed, only what is new since,
    /// unless `all` is asked for.
    pub fn branch_reading(&self, branch: &BranchCard, all: bool) -> Reading {
        let (repo, name) = (&self.workspace.repo, self.index.abbreviator());
        let new = branch.since_approval(&repo.objects).filter(|_| !all);
        let only_new = new.is_some();
        let mut files = self.workspace.outline(new.unwrap_or_else(|| branch.changes.clone()), &branch.card.findings);
        crate::review::prove::mark_unnoticed(&mut files, &branch.card.assessment.proofs.unnoticed);
        for file in &mut files {
            for marks::Mark { removed, lines, author } in marks::of(repo, branch, &file.change) {
                let side = if removed { Side::Old } else { Side::New };
                match lines.is_empty() {
                    true => file.tags.push(author.label(&name)),
                    false => file.marks.push(Mark::new(MarkKind::Author, side, lines, author.label(&name))),
                }
            }
        }
        Reading { files, only_new, thinned: false, since: None }
    }

    /// The comments on what the branch holds of its sessions.
    pub fn branch_threads(&self, branch: &BranchCard) -> Result<Vec<Thread>> {
        let mut threads: Vec<Thread> = Vec::new();
        for part in branch.parts() {
            // A flag on the branch gives each of its sessions the same note.
            let is_new =
                |it: &Thread| threads.iter().all(|old| (old.at, &old.text, &old.path) != (it.at, &it.text, &it.path));
            let is_here =
                |it: &Thread| it.path.iter().all(|path| branch.changes.iter().any(|change| change.path == *path));
            let mut found = self.workspace.threads(&part.card)?;
            found.retain(|thread| is_new(thread) && (part.is_complete || is_here(thread)));
            threads.extend(found);
        }
        Ok(threads)
    }

    /// Approves exactly what was shown of a branch, or nothing.
    pub fn approve_branch(&mut self, shown: &BranchState, note: Option<&str>) -> Result<BranchReviewed> {
        let branch = self.branch_to_review(shown)?;
        if shown.news(&branch).is_some() {
            bail!(Problem::refusal(format!("{} has changed since you looked", branch.name), "show the latest first"));
        }
        let blank = self.blank_review(Verdict::Approve, note)?;
        let mut reviews = Vec::new();
        for part in own_parts(&branch) {
            let whole = self.workspace.sealed_card(&part.card.assessment.session)?;
            let is_flagged = flags_of(part).next().is_some();
            let review = match whole.filter(|whole| whole.assessment.change == part.card.assessment.change) {
                Some(whole) if part.is_unchanged && !is_flagged => {
                    let plain = self.review_of(&CardState::from(&whole), Verdict::Approve, note)?;
                    let (findings, content) = (part.card.finding_keys.clone(), whole.assessment.content());
                    let hidden = whole.finding_keys.into_iter().filter(|key| !findings.contains(key)).collect();
                    Review { findings, hidden: Some(hidden), content, at: blank.at, ..plain }
                }
                _ => {
                    let mut review = on_part(part, &branch, &blank);
                    let scope = review.scope.get_or_insert_default();
                    scope.settles = flags_of(part).map(|(id, _)| id.clone()).collect();
                    scope.repair = if is_flagged { branch.card.assessment.files.clone() } else { Vec::new() };
                    review
                }
            };
            reviews.push(review);
        }
        let lapses = branch.ruling.parts.iter().flat_map(|part| &part.lapses);
        let findings = branch.card.finding_keys.iter().chain(lapses).cloned().collect();
        let scope = Scope {
            branch: branch.name.clone(),
            change: branch.card.assessment.change.clone(),
            seen: branch.seen.clone(),
            ..Scope::default()
        };
        reviews.push(Review { findings, scope: Some(scope), ..blank });
        let reviewed = self.submit_on(Some(&branch.range), reviews)?;
        Ok(BranchReviewed { reviewed, branch: self.branch(Some(&shown.branch))? })
    }

    /// Blocks a branch's work, wherever that work goes. The sessions' work on other branches is not blocked.
    pub fn flag_branch(&mut self, shown: &BranchState, note: &str, mut drafts: Vec<Draft>) -> Result<BranchReviewed> {
        let note = if note.trim().is_empty() && !drafts.is_empty() { "See the comments on this branch." } else { note };
        self.blank_review(Verdict::Flag, Some(note))?;
        self.require_no_tampering()?;
        let mut branch = self.branch_to_review(shown)?;
        if let Some(stand_in) = self.stand_in(&branch) {
            let record = Record::sign(Statement::Session(stand_in), &self.workspace.signer(Role::Recorder)?)?;
            records::append(&self.workspace.repo, &[record], "Record a flagged branch")?;
            self.follow()?;
            branch = self.branch_to_review(shown)?;
        }
        let mut parts: Vec<&Part> = own_parts(&branch).collect();
        ensure!(!parts.is_empty(), problem!("{} changes no file", branch.name; "flag a session instead"));
        // A comment goes to the last session that wrote in its file.
        parts.sort_by_key(|part| (part.card.assessment.unrecorded, std::cmp::Reverse(part.card.assessment.started)));
        let (mut reviews, at) = (Vec::new(), Timestamp::now());
        for (index, part) in parts.iter().enumerate() {
            let has = |path: &String| part.card.assessment.files.iter().any(|file| file.path == *path);
            let own = drafts.extract_if(.., |draft| has(&draft.path) || index + 1 == parts.len()).collect();
            let flag = self.flag_review(&CardState::from(&part.card), note, own)?;
            reviews.push(on_part(part, &branch, &Review { at, supersedes: Vec::new(), ..flag }));
        }
        let reviewed = self.submit_on(Some(&branch.range), reviews)?;
        Ok(BranchReviewed { reviewed, branch: self.branch(Some(&shown.branch))? })
    }

    fn branch_to_review(&self, shown: &BranchState) -> Result<BranchCard> {
        let branch = self.branch(Some(&shown.branch))?;
        ensure!(
            !branch.range.commits.is_empty(),
            problem!("{} has no commits of its own to review", branch.name; "commit the work first, or review its session")
        );
        Ok(branch)
    }

    /// A record of the files that no session accounts for, so that a flag has content to follow.
    fn stand_in(&self, branch: &BranchCard) -> Option<Assessment> {
        let (repo, all) = (&self.workspace.repo, &branch.card.assessment);
        let is_unrecorded = |change: &&Change| {
            marks::of(repo, branch, change).iter().any(|mark| !matches!(mark.author, marks::Author::Session(_)))
        };
        let paths: HashSet<&String> = branch.changes.iter().filter(is_unrecorded).map(|change| &change.path).collect();
        let files: Vec<_> = all.files.iter().filter(|file| paths.contains(&file.path)).cloned().collect();
        let is_recorded = |part: &Part| part.card.assessment.unrecorded && part.card.assessment.change == all.change;
        if files.is_empty() || own_parts(branch).any(is_recorded) {
            return None;
        }
        let (name, now) = (branch.range.branches.first().unwrap_or(&branch.name), Timestamp::now());
        Some(Assessment {
            session: Assessment::stand_in_id(name, &all.change),
            agent: "unrecorded".to_owned(),
            unrecorded: true,
            owner: repo.credits(branch.range.tip)?.author,
            branches: vec![name.clone()],
            head: branch.fork,
            started: now,
            updated: now,
            change: all.change.clone(),
            files,
            ..Assessment::default()
        })
    }

    fn shown_branch_file(&self, branch: &str) -> std::path::PathBuf {
        self.workspace.repo.location.private_dir().join("shown-branches").join(text::short_digest([branch]))
    }

    /// Notes that the person has seen a branch's card. What an agent reads does not count.
    pub fn mark_branch_shown(&self, branch: &BranchCard) -> Result<()> {
        if agents::marker_in_environment().is_some() {
            return Ok(());
        }
        crate::store::prepare(&self.workspace.repo.location)?;
        let file = self.shown_branch_file(&branch.name);
        std::fs::create_dir_all(file.parent().context("the file has no folder")?)?;
        cache::write(&file, &BranchState::from(branch));
        Ok(())
    }

    /// What has happened to a branch since the terminal last showed it. One that was never shown has no news.
    pub fn branch_news(&self, branch: &BranchCard) -> Option<BranchNews> {
        cache::read::<BranchState>(&self.shown_branch_file(&branch.name))?.news(branch)
    }
}

/// The sessions of a branch that are reviewed in this repository.
fn own_parts(branch: &BranchCard) -> impl Iterator<Item = &Part> {
    let judged = branch.ruling.sessions.iter();
    judged.zip(&branch.ruling.parts).filter(|(judged, _)| judged.recorded_in.is_none()).map(|(_, part)| part)
}

/// A verdict on what a branch holds of a session, and on nothing else of it.
fn on_part(part: &Part, branch: &BranchCard, blank: &Review) -> Review {
    let assessment = &part.card.assessment;
    let is_approval = blank.verdict == Verdict::Approve;
    let history = assessment.findings.iter().map(|finding| finding.key.clone());
    let scope = Scope {
        branch: branch.range.branches.first().unwrap_or(&branch.name).clone(),
        change: assessment.change.clone(),
        hunks: if is_approval { part.hunks.clone() } else { Vec::new() },
        complete: (is_approval && part.is_complete).then(|| history.collect()),
        ..Scope::default()
    };
    Review {
        session: Some(assessment.session.clone()),
        findings: part.card.finding_keys.clone(),
        content: part.content.clone(),
        altered: part.altered.clone(),
        scope: Some(scope),
        ..blank.clone()
    }
}
