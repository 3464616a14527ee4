//! What leaves the queue without an approval: cards closed by hand, and work that is gone. The gate is unmoved by either.
//!
//! Records tell of restores and closings. Whether work was abandoned or superseded only the repository can tell, so
//! that is worked out here, and kept until a branch moves or one of the files changes.

use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Context, Result};

use super::{CardState, Reviewed, Service};
use crate::{
    cache,
    gate::{
        Part,
        lapse::{self, Trace},
        link::{self, Contents},
        range::Range,
    },
    model::{Closed, Event, Level, Oid, Review, ReviewState, Verdict, id_of},
    repo::{Repo, StoredFile, history::Commit},
    review::{Card, CardSummary, closing},
    team::commits,
    text,
};

/// How many of the latest open cards are examined. An older one stays as it was last found.
const EXAMINED: usize = 100;
/// How many files of each are watched for changes.
const WATCHED: usize = 20;

/// By session, with the state of the card that was examined.
type Gone = BTreeMap<String, (String, Closed)>;

impl Service {
    /// Takes cards out of the queue, until they change. It approves nothing.
    pub fn close(&mut self, shown: &[CardState]) -> Result<Reviewed> {
        let closing = |state: &CardState| {
            let review = self.review_of(state, Verdict::Dismiss, None)?;
            let closes = Some([review.findings.clone(), review.supersedes.clone()].concat());
            Ok(Review { closes, findings: Vec::new(), supersedes: Vec::new(), ..review })
        };
        let reviews = shown.iter().map(closing).collect::<Result<_>>()?;
        self.submit(reviews)
    }

    /// The same card, closed if its work is gone.
    pub(super) fn with_closing(&self, card: Card) -> Card {
        Card { closed: card.closed.or_else(|| self.index.find(&card.assessment.session).ok()?.closed), ..card }
    }

    /// Closes, in the index, the cards whose work is gone. If that cannot be told, they stay.
    pub(super) fn close_what_is_gone(&mut self) {
        let Ok(gone) = self.gone() else { return };
        let reason = |row: &CardSummary| Some(gone.get(&row.session).filter(|it| it.0 == state(row))?.1);
        if let Some(index) = Arc::get_mut(&mut self.index).filter(|_| !gone.is_empty()) {
            index.close(reason);
        }
    }

    fn gone(&self) -> Result<Gone> {
        let may_go = |row: &&CardSummary| {
            let is_plain = !(row.foreign || row.history || row.bound_to_branch || row.shipped);
            is_plain && row.waits_as(ReviewState::Pending) && row.asked.is_none() && !self.index.is_mid_turn(row)
        };
        let mut rows: Vec<&CardSummary> = self.index.rows().filter(may_go).collect();
        if rows.is_empty() {
            return Ok(Gone::new());
        }
        rows.sort_by_key(|row| (std::cmp::Reverse(row.updated), &row.session));
        rows.truncate(EXAMINED);
        let repo = &self.workspace.repo;
        let (places, file) = (Places::new(repo)?, repo.location.private_dir().join("cache/gone"));
        // Any later session may have settled a finding.
        let basis = format!("{} {:?}", places.digest(&rows), self.index.rows().map(|row| row.updated).max());
        let (known, mut gone) = cache::read_compact::<(String, Gone)>(&file).unwrap_or_default();
        if known == basis {
            return Ok(gone);
        }
        let cards = rows.iter().map(|row| self.index.card(&self.workspace, row)).collect::<Result<Vec<_>>>()?;
        let (contents, mut outgoing) = (Contents::new(&repo.objects), None);
        for (row, card) in rows.iter().zip(&cards).filter(|(_, card)| closing::go_with_the_code(&card.findings)) {
            let fate = places.fate(card, &cards, &contents)?.filter(|_| self.saw_its_files(card));
            let is_settleable = row.level >= Level::High
                && card.findings.iter().any(|finding| finding.check.is_some())
                && self.index.rows().any(|later| later.passed && later.updated > row.updated);
            let earlier = gone.remove(&row.session).filter(|it| it.0 == state(row)).map(|it| it.1);
            if fate.is_none() && !is_settleable {
                continue;
            }
            // The gate's linking knows work that was moved or renamed, and findings that later sessions settled.
            let (range, parts) = match &mut outgoing {
                Some(read) => read,
                unread => unread.insert(self.outgoing()?),
            };
            let reason = match parts.iter().find(|part| part.card.assessment.session == row.session) {
                Some(part) if part.card.level > Level::Low => None,
                Some(part) if part.is_complete && !part.settled_by.is_empty() => Some(Closed::Superseded),
                Some(part) => fate.filter(|_| part.hunks.is_empty() && !part.has_moved),
                None if !link::links(range, [card].into_iter(), &repo.objects).is_empty() => None,
                None => fate.or(earlier.filter(|&reason| reason == Closed::Superseded)),
            };
            gone.extend(reason.map(|reason| (row.session.clone(), (state(row), reason))));
        }
        let cached = (basis, gone);
        cache::write_compact(&file, &cached);
        Ok(cached.1)
    }

    /// Whether its edits were seen on this disk. Those that were only reported may never have been in a work tree.
    fn saw_its_files(&self, card: &Card) -> bool {
        let is_reported = |event: &Event| matches!(event, Event::Edit(edit) if edit.late);
        let journal = self.workspace.journal(&card.assessment.session).ok().flatten();
        journal.is_some_and(|journal| !journal.events().any(is_reported))
    }

    /// The current branch's own commits with the work tree on top, and the sessions in them.
    fn outgoing(&self) -> Result<(Range, Vec<Part>)> {
        let repo = &self.workspace.repo;
        let mut range = commits::outgoing(repo)?.context("there is no commit yet")?;
        range.commits.push(Commit::of_work_tree(repo, range.tip)?);
        let parts = self.gate(None)?.parts(&range)?;
        Ok((range, parts))
    }
}

/// Changes when the session or its review does.
fn state(row: &CardSummary) -> String {
    format!("{} {} {} {:?}", row.updated, row.score, row.review, row.asked)
}

/// Everywhere that a session's work could be.
struct Places<'a> {
    repo: &'a Repo,
    other_work_trees: Vec<Repo>,
    branches: BTreeMap<String, Oid>,
    /// The main line and the stashes.
    others: Vec<Oid>,
}

impl<'a> Places<'a> {
    fn new(repo: &'a Repo) -> Result<Self> {
        let other_work_trees = repo.location.other_work_trees().into_iter().map(Repo::open).collect::<Result<_>>()?;
        // A stash keeps untracked files in its third parent.
        let stashes = repo.stashes().into_iter().flat_map(|it| [Some(it), repo.commit(&format!("{it}^3")).ok()]);
        let others = stashes.flatten().chain(repo.main_line()?.map(|line| line.tip)).collect();
        Ok(Self { repo, other_work_trees, branches: repo.branch_tips()?, others })
    }

    fn work_trees(&self) -> impl Iterator<Item = &Repo> {
        self.other_work_trees.iter().chain([self.repo])
    }

    /// Changes when the answer for these cards could.
    fn digest(&self, rows: &[&CardSummary]) -> String {
        let paths = rows.iter().flat_map(|row| row.paths.iter().take(WATCHED));
        let files = paths.flat_map(|path| self.work_trees().filter_map(|tree| tree.location.absolute(path).ok()));
        let stamp = |file: std::path::PathBuf| file.symlink_metadata().ok().map(|it| (it.len(), it.modified().ok()));
        let tips = self.branches.values().chain(&self.others).map(Oid::to_string);
        let cards = rows.iter().flat_map(|row| [row.session.clone(), state(row)]);
        text::short_digest(files.map(|file| format!("{:?}", stamp(file))).chain(tips).chain(cards))
    }

    /// What became of a card's work, if it is nowhere any more. `cards` may hold the sessions that replaced it.
    fn fate(&self, card: &Card, cards: &[Card], contents: &Contents) -> Result<Option<Closed>> {
        let (repo, assessment, mut fate) = (self.repo, &card.assessment, Closed::Abandoned);
        let later = || cards.iter().map(|card| &card.assessment).filter(|other| other.updated > assessment.updated);
        let own: Vec<Oid> = assessment.branches.iter().filter_map(|name| self.branches.get(name).copied()).collect();
        let pushed = repo.remotes().into_iter().flat_map(|remote| {
            let at_remote = move |name: &String| repo.reference(&format!("refs/remotes/{remote}/{name}")).ok()?;
            assessment.branches.iter().filter_map(at_remote)
        });
        let far: Vec<Oid> = self.branches.values().chain(&self.others).copied().chain(pushed).collect();
        for file in &assessment.files {
            let mut near = Vec::new();
            for tree in self.work_trees() {
                let StoredFile::File(version) = tree.store_file(&file.path)? else { return Ok(None) };
                near.push(version);
            }
            near.extend(own.iter().map(|&tip| repo.version_in(Some(tip), &file.path)).collect::<Result<Vec<_>>>()?);
            for version in near {
                let others = later().flat_map(|other| &other.files).filter(|other| other.path == file.path);
                let is_replaced = others.flat_map(|other| other.forms()).any(|it| id_of(it.after) == id_of(version));
                match lapse::trace(file, version, contents) {
                    Trace::Absent => {}
                    Trace::Altered if is_replaced => fate = Closed::Superseded,
                    Trace::Altered | Trace::Present => return Ok(None),
                }
            }
            for &tip in &far {
                if lapse::trace(file, repo.version_in(Some(tip), &file.path)?, contents) == Trace::Present {
                    return Ok(None);
                }
            }
        }
        Ok(Some(fate))
    }
}
