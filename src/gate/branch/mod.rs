//! The branch card: a branch's net change, with the findings and evidence that stand at its tip.

mod evidence;
pub mod marks;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use gix::bstr::ByteSlice;

use super::{Gate, GateResult, Part, Ruling, range::Range};
use crate::{
    judge, lines,
    model::{Assessment, Change, Finding, Level, Oid, Review, ReviewState, SeenFile, Verdict, Version},
    repo::Objects,
    review::{Card, Opinion, SessionRecords},
    store::{packs, records},
    text,
};

pub struct BranchCard {
    pub name: String,
    pub range: Range,
    /// The commit that the net change starts from.
    pub fork: Option<Oid>,
    /// The net change, without the team's packs.
    pub changes: Vec<Change>,
    /// The whole branch as one card. Its `session` is the branch's name.
    pub card: Card,
    /// What the gate makes of it. Its `parts` are the sessions, each cut down to this branch.
    pub ruling: Ruling,
    /// Each changed file as a review of the branch names it.
    pub seen: BTreeMap<String, SeenFile>,
}

impl BranchCard {
    /// Oldest first.
    pub fn parts(&self) -> Vec<&Part> {
        let mut parts: Vec<&Part> = self.ruling.parts.iter().collect();
        parts.sort_by_key(|part| part.card.assessment.started);
        parts
    }

    /// The digest of the change to one of its files.
    pub fn patch_of(&self, change: &Change) -> &str {
        &self.seen[&file_key(&change.path)].patch
    }

    /// What has changed since the branch was approved. `None` unless an approval has lapsed.
    pub fn since_approval(&self, objects: &Objects) -> Option<Vec<Change>> {
        let approved = &self.card.lapsed()?.scope.as_ref()?.seen;
        let mut news = Vec::new();
        for change in &self.changes {
            let then = approved.get(&file_key(&change.path));
            if then.is_some_and(|then| then.patch == self.patch_of(change)) {
                continue;
            }
            // After a rebase that changed the file, its approved version would show the base's edits as news.
            let comparable = then.filter(|then| then.before == change.before && !lacks(objects, then.after));
            news.push(Change { before: comparable.map_or(change.before, |then| then.after), ..change.clone() });
        }
        let paths: BTreeSet<&String> = self.range.changes().map(|change| &change.path).collect();
        for path in paths.into_iter().filter(|path| !self.seen.contains_key(&file_key(path))) {
            let undone = approved.get(&file_key(path)).filter(|then| !lacks(objects, then.after));
            news.extend(undone.map(|then| Change { path: path.clone(), before: then.after, after: then.before }));
        }
        news.sort_by(|a, b| a.path.cmp(&b.path));
        Some(news)
    }
}

fn lacks(objects: &Objects, version: Option<Version>) -> bool {
    version.is_some_and(|version| objects.is_lost(version.id))
}

fn file_key(path: &str) -> String {
    text::short_digest([path])
}

/// A file's change, with a digest of its removed and added lines that a rebase leaves as it is.
fn seen_file(objects: &Objects, change: &Change) -> SeenFile {
    let Change { before, after, .. } = *change;
    let read = |version: Option<Version>| match version {
        Some(version) => objects.blob(version.id).filter(|content| !lines::is_binary(content)),
        None => Some(Vec::new()),
    };
    let mut patch = format!("{:?}\n", after.map(|version| version.kind)).into_bytes();
    match read(before).zip(read(after)) {
        Some((old, new)) => {
            let (old, new) = (lines::split(&old), lines::split(&new));
            for (removed, added) in lines::differences(&old, &new) {
                // The line above tells where the edit is.
                let above = &new[added.start.saturating_sub(1)..added.start];
                for (sign, lines) in [(b'@', above), (b'-', &old[removed]), (b'+', &new[added])] {
                    lines.iter().for_each(|line| patch.extend([&[sign], *line, b"\0"].concat()));
                }
            }
        }
        None => patch.extend(after.map(String::from).unwrap_or_default().bytes()),
    }
    SeenFile { before, after, patch: text::short_digest([text::digest(&patch)]) }
}

impl Gate<'_> {
    /// The card of the branch whose commits are `range`.
    pub fn branch(&self, range: Range, name: &str) -> Result<BranchCard> {
        let (workspace, repo) = (self.workspace, &self.workspace.repo);
        let fork = range.base.and_then(|base| repo.merge_base(&[base, range.tip]));
        let mut changes = repo.changes_between(fork, Some(range.tip))?;
        changes.retain(|change| !packs::is_pack(&change.path));
        repo.objects.fetch_versions(&changes);
        let seen: BTreeMap<_, _> =
            changes.iter().map(|change| (file_key(&change.path), seen_file(&repo.objects, change))).collect();
        let change = text::short_digest(seen.iter().flat_map(|(path, file)| [path, &file.patch]));

        let mut gatherer = self.gatherer(&range)?;
        let GateResult { ruling, mut unaccounted, .. } = gatherer.judge_for_review()?;
        unaccounted.extend(self.in_unrecorded_files(&range, &changes, &ruling)?);
        // Only the approvals of this branch, or of this very change, are worth checking.
        let (all, quoted) = (gatherer.records(None)?, serde_json::to_string(name)?);
        let wanted = |line: &&[u8]| [quoted.as_str(), &change, "\"void\""].iter().any(|text| line.contains_str(text));
        let reviews =
            workspace.records_of(None, &records::join(records::lines(&all).filter(wanted)), &gatherer.trust)?;

        let files = judge::files_of(&changes, &repo.objects);
        let assessment = Assessment { change, ..evidence::assess(repo, name, &range, &ruling, files) };
        let mut card = Card::of_parts(assessment, ruling.parts.iter().map(|part| &part.card), unaccounted);
        review(&mut card, &reviews, &ruling, name, &seen);
        Ok(BranchCard { name: name.to_owned(), range, fork, changes, card, ruling, seen })
    }
}

/// Says where the branch's review stands. It is approved if an approval saw this change, and the gate lets it pass.
fn review(card: &mut Card, records: &SessionRecords, ruling: &Ruling, name: &str, seen: &BTreeMap<String, SeenFile>) {
    let saw_it = |approval: &Review| {
        let accepts = |found: &Finding| approval.findings.iter().any(|key| found.is_covered_by(key));
        approval.scope.as_ref().is_some_and(|scope| scope.change == card.assessment.change)
            && card.findings.iter().all(|found| found.severity == Level::Low || accepts(found))
    };
    // A branch's name may be used again for other work.
    let saw_some = |approval: &Review| {
        let scope = approval.scope.as_ref();
        scope.is_some_and(|scope| scope.branch == name && scope.seen.keys().any(|file| seen.contains_key(file)))
    };
    let approvals = records.verdicts().filter(|(_, review)| review.verdict == Verdict::Approve);
    let mut approvals: Vec<_> = approvals.filter(|(_, review)| saw_it(review) || saw_some(review)).collect();
    approvals.sort_by_key(|(_, review)| (saw_it(review), review.at));
    let opinion = |&(id, review): &(&String, &Review)| Opinion {
        verdict: review.verdict,
        decision: review.into(),
        mine: records.reviewers[id].is_user,
        lapsed: !saw_it(review),
    };
    let mut opinions: Vec<Opinion> = approvals.iter().map(opinion).collect();
    let latest = approvals.last().map(|(_, review)| *review);
    let is_seen = latest.is_some_and(saw_it);

    let flagged = ruling.parts.iter().map(|part| &part.card).filter(|card| card.review == ReviewState::Flagged);
    let flags = flagged.clone().flat_map(|card| &card.opinions).filter(|opinion| opinion.verdict == Verdict::Flag);
    opinions.extend(flags.cloned());
    opinions.sort_by_key(|opinion| opinion.decision.at);
    opinions.dedup_by(|a, b| a.decision == b.decision);
    card.opinions = opinions;
    card.needs_second_reviewer = is_seen && !ruling.passes() && flagged.clone().next().is_none();
    (card.review, card.verdict) = match flagged.filter_map(|card| card.verdict.as_ref()).max_by_key(|flag| flag.at) {
        Some(flag) => (ReviewState::Flagged, Some(flag.clone())),
        None if is_seen && ruling.passes() => (ReviewState::Approved, latest.cloned()),
        None => (ReviewState::Pending, latest.filter(|_| !is_seen).cloned()),
    };
}
