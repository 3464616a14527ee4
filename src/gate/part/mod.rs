//! A session's part in a range: its card cut down to the content that the commits hold, as that stands at their tip.
//! Pure.
//!
//! A finding is left out only on evidence that its content is elsewhere, and settled only on evidence that it is no
//! longer true. Without such evidence the whole card counts.

mod held;
mod settle;

use std::collections::{BTreeSet, HashSet};

use self::held::{Held, HeldFile, Tip};
use super::{
    decide::{self, Facts, Linked},
    link::{Contents, Linker},
    range::Range,
};
use crate::{
    model::{Assessment, Finding, Level, Origin, Review, ReviewState, Rule, Scope, Subject, Verdict},
    review::{Card, CardSummary},
};

pub struct Part {
    pub card: Card,
    /// The indices of the commits that hold it.
    pub commits: Vec<usize>,
    /// The range holds all of the session's work.
    pub is_complete: bool,
    /// The later sessions whose passing checks settle some of its findings.
    pub settled_by: BTreeSet<String>,

    // The rest is worked out only for a branch's card.
    /// The range holds all its work just as the session left it, with every finding still standing.
    pub is_unchanged: bool,
    /// Each of its files ends as a version that the session wrote.
    pub is_exact: bool,
    /// Some of its lines are in other files now.
    pub has_moved: bool,
    /// As in [`Review::content`] and [`Scope::hunks`], for a verdict on this part.
    pub content: Vec<String>,
    pub hunks: Vec<String>,
    /// The keys of its hunks that are altered at the tip.
    pub altered: Vec<String>,
    /// The keys of the refusals that its altered lines get once it is approved.
    pub lapses: Vec<String>,
}

/// The sessions that went on from a linked one's edits, and saw their checks pass. A squash can leave too little of a
/// small repair to link it.
pub(super) fn followers<'a>(cards: &'a [Card], linked: &[Linked]) -> Vec<&'a Card> {
    let files = linked.iter().flat_map(|(card, _)| &card.assessment.files);
    let left: HashSet<_> = files.flat_map(|file| file.forms().map(|form| (&file.path, form.after))).collect();
    let known: HashSet<&String> = linked.iter().map(|(card, _)| &card.assessment.session).collect();
    let follows = |card: &&Card| {
        let Assessment { session, results, files, .. } = &card.assessment;
        !known.contains(session)
            && card.review != ReviewState::Flagged
            && results.iter().any(|result| result.passed)
            && files.iter().any(|file| file.forms().any(|form| left.contains(&(&file.path, form.before))))
    };
    cards.iter().filter(follows).collect()
}

/// The part of each session that counts for a range, riskiest first. After the first `found` come the [`followers`].
pub(super) fn of<'l, 'a>(
    range: &Range,
    linked: &'l [Linked<'a>],
    found: usize,
    linker: &Linker,
    contents: &Contents,
    facts: &Facts,
) -> Vec<(Part, &'l Linked<'a>)> {
    let tip = Tip { range, linker, contents };
    let all: Vec<Held> = linked.iter().map(|(card, link)| Held::new(card, link.as_ref(), &tip)).collect();
    let mut parts: Vec<_> = all.iter().map(|held| Part::new(held, &all, &tip, facts)).zip(linked).collect();
    let settling: HashSet<String> = parts.iter().flat_map(|(part, _)| part.settled_by.clone()).collect();
    // A session that only ran checks on the branch was read in case it settles something.
    let is_idle_witness = |card: &Card| {
        let (row, session) = (CardSummary::new(card), &card.assessment.session);
        let matters = row.level >= facts.level || decide::on_session(&row, facts.level).is_some();
        row.passed
            && row.paths.is_empty()
            && !matters
            && !settling.contains(session)
            && !facts.added_sessions.contains(session)
    };
    let followers = parts.split_off(found);
    parts.retain(|(part, _)| !is_idle_witness(&part.card));
    parts.extend(followers.into_iter().filter(|(part, _)| settling.contains(&part.card.assessment.session)));
    parts.sort_by_key(|(part, _)| std::cmp::Reverse(part.card.score));
    parts
}

impl Part {
    /// `all` are the sessions of the range, this one among them.
    fn new(held: &Held, all: &[Held], tip: &Tip, facts: &Facts) -> Self {
        let (whole, mut card, mut settled_by) = (held.card, held.card.clone(), BTreeSet::new());
        let is_here = |origin: &Option<Origin>| origin.as_ref().is_none_or(|origin| held.has_origin(origin, tip));
        let assessment = &mut card.assessment;
        assessment.files.retain(|file| held.file(&file.path).is_some());
        assessment.claims.retain(|claim| is_here(&claim.origin));
        assessment.checks.retain(|check| is_here(&check.origin));
        let is_elsewhere = |finding: &&Finding| !is_here(&finding.origin) || lies_elsewhere(finding, held, tip, facts);
        let elsewhere: HashSet<&String> =
            whole.assessment.findings.iter().filter(is_elsewhere).map(|finding| &finding.key).collect();
        for findings in [&mut card.assessment.findings, &mut card.findings, &mut card.settled] {
            findings.retain(|finding| !elsewhere.contains(&finding.key));
        }
        card.dismissed.retain(|(finding, _)| !elsewhere.contains(&finding.key));
        let listed = card.findings.iter().chain(&card.settled).chain(card.dismissed.iter().map(|(finding, _)| finding));
        card.finding_keys = listed.map(|finding| finding.key.clone()).collect();

        for finding in std::mem::take(&mut card.findings) {
            match settle::reason(&finding, held, all, tip, facts) {
                Some(settle::Reason { why, by }) => {
                    settled_by.extend(by);
                    card.finding_keys.retain(|key| *key != finding.key);
                    card.settled.push(finding.settled(why));
                }
                None => card.findings.push(finding),
            }
        }
        card.rank();
        review(&mut card, held, tip);

        let is_complete = held.is_complete();
        let reviewed = if facts.for_review { &held.files[..] } else { &[] };
        let is_intact = facts.for_review && reviewed.iter().all(|file| file.is_intact(tip.contents));
        Self {
            commits: held.commits.clone(),
            is_complete,
            is_unchanged: is_complete && is_intact && card.findings.len() == whole.findings.len(),
            is_exact: !reviewed.is_empty() && reviewed.iter().all(HeldFile::is_exact),
            has_moved: reviewed.iter().any(|file| file.moved || file.is_opaque()),
            settled_by,
            content: reviewed.iter().flat_map(HeldFile::content).collect(),
            hunks: reviewed.iter().flat_map(|file| file.hunks_in(file.now, tip.contents)).collect(),
            altered: reviewed.iter().flat_map(|file| file.altered(tip.contents)).collect(),
            lapses: Vec::new(),
            card,
        }
    }
}

/// Whether a finding is about a file, or about edits of it, that the range does not hold.
fn lies_elsewhere(finding: &Finding, held: &Held, tip: &Tip, facts: &Facts) -> bool {
    let Some(path) = finding.path.as_deref().filter(|_| finding.rule.subject() == Subject::Diff) else { return false };
    match held.file(path) {
        None => held.card.assessment.files.iter().any(|file| file.path == path),
        Some(file) => {
            let is_free = |&version: &_| settle::finds(finding.rule, file, version, tip, facts) == Some(false);
            file.lacks_a_stint() && file.committed.iter().chain([&file.now]).all(is_free)
        }
    }
}

/// Brings the state of review in line with the part: a verdict counts where its content is.
fn review(card: &mut Card, held: &Held, tip: &Tip) {
    let of = |wanted: Verdict| held.card.verdicts.iter().filter(move |verdict| verdict.review.verdict == wanted);
    let covering: Vec<&Review> =
        of(Verdict::Approve).map(|verdict| &verdict.review).filter(|review| covers(review, card, held, tip)).collect();
    let settling = |flag: &String| {
        let settles = |scope: &Scope| scope.settles.contains(flag) && settle::repair_stands(&scope.repair, held, tip);
        covering.iter().copied().find(|approval| approval.scope.as_ref().is_some_and(settles))
    };
    let flags = of(Verdict::Flag).filter(|flag| reaches(&flag.review, held, tip));
    let standing = flags.clone().filter(|flag| settling(&flag.id).is_none()).max_by_key(|flag| flag.review.at);
    let approval = flags.clone().find_map(|flag| settling(&flag.id)).or(covering.first().copied());
    (card.review, card.verdict) = match (standing, approval) {
        (Some(flag), _) => (ReviewState::Flagged, Some(flag.review.clone())),
        (None, _) if card.review == ReviewState::Approved => return,
        (None, Some(approval)) => (ReviewState::Approved, Some(approval.clone())),
        (None, None) if of(Verdict::Flag).next().is_some() => (ReviewState::Pending, None),
        (None, None) => return,
    };
    card.needs_second_reviewer &= card.review == ReviewState::Pending;
}

/// Whether a flag is about this content. One on the whole session always is.
fn reaches(flag: &Review, held: &Held, tip: &Tip) -> bool {
    flag.scope.as_ref().is_none_or(|scope| {
        tip.range.branches.contains(&scope.branch)
            || flag.content.is_empty()
            || held.files.iter().any(|file| file.is_flagged(&flag.content, &scope.branch))
    })
}

/// Whether an approval saw all that the range holds of the session, and every finding that stands on it.
fn covers(approval: &Review, card: &Card, held: &Held, tip: &Tip) -> bool {
    let seen: HashSet<&String> = approval.content.iter().collect();
    let change = approval.scope.as_ref().map_or(&approval.change, |scope| &scope.change);
    let is_same_change = *change == card.assessment.change;
    let saw = |file: &HeldFile| if file.is_opaque() { is_same_change } else { file.is_among(&seen) };
    // Later edits elsewhere give a file's finding a new key, but the reviewer saw this very version.
    let saw_its_file = |finding: &Finding| {
        let file = finding.path.as_deref().and_then(|path| held.file(path));
        finding.rule.subject() == Subject::Diff
            && finding.rule != Rule::SecretInCode
            && !is_same_change
            && file.is_some_and(|file| file.ends_among(&seen))
    };
    let accepts = |finding: &Finding| {
        let names = |key: &String| finding.is_covered_by(key);
        let is_hidden = approval.hidden.iter().flatten().any(names);
        finding.severity == Level::Low || (!is_hidden && (approval.findings.iter().any(names) || saw_its_file(finding)))
    };
    // Lines that were gone when the branch was approved were not shown, so they may not come back.
    let shows_no_more = |scope: &Scope| {
        let shown: HashSet<&String> = scope.hunks.iter().collect();
        held.hunks(tip.contents).iter().all(|hunk| shown.contains(hunk))
    };
    (is_same_change || !held.files.is_empty())
        && held.files.iter().all(saw)
        && card.findings.iter().all(accepts)
        && approval.scope.as_ref().is_none_or(shows_no_more)
}
