//! The state of a shell process that words and commands inherit.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Walker;
use super::expand::Certainty;
use super::flow::Status;
use super::streams::Streams;
use crate::shell::place::{below, resolve};
use crate::shell::syntax::Node;
use crate::shell::{Context, Dialect, Host, Place, Word};

pub const MAX_VARIABLES: usize = 256;
/// A directory with a longer path is unknown, since every word is placed from it.
const MAX_DIRECTORY_BYTES: usize = 1024;
const MAX_PATH: usize = 4096;

/// Each subshell gets a copy, so the fields that can be large are behind an `Rc`.
#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Rc<BTreeMap<String, Rc<Variable>>>,
    pub functions: Rc<BTreeMap<String, Rc<Node>>>,
    /// `$0`, `$1` and so on, where known.
    pub positional: Option<Rc<[Word]>>,
    /// The mark of the last `shift`. On a path that skipped it, the parameters differ.
    pub shifted: Option<usize>,
    /// The variables that the running function declared local, with what they hid.
    pub locals: Vec<(String, Option<Rc<Variable>>)>,
    pub traps: Vec<Rc<Trap>>,
    pub in_trap: bool,
    pub cwd: Option<Rc<str>>,
    pub previous_cwd: Option<Rc<str>>,
    pub pushed: Vec<Option<Rc<str>>>,
    pub streams: Rc<Streams>,
    pub host: Host,
    /// Each mount's path inside the container, and the place that is mounted there.
    pub mounts: Rc<[(String, Place)]>,
    /// The text that `xargs` or `find` replaces, and the command that supplies the replacement.
    pub placeholder: Option<(Rc<str>, Option<usize>)>,
    pub dialect: Dialect,
    pub parent: Option<usize>,
    pub background: bool,
    /// Variables must not decide branches, as in a loop that is walked once, where they may change between rounds.
    pub unsure: bool,
    /// How many functions, scripts and tasks are running.
    pub calls: usize,
}

#[derive(Clone)]
pub struct Variable {
    /// One value, or an array's elements. `None` once unset.
    pub values: Option<Vec<Word>>,
    pub exported: bool,
    pub certainty: Certainty,
    /// The number of this assignment. Every path that made it has this among its marks.
    pub mark: usize,
    /// A path that skipped the assignment has another value that the line gave.
    pub replaced: bool,
}

pub struct Trap {
    pub code: String,
    /// It runs when the shell exits, rather than at any moment.
    pub on_exit: bool,
    /// The first command after the trap was set, and the paths that set it.
    pub first: usize,
    pub flow: super::Flow,
}

impl Scope {
    pub fn new(context: &Context, dialect: Dialect) -> Self {
        Self { cwd: resolve(None, context.cwd).map(Rc::from), dialect, ..Self::default() }
    }
}

impl Walker<'_> {
    /// The absolute form of a path that the running shell was given.
    pub(super) fn resolve(&self, path: &str) -> Option<Rc<str>> {
        let cwd = self.scope.cwd.as_deref();
        let windows = self.scope.dialect != Dialect::Posix || path.starts_with(".\\");
        let path = if windows { resolve(cwd, &path.replace('\\', "/")) } else { resolve(cwd, path) };
        path.filter(|path| path.len() <= MAX_PATH).map(Rc::from)
    }

    pub(super) fn place(&self, path: &str) -> Place {
        let Some(path) = self.resolve(path) else {
            // The image's own working directory may be one of the mounts.
            let disposable = self.scope.host == Host::Throwaway && self.scope.mounts.is_empty();
            return if disposable { Place::Temp(String::new()).join(path) } else { Place::Unknown };
        };
        let mounts = self.scope.mounts.iter().filter_map(|(at, place)| Some((below(&path, at)?, place)));
        match (mounts.min_by_key(|(inner, _)| inner.len()), self.scope.host) {
            (Some((inner, place)), _) => place.join(inner),
            (None, Host::Local) => self.context.classify(&path),
            (None, Host::Throwaway) => Place::Temp(path.trim_start_matches('/').to_owned()),
            (None, Host::Container | Host::Remote) => Place::elsewhere(&path),
        }
    }

    /// Reads `word` as a path from the current directory.
    pub(super) fn locate(&self, mut word: Word) -> Word {
        if let Some((_, source)) = self.scope.placeholder.as_ref().filter(|(text, _)| word.text.contains(&**text)) {
            word = Word { known: false, fed_by: word.fed_by.or(*source), ..word };
        }
        let known = word.known;
        let place = |text: &str| {
            let placeholder = self.scope.placeholder.as_ref().and_then(|(placeholder, _)| text.find(&**placeholder));
            let unknown_at = text.find(['$', '`', '%', '{', '(']).into_iter().chain(placeholder).min();
            let directory = text[..unknown_at.unwrap_or(0)].rsplit_once(['/', '\\']).map(|(directory, _)| directory);
            let anchored =
                directory.is_some_and(|dir| !dir.is_empty() && self.place(dir) != Place::Repo(String::new()));
            if text.len() <= MAX_PATH && !text.is_empty() && (known || anchored) {
                self.place(text)
            } else {
                Place::Unknown
            }
        };
        let value = word.text.split_once('=').map(|(_, value)| value);
        word.value_place = value.filter(|value| value.contains(['/', '\\'])).map(place);
        word.place = place(&word.text);
        word
    }

    pub(super) fn change_dir(&mut self, to: &Word) {
        let cwd = self.resolve(&to.text).filter(|_| to.known || to.place != Place::Unknown);
        let cwd = cwd.filter(|cwd| cwd.len() <= MAX_DIRECTORY_BYTES);
        self.scope.previous_cwd = std::mem::replace(&mut self.scope.cwd, cwd);
    }

    pub(super) fn home(&self) -> &str {
        self.context.home.filter(|_| self.scope.host == Host::Local).unwrap_or("~")
    }

    /// Gives `name` new values, as certain as the expansions that made them.
    pub(super) fn assign(&mut self, name: &str, values: Option<Vec<Word>>, status: &Status) {
        self.flow.save(name, status);
        let old = self.scope.variables.get(name);
        let (exported, replaced) = (old.is_some_and(|old| old.exported), old.is_some_and(|old| old.values != values));
        let replaced = replaced || old.is_some_and(|old| old.replaced);
        if old.is_none() && self.scope.variables.len() >= MAX_VARIABLES {
            self.understood = false;
            return;
        }
        let variable = Variable { values, exported, certainty: self.certainty, mark: self.next_mark(), replaced };
        self.flow.mark(variable.mark);
        Rc::make_mut(&mut self.scope.variables).insert(name.to_owned(), Rc::new(variable));
    }

    /// Gives `name` a value that the line does not show, perhaps from the output of `fed_by`.
    pub(super) fn assign_unknown(&mut self, name: &str, fed_by: Option<usize>) {
        let word = Word { text: format!("${name}"), fed_by, ..Word::default() };
        self.assign(name, Some(vec![word]), &Status::Unknown);
    }

    pub(super) fn export(&mut self, name: &str) {
        if let Some(variable) = Rc::make_mut(&mut self.scope.variables).get_mut(name) {
            Rc::make_mut(variable).exported = true;
        }
    }

    /// Sets the variables that a command was started with.
    pub(super) fn import(&mut self, env: &[(String, Option<Word>)]) {
        for (name, value) in env {
            self.certainty = Certainty::Assumed;
            self.assign(name, value.clone().map(|value| vec![value]), &Status::Unknown);
            self.export(name);
        }
    }

    pub(super) fn exported(&mut self) -> Vec<(String, Option<Word>)> {
        let variables = self.scope.variables.clone();
        let mut env = Vec::new();
        for (name, variable) in variables.iter().filter(|(_, variable)| variable.exported) {
            let value = variable.values.as_ref().and_then(|values| values.first());
            if !self.spend(name.len() + value.map_or(0, |value| value.text.len())) {
                break;
            }
            env.push((name.clone(), value.cloned()));
        }
        env
    }
}
