//! Putting threads on their lines: in the work tree for an agent, and in a card's code for a reviewer.

use std::fs;

use anyhow::Result;

use super::{
    Thread,
    follow::{self, Found, lines_of},
};
use crate::{
    lines,
    model::{Assessment, Oid, id_of},
    repo::resolved,
    review::{Card, Workspace, brief},
};

/// A larger file of the work tree is not searched for a line.
const MAX_FILE: u64 = 8 << 20;

/// The file as a session left it: `Some(None)` if it deleted it, and `None` if it did not change it.
pub fn last_version(assessment: &Assessment, path: &str) -> Option<Option<Oid>> {
    let file = assessment.files.iter().find(|file| file.path == path)?;
    Some(id_of(file.segments.last()?.after))
}

impl Workspace {
    /// The threads of a card's standing flags, each on its line in the card's code, with what has changed there.
    pub fn threads(&self, card: &Card) -> Result<Vec<Thread>> {
        let session = &card.assessment.session;
        let flags = brief::flags(self, None)?.into_iter().rev().filter(|flag| flag.session == *session);
        let mut threads: Vec<Thread> = flags.flat_map(|flag| flag.comments).collect();
        for thread in &mut threads {
            // Another session may have made the fix, which this card's code then lacks.
            let helper = thread.replies.iter().rev().find_map(|reply| reply.session.as_deref());
            let helper = helper.filter(|helper| helper != session).map(|helper| self.sealed_card(helper));
            let fixed = helper.transpose()?.flatten().map(|helper| self.placed_in(&helper.assessment, thread));
            *thread = self.placed_in(&card.assessment, thread);
            if let Some(fixed) = fixed.filter(|fixed| !fixed.change.is_empty()) {
                (thread.change, thread.outdated) = (fixed.change, fixed.outdated);
            }
        }
        Ok(threads)
    }

    /// Moves a thread to where its line is in the work tree. If its file is gone, it may have become one of `paths`.
    pub fn place_in_work_tree(&self, thread: &mut Thread, paths: &[String]) {
        self.place(thread, paths, |path| self.in_work_tree(path));
    }

    fn placed_in(&self, assessment: &Assessment, thread: &Thread) -> Thread {
        let mut placed = thread.clone();
        let Some(anchor) = &thread.written_on else { return placed };
        // The blob may be on a teammate's machine only, but the same id is the same code.
        let is_missing = |id| self.repo.objects.blob(id).is_none();
        if last_version(assessment, &anchor.path) == Some(anchor.reviewed) && anchor.reviewed.is_some_and(is_missing) {
            return placed;
        }
        let paths: Vec<String> = assessment.files.iter().map(|file| file.path.clone()).collect();
        self.place(&mut placed, &paths, |path| match last_version(assessment, path) {
            Some(version) => self.repo.objects.blob(version?).or_else(|| self.in_work_tree(path)),
            None => self.in_work_tree(path),
        });
        placed
    }

    fn place(&self, thread: &mut Thread, paths: &[String], read: impl Fn(&str) -> Option<Vec<u8>>) {
        let Some(anchor) = &thread.written_on else { return };
        let blob = |id: Option<Oid>| self.repo.objects.blob(id?);
        let (written, index) = (blob(anchor.version), anchor.line.saturating_sub(1));
        let renamed = || {
            let written = written.as_ref()?;
            paths.iter().find_map(|path| Some((path, read(path).filter(|other| lines::are_alike(written, other))?)))
        };
        let (path, content) = read(&anchor.path).map(|content| (&anchor.path, content)).or_else(renamed).unzip();
        let now = lines_of(&content.unwrap_or_default());
        let written = written.map(|content| lines_of(&content)).filter(|lines| index < lines.len());
        let found = match &written {
            Some(written) => follow::follow(written, index, &now),
            None => follow::search(anchor, &now),
        };
        thread.path = Some(path.unwrap_or(&anchor.path).clone());
        thread.line = Some(found.index() + 1);
        thread.outdated = matches!(found, Found::At(_)) == anchor.removed;
        let Some(written) = written else { return };
        thread.code = Some(follow::shortened(&written[index]));
        let reviewed = anchor.reviewed.map_or(Some(Vec::new()), |id| Some(lines_of(&blob(Some(id))?)));
        if let Some(reviewed) = reviewed {
            thread.change = follow::changes_near(&reviewed, follow::follow(&written, index, &reviewed).index(), &now);
        }
    }

    /// The path may come from a teammate's record, so it is read only if it stays inside the work tree.
    fn in_work_tree(&self, path: &str) -> Option<Vec<u8>> {
        let file = resolved(&self.repo.location.absolute(path).ok()?);
        self.repo.location.relative(&file)?;
        file.metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_FILE)?;
        fs::read(file).ok()
    }
}
