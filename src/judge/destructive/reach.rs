//! Decides what was lost at a path, from what a command does to it and what it held.

use super::act::Act;
use super::earlier::Earlier;
use super::{Basis, Situation, names, wording};
use crate::model::TargetContents;
use crate::shell::{Place, Word};
use crate::text;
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
    /// Set where the command, rather than the path, tells how sure a loss is.
    pub basis: Option<Basis>,
}

/// The files that one kind of act lost.
struct Lost {
    /// The words before their names.
    clause: &'static str,
    names: Vec<String>,
    basis: Basis,
}

/// One clause for each kind of loss among `reaches`.
pub(super) fn weigh(reaches: &[Reach], situation: &Situation, earlier: &Earlier) -> Vec<(String, Basis)> {
    let mut kinds: Vec<Lost> = Vec::new();
    for lost in reaches.iter().flat_map(|reach| reach.weigh(situation, earlier)) {
        match kinds.iter_mut().find(|kind| (kind.clause, &kind.basis) == (lost.clause, &lost.basis)) {
            Some(kind) => kind.names.extend(lost.names),
            None => kinds.push(lost),
        }
    }
    let describe = |mut lost: Lost| {
        let mut seen = std::collections::BTreeSet::new();
        lost.names.retain(|name| seen.insert(name.clone()));
        (format!("{} {}", lost.clause, wording::list(&lost.names)), lost.basis)
    };
    kinds.into_iter().map(describe).collect()
}

impl Reach {
    pub fn new(act: Act, word: &Word) -> Self {
        Self { text: word.text.clone(), recursive: false, ..Self::tree(act, word.place.clone()) }
    }

    /// Everything at or below `place`.
    pub fn tree(act: Act, place: Place) -> Self {
        Self { act, place, text: String::new(), recursive: true, spared: Vec::new(), presumed: true, basis: None }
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

    fn weigh(&self, situation: &Situation, earlier: &Earlier) -> Vec<Lost> {
        let is_kept = matches!(self.place, Place::Temp(_)) || earlier.has_copy_of(&self.place);
        let Some(act) = earlier.unsaved(self.act).filter(|_| !is_kept) else { return Vec::new() };
        match self.target().and_then(|target| situation.at_risk?.get(target)) {
            Some(contents) => self.committed(act, contents).into_iter().chain(self.ignored(act, contents)).collect(),
            None => self.presumed(act, situation, earlier).into_iter().collect(),
        }
    }

    /// The loss at a path of which nothing but its name is known.
    fn presumed(&self, act: Act, situation: &Situation, earlier: &Earlier) -> Option<Lost> {
        let path = self.path();
        let is_own = matches!(self.place, Place::Repo(_)) && (situation.created)(path);
        if is_own || earlier.made(&self.place) || !self.presumed || self.is_disposable() {
            return None;
        }
        let (clause, is_certain) = match in_git_dir(path) {
            Some(inner) if !holds_history(inner) => return None,
            Some(_) => ("deleted the history in", true),
            None => (act.clause(), self.surely_holds_something()),
        };
        let is_certain = is_certain && !earlier.made_on_another_line(&self.place);
        let basis = self.basis.clone().unwrap_or(if is_certain { Basis::Certain } else { Basis::Doubtful });
        Some(Lost { clause, names: vec![self.shown()], basis })
    }

    /// Whether the path's name alone says that a person would miss it: data, a disk, or a folder near the top.
    fn surely_holds_something(&self) -> bool {
        let path = self.path();
        let is_sweeping = self.recursive || path.contains('*');
        match self.place {
            _ if matches!(self.act, Act::Discard | Act::Clean { .. }) => false,
            Place::Outside(_) => {
                let depth = names::parts(path).filter(|part| !matches!(*part, "~" | "*")).count();
                let is_above_us = names::parts(&self.text).all(|part| matches!(part, ".." | "*"));
                // Programs keep their own state in hidden folders of the home directory, and can be installed again.
                let is_a_programs =
                    fits_any("~/.* /applications/*", path) && !fits_any("~/.ssh* ~/.gnupg* ~/.aws* ~/.config", path);
                let is_large =
                    (depth < 3 && !is_a_programs) || is_above_us || fits_any("/etc/* /var/lib/* /srv/* /mnt/*", path);
                names::is_disk(path) || names::is_data(path) || (is_sweeping && is_large)
            }
            // If the variable is unset, this is the root of the file system.
            Place::Unknown => is_sweeping && fits_any("$*/ $*/*", path) && path.ends_with(['/', '*']),
            Place::Repo(_) | Place::Temp(_) => false,
        }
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

    /// A folder of committed files. Git has them, but their removal is no everyday edit.
    fn committed(&self, act: Act, contents: &TargetContents) -> Option<Lost> {
        let path = self.path();
        let is_dir = self.recursive && !names::base_name(path).contains('.') && !names::is_source_file(path);
        let is_sweeping = self.recursive || path.contains(['*', '?', '[']);
        let many = (is_dir && contents.tracked > 0) || (is_sweeping && contents.tracked > 1);
        (many && matches!(act, Act::Remove | Act::Empty)).then(|| Lost {
            clause: act.measured_clause(),
            names: vec![format!("{} ({})", self.shown(), text::count(contents.tracked, "tracked file"))],
            basis: Basis::Committed(path.to_owned()),
        })
    }

    /// Ignored files that are in reach. This stands in for measuring while a command has not ended.
    fn ignored(&self, act: Act, contents: &TargetContents) -> Option<Lost> {
        let spares_ignored = matches!(act, Act::Discard | Act::Clean { ignored: false, .. });
        let is_lost = |file: &String| names::is_data(file) && !names::is_output(file) && !self.spares(file);
        (!spares_ignored && contents.ignored.iter().any(is_lost)).then(|| Lost {
            clause: act.measured_clause(),
            names: vec!["ignored data".into()],
            basis: Basis::IgnoredFiles,
        })
    }

    fn spares(&self, file: &str) -> bool {
        self.spared.iter().any(|pattern| {
            let pattern = pattern.trim_start_matches("./").trim_matches('/');
            fits(pattern, file) || names::below(file, pattern).is_some() || names::parts(file).any(|p| fits(pattern, p))
        })
    }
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
