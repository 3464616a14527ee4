//! Commits and what they change, and the moves of `HEAD`.

use std::{
    fs::{self, File},
    io::{Read, Seek, SeekFrom},
};

use anyhow::Result;
use gix::{bstr::ByteSlice, objs::Find};

use super::Repo;
use crate::model::{Change, Oid, Version};

/// How many of the latest merges in a selection are searched for sides that they took. Each needs its merge base.
const MAX_MERGES: usize = 100;

#[derive(Clone)]
pub struct Commit {
    pub id: Oid,
    pub parents: Vec<Oid>,
    /// For a merge, only the files that differ from every parent.
    pub changes: Vec<Change>,
    /// The files that both sides of a merge changed, and of which it keeps one side's version whole. Each goes from the
    /// version that is dropped to the one that is kept. They hold no new lines, but someone chose them.
    pub sides_taken: Vec<Change>,
}

impl Commit {
    pub fn new(id: Oid, parents: Vec<Oid>, changes: Vec<Change>) -> Self {
        Self { id, parents, changes, sides_taken: Vec::new() }
    }

    /// What committing the whole work tree onto `parent` would give. Its id is that of its tree.
    pub fn of_work_tree(repo: &Repo, parent: Oid) -> Result<Self> {
        let (objects, tree) = (&repo.objects, repo.scan(false)?.tree);
        Ok(Self::new(tree, vec![parent], objects.diff(objects.tree_of(Some(parent))?, tree)?))
    }
}

/// Who a commit says wrote it, each as "Name <address>".
pub struct Credits {
    pub author: String,
    pub committer: String,
    pub co_authors: Vec<String>,
}

/// One step in the reflog of `HEAD`.
pub struct Move {
    pub from: Option<Oid>,
    pub to: Oid,
    /// It made new content, as a commit does. A checkout, pull or rebase only brings in existing content.
    pub authored: bool,
    /// It commits a merge, or a step of a rebase or cherry-pick, that had stopped. So it may hold both kinds of content.
    pub concludes: bool,
}

impl Repo {
    /// The commits that `git rev-list` selects, parents first.
    pub fn commits(&self, selection: &[String]) -> Result<Vec<Commit>> {
        let listing = self.rev_list(&["--reverse", "--topo-order", "--parents"], selection)?;
        let ids = |line: &str| line.split(' ').map(str::parse).collect();
        let listed: Vec<Vec<Oid>> = listing.lines().map(ids).collect::<Result<_>>()?;
        self.objects.fetch(listed.iter().flatten().filter_map(|&commit| self.objects.tree_id(commit).ok()));
        let read = |mut parents: Vec<Oid>| {
            let id = parents.remove(0);
            self.changes_of(id, &parents).map(|changes| Commit::new(id, parents, changes))
        };
        let mut commits: Vec<Commit> = listed.into_iter().map(read).collect::<Result<_>>()?;
        for merge in commits.iter_mut().rev().filter(|commit| commit.parents.len() == 2).take(MAX_MERGES) {
            merge.sides_taken = self.sides_taken(merge)?;
        }
        self.objects.fetch_versions(commits.iter().flat_map(|commit| &commit.changes));
        Ok(commits)
    }

    /// `None` if the id is not a commit's.
    pub fn credits(&self, commit: Oid) -> Option<Credits> {
        let commit = self.git.find_commit(commit.0).ok()?;
        let (author, message) = (commit.author().ok()?, commit.message_raw_sloppy().to_string());
        let committer = commit.committer().ok()?;
        // A squash leaves trailers in the middle of a message, where git does not look for them.
        let trailers = message.lines().filter_map(|line| line.trim().split_once(':'));
        let co_authors = trailers.filter(|(key, _)| key.eq_ignore_ascii_case("co-authored-by"));
        Some(Credits {
            author: format!("{} <{}>", author.name, author.email),
            committer: format!("{} <{}>", committer.name, committer.email),
            co_authors: co_authors.map(|(_, who)| who.trim().to_owned()).collect(),
        })
    }

    pub fn commit_time(&self, commit: Oid) -> Option<jiff::Timestamp> {
        jiff::Timestamp::from_second(self.git.find_commit(commit.0).ok()?.time().ok()?.seconds).ok()
    }

    /// The message of a commit or an annotated tag.
    pub fn message(&self, id: Oid) -> Option<Vec<u8>> {
        let mut buffer = Vec::new();
        let object = self.objects.try_find(&id.0, &mut buffer).ok()??;
        Some(object.data.split_once_str("\n\n")?.1.to_vec())
    }

    /// The annotated tags that lead from an object to what it names, outermost first.
    pub fn tags_from(&self, id: Oid) -> Vec<Oid> {
        let target = |id: &Oid| Some(Oid(self.git.find_tag(id.0).ok()?.target_id().ok()?.detach()));
        let mut chain: Vec<Oid> = std::iter::successors(Some(id), target).collect();
        chain.pop();
        chain
    }

    /// The commit that an object is or that its tags lead to, and when it was made.
    pub fn peeled(&self, id: Oid) -> Option<(Oid, i64)> {
        let commit = self.git.find_object(id.0).ok()?.peel_to_commit().ok()?;
        Some((Oid(commit.id), commit.time().map_or(0, |time| time.seconds)))
    }

    pub fn has_commit(&self, id: Oid) -> bool {
        self.git.find_commit(id.0).is_ok()
    }

    /// The latest commit that all of these descend from, if this clone has one.
    pub fn merge_base(&self, commits: &[Oid]) -> Option<Oid> {
        let git = self.location.git().args(["merge-base", "--octopus"]).args(commits.iter().map(Oid::to_string));
        git.text().ok()?.parse().ok()
    }

    /// How many commits `git rev-list` selects.
    pub fn count(&self, selection: &[String]) -> Result<usize> {
        Ok(self.rev_list(&["--count"], selection)?.parse()?)
    }

    /// Exclusions go to standard input, as a remote can have more branches than fit on a command line.
    fn rev_list(&self, options: &[&str], selection: &[String]) -> Result<String> {
        let (excluded, rest): (Vec<_>, Vec<_>) = selection.iter().partition(|revision| revision.starts_with('^'));
        let input: String = excluded.iter().flat_map(|revision| [revision.as_str(), "\n"]).collect();
        self.location.git().args(["rev-list", "--stdin"]).args(options).args(rest).args(["--"]).input(input).text()
    }

    pub fn first_parent(&self, commit: Oid) -> Option<Oid> {
        self.git.find_commit(commit.0).ok()?.parent_ids().next().map(|parent| Oid(parent.detach()))
    }

    /// The last commit that changes a path, in the history of `tip`.
    pub fn last_change(&self, tip: Oid, path: &str) -> Result<Option<Oid>> {
        let listing = ["--literal-pathspecs", "rev-list", "-1", &tip.to_string(), "--", path];
        Ok(self.location.git().args(listing).text()?.parse().ok())
    }

    /// A file as a commit has it.
    pub fn version_in(&self, commit: Option<Oid>, path: &str) -> Result<Option<Version>> {
        self.objects.version_at(self.objects.tree_of(commit)?, path)
    }

    pub fn changes_between(&self, old: Option<Oid>, new: Option<Oid>) -> Result<Vec<Change>> {
        self.objects.diff(self.objects.tree_of(old)?, self.objects.tree_of(new)?)
    }

    fn changes_of(&self, commit: Oid, parents: &[Oid]) -> Result<Vec<Change>> {
        let mut changes = self.changes_between(parents.first().copied(), Some(commit))?;
        for &parent in parents.iter().skip(1) {
            let others = self.changes_between(Some(parent), Some(commit))?;
            changes.retain(|change| others.binary_search_by(|other| other.path.cmp(&change.path)).is_ok());
        }
        Ok(changes)
    }

    fn sides_taken(&self, merge: &Commit) -> Result<Vec<Change>> {
        let Some(base) = self.merge_base(&merge.parents) else { return Ok(Vec::new()) };
        self.objects.fetch(self.objects.tree_id(base).ok());
        let changed_by = |side: usize| self.changes_between(Some(base), Some(merge.parents[side]));
        let (theirs, mut taken) = (changed_by(1)?, Vec::new());
        for Change { path, after: ours, .. } in changed_by(0)? {
            let Ok(at) = theirs.binary_search_by(|other| other.path.cmp(&path)) else { continue };
            let (sides, kept) = ([ours, theirs[at].after], self.version_in(Some(merge.id), &path)?);
            let dropped = sides.into_iter().find(|&side| side != kept).filter(|_| sides.contains(&kept));
            taken.extend(dropped.map(|before| Change { path, before, after: kept }));
        }
        Ok(taken)
    }

    /// A position in the reflog of `HEAD`, to ask for the moves after it.
    pub fn reflog_position(&self) -> u64 {
        if self.location.uses_reftable() {
            let count = self.location.git().args(["rev-list", "--walk-reflogs", "--count", "HEAD"]).text();
            return count.ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        }
        fs::metadata(self.location.git_dir.join("logs/HEAD")).map_or(0, |log| log.len())
    }

    /// The moves between two positions, starting from the commit `from`. None if the log is off or was expired.
    pub fn moves(&self, mut from: Option<Oid>, start: u64, end: u64) -> Vec<Move> {
        let entries = if end > start { self.reflog(start, end).unwrap_or_default() } else { Vec::new() };
        let authoring = |message: &str| {
            ["commit:", "commit (amend)", "commit (initial)", "revert:", "am:"]
                .iter()
                .any(|verb| message.starts_with(verb))
        };
        let step = |(to, message): (Oid, String)| {
            let action = message.split(':').next().unwrap_or_default();
            let concludes = ["(merge)", "(cherry-pick)", "(continue)"].iter().any(|end| action.ends_with(end));
            Move { from: from.replace(to), to, authored: authoring(&message), concludes }
        };
        entries.into_iter().map(step).collect()
    }

    fn reflog(&self, start: u64, end: u64) -> Result<Vec<(Oid, String)>> {
        if self.location.uses_reftable() {
            let count = format!("-{}", end - start);
            let log = self
                .location
                .git()
                .args(["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", &count])
                .text()?;
            let entries = log.lines().rev().filter_map(|line| line.split_once(' '));
            return entries.map(|(id, message)| Ok((id.parse()?, message.to_owned()))).collect();
        }
        let (mut log, mut bytes) = (File::open(self.location.git_dir.join("logs/HEAD"))?, Vec::new());
        log.seek(SeekFrom::Start(start))?;
        log.take(end - start).read_to_end(&mut bytes)?;
        let lines = gix::refs::file::log::iter::forward(&bytes).filter_map(Result::ok);
        Ok(lines
            .filter(|line| !line.new_oid().is_null())
            .map(|line| (Oid(line.new_oid()), line.message.to_string()))
            .collect())
    }
}
