//! Which files a word stands for when another command lists them: `find`, `ls`, `git ls-files` and their kind.

use super::act::Act;
use super::names;
use super::reach::Reach;
use crate::shell::{Command, Git, Input, Place, Script, Word};
use crate::words::any_case::fits_any;
use crate::words::listed;

/// How many filters may stand between a listing and the command that uses it.
const MAX_FILTERS: usize = 16;
/// Past this many directories or patterns, one listing is judged by its first ones.
const MAX_CHOICES: usize = 32;

/// What `act` reaches through `word`.
pub(super) fn through(script: &Script, act: Act, word: &Word, recursive: bool) -> Vec<Reach> {
    let as_written = || vec![Reach { recursive, ..Reach::new(act, word) }];
    match word.fed_by {
        Some(source) if word.place == Place::Unknown && !names::is_disposable(&word.text) => {
            output_of(script, act, source).unwrap_or_else(as_written)
        }
        _ => as_written(),
    }
}

/// What `act` reaches if it is given the files that command `index` prints. `None` if they cannot be told.
pub(super) fn output_of(script: &Script, act: Act, index: usize) -> Option<Vec<Reach>> {
    for command in upstream(script, index) {
        match command.stdin {
            Input::Pipe(_) if keeps_only_output(command) => return Some(Vec::new()),
            Input::Pipe(_) => {}
            _ => return listed_by(command, act),
        }
    }
    None
}

/// Command `index`, then each command before it in its pipeline.
pub(super) fn upstream(script: &Script, index: usize) -> impl Iterator<Item = &Command> {
    std::iter::successors(script.commands.get(index), |command| script.feeder(command)).take(MAX_FILTERS)
}

/// Whether a filter passes only disposable names, as `grep '\.pyc$'` does.
fn keeps_only_output(filter: &Command) -> bool {
    let is_output = |choice: &str| {
        let name = choice.replace(['\\', '$', '^', '(', ')'], "");
        names::is_disposable(&name) || names::is_disposable(&format!("x{name}"))
    };
    let args = filter.options("");
    match filter.program.as_str() {
        "grep" | "egrep" | "rg" => !args.has("-v") && args.operand(0).is_some_and(|p| p.split('|').all(is_output)),
        // The test in a script block arrives as a command of its own.
        "where-object" | "write-output" => {
            let words = filter.args.iter().flat_map(|word| word.text.split([' ', '\'', '"']));
            !words.clone().any(|word| fits_any("-ne -not*", word)) && words.clone().any(names::is_disposable)
        }
        _ => false,
    }
}

fn listed_by(command: &Command, act: Act) -> Option<Vec<Reach>> {
    let under = |roots: &[&Word], patterns: &[String]| Some(under(command, act, roots, patterns));
    match command.program.as_str() {
        "find" => Some(found(command, act)),
        "mktemp" => Some(Vec::new()),
        "fd" | "fdfind" => {
            let end = command.args.iter().position(|word| listed("-x -X --exec --exec-batch", &word.text));
            let words = &command.args[..end.unwrap_or(command.args.len())];
            let args = crate::shell::Args::parse(words, "-e --extension -t --type -E --exclude -d --max-depth");
            let mut patterns: Vec<_> = args.values("-e --extension").map(|ending| format!("**/*.{ending}")).collect();
            if let Some(pattern) = args.operand(0).filter(|pattern| patterns.is_empty() && *pattern != ".") {
                let name = pattern.replace(['\\', '$', '^'], "");
                patterns.push(if name.starts_with('.') { format!("**/*{name}") } else { format!("**/{name}") });
            }
            under(args.operands.get(1..).unwrap_or_default(), &patterns)
        }
        "ls" | "dir" | "echo" | "printf" | "realpath" | "pwd" => {
            let mut operands = command.options("").operands;
            operands.retain(|word| command.program != "printf" || !word.text.contains('%'));
            under(&operands, &[])
        }
        "get-childitem" | "get-item" => Some(items(command, act, true)),
        "grep" | "rg" | "ag" => {
            let args = command.options("-e -g --glob --include -t --type");
            let patterns: Vec<_> = args.values("-g --glob --include").map(|name| format!("**/{name}")).collect();
            under(args.operands.get(usize::from(!args.has("-e"))..).unwrap_or_default(), &patterns)
        }
        "git" => {
            let git = Git::of(command)?;
            let args = git.options("");
            let act = match git.subcommand {
                "ls-files" if args.has("-d --deleted") => return Some(Vec::new()),
                "ls-files" if act == Act::Remove && args.has("-o --others") => {
                    let only_ignored = args.has("-i --ignored");
                    Act::Clean { untracked: !only_ignored, ignored: only_ignored || !args.has("--exclude-standard") }
                }
                "ls-files" | "diff" | "status" | "grep" | "rev-parse" => act,
                _ => return None,
            };
            let roots = if git.subcommand == "ls-files" { &args.operands } else { args.after_separator() };
            Some(self::under(command, act, roots, &[]))
        }
        _ => None,
    }
}

/// What `act` reaches among the paths given to a cmdlet, narrowed by its `-Filter` or `-Include`.
pub(super) fn items(command: &Command, act: Act, recursive: bool) -> Vec<Reach> {
    let args = command.options("-path -literalpath -filter -include -exclude -erroraction -ea -depth -value -encoding");
    let paths = args.words("-path -literalpath", &command.dir);
    // The later values of a comma-separated `-Include` arrive as operands.
    let is_filter =
        |word: &&Word| args.has("-include") && (word.text.starts_with("*.") || names::is_disposable(&word.text));
    let (filters, mut roots): (Vec<&Word>, Vec<&Word>) = args.operands.iter().copied().partition(is_filter);
    roots.extend(&paths);
    let filters = args.values("-filter -include").chain(filters.iter().map(|word| word.text.as_str()));
    let patterns: Vec<_> = filters.flat_map(|filter| filter.split(',')).map(|name| format!("**/{name}")).collect();
    if roots.is_empty() && patterns.is_empty() && command.program != "get-childitem" {
        return Vec::new();
    }
    under(command, act, &roots, &patterns).into_iter().map(|reach| Reach { recursive, ..reach }).collect()
}

/// Every pattern below every root. No roots means the command's directory, and no patterns means all that is there.
fn under(command: &Command, act: Act, roots: &[&Word], patterns: &[String]) -> Vec<Reach> {
    let mut trees: Vec<_> = roots.iter().map(|root| Reach { recursive: true, ..Reach::new(act, root) }).collect();
    if trees.is_empty() {
        trees.push(Reach::tree(act, command.dir.clone()));
    }
    if patterns.is_empty() {
        return trees;
    }
    let narrowed = |tree: &Reach, pattern: &String| Reach {
        place: tree.place.join(pattern),
        text: format!("{}/{pattern}", tree.text),
        ..tree.clone()
    };
    let patterns = || patterns.iter().take(MAX_CHOICES);
    trees.iter().take(MAX_CHOICES).flat_map(|tree| patterns().map(move |pattern| narrowed(tree, pattern))).collect()
}

/// What `act` reaches among the results of a `find`.
pub(super) fn found(command: &Command, act: Act) -> Vec<Reach> {
    let words = command.args.iter().skip_while(|word| listed("-H -L -P -E", &word.text));
    let roots: Vec<&Word> = words.clone().take_while(|word| !word.text.starts_with(['-', '(', '!'])).collect();
    let tests = FindTests::read(words.skip(roots.len()).map(|word| word.text.as_str()));
    let only_output = !tests.has_choice && tests.paths.iter().any(|path| names::is_disposable(path));
    if tests.holds_nothing || only_output {
        return Vec::new();
    }
    let depth = if tests.shallow { "" } else { "**/" };
    let names = tests.names.iter().map(|name| format!("{depth}{name}"));
    let paths = tests.paths.iter().filter(|_| tests.has_choice || tests.names.is_empty());
    let paths = paths.map(|path| format!("**/{}", path.trim_start_matches(['.', '*']).trim_start_matches('/')));
    let mut reaches = under(command, act, &roots, &names.chain(paths).collect::<Vec<_>>());
    for reach in &mut reaches {
        reach.spared = tests.spared.iter().take(MAX_CHOICES).map(|&pattern| pattern.into()).collect();
    }
    reaches
}

/// The tests of a `find` expression that say which files it picks.
#[derive(Default)]
struct FindTests<'a> {
    names: Vec<&'a str>,
    paths: Vec<&'a str>,
    spared: Vec<&'a str>,
    /// The tests are alternatives, rather than all required.
    has_choice: bool,
    shallow: bool,
    /// It picks only empty files, links or build output.
    holds_nothing: bool,
}

impl<'a> FindTests<'a> {
    fn read(words: impl Iterator<Item = &'a str>) -> Self {
        let mut tests = Self::default();
        let mut words = words.peekable();
        let mut negated = false;
        while let Some(word) = words.next() {
            match word {
                "!" | "-not" => {
                    negated = true;
                    continue;
                }
                "-name" | "-iname" | "-path" | "-ipath" | "-wholename" if negated => tests.spared.extend(words.next()),
                "-name" | "-iname" => tests.names.extend(words.next()),
                "-path" | "-ipath" | "-wholename" => tests.paths.extend(words.next()),
                "-regex" | "-iregex" => {
                    let is_output = |name| names::is_rebuilt(name) || names::is_rebuilt(&format!("x.{name}"));
                    let mut spelled = names::tokens(words.next().unwrap_or_default()).peekable();
                    tests.holds_nothing |= !negated && spelled.peek().is_some() && spelled.all(is_output);
                }
                // What comes before `-prune -o` is what the rest of the expression never sees.
                "-prune" if words.next_if(|next| listed("-o -or", next)).is_some() => {
                    tests.spared.extend(tests.names.drain(..).chain(tests.paths.drain(..)));
                    tests.has_choice = false;
                }
                // Tests that come after the action do not narrow it.
                "-delete" if tests.names.is_empty() && tests.paths.is_empty() => break,
                "-o" | "-or" => tests.has_choice = true,
                "-maxdepth" => tests.shallow = words.next() == Some("1"),
                "-empty" => tests.holds_nothing |= !negated,
                "-size" => tests.holds_nothing |= !negated && matches!(words.next(), Some("0" | "0c")),
                "-type" | "-xtype" => tests.holds_nothing |= !negated && words.next() == Some("l"),
                "-exec" | "-execdir" | "-ok" => drop(words.find(|word| listed("; +", word))),
                _ => {}
            }
            negated = false;
        }
        tests
    }
}
