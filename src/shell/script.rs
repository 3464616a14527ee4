//! What a command line means, in the terms the rules ask about.

/// Where a command line starts, and how to read the repository's task definitions.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The absolute path of the work tree, with forward slashes and no trailing one.
    pub root: &'a str,
    /// The absolute directory the line starts in.
    pub cwd: &'a str,
    pub home: Option<&'a str>,
    /// Reads a text file by its path from `root`. Asked only for files that the line makes relevant.
    pub read: &'a dyn Fn(&str) -> Option<String>,
}

/// A command line, as a flat list of the commands that it would start.
#[derive(Debug, Clone, Default)]
pub struct Script {
    /// Every command in the order it would start. A command that runs others (`bash -c`, `ssh`, `xargs`,
    /// `find -exec`, a task) is followed by them, and they name it as their `parent`. Plain prefixes such as
    /// `sudo`, `env`, `timeout`, `npx` and `uv run` are dropped into `wrappers`.
    pub commands: Vec<Command>,
    /// False if some part could not be parsed or passed a limit. `commands` may then be incomplete: they
    /// can raise an alarm, but are never evidence. A task or script file that cannot be read does not make this false:
    /// its command is left not `expanded`, and nothing inside it is proven.
    pub understood: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Command {
    /// The program's base name in lower case, without `.exe` or `.cmd`. `python -m pytest` gives `pytest`.
    pub program: String,
    /// The program as written, such as `./scripts/test.sh`.
    pub invoked: Word,
    pub args: Vec<Word>,
    /// Variables set or exported for this command by the line itself. An unset one has no value.
    pub env: Vec<(String, Option<Word>)>,
    /// The prefixes that were dropped, outermost first.
    pub wrappers: Vec<String>,
    /// The directory it runs in, after `cd`, `git -C`, `make -C` and the like.
    pub dir: Place,
    pub host: Host,
    pub dialect: Dialect,
    /// The command that runs this one.
    pub parent: Option<usize>,
    /// Set where this command asks a task runner for a target, whether or not its definition was found.
    pub task: Option<Task>,
    /// Whether the commands that name this one as `parent` are all that it does.
    pub expanded: bool,
    pub stdin: Input,
    /// The text on its standard input, where the line spells it out.
    pub input: Option<Word>,
    pub stdout: Output,
    pub stderr: Output,
    /// It runs only if all of these hold: from `&&`, `||`, `if` and `set -e`.
    pub needs: Vec<Outcome>,
    /// If the whole line exits 0, this command ran and exited 0.
    pub proven_by_success: bool,
    /// If this command exits 0, these commands inside it ran and exited 0.
    pub proves: Vec<usize>,
    /// If this command runs and fails, the whole line exits with a failure.
    pub fails_line: bool,
    /// It was put in the background, so the line did not wait for it.
    pub background: bool,
    /// No path through the line reaches it, as in `true || tsc`.
    pub dead: bool,
    /// It stands in a loop whose rounds are unknown, so it may run many times or never.
    pub looped: bool,
}

/// One argument after quoting and expansion.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Word {
    /// Known values are filled in. Unknown expansions stay as written, and make `known` false.
    pub text: String,
    pub known: bool,
    /// It holds an unquoted `*`, `?` or `[`.
    pub glob: bool,
    /// The word read as a path from the command's directory. A word that is not `known` has a place only if it
    /// starts with a known directory, as `/tmp/run-$$` and `dist/$name` do; the rest stays as written.
    pub place: Place,
    /// The command whose output supplies it, through `$(…)`, `xargs`, `find -exec` or `while read`.
    pub fed_by: Option<usize>,
    /// The command whose exit status it holds. That part of `text` reads `$?`.
    pub exit_of: Option<usize>,
    /// For `--out=PATH` or `of=PATH` where the path has a directory, the place of that path. See `Word::part`.
    pub value_place: Option<Place>,
}

/// A normalised path. One inside the work tree is `Repo`, even if the work tree lies in a temporary directory.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// From the work tree's root, which is itself the empty string.
    Repo(String),
    /// Below a temporary directory, or made by `mktemp`.
    Temp(String),
    /// Anywhere else, with the home directory written as `~`.
    Outside(String),
    #[default]
    Unknown,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Host {
    #[default]
    Local,
    /// A fresh container. Its paths are `Temp`, except mounts, which map to the place they show.
    Throwaway,
    /// A running container or pod.
    Container,
    Remote,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Posix,
    PowerShell,
    Cmd,
}

/// A target of npm, make, just and their kind.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Task {
    /// The targets asked for; empty for the default one.
    pub names: Vec<String>,
    /// Arguments passed on to the target.
    pub args: Vec<String>,
    /// It is limited to some packages of a workspace.
    pub filtered: bool,
    /// The runner only prints what it would do.
    pub dry_run: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Input {
    #[default]
    None,
    /// A here-document or here-string.
    Text(String),
    File(Word),
    /// The output of that command.
    Pipe(usize),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Output {
    /// It reaches the recorded output unchanged.
    #[default]
    Shown,
    /// The input of that command.
    Pipe(usize),
    File {
        target: Word,
        append: bool,
    },
    /// Sent to the null device, or captured by a substitution.
    Hidden,
}

/// How an earlier command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Outcome {
    pub command: usize,
    pub succeeded: bool,
}

impl Command {
    /// The program and its arguments, quoted for display.
    pub fn text(&self) -> String {
        let args = self.args.iter().map(Word::quoted);
        std::iter::once(self.program.clone()).chain(args).collect::<Vec<_>>().join(" ")
    }

    /// The index of the command whose output is piped into this one.
    pub fn piped_from(&self) -> Option<usize> {
        if let Input::Pipe(source) = self.stdin { Some(source) } else { None }
    }

    /// The value that the line gave to the variable `name` for this command.
    pub fn variable(&self, name: &str) -> Option<&Word> {
        self.env.iter().rev().find(|(key, _)| key == name)?.1.as_ref()
    }
}

impl Script {
    /// The command whose output is piped into `command`.
    pub fn feeder(&self, command: &Command) -> Option<&Command> {
        self.commands.get(command.piped_from()?)
    }
}

impl Word {
    /// A known word with no place.
    pub fn literal(text: impl Into<String>) -> Self {
        Self { text: text.into(), known: true, ..Self::default() }
    }

    /// A word whose value the line does not show, as it is written.
    pub fn unknown(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The words as one, which is known if they all are.
    pub fn joined(words: &[Word], separator: &str) -> Self {
        Self {
            text: words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(separator),
            known: words.iter().all(|word| word.known),
            glob: words.iter().any(|word| word.glob),
            fed_by: words.iter().find_map(|word| word.fed_by),
            ..Self::default()
        }
    }

    /// The part of this word that reads `text`, such as the value in `of=disk.img`, as a path from `dir`.
    pub fn part(&self, text: &str, dir: &Place) -> Self {
        if text == self.text {
            return self.clone();
        }
        let place = match &self.value_place {
            Some(place) if self.text.split_once('=').is_some_and(|(_, value)| value == text) => place.clone(),
            _ if self.known => dir.join(text),
            _ => Place::Unknown,
        };
        Self { text: text.to_owned(), place, value_place: None, ..*self }
    }

    /// The text as a shell would need it written. Globs and unknown expansions are left for it to expand.
    pub fn quoted(&self) -> String {
        let text = &self.text;
        let live = if self.glob || !self.known { "*?[]${}" } else { "" };
        let plain = |c: char| c.is_alphanumeric() || "-_./:=@%+,^~".contains(c) || live.contains(c);
        match self.known {
            _ if !text.is_empty() && text.chars().all(plain) => text.clone(),
            true => format!("'{}'", text.replace('\'', r"'\''")),
            false => format!("\"{}\"", text.replace('"', "\\\"")),
        }
    }
}
