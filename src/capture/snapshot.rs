//! Taking a snapshot: scanning a work tree, and comparing it with the session's previous snapshot.

use std::{cell::LazyCell, collections::BTreeSet, fs, path::Path};

use anyhow::Result;
use jiff::Timestamp;

use super::{
    ABANDONED, ParsedCommand, Recorder,
    origin::{self, CLOCK_MARGIN},
};
use crate::{
    model::{Change, Event, Nested, Site, Snapshot},
    repo::{Location, Repo, Scan, ScanMode, last_written, resolved, slashed},
    shell::{Git, Script},
    store::{file_log, journal::Writer},
    text,
};

impl Recorder<'_> {
    /// Takes snapshots of the repository's other work trees that hold any of `places`, and then of this one.
    /// `ran` is the command that is ending or running.
    pub(super) fn snapshot_work_trees(
        &self,
        journal: &mut Writer,
        places: &BTreeSet<String>,
        ran: Option<&ParsedCommand>,
        scan_mode: ScanMode,
    ) -> Result<(Snapshot, Scan)> {
        let linked = self.has_other_work_trees();
        let mut seen = BTreeSet::from([self.location.root.clone()]);
        for other in places.iter().filter(|_| linked).filter_map(|place| self.work_tree_at(Path::new(place))) {
            if seen.insert(other.root.clone()) {
                let scan_mode = if let ScanMode::Quick(_) = scan_mode { ScanMode::Quick(&[]) } else { scan_mode };
                self.moved_to(other).snapshot(journal, ran, scan_mode)?;
            }
        }
        self.snapshot(journal, ran, scan_mode)
    }

    fn snapshot(
        &self,
        journal: &mut Writer,
        ran: Option<&ParsedCommand>,
        scan_mode: ScanMode,
    ) -> Result<(Snapshot, Scan)> {
        let (repo, script) = (self.repo()?, ran.map(|ran| &ran.script));
        let mut previous = last_snapshot(repo, journal)?;
        if let Some(start) = script.filter(|_| previous.is_none()).and_then(|it| start_of_new_work_tree(repo, it)) {
            journal.append(Event::Snapshot(start.clone()))?;
            previous = Some(start);
        }
        let (mut snapshot, scan) = compare(repo, previous.as_ref(), script, || repo.scan_incrementally(scan_mode))?;
        let began_here = |ran: &&ParsedCommand| !ran.command.late && ran.command.site.root == snapshot.site.root;
        if let Some((ran, previous)) = ran.filter(began_here).zip(previous) {
            self.add_commits_made_elsewhere(journal, ran, &previous, &mut snapshot)?;
        }
        append_snapshot(repo, journal, snapshot.clone())?;
        Ok((snapshot, scan))
    }

    /// Takes a thorough snapshot of every work tree that the session has been in.
    pub(super) fn snapshot_everywhere(&self, journal: &mut Writer) -> Result<()> {
        let roots = self.roots(journal)?;
        self.snapshot_work_trees(journal, &roots, None, ScanMode::Thorough).map(drop)
    }

    /// The work trees that the session has been in, if there are several to choose from.
    pub(super) fn roots(&self, journal: &mut Writer) -> Result<BTreeSet<String>> {
        // A snapshot is stored under the name `look`.
        let prefixes = [r#""look":{"site":{"root":"#, r#""edit":{"site":{"root":"#];
        if self.has_other_work_trees() { journal.strings_after(&prefixes) } else { Ok(BTreeSet::new()) }
    }

    fn has_other_work_trees(&self) -> bool {
        self.location.common_dir.join("worktrees").exists()
    }

    /// The work tree of this repository that holds `path`.
    pub(super) fn work_tree_at(&self, path: &Path) -> Option<Location> {
        Location::find(&resolved(path)).filter(|found| found.common_dir == self.location.common_dir)
    }
}

/// A first snapshot for a work tree that the command itself added, made from the commit that it began with.
fn start_of_new_work_tree(repo: &Repo, script: &Script) -> Option<Snapshot> {
    let adds = |git: Git| git.subcommand == "worktree" && git.args.first().is_some_and(|verb| verb.text == "add");
    let is_new =
        repo.location.git_dir != repo.location.common_dir && script.commands.iter().filter_map(Git::of).any(adds);
    let head = Some(is_new.then(|| repo.moves(None, 0, repo.reflog_position()))?.first()?.to);
    let start =
        Snapshot::new(Site { head, ..repo.site().ok()? }, repo.objects.tree_of(head).ok()?, Timestamp::UNIX_EPOCH);
    Some(Snapshot { file_log: file_log::position(&repo.location), stash: repo.reference("refs/stash").ok()?, ..start })
}

/// The session's latest snapshot of this work tree.
pub fn last_snapshot(repo: &Repo, journal: &mut Writer) -> Result<Option<Snapshot>> {
    let root = slashed(&repo.location.root);
    journal.latest("\"look\":", |event| match event {
        Event::Snapshot(snapshot) if snapshot.site.root == root => Some(snapshot),
        _ => None,
    })
}

/// Takes a snapshot, and finds what has happened since the `previous` one.
pub fn compare(
    repo: &Repo,
    previous: Option<&Snapshot>,
    ran: Option<&Script>,
    scan: impl FnOnce() -> Result<Scan>,
) -> Result<(Snapshot, Scan)> {
    let since = |previous: &Snapshot| file_log::since(&repo.location, &previous.site.root, previous.file_log);
    let written = || previous.map(since).unwrap_or_default();
    let (mut snapshot, scan) = compare_without_nested(repo, previous, ran, &written, scan)?;
    add_nested(repo, previous, &mut snapshot, &scan, ran);
    if previous.is_some_and(|previous| snapshot.taken.duration_since(previous.taken) >= ABANDONED) {
        let written = |path: &str| Timestamp::try_from(last_written(&repo.location.absolute(path).ok()?)?).ok();
        snapshot.written = snapshot.edits.iter().filter_map(|it| Some((it.path.clone(), written(&it.path)?))).collect();
    }
    Ok((snapshot, scan))
}

/// [`compare`] without nested repositories. `written` gives the edits of file tools since the previous snapshot.
fn compare_without_nested(
    repo: &Repo,
    previous: Option<&Snapshot>,
    ran: Option<&Script>,
    written: &dyn Fn() -> Vec<Change>,
    scan: impl FnOnce() -> Result<Scan>,
) -> Result<(Snapshot, Scan)> {
    // The logs' positions are read before the scan, so the next snapshot also considers what happens during it.
    let (file_log, reflog) = (file_log::position(&repo.location), repo.reflog_position());
    let (site, taken) = (repo.site()?, Timestamp::now());
    let scan = scan()?;
    let stash = repo.reference("refs/stash")?;
    let mut snapshot = Snapshot { reflog, file_log, stash, ..Snapshot::new(site, scan.tree, taken) };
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

fn keep_edits(repo: &Repo, snapshot: &Snapshot) -> Result<()> {
    snapshot.edits.iter().flat_map(|edit| [edit.before, edit.after]).try_for_each(|version| repo.objects.keep(version))
}

/// Adds what changed in submodules and other repositories inside the work tree, by its whole path. Each is compared
/// with its own earlier state and reflog.
fn add_nested(repo: &Repo, previous: Option<&Snapshot>, snapshot: &mut Snapshot, scan: &Scan, ran: Option<&Script>) {
    let known = previous.into_iter().flat_map(|previous| previous.nested.keys());
    let mut folders: BTreeSet<String> = scan.repositories.iter().chain(known).cloned().collect();
    let since = previous.map_or(snapshot.file_log, |previous| previous.file_log);
    let root = snapshot.site.root.clone();
    let written = LazyCell::new(|| file_log::since(&repo.location, &root, since));
    while let Some(folder) = folders.pop_first() {
        let is_ignored = || !scan.repositories.contains(&folder) && repo.is_folder_ignored(&folder).unwrap_or(true);
        let Some(inner) = repo.nested(&folder).filter(|_| !is_ignored()) else { continue };
        let written_here = || {
            let inside = |edit: &Change| Some(Change { path: text::path_below(&edit.path, &folder)?, ..edit.clone() });
            written.iter().filter_map(inside).collect()
        };
        // A damaged repository, such as a test's fixture, must not stop the recording of the one around it.
        let Ok((found, deeper)) = compare_nested(&inner, &folder, previous, ran, &written_here) else { continue };
        let whole = |path: &str| text::path_in(&folder, path);
        let moved = |change: Change| Change { path: whole(&change.path), ..change };
        folders.extend(deeper.repositories.iter().map(|path| whole(path)));
        snapshot.changes.extend(found.changes.into_iter().map(moved));
        snapshot.edits.extend(found.edits.into_iter().map(moved));
        snapshot.older.extend(found.older.iter().map(|path| whole(path)));
        snapshot.committed.extend(found.committed.into_iter().map(|(path, version)| (whole(&path), version)));
        snapshot.nested.insert(
            folder,
            Nested { tree: found.tree, head: found.site.head, reflog: found.reflog, stash: found.stash },
        );
    }
}

fn compare_nested(
    inner: &Repo,
    folder: &str,
    previous: Option<&Snapshot>,
    ran: Option<&Script>,
    written: &dyn Fn() -> Vec<Change>,
) -> Result<(Snapshot, Scan)> {
    let earlier = |previous: &Snapshot| {
        let known = previous.nested.get(folder).copied();
        let Nested { tree, head, reflog, stash } = known.map_or_else(|| nested_start(inner, previous.taken), Ok)?;
        anyhow::Ok(Snapshot { reflog, stash, ..Snapshot::new(Site { head, ..Site::default() }, tree, previous.taken) })
    };
    let earlier = previous.map(earlier).transpose()?;
    let (snapshot, scan) = compare_without_nested(inner, earlier.as_ref(), ran, written, || inner.scan(false))?;
    keep_edits(inner, &snapshot)?;
    Ok((snapshot, scan))
}

/// The state to compare with, for a repository that the previous snapshot (`taken` then) did not see. A new one starts
/// from what it cloned, or from nothing. One that was only moved here starts from its `HEAD`.
fn nested_start(inner: &Repo, taken: Timestamp) -> Result<Nested> {
    let created = fs::metadata(&inner.location.git_dir).and_then(|found| found.created()).ok();
    let is_new = created.and_then(|at| Timestamp::try_from(at).ok()).is_some_and(|at| at >= taken - CLOCK_MARGIN);
    let position = inner.reflog_position();
    let first = is_new.then(|| inner.moves(None, 0, position).into_iter().next()).flatten();
    let (head, reflog) = match first {
        Some(first) => ((!first.authored).then_some(first.to), 0),
        None => (inner.reference("HEAD")?, position),
    };
    Ok(Nested { tree: inner.objects.tree_of(head)?, head, reflog, stash: inner.reference("refs/stash")? })
}
