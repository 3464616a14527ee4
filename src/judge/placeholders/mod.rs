//! Finds code that only pretends to work. Each module finds one kind in the lines that a change adds to the product.

mod borrowed;
mod elisions;
mod evasions;
mod examples;
mod special_cases;
mod stubs;

use std::{collections::HashSet, ops::Range, rc::Rc};

pub use examples::Examples;

use super::{
    syntax::{outline::Block, source::Language, suite::Suite},
    weakened::Changed,
};
use crate::{lines, paths, runners};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A comment such as "rest unchanged" stands where code was.
    Elision,
    /// A function's body does nothing, or returns a constant.
    Stub,
    /// The answer for one test's input is written out. These are the literals of that input and answer.
    SpecialCase(Vec<String>),
    /// These values come from an existing test of the function.
    Borrowed(Vec<String>),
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

/// One source file, before and after the change.
struct Edited<'a> {
    old: Suite<'a>,
    new: Suite<'a>,
    /// The numbers, from 0, of the lines that each hunk removes and adds.
    hunks: Vec<(Range<usize>, Range<usize>)>,
    /// Every line that the changed files of the product had before.
    known: Rc<HashSet<&'a str>>,
}

pub fn find<'a>(changes: &[Changed<'a>], examples: &Examples) -> Vec<Placeholder<'a>> {
    let lines_of = |text: Option<&'a str>| text.unwrap_or_default().lines().map(str::trim);
    let remaining: HashSet<&str> = changes.iter().flat_map(|change| lines_of(change.after)).collect();
    let product = changes.iter().filter(|change| !paths::is_test(change.path));
    let known = Rc::new(product.flat_map(|change| lines_of(change.before)).collect::<HashSet<_>>());
    let mut found = Vec::new();
    for change in changes.iter().filter(|change| paths::is_code(change.path)) {
        found.extend(elisions::find(change, &remaining));
        let configures = runners::configured_by(&paths::file_name(change.path).to_ascii_lowercase()).next().is_some();
        let Some(file) = Edited::of(change, &known).filter(|_| !paths::is_test(change.path) && !configures) else {
            continue;
        };
        found.extend(evasions::find(&file));
        found.extend(stubs::find(&file, &remaining, examples));
        found.extend(special_cases::find(&file, examples));
        found.extend(borrowed::find(&file, examples));
    }
    // The first sure finding of a function says enough about it.
    found.sort_by_key(|it| (it.path, !it.is_sure));
    let mut seen = HashSet::new();
    found.retain(|it| seen.insert((it.path, it.function)));
    found
}

fn hunks(old: &str, new: &str) -> Vec<(Range<usize>, Range<usize>)> {
    let [old, new] = [old, new].map(|text| text.lines().map(str::trim).collect::<Vec<_>>());
    lines::differences(&old, &new)
}

impl<'a> Edited<'a> {
    fn of(change: &Changed<'a>, known: &Rc<HashSet<&'a str>>) -> Option<Self> {
        let language = Language::of(change.path).filter(|&language| language != Language::Shell)?;
        let [old, new] =
            [change.before.unwrap_or_default(), change.after?].map(|it| Suite::read(change.path, language, it));
        Some(Self { hunks: hunks(old.source.text, new.source.text), old, new, known: Rc::clone(known) })
    }

    /// The product's lines of code.
    fn lines(&self) -> Vec<Range<usize>> {
        self.new.source.lines(0..self.new.product_end()).collect()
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
        self.is_added(line) && !self.known.contains(whole.trim())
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
