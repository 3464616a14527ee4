//! Commits that a command line made where no snapshot sees them: in a work tree that it then removed, or in a clone.

use std::{collections::BTreeMap, path::Path};

use anyhow::Result;

use super::{ParsedCommand, Recorder};
use crate::{
    judge::timeline::{self, is_within},
    model::{Change, Event, Oid, Snapshot},
    repo::{Repo, resolved, slashed},
    shell::{Git, Host},
    store::journal::Writer,
    words::listed,
};

/// A command of the line that commits elsewhere.
struct Committer {
    dir: Option<String>,
    /// The first line of its message, or nothing if the line does not show it.
    subject: String,
}

impl Recorder<'_> {
    /// Adds to a snapshot's edits what such commits change, if they have reached this repository.
    pub(super) fn add_commits_made_elsewhere(
        &self,
        journal: &mut Writer,
        ran: &ParsedCommand,
        previous: &Snapshot,
        snapshot: &mut Snapshot,
    ) -> Result<()> {
        let committers = self.committers(ran);
        if committers.is_empty() {
            return Ok(());
        }
        let repo = self.repo()?;
        let mut made: BTreeMap<String, Change> = BTreeMap::new();
        for commit in new_commits(repo, previous, snapshot, &committers) {
            for change in repo.changes_between(repo.first_parent(commit), Some(commit))? {
                made.entry(change.path.clone()).and_modify(|known| known.after = change.after).or_insert(change);
            }
        }
        // What an earlier snapshot of that work tree showed is on record already.
        let is_there = |root: &str| {
            root != snapshot.site.root && committers.iter().flat_map(|it| &it.dir).any(|dir| is_within(dir, root))
        };
        let seen = journal.recent("\"look\":", |event| match event {
            Event::Snapshot(earlier) if is_there(&earlier.site.root) => Some(earlier.tree),
            _ => None,
        })?;
        let mut edits = Vec::new();
        for (path, mut change) in made {
            if let Some(tree) = seen {
                change.before = repo.objects.version_at(tree, &path)?;
            }
            let is_known = previous.committed.get(&path) == Some(&change.after)
                || snapshot.edits.iter().any(|edit| edit.path == path && edit.after == change.after);
            snapshot.committed.entry(path).or_insert(change.after);
            edits.extend((change.before != change.after && !is_known).then_some(change));
        }
        snapshot.edits.splice(..0, edits);
        Ok(())
    }

    fn committers(&self, ran: &ParsedCommand) -> Vec<Committer> {
        let local = ran.script.commands.iter().filter(|command| command.host == Host::Local);
        let committers = local.filter_map(|command| {
            let git = Git::of(command).filter(|git| listed("commit revert am", git.subcommand))?;
            let dir = timeline::absolute(&command.dir, &ran.command).map(|dir| resolved(Path::new(&dir)));
            if dir
                .as_ref()
                .is_some_and(|dir| *dir == self.location.root || (dir.is_dir() && self.work_tree_at(dir).is_some()))
            {
                return None;
            }
            let message = git.options("-m --message").words("-m --message", &command.dir).into_iter().next();
            let message = message.filter(|message| message.known).map(|message| message.text).unwrap_or_default();
            let subject = message.lines().next().unwrap_or_default().trim().to_owned();
            Some(Committer { dir: dir.as_deref().map(slashed), subject })
        });
        committers.collect()
    }
}

/// The commits, oldest first, that were written since the previous snapshot with one of the committers' messages, and
/// not in this work tree.
fn new_commits(repo: &Repo, previous: &Snapshot, now: &Snapshot, committers: &[Committer]) -> Vec<Oid> {
    let since = previous.taken.as_second();
    let log = "log --no-show-signature --no-merges --topo-order --reverse --branches --remotes HEAD";
    let log = repo.location.git().args(log.split(' ')).args(["--format=%H %at %s", &format!("--max-age={since}")]);
    let log = log.args(previous.site.head.map(|head| format!("^{head}"))).args(["--"]).text().unwrap_or_default();
    let moves = repo.moves(previous.site.head, previous.reflog, now.reflog);
    let commits = log.lines().filter_map(|line| {
        let mut fields = line.splitn(3, ' ');
        let (id, written, subject): (Oid, i64, _) =
            (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?, fields.next()?);
        let made_here = moves.iter().any(|step| step.authored && step.to == id);
        (written >= since && !made_here && committers.iter().any(|it| subject.contains(&it.subject))).then_some(id)
    });
    commits.collect()
}
