//! The gate's decision on a range, from cards and commits. Pure.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::{
    Refusal, Ruling, lapse,
    link::{self, Contents, Link, Linker, Match},
    range::Range,
};
use crate::{
    judge::scan,
    model::{Assessment, Change, FileChange, FileKind, Finding, Level, Oid, ReviewState, Rule, id_of},
    repo::history::Commit,
    review::{Card, index::CardSummary},
    secrets::Allowlist,
    store::{config::Rules, packs},
    text,
};

pub struct Standards<'a> {
    pub level: Level,
    pub rules: &'a Rules,
    pub allow: Allowlist,
    /// The sessions whose assessments the range's own packs bring.
    pub brought: &'a HashSet<String>,
    /// The commits that need a record, each with the agent that it names as an author.
    pub by_agents: HashMap<Oid, String>,
    /// Whether the range may hold work of a session that content cannot show.
    pub may_hold_unseen: &'a dyn Fn(&Assessment) -> bool,
}

#[derive(Serialize)]
pub struct Judged {
    pub session: String,
    pub level: Level,
    pub review: ReviewState,
    /// How its change is in the range; `None` if it is judged for the branch that it ran on.
    #[serde(rename = "match")]
    pub found: Option<Match>,
    /// The work tree around this one that recorded it, and where it is reviewed.
    #[serde(skip)]
    pub recorded_in: Option<PathBuf>,
}

impl Judged {
    pub fn new(row: &CardSummary, found: Option<Match>) -> Self {
        Self { session: row.session.clone(), level: row.level, review: row.review, found, recorded_in: None }
    }
}

/// Missing evidence refuses at any level: nobody knows what it would have shown.
pub fn on_session(row: &CardSummary, level: Level) -> Option<Refusal> {
    let session = row.session.clone();
    match row.review {
        _ if row.history => None,
        ReviewState::Flagged => Some(Refusal::Flagged { session, note: row.flag.clone() }),
        ReviewState::Pending if row.level >= level || row.rules.contains(&Rule::RecordingGap) => {
            Some(Refusal::Unapproved {
                session,
                level: row.level,
                reopened: row.reopened,
                headline: row.headline.clone(),
            })
        }
        _ => None,
    }
}

/// Judges sessions wherever their work is.
pub fn on_sessions<'a>(rows: impl IntoIterator<Item = &'a CardSummary>, level: Level) -> Ruling {
    let mut ruling = Ruling { level, commits: 0, sessions: Vec::new(), refusals: Vec::new() };
    for row in rows {
        ruling.sessions.push(Judged::new(row, None));
        ruling.refusals.extend(on_session(row, level));
    }
    ruling
}

pub fn on_range(range: &Range, cards: &[Card], contents: &Contents, standards: &Standards) -> Result<Ruling> {
    let linker = Linker::new(&range.commits, contents);
    let mut linked: Vec<(&Card, Option<Link>)> = cards
        .iter()
        .filter(|card| !card.is_history())
        .filter_map(|card| {
            // CI may know the branch by another name, or by none. Its packs still say which sessions ran on it.
            let brought = standards.brought.contains(&card.assessment.session);
            let on_branch = ran_on(card, range) || (brought && range.branches.is_empty());
            let link = linker.link(&card.assessment, on_branch);
            let by_branch = (on_branch || brought) && card.is_bound_to_branch();
            let counts = link.is_some() || by_branch || (brought && !card.trusted);
            (counts || (standards.may_hold_unseen)(&card.assessment)).then_some((card, link))
        })
        .collect();
    let redone: HashSet<&str> = linked
        .iter()
        .filter(|(card, link)| link.as_ref().is_some_and(|link| was_redone(card, link, &linked)))
        .map(|(card, _)| card.assessment.session.as_str())
        .collect();
    linked.retain(|(card, _)| !redone.contains(card.assessment.session.as_str()));
    linked.sort_by_key(|(card, _)| std::cmp::Reverse(card.score));

    let mut ruling =
        Ruling { level: standards.level, commits: range.commits.len(), sessions: Vec::new(), refusals: Vec::new() };
    for (card, link) in &linked {
        let row = CardSummary::new(card);
        ruling
            .sessions
            .push(Judged::new(&row, link.as_ref().map(|link| if link.exact { Match::Exact } else { Match::Partial })));
        ruling.refusals.extend(on_session(&row, standards.level));
        // A session that needed no approval loses nothing when its approval lapses.
        if let (ReviewState::Approved, Some(link)) = (card.review, link)
            && (card.level >= standards.level || card.has_gap())
        {
            ruling.refusals.extend(lapse::refusals(card, link, &linker, cards, contents, &range.spelled));
        }
    }
    let ignored = standards.rules.ignored()?;
    for (index, commit) in range.commits.iter().enumerate() {
        let holds = |link: &Option<Link>| link.as_ref().is_some_and(|link| link.commits.contains_key(&index));
        let sessions: Vec<&Card> =
            linked.iter().filter(|(card, link)| card.trusted && holds(link)).map(|(card, _)| *card).collect();
        let mut findings = Vec::from_iter(unrecorded(commit, standards).filter(|_| sessions.is_empty()));
        let scanned = commit.changes.iter().filter(|change| !ignored.is_match(&change.path));
        for change in scanned.filter(|_| standards.rules.is_on(Rule::SecretInCode)) {
            findings.extend(secrets(commit, change, &sessions, contents, &standards.allow)?);
        }
        ruling.refusals.extend(findings.into_iter().map(|finding| Refusal::Unaccounted {
            commit: commit.id,
            finding,
            range: range.spelled.clone(),
        }));
    }
    Ok(ruling)
}

/// The finding for a commit that needs a record, should it have none. Its key is the change, which a rewording keeps.
fn unrecorded(commit: &Commit, standards: &Standards) -> Option<Finding> {
    let agent = standards.by_agents.get(&commit.id)?;
    let changes = commit.changes.iter().filter(|change| !packs::is_pack(&change.path));
    let identity: Vec<String> =
        changes.flat_map(|change| [change.path.clone(), change.after.map(String::from).unwrap_or_default()]).collect();
    let detail = format!(
        "{} is named as an author, but no member's session record accounts for it; whoever ran the agent can add one \
         with `git foreman team sync --commit`",
        text::clip(agent, 80)
    );
    let counts =
        !identity.is_empty() && standards.rules.is_on(Rule::UnrecordedSession) && standards.level <= Level::High;
    counts.then(|| Finding::new(Rule::UnrecordedSession, Level::High, detail, &[&text::short_digest(identity)]))
}

/// Whether all that links a session is the work of a later one, which found those files as this one had found them.
/// This one's edits had then been thrown away.
fn was_redone(card: &Card, link: &Link, linked: &[(&Card, Option<Link>)]) -> bool {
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

/// A session with no branch ran on a detached `HEAD`, or is too damaged to tell.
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

/// The secrets that a commit adds to a file, but for those that are a finding on one of its sessions' cards.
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
    ensure!(
        !change
            .before
            .iter()
            .chain([&version])
            .any(|side| side.kind != FileKind::Submodule && contents.blobs.is_lost(side.id)),
        "{} of commit {} is not in this clone\nhint: git fetch --refetch --no-filter",
        change.path,
        commit.id.short()
    );
    let mut findings = scan::new_secrets(change, scan::moved_from(change, &commit.changes), contents.blobs, allow);
    let on_a_card = |finding: &Finding| {
        let line = finding.line.unwrap_or(1) - 1;
        sessions.iter().any(|card| {
            let reported = card
                .assessment
                .findings
                .iter()
                .any(|known| known.rule == Rule::SecretInCode && known.path == finding.path);
            let segments =
                card.assessment.files.iter().filter(|file| file.path == change.path).flat_map(FileChange::forms);
            reported
                && segments
                    .flat_map(|segment| link::written_lines(segment, change.after, contents))
                    .any(|lines| lines.contains(&line))
        })
    };
    findings.retain(|finding| !on_a_card(finding));
    // An approval of this finding must not excuse another secret on the same line of another version.
    findings.iter_mut().for_each(|finding| finding.key = text::short_digest([&finding.key, &version.id.to_string()]));
    Ok(findings)
}
