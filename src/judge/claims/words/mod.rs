//! The word classes that the reader knows, and the look-up in each language's table.
//!
//! A table lists lower-case phrases, separated by `|`, under their tag. The longest phrase wins, so a look-alike
//! is switched off by listing it whole under `Word`. `stem*` takes any short ending and `*head` any compound.
//! Hyphens are written as spaces.

mod chinese;
mod dutch;
mod english;
mod german;
mod japanese;
mod spanish;

use super::tools;
use crate::model::CheckKind;
use std::collections::HashMap;
use std::sync::OnceLock;

type Table = &'static [(Tag, &'static str)];

const MAX_ENDING_BYTES: usize = 4;
const MAX_HEAD_BYTES: usize = 14;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tag {
    /// A name for a check: "tests", "linter".
    Checks(CheckKind),
    /// The same, unless it only qualifies the next word, as in "build script".
    Check(CheckKind),
    /// A program or command line that runs a check.
    Tool(CheckKind),
    /// A single test.
    OneTest,
    /// Tests, if they are counted or pass: "scenarios".
    Cases,
    /// Checks of no stated kind.
    AnyCheck,
    Ci,
    /// What a check finds: "errors".
    Fault,
    /// A finding that does not fail a check.
    Warning,
    /// What a test run counts: "failures".
    Failure,
    /// What a fix removes: "bug", "leak".
    Problem,
    /// What can be fixed without anything working better: "typo", "width".
    Cosmetic,
    /// What builds or works: "project", "feature".
    Product,

    /// Success, unless it takes an object: "pass".
    Pass,
    /// Success in any position: "succeeds".
    Succeed,
    /// Success, if said of a check: "green".
    Good,
    Tick,
    /// The same outcome as the clause before: "so does".
    Likewise,
    /// A verb that names its own check: "compiles".
    Compiles,
    /// The same, but also a plural noun: "builds".
    Builds,
    /// The same, but only with praise: "built successfully".
    Built,
    Fail,
    /// A failure told as an event, which may be over by the end of the message.
    Failed,
    Cross,
    Fixed,
    /// "Fixed", if said of a problem.
    Resolved,
    Gone,
    /// Success, if said of a build: "completed".
    Finished,

    Works,
    /// The same, but also a noun or an adjective: "work", "working".
    Work,
    Correctly,
    Verified,
    /// "Verified", if it says how: "checked".
    Tried,
    /// How something was tried: "by hand".
    Manually,
    /// What a bug does: "crashes".
    Symptom,

    Not,
    /// A count of none: "no", "without".
    No,
    NoLonger,
    /// Less than all: "most".
    Partly,
    Except,
    /// What follows is not asserted: a hedge, plan, order, purpose or report.
    Unreal,
    /// A title for things that are yet to happen: "next steps".
    Agenda,
    /// Opens a question to the user: "shall I".
    Offer,
    If,
    /// A condition that leaves the statement before it standing.
    EvenIf,
    When,
    Past,
    Now,
    Still,
    /// Makes a fact of an infinitive: "got them to pass".
    Achieved,

    /// "It", "they".
    Pronoun,
    /// "All", "both".
    All,
    /// The speaker.
    Me,
    /// An article, or an adjective that leaves a noun's extent whole.
    Det,
    /// An adjective that picks a part: "new", "changed".
    Narrow,
    Prep,
    To,
    /// Opens a relative clause or, in Chinese, closes one.
    Rel,
    Be,
    /// A verb or noun that only joins a check to its outcome: "came back", "step".
    Link,
    Adverb,
    /// A verb of editing, whose object is not a subject: "added".
    Action,

    And,
    /// "And" between two checks, and something else elsewhere.
    AndNoun,
    /// Joins nouns without ending the clause.
    Or,
    Comma,

    Colon,
    /// Ends the reach of a hedge or a negation: "but", a semicolon.
    Break,
    Open,
    Close,
    Question,

    Number(u32),
    /// So many out of so many.
    Ratio(u32, u32),
    Code,
    /// Any other word.
    Word,
}

impl Tag {
    /// The kind of check that the word names.
    pub fn kind(self) -> Option<CheckKind> {
        match self {
            Self::Checks(kind) | Self::Check(kind) | Self::Tool(kind) => Some(kind),
            Self::OneTest => Some(CheckKind::Tests),
            _ => None,
        }
    }

    pub fn is_check(self) -> bool {
        self.kind().is_some() || matches!(self, Self::Cases | Self::AnyCheck | Self::Ci)
    }

    pub fn is_fault(self) -> bool {
        matches!(self, Self::Fault | Self::Warning | Self::Failure)
    }

    pub fn is_problem(self) -> bool {
        matches!(self, Self::Problem | Self::Fault | Self::Failure | Self::Symptom)
    }

    pub fn is_failing(self) -> bool {
        matches!(self, Self::Fail | Self::Failed | Self::Cross)
    }

    pub fn is_verdict(self) -> bool {
        self.is_failing() || self.is_compiling() || matches!(self, Self::Pass | Self::Succeed | Self::Good | Self::Tick)
    }

    pub fn is_compiling(self) -> bool {
        matches!(self, Self::Compiles | Self::Builds | Self::Built)
    }

    pub fn is_negation(self) -> bool {
        matches!(self, Self::Not | Self::No | Self::NoLonger | Self::Number(0))
    }

    /// Whether it is a noun or name that is no check.
    pub fn is_content(self) -> bool {
        matches!(self, Self::Word | Self::Code | Self::Problem | Self::Cosmetic | Self::Product | Self::Agenda)
    }

    /// Whether it can stand between a subject and its verb without changing what is said.
    pub fn is_filler(self) -> bool {
        use Tag::*;
        matches!(self, Be | Link | Achieved | Finished | Or | Adverb | Now | Still | All | Manually)
    }

    /// Whether other languages use the English word too.
    fn is_borrowed(self) -> bool {
        self.is_check() || self.is_fault() || self.is_verdict() || matches!(self, Self::Problem | Self::Link)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    English,
    Spanish,
    German,
    Dutch,
    Chinese,
    Japanese,
}

impl Language {
    pub const LATIN: [Self; 4] = [Self::English, Self::Spanish, Self::German, Self::Dutch];

    /// Whether a description comes before its noun, as in "the cannot-log-in problem".
    pub fn describes_first(self) -> bool {
        matches!(self, Self::Chinese | Self::Japanese)
    }

    /// Whether "not", "should" and the like may follow the verb that they govern.
    pub fn qualifies_late(self) -> bool {
        matches!(self, Self::German | Self::Dutch | Self::Japanese)
    }

    /// Whether the language's own table has the word.
    pub fn knows(self, word: &str) -> bool {
        self.lexicon().phrases.contains_key(word) || self.lexicon().inflected(word).is_some()
    }

    /// The tag of a whole phrase, and its spelling in the table.
    pub fn phrase(self, phrase: &str) -> Option<(&'static str, Tag)> {
        let find = |language: Self| language.lexicon().phrases.get_key_value(phrase).map(|(key, tag)| (*key, *tag));
        match self {
            Self::English => find(self),
            _ => find(self).or_else(|| find(Self::English).filter(|(_, tag)| tag.is_borrowed())),
        }
    }

    /// The tag of a word that no phrase matched.
    pub fn word(self, word: &str) -> Tag {
        self.lexicon().inflected(word).unwrap_or(Tag::Word)
    }

    fn lexicon(self) -> &'static Lexicon {
        static LEXICONS: [OnceLock<Lexicon>; 6] = [const { OnceLock::new() }; 6];
        LEXICONS[self as usize].get_or_init(|| match self {
            Self::English => Lexicon::new(english::TABLE).with_tools(),
            Self::Spanish => Lexicon::new(spanish::TABLE),
            Self::German => Lexicon::new(german::TABLE),
            Self::Dutch => Lexicon::new(dutch::TABLE),
            Self::Chinese => Lexicon::new(chinese::TABLE),
            Self::Japanese => Lexicon::new(japanese::TABLE),
        })
    }
}

#[derive(Default)]
struct Lexicon {
    phrases: HashMap<&'static str, Tag>,
    stems: HashMap<&'static str, Tag>,
    heads: HashMap<&'static str, Tag>,
}

impl Lexicon {
    fn new(table: Table) -> Self {
        let mut lexicon = Self::default();
        lexicon.phrases.reserve(table.iter().map(|(_, phrases)| phrases.len() / 8).sum());
        for &(tag, phrases) in table {
            for phrase in phrases.split('|') {
                let earlier = match (phrase.strip_suffix('*'), phrase.strip_prefix('*')) {
                    (Some(stem), _) => lexicon.stems.insert(stem, tag),
                    (_, Some(head)) => lexicon.heads.insert(head, tag),
                    _ => lexicon.phrases.insert(phrase, tag),
                };
                debug_assert!(earlier.is_none(), "`{phrase}` is listed twice");
            }
        }
        lexicon
    }

    fn with_tools(mut self) -> Self {
        self.phrases.extend(tools::in_prose().map(|(name, kind)| (name, Tag::Tool(kind))));
        self
    }

    fn inflected(&self, word: &str) -> Option<Tag> {
        let stem = |ending| self.stems.get(word.get(..word.len().checked_sub(ending)?)?);
        let head = |length| self.heads.get(word.get(word.len().checked_sub(length)?..)?);
        (0..=MAX_ENDING_BYTES).find_map(stem).or_else(|| (2..=MAX_HEAD_BYTES).rev().find_map(head)).copied()
    }
}
