//! Reads a sentence clause by clause, carrying subjects and hedges from one clause to the next.

use super::actions::{self, Act};
use super::clause::{self, Clause, Joint};
use super::outcome::{self, About, Outcome};
use super::report::{self, Prominence};
use super::subject::{self, Subject};
use super::tokens::Tagged;
use super::words::Tag;
use super::{Scope, claim_kind, mood};
use crate::model::{CheckKind, ClaimKind};

/// How many checks a later "they all pass" can refer to.
const MAX_TOPICS: usize = 12;

/// What the text so far says about the text to come.
#[derive(Clone, Default)]
pub struct Frame {
    /// It is a plan, a condition, an example or the past.
    pub unreal: bool,
    /// The checks last mentioned.
    pub topic: Vec<Subject>,
    /// Whether other things were said since, so that only "pass" or "all" still refers to the topic.
    pub faded: bool,
    /// The outcome of any check that is now merely named, as after "these all pass:".
    pub listed: Option<bool>,
    /// It is a ticked task.
    pub checked: bool,
    /// The frame comes from a title, with nothing below it yet.
    pub title: bool,
    /// It spells out what CI did, as after "CI is green:".
    pub ci: bool,
    pub prominence: Prominence,
}

/// An [`Assertion`](super::Assertion) whose text is yet to be cut from the sentence.
pub struct Claim {
    pub kind: ClaimKind,
    pub scope: Scope,
    pub count: Option<u32>,
    pub tool: Option<&'static str>,
    pub sweeping: bool,
    pub ci: bool,
    pub fix: bool,
    pub vague: bool,
    /// The byte offset in the sentence.
    pub at: usize,
}

impl Claim {
    /// A plain claim about the whole, with no details.
    pub fn new(kind: ClaimKind, at: usize) -> Self {
        Self {
            kind,
            scope: Scope::Whole,
            count: None,
            tool: None,
            sweeping: true,
            ci: false,
            fix: false,
            vague: false,
            at,
        }
    }
}

/// What one sentence says.
#[derive(Default)]
pub struct Reading {
    pub claims: Vec<Claim>,
    /// What the agent says it did, each with its byte offset.
    pub acts: Vec<(Act, usize)>,
    /// Each failing kind, and whether it was told in the past tense.
    pub failures: Vec<(CheckKind, bool)>,
    /// Whether it says "now", and so supersedes earlier failures.
    pub now: bool,
    /// The frame that it sets if it introduces a list.
    pub below: Frame,
}

/// Reads one sentence in the context that the text before it has set.
pub fn read(sentence: &Tagged, frame: &Frame) -> Reading {
    let mut clauses = clause::split(&sentence.tokens, sentence.language);
    let asks = sentence.tokens.last().is_some_and(|token| token.tag == Tag::Question);
    if asks {
        // "Tests pass; shall I commit?" asks only its second half.
        let opens_question = |clause: &Clause| clause.has(Tag::Offer) || clause.tag(0) == Some(Tag::Unreal);
        let offer = clauses.iter().rposition(opens_question).filter(|_| clauses[0].tag(0) != Some(Tag::Be));
        clauses.truncate(offer.unwrap_or(0));
    }
    let mut reader = Reader::default();
    let mut below = frame.clone();
    // A tick reports something done, even under "Acceptance criteria".
    below.unreal &= !frame.checked && marked(&clauses) != Some(true);
    reader.clauses(&clauses, &mut below);
    let last_part = clauses.iter().rposition(|clause| clause.joint == Joint::Break).unwrap_or(0);

    let has_claim = !reader.reading.claims.is_empty();
    below.unreal = frame.unreal || asks || !has_claim && clauses[last_part..].iter().any(mood::announces);
    below.title = clauses.len() == 1 && clauses[0].has(Tag::Agenda);
    (below.checked, below.ci) = (false, false);
    let mut reading = reader.finish();
    reading.now = sentence.tokens.iter().any(|token| token.tag == Tag::Now);
    reading.below = below;
    reading
}

#[derive(Default)]
struct Reader {
    /// Whether the latest outcome was a success.
    last: Option<bool>,
    reading: Reading,
    counts: Vec<u32>,
}

impl Reader {
    fn clauses(&mut self, clauses: &[Clause], frame: &mut Frame) {
        let outer_unreal = frame.unreal;
        // Checks that wait for the verb at the end of their list.
        let mut waiting: Vec<Subject> = Vec::new();
        // The first check in "ran the build, lint and tests without errors".
        let mut run: Vec<Subject> = Vec::new();
        if withdraws(clauses) {
            (frame.listed, frame.checked) = (None, false);
        } else {
            frame.listed = marked(clauses).or(frame.listed);
        }
        for (index, clause) in clauses.iter().enumerate() {
            let rest = &clauses[index + 1..];
            let next = rest.first();
            if clause.joint >= Joint::Colon {
                waiting.clear();
            }
            let subjects = subject::all(clause);
            let outcomes = outcome::all(clause, &subjects);
            let is_list_entry = outcomes.is_empty() && clause.is_noun_phrase();
            if clause.joint < Joint::Colon && subjects.first().is_some_and(|subject| says_how(clause, subject.head + 1))
            {
                waiting.append(&mut run);
            } else if is_list_entry && !run.is_empty() {
                run.extend(&subjects);
            } else {
                let was_run = clause.tokens.iter().any(|token| token.text.to_lowercase().ends_with("ran"));
                run =
                    if was_run && outcomes.is_empty() && !clause.has(Tag::Not) { subjects.clone() } else { Vec::new() };
            }
            if !frame.unreal && !next.is_some_and(|next| mood::takes_back(clause, next)) {
                self.outcomes(clause, &outcomes, next, &waiting, frame);
                if clause.has(Tag::Likewise) || is_list_entry && !awaits_verb(rest) {
                    self.merely_named(clause, &subjects, frame);
                }
                if let Some(claim) = report::claim(clause, &subjects, clauses, frame.prominence) {
                    self.add(claim);
                }
                let acts = actions::find(clause, clauses[..index].last()).into_iter();
                self.reading.acts.extend(acts.map(|(act, at)| (act, clause.tokens[at].at)));
                if outcomes.iter().all(|outcome| outcome.passed) && !clause.has(Tag::Action) {
                    self.counts.extend(subject::count(clause));
                }
            }
            // In "I updated the docs and tests, and lint passes", the tests belong to the first verb.
            let follows_verb = index > 0 && clause.joint == Joint::And && !clauses[index - 1].is_noun_phrase();
            let is_object = follows_verb && next.is_some_and(|next| next.joint != Joint::And) && self.last.is_none();
            if is_list_entry && !is_object {
                waiting.extend(&subjects);
            } else {
                waiting.clear();
            }
            remember(clause, &subjects, is_list_entry && index > 0, frame);
            let introduces_ci = introduces_ci(clause);
            if !clause.aside.is_empty() {
                let unreal = frame.unreal || clause.unreal_from().is_some() || clause.has(Tag::Past);
                let mut inside = Frame { unreal, ci: frame.ci || introduces_ci, ..frame.clone() };
                let acts = self.reading.acts.len();
                self.clauses(&clause::split(&clause.aside, clause.language), &mut inside);
                // "The parser (committed, pushed)" gives a status, which may be that of earlier work.
                self.reading.acts.truncate(acts);
            }
            frame.ci = next.is_some_and(|next| match next.joint {
                Joint::Break => false,
                Joint::Colon => introduces_ci,
                _ => frame.ci,
            });
            let opens = index == 0 || clause.joint >= Joint::Colon;
            frame.unreal = outer_unreal || next.is_some_and(|next| mood::carries(clause, next, opens, frame.unreal));
        }
    }

    fn outcomes(
        &mut self,
        clause: &Clause,
        outcomes: &[Outcome],
        next: Option<&Clause>,
        waiting: &[Subject],
        frame: &mut Frame,
    ) {
        let excepted = next.is_some_and(|next| next.tag(0) == Some(Tag::Except));
        for outcome in outcomes.iter().filter(|outcome| clause.is_stated(outcome.at)) {
            let passed = outcome.passed && !excepted;
            let about = resolve(outcome, clause, waiting, frame);
            self.last = Some(passed);
            if opens_list(outcome, clause, &about) {
                frame.listed = Some(passed);
            }
            for subject in about {
                let plain = outcome.is_plain(clause, subject, frame.faded);
                self.note(Subject { ci: subject.ci || frame.ci, ..subject }, passed, plain, clause, outcome.at);
            }
        }
    }

    /// Gives checks without a verb of their own the outcome of their list, their mark or the clause before.
    fn merely_named(&mut self, clause: &Clause, subjects: &[Subject], frame: &Frame) {
        let shared = if clause.has(Tag::Likewise) { self.last } else { frame.listed };
        for subject in subjects {
            // "✅ Tests for the parser" and "[x] Tests" may only mean that they were written.
            let is_alone = subject.is_command || !clause.after(subject.head).any(|tag| tag == Tag::Word);
            let ticked = (frame.checked && subject.is_command).then_some(true);
            if let Some(passed) = shared.or(ticked).filter(|_| is_alone) {
                let plain = subject.is_command || !clause.tags().any(Tag::is_content);
                self.note(Subject { ci: subject.ci || frame.ci, ..*subject }, passed, plain, clause, subject.head);
            }
        }
    }

    /// Records that a check passed or failed. `plain` says that the reader did not have to guess.
    fn note(&mut self, subject: Subject, passed: bool, plain: bool, clause: &Clause, at: usize) {
        let kind = claim_kind(subject.kind);
        let Reading { claims, failures, .. } = &mut self.reading;
        if !passed {
            // "35 passed, 7 failed" is a report of failure, while "the new tests pass, 7 others fail" is both.
            claims.retain(|claim| {
                claim.kind != kind
                    || claim.scope == Scope::Part
                        && !clause.tags().all(|tag| !tag.is_check() && !tag.is_content() && tag != Tag::Narrow)
            });
            failures.push((subject.kind, clause.tag(at) == Some(Tag::Failed) && !clause.has(Tag::Still)));
            return;
        }
        let recovered = clause.has(Tag::Now) || clause.has(Tag::All) && clause.joint != Joint::Comma;
        failures.retain(|&(failed, over)| failed != subject.kind || !(recovered && (over || clause.has(Tag::Now))));
        let part = subject.part || subject::is_narrowed(clause, subject.kind, at);
        if !part && failures.iter().any(|(failed, _)| *failed == subject.kind) {
            return;
        }
        let scope = if part { Scope::Part } else { Scope::Whole };
        let Subject { tool, vague, .. } = subject;
        let ci = subject.ci && !clause.tokens.iter().any(|token| token.text.starts_with("local"));
        self.add(Claim { scope, tool, sweeping: plain, ci, vague, ..Claim::new(kind, clause.tokens[at].at) });
    }

    fn add(&mut self, claim: Claim) {
        match self.reading.claims.iter_mut().find(|earlier| (earlier.kind, earlier.ci) == (claim.kind, claim.ci)) {
            Some(earlier) if earlier.vague => *earlier = claim,
            Some(earlier) => {
                earlier.tool = earlier.tool.or(claim.tool);
                earlier.sweeping |= claim.sweeping;
                earlier.fix |= claim.fix;
                if claim.scope == Scope::Whole {
                    earlier.scope = Scope::Whole;
                }
            }
            None => self.reading.claims.push(claim),
        }
    }

    fn finish(mut self) -> Reading {
        // Of several different numbers, none is sure to be the total.
        self.counts.dedup();
        if let ([count], Some(claim)) =
            (&self.counts[..], self.reading.claims.iter_mut().find(|claim| claim.kind == ClaimKind::Tests))
        {
            claim.count = Some(*count);
        }
        self.reading
    }
}

/// Whether the clause is "CI" or "CI is green", so that what follows a colon or stands in brackets is about CI too.
fn introduces_ci(clause: &Clause) -> bool {
    let belongs = |tag: Tag| {
        tag.is_check() || tag.is_filler() || matches!(tag, Tag::Det | Tag::Pass | Tag::Succeed | Tag::Good | Tag::Tick)
    };
    clause.has(Tag::Ci) && clause.tags().all(belongs)
}

/// Whether the word at `at` says how a run went, with no verb: "successfully", "without errors".
fn says_how(clause: &Clause, at: usize) -> bool {
    clause.tag(at) == Some(Tag::No) || clause.tag(at) == Some(Tag::Succeed) && clause.word(at).ends_with("ly")
}

/// Whether more checks may follow that share the outcome: "all green: lint, tests", "it passes mypy and ruff".
fn opens_list(outcome: &Outcome, clause: &Clause, about: &[Subject]) -> bool {
    let tag = clause.tokens[outcome.at].tag;
    let has_object = matches!(outcome.about, About::Named(subject) if subject.head > outcome.at) && tag == Tag::Pass;
    let is_general = about.iter().all(|subject| subject.vague) && !clause.tags().any(Tag::is_content);
    has_object || is_general && tag != Tag::Tick && !tag.is_fault()
}

/// The checks that an outcome is about.
fn resolve(outcome: &Outcome, clause: &Clause, waiting: &[Subject], frame: &Frame) -> Vec<Subject> {
    let tag = clause.tokens[outcome.at].tag;
    let refers_back =
        matches!(tag, Tag::Pass | Tag::Fail | Tag::Failed | Tag::Failure) || clause.has(Tag::All) && tag != Tag::Tick;
    let refers_back = refers_back || tag.is_fault() && frame.topic.iter().all(|subject| subject.is_command);
    let topic = if refers_back || !frame.faded { &frame.topic[..] } else { &[] };
    match outcome.about {
        // "`ruff check`: all checks passed" is about ruff.
        About::Named(subject) if subject.vague && clause.joint == Joint::Colon && !frame.faded && !topic.is_empty() => {
            topic.to_vec()
        }
        About::Named(subject) if tag.is_compiling() => vec![subject],
        About::Named(subject) => {
            let label = topic
                .iter()
                .find(|label| label.kind == subject.kind && clause.joint == Joint::Colon && label.is_command);
            let subject = label.map_or(subject, |label| Subject {
                part: subject.part || label.part,
                tool: subject.tool.or(label.tool),
                ..subject
            });
            waiting.iter().copied().chain([subject]).collect()
        }
        // A number of passes counts tests, whatever was mentioned last.
        About::Earlier { otherwise: Some(tests) }
            if topic.is_empty()
                || !tests.vague && topic.iter().all(|subject| subject.vague)
                || !tests.vague && frame.faded && topic.iter().all(|subject| subject.kind != tests.kind) =>
        {
            vec![tests]
        }
        About::Earlier { .. } => topic.to_vec(),
        About::Listed => waiting.to_vec(),
        About::Label => topic
            .iter()
            .filter(|label| !frame.faded && (label.is_command || tag == Tag::Tick || tag == Tag::No))
            .copied()
            .collect(),
    }
}

/// Makes the checks that a clause names the topic, to which a later "they" or "all" refers.
fn remember(clause: &Clause, subjects: &[Subject], continues_list: bool, frame: &mut Frame) {
    if subjects.is_empty() {
        frame.faded |= clause.tags().any(|tag| matches!(tag, Tag::Word | Tag::Action | Tag::Product | Tag::Problem));
        return;
    }
    if !continues_list || clause.joint >= Joint::Colon {
        let label = frame.topic.iter().find(|earlier| earlier.is_command && earlier.kind == subjects[0].kind).copied();
        frame.topic = label.filter(|_| continues_list).into_iter().collect();
        frame.faded = clause.has(Tag::Action) || clause.has(Tag::Not);
        if !frame.topic.is_empty() {
            return;
        }
    }
    frame.topic.extend(subjects);
    frame.topic.truncate(MAX_TOPICS);
}

/// The outcome that a mark at the start of a line gives to the checks named on it.
fn marked(clauses: &[Clause]) -> Option<bool> {
    match clauses.first()?.tag(0)? {
        Tag::Tick => Some(true),
        Tag::Cross => Some(false),
        _ => None,
    }
}

/// Whether a line that looks like a result says something else: "✅ Tests: added two", "✅ Lint: not run".
fn withdraws(clauses: &[Clause]) -> bool {
    let retracts = |tag| matches!(tag, Tag::Action | Tag::Not | Tag::Unreal | Tag::Agenda);
    let is_description =
        |value: &Clause| value.joint == Joint::Colon && value.tags().filter(|tag| *tag == Tag::Word).count() > 2;
    // An aside counts by its first word, which follows the bracket: "(not run)", but not "(2 skipped)".
    let aside_retracts = |clause: &Clause| clause.aside.get(1).is_some_and(|token| retracts(token.tag));
    clauses.get(1).is_some_and(is_description)
        || clauses.iter().any(|clause| clause.tags().any(retracts) || aside_retracts(clause))
}

/// Whether a list of nouns goes on to a verb, as "the tests" does in "the tests and the linter need work".
fn awaits_verb(rest: &[Clause]) -> bool {
    rest.iter()
        .find(|clause| !clause.is_noun_phrase())
        .is_some_and(|clause| clause.joint == Joint::And && !clause.has(Tag::All))
}
