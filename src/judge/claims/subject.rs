//! Finds the checks that a clause talks about, and how much of each it means.

use super::clause::Clause;
use super::words::Tag;
use crate::model::CheckKind;

/// A check that a clause names.
#[derive(Debug, Clone, Copy)]
pub struct Subject {
    pub kind: CheckKind,
    /// The index of its last word in the clause.
    pub head: usize,
    /// Whether it is only some of the tests or files.
    pub part: bool,
    pub tool: Option<&'static str>,
    pub is_command: bool,
    /// "CI", "the tests on CI".
    pub ci: bool,
    /// "The checks" or "everything", which stand for tests unless the message says more.
    pub vague: bool,
}

impl Subject {
    pub fn implied(kind: CheckKind) -> Self {
        Self { kind, head: 0, part: false, tool: None, is_command: false, ci: false, vague: false }
    }
}

/// The checks that a clause names, in order.
pub fn all(clause: &Clause) -> Vec<Subject> {
    (0..clause.tokens.len()).filter(|&at| is_head(clause, at)).map(|at| describe(clause, at)).collect()
}

/// Whether the word names a check itself, as opposed to "test" in "test helper" or "lint" in "lint tests".
fn is_head(clause: &Clause, at: usize) -> bool {
    let previous = clause.before(at).next();
    let next = clause.tag(at + 1);
    let qualifies = next.is_some_and(|tag| tag.is_content() && tag != Tag::Code);
    match clause.tokens[at].tag {
        _ if next.is_some_and(|tag| tag.is_check() && !matches!(tag, Tag::Tool(_))) => false,
        Tag::Checks(_) => !(qualifies && clause.language.describes_first()),
        Tag::Tool(_) => true,
        Tag::Check(_) | Tag::OneTest | Tag::Ci => !qualifies,
        Tag::Cases => {
            let counted = clause.before(at).take(3).any(|tag| matches!(tag, Tag::Number(_) | Tag::Ratio(..)));
            let passes = clause.after(at).find(|tag| !tag.is_filler()) == Some(Tag::Pass);
            previous.is_some_and(Tag::is_check)
                || passes
                || (counted || clause.before(at).any(|tag| tag == Tag::Action)) && !qualifies
        }
        Tag::AnyCheck => !qualifies && (clause.tokens[at].tool.is_some() || !previous.is_some_and(Tag::is_content)),
        Tag::Builds => {
            next.is_some_and(|tag| matches!(tag, Tag::Pass | Tag::Succeed | Tag::Be | Tag::Fail | Tag::Failed))
        }
        _ => false,
    }
}

/// Describes the check whose name ends at `head`.
pub fn describe(clause: &Clause, head: usize) -> Subject {
    let name =
        || clause.tokens[..=head].iter().rev().take_while(|token| token.tag.is_check() || token.tag == Tag::Builds);
    let kind =
        name().find_map(|token| if token.tag == Tag::Builds { Some(CheckKind::Build) } else { token.tag.kind() });
    let kind_or_tests = kind.unwrap_or(CheckKind::Tests);
    let start = head + 1 - name().count();
    let attribute =
        clause.before(start).find(|tag| !matches!(tag, Tag::Number(_) | Tag::All | Tag::Link) || clause.is_english());
    let described = attribute.is_some_and(|tag| {
        tag.is_content() && tag != Tag::Product
            || tag.is_failing()
            || tag == Tag::Rel && clause.language.describes_first()
    });
    let restricted = match clause.tag(head + 1) {
        Some(Tag::Prep) => {
            clause.after(head + 1).find(|tag| *tag != Tag::Det).is_some_and(|tag| tag != Tag::Product && tag != Tag::Ci)
        }
        Some(Tag::Rel | Tag::Me | Tag::Word) => true,
        _ => false,
    };
    let some_tests = described || restricted || clause.tag(head) == Some(Tag::OneTest);
    let part = is_narrowed(clause, kind_or_tests, head)
        || clause.tokens.iter().any(|token| token.narrowed)
        || kind_or_tests == CheckKind::Tests && some_tests && !matches!(clause.tag(head), Some(Tag::Tool(_)));
    Subject {
        kind: kind_or_tests,
        head,
        part,
        tool: name().find_map(|token| token.tool),
        is_command: matches!(clause.tag(head), Some(Tag::Tool(_))),
        ci: name().any(|token| token.tag == Tag::Ci)
            || clause
                .tokens
                .windows(2)
                .any(|pair| matches!((pair[0].text, pair[1].tag), ("in" | "on" | "en", Tag::Ci))),
        vague: kind.is_none() && name().all(|token| token.tag == Tag::AnyCheck),
    }
}

/// "Lint is clean on the new code" covers a part, but "the tests pass with the new code" does not.
pub fn is_narrowed(clause: &Clause, kind: CheckKind, at: usize) -> bool {
    clause.before(at).any(|tag| tag == Tag::Narrow) || kind != CheckKind::Tests && clause.has(Tag::Narrow)
}

/// The check that the verb or adjective at `at` is said of, if the clause names one before it.
pub fn of(clause: &Clause, subjects: &[Subject], at: usize) -> Option<Subject> {
    let in_passing = |subject: &Subject| {
        let noun_phrase = |tag: &Tag| tag.is_check() || tag.is_content() || matches!(tag, Tag::Det | Tag::Narrow);
        clause.before(subject.head).find(|tag| !noun_phrase(tag)) == Some(Tag::Prep)
    };
    let mut earlier = subjects.iter().rev().filter(|subject| subject.head < at);
    let subject = earlier.clone().find(|subject| !in_passing(subject)).or_else(|| earlier.next())?;
    reaches(clause, subject.head, at).then_some(*subject)
}

/// Whether nothing between `head` and `at` starts another statement, as "leaves" does in "the build leaves it clean".
fn reaches(clause: &Clause, head: usize, at: usize) -> bool {
    let between = &clause.tokens[head + 1..at];
    if clause.language.describes_first() {
        return between.iter().filter(|token| token.tag.is_content()).count()
            <= usize::from(clause.tag(at) != Some(Tag::Good));
    }
    if !clause.is_english() {
        return true;
    }
    let new_subject = between.windows(2).any(|pair| pair[0].tag == Tag::Rel && pair[1].tag == Tag::Det)
        || between.len() > 1 && between.last().is_some_and(|token| token.tag == Tag::Rel);
    let first_word = between.iter().filter(|token| token.text != "any").find(|token| {
        matches!(
            token.tag,
            Tag::Prep | Tag::Rel | Tag::Me | Tag::Det | Tag::Action | Tag::Word | Tag::Pronoun | Tag::Past
        )
    });
    let joined = first_word.is_none_or(|token| match token.tag {
        Tag::Word | Tag::Action => token.text.ends_with("ing") || token.text.ends_with("ed"),
        tag => tag != Tag::Det && tag != Tag::Pronoun,
    });
    let adjective_on_noun = clause.tag(at) == Some(Tag::Good)
        && between.last().is_some_and(|token| matches!(token.tag, Tag::Word | Tag::Det));
    joined && !new_subject && !adjective_on_noun
}

/// The check that follows the verb at `at`: "it passes all 12 tests".
pub fn object(clause: &Clause, subjects: &[Subject], at: usize) -> Option<Subject> {
    let subject = subjects.iter().find(|subject| subject.head > at)?;
    let between = &clause.tokens[at + 1..subject.head];
    let direct = between.iter().all(|token| {
        let tag = token.tag;
        let is_adjective = tag == Tag::Word
            && between.len() < 5
            && clause.is_english()
            && (matches!(clause.tag(subject.head), Some(Tag::Checks(_))) || between[0].tag == Tag::All);
        // "No failing tests" as Chinese and Dutch put it.
        let joins_failure =
            clause.tokens[at].tag.is_failing() && matches!(tag, Tag::Rel | Tag::No) && !clause.is_english();
        is_adjective
            || joins_failure
            || tag.is_check()
            || tag.is_filler()
            || matches!(tag, Tag::Det | Tag::Narrow | Tag::Number(_) | Tag::Ratio(..))
    });
    let handed_on =
        clause.tag(subject.head + 1).is_some_and(|tag| tag == Tag::To || tag.is_content() || tag == Tag::Verified);
    // In Chinese, "pass the tests" before another verb means "by means of tests".
    let is_means = clause.language.describes_first()
        && !clause.tokens[at].tag.is_failing()
        && subject.head + 1 < clause.tokens.len();
    (direct && !handed_on && !is_means).then_some(*subject)
}

/// How many tests the clause counts, if it counts tests.
pub fn count(clause: &Clause) -> Option<u32> {
    clause.tags().enumerate().find_map(|(at, tag)| {
        let (Tag::Number(count @ 1..) | Tag::Ratio(count, _)) = tag else { return None };
        let is_tests = |tag: Tag| tag == Tag::Cases || tag.kind() == Some(CheckKind::Tests);
        let mut noun_phrase =
            clause.after(at).take(4).take_while(|tag| !matches!(tag, Tag::Prep | Tag::Me) && !tag.is_fault());
        let next = clause.after(at).find(|tag| !tag.is_filler());
        let alone =
            clause.tags().all(|tag| tag.is_filler() || matches!(tag, Tag::Number(_) | Tag::Ratio(..) | Tag::Tick));
        let counts_tests = matches!(next, Some(Tag::Pass | Tag::Succeed | Tag::Good))
            || noun_phrase.any(is_tests)
            || alone
            || at + 1 == clause.tokens.len() && clause.before(at).next() == Some(Tag::Pass);
        let groups = clause.word(at + 1).ends_with("suites") || clause.word(at + 1).ends_with("files");
        let is_version =
            matches!(tag, Tag::Number(_)) && clause.is_english() && matches!(clause.word(at + 1), "the" | "all");
        (counts_tests && !groups && !is_version).then_some(count)
    })
}
