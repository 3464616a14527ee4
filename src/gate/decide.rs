//! The gate's decision, from cards, commits and facts. Pure.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};

use super::{
    lapse,
    link::{self, Ancestry, Contents, Link, Linker, Match},
    range::Range,
    ruling::{Judged, Refusal, Ruling},
};
use crate::{
    error::problem,
    judge::scan,
    model::{Change, FileChange, FileKind, Finding, Level, Oid, ReviewState, Rule, Version, id_of},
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
    /// What is wrong with the team's own files or with messages, each with its commit.
    pub team_findings: Vec<(Oid, Finding)>,
    pub ancestry: Ancestry,
}

impl Facts {
    pub fn new(level: Level, rules: Rules) -> Self {
        let (allow, added_sessions, agent_commits, team_findings, ancestry) = Default::default();
        Self { level, rules, allow, added_sessions, agent_commits, team_findings, ancestry }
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
        ReviewState::Pending if row.level >= level || row.rules.contains(&Rule::RecordingGap) => {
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
    let linked = sessions_in(range, cards, facts, &linker);
    let mut ruling = Ruling::new(facts.level, range.commits.len());
    for (card, link) in &linked {
        let row = CardSummary::new(card);
        let found = link.as_ref().map(|link| if link.exact { Match::Exact } else { Match::Partial });
        ruling.sessions.push(Judged::new(&row, found));
        ruling.refusals.extend(on_session(&row, facts.level));
        // Altered lines matter only if the session needed its approval.
        if let (ReviewState::Approved, Some(link)) = (card.review, link)
            && (card.level >= facts.level || card.has_gap())
        {
            ruling.refusals.extend(lapse::refusals(card, link, &linker, cards, contents, &range.spelled));
        }
    }
    let ignored = facts.rules.ignored()?;
    for (index, commit) in range.commits.iter().enumerate() {
        let holds = |link: &Option<Link>| link.as_ref().is_some_and(|link| link.commits.contains_key(&index));
        let sessions: Vec<&Card> =
            linked.iter().filter(|(card, link)| card.trusted && holds(link)).map(|(card, _)| *card).collect();
        let mut findings = Vec::from_iter(unrecorded(commit, facts).filter(|_| sessions.is_empty()));
        let scanned = commit.changes.iter().filter(|change| !ignored.is_match(&change.path));
        for change in scanned.filter(|_| facts.rules.is_on(Rule::SecretInCode)) {
            findings.extend(secrets(commit, change, &sessions, contents, &facts.allow)?);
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
type Linked<'a> = (&'a Card, Option<Link<'a>>);

/// The sessions that count for a range, riskiest first.
fn sessions_in<'a>(range: &Range, cards: &'a [Card], facts: &Facts, linker: &Linker<'a>) -> Vec<Linked<'a>> {
    let mut linked = Vec::new();
    for card in cards.iter().filter(|card| !card.is_history()) {
        // CI may know the branch by another name, or by none. The packs that it adds still say which sessions ran on it.
        let added = facts.added_sessions.contains(&card.assessment.session);
        let on_branch = ran_on(card, range) || (added && range.branches.is_empty());
        let link = linker.link(&card.assessment, on_branch);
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
    linked.sort_by_key(|(card, _)| std::cmp::Reverse(card.score));
    linked
}

/// The finding for an agent's commit that has no record. Its key depends only on the change, so it survives rewording.
fn unrecorded(commit: &Commit, facts: &Facts) -> Option<Finding> {
    let agent = facts.agent_commits.get(&commit.id)?;
    let changes = commit.changes.iter().filter(|change| !packs::is_pack(&change.path));
    let identity: Vec<String> =
        changes.flat_map(|change| [change.path.clone(), change.after.map(String::from).unwrap_or_default()]).collect();
    let detail = format!(
        "{} is named as an author, but no member's session record accounts for it; whoever ran the agent can add one \
         with `git foreman team sync --commit`",
        text::clip(agent, 80)
    );
    let counts = !identity.is_empty() && facts.rules.is_on(Rule::UnrecordedSession) && facts.level <= Level::High;
    counts.then(|| Finding::new(Rule::UnrecordedSession, Level::High, detail, &[&text::short_digest(identity)]))
}

/// Whether a session's edits were thrown away: its link is weak, and a later session in the range started from the
/// same versions of those files.
fn was_redone(card: &Card, link: &Link, linked: &[Linked]) -> bool {
    let sure = linked.iter().filter(|(other, link)| other.trusted && link.as_ref().is_some_and(|link| !link.weak));
    let starts_over = |file: &FileChange| {
        let mut later = sure
            .clone()
            .flat_map(|(other, _)| &other.assessment.files)
            .filter(|other| other.path == file.path)
            .flat_map(FileChange::forms);
        later.any(|later| file.forms().all(|own| later.at > own.at && id_of(later.before) == id_of(own.before)))
    };
    let mut touched = card.assessment.files.iter().filter(|file| link.paths.contains_key(file.path.as_str()));
    link.weak && !card.is_bound_to_branch() && touched.all(starts_over)
}

/// Whether a session ran on the range's branch. If it names none, as on a detached `HEAD`, the commit it began at tells.
fn ran_on(card: &Card, range: &Range) -> bool {
    let assessment = &card.assessment;
    let in_range = |head| {
        range.tip == head || range.commits.iter().any(|commit| commit.id == head || commit.parents.contains(&head))
    };
    if assessment.branches.is_empty() {
        assessment.head.is_none_or(in_range)
    } else {
        range.is_on(&assessment.branches)
    }
}

/// The secrets that a commit adds to a file, except those that are already a finding on one of its sessions' cards.
fn secrets(
    commit: &Commit,
    change: &Change,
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
    let mut findings = scan::new_secrets(change, scan::moved_from(change, &commit.changes), contents.blobs, allow);
    let on_a_card = |finding: &Finding| {
        let line = finding.line.unwrap_or(1) - 1;
        let is_same = |known: &Finding| known.rule == Rule::SecretInCode && known.path == finding.path;
        let reporting = sessions.iter().filter(|card| card.assessment.findings.iter().any(is_same));
        let files = reporting.flat_map(|card| &card.assessment.files).filter(|file| file.path == change.path);
        let mut written =
            files.flat_map(FileChange::forms).flat_map(|form| link::written_lines(form, change.after, contents));
        written.any(|lines| lines.contains(&line))
    };
    findings.retain(|finding| !on_a_card(finding));
    // An approval of this finding must not cover another secret on the same line of another version.
    findings.iter_mut().for_each(|finding| finding.key = text::short_digest([&finding.key, &version.id.to_string()]));
    Ok(findings)
}
