//! Writing records into packs, one for each session, and pruning those that are merged.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
};

use anyhow::Result;

use super::{
    commits,
    import::{Pack, Rejected},
};
use crate::{
    gate::{self, Gate, link, range},
    model::ReviewState,
    repo::{Repo, history::Commit},
    review::CardSummary,
    store::{
        self,
        packs::{self, PackBlob},
        records::{self, Record},
    },
};

pub struct Export<'a> {
    gate: &'a Gate<'a>,
    /// The intact packs of the work tree.
    present: &'a [Pack],
    /// The sessions whose work is on its way to the main line. CI will look for their packs.
    outgoing: HashSet<String>,
}

impl<'a> Export<'a> {
    pub fn new(gate: &'a Gate<'a>, present: &'a [Pack]) -> Result<Self> {
        Ok(Self { gate, present, outgoing: outgoing(gate)? })
    }

    /// Packs the unpacked records of this branch's sessions, or of `all` sessions. Returns the new packs' paths.
    ///
    /// A rejected pack's records count as unpacked. With `mend`, an intact pack of the same name replaces it.
    pub fn write(&self, all: bool, mend: bool) -> Result<Vec<String>> {
        let (workspace, location) = (self.gate.workspace, &self.gate.workspace.repo.location);
        let history = Pack::on_branch(&workspace.repo)?;
        let history = history.iter().filter(|pack| packs::name_for(&pack.content) == pack.path);
        let present: HashSet<&[u8]> = self.present.iter().flat_map(|pack| records::lines(&pack.content)).collect();
        let mut shared = present.clone();
        shared.extend(history.flat_map(|pack| records::lines(&pack.content)));

        let names = location.branch().map(|branch| range::names_of(&workspace.repo, branch));
        let is_here = |row: &CardSummary| match &names {
            Some(names) => names.iter().any(|name| row.branches.contains(name)),
            None => row.branches.is_empty(),
        };
        let ran_here = |row: &CardSummary| is_here(row) && (!row.foreign || row.review != ReviewState::Pending);
        // A session that is already packed here gets its later reviews packed too, whatever branch it ran on.
        let packed = sessions_in(shared.iter().copied());
        let is_outgoing = |session: &str| self.outgoing.contains(session);
        let chosen =
            |row: &&CardSummary| all || ran_here(row) || packed.contains(&row.session) || is_outgoing(&row.session);

        let mut written = Vec::new();
        for session in self.gate.index.rows().filter(chosen).map(|row| Some(row.session.as_str())).chain([None]) {
            let note = workspace.note(session)?;
            let counts =
                |line: &&[u8]| Record::parse(line).is_ok_and(|record| record.holder(&workspace.trust).is_some());
            let is_new = |line: &&[u8]| !shared.contains(line);
            // Pruned records are packed again only if their session is outgoing or has new records.
            let is_active =
                |session| is_outgoing(session) || records::lines(&note).filter(is_new).any(|line| counts(&line));
            let whole = session.is_some_and(is_active);
            let lacking =
                records::lines(&note).filter(|line| if whole { !present.contains(line) } else { is_new(line) });
            let (path, content) = packs::assemble(lacking.filter(counts));
            // A file of that name is a rejected pack, which otherwise stays for people to look at.
            if !content.is_empty() && (mend || !location.absolute(&path)?.exists()) {
                super::write(location, &path, &content)?;
                written.push(path);
            }
        }
        Ok(written)
    }

    /// Deletes the packs that the main line has, and so keeps in its history, unless the gate still needs them.
    pub fn prune(&self) -> Result<Vec<String>> {
        let repo = &self.gate.workspace.repo;
        let merged = PackBlob::between(repo, None, repo.main_line()?.map(|line| line.tip))?;
        let merged: HashSet<String> = merged.into_iter().map(|pack| pack.path).collect();
        let flagged = self.gate.index.rows().filter(|row| row.review == ReviewState::Flagged);
        let needed: HashSet<&String> =
            self.gate.blocking().chain(flagged).map(|row| &row.session).chain(&self.outgoing).collect();
        let mut pruned = Vec::new();
        for pack in self.present.iter().filter(|pack| merged.contains(&pack.path)) {
            if !sessions_in(records::lines(&pack.content)).iter().any(|session| needed.contains(session)) {
                fs::remove_file(repo.location.absolute(&pack.path)?)?;
                pruned.push(pack.path.clone());
            }
        }
        Ok(pruned)
    }
}

fn sessions_in<'a>(lines: impl Iterator<Item = &'a [u8]>) -> BTreeSet<String> {
    lines.filter_map(|line| Record::skim(line)?.session().map(str::to_owned)).collect()
}

/// The sessions whose changes are in the outgoing commits, or not committed yet.
pub(super) fn outgoing(gate: &Gate) -> Result<HashSet<String>> {
    let repo = &gate.workspace.repo;
    let Some(mut range) = commits::outgoing(repo)? else { return Ok(HashSet::new()) };
    store::prepare(&repo.location)?;
    range.commits.push(Commit::of_work_tree(repo, range.tip)?);
    let cards = gate.known_in(&range)?;
    let ancestry = gate::ancestry(repo, &range, cards.iter());
    let untraceable =
        cards.iter().filter(|card| link::may_hold_untraceable(&range.commits, &card.assessment, &ancestry));
    let linked = link::links(&range, cards.iter(), &repo.objects).into_iter().map(|(card, ..)| card);
    Ok(linked.chain(untraceable).map(|card| card.assessment.session.clone()).collect())
}

/// Commits the packs and nothing else: whatever else is staged stays so. Returns whether there was anything to commit.
pub fn commit(repo: &Repo, rejected: &[Rejected]) -> Result<bool> {
    let left_out = rejected.iter().map(|rejected| format!(":(exclude,literal){}", rejected.pack));
    let paths: Vec<String> = ["--".to_owned(), packs::pathspec()].into_iter().chain(left_out).collect();
    let git = |args: &[&str]| repo.location.git().args(args).args(&paths).text();
    if git(&["status", "--porcelain", "--ignored", "--untracked-files=all"])?.is_empty() {
        return Ok(false);
    }
    // Where every pack was pruned and that is staged, there is nothing to add.
    if !git(&["ls-files", "--cached", "--others"])?.is_empty() {
        git(&["add", "--all", "--force", "--sparse"])?;
    }
    if git(&["diff", "--cached", "--name-only"])?.is_empty() {
        return Ok(false);
    }
    git(&["commit", "--quiet", "--only", "--message", "chore: sync git foreman records"])?;
    Ok(true)
}
