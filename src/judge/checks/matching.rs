//! Finds the lines of output that a format knows.

use std::cell::RefCell;
use std::collections::HashMap;

use regex::bytes::{Captures, Regex, RegexBuilder};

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
    /// Where the group `name` starts and ends in the line.
    pub name: Option<(usize, usize)>,
}

impl MatchedLine {
    pub fn says(&self, what: Says) -> bool {
        self.pattern.says == what
    }

    pub fn ends_run(&self) -> bool {
        matches!(self.pattern.says, Says::Total | Says::Part | Says::Failed)
    }

    /// The test or hook that the line is about.
    pub fn name<'a>(&self, recorded: &'a RecordedOutput) -> Option<&'a str> {
        self.name.and_then(|(start, end)| recorded.line(self.line).get(start..end))
    }

    pub fn passes(&self) -> bool {
        self.ends_run() && !self.fails
    }
}

pub fn find(format: &'static Format, recorded: &RecordedOutput) -> Vec<MatchedLine> {
    find_among(format, format.patterns, recorded)
}

/// The lines that fit one of these patterns of the format.
pub fn find_among(
    format: &'static Format,
    patterns: &'static [LinePattern],
    recorded: &RecordedOutput,
) -> Vec<MatchedLine> {
    let hinted = |pattern: &LinePattern, text: &str| {
        pattern.hints.split('|').any(|hint| !hint.is_empty() && text.contains(hint))
    };
    let patterns: Vec<&LinePattern> = patterns.iter().filter(|pattern| hinted(pattern, recorded.text())).collect();
    if patterns.is_empty() {
        return Vec::new();
    }
    let matched = |(line, text): (usize, &str)| {
        let (pattern, groups) = patterns
            .iter()
            .filter(|pattern| hinted(pattern, text))
            .find_map(|pattern| Some((*pattern, captures(pattern, text)?)))?;
        let counts = Counts::captured(&groups);
        let is_short = group(&groups, "done") != group(&groups, "due");
        let fails = is_short || counts.failed > Some(0) || matches!(pattern.says, Says::Failed | Says::Failure);
        let name = groups.name("name").map(|name| (name.start(), name.end()));
        let matched = MatchedLine { line, format, pattern, counts, fails, shared: false, name };
        (!matched.passes() || !recorded.is_quoted(text)).then_some(matched)
    };
    recorded.lines().filter_map(matched).collect()
}

fn captures<'a>(pattern: &LinePattern, line: &'a str) -> Option<Captures<'a>> {
    thread_local! {
        static COMPILED: RefCell<HashMap<&'static str, Regex>> = RefCell::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        let regex = compiled.entry(pattern.regex).or_insert_with(|| {
            RegexBuilder::new(pattern.regex).unicode(false).build().expect("a test compiles every pattern")
        });
        regex.captures(line.as_bytes())
    })
}
