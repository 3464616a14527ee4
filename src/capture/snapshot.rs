//! Taking a snapshot: a snapshot of a work tree, compared with the session's previous one.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use anyhow::Result;
use jiff::Timestamp;

use super::{Recorder, nested, origin};
use crate::{
    model::{Change, Event, Oid, Site, Snapshot},
    repo::{Location, Repo, Scan, ScanMode, resolved, slashed},
    shell::{Git, Script},
    store::{file_log, journal::Writer},
};

impl Recorder<'_> {
    /// Looks at this work tree, last, and at the repository's other work trees that hold any of `places`.
    /// `ran` is the command that is ending or running.
    pub(super) fn look_around(
        &self,
        journal: &mut Writer,
        places: &BTreeSet<String>,
        ran: Option<&Script>,
        scan_mode: ScanMode,
    ) -> Result<(Site, Scan)> {
        let linked = self.has_other_work_trees();
        let mut seen = BTreeSet::from([self.location.root.clone()]);
        for other in places.iter().filter(|_| linked).filter_map(|place| self.work_tree_at(Path::new(place))) {
            if seen.insert(other.root.clone()) {
                snapshot(
                    &Repo::open(other)?,
                    journal,
                    ran,
                    if let ScanMode::Quick(_) = scan_mode { ScanMode::Quick(&[]) } else { scan_mode },
                )?;
            }
        }
        snapshot(self.repo()?, journal, ran, scan_mode)
    }

    /// Looks closely at every work tree that the session has been in.
    pub(super) fn snapshot_everywhere(&self, journal: &mut Writer) -> Result<()> {
        let roots = self.roots(journal)?;
        self.look_around(journal, &roots, None, ScanMode::Thorough).map(drop)
    }

    /// The work trees that the session has been in, if there are several to choose from.
    pub(super) fn roots(&self, journal: &mut Writer) -> Result<BTreeSet<String>> {
        let leads = [r#""look":{"site":{"root":"#, r#""edit":{"site":{"root":"#];
        if self.has_other_work_trees() { journal.strings_after(&leads) } else { Ok(BTreeSet::new()) }
    }

    fn has_other_work_trees(&self) -> bool {
        self.location.common_dir.join("worktrees").exists()
    }

    /// The work tree of this repository that holds `path`.
    pub(super) fn work_tree_at(&self, path: &Path) -> Option<Location> {
        Location::find(&resolved(path)).filter(|found| found.common_dir == self.location.common_dir)
    }
}

fn snapshot(repo: &Repo, journal: &mut Writer, ran: Option<&Script>, scan_mode: ScanMode) -> Result<(Site, Scan)> {
    let mut previous = last_snapshot(repo, journal)?;
    if let Some(start) = ran.filter(|_| previous.is_none()).and_then(|script| start_of_new_work_tree(repo, script)) {
        journal.append(Event::Snapshot(start.clone()))?;
        previous = Some(start);
    }
    let (snapshot, scan) = compare(repo, previous.as_ref(), ran, || repo.scan_incrementally(scan_mode))?;
    let site = snapshot.site.clone();
    append_snapshot(repo, journal, snapshot)?;
    Ok((site, scan))
}

pub(super) fn bare_snapshot(site: Site, tree: Oid, taken: Timestamp) -> Snapshot {
    Snapshot {
        site,
        tree,
        changes: vec![],
        edits: vec![],
        committed: BTreeMap::new(),
        taken,
        reflog: 0,
        file_log: 0,
        stash: None,
        nested: BTreeMap::new(),
    }
}

/// For a work tree that the command itself added, the snapshot that could not be taken before: the commit it began with.
fn start_of_new_work_tree(repo: &Repo, script: &Script) -> Option<Snapshot> {
    let adds = |git: Git| git.subcommand == "worktree" && git.args.first().is_some_and(|verb| verb.text == "add");
    let is_new =
        repo.location.git_dir != repo.location.common_dir && script.commands.iter().filter_map(Git::of).any(adds);
    let head = Some(is_new.then(|| repo.moves(None, 0, repo.reflog_position()))?.first()?.to);
    let start =
        bare_snapshot(Site { head, ..repo.site().ok()? }, repo.objects.tree_of(head).ok()?, Timestamp::UNIX_EPOCH);
    Some(Snapshot { file_log: file_log::position(&repo.location), stash: repo.reference("refs/stash").ok()?, ..start })
}

/// The session's latest snapshot at this work tree.
pub fn last_snapshot(repo: &Repo, journal: &mut Writer) -> Result<Option<Snapshot>> {
    let root = slashed(&repo.location.root);
    journal.latest("\"look\":", |event| match event {
        Event::Snapshot(snapshot) if snapshot.site.root == root => Some(snapshot),
        _ => None,
    })
}

/// Takes a snapshot, and finds what has happened since the `previous` look.
pub fn compare(
    repo: &Repo,
    previous: Option<&Snapshot>,
    ran: Option<&Script>,
    scan: impl FnOnce() -> Result<Scan>,
) -> Result<(Snapshot, Scan)> {
    let since = |previous: &Snapshot| file_log::since(&repo.location, &previous.site.root, previous.file_log);
    let written = || previous.map(since).unwrap_or_default();
    let (mut snapshot, scan) = compare_own(repo, previous, ran, &written, scan)?;
    nested::enter(repo, previous, &mut snapshot, &scan, ran);
    Ok((snapshot, scan))
}

/// The same, without entering other repositories. `written` gives the edits of file tools since the previous snapshot.
pub(super) fn compare_own(
    repo: &Repo,
    previous: Option<&Snapshot>,
    ran: Option<&Script>,
    written: &dyn Fn() -> Vec<Change>,
    scan: impl FnOnce() -> Result<Scan>,
) -> Result<(Snapshot, Scan)> {
    // Positions are read first: what lands during the snapshot is then considered again by the next snapshot.
    let (file_log, reflog) = (file_log::position(&repo.location), repo.reflog_position());
    let (site, taken) = (repo.site()?, Timestamp::now());
    let scan = scan()?;
    let stash = repo.reference("refs/stash")?;
    let mut snapshot = Snapshot { reflog, file_log, stash, ..bare_snapshot(site, scan.tree, taken) };
    let from_head = |snapshot: &Snapshot| repo.objects.diff(repo.objects.tree_of(snapshot.site.head)?, snapshot.tree);
    match previous.map(|previous| (repo.objects.diff(previous.tree, snapshot.tree), previous)) {
        Some((Ok(changes), previous)) => {
            snapshot.changes = changes;
            origin::trace(repo, previous, &mut snapshot, &scan, ran, written)?;
        }
        // `git gc` took part of the previous snapshot, so all that is known is that something changed.
        Some((Err(_), previous)) => {
            snapshot.changes = vec![origin::unknown_change(previous, &snapshot)];
            snapshot.edits = from_head(&snapshot)?;
        }
        None if ran.is_some() => snapshot.edits = from_head(&snapshot)?,
        None => {}
    }
    Ok((snapshot, scan))
}

pub fn append_snapshot(repo: &Repo, journal: &mut Writer, snapshot: Snapshot) -> Result<()> {
    keep_edits(repo, &snapshot)?;
    journal.append(Event::Snapshot(snapshot))
}

pub(super) fn keep_edits(repo: &Repo, snapshot: &Snapshot) -> Result<()> {
    snapshot.edits.iter().flat_map(|edit| [edit.before, edit.after]).try_for_each(|version| repo.objects.keep(version))
}
