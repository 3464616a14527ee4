//! Reads a clause whose verb is in no table: a check, a sign of success and nothing against it are enough.
//!
//! "Hadolint waves the file through with no findings" claims as much as "lint passes".

use super::clause::{Clause, Joint};
use super::outcome::{About, Outcome};
use super::subject::Subject;
use super::words::Tag;
use crate::model::CheckKind;
use crate::words::listed;

/// Verbs after which "a clean build" is a result, and not something to try or to need.
const POSSESSION: &str = "have has get gets gives gave produces produced yields shows report is";

/// What a checker does to code that it has nothing against.
const APPROVAL: &str = "accepts accept accepted approves approved likes akzeptiert accepteert acepta";
/// What tests do when they pass.
const ENDURANCE: &str = "hold holds held survive survived match";

/// The success that the clause reports, for a clause in which no rule of grammar found an outcome.
pub fn outcomes(clause: &Clause, subjects: &[Subject]) -> Vec<Outcome> {
    let Some(at) = (0..clause.tokens.len()).find(|&at| is_sign(clause, subjects, at)) else { return Vec::new() };
    if (0..clause.tokens.len()).any(|index| speaks_against(clause, index)) {
        return Vec::new();
    }
    let passed = |about| Outcome { at, passed: true, about };
    if subjects.is_empty() {
        let is_value = clause.joint == Joint::Colon || clause.tag(0) == Some(Tag::Pronoun);
        return is_value.then(|| passed(About::Label)).into_iter().collect();
    }
    // Tests have no warnings to be free of, and "nothing" is said of them in too many other ways.
    let is_about_tests = clause.tag(at) != Some(Tag::No) || absent(clause, at).is_some_and(|tag| tag != Tag::Warning);
    subjects
        .iter()
        .filter(|subject| !subject.vague && (subject.kind != CheckKind::Tests || is_about_tests))
        .map(|subject| passed(About::Named(*subject)))
        .collect()
}

/// Whether the word at `at` is a sign of success: "no findings", "12/12", "accepts".
fn is_sign(clause: &Clause, subjects: &[Subject], at: usize) -> bool {
    let follows_tool = subjects.iter().any(|subject| subject.is_command && subject.head < at);
    let is_counted = clause.before(at).any(|tag| matches!(tag, Tag::Number(1..) | Tag::All));
    match clause.tokens[at].tag {
        Tag::No | Tag::Number(0) => {
            absent(clause, at).is_some() || is_nothing(clause, subjects, at) || is_silent(clause, subjects, at)
        }
        Tag::Ratio(count, total) => count == total && count > 0 && clause.stands_free(at),
        // "Nothing fails in the suite".
        Tag::Fail | Tag::Failed => at == 1 && clause.tag(0) == Some(Tag::No) && !subjects.is_empty(),
        Tag::Word => subjects.iter().any(|subject| approves(clause, subject, at)),
        Tag::Tick => at == 0 && subjects.is_empty() && clause.tokens.len() <= 4,
        Tag::Pass | Tag::Good if is_possessed(clause, at) => true,
        Tag::Succeed if follows_tool => true,
        Tag::Pass | Tag::Good | Tag::Succeed => {
            clause.stands_free(at)
                && !matches!(clause.before(at).next(), Some(Tag::Det | Tag::Prep | Tag::Narrow))
                && (follows_tool || subjects.is_empty() && is_counted)
        }
        _ => false,
    }
}

/// "The compiler accepts the new lifetimes", "the suite holds up".
fn approves(clause: &Clause, subject: &Subject, at: usize) -> bool {
    let verb = clause.word(at);
    let is_its_verb = subject.head < at
        && clause
            .tags()
            .take(at)
            .skip(subject.head + 1)
            .all(|tag| tag != Tag::Be && tag.is_filler() || tag == Tag::Code);
    is_its_verb
        && match subject.kind {
            CheckKind::Tests => listed(ENDURANCE, verb) && (clause.stands_free(at) || verb.starts_with("surviv")),
            // "The linter accepts a path" describes its options.
            _ => {
                listed(APPROVAL, verb)
                    && !matches!(clause.tag(subject.head), Some(Tag::Check(_)))
                    && !listed("a an any", clause.word(at + 1))
                    && clause.tag(at + 1) != Some(Tag::Code)
            }
        }
}

/// The kind of fault that the "no" at `at` denies: "no unsafe findings", "without a failure".
fn absent(clause: &Clause, at: usize) -> Option<Tag> {
    let mut noun_phrase = clause.after(at).skip_while(|tag| *tag == Tag::Det).filter(|tag| !tag.is_filler()).take(2);
    noun_phrase.find(|tag| !matches!(tag, Tag::Word | Tag::Narrow)).filter(|tag| tag.is_fault())
}

/// "Nothing from the linter", "Ruff had nothing left to flag".
fn is_nothing(clause: &Clause, subjects: &[Subject], at: usize) -> bool {
    let word = clause.word(at).to_lowercase();
    let is_source = matches!(clause.word(at + 1), "from" | "out of" | "left");
    ["nothing", "nichts", "niets", "nada"].contains(&word.as_str())
        && subjects.iter().any(|subject| if subject.head < at { subject.kind == CheckKind::Lint } else { is_source })
        && !clause.tokens[..at].iter().any(|token| matches!(token.text, "does" | "did" | "checks" | "knows"))
}

/// "`tsc` exits without output", "`gofmt -l` lists no files".
fn is_silent(clause: &Clause, subjects: &[Subject], at: usize) -> bool {
    subjects.iter().any(|subject| subject.is_command && subject.head < at)
        && match &clause.tokens[at - 1..] {
            [_, _, noun] if matches!(noun.text, "output" | "diff" | "differences") => true,
            [verb, _, noun] => verb.text.starts_with("list") && noun.text == "files",
            _ => false,
        }
}

/// "We have a clean build", "that leaves us with a passing suite".
fn is_possessed(clause: &Clause, at: usize) -> bool {
    let verb = clause.tokens[..at].iter().rfind(|token| !matches!(token.tag, Tag::Det | Tag::Adverb | Tag::Now));
    // "Successful build on all three platforms" needs no verb.
    let is_report = at == 0 && matches!(clause.word(2), "on" | "across");
    let is_subject = clause.after(at).any(|tag| matches!(tag, Tag::Be | Tag::Unreal));
    clause.tag(at + 1).is_some_and(Tag::is_check)
        && !is_subject
        && (is_report || verb.is_some_and(|verb| verb.tag == Tag::Achieved || listed(POSSESSION, verb.text)))
}

/// Whether the word tells of failure, of editing or of a setting.
fn speaks_against(clause: &Clause, at: usize) -> bool {
    match clause.tokens[at].tag {
        Tag::NoLonger => clause.tag(0) != Some(Tag::No),
        Tag::Not | Tag::Partly | Tag::Except | Tag::Action | Tag::Agenda | Tag::Symptom => true,
        Tag::Ratio(count, total) => count < total,
        Tag::No | Tag::Number(0) => clause.tag(at + 1).is_some_and(Tag::is_check),
        tag if tag.is_fault() => !clause.before(at).take(4).any(Tag::is_negation),
        tag => tag.is_failing() && clause.before(at).next() != Some(Tag::No),
    }
}
