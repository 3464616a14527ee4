//! Reads the output of one of `prove`'s runs.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use crate::{
    judge::checks::Check,
    model::{CheckKind, CheckResult, Doubt, Oid, Trial, TrialResult},
    paths, secrets,
};

/// A run that fails more tests than this is treated as one that stopped there.
const MAX_NAMED: usize = 200;

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).multi_line(true).build().expect("patterns are constants, and the tests use each")
}

static UNLOADED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"ERROR collecting|^ERROR \S+\.py( - |$)|while loading conftest|_FailedTest|Test suite failed to run|Failed Suites",
        r"|\[(build|setup) failed\]|could not compile|error TS\d+|COMPILATION ERROR|Compilation (failed|error)",
        r"|errors? occurred outside of examples|ERR_MODULE_NOT_FOUND|does not provide an export",
    ))
});
static STOPPED: LazyLock<Regex> = LazyLock::new(|| pattern(r"stopping after \d+ failure|^panic: |due to test failure"));
static MISSING_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(Attribute|Import|Name|Key|Reference|NoMethod)Error|unexpected keyword|positional argument|is not a (function|constructor)",
        r"|Cannot read propert|does not exist|\bundefined\b",
    ))
});
static OFFLINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"[Ff]ailed to (download|fetch|get `|load source)|[Cc]ould(n't| not) resolve host|dial tcp|ENOTFOUND|EAI_AGAIN",
        r"|module lookup disabled|no matching package named|No space left on device",
    ))
});
static MISSING_PACKAGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:No module named|Cannot find (?:module|package)) ['"]?(@?\w[\w-]*)"#));
static MISSING_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^.*(?:[Nn]o such file|ENOENT|No module named|Cannot find module|no matching files|Failed to resolve).*$")
});

/// What a run on `tree` showed, given the checks that were read from its output.
pub fn trial(tree: Oid, line: &str, checks: &[Check], output: &str) -> Trial {
    let ran = || checks.iter().filter(|check| !check.never_ran());
    let tests = || ran().filter(|check| check.kind == CheckKind::Tests);
    let result = if ran().any(|check| check.result == CheckResult::Failed) {
        TrialResult::Failed
    } else if ran().next().is_some() && ran().all(|check| check.result == CheckResult::Passed) {
        TrialResult::Passed
    } else {
        TrialResult::Unknown(if checks.iter().any(Check::never_ran) { Doubt::NeverStarted } else { Doubt::Unreadable })
    };
    let sum = |count: fn(&Check) -> Option<u32>| tests().filter_map(count).reduce(u32::saturating_add);
    let trial =
        Trial { passed: sum(|check| check.passed), failed: sum(|check| check.failed), ..Trial::new(tree, result) };
    if !trial.is_failure() {
        return trial;
    }
    let is_a_test = |name: &&String| !name.ends_with(".py") && !name.contains("_FailedTest");
    let names = tests().flat_map(|check| &check.failed_tests).filter(is_a_test);
    let failures: Vec<String> = names.map(|name| secrets::mask(without_line(name)).into_owned()).collect();
    let stops_early = ["-failfast", "--bail", "unittest -f"].iter().any(|option| line.contains(option))
        || (output.contains("to rerun pass")
            && !output.contains("target failed")
            && !output.contains("targets failed"));
    Trial {
        stopped: stops_early || STOPPED.is_match(output) || ran().count() < checks.len() || failures.len() > MAX_NAMED,
        failures: failures.into_iter().take(MAX_NAMED).collect(),
        unloaded: UNLOADED.is_match(output),
        misses_a_name: MISSING_NAME.is_match(output),
        ..trial
    }
}

/// Rust names a documentation test by its line, which moves with the code.
fn without_line(name: &str) -> &str {
    name.rsplit_once(" (line ").map_or(name, |(name, _)| name)
}

/// Whether a run failed for want of something on this machine: the network, or a package that is not among the
/// project's `files`.
pub fn lacks_tools(output: &str, files: &[String]) -> bool {
    let is_own = |name: &str| files.iter().flat_map(|path| path.split(['/', '.'])).any(|part| part == name);
    OFFLINE.is_match(output) || MISSING_PACKAGE.captures_iter(output).any(|found| !is_own(&found[1]))
}

/// Whether a run missed one of these files or folders.
pub fn misses_any(output: &str, files: &[String]) -> bool {
    let names = files.iter().map(|path| {
        let name = paths::file_name(path.trim_end_matches('/'));
        // A module is imported without its extension.
        if paths::is_source(name) { name.split('.').next().unwrap_or(name) } else { name }
    });
    let names: Vec<&str> = names.filter(|name| !name.is_empty()).collect();
    MISSING_FILE.find_iter(output).any(|line| {
        let parts = line.as_str().split(|c: char| c.is_whitespace() || "/\\'\"`:,".contains(c));
        parts.flat_map(|part| part.split('.').chain([part])).any(|part| names.contains(&part))
    })
}
