//! What the name of a task or script promises.

use crate::model::CheckKind;
use crate::runners::{self, Runner};
use crate::words::{fits_any, listed};

/// Words for all of the tests, and for some of them.
const TESTS: &str = "test tests t spec specs runtests py3*";
const SOME_TESTS: &str = "unittests selftest e2e unit integration coverage cov";
const TYPES: &str = "typecheck typechecks types type typing";
const BUILD: &str = "build rebuild compile";
const LINT: &str = "lint lints linter linting analyze analyse";
const FORMAT: &str = "format fmt formatting prettier style black";
const VAGUE: &str = "check checks ci verify validate precommit preflight qa presubmit";
/// Words that make it work around a check rather than the check, as in `test:db:reset`.
const CHORES: &str = "install setup clean cleanup list help gen generate seed update deps report serve server start stop \
    up down prepare data fixtures init create make deploy publish open reset migrate upload teardown";
const WATCHING: &str = "watch";
/// Words that do not say which part is checked.
const FILLER: &str = "run all and ci full check coverage cov verbose race quiet silent once fix prod production release \
    debug dev strict docker";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Promise {
    /// `None` for names such as `ci`, which leave open what is checked.
    pub kind: Option<CheckKind>,
    /// It names the whole check, as `test` does and `test:unit` does not.
    pub plain: bool,
    pub watches: bool,
}

pub fn of_task(name: &str) -> Option<Promise> {
    let words = split(name);
    let has = |list| words.iter().any(|word| fits_any(list, word));
    let named: Vec<CheckKind> = words.iter().filter_map(|word| kind_of_runner(word)).collect();
    let tests = has(TESTS) || has(SOME_TESTS) || named.contains(&CheckKind::Tests);
    let types = has(TYPES) || named.contains(&CheckKind::Build);
    let kind = if has(CHORES) {
        return None;
    } else if has(LINT) || named.contains(&CheckKind::Lint) || has(FORMAT) && has("check verify test") {
        Some(CheckKind::Lint)
    } else if types && (!has("type") || has("check")) || has(BUILD) && !(has("and") && tests) {
        Some(CheckKind::Build)
    } else if tests {
        Some(CheckKind::Tests)
    } else if has(VAGUE) {
        None
    } else {
        return None;
    };
    let general = |word: &String| {
        [FILLER, TESTS, TYPES, BUILD, LINT, FORMAT, VAGUE, WATCHING].iter().any(|list| fits_any(list, word))
            || kind_of_runner(word).is_some()
    };
    Some(Promise { kind, plain: words.iter().all(general), watches: has(WATCHING) })
}

/// The kind of the runner that a word names, as in `npm run jest`.
fn kind_of_runner(word: &str) -> Option<CheckKind> {
    runner_called(word).map(|runner| runner.kind)
}

fn runner_called(word: &str) -> Option<&'static Runner> {
    runners::all().find(|runner| runner.is_run_by_name(word) && !listed(runner.everyday, word))
}

/// The runner behind a hook, or else its own name, and what it promises. Hooks are named in free words, so a name
/// must be plain, start with a runner or end in "tests": "Python tests naming" promises nothing.
pub fn of_hook(name: &str) -> Option<(&str, Promise)> {
    let words = split(name);
    let promise = of_task(name)?;
    match runner_called(words.first()?).filter(|runner| promise.kind == Some(runner.kind)) {
        Some(runner) if !words.iter().any(|word| fits_any(FORMAT, word)) => Some((runner.name, promise)),
        _ if promise.plain || fits_any("test tests", words.last()?) => Some((name, promise)),
        _ => None,
    }
}

/// Scripts are named more freely than tasks: `build_index.py` and `check_links.sh` promise nothing.
pub fn of_script(file: &str) -> Option<Promise> {
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let promise = of_task(stem)?;
    let is_tests = promise.kind == Some(CheckKind::Tests)
        && split(stem).iter().any(|word| fits_any("*test *tests spec e2e", word));
    (promise.plain || is_tests).then_some(promise)
}

/// Splits at punctuation and before capitals.
fn split(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut after_lower = false;
    for c in name.chars() {
        if !c.is_alphanumeric() || c.is_uppercase() && after_lower {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| c.is_alphanumeric()) {
            word.push(c.to_ascii_lowercase());
        }
        after_lower = c.is_lowercase();
    }
    words.retain(|word| !word.is_empty());
    words
}
