//! Finds the lines of output that a format knows.

use std::cell::RefCell;
use std::collections::HashMap;

use regex::bytes::{Regex, RegexBuilder};

use super::counts::{Counts, group};
use super::recorded::RecordedOutput;
use crate::runners::{Format, LinePattern, Says};

/// A line of the output that fits one of a format's patterns.
#[derive(Clone, Copy)]
pub struct MatchedLine {
    pub line: usize,
    pub format: &'static Format,
    pub pattern: &'static LinePattern,
    pub counts: Counts,
    /// The line itself reports a failure.
    pub fails: bool,
    /// Another command may have printed it.
    pub shared: bool,
}

impl MatchedLine {
    pub fn says(&self, what: Says) -> bool {
        self.pattern.says == what
    }

    pub fn ends_run(&self) -> bool {
        matches!(self.pattern.says, Says::Total | Says::Part | Says::Failed)
    }

    pub fn passes(&self) -> bool {
        self.ends_run() && !self.fails
    }
}

pub fn find(format: &'static Format, recorded: &RecordedOutput) -> Vec<MatchedLine> {
    let hinted = |pattern: &LinePattern, text: &str| {
        pattern.hints.split('|').any(|hint| !hint.is_empty() && text.contains(hint))
    };
    let patterns: Vec<&LinePattern> =
        format.patterns.iter().filter(|pattern| hinted(pattern, recorded.text())).collect();
    if patterns.is_empty() {
        return Vec::new();
    }
    let matched = |(line, text): (usize, &str)| {
        let (pattern, (counts, short)) = patterns
            .iter()
            .filter(|pattern| hinted(pattern, text))
            .find_map(|pattern| Some((*pattern, counts_in(pattern, text)?)))?;
        let fails = short || counts.failed > Some(0) || matches!(pattern.says, Says::Failed | Says::Failure);
        let matched = MatchedLine { line, format, pattern, counts, fails, shared: false };
        (!matched.passes() || !recorded.is_quoted(text)).then_some(matched)
    };
    recorded.lines().filter_map(matched).collect()
}

/// The line's counts, and whether its group `done` differs from its group `due`.
fn counts_in(pattern: &LinePattern, line: &str) -> Option<(Counts, bool)> {
    thread_local! {
        static COMPILED: RefCell<HashMap<&'static str, Regex>> = RefCell::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        let regex = compiled.entry(pattern.regex).or_insert_with(|| {
            RegexBuilder::new(pattern.regex).unicode(false).build().expect("a test compiles every pattern")
        });
        let groups = regex.captures(line.as_bytes())?;
        Some((Counts::captured(&groups), group(&groups, "done") != group(&groups, "due")))
    })
}
