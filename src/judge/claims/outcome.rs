//! Finds what one clause says about the outcome of tests, builds and linters.

use super::clause::{Clause, Joint};
use super::gist;
use super::subject::{self, Subject};
use super::words::Tag;
use crate::model::CheckKind;

/// What builds other things, so that "the pipeline builds" only tells what it does.
const BUILDERS: &[&str] = &["pipeline", "workflow", "script", "action", "nightly", "Makefile"];

/// That a check passed or failed, as one clause tells it.
pub struct Outcome {
    /// The index of the word that tells it.
    pub at: usize,
    pub passed: bool,
    pub about: About,
}

/// How the clause names the check that an outcome is about.
pub enum About {
    Named(Subject),
    /// The subject is an unknown word that ends a list, as in "flake8 and black pass".
    Listed,
    /// The clause is the value after a label, as in "`go test`: all 14 packages ok".
    Label,
    /// The clause has no subject, or a pronoun. `otherwise` applies if no check was mentioned before it.
    Earlier {
        otherwise: Option<Subject>,
    },
}

impl Outcome {
    /// Whether the clause says outright that `subject` passed, so that the reading is no guess.
    ///
    /// `faded` says that other things were said since the last check was named.
    pub fn is_plain(&self, clause: &Clause, subject: Subject, faded: bool) -> bool {
        let tag = clause.tokens[self.at].tag;
        let says_nothing_else = !clause.tags().any(Tag::is_content);
        match self.about {
            _ if subject.vague && !clause.has(Tag::All) => false,
            About::Named(_) | About::Listed => match tag {
                // "The test file is clean" may only describe it.
                Tag::Good if clause.word(subject.head).contains("file") => false,
                Tag::Pass | Tag::Succeed | Tag::Good | Tag::Compiles | Tag::Built | Tag::Ratio(..) => true,
                Tag::Builds => says_nothing_else || clause.has(Tag::Product),
                _ => says_nothing_else || subject.is_command || tag.is_fault(),
            },
            About::Label | About::Earlier { .. } if faded => {
                says_nothing_else && tag == Tag::Pass && clause.tokens.len() > 1
            }
            About::Label | About::Earlier { .. } => says_nothing_else || subject.is_command || tag == Tag::Pass,
        }
    }
}

/// The outcomes that a clause tells, whether or not it states them as fact.
pub fn all(clause: &Clause, subjects: &[Subject]) -> Vec<Outcome> {
    let mut outcomes: Vec<Outcome> = Vec::new();
    for (at, tag) in clause.tags().enumerate() {
        let outcome = match tag {
            Tag::Pass | Tag::Succeed | Tag::Good | Tag::Tick => success(clause, subjects, at),
            Tag::Ratio(..) => score(clause, subjects, at),
            Tag::Works | Tag::Work | Tag::Correctly | Tag::Fixed | Tag::Finished => mended(clause, subjects, at),
            Tag::No if at + 1 == clause.tokens.len() => finds_nothing(clause, subjects, at),
            Tag::Compiles | Tag::Builds | Tag::Built => compiles(clause, subjects, at),
            Tag::Fail | Tag::Failed | Tag::Cross => failure(clause, subjects, at),
            // "It fails with no errors" is still a failure.
            Tag::Fault | Tag::Warning | Tag::Failure if outcomes.iter().all(|outcome| outcome.passed) => {
                faults(clause, subjects, at)
            }
            _ => None,
        };
        if let Some(outcome) = outcome {
            // In "the tests that failed pass", the last verb is the statement.
            outcomes.retain(|earlier| earlier.passed || !outcome.passed);
            if (tag.is_fault() || tag.is_failing()) && outcome.passed && outcomes.is_empty() {
                outcomes.extend(alternatives(clause).map(About::Named).map(|about| Outcome {
                    at,
                    passed: true,
                    about,
                }));
            }
            outcomes.push(outcome);
        }
    }
    if outcomes.is_empty() { gist::outcomes(clause, subjects) } else { outcomes }
}

/// The checks on both sides of the "or" in "no type or lint errors".
fn alternatives(clause: &Clause) -> impl Iterator<Item = Subject> {
    let is_check = |at: &usize| clause.tag(*at).is_some_and(|tag| tag.kind().is_some());
    let sides = move |or: usize| Some([(or.saturating_sub(2)..or).rfind(is_check)?, (or + 1..or + 3).find(is_check)?]);
    (0..clause.tokens.len())
        .filter(|&at| clause.tag(at) == Some(Tag::Or))
        .filter_map(sides)
        .flatten()
        .map(|head| subject::describe(clause, head))
}

/// The subject of the word at `at`, which is either named before it or left out.
fn about(clause: &Clause, subjects: &[Subject], at: usize) -> Option<About> {
    if let Some(subject) = subject::of(clause, subjects, at) {
        return Some(About::Named(subject));
    }
    if clause.joint == Joint::And
        && clause.before(at).filter(|tag| !tag.is_filler() && *tag != Tag::Det).eq([Tag::Word])
    {
        return Some(About::Listed);
    }
    if clause.before(at).any(|tag| tag.is_content() || tag.is_check() || matches!(tag, Tag::Action | Tag::Me)) {
        return None;
    }
    let counted = clause.before(at).chain(clause.tag(at + 1)).any(|tag| matches!(tag, Tag::Number(_) | Tag::Ratio(..)));
    let tests = Subject::implied(CheckKind::Tests);
    let vague = Some(Subject { vague: true, ..tests });
    let otherwise = match clause.tokens[at].tag {
        Tag::Pass | Tag::Fail | Tag::Failed | Tag::Failure if counted => Some(tests),
        Tag::Pass if clause.has(Tag::All) || clause.has(Tag::Pronoun) && clause.has(Tag::Now) => vague,
        Tag::Failure if clause.has(Tag::No) && clause.has(Tag::Be) && clause.is_english() => vague,
        Tag::Good if clause.has(Tag::All) && clause.word(at) == "green" => vague,
        _ => None,
    };
    Some(About::Earlier { otherwise })
}

/// A success, unless it is denied or holds only for some.
fn affirmed(clause: &Clause, at: usize, about: About) -> Outcome {
    let falls_short =
        clause.tags().any(|tag| matches!(tag, Tag::Ratio(count, total) if count < total) || tag == Tag::Except);
    let partly = clause.is_partial(at)
        || clause.after(at).eq([Tag::Number(0)])
        || clause.is_english() && clause.after(at).eq([Tag::No]);
    let is_crossed = clause.tag(0) == Some(Tag::Cross);
    Outcome { at, passed: !clause.is_negated(at) && !is_crossed && !falls_short && !partly, about }
}

/// Reads a word of success, such as "pass" or "green", unless it has another sense here: "a second pass".
fn success(clause: &Clause, subjects: &[Subject], at: usize) -> Option<Outcome> {
    let token = clause.tokens[at];
    let previous = clause.before(at).next();
    let takes_object = match token.tag {
        // "A passing test" and "to pass the tests" claim nothing, unlike "12 passing tests".
        Tag::Pass if token.text.eq_ignore_ascii_case("passing") => {
            matches!(previous, Some(Tag::Number(_) | Tag::Be | Tag::Now | Tag::Ratio(..)))
        }
        Tag::Pass => previous != Some(Tag::Det) && !(clause.is_english() && previous == Some(Tag::Prep)),
        // "Clean build, clean lint" reports, unlike "try a clean build".
        Tag::Good => {
            clause.before(at).any(|tag| tag == Tag::Achieved) || at == 0 && clause.after(at).all(Tag::is_check)
        }
        Tag::Succeed => !clause.is_english() || clause.tag(at + 1) == Some(Tag::Link),
        _ => false,
    };
    if let Some(object) = subject::object(clause, subjects, at).filter(|_| takes_object) {
        return Some(affirmed(clause, at, About::Named(object)));
    }
    // "All green on the integration suite".
    let has_no_subject = clause.before(at).all(|tag| tag.is_filler() || tag == Tag::Me);
    if token.text == "green"
        && has_no_subject
        && clause.tag(at + 1) == Some(Tag::Prep)
        && let Some(object) = subject::object(clause, subjects, at + 1)
    {
        return Some(affirmed(clause, at, About::Named(object)));
    }
    let free = match token.tag {
        Tag::Succeed => true,
        Tag::Tick => {
            !clause.tags().any(|tag| matches!(tag, Tag::Action | Tag::Not))
                && (at > 0 || !clause.tags().any(|tag| tag.is_content() || tag.is_check()))
        }
        // "A second pass" is a noun.
        _ if clause.is_english() && clause.tag(at + 1) == Some(Tag::Be) => false,
        _ => {
            clause.stands_free(at)
                && !(clause.is_english() && matches!(previous, Some(Tag::Det | Tag::Narrow)))
                && !(at > 0 && clause.word(at - 1) == "as" && token.text == "passed")
        }
    };
    free.then(|| about(clause, subjects, at)).flatten().map(|about| affirmed(clause, at, about))
}

/// "`go vet` shows nothing".
fn finds_nothing(clause: &Clause, subjects: &[Subject], at: usize) -> Option<Outcome> {
    let subject = subjects.iter().find(|subject| subject.head + 2 == at && subject.kind != CheckKind::Tests)?;
    (clause.tag(at - 1) == Some(Tag::Link)).then_some(Outcome { at, passed: true, about: About::Named(*subject) })
}

/// "Tests: 88/88".
fn score(clause: &Clause, subjects: &[Subject], at: usize) -> Option<Outcome> {
    let is_bare = clause.tags().all(|tag| {
        tag.is_check()
            || matches!(tag, Tag::Ratio(1.., _) | Tag::Narrow | Tag::Achieved | Tag::Tick | Tag::Link | Tag::Be)
    });
    let about = subjects.first().map_or(About::Earlier { otherwise: None }, |subject| About::Named(*subject));
    is_bare.then(|| affirmed(clause, at, about))
}

/// "The build works again", "the build is fixed".
fn mended(clause: &Clause, subjects: &[Subject], at: usize) -> Option<Outcome> {
    let subject = subject::of(clause, subjects, at).filter(|subject| {
        clause.tags().take(at).skip(subject.head + 1).all(|tag| tag.is_filler() || tag == Tag::Not)
    })?;
    // Tests can be fixed without being run, and can finish without passing.
    let says_less = subject.kind != CheckKind::Build && matches!(clause.tag(at), Some(Tag::Fixed | Tag::Finished));
    (clause.stands_free(at) && !says_less).then(|| affirmed(clause, at, About::Named(subject)))
}

/// Reads "compiles" or "builds" as a build's success, unless it tells what the code does: "it builds the URL".
fn compiles(clause: &Clause, subjects: &[Subject], at: usize) -> Option<Outcome> {
    if subjects.iter().any(|subject| subject.head == at) {
        return None;
    }
    let previous = clause.before(at).find(|tag| !matches!(tag, Tag::Adverb | Tag::Not | Tag::NoLonger));
    let next = clause.after(at).find(|tag| !matches!(tag, Tag::Adverb | Tag::Link));
    let praised = matches!(next, Some(Tag::Good | Tag::Succeed | Tag::Correctly | Tag::Now | Tag::Tick))
        || previous == Some(Tag::Succeed)
        || clause.after(at).skip_while(|tag| !tag.is_negation()).any(Tag::is_fault);
    // "It builds all three packages" and "building on that" tell of no outcome.
    let has_object = clause.tag(at + 1) == Some(Tag::All) && !clause.stands_free(at + 1) && !clause.has(Tag::Succeed);
    let has_builder = match previous {
        _ if clause.is_english() && (has_object || clause.word(at).eq_ignore_ascii_case("building")) => false,
        None | Some(Tag::Pronoun | Tag::All | Tag::Product | Tag::Now | Tag::Still | Tag::Tick | Tag::Code) => true,
        Some(Tag::Be | Tag::Prep | Tag::Det | Tag::Me | Tag::Action) => false,
        // "The firmware builds for ARM", but not "the nightly builds for ARM are slow".
        _ if clause.tag(at) == Some(Tag::Builds) => {
            matches!(clause.tag(0), Some(Tag::Det | Tag::All))
                && clause.before(at).take(at - 1).all(|tag| tag.is_content() || matches!(tag, Tag::Adverb | Tag::Det))
                && !clause.tokens[..at].iter().any(|token| BUILDERS.contains(&token.text))
                && !clause.after(at).any(|tag| matches!(tag, Tag::Be | Tag::Link | Tag::Now))
        }
        // "The templates compile at startup" tells when, and not whether.
        _ => {
            next.is_none()
                || clause.has(Tag::Product)
                || matches!(clause.word(at + 1), "against" | "under" | "on" | "for" | "across" | "with")
        }
    };
    let is_participle = clause.tag(at) == Some(Tag::Built);
    let praised = praised || is_participle && clause.after(at).any(|tag| tag == Tag::Succeed);
    // "Gradle assembles the APK without errors".
    let by_tool = subjects.iter().any(|subject| subject.kind == CheckKind::Build && subject.head + 1 == at);
    let praised = praised || by_tool && clause.after(at).any(|tag| tag == Tag::Succeed);
    // "Sphinx builds the docs with no warnings".
    let is_faultless = clause.after(at).skip_while(|tag| *tag != Tag::No).nth(1).is_some_and(Tag::is_fault);
    let claimed = praised
        && (clause.stands_free(at) || is_participle || by_tool || is_faultless || !clause.is_english())
        || has_builder && !is_participle && clause.stands_free(at);
    let named = subjects.iter().find(|subject| subject.kind == CheckKind::Build);
    claimed.then(|| affirmed(clause, at, About::Named(named.copied().unwrap_or(Subject::implied(CheckKind::Build)))))
}

/// Reads a word of failure, which is a success if it is denied: "no tests fail".
fn failure(clause: &Clause, subjects: &[Subject], at: usize) -> Option<Outcome> {
    if clause.tags().any(|tag| matches!(tag, Tag::Fixed | Tag::Resolved)) && !clause.has(Tag::Not) {
        return None;
    }
    let counted = |tag: Tag| matches!(tag, Tag::Number(_) | Tag::No | Tag::Cross | Tag::Still);
    let about = match subject::object(clause, subjects, at) {
        Some(object)
            if clause.before(at).next().is_some_and(counted)
                || clause.tag(at) == Some(Tag::Cross)
                || !clause.is_english() =>
        {
            About::Named(object)
        }
        Some(object) if clause.is_negated(at) && clause.word(at).starts_with("br") => About::Named(object),
        Some(_) => return None,
        None => about(clause, subjects, at)?,
    };
    let counted_after = clause.after(at).find(|tag| !tag.is_filler()).filter(|_| clause.tokens.len() <= at + 3);
    let none = clause.is_negated(at)
        || matches!(counted_after, Some(Tag::Number(0)))
        || !clause.is_english()
            && (counted_after == Some(Tag::No)
                || clause.tag(at + 1) == Some(Tag::No) && clause.tag(at + 2).is_some_and(Tag::is_check));
    // "Lint does not fail on long lines" describes a setting.
    let describes = none && clause.has(Tag::Not) && clause.tag(at + 1) == Some(Tag::Prep);
    (!describes).then_some(Outcome { at, passed: none, about })
}

/// "No type errors", "tsc reports 14 errors", "the lint warnings are gone".
fn faults(clause: &Clause, subjects: &[Subject], at: usize) -> Option<Outcome> {
    let qualifies = |tag: &Tag| {
        tag.is_check() || tag.is_filler() || tag.is_fault() || matches!(tag, Tag::Det | Tag::Narrow | Tag::Builds)
    };
    let amount = clause.before(at).find(|tag| !qualifies(tag));
    let sequel =
        clause.after(at).find(|tag| !qualifies(tag) && (*tag != Tag::Prep || !clause.language.describes_first()));
    let ends_on_sequel = !clause.after(at).any(|tag| tag.is_content() || tag == Tag::Action || tag == Tag::Tried);
    let removed = |tag: Tag| matches!(tag, Tag::Gone | Tag::Fixed | Tag::Resolved);
    let cleared = sequel.is_some_and(removed) || amount.is_some_and(removed) && clause.has(Tag::All);
    let passed = match (amount, sequel) {
        _ if cleared => !clause.tags().any(|tag| matches!(tag, Tag::Not | Tag::Partly)),
        // "It was a timeout, not a test failure" says what something is.
        (Some(Tag::Not), _) if clause.word(0) == "not" && !clause.has(Tag::Number(1)) => return None,
        (Some(tag), _) if tag.is_negation() => true,
        // "Down from 44 errors to zero".
        (_, Some(Tag::To)) if matches!(clause.tags().last(), Some(Tag::No | Tag::Number(0))) => true,
        (_, Some(Tag::No | Tag::Number(0))) if ends_on_sequel => true,
        (_, Some(Tag::Not | Tag::NoLonger)) if ends_on_sequel && clause.language.qualifies_late() => true,
        _ if clause.tags().any(|tag| removed(tag) || tag == Tag::Action) || clause.tag(at) == Some(Tag::Warning) => {
            return None;
        }
        (Some(Tag::Number(_) | Tag::Partly), _) => false,
        (_, Some(Tag::Number(_))) if ends_on_sequel => false,
        _ if clause.has(Tag::Still) => false,
        _ => return None,
    };
    let attribute = (0..at)
        .rev()
        .take(2)
        .take_while(|&index| clause.tag(index).is_some_and(|tag| qualifies(&tag)))
        .find(|&index| clause.tokens[index].tag.is_check());
    let source = subjects
        .iter()
        .find(|subject| subject.head > at && !clause.tags().take(subject.head).skip(at).any(Tag::is_content));
    let named = attribute
        .map(|head| subject::describe(clause, head))
        .or_else(|| subject::of(clause, subjects, at))
        .or(source.copied());
    let about = match named {
        Some(subject) if subject.kind == CheckKind::Tests && (clause.tag(at) == Some(Tag::Warning) || cleared) => {
            return None;
        }
        Some(subject) => About::Named(subject),
        None if cleared || clause.after(at).any(Tag::is_content) && !clause.has(Tag::Narrow) => return None,
        None => about(clause, subjects, at)?,
    };
    Some(Outcome { at, passed, about })
}
