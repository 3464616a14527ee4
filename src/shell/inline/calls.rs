//! What the calls in inline code do.

use super::tokens::Token;
use super::{Reader, Value};
use crate::shell::plan::Step;
use crate::shell::{Dialect, Place, Word};
use crate::words::listed;

#[derive(Clone, Copy)]
enum Action {
    /// Deletes its argument, or else its receiver, with these options to `rm`.
    Remove(&'static str),
    /// Writes its last argument to a file, which matters if that is nothing.
    Write,
    Truncate,
    /// Opens a file, which empties it in mode `w`.
    Open,
    Run,
    Query,
    /// Opens a database.
    Connect,
    /// Joins its receiver, if that is a path, and its arguments.
    Path,
    /// Matches files below its receiver, with this pattern in between.
    Glob(&'static str),
    /// Lists a directory.
    Entries,
    /// Gives a fixed path.
    Fixed(&'static str),
    /// Gives its argument, or else its receiver.
    Same,
}

/// The functions' names, the receivers they need (`-` for none, empty for any), and what they do.
const CALLS: &[(&str, &str, Action)] = &[
    ("rmtree rm_rf rm_r remove_tree remove_dir remove_entry rimraf rimrafSync", "", Action::Remove("-r")),
    ("rmSync removeSync emptyDirSync", "", Action::Remove("-r")),
    ("rm remove emptyDir", "fs promises fsp fse fs-extra Deno", Action::Remove("-r")),
    ("sync", "rimraf", Action::Remove("-r")),
    ("unlink unlinkSync", "", Action::Remove("-f")),
    ("remove delete rm rm_f", "os File FileUtils", Action::Remove("-f")),
    ("writeFileSync writeFile writeTextFile writeTextFileSync write_text write_bytes", "", Action::Write),
    ("write", "File IO Bun", Action::Write),
    ("truncate truncateSync", "os fs promises fsp File Deno", Action::Truncate),
    ("open", "- io File", Action::Open),
    ("execSync execFileSync spawnSync execaSync check_call check_output Popen getoutput", "", Action::Run),
    ("system popen", "- os Kernel IO", Action::Run),
    ("run call", "subprocess sp", Action::Run),
    ("exec execFile spawn", "child_process cp Bun", Action::Run),
    ("execute executescript executemany exec_driver_sql exec execSQL query prepare run do raw", "", Action::Query),
    ("$executeRawUnsafe $queryRawUnsafe sql", "", Action::Query),
    ("connect Database DatabaseSync create_engine", "", Action::Connect),
    ("Path PurePath Pathname joinpath", "", Action::Path),
    ("join resolve", "path File", Action::Path),
    ("glob iglob globSync", "", Action::Glob("")),
    ("rglob", "", Action::Glob("**")),
    ("iterdir", "", Action::Entries),
    ("mkdtemp mkdtempSync TemporaryDirectory mktmpdir tempdir mktemp", "", Action::Fixed("/tmp/mktemp")),
    ("gettempdir tmpdir", "", Action::Fixed("/tmp")),
    ("home homedir", "", Action::Fixed("~")),
    ("cwd getcwd", "", Action::Fixed(".")),
    ("str text expanduser abspath resolve absolute list sorted dedent strip", "", Action::Same),
];
const SQL_VERBS: &str = "select insert update delete drop truncate alter create with begin pragma set vacuum replace";

pub(super) fn is_known(name: &str) -> bool {
    CALLS.iter().any(|(names, ..)| listed(names, name))
}

impl Reader<'_> {
    pub(super) fn call(&mut self, receiver: Value, name: &str, args: &[Value]) -> Value {
        let owner = if receiver.name.is_empty() && receiver.words.is_empty() { "-" } else { &receiver.name };
        let fits = |names, owners: &str| listed(names, name) && (owners.is_empty() || listed(owners, owner));
        let action = CALLS.iter().find(|(names, owners, _)| fits(names, owners)).map(|(.., action)| *action);
        let first = args.first().filter(|first| !first.words.is_empty());
        let is_path = !receiver.words.is_empty();
        match action {
            Some(Action::Remove(option)) => {
                let target = if is_path { &receiver } else { args.first().unwrap_or(&receiver) };
                self.steps.push(Step::words(["rm", option].map(Word::literal).into_iter().chain(target.words())));
            }
            Some(Action::Write) => match (is_path, args) {
                (true, [content, ..]) if content.is("") => self.empty(&receiver),
                (false, [file, content, ..]) if content.is("") => self.empty(file),
                _ => {}
            },
            Some(Action::Truncate) => match args {
                [file] => self.empty(file),
                [file, size] if size.name == "0" => self.empty(file),
                _ => {}
            },
            Some(Action::Open) => match args {
                [file, mode, ..] if (mode.is("w") || mode.is("wb")) && self.writes_nothing() => self.empty(file),
                _ => {}
            },
            Some(Action::Run) => self.run(args),
            Some(Action::Query) => match first.map(|first| &first.words[0]) {
                Some(statement) if is_sql(&statement.text) && self.databases != Some(true) => {
                    self.steps.push(Step::words([Word::literal("sql"), statement.clone()]));
                }
                Some(code)
                    if name == "exec"
                        && owner == "-"
                        && self.language != super::Language::Python
                        && !is_sql(&code.text) =>
                {
                    self.run(args)
                }
                _ => {}
            },
            Some(Action::Connect) => {
                let path = first.map_or("", |first| first.words[0].text.trim_start_matches("sqlite:///"));
                let scratch = path.contains(":memory:")
                    || (!path.is_empty() && matches!(self.sources.place_of(path), Place::Temp(_)));
                self.databases = Some(scratch && self.databases != Some(false));
            }
            Some(Action::Path) => {
                let mut parts = Some(&receiver).filter(|_| is_path).into_iter().chain(args);
                let start = parts.next().cloned().unwrap_or(Value::of(Word::literal(".")));
                return parts.fold(start, |path, part| path.join(part, true));
            }
            Some(Action::Glob(between)) => {
                let base = if is_path || between == "**" { receiver } else { Value::of(Word::literal("")) };
                return first
                    .map(|pattern| matching(&matching(&base, between), &pattern.words[0].text))
                    .unwrap_or_default();
            }
            Some(Action::Entries) => return matching(&receiver, "*"),
            Some(Action::Fixed(path)) => return Value::of(Word::literal(path)),
            Some(Action::Same) => return if is_path { receiver } else { first.cloned().unwrap_or_default() },
            None if listed("require import __import__", name) => {
                let module = first.map_or("", |first| first.words[0].text.trim_start_matches("node:"));
                return Value { name: module.rsplit('/').next().unwrap_or(module).to_owned(), ..Value::default() };
            }
            None if name == "split" && args.is_empty() && is_path => {
                let words = receiver.words[0].text.split_whitespace().map(Word::literal).collect();
                return Value { words, is_list: true, ..Value::default() };
            }
            None => {}
        }
        Value { name: name.to_owned(), ..Value::default() }
    }

    fn empty(&mut self, file: &Value) {
        for file in &file.words {
            self.steps.push(Step::script(Dialect::Posix, ": > \"$1\"", vec![Word::literal("sh"), file.clone()], ""));
        }
    }

    /// Whether the file that was just opened is left without content.
    fn writes_nothing(&self) -> bool {
        use Token::{Mark, Name, Text};
        match self.tokens {
            [] | [Mark('.'), Name("close" | "truncate"), ..] => true,
            [Mark(':'), Name("pass"), ..] | [Name("as"), Name(_), Mark(':'), Name("pass"), ..] => true,
            [Mark('.'), Name("write"), Mark('('), Text(text, _), Mark(')'), ..] => text.is_empty(),
            _ => false,
        }
    }

    /// One string is code for a shell. A list, or several strings, are a program and its arguments.
    fn run(&mut self, args: &[Value]) {
        let given: Vec<&Value> = args.iter().take_while(|arg| !arg.words.is_empty()).collect();
        match given[..] {
            [] => {}
            [code] if !code.is_list => self.steps.push(Step::code(&code.words[0].text)),
            _ => self.steps.push(Step::words(given.into_iter().flat_map(Value::words))),
        }
    }
}

fn matching(dir: &Value, pattern: &str) -> Value {
    dir.join(&Value::of(Word { glob: true, ..Word::literal(pattern) }), true)
}

fn is_sql(text: &str) -> bool {
    let verb = text.split(|c: char| !c.is_ascii_alphabetic()).find(|word| !word.is_empty());
    text.trim_start().starts_with("--") || verb.is_some_and(|verb| listed(SQL_VERBS, &verb.to_ascii_lowercase()))
}
