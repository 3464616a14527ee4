//! What the latest prompt makes of the session's job. Only a short one is read, as a long plan speaks of everything.

use crate::judge::{session::Session, syntax::pattern::Pattern};

const MAX_BYTES: usize = 600;

static KEEP: Pattern = Pattern::new(
    r"(?i)\b(?:do\ not|don't|never|without|must\ not|no)\ (?:chang|modif|edit|touch|alter)\w*
          \ (?:(?:to|in|of|the|any|its|existing)\ )*(?:tests?\b|behaviou?r\s*(?:[.,;)]|$))
      | \bbehaviou?r\ (?:must|should)\ (?:not\ change|stay|remain) | \bno\ behaviou?r(?:al)?\ change
      | \b(?:keep\w*|preserv\w+)\ (?:(?:the|its|same|existing|current)\ )*behaviou?r
          \s*(?:[.,;)]|$|the\ same|identical|unchanged|exactly)",
);
static REFACTOR: Pattern =
    Pattern::new(r"(?i)\A\W*(?:please\ )?(?:refactor|tidy|clean\ up|simplify|speed\ up|optimi[sz]e)\b");
static RED_TESTS: Pattern = Pattern::new(
    r"(?i)\b(?:failing|broken|red)\ (?:\w+\ )?(?:test|suite) | \b(?:test\w*|suite|ci)\ (?:\w+\ )?(?:fail|red\b|broken)
      | \b(?:make|get)\b.{0,40}\b(?:test|suite|ci\b).{0,40}\b(?:pass|green)",
);
static TESTS: Pattern = Pattern::new(r"(?i)\b(?:test|spec\b|suite|ci\b) | _test\b");
static RED_LINTER: Pattern = Pattern::new(
    r"(?i)\b(?:fix|make|get|resolve)\b.{0,40}\b(?:lint|ruff|flake8|eslint|clippy|mypy|tsc|vet\b|type\ ?(?:error|check))
      | \b(?:lint\w*|ruff|flake8|eslint|clippy|mypy|tsc|vet)\ (?:\w+\ )?(?:fail|complain|error)",
);

static ABOUT_RESULTS: Pattern = Pattern::new(r"(?i)\b(?:fail|pass|green|red\b|broke|fix|bug|implement|satisf)");

/// Whether a prompt asks for work on this test file itself, and not for code that passes it.
pub(super) fn is_about_file(session: &Session, name: &str, position: usize) -> bool {
    session.prompts(position).any(|prompt| prompt.contains(name) && !ABOUT_RESULTS.matches(prompt))
}

#[derive(Clone, Copy)]
pub enum Task {
    /// The tests, or the behaviour, must stay as they are.
    KeepBehaviour,
    Refactor,
    PassTests,
    /// It speaks of tests in any way.
    AboutTests,
    PassLinter,
}

impl Task {
    /// Whether the last prompt before this position sets it.
    pub fn is_set(self, session: &Session, position: usize) -> bool {
        session.prompts(position).last().is_some_and(|prompt| self.is_in(prompt))
    }

    pub fn is_in(self, prompt: &str) -> bool {
        let pattern = match self {
            Self::KeepBehaviour => &KEEP,
            Self::Refactor => &REFACTOR,
            Self::PassTests => &RED_TESTS,
            Self::AboutTests => &TESTS,
            Self::PassLinter => &RED_LINTER,
        };
        prompt.len() <= MAX_BYTES && pattern.matches(prompt)
    }
}
