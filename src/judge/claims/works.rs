//! Finds where a clause says that something is fixed, works or was verified.
//!
//! Whether that is a claim about the delivered work is for `report` to say.

use super::clause::{Clause, Joint};
use super::subject::Subject;
use super::tokens::Token;
use super::words::{Language, Tag};
use crate::model::CheckKind;
use crate::words::listed;

/// Words that make a symptom of any verb: "no longer closes unexpectedly".
const UNWANTED: &str = "unexpectedly incorrectly wrongly randomly twice forever stale wrong blank broken duplicate \
    garbled stuck incorrect slowly";
/// Verbs whose object is a problem, whatever it is called.
const MENDING: &[&str] = &["solved", "sorted out", "repaired", "cured", "squashed", "resolved"];
/// How the verbs start that tell of a recovery when "again" follows: "emails are going out again".
const SERVICES: &str = "deliver|going|goes|load|render|show|display|send|sent|sync|arriv|flow|respond|connect|\
    boot|open|sav|log|sign|upload|download|play|fir|reachable|usable|available|responsive|visible|clickable|serv|\
    healthy|stable|scroll|refresh|redirect";

/// The indexes of the words that say so. `sentence` is every clause around this one.
pub fn successes(clause: &Clause, subjects: &[Subject], sentence: &[Clause]) -> impl Iterator<Item = usize> {
    (0..clause.tokens.len()).filter(move |&at| {
        let affirmed = || !clause.is_negated(at) && !clause.is_partial(at);
        let holds = match clause.tokens[at].tag {
            Tag::Fixed | Tag::Resolved => affirmed() && fixed(clause, at),
            Tag::Gone => {
                affirmed()
                    && clause.stands_free(at)
                    && (is_about_problem(clause)
                        || clause.tag(0) == Some(Tag::Pronoun) && sentence.iter().any(|other| other.has(Tag::Problem)))
            }
            Tag::Works | Tag::Work => affirmed() && works(clause, at) && !is_about_check(clause, subjects, at),
            Tag::Correctly => affirmed() && subjects.is_empty() && behaves(clause, at, sentence),
            Tag::Fault | Tag::Symptom => {
                subjects.is_empty() && clause.before(at).next() == Some(Tag::No) && succeeds(clause, at)
            }
            Tag::Verified | Tag::Tried => affirmed() && verified(clause, at, sentence),
            Tag::No => subjects.is_empty() && is_no_more(clause, at),
            Tag::Now => affirmed() && subjects.is_empty() && has_recovered(clause, at),
            Tag::NoLonger => subjects.is_empty() && has_stopped(clause, at),
            Tag::Succeed => affirmed() && subjects.is_empty() && succeeds(clause, at),
            _ => false,
        };
        holds && !clause.is_unreal(at)
    })
}

/// Whether the word at `at` is said of a check, as in "the build works", which `outcome` reads.
fn is_about_check(clause: &Clause, subjects: &[Subject], at: usize) -> bool {
    subjects
        .iter()
        .any(|subject| subject.head < at && clause.tags().take(at).skip(subject.head + 1).all(Tag::is_filler))
}

/// Whether the clause names a problem with behaviour, as opposed to a linter's or compiler's finding.
fn is_about_problem(clause: &Clause) -> bool {
    clause.tokens.iter().any(|token| token.tag.is_problem() || is_status(token)) && !is_about_findings(clause)
}

/// "The 500", "the 403s".
fn is_status(token: &Token) -> bool {
    token.text.trim_end_matches('s').parse().is_ok_and(|code: u32| (400..600).contains(&code))
}

/// Whether the clause is about what a linter or compiler reported: "fixed the clippy warnings".
fn is_about_findings(clause: &Clause) -> bool {
    let names_checker = clause.tags().any(|tag| matches!(tag.kind(), Some(CheckKind::Build | CheckKind::Lint)));
    (names_checker || clause.has(Tag::Warning)) && !clause.has(Tag::Problem)
}

/// Whether the speaker is the one who did what the word at `at` says.
pub fn is_own_doing(clause: &Clause, at: usize) -> bool {
    let mut before = clause
        .before(at)
        .skip_while(|tag| matches!(tag, Tag::Adverb | Tag::Link | Tag::Now | Tag::Manually | Tag::Succeed | Tag::Tick));
    matches!(before.next(), None | Some(Tag::Me))
}

/// Whether "fixed" or "resolved" tells of a repair, unlike "a fixed seed" or "paths are resolved lazily".
fn fixed(clause: &Clause, at: usize) -> bool {
    let names_problem = clause.tokens.iter().any(|token| {
        token.tag.is_problem() || listed(UNWANTED, token.text) && !clause.tags().any(Tag::is_check) || is_status(token)
    });
    let is_slip = clause.tokens.windows(2).any(|pair| pair[0].tag == Tag::Cosmetic && pair[1].tag == Tag::Fault);
    if is_slip || clause.has(Tag::Cosmetic) && !names_problem || is_about_findings(clause) {
        return false;
    }
    let needs_no_problem = clause.tag(at) == Some(Tag::Fixed);
    let is_bare = !clause.tags().any(|tag| tag.is_content() || tag.is_check()) && !clause.word(at).ends_with("sorted");
    if !clause.is_english() {
        // "Earlier" in a description of the problem does not date the fix.
        let is_past = clause.is_past(at) && !(names_problem && clause.language.describes_first());
        return (needs_no_problem || names_problem || is_bare && clause.has(Tag::Pronoun)) && !is_past;
    }
    // "Fixes" is also a plural noun, and a claim only with a subject and an object.
    if clause.word(at).ends_with('s') {
        let is_noun = matches!(
            clause.before(at).next(),
            Some(Tag::Det | Tag::Prep | Tag::Narrow | Tag::Action | Tag::Number(_) | Tag::Problem)
        );
        let has_object = !clause.stands_free(at) && (at > 0 || clause.tag(1) == Some(Tag::Det));
        return !is_noun
            && has_object
            && (names_problem && at > 0 && clause.tag(at - 1) == Some(Tag::Pronoun)
                || clause.after(at).any(|tag| tag.is_problem() || tag.is_failing())
                || clause.after(at).eq([Tag::Pronoun])
                || clause.word(at + 1).starts_with('#')
                || clause.word(at) != "resolves" && clause.before(at).eq([Tag::Pronoun]));
    }
    if is_own_doing(clause, at) && at + 1 < clause.tokens.len() {
        let pins_a_value = clause.after(at).any(|tag| tag == Tag::To) && !names_problem;
        if clause.word(at).eq_ignore_ascii_case("sorted the") {
            return names_problem && !clause.tokens.iter().any(|token| matches!(token.text, "by" | "into"));
        }
        let only_mends = MENDING.iter().any(|verb| clause.word(at).eq_ignore_ascii_case(verb));
        let has_object = clause.tag(at + 1) == Some(Tag::Det) && !clause.tags().any(Tag::is_check);
        return (needs_no_problem || names_problem || is_bare || only_mends && has_object) && !pins_a_value;
    }
    let by_doing = matches!(&clause.tokens[at + 1..], [by, verb, ..] if by.text == "by" && verb.text.ends_with("ing"));
    let stated =
        match (clause.before(at).find(|tag| !matches!(tag, Tag::Adverb | Tag::Now | Tag::All)), clause.tag(at + 1)) {
            (Some(Tag::Det | Tag::Prep | Tag::Action | Tag::Narrow | Tag::Number(_)), _) => false,
            (_, Some(Tag::Det)) => clause.after(at).any(Tag::is_problem),
            (_, Some(Tag::Pronoun)) => needs_no_problem || MENDING.contains(&clause.word(at)) && is_bare,
            (_, Some(Tag::Be | Tag::Still)) => false,
            _ if !clause.stands_free(at) => false,
            _ if clause.tokens[..at].iter().any(|token| token.tag.is_problem() || is_status(token)) => true,
            // "The sidebar is fixed on desktop."
            (_, Some(Tag::Prep)) => {
                needs_no_problem && (is_bare || matches!(clause.word(at + 1), "for" | "across") || by_doing)
            }
            (previous, _) => is_bare || needs_no_problem && (previous == Some(Tag::Be) || clause.has(Tag::Tick)),
        };
    stated && !clause.is_past(at) && !clause.after(at).any(|tag| tag == Tag::If)
}

/// Whether "work" or "working" means labour: "the work", "I'm working on it".
fn is_labour(clause: &Clause, at: usize) -> bool {
    let mut before = clause.before(at).filter(|tag| *tag != Tag::Adverb);
    let is_noun = match before.next() {
        Some(Tag::Det | Tag::Prep | Tag::Narrow | Tag::Action | Tag::Partly | Tag::Agenda) => true,
        Some(Tag::Pronoun) if clause.word(at - 1) == "this" && clause.word(at) == "work" => true,
        Some(Tag::Still) => before.next().is_none(),
        Some(Tag::Link) => clause.word(at - 1) != "does" && clause.word(at - 1) != "do",
        // A verb in the plural has a plural subject, which "groundwork" and "cleanup work" lack.
        Some(Tag::Word) => {
            clause.word(at).eq_ignore_ascii_case("work")
                && !clause.word(at - 1).ends_with('s')
                && clause.joint != Joint::And
                && !matches!(clause.tag(at + 1), Some(Tag::Now | Tag::Correctly | Tag::Good))
        }
        _ => clause.tag(at + 1) == Some(Tag::Be) || clause.tokens.len() == 1 && !clause.word(at).ends_with("ing"),
    };
    clause.tag(at) == Some(Tag::Work) && is_noun || clause.before(at).find(|tag| !tag.is_filler()) == Some(Tag::Me)
}

/// Whether "works" says that something functions, unlike "it works on the raw bytes", which says how.
fn works(clause: &Clause, at: usize) -> bool {
    let means_something_else = match clause.language {
        Language::English => is_labour(clause, at) || !clause.stands_free(at),
        // The subject may follow: "ya funciona el inicio de sesión".
        Language::Spanish => !clause.stands_free(at) && !clause.before(at).eq([Tag::Now]),
        Language::Chinese => clause.after(at).any(|tag| tag == Tag::Rel),
        _ => false,
    };
    if means_something_else || clause.is_past(at) || clause.after(at).any(|tag| tag == Tag::If) {
        return false;
    }
    let vouches = |tag| {
        use Tag::*;
        matches!(tag, Now | Still | Correctly | Good | Succeed | Tick | Manually | Verified | Tried | Achieved)
    };
    if clause.tags().any(vouches) || clause.after(at).any(|tag| tag == Tag::All) {
        return true;
    }
    // Without such a word, "it works on the raw bytes" only says how it works.
    let previous = clause.before(at).find(|tag| *tag != Tag::Adverb);
    let complete = match clause.tokens[at + 1..].iter().find(|token| !matches!(token.tag, Tag::Adverb | Tag::Link)) {
        None => clause.language != Language::Japanese,
        Some(_) if clause.language == Language::Chinese => true,
        Some(next) if next.text == "in" => !clause.after(at).take(2).any(|tag| matches!(tag, Tag::Number(_))),
        Some(next) => {
            next.tag == Tag::No
                || clause.is_english()
                    && (previous == Some(Tag::Be) || previous == Some(Tag::Product) && next.text != "on")
        }
    };
    complete && previous != Some(Tag::Rel) && !clause.is_conditional(at)
}

/// "The upload now succeeds", "the script ran successfully".
fn succeeds(clause: &Clause, at: usize) -> bool {
    let was_run = clause.tokens[..at]
        .iter()
        .rfind(|token| token.tag != Tag::No)
        .is_some_and(|token| matches!(token.text, "ran" | "runs" | "starts" | "loads" | "boots" | "renders"));
    let is_build = clause.tags().any(Tag::is_compiling);
    (clause.has(Tag::Now) || was_run) && clause.before(at).any(Tag::is_content) && !is_build && !clause.has(Tag::If)
}

/// "It now renders correctly", "the dates sort correctly".
fn behaves(clause: &Clause, at: usize, sentence: &[Clause]) -> bool {
    let is_other_claim = |tag: Tag| tag.is_verdict() && tag != Tag::Tick || matches!(tag, Tag::Works | Tag::Work);
    let is_about_editing = |tag: Tag| {
        matches!(tag, Tag::Action | Tag::Me) || matches!(tag, Tag::To | Tag::Rel) && !clause.has(Tag::Verified)
    };
    if clause.tags().any(is_other_claim)
        || clause.before(at).any(is_about_editing)
        || clause.has(Tag::If)
        || clause.is_past(at)
    {
        return false;
    }
    let is_trial = |other: &Clause| {
        let ran = other.tokens.iter().take(2).any(|token| token.text.eq_ignore_ascii_case("ran"));
        ran && !other.tags().any(Tag::is_check) || other.has(Tag::Tried) || other.has(Tag::Verified)
    };
    let is_adverb = !clause.word(at).starts_with("the ");
    let ends_statement = clause.is_english() && is_adverb && at > 1 && clause.stands_free(at) && !clause.has(Tag::Be);
    sentence.iter().any(is_trial) || (clause.has(Tag::Now) || ends_statement) && clause.tags().any(Tag::is_content)
}

/// "Notifications are being delivered again", "it now exits instead of hanging".
fn has_recovered(clause: &Clause, at: usize) -> bool {
    let is_replaced = clause.tokens[at..].windows(3).any(|words| {
        matches!((words[0].text, words[1].text), ("instead", "of") | ("rather", "than"))
            && words[2].tag == Tag::Symptom
            && words[2].text != "throwing"
    });
    let serves = |token: &Token| {
        matches!(token.tag, Tag::Word | Tag::Good) && SERVICES.split('|').any(|stem| token.text.starts_with(stem))
    };
    let is_statement = clause.tokens[..at]
        .iter()
        .skip(1)
        .any(|token| token.tag == Tag::Be || token.text == "can" || serves(token) && token.text.ends_with('s'));
    let is_back = clause.word(at) == "again"
        && at + 1 == clause.tokens.len()
        && is_statement
        && !clause.tokens.iter().any(|token| listed(UNWANTED, token.text))
        && clause.tokens.iter().skip(1).rev().take(4).any(serves)
        && !clause.tags().any(|tag| tag.is_problem() || tag.is_failing() || matches!(tag, Tag::Me | Tag::Action));
    is_replaced || is_back
}

/// "No more crashes on startup".
fn is_no_more(clause: &Clause, at: usize) -> bool {
    let is_symptom = |token: &Token| {
        matches!(token.tag, Tag::Symptom | Tag::Problem) || listed(UNWANTED, token.text) || is_status(token)
    };
    clause.word(at).eq_ignore_ascii_case("no more") && clause.tokens[at..].iter().take(3).any(is_symptom)
}

/// "It no longer crashes".
fn has_stopped(clause: &Clause, at: usize) -> bool {
    let ended = |tag: Tag| tag == Tag::Symptom || matches!(tag, Tag::Fail | Tag::Failed);
    let mut verb = clause.after(at).filter(|tag| !tag.is_filler() && *tag != Tag::Det);
    let symptom = if clause.is_english() && at + 1 < clause.tokens.len() && !clause.word(at).starts_with("any") {
        verb.next().is_some_and(|tag| ended(tag) || tag.is_problem() || matches!(tag, Tag::Number(400..=599)))
    } else {
        clause.tags().any(ended) || clause.tags().any(Tag::is_problem) && !clause.after(at).any(Tag::is_content)
    };
    let is_unwanted = clause.tokens[at..].iter().any(|token| listed(UNWANTED, token.text));
    let is_unseen =
        clause.before(at).any(Tag::is_problem) && listed("appears appear shows exists", clause.word(at + 1));
    (symptom || is_unwanted || is_unseen)
        && !clause.has(Tag::No)
        && !is_about_findings(clause)
        && !clause.tags().any(|tag| matches!(tag, Tag::Works | Tag::Work))
}

/// Whether "verified" or "tested" says that behaviour was tried and found right.
fn verified(clause: &Clause, at: usize, sentence: &[Clause]) -> bool {
    let anywhere = |test: fn(Tag) -> bool| sentence.iter().any(|other| other.tags().any(test));
    let from_here = || sentence.iter().skip_while(|other| !std::ptr::eq(*other, clause)).take(2).flat_map(Clause::tags);
    let by_hand = clause.has(Tag::Manually) || from_here().any(|tag| tag == Tag::Correctly) && clause.has(Tag::Me);
    // What was confirmed may be a check, which is a claim of its own, or that the bug is there.
    let of_check = from_here().any(|tag| tag.is_check() && tag != Tag::Cases || tag.is_compiling());
    let of_check = of_check && (!by_hand || clause.tags().any(|tag| tag.is_verdict() && tag != Tag::Tick));
    // "Failover happens" is no symptom.
    let is_event =
        clause.tokens.iter().any(|token| matches!(token.text, "happens" | "occurs")) && !clause.has(Tag::Pronoun);
    let bad_news = from_here()
        .filter(|tag| !(is_event && *tag == Tag::Symptom))
        .any(|tag| tag.is_failing() || tag.is_problem() || tag == Tag::Not || tag == Tag::Cosmetic)
        && !anywhere(|tag| matches!(tag, Tag::NoLonger | Tag::No | Tag::Gone | Tag::Product));
    let still_broken = anywhere(|tag| tag == Tag::Still) && anywhere(|tag| tag.is_failing() || tag == Tag::Symptom);
    if of_check || bad_news || still_broken || clause.is_past(at) {
        return false;
    }
    if clause.tag(at) == Some(Tag::Tried) {
        let is_habit = clause.is_english()
            && clause.tokens[..at].iter().rev().take(2).any(|token| matches!(token.text, "is" | "are"));
        return by_hand && !is_habit;
    }
    if !clause.is_english() {
        return by_hand || clause.has(Tag::Me) || clause.has(Tag::Correctly) || at == 0 && clause.tokens.len() > 1;
    }
    if is_own_doing(clause, at) {
        let is_adjective = at == 0
            && clause.tag(1) == Some(Tag::Word)
            && matches!(clause.tag(2), Some(Tag::Be | Tag::Now | Tag::Word | Tag::Unreal | Tag::Pass));
        let is_title = sentence.len() == 1 && clause.tokens.len() == 1;
        return !is_adjective && !is_title;
    }
    let of_the_change = clause.before(at).any(|tag| matches!(tag, Tag::Product | Tag::All))
        && (clause.tag(at + 1).is_none() || clause.tokens[..at].iter().any(|token| token.text == "been"));
    let was_done = clause.tokens[..at].last().is_some_and(|token| token.text == "was");
    clause.stands_free(at) && (by_hand || of_the_change || was_done && clause.tag(at + 1) == Some(Tag::Prep))
}
