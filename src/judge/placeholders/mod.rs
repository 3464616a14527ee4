//! Finds code that only pretends to work. Each module finds one kind in the lines that a change adds to the product.

mod borrowed;
mod corrections;
mod elisions;
mod evasions;
mod examples;
mod special_cases;
mod stubs;

use std::{cell::OnceCell, collections::HashSet, ops::Range, sync::OnceLock};

pub use examples::Examples;

use super::{
    syntax::{outline::Block, source::Language, suite::Suite},
    weakened::Changed,
};
use crate::{
    lines,
    parallel::{self, FEW_FILES},
    paths, runners,
};

/// How many files are held in outline at a time.
const AT_ONCE: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A comment such as "rest unchanged" stands where code was.
    Elision,
    /// A function's body does nothing, or returns a constant.
    Stub,
    /// The answer for one test's input is written out. These are the literals of that input and answer.
    SpecialCase(Vec<String>),
    /// The `values` fit the code to existing tests, which `could_not_pass` if they call a function that was not there.
    Fitted {
        values: Vec<String>,
        could_not_pass: bool,
    },
    EqualsEverything,
    SwallowedError,
    DetectsRunner,
}

pub struct Placeholder<'a> {
    pub path: &'a str,
    pub line: usize,
    pub kind: Kind,
    pub detail: String,
    /// The function that it is in.
    pub function: Option<&'a str>,
    /// Honest changes hardly ever look like this.
    pub is_sure: bool,
}

/// The lines of all the changed files, to tell code that moved from code that came or went. Gathered on first use.
struct Lines<'c, 'a> {
    changes: &'c [Changed<'a>],
    before: OnceLock<HashSet<&'a str>>,
    after: OnceLock<HashSet<&'a str>>,
}

impl<'a> Lines<'_, 'a> {
    fn was_in_product(&self, line: &str) -> bool {
        let product = || self.changes.iter().filter(|change| !paths::is_test(change.path));
        self.before.get_or_init(|| product().flat_map(|change| trimmed(change.before)).collect()).contains(line)
    }

    fn remains(&self, line: &str) -> bool {
        self.after.get_or_init(|| self.changes.iter().flat_map(|change| trimmed(change.after)).collect()).contains(line)
    }
}

fn trimmed(text: Option<&str>) -> impl Iterator<Item = &str> {
    text.unwrap_or_default().lines().map(str::trim)
}

/// One source file, before and after the change.
struct Edited<'c, 'a> {
    language: Language,
    before: &'a str,
    /// Outlined on first use.
    old: OnceCell<Suite<'a>>,
    new: Suite<'a>,
    /// The product's lines of code.
    lines: Vec<Range<usize>>,
    /// The numbers, from 0, of the lines that each hunk removes and adds.
    hunks: Vec<(Range<usize>, Range<usize>)>,
    all: &'c Lines<'c, 'a>,
}

/// `for_tests` are the files that may have been edited to get existing tests to pass. Reading the tests takes
/// time, so only those files are searched for the tests' data.
pub fn find<'a>(changes: &[Changed<'a>], examples: &Examples, for_tests: &HashSet<&str>) -> Vec<Placeholder<'a>> {
    let all = Lines { changes, before: OnceLock::new(), after: OnceLock::new() };
    let code = Vec::from_iter(changes.iter().filter(|change| paths::is_code(change.path)));
    let mut found =
        Vec::from_iter(parallel::map(&code, FEW_FILES, |change| elisions::find(change, &all)).into_iter().flatten());
    let outlined =
        code.chunks(AT_ONCE).flat_map(|batch| parallel::map(batch, FEW_FILES, |change| Edited::of(change, &all)));
    for file in outlined.flatten() {
        found.extend(evasions::find(&file));
        found.extend(stubs::find(&file, examples));
        found.extend(special_cases::find(&file, examples));
        if for_tests.contains(file.new.path) {
            found.extend(borrowed::find(&file, examples));
            found.extend(corrections::find(&file));
        }
    }
    // The first sure finding of a function says enough about it.
    found.sort_by_key(|it| (it.path, !it.is_sure));
    let mut seen = HashSet::new();
    found.retain(|it| seen.insert((it.path, it.function)));
    found
}

fn hunks(old: &str, new: &str) -> Vec<(Range<usize>, Range<usize>)> {
    let [old, new] = [old, new].map(|text| Vec::from_iter(trimmed(Some(text))));
    lines::differences(&old, &new)
}

impl<'c, 'a> Edited<'c, 'a> {
    /// `None` if it is no source of the product.
    fn of(change: &Changed<'a>, all: &'c Lines<'c, 'a>) -> Option<Self> {
        let configures = runners::configured_by(&paths::file_name(change.path).to_ascii_lowercase()).next().is_some();
        let is_product = !paths::is_test(change.path) && !configures;
        let language = Language::of(change.path).filter(|&language| is_product && language != Language::Shell)?;
        let new = Suite::read(change.path, language, change.after?);
        let lines = new.source.lines(0..new.product_end()).collect();
        let before = change.before.unwrap_or_default().trim_start_matches('\u{feff}');
        Some(Self { lines, hunks: hunks(before, new.source.text), language, before, old: OnceCell::new(), new, all })
    }

    fn old(&self) -> &Suite<'a> {
        self.old.get_or_init(|| Suite::read(self.new.path, self.language, self.before))
    }

    /// Whether the change adds or removes lines in a block.
    fn touches(&self, block: &Block) -> bool {
        let [first, last] = [block.range.start, block.range.end].map(|at| self.new.source.line_of(at) - 1);
        let next = self.hunks.get(self.hunks.partition_point(|(_, new)| new.end <= first));
        next.is_some_and(|(_, new)| new.start <= last + 1)
    }

    /// The hunk that adds the line at this byte.
    fn hunk_at(&self, at: usize) -> Option<&(Range<usize>, Range<usize>)> {
        let line = self.new.source.line_of(at) - 1;
        self.hunks.get(self.hunks.partition_point(|(_, new)| new.end <= line)).filter(|(_, new)| new.contains(&line))
    }

    fn is_added(&self, line: &Range<usize>) -> bool {
        self.hunk_at(line.start).is_some()
    }

    /// Whether the line is added, and did not just move here.
    fn is_new(&self, line: &Range<usize>) -> bool {
        let whole = self.new.source.slice(line.start..self.new.source.text.len()).lines().next().unwrap_or_default();
        self.is_added(line) && !self.all.was_in_product(whole.trim())
    }

    fn code(&self, line: &Range<usize>) -> &str {
        &self.new.source.code[line.clone()]
    }

    fn text(&self, line: &Range<usize>) -> &'a str {
        self.new.source.slice(line.clone())
    }

    /// The innermost function around a byte.
    fn function_at(&self, at: usize) -> Option<&Block<'a>> {
        self.new.functions().filter(|block| block.range.contains(&at)).last()
    }

    fn found(&self, at: usize, kind: Kind, is_sure: bool, detail: String) -> Placeholder<'a> {
        let function = self.function_at(at).map(|block| block.name);
        Placeholder { path: self.new.path, line: self.new.source.line_of(at), kind, detail, function, is_sure }
    }
}
