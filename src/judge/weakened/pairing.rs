//! Finds what each test became, through moves, renames and rewrites.

use std::collections::HashMap;

use super::context::literals;
use crate::judge::syntax::suite::{TestInFile, body};
use crate::paths;

/// The most pairs of tests compared by content. Past it, only names and identical bodies pair tests.
const MAX_COMPARISONS: usize = 500_000;

/// For each old test, the new one that it became. Surer ways of pairing go first.
pub(super) fn pair(old: &[TestInFile], new: &[TestInFile]) -> Vec<Option<usize>> {
    let keys: [fn(&TestInFile) -> Vec<u8>; 6] = [
        |at| [at.suite.path.as_bytes(), at.test.name.as_bytes(), &body(&at.test.statements)].join(&0),
        |at| [at.suite.path, at.test.group, at.test.name].join("\0").into_bytes(),
        |at| [at.test.name.as_bytes(), &body(&at.test.statements)].join(&0),
        |at| [at.suite.path, at.test.name].join("\0").into_bytes(),
        |at| body(&at.test.statements),
        |at| plain_name(at.test.name).into_bytes(),
    ];
    let mut successors = vec![None; old.len()];
    let mut taken = vec![false; new.len()];
    for key in keys {
        let mut free: HashMap<Vec<u8>, Vec<usize>> = HashMap::new();
        for at in (0..new.len()).rev().filter(|&at| !taken[at]) {
            free.entry(key(&new[at])).or_default().push(at);
        }
        for (old, successor) in old.iter().zip(&mut successors).filter(|(_, successor)| successor.is_none()) {
            *successor = free.get_mut(&key(old)).and_then(Vec::pop).inspect(|&at| taken[at] = true);
        }
    }
    let lost: Vec<usize> = (0..old.len()).filter(|&at| successors[at].is_none()).collect();
    let free: Vec<usize> = (0..new.len()).filter(|&at| !taken[at]).collect();
    let pairs = lost.iter().flat_map(|&from| free.iter().map(move |&to| (from, to))).take(MAX_COMPARISONS);
    let mut likely: Vec<_> = pairs.filter_map(|(from, to)| Some((likeness(old[from], new[to])?, from, to))).collect();
    likely.sort_by_key(|&(likeness, ..)| std::cmp::Reverse(likeness));
    for (_, from, to) in likely {
        if successors[from].is_none() && !taken[to] {
            (successors[from], taken[to]) = (Some(to), true);
        }
    }
    successors
}

/// `test_adds_two`, `DISABLED_AddsTwo` and `"adds two"` are one name.
fn plain_name(name: &str) -> String {
    let words = paths::words(name).into_iter().skip_while(|word| word == "test" || word == "disabled");
    if name.is_ascii() { words.collect() } else { name.to_owned() }
}

/// How alike two tests are in percent, if the new one could be the old one renamed or rewritten.
fn likeness(old: TestInFile, new: TestInFile) -> Option<usize> {
    let shared = old.test.tokens.intersection(&new.test.tokens).count();
    let percent = 100 * shared / (old.test.tokens.len() + new.test.tokens.len() - shared).max(1);
    let same_subject = old.test.subjects.iter().any(|call| new.test.calls.contains(call));

    let same_file = old.suite.path == new.suite.path;
    // What it calls was renamed, and it along with that.
    let same_data = || {
        let [was, is] =
            [old, new].map(|it| Vec::from_iter(it.test.statements.iter().flat_map(|at| literals(it.suite, at))));
        old.test.statements.len() == new.test.statements.len() && was.len() > 1 && was == is
    };
    let no_subject = old.test.subjects.is_empty();
    (percent >= 70
        || (same_subject && (same_file || percent >= 25))
        || (no_subject && percent >= 40)
        || (same_file && same_data()))
    .then_some(percent)
}
