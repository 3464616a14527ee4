//! What one command runs in turn. `launch`, `tasks` and `inline` make these plans, and `walk` follows them.

use super::text::program_name;
use super::{Args, Command, Dialect, Host, Place, Word};
use crate::words::listed;

pub(super) const SHELLS: &str = "sh bash zsh dash ksh ash";

pub(super) type Env = Vec<(String, Option<Word>)>;

/// The files and input that a command can read, as far as they are known.
pub(super) trait Sources {
    /// A file's text at this point of the line.
    fn read(&mut self, place: &Place) -> Option<String>;
    /// The text of a file that the line itself has written.
    fn written(&mut self, place: &Place) -> Option<Word>;
    /// The text on the command's standard input, from the line or a file.
    fn input(&mut self, command: &Command) -> Option<Word>;
    /// The place of a path, from the command's directory.
    fn place_of(&self, path: &str) -> Place;
}

/// What a command runs.
#[derive(Default)]
pub(super) struct Plan {
    /// Each runs in a process of its own, until one fails.
    pub steps: Vec<Step>,
    pub status: PlanStatus,
    /// The steps are all that the command does.
    pub complete: bool,
    /// The steps come from a file rather than from the line.
    pub from_file: bool,
    /// A failed step does not stop the later ones.
    pub keeps_going: bool,
    pub background: bool,
    /// The steps do not get the command's standard input.
    pub consumes_input: bool,
    /// Set where the steps run on another machine or in a container.
    pub host: Option<Host>,
    pub mounts: Vec<(String, Place)>,
    pub env: Env,
    /// Text in the steps that stands for each item, and the command that lists the items.
    pub placeholder: Option<(String, Option<usize>)>,
}

/// How a command's status follows from that of its steps.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum PlanStatus {
    /// It fails if they do.
    #[default]
    FollowsSteps,
    /// Its status says nothing about theirs.
    Independent,
    /// They run in the calling shell, as with `eval`.
    SameShell,
}

pub(super) struct Step {
    pub body: Body,
    pub dir: Option<Word>,
    /// It may be skipped.
    pub optional: bool,
    pub failure_ignored: bool,
}

pub(super) enum Body {
    /// `positional` starts with `$0`, and `options` are arguments for `set`.
    Code {
        dialect: Dialect,
        code: String,
        positional: Vec<Word>,
        options: Vec<Word>,
    },
    Words(Vec<Word>),
}

impl Plan {
    /// A plan whose steps are all that the command does.
    pub fn of(steps: impl IntoIterator<Item = Step>) -> Self {
        Self { steps: steps.into_iter().collect(), complete: true, ..Self::default() }
    }

    /// A plan to run `code`. Its unknown parts could be any code at all, so then its status proves nothing.
    pub fn running(dialect: Dialect, code: &Word) -> Self {
        let plan = Self::of([Step::script(dialect, &code.text, Vec::new(), "")]);
        if code.known { plan } else { Self { status: PlanStatus::Independent, complete: false, ..plan } }
    }
}

impl Step {
    pub fn code(code: &str) -> Self {
        Self::script(Dialect::Posix, code, Vec::new(), "")
    }

    pub fn script(dialect: Dialect, code: &str, positional: Vec<Word>, options: &str) -> Self {
        let options = options.split_whitespace().map(Word::literal).collect();
        Self::new(Body::Code { dialect, code: code.to_owned(), positional, options })
    }

    pub fn words(words: impl IntoIterator<Item = Word>) -> Self {
        Self::new(Body::Words(words.into_iter().collect()))
    }

    fn new(body: Body) -> Self {
        Self { body, dir: None, optional: false, failure_ignored: false }
    }
}

/// The options among a shell's `args` that affect exit statuses, as arguments for `set`.
pub(super) fn set_options(args: &Args) -> String {
    let names = args.values("-o").chain(args.has("-e").then_some("errexit"));
    names.flat_map(|name| [" -o ", name]).collect()
}

/// Runs a script by its `#!` line, if that names a shell or is missing.
pub(super) fn script_step(text: &str, positional: Vec<Word>) -> Option<Step> {
    let shebang = text.lines().next()?.strip_prefix("#!").unwrap_or("sh");
    let words: Vec<Word> = shebang.split_whitespace().map(Word::literal).collect();
    let at = words.iter().take(3).position(|word| listed(SHELLS, &program_name(&word.text)))?;
    Some(Step::script(Dialect::Posix, text, positional, &set_options(&Args::leading(&words[at + 1..], "-o").0)))
}
