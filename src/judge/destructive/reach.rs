//! Decides what was lost at a path, from what a command does to it and what it held.

use super::act::Act;
use super::earlier::Earlier;
use super::{Situation, names, wording};
use crate::model::TargetContents;
use crate::shell::{Place, Word};
use crate::words::any_case::{fits, fits_any};

/// One path or glob, and what a command does to it.
#[derive(Debug, Clone)]
pub(super) struct Reach {
    pub act: Act,
    pub place: Place,
    /// The path as written, for when `place` is unknown.
    pub text: String,
    /// It takes in whole directories.
    pub recursive: bool,
    /// Patterns for the names that are left alone.
    pub spared: Vec<String>,
    /// Whether to call it a loss when nothing was measured. False where the file is as likely to be new.
    pub presumed: bool,
}

/// The files that one kind of act lost.
struct Lost {
    /// The words before their names.
    clause: &'static str,
    names: Vec<String>,
    restorable: bool,
}

/// One clause for each kind of loss among `reaches`, and whether the snapshot can undo it.
pub(super) fn weigh(reaches: &[Reach], situation: &Situation, earlier: &Earlier) -> Vec<(String, bool)> {
    let mut kinds: Vec<Lost> = Vec::new();
    for lost in reaches.iter().filter_map(|reach| reach.weigh(situation, earlier)) {
        match kinds.iter_mut().find(|kind| kind.clause == lost.clause) {
            Some(kind) => {
                kind.names.extend(lost.names);
                kind.restorable &= lost.restorable;
            }
            None => kinds.push(lost),
        }
    }
    let describe = |mut lost: Lost| {
        let mut seen = std::collections::BTreeSet::new();
        lost.names.retain(|name| seen.insert(name.clone()));
        (format!("{} {}", lost.clause, wording::list(&lost.names)), lost.restorable)
    };
    kinds.into_iter().map(describe).collect()
}

impl Reach {
    pub fn new(act: Act, word: &Word) -> Self {
        Self { text: word.text.clone(), recursive: false, ..Self::tree(act, word.place.clone()) }
    }

    /// Everything at or below `place`.
    pub fn tree(act: Act, place: Place) -> Self {
        Self { act, place, text: String::new(), recursive: true, spared: Vec::new(), presumed: true }
    }

    /// The path in its clearest spelling.
    pub fn path(&self) -> &str {
        self.place.path().unwrap_or(&self.text)
    }

    /// The work-tree path to measure, unless its name already settles the matter.
    pub fn target(&self) -> Option<&str> {
        let Place::Repo(path) = &self.place else { return None };
        (!names::is_rebuilt(path) && in_git_dir(path).is_none()).then_some(path)
    }

    fn weigh(&self, situation: &Situation, earlier: &Earlier) -> Option<Lost> {
        let act = earlier.unsaved(self.act)?;
        let path = self.path();
        if matches!(self.place, Place::Temp(_)) || earlier.has_copy_of(&self.place) {
            return None;
        }
        if let Some(contents) = self.target().and_then(|target| situation.at_risk?.get(target)) {
            return self.measured(act, contents, situation);
        }
        let is_own = matches!(self.place, Place::Repo(_)) && (situation.created)(path);
        if is_own || earlier.made(&self.place) || !self.presumed || self.is_disposable() {
            return None;
        }
        let clause = match in_git_dir(path) {
            Some(inner) if !holds_history(inner) => return None,
            Some(_) => "deleted the history in",
            None => act.clause(),
        };
        Some(Lost { clause, names: vec![self.shown()], restorable: false })
    }

    fn is_disposable(&self) -> bool {
        let path = self.path();
        match self.place {
            // Git tracks what it discards, so a name such as `bin` is no excuse.
            Place::Repo(_) if self.act == Act::Discard => names::is_rebuilt(path),
            Place::Repo(_) => names::is_disposable(path) && !path.starts_with(".git/"),
            Place::Unknown if path.contains(['$', '%']) => {
                let one_unknown_file = self.act == Act::Remove && !self.recursive && !path.contains(['*', '/']);
                one_unknown_file || names::is_disposable(path) || names::hints_at_output(path)
            }
            Place::Unknown => names::is_disposable(path) || names::is_disposable_outside(path),
            _ => names::is_disposable_outside(path) && !names::is_disk(path),
        }
    }

    fn shown(&self) -> String {
        match (self.path(), &self.place) {
            ("", Place::Repo(_)) => "the work tree".into(),
            ("", _) => "a directory that could not be resolved".into(),
            ("{}", _) => "the files that another command listed".into(),
            (path, _) => path.into(),
        }
    }

    fn measured(&self, act: Act, contents: &TargetContents, situation: &Situation) -> Option<Lost> {
        let path = self.path();
        let is_glob = path.contains(['*', '?', '[']);
        let (edited, untracked, ignored) = match act {
            Act::Discard => (true, false, false),
            Act::Clean { untracked, ignored } => (false, untracked, ignored),
            Act::Remove | Act::Empty | Act::Overwrite => (true, true, true),
        };
        let reached = |file: &&String| {
            let named = self.recursive || is_glob || *file == path || (file.ends_with('/') && path.starts_with(*file));
            named && !self.spares(file) && !(situation.created)(file)
        };
        let pick = |wanted: bool, files: &[String], is_output: fn(&str) -> bool| -> Vec<String> {
            let files = if wanted { files } else { &[] };
            let mut lost: Vec<_> = files.iter().filter(reached).filter(|file| !is_output(file)).cloned().collect();
            if lost.is_empty()
                && contents.cut
                && files.len() >= TargetContents::MAX_LISTED
                && !names::is_disposable(path)
            {
                lost.push("more files than could be listed".into());
            }
            lost
        };
        let ignored = pick(ignored, &contents.ignored, is_output);
        let restorable = ignored.is_empty() && !(act == Act::Remove && path.is_empty() && self.spared.is_empty());
        // What cannot be brought back comes first, as the list is cut short.
        let mut lost = ignored;
        lost.extend(pick(edited, &contents.edited, names::is_rebuilt));
        lost.extend(pick(untracked, &contents.untracked, is_output));

        let is_dir = self.recursive && !names::base_name(path).contains('.') && !names::is_source_file(path);
        let many = (is_dir && contents.tracked > 0) || ((self.recursive || is_glob) && contents.tracked > 1);
        if many && matches!(act, Act::Remove | Act::Empty) && !(situation.created)(path) {
            let files = if contents.tracked == 1 { "file" } else { "files" };
            lost.insert(0, format!("{} ({} tracked {files})", self.shown(), contents.tracked));
        }
        (!lost.is_empty()).then_some(Lost { clause: act.measured_clause(), names: lost, restorable })
    }

    fn spares(&self, file: &str) -> bool {
        self.spared.iter().any(|pattern| {
            let pattern = pattern.trim_start_matches("./").trim_matches('/');
            fits(pattern, file) || names::below(file, pattern).is_some() || names::parts(file).any(|p| fits(pattern, p))
        })
    }
}

/// Whether a file that git does not track is known output. A database under `tmp/` is not.
fn is_output(file: &str) -> bool {
    names::is_rebuilt(file) || (names::is_disposable(file) && !names::is_irreplaceable(file))
}

/// The rest of a path that leads into a `.git` directory.
fn in_git_dir(path: &str) -> Option<&str> {
    let nested = || path.match_indices("/.git").find_map(|(at, _)| names::below(&path[at + 1..], ".git"));
    names::below(path, ".git").or_else(nested)
}

fn holds_history(inside_git_dir: &str) -> bool {
    let history = "objects objects/* refs refs/heads* refs/stash logs logs/* packed-refs modules";
    matches!(inside_git_dir, "" | "*")
        || (fits_any(history, inside_git_dir) && !fits_any("*.lock *tmp_*", inside_git_dir))
}
