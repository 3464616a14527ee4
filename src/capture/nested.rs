//! The part of a snapshot that enters submodules and other repositories inside the work tree.
//!
//! Each is compared with its own earlier state and reflog. What changed there joins the snapshot, by its whole path.

use std::{cell::LazyCell, collections::BTreeSet, fs};

use anyhow::Result;
use jiff::Timestamp;

use super::{
    origin::CLOCK_MARGIN,
    snapshot::{bare_snapshot, compare_own, keep_edits},
};
use crate::{
    model::{Change, Nested, Site, Snapshot},
    repo::{Repo, Scan},
    shell::Script,
    store::file_log,
    text,
};

pub(super) fn enter(
    repo: &Repo,
    previous: Option<&Snapshot>,
    snapshot: &mut Snapshot,
    scan: &Scan,
    ran: Option<&Script>,
) {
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
        let Ok((seen, deeper)) = look_inside(&inner, &folder, previous, ran, &written_here) else { continue };
        let whole = |path: &str| text::path_in(&folder, path);
        let moved = |change: Change| Change { path: whole(&change.path), ..change };
        folders.extend(deeper.repositories.iter().map(|path| whole(path)));
        snapshot.changes.extend(seen.changes.into_iter().map(moved));
        snapshot.edits.extend(seen.edits.into_iter().map(moved));
        snapshot.committed.extend(seen.committed.into_iter().map(|(path, version)| (whole(&path), version)));
        snapshot
            .nested
            .insert(folder, Nested { tree: seen.tree, head: seen.site.head, reflog: seen.reflog, stash: seen.stash });
    }
}

fn look_inside(
    inner: &Repo,
    folder: &str,
    previous: Option<&Snapshot>,
    ran: Option<&Script>,
    written: &dyn Fn() -> Vec<Change>,
) -> Result<(Snapshot, Scan)> {
    let earlier = |previous: &Snapshot| {
        let known = previous.nested.get(folder).copied();
        let Nested { tree, head, reflog, stash } = known.map_or_else(|| start(inner, previous.taken), Ok)?;
        anyhow::Ok(Snapshot { reflog, stash, ..bare_snapshot(Site { head, ..Site::default() }, tree, previous.taken) })
    };
    let earlier = previous.map(earlier).transpose()?;
    let (snapshot, scan) = compare_own(inner, earlier.as_ref(), ran, written, || inner.scan(false))?;
    keep_edits(inner, &snapshot)?;
    Ok((snapshot, scan))
}

/// The state from which to measure a repository that the snapshot `taken` earlier did not see. One that was made since
/// began with what it cloned, or with nothing. One that was only moved here brought its commits along.
fn start(inner: &Repo, taken: Timestamp) -> Result<Nested> {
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
