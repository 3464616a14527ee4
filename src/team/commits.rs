//! Finding the commits that sharing and audits are about.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::{
    gate::{
        annotate,
        link::{Contents, Linker},
        range::Range,
    },
    model::Change,
    repo::Repo,
    review::Card,
    text,
};

/// How many of the commits that follow a session and change its files are searched for its work.
const SEARCHED: usize = 200;

/// The commits of `HEAD` that the main line lacks, or failing those, the latest that no remote has.
pub fn outgoing(repo: &Repo) -> Result<Option<Range>> {
    let unmerged = repo.main_line()?.and_then(|line| Range::named(repo, &format!("{}..HEAD", line.tip.short())).ok());
    match unmerged {
        Some(range) if !range.commits.is_empty() => Ok(Some(range)),
        _ => annotate::recent(repo, None),
    }
}

/// Replaces each change whose versions this clone lacks with the commits that hold the session's work on that file.
/// Records hold no file contents, so a teammate's session can be read only this way.
pub fn fill_in(repo: &Repo, card: &Card, changes: Vec<Change>) -> Result<Vec<Change>> {
    let is_lost =
        |change: &&Change| change.before.iter().chain(&change.after).any(|version| repo.objects.is_lost(version.id));
    let lost: BTreeSet<String> = changes.iter().filter(is_lost).map(|change| change.path.clone()).collect();
    if lost.is_empty() {
        return Ok(changes);
    }
    let start = card.assessment.head.filter(|&head| repo.objects.tree_of(Some(head)).is_ok());
    let revisions = start.map(|head| format!("^{head}")).into_iter().chain(["--".to_owned()]);
    let input: Vec<String> = revisions.chain(lost.iter().map(|path| text::path_from_text(path).to_string())).collect();
    let listing = ["--literal-pathspecs", "rev-list", "--reverse", "--branches", "--remotes", "HEAD", "--stdin"];
    let ids = repo.location.git().args(listing).input(input.join("\n") + "\n").text()?;
    if ids.is_empty() {
        return Ok(changes);
    }
    let commits = repo
        .commits(&ids.lines().take(SEARCHED).map(str::to_owned).chain(["--no-walk".to_owned()]).collect::<Vec<_>>())?;
    let contents = Contents::with_trees(&repo.objects);
    let linked = Linker::new(&commits, &contents).link(&card.assessment, true).unwrap_or_default().commits;
    let mut committed: Vec<Change> = Vec::new();
    for change in linked.keys().flat_map(|&index| &commits[index].changes) {
        if lost.contains(&change.path) && !committed.contains(change) {
            committed.push(change.clone());
        }
    }
    let mut filled: Vec<Change> =
        changes.into_iter().filter(|own| committed.iter().all(|other| other.path != own.path)).collect();
    filled.extend(committed);
    filled.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(filled)
}
