//! Where a push goes, and so which of its commits are new there.
//!
//! Tracking refs can be out of date, or describe another host, and may not say which branch is the default. Asking the
//! remote takes time and perhaps a passphrase, so it is asked only when its answer could change what is judged.

use std::{
    cell::OnceCell,
    collections::{BTreeMap, HashSet},
};

use anyhow::Result;

use super::range::{Range, Update, branches_named, spell};
use crate::{
    model::Oid,
    repo::{Repo, history::Commit, main_line::Listing},
    store::remotes::KnownRemotes,
    words::listed,
};

/// The remotes whose main line is the project's own.
const CENTRAL: &str = "origin upstream";

pub struct Destination<'a> {
    repo: &'a Repo,
    remote: &'a str,
    address: String,
    known: KnownRemotes,
    /// Empty if they describe another host.
    tracking: BTreeMap<String, Oid>,
    /// The remote's URL has changed since its tracking refs were written.
    repointed: bool,
    /// Git is pushing now. Otherwise the push is a prediction in an agent's hook, which waits for no network.
    connected: bool,
    listing: OnceCell<Option<Listing>>,
}

/// What one ref of a push sends.
pub struct Outgoing {
    /// The commits that are new at the destination, and have reached no main line elsewhere.
    pub range: Range,
    pub to_main_line: bool,
    /// If the destination also gets commits that have shipped elsewhere, the selection that includes them.
    with_shipped: Option<Vec<String>>,
    /// If the push drops commits from a main line, its present tip and the commit that it goes back to.
    rewind: Option<(Oid, Option<Oid>)>,
}

impl<'a> Destination<'a> {
    pub fn new(repo: &'a Repo, remote: &'a str, connected: bool) -> Result<Self> {
        let (known, address) = (KnownRemotes::read(repo), repo.push_address(remote));
        let (tracking, listing) = (repo.tracking_refs(remote)?, OnceCell::new());
        let repointed = !tracking.is_empty() && known.tracked.get(remote).is_some_and(|tracked| *tracked != address);
        let mut destination = Self { repo, remote, address, known, tracking, repointed, connected, listing };
        if repointed && !destination.has_its_tracked_main_line() {
            destination.tracking.clear();
        } else {
            destination.repointed = false;
            destination.known.tracked.entry(remote.to_owned()).and_modify(|it| it.clone_from(&destination.address));
        }
        Ok(destination)
    }

    fn has_its_tracked_main_line(&self) -> bool {
        let line = self.repo.main_lines(Some(self.remote)).flatten().next();
        line.zip(self.listing()).is_some_and(|(line, listing)| listing.branches.get(&line.branch) == Some(&line.tip))
    }

    /// `None` if the remote is not to be asked, or does not answer.
    fn listing(&self) -> Option<&Listing> {
        let ask = || {
            let listing = self.repo.list_remote(self.remote).ok()?;
            listing.default_branch.iter().for_each(|branch| self.repo.learn_default_branch(self.remote, branch));
            Some(listing)
        };
        self.listing.get_or_init(|| self.connected.then(ask).flatten()).as_ref()
    }

    /// `None` if the ref holds no code: it is for notes, or a tag of something that is no commit.
    pub fn outgoing(&self, update: &Update) -> Result<Option<Outgoing>> {
        let repo = self.repo;
        let tip = repo.commit(&update.local.to_string()).ok();
        let Some(tip) = tip.filter(|_| !update.remote_ref.starts_with("refs/notes/")) else { return Ok(None) };
        let branch = update.remote_ref.strip_prefix("refs/heads/");
        // A predicted update takes the remote's side from a tracking ref.
        let there = update.remote.filter(|_| self.connected || !self.repointed);
        let known =
            there.and_then(|id| repo.commit(&id.to_string()).ok().or_else(|| self.tracking.get(branch?).copied()));
        let (to_main_line, has) = self.already_there(tip, branch, known)?;

        let fork = known.and_then(|known| repo.merge_base(&[known, tip]));
        let is_new_host = fork.is_none() && (to_main_line || self.tracking.is_empty());
        let (all, shipped) = (selection(tip, &has), self.shipped_elsewhere(is_new_host));
        let commits = repo.commits(&selection(tip, has.iter().chain(&shipped)))?;
        let sends_shipped = !shipped.is_empty() && repo.count(&all)? > commits.len();

        let inside: HashSet<Oid> = commits.iter().map(|commit| commit.id).collect();
        let boundary = commits.iter().flat_map(|commit| &commit.parents).rfind(|parent| !inside.contains(parent));
        let boundary = boundary.copied().or(commits.is_empty().then_some(tip));
        let main_line = repo.main_line_names(Some(self.remote)).find_map(|name| self.tracking.get(&name).copied());
        let base = known.filter(|_| to_main_line && !sends_shipped).or(main_line).or(boundary).or(known);
        let tags = repo.tags_from(update.local);
        let spelled = spell(known.filter(|_| !sends_shipped).or(boundary), tags.first().copied().unwrap_or(tip));
        let mut branches = branches_named(repo, &update.local_ref, tip)?;
        branches.extend(branch.map(str::to_owned));
        Ok(Some(Outgoing {
            range: Range { commits, tip, tags, base, branches, spelled },
            to_main_line,
            with_shipped: sends_shipped.then_some(all),
            rewind: known.filter(|_| to_main_line && fork != known).map(|known| (known, fork)),
        }))
    }

    /// Whether `branch` is a main line, and the commits whose history needs no judging. For a main line, that leaves out
    /// what the remote has only on other branches.
    fn already_there(&self, tip: Oid, branch: Option<&str>, known: Option<Oid>) -> Result<(bool, Vec<Oid>)> {
        let names: Vec<String> = self.repo.main_line_names(Some(self.remote)).collect();
        let main_lines = names.iter().filter_map(|name| self.tracking.get(name).copied());
        let sure: Vec<Oid> = known.into_iter().chain(main_lines).collect();
        let onto_main_line = || (true, known.map_or_else(|| sure.clone(), |known| vec![known]));
        if names.iter().any(|name| branch == Some(name)) {
            return Ok(onto_main_line());
        }
        let tracked: Vec<Oid> = sure.iter().chain(self.tracking.values()).copied().collect();
        if !self.tracking.is_empty()
            && self.repo.count(&selection(tip, &sure))? == self.repo.count(&selection(tip, &tracked))?
        {
            return Ok((false, sure));
        }
        Ok(match self.listing() {
            Some(listing) if branch.is_some() && listing.default_branch.as_deref() == branch => onto_main_line(),
            Some(listing) => {
                // Where a branch has moved on to commits that this clone lacks, it still has those that were fetched.
                let held = listing.branches.iter().filter_map(|(name, id)| {
                    if self.repo.has_commit(*id) { Some(id) } else { self.tracking.get(name) }
                });
                (false, sure.iter().chain(held).copied().collect())
            }
            // Any branch that it has could be its default one.
            None if known.is_some() && self.repo.default_branch(self.remote).is_none() => (false, sure),
            None => (false, tracked),
        })
    }

    /// The tips of main lines at other hosts. For a host that has the project already, a stranger's fork is none.
    fn shipped_elsewhere(&self, is_new_host: bool) -> Vec<Oid> {
        let mut remotes = self.repo.remotes();
        remotes.retain(|name| if name == self.remote { self.repointed } else { is_new_host || listed(CENTRAL, name) });
        let lines = remotes.iter().flat_map(|name| self.repo.main_lines(Some(name))).flatten().map(|line| line.tip);
        let passed =
            self.known.passed.iter().filter(|(address, tip)| **address != self.address && self.repo.has_commit(**tip));
        lines.chain(passed.flat_map(|(address, tip)| self.arrived_at(address, *tip))).collect()
    }

    /// How much of a push that the gate let onto a main line got there. It may have been a dry run, or rejected by the
    /// host, which only the tracking refs for that address can show.
    fn arrived_at(&self, address: &str, tip: Oid) -> Vec<Oid> {
        let remotes = self.known.tracked.iter().filter(|(_, tracked)| *tracked == address);
        let lines: Vec<_> = remotes.flat_map(|(name, _)| self.repo.main_lines(Some(name))).flatten().collect();
        if lines.is_empty() {
            return vec![tip];
        }
        lines.iter().filter_map(|line| self.repo.merge_base(&[tip, line.tip])).collect()
    }

    /// Notes the remote's URL, and the commit that the gate let onto its main line, if there is one.
    pub fn remember(mut self, passed: Option<Oid>) -> Result<()> {
        self.known.passed.extend(passed.map(|tip| (self.address, tip)));
        self.known.write(self.repo)
    }
}

impl Outgoing {
    /// All that the push sends after `since`, if some of it has shipped elsewhere. It has no branch, so that only content
    /// links a session to it.
    pub fn with_shipped(&self, repo: &Repo, since: Option<Oid>) -> Result<Option<Range>> {
        let Some(mut selection) = self.with_shipped.clone() else { return Ok(None) };
        selection.extend(since.map(|since| format!("^{since}")));
        Ok(Some(self.beside(repo.commits(&selection)?)))
    }

    pub fn rewinds(&self) -> bool {
        self.rewind.is_some()
    }

    /// What going back does to the main line's files, as one commit. It may bring back work that was reverted.
    pub fn undoing(&self, repo: &Repo) -> Result<Option<Range>> {
        let Some((from, Some(to))) = self.rewind else { return Ok(None) };
        let changes = repo.changes_between(Some(from), Some(to))?;
        Ok(Some(self.beside(vec![Commit::new(to, vec![from], changes)])))
    }

    fn beside(&self, commits: Vec<Commit>) -> Range {
        Range { commits, base: self.range.base, ..Range::empty(self.range.tip) }
    }
}

/// The history of `tip` without that of `others`, as `git rev-list` takes it.
fn selection<'a>(tip: Oid, others: impl IntoIterator<Item = &'a Oid>) -> Vec<String> {
    [tip.to_string()].into_iter().chain(others.into_iter().map(|other| format!("^{other}"))).collect()
}
