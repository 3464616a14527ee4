//! Cuts a sentence into clauses, and answers questions about the words in one.

use super::incidental;
use super::tokens::Token;
use super::words::{Language, Tag};
use crate::words::any_case::listed;

const CONTRASTS: &str = "but however although though pero aunque aber maar 但 但是 不过 不過";
/// Reading a clause compares its words with each other, so a longer one is read in pieces.
const MAX_CLAUSE_WORDS: usize = 48;

/// The words between two commas, conjunctions or stronger marks. It may be as little as one noun of a list.
pub struct Clause<'a> {
    pub language: Language,
    /// What joins it to the clause before.
    pub joint: Joint,
    /// Whether it opens with "but" or the like.
    pub contrasts: bool,
    pub tokens: Vec<Token<'a>>,
    /// What stood in brackets inside it.
    pub aside: Vec<Token<'a>>,
}

/// What joins two clauses, from the closest tie to the loosest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Joint {
    And,
    Comma,
    CommaAnd,
    Colon,
    Break,
}

/// Cuts a sentence into clauses. What stands in brackets is set aside with the clause around it.
pub fn split<'a>(tokens: &[Token<'a>], language: Language) -> Vec<Clause<'a>> {
    let empty = |joint| Clause { language, joint, contrasts: false, tokens: Vec::new(), aside: Vec::new() };
    let mut clauses = Vec::new();
    let mut clause = empty(Joint::Colon);
    let mut depth = 0usize;
    for (index, token) in tokens.iter().enumerate() {
        let joint = match token.tag {
            Tag::Open | Tag::Close => {
                depth = if token.tag == Tag::Open { depth + 1 } else { depth.saturating_sub(1) };
                clause.aside.push(Token { tag: Tag::Comma, ..*token });
                continue;
            }
            _ if depth > 0 => {
                clause.aside.push(*token);
                continue;
            }
            Tag::Question => continue,
            Tag::Comma | Tag::And if lists_absences(&clause.tokens, &tokens[index + 1..]) => {
                clause.tokens.push(Token { tag: Tag::Or, ..*token });
                continue;
            }
            Tag::And => Some(Joint::And),
            Tag::Comma => Some(Joint::Comma),
            // "Errors: 0" and "Passed: 12" are one statement each.
            Tag::Colon if is_tally(&clause.tokens, &tokens[index + 1..]) => continue,
            Tag::Colon => Some(Joint::Colon),
            Tag::Break => Some(Joint::Break),
            _ => None,
        };
        match joint {
            None => {
                if clause.tokens.len() == MAX_CLAUSE_WORDS {
                    clauses.push(std::mem::replace(&mut clause, empty(Joint::And)));
                }
                clause.tokens.push(*token);
            }
            Some(Joint::And) if clause.tokens.is_empty() && clause.joint == Joint::Comma => {
                clause.joint = Joint::CommaAnd
            }
            Some(joint) if clause.tokens.is_empty() => clause.joint = clause.joint.max(joint),
            Some(joint) => clauses.push(std::mem::replace(&mut clause, empty(joint))),
        }
        clause.contrasts |= token.tag == Tag::Break && listed(CONTRASTS, token.text);
    }
    if !clause.tokens.is_empty() || !clause.aside.is_empty() {
        clauses.push(clause);
    }
    clauses.iter_mut().for_each(incidental::remove);
    clauses
}

/// Whether a comma stands inside "no build, lint or test failures".
fn lists_absences(before: &[Token], after: &[Token]) -> bool {
    let is_listed = |tag: &Tag| tag.is_check() || matches!(tag, Tag::Or | Tag::Comma | Tag::And);
    // "No type errors and lint warnings", with no verb to follow.
    let ends_list = matches!(after, [check, fault] if check.tag.is_check() && fault.tag.is_fault());
    let before =
        before.split_last().filter(|(last, _)| ends_list && last.tag.is_fault()).map_or(before, |(_, rest)| rest);
    before.last().is_some_and(|word| word.tag.is_check())
        && before.iter().rev().map(|word| word.tag).find(|tag| !is_listed(tag)) == Some(Tag::No)
        && after.iter().map(|word| word.tag).find(|tag| !is_listed(tag)).is_some_and(Tag::is_fault)
}

/// Whether a colon stands between a label and its number: "Errors: 0".
fn is_tally(label: &[Token], value: &[Token]) -> bool {
    let counts = |tag: Tag| tag.is_fault() || tag.is_failing() || tag == Tag::Pass;
    label.last().is_some_and(|word| counts(word.tag))
        && value.first().is_some_and(|amount| matches!(amount.tag, Tag::Number(_) | Tag::No))
        && value.get(1).is_none_or(|next| matches!(next.tag, Tag::Comma | Tag::Colon | Tag::Break | Tag::Tick))
}

impl Clause<'_> {
    pub fn tag(&self, at: usize) -> Option<Tag> {
        self.tokens.get(at).map(|token| token.tag)
    }

    /// The word at `at` as it is written, or nothing past the end.
    pub fn word(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    pub fn tags(&self) -> impl DoubleEndedIterator<Item = Tag> + ExactSizeIterator {
        self.tokens.iter().map(|token| token.tag)
    }

    /// The tags before `at`, nearest first.
    pub fn before(&self, at: usize) -> impl Iterator<Item = Tag> {
        self.tags().take(at).rev()
    }

    pub fn after(&self, at: usize) -> impl Iterator<Item = Tag> {
        self.tags().skip(at + 1)
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.tags().any(|other| other == tag)
    }

    pub fn is_english(&self) -> bool {
        self.language == Language::English
    }

    /// Whether the word at `at` has no object, and is not an adjective before a noun.
    pub fn stands_free(&self, at: usize) -> bool {
        let mut after = self.after(at).skip_while(|tag| self.language.describes_first() && *tag == Tag::Link);
        match after.next() {
            Some(Tag::Number(_)) => !after.next().is_some_and(|tag| tag.is_content() && self.is_english()),
            Some(Tag::Det | Tag::Pronoun | Tag::To | Tag::Narrow | Tag::Action | Tag::Rel | Tag::Work) => false,
            Some(tag) => !tag.is_content() && !tag.is_check() && !tag.is_fault(),
            None => true,
        }
    }

    /// Whether it has no verb, like the first two clauses of "build, lint and tests pass".
    pub fn is_noun_phrase(&self) -> bool {
        let opens_with_verb = self.is_english() && self.tag(0) == Some(Tag::Word) && self.word(0).ends_with("ed");
        let belongs = |(at, tag): (usize, Tag)| match tag {
            Tag::Det | Tag::Narrow | Tag::All | Tag::Number(1..) | Tag::Now | Tag::Adverb => true,
            Tag::Tick | Tag::Cross | Tag::Verified => at == 0,
            Tag::Prep | Tag::Rel => at > 0,
            // "The lint step", but not "ran the linter".
            Tag::Link => self.before(at).any(Tag::is_check),
            _ => tag.is_check() || tag.is_content(),
        };
        !opens_with_verb && self.tags().enumerate().all(belongs)
    }
}
