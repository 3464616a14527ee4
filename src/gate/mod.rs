//! The gate decides whether commits may ship.
//!
//! `destination` says what a push sends. `gather` reads the facts about a `range` from git, helped by `pack_index` and `outer_repo`. The rest is pure: `select`
//! picks the sessions worth reading, `link` finds their work in the commits, `part` cuts each card down to that
//! work, `lapse` finds approved lines that were altered, `decide` gives the `ruling`, and `range_approval` lifts the refusals that a reviewer has accepted.
//! `branch` makes one card of it all.

pub mod annotate;
mod authors;
pub mod branch;
pub mod decide;
pub mod destination;
mod gather;
pub mod lapse;
pub mod link;
pub mod messages;
mod outer_repo;
mod pack_index;
mod part;
pub mod predict;
pub mod range;
pub mod range_approval;
mod ruling;
pub mod select;
mod unrecorded;

use std::collections::BTreeSet;

use anyhow::{Context, Result};

pub use branch::BranchCard;
pub use decide::level_under;
pub use gather::{GateResult, ancestry};
pub use part::Part;
pub use ruling::{ASK_THE_USER, Refusal, Ruling, session_argument};

use self::{
    destination::Outgoing, gather::Gatherer, link::Contents, pack_index::Rejected, range::Range, select::Search,
};
use crate::{
    error::problem,
    model::{Closed, Level, Oid, ReviewState, Rule},
    repo::StoredFile,
    review::{Card, CardSummary, Workspace, index::Index},
    store::{journal, packs::PackBlob, records},
};

/// Answers questions about one repository. It only reads: callers write the commit notes, with [`annotate`].
pub struct Gate<'a> {
    pub workspace: &'a Workspace,
    pub index: &'a Index,
    /// The level from which a session needs approval. A range goes by the policy at its base instead.
    pub level: Level,
    asked: Option<Level>,
    roster_only: bool,
}

/// The ruling on a push, and what its pull request will still need.
pub struct Push {
    pub ruling: Ruling,
    /// As in [`GateResult::cards`].
    pub cards: Vec<Card>,
    /// The refusals that wait for another member's approval. They let the branch be pushed, so that it can be reviewed.
    pub deferred: Vec<Refusal>,
    /// The sessions whose records are not all in the packs. `None` stands for approvals of ranges.
    pub unsynced: Vec<Option<String>>,
}

/// A card, and the signed records that it was read from.
pub type Evidence = (Card, Vec<u8>);

impl<'a> Gate<'a> {
    /// Fails if the store cannot be written to, since hooks may then have failed to record.
    pub fn new(workspace: &'a Workspace, index: &'a Index, level: Option<Level>) -> Result<Self> {
        let dir = workspace.repo.location.private_dir();
        for dir in ["sessions", "objects"].map(|name| dir.join(name)).iter().filter(|dir| dir.exists()) {
            let probe = tempfile::tempfile_in(dir).and_then(|mut file| std::io::Write::write_all(&mut file, b"probe"));
            probe.with_context(|| {
                problem!(
                    "{} cannot be written to, so sessions may be unrecorded", dir.display();
                    "free some space, or mend its permissions"
                )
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

    /// Judges every session on record, and the `rejected` packs of `HEAD`, each given by its path and the cause.
    ///
    /// Anyone can push notes, so an unknown key's session counts only if it was flagged, or committed in a pack.
    pub fn everything<'p>(&self, rejected: impl IntoIterator<Item = (&'p str, &'p str)>) -> Result<Ruling> {
        let any_untrusted = self.index.rows().any(|row| !row.trusted);
        let packed = if any_untrusted { pack_index::ever_packed(&self.workspace.repo)? } else { Default::default() };
        let mut rows =
            self.index.ranked(|row| row.trusted || row.review == ReviewState::Flagged || packed.contains(&row.session));
        rows.retain(|row| row.closed != Some(Closed::BranchApproved));
        let mut ruling = decide::on_sessions(rows, self.level);
        for (path, cause) in rejected {
            ruling = self.rejected_pack(path, cause)?.and(ruling);
        }
        Ok(ruling)
    }

    /// Judges a rejected pack of `HEAD` like a range that adds it, so that one approval serves for both.
    fn rejected_pack(&self, path: &str, cause: &str) -> Result<Ruling> {
        let (repo, head) = (&self.workspace.repo, self.workspace.repo.commit("HEAD")?);
        let blob = repo.version_in(Some(head), path)?.with_context(|| format!("HEAD lacks {path}"))?.id;
        let commit = repo.last_change(head, path)?.unwrap_or(head);
        let range = Range { spelled: range::spell(repo.first_parent(commit), commit), ..Range::empty(head) };
        let rejected = Rejected { pack: PackBlob { path: path.to_owned(), blob }, commit, cause: cause.to_owned() };
        Gatherer::from_notes(self.workspace, self.index, &range, self.level).judge_pack(rejected)
    }

    /// The cards of some sessions, and the ruling on those that a known key recorded.
    pub fn sessions(&self, sessions: &BTreeSet<&str>) -> Result<(Ruling, Vec<Card>)> {
        let workspace = self.workspace;
        let trust = gather::trust(workspace, &workspace.team, self.roster_only);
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

    fn gatherer(&self, range: &'a Range) -> Result<Gatherer<'a>> {
        Gatherer::new(self.workspace, self.index, range, self.asked, self.roster_only)
    }

    /// Judges a range under the keys and policy of its base.
    pub fn judge(&self, range: &Range) -> Result<GateResult> {
        self.gatherer(range)?.judge()
    }

    /// What a range holds of each session.
    pub fn parts(&self, range: &Range) -> Result<Vec<Part>> {
        Ok(self.gatherer(range)?.judge_for_review()?.ruling.parts)
    }

    /// Judges one ref of a push.
    pub fn push(&self, outgoing: &Outgoing) -> Result<Push> {
        let mut push = self.new_commits(outgoing)?;
        for ruling in [self.shipped_commits(outgoing)?, self.rewind(outgoing)?].into_iter().flatten() {
            push.ruling = push.ruling.and(ruling);
        }
        Ok(push)
    }

    /// History that has shipped elsewhere is not reviewed again for a new host, but a flag still holds it back.
    fn shipped_commits(&self, outgoing: &Outgoing) -> Result<Option<Ruling>> {
        let flagged = self.index.rows().filter(|row| row.review == ReviewState::Flagged);
        let heads = flagged.map(|row| Ok(self.index.card(self.workspace, row)?.assessment.head));
        let (repo, heads) = (&self.workspace.repo, heads.collect::<Result<Vec<_>>>()?);
        if heads.is_empty() {
            return Ok(None);
        }
        // No session's work is in a commit that was there before it began.
        let since = heads.into_iter().collect::<Option<Vec<Oid>>>().and_then(|heads| repo.merge_base(&heads));
        outgoing.with_shipped(repo, since)?.map(|range| self.flags_in(&range)).transpose()
    }

    /// A push that drops commits from a main line adds none that could link the session which is making it. So that one
    /// counts if it has a destructive command, as does flagged work that comes back.
    fn rewind(&self, outgoing: &Outgoing) -> Result<Option<Ruling>> {
        if !outgoing.rewinds() {
            return Ok(None);
        }
        let running: BTreeSet<&str> = self.index.running().collect();
        let pushing = self.blocking().filter(|row| {
            row.rules.contains(&Rule::DestructiveCommand) && running.contains(journal::name(&row.session).as_str())
        });
        let ruling = decide::on_sessions(pushing, self.level);
        Ok(Some(match outgoing.undoing(&self.workspace.repo)? {
            Some(range) => ruling.and(self.flags_in(&range)?),
            None => ruling,
        }))
    }

    /// The ruling on the flagged work in a range, and on nothing else.
    fn flags_in(&self, range: &Range) -> Result<Ruling> {
        let mut ruling = self.judge(range)?.ruling;
        ruling.sessions.retain(|judged| judged.review == ReviewState::Flagged && judged.found.is_some());
        let is_found = |session: &str| ruling.sessions.iter().any(|judged| judged.session == session);
        ruling.refusals.retain(|refusal| refusal.session().is_some_and(is_found));
        Ok(Ruling { commits: 0, ..ruling })
    }

    /// A push to a side branch asks for review, so it does not wait for other members' approval.
    fn new_commits(&self, Outgoing { range, to_main_line, .. }: &Outgoing) -> Result<Push> {
        let mut gatherer = self.gatherer(range)?;
        let GateResult { ruling, cards, approved, .. } = gatherer.judge()?;
        let mut push = Push { ruling, cards, deferred: Vec::new(), unsynced: Vec::new() };
        if !gatherer.has_team {
            return Ok(push);
        }
        if !push.ruling.passes() && !to_main_line && self.workspace.repo.main_line()?.is_some() {
            gatherer.trust.second_reviewer = false;
            push.cards.clear();
            let relaxed = gatherer.judge()?;
            push.cards = relaxed.cards;
            push.deferred = std::mem::replace(&mut push.ruling, relaxed.ruling).refusals;
            push.ruling.refusals.retain(|refusal| !refusal.is_team_change());
        }
        for session in push.ruling.sessions.iter().map(|judged| Some(judged.session.as_str())).chain([None]) {
            if gatherer.has_unpacked_records(session, &approved)? {
                push.unsynced.push(session.map(str::to_owned));
            }
        }
        Ok(push)
    }

    /// The ruling on a range, and the evidence for each session in it.
    pub fn evidence(&self, range: &Range) -> Result<(Ruling, Vec<Evidence>)> {
        let mut gatherer = self.gatherer(range)?;
        let GateResult { ruling, mut cards, .. } = gatherer.judge()?;
        cards.retain(|card| ruling.sessions.iter().any(|judged| judged.session == card.assessment.session));
        let with_records =
            |card: Card| gatherer.records(Some(&card.assessment.session)).map(|all| (card, records::union(&all, b"")));
        Ok((ruling, cards.into_iter().map(with_records).collect::<Result<_>>()?))
    }

    /// The trusted cards in the notes whose work could be in a range, as `list` shows them.
    pub fn known_in(&self, range: &Range) -> Result<Vec<Card>> {
        let cards = Gatherer::from_notes(self.workspace, self.index, range, self.level).cards(Search::All)?;
        Ok(cards.into_iter().filter(|card| card.trusted).collect())
    }

    /// The keys of a card's hunks that are already altered in the work tree. An approval does not guard those.
    pub fn altered_in_work_tree(&self, card: &Card) -> Result<Vec<String>> {
        let (repo, mut altered) = (&self.workspace.repo, Vec::new());
        let contents = Contents::new(&repo.objects);
        for file in &card.assessment.files {
            let StoredFile::File(Some(now)) = repo.store_file(&file.path)? else { continue };
            let earlier: Vec<_> = file.segments.iter().map(|segment| segment.before).collect();
            altered.extend(lapse::alterations(file, &earlier, Some(now), &contents).into_iter().map(|found| found.key));
        }
        Ok(altered)
    }
}
