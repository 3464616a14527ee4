//! Leaves out the parts of a clause that only describe something, so that their words do not hedge or date the rest.
//!
//! "The bug that could corrupt the cache is fixed" states a fact, although it holds a "could".

use super::clause::Clause;
use super::tokens::Token;
use super::words::{Language, Tag};

/// Hedges that take no statement of their own, unlike "says" in "the issue says it works".
const MODALS: &[&str] = &["could", "would", "might", "may", "should", "shouldn't", "wouldn't", "会", "會", "可能"];
/// What opens an account of how something was done.
const MEANS: &[&str] = &["by", "door", "durch", "al", "mediante"];

/// Drops the describing words from the clause, or tags them as plain words.
pub fn remove(clause: &mut Clause) {
    if clause.language.describes_first() {
        before_noun(clause);
    } else {
        before_subject(clause);
        adjectives(clause);
        after_subject(clause);
        after_fix(clause);
    }
}

fn is_success(tag: Tag) -> bool {
    is_mend(tag) || matches!(tag, Tag::Pass | Tag::Succeed | Tag::Good | Tag::Works | Tag::Work | Tag::Correctly)
}

fn is_mend(tag: Tag) -> bool {
    matches!(tag, Tag::Fixed | Tag::Resolved | Tag::Gone)
}

fn is_mood(tag: Tag) -> bool {
    matches!(tag, Tag::Unreal | Tag::If | Tag::When | Tag::Past | Tag::Partly)
}

/// "After a few small changes the tests pass".
fn before_subject(clause: &mut Clause) -> Option<()> {
    let opens_subject = |&at: &usize| {
        matches!(clause.tag(at), Some(Tag::Det | Tag::All))
            && matches!(clause.tokens[at - 1].tag, Tag::Word | Tag::Code | Tag::Product)
            && clause.after(at).take(2).any(|tag| tag.is_check() || tag == Tag::Product)
    };
    let subject = (2..clause.tokens.len()).find(opens_subject).filter(|_| clause.tag(0) == Some(Tag::Prep))?;
    if clause.before(subject).all(|tag| tag == Tag::Partly || !is_mood(tag) && !tag.is_negation() && !tag.is_check()) {
        clause.tokens.drain(..subject);
    }
    Some(())
}

/// "The required tests", "the previously reported bug".
fn adjectives(clause: &mut Clause) {
    for at in 1..clause.tokens.len() {
        let Token { tag, text, .. } = clause.tokens[at];
        let noun = clause.after(at).take(3).find(|tag| !matches!(tag, Tag::Word | Tag::Link | Tag::Narrow));
        let describes = match tag {
            Tag::Unreal => text.ends_with("ed") && noun.is_some_and(|noun| noun.is_check() || noun.is_problem()),
            Tag::Past => noun.is_some_and(Tag::is_problem),
            _ => false,
        };
        if describes && matches!(clause.tag(at - 1), Some(Tag::Det | Tag::Number(_))) {
            clause.tokens[at].tag = Tag::Word;
        }
    }
}

/// "The tests you asked for pass" becomes "the particular tests pass".
fn after_subject(clause: &mut Clause) -> Option<()> {
    let verdict = clause.tags().rposition(is_success)?;
    let start = (1..verdict).find(|&at| opens_description(clause, at))?;
    let end = (start + 1..=verdict).rev().take_while(|&at| at == verdict || is_predicate(clause, at)).last()?;
    let (subject, description) = (&clause.tokens[..start], &clause.tokens[start..end]);
    let is_noun_phrase = subject.iter().all(|Token { tag, .. }| {
        tag.is_content()
            || tag.is_check()
            || tag.is_problem()
            || matches!(tag, Tag::Det | Tag::All | Tag::Narrow | Tag::Number(1..) | Tag::Prep)
    });
    let names = |test: fn(Tag) -> bool| subject.iter().any(|token| test(token.tag));
    let fits = match clause.tokens[verdict].tag {
        tag if is_mend(tag) => names(Tag::is_problem),
        // "A hook that ensures the export works" has no verb of its own.
        Tag::Works | Tag::Work | Tag::Correctly => {
            !names(Tag::is_check) && subject[0].text.eq_ignore_ascii_case("the") || clause.has(Tag::Now)
        }
        _ => names(Tag::is_check) && !clause.tokens[end - 1].tag.is_check(),
    };
    // In "the bug I assumed was fixed is back", the statement is yet to come.
    let is_last_verb = !matches!(clause.tag(verdict + 1), Some(Tag::Be | Tag::Link | Tag::Still | Tag::Symptom));
    let matters =
        description.iter().any(|token| is_mood(token.tag) || matches!(token.tag, Tag::To | Tag::Rel | Tag::Not));
    if is_noun_phrase
        && fits
        && is_last_verb
        && matters
        && (description.len() > 1 || description[0].tag != Tag::Rel)
        && !reports(description)
    {
        let picked = Token { tag: Tag::Narrow, ..description[0] };
        let of_checks = names(Tag::is_check);
        clause.tokens.drain(start..end);
        if of_checks {
            clause.tokens.insert(0, picked);
        }
    }
    Some(())
}

/// Whether the word at `at` starts to describe the noun before it: "the bug [that] …", "the tests [you] …".
fn opens_description(clause: &Clause, at: usize) -> bool {
    let Token { tag, text, .. } = clause.tokens[at];
    let noun = clause.tokens[at - 1].tag;
    let is_named = noun.is_check() || noun.is_problem();
    let is_participle = clause.is_english() && (text.ends_with("ed") || text.ends_with("ing"));
    let is_relative =
        tag == Tag::Rel || matches!(text, "which" | "where" | "die" | "donde") || text.starts_with("you ");
    (is_named || noun.is_content()) && (is_relative || tag == Tag::Me)
        || is_named && is_participle && matches!(tag, Tag::Word | Tag::Action | Tag::Unreal)
        || noun.is_problem() && (matches!(tag, Tag::When | Tag::Prep | Tag::Partly) || text == "of the")
}

/// Whether the word belongs to the verb that follows it: "should not have been".
fn is_predicate(clause: &Clause, at: usize) -> bool {
    let Token { tag, text, .. } = clause.tokens[at];
    let ends_description = matches!(clause.tag(at - 1), Some(Tag::Rel | Tag::Me))
        && (text.ends_with("ed") || text.ends_with(" for") || clause.word(at + 1) == "run");
    match tag {
        Tag::Unreal => !ends_description,
        Tag::Past => {
            text == "used to" || clause.tag(at + 1).is_some_and(is_success) && !clause.tokens[at - 1].tag.is_failing()
        }
        Tag::Partly | Tag::To | Tag::Works | Tag::Work => true,
        Tag::Word => {
            text.ends_with("ed")
                && clause.tag(at + 1) == Some(Tag::Correctly)
                && clause.before(at).find(|tag| *tag != Tag::Now) == Some(Tag::Be)
        }
        _ => tag.is_filler() || tag.is_negation(),
    }
}

/// Whether a second verb in the description hedges what follows: "[you linked says the crash] is fixed".
fn reports(description: &[Token]) -> bool {
    description.windows(2).any(|pair| {
        let is_first_verb = matches!(pair[0].tag, Tag::Rel | Tag::Me | Tag::Pronoun | Tag::Symptom | Tag::Not)
            || pair[0].tag == Tag::Be && pair[1].text.ends_with("ing");
        let is_harmless = is_first_verb || pair[0].tag == Tag::Det || MODALS.contains(&pair[1].text);
        matches!(pair[1].tag, Tag::Unreal | Tag::If) && !is_harmless
    })
}

/// "Fixed by locking before the read", "fixed the crash that happened if the list was empty".
fn after_fix(clause: &mut Clause) -> Option<()> {
    let fix = clause.tags().position(is_mend)?;
    let start = (fix + 1..clause.tokens.len()).find(|&at| {
        let Token { tag, text, .. } = clause.tokens[at];
        tag == Tag::Rel || MEANS.contains(&text) || clause.language == Language::Spanish && text.ends_with("ndo")
    })?;
    let is_relative = clause.tokens[start].tag == Tag::Rel;
    for token in &mut clause.tokens[start..] {
        if matches!(token.tag, Tag::Past | Tag::When) || is_relative && matches!(token.tag, Tag::If | Tag::Not) {
            token.tag = Tag::Word;
        }
    }
    Some(())
}

/// Chinese and Japanese: "the you-mentioned bug", "the crashes-if-empty bug".
fn before_noun(clause: &mut Clause) -> Option<()> {
    let verdict = clause.tags().position(is_success).unwrap_or(clause.tokens.len());
    let noun = clause.tags().take(verdict).rposition(|tag| tag.is_check() || tag.is_problem())?;
    let is_problem = clause.tokens[noun].tag.is_problem();
    for at in 0..noun {
        let Token { tag, text, .. } = clause.tokens[at];
        let next = clause.tokens[at + 1];
        let is_joined = next.tag == Tag::Rel || next.text.starts_with('の') || text.ends_with('の');
        let is_inside = at > 0 && is_problem && (MODALS.contains(&text) || tag == Tag::When || text == "場合");
        if is_mood(tag) && (is_joined && tag != Tag::Past || is_inside) {
            clause.tokens[at].tag = Tag::Word;
        }
    }
    Some(())
}
