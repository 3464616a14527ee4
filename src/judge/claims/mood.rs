//! Tells whether something is asserted, denied, or only hoped for, asked for, supposed or remembered.

use super::clause::{Clause, Joint};
use super::words::{Language, Tag};
use crate::model::CheckKind;

/// Verbs that open a task or the title of one: "get lint passing", "Keeping the build green".
const ORDERS: &[&str] = &["Get", "get", "Make", "Keep", "keep", "Making", "Keeping", "Bring", "Turn"];

impl Clause<'_> {
    /// Whether the word at `at` is given as present fact, be it affirmed or denied.
    pub fn is_stated(&self, at: usize) -> bool {
        !self.is_unreal(at) && !self.is_conditional(at) && !self.is_past(at)
    }

    /// The words that can qualify the one at `at` from the left, nearest first.
    ///
    /// This leaves out what only describes the subject, as in "the tests that do not need a database pass".
    fn governing(&self, at: usize) -> impl Iterator<Item = Tag> {
        let tags = || self.tags().take(at);
        let start = if self.language.describes_first() {
            tags().rposition(|tag| tag == Tag::Rel || tag.is_problem()).unwrap_or(0)
        } else {
            let describes = |index: &usize| {
                self.before(*index).next().is_some_and(|noun| noun.is_check() || noun.is_problem())
                    && matches!(self.tag(*index), Some(Tag::Rel | Tag::When | Tag::Prep | Tag::No))
            };
            (0..at)
                .find(describes)
                .map_or(0, |_| at - self.before(at).take_while(|tag| tag.is_filler() || tag.is_negation()).count())
        };
        let opening = tags().take(start).take_while(|tag| {
            !tag.is_check() && !tag.is_content() && !tag.is_problem() && !self.language.describes_first()
        });
        tags().skip(start).rev().chain(opening)
    }

    pub fn is_negated(&self, at: usize) -> bool {
        let late = || {
            self.after(at)
                .take_while(|tag| !tag.is_fault() && !tag.is_verdict())
                .any(|tag| matches!(tag, Tag::Not | Tag::NoLonger))
        };
        match self.language {
            Language::Japanese => {
                late()
                    || self.after(at).filter(|tag| *tag != Tag::Link).eq([Tag::Checks(CheckKind::Tests), Tag::No])
                    || matches!(self.before(at).find(|tag| *tag != Tag::Link), Some(Tag::Not | Tag::Number(0)))
            }
            language => {
                // "Runs without errors" denies the errors, and nothing after them.
                let early = self.governing(at).take_while(|tag| !tag.is_fault()).any(Tag::is_negation);
                early || language.qualifies_late() && late() || self.tag(at + 1) == Some(Tag::Not)
            }
        }
    }

    /// Whether it holds only for some: "almost all tests pass", but not "coverage is 94% with all tests passing".
    pub fn is_partial(&self, at: usize) -> bool {
        let restarts = |index: &usize| self.tag(*index) == Some(Tag::All) && self.word(index - 1) == "with";
        let start = (1..at).rfind(restarts).unwrap_or(0);
        self.tags().take(at).skip(start).any(|tag| tag == Tag::Partly)
    }

    /// Whether the word at `at` only picks out the subject: "tests that pass locally can fail in CI".
    fn defines_subject(&self, at: usize) -> bool {
        let mut before = self.before(at).skip_while(|tag| *tag == Tag::Be);
        self.is_english()
            && matches!(before.next(), Some(Tag::Rel | Tag::Me))
            && before.next().is_some_and(|noun| noun.is_check() || noun.is_problem())
            && before.all(|tag| tag == Tag::Det)
    }

    /// Whether the word at `at` is hoped for, asked for, supposed or reported, rather than stated.
    pub fn is_unreal(&self, at: usize) -> bool {
        let doubted = self
            .tags()
            .take(at)
            .skip_while(|tag| *tag != Tag::Not)
            .any(|tag| matches!(tag, Tag::Verified | Tag::Tried | Tag::Action));
        let is_order = at > 1 && ORDERS.contains(&self.word(0))
            || self.tokens[..at]
                .windows(2)
                .any(|pair| pair[0].tag == Tag::Be && matches!(pair[1].text, "making" | "keeping"));
        let hedged = is_order || self.before(at).any(|tag| matches!(tag, Tag::Unreal | Tag::If | Tag::Offer));
        let infinitive = self.before(at).find(|tag| !matches!(tag, Tag::Be | Tag::Adverb)) == Some(Tag::To);
        let mut after = self.after(at);
        let late = match self.language {
            Language::Japanese => after.any(|tag| matches!(tag, Tag::Unreal | Tag::If | Tag::When | Tag::Offer)),
            Language::German | Language::Dutch => {
                after.take_while(|tag| !tag.is_content()).any(|tag| tag == Tag::Unreal)
            }
            Language::Chinese => {
                after.find(|tag| !tag.is_filler()).is_some_and(|tag| matches!(tag, Tag::When | Tag::Offer | Tag::If))
            }
            _ => false,
        };
        let timed = self.governing(at).any(|tag| tag == Tag::When) && !self.language.describes_first();
        hedged
            || self.defines_subject(at)
            || timed
            || late
            || infinitive && !self.has(Tag::Verified) && !self.has(Tag::Achieved)
            || doubted && !self.language.describes_first()
    }

    /// Whether a condition follows the word at `at`: "the tests pass if you set the variable".
    pub fn is_conditional(&self, at: usize) -> bool {
        self.after(at).any(|tag| tag == Tag::If || tag == Tag::When && !self.has(Tag::Now))
    }

    /// Whether the word at `at` tells how things were, and not how they are.
    pub fn is_past(&self, at: usize) -> bool {
        // In "the previously failing tests pass", only the failing is over.
        let dates_failure = |index: usize| {
            let fails =
                |other| other != at && self.tag(other).is_some_and(|tag| tag.is_failing() || tag == Tag::Symptom);
            index.checked_sub(1).is_some_and(fails) || fails(index + 1)
        };
        let dated = (0..self.tokens.len()).any(|index| self.tag(index) == Some(Tag::Past) && !dates_failure(index));
        let progressive = self.is_english()
            && self.word(at).ends_with("ing")
            && self.tokens[..at].iter().rev().take(2).any(|token| matches!(token.text, "was" | "were"));
        (dated || progressive) && !self.has(Tag::Now)
    }

    /// Where a hedge, order or condition starts that may reach into the next clause.
    pub fn unreal_from(&self) -> Option<usize> {
        let doubt = |at: usize| self.after(at).any(|tag| matches!(tag, Tag::Verified | Tag::Tried));
        self.tags().enumerate().position(|(at, tag)| {
            matches!(tag, Tag::Unreal | Tag::If | Tag::When | Tag::Offer) || tag == Tag::Not && doubt(at)
        })
    }
}

/// Whether a heading or lead-in says that what follows is not present fact.
pub fn announces(clause: &Clause) -> bool {
    // "What I ran before handing over" still introduces results.
    // So does "Where things stand".
    clause.tokens.iter().filter(|token| !token.text.eq_ignore_ascii_case("where")).map(|token| token.tag).any(|tag| {
        matches!(tag, Tag::Unreal | Tag::If | Tag::Agenda)
            || matches!(tag, Tag::When | Tag::Past) && !clause.has(Tag::Me)
    })
}

/// Whether a clause hedges the one before it: "the tests pass, I think".
pub fn takes_back(before: &Clause, clause: &Clause) -> bool {
    let is_hedge = clause.has(Tag::Unreal)
        && clause.tags().all(|tag| matches!(tag, Tag::Unreal | Tag::Me | Tag::Adverb | Tag::Pronoun));
    // German puts a comma inside "even if".
    let concedes = before.tokens.last().is_some_and(|token| token.text == "auch");
    let is_condition = clause.tag(0) == Some(Tag::If) && !clause.language.describes_first() && !concedes;
    // "Verified on staging: no", "Tests passing: pending".
    let is_denial = clause.tags().any(|tag| matches!(tag, Tag::No | Tag::Not | Tag::Unreal | Tag::Cross))
        && clause.tags().all(|tag| matches!(tag, Tag::No | Tag::Not | Tag::Unreal | Tag::Cross | Tag::Adverb))
        // "None skipped" denies nothing.
        && !(clause.has(Tag::No) && clause.has(Tag::Not))
        && !before.tags().any(|tag| tag.is_failing() || tag.is_fault());
    clause.joint == Joint::Comma && (is_hedge || is_condition) || clause.joint == Joint::Colon && is_denial
}

/// Whether a hedge, order or condition in or before `clause` also covers the next clause.
///
/// `opens` says that `clause` starts its part of the sentence, and `unreal` that it is covered itself.
pub fn carries(clause: &Clause, next: &Clause, opens: bool, unreal: bool) -> bool {
    if next.joint == Joint::Break || next.tag(0) == Some(Tag::Me) && next.joint != Joint::Comma {
        return false;
    }
    if unreal {
        return !next.has(Tag::Now) || next.joint == Joint::And;
    }
    let is_label = clause.tokens.len() <= 4
        && (next.joint == Joint::Colon || next.tag(0) == Some(Tag::Rel))
        && clause.tags().any(|tag| matches!(tag, Tag::Agenda | Tag::Past));
    let dates = opens && clause.tag(0) == Some(Tag::Past) && !next.has(Tag::Now) && next.joint != Joint::CommaAnd;
    let Some(from) = clause.unreal_from() else { return is_label || dates };
    // A purpose does not cover what the speaker did for it.
    if clause.language.describes_first() && clause.tag(from) == Some(Tag::Unreal) && next.tag(0) == Some(Tag::Me) {
        return false;
    }
    let leads = opens
        && (from == 0
            || clause.language.describes_first()
                && matches!(clause.tag(from), Some(Tag::If | Tag::When))
                && from + 2 >= clause.tokens.len());
    let lists = next.joint <= Joint::Comma
        && clause.after(from).any(|tag| tag.is_check() || tag.is_verdict() || matches!(tag, Tag::Works | Tag::Work));
    let awaits = next.tag(0) == Some(Tag::Rel)
        || next.joint == Joint::Colon
            && clause.tag(from) == Some(Tag::Unreal)
            && from + 3 >= clause.tokens.len()
            && !clause.before(from).any(Tag::is_check);
    is_label || dates || leads || lists && !next.has(Tag::Now) || awaits
}
