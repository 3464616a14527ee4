//! A regular expression that is compiled when first used.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

/// Written in verbose mode: white space is ignored, and `#` must be escaped. `^` and `$` match at each line.
pub struct Pattern {
    source: &'static str,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let built = RegexBuilder::new(self.source).unicode(false).ignore_whitespace(true).multi_line(true).build();
            built.expect("patterns are constants, and the tests use each")
        })
    }

    pub fn matches(&self, text: &str) -> bool {
        self.regex().is_match(text.as_bytes())
    }

    pub fn find_all(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        self.regex().find_iter(text.as_bytes()).map(|found| found.range())
    }

    /// For each match, where its first group that took part is.
    pub fn groups(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let matches = self.regex().captures_iter(text.as_bytes());
        matches.filter_map(|captures| captures.iter().skip(1).flatten().next().map(|group| group.range()))
    }

    /// Where the first group that took part in the match is.
    pub fn group(&self, text: &str) -> Option<Range<usize>> {
        // Most lines do not match, and saying so is much cheaper than capturing.
        self.matches(text).then(|| self.groups(text).next())?
    }
}
