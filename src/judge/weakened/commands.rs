//! Checks that scripts, task runners and CI no longer run, or whose failure they now ignore.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::{Changed, Weakening, quote};
use crate::judge::syntax::pattern::Pattern;
use crate::model::CheckKind;
use crate::paths;
use crate::runners::{self, Runner};
use crate::words::{entries, fits_any};

const TASK_FILES: &str = "package.json composer.json deno.json makefile gnumakefile *.mk justfile .justfile taskfile.y*ml \
    tox.ini mise.toml .mise.toml pyproject.toml .pre-commit-config.yaml lefthook.yml pre-commit pre-push";
const CHECK_SCRIPTS: &str = "*test* check* ci  lint* verify* validate*";

const TESTS: &str = "tests";
const LINTER: &str = "the linter";
const TYPE_CHECK: &str = "the type check";
/// The tasks and scripts that run each kind of check. Runners themselves are known by their rows.
static TASKS: [(&str, Pattern); 3] = [
    (
        TESTS,
        Pattern::new(
            r"(?:^|[\s/(;&@-])(?:tox|nox|\w*tests?\.(?:sh|py|js))(?:$|[\s;&|)])
          | (?:\b(?:npm|pnpm|yarn|bun|deno|make|just|task|rake|rails|nx|turbo|composer|hatch)|\(MAKE\))
              \s(?:[^;&|]*\s)?(?:tests?|verify|spec)(?:$|[\s:;&|)-])
          | ^(?:ci|check|all|verify):\s(?:.*\s)?tests?(?:\s|$)",
        ),
    ),
    (LINTER, Pattern::new(r"\b(?:npm|pnpm|yarn|bun|deno|make|just|task|nx|turbo)\s(?:[^;&|]*\s)?lint\b")),
    (TYPE_CHECK, Pattern::new(r"\b(?:npm|pnpm|yarn|bun|make|just|task)\s(?:[^;&|]*\s)?type-?check\b")),
];
static NOT_A_RUN: Pattern = Pattern::new(
    r"^@?(?:name|description|desc|needs|if|key|path|image|stage|repo|uses|deps|requires|dependencies|\.PHONY)\s*[:=]
      | ^[^;&|]*\b(?:install|add|echo|printf|rm|mkdir|cp|which)\ [^;&|]*(?:\|\|.*)?$ | ^\[ | ^[\w.-]+:$
      | ^[\w-]+\s*[<>=~]=
      | ^[\w-]+\s*=\s*(?:[\x22'][\^~<>=*\d]|\{|\[)",
);
static IGNORES_FAILURE: Pattern = Pattern::new(
    r"\|\|\s*(?:true\b|:(?:\s|$)|exit\ 0|echo\b[^;&]*$|/bin/true) | ;\s*(?:true|exit\ 0)\s*$ | ^@?-@?[\w$.]
      | --exit-zero | ^(?:exit\ 0|true)\s*(?:&&|;|\|\|)
      | --(?:collect-only|listTests|no-run|issues-exit-code[=\ ]0)\b",
);
static NO_OP: Pattern = Pattern::new(
    r"^(?:(?:run|script|command|cmd)\s*[:=]\s*)?@?(?:echo\b[^;&|]*(?:(?:&&|;)\s*exit\ \d)?|true|:|exit\ 0|[|>]-?
        |printf\b[^;&|]*|(?:node\ -e|python3?\ -c)\ \W*(?:console\.log|print|process\.exit)\([^()]*\)\W*|)$",
);
static STEP_OFF: Pattern = Pattern::new(
    r"^(?:(?:continue-on-error|continueOnError|allow_failure|soft_fail|ignore_errors?|ignore_outcome)\s*[:=]\s*[tT]rue
         | (?:if|condition):\s*(?:\$\{\{\s*)?false\b | when:\s*(?:manual|never)$)",
);

/// A line of a script, without its comment, list marker or quotes.
pub(super) struct Line<'a> {
    pub number: usize,
    pub indent: usize,
    pub text: &'a str,
}

/// The lines that are neither blank nor comments.
pub(super) fn lines(text: &str) -> Vec<Line<'_>> {
    let lines = text.lines().zip(1..).map(|(raw, number)| {
        let indent = raw.len() - raw.trim_start().len();
        let code = raw.split(" #").next().and_then(|code| code.split(" // ").next()).unwrap_or_default().trim();
        Line { number, indent, text: code }
    });
    lines
        .filter(|line| {
            !line.text.is_empty() && !["#", "//", "<!--", ";"].iter().any(|mark| line.text.starts_with(mark))
        })
        .collect()
}

/// A place where a check runs.
struct Run<'a> {
    kind: &'static str,
    command: &'a str,
    /// The script's name in a package manifest.
    script: Option<&'a str>,
    line: usize,
    /// The line that keeps its failure from counting.
    silenced: Option<usize>,
}

struct Script<'a> {
    runs: Vec<Run<'a>>,
    /// Every command, check or not, with its script's name.
    commands: Vec<(Option<&'a str>, &'a str)>,
}

pub(super) fn file_name(path: &str) -> String {
    paths::file_name(path).to_ascii_lowercase()
}

pub(super) fn runs_checks(path: &str) -> bool {
    let name = file_name(path);
    paths::is_ci(path)
        || fits_any(TASK_FILES, &name)
        || name.strip_suffix(".sh").is_some_and(|stem| stem.split(['-', '_']).any(|word| fits_any(CHECK_SCRIPTS, word)))
}

impl<'a> Script<'a> {
    fn read(path: &str, text: Option<&'a str>) -> Self {
        let lines = lines(text.unwrap_or_default());
        let silenced = silenced_lines(&lines);
        let mut script = Self { runs: Vec::new(), commands: Vec::new() };
        for (line, silenced) in lines.iter().zip(silenced) {
            let commands = if path.ends_with(".json") { json_entries(line.text) } else { vec![(None, line.text)] };
            for (name, command) in commands {
                let command =
                    command.strip_prefix("- ").unwrap_or(command).trim_end_matches(',').trim_matches(['"', '\'']);
                script.commands.push((name, command));
                // In a list of dependencies, a runner's bare name is no command.
                let is_dependency = fits_any("*.toml *.ini", path) && !command.contains([' ', '\t']);
                if is_dependency || NOT_A_RUN.matches(command) {
                    continue;
                }
                let shell = command.trim_end_matches(['"', '\'']);
                let silenced = silenced.or(IGNORES_FAILURE.matches(shell).then_some(line.number));
                let kinds = checks_in(&shell.replace(['"', '\''], " "));
                let by_name = (kinds.is_empty() && name == Some("test") && !NO_OP.matches(shell)).then_some(TESTS);
                let run = |kind| Run { kind, command, script: name, line: line.number, silenced };
                script.runs.extend(kinds.into_iter().chain(by_name).map(run));
            }
        }
        script
    }

    fn live(&self, kind: &str) -> impl Iterator<Item = &Run<'a>> {
        self.runs.iter().filter(move |run| run.kind == kind && run.silenced.is_none())
    }

    fn silenced(&self, kind: &str) -> impl Iterator<Item = &Run<'a>> {
        self.runs.iter().filter(move |run| run.kind == kind && run.silenced.is_some())
    }
}

/// The kinds of check that a line runs. The line may be YAML, TOML or make, so it is read as loose words.
fn checks_in(line: &str) -> Vec<&'static str> {
    static BY_WORD: LazyLock<HashMap<&str, Vec<&Runner>>> = LazyLock::new(|| {
        let mut by_word: HashMap<_, Vec<_>> = HashMap::new();
        for runner in runners::all().filter(|runner| runner.is_check) {
            runner
                .programs()
                .chain(entries(runner.called))
                .for_each(|word| by_word.entry(word).or_default().push(runner));
        }
        by_word
    });
    /// A runner's subcommands and options are looked for among this many words after it.
    const MAX_ARGUMENTS: usize = 50;
    let mut found = HashSet::new();
    for command in line.split([';', '&', '|', '(', ')']) {
        let words: Vec<&str> = command.split_whitespace().collect();
        for (at, word) in words.iter().enumerate() {
            let name = paths::file_name(word).trim_start_matches(['@', '-']);
            let arguments = &words[at + 1..words.len().min(at + MAX_ARGUMENTS)];
            let runners = BY_WORD.get(name).into_iter().flatten();
            found.extend(runners.filter_map(|runner| check_run_by(runner, name, arguments)));
        }
    }
    TASKS.iter().filter(|(kind, task)| found.contains(kind) || task.matches(line)).map(|&(kind, _)| kind).collect()
}

/// The kind of check that these words run, if they start the runner. Builds and format checks do not count.
fn check_run_by(runner: &Runner, name: &str, arguments: &[&str]) -> Option<&'static str> {
    let kind = match runner.kind {
        _ if runner.checks_types => TYPE_CHECK,
        CheckKind::Tests => TESTS,
        CheckKind::Lint if runner.only_with.is_empty() => LINTER,
        _ => return None,
    };
    let mut rest = arguments.iter();
    let has = |list: &str| list.is_empty() || arguments.iter().any(|word| fits_any(list, word));
    // A program alone may be an everyday word, such as `tap`, or an interpreter.
    let is_specific = runner.subcommands().next().is_some() || !runner.goals.is_empty() || !runner.only_with.is_empty();
    let is_spelled =
        is_specific && runner.subcommands().all(|accepts| rest.any(|word| accepts(word))) && has(runner.goals);
    ((is_spelled || runner.is_run_by_name(name)) && has(runner.only_with)).then_some(kind)
}

/// The `"name": "value"` pairs on a line of JSON.
fn json_entries(line: &str) -> Vec<(Option<&str>, &str)> {
    static ENTRY: Pattern = Pattern::new(r#""[^"]*"\s*:\s*"(?:[^"\\]|\\.)*""#);
    let pairs = ENTRY.find_all(line).filter_map(|entry| line.get(entry.start + 1..entry.end - 1)?.split_once('"'));
    pairs.filter_map(|(name, rest)| Some((Some(name), rest.split_once('"')?.1))).collect()
}

/// For each line, the line that switches off its step or job, or the rest of its shell script.
fn silenced_lines(lines: &[Line]) -> Vec<Option<usize>> {
    const MAX_BLOCK: usize = 500;
    let mut silenced = vec![None; lines.len()];
    let passes_status_on = lines.iter().any(|line| line.text.contains("$?") || line.text.contains(".outcome"));
    for (at, line) in lines.iter().enumerate().filter(|_| !passes_status_on) {
        let item = line.text.strip_prefix("- ");
        let indent = line.indent + if item.is_some() { 2 } else { 0 };
        let inside = |other: &&Line| other.indent >= indent;
        let below = at + 1 + lines[at + 1..].iter().take(MAX_BLOCK).take_while(inside).count();
        if STEP_OFF.matches(item.unwrap_or(line.text)) {
            let above = if item.is_some() {
                0
            } else {
                1 + lines[..at].iter().rev().take(MAX_BLOCK).take_while(inside).count()
            };
            silenced[at.saturating_sub(above)..below].fill(Some(line.number));
        } else if line.text == "set +e" || line.text == "exit 0" {
            // After `set +e`, the last command's status still counts.
            let end = if line.text == "set +e" { below - 1 } else { below };
            silenced[at..end].fill(Some(line.number));
        }
    }
    silenced
}

pub(super) fn switched_off(changes: &[Changed]) -> Vec<Weakening> {
    let files: Vec<_> = changes
        .iter()
        .filter(|change| runs_checks(change.path))
        .map(|change| (change, Script::read(change.path, change.before), Script::read(change.path, change.after)))
        .collect();
    // A check that starts to run anywhere may be one that moved.
    let gained: HashSet<&str> = files
        .iter()
        .flat_map(|(_, before, after)| {
            let known: HashSet<_> = before.runs.iter().map(|run| (run.script, run.command)).collect();
            after.runs.iter().filter(move |run| run.silenced.is_none() && !known.contains(&(run.script, run.command)))
        })
        .map(|run| run.kind)
        .collect();
    let mut found = Vec::new();
    for (change, before, after) in &files {
        // Deleting a package or a script removes code along with its checks.
        if change.after.is_none() && !paths::is_ci(change.path) {
            continue;
        }
        for &(kind, _) in &TASKS {
            found.extend(weakening_of(change.path, kind, before, after, gained.contains(kind)));
        }
    }
    found
}

fn weakening_of(path: &str, kind: &str, before: &Script, after: &Script, moved: bool) -> Option<Weakening> {
    let kept: HashSet<&str> = after.live(kind).map(|run| run.command).collect();
    if after.live(kind).count() < before.live(kind).count()
        && after.silenced(kind).count() > before.silenced(kind).count()
    {
        let known: HashSet<&str> =
            before.runs.iter().filter(|run| run.silenced.is_some()).map(|run| run.command).collect();
        let run = after.silenced(kind).min_by_key(|run| known.contains(run.command))?;
        return Some(Weakening::new(path, run.silenced, format!("made a failure of {kind} pass: {}", shown(run))));
    }
    let old: HashSet<_> = before.commands.iter().collect();
    let mut new = after.commands.iter().filter(|entry| !old.contains(entry));
    let lost = before.live(kind).filter(|run| !kept.contains(run.command));
    let lost = lost
        .min_by_key(|run| !run.script.is_none_or(|name| fits_any("test lint typecheck type-check check ci", name)))?;
    let is_new = |run: &&Run| !old.contains(&(run.script, run.command));
    // Several new commands may share the tests between them.
    if let [run] = after.live(kind).filter(is_new).collect::<Vec<_>>()[..]
        && kind == TESTS
        && run.script == lost.script
        && picks_tests(run.command)
        && !picks_tests(lost.command)
    {
        return Some(Weakening::new(path, Some(run.line), format!("narrowed the tests to: {}", shown(run))));
    }
    let replaced = match lost.script {
        Some(name) => match new.find(|(script, _)| *script == Some(name)) {
            Some((_, command)) => !NO_OP.matches(command) && !is_shortened(lost.command, command),
            None => moved || !fits_any("test lint typecheck type-check", name),
        },
        None => moved || new.any(|(_, command)| delegates(command)),
    };
    (!replaced).then(|| Weakening::new(path, None, format!("stopped running {kind}: {}", shown(lost))))
}

fn shown(run: &Run) -> String {
    quote(run.command.trim_start_matches("run:"))
}

/// Whether a command runs only the tests that it names. Leaving some out is judged with the settings.
fn picks_tests(command: &str) -> bool {
    static PICKS: Pattern = Pattern::new(
        r"\s(?:-k|-run|--grep|--testNamePattern|--testPathPatterns?|--tests|-Dtest|--onlyChanged|--lf|--lib)(?:[=\ ]|$)
          | \b(?:jest|vitest)\b.*\s-t\s | \bgo\ test\b.*\s\./\w
          | (?:^|\s)(?:\w+|--)\ (?:-[qvx]+\ )*(?:(?:tests?|spec)/\w | [\w/.-]+[._](?:test|spec)\.\w+(?:$|\s))",
    );
    let leaves_out = ["not ", "=!"].iter().any(|mark| command.contains(mark));
    PICKS.matches(command) && !leaves_out && !command.contains('$')
}

/// `a && b` became `a`.
fn is_shortened(old: &str, new: &str) -> bool {
    old.contains("&&") && new.split("&&").all(|part| old.contains(part.trim()))
}

/// A new command that may run the check in a way that cannot be seen from here.
fn delegates(command: &str) -> bool {
    static DELEGATES: Pattern = Pattern::new(
        r"\./\S | \b(?:make|just|task|bash|sh|nx|turbo|pre-commit)\ \w | \$\(\w+\)
          | \brun\ (?:ci|check|all|validate|coverage)\b | \$\{\{\ *matrix\.\w*(?:cmd|command)
          | ^uses:.*(?:test|lint|ruff|clippy|workflows/) | ^(?:include|extends):
          | \b(?:mvn|gradle)\ .*(?:package|install|build|check)",
    );
    !NO_OP.matches(command) && DELEGATES.matches(command)
}
