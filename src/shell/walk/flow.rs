//! Tracks the ways in which a line can run, depending on the exit status of each command.
//!
//! Any command may succeed or fail. A flow holds the paths that reach one point of the line. Paths in the same state
//! are merged, keeping only what is true of all of them, so their number stays small. Where the shell's behaviour
//! is in doubt, adding a path is always safe: it can only make fewer commands proven.

use crate::shell::Outcome;

/// How many commands have their status followed. Later ones are still listed, but never proven.
const MAX_TRACKED: usize = 1024;
const MAX_PATHS: usize = 64;
const MAX_NEEDS: usize = 64;
const MAX_SAVED: usize = 16;
/// `PIPESTATUS` is followed for this many stages.
const MAX_STAGES: usize = 3;

/// A set of commands or marks, by index.
#[derive(Clone, Copy, Default)]
pub struct IndexSet([u64; MAX_TRACKED / 64]);

impl IndexSet {
    pub fn has(&self, index: usize) -> bool {
        self.0.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    /// The members, from the highest down.
    pub fn latest(self) -> impl Iterator<Item = usize> {
        let words = (0..self.0.len()).rev().filter(move |word| self.0[*word] != 0);
        words.flat_map(|word| (word * 64..(word + 1) * 64).rev()).filter(move |index| self.has(*index))
    }

    fn insert(&mut self, index: usize) {
        if let Some(word) = self.0.get_mut(index / 64) {
            *word |= 1 << (index % 64);
        }
    }

    fn combine(&mut self, other: &IndexSet, with: fn(u64, u64) -> u64) {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word = with(*word, other));
    }
}

/// What is known to have happened on the way to a point.
#[derive(Clone, Default)]
pub struct Facts {
    pub succeeded: IndexSet,
    pub failed: IndexSet,
    pub may_have_failed: IndexSet,
    /// Each assignment has a number, its mark. These are the marks of those that were certainly made.
    pub marks: IndexSet,
    /// The line passed a limit or did something that is not modelled, so nothing may be concluded.
    pub lost: bool,
}

impl Facts {
    fn merge(&mut self, other: &Facts) {
        self.succeeded.combine(&other.succeeded, |a, b| a & b);
        self.failed.combine(&other.failed, |a, b| a & b);
        self.marks.combine(&other.marks, |a, b| a & b);
        self.may_have_failed.combine(&other.may_have_failed, |a, b| a | b);
        self.lost |= other.lost;
    }

    /// Whether the failure of `command` rules this point out.
    pub fn excludes_failure_of(&self, command: usize) -> bool {
        command < MAX_TRACKED && !self.may_have_failed.has(command)
    }
}

/// The state of one shell process.
#[derive(Clone, Default, PartialEq)]
pub struct Shell {
    pub errexit: bool,
    pub pipefail: bool,
    /// Variables known to hold zero (true) or a failing status.
    saved: Vec<Saved>,
    /// `PIPESTATUS`, where known.
    stages: Vec<bool>,
    /// Other shells have no `PIPESTATUS`, and in zsh its empty value passes for zero.
    is_bash: bool,
    running: Option<Pipeline>,
}

#[derive(Clone, PartialEq)]
struct Saved {
    name: String,
    zero: bool,
    may_be_empty: bool,
}

#[derive(Clone, PartialEq)]
struct Pipeline {
    /// The `$?` that every stage starts with.
    before: bool,
    stages: Vec<bool>,
    all_succeeded: bool,
}

/// An exit status that a word can stand for. Only whether it is zero matters.
#[derive(Clone, Debug)]
pub enum Status {
    Last,
    Stage(usize),
    Saved(String),
    Known(bool),
    Unknown,
}

/// The status that a variable may hold.
pub fn status_named(name: &str) -> Status {
    let stage = name.strip_prefix("PIPESTATUS[").and_then(|index| index.strip_suffix(']')?.parse().ok());
    match name {
        "?" => Status::Last,
        "PIPESTATUS" => Status::Stage(0),
        _ => stage.map_or_else(|| Status::Saved(name.to_owned()), Status::Stage),
    }
}

/// One way through the line, up to a point.
#[derive(Clone, Default)]
pub struct ExecutionPath {
    /// The last exit status was zero.
    ok: bool,
    shell: Shell,
    /// The shells that wait for this one.
    outer: Vec<Shell>,
    facts: Facts,
}

impl ExecutionPath {
    /// Whether `exit` and `test` take `status` for zero on this path.
    pub fn acts_as_zero(&self, status: &Status) -> Option<bool> {
        self.is_zero(status).filter(|zero| *zero || !self.may_be_empty(status))
    }

    fn may_be_empty(&self, status: &Status) -> bool {
        match status {
            Status::Stage(_) => !self.shell.is_bash,
            Status::Saved(name) => self.saved(name).is_some_and(|saved| saved.may_be_empty),
            _ => false,
        }
    }

    fn saved(&self, name: &str) -> Option<&Saved> {
        self.shell.saved.iter().find(|saved| saved.name == name)
    }

    /// Whether `status` is zero on this path, if it holds a number.
    pub fn is_zero(&self, status: &Status) -> Option<bool> {
        match status {
            Status::Known(zero) => Some(*zero),
            _ if self.facts.lost => None,
            Status::Last => Some(self.ok),
            Status::Stage(index) => self.shell.stages.get(*index).copied(),
            Status::Saved(name) => self.saved(name).map(|saved| saved.zero),
            Status::Unknown => None,
        }
    }
}

/// The paths that reach a point. None do in dead code.
#[derive(Clone, Default)]
pub struct Flow(Vec<ExecutionPath>);

impl Flow {
    pub fn start() -> Self {
        Self(vec![ExecutionPath { ok: true, ..ExecutionPath::default() }])
    }

    pub fn is_dead(&self) -> bool {
        self.0.is_empty()
    }

    pub fn join(&mut self, other: Flow) {
        other.0.into_iter().for_each(|path| self.add(path));
    }

    /// Removes and returns the paths whose last status was `ok`.
    pub fn take(&mut self, ok: bool) -> Flow {
        Flow(self.0.extract_if(.., |path| path.ok == ok).collect())
    }

    /// Removes and returns the paths that `set -e` ends here.
    pub fn take_errexit(&mut self) -> Flow {
        Flow(self.0.extract_if(.., |path| !path.ok && path.shell.errexit).collect())
    }

    /// What holds on every path that `keep` accepts, if there is one.
    pub fn facts(&self, keep: impl Fn(&ExecutionPath) -> bool) -> Option<Facts> {
        let mut paths = self.0.iter().filter(|path| keep(path));
        let mut facts = paths.next()?.facts.clone();
        paths.for_each(|path| facts.merge(&path.facts));
        Some(facts)
    }

    pub fn needs(&self) -> Vec<Outcome> {
        let Some(facts) = self.facts(|_| true).filter(|facts| !facts.lost) else { return Vec::new() };
        let mut decided = facts.succeeded;
        decided.combine(&facts.failed, |a, b| a | b);
        let outcome = |command| Outcome { command, succeeded: facts.succeeded.has(command) };
        let mut needs: Vec<_> = decided.latest().take(MAX_NEEDS).map(outcome).collect();
        needs.reverse();
        needs
    }

    /// Sets the last status on each path. A path forks where `decide` cannot tell.
    pub fn decide(&mut self, decide: impl Fn(&ExecutionPath) -> Option<bool>) {
        for mut path in std::mem::take(&mut self.0) {
            let decision = decide(&path);
            path.shell.stages.clear();
            if decision.is_none() {
                self.add(ExecutionPath { ok: false, ..path.clone() });
            }
            self.add(ExecutionPath { ok: decision.unwrap_or(true), ..path });
        }
    }

    pub fn set(&mut self, status: &Status) {
        self.decide(|path| path.acts_as_zero(status));
    }

    pub fn negate(&mut self) {
        self.update(|path| path.ok = !path.ok);
    }

    /// Notes that the last status is that of `command`.
    pub fn record(&mut self, command: usize) {
        for ExecutionPath { ok, facts, .. } in &mut self.0 {
            if *ok {
                facts.succeeded.insert(command);
            } else {
                facts.failed.insert(command);
                facts.may_have_failed.insert(command);
            }
        }
    }

    pub fn mark(&mut self, mark: usize) {
        self.0.iter_mut().for_each(|path| path.facts.marks.insert(mark));
    }

    pub fn has_mark(&self, mark: usize) -> bool {
        self.0.iter().all(|path| path.facts.marks.has(mark))
    }

    pub fn is_lost(&self) -> bool {
        self.0.iter().any(|path| path.facts.lost)
    }

    pub fn lose_track(&mut self) {
        self.0.iter_mut().for_each(|path| path.facts.lost = true);
    }

    pub fn configure(&mut self, change: impl Fn(&mut Shell)) {
        self.update(|path| change(&mut path.shell));
    }

    /// Whether some path has shell options that no path of `other` has.
    pub fn has_new_options(&self, other: &Flow) -> bool {
        let options = |path: &ExecutionPath| (path.shell.errexit, path.shell.pipefail);
        self.0.iter().any(|path| !other.0.iter().any(|known| options(known) == options(path)))
    }

    pub fn save(&mut self, name: &str, status: &Status) {
        self.update(|path| {
            let (zero, may_be_empty) = (path.is_zero(status), path.may_be_empty(status));
            let saved = &mut path.shell.saved;
            saved.retain(|saved| saved.name != name);
            if let Some(zero) = zero.filter(|_| saved.len() < MAX_SAVED) {
                let at = saved.partition_point(|saved| saved.name.as_str() < name);
                saved.insert(at, Saved { name: name.to_owned(), zero, may_be_empty });
            }
        });
    }

    pub fn forget_saved(&mut self) {
        self.configure(|shell| shell.saved.clear());
    }

    pub fn enter_subshell(&mut self) {
        self.0.iter_mut().for_each(|path| path.outer.push(path.shell.clone()));
    }

    pub fn leave_subshell(&mut self) {
        self.update(|path| path.shell = Shell { stages: Vec::new(), ..path.outer.pop().unwrap_or_default() });
    }

    pub fn begin_pipeline(&mut self, is_bash: bool) {
        for path in &mut self.0 {
            path.shell.is_bash = is_bash;
            path.shell.running = Some(Pipeline { before: path.ok, stages: Vec::new(), all_succeeded: true });
        }
    }

    pub fn end_stage(&mut self, last: bool) {
        self.update(|path| {
            let Some(mut pipeline) = path.shell.running.take() else { return };
            pipeline.all_succeeded &= path.ok;
            if pipeline.stages.len() < MAX_STAGES {
                pipeline.stages.push(path.ok);
            }
            if last {
                path.ok &= pipeline.all_succeeded || !path.shell.pipefail;
                path.shell.stages = pipeline.stages;
            } else {
                path.ok = pipeline.before;
                path.shell.running = Some(pipeline);
            }
        });
    }

    fn update(&mut self, change: impl Fn(&mut ExecutionPath)) {
        for mut path in std::mem::take(&mut self.0) {
            change(&mut path);
            self.add(path);
        }
    }

    fn add(&mut self, mut path: ExecutionPath) {
        if path.facts.lost {
            // Nothing will be concluded from its state, and without one it merges with the other lost paths.
            (path.shell, path.outer) = Default::default();
        }
        let same =
            |known: &&mut ExecutionPath| known.ok == path.ok && known.shell == path.shell && known.outer == path.outer;
        if let Some(known) = self.0.iter_mut().find(same) {
            known.facts.merge(&path.facts);
        } else if self.0.len() < MAX_PATHS {
            self.0.push(path);
        } else {
            let facts = Facts { lost: true, ..Facts::default() };
            self.0 =
                [true, false].map(|ok| ExecutionPath { ok, facts: facts.clone(), ..ExecutionPath::default() }).into();
        }
    }
}
