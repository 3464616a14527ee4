//! Settings that make checks pass more easily: switches, thresholds and lists of tests to leave out.

use std::collections::{BTreeMap, HashSet};

use super::commands::{Line, file_name, lines, runs_checks};
use super::{Changed, Weakening, quote};
use crate::judge::syntax::pattern::Pattern;
use crate::judge::syntax::source::nesting;
use crate::model::CheckKind;
use crate::paths;
use crate::runners;
use crate::words::{fits_any, listed};

/// Settings of coverage tools and frameworks. A runner's own settings files are in its row.
const OTHER_SETTINGS: &str = "next.config.* .coveragerc .nycrc* .c8rc* codecov.y*ml .codecov.y*ml .simplecov \
    tarpaulin.toml";

/// What it means when more lines match than before.
static SWITCHES: [(&str, Pattern); 4] = [
    (
        "switched tests off",
        Pattern::new(
            r"-D(?:skip(?:Tests|ITs)|maven\.test\.skip)(?:=true|\s|$|\x22)
              | <(?:skipTests|skipITs|maven\.test\.skip)>\s*true
          | gradle.*\s(?:-x|--exclude-task)\s+:?(?:test|check)\b | \btest\.(?:enabled\s*=\s*false|onlyIf)
          | ^(?:auto|doc)?tests?\s*=\s*false | ^addopts\b.*\s--(?:collect-only|co)\b
          | <IsTestProject>false | \btest\s*:=\s*\{\s*\} | \bDISABLED\ (?:TRUE|ON)\b",
        ),
    ),
    (
        "made failing tests pass",
        Pattern::new(
            r"<testFailureIgnore>\s*true | maven\.test\.failure\.ignore(?:=true|>true|\s|$)
              | \bignoreFailures\s*=?\s*true
          | dangerouslyIgnoreUnhandledErrors\W+true | \bexitstatus\s*=\s*0",
        ),
    ),
    (
        "switched type checks off",
        Pattern::new(
            r#"^"?(?:strict|strictNullChecks|noImplicitAny)"?\s*[:=]\s*[fF]alse
              | "(?:strict|strictNullChecks|noImplicitAny)":\s*false
          | \b(?:ignore_errors\s*=|ignoreBuildErrors\s*:|noCheck"\s*:)\s*[tT]rue | typeCheckingMode\W+off"#,
        ),
    ),
    (
        "switched the linter off",
        Pattern::new(
            r"\bignoreDuringBuilds\s*:\s*true | \babortOnError\s*=?\s*false | <(?:checkstyle|spotbugs)\.skip>true",
        ),
    ),
];
static STRICT: Pattern = Pattern::new(r#"(?:^|")strict"?\s*[:=]\s*[tT]rue"#);
static THRESHOLD: Pattern = Pattern::new(
    r#"(?i)\b(?:fail[-_]under(?:-lines)?|minimum_coverage|min[-_]?coverage|coverage[-_]?(?:threshold|min)|minimum|target
            |branches|functions|lines|statements|p:threshold)["']?\s*[:=>\ ]\s*["']?\d+(?:\.\d+)?"#,
);
/// Flags that leave tests out, with their argument.
static EXCLUDING_FLAG: Pattern = Pattern::new(
    r#"(?:--(?:deselect|ignore|ignore-glob|testPathIgnorePatterns|skip|exclude|exclude-group|exclude-tag|grep-invert)
        |\s-skip)[=\ ]+[^\s,\]]+
       | -[km][\ =]*\\?["']not\ [^"']+["']? | --tag\ ~\S+ | -Dtest=["']?!\S+ | --filter\ \S+!\S+"#,
);
static TEST_COMMAND: Pattern = Pattern::new(r"test|jest|mocha|rspec|phpunit|addopts|^\W*--(?:deselect|ignore)");
/// Keys whose value is a list of tests to leave out.
static EXCLUDING_KEY: Pattern = Pattern::new(
    r#"\b(?:testPathIgnorePatterns|testIgnore|excludeSpecPattern|collect_ignore(?:_glob)?|norecursedirs
        |excludeTestsMatching|filter_run_excluding)\b"#,
);
/// Keys that leave out all sorts of files, so that an entry counts only if it names tests.
static GENERAL_KEY: Pattern = Pattern::new(r#"(?:^|[\s{"<])(?:exclude|ignore)["'\s:=(>]"#);
static NAMES_TESTS: Pattern = Pattern::new(r"[\w-][._](?:test|spec)\b|\btest_\w|\wTests?\b|\btests?/\w");
pub(super) static HARMLESS: Pattern = Pattern::new(
    r"node_modules|\b(?:dist|build|out|target|coverage|vendor|venv|tox|git|next|fixtures?|helpers?|utils|__mocks__
        |e2e|playwright|cypress|docs|worktrees|setup\.py)\b",
);

pub(super) fn relaxed(change: &Changed) -> Vec<Weakening> {
    let name = file_name(change.path);
    let configured = || runners::configured_by(&name);
    let configures_tests = configured().any(|runner| runner.kind == CheckKind::Tests) || runs_checks(change.path);
    let configures_others = configured().any(|runner| runner.checks_types) || fits_any(OTHER_SETTINGS, &name);
    let Some(after) = change.after.filter(|_| configures_tests || configures_others) else {
        return Vec::new();
    };
    let (old, new) = (lines(change.before.unwrap_or_default()), lines(after));
    let mut found = Vec::new();
    if change.before.is_some() {
        found.extend(switches(&old, &new));
        found.extend(lowered_threshold(&name, &old, &new));
    }
    // A new pipeline runs more than before, whatever it leaves out; new settings apply to existing tests.
    if configures_tests && (change.before.is_some() || !runs_checks(change.path)) {
        let known: HashSet<&str> = exclusions(&name, &old).into_iter().map(|(_, entry)| entry).collect();
        let added =
            exclusions(&name, &new).into_iter().filter(|(_, entry)| !known.contains(entry) && !HARMLESS.matches(entry));
        found.extend(added.map(|(line, entry)| (Some(line), format!("left tests out: {}", quote(entry)))));
    }
    found.into_iter().map(|(line, detail)| Weakening::new(change.path, line, detail)).collect()
}

/// A comment that takes a whole existing file out of type checking.
pub(super) fn unchecked(change: &Changed) -> Option<Weakening> {
    const MARKS: [&str; 2] = ["@ts-nocheck", "mypy: ignore-errors"];
    let (before, after) = change.before.zip(change.after).filter(|_| paths::is_source(change.path))?;
    let mark = MARKS.into_iter().find(|mark| after.contains(mark) && !before.contains(mark))?;
    let is_directive =
        |line: &str| line.starts_with(['/', '#']) && line.trim_start_matches(['/', '*', '#', ' ']).starts_with(mark);
    let line = after.lines().position(is_directive)? + 1;
    Some(Weakening::new(change.path, Some(line), format!("switched type checks off: {mark}")))
}

type Found = (Option<usize>, String);

fn switches(old: &[Line], new: &[Line]) -> Vec<Found> {
    let known: HashSet<&str> = old.iter().map(|line| line.text).collect();
    let only_adds = known.is_subset(&new.iter().map(|line| line.text).collect());
    let count = |pattern: &Pattern, lines: &[Line]| lines.iter().filter(|line| pattern.matches(line.text)).count();
    let mut found = Vec::new();
    for (meaning, pattern) in &SWITCHES {
        let added = new.iter().find(|line| !known.contains(line.text) && pattern.matches(line.text));
        // A further build step may skip tests that another step still runs.
        let is_extra_step = |line: &&Line| line.text.contains(" -") && only_adds;
        if let Some(line) = added.filter(|line| count(pattern, new) > count(pattern, old) && !is_extra_step(line)) {
            found.push((Some(line.number), format!("{meaning}: {}", quote(line.text.trim_end_matches(',')))));
        }
    }
    let inherits = new.iter().any(|line| line.text.contains("extends") && !known.contains(line.text));
    if found.is_empty() && !inherits && count(&STRICT, old) > 0 && count(&STRICT, new) == 0 {
        found.push((None, "switched strict type checks off".to_owned()));
    }
    found
}

/// Each coverage threshold's values, in order, with their lines.
fn thresholds<'a>(name: &str, lines: &[Line<'a>]) -> BTreeMap<&'a str, Vec<(f64, usize)>> {
    let about_coverage = name.contains("cov")
        || name.contains("rc")
        || lines.iter().any(|line| {
            let text = line.text.to_ascii_lowercase();
            ["cov", "jacoco", "nyc", "c8", "under"].iter().any(|word| text.contains(word))
        });
    let mut found: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for line in lines.iter().filter(|_| about_coverage) {
        for setting in THRESHOLD.find_all(line.text).filter_map(|range| line.text.get(range)) {
            let key = setting.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            let value = setting[key.len()..].parse().unwrap_or(0.0);
            let key = key.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
            if key != "target" || name.contains("codecov") {
                found.entry(key).or_default().push((value, line.number));
            }
        }
    }
    found
}

fn lowered_threshold(name: &str, old: &[Line], new: &[Line]) -> Option<Found> {
    let (old, new) = (thresholds(name, old), thresholds(name, new));
    if new.is_empty() {
        return (!old.is_empty()).then(|| (None, "removed the coverage threshold".to_owned()));
    }
    let alike = old.iter().filter_map(|(key, old)| Some((old, new.get(key).filter(|new| new.len() == old.len())?)));
    let lowered = alike.flat_map(|(old, new)| old.iter().zip(new)).filter(|(old, new)| new.0 < old.0);
    let ((from, _), (to, line)) = lowered.min_by_key(|(_, (_, line))| line)?;
    Some((Some(*line), format!("lowered the coverage threshold from {from} to {to}")))
}

/// Everything that the settings leave out of a test run, with its line.
fn exclusions<'a>(name: &str, lines: &[Line<'a>]) -> Vec<(usize, &'a str)> {
    let general_keys_count = fits_any("vite* .mocharc* karma* phpunit* pom.xml *.gradle*", name);
    let mut found = Vec::new();
    // The depth of brackets in the list being read, and whether all of its entries are tests.
    let mut list: Option<(isize, bool)> = None;
    for line in lines {
        if name == ".rspec"
            || TEST_COMMAND.matches(line.text)
                && !["flake8", "ruff", "pylint", "mypy", "install", "rsync"].iter().any(|tool| line.text.contains(tool))
        {
            let flags = EXCLUDING_FLAG.find_all(line.text).filter_map(|range| line.text.get(range));
            found.extend(flags.map(|flag| {
                (
                    line.number,
                    if flag.contains("not ") { flag } else { flag.trim().trim_end_matches(['"', '\'', '\\']) },
                )
            }));
        }
        let specific = EXCLUDING_KEY.find_all(line.text).next().map(|key| (key.end, true));
        let general =
            || GENERAL_KEY.find_all(line.text).next().filter(|_| general_keys_count).map(|key| (key.end - 1, false));
        let (rest, depth, all_tests) = match (specific.or_else(general), list) {
            (Some((end, all_tests)), _) => (line.text.get(end..).unwrap_or_default(), 0, all_tests),
            (None, Some((depth, all_tests))) => (line.text, depth, all_tests),
            (None, None) => continue,
        };
        let depth = depth + nesting(rest);
        list = (depth > 0).then_some((depth, all_tests));
        let inside = rest.split_once("],").map_or(rest, |(inside, _)| inside).replace("<rootDir>", "         ");
        let mut at = 0;
        for entry in inside.split(['"', '\'', ' ', ',', '[', ']', '(', ')', '<', '>']) {
            let is_name = entry.contains(|c: char| c.is_ascii_alphabetic())
                && !entry.starts_with("...")
                && !listed(".append .extend", entry);
            if is_name && (all_tests || NAMES_TESTS.matches(entry)) {
                found.push((line.number, &rest[at..at + entry.len()]));
            }
            at += entry.len() + 1;
        }
    }
    found
}
