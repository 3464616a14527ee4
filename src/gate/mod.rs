//! The gate: may these commits ship? Gathering the facts happens here; `link` and `decide` are pure.

pub mod annotate;
mod authors;
mod case;
mod catalog;
mod decide;
mod enclosing;
pub mod lapse;
pub mod link;
pub mod predict;
pub mod range;
mod refusal;

use std::collections::BTreeSet;

use anyhow::{Context, Result};

pub use decide::{Judged, Standards};
pub use refusal::{Refusal, Ruling, session_argument};

use self::{
    case::{Case, Depth},
    catalog::Rejected,
    enclosing::Enclosing,
    link::Contents,
    range::Range,
};
use crate::{
    model::Level,
    repo::Seen,
    review::{
        Card, Workspace,
        index::{CardSummary, Index},
    },
    store::{keys::Trust, packs::Stored, records, team::Team},
};

/// The level from which a session needs approval, unless the user says otherwise.
pub const DEFAULT_LEVEL: Level = Level::High;

pub struct Gate<'a> {
    pub workspace: &'a Workspace,
    pub index: &'a Index,
    /// The level for all but ranges, which go by the policy at their base.
    pub level: Level,
    asked: Option<Level>,
    roster_only: bool,
}

/// The ruling on a push, and what its pull request will still need.
pub struct Push {
    pub ruling: Ruling,
    /// What only another member can settle, who has to see the branch first.
    pub deferred: Vec<Refusal>,
    /// The sessions whose records are not all in the packs. `None` stands for approvals of ranges.
    pub unsynced: Vec<Option<String>>,
}

/// A card, and its records.
pub type Evidence = (Card, Vec<u8>);

/// A ruling with what went into it.
struct Hearing {
    ruling: Ruling,
    cards: Vec<Card>,
    /// The keys of the refusals that approvals of ranges lifted.
    excused: Vec<String>,
}

/// The user may tighten a level that the policy sets, but not loosen it.
pub fn level_under(team: &Team, asked: Option<Level>) -> Level {
    let set = team.policy.as_ref().and_then(|policy| policy.level);
    set.into_iter().chain(asked).min().unwrap_or(DEFAULT_LEVEL)
}

impl<'a> Gate<'a> {
    /// Fails if hooks cannot have been recording.
    pub fn new(workspace: &'a Workspace, index: &'a Index, level: Option<Level>) -> Result<Self> {
        let dir = workspace.repo.location.private_dir();
        for dir in ["sessions", "objects"].map(|name| dir.join(name)).iter().filter(|dir| dir.exists()) {
            let probe = tempfile::tempfile_in(dir).and_then(|mut file| std::io::Write::write_all(&mut file, b"probe"));
            probe.with_context(|| {
                format!("{} cannot be written to, so sessions may be unrecorded\nhint: free some space, or mend its permissions", dir.display())
            })?;
        }
        Ok(Self { workspace, index, level: level_under(&workspace.team, level), asked: level, roster_only: false })
    }

    /// The sessions that would stop any range that holds their work.
    pub fn blocking(&self) -> impl Iterator<Item = &CardSummary> {
        self.index.rows().filter(|row| row.trusted && decide::on_session(row, self.level).is_some())
    }

    /// The same gate as CI has it: in a team, the user's keys count only where the roster has them.
    pub fn as_in_ci(self) -> Self {
        Self { roster_only: true, ..self }
    }

    fn trust(&self, team: &Team) -> Trust {
        if self.roster_only && team.roster.is_some() {
            Trust::default().within(team)
        } else {
            self.workspace.trust.within(team)
        }
    }

    /// Judges every session on record, and the `rejected` packs of `HEAD`, each given by its path and the cause.
    ///
    /// Anyone can push notes, so an unknown key's session counts only if a commit brought it.
    pub fn everything<'p>(&self, rejected: impl IntoIterator<Item = (&'p str, &'p str)>) -> Result<Ruling> {
        let has_strangers = self.index.rows().any(|row| !row.trusted);
        let committed = if has_strangers { catalog::ever_packed(&self.workspace.repo)? } else { Default::default() };
        let rows = self.index.ranked(|row| row.trusted || committed.contains(&row.session));
        let mut ruling = decide::on_sessions(rows, self.level);
        for (path, cause) in rejected {
            ruling = self.on_rejected(path, cause)?.and(ruling);
        }
        Ok(ruling)
    }

    /// Judges a rejected pack of `HEAD` as a range that adds it is judged, so that one approval serves for both.
    fn on_rejected(&self, path: &str, cause: &str) -> Result<Ruling> {
        let (repo, head) = (&self.workspace.repo, self.workspace.repo.commit("HEAD")?);
        let version = repo.objects.version_at(repo.objects.tree_of(Some(head))?, path)?;
        let pack = Stored { path: path.to_owned(), blob: version.with_context(|| format!("HEAD lacks {path}"))?.id };
        let commit = catalog::last_change(repo, head, path)?;
        let from = repo.first_parent(commit).map(|parent| format!("{}..", parent.short())).unwrap_or_default();
        let spelled = format!("{from}{}", commit.short());
        let range = Range { commits: Vec::new(), tip: head, base: None, branches: Vec::new(), spelled };
        let mut case = Case::informal(self, &range);
        case.catalog.reject(repo, Rejected { pack, commit, cause: cause.to_owned() })?;
        let cards = case.catalog.reaches().map(|(session, _)| case.card(session)).collect::<Result<Vec<_>>>()?;
        let rows: Vec<CardSummary> = cards.iter().flatten().map(CardSummary::new).collect();
        let mut ruling = decide::on_sessions(&rows, self.level);
        ruling.refusals.extend(case.refusals()?);
        case.excuse(&mut ruling.refusals)?;
        Ok(ruling)
    }

    /// The cards of some sessions, and the ruling on those that a known key recorded.
    pub fn sessions(&self, sessions: &BTreeSet<&str>) -> Result<(Ruling, Vec<Card>)> {
        let (workspace, trust) = (self.workspace, self.trust(&self.workspace.team));
        let (mut rows, mut cards) = (Vec::new(), Vec::new());
        for row in self.index.ranked(|row| sessions.contains(row.session.as_str())) {
            let session = Some(row.session.as_str());
            let card =
                Card::new(&workspace.records_of(session, &workspace.note(session)?, &trust)?, &workspace.config.rules);
            rows.extend(card.as_ref().filter(|_| row.trusted).map(CardSummary::new));
            cards.extend(card);
        }
        Ok((decide::on_sessions(&rows, self.level), cards))
    }

    pub fn range(&self, range: &Range) -> Result<Ruling> {
        Ok(self.rule(&Case::new(self, range)?, range)?.ruling)
    }

    /// Judges a push. One to a side branch is a request for review, so it does not wait for other members.
    pub fn push(&self, range: &Range) -> Result<Push> {
        let mut case = Case::new(self, range)?;
        let Hearing { mut ruling, excused, .. } = self.rule(&case, range)?;
        let (mut deferred, mut unsynced) = (Vec::new(), Vec::new());
        if !case.has_team {
            return Ok(Push { ruling, deferred, unsynced });
        }
        if !ruling.passes()
            && self.workspace.repo.main_line()?.is_some_and(|line| !range.branches.contains(&line.branch))
        {
            case.trust.second_reviewer = false;
            deferred = std::mem::replace(&mut ruling, self.rule(&case, range)?.ruling).refusals;
            ruling.refusals.retain(|refusal| !refusal.is_team_change());
        }
        for session in ruling.sessions.iter().map(|judged| Some(judged.session.as_str())).chain([None]) {
            if case.lacks_records_of(session, &excused)? {
                unsynced.push(session.map(str::to_owned));
            }
        }
        Ok(Push { ruling, deferred, unsynced })
    }

    fn rule(&self, case: &Case, range: &Range) -> Result<Hearing> {
        let repo = &self.workspace.repo;
        let commits = range.commits.iter().filter(|_| case.has_team);
        let by_agents =
            commits.filter_map(|commit| Some((commit.id, authors::agent(&repo.credits(commit.id)?)?.to_owned())));
        let standards = Standards {
            level: case.level,
            rules: &case.rules,
            allow: self.workspace.allowlist(range.base).context("the exceptions to secret findings cannot be read")?,
            brought: &case.catalog.brought,
            by_agents: by_agents.collect(),
            may_hold_unseen: &|assessment| range.may_hold_unseen(repo, assessment),
        };
        let contents = Contents::new(&repo.objects);
        let enclosing = if self.roster_only { Vec::new() } else { Enclosing::all(&repo.location)? };
        let hear = |mut cards: Vec<Card>| {
            for outer in &enclosing {
                cards.extend(outer.cards(repo, range)?);
            }
            let mut ruling = decide::on_range(range, &cards, &contents, &standards)?;
            for judged in &mut ruling.sessions {
                judged.recorded_in = enclosing.iter().find_map(|outer| outer.root_for(&judged.session));
            }
            ruling.refusals.extend(case.refusals()?);
            anyhow::Ok(Hearing { excused: case.excuse(&mut ruling.refusals)?, ruling, cards })
        };
        let mut hearing = hear(case.cards(Depth::Recent)?)?;
        if !hearing.ruling.passes() {
            hearing = hear(case.cards(Depth::All)?)?;
        }
        // The commit notes are only an index, so failing to write them is no reason to refuse.
        annotate::write(repo, range, &hearing.cards).ok();
        Ok(hearing)
    }

    /// The cards that could have a part in a range, from the notes and the packs, as its base's team sees them.
    pub fn candidates(&self, range: &Range) -> Result<Vec<Card>> {
        Ok(self.rule(&Case::new(self, range)?, range)?.cards)
    }

    /// The ruling, and the card of each session in it with the signed lines that it rests on.
    pub fn evidence(&self, range: &Range) -> Result<(Ruling, Vec<Evidence>)> {
        let case = Case::new(self, range)?;
        let Hearing { ruling, mut cards, .. } = self.rule(&case, range)?;
        cards.retain(|card| ruling.sessions.iter().any(|judged| judged.session == card.assessment.session));
        let with_lines =
            |card: Card| case.lines(Some(&card.assessment.session)).map(|all| (card, records::union(&all, b"")));
        Ok((ruling, cards.into_iter().map(with_lines).collect::<Result<_>>()?))
    }

    /// The trusted cards of the notes that could have a part in some commits, as `list` shows them.
    pub fn known_in(&self, range: &Range) -> Result<Vec<Card>> {
        Ok(Case::informal(self, range).cards(Depth::All)?.into_iter().filter(|card| card.trusted).collect())
    }

    /// The keys of a card's hunks that the work tree already shows altered, for an approval to leave unguarded.
    pub fn altered_in_work_tree(&self, card: &Card) -> Result<Vec<String>> {
        let (repo, mut altered) = (&self.workspace.repo, Vec::new());
        let contents = Contents::new(&repo.objects);
        for file in &card.assessment.files {
            let Seen::File(Some(now)) = repo.store_file(&file.path)? else { continue };
            let found_as: Vec<_> = file.segments.iter().map(|segment| segment.before).collect();
            altered
                .extend(lapse::alterations(file, &found_as, Some(now), &contents).into_iter().map(|found| found.key));
        }
        Ok(altered)
    }
}
