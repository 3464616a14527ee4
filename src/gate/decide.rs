//! The gate's decision, from cards, commits and facts. Pure.

use std::{
    cell::LazyCell,
    collections::{HashMap, HashSet},
    iter::{empty, once},
};

use anyhow::{Result, ensure};

use super::{
    lapse::{self, Guard},
    link::{self, Ancestry, Contents, Evidence, Link, Linker, Match},
    part::{self, Part},
    range::Range,
    ruling::{Judged, Refusal, Ruling},
    unrecorded,
};
use crate::{
    error::problem,
    judge::scan,
    model::{
        Assessment, Change, FileChange, FileKind, Finding, Hunk, Level, Oid, ReviewState, Rule, Segment, Version, id_of,
    },
    repo::history::Commit,
    review::{Card, CardSummary},
    secrets::Allowlist,
    store::{config::Rules, packs, team::Team},
    text,
};

/// What the decision on a range depends on, besides its commits and the cards.
pub struct Facts {
    /// The level from which a session needs approval.
    pub level: Level,
    pub rules: Rules,
    pub allow: Allowlist,
    /// The sessions whose assessments are in packs that the range adds.
    pub added_sessions: HashSet<String>,
    /// The commits that need a record, each with the agent that it names as an author.
    pub agent_commits: HashMap<Oid, String>,
    /// Records travel with `git push`.
    pub shares: bool,
    /// What is wrong with the team's own files or with messages, each with its commit.
    pub team_findings: Vec<(Oid, Finding)>,
    pub ancestry: Ancestry,
    /// The ruling is for a branch's card, whose approval must name all that the gate could still refuse.
    pub for_review: bool,
}

impl Facts {
    pub fn new(level: Level, rules: Rules) -> Self {
        let (allow, added_sessions, agent_commits, team_findings, ancestry) = Default::default();
        Self {
            level,
            rules,
            shares: false,
            for_review: false,
            allow,
            added_sessions,
            agent_commits,
            team_findings,
            ancestry,
        }
    }
}

/// The level from which a session needs approval. The user may tighten the policy's level, but not loosen it.
pub fn level_under(team: &Team, asked: Option<Level>) -> Level {
    let set = team.policy.as_ref().and_then(|policy| policy.level);
    set.into_iter().chain(asked).min().unwrap_or(Level::High)
}

/// Why a session's work may not ship. A gap in recording refuses at any level, since it could hide anything.
pub fn on_session(row: &CardSummary, level: Level) -> Option<Refusal> {
    let session = row.session.clone();
    match row.review {
        _ if row.history => None,
        ReviewState::Flagged => Some(Refusal::Flagged { session, note: row.flag.clone() }),
        ReviewState::Pending if row.is_risky(level) => {
            let CardSummary { level, reopened, .. } = *row;
            Some(Refusal::Unapproved { session, level, reopened, headline: row.headline.clone() })
        }
        _ => None,
    }
}

/// Judges sessions wherever their work is.
pub fn on_sessions<'a>(rows: impl IntoIterator<Item = &'a CardSummary>, level: Level) -> Ruling {
    let mut ruling = Ruling::new(level, 0);
    for row in rows {
        ruling.sessions.push(Judged::new(row, None));
        ruling.refusals.extend(on_session(row, level));
    }
    ruling
}

/// Judges the sessions whose work is in a range, and then what its commits hold besides.
pub fn on_range(range: &Range, cards: &[Card], facts: &Facts, contents: &Contents) -> Result<Ruling> {
    let linker = Linker::new(&range.commits, contents);
    let mut linked = sessions_in(range, cards, facts, &linker);
    let found = linked.len();
    linked.extend(part::followers(cards, &linked).into_iter().map(|card| (card, None)));
    let mut ruling = Ruling::new(facts.level, range.commits.len());
    let guard = Guard::new(&linker, contents, cards, linked.iter().filter_map(|(_, link)| link.as_ref()));
    for (mut part, (card, link)) in part::of(range, &linked, found, &linker, contents, facts) {
        let row = CardSummary::new(&part.card);
        let found = link.as_ref().map(|link| if link.exact { Match::Exact } else { Match::Partial });
        ruling.sessions.push(Judged::new(&row, found));
        ruling.refusals.extend(on_session(&row, facts.level));
        // Altered lines matter only if the session needed its approval.
        if let Some(link) = link.as_ref().filter(|_| row.level >= facts.level || card.has_gap()) {
            if row.review == ReviewState::Approved {
                ruling.refusals.extend(guard.refusals(card, part.card.verdict.as_ref(), link, &range.spelled));
            }
            if facts.for_review {
                let refusals = guard.refusals(card, None, link, &range.spelled);
                part.lapses = refusals.iter().filter_map(|refusal| refusal.key().map(str::to_owned)).collect();
            }
        }
        ruling.parts.push(part);
        ruling.matches.push(link.as_ref().map(|link| link.commits.clone()).unwrap_or_default());
    }
    let mut in_commit: Vec<Vec<&Card>> = vec![Vec::new(); range.commits.len()];
    for Part { card, commits, .. } in ruling.parts.iter().filter(|part| part.card.accounts_for_its_work()) {
        commits.iter().for_each(|&index| in_commit[index].push(card));
    }
    let is_linked = |card: &Card| linked.iter().any(|(other, _)| std::ptr::eq(*other, card));
    let unfound = cards.iter().filter(|card| card.review == ReviewState::Flagged && !is_linked(card));
    let unfound = unfound.filter(|card| may_be_hidden(card, range, contents));
    ruling.unfound = unfound.map(|card| card.assessment.session.clone()).collect();
    let ignored = facts.rules.ignored()?;
    for (commit, sessions) in range.commits.iter().zip(in_commit) {
        let mut findings =
            if sessions.is_empty() { unrecorded::findings(commit, range.tip, facts, contents)? } else { Vec::new() };
        let with_secrets = LazyCell::new(|| had_secrets(commit, contents));
        let scanned = commit.changes.iter().filter(|change| !ignored.is_match(&change.path));
        for change in scanned.filter(|_| facts.rules.is_on(Rule::SecretInCode)) {
            let sources = once(&with_secrets).flat_map(|changes| scan::moved_from(change, changes));
            findings.extend(secrets(commit, change, sources, &sessions, contents, &facts.allow)?);
        }
        ruling.refusals.extend(findings.into_iter().map(|finding| unaccounted(range, (commit.id, finding))));
    }
    ruling.refusals.extend(facts.team_findings.iter().map(|found| unaccounted(range, found.clone())));
    Ok(ruling)
}

pub(super) fn unaccounted(range: &Range, (commit, finding): (Oid, Finding)) -> Refusal {
    Refusal::Unaccounted { commit, finding, range: range.spelled.clone() }
}

/// A session that counts for a range. It has no link if content cannot show where its work is.
pub(super) type Linked<'a> = (&'a Card, Option<Link<'a>>);

/// The sessions that count for a range.
fn sessions_in<'a>(range: &Range, cards: &'a [Card], facts: &Facts, linker: &Linker<'a>) -> Vec<Linked<'a>> {
    let cards: Vec<&Card> = cards.iter().filter(|card| !card.is_history()).collect();
    let starts: HashSet<Oid> =
        range.commits.iter().flat_map(|commit| commit.parents.iter().chain([&commit.id])).copied().collect();
    // CI may know the branch by another name, or by none. The packs that it adds still say which sessions ran on it.
    let is_added = |card: &Card| facts.added_sessions.contains(&card.assessment.session);
    let is_on_branch = |card: &Card| ran_on(card, range, &starts) || (is_added(card) && range.branches.is_empty());
    let sessions: Vec<_> = cards.iter().map(|&card| (&card.assessment, is_on_branch(card))).collect();
    let mut linked = Vec::new();
    for (card, link) in cards.into_iter().zip(linker.link_all(&sessions)) {
        let (added, on_branch) = (is_added(card), is_on_branch(card));
        if link.is_some()
            || ((on_branch || added) && card.is_bound_to_branch())
            || (added && !card.trusted)
            || link::may_hold_untraceable(&range.commits, &card.assessment, &facts.ancestry)
        {
            linked.push((card, link));
        }
    }
    let redone = linked.iter().filter(|(card, link)| link.as_ref().is_some_and(|link| was_redone(card, link, &linked)));
    let redone: HashSet<&str> = redone.map(|(card, _)| card.assessment.session.as_str()).collect();
    linked.retain(|(card, _)| !redone.contains(card.assessment.session.as_str()));
    linked
}

/// Whether a range could hold a session's work in a form that cannot be recognised: it changes a file of the session,
/// or adds a file where the session began. Work that was restored, or is there before the range, is accounted for.
fn may_be_hidden(card: &Card, range: &Range, contents: &Contents) -> bool {
    let Assessment { branches, head, files, .. } = &card.assessment;
    let start = range.commits.first().and_then(|first| first.parents.first()).copied();
    let began_here = range.is_on(branches) || (head.is_some() && *head == start);
    let is_accounted_for = |file: &FileChange| {
        let before = start.and_then(|start| contents.in_commit(start, &file.path)).flatten();
        let is_there = |segment: &Segment| {
            let kept = |hunk: &Hunk| !hunk.is_layout() && lapse::is_kept(&file.path, hunk, before, contents);
            id_of(segment.after) == id_of(before) || (before.is_some() && segment.hunks.iter().any(kept))
        };
        file.restored || file.forms().any(is_there)
    };
    let may_hold = |file: &FileChange, change: &Change| {
        change.path == file.path || (began_here && change.before.is_none() && !packs::is_pack(&change.path))
    };
    files.iter().any(|file| range.changes().any(|change| may_hold(file, change)) && !is_accounted_for(file))
}

/// Whether a session's edits were thrown away: its link is weak, and another session in the range started from the
/// same versions of those files. If lines like its own were committed, the other must have written in their place.
fn was_redone(card: &Card, link: &Link, linked: &[Linked]) -> bool {
    let sure = linked.iter().filter(|(other, link)| other.trusted && link.as_ref().is_some_and(|link| !link.is_weak()));
    let overlap = |a: &Hunk, b: &Hunk| {
        let ((a, a_length), (b, b_length)) = (a.old.range, b.old.range);
        a <= b + b_length && b <= a + a_length
    };
    let replaces = |other: &Segment, own: &Segment| {
        id_of(other.before) == id_of(own.before)
            && (link.evidence == Evidence::Touches
                || own.hunks.iter().any(|a| other.hunks.iter().any(|b| overlap(a, b))))
    };
    let starts_over = |file: &FileChange| {
        let others =
            sure.clone().flat_map(|(other, _)| &other.assessment.files).filter(|other| other.path == file.path);
        others.flat_map(FileChange::forms).any(|other| file.forms().all(|own| replaces(other, own)))
    };
    let mut touched = card.assessment.files.iter().filter(|file| link.paths.contains_key(file.path.as_str()));
    link.is_weak() && !card.is_bound_to_branch() && touched.all(starts_over)
}

/// Whether a session ran on the range's branch. If it names none, as on a detached `HEAD`, the commit it began at tells.
/// `starts` are the range's commits and their parents.
fn ran_on(card: &Card, range: &Range, starts: &HashSet<Oid>) -> bool {
    let assessment = &card.assessment;
    if assessment.branches.is_empty() {
        assessment.head.is_none_or(|head| range.tip == head || starts.contains(&head))
    } else {
        range.is_on(&assessment.branches)
    }
}

/// A commit's changes to files that held a secret before it. Only from those can it have moved one.
fn had_secrets(commit: &Commit, contents: &Contents) -> Vec<Change> {
    let had_one = |change: &&Change| {
        let as_if_new = Change { path: change.path.clone(), before: None, after: change.before };
        !scan::new_secrets(&as_if_new, empty(), contents.blobs, &Allowlist::default()).is_empty()
    };
    commit.changes.iter().filter(had_one).cloned().collect()
}

/// The secrets that a commit adds to a file, except those that are already a finding on one of its sessions' cards,
/// or were moved from one of the `sources`.
fn secrets(
    commit: &Commit,
    change: &Change,
    sources: impl Iterator<Item = Version>,
    sessions: &[&Card],
    contents: &Contents,
    allow: &Allowlist,
) -> Result<Vec<Finding>> {
    let Some(version) = change.after.filter(|version| version.kind != FileKind::Submodule) else {
        return Ok(Vec::new());
    };
    let is_lost = |side: &Version| side.kind != FileKind::Submodule && contents.blobs.is_lost(side.id);
    ensure!(
        !change.before.iter().chain([&version]).any(is_lost),
        problem!(
            "{} of commit {} is not in this clone", change.path, commit.id.short();
            "git fetch --refetch --no-filter"
        )
    );
    let mut findings = scan::new_secrets(change, sources, contents.blobs, allow);
    let on_a_card = |finding: &Finding| {
        let line = finding.line.unwrap_or(1) - 1;
        // Past a card's limit, the rest of a rule's findings are summed up in one that names no file.
        let reports = |card: &Card, file: &FileChange| {
            let mut known = card.assessment.findings.iter().filter(|known| known.rule == Rule::SecretInCode);
            known.any(|known| known.path.as_ref().is_none_or(|path| *path == file.path))
        };
        let wrote = |file: &FileChange| {
            let mut written =
                file.forms().flat_map(|form| link::written_lines(&file.path, form, change.after, contents));
            written.any(|lines| lines.contains(&line))
        };
        let is_its = |file: &&FileChange| file.path == change.path;
        sessions
            .iter()
            .any(|card| card.assessment.files.iter().filter(is_its).any(|file| reports(card, file) && wrote(file)))
    };
    findings.retain(|finding| !on_a_card(finding));
    // An approval of this finding must not cover another secret on the same line of another version.
    findings.iter_mut().for_each(|finding| finding.key = text::short_digest([&finding.key, &version.id.to_string()]));
    Ok(findings)
}
