//! Changes whose contents were not recorded. Any newer commit that changes the same file may hold them.

use std::collections::HashSet;

use crate::{
    judge::timeline::is_within,
    model::{Assessment, Change, FileKind, Oid},
    repo::history::Commit,
};

/// Pairs of a commit and a session's head, where the commit is that head or an ancestor of it.
pub type Ancestry = HashSet<(Oid, Oid)>;

/// Whether a commit that is newer than a session changes one of its files whose contents were not recorded.
pub fn may_hold_untraceable(commits: &[Commit], assessment: &Assessment, ancestry: &Ancestry) -> bool {
    let is_newer = |commit: &Commit| assessment.head.is_none_or(|head| !ancestry.contains(&(commit.id, head)));
    changing_untraceable(commits, assessment).into_iter().any(is_newer)
}

pub fn changing_untraceable<'a>(commits: &'a [Commit], assessment: &Assessment) -> Vec<&'a Commit> {
    let paths: HashSet<&String> =
        assessment.files.iter().filter(|file| !file.is_traceable()).map(|file| &file.path).collect();
    if paths.is_empty() {
        return Vec::new();
    }
    let changes_one = |change: &Change| {
        paths.contains(&change.path)
            || (moves_submodule(change) && paths.iter().any(|path| is_within(path, &change.path)))
    };
    commits.iter().filter(|commit| commit.changes.iter().any(changes_one)).collect()
}

/// Whether a change points a submodule at another commit, which may hold any work done inside it.
pub fn moves_submodule(change: &Change) -> bool {
    change.after.is_some_and(|version| version.kind == FileKind::Submodule)
}
