//! What earlier commands made or saved, so that a later one loses nothing by removing it.

use std::collections::{BTreeMap, BTreeSet};

use super::act::Act;
use super::{names, overwrites};
use crate::judge::call::matcher;
use crate::shell::{Command, Git, Output, Place, Word};
use crate::words::any_case::fits_any;
use crate::words::listed;

#[derive(Default)]
pub struct Earlier {
    /// What this line made.
    made: Places,
    made_on_other_lines: Places,
    /// The source and destination of each copy, move or archive.
    copies: Vec<(Place, Place)>,
    repositories: Places,
    copied: Places,
    /// The literal text that was written to each file.
    written: BTreeMap<Place, String>,
    /// Databases, volumes, branches and the like that the session created, or branches that it merged.
    names: BTreeSet<String>,
    staged_all: bool,
    edits_saved: bool,
    untracked_saved: bool,
    ignored_saved: bool,
    /// A stash was applied, so dropping it loses nothing.
    pub(super) stash_applied: bool,
    /// Commits were rebased, amended or reset.
    pub(super) rewrote_commits: bool,
    /// A remote was pointed at a temporary directory.
    pub(super) temp_remote: bool,
}

#[derive(Default)]
struct Places(BTreeSet<Place>);

impl Places {
    /// Deeper paths are compared by their last parts only.
    const MAX_DEPTH: usize = 64;

    fn insert(&mut self, place: &Place) {
        self.0.insert(place.clone());
    }

    /// Whether `place` is one of these, or lies in one.
    fn cover(&self, place: &Place) -> bool {
        let folders = std::iter::successors(Some(place.clone()), |place| Some(place.join("..")));
        folders.take(Self::MAX_DEPTH).take_while(|dir| *dir != Place::Unknown).any(|dir| self.0.contains(&dir))
    }
}

impl Earlier {
    /// Forgets what holds only within one line.
    pub(super) fn begin_line(&mut self) {
        self.made_on_other_lines.0.append(&mut self.made.0);
        self.copied.0.clear();
        self.written.retain(|place, text| place.path().is_some_and(|path| is_one_off_sql(path, text)));
        (self.staged_all, self.edits_saved, self.untracked_saved, self.ignored_saved) = Default::default();
    }

    /// Takes in a file that the agent wrote.
    pub fn wrote(&mut self, path: &str, text: String) {
        self.written.insert(Place::Repo(path.to_owned()), text);
    }

    /// The places to which a work-tree file was copied or moved.
    pub fn copies_of<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a Place> {
        let holds = move |source: &Place| matches!(source, Place::Repo(source) if matcher(source)(path));
        self.copies.iter().filter(move |(source, _)| holds(source)).map(|(_, destination)| destination)
    }

    pub(super) fn made_on_another_line(&self, place: &Place) -> bool {
        self.made_on_other_lines.cover(place)
    }

    pub(super) fn made(&self, place: &Place) -> bool {
        self.made.cover(place)
    }

    pub(super) fn made_repository(&self, dir: &Place) -> bool {
        self.repositories.cover(dir)
    }

    pub(super) fn has_copy_of(&self, place: &Place) -> bool {
        self.copied.cover(place)
    }

    pub(super) fn text_of(&self, place: &Place) -> Option<&str> {
        self.written.get(place).filter(|_| *place != Place::Unknown).map(String::as_str)
    }

    pub(super) fn named(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// The part of `act` that touches work which the line did not stash or commit first.
    pub(super) fn unsaved(&self, act: Act) -> Option<Act> {
        match act {
            Act::Discard if self.edits_saved => None,
            Act::Clean { untracked, ignored } => {
                let (untracked, ignored) = (untracked && !self.untracked_saved, ignored && !self.ignored_saved);
                (untracked || ignored).then_some(Act::Clean { untracked, ignored })
            }
            _ => Some(act),
        }
    }

    /// Takes in a command that has just been judged.
    pub(super) fn note(&mut self, command: &Command) {
        for file in overwrites::truncated(command) {
            self.made.insert(&file.place);
            self.written.extend(command.printed().map(|printed| (file.place.clone(), printed.text)));
        }
        match Git::of(command) {
            Some(git) => self.note_git(command, &git),
            None => self.note_other(command),
        }
    }

    fn note_other(&mut self, command: &Command) {
        let args = command.options("-o --output -itemtype");
        match (command.program.as_str(), &args.operands[..]) {
            ("mkdir" | "md" | "touch" | "new-item" | "mkfifo" | "venv", operands) => {
                operands.iter().for_each(|word| self.note_new(word));
            }
            (program @ ("cp" | "mv" | "rsync" | "copy-item" | "move-item"), [sources @ .., to]) => {
                sources.iter().for_each(|source| self.note_copy(&source.place, &to.place));
                if !listed("mv move-item", program) && !to.text.ends_with('/') {
                    self.note_new(to);
                }
            }
            ("ln", [_, link]) => self.note_new(link),
            ("tar" | "zip", operands) if command.program == "zip" || args.has("-c") || is_tar_create(operands) => {
                operands.iter().for_each(|word| self.note_copy(&word.place, &Place::Unknown));
            }
            ("createdb", [.., name]) => drop(self.names.insert(name.text.clone())),
            (_, [.., name]) if args.operands.iter().take(3).any(|word| word.text == "create") => {
                self.names.insert(name.text.clone());
            }
            _ => {}
        }
        args.words("-o --output", &command.dir).iter().for_each(|word| self.note_new(word));
    }

    fn note_copy(&mut self, source: &Place, destination: &Place) {
        self.copied.insert(source);
        self.copies.push((source.clone(), destination.clone()));
    }

    /// `mkdir -p` and `touch` succeed on what exists, so they prove nothing about a project's usual directories.
    fn note_new(&mut self, word: &Word) {
        let is_usual = match &word.place {
            Place::Repo(path) => {
                path.is_empty() || fits_any("data uploads", path) || (names::in_source_dir(path) && !path.contains('/'))
            }
            Place::Outside(path) => names::parts(path).count() < 2,
            _ => false,
        };
        if !is_usual {
            self.made.insert(&word.place);
        }
    }

    fn note_repository(&mut self, dir: &Place) {
        if *dir != Place::Repo(String::new()) {
            self.made.insert(dir);
            self.repositories.insert(dir);
        }
    }

    fn note_git(&mut self, command: &Command, git: &Git) {
        let args = git.options("-m --message -b -B -c -F --depth --branch");
        let here = matches!(command.dir, Place::Repo(_));
        let from_temp =
            args.operands.iter().any(|word| matches!(word.place, Place::Temp(_)) && word.text.contains(['/', '$']));
        self.rewrote_commits |= listed("rebase reset", git.subcommand) || args.has("--amend --rebase");
        self.stash_applied &= git.subcommand != "stash" || matches!(args.operand(0), Some("list" | "show"));
        match (git.subcommand, args.operand(0)) {
            ("stash", None | Some("push" | "save")) if here => {
                let is_partial = args.has("-p --patch -k --keep-index -S --staged")
                    || !args.after_separator().is_empty()
                    || (args.operand(0) == Some("push") && args.operands.len() > 1);
                self.edits_saved |= !is_partial;
                self.untracked_saved |= !is_partial && args.has("-u --include-untracked -a --all");
                self.ignored_saved |= !is_partial && args.has("-a --all");
            }
            ("stash", Some(verb @ ("apply" | "pop"))) => {
                self.stash_applied = verb == "apply";
                (self.edits_saved, self.untracked_saved, self.ignored_saved) = (false, false, false);
            }
            ("add", first) => self.staged_all |= first == Some(".") || (first.is_none() && args.has("-A --all")),
            ("commit", _) if here => {
                self.edits_saved |= self.staged_all || args.has("-a --all");
                self.untracked_saved |= self.staged_all;
            }
            ("diff", None | Some("HEAD")) if here && args.operands.len() < 2 => {
                let is_patch = !args.has("--stat --name-only --name-status --cached --staged");
                if is_patch && matches!(command.stdout, Output::File { .. }) {
                    self.edits_saved = true;
                    self.copies.push((Place::Repo(String::new()), Place::Unknown));
                }
            }
            ("checkout" | "switch", _) => self.names.extend(args.value("-b -c").map(str::to_owned)),
            ("merge", Some(branch)) => drop(self.names.insert(branch.into())),
            ("branch", Some(branch)) if args.options.is_empty() => drop(self.names.insert(branch.into())),
            ("remote", _) => self.temp_remote |= from_temp,
            ("clone", Some(source)) => {
                self.temp_remote |= matches!(args.operands[0].place, Place::Temp(_)) && !source.contains(':');
                let named = names::base_name(source).trim_end_matches(".git");
                self.note_repository(
                    &args.operands.get(1).map_or_else(|| command.dir.join(named), |to| to.place.clone()),
                );
            }
            ("init", Some(_)) => self.note_repository(&args.operands[0].place),
            ("init", None) if self.made(&command.dir) => self.note_repository(&command.dir),
            ("worktree", Some("add")) => {
                self.names.extend(args.value("-b").map(str::to_owned));
                args.operands.iter().skip(1).take(1).for_each(|word| self.note_repository(&word.place));
            }
            _ => {}
        }
    }
}

/// Whether a file is SQL to be run once. A schema or a migration drops what it then defines anew.
fn is_one_off_sql(path: &str, text: &str) -> bool {
    fits_any("*.sql", path) && !fits_any("*migrat*", path) && !text.to_ascii_lowercase().contains("create table")
}

/// Whether the first operand is an old-style bundle of options such as `czf`.
fn is_tar_create(operands: &[&Word]) -> bool {
    operands.first().is_some_and(|word| word.text.starts_with('c') && word.text.len() <= 5)
}
