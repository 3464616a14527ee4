//! The numbers in a summary line.

use regex::bytes::Captures;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    pub passed: Option<u32>,
    pub failed: Option<u32>,
    pub skipped: Option<u32>,
    pub total: Option<u32>,
    /// Tests that a filter left out.
    pub filtered: Option<u32>,
}

impl Counts {
    /// Reads the groups that `LinePattern::regex` describes.
    pub fn captured(groups: &Captures) -> Self {
        let mut counts = Self::default();
        for name in ["passed", "failed", "skipped", "total"] {
            if let Some(digits) = group(groups, name) {
                counts.note(name, if digits.is_empty() { 1 } else { number(digits).unwrap_or(u32::MAX) });
            }
        }
        if let Some(text) = group(groups, "tally") {
            counts.note_each(tokens(text));
        }
        if let Some(text) = group(groups, "table") {
            // "expected failures=2" would otherwise read as failures.
            counts.note_each(tokens(&text.replace("expected failures", "xfailed").replace("Tests run", "total")).rev());
        }
        counts
    }

    /// Pairs each number with the first word after it.
    fn note_each<'a>(&mut self, tokens: impl Iterator<Item = &'a str>) {
        let mut tokens = tokens.peekable();
        while let Some(token) = tokens.next() {
            let Some(amount) = number(token) else { continue };
            let Some(word) = tokens.next_if(|word| number(word).is_none()) else { continue };
            let outcome =
                tokens.peek().filter(|next| word.starts_with("test") && matches!(**next, "passed" | "failed"));
            self.note(outcome.unwrap_or(&word), amount);
        }
    }

    fn note(&mut self, word: &str, amount: u32) {
        let field = match word.to_ascii_lowercase().as_str() {
            "passed" | "pass" | "passing" | "succeeded" | "success" | "successes" | "xpassed" => &mut self.passed,
            "failed" | "fail" | "failing" | "failure" | "failures" | "error" | "errors" | "errored" | "invalid"
            | "timed" | "cancelled" => &mut self.failed,
            "skipped" | "skip" | "skips" | "pending" | "ignored" | "todo" | "xfailed" | "incomplete" | "excluded"
            | "undefined" => &mut self.skipped,
            "total" | "test" | "tests" | "example" | "examples" | "spec" | "specs" | "runs" | "doctest"
            | "doctests" | "property" | "properties" | "feature" | "features" => &mut self.total,
            "deselected" | "filtered" => &mut self.filtered,
            _ => return,
        };
        *field = sum(*field, Some(amount));
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            passed: sum(self.passed, other.passed),
            failed: sum(self.failed, other.failed),
            skipped: sum(self.skipped, other.skipped),
            total: sum(self.total, other.total),
            filtered: sum(self.filtered, other.filtered),
        }
    }

    /// Works out the passes for runners that print only the total.
    pub fn completed(self) -> Self {
        let others = self.failed.unwrap_or(0).saturating_add(self.skipped.unwrap_or(0));
        Self { passed: self.passed.or(self.total.map(|total| total.saturating_sub(others))), ..self }
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }
}

pub fn group<'a>(groups: &Captures<'a>, name: &str) -> Option<&'a str> {
    std::str::from_utf8(groups.name(name)?.as_bytes()).ok()
}

fn tokens(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|token| !token.is_empty())
}

fn number(token: &str) -> Option<u32> {
    token.bytes().all(|byte| byte.is_ascii_digit()).then(|| token.parse().unwrap_or(u32::MAX))
}

fn sum(a: Option<u32>, b: Option<u32>) -> Option<u32> {
    a.or(b).map(|_| a.unwrap_or(0).saturating_add(b.unwrap_or(0)))
}
