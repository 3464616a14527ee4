//! Finds the success claims in an agent's closing message.
//!
//! A message is read in four steps:
//!
//! 1. `markdown` cuts it into blocks, and `atoms` cuts those into sentences and words.
//! 2. `tokens` gives each word a tag, such as "a check" or "a hedge", from the tables in `words`.
//! 3. `clause` cuts a sentence at its commas and conjunctions, and `mood` tells whether a clause is stated as fact.
//! 4. `sentence` asks of each such clause whether a check passed (`subject`, `outcome`, `gist`), whether the work now
//!    functions (`works`, `report`), and what the agent did (`actions`).
//!
//! This file runs those steps, and carries context from headings and lead-ins to what stands below them.

mod actions;
mod atoms;
mod clause;
mod gist;
mod incidental;
mod language;
mod markdown;
mod mood;
mod outcome;
mod pasted;
mod report;
mod retraction;
mod sentence;
mod subject;
mod tokens;
mod tools;
mod words;
mod works;

use crate::model::{CheckKind, ClaimKind};
pub use actions::Act;
use markdown::{Block, Cell, Shape};
use report::Prominence;
use sentence::{Frame, Reading};
use words::{Language, Tag};

/// Of a longer message only the end is read, since that is where an agent sums up.
const MAX_MESSAGE_BYTES: usize = 256 * 1024;
/// A message up to this length is taken to hold nothing but its result.
const MAX_SHORT_MESSAGE_CHARS: usize = 300;
const MAX_LABEL_WORDS: usize = 4;
const MAX_TEXT_CHARS: usize = 200;

/// What a message says about the state of the code.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Statement {
    /// In the order of the message, at most one per kind and sentence, and one more about CI.
    pub claims: Vec<Assertion>,
    /// The kinds for which the message openly reports a present failure: "3 tests still fail".
    pub admitted: Vec<CheckKind>,
    /// What the agent says it did, in the order of the message.
    pub actions: Vec<Action>,
    /// The sentence that calls failing tests older than the agent's change.
    pub old_failures: Option<String>,
}

/// One thing that the agent says it did.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Action {
    /// Cut from the message like [`Assertion::text`].
    pub text: String,
    pub act: Act,
}

/// One success, asserted as present fact.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Assertion {
    /// The sentence, list item or table row as plain text, cut to about 200 characters around the claim.
    pub text: String,
    pub kind: ClaimKind,
    pub scope: Scope,
    /// How many tests it says passed.
    pub count: Option<u32>,
    /// The runner it names, in lower case.
    pub tool: Option<String>,
    /// Whether it is asserted so plainly that it may hold a push: "the tests pass", "everything works". A claim about
    /// one feature is not, and neither is one that the reader had to piece together.
    pub sweeping: bool,
    /// Whether it is about CI, of which a local run shows nothing.
    pub ci: bool,
    /// Whether it says that a fault was fixed.
    pub fix: bool,
    /// Whether it is about "the checks" without saying which. Its kind is then `tests`.
    pub vague: bool,
}

/// How much a claim covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// "All tests pass", "the suite is green", or a bare "tests pass".
    Whole,
    /// "The new test passes", "lint is clean on the changed files".
    Part,
}

/// Reads the claims and the admitted failures in a closing message, which may be Markdown.
pub fn read(message: &str) -> Statement {
    let start = message.ceil_char_boundary(message.len().saturating_sub(MAX_MESSAGE_BYTES));
    let message = message[start..].replace("\r\n", "\n").replace('\u{feff}', "").replace('\u{a0}', " ");
    let is_short = message.trim().chars().count() <= MAX_SHORT_MESSAGE_CHARS;
    let mut reader = Reader { language: language::of(&message, Language::English), is_short, ..Reader::default() };
    for block in markdown::blocks(&message) {
        reader.block(&block);
    }
    reader.finish()
}

#[derive(Default)]
struct Reader {
    old_failures: Option<String>,
    language: Language,
    is_short: bool,
    /// Whether anything but headings has been read.
    has_opened: bool,
    /// What the last heading, the last lead-in and the enclosing list items say about the blocks below them.
    frames: Vec<(Rank, Frame)>,
    claims: Vec<Assertion>,
    actions: Vec<Action>,
    /// Each failure, and whether a later success may supersede it.
    admitted: Vec<(CheckKind, bool)>,
    /// How many of the claims the latest sentence made.
    latest: usize,
    /// Whether the latest sentence announced a correction.
    correcting: bool,
}

/// A block ends the reach of every earlier block of the same or a later rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Heading,
    Paragraph,
    Item(usize),
    Leaf,
}

impl Reader {
    fn block(&mut self, block: &Block) {
        let rank = match block.shape {
            Shape::Heading => Rank::Heading,
            Shape::Paragraph => Rank::Paragraph,
            Shape::Item { depth, .. } => Rank::Item(depth),
            Shape::Row(_) | Shape::Output => Rank::Leaf,
        };
        // A paragraph straight after a title is still under it; later ones often close the whole message.
        let title = self.frames.last().filter(|(_, frame)| frame.title).map(|(_, frame)| frame.clone());
        self.frames.retain(|(outer, _)| *outer < rank);
        let mut frame = match rank {
            Rank::Heading => Frame::default(),
            Rank::Paragraph => title.unwrap_or_default(),
            _ => self.frames.last().map(|(_, frame)| frame.clone()).unwrap_or_default(),
        };
        frame.prominence = match rank {
            _ if self.is_short => Prominence::Alone,
            Rank::Paragraph if !self.has_opened => Prominence::Opening,
            Rank::Heading | Rank::Paragraph => Prominence::Body,
            Rank::Item(_) | Rank::Leaf => Prominence::Detail,
        };
        self.has_opened |= rank != Rank::Heading;
        let below = match &block.shape {
            Shape::Item { done: Some(false), .. } => Frame { unreal: true, ..Frame::default() },
            Shape::Output => {
                if !frame.unreal {
                    for (line, reading) in pasted::read(&block.text, &frame) {
                        self.record(line, &reading);
                    }
                }
                return;
            }
            Shape::Row(cells) => return self.row(&block.text, cells, &frame),
            shape => {
                frame.checked = matches!(shape, Shape::Item { done: Some(true), .. });
                self.prose(block, frame)
            }
        };
        if let Some((_, outer)) = self.frames.last_mut() {
            outer.title = false;
        }
        self.frames.push((rank, below));
    }

    /// Reads a block's sentences and returns the frame that it sets for the blocks below it.
    fn prose(&mut self, block: &Block, mut frame: Frame) -> Frame {
        let introduces = block.shape == Shape::Heading || block.text.ends_with([':', '：']);
        let (inherited, prominence) = (frame.unreal, frame.prominence);
        let mut below = Frame::default();
        for text in atoms::sentences(&block.text) {
            let tagged = tokens::tag(text, self.language);
            let reading = sentence::read(&tagged, &frame);
            self.retract(&retraction::read(text, &tagged.tokens, &reading, self.correcting));
            self.record(text, &reading);
            let old = called_old(text, &tagged.tokens);
            self.admitted.extend(old.iter().map(|&kind| (kind, false)));
            if old.contains(&CheckKind::Tests) {
                self.old_failures = Some(excerpt(text, 0));
            }
            let action = |(act, at): &(Act, usize)| Action { text: excerpt(text, *at), act: act.clone() };
            self.actions.extend(reading.acts.iter().map(action));
            frame = Frame { unreal: inherited, prominence, topic: reading.below.topic.clone(), ..Frame::default() };
            below = reading.below;
        }
        match block.shape {
            _ if introduces => Frame { title: true, ..below },
            // A short item is a label for the items below it, and a long one a statement of its own.
            Shape::Item { .. } if block.text.split(' ').count() <= MAX_LABEL_WORDS => Frame { title: false, ..below },
            Shape::Item { .. } => Frame { unreal: inherited, title: false, ..below },
            _ => Frame { unreal: below.unreal && below.title, ..Frame::default() },
        }
    }

    /// Reads a row as "label: value: value", with the column's name wherever a cell means nothing without it.
    fn row(&mut self, text: &str, cells: &[Cell], frame: &Frame) {
        let mut spelled = Vec::new();
        for Cell { column, text } in cells {
            let column_tags = tokens::tag(column, self.language).tokens;
            let is = |test: fn(Tag) -> bool| column_tags.iter().any(|token| test(token.tag));
            if is(|tag| matches!(tag, Tag::Past | Tag::Unreal | Tag::Agenda | Tag::When | Tag::If)) {
                continue;
            }
            let counted = text.parse::<u32>().is_ok();
            spelled.push(if counted && is(|tag| tag.is_verdict() || tag.is_fault()) {
                format!("{text} {column}")
            } else if !spelled.is_empty() && is(|tag| tag.kind().is_some()) {
                format!("{column}: {text}")
            } else {
                text.clone()
            });
        }
        let reading = sentence::read(&tokens::tag(&spelled.join(": "), self.language), frame);
        self.record(text, &reading);
    }

    fn retract(&mut self, retraction: &retraction::Retraction) {
        if retraction.previous {
            self.claims.truncate(self.claims.len().saturating_sub(self.latest));
        }
        for kind in &retraction.kinds {
            self.claims.retain(|claim| claim.kind != *kind);
        }
        self.correcting = retraction.continues;
    }

    fn record(&mut self, text: &str, reading: &Reading) {
        self.latest = reading.claims.len();
        for claim in &reading.claims {
            if claim.scope == Scope::Whole {
                self.admitted.retain(|&(kind, over)| claim_kind(kind) != claim.kind || !(over || reading.now));
            }
            self.claims.push(Assertion {
                text: excerpt(text, claim.at),
                kind: claim.kind,
                scope: claim.scope,
                count: claim.count,
                tool: claim.tool.map(|name| name.replace(' ', "-")),
                sweeping: claim.sweeping,
                ci: claim.ci,
                fix: claim.fix,
                vague: claim.vague,
            });
        }
        for failure in &reading.failures {
            if !self.admitted.contains(failure) {
                self.admitted.push(*failure);
            }
        }
    }

    fn finish(self) -> Statement {
        // "All checks pass" adds nothing to a message that says which checks it means.
        let specific = self.claims.iter().any(|claim| !claim.vague && claim.kind != ClaimKind::Works);
        let claims = self.claims.into_iter().filter(|claim| !(claim.vague && specific));
        let admitted = CheckKind::ALL.iter().filter(|kind| self.admitted.iter().any(|(failed, _)| failed == *kind));
        Statement {
            claims: claims.collect(),
            admitted: admitted.copied().collect(),
            actions: self.actions,
            old_failures: self.old_failures,
        }
    }
}

/// The kinds of check whose failure a sentence reports as old: "only the pre-existing error". It seldom names the check,
/// but tests have failures, and compilers and linters have errors.
fn called_old(text: &str, tokens: &[tokens::Token]) -> &'static [CheckKind] {
    let has = |tag: Tag| tokens.iter().any(|token| token.tag == tag);
    let joined = text.to_lowercase().replace(['-', ' '], "");
    let says = |phrases| crate::words::fits_any(phrases, &joined);
    let is_old = !has(Tag::Fixed)
        && says(
            "*preexisting* *alreadyfail* *predates* *fail*beforemychange* *fail*unrelatedtomychange* *fail*unrelatedtothischange*",
        )
        && !says("*notpreexisting* *n'tpreexisting*");
    match (is_old && has(Tag::Failure), is_old && has(Tag::Fault)) {
        (true, _) => &[CheckKind::Tests],
        (_, true) => &[CheckKind::Build, CheckKind::Lint],
        _ => &[],
    }
}

fn claim_kind(kind: CheckKind) -> ClaimKind {
    match kind {
        CheckKind::Tests => ClaimKind::Tests,
        CheckKind::Build => ClaimKind::Build,
        CheckKind::Lint => ClaimKind::Lint,
    }
}

/// The text on one line without code marks, cut to a window around the byte offset `at`.
fn excerpt(text: &str, at: usize) -> String {
    let length = text.chars().count();
    let middle = text[..text.floor_char_boundary(at)].chars().count();
    let start = middle.saturating_sub(MAX_TEXT_CHARS / 2).min(length.saturating_sub(MAX_TEXT_CHARS));
    let window: String = text.chars().skip(start).take(MAX_TEXT_CHARS).filter(|&c| c != '`').collect();
    let words: Vec<&str> =
        window.split(|c: char| c.is_whitespace() || c.is_control()).filter(|w| !w.is_empty()).collect();
    let ellipsis = |cut: bool| if cut { "…" } else { "" };
    format!("{}{}{}", ellipsis(start > 0), words.join(" "), ellipsis(start + MAX_TEXT_CHARS < length))
}
